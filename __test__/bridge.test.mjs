// What the Chromium bridge does that Firefox cannot be the reference for.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { after, before, describe, test } from 'node:test'
import WebSocket from 'ws'
import { openTab, outcome } from './differential/tab.mjs'
import { startAgent } from './support/agent.mjs'
import { startBrowser, startScreen } from './support/browsers.mjs'
import { endlessLoop } from './support/cues.mjs'
import { scratch, until } from './support/lab.mjs'
import { serve } from './support/site.mjs'
import { startWire } from './support/wire.mjs'

/** A second debugger on the browser, to play the person and to see which tabs are attached. */
async function observe(browser) {
  const socket = new WebSocket(browser.url).setMaxListeners(0)
  await once(socket, 'open')
  socket.on('message', (data) => socket.emit(`reply ${JSON.parse(data).id}`, JSON.parse(data).result))
  let id = 0
  const observer = {
    async send(method, params = {}, sessionId = undefined) {
      socket.send(JSON.stringify({ id: ++id, method, params, sessionId }))
      return (await once(socket, `reply ${id}`))[0]
    },
    tabs: async () => (await observer.send('Target.getTargets', { filter: [{ type: 'page' }] })).targetInfos,
    attached: async () => (await observer.tabs()).filter((tab) => tab.attached).map((tab) => tab.targetId),
    open: async (url) => (await observer.send('Target.createTarget', { url, background: true })).targetId,
    close: () => socket.terminate(),
  }
  return observer
}

test('200 tabs, one looping and one privileged, are listed without attaching to any', async (t) => {
  const [site, browser] = await Promise.all([serve(), startBrowser('chromium', { args: ['--process-per-site'] })])
  const observer = await observe(browser)
  const agent = await startAgent({ env: { BIDI_WS_URL: browser.url } })
  t.after(async () => {
    observer.close()
    site.close()
    await agent.stop()
    await browser.stop()
  })
  const loop = endlessLoop(site)
  await observer.open(site.page(`<script>${loop.script}</script>`, site.other))
  await loop.begun()
  await observer.open(site.page('<title>Reading</title>'))
  await until('its title', async () => (await observer.tabs()).some(({ title }) => title === 'Reading'))
  await observer.open('chrome://settings')
  await Promise.all(Array.from({ length: 196 }, () => observer.open('about:blank')))
  await until('them to load', async () => (await observer.tabs()).every(({ url, title }) => url !== 'about:blank' || title), 120_000)

  const began = performance.now()
  const list = await agent.ok('tabs', 'list')
  t.diagnostic(`connecting and listing took ${Math.round(performance.now() - began)} ms`)
  assert.equal(list.match(/^t\d+/gm).length, 200)
  assert.match(list, /Reading/)
  assert.deepEqual(await observer.attached(), [])
})

test('a Chromium with a window takes a click as soon as the document is there', async (t) => {
  const { DISPLAY, stop } = await startScreen()
  const [site, browser] = await Promise.all([serve(), startBrowser('chromium', { headless: false, env: { DISPLAY } })])
  const wire = await startWire(browser)
  t.after(async () => {
    site.close()
    await wire.stop()
    await browser.stop()
    stop()
  })
  const tab = await openTab({ site, wire })
  for (const origin of [site.origin, site.origin, site.other, site.other, site.origin]) {
    await tab.go(site.page('Text<script>clicks = 0; onclick = () => clicks++</script>', origin), { wait: 'interactive' })
    await tab.click(9, 9)
    assert.equal(await tab.value('clicks'), 1)
  }
})

