// Differential cases for network events, bodies and interception.
import { outcome } from './tab.mjs'

const header = (message, wanted) => message.headers.find(({ name }) => name.toLowerCase() === wanted)?.value.value
const reply = (status, headers, body) => (_, response) => response.writeHead(status, headers).end(body)
const of = (path) => ({ request }) => request.url.endsWith(path)

/** The network events of the request that began at `path`, in order. */
function story(tab, path) {
  const events = tab.wire.events.filter(({ method }) => method.startsWith('network.'))
  const { request } = events.find(({ params }) => of(path)(params)).params.request
  return events.filter(({ params }) => params.request.request === request).map(({ method, params }) =>
    [method.split('.')[1], params.redirectCount, params.request.url, params.response?.status, params.isBlocked && 'blocked'].filter((part) => part || part === 0).join(' '))
}

export default {
  async 'requests, redirects and failures'(tab) {
    await tab.subscribe('network')
    tab.page('/one', reply(302, { location: '/two', 'set-cookie': 'hop=1' }))
    tab.page('/two', reply(200, { 'content-type': 'text/plain', 'set-cookie': 'hop=2' }, 'done'))
    // Firefox reports no end of a request that it takes for an empty response, as it can one whose socket merely closes.
    tab.page('/reset', (request) => request.socket.resetAndDestroy())
    tab.page('/empty', reply(204))
    const { navigation } = await tab.go(tab.page('/page', 'page'))
    await tab.value('Promise.allSettled(["/one", "/reset", "/empty"].map((path) => fetch(path).then((response) => response.text())))')
    const [document, , second] = await Promise.all(['/page', '/one', '/two', '/empty'].map((path) => tab.event('responseCompleted', of(path))))
    await tab.event('fetchError', of('/reset'))
    for (const path of ['/page', '/one', '/reset', '/empty']) tab.note(path, story(tab, path))
    tab.note('document', [document.navigation === navigation, document.context === tab.context, document.request.destination])
    // The redirect's own Set-Cookie is not compared: Chromium may tell of it only after that hop's events.
    tab.note('cookies', [header(second.request, 'cookie'), header(second.response, 'set-cookie')])
    const { request: { initiatorType, destination, timings }, response: { statusText, protocol, fromCache, mimeType } } = second
    tab.note('fetch', { initiatorType, destination, statusText, protocol, fromCache, mimeType, navigation: second.navigation })
    tab.note('timings', timings.requestStart <= timings.responseStart && Math.abs(timings.timeOrigin + timings.responseStart - Date.now()) < 60_000)
    await tab.wire.send('storage.deleteCookies', { partition: { type: 'context', context: tab.context } })
  },

  async 'requests of a cross-site frame'(tab) {
    await tab.subscribe('network')
    tab.page('/data', 'data')
    await tab.go(tab.page('/page', `<iframe src=${tab.page('/frame', '<script>fetch("/data").then((r) => r.text())</script>', tab.site.other)}></iframe>`))
    const [{ context }] = await tab.frames()
    const events = await Promise.all(['/frame', '/data'].map((path) => tab.event('responseCompleted', of(path))))
    tab.note('events', [story(tab, '/frame'), story(tab, '/data'), events.map((event) => [event.context === context, event.request.destination])])
  },

  async 'the cache'(tab) {
    let served = 0
    tab.page('/kept', (_, response) => response.writeHead(200, { 'cache-control': 'max-age=600' }).end(`${++served}`))
    await tab.open('start')
    await tab.subscribe('network')
    const load = async () => {
      tab.wire.events.length = 0
      return [await tab.value('fetch("/kept").then((response) => response.text())'), (await tab.event('responseCompleted', of('/kept'))).response.fromCache]
    }
    tab.note('used', [await load(), await load()])
    await tab.set('network.setCacheBehavior', { cacheBehavior: 'bypass' })
    tab.note('bypassed', await load())
    await tab.set('network.setCacheBehavior', { cacheBehavior: 'default' })
  },

  async bodies(tab) {
    tab.page('/text', reply(422, { 'content-type': 'application/json; charset=utf-8' }, '{"é":1}'))
    tab.page('/binary', reply(200, { 'content-type': 'image/png' }, Buffer.from([255, 0, 254])))
    tab.page('/large', reply(200, { 'content-type': 'text/plain' }, 'x'.repeat(5000)))
    await tab.subscribe('network')
    const { collector } = await tab.set('network.addDataCollector', { dataTypes: ['request', 'response'], maxEncodedDataSize: 1000 })
    // Second, as Chromium's network process hears of a collector some time after the command's reply.
    await tab.open('start')
    await tab.value(`Promise.all([fetch('/text', { method: 'POST', body: 'sent' }), fetch('/binary'), fetch('/large')].map(async (it) => (await it).arrayBuffer()))`)
    const get = async (path, dataType = 'response') =>
      tab.wire.send('network.getData', { request: (await tab.event('responseCompleted', of(path))).request.request, dataType })
    tab.note('bodies', [await get('/text'), await get('/text', 'request'), await get('/binary')])
    tab.note('size', (await tab.event('responseCompleted', of('/text'))).request.bodySize)
    tab.note('too large', await outcome(get('/large')))
    await tab.go(tab.page('/away', 'away', tab.site.other))
    tab.note('after leaving', await outcome(get('/text')))
    await tab.wire.send('network.removeDataCollector', { collector })
  },

  async interception(tab) {
    await tab.open('start')
    await tab.subscribe('network')
    const { intercept } = await tab.set('network.addIntercept', { phases: ['beforeRequestSent'] })
    tab.page('/passed', reply(302, { location: '/hop' }))
    tab.page('/hop', reply(200, {}, 'real'))
    const texts = tab.value(`Promise.all(['/mocked', '/failed', '/passed'].map((path) =>
      fetch(path).then(async (response) => [response.status, response.headers.get('x-mock'), await response.text()], () => 'failed')))`)
    const answer = async (path, method, params) => {
      const { request: { request }, intercepts } = await tab.event('beforeRequestSent', of(path))
      await tab.wire.send(method, { request, ...params })
      return intercepts.includes(intercept)
    }
    const headers = [{ name: 'x-mock', value: { type: 'string', value: 'yes' } }]
    tab.note('named', [
      await answer('/mocked', 'network.provideResponse', { statusCode: 299, headers, body: { type: 'string', value: 'mock é' } }),
      await answer('/failed', 'network.failRequest'),
      await answer('/passed', 'network.continueRequest'),
      await answer('/hop', 'network.continueRequest'),
    ])
    tab.note('texts', await texts)
    await Promise.all([tab.event('fetchError', of('/failed')), ...['/mocked', '/hop'].map((path) => tab.event('responseCompleted', of(path)))])
    for (const path of ['/mocked', '/failed', '/passed']) tab.note(path, story(tab, path))
    await tab.wire.send('network.removeIntercept', { intercept })
    tab.note('removed', [await tab.value('fetch("/hop").then((response) => response.text())'), await outcome(tab.wire.send('network.failRequest', { request: 'none' }))])
  },

  async 'HTTP authentication'(tab) {
    await tab.subscribe('network')
    const { intercept } = await tab.set('network.addIntercept', { phases: ['authRequired'] })
    const loaded = tab.go(tab.page('/private/page', ({ headers: { authorization } }, response) =>
      response.writeHead(authorization ? 200 : 401, { 'www-authenticate': 'Basic realm="staff"', 'content-type': 'text/html' }).end(authorization)))
    const { request: { request }, response: { status, authChallenges } } = await tab.event('authRequired')
    await tab.wire.send('network.continueWithAuth', { request, action: 'provideCredentials', credentials: { type: 'password', username: 'a', password: 'b' } })
    await loaded
    tab.note('challenge', [status, authChallenges.map(({ scheme, realm }) => [scheme.toLowerCase(), realm])])
    tab.note('page', [await tab.value('document.body.textContent'), (await tab.event('responseCompleted', of('/private/page'))).response.status])
    await tab.wire.send('network.removeIntercept', { intercept })
  },
}
