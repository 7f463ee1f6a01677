import assert from 'node:assert/strict'
import fs from 'node:fs'
import { beforeEach, it } from 'node:test'
import zlib from 'node:zlib'
import validate from 'har-validator'
import { gate } from './support/cues.mjs'
import { OPEN, answer, quoted, savedFile, script, selectTab, tabOf, value } from './support/developer.mjs'
import { until } from './support/lab.mjs'
import { scenario } from './support/scenario.mjs'

const fetched = (agent, url, options = {}, more = {}) =>
  value(agent, `fetch('${url}', ${JSON.stringify(options)}).then(async (it) => it.status + ' ' + await it.text(), () => 'failed')`, more)
const idOf = (text) => /^r\d+/m.exec(text)[0]

scenario('network', (lab) => {
  beforeEach(() => { Object.assign(lab.site.routes, { '/new': answer(200, '{}'), '/data': answer(200, 'real') }) })
  const detail = async (urlPattern) => lab.ok('network', 'detail', { id: idOf(await lab.ok('network', 'wait', { urlPattern })) })

  it('lists and filters requests from the start of a load', async () => {
    lab.site.routes['/old'] = answer(302, '', { location: '/new' })
    await lab.open('<p>page<script src=/gone.js></script>')
    await fetched(lab, '/old')
    await fetched(lab, `${lab.site.origin.replace('http', 'https')}/cut`, { method: 'POST' })
    await lab.ok('network', 'wait', { urlPattern: '/cut' })
    const list = async (filter) => quoted(await lab.ok('network', 'list', filter)).map((line) => line.split(' ').slice(1, 4).join(' '))
    assert.deepEqual(await list({ type: 'document' }), ['GET /p1 200'])
    assert.deepEqual(await list({ type: 'xhr', method: 'get' }), ['GET /old 302', 'GET /new 200'])
    assert.deepEqual(await list({ status: '4xx', urlPattern: '*.JS' }), ['GET /gone.js 404'])
    assert.deepEqual(await list({ status: 302 }), ['GET /old 302'])
    assert.match((await list({ status: 'failed', limit: 1 })).join(), /^POST https:\S+\/cut \S*ERR\S+$/)
    await lab.fails('INVALID_ARGUMENT', 'network', 'list', { status: 'bad' })
    await lab.fails('INVALID_ARGUMENT', 'network', 'detail', { id: 'r9999' })
  })

  it('shows and archives headers and bodies without their credentials', async () => {
    const body = zlib.gzipSync('{"user":"Zoë","access_token":"SECRET-issued","echo":"SECRET-bearer"}')
    lab.site.routes['/login'] = answer(201, body, { 'set-cookie': 'visit=SECRET-cookie; HttpOnly', 'content-encoding': 'gzip' })
    await lab.open("<p>page<script>document.cookie = 'theme=SECRET-theme'</script>")
    const headers = { authorization: 'Bearer SECRET-bearer', 'x-api-key': 'SECRET-key', 'x-trace': 'abc' }
    await fetched(lab, '/login?otp=SECRET-otp&ids[]=1|2', { method: 'POST', headers, body: 'name=Ann&password=SECRET-pw&n=4242424242424242' })
    const text = await detail('/login')
    for (const part of [
      '> authorization: Bearer •••', '> cookie: theme=•••', '> x-trace: abc', '< set-cookie: visit=•••; HttpOnly', 'ms: dns',
      'request body: name=Ann&password=•••&n=•••', 'response body: {"user":"Zoë","access_token":"•••","echo":"•••"}',
    ]) assert.ok(text.includes(part), `${part} in ${text}`)

    const file = savedFile(await lab.ok('network', 'har'))
    const har = fs.readFileSync(file, 'utf8')
    await validate.har(JSON.parse(har))
    const { request, response } = JSON.parse(har).log.entries.find((entry) => entry.request.url.includes('/login'))
    assert.deepEqual([request.postData.text, response.status, JSON.parse(response.content.text).user], ['name=Ann&password=•••&n=•••', 201, 'Zoë'])
    assert.equal(fs.statSync(file).mode & 0o077, 0)
    assert.doesNotMatch(text + har + await lab.ok('network', 'list') + await lab.ok('observe', 'events'), /SECRET/)
    assert.match(await lab.ok('network', 'list', { urlPattern: 'otp=S' }), /^0 requests/)
  })

  it('shows a body in its charset, and what a form posted before its redirect', async () => {
    lab.site.routes['/latin'] = answer(200, Buffer.from('café crème', 'latin1'), { 'content-type': 'text/plain; charset=ISO-8859-1' })
    lab.site.routes['/form'] = answer(303, '', { location: lab.site.page('<p>done') })
    await lab.open('<form method=post action=/form><input name=city value=Lisbon><button>Go</button></form>')
    await fetched(lab, '/latin')
    assert.match(await detail('/latin'), /response body: café crème/)
    await lab.ok('interact', 'click', { text: 'Go' })
    assert.match(await detail('/form'), /request body: city=Lisbon/)
  })

  it('lets each event satisfy one wait, and none from before the last action', async () => {
    const { url: slow, open } = gate(lab.site)
    await lab.open('<p>waits')
    await value(lab, `void fetch('${slow}')`)
    assert.match(await lab.ok('network', 'wait', { urlPattern: slow, until: 'request' }), / pending /)
    await lab.fails('TIMEOUT', 'network', 'wait', { urlPattern: slow, until: 'request', timeout: 50 })
    const answered = lab.ok('network', 'wait', { urlPattern: slow })
    await open('late')
    assert.match(await answered, / 200 /)
    await lab.fails('TIMEOUT', 'network', 'wait', { urlPattern: slow, timeout: 50 })
    await fetched(lab, '/new')
    await until('its end', async () => (await lab.ok('network', 'list', { status: 'pending' })).startsWith('0 '))
    await value(lab, '1')
    await lab.fails('TIMEOUT', 'network', 'wait', { urlPattern: '/new', timeout: 50 })
  })

  it('ends a response that the page does not read when its body has come, and no sooner', async () => {
    let end
    lab.site.routes['/unread'] = (_, response) => {
      response.writeHead(200, { 'cache-control': 'no-store', 'content-type': 'application/json' }).write('[1,')
      end = () => response.end('2]')
    }
    await lab.open('<p>unread')
    await value(lab, "void (kept = await fetch('/unread'))")
    assert.match(await lab.ok('network', 'list', { status: 'pending' }), /unread 200/)
    end()
    assert.match(await detail('/unread'), /response body: \[1,2\]/)
    await lab.ok('network', 'mock', { urlPattern: '/stand-in', status: 500, body: 'mocked' })
    await value(lab, "void (kept = await fetch('/stand-in'))")
    const mocked = await detail('/stand-in')
    for (const text of [mocked, await lab.ok('network', 'detail', { id: idOf(mocked) })]) assert.match(text, /response body: mocked/)
    await lab.ok('network', 'unmock')
  })

  it("mocks and blocks in this agent's tabs alone, with no call in flight", async () => {
    let polls = 0
    lab.site.routes['/poll'] = (_, response) => response.end(String(++polls))
    await lab.open('<p>not mocked')
    const other = await lab.another()
    await other.ok('network', 'mock', { urlPattern: '/data', status: 418, body: { tea: 'é' }, headers: { 'X-Mock': 1 } })
    await other.ok('page', 'navigate', { url: lab.site.page("<p>page<script>for (let i = 1; i < 5; i++) setTimeout(fetch, i * 150, '/poll')</script>") })
    await until('requests to pass', () => polls > 3)
    assert.equal(await fetched(other, '/data'), '418 {"tea":"é"}')
    assert.deepEqual(await value(other, "const { headers } = await fetch('/data'); return [headers.get('x-mock'), headers.get('content-type')]"), ['1', 'application/json; charset=utf-8'])
    assert.equal(await fetched(other, `${lab.site.other}/data`, { method: 'PUT', headers: { 'x-a': 'b' } }), '418 {"tea":"é"}')
    assert.equal(await fetched(lab, '/data'), '200 real')
    await other.ok('tabs', 'new', { url: lab.site.page('<p>second') })
    await other.ok('network', 'block', { urlPattern: '*/new' })
    assert.deepEqual([await fetched(other, '/data'), await fetched(other, '/new')], ['418 {"tea":"é"}', 'failed'])
    await other.fails('INVALID_ARGUMENT', 'network', 'mock', { urlPattern: 'x', headers: { a: 'b\r\nc: d' } })
    await other.fails('INVALID_ARGUMENT', 'network', 'unmock', { urlPattern: 'never set' })
    await other.ok('network', 'unmock', { urlPattern: '/data' })
    assert.deepEqual([await fetched(other, '/data'), await fetched(other, '/new')], ['200 real', 'failed'])
    await other.ok('network', 'unmock')
    assert.equal(await fetched(other, '/new'), '200 {}')
    await other.ok('cleanup', 'reset')
  })

  it('matches a pattern with a space or a letter that the address encodes', async () => {
    await lab.open('<p>patterns')
    for (const [urlPattern, url] of [['/CAFÉ', '/café'], ['/caf%C3%A9', '/café'], ['*?q=new york', '/s?q=new york'], ['q=são paulo', '/s?q=s%C3%A3o+paulo']]) {
      await lab.ok('network', 'mock', { urlPattern, body: 'mocked' })
      assert.equal(await fetched(lab, url), '200 mocked', urlPattern)
      await lab.ok('network', 'wait', { urlPattern })
      await lab.ok('network', 'unmock')
    }
  })

  it('holds its rules against a service worker, or says that it cannot', async () => {
    let hits = 0
    Object.assign(lab.site.routes, {
      '/app/': `<!doctype html><button onclick="fetch('api', { method: 'DELETE' }).then((it) => it.text(), () => 'failed').then((text) => got.push(text))">Go</button><script>got = []</script>`,
      '/app/api': (_, response) => response.end(`real ${++hits}`),
      '/app/worker.js': script("onfetch = (event) => event.respondWith(event.request.url.endsWith('who') ? new Response('worker') : fetch(event.request))"),
    })
    const other = await lab.another()
    await other.ok('page', 'navigate', { url: `${lab.site.origin}/app/` })
    await value(other, "await navigator.serviceWorker.register('worker.js'); return void await navigator.serviceWorker.ready")
    await other.ok('page', 'reload')
    for (const [rule, expected, undo] of [
      [['network', 'mock', { urlPattern: '/api', body: 'mocked' }], 'mocked', ['network', 'unmock']],
      [['network', 'block', { urlPattern: '/api' }], 'failed', ['network', 'unmock']],
      [['emulate', 'set', { offline: true }], 'failed', ['emulate', 'reset']],
    ]) {
      const replies = [await other.ok(...rule), await other.ok('interact', 'click', { text: 'Go' })]
      const got = await until('the answer', () => value(other, 'got.pop()'))
      for (const reply of replies) assert.equal(/service worker/.test(reply), lab.family === 'firefox', reply)
      if (lab.family === 'chromium') assert.deepEqual([got, hits], [expected, 0])
      await other.ok(...undo)
    }
    assert.equal(await fetched(other, 'who'), '200 worker')
    assert.doesNotMatch(await other.ok('interact', 'click', { text: 'Go' }), /service worker/)
    await other.ok('cleanup', 'reset')
  })

  it('gives a login to the site that it was meant for, once a request', async () => {
    const seen = []
    lab.site.routes['/private'] = (request, response) => {
      seen.push(`${request.headers.host} ${request.headers.authorization}`)
      const known = request.headers.authorization === `Basic ${btoa('ann:open sesame')}`
      response.writeHead(known ? 200 : 401, { 'www-authenticate': 'Basic realm=x', 'content-type': 'text/html' }).end(known ? 'welcome' : 'denied')
    }
    const other = await lab.another()
    await other.ok('network', 'auth', { username: 'ann', password: 'wrong guess' })
    assert.match(await other.ok('page', 'navigate', { url: `${lab.site.origin}/private` }), /^t\d+ 401/m)
    await other.ok('network', 'auth', { username: 'ann', password: 'open sesame' })
    assert.match(await other.ok('page', 'navigate', { url: `${lab.site.origin}/private` }), /welcome/)
    await other.ok('network', 'auth', { username: 'ann', password: 'open sesame', urlPattern: '/private' })
    await other.ok('page', 'navigate', { url: lab.site.page(`<p>page<img src="${lab.site.other}/private">`) })
    await other.ok('network', 'wait', { urlPattern: `${lab.site.other}/private` })
    assert.deepEqual(seen.filter((line) => line.startsWith('127') && line.includes('Basic')), [])
    await other.ok('cleanup', 'reset')
  })

  it('bypasses the cache, and uses it again', async () => {
    let hits = 0
    await lab.open('<p>cache')
    const cached = lab.site.page((_, response) => response.writeHead(200, { 'cache-control': 'max-age=600' }).end(String(++hits)))
    assert.deepEqual([await fetched(lab, cached), await fetched(lab, cached)], ['200 1', '200 1'])
    await lab.ok('network', 'cache', { enabled: false })
    assert.deepEqual([await fetched(lab, cached), await fetched(lab, cached)], ['200 2', '200 3'])
    await lab.ok('network', 'cache', { enabled: true })
    await fetched(lab, cached)
    assert.equal(await fetched(lab, cached), `200 ${hits}`)
    assert.ok(hits <= 4)
  })

  for (const [ending, end] of [['a reset', (agent) => agent.ok('cleanup', 'reset')], ['a kill', (agent) => agent.child.kill('SIGKILL')]]) {
    it(`leaves no mock, override or preload script after ${ending}`, async () => {
      const url = lab.site.page(`<p>${ending}`)
      const [owner, guest] = [await lab.another(), await lab.another()]
      await owner.ok('tabs', 'new', { url })
      await owner.leave()
      await selectTab(guest, url)
      await guest.ok('network', 'mock', { urlPattern: '/data', body: 'mocked' })
      await guest.ok('devtools', 'preloadAdd', { expression: 'window.early = true' })
      await guest.ok('emulate', 'set', { timezone: 'Asia/Tokyo', device: 'Pixel' })
      const state = async (agent) => {
        await agent.ok('page', 'reload')
        return value(agent, "[await (await fetch('/data')).text(), 'early' in window, new Date(0).getHours() === 9, /Android/.test(navigator.userAgent), devicePixelRatio > 1]")
      }
      assert.deepEqual(await state(guest), ['mocked', true, true, true, true])
      await guest.ok('emulate', 'set', { offline: true })
      await end(guest)
      const next = await lab.another()
      await selectTab(next, url)
      await until('the tab to be free', async () => (await next.call('script', { expression: 'navigator.onLine' })).text.includes('\ntrue\n'))
      assert.deepEqual(await state(next), ['real', false, false, false, false])
      await next.ok('tabs', 'close')
    })
  }

  it('stays small through a 50 MB response and a flood of requests', async (test) => {
    const count = Number(process.env.REQUESTS ?? 2100)
    const megabytes = () => Number(/VmHWM:\s+(\d+)/.exec(fs.readFileSync(`/proc/${lab.agent.child.pid}/status`, 'utf8'))[1]) / 1024
    lab.site.routes['/huge'] = answer(500, Buffer.alloc(50e6, 'a'))
    lab.site.routes['/packed'] = answer(500, zlib.gzipSync('0123456789'.repeat(5e6), { level: 1 }), { 'content-encoding': 'gzip' })
    const context = tabOf(await lab.open('<p>flood'))
    const before = process.platform === 'linux' && megabytes()
    const refused = async (path) => {
      assert.equal(await value(lab, `(await (await fetch('${path}')).blob()).size`), 50e6)
      assert.match(await detail(path), /response body: \(over 2 MiB\)/)
    }
    await refused('/huge')
    await refused('/packed')
    for (let sent = 0; sent < count; sent += 100) {
      await value(lab, `void await Promise.all(Array.from({ length: 100 }, (_, i) => fetch('/data?n=' + (${sent} + i)).then((it) => it.text())))`, { context })
    }
    await lab.ok('network', 'wait', { urlPattern: `n=${count - 1}` })
    assert.match(await lab.ok('network', 'list'), /^50 requests, after 1950 earlier ones .* the oldest \d+ were dropped/)
    if (before) {
      test.diagnostic(`peak memory grew by ${(megabytes() - before).toFixed(1)} MB`)
      assert.ok(megabytes() - before < 40)
    }
  })
}, { env: OPEN })
