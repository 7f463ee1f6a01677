// One source of scenarios for both browsers.
import { after, afterEach, before, describe } from 'node:test'
import { startAgent } from './agent.mjs'
import { families, startBrowser } from './browsers.mjs'
import { serve } from './site.mjs'

/**
 * Runs `define(lab)` once for each family. During its tests `lab` has a `browser`, a `site`, an `agent` attached to
 * that browser as to a person's, and that agent's `call`, `ok` and `fails`. `lab.open(html)` navigates to a new page
 * and returns the reply; `lab.another(env)` starts a further agent on the same browser, for the length of one test.
 */
export function scenario(title, define, { env = {}, browser = {}, folders = [] } = {}) {
  for (const family of families) {
    describe(`${title} on ${family}`, () => {
      const others = []
      const lab = {
        family,
        call: (...args) => lab.agent.call(...args),
        ok: (...args) => lab.agent.ok(...args),
        fails: (...args) => lab.agent.fails(...args),
        open: (html, more) => lab.ok('page', 'navigate', { url: lab.site.page(html), ...more }),
        async another(more = {}, options = {}) {
          others.push(await startAgent({ home: lab.agent.home, env: { BIDI_WS_URL: lab.browser.url, ...env, ...more }, ...options }))
          return others.at(-1)
        },
      }
      before(async () => {
        lab.site = await serve({}, folders)
        lab.browser = await startBrowser(family, typeof browser === 'function' ? browser(lab) : browser)
        lab.agent = await startAgent({ env: { BIDI_WS_URL: lab.browser.url, ...env } })
      })
      afterEach(() => Promise.all(others.splice(0).map((agent) => agent.leave())))
      after(async () => {
        lab.site.close()
        await lab.agent?.stop()
        await lab.browser?.stop()
      })
      define(lab)
    })
  }
}
