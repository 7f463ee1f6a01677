import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { startAgent } from './support/agent.mjs'
import { executable, startScreen } from './support/browsers.mjs'
import { hurry } from './support/cues.mjs'
import { scratch, until } from './support/lab.mjs'
import { startRaw } from './support/raw.mjs'
import { scenario } from './support/scenario.mjs'

const choose = (choice) => ({ action: 'accept', content: { choice } })

scenario('consent', (lab) => {
  const visit = () => ['tabs', 'new', { url: lab.site.page('Welcome', lab.site.other) }]

  /** An agent whose client answers each question with `answer()`, and the questions that it got. */
  async function asking(answer, env = {}) {
    const asked = []
    const prepare = (client) => { client.fallbackRequestHandler = async ({ params }) => { asked.push(params); return answer() } }
    return [await lab.another(env, { capabilities: { elicitation: {} }, prepare }), asked]
  }

  test('the default is no, and a declined site is not asked about again', async () => {
    const [agent, asked] = await asking(() => sleep(500, { action: 'decline' }))
    for (let round = 0; round < 2; round++) assert.match(await agent.fails('SITE_NOT_ALLOWED', ...visit()), /did not allow/)
    assert.equal(asked.length, 1)
    assert.match(asked[0].message, /127\.0\.0\.1/)
    assert.equal(asked[0].requestedSchema.properties.choice.default, "Don't allow")
  })

  test('a yes for this run is not saved; always is, with the comments kept', async () => {
    const file = path.join(scratch(), 'config.toml')
    const before = '# my sites\nallowlist = [\n  "localhost", # dev\n]\n'
    fs.writeFileSync(file, before)
    const [forNow, asked] = await asking(() => choose('Allow until the server exits'), { BIDI_CONFIG: file })
    for (let round = 0; round < 2; round++) assert.match(await forNow.ok(...visit()), /Welcome/)
    assert.deepEqual([asked.length, fs.readFileSync(file, 'utf8')], [1, before])
    const [always] = await asking(() => choose('Always allow'), { BIDI_CONFIG: file })
    assert.match(await always.ok('tabs', 'list', { site: '127.0.0.1' }), /127\.0\.0\.1:\d+\/p/)
    assert.match(fs.readFileSync(file, 'utf8'), /# my sites\n[^]*"localhost", # dev\n[^]*"127\.0\.0\.1"/)
    await (await lab.another({ BIDI_CONFIG: file })).ok(...visit())
  })

  test('a slow answer is picked up by a later call', async () => {
    let answer
    const { env, within } = hurry()
    const [agent, asked] = await asking(() => new Promise((resolve) => { answer = resolve }), env)
    await agent.ok('browser', 'connect')
    assert.match(await within(1500, () => agent.fails('TIMEOUT', 'tabs', 'list', { site: '127.0.0.1' })), /waiting for approval/)
    await until('the question', () => answer)
    answer(choose('Allow until the server exits'))
    await agent.ok('tabs', 'list', { site: '127.0.0.1' })
    assert.equal(asked.length, 1)
  })

  test('where nobody can be asked, or prompts are off, the refusal names the command', async () => {
    const [unseen] = await asking(() => ({ action: 'decline' }))
    const [silent, asked] = await asking(() => choose('Always allow'), { BIDI_PROMPTS: 'off' })
    for (const agent of [lab.agent, unseen, silent]) assert.match(await agent.fails('SITE_NOT_ALLOWED', ...visit()), /not on the allowlist.*bidi-browser-mcp allow 127\.0\.0\.1/)
    assert.equal(asked.length, 0)
  })

  test('under MCP 2026-07-28 the question is a result, and only its token can answer it', async () => {
    const env = { BIDI_WS_URL: lab.browser.url, BIDI_ALLOWLIST: 'localhost' }
    const server = await startRaw({ version: '2026-07-28', capabilities: { elicitation: { form: {} } }, env, home: lab.agent.home })
    const call = { name: 'tabs', arguments: { action: 'new', ...visit()[2] } }
    const { inputRequests, requestState } = await server.request('tools/call', call)
    const [[key, question]] = Object.entries(inputRequests)
    assert.equal(question.method, 'elicitation/create')
    const inputResponses = { [key]: choose('Allow until the server exits') }
    assert.equal((await server.request('tools/call', { ...call, inputResponses, requestState: 'made up' })).resultType, 'input_required')
    assert.match((await server.request('tools/call', { ...call, inputResponses, requestState })).content[0].text, /Welcome/)
    await server.leave()
  })

  test('a client that cannot ask gets a native dialog', async (t) => {
    const { DISPLAY, stop } = await startScreen()
    t.after(stop)
    const env = { DISPLAY, NO_AT_BRIDGE: '1' }
    const xdotool = (...args) => execFileSync(executable('xdotool'), args, { env, encoding: 'utf8' })
    executable('zenity')
    const agent = await lab.another(env)
    const reply = agent.ok(...visit())
    const window = await until('the dialog', () => { try { return xdotool('search', '--onlyvisible', '--name', 'bidi-browser-mcp').trim() } catch { return null } })
    const [width, height] = /Geometry: (\d+)x(\d+)/.exec(xdotool('getwindowgeometry', window)).slice(1)
    // The middle one of the three buttons along the bottom edge.
    xdotool('mousemove', '--window', window, `${width >> 1}`, `${height - 20}`, 'click', '1')
    assert.match(await reply, /Welcome/)
    assert.ok(!fs.existsSync(path.join(agent.home, '.config/bidi-browser-mcp/config.toml')))
  })
}, { env: { BIDI_ALLOWLIST: 'localhost' } })

test('the audit log keeps whole lines under many writers, and is bounded', async () => {
  const file = path.join(scratch(), 'audit.jsonl')
  fs.writeFileSync(file, `${JSON.stringify({ filler: 'x'.repeat((5 << 20) - 10_000) })}\n`)
  const agents = await Promise.all(Array.from({ length: 4 }, () => startAgent({ env: { BIDI_AUDIT_LOG: file } })))
  await Promise.all(agents.flatMap((agent) => Array.from({ length: 50 }, () => agent.call('ping'))))
  await Promise.all(agents.map((agent) => agent.leave()))
  const lines = [`${file}.1`, file].flatMap((part) => fs.readFileSync(part, 'utf8').trim().split('\n'))
  assert.equal(lines.map((line) => JSON.parse(line)).filter((entry) => entry.tool === 'ping').length, 200)
  assert.ok(fs.statSync(file).size < 50_000)
})
