// The bin, spoken to line by line: for protocol versions and messages that the SDK's client cannot send.
import assert from 'node:assert/strict'
import { EventEmitter, once } from 'node:events'
import readline from 'node:readline'
import { bin, environment, scratch, start } from './lab.mjs'

export async function startRaw({ version, capabilities = {}, env = {}, home = scratch() }) {
  const child = start(process.execPath, [bin], { cwd: home, env: environment(home, { BIDI_MODE: env.BIDI_WS_URL ? '' : 'launch', ...env }), stdio: 'pipe' })
  const replies = new EventEmitter()
  readline.createInterface({ input: child.stdout }).on('line', (line) => replies.emit(`${JSON.parse(line).id ?? null}`, JSON.parse(line)))
  const clientInfo = { name: 'raw', version: '1' }
  // From this version on there is no handshake: each request says who sends it.
  const stateless = version >= '2026-07-28'
  const prefix = 'io.modelcontextprotocol/'
  const meta = stateless && { _meta: { [`${prefix}protocolVersion`]: version, [`${prefix}clientInfo`]: clientInfo, [`${prefix}clientCapabilities`]: capabilities } }
  let id = 0
  const server = {
    async exchange(id, line) {
      child.stdin.write(`${line}\n`)
      return (await once(replies, `${id}`))[0]
    },
    async request(method, params = {}) {
      const { result, error } = await server.exchange(++id, JSON.stringify({ jsonrpc: '2.0', id, method, params: { ...params, ...meta } }))
      assert.equal(error, undefined)
      return result
    },
    leave() {
      child.stdin.end()
      return child.exited
    },
  }
  if (!stateless) {
    assert.equal((await server.request('initialize', { protocolVersion: version, capabilities, clientInfo })).protocolVersion, version)
    child.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
  }
  return server
}
