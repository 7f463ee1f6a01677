// Browsers borrowed from a WebDriver server.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import https from 'node:https'
import path from 'node:path'
import { after, test } from 'node:test'
import { LAUNCHING } from './support/agent.mjs'
import { household, processes, relay } from './support/broker.mjs'
import { executable, families } from './support/browsers.mjs'
import { borrowAndReturn, ready } from './support/grid.mjs'
import { environment, scratch, start, until } from './support/lab.mjs'
import { serve } from './support/site.mjs'

const site = await serve()
after(() => site.close())

const SECRET = 'hunter:2@x'
const withSecret = (port, scheme = 'http', route = '') => `${scheme}://me:${encodeURIComponent(SECRET)}@127.0.0.1:${port}${route}`
const BASIC = `Basic ${btoa(`me:${SECRET}`)}`
const logs = (home) => ['broker.log', 'audit.jsonl'].map((name) => fs.readFileSync(path.join(home, '.local/state/bidi-browser-mcp', name), 'utf8')).join()

const DRIVERS = {
  firefox: () => [executable('geckodriver'), ['--port=0', '--websocket-port=0', `--binary=${executable('firefox')}`]],
  chromium: () => [executable('chromedriver'), ['--port=0']],
}

/** A driver picks its own port, for one that was free a moment ago may have been taken since. */
async function startDriver(family, home) {
  const driver = start(...DRIVERS[family](), { env: environment(home, { TMPDIR: home }), stdio: ['ignore', 'pipe', 'ignore'] })
  let said = ''
  driver.stdout.on('data', (chunk) => { said += chunk })
  const port = await until("the driver's port", () => /(?:Listening on [\d.]+:|successfully on port )(\d+)\D/.exec(said)?.[1])
  await ready(`http://127.0.0.1:${port}`)
  return { driver, port }
}

for (const family of families) {
  test(`a ${family} is borrowed from its driver, and given back when the agent or the broker is killed`, async (t) => {
    const home = scratch()
    const { driver, port } = await startDriver(family, home)
    const house = household({ ...LAUNCHING, BIDI_WEBDRIVER_URL: withSecret(port), BIDI_LOG: 'trace', BIDI_UPLOAD_DIRS: path.dirname(home) }, t)
    t.after(() => driver.killAll())
    const shown = await borrowAndReturn(house, site, () => processes().filter(({ parent }) => parent === driver.pid).length)
    for (const secret of ['hunter', BASIC.slice(6)]) assert.ok(!(shown + logs(house.home)).includes(secret), secret)
  })
}

const [key, cert] = ['key.pem', 'cert.pem'].map((name) => path.join(scratch(), name))
execFileSync('openssl', [
  'req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes', '-keyout', key, '-out', cert, '-subj', '/CN=grid',
  '-addext', 'subjectAltName=IP:127.0.0.1', '-addext', 'basicConstraints=critical,CA:FALSE',
], { stdio: 'ignore' })

/** A server over TLS that answers everything with `value(port)` and notes its requests, and an agent that uses it. */
async function pretend(t, code, value, env = { SSL_CERT_FILE: cert }) {
  const requests = []
  const server = https.createServer({ key: fs.readFileSync(key), cert: fs.readFileSync(cert) }, (request, response) => {
    requests.push(`${request.method} ${request.url} ${request.headers.authorization}`)
    response.writeHead(code).end(JSON.stringify({ value: value(port) }))
  })
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  const { port } = server.address()
  const agent = await household({ BIDI_WEBDRIVER_URL: withSecret(port, 'https', '/hub/'), BIDI_LOG: 'trace', ...env }, t).agent('borrower')
  return { agent, requests }
}

test('a server whose certificate the system does not trust gets no request', async (t) => {
  const { agent, requests } = await pretend(t, 200, () => ({}), {})
  assert.match(await agent.fails('CONNECTION_FAILED', 'tabs', 'list'), /certificate/)
  assert.deepEqual(requests, [])
})

test('credentials go to the server and its own socket, and into no error', async (t) => {
  const refusing = await pretend(t, 500, (port) => ({ message: `No node for ${withSecret(port)}` }))
  assert.match(await refusing.agent.fails('SESSION_FAILED', 'tabs', 'list'), /No node for http:\/\/me:•••@/)

  const { agent, requests } = await pretend(t, 200, (port) => ({ sessionId: 's1', capabilities: { webSocketUrl: `wss://127.0.0.1:${port}/hub/socket` } }))
  const shown = await agent.fails('CONNECTION_FAILED', 'tabs', 'list') + agent.stderr + logs(agent.home)
  assert.ok(!shown.includes('hunter') && !shown.includes(BASIC.slice(6)))
  assert.deepEqual(requests, ['POST /hub/session', 'GET /hub/socket', 'DELETE /hub/session/s1'].map((request) => `${request} ${BASIC}`))
})

test('a socket on another port gets no credentials', async (t) => {
  let head
  const elsewhere = await relay(0, (socket, request) => { head = request; socket.destroy() })
  const { agent } = await pretend(t, 200, () => ({ sessionId: 's1', capabilities: { webSocketUrl: `ws://127.0.0.1:${elsewhere.port}/` } }))
  await agent.fails('CONNECTION_FAILED', 'tabs', 'list')
  assert.doesNotMatch(head, /authorization/i)
})

test('a browser without BiDi is refused and given back', async (t) => {
  const { agent, requests } = await pretend(t, 200, () => ({ sessionId: 's1', capabilities: {} }))
  await agent.fails('UNSUPPORTED', 'tabs', 'list')
  assert.match(requests.at(-1), /^DELETE \/hub\/session\/s1 /)
})
