// Discovery looks at every process and at port 9222. So that it can reach no browser but its own, this file runs
// itself again in Linux namespaces that have their own processes and network.
import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import net from 'node:net'
import path from 'node:path'
import { after, afterEach, before, describe, test } from 'node:test'
import { LAUNCHING, startAgent } from './support/agent.mjs'
import { executable, startBrowser } from './support/browsers.mjs'
import { write } from './support/desktop.mjs'
import { ready } from './support/grid.mjs'
import { cli, environment, readIfThere, scratch, start, until } from './support/lab.mjs'

const isolated = (command, options) => spawnSync('unshare', ['-rpnf', '--kill-child', '--mount-proc', 'sh', '-c', 'ip link set lo up && "$@"', 'sh', ...command], options)

if (process.argv.includes('--isolated')) {
  define()
} else {
  const env = environment(scratch(), { PATH: `${process.env.PATH}:/usr/sbin:/sbin` })
  test('discovery, in namespaces of its own', { skip: isolated(['true'], { env }).status !== 0 && 'needs unshare and ip' }, (t) => {
    const { status, stdout, stderr } = isolated([process.execPath, '--test-reporter=spec', import.meta.filename, '--isolated'], { env, encoding: 'utf8' })
    assert.equal(status, 0, stdout + stderr)
    stdout.split('\n').filter((line) => line.includes('✔')).forEach((line) => t.diagnostic(line))
  })
}

