// Throwaway browsers: a container or a process for each agent, a limit, and nothing left behind.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { after, describe, test } from 'node:test'
import { LAUNCHING } from './support/agent.mjs'
import { household, removed, stall, status } from './support/broker.mjs'
import { executable, families } from './support/browsers.mjs'
import { gate } from './support/cues.mjs'
import { cli, readIfThere, scratch, until } from './support/lab.mjs'
import { serve } from './support/site.mjs'

// Shows what earlier visits stored, and stores the name in the query.
const site = await serve({
  '/jar': `<p id=p></p><script>
    const name = location.search.slice(1)
    p.append('stored(' + [document.cookie, ...Object.keys(localStorage)].join(' ').trim() + ')')
    document.cookie = name + '=1'
    localStorage[name] = 1</script>`,
  '/file': (request, response) => response.writeHead(200, { 'content-disposition': 'attachment; filename=note.txt' }).end('saved'),
})
after(() => site.close())
const jar = (agent, name) => agent.ok('page', 'navigate', { url: `${site.origin}/jar?${name}` })
const browsers = async (home) => (await status(home)).browsers.map(({ browser }) => browser)

for (const family of families) {
  describe(`the pool on ${family}`, () => {
    const pool = (t, env) => household({ ...LAUNCHING, BIDI_BROWSER: executable(family), ...env }, t)

    test('agents that start at once get one broker, one browser, and a container each', async (t) => {
      const house = pool(t)
      const folders = [scratch(), scratch(), scratch()]
      const agents = await Promise.all(folders.map((folder, index) => house.agent(`a${index}`, { BIDI_TEMP_DIR: folder })))
      for (const reply of await Promise.all(agents.map((agent, index) => jar(agent, `a${index}`)))) assert.match(reply, /stored\(\)/)
      for (const [index, agent] of agents.entries()) {
        assert.match(await jar(agent, `a${index}`), new RegExp(`stored\\(a${index}=1 a${index}\\)`))
        assert.deepEqual((await agent.ok('tabs', 'list')).match(/^t\d+\b.*/gm).map((line) => line.split('?').at(-1)), [`a${index}`])
      }
      const [browser, ...more] = await browsers(house.home)
      assert.deepEqual(more, [])
      assert.equal(fs.statSync(browser.profile).mode & 0o777, 0o700)
      assert.equal((await agents[0].ok('browser', 'pool')).match(/agent a\d/g).length, 3)

      await agents[1].ok('page', 'navigate', { url: `${site.origin}/file` })
      await until('the download', () => readIfThere(path.join(folders[1], 'note.txt')) === 'saved')

      await stall(agents[2], site)
      agents[2].child.killAll()
      assert.match(await agents[1].fails('SESSION_FAILED', 'browser', 'launch', { headless: false }), /leave out headless: false/)
      await agents[1].ok('browser', 'close')
      assert.match(await jar(agents[1], 'a1'), /stored\(\)/)
      assert.match(await jar(agents[0], 'a0'), /stored\(a0=1 a0\)/)

      await cli(house.home, ['stop'])
      assert.ok(!fs.existsSync(browser.profile))
      await removed(browser)
    })

    test('at the limit a busy pool is full, and an idle browser is recycled and its agent told', async (t) => {
      const house = pool(t, { BIDI_ISOLATION: 'process', BIDI_MAX_BROWSERS: '2' })
      const [busy, idle, late] = await Promise.all(['busy', 'idle', 'late'].map((name) => house.agent(name)))
      await Promise.all([jar(busy, 'busy'), jar(idle, 'idle')])
      const held = (await status(house.home)).browsers
      const of = (name) => held.find(({ agents }) => agents[0].name === name).browser
      assert.notEqual(of('busy').pid, of('idle').pid)

      const slow = gate(site)
      const waiting = idle.ok('page', 'navigate', { url: slow.url })
      await Promise.all([stall(busy, site), slow.asked()])
      assert.match(await late.fails('POOL_FULL', 'tabs', 'list'), /BIDI_MAX_BROWSERS/)
      await slow.open('done')
      await waiting
      assert.match(await jar(late, 'late'), /stored\(\)/)
      await removed(of('idle'))

      busy.child.killAll()
      await removed(of('busy'))
      assert.match(await jar(idle, 'idle'), /recycled[^]*cookies are lost[^]*stored\(\)/)
    })

    test('a killed browser, a killed broker and a long pause each lose the browser, say so, and leave nothing', async (t) => {
      const house = pool(t)
      const agent = await house.agent('survivor')
      await jar(agent, 'first')
      for (const victim of ['browser', 'broker']) {
        const { reply } = await stall(agent, site)
        const { pid, browsers: [{ browser }] } = await status(house.home)
        process.kill(victim === 'broker' ? pid : browser.pid, 'SIGKILL')
        assert.match((await reply).text, /^CONNECTION_CLOSED: /)
        assert.match(await jar(agent, victim), victim === 'browser' ? /crashed[^]*stored\(\)/ : /no longer valid[^]*stored\(\)/)
        await removed(browser)
      }
      const [browser] = await browsers(house.home)
      await agent.leave()
      await jar(await house.agent('idler', { BIDI_BROWSER_IDLE: '300' }), 'idler')
      await removed(browser)
    })
  })
}

test('a browser that fails to start is an error, and leaves no profile', async (t) => {
  const [folder, TMPDIR] = [scratch(), scratch()]
  fs.writeFileSync(path.join(folder, 'firefox'), '#!/bin/sh\nexit 3\n', { mode: 0o755 })
  const agent = await household({ BIDI_BROWSER: path.join(folder, 'firefox'), TMPDIR }, t).agent('unlucky')
  assert.match(await agent.fails('SESSION_FAILED', 'tabs', 'list'), /ended as it started \(exit status: 3\)/)
  assert.deepEqual(fs.readdirSync(TMPDIR), [])
})
