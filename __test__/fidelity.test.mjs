import assert from 'node:assert/strict'
import path from 'node:path'
import { test } from 'node:test'
import { startBrowser } from './support/browsers.mjs'
import { accessibilityTree, measure, measuredAgent } from './support/fidelity.mjs'
import { scenario } from './support/scenario.mjs'

scenario('a whole snapshot', (lab) => {
  test("has every visible word, and every control with the role and name that Chromium's own tree gives it", async () => {
    const url = `${lab.site.origin}/widgets.html`
    const oracle = lab.family === 'chromium' ? lab.browser : await startBrowser('chromium')
    const tree = await accessibilityTree(oracle, url)
    if (oracle !== lab.browser) await oracle.stop()
    const { words, controls, ...faults } = await measure(lab.agent, url, tree)
    assert.ok(words > 70 && controls > 40, `${words} words, ${controls} controls`)
    assert.deepEqual(faults, { lost: [], missing: [], differing: [] })
  })
}, { env: measuredAgent, folders: [path.join(import.meta.dirname, 'pages')] })
