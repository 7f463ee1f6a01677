// What all measurements share: settled browsers, the small test page, and medians.
import { setTimeout as sleep } from 'node:timers/promises'
import { startBrowser } from '../support/browsers.mjs'
import { freePort } from '../support/site.mjs'

export const sum = (values) => values.reduce((a, b) => a + b, 0)
export const mean = (values) => sum(values) / values.length
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

/** Runs `job(index)` in turn, and gives the median of each figure that it returns, and of its time as `ms`. */
export async function repeat(runs, job) {
  const results = []
  for (let index = 0; index < runs; index++) {
    const begin = performance.now()
    const figures = await job(index)
    results.push({ ms: performance.now() - begin, ...(figures?.constructor === Object && figures) })
  }
  return Object.fromEntries(Object.keys(results[0]).map((key) => [key, median(results.map((result) => result[key]))]))
}

/** A small shop page around `body`. */
export const shell = (body) => `<!doctype html><meta charset=utf-8><title>Shop</title><link rel=icon href="data:,">
  <nav>${Array.from({ length: 15 }, (_, index) => `<a href="/section/${index}">Section ${index}</a>`).join(' ')}</nav><main><h1>Shop</h1>${body}</main>`

/** A headless browser with the automation prefs that the peers expect, once it has finished starting. */
export async function settledBrowser(family, { marionette = false } = {}) {
  const marionettePort = await freePort()
  const prefs = { 'remote.prefs.recommended': true, 'marionette.port': marionettePort }
  const browser = await startBrowser(family, { prefs, args: marionette ? ['--marionette'] : [] })
  await sleep(4000)
  return { ...browser, marionettePort }
}

export const round = (value) => Number(value.toFixed(value < 20 ? 1 : 0))

/** Prints a Markdown table, with its numbers rounded. */
export function printTable(head, rows) {
  const line = (cells) => `| ${cells.map((cell) => (typeof cell === 'number' ? round(cell) : cell)).join(' | ')} |`
  console.log(`\n${[head, head.map(() => '---'), ...rows].map(line).join('\n')}`)
}
