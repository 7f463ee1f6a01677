// A person's browser outlives every way in which a server, the broker or a tab can end.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { after, before, describe, test } from 'node:test'
import { WebSocket } from 'ws'
import { greet, household, looping, processes, relay, socketIn, stall, status } from './support/broker.mjs'
import { families, startBrowser } from './support/browsers.mjs'
import { endlessLoop, hurry } from './support/cues.mjs'
import { cli, scratch, until } from './support/lab.mjs'
import { serve } from './support/site.mjs'

const site = await serve()
after(() => site.close())
const visit = (agent, text = 'Here') => agent.ok('page', 'navigate', { url: site.page(`<h1>${text}</h1>`) })
const gone = (pid) => until('the process to end', () => !processes().some((process) => process.pid === pid))

/** Another program that asks Firefox for its one session. Resolves to a function that ends it, if it got it. */
async function rival(url) {
  const socket = new WebSocket(url)
  await once(socket, 'open')
  const send = async (method, params) => {
    socket.send(JSON.stringify({ id: 1, method, params }))
    return JSON.parse((await once(socket, 'message'))[0])
  }
  if ((await send('session.new', { capabilities: {} })).type === 'success') return () => send('session.end', {})
  socket.close()
}

for (const family of families) {
  describe(`lifecycle on ${family}`, () => {
    let browser
    before(async () => { browser = await startBrowser(family) })
    after(() => browser.stop())
    const attached = (t, env) => household({ BIDI_WS_URL: browser.url, ...env }, t)
    async function assertReleased() {
      if (family === 'firefox') await (await rival(browser.url))()
    }

    test('a server ends on stdin close and on each signal with a call in flight, and the next one works', async (t) => {
      const house = attached(t)
      const brokers = new Set()
      for (const ending of ['stdin', 'SIGINT', 'SIGTERM', 'SIGHUP', 'SIGKILL']) {
        const agent = await house.agent(ending)
        await stall(agent, site)
        brokers.add((await status(house.home)).pid)
        assert.deepEqual(processes().filter(({ parent }) => parent === agent.child.pid), [], 'killing its tree would reach these')
        if (ending === 'stdin') agent.child.stdin.end()
        else process.kill(-agent.child.pid, ending)
        assert.equal((await agent.child.exited).code, ending === 'SIGKILL' ? null : 0, ending)
      }
      assert.match(await visit(await house.agent('next')), /Here/)
      assert.deepEqual([...brokers], [(await status(house.home)).pid])
      assert.equal((await cli(house.home, ['stop'])).stdout, 'Stopped.\n')
      await assertReleased()
    })

    test('the session is released by the last disconnect, by an idle agent, and after the last process', async (t) => {
      const house = attached(t, { BIDI_SESSION_IDLE: '1000' })
      const [one, two] = await Promise.all([house.agent('one'), house.agent('two', { BIDI_WS_URL: browser.url.replace('127.0.0.1', 'localhost') })])
      await Promise.all([one.ok('tabs', 'list'), two.ok('tabs', 'list')])
      await one.ok('browser', 'disconnect')
      assert.deepEqual((await status(house.home)).browsers.map(({ agents }) => agents.map(({ name }) => name)), [['two']])
      await two.ok('browser', 'disconnect')
      await assertReleased()

      const idler = await house.agent('idler', { BIDI_BROWSER_IDLE: '500' })
      const slow = site.page((request, response) => setTimeout(() => response.end('Slow'), 900))
      assert.match(await idler.ok('page', 'navigate', { url: slow }), /Slow/)
      await until('the release', async () => !(await status(house.home))?.browsers.length)
      assert.match(await idler.ok('tabs', 'list'), /released after a long time without a call[^]*no longer valid/)

      const { pid } = await status(house.home)
      idler.child.killAll()
      await gone(pid)
      await assertReleased()
      assert.equal((await cli(house.home, ['status'])).stdout, 'No broker is running.\n')
    })

    test('a connection that waits for approval is kept, and a later call picks up the answer', async (t) => {
      const asked = []
      const gate = await relay(browser.port, (socket, head) => !/upgrade/i.test(head) || new Promise((resolve) => asked.push({ socket, resolve })))
      const { env, within } = hurry()
      const house = household({ BIDI_WS_URL: browser.url.replace(browser.port, gate.port), ...env }, t)
      const agent = await house.agent('patient')
      const timesOut = (ms, ...call) => within(ms, () => agent.fails('TIMEOUT', ...call))
      await until('the prompt', async () => /waiting for approval/.test(await timesOut(600, 'tabs', 'list')) && asked.length)
      // The broker has a tenth of the timeout to say why it is late.
      assert.match(await timesOut(4000, 'browser', 'connect'), /waiting for approval/)
      assert.equal(asked.length, 1)
      if (family === 'chromium') {
        asked.pop().socket.end('HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n')
        await until('the refusal', async () => (await status(house.home)).browsers.length === 0)
        assert.match(await agent.fails('NOT_PERMITTED', 'tabs', 'list'), /refused the connection/)
        await until('the second prompt', async () => await timesOut(600, 'tabs', 'list') && asked.length)
      }
      asked[0].resolve(true)
      await until('the session', async () => (await status(house.home)).browsers[0]?.browser)
      await agent.ok('browser', 'connect')
      assert.equal(asked.length, 1)
    })

    if (family === 'firefox') {
      test('a session that another program holds is SESSION_BUSY until that ends it', async (t) => {
        const agent = await attached(t).agent('second')
        const end = await rival(browser.url)
        assert.match(await agent.fails('SESSION_BUSY', 'tabs', 'list'), /another program holds it.*restart the browser/)
        await end()
        await agent.ok('tabs', 'list')
      })
    }

    test('a looping tab holds up no new connection, and the death of its process ends the call in it', async (t) => {
      const house = attached(t)
      const [{ env, within }, loop] = [hurry(), endlessLoop(site)]
      const victim = await house.agent('victim', env)
      await visit(victim)
      // Firefox may leave a call in a dead tab unanswered.
      const inTab = (action, url) => within(6000, () => victim.call('page', { action, url }))
      const spinning = inTab('navigate', site.page(`<script>${loop.script}</script>`, site.other))
      await loop.begun()
      const tab = await looping(browser.pid)
      const other = await house.agent('other')
      assert.match(await visit(other, 'Beside'), /Beside/)
      process.kill(tab, 'SIGKILL')
      assert.match((await spinning).text, /^(TAB_CRASHED|NAVIGATION_FAILED|TIMEOUT): /)
      assert.match(await other.ok('page', 'snapshot'), /Beside/)
      await until('the crash to be told', async () => (await inTab('snapshot')).text.startsWith('TAB_CRASHED: '))
      // Firefox's own crash page can cut off a navigation that starts just after the crash.
      await until('the tab to revive', async () => /Revived/.test((await inTab('navigate', site.page('<h1>Revived</h1>'))).text))
    })

    test('a killed broker ends the call in flight, and the next call says what can be done', async (t) => {
      const house = attached(t)
      const agent = await house.agent('orphan')
      const { reply } = await stall(agent, site)
      process.kill((await status(house.home)).pid, 'SIGKILL')
      assert.match((await reply).text, /^CONNECTION_CLOSED: /)
      if (family === 'firefox') assert.match(await agent.fails('SESSION_BUSY', 'tabs', 'list'), /cut off.*Restart the browser/)
      else assert.match(await visit(agent), /no longer valid[^]*Here/)
    })

    test('a killed browser ends the call in flight, the next call reconnects after a restart, and browser.close keeps the tabs', async (t) => {
      const options = { profile: scratch(), args: family === 'firefox' ? ['--marionette'] : [], prefs: { 'marionette.port': 0, 'browser.sessionstore.interval': 100 } }
      await browser.stop()
      browser = await startBrowser(family, options)
      const house = household({ BIDI_MODE: 'attach', BIDI_PROFILE_DIR: options.profile, BIDI_ALLOW_BROWSER_CLOSE: '1' }, t)
      const agent = await house.agent('survivor')
      const { reply } = await stall(agent, site)
      await browser.stop()
      assert.match((await reply).text, /^CONNECTION_CLOSED: /)
      browser = await startBrowser(family, options)
      assert.match(await visit(agent), /The browser closed[^]*Here/)

      // With Marionette on, Firefox too recovers from a killed broker.
      const { pid } = await status(house.home)
      process.kill(pid, 'SIGKILL')
      await gone(pid)
      assert.match(await visit(agent, 'Again'), /Again/)
      // The session file is compressed, which leaves whole only a text that has no part in common with the rest.
      const latest = 'QZ~XJ~KW~VY'
      await agent.ok('page', 'navigate', { url: `${site.page('')}?${latest}` })

      await agent.ok('browser', 'close')
      await browser.exited
      if (family === 'firefox') assert.ok(fs.readFileSync(path.join(options.profile, 'sessionstore-backups/recovery.jsonlz4')).includes(latest))
    })
  })
}