function define() {
  const home = scratch()
  const agents = []
  async function agent(env = {}) {
    agents.push(await startAgent({ home, env: { BIDI_MODE: 'auto', ...LAUNCHING, ...env } }))
    return agents.at(-1)
  }
  const using = async (env) => (await (await agent(env)).ok('tabs', 'list')).match(/Using (.*)/)[1]
  const fails = async (code, env) => (await agent(env)).fails(code, 'tabs', 'list')
  const candidates = async (env) => JSON.parse(await (await agent({ BIDI_OUTPUT_FORMAT: 'json', ...env })).ok('browser', 'profiles')).data.candidates
  const announce = (folder, port, host = '127.0.0.1') => write(path.join(folder, 'WebDriverBiDiServer.json'), JSON.stringify({ ws_host: host, ws_port: port }))

  /** Holds port 9222 for the length of a test. Each request goes to `serve`, and is kept. */
  async function occupy(t, serve) {
    const requests = []
    const server = net.createServer((socket) => socket.on('error', () => {}).once('data', (bytes) => { requests.push(`${bytes}`); serve(socket, bytes) }))
    await once(server.listen(9222, '127.0.0.1'), 'listening')
    t.after(() => { server.close() })
    return requests
  }

  afterEach(() => Promise.all(agents.splice(0).map((one) => one.leave())))
  after(() => cli(home, ['stop']))

  describe('with no browser running', () => {
    after(() => cli(home, ['stop']))

    test('attach mode, a pinned endpoint and a missing browser each fail with their fix', async () => {
      assert.match(await fails('DISCOVERY_FAILED', { BIDI_MODE: 'attach' }), /bidi-browser-mcp launch/)
      assert.match(await fails('CONNECTION_FAILED', { BIDI_PORT: '9223' }), /127\.0\.0\.1:9223/)
      assert.match(await fails('DISCOVERY_FAILED', { BIDI_PROFILE_DIR: scratch() }), /BIDI_PROFILE_DIR/)
      assert.match(await fails('MISSING_DEPENDENCY', { PATH: scratch() }), /Run `.*firefox.*`/)
      assert.match(await fails('MISSING_DEPENDENCY', { BIDI_BROWSER: 'Zen' }), /Zen is not installed.*firefox, chromium/)
    })

    test('a web server at the default port is no browser, and other agents pass over the throwaway', async (t) => {
      await occupy(t, (socket) => socket.end('HTTP/1.1 404 Not Found\r\nDate: Sat, 02 Jan 2027 00:00:00 GMT\r\nContent-Length: 0\r\n\r\n'))
      assert.match(await (await agent({ BIDI_BROWSER: 'chromium' })).ok('tabs', 'list'), /throwaway[^]*no logins.*setup/)
      assert.deepEqual(await candidates(), [])
      assert.ok(!fs.existsSync(path.join(home, '.config/bidi-browser-mcp')), 'with no desktop, nothing is asked or saved')
    })

    test("a WebDriver server's browser is passed over: its process, its port file and geckodriver's port 9222", async (t) => {
      for (const [name, ...flags] of [['chromedriver'], ['geckodriver', `--binary=${executable('firefox')}`]]) {
        const folder = scratch()
        const driver = start(executable(name), ['--port=4444', ...flags], { env: environment(home, { TMPDIR: folder }) })
        t.after(driver.killAll)
        await ready('http://127.0.0.1:4444')
        const borrower = await agent({ BIDI_WEBDRIVER_URL: 'http://127.0.0.1:4444' })
        await borrower.ok('tabs', 'list')
        for (const env of [{}, { BIDI_DISCOVERY_ROOTS: folder }]) assert.deepEqual(await candidates(env), [], name)
        await fails('DISCOVERY_FAILED', { BIDI_MODE: 'attach' })
        await borrower.ok('browser', 'disconnect')
        driver.killAll()
        await driver.exited
      }
    })

    test('a Chromium that asks about each connection is found without one', async (t) => {
      const requests = await occupy(t, (socket) => socket.end('HTTP/1.1 404 Not Found\r\nContent-Length:0\r\nContent-Type:text/html\r\n\r\n'))
      const folder = path.dirname(write(path.join(scratch(), 'DevToolsActivePort'), '9222\n/devtools/browser/abc'))
      const found = await candidates({ BIDI_CHROMIUM_DATA_DIR: folder })
      assert.deepEqual(found.map(({ endpoint }) => endpoint), ['ws://127.0.0.1:9222/devtools/browser/abc'])
      assert.doesNotMatch(requests.join(), /upgrade/i)
      write(path.join(folder, 'Local State'), '{}')
      assert.deepEqual(await candidates({ BIDI_DISCOVERY_ROOTS: folder }), [], 'one that has run here and holds no lock has quit')
    })

    test('Chrome is not started in the folder where it ignores the flag', async (t) => {
      const folder = path.dirname(write(path.join(home, '.config/google-chrome/Local State'), '{"profile":{"info_cache":{"Default":{"name":"Me"}}}}'))
      t.after(() => fs.rmSync(folder, { recursive: true }))
      assert.match(await fails('DISCOVERY_FAILED', { BIDI_PROFILE: 'Me' }), /chrome:\/\/inspect\/#remote-debugging/)
    })

    test('setup makes the bidi profile, starts it and lists its tabs; agents then find it by themselves', async () => {
      const { code, stdout, stderr } = await cli(home, ['setup', '--yes', '--no-register'])
      assert.equal(code, 0, stdout + stderr)
      assert.match(stdout, /Starting "bidi" \(Firefox\) \.+ done\nListing its tabs \.+ done\n {2}t1 /)
      assert.match(readIfThere(path.join(home, '.local/share/bidi-browser-mcp/profiles/firefox/user.js')), /recommended", false[^]*dom\.file\.createInChild/)
      assert.match((await cli(home, ['launch'])).stdout, /^"bidi" \(Firefox\) is ready for agents at ws:/)
      fs.rmSync(path.join(home, '.config/bidi-browser-mcp'), { recursive: true })
      assert.deepEqual((await candidates()).map(({ profile }) => profile), ['bidi'])
      await using()
      process.kill(Number((await cli(home, ['status'])).stdout.match(/personal, pid (\d+)/)[1]), 'SIGKILL')
      await until('the browser to quit', async () => (await candidates()).length === 0)
    })
  })

  describe('with both families running', () => {
    let firefox, chromium
    before(async () => {
      [firefox, chromium] = await Promise.all([
        startBrowser('firefox', { profile: path.join(scratch(), 'odd place') }),
        startBrowser('chromium', { profile: path.join(scratch(), 'user data') }),
      ])
    })
    after(() => Promise.all([firefox.stop(), chromium.stop()]))

    test('each is found by its command line, and Firefox wins unless the user says otherwise', async () => {
      const found = (await candidates()).map(({ endpoint, source, profileDir }) => [endpoint, source, profileDir])
      assert.deepEqual(found, [firefox, chromium].map(({ url, profile }) => [url, 'process', profile]))
      assert.match(await using(), /firefox.*odd place/i)
      for (const env of [{ BIDI_BROWSER: 'chromium' }, { BIDI_PORT: `${chromium.port}` }, { BIDI_PROFILE_DIR: chromium.profile }, { BIDI_WS_URL: `http://localhost:${chromium.port}` }]) {
        assert.match(await using(env), /chrom/i)
      }
    })

    test('a pinned endpoint or profile never falls through, and a fence holds', async () => {
      await fails('CONNECTION_FAILED', { BIDI_HOST: 'localhost' })
      await fails('DISCOVERY_FAILED', { BIDI_PROFILE: 'other' })
      assert.deepEqual(await candidates({ BIDI_DISCOVERY_ROOTS: scratch() }), [])
      assert.deepEqual(await candidates({ BIDI_MODE: 'launch' }), [])
    })

    test('browser.connect takes a name, a port or an address', async () => {
      const one = await agent()
      for (const [target, name] of [['Chromium', /chrom/i], [`${firefox.port}`, /firefox/i], [`localhost:${chromium.port}`, /chrom/i], [firefox.url, /firefox/i]]) {
        assert.match(await one.ok('browser', 'connect', { target }), name)
      }
      await one.fails('DISCOVERY_FAILED', 'browser', 'connect', { target: 'zen' })
      await (await agent({ BIDI_MODE: 'launch' })).fails('NOT_PERMITTED', 'browser', 'connect', { target: 'firefox' })
    })

    test('a port file is found in the standard folder of each browser and kind of package', async () => {
      const xdg = scratch()
      const places = [
        ['Firefox', '.mozilla/firefox'], ['Firefox', '.config/mozilla/firefox'], ['Firefox', 'snap/firefox/common/.mozilla/firefox'],
        ['Firefox', '.var/app/org.mozilla.firefox/.mozilla/firefox'], ['Zen', '.zen'], ['Zen', '.var/app/app.zen_browser.zen/.zen'],
        ['Zen', `${xdg}/zen`, { XDG_CONFIG_HOME: xdg }], ['Zen', 'Roaming/zen/Profiles', { BIDI_APP_DATA_ROOT: `${home}/Roaming` }],
        ['LibreWolf', '.librewolf'], ['Waterfox', '.waterfox'], ['Floorp', '.floorp'],
      ].map(([name, root, env]) => [name, path.resolve(home, root, 'abcd1234.main'), firefox, env])
      places.push(...[
        ['Chromium', 'snap/chromium/common/chromium'], ['Chrome', '.config/google-chrome'], ['Brave', '.var/app/com.brave.Browser/config/BraveSoftware/Brave-Browser'],
        ['Edge', 'Local/Microsoft/Edge/User Data', { BIDI_LOCAL_APP_DATA_ROOT: `${home}/Local` }], ['Vivaldi', '.config/vivaldi'],
      ].map(([name, root, env]) => [name, path.join(home, root), chromium, env]))
      for (const [name, folder, browser, env] of places) {
        const portFile = browser === firefox ? 'WebDriverBiDiServer.json' : 'DevToolsActivePort'
        fs.cpSync(path.join(browser.profile, portFile), path.join(folder, portFile))
        const found = (await candidates(env)).find(({ endpoint }) => endpoint === browser.url)
        fs.rmSync(folder, { recursive: true })
        assert.deepEqual([found.browser, found.source, found.profileDir], [name, 'port-file', folder])
      }
    })

    test('stale port files are ignored, even when another browser has their port now', async () => {
      const root = scratch()
      announce(`${root}/closed`, 9223)
      announce(`${root}/other-family`, chromium.port)
      announce(`${root}/killed`, firefox.port)
      write(`${root}/killed/.parentlock`, '')
      write(`${root}/half/WebDriverBiDiServer.json`, '{"ws_host":')
      write(`${root}/restarted/DevToolsActivePort`, `${chromium.port}\n/devtools/browser/old`)
      write(`${root}/not-chromium/DevToolsActivePort`, `${firefox.port}\n/devtools/browser/old`)
      assert.deepEqual(await candidates({ BIDI_DISCOVERY_ROOTS: root }), [])
    })

    test('the default port is tried last', async (t) => {
      await occupy(t, (socket, bytes) => {
        const upstream = net.connect(firefox.port, '127.0.0.1')
        upstream.write(`${bytes}`.replace(':9222', `:${firefox.port}`))
        socket.pipe(upstream).on('error', () => {}).pipe(socket)
      })
      const { endpoint, source } = (await candidates()).at(-1)
      assert.deepEqual([endpoint, source], ['ws://127.0.0.1:9222/session', 'default-port'])
    })

    test('a Chromium that was given its port is found without a port file', async (t) => {
      const folder = scratch()
      const given = start(executable('chromium'), ['--headless=new', '--no-sandbox', '--remote-debugging-port=9555', `--user-data-dir=${folder}`], { env: environment(home) })
      t.after(given.killAll)
      const found = await until('its port', async () => (await candidates()).find(({ profileDir }) => profileDir === folder))
      assert.match(found.endpoint, /^ws:\/\/127\.0\.0\.1:9555\/devtools\/browser\/./)
    })

    test('doctor tells who holds the session', async () => {
      const session = async (at = home) => JSON.parse((await cli(at, ['doctor', '--json'])).stdout).endpoints[0].session
      await cli(home, ['stop'])
      assert.equal(await session(), 'free')
      await using()
      assert.deepEqual([await session(), await session(scratch())], ['held by our broker', 'held by another program'])
    })
  })
}
