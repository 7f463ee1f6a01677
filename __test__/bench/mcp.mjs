// A minimal MCP client, so that the client's own cost is small and the same for every product.
import fs from 'node:fs'
import readline from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { environment, scratch, start } from '../support/lab.mjs'

export class Mcp {
  #pending = new Map()
  #nextId = 1

  constructor([command, ...args], env = {}, home = scratch()) {
    this.home = home
    this.child = start(command, args, { cwd: home, stdio: ['pipe', 'pipe', 'ignore'], env: environment(home, env) })
    this.child.stdin.on('error', () => {})
    this.child.exited.then(() => this.#pending.forEach((settle) => settle({ error: { message: 'the server exited' } })))
    readline.createInterface({ input: this.child.stdout }).on('line', (line) => {
      const message = JSON.parse(line)
      if (!message.method) this.#pending.get(message.id)?.(message)
      else if ('id' in message) this.#send({ id: message.id, error: { code: -32601, message: 'not supported' } })
    })
  }

  #send(message) { this.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`) }

  async request(method, params) {
    const id = this.#nextId++
    const reply = await new Promise((resolve) => { this.#pending.set(id, resolve); this.#send({ id, method, params }) })
    this.#pending.delete(id)
    if (reply.error) throw new Error(`${method}: ${reply.error.message}`)
    return reply.result
  }

  /** Handshakes, and returns the server's instructions and all its tool definitions. */
  async start() {
    const { instructions = '' } = await this.request('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'bench', version: '1' } })
    this.#send({ method: 'notifications/initialized' })
    const tools = []
    let cursor
    do {
      const page = await this.request('tools/list', cursor ? { cursor } : {})
      tools.push(...page.tools)
      cursor = page.nextCursor
    } while (cursor)
    return { instructions, tools }
  }

  /** The text of a call that must succeed. */
  async call(name, args = {}) {
    const { content = [], isError } = await this.request('tools/call', { name, arguments: args })
    const text = content.filter((block) => block.type === 'text').map((block) => block.text).join('\n')
    if (isError) throw new Error(`${name} ${args.action ?? ''}: ${text.slice(0, 300)}`)
    return text
  }

  /** The server, and any daemon or driver that it started: all the processes that have its scratch home. */
  pids() {
    const ours = (pid) => proc(pid, 'environ').split('\0').includes(`HOME=${this.home}`)
    return fs.readdirSync('/proc').filter((pid) => /^\d+$/.test(pid) && ours(pid)).map(Number)
  }

  /** The proportional set size of those processes, in MB. */
  memory() {
    return memory(this.pids())
  }

  async stop() {
    this.child.stdin.end()
    await Promise.race([this.child.exited, sleep(2000)])
    for (const pid of this.pids()) try { process.kill(pid, 'SIGTERM') } catch { /* it has gone */ }
  }
}

/** The proportional set size of processes, in MB, or with `Pss_Anon` only the part that no file backs. */
export const memory = (pids, field = 'Pss') => pids.reduce((sum, pid) => sum + Number(new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(proc(pid, 'smaps_rollup'))?.[1] ?? 0), 0) / 1024

function proc(pid, file) {
  try { return fs.readFileSync(`/proc/${pid}/${file}`, 'utf8') } catch { return '' }
}
