// The edges of what an agent may see: odd addresses, cut secrets, and a policy that changes.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { it } from 'node:test'
import { OPEN, answer, script, value } from './support/developer.mjs'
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
