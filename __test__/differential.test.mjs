// The same BiDi commands go to Firefox and to the bridge, and what comes back must agree.
// A case notes what it sees under labels. Firefox is the reference, but for the labels in differential/known.mjs.
import assert from 'node:assert/strict'
import { after, before, test } from 'node:test'
import input from './differential/input.mjs'
import known from './differential/known.mjs'
import navigation from './differential/navigation.mjs'
import network from './differential/network.mjs'
import script from './differential/script.mjs'
import settings from './differential/settings.mjs'
import { openTab } from './differential/tab.mjs'
import { startBrowser } from './support/browsers.mjs'
import { serve } from './support/site.mjs'
import { startWire } from './support/wire.mjs'

// These let Firefox set files, open one dialog soon after another, and switch tabs at once.
const prefs = { 'dom.file.createInChild': true, 'dom.successive_dialog_time_limit': 0, 'browser.tabs.remote.unloadDelayMs': 0 }
let sides = []

before(async () => {
  sides = await Promise.all(['firefox', 'chromium'].map(async (family) => {
    const browser = await startBrowser(family, { prefs })
    return { browser, site: await serve(), wire: await startWire(browser) }
  }))
})

after(() => Promise.all(sides.map(async ({ browser, site, wire }) => {
  site.close()
  await wire.stop()
  await browser.stop()
})))

async function observe(side, run) {
  const tab = await openTab(side)
  try {
    await run(tab)
    return tab.notes
  } catch (error) {
    throw new Error(`on ${side.browser.family}: ${error.stack}`, { cause: error })
  } finally {
    await tab.close()
  }
}

for (const [name, run] of Object.entries({ ...navigation, ...script, ...input, ...network, ...settings })) {
  test(name, { timeout: 60_000 }, async () => {
    const runs = sides.map((side) => observe(side, run))
    await Promise.allSettled(runs)
    const [firefox, chromium] = await Promise.all(runs)
    if (process.env.SHOW) console.log(JSON.stringify({ firefox, chromium }))
    assert.notDeepEqual(firefox, {})
    for (const [label, { bridge }] of Object.entries(known[name] ?? {})) {
      assert.notDeepEqual(firefox[label], bridge, `"${label}" is no longer a difference`)
      firefox[label] = bridge
    }
    assert.deepEqual(chromium, firefox)
  })
}
