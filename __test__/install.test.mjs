import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { after, before, describe, test } from 'node:test'
import { promisify } from 'node:util'
import { platform } from '../npm/lib/addon.js'
import { startAgent } from './support/agent.mjs'
import { families, startBrowser } from './support/browsers.mjs'
import { bin, root, scratch } from './support/lab.mjs'
import { loop } from './support/loop.mjs'
import { pack, packageManagerEnvironment, stage, startRegistry } from './support/registry.mjs'

const pnpm = path.join(root, 'node_modules', '.bin', 'pnpm')
const run = ([command, ...args], home, env) => promisify(execFile)(command, args, { cwd: home, env })

describe('outside the checkout', () => {
  let staged, registry, browser
  before(async () => {
    staged = stage()
    registry = await startRegistry(staged)
    browser = await startBrowser(families[0])
  })
  after(() => {
    registry.close()
    return browser.stop()
  })

  async function runsTheLoop(install, command, source = registry.other) {
    const home = scratch()
    const env = packageManagerEnvironment(home, source)
    if (install) await run(install, home, env)
    const agent = await startAgent({ home, command, env: { ...env, BIDI_WS_URL: browser.url } })
    await loop(agent).finally(() => agent.stop())
  }

  test('the packed tarball runs the loop', () => runsTheLoop(['npm', 'install', pack(root)], ['npx', 'bidi-browser-mcp'], null))
  test('npx -y', () => runsTheLoop(null, ['npx', '-y', 'bidi-browser-mcp@latest']))
  test('npm i -g', () => runsTheLoop(['npm', 'i', '-g', '--ignore-scripts', 'bidi-browser-mcp'], ['bidi-browser-mcp']))
  test('pnpm dlx', () => runsTheLoop(null, [pnpm, 'dlx', 'bidi-browser-mcp']))
  test('pnpm add -g', () => runsTheLoop([pnpm, 'add', '-g', 'bidi-browser-mcp'], ['bidi-browser-mcp']))
  test("the desktop bundle's launcher", () => runsTheLoop(null, ['/bin/sh', path.join(staged, 'bundle', 'launch.sh')]))

  test('the published package has no script, and depends on its platform packages alone', () => {
    const manifest = JSON.parse(fs.readFileSync(path.join(staged, 'root', 'package.json'), 'utf8'))
    assert.deepEqual(Object.keys(manifest).filter((key) => /scripts|dependencies/i.test(key)), ['optionalDependencies'])
    assert.equal(Object.keys(manifest.optionalDependencies).filter((name) => name.startsWith('bidi-browser-mcp-')).length, 8)
  })

  test('a missing platform package is named', async () => {
    const home = scratch()
    const env = packageManagerEnvironment(home, registry.other)
    await run(['npm', 'install', '--omit=optional', 'bidi-browser-mcp'], home, env)
    await assert.rejects(run(['npx', 'bidi-browser-mcp', '--version'], home, env), { code: 1, stderr: new RegExp(`^MISSING_DEPENDENCY: .*bidi-browser-mcp-${platform()}.*\n$`) })
  })

  test('an old Node is told so before the addon loads', async () => {
    const pretend = 'Object.defineProperty(process.versions, "node", { value: "18.20.0" }); require(process.argv[1])'
    await assert.rejects(run([process.execPath, '-e', pretend, bin], scratch()), { code: 1, stderr: /needs Node 20\.19/ })
  })
})
