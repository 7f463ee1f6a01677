// The broker and the processes around it, as seen from outside.
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import net from 'node:net'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { startAgent } from './agent.mjs'
import { cli, scratch, until } from './lab.mjs'

export const socketIn = (home) => path.join(home, 'bidi-browser-mcp', 'broker.sock')

/** A connection that has sent the broker its first command. `answer` is undefined if the broker hangs up. */
export async function greet(home, method, params = {}) {
  const socket = net.connect(socketIn(home)).setEncoding('utf8').on('error', () => {})
  socket.write(`${JSON.stringify({ id: 0, method, params })}\n`)
  const line = await new Promise((resolve) => socket.once('data', resolve).once('close', () => resolve('')))
  socket.destroy()
  return line ? JSON.parse(line.split('\n')[0]) : undefined
}

/** The status of the broker in `home`, if one runs. */
export const status = async (home) => (await greet(home, 'broker.status'))?.result

export function processes() {
  const rows = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,pgid=,stat=,args='], { encoding: 'utf8', maxBuffer: 1 << 26 })
  return [...rows.matchAll(/^ *(\d+) +(\d+) +(\d+) +([^Z\s]\S*) +(.*)$/gm)]
    .map(([, pid, parent, group, state, args]) => ({ pid: Number(pid), parent: Number(parent), group: Number(group), state, args }))
}

/** The processes of a browser that was started in a group of its own. */
export const group = (pid) => processes().filter((process) => process.group === pid)

/** Waits until nothing is left of a throwaway browser. */
export const removed = ({ pid, profile }) => until('the browser to be removed', () => group(pid).length === 0 && !fs.existsSync(profile))

/** The content process of the browser `pid` that runs a page's endless loop. */
export async function looping(pid) {
  const streaks = new Map()
  return until('a tab to loop', async () => {
    await sleep(25)
    for (const { pid: tab, state } of group(pid).filter(({ args }) => /--type=renderer| tab$/.test(args))) {
      streaks.set(tab, state.startsWith('R') ? (streaks.get(tab) ?? 0) + 1 : 0)
    }
    const busy = [...streaks].filter(([, streak]) => streak > 0)
    return busy.length === 1 && busy[0][1] >= 5 && busy[0][0]
  })
}

/** Starts a call that stays in flight, and resolves to `{ reply }` once the browser is at work on it. */
export async function stall(agent, site) {
  let url
  const reached = new Promise((resolve) => { url = site.page(resolve) })
  const reply = agent.call('page', { action: 'navigate', url }).catch((error) => error)
  await Promise.race([reached, reply.then((early) => { throw new Error(`the call ended early: ${early.text ?? early}`) })])
  return { reply }
}

/** Agents that share one new home, and so one broker. They and it end with `test`. */
export function household(settings, test) {
  const home = scratch()
  const agents = []
  test.after(async () => {
    await Promise.all(agents.map((agent) => agent.leave()))
    await cli(home, ['stop'])
  })
  return {
    home,
    async agent(name, env = {}) {
      const agent = await startAgent({ home, name, env: { ...settings, ...env } })
      agents.push(agent)
      return agent
    },
  }
}

/** A TCP relay on loopback to `port`. `admit(socket, head)` may keep a connection waiting, or refuse it with false. */
export async function relay(port, admit = () => true) {
  const sockets = new Set()
  const server = net.createServer(async (socket) => {
    sockets.add(socket.on('error', () => {}))
    const [head] = await once(socket, 'data').catch(() => [])
    if (!head || !await admit(socket.pause(), head.toString())) return
    const browser = net.connect(port, '127.0.0.1').on('error', () => socket.destroy())
    sockets.add(browser)
    // Firefox checks the port in the Host header.
    browser.write(head.toString().replace(/^(host: .*:)\d+/im, `$1${port}`))
    socket.pipe(browser).pipe(socket)
  })
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  return { port: server.address().port, cut: () => sockets.forEach((socket) => socket.destroy()) }
}
