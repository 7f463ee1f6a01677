// A broker that is suspended or silent, and a browser that must outlive its tabs.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { describe, test } from 'node:test'
import { LAUNCHING } from './support/agent.mjs'
import { household, processes, socketIn, status } from './support/broker.mjs'
import { startBrowser, startScreen } from './support/browsers.mjs'
import { cli, start, until } from './support/lab.mjs'

/** A stand-in for a deadlocked broker: it gives the first agent a browser, and then answers nothing. */
const SILENT = `const [socket, pidFile] = JSON.parse(process.env.FILES)
require('fs').writeFileSync(pidFile, String(process.pid))
const result = { name: 'firefox', version: '1', family: 'firefox', personal: true, remote: true }
require('net').createServer((agent) => agent.on('error', () => {}))
  .once('connection', (agent) => agent.once('data', () => agent.write(JSON.stringify({ id: 0, result }) + '\\n')))
  .listen(socket, () => console.log('listening'))`

async function silentBroker(t, env) {
  const house = household({ BIDI_WS_URL: 'ws://127.0.0.1:1/session', ...env }, t)
  const [script, pidFile] = ['silent.js', 'broker.pid'].map((name) => path.join(path.dirname(socketIn(house.home)), name))
  fs.mkdirSync(path.dirname(script))
  fs.writeFileSync(script, SILENT)
  const FILES = JSON.stringify([socketIn(house.home), pidFile])
  const broker = start(process.execPath, [script, 'broker'], { env: { FILES }, stdio: ['ignore', 'pipe', 'inherit'] })
  await once(broker.stdout, 'data')
  return { house, broker }
}

/** A process's other threads run on until the one that got the signal has had its turn. */
function suspend(pid) {
  process.kill(pid, 'SIGSTOP')
  return until('the broker to stop', () => processes().some((it) => it.pid === pid && it.state.startsWith('T')))
}

describe('health', { concurrency: true }, () => {
  test('a suspended broker is resumed by a call, by a new agent and by status, and nothing is lost', async (t) => {
    const house = household({ ...LAUNCHING, BIDI_BROWSER: 'chromium' }, t)
    const agent = await house.agent('first')
    await agent.ok('tabs', 'new')
    const [tabs, { pid }] = [await agent.ok('tabs', 'list'), await status(house.home)]
    await suspend(pid)
    assert.equal(await agent.ok('tabs', 'list'), tabs)
    await suspend(pid)
    await (await house.agent('second')).ok('tabs', 'list')
    await suspend(pid)
    assert.match((await cli(house.home, ['status'])).stdout, new RegExp(`^broker .*, pid ${pid}\n`))
  })

  test('an agent hangs up on a silent broker', async (t) => {
    const { house, broker } = await silentBroker(t, { BIDI_TIMEOUT: '120000' })
    await (await house.agent('waiting')).fails('CONNECTION_CLOSED', 'tabs', 'list')
    broker.killAll()
  })

  test('a newcomer is told to stop a silent broker, and stop kills it', async (t) => {
    const { house, broker } = await silentBroker(t, { BIDI_TIMEOUT: '5000' })
    await status(house.home)
    assert.match(await (await house.agent('new')).fails('TIMEOUT', 'tabs', 'list'), /bidi-browser-mcp stop/)
    assert.equal((await cli(house.home, ['stop'])).stdout, 'Stopped.\n')
    assert.equal((await broker.exited).signal, 'SIGKILL')
  })

  test("closing all of a Chromium's tabs, at once or with their container, leaves it running", async (t) => {
    const { DISPLAY, stop } = await startScreen()
    const browser = await startBrowser('chromium', { headless: false, env: { DISPLAY } })
    const agent = await household({ BIDI_WS_URL: browser.url }, t).agent('closer')
    t.after(() => browser.stop().then(stop))
    const tabs = async () => (await agent.ok('tabs', 'list')).match(/^t\d+/gm)
    await agent.ok('tabs', 'new')
    const open = await tabs()
    const replies = await Promise.all(open.map((context) => agent.call('tabs', { action: 'close', context })))
    // A call that is slower than the other finds its tab to be the last. Otherwise a blank one takes their place.
    for (const { text } of replies) assert.match(text, /^closed|^NOT_PERMITTED: .*last tab/)
    const left = await tabs()
    const refused = open.filter((_, index) => replies[index].isError)
    assert.equal(left.length, 1)
    assert.deepEqual(left.filter((context) => open.includes(context)), refused)

    const [, userContext] = /created ([\w-]+)/.exec(await agent.ok('context', 'new'))
    await agent.ok('tabs', 'new', { userContext })
    await agent.ok('tabs', 'close', { context: left[0] })
    await agent.ok('context', 'remove', { userContext, confirm: true })
    assert.equal((await tabs()).length, 1)
  })
})
