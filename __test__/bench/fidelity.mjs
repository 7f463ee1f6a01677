// How much of each page a whole-page snapshot holds, and how well its controls agree with Chromium's accessibility tree.
//   npm run bench:fidelity -- [--pages FOLDER] [--details]
import fs from 'node:fs'
import { parseArgs } from 'node:util'
import { startAgent } from '../support/agent.mjs'
import { families, startBrowser } from '../support/browsers.mjs'
import { accessibilityTree, measure, measuredAgent } from '../support/fidelity.mjs'
import { serve } from '../support/site.mjs'
import { madePages } from './pages.mjs'

const { values: options } = parseArgs({ options: { pages: { type: 'string' }, details: { type: 'boolean' } } })
const folder = options.pages ?? madePages()
const site = await serve({}, [folder])
const files = fs.readdirSync(folder).filter((file) => file.endsWith('.html'))

const oracle = await startBrowser('chromium')
const trees = new Map()
for (const file of files) trees.set(file, await accessibilityTree(oracle, `${site.origin}/${file}`))
await oracle.stop()

const share = (faults, all) => (all ? Math.floor(1e4 * (1 - faults / all)) / 100 : 100)
const row = ({ words, lost, controls, missing, differing }) => ({
  words, 'held %': share(lost.length, words), controls, 'without a uid': missing.length, 'agreeing %': share(missing.length + differing.length, controls),
})

for (const family of families) {
  const browser = await startBrowser(family)
  const agent = await startAgent({ env: { BIDI_WS_URL: browser.url, ...measuredAgent } })
  const results = {}
  for (const file of files) {
    const { lost, missing, differing } = results[file] = await measure(agent, `${site.origin}/${file}`, trees.get(file))
    if (options.details) console.log(file, lost.join(' '), [...missing, ...differing].map((pair) => JSON.stringify(pair)))
  }
  const sum = (a, b) => Object.fromEntries(Object.entries(a).map(([key, value]) => [key, Array.isArray(value) ? value.concat(b[key]) : value + b[key]]))
  results[`all, on ${family}`] = Object.values(results).reduce(sum)
  console.table(Object.fromEntries(Object.entries(results).map(([name, result]) => [name, row(result)])))
  await agent.stop()
  await browser.stop()
}
site.close()