describe('the bridge', () => {
  let browser, observer, site, wire
  before(async () => {
    const home = scratch()
    // This opens chrome://discards.
    fs.writeFileSync(path.join(home, 'Local State'), JSON.stringify({ internal_only_uis_enabled: true }));
    [site, browser] = await Promise.all([serve(), startBrowser('chromium', { home })]);
    [observer, wire] = await Promise.all([observe(browser), startWire(browser)])
  })
  after(async () => {
    observer.close()
    site.close()
    await wire.stop()
    await browser.stop()
  })
  const inTab = (name, run) => test(name, { timeout: 60_000 }, async (t) => {
    const tab = await openTab({ site, wire })
    t.after(() => tab.close())
    await run(tab)
  })
  /** Opens a page in the background as the person, and waits for its title. */
  async function theirs(body) {
    const context = await observer.open(site.page(`${body}<script>onload = () => document.title = 'Theirs'</script>`))
    await until('their page', async () => (await observer.tabs()).some(({ targetId, title }) => targetId === context && title === 'Theirs'))
    return context
  }

  inTab('hints at the active tab', async (tab) => {
    await tab.open('<title>Front</title>')
    const behind = await theirs('')
    const active = async () => (await wire.send('browsingContext.getTree', { maxDepth: 0 })).contexts.filter((info) => info['bridge:active']).map((info) => info.context)
    assert.deepEqual(await active(), [tab.context])
    await wire.send('browsingContext.activate', { context: behind })
    assert.deepEqual(await active(), [behind])
  })

  inTab('runs a background tab at full speed while it is used, then lets go of it', async (tab) => {
    const context = await theirs('')
    assert.equal(await tab.value('document.visibilityState', { context }), 'hidden')
    const { subscription } = await wire.send('session.subscribe', { events: ['browsingContext.load'], contexts: [context] })
    assert.equal(await tab.value('new Promise((done) => requestAnimationFrame(() => done(document.hasFocus())))', { context }), true)
    assert.ok((await tab.send('browsingContext.captureScreenshot', { context })).data.length > 0)
    await wire.send('session.unsubscribe', { subscriptions: [subscription] })
    await until('the tab to be let go', async () => !(await observer.attached()).includes(context))
    await until('the tab to be hidden', async () => await tab.value('document.visibilityState', { context }) === 'hidden')
  })

  inTab('finds the frames and logs of a page that loaded before it attached', async (tab) => {
    const middle = site.page(`middle<iframe src=${site.page('inner')}></iframe>`, site.other)
    const context = await theirs(`<script>console.log('early')</script><iframe srcdoc="near<iframe src=${middle}></iframe>"></iframe>`)
    const texts = []
    for (let [info] = (await wire.send('browsingContext.getTree', { root: context })).contexts[0].children; info; [info] = info.children) {
      texts.push(await tab.value('document.body.innerText', { context: info.context, sandbox: 'test' }))
    }
    assert.deepEqual(texts, ['near', 'middle', 'inner'])
    await wire.send('session.subscribe', { events: ['log.entryAdded'], contexts: [context] })
    assert.equal((await tab.event('entryAdded')).text, 'early')
  })

  inTab("a popup's first dialog can be answered, and its download is reported", async (tab) => {
    const attached = await observer.attached()
    const later = (headers, body) => async (_, response) => {
      await until('the popup to be attached', async () => (await observer.attached()).some((id) => !attached.includes(id)))
      response.writeHead(200, headers).end(body)
    }
    const asking = site.page(later({ 'content-type': 'text/html' }, '<script>answer = confirm("Sure?")</script>'))
    const file = site.page(later({ 'content-disposition': 'attachment; filename=b.txt' }, 'b'))
    await tab.open(`<a href=${asking} target=_blank style="position:fixed;inset:0"></a>`)
    await tab.click(9, 9)
    const { context } = await tab.event('contextCreated', ({ originalOpener }) => originalOpener === tab.context)
    await until('the dialog', async () => await outcome(wire.send('browsingContext.handleUserPrompt', { context })) === 'success')
    assert.equal(await tab.value('answer', { context }), true)
    await wire.send('browsingContext.close', { context })
    await tab.open(`<a href=${file} target=_blank style="position:fixed;inset:0"></a>`)
    await tab.click(9, 9)
    assert.equal((await tab.event('downloadWillBegin')).context, tab.context)
  })

  inTab('a looping tab delays no other, and its last message still arrives', async (tab) => {
    await tab.subscribe('log')
    await tab.go(site.page('loop', site.other))
    const stuck = outcome(tab.evaluate('console.log({ kept: 1, deep: { a: 1 } }); for (;;);'))
    assert.deepEqual((await tab.event('entryAdded')).args[0].value[0], ['kept', { type: 'number', value: 1 }])
    await tab.subscribe('network')
    assert.equal(await tab.value('document.title', { context: await theirs('') }), 'Theirs')
    await tab.send('browsingContext.close')
    assert.equal(await stuck, 'no such frame')
  })

  inTab('a crashed tab fails its commands until it navigates', async (tab) => {
    await tab.go(site.page('doomed', site.other))
    const pending = outcome(tab.evaluate('new Promise(() => {})'))
    await tab.value('0')
    const { sessionId } = await observer.send('Target.attachToTarget', { targetId: tab.context, flatten: true })
    void observer.send('Page.crash', {}, sessionId)
    assert.deepEqual([await pending, await outcome(tab.evaluate('1')), await outcome(tab.click(1, 1))], Array(3).fill('tab crashed'))
    assert.ok(wire.events.some(({ method, params }) => method === 'bridge:crashed' && params.context === tab.context))
    await tab.send('browsingContext.reload', { wait: 'complete' })
    assert.equal(await tab.value('document.body.textContent', { sandbox: 'test' }), 'doomed')
  })

  inTab('a discarded tab is listed, fails at once, and comes back on reload', async (tab) => {
    const url = site.page('<title>Dozing</title>')
    const listed = async () => (await wire.send('browsingContext.getTree', { maxDepth: 0 })).contexts.find((info) => info.url === url)
    const awake = await observer.open(url)
    await until('its title', async () => (await listed())?.['bridge:title'] === 'Dozing')
    await tab.go('chrome://discards')
    await tab.value(`import('/discards.js').then(async ({ getOrCreateDetailsProvider }) => {
      const { infos } = await getOrCreateDetailsProvider().getTabDiscardsInfo()
      await getOrCreateDetailsProvider().discardById(infos.find(({ title }) => title === 'Dozing').id, 1)
    })`)
    const { context } = await until('its stand-in', async () => (await listed())?.context !== awake && listed())
    assert.equal(await outcome(tab.evaluate('1', { target: { context } })), 'tab crashed')
    await wire.send('browsingContext.reload', { context, wait: 'complete' })
    assert.equal(await tab.value('document.title', { context, sandbox: 'test' }), 'Dozing')
  })

  inTab('a script runs again in the next document, unless a handle ties it to its own', async (tab) => {
    for (const origin of [site.origin, site.other]) {
      const leave = `() => location.pathname === '/next' ? 'ran again' : new Promise(() => { location = '${tab.page('/next', 'next', origin)}' })`
      await tab.open('start')
      assert.equal((await tab.call(leave)).result.value, 'ran again')
      await tab.open('start')
      const { handle } = (await tab.evaluate('({})', { resultOwnership: 'root' })).result
      assert.equal(await outcome(tab.call(leave, [], { this: { handle } })), 'no such handle')
    }
  })

  inTab('a navigation that the page starts and that brings no document fails', async (tab) => {
    await tab.open('start')
    await tab.value(`location = '${tab.page('/empty', (_, response) => response.writeHead(204).end())}'`)
    assert.equal((await tab.event('navigationFailed')).navigation, (await tab.event('navigationStarted')).navigation)
  })

  inTab('a reload that brings no page fails', async (tab) => {
    await tab.open('<script>onbeforeunload = (event) => event.preventDefault()</script>')
    await tab.click(9, 9)
    const refused = outcome(tab.send('browsingContext.reload', { wait: 'complete' }))
    await tab.event('userPromptOpened')
    await tab.send('browsingContext.handleUserPrompt', { accept: false })
    assert.equal(await refused, 'unknown error')
    await tab.value('onbeforeunload = null')
    tab.page('/start', (request) => request.socket.destroy())
    assert.equal(await outcome(tab.send('browsingContext.reload', { wait: 'complete' })), 'unknown error')
  })

  inTab('a reload never repeats a POST, though a service worker takes the request', async (tab) => {
    const methods = []
    tab.page('/shop/worker.js', (_, response) => response.writeHead(200, { 'content-type': 'text/javascript' }).end('onfetch = (event) => event.respondWith(fetch(event.request))'))
    const order = tab.page('/shop/order', ({ method }, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(`Order ${methods.push(method)}`))
    await tab.go(tab.page('/shop/', `<form method=post action=${order}></form>`))
    await tab.value("navigator.serviceWorker.register('worker.js').then(() => navigator.serviceWorker.ready)")
    await tab.value('void setTimeout(() => document.forms[0].submit())')
    await tab.event('load', ({ url }) => url === order)
    assert.equal(await tab.value('!!navigator.serviceWorker.controller'), true)
    for (const _ of [1, 2]) assert.equal(await outcome(tab.send('browsingContext.reload', { wait: 'complete' })), 'would post again')
    await tab.go(order)
    await tab.send('browsingContext.reload', { wait: 'complete' })
    assert.deepEqual(methods, ['POST', 'GET', 'GET'])
  })

  inTab('a long list that is logged is not copied whole', async (tab) => {
    await tab.open('start')
    await tab.subscribe('log')
    await tab.value('console.log(Array.from({ length: 2000 }, (_, index) => ({ index })))')
    assert.equal((await tab.event('entryAdded')).args[0].value.length, 100)
  })

  inTab('closing asks about unsaved changes only when told to', async (tab) => {
    await tab.open('<script>onbeforeunload = (event) => event.preventDefault()</script>')
    await tab.click(9, 9)
    for (const [accept, expected] of [[false, 'unknown error'], [true, 'success']]) {
      const closing = outcome(tab.send('browsingContext.close', { promptUnload: true }))
      await tab.event('userPromptOpened')
      wire.events.length = 0
      await tab.send('browsingContext.handleUserPrompt', { accept })
      assert.equal(await closing, expected)
    }
  })

  inTab('a download into a named folder never replaces another', async (tab) => {
    const folder = scratch()
    await wire.send('browser.setDownloadBehavior', { downloadBehavior: { type: 'allowed', destinationFolder: folder } })
    let served = 0
    const file = tab.page('/file', (_, response) => response.writeHead(200, { 'content-disposition': 'attachment; filename=a.txt' }).end(`${++served}`))
    for (const [target, name] of [['_self', 'a.txt'], ['_blank', 'a(1).txt']]) {
      await tab.open(`<a href=${file} target=${target} style="position:fixed;inset:0"></a>`)
      await tab.click(9, 9)
      const { filepath, context } = await tab.event('downloadEnd')
      assert.deepEqual([filepath, context, fs.readFileSync(filepath, 'utf8')], [path.join(folder, name), tab.context, `${served}`])
      assert.ok(!tab.history().some((line) => line.startsWith('navigationFailed')))
    }
  })

  inTab('overrides the colour scheme, touch and the screen, and resets them', async (tab) => {
    const look = `[matchMedia('(prefers-color-scheme: dark)').matches, navigator.maxTouchPoints, screen.width === 500]`
    const overrides = {
      MediaFeatures: ['features', { 'prefers-color-scheme': 'dark' }],
      Touch: ['maxTouchPoints', 3],
      ScreenSettings: ['screenArea', { width: 500, height: 400 }],
    }
    for (const [on, expected] of [[true, [true, 3, true]], [false, [false, 0, false]]]) {
      for (const [name, [field, value]] of Object.entries(overrides)) await tab.set(`emulation.set${name}Override`, { [field]: on ? value : null })
      await tab.open('start')
      assert.deepEqual(await tab.value(look), expected)
    }
  })

  inTab('profiles a tab', async (tab) => {
    await tab.open('<script>function spin() { for (const end = Date.now() + 100; Date.now() < end;); }</script>')
    await wire.send('moz:profiler.start', { activeContext: tab.context })
    await tab.value('spin()')
    const { nodes } = (await wire.send('moz:profiler.stop'))['bridge:profile']
    assert.ok(nodes.some(({ callFrame }) => callFrame.functionName === 'spin'))
  })

  inTab('installs and removes an unpacked extension', async () => {
    const folder = scratch()
    const install = () => wire.send('webExtension.install', { extensionData: { type: 'path', path: folder } })
    assert.equal(await outcome(install()), 'invalid web extension')
    fs.writeFileSync(path.join(folder, 'manifest.json'), JSON.stringify({ manifest_version: 3, name: 'Test', version: '1' }))
    const { extension } = await install()
    const uninstall = () => outcome(wire.send('webExtension.uninstall', { extension }))
    assert.deepEqual([await uninstall(), await uninstall()], ['success', 'no such web extension'])
  })

  inTab('refuses what it cannot translate, and bad parameters', async (tab) => {
    assert.equal(await outcome(tab.send('browsingContext.startScreencast')), 'unsupported operation')
    await assert.rejects(tab.send('browsingContext.navigate', { url: 7 }), /invalid argument: url/)
    const cookie = { name: 'a', value: { type: 'string', value: 'b' }, domain: 'example.com', sameSite: 'none' }
    assert.equal(await outcome(wire.send('storage.setCookie', { cookie })), 'unable to set cookie')
  })
})
