// The Node API. It only carries JSON to and from the core, which is loaded when the first session is made.
'use strict'

const { load } = require('./addon')

/** @type {string} */
const VERSION = require('../../package.json').version

/** @param {import('./types').Settings} settings */
function open(settings) {
  try {
    return new (load().Session)(JSON.stringify(settings))
  } catch (error) {
    throw Object.assign(/** @type {Error} */ (error), { code: /** @type {Error} */ (error).message.split(':')[0] })
  }
}

/** What JSON cannot hold is left for the core to refuse, like all that is not an object. @param {unknown} args */
function json(args) {
  try {
    return JSON.stringify(args) ?? 'null'
  } catch {
    return 'null'
  }
}

/** @param {import('./addon').Session} core @returns {import('./types').Session} */
function sessionOf(core) {
  let closed = false
  return {
    /** @param {string} tool @param {object} [args] @param {{ signal?: AbortSignal }} [options] */
    async call(tool, args = {}, { signal } = {}) {
      if (closed) throw Object.assign(new Error('CONNECTION_CLOSED: This session is closed. Create another.'), { code: 'CONNECTION_CLOSED' })
      signal?.throwIfAborted()
      const call = core.prepare(String(tool), json(args))
      const cancel = () => call.cancel()
      signal?.addEventListener('abort', cancel)
      const result = await call.run().finally(() => signal?.removeEventListener('abort', cancel))
      signal?.throwIfAborted()
      return JSON.parse(result)
    },
    close() {
      closed = true
      return core.close()
    },
  }
}

/** @type {typeof import('./types').createSession} */
const createSession = (settings = {}) => sessionOf(open(settings))

/** @type {typeof import('./types').createServer} */
function createServer({ config = {} } = {}) {
  const core = open(typeof config === 'string' ? { config } : config)
  /** @type {Set<import('./types').Transport>} */
  const transports = new Set()

  /** @param {import('./types').Transport} transport */
  async function connect(transport) {
    const channel = core.serve()
    const { onclose } = transport
    let sent = Promise.resolve()
    Object.assign(transport, {
      onmessage: (/** @type {object} */ message) => { sent = sent.then(() => channel.send(JSON.stringify(message))) },
      onclose() {
        transports.delete(transport)
        channel.close()
        onclose?.()
      },
    })
    transports.add(transport)
    async function relay() {
      for (let text; (text = await channel.receive()) !== null;) {
        transport.send(JSON.parse(text)).catch((error) => transport.onerror?.(error))
      }
      if (transports.has(transport)) await transport.close()
    }
    relay().catch((error) => transport.onerror?.(error))
    await transport.start()
  }

  const close = async () => { await Promise.all([...transports].map((transport) => transport.close())) }
  return { server: { connect, close }, session: sessionOf(core) }
}

module.exports = { createServer, createSession, VERSION }
