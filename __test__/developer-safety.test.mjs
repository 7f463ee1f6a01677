// The developer's tools against the policy: gates, the allowlist, secrets, and the output modes.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { it } from 'node:test'
import { OPEN, answer, quoted, savedFile, script, selectTab, tabOf, value } from './support/developer.mjs'
import { scratch, until } from './support/lab.mjs'
import { scenario } from './support/scenario.mjs'

const MARKER = 'CANARY8812'
const output = scratch()

/** Every action, with arguments that let it succeed on a page with `/app.js`; whether it writes; and its gate. */
const ACTIONS = [
  ['script', 'evaluate', { expression: 'document.title' }, true, 'SCRIPT_EVAL'],
  ['console', 'list', { all: true }], ['console', 'clear'],
  ['network', 'list', { limit: 2000 }], ['network', 'har'], ['network', 'cache', { enabled: true }, true],
  ['network', 'mock', { urlPattern: '/unused' }, true, 'INTERCEPT'], ['network', 'block', { urlPattern: '/unused' }, true, 'INTERCEPT'],
  ['network', 'auth', { username: 'nobody' }, true], ['network', 'unmock', {}, true],
  ['storage', 'set', { name: 'a', value: 'b' }, true, 'STORAGE'], ['storage', 'list', { values: true }, false, 'STORAGE'],
  ['storage', 'list', { area: 'local', values: true }, false, 'STORAGE'], ['storage', 'save', {}, false, 'STORAGE'],
  ['storage', 'delete', { name: 'a' }, true, 'STORAGE'], ['storage', 'clear', { area: 'cookies' }, true, 'STORAGE'],
  ['storage', 'load', { path: path.join(output, 'empty.json') }, true, 'STORAGE'],
  ['emulate', 'set', { locale: 'en-GB' }, true], ['emulate', 'reset', {}, true], ['extensions', 'list'],
  ['devtools', 'scripts', {}, false, 'SCRIPT_EVAL'], ['devtools', 'source', { url: 'app.js' }, false, 'SCRIPT_EVAL'],
  ['devtools', 'breakpoint', { url: 'app.js', line: 1 }, true, 'SCRIPT_EVAL'], ['devtools', 'paused', {}, false, 'SCRIPT_EVAL'],
  ['devtools', 'logpoint', { url: 'app.js', line: 1, expression: '1' }, true, 'SCRIPT_EVAL'], ['devtools', 'unbreak', {}, true, 'SCRIPT_EVAL'],
  ['devtools', 'preloadAdd', { expression: '1' }, true, 'SCRIPT_EVAL'], ['devtools', 'preloadRemove', {}, true, 'SCRIPT_EVAL'],
  ['devtools', 'vitals'], ['devtools', 'realms'],
]
/** Those that need more than a page to succeed. */
const OTHERS = [
  ['devtools', 'step', {}, true, 'SCRIPT_EVAL'], ['devtools', 'resume', {}, true, 'SCRIPT_EVAL'],
  ['extensions', 'install', { path: 'x' }, true, 'EXTENSION_INSTALL'], ['extensions', 'uninstall', { id: 'x' }, true, 'EXTENSION_INSTALL'],
  ...['profileStart', 'profileStop', 'screencastStart', 'screencastStop'].map((action) => ['devtools', action, {}, true]),
]
fs.writeFileSync(path.join(output, 'empty.json'), '{"cookies":[],"origins":[]}')

