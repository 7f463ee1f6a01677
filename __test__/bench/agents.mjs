// Agents that start at the same instant in one throwaway browser: that nothing crosses, their speed and their memory.
//   npm run bench:agents -- [COUNT...]
import assert from 'node:assert/strict'
import { group, status } from '../support/broker.mjs'
import { executable, families } from '../support/browsers.mjs'
import { bin, cli, scratch } from '../support/lab.mjs'
import { serve } from '../support/site.mjs'
import { Mcp, memory } from './mcp.mjs'

const ACTIONS = 50
const counts = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1, 5, 20]

// Each click shows whose page this is, how many clicks it has had, and its cookies.
const site = await serve({
  '/count': `<!doctype html><button>Count</button><p id=p></p><script>
    const name = location.search.slice(1)
    document.cookie = name + '=1'
    let clicks = 0
    onclick = () => { p.textContent = name + ' click ' + ++clicks + ' with ' + document.cookie + '.' }</script>`,
})

async function timed(jobs) {
  const begin = performance.now()
  await Promise.all(jobs)
  return (performance.now() - begin) / 1000
}

const rows = []
for (const family of families) {
  for (const count of counts) {
    const [home, env] = [scratch(), { BIDI_MODE: 'launch', BIDI_BROWSER: executable(family) }]
    const agents = Array.from({ length: count }, () => new Mcp([process.execPath, bin], env, home))
    try {
      const starting = await timed(agents.map(async (agent, index) => {
        await agent.start()
        await agent.call('page', { action: 'navigate', url: `${site.origin}/count?a${index}` })
      }))
      const acting = await timed(agents.map(async (agent, index) => {
        for (let click = 1; click <= ACTIONS; click++) {
          const reply = await agent.call('interact', { action: 'click', text: 'Count' })
          assert.ok(reply.includes(`a${index} click ${click} with a${index}=1.`), reply)
        }
      }))
      const { pid, browsers } = await status(home)
      assert.deepEqual(browsers.map((browser) => browser.agents.length), [count])
      rows.push({
        family,
        agents: count,
        'all have a page, s': +starting.toFixed(1),
        'clicks a second': Math.round(count * ACTIONS / acting),
        'servers and broker, MB': Math.round(memory([pid, ...agents.map((agent) => agent.child.pid)])),
        'browser, MB': Math.round(memory(group(browsers[0].browser.pid).map((process) => process.pid))),
      })
    } finally {
      agents.forEach((agent) => agent.child.killAll())
      await cli(home, ['stop'])
    }
  }
}
site.close()
console.table(rows)
