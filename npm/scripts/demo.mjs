// Runs the main job through the real bin in a throwaway browser, and prints what an agent would see.
import { find } from './browsers.mjs'
import { prepareCheckout } from './prepare-checkout.mjs'

prepareCheckout(find('chromium') ? [] : ['firefox'])
const { startAgent } = await import('../../__test__/support/agent.mjs')
const { loop } = await import('../../__test__/support/loop.mjs')

const agent = await startAgent()
await loop(agent, (call, reply) => console.log(`\n> ${call}\n${reply}`)).finally(() => agent.stop())
