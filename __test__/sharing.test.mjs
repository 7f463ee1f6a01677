// Several agents in one person's browser.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { stall, status } from './support/broker.mjs'
import { gate } from './support/cues.mjs'
import { cli, until } from './support/lab.mjs'
import { scenario } from './support/scenario.mjs'

scenario('sharing', (lab) => {
  const open = (agent, html) => agent.ok('page', 'navigate', { url: lab.site.page(html) })
  /** What `agent` calls the tab with this title. */
  const tab = (agent, title) => until(`the tab ${title}`, async () => new RegExp(`^(t\\d+)\\b.*${title}`, 'm').exec(await agent.ok('tabs', 'list'))?.[1])
  const seen = async (name) => (await status(lab.agent.home)).browsers[0].agents.find((agent) => agent.name === name)

  test('agents that navigate at once each keep their own tab, console and policy', async () => {
    const agents = [lab.agent, await lab.another(), await lab.another({ BIDI_ALLOWLIST: '127.0.0.1' })]
    const origins = [lab.site.origin, lab.site.origin, lab.site.other]
    await Promise.all(agents.map(async (agent, index) => {
      for (let round = 0; round < 3; round++) {
        const url = lab.site.page(`<h1>agent${index} round${round}</h1><script>console.log('agent${index}')</script>`, origins[index])
        await agent.ok('page', 'navigate', { url })
        assert.deepEqual((await agent.ok('page', 'snapshot')).match(/agent\d round\d/g), [`agent${index} round${round}`])
      }
      assert.deepEqual([...new Set((await agent.ok('console', 'list')).match(/agent\d/g))], [`agent${index}`])
    }))
    await agents[2].fails('SITE_NOT_ALLOWED', 'page', 'navigate', { url: lab.site.page('') })
  })

  test('a leased tab and its popup can be read by others, who can act there once the holder is gone', async () => {
    const holder = await lab.another({}, { name: 'the holder' })
    await open(holder, `<title>Leased</title><button onclick="window.open('${lab.site.page('<title>Popup</title>')}')">Open</button>`)
    await holder.ok('interact', 'click', { text: 'Open' })
    const [context, popup] = [await tab(lab.agent, 'Leased'), await tab(lab.agent, 'Popup')]
    assert.match(await lab.ok('page', 'snapshot', { context }), /button "Open"/)
    const named = new RegExp(`"the holder" \\(pid ${holder.child.pid}\\)`)
    assert.match(await lab.fails('TAB_BUSY', 'interact', 'click', { context, text: 'Open' }), named)
    await lab.fails('TAB_BUSY', 'page', 'reload', { context })
    await lab.fails('TAB_BUSY', 'tabs', 'close', { context: popup })
    assert.match((await cli(lab.agent.home, ['status'])).stdout, /agent the holder, pid \d+, idle \d+ s, tabs held: 2/)
    holder.child.killAll()
    await until('the holder to go', async () => !await seen('the holder'))
    await lab.ok('tabs', 'close', { context: popup })
  })

  test('a lease ends when its holder idles', async () => {
    await open(await lab.another({ BIDI_BROWSER_IDLE: '500' }, { name: 'idler' }), '<title>Idle</title>')
    await until('the holder to idle', async () => !await seen('idler'))
    await lab.ok('page', 'reload', { context: await tab(lab.agent, 'Idle') })
  })

  test('what a killed agent changed in a tab is put back', async () => {
    const agent = await lab.another({ BIDI_TOOLSET: 'network', BIDI_ALLOW_INTERCEPT: '1' })
    lab.site.routes['/answer'] = 'real'
    await open(agent, `<title>Changed</title><p id=p></p><script>
      fetch('/answer').then((reply) => reply.text()).then((text) => p.append([text, innerWidth, Intl.DateTimeFormat().resolvedOptions().timeZone].join()))</script>`)
    const facts = (reader, context) => until('the facts', async () => /^\w+,\d+,\S+$/m.exec(await reader.ok('page', 'snapshot', { context }))?.[0])
    const before = await facts(agent)
    await agent.ok('page', 'resize', { width: 555, height: 444 })
    await agent.ok('emulate', 'set', { timezone: 'Asia/Kathmandu' })
    await agent.ok('network', 'mock', { urlPattern: '/answer', body: 'mocked' })
    await agent.ok('page', 'reload')
    assert.match(await facts(agent), /^mocked,555,Asia\/Kat/)
    const context = await tab(lab.agent, 'Changed')
    agent.child.killAll()
    await until('the tab to be as it was', async () => !(await lab.call('page', { action: 'reload', context })).isError && await facts(lab.agent, context) === before)
  })

  test('a frozen agent under a flood of events delays nobody, and what it missed is counted', async () => {
    const frozen = await lab.another({}, { name: 'frozen' })
    const cue = gate(lab.site)
    await open(frozen, `<script>fetch('${cue.url}').then(() => { for (let n = 0; n < 60; n++) console.log('x'.repeat(200000)) })</script>`)
    await cue.asked()
    frozen.child.kill('SIGSTOP')
    try {
      await cue.open()
      await until('events to be dropped', async () => (await seen('frozen')).droppedEvents > 0)
      assert.match(await open(lab.agent, '<h1>Unhindered</h1>'), /Unhindered/)
    } finally {
      frozen.child.kill('SIGCONT')
    }
    assert.match(await open(frozen, '<h1>Awake</h1>') + await frozen.ok('tabs', 'list'), /\d+ console and network events .* dropped/)
  })

  test('calls of one agent to different tabs run side by side', async () => {
    const agent = await lab.another()
    await open(agent, '<title>Free</title><h1>Free tab</h1>')
    const context = await tab(agent, 'Free')
    await agent.ok('tabs', 'new')
    const { reply } = await stall(agent, lab.site)
    assert.match(await Promise.race([reply.then(() => 'ended'), agent.ok('page', 'reload', { context })]), /Free tab/)
  })
})
