import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { after, describe, test } from 'node:test'
import { families, startScreen } from './support/browsers.mjs'
import { gate } from './support/cues.mjs'
import { USER_JS, desktop } from './support/desktop.mjs'
import { environment, readIfThere, start, until } from './support/lab.mjs'
import { serve } from './support/site.mjs'

const [site, { DISPLAY, stop }] = await Promise.all([serve(), startScreen()])
after(() => {
  site.close()
  stop()
})

function using(t, family) {
  const machine = desktop(family)
  t.after(machine.stop)
  return machine
}

for (const family of families) {
  describe(`personal profiles on ${family}`, () => {
    test('a mistyped name lists the real ones, and nothing is made or launched', async (t) => {
      const machine = using(t, family)
      const agent = await machine.agent()
      const before = fs.readdirSync(machine.root)
      assert.match(await agent.fails('DISCOVERY_FAILED', 'browser', 'launch', { profile: 'Wrok' }), /"Work".*"Play".*"bidi"/)
      await agent.fails('DISCOVERY_FAILED', 'browser', 'launch', { profile: '../my profiles' })
      await agent.fails('INVALID_ARGUMENT', 'browser', 'launch', { browser: machine.env.BIDI_BROWSER })
      const attaching = await machine.agent({ BIDI_MODE: 'attach', BIDI_PROFILE: 'work' })
      assert.match(await attaching.fails('DISCOVERY_FAILED', 'tabs', 'list'), /"Work".*bidi-browser-mcp launch/)
      await attaching.fails('NOT_PERMITTED', 'browser', 'launch', { profile: 'Work' })
      assert.deepEqual([fs.readdirSync(machine.root), machine.pids()], [before, []])
    })

    test('on a desktop the first use asks once, and agents share the window that it opens', async (t) => {
      const machine = using(t, family)
      const first = await machine.agent({ DISPLAY }, /"Work"/)
      assert.match(await first.ok('page', 'navigate', { url: site.page('<script>document.write(navigator.userAgent)</script>') }), /"Work"[^]*Mozilla(?!.*Headless)/)
      assert.deepEqual(first.asked[0].enum.map((option) => option.match(/Work|Play|bidi|throwaway/)[0]), ['Work', 'Play', 'bidi', 'throwaway'])
      assert.match(first.asked[0].default, /throwaway/)
      assert.match(readIfThere(machine.config), /^profile = "Work"$/m)
      await first.fails('NOT_PERMITTED', 'browser', 'close')
      await first.stop()

      const second = await machine.agent({ DISPLAY }, /./)
      await second.ok('tabs', 'list')
      assert.deepEqual([second.asked, machine.pids().length], [[], 1], 'the browser outlives the agent and the broker')
      if (family === 'firefox') return

      const refusal = /"Work" open.*"Play"/
      for (const BIDI_MODE of ['auto', 'attach']) {
        assert.match(await (await machine.agent({ BIDI_MODE, BIDI_PROFILE: 'Play' })).fails('DISCOVERY_FAILED', 'tabs', 'list'), refusal)
      }
      assert.match(await second.fails('DISCOVERY_FAILED', 'browser', 'connect', { target: 'Play' }), refusal)
      assert.match((await machine.cli(['launch', 'Play'])).stderr, refusal)
      assert.match(await second.ok('browser', 'profiles'), /"Work"/)
      start(machine.env.BIDI_BROWSER, [`--user-data-dir=${machine.root}`, '--profile-directory=Profile 1'], { env: environment(machine.home, { DISPLAY }) })
      await until('the second profile to open', async () => /^DISCOVERY_FAILED: .*"Play" open/.test((await second.call('tabs', { action: 'list' })).text))
      assert.doesNotMatch(await second.ok('browser', 'profiles'), /Work|Play/)
    })

    test('one that is open without debugging is reopened only on a yes, and its tabs come back', async (t) => {
      const machine = using(t, family)
      const shown = gate(site)
      const url = site.page(`<title>My mail</title><body onload="fetch('${shown.url}')">`)
      if (family === 'firefox') fs.appendFileSync(path.join(machine.work, 'user.js'), 'user_pref("browser.sessionstore.interval", 2000);\n')
      const browser = machine.open(url)
      await shown.open()
      const env = { BIDI_PROFILE: 'Work' }
      for (const answer of [null, /Leave/]) {
        assert.match(await (await machine.agent(env, answer)).fails('DISCOVERY_FAILED', 'tabs', 'list'), /open without debugging.*launch/)
      }
      assert.match((await machine.cli(['launch', 'Work'])).stderr, /--yes/)
      assert.deepEqual([browser.exitCode, browser.signalCode, machine.pids().length], [null, null, 1])

      const agent = await machine.agent(env, /Reopen/)
      await until('the tab to come back', async () => (await agent.ok('tabs', 'list')).includes(url))
      assert.deepEqual([agent.asked.length, machine.pids().length], [1, 2])
    })
  })
}

