// The two developer's tools of the core toolset, and the `!` lines.
import assert from 'node:assert/strict'
import { it } from 'node:test'
import { uid } from './support/agent.mjs'
import { answer, quoted, script, selectTab, value } from './support/developer.mjs'
import { until } from './support/lab.mjs'
import { scenario } from './support/scenario.mjs'

scenario('console and script', (lab) => {
  it('diagnoses a failing request and a TypeError in two calls', async () => {
    lab.site.routes['/api/trips'] = answer(422, '{"error":"return date missing"}')
    lab.site.routes['/book.js'] = script(
      'async function book() {',
      "  const reply = await (await fetch('/api/trips', { method: 'POST' })).json()",
      '  return reply.trip.id',
      '}',
    )
    const page = await lab.open('<p>page<script src=/book.js></script><button onclick="book()">Book</button>')
    for (let round = 0; round < 2; round++) {
      const lines = quoted(await lab.ok('interact', 'click', { uid: uid(page, 'Book') }))
      assert.equal(lines.length, 2, lines.join('\n'))
      assert.equal(lines[0], '! POST /api/trips 422 {"error":"return date missing"}')
      assert.match(lines[1], /^! .*TypeError: .* at book \/book\.js:3:\d+$/)
    }
  })

  it('shows a failed status though the page leaves its body unread, or that never ends', async () => {
    lab.site.routes['/unread'] = answer(500, '{"error":"db down"}', { 'cache-control': 'no-store' })
    lab.site.routes['/endless'] = (_, response) => response.writeHead(503, { 'content-type': 'application/json' }).write('{')
    await lab.open(`<button onclick="fetch('/unread').then((it) => kept = it)">Save</button><button onclick="fetch('/endless')">Stream</button>`)
    const saved = await lab.ok('interact', 'click', { text: 'Save' })
    assert.deepEqual(quoted(saved), ['! GET /unread 500 {"error":"db down"}'])
    assert.doesNotMatch(saved, /still running/)
    assert.deepEqual(quoted(await lab.ok('interact', 'click', { text: 'Stream' })), ['! GET /endless 503'])
  })

  it("shows a load's errors with the first view", async () => {
    const page = await lab.open(`<p>page<script src=/missing.js></script><script>for (const _ of 'abc') console.error('no config')</script>`)
    assert.match(page, /^! \/missing\.js 404\n! no config at .* \(×3\)$/m)
    assert.doesNotMatch(await lab.open('<p>fine'), /^!/m)
  })

  if (lab.family === 'chromium') it("tells the browser's own errors, but not those of a frame that is not allowed", async () => {
    lab.site.routes['/json.js'] = answer(200, '{}')
    const strict = `<meta http-equiv=Content-Security-Policy content="script-src 'self' 'nonce-a'">`
    const listed = (agent, pattern) => until(String(pattern), async () => pattern.exec(await agent.ok('console', 'list'))?.input)
    await lab.open(`${strict}<p>page<script>1</script><script type=module src=/json.js></script>
      <script nonce=a>fetch('${lab.site.other}/json.js').catch(() => {}); new WebSocket('ws://' + location.host + '/socket')</script>`)
    for (const pattern of [/Content Security Policy/, /MIME type.*json\.js/, /CORS policy/, /WebSocket connection/]) {
      assert.doesNotMatch(await listed(lab, pattern), /Failed to load resource/)
    }
    const narrow = await lab.another({ BIDI_ALLOWLIST: 'in.site.localhost' })
    const at = (host) => lab.site.origin.replace('localhost', host)
    for (const host of ['127.0.0.1', 'out.site.localhost']) {
      const frame = lab.site.page(`${strict}<script src=${at('elsewhere.localhost')}/HIDDEN.js></script>`, at(host))
      await narrow.ok('page', 'navigate', { url: lab.site.page(`<p>page<iframe src=${frame} onload="console.log('framed')"></iframe>`, at('in.site.localhost')) })
      assert.doesNotMatch(await listed(narrow, /framed/), /HIDDEN/)
    }
    await narrow.ok('cleanup', 'reset')
    await lab.open(`<p>page<iframe src=${lab.site.page(`${strict}<script>1</script>`, lab.site.other)}></iframe>`)
    await listed(lab, /Content Security Policy/)
  })

  it('lists this page from its first line, with objects, repeats and stacks', async () => {
    await lab.open("<p>page<script>console.log('earlier page')</script>")
    lab.site.routes['/throw.js'] = script('function inner() { throw new RangeError("too far") }', 'function outer() { inner() }', 'outer()')
    await lab.open(`<p>page<script>
      console.debug('first'); const trip = { id: 7, legs: [{ to: 'LIS' }], seen: new Map([['a', 1]]) }; trip.self = trip
      console.log('trip', trip, document.documentElement, undefined); console.log('%s has %d seats%c', 'TP', 3, 'color:red')
      for (let i = 0; i < 4; i++) { console.info('tick'); console.info('tock') }
      console.warn('caught', new Error('why'), { retry: true })
    </script><script src=/throw.js></script>`)
    const all = await until('the error', async () => /.*too far[^]*/s.exec(await lab.ok('console', 'list'))?.[0])
    assert.deepEqual(quoted(all).slice(0, 5), [
      'debug: first', 'info: trip {"id":7,"legs":[{"to":"LIS"}],"seen":{"a":1},"self":"[circular]"} <html> undefined',
      'info: TP has 3 seats', 'info: tick (×4)', 'info: tock (×4)',
    ])
    assert.match(all, /^warn: caught Error: why[^]*\{"retry":true\}/m)
    assert.match(all, /^error: .*RangeError: too far\n {2}at inner \/throw\.js:1:\d+\n {2}at outer \/throw\.js:2:/m)
    assert.match(await lab.ok('console', 'list', { level: 'warn' }), /^2 console entries\n/)
    assert.deepEqual(quoted(await lab.ok('console', 'list', { text: 'EARLIER', all: true })), ['info: earlier page'])
    assert.match(await lab.ok('console', 'list', { limit: 1 }), /^1 console entries, after 6 earlier[^]*too far/)
    assert.match(await lab.ok('observe', 'events', { methods: ['log'] }), /earlier page/)
    await lab.ok('console', 'clear')
    assert.equal(await lab.ok('console', 'list', { all: true }), '0 console entries')
  })

  it('keeps the newest of a flood, and counts the rest', async () => {
    await lab.ok('console', 'clear')
    await lab.open("<p>page<script>for (let i = 1; i <= 1200; i++) console.log('line', i)</script>")
    const text = await until('the last line', async () => /.*line 1200.*/s.exec(await lab.ok('console', 'list'))?.[0])
    assert.match(text, /^50 console entries, after 950 earlier ones .* the oldest 200 were dropped/)
    await lab.ok('console', 'clear')
  })

  it('shows a newcomer what the page logs from then on', async () => {
    const url = lab.site.page("<p>page<script>setInterval(() => console.log('still here'), 50)</script>")
    await lab.ok('page', 'navigate', { url })
    const other = await lab.another()
    await selectTab(other, url)
    await until('a line', async () => (await other.ok('console', 'list')).includes('info: still here'))
  })

  it('lets every kind of worker run, in a cross-site frame too', async () => {
    Object.assign(lab.site.routes, {
      '/worker.js': script('postMessage(1)'),
      '/nesting.js': script("new Worker('/worker.js').onmessage = () => postMessage(1)"),
      '/shared.js': script('onconnect = ({ ports }) => ports[0].postMessage(1)'),
      '/idle/empty.js': script(''),
    })
    const workers = `<script type=module>
      const heard = (port) => new Promise((resolve) => { port.onmessage = resolve })
      await Promise.all([
        ...['/worker.js', '/nesting.js', URL.createObjectURL(new Blob(['postMessage(1)']))].map((url) => heard(new Worker(url))),
        heard(new Worker('/worker.js', { type: 'module' })), heard(new SharedWorker('/shared.js').port),
        new OfflineAudioContext(1, 1, 8000).audioWorklet.addModule('/idle/empty.js'), CSS.paintWorklet?.addModule('/idle/empty.js'),
        top === self && navigator.serviceWorker.register('/idle/empty.js'),
      ])
      console.log('all ran on', location.hostname)
    </script>`
    await lab.open(`<p>page${workers}<iframe src="${lab.site.page(workers, lab.site.other)}"></iframe>`)
    await until('the workers', async () => (await lab.ok('console', 'list')).match(/all ran on/g)?.length === 2)
  })

  it('evaluates each form of script, under a strict content policy too', async () => {
    const policy = "default-src 'none'; script-src 'nonce-a'; require-trusted-types-for 'script'"
    const html = '<script nonce=a>calls = 0; app = { logout: () => ++calls }</script><button id=b>Go <b>now</b></button>'
    const page = await lab.open(answer(200, html, { 'content-type': 'text/html', 'content-security-policy': policy }))
    for (const [source, expected] of [
      ['1 + 1;', 2], ['{ a: 1 }', { a: 1 }], ['const a = 2; a * 3 // six', 6], ['if (calls) 1; else "return"', 'return'],
      ['await Promise.resolve(5)', 5], ['const a = await (Promise.resolve(4))\nreturn a', 4], ['Promise.resolve(null)', null],
      ['async () => [await 1]', [1]], ['// doc\nfunction named() { return "f" }', 'f'], ['(() => () => 1)()', '[function]'],
      ['app.logout', '[function logout]'], ['calls', 0], ['const a = await 1; a', undefined], ['"\\ud800"', '\ufffd'],
      ['const a = { n: NaN, big: 1n }; a.me = a; const b = [1]; [a, b, b]', [{ n: 'NaN', big: '1n', me: '[circular]' }, [1], [1]]],
      ['[new Map([["k", new Set([1])]]), new Date(0), /a/g, new TypeError("t"), window]', [{ k: [1] }, '1970-01-01T00:00:00.000Z', '/a/g', 'TypeError: t', '[window]']],
      ['document.querySelectorAll("button")', ['<button id="b">Go now']], ['new DOMPoint(1, 2)', { x: 1, y: 2, z: 0, w: 1 }],
    ]) assert.deepEqual(await value(lab, source), expected, source)
    assert.equal(await value(lab, '(button) => button.id', { uid: uid(page, 'Go') }), 'b')
    assert.equal(await value(lab, 'element.id', { uid: uid(page, 'Go') }), 'b')
  })

  it('reports a throw with its stack, and runs nothing that does not parse', async () => {
    lab.site.routes['/fail.js'] = script('runs = 0', 'function fail() { throw new Error("boom") }')
    await lab.open('<p>page<script src=/fail.js></script>')
    const thrown = quoted(await lab.fails('SCRIPT_ERROR', 'script', 'evaluate', { expression: 'runs++; await 0; fail()' }))
    assert.match(thrown.join('\n'), /Error: boom\n {2}at fail \S+\/fail\.js:2:\d+$/)
    await lab.fails('SCRIPT_ERROR', 'script', 'evaluate', { expression: 'runs++; JSON.parse("{")' })
    assert.match(await lab.fails('SCRIPT_ERROR', 'script', 'evaluate', { expression: 'runs++; )' }), /SyntaxError/)
    assert.match(await lab.fails('SCRIPT_ERROR', 'script', 'evaluate', { expression: '"x".repeat(9e6)' }), /Return a part/)
    assert.equal(await value(lab, 'runs'), 2)
  })

  it('runs a script once though the page navigates under it', async () => {
    for (const origin of [lab.site.origin, lab.site.other]) {
      let runs = 0
      const counter = lab.site.page((_, response) => response.writeHead(200, { 'access-control-allow-origin': '*' }).end(String(++runs)))
      const next = lab.site.page('<p>next', origin)
      await lab.open('<p>first')
      const expression = `await fetch('${counter}'); location = '${next}'; await new Promise(() => {})`
      assert.match(await lab.fails('SCRIPT_ERROR', 'script', 'evaluate', { expression }), /navigated/)
      assert.equal(await value(lab, 'location.href'), next)
      assert.equal(runs, 1)
    }
  })

  it('evaluates in the frame of a uid, and not for a left document', async () => {
    const page = await lab.open(`<iframe src="${lab.site.page('<button>Inner</button>', lab.site.other)}"></iframe>`)
    const inner = uid(await until('the frame', async () => /.*Inner.*/s.exec(page + await lab.ok('page', 'snapshot'))?.[0]), 'Inner')
    assert.equal(await value(lab, 'origin', { uid: inner }), lab.site.other)
    await lab.open('<p>other')
    assert.match((await lab.call('script', { expression: '1', uid: inner })).text, /^STALE_UID/)
  })
}, { env: { BIDI_ALLOW_SCRIPT_EVAL: '1' } })
