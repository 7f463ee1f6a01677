// Raw BiDi to a browser, through the real bin's broker socket.
import { EventEmitter, once } from 'node:events'
import net from 'node:net'
import path from 'node:path'
import readline from 'node:readline'
import { startAgent } from './agent.mjs'

const duration = (secs) => ({ secs, nanos: 0 })

/** `send` resolves to a command's result, or rejects with the protocol's `error`. `events` holds all that came. */
export async function startWire(browser) {
  // An ordinary agent starts the broker.
  const agent = await startAgent({ env: { BIDI_WS_URL: browser.url } })
  await agent.ok('browser', 'connect')
  const socket = net.connect(path.join(agent.home, 'bidi-browser-mcp', 'broker.sock'))
  const arrivals = new EventEmitter().setMaxListeners(0)
  let id = 0
  const wire = {
    events: [],
    async send(method, params = {}) {
      socket.write(`${JSON.stringify({ id: ++id, method, params })}\n`)
      const [{ result, error, message, refusal }] = await once(arrivals, `${id}`)
      if (error || refusal) throw Object.assign(new Error(`${method}: ${error}: ${message ?? refusal.message}`), { error })
      return result
    },
    /** The parameters of the first event, past or to come, whose method ends in `name` and that `matches`. */
    async event(name, matches = () => true) {
      for (;;) {
        const found = wire.events.find(({ method, params }) => method.endsWith(`.${name}`) && matches(params))
        if (found) return found.params
        await once(arrivals, 'event', { signal: AbortSignal.timeout(15_000) }).catch(() => {
          const heard = wire.events.map(({ method, params }) => `\n  ${method} ${params.request?.url ?? params.url ?? ''}`)
          throw new Error(`no ${name} event from ${browser.family}, after:${heard.join('')}`)
        })
      }
    },
    stop() {
      socket.destroy()
      return agent.stop()
    },
  }
  readline.createInterface({ input: socket }).on('line', (line) => {
    const message = JSON.parse(line)
    if (process.env.SHOW === 'wire') console.log(browser.family, line.slice(0, 600))
    if (message.method) wire.events.push(message)
    arrivals.emit(message.method ? 'event' : `${message.id}`, message)
  })
  await wire.send('broker.open', {
    protocol: 1, name: 'wire', pid: process.pid, source: { attach: { endpoint: browser.url, family: browser.family } },
    isolation: 'container', maxBrowsers: 1, allowRemote: false, headless: true, downloads: agent.home, display: [],
    patience: duration(30), browserIdle: duration(600), sessionIdle: duration(20),
  })
  return wire
}
