import assert from 'node:assert/strict'
import { test } from 'node:test'
import { uid } from './support/agent.mjs'
import { endlessLoop, gate, hurry } from './support/cues.mjs'
import { tabOf } from './support/developer.mjs'
import { until } from './support/lab.mjs'
import { scenario } from './support/scenario.mjs'

const tabTitled = (list, title) => new RegExp(`^(t\\d+) .*${title}`, 'm').exec(list)?.[1]

scenario("the person's tabs", (lab) => {
  const listed = (agent, title) => until(title, async () => tabTitled(await agent.ok('tabs', 'list'), title))

  test('reading starts on their page, and navigating leaves it open', async () => {
    const theirs = await listed(lab, 'Draft')
    assert.match(await lab.ok('page', 'snapshot'), /Dear landlord/)
    const ours = tabOf(await lab.open('<title>Ours</title>Hello'))
    assert.notEqual(ours, theirs)
    assert.equal(await listed(lab, 'Draft'), theirs)
    assert.equal(tabOf(await lab.open('Again')), ours)
  })

  test('their own dialog stays open while we are attached', async () => {
    lab.cue()
    const context = await listed(lab, '/theirs')
    await until('the page to ask', async () => (await lab.call('page', { action: 'snapshot', context })).text.startsWith('DIALOG_OPEN'))
    await lab.open('Meanwhile')
    await lab.ok('tabs', 'list')
    assert.deepEqual(lab.heard, ['asking'])
    await lab.ok('page', 'dialog', { context, accept: true })
    await until('the answer', () => lab.heard.includes('true'))
  })

  test('closing their page honours its unsaved changes', async () => {
    const context = await listed(lab, 'Draft')
    await lab.ok('interact', 'click', { context, text: 'Edit' })
    assert.match(await lab.fails('DIALOG_OPEN', 'tabs', 'close', { context }), /unsaved changes/)
    await lab.ok('page', 'dialog', { context, accept: false })
    assert.match(await lab.ok('page', 'snapshot', { context }), /Dear landlord/)
  })

  test('after a reconnect or a reset, no action slides to their page', async () => {
    const context = await listed(lab, 'Draft')
    await lab.ok('tabs', 'activate', { context })
    const agent = await lab.another({ BIDI_BROWSER_IDLE: '500' }, { name: 'idler' })
    const url = lab.site.page('<title>Kept</title>Mine')
    await agent.ok('tabs', 'new', { url, background: true })
    await until('the release', async () => !(await lab.ok('browser', 'pool')).includes('idler'))
    assert.match(await agent.ok('page', 'snapshot'), /no longer valid[^]*Mine/)
    await agent.ok('browser', 'disconnect')
    await lab.ok('tabs', 'close', { context: await listed(lab, 'Kept') })
    assert.match(await agent.ok('page', 'snapshot'), /Your tab is gone/)
    await agent.fails('TAB_NOT_FOUND', 'interact', 'click', { text: 'Edit' })
    await lab.ok('tabs', 'new')
    await lab.ok('cleanup', 'reset')
    await lab.fails('TAB_NOT_FOUND', 'interact', 'click', { text: 'Edit' })
  })

  test('a tab that a middle, Control or Shift click opens is told of and cleaned up, and no other', async () => {
    const url = lab.site.page('<title>Linked</title>')
    await lab.open(`<a href="${url}">Link</a>`)
    const ways = [{ button: 'middle' }, { modifiers: [process.platform === 'darwin' ? 'Meta' : 'Control'] }]
    // Firefox 153 tells nothing of who opened the window of a Shift click.
    if (lab.family === 'chromium') ways.push({ modifiers: ['Shift'] })
    for (const how of ways) {
      const count = async () => (await lab.ok('tabs', 'list')).match(/^t\d+/gm).length
      const [before, click] = [await count(), await lab.ok('interact', 'click', { text: 'Link', ...how })]
      await until('the tab', async () => await count() > before)
      assert.match(click + await lab.ok('page', 'snapshot'), /new tab t\d+/, JSON.stringify(how))
    }
    const other = await lab.another()
    await other.ok('tabs', 'new', { url })
    assert.equal((await lab.ok('cleanup', 'reset')).match(/closed/g).length, ways.length + 1)
    await other.ok('tabs', 'close')
  })

  test('cleanup.reset closes only what the agent opened', async () => {
    const extra = tabOf(await lab.ok('tabs', 'new', { url: lab.site.page('<title>Extra</title>x') }))
    assert.match(await lab.ok('cleanup', 'reset'), new RegExp(`closed ${extra}\\b`))
    assert.deepEqual((await lab.ok('tabs', 'list')).match(/^t\d+/gm), [await listed(lab, 'Draft')])
  })
}, {
  browser(lab) {
    lab.heard = []
    const cued = new Promise((resolve) => { lab.cue = resolve })
    Object.assign(lab.site.routes, {
      '/cue': (_, response) => cued.then(() => response.end()),
      '/tell': (request, response) => { lab.heard.push(request.url.split('?')[1]); response.end() },
      '/theirs': `<title>Draft</title><p>Dear landlord</p>
        <button onclick="onbeforeunload = (event) => event.preventDefault(); this.textContent = 'Editing'">Edit</button>
        <script>fetch('/cue').then(() => fetch('/tell?asking')).then(() => fetch('/tell?' + confirm('Send it?')))</script>`,
    })
    return { urls: [`${lab.site.origin}/theirs`] }
  },
})