scenario("the developer's tools", (lab) => {
  const app = (html = '') => {
    lab.site.routes['/app.js'] = script('function idle() { return 1 }')
    return lab.site.page(`<p>page<script src=/app.js></script>${html}`)
  }
  const savedFiles = (older = []) => fs.readdirSync(output).filter((name) => !older.includes(name)).map((name) => fs.readFileSync(path.join(output, name), 'utf8')).join()

  it('keep to their gates, to read-only mode and to their toolsets', async () => {
    const url = app()
    await lab.ok('page', 'navigate', { url })
    const closed = await lab.another({ BIDI_ALLOW_SCRIPT_EVAL: '', BIDI_ALLOW_STORAGE: '', BIDI_ALLOW_INTERCEPT: '' })
    const reader = await lab.another({ BIDI_READ_ONLY: '1' })
    await selectTab(reader, url)
    for (const [tool, action, args, writes, gate] of [...ACTIONS, ...OTHERS]) {
      if (gate) assert.match(await closed.fails('NOT_PERMITTED', tool, action, args), new RegExp(`BIDI_ALLOW_${gate}=`))
      if (writes) assert.match(await reader.fails('NOT_PERMITTED', tool, action, args), /Read-only/)
      else await reader.ok(tool, action, args)
    }
    const core = await lab.another({ BIDI_TOOLSET: '' })
    for (const tool of ['network', 'storage', 'emulate', 'extensions', 'devtools']) await core.fails('TOOL_NOT_FOUND', tool, 'list')
  })

  it('show nothing of a site that is not allowed', async () => {
    const { site } = lab
    const replies = []
    const call = async (tool, action, args) => replies[replies.push((await lab.call(tool, { action, ...args })).text) - 1]
    const everything = async () => {
      for (const [id] of (await call('network', 'list', { limit: 2000 })).matchAll(/^r\d+/gm)) await call('network', 'detail', { id })
      await call('observe', 'events', { limit: 500 })
      for (const [tool, action, args] of ACTIONS) await call(tool, action, args)
    }
    let pings = 0
    site.routes[`/${MARKER}.js`] = script(`function ${MARKER}() {}`)
    site.routes['/ping'] = (request, response) => { pings++; answer(500, MARKER, { 'access-control-allow-origin': '*' })(request, response) }
    const noisy = (more = '') => site.page(`<title>${MARKER}</title><script src=/${MARKER}.js></script><script>
      document.cookie = '${MARKER}=${MARKER}'; localStorage.${MARKER} = '${MARKER}'; if (window.preloaded) fetch('/preloaded')
      const say = () => console.error('${MARKER}'); say(); setInterval(say, 4); onpagehide = say
      fetch('/ping?${MARKER}'); fetch('${site.origin}/ping?${MARKER}'); ${more}</script>`, site.other)
    let preloaded = false
    site.routes['/preloaded'] = (_, response) => { preloaded = true; response.end() }

    const home = app(`<iframe src="${noisy()}"></iframe><script>console.log('own line'); fetch('${site.other}/ping?CAN' + '${MARKER.slice(3)}')</script>`)
    await lab.ok('devtools', 'preloadAdd', { expression: 'window.preloaded = true' })
    await call('page', 'navigate', { url: home, wait: 'load' })
    await until('the frame to ask', () => pings >= 3)
    assert.equal(await value(lab, 'preloaded'), true)
    assert.match(await call('console', 'list'), /own line/)
    assert.match(await call('devtools', 'screencastStart'), /^SITE_NOT_ALLOWED/)
    await everything()
    assert.equal(preloaded, false)

    // The tab leaves for the other site, and stays.
    await call('page', 'navigate', { url: app() })
    await call('devtools', 'profileStart')
    await call('script', 'evaluate', { expression: `void setTimeout(() => { location = '${noisy(`(function ${MARKER}hot() { for (const end = Date.now() + 50; Date.now() < end;); })()`)}' })` })
    await until('the tab to leave', async () => pings >= 5 && (await call('console', 'list')).startsWith('SITE_NOT_ALLOWED'))
    await call('devtools', 'profileStop')
    await everything()

    // It passes through the other site, which logs until the last moment and posts a form back.
    const back = app('<script>console.log("back again")</script>')
    const post = `setTimeout(() => { document.body.innerHTML = '<form method=post action=${back}><input name=a value=${MARKER}></form>'; document.forms[0].submit() }, 100)`
    await call('page', 'navigate', { url: site.page(`<p>page<script>location = '${noisy(post)}'</script>`) })
    await until('the tab to return', async () => (await call('console', 'list')).includes('back again'))
    await everything()

    assert.deepEqual([...replies, savedFiles()].filter((text) => text.includes(MARKER)), [])
    const cookie = { name: 'planted', value: '1', domain: '127.0.0.1', path: '/' }
    fs.writeFileSync(path.join(output, 'other.json'), JSON.stringify({ cookies: [cookie] }))
    await lab.fails('SITE_NOT_ALLOWED', 'storage', 'load', { path: 'other.json' })
    await lab.fails('SITE_NOT_ALLOWED', 'network', 'mock', { urlPattern: `${site.other}/*` })
    // The marker was there to be found, and clearing this site's cookies spared it.
    const free = await lab.another({ BIDI_ALLOWLIST: '127.0.0.1' })
    await free.ok('tabs', 'new', { url: site.page('<p>quiet', site.other) })
    assert.match(await free.ok('storage', 'list'), new RegExp(MARKER))
    await free.ok('cleanup', 'reset')
  })

  it('mask a typed password wherever the page repeats it, but in a script', async () => {
    const secret = 'hunter2-horse'
    // A login state that an earlier test saved holds its values on purpose.
    const older = fs.readdirSync(output)
    lab.site.routes['/echo'] = (request, response) => request.pipe(response.writeHead(400, { 'content-type': 'text/plain' }))
    const repeat = "const v = this.value; console.error('x'.repeat(290), v); localStorage.a = v; document.cookie = 'a=' + v; fetch('/echo?q=' + v, { method: 'POST', body: v, headers: { q: v } })"
    await lab.ok('page', 'navigate', { url: app(`<input type=password oninput="${repeat}">`) })
    const replies = [await lab.ok('interact', 'fill', { selector: 'input', value: secret })]
    const [id] = /^r\d+/m.exec(await lab.ok('network', 'wait', { urlPattern: '/echo' }))
    replies.push(await lab.ok('network', 'detail', { id }))
    assert.match(replies[1], /request body: •••\nresponse body: •••/)
    assert.match(await lab.ok('console', 'list', { text: 'hunt' }), /^0 console/)
    for (const [tool, action, args] of ACTIONS.slice(1).filter((it) => it[1] !== 'save')) replies.push(await lab.ok(tool, action, args))
    assert.doesNotMatch(replies.join() + savedFiles(older), /hunt/)
    assert.equal(await value(lab, 'document.querySelector("input").value'), secret)
  })

  it('answer in every output mode and format', async () => {
    const long = { expression: "'long '.repeat(5000)" }
    const json = await lab.another({ BIDI_OUTPUT_FORMAT: 'json' })
    await json.ok('page', 'navigate', { url: app("<title>Shop</title><script>console.warn('careful')</script>") })
    const data = {}
    for (const [tool, action, args] of ACTIONS) {
      const { text, structured } = await json.call(tool, { action, ...args })
      assert.deepEqual([structured.ok, structured.action, JSON.parse(text)], [true, action, structured])
      data[`${tool}.${action}`] = structured.data
    }
    assert.equal(data['script.evaluate'].value, 'Shop')
    assert.deepEqual(data['console.list'].entries.map(({ level, text }) => [level, text]), [['warn', 'careful']])
    const { id } = data['network.list'].requests.find((request) => request.type === 'document')
    assert.match((await json.call('network', { action: 'detail', id })).structured.data.response.body, /Shop/)
    assert.equal((await json.call('script', { expression: 'nope' })).structured.error.code, 'SCRIPT_ERROR')
    await json.ok('cleanup', 'reset')

    for (const mode of ['inline', 'full', 'file']) {
      const agent = await lab.another({ BIDI_OUTPUT_MODE: mode })
      const context = tabOf(await agent.ok('tabs', 'new', { url: app("<script>for (let i = 0; i < 40; i++) console.log(i, 'word '.repeat(100))</script>") }))
      const [evaluated, logged] = [await agent.ok('script', 'evaluate', long), await agent.ok('console', 'list', { context })]
      assert.equal(evaluated.length > 25_000, mode === 'full')
      const whole = (text) => (mode === 'full' ? text : fs.readFileSync(savedFile(text), 'utf8'))
      assert.equal(quoted(whole(evaluated))[0].length, 25_002)
      if (mode === 'inline') assert.match(logged, /after \d+ earlier ones[^]*\ninfo: 39 /)
      else assert.equal(quoted(whole(logged)).length, 40)
      await agent.ok('cleanup', 'reset')
    }
  })
}, { env: { ...OPEN, BIDI_ALLOWLIST: 'localhost', BIDI_TEMP_DIR: output } })
