// Ours, the peers and the floor in one run, and how ours stands against its targets.
//   npm run bench -- [--pages FOLDER] [--runs N] [--json FILE] [PRODUCT[:FAMILY]...]
import fs from 'node:fs'
import { parseArgs } from 'node:util'
import { serve } from '../support/site.mjs'
import { measureFloor } from './floor.mjs'
import { measureProduct, routes } from './jobs.mjs'
import { madePages } from './pages.mjs'
import { products } from './products.mjs'
import { printTable, round, settledBrowser } from './rig.mjs'

/** The most that each figure may be, given the best peer's and this browser's floor. */
const TARGETS = {
  'click ms': ({ best }) => 0.5 * best,
  'click tokens': ({ best }) => 0.5 * best,
  'form ms': ({ best }) => 0.5 * best,
  'form calls': () => 2,
  'form tokens': ({ best }) => 0.33 * best,
  'visit ms': ({ floor }) => 1.4 * floor,
  'visit tokens': () => 2600,
  'whole page ms': ({ best, family }) => (family === 'chromium' ? 0.5 : 1) * best,
  'whole page tokens': ({ best }) => 0.55 * best,
  'screenshot ms': ({ floor }) => 1.2 * floor + 3,
  'definitions tokens': ({ best }) => 0.5 * best,
  'start ms': ({ best }) => best,
  'first call ms': ({ best }) => best,
  'memory MB': ({ best }) => best,
}

const { values: options, positionals: chosen } = parseArgs({ allowPositionals: true, options: {
  pages: { type: 'string' }, runs: { type: 'string', default: '7' }, json: { type: 'string' },
} })
const folder = options.pages ?? madePages()
const site = await serve(routes, [folder])
const pages = fs.readdirSync(folder).filter((file) => file.endsWith('.html')).map((file) => `${site.other}/${file}`)

const results = {}
for (const [name, product] of Object.entries({ ...products, floor: { families: ['firefox', 'chromium'] } })) {
  for (const family of product.families) {
    const key = `${name}:${family}`
    if (chosen.length > 0 && !chosen.includes(name) && !chosen.includes(key)) continue
    console.error(`measuring ${key}`)
    const browser = await settledBrowser(family, product)
    try {
      results[key] = await (name === 'floor' ? measureFloor(browser, site, pages) : measureProduct(product, browser, site, pages, Number(options.runs)))
    } catch (error) {
      console.error(`${key} failed: ${error.message}`)
      process.exitCode = 1
    }
    await browser.stop()
  }
}

function cell(key, figure) {
  const value = results[key][figure]
  if (value === undefined) return ''
  const [name, family] = key.split(':')
  const peers = Object.keys(results).filter((other) => !/^(ours|floor):/.test(other)).map((peer) => results[peer][figure] ?? Infinity)
  const limit = TARGETS[figure]({ best: Math.min(...peers), floor: results[`floor:${family}`]?.[figure], family })
  return name === 'ours' && Number.isFinite(limit) ? `${round(value)} (${value <= limit ? '≤' : '**misses**'} ${round(limit)})` : round(value)
}
const keys = Object.keys(results)
printTable(['', ...keys], Object.keys(TARGETS).map((figure) => [figure, ...keys.map((key) => cell(key, figure))]))
if (options.json) fs.writeFileSync(options.json, JSON.stringify(results, null, 1))
process.exit()
