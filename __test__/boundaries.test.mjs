// The edges of what an agent may see and is told: odd addresses, cut secrets, long results, and a policy that changes.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { it } from 'node:test'
import { WebSocket, WebSocketServer } from 'ws'
import { startAgent } from './support/agent.mjs'
import { startBrowser } from './support/browsers.mjs'
import { gate } from './support/cues.mjs'
import { OPEN, answer, savedFile, script, value } from './support/developer.mjs'
import { scratch, until } from './support/lab.mjs'
import { startRaw } from './support/raw.mjs'
import { scenario } from './support/scenario.mjs'

const FOR_NOW = { action: 'accept', content: { choice: 'Allow until the server exits' } }

scenario('boundaries', (lab) => {
  /** An agent whose person allows every site that is asked about. */
  async function agreeing() {
    const asked = []
    const prepare = (client) => { client.fallbackRequestHandler = async ({ params }) => { asked.push(params); return FOR_NOW } }
    return Object.assign(await lab.another({ BIDI_PROMPTS: '1' }, { capabilities: { elicitation: {} }, prepare }), { asked })
  }

  it('a host with shell characters is put in no command and no question', async () => {
    const agent = await agreeing()
    assert.doesNotMatch(await agent.fails('SITE_NOT_ALLOWED', 'page', 'navigate', { url: 'http://a;b$c.invalid/' }), /a;b/)
    assert.deepEqual(agent.asked, [])
  })

  it('long credentials do not pass another site off as an allowed one', async () => {
    const url = lab.site.page(answer(200, 'CANARY', { 'access-control-allow-origin': '*' }), lab.site.other)
    await lab.open('Start')
    const load = `new Promise((done) => {
      const request = new XMLHttpRequest()
      request.onloadend = () => done(request.responseText)
      request.open('GET', '${url.replace('//', `//localhost:${'0'.repeat(5000)}@`)}')
      request.send()
    })`
    assert.equal(await value(lab, load), 'CANARY')
    assert.doesNotMatch(await lab.ok('network', 'list'), /^r\d+ .* fetch/m)
  })

  it('a secret is masked where a title is cut, and where invisible characters split it', async () => {
    await lab.open('<input type=password aria-label=Password>')
    await lab.ok('interact', 'fill', { selector: 'input', value: 'hunter-two-three' })
    await value(lab, `document.title = '${'x'.repeat(90)} hunter-two-three'; console.log('said hunter-\\u200btwo-three')`)
    assert.doesNotMatch(await lab.ok('tabs', 'info'), /hunter/)
    assert.match(await until('the line', async () => /said.*/.exec(await lab.ok('console', 'list'))?.[0]), /^said •••$/)
  })

  it('a password that is also a name does not unmask the values of that name', async () => {
    const agent = await lab.another()
    const api = lab.site.page(answer(400, '{"password":"BODY-SECRET"}'))
    await agent.ok('tabs', 'new', { url: lab.site.page(`<input type=password><button onclick="fetch('${api}?password=OTHER-SECRET')">Go</button>`) })
    await agent.ok('interact', 'fill', { selector: 'input', value: 'password' })
    const click = await agent.ok('interact', 'click', { text: 'Go' })
    const line = await until('the request', async () => /^r\d+ .* 400.*/m.exec(await agent.ok('network', 'list'))?.[0])
    assert.match(line, /\?•••=•••/)
    assert.doesNotMatch(click + await agent.ok('network', 'detail', { id: line.split(' ')[0] }), /-SECRET/)
  })

  it('no part of a secret shows at a cut', async () => {
    const secret = 'Zq7-walrus Kx9-tundra'
    const across = (cut, text = secret) => `${'x'.repeat(cut - 14)} ${text}`
    const agent = await lab.another({ BIDI_OUTPUT_MODE: 'full' })
    const url = lab.site.page(`<input type=password aria-label=Password><p>${across(80)}</p><p>${across(1500)}</p><button onclick="alert('${across(1000)}')">Tell</button>`)
    await agent.ok('tabs', 'new', { url })
    await agent.ok('interact', 'fill', { selector: 'input', value: secret })
    await value(agent, `console.log('${across(8000)}'); console.log('${across(8000, '4242424242424242')}'); console.log('end')`)
    const replies = {
      text: await agent.ok('page', 'snapshot'),
      name: await agent.fails('AMBIGUOUS_TARGET', 'interact', 'click', { selector: 'p' }),
      console: await until('the lines', async () => /[^]*info: end/.exec(await agent.ok('console', 'list'))?.[0]),
      dialog: await agent.ok('interact', 'click', { text: 'Tell' }),
    }
    await agent.ok('page', 'dialog', { accept: true })
    const exposed = Object.keys(replies).filter((place) => /Zq7|Kx|tundra|42424242/.test(replies[place]) || !replies[place].includes('x •••'))
    assert.deepEqual(exposed, [])
  })

  it('what a script throws is named, and cut only by the limit, which says so', async () => {
    const [agent, full] = await Promise.all([lab.another(), lab.another({ BIDI_OUTPUT_MODE: 'full' })])
    const thrown = (expression, by = agent) => by.fails('SCRIPT_ERROR', 'script', 'evaluate', { expression })
    for (const one of [full, agent]) await one.ok('tabs', 'new', { url: lab.site.page('<p>No JSON') })
    assert.match(await thrown(`await fetch('${lab.site.page((request) => request.socket.destroy())}')`), /^TypeError: .*fetch/m)
    assert.match(await thrown('await (await fetch(location.href)).json()'), /^SyntaxError: .*JSON/m)
    assert.match(await thrown('await crypto.subtle.digest("none", new Uint8Array())'), /^NotSupportedError: ./m)
    assert.match(await thrown('const it = { code: 7 }; it.self = it; throw it'), /^\{"code":7,"self":"\[circular\]"\}$/m)
    const long = 'throw new Error("e".repeat(20000) + "END")'
    assert.match(await thrown(long), /cut short/)
    assert.match(await thrown(long, full), /eEND/)
  })

  it('the limit of full output is in bytes', async () => {
    for (const BIDI_OUTPUT_FORMAT of ['text', 'json']) {
      const agent = await lab.another({ BIDI_OUTPUT_MODE: 'full', BIDI_OUTPUT_FORMAT })
      await agent.ok('tabs', 'new', { url: lab.site.page('Page') })
      const text = await agent.ok('script', 'evaluate', { expression: '"日".repeat(500_000)' })
      const bytes = Buffer.byteLength(text)
      assert.ok(bytes > 1e6 && bytes <= 2 ** 20 && text.includes('cut short'), `${bytes} bytes of ${BIDI_OUTPUT_FORMAT}`)
    }
  })

  it('JSON fits the limit and keeps its shape, and a file has the whole of it', async () => {
    const agent = await lab.another({ BIDI_OUTPUT_FORMAT: 'json', BIDI_MAX_INLINE_LEN: '3000' })
    async function cut(tool, args) {
      const { text, structured } = await agent.call(tool, args)
      assert.ok(text.length <= 3000, `${text.length} characters`)
      assert.deepEqual(JSON.parse(text), structured)
      assert.ok(structured.untrusted && structured.warnings.at(-1).includes(structured.file))
      return [structured, JSON.parse(fs.readFileSync(structured.file, 'utf8'))]
    }
    const [links, allLinks] = await cut('tabs', { action: 'new', url: lab.site.page(`<title>Links</title>${'<p><a href=/>a</a> <a href=/>b</a>'.repeat(500)}`) })
    assert.deepEqual([links.data.title, links.data.cursor, links.data.elements[0]], ['Links', 2, allLinks.data.elements[0]])
    for (const expression of [`'"\\n'.repeat(9000)`, 'Array(9000).fill([1])', 'Object.fromEntries(Array(9000).fill(0).entries())']) {
      const [{ data }, whole] = await cut('script', { expression })
      assert.ok(Object.keys(data.value).length > 100 && Object.keys(whole.data.value).length >= 9000)
    }
    const [{ error }] = await cut('script', { expression: "throw 'x'.repeat(9000)" })
    assert.deepEqual([error.code, error.details.slice(-2)], ['SCRIPT_ERROR', 'x…'])

    await agent.ok('page', 'navigate', { url: lab.site.page('<p>A line of "plain" text'.repeat(500)) })
    const { data, file } = JSON.parse(await agent.ok('page', 'snapshot', { cursor: 2 }))
    assert.deepEqual([data.cursor, file], [3, undefined])
  })

  it('old screenshots and long results go from the default folder, and nothing else does', async () => {
    for (const env of [{ XDG_CACHE_HOME: scratch() }, { BIDI_TEMP_DIR: scratch() }]) {
      const agent = await lab.another(env)
      await agent.ok('tabs', 'new', { url: lab.site.page('Kept') })
      const shot = async () => /\/\S+\.png/.exec(await agent.ok('page', 'screenshot', { save: true }))[0]
      const ours = [await shot(), savedFile(await agent.ok('script', 'evaluate', { expression: "'x'.repeat(9000)" }))]
      const [login, fresh] = [savedFile(await agent.ok('storage', 'save')), await shot()]
      const [download, note] = [path.join(path.dirname(login), 'screenshot-abc123.png'), path.join(path.dirname(fresh), 'note.txt')]
      for (const file of [download, note]) fs.writeFileSync(file, '')
      for (const file of [...ours, login, download, note]) fs.utimesSync(file, 1, 1)
      await shot()
      assert.deepEqual([...ours, login, download, note, fresh].filter((file) => !fs.existsSync(file)), env.BIDI_TEMP_DIR ? [] : ours)
    }
  })

  it('a cookie that outlives its deletion is a failure', async (t) => {
    const browser = await startBrowser(lab.family)
    // Between the server and the browser, it turns each deletion on a cookie that does not exist.
    const relay = new WebSocketServer({ host: '127.0.0.1', port: 0 }).on('connection', (near) => {
      const far = new WebSocket(browser.url).on('message', (data) => near.send(`${data}`)).on('error', () => near.close())
      const opened = once(far, 'open')
      near.on('message', (data) => opened.then(() => far.send(`${data}`.replace('"name":"stuck"', '"name":"absent"'))))
    })
    await once(relay, 'listening')
    const agent = await startAgent({ env: { ...OPEN, BIDI_WS_URL: browser.url.replace(browser.port, relay.address().port) } })
    t.after(() => agent.stop().then(browser.stop).then(() => relay.close()))
    await agent.ok('tabs', 'new', { url: lab.site.page("<p>page<script>document.cookie = 'stuck=1'; document.cookie = 'loose=1'</script>") })
    await agent.fails('VALUE_REJECTED', 'storage', 'delete', { name: 'stuck' })
    assert.match(await agent.fails('VALUE_REJECTED', 'storage', 'clear', { area: 'cookies' }), /1 of 2/)
  })

  for (const direction of ['over', 'into']) it(`a step ${direction} ends at its pause, however late, or at the end of the code`, async () => {
    const [start, awaited] = [gate(lab.site), gate(lab.site)]
    lab.site.routes['/slow.js'] = script(
      'function burn() { for (const end = Date.now() + 800; Date.now() < end;); }',
      'async function run() {',
      '  burn()',
      `  await fetch('${awaited.url}')`,
      '  window.stage = 1',
      '}',
    )
    const agent = await lab.another()
    await agent.ok('tabs', 'new', { url: lab.site.page('<p>page<script src=/slow.js></script>') })
    await agent.ok('devtools', 'breakpoint', { url: 'slow.js', line: 3 })
    await value(agent, `void fetch('${start.url}').then(run)`)
    await start.open()
    await agent.ok('devtools', 'paused', { timeout: 25_000 })
    assert.match(await agent.ok('devtools', 'step'), /^at run \/slow\.js:4$/m)
    const [stepped] = await Promise.all([agent.ok('devtools', 'step'), awaited.open()])
    assert.match(stepped, /^at run \/slow\.js:[45]$/m)
    await until('the end of the code', async () => {
      const reply = await agent.ok('devtools', 'step', { direction })
      assert.match(reply, /^running|^at run \/slow\.js/m)
      return reply.startsWith('running')
    })
    assert.match(await agent.ok('page', 'snapshot'), /^page$/m)
    assert.equal(await value(agent, 'stage'), 1)
  })

  it('a mock follows the allowlist as it changes', async () => {
    const file = path.join(scratch(), 'config.toml')
    const agent = await lab.another({ BIDI_CONFIG: file })
    const url = lab.site.page(answer(200, 'real', { 'access-control-allow-origin': '*' }), lab.site.other)
    await agent.ok('tabs', 'new', { url: lab.site.page('Start') })
    await agent.ok('network', 'mock', { urlPattern: new URL(url).pathname, body: 'mocked' })
    for (const [sites, body] of [['"127.0.0.1"', 'mocked'], ['"localhost"', 'real']]) {
      fs.writeFileSync(file, `allowlist = [${sites}]`)
      assert.equal(await value(agent, `fetch('${url}').then((it) => it.text())`), body)
    }
  })

  it('a preload script runs on a site that was allowed for this run', async () => {
    const agent = await agreeing()
    await agent.ok('tabs', 'list', { site: '127.0.0.1' })
    await agent.ok('tabs', 'new')
    await agent.ok('devtools', 'preloadAdd', { expression: 'window.early = 1' })
    await agent.ok('page', 'navigate', { url: lab.site.page('Other', lab.site.other) })
    assert.equal(await value(agent, 'window.early'), 1)
  })

  it('a call that needs both consent and the roots ends, under MCP 2026-07-28', async () => {
    const folder = scratch()
    fs.writeFileSync(path.join(folder, 'login.json'), '{"cookies":[]}')
    const env = { ...OPEN, BIDI_PROMPTS: '1', BIDI_WS_URL: lab.browser.url, BIDI_ALLOWLIST: 'localhost' }
    const server = await startRaw({ version: '2026-07-28', capabilities: { elicitation: { form: {} }, roots: {} }, env, home: lab.agent.home })
    const redirect = lab.site.page((_, response) => response.writeHead(302, { location: lab.site.page('Other', lab.site.other) }).end())
    await server.request('tools/call', { name: 'tabs', arguments: { action: 'new', url: redirect } })
    const call = { name: 'storage', arguments: { action: 'load', path: 'login.json' } }
    const answers = { 'elicitation/create': FOR_NOW, 'roots/list': { roots: [{ uri: `file://${folder}` }] } }
    let result = await server.request('tools/call', call)
    for (let round = 0; round < 2; round++) {
      const [[key, { method }]] = Object.entries(result.inputRequests)
      result = await server.request('tools/call', { ...call, requestState: result.requestState, inputResponses: { [key]: answers[method] } })
    }
    await server.leave()
    assert.match(result.content[0].text, /loaded 0 cookies/)
  })

  it('masks shift no line of a source, and resume ends at the next pause or the end of the code', async () => {
    lab.site.routes['/steps.js'] = script(
      "const label = 'Password:'",
      'function run() {',
      '  const number = 4242424242424242',
      "  window.stage = 'first'",
      '  for (const end = Date.now() + 50; Date.now() < end;);',
      "  window.stage = 'second'",
      '}',
    )
    const agent = await lab.another({ BIDI_OUTPUT_FORMAT: 'json' })
    const data = async (...call) => JSON.parse(await agent.ok(...call)).data
    await agent.ok('tabs', 'new', { url: lab.site.page('<p>page<script src=/steps.js></script>') })
    assert.match((await data('devtools', 'source', { url: 'steps.js', line: 4 })).text, /^ {2}window.stage = 'first'/)
    for (const line of [4, 6]) await agent.ok('devtools', 'breakpoint', { url: 'steps.js', line })
    await agent.call('script', { expression: 'void setTimeout(run, 100)' })
    assert.equal((await data('devtools', 'paused', { timeout: 10_000 })).frames[0].variables.number, '•••')
    assert.equal((await data('devtools', 'resume')).frames[0].line, 6)
    assert.equal((await data('devtools', 'resume')).paused, false)
    assert.equal((await data('script', 'evaluate', { expression: 'stage' })).value, 'second')
  })
}, { env: { ...OPEN, BIDI_ALLOWLIST: 'localhost' } })
