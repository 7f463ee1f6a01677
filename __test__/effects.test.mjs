// What an action sets off, and waiting.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { SAY, actingScenario, has, lacks } from './support/acting.mjs'
import { uid } from './support/agent.mjs'
import { endlessLoop, gate, hurry } from './support/cues.mjs'

actingScenario('effects', (lab) => {
  const { show, act, refuses, look, endpoint } = lab

  test('an action waits for its requests and what follows them, not for the spinner alone', async () => {
    const [first, second] = [endpoint('1', { ms: 500 }), endpoint('Saved', { ms: 100 })]
    await show(`<button onclick="out.textContent = 'Working'; fetch('${first}').then(() => fetch('${second}')).then((it) => it.text()).then((text) => { out.textContent = text })">Save</button>
      <button onclick="out.ariaBusy = true; out.textContent = 'Working'; setTimeout(() => { out.ariaBusy = false; out.textContent = 'Counted' }, 600)">Count</button><p id=out></p>`)
    for (const [text, outcome] of [['Save', 'Saved'], ['Count', 'Counted']]) {
      const reply = await act('click', { text })
      has(reply, outcome)
      lacks(reply, 'Working')
    }
  })

  test("what a batch's fills changed does not pass for the effect of its last step", async () => {
    for (const reaction of ['', "say('typed')"]) {
      const page = await show(`<input aria-label=Name oninput="${reaction}"><button onclick="setTimeout(() => say('sent at last'), 100)">Send</button>`)
      has(await act('batch', { steps: [{ action: 'fill', uid: uid(page, 'Name'), value: 'Ann' }, { action: 'click', uid: uid(page, 'Send') }] }), 'sent at last')
    }
  })

  test("a search finds an element's own text beside a script that holds the same words", async () => {
    await show('<div>All done<script>"All done"</script></div>')
    has(await lab.ok('page', 'wait', { text: 'All done', timeout: 5000 }), 'found')
  })

  test('a text is found whatever undrawn marks it holds', async () => {
    await show('<button onclick="say(\'chosen\')">Ver&shy;sand&#8203;art</button><a href=#x>Kun&shy;den</a>')
    has(await act('click', { text: 'Versandart' }), 'chosen')
    has(await act('click', { text: 'Kunden' }), '#x')
    await lab.fails('TIMEOUT', 'page', 'wait', { text: 'Versand', gone: true, timeout: 1 })
  })

  test('a move within a single-page application waits for what its route loads', async () => {
    const url = lab.site.page(`<p id=out>Start</p><script>onhashchange = () => fetch('${endpoint('', { ms: 200 })}').then(() => { out.textContent = 'Route ' + location.hash })</script>`)
    await lab.ok('page', 'navigate', { url })
    for (const route of ['#a', '#b']) has(await lab.ok('page', 'navigate', { url: url + route }), `Route ${route}`)
    has(await lab.ok('page', 'back'), 'Route #a')
    has(await lab.ok('page', 'forward'), 'Route #b')
  })

  test('a new address is not taken for the whole effect while its route has yet to be drawn', async () => {
    await show('<a href=#inbox>Inbox</a><script>onhashchange = () => setTimeout(say, 100, "Route", location.hash)</script>')
    has(await act('click', { text: 'Inbox' }), 'now at', 'Route #inbox')
    has(await lab.ok('page', 'back'), 'Route #inbox\nRoute\n')
  })

  test('a meta refresh with no delay is followed', async () => {
    const end = endpoint('<h1>End</h1>', { ms: 200, headers: { 'content-type': 'text/html' } })
    has(await show(`<meta http-equiv=Refresh content="0; url=${end}">Between<img src="${endpoint('', { ms: 100 })}">`), '# End')
  })

  test('a debounced handler is seen, and a dead button is no change', async () => {
    const page = await show('<button onclick="setTimeout(() => say(\'at last\'), 150)">Slow</button><button>Dead</button>')
    has(await act('click', { text: 'Slow' }), 'at last')
    assert.equal(await act('click', { text: 'Dead' }), `clicked ${uid(page, 'Dead')}\nno change`)
  })

  test('failed requests and errors follow the changes', async () => {
    const trips = endpoint('{"error":"return date missing"}', { status: 422 })
    await show(`<button onclick="fetch('${trips}', { method: 'POST' }).then(() => { say('Sorry'); null.x })">Send</button>`)
    assert.match(await act('click', { text: 'Send' }), /\+ Sorry\n! POST \/p\d+ 422 {"error":"return date missing"}\n! .*TypeError/)
  })

  test('a stream or a long poll is not waited out, and what comes later heads the next reply', async () => {
    const poll = gate(lab.site)
    const stream = lab.site.page((_, response) => response.writeHead(200, { 'content-type': 'application/json' }).write(' '.repeat(2000)))
    await show(`<button onclick="say('on'); fetch('${stream}').then((it) => it.text())">Stream</button><button onclick="say('pong')">Ping</button>
      <button onclick="say('asked'); fetch('${poll.url}').then((it) => it.text()).then((text) => { say(text); fetch('${poll.url}') })">Poll</button>`)
    has(await act('click', { text: 'Stream' }), '1 request still running')
    has(await act('click', { text: 'Poll' }), 'asked', '1 request still running')
    await poll.open('You have mail')
    await poll.open('')
    assert.match(await act('click', { text: 'Ping' }), /earlier: \+ You have mail\n\+ pong/)
  })

  test('a page that polls without pause does not hold an action', async () => {
    const status = endpoint('idle')
    const page = await show(`<button onclick="left = 8; this.ariaBusy = true" id=watch>Watch</button><button onclick="fetch('${status}')">Poll</button>
      <button onclick="say('pong')">Ping</button><script>left = 0; (poll = () => fetch('${status}').then((it) => it.text()).then(() => {
        if (--left === 0) watch.ariaBusy = false
        setTimeout(poll, 20)
      }))()</script>`)
    // This action lasts for a row of polls, by which they are known.
    await act('click', { text: 'Watch' })
    // A request that the action had waited for would be counted in the reply.
    assert.equal(await act('click', { text: 'Poll' }), `clicked ${uid(page, 'Poll')}\nno change`)
    has(await act('click', { text: 'Ping' }), 'pong')
  })

  test('a late change also heads a reply of another tool, once', async () => {
    const [told, done] = [gate(lab.site), gate(lab.site)]
    await show(`<button onclick="say('started'); new EventSource('${told.url}').onerror = function () { this.close(); say('finished'); fetch('${done.url}') }">Start</button>`)
    await act('click', { text: 'Start' })
    await told.open('')
    await done.open('')
    has(await lab.ok('page', 'find', { text: 'Start' }), 'earlier: + finished')
    lacks(await lab.ok('page', 'find', { text: 'Start' }), 'earlier')
  })

  test('a click that navigates returns the new page, and old uids are stale', async () => {
    const html = { 'content-type': 'text/html' }
    const next = endpoint('<title>Next</title><h1>Arrived</h1><button>Again</button>', { ms: 300, status: 201, headers: html })
    const page = await show(`<a href=${next}>Onward</a>`)
    has(await act('click', { text: 'Onward' }), `clicked ${uid(page, 'Onward')}`, ' 201\n', `Next | ${next}`, '# Arrived')
    await refuses('STALE_UID', 'click', { uid: uid(page, 'Onward') })
    await show(`<form action=${next}><input name=q aria-label=Query></form>`)
    has(await act('fill', { text: 'Query', value: 'x', submit: true }), '# Arrived')
    await show(`<button onclick="say('bye'); fetch('${endpoint('', { ms: 50 })}').then(() => { location = '${next}' })">Leave</button>`)
    has(await act('batch', { steps: [{ action: 'click', text: 'Leave' }, { action: 'click', text: 'Again' }] }), '# Arrived')
    await show(`<select aria-label=Jump onchange="location = '${next}'"><option>Here<option>There</select>`)
    has(await act('select', { text: 'Jump', value: 'There' }), '# Arrived')
  })

  test('a new address, a page in a frame, and a navigation that brings nothing are each told', async () => {
    await show(`<button onclick="history.pushState(0, '', '/inbox')">Route</button><a href=${endpoint('', { status: 204 })}>Empty</a>
      <iframe src=${lab.site.page(`<a href=${lab.site.page('<p>Second page')}>Inside</a>`)}></iframe>`, { wait: 'load' })
    has(await act('click', { text: 'Route' }), `now at ${lab.site.origin}/inbox`)
    has(await act('click', { text: 'Empty' }), 'without a new page')
    has(await act('click', { text: 'Inside' }), 'Second page')
  })

  test('a link within the page, and a key that scrolls, show where they led', async () => {
    await show(`<a href=#end>Skip</a><div style="height:5000px"></div><h2 id=end>The end</h2>`)
    has(await act('click', { text: 'Skip' }), '#end', 'the page scrolled', 'The end')
    await lab.ok('page', 'wait', { url: '#end' })
    has(await act('press', { value: 'Home' }), 'the page scrolled')
  })

  test('a click that leaves the allowed sites shows nothing of where it went', async () => {
    const agent = await lab.another({ BIDI_ALLOWLIST: 'localhost', BIDI_PROMPTS: 'false' })
    const [opening, opened] = [gate(lab.site), gate(lab.site, lab.site.other)]
    const away = lab.site.page(`<title>Private</title>Private<script>fetch('${opened.url}')</script>`, lab.site.other)
    await agent.ok('page', 'navigate', { url: lab.site.page(`<a href=${away} target=_blank onclick="fetch('${opening.url}')">Aside</a> <a href=${away}>Away</a>`) })
    // The request holds the action while the browser starts a process for the other site.
    const [aside] = await Promise.all([agent.ok('interact', 'click', { text: 'Aside' }), opened.open().then(opening.open)])
    has(aside, 'not allowed')
    const reply = await agent.fails('SITE_NOT_ALLOWED', 'interact', 'click', { text: 'Away' })
    has(reply, 'clicked')
    lacks(reply, 'Private')
    await agent.ok('cleanup', 'reset')
  })

  test('a popup is named and not switched to, and a tab that closes itself is told', async () => {
    const popup = lab.site.page('<button onclick="this.ariaBusy = true; window.close()">Close me</button>')
    await show(`<a href=${popup} target=_blank>Help</a><p>Still here`)
    const [, context] = (await act('click', { text: 'Help' })).match(new RegExp(`new tab (t\\d+) ${popup}`))
    has(await look(), 'Still here')
    await lab.ok('page', 'wait', { text: 'Close me', context })
    has(await act('click', { text: 'Close me', context }), `${context} has closed`)
  })

  test('a dialog returns at once, blocks other actions, and its answer returns what follows', async () => {
    await show(`<button onclick="say('answer', confirm('Sure?'))">Delete</button>`)
    has(await act('click', { text: 'Delete' }), 'clicked', 'confirm dialog: Sure?')
    await refuses('DIALOG_OPEN', 'click', { text: 'Delete' })
    has(await lab.ok('page', 'dialog', { accept: true }), 'accepted', 'answer true')
    await show(`<button onclick="setTimeout(() => say('name', prompt('Name?')))">Rename</button>`)
    has(await refuses('DIALOG_OPEN', 'batch', { steps: [{ action: 'click', text: 'Rename' }, { action: 'press', value: 'a' }] }), 'ran: clicked', 'Name?')
    has(await lab.ok('page', 'dialog', { accept: true, value: 'Ada' }), 'name Ada')
  })

  test('modifiers are released after a dialog interrupts a chord', async () => {
    await show(`<input aria-label=Note onkeydown="if (event.key === 'k') alert('Shortcut')"><button onclick="say('held', event.ctrlKey || event.altKey)">Tell</button>`)
    has(await act('press', { text: 'Note', value: 'Control+Alt+k' }), 'alert dialog')
    await lab.ok('page', 'dialog', { accept: true })
    has(await act('click', { text: 'Tell' }), 'held false')
  })

  test('a cancelled drag lets go of the button', async () => {
    const [pressed, released] = [gate(lab.site), gate(lab.site)]
    await show(`<p onpointerdown="fetch('${pressed.url}'); this.animate({ opacity: [1, 0.5] }, 9000)" onpointerup="fetch('${released.url}')" style="height:300px">Knob</p>`)
    const cancel = new AbortController()
    const reply = lab.call('interact', { action: 'drag', text: 'Knob', dx: 50 }, { signal: cancel.signal })
    await pressed.open('')
    cancel.abort()
    await assert.rejects(reply)
    await released.open('')
  })

  test('a second dialog is reported, also where the browser does not announce it', async () => {
    await show('<button onclick="confirm(\'Sure?\')">Ask</button>')
    await act('click', { text: 'Ask' })
    await lab.ok('page', 'dialog', { accept: false })
    const { text, isError } = await lab.call('interact', { action: 'click', text: 'Ask' })
    assert.match(text, isError ? /^DIALOG_OPEN: .*page\.reload/ : /confirm dialog/)
    await refuses('DIALOG_OPEN', 'click', { text: 'Ask' })
    await (isError ? lab.ok('page', 'reload') : lab.ok('page', 'dialog', { accept: false }))
  })

  test('unsaved changes hold a link until the dialog is answered', async () => {
    await show(`<a href=${lab.site.page('<h1>Arrived</h1>')}>Leave</a><script>onbeforeunload = (event) => event.preventDefault()</script>`)
    has(await act('click', { text: 'Leave' }), 'unsaved changes')
    lacks(await lab.ok('page', 'dialog', { accept: false }), 'Arrived')
    has(await act('click', { text: 'Leave' }), 'unsaved changes')
    has(await lab.ok('page', 'dialog', { accept: true }), '# Arrived')
  })

  test('wait returns on a text, a selector or an address, coming or going, and times out truthfully', async () => {
    const wait = (args) => lab.ok('page', 'wait', args)
    const [loading, leaving] = [gate(lab.site), gate(lab.site)]
    await show(`<p id=spin>Loading</p><script>fetch('${loading.url}').then(() => { spin.remove(); say('Ready'); history.pushState(0, '', '/done/7') })
      fetch('${leaving.url}').then(() => { location = '${lab.site.page('<h1>Arrived</h1>')}' })</script>`)
    has(await lab.fails('TIMEOUT', 'page', 'wait', { text: 'Loading', gone: true, timeout: 100 }), 'still there')
    const [ready] = await Promise.all([wait({ text: 'ready' }), loading.open('')])
    has(ready, 'found after', 'Ready')
    has(await wait({ selector: '#spin', gone: true }), 'gone after')
    await wait({ url: '*/done/*' })
    has(await wait({}), 'loaded')
    assert.ok(Number((await wait({ timeout: 50 })).match(/waited (\d+)/)[1]) >= 50)
    has(await lab.fails('TIMEOUT', 'page', 'wait', { text: 'pushState', timeout: 100 }), 'had not come')
    const [arrived] = await Promise.all([wait({ text: 'Arrived' }), leaving.open('')])
    has(arrived, '# Arrived')
  })

  test('a background tab takes clicks, values and scrolls, and hears of focus', async () => {
    const agent = await lab.another()
    const url = lab.site.page(`${SAY}<input aria-label=Name onfocus="say('focus')" onblur="say('blur')" onchange="say('change')">
      <button onclick="setTimeout(() => say('timer'), 50)">Later</button><div style="height:5000px"></div><script>onscroll = () => say('scrolled')</script>`)
    await agent.ok('tabs', 'new', { url, background: true })
    has(await agent.ok('interact', 'type', { text: 'Name', value: 'Ada' }), '+ focus')
    has(await agent.ok('interact', 'click', { text: 'Later' }), 'change', 'blur')
    await agent.ok('page', 'wait', { text: 'timer' })
    const later = await agent.ok('interact', 'click', { text: 'Later' })
    has(later, 'timer')
    assert.equal(later.includes('throttled'), lab.family === 'firefox')
    has(await agent.ok('interact', 'scroll', { amount: 300 }), 'scrolled 300 px')
    await agent.ok('page', 'wait', { text: 'scrolled' })
    await agent.ok('page', 'navigate', { url: lab.site.page(`${SAY}<div style="height:90vh" onwheel="say('zoom', event.deltaY)">Map</div>`) })
    assert.deepEqual((await agent.ok('interact', 'scroll', { direction: 'up', amount: 120 })).match(/zoom.*/g), ['zoom -120'])
    await agent.ok('cleanup', 'reset')
  })

  test('a page that mutates without pause, or loops, holds neither the call nor another tab', async () => {
    await show(`<p id=clock></p><button onclick="say('pong')">Ping</button><script>setInterval(() => { clock.textContent = Math.random() })</script>`)
    has(await act('click', { text: 'Ping' }), 'pong')
    const [{ env, within }, loop] = [hurry(), endlessLoop(lab.site)]
    const agent = await lab.another(env)
    await agent.ok('tabs', 'new', { url: lab.site.page(`<button onclick="${loop.script}">Spin</button>`, lab.site.other) })
    await Promise.all([
      within(4000, () => agent.fails('TIMEOUT', 'interact', 'click', { text: 'Spin' })),
      loop.begun().then(async () => has(await act('click', { text: 'Ping' }), 'pong')),
    ])
    await agent.ok('cleanup', 'reset')
  })

  test('a download is told with its path', async () => {
    const report = endpoint('a,b', { headers: { 'content-disposition': 'attachment; filename=report.csv' } })
    await show(`<a href=${report}>Export</a>`)
    const [, file] = (await act('click', { text: 'Export' })).match(/download complete: (.*)/)
    // A person's Chromium does not say where it saved a file.
    if (lab.family === 'chromium') assert.equal(file, 'report.csv')
    else assert.equal(fs.readFileSync(file, 'utf8'), 'a,b')
  })
})
