// Ways for a test to set the order of events, where a pause would leave that to the machine's speed.
import fs from 'node:fs'
import path from 'node:path'
import { scratch, until } from './lab.mjs'

/** An endpoint that answers when the test says so. `asked` waits for a request, and `open` answers the oldest. */
export function gate(site, origin) {
  const waiting = []
  const url = site.page((_, response) => waiting.push(response), origin)
  const asked = () => until(`a request for ${url}`, () => waiting.length > 0)
  return { url, asked, open: (body) => asked().then(() => { waiting.shift().end(body) }) }
}

/** A `script` for a page of `site.other` that never ends. Once `begun` has resolved, that page runs nothing else. */
export function endlessLoop(site) {
  const { url, open } = gate(site, site.other)
  return { script: `navigator.sendBeacon('${url}'); for (;;);`, begun: open }
}

/**
 * A short timeout for the calls that are meant to run out of time, and for no others: a server reads its config file
 * at each call. An agent that is started with `env` has a timeout of `ms` during `within(ms, calls)`.
 */
export function hurry() {
  const file = path.join(scratch(), 'config.toml')
  fs.writeFileSync(file, '')
  return {
    env: { BIDI_CONFIG: file },
    within(ms, calls) {
      fs.writeFileSync(file, `timeout = ${ms}`)
      return calls().finally(() => fs.writeFileSync(file, ''))
    },
  }
}
