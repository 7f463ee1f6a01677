// The main job, in two calls: open the bundled page, then fill in its form and send it.
import assert from 'node:assert/strict'
import path from 'node:path'
import { uid } from './agent.mjs'
import { root } from './lab.mjs'
import { serve } from './site.mjs'

export const examples = path.join(root, 'docs', 'examples')

/** `show` is given each call and its reply. */
export async function loop(agent, show = () => {}) {
  const site = await serve({}, [examples])
  async function call(tool, action, args) {
    const reply = await agent.ok(tool, action, args)
    show(`${tool} ${JSON.stringify({ action, ...args })}`, reply)
    return reply
  }
  try {
    const page = await call('page', 'navigate', { url: `${site.origin}/trip.html` })
    const steps = [
      { action: 'fill', uid: uid(page, 'Full name'), value: 'A. Traveller' },
      { action: 'select', uid: uid(page, 'Class'), value: 'Business' },
      { action: 'check', uid: uid(page, 'I accept') },
      { action: 'click', uid: uid(page, 'Send request') },
    ]
    assert.match(await call('interact', 'batch', { steps }), /Request sent: one Business seat/)
  } finally {
    site.close()
  }
}
