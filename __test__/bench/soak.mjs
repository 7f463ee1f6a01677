// Many calls to a page that floods console and network. Fails if our memory grows, or if what was dropped goes untold.
//   npm run bench:soak -- [CALLS]
import assert from 'node:assert/strict'
import { status } from '../support/broker.mjs'
import { executable, families } from '../support/browsers.mjs'
import { bin, cli, until } from '../support/lab.mjs'
import { serve } from '../support/site.mjs'
import { Mcp, memory } from './mcp.mjs'

const calls = Number(process.argv[2] ?? 10_000)
const SAMPLES = 5
/** From the first sample to the last. */
const MOST_GROWTH_MB = 4

const site = await serve({
  '/noise': 'noise',
  '/flood': `<!doctype html><button onclick="p.textContent = 'Clicks: ' + ++window.clicks">Count</button><p id=p></p><script>
    window.clicks = 0
    async function flood(turn) {
      for (let line = 0; line < 10; line++) console.log('turn ' + turn + ' line ' + line + ' ' + 'x'.repeat(200))
      // Paced by its requests, or a slow machine's browser would fall ever further behind.
      await (await fetch('/noise?' + turn)).text()
      setTimeout(flood, 20, turn + 1)
    }
    flood(0)</script>`,
})
/** A call makes the first of these whose number divides its own. */
const ROUND = [
  ['interact', { action: 'click', text: 'Count' }, 1000],
  ['network', { action: 'list', limit: 5 }, 100],
  ['console', { action: 'list', limit: 5 }, 20],
  ['page', { action: 'snapshot' }, 1],
]

for (const family of families) {
  const agent = new Mcp([process.execPath, bin], { BIDI_MODE: 'launch', BIDI_BROWSER: executable(family), BIDI_TOOLSET: 'network' })
  try {
    await agent.start()
    await agent.call('page', { action: 'navigate', url: `${site.origin}/flood` })
    await until('the buffers to fill', async () => /\bdropped\b/.test(await agent.call('network', { action: 'list', limit: 1 })), 300_000)
    const [{ pid }, begin, totals] = [await status(agent.home), performance.now(), []]
    for (let call = 1; call <= calls; call++) {
      const [tool, args] = ROUND.find(([, , every]) => call % every === 0)
      await agent.call(tool, args)
      if (call % Math.floor(calls / SAMPLES) > 0) continue
      // The share of Node's own code moves with every other Node on the machine.
      const [server, broker] = [agent.child.pid, pid].map((process) => +memory([process], 'Pss_Anon').toFixed(1))
      totals.push(server + broker)
      console.log(`${family}: ${call} calls in ${Math.round((performance.now() - begin) / 1000)} s; server ${server} MB, broker ${broker} MB`)
    }
    for (const tool of ['console', 'network']) {
      const dropped = /.*\bdropped\b.*/.exec(await agent.call(tool, { action: 'list', limit: 1 }))
      assert.ok(dropped, `${tool}.list does not say what was dropped`)
      console.log(`${family} ${tool}: ${dropped[0]}`)
    }
    assert.ok(totals.at(-1) - totals[0] <= MOST_GROWTH_MB, `memory grew on ${family}: ${totals.join(', ')} MB`)
  } finally {
    agent.child.killAll()
    await cli(agent.home, ['stop'])
  }
}
site.close()