describe('the preferences of a Firefox profile', { skip: !families.includes('firefox') }, () => {
  const GUARDED = /^user_pref\("(browser\.safebrowsing\.\w+\.enabled|signon\.(remember|autofill)\w+|security\.fileuri\.\w+|dom\.(file|successive)\S+|privacy\.trackingprotection\.enabled|extensions\.update\.enabled|remote\.prefs\.recommended\.applied)".*/gm
  const prefs = (machine) => readIfThere(path.join(machine.work, 'prefs.js'))
  const saved = (machine) => until('prefs.js to be saved', () => prefs(machine).includes('browser.migration.version'))

  test('are the same after a launch by two agents at once, work and a kill', async (t) => {
    const machine = using(t, 'firefox')
    const theirs = 'user_pref("signon.autofillForms", false);'
    fs.writeFileSync(path.join(machine.work, 'prefs.js'), `${theirs}\n`)
    // An unfinished statement makes Firefox skip the one after it.
    const typed = `${USER_JS}user_pref("remote.prefs.unused", 1)`
    fs.writeFileSync(path.join(machine.work, 'user.js'), typed)
    const agents = await Promise.all([0, 1].map(() => machine.agent({ BIDI_PROFILE: 'Work' })))
    await Promise.all(agents.map((agent) => agent.ok('tabs', 'new', { url: site.page('Hello') })))
    await saved(machine)
    await machine.kill()
    assert.equal(machine.pids().length, 1)
    assert.deepEqual(prefs(machine).match(GUARDED), [theirs])
    const [kept, block] = readIfThere(path.join(machine.work, 'user.js')).split(/\n\/\/ BEGIN bidi-browser-mcp.*\n/)
    assert.deepEqual([kept, block], [typed, 'user_pref("remote.prefs.recommended", false);\n// END bidi-browser-mcp\n'])
  })

  test('are reported when the bare flag has harmed them, and repaired once the browser is closed', async (t) => {
    const machine = using(t, 'firefox')
    const theirs = 'user_pref("extensions.enabledScopes", 7);'
    fs.writeFileSync(path.join(machine.work, 'prefs.js'), `${theirs}\n`)
    machine.open('--remote-debugging-port', '0')
    await until('the harm', () => prefs(machine).includes('recommended.applied') && fs.existsSync(path.join(machine.work, 'WebDriverBiDiServer.json')))
    assert.match(await (await machine.agent()).ok('tabs', 'list'), /Safe Browsing.*doctor --fix/)
    const early = await machine.cli(['doctor', '--fix'])
    assert.deepEqual([early.code, /is open, and would write/.test(early.stdout)], [1, true], early.stdout)

    await machine.stop()
    const harmed = prefs(machine)
    assert.match(harmed, /safebrowsing\.phishing\.enabled", false/)
    assert.equal(JSON.parse((await machine.cli(['doctor', '--json'])).stdout).profiles.find(({ name }) => name === 'Work').harmed, true)
    assert.equal(prefs(machine), harmed)
    const fixed = await machine.cli(['doctor', '--fix'])
    assert.equal(fixed.code, 0, fixed.stdout)
    assert.equal(readIfThere(fixed.stdout.match(/Backup: (.*)/)[1]), harmed)
    assert.equal(prefs(machine).match(GUARDED), null)
    assert.doesNotMatch(prefs(machine), /dummy|%\(server\)s/)
    assert.ok(prefs(machine).includes(theirs))
  })
})
