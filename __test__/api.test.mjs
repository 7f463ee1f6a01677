import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { after, before, describe, test } from 'node:test'
import { promisify } from 'node:util'
import { Worker } from 'node:worker_threads'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { VERSION, createServer, createSession } from 'bidi-browser-mcp'
import { startAgent } from './support/agent.mjs'
import { families, startBrowser } from './support/browsers.mjs'
import { cli, environment, inhabit, root, scratch } from './support/lab.mjs'
import { examples } from './support/loop.mjs'
import { serve } from './support/site.mjs'

const home = scratch()
inhabit(home, { BIDI_SESSION_IDLE: '20000' })

const node = (args, env) => promisify(execFile)(process.execPath, args, { cwd: root, env: { ...process.env, ...env }, timeout: 90_000 })

test('importing starts nothing, from CommonJS or ESM', async () => {
  const fresh = scratch()
  const { stdout } = await node(['-p', 'require("bidi-browser-mcp").VERSION'], environment(fresh))
  assert.equal(stdout.trim(), VERSION)
  assert.deepEqual(fs.readdirSync(fresh), [])
  assert.equal((await cli(home, ['--version'])).stdout.trim(), `bidi-browser-mcp ${VERSION}`)
})

test('a bad setting throws, naming it', () => {
  assert.throws(() => createSession({ timeout: 'soon' }), { code: 'INVALID_CONFIG', message: /timeout/ })
  assert.throws(() => createSession({ readOnl: true }), { code: 'INVALID_CONFIG', message: /read_only/ })
  assert.throws(() => createSession({ browser: 'fierfox' }), { code: 'INVALID_CONFIG', message: /fierfox/ })
})

test('arguments that are not an object resolve to an error', async () => {
  const session = createSession()
  for (const args of [null, 'status', [], 1, () => {}, { big: 1n }]) assert.equal((await session.call('ping', args)).error.code, 'INVALID_ARGUMENT')
  assert.equal((await session.call(null)).error.code, 'TOOL_NOT_FOUND')
  await session.close()
})

test('the types accept right calls and refuse wrong ones', async () => {
  const { stdout } = await node([path.join(root, 'node_modules/typescript/bin/tsc'), '-p', '__test__/types'])
  assert.equal(stdout, '')
})

for (const family of families) {
  describe(`the Node API on ${family}`, () => {
    let site, browser
    const sessions = []
    const open = (settings) => sessions[sessions.push(createSession({ wsUrl: browser.url, ...settings })) - 1]
    before(async () => { [site, browser] = await Promise.all([serve({}, [examples]), startBrowser(family)]) })
    after(async () => {
      await Promise.all(sessions.map((session) => session.close()))
      await cli(home, ['stop'])
      site.close()
      await browser.stop()
    })

    test('a call gives the envelope and the text, under the same policy', async () => {
      const session = open({ allowlist: ['localhost'] })
      const visit = await session.call('page', { action: 'navigate', url: `${site.origin}/trip.html` })
      assert.deepEqual([visit.ok, visit.action, visit.untrusted, visit.data.title], [true, 'navigate', true, 'Trip request'])
      assert.ok(visit.data.elements.some(({ role, name }) => role === 'button' && name === 'Send request'))
      assert.match(visit.text, /<untrusted_web_content>/)
      assert.match((await session.call('page', { action: 'screenshot' })).image.mimeType, /^image\//)
      const refused = await session.call('page', { action: 'navigate', url: site.other })
      assert.deepEqual([refused.ok, refused.error.code], [false, 'SITE_NOT_ALLOWED'])
      await session.close()
      await assert.rejects(session.call('ping'), { code: 'CONNECTION_CLOSED' })
    })

    test('a waiting call leaves the event loop free, and a signal aborts it', async () => {
      const session = open()
      const controller = new AbortController()
      const url = site.page(() => controller.abort(new Error('enough')))
      await assert.rejects(session.call('page', { action: 'navigate', url }, { signal: controller.signal }), /enough/)
      assert.match((await session.call('page', { action: 'navigate', url: site.page('Next') })).data.text, /Next/)
    })

    test('sessions work side by side, in this thread and in workers', async () => {
      const source = `const { workerData: { main, wsUrl, url }, parentPort } = require('node:worker_threads')
        const session = require(main).createSession({ wsUrl })
        session.call('page', { action: 'navigate', url }).then((result) => { parentPort.postMessage(result); return session.close() })`
      const inWorker = async (url) => {
        const worker = new Worker(source, { eval: true, workerData: { main: root, wsUrl: browser.url, url } })
        return (await Promise.all([once(worker, 'message'), once(worker, 'exit')]))[0][0]
      }
      const here = (url) => open().call('page', { action: 'navigate', url })
      const results = await Promise.all([here, here, inWorker, inWorker].map((visit, index) => visit(site.page(`Page ${index}`))))
      results.forEach((result, index) => assert.match(result.text, new RegExp(`Page ${index}`)))
    })

    async function servesOver(serverSide, clientSide) {
      const { server, session } = createServer({ config: { wsUrl: browser.url } })
      sessions.push(session)
      await server.connect(serverSide)
      const client = new Client({ name: 'test', version: '1' })
      await client.connect(clientSide)
      assert.ok((await client.listTools()).tools.some((tool) => tool.name === 'interact'))
      const result = await client.callTool({ name: 'page', arguments: { action: 'navigate', url: site.page('Served') } })
      assert.match(result.content[0].text, /Served/)
      assert.match((await session.call('page', { action: 'snapshot' })).text, /Served/)
      await client.close()
      await server.close()
    }

    test('server.connect takes the in-memory transport', () => servesOver(...InMemoryTransport.createLinkedPair()))

    test('server.connect takes the streamable HTTP transport', () => {
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID })
      const url = site.page((request, response) => transport.handleRequest(request, response), site.other)
      return servesOver(transport, new StreamableHTTPClientTransport(new URL(url)))
    })

    test('server.connect takes the stdio transport', async () => {
      const agent = await startAgent({ home, env: { BIDI_WS_URL: browser.url }, command: [process.execPath, path.join(examples, 'server.mjs')] })
      assert.match(await agent.ok('tabs', 'list'), /^t\d+/m)
      await agent.fails('NOT_PERMITTED', 'tabs', 'new')
      assert.equal((await agent.leave()).code, 0)
    })

    test('the examples run, and exit by themselves', async () => {
      const [example, printed] = family === 'firefox' ? ['read.cjs', /# Trip request/] : ['fill.mjs', /Request sent/]
      assert.match((await node([path.join(examples, example), `${site.origin}/trip.html`], { BIDI_BROWSER: family })).stdout, printed)
    })
  })
}