describe('the broker', () => {
  /** Starts a broker, through an agent that waits at a port where nothing will answer. */
  async function waiting(house) {
    const { port } = await relay(0, () => false)
    const agent = await house.agent('waiter', { BIDI_WS_URL: `ws://127.0.0.1:${port}/devtools/browser/none` })
    agent.call('tabs', { action: 'list' }).catch(() => {})
    return agent
  }

  test('it replaces what a dead one left, and its folder and socket are for the owner alone', async (t) => {
    const house = household({}, t)
    const folder = path.dirname(socketIn(house.home))
    fs.mkdirSync(path.join(folder, 'holdings'), { recursive: true, mode: 0o777 })
    for (const name of ['broker.sock', 'broker.lock', 'start.lock', 'holdings/half.json']) fs.writeFileSync(path.join(folder, name), '{"thr')
    await waiting(house)
    await until('the broker', () => status(house.home))
    assert.deepEqual([folder, socketIn(house.home)].map((file) => fs.statSync(file).mode & 0o777), [0o700, 0o600])
  })

  test('it works where the path of its socket would be too long', async (t) => {
    const XDG_RUNTIME_DIR = path.join(scratch(), 'long'.repeat(30))
    const house = household({ XDG_RUNTIME_DIR }, t)
    await waiting(house)
    await until('the broker', async () => /connecting: ws:/.test((await cli(house.home, ['status'], { XDG_RUNTIME_DIR })).stdout))
    assert.equal((await cli(house.home, ['stop'], { XDG_RUNTIME_DIR })).stdout, 'Stopped.\n')
  })

  test('to an agent of another protocol it says what to do, or makes way if nobody needs it', async (t) => {
    const house = household({}, t)
    const agent = await waiting(house)
    await until('the agent', async () => (await status(house.home))?.browsers.length)
    assert.match((await greet(house.home, 'broker.open', { protocol: 1e6 })).refusal.fix, /bidi-browser-mcp stop/)
    const { pid } = await status(house.home)
    await agent.leave()
    await until('it to make way', async () => !await greet(house.home, 'broker.open', { protocol: 1e6 }))
    await gone(pid)
  })
})
