// The real bin, driven over stdio by the official MCP client.
import assert from 'node:assert/strict'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { bin, cli, environment, scratch, start } from './lab.mjs'

/** For an agent that launches a browser, which on a busy machine can outlast the usual timeout. */
export const LAUNCHING = { BIDI_TIMEOUT: '90000' }
/** The client's own default is shorter than that. */
const HUNG = 120_000

/**
 * Starts a server. Agents with one `home` share a broker. With no `BIDI_WS_URL` in `env` it launches a throwaway
 * browser; it discovers none unless a test sets `BIDI_MODE`. `prepare` may set the client's request handlers.
 */
export async function startAgent({ env = {}, home = scratch(), cwd = home, capabilities = {}, prepare, name = 'test', command = [process.execPath, bin] } = {}) {
  const settings = { BIDI_MODE: env.BIDI_WS_URL ? '' : 'launch', BIDI_SESSION_IDLE: '20000', ...env }
  const child = start(command[0], command.slice(1), { cwd, env: environment(home, settings), stdio: 'pipe' })
  child.stdin.on('error', () => {})
  const client = new Client({ name, version: '1' }, { capabilities })
  prepare?.(client)
  child.exited.then(() => client.close())

  const agent = {
    client, child, home, stderr: '',
    /** Resolves to `{ text, isError, images, structured }`. */
    async call(tool, args = {}, options = {}) {
      const result = await client.callTool({ name: tool, arguments: args }, undefined, { timeout: HUNG, ...options })
      const blocks = (type) => result.content.filter((block) => block.type === type)
      const text = blocks('text').map((block) => block.text).join('\n')
      if (process.env.SHOW) console.log(`> ${tool} ${JSON.stringify(args)}\n${text}`)
      return { text, isError: result.isError === true, images: blocks('image'), structured: result.structuredContent }
    },
    /** The text of a call that must succeed. */
    async ok(tool, action, args = {}) {
      const { text, isError } = await agent.call(tool, { action, ...args })
      assert.ok(!isError, `${tool}.${action} failed: ${text}`)
      return text
    },
    /** The text of a call that must fail with `code`. */
    async fails(code, tool, action, args = {}) {
      const { text, isError } = await agent.call(tool, { action, ...args })
      assert.ok(isError && text.startsWith(`${code}: `), `${tool}.${action} should fail with ${code}: ${text}`)
      return text
    },
    /** Ends this server alone, as a client does. */
    leave() {
      child.stdin.end()
      return child.exited
    },
    /** Ends this server and its broker. */
    async stop() {
      await agent.leave()
      await cli(home, ['stop'])
    },
  }
  child.stderr.on('data', (chunk) => {
    agent.stderr += chunk
    if (process.env.SHOW) process.stderr.write(chunk)
  })
  // This transport frames any pair of streams. The SDK's client transport would spawn, and hide, the process.
  await client.connect(new StdioServerTransport(child.stdout, child.stdin))
  return agent
}

/** The uid of the first control or link in `text` whose name holds `name`. */
export function uid(text, name) {
  const forms = text.matchAll(/\[(e\d+) ([^\]\n]*)\]|\b(e\d+) (?:[a-z]+ )?"((?:[^"\\\n]|\\.)*)"/g)
  const found = [...forms].find((form) => (form[2] ?? form[4]).includes(name))
  assert.ok(found, `no uid for "${name}" in:\n${text}`)
  return found[1] ?? found[3]
}