scenario('tabs', (lab) => {
  const open = async (html, more) => tabOf(await lab.ok('tabs', 'new', { url: lab.site.page(html), ...more }))

  test('the first reply names the browser, and a blank tab is used', async () => {
    assert.match(await lab.open('First'), /^Using (firefox|chrom)/i)
    assert.match(await lab.ok('tabs', 'list'), /^1 tabs/m)
  })

  test('a new tab runs at full speed without coming to the front', async () => {
    await open('<p id=p></p><script>let n = 0; const f = () => ++n < 20 ? requestAnimationFrame(f) : p.textContent = "20 frames"; f()</script>')
    await lab.ok('page', 'wait', { text: '20 frames', timeout: 10_000 })
  })

  test('select, info, activate and context name one tab each', async () => {
    const [a, b] = [await open('<title>A</title>Apples'), await open('<title>B</title>Beans', { background: true })]
    assert.match(await lab.ok('page', 'snapshot', { context: a }), /Apples/)
    // A tab that is slow to give its title is described without one.
    assert.match(await until('a title', async () => /^.* [AB] \|.*/m.exec(await lab.ok('tabs', 'info'))?.[0]), new RegExp(`${b} \\(current\\) B`))
    await lab.ok('tabs', 'select', { context: a })
    await lab.ok('tabs', 'activate', { context: b })
    assert.match(await lab.ok('page', 'snapshot'), /Apples/)
    await lab.fails('TAB_NOT_FOUND', 'tabs', 'select', { context: 't999' })
  })

  test('when the current tab closes, no call slides to another', async () => {
    await open('<button>Other</button>')
    const reply = await lab.ok('tabs', 'new', { url: lab.site.page('<button>Mine</button>') })
    assert.match(await lab.ok('tabs', 'close'), /your current tab/)
    await lab.fails('TAB_NOT_FOUND', 'page', 'snapshot')
    await lab.fails('TAB_NOT_FOUND', 'interact', 'click', { text: 'Other' })
    await lab.fails('STALE_UID', 'interact', 'click', { uid: uid(reply, 'Mine') })
    assert.notEqual(tabOf(await lab.open('Fresh')), tabOf(reply))
  })

  test('a looping page holds up neither the list nor another tab, and can be closed', async () => {
    const [{ env, within }, cue, loop] = [hurry(), gate(lab.site, lab.site.other), endlessLoop(lab.site)]
    const agent = await lab.another(env)
    const calm = tabOf(await agent.ok('tabs', 'new', { url: lab.site.page('Calm') }))
    const url = lab.site.page(`Soon<script>fetch('${cue.url}').then(() => { ${loop.script} })</script>`, lab.site.other)
    await agent.ok('tabs', 'new', { url })
    await cue.open()
    await loop.begun()
    await within(1000, () => agent.fails('TIMEOUT', 'page', 'snapshot'))
    assert.ok((await agent.ok('tabs', 'list')).includes(url))
    assert.match(await agent.ok('page', 'snapshot', { context: calm }), /Calm/)
    await agent.ok('tabs', 'close')
  })

  test('a tab whose load failed is listed by its address', async () => {
    const url = lab.site.page((request) => request.socket.destroy())
    await lab.fails('NAVIGATION_FAILED', 'tabs', 'new', { url })
    await until('the error page', async () => (await lab.call('page', { action: 'snapshot' })).text.startsWith('NAVIGATION_FAILED'))
    assert.ok((await lab.ok('tabs', 'info')).includes(url))
  })

  test('a prompt shows its default, which is the answer unless there is a value', async () => {
    for (const [value, answer] of [[undefined, '(report.txt)'], ['', '()']]) {
      await open(`<button onclick="this.textContent = 'got (' + prompt('Name?', 'report.txt') + ')'">Rename</button>`)
      assert.match(await lab.ok('interact', 'click', { text: 'Rename' }), /prompt dialog: Name\? \(default: "report.txt"\)/)
      assert.ok((await lab.ok('page', 'dialog', { accept: true, value })).includes(`got ${answer}`))
    }
  })

  if (lab.family === 'firefox') test("a dialog behind one of the browser's own is named as such, with a way out", async () => {
    const html = `<a href="mailto:a@example.invalid">Mail</a><button onclick="confirm('Sure?')">Ask</button>`
    const refusal = await until("Firefox's dialog to come first", async () => {
      await open(html)
      await lab.ok('interact', 'click', { text: 'Mail' })
      await lab.ok('interact', 'click', { text: 'Ask' })
      const { text, isError } = await lab.call('page', { action: 'dialog', accept: true })
      return isError && text
    })
    for (const text of [refusal, await lab.fails('DIALOG_OPEN', 'page', 'snapshot')]) assert.match(text, /^DIALOG_OPEN: .*browser's own.*tabs\.new/)
    const context = /t\d+/.exec(refusal)[0]
    await open(html)
    await lab.ok('tabs', 'close', { context })
    await lab.ok('interact', 'click', { text: 'Ask' })
    await lab.ok('page', 'dialog', { accept: true })
  })

  test('ids are not given out again after a reconnect', async () => {
    const old = await open('Old')
    assert.match(await lab.ok('browser', 'disconnect'), /not connected/)
    await lab.fails('TAB_NOT_FOUND', 'page', 'snapshot', { context: old })
    assert.match(await lab.ok('ping', 'status'), /connected to/)
  })
}, { browser: { prefs: { 'network.protocol-handler.warn-external.mailto': true } } })
