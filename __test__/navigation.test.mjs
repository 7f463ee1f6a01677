import assert from 'node:assert/strict'
import { once } from 'node:events'
import net from 'node:net'
import { test } from 'node:test'
import { hurry } from './support/cues.mjs'
import { until } from './support/lab.mjs'
import { scenario } from './support/scenario.mjs'

const html = { 'content-type': 'text/html' }

scenario('navigation', (lab) => {
  const answer = (status, headers, body) => lab.site.page((_, response) => response.writeHead(status, headers).end(body))
  const go = (url, more) => lab.ok('page', 'navigate', { url, ...more })

  test('the reply holds the status, the address and the page', async () => {
    const url = lab.site.page('<title>Inn</title><p>Rooms</p>')
    assert.ok((await go(url)).includes(` 200\n<untrusted_web_content>\nInn | ${url}\nRooms\n</untrusted_web_content>\n`))
    assert.match(await go(url), / 200\n[^]*Rooms/)
    assert.match(await go(answer(404, html, 'No such room')), / 404\n[^]*No such room/)
    assert.match(await go(url.replace('http://', '')), /Rooms/)
  })

  test('redirects by the server and by a script are followed', async () => {
    const end = lab.site.page('The end', lab.site.other)
    for (const url of [answer(302, { location: end }), lab.site.page(`<script>location.replace("${end}")</script>Start`)]) {
      assert.ok((await go(url)).includes(`${end}\nThe end`))
    }
  })

  test('back, forward, reload and fragments', async () => {
    let loads = 0
    await lab.open('One')
    const two = lab.site.page((_, response) => response.writeHead(200, html).end(`Two, load ${++loads}`))
    await go(two)
    assert.match(await lab.ok('page', 'back'), /One/)
    assert.match(await lab.ok('page', 'forward'), /Two/)
    await lab.fails('NAVIGATION_FAILED', 'page', 'forward')
    assert.ok((await lab.ok('page', 'reload')).includes(`load ${loads}`) && loads > 1)
    assert.ok((await go(`${two}#part`)).includes(`${two}#part`))
    assert.ok((await lab.ok('page', 'back')).includes(`${two}\n`))
  })

  test('a reload does not send a form again', async () => {
    const methods = []
    const order = lab.site.page(({ method }, response) => response.writeHead(200, html).end(`Order ${methods.push(method)}`))
    const buy = async (action) => {
      await lab.open(`<form method=post action=${action}><button>Buy</button></form>`)
      await lab.ok('interact', 'click', { text: 'Buy' })
    }
    await buy(order)
    assert.match(await lab.fails('NAVIGATION_FAILED', 'page', 'reload'), /answer to a form/)
    await go(order)
    await lab.ok('page', 'reload')
    await buy(answer(303, { location: order }))
    await lab.ok('page', 'reload')
    assert.deepEqual(methods, ['POST', 'GET', 'GET', 'GET', 'GET'])
  })

  test('a reload does not send a form again that went without the agent', async () => {
    const methods = []
    const order = lab.site.page(({ method }, response) => response.writeHead(200, html).end(`Order ${methods.push(method)}`))
    const { env, within } = hurry()
    const agent = await lab.another(env)
    await agent.ok('tabs', 'new', { url: lab.site.page(`<form method=post action=${order}></form><script>document.forms[0].submit()</script>`) })
    await until('the answer', async () => (await agent.call('page', { action: 'snapshot' })).text.includes('Order 1'))
    // Firefox asks the person, and nothing tells us so.
    if (lab.family === 'firefox') await within(1000, () => agent.fails('TIMEOUT', 'page', 'reload'))
    else assert.match(await agent.fails('NAVIGATION_FAILED', 'page', 'reload'), /answer to a form/)
    assert.match(await agent.ok('page', 'snapshot'), /Order 1/)
    assert.deepEqual(methods, ['POST'])
    await agent.ok('tabs', 'close')
  })

  test("the browser's error page is told with its cause", async () => {
    for (const status of [404, 500]) {
      const url = answer(status, { 'content-length': 0 })
      assert.match(await lab.fails('NAVIGATION_FAILED', 'page', 'navigate', { url }), new RegExp(`HTTP ${status}`))
    }
    await lab.open(`<a href=${lab.site.page((request) => request.socket.destroy())}>Go</a>`)
    assert.match(await lab.fails('NAVIGATION_FAILED', 'interact', 'click', { text: 'Go' }), /clicked e\d+[^]*(netReset|ERR_EMPTY_RESPONSE)/)
  })

  test('a form that only sends itself on, as in a single sign-on, is followed', async () => {
    const image = lab.site.page((_, response) => setTimeout(() => response.end(), 100))
    const form = `<form method=post action=${answer(200, html, 'Signed in')}><input type=hidden name=ticket></form>`
    assert.match(await lab.open(`<body onload="document.forms[0].submit()">${form}Redirecting<img src=${image}>`), /Signed in/)
  })

  test('JSON is read as its text', async () => {
    await go(answer(200, { 'content-type': 'application/json' }, '{"a":[1,"two"]}'), { wait: 'load' })
    assert.match(await lab.ok('page', 'content'), /{"a":\[1,"two"\]}/)
  })

  test('a page that hands over to another program as it loads is shown', async () => {
    assert.match(await lab.open('<p>Opening the app<script>location = "no-such-app://join"</script>'), /Opening the app/)
  })

  test('wait chooses how much of the load to wait for', async () => {
    const slow = lab.site.page((_, response) => setTimeout(() => response.end(), 500))
    const url = lab.site.page(`<body onload="p.textContent = 'Loaded'"><p id=p>Parsed</p><img src="${slow}">`)
    assert.match(await go(url, { wait: 'load' }), /Loaded/)
    assert.match(await lab.open(`<p>Parsed</p><img src="${lab.site.page(() => {})}">`), /Parsed/)
    assert.match(await go(lab.site.page(() => {}), { wait: 'none' }), /still loading/)
    assert.match(await lab.open('Next'), /Next/)
  })

  test('the first view comes after deferred scripts have run', async () => {
    const script = lab.site.page((_, response) => setTimeout(() => response.writeHead(200, { 'content-type': 'text/javascript' }).end('p.textContent = "Drawn"'), 300))
    assert.match(await lab.open(`<p id=p>Plain</p><script type=module src="${script}"></script>`), /Drawn/)
  })

  test('a page that is empty until its data comes is shown with its data', async () => {
    const data = lab.site.page((_, response) => setTimeout(() => response.end('Three orders'), 150))
    assert.match(await lab.open(`<div id=app></div><script>fetch("${data}").then((r) => r.text()).then((t) => app.textContent = t)</script>`), /Three orders/)
  })

  test('a load that fails says so, and the tab lives on', async (t) => {
    // Nothing listens at the port of a connection's near end, and no other server is given it meanwhile.
    const holder = net.connect({ host: '127.0.0.1', port: new URL(lab.site.origin).port, localAddress: '127.0.0.1' })
    t.after(() => holder.destroy())
    await once(holder, 'connect')
    assert.match(await lab.fails('NAVIGATION_FAILED', 'page', 'navigate', { url: `http://127.0.0.1:${holder.localPort}` }), /CONNECTION_REFUSED/)
    await lab.fails('NAVIGATION_FAILED', 'page', 'snapshot')
    await lab.open('Before')
    await lab.fails('NAVIGATION_FAILED', 'page', 'navigate', { url: answer(204) })
    assert.match(await lab.ok('page', 'snapshot'), /Before/)
    assert.match(await lab.open('After'), /After/)
  })

  test('a server that never answers ends in time, and so does a page that never finishes', async () => {
    const { env, within } = hurry()
    const agent = await lab.another(env)
    await agent.ok('tabs', 'new', { url: lab.site.page('Start') })
    await within(1000, () => agent.fails('TIMEOUT', 'page', 'navigate', { url: lab.site.page(() => {}) }))
    // Firefox still answers for the old page. Chromium does not, which is no fault of a script.
    assert.match((await within(3000, () => agent.call('page', { action: 'snapshot' }))).text, /^Start$|^TIMEOUT: No page arrived/m)
    const endless = lab.site.page((_, response) => response.writeHead(200, html).write(`<meta charset=utf-8><p>So far</p>${' '.repeat(2000)}`))
    // A fifth of the timeout, and at most a second, is kept for describing the page.
    assert.match(await within(5000, () => agent.ok('page', 'navigate', { url: endless })), /not finished loading[^]*So far/)
  })

  test('an attachment is reported as a download', async () => {
    await lab.open('Stays')
    const reply = await go(answer(200, { 'content-type': 'application/octet-stream', 'content-disposition': 'attachment; filename=report.bin' }, 'data'))
    assert.match(reply, /download \w+: .*report\.bin/)
    assert.match(await lab.ok('observe', 'downloads'), /report\.bin/)
    assert.match(await lab.ok('page', 'snapshot'), /Stays/)
  })

  test('a dialog during the load is returned, and blocks other calls until it is answered', async () => {
    assert.match(await lab.open('<p id=p></p><script>p.textContent = "Hi " + prompt("Who?")</script>'), /prompt dialog: Who\?/)
    await lab.fails('DIALOG_OPEN', 'page', 'snapshot')
    await lab.ok('page', 'dialog', { accept: true, value: 'Ada' })
    await lab.ok('page', 'wait', { text: 'Hi Ada' })
    assert.match(await lab.fails('INVALID_ACTION', 'page', 'dialog', { accept: true }), /No dialog is open/)
  })

  test('leaving a page with unsaved changes asks first', async () => {
    await lab.open('<button onclick="onbeforeunload = (event) => event.preventDefault(); this.textContent = `Dirty`">Edit</button>')
    await lab.ok('interact', 'click', { text: 'Edit' })
    const next = lab.site.page('Next')
    assert.match(await go(next), /unsaved changes/)
    await lab.ok('page', 'dialog', { accept: false })
    assert.match(await lab.ok('page', 'snapshot'), /Dirty/)
    assert.match(await go(next), /unsaved changes/)
    assert.match(await lab.ok('page', 'dialog', { accept: true }), /Next/)
  })

  test('only web schemes are opened', async () => {
    for (const url of ['file:///etc/hostname', 'data:text/html,x', 'javascript:1', 'about:config', 'view-source:http://localhost', `blob:${lab.site.origin}/x`, ' FILE:/x']) {
      await lab.fails('SITE_NOT_ALLOWED', 'page', 'navigate', { url })
      await lab.fails('SITE_NOT_ALLOWED', 'tabs', 'new', { url })
    }
    await lab.fails('INVALID_ARGUMENT', 'page', 'navigate', { url: 'two words' })
    await go('about:blank')
  })

  test('observe gives the events once when draining', async () => {
    const url = lab.site.page('Seen')
    const filter = { methods: ['browsingContext.domContentLoaded'], limit: 500, drain: true }
    await lab.ok('observe', 'events', filter)
    await go(url)
    await until('its event', async () => (await lab.ok('observe', 'events', filter)).includes(url))
    assert.equal(await lab.ok('observe', 'events', filter), '0 events')
    assert.match(await lab.ok('observe', 'status'), /^[1-9]\d* events buffered/)
  })
})
