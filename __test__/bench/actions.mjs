// Every action of every tool, over MCP and over the Node API, on a small page, a large one and one ten times larger;
// then the pages and starts that stress one part each. Prints medians in milliseconds.
//   npm run bench:actions -- [TOOL...]
import fs from 'node:fs'
import path from 'node:path'
import { createSession } from '../../npm/lib/index.js'
import { families } from '../support/browsers.mjs'
import { bin, cli, inhabit, scratch } from '../support/lab.mjs'
import { serve } from '../support/site.mjs'
import { CONTROLS, routes, rounds } from './calls.mjs'
import { Mcp } from './mcp.mjs'
import { article } from './pages.mjs'
import { median, printTable } from './rig.mjs'
import { bundles, measureStresses } from './stresses.mjs'

const RUNS = 3
const SECTIONS = { small: 0, large: 90, '10×': 900 }
const chosen = process.argv.slice(2)

const home = scratch()
const site = await serve(routes, [bundles])
const extension = path.join(home, 'files', 'extension')
fs.mkdirSync(extension, { recursive: true })
fs.writeFileSync(path.join(extension, 'manifest.json'), '{"manifest_version": 3, "name": "Empty", "version": "1"}')
const env = { BIDI_MODE: 'launch', BIDI_ALLOW_EXTENSION_INSTALL: '1', BIDI_EXTENSION_ROOT: extension, BIDI_TEMP_DIR: path.dirname(extension), BIDI_TIMEOUT: '120000' }
inhabit(home, env)

/** Each way in gives a `call` that resolves to a reply's text, and throws if the call fails. */
const WAYS = {
  async MCP(browser, toolset) {
    const server = new Mcp([process.execPath, bin], { ...env, BIDI_BROWSER: browser, BIDI_TOOLSET: toolset }, home)
    await server.start()
    return { call: (tool, args) => server.call(tool, args), close: () => server.child.stdin.end() }
  },
  API(browser, toolset) {
    const session = createSession({ browser, toolset })
    const call = async (tool, args) => {
      const { ok, text } = await session.call(tool, args)
      if (!ok) throw new Error(`${tool} ${args.action}: ${text.slice(0, 300)}`)
      return text
    }
    return { call, close: session.close }
  },
}

/** Each action's times, by its name and then by column. */
const times = {}
async function measure(call, round, { url, size }, column) {
  const timed = async (name, args = {}, label = name) => {
    const [tool, action] = name.split('.')
    const begin = performance.now()
    const text = await call(tool, { action, ...args })
    if (label) ((times[label] ??= {})[column] ??= []).push(performance.now() - begin)
    return text
  }
  const page = await timed('page.navigate', { url, wait: 'load' }, null)
  for (let run = 0; run < RUNS; run++) await round(timed, { page, url, size, run, site, extension })
}

for (const family of families) {
  const columns = []
  for (const [way, open] of Object.entries(WAYS)) {
    for (const [size, sections] of Object.entries(SECTIONS)) {
      const column = columns[columns.push(`${family} ${way} ${size}`) - 1]
      console.error(`measuring ${column}`)
      const url = site.page(article(sections, CONTROLS))
      for (const [toolset, ofToolset] of Object.entries(rounds)) {
        const agent = await open(family, toolset)
        for (const round of ofToolset.filter(({ name }) => chosen.length === 0 || chosen.includes(name))) {
          await measure(agent.call, round, { url, size }, column).catch((error) => {
            console.error(`  ${error.message.split('\n')[0]}`)
            if (!/UNSUPPORTED/.test(error.message)) process.exitCode = 1
          })
        }
        await agent.close()
      }
    }
  }
  await cli(home, ['stop'])
  printTable(['', ...columns], Object.entries(times).map(([name, row]) => [name, ...columns.map((column) => row[column] && median(row[column]))]))
}
if (chosen.length === 0 || chosen.includes('stresses')) await measureStresses(site)
process.exit()
