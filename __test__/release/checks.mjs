// What a release needs and the suite is too short for. The tools come from conda-forge, through micromamba.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { startAgent } from '../support/agent.mjs'
import { bin, environment, root, scratch } from '../support/lab.mjs'
import { loop } from '../support/loop.mjs'
import { packageManagerEnvironment, stage } from '../support/registry.mjs'

const run = (command, args, options) => execFileSync(command, args, { cwd: root, encoding: 'utf8', ...options })
const local = (name) => path.join(import.meta.dirname, 'node_modules', '.bin', name)

/** A PATH that starts with these conda-forge packages. */
function conda(name, ...packages) {
  const prefix = path.join(root, 'target', 'release-tools', name)
  if (!fs.existsSync(prefix)) run('micromamba', ['create', '--quiet', '--yes', '--prefix', prefix, '--channel', 'conda-forge', ...packages])
  return `${path.join(prefix, 'bin')}${path.delimiter}${process.env.PATH}`
}

const OTHER_SYSTEMS = ['x86_64-pc-windows-msvc', 'aarch64-apple-darwin']
for (const target of OTHER_SYSTEMS) {
  test(`the code type-checks for ${target}`, () => {
    const libraries = ['x86_64-unknown-linux-gnu', ...OTHER_SYSTEMS].map((system) => `rust-std-${system}=1.96`)
    const env = { ...process.env, PATH: conda('rust', '--no-deps', 'rust=1.96', ...libraries), CARGO_TARGET_DIR: 'target/cross' }
    assert.equal(run('cargo', ['check', '--quiet', '--locked', '--no-default-features', '--target', target], { env: { ...env, RUSTFLAGS: '-Dwarnings' } }), '')
  })
}

test('actionlint accepts the release workflow', () => {
  assert.equal(run('actionlint', ['.github/workflows/release.yml'], { env: { PATH: conda('actionlint', 'actionlint', 'shellcheck') } }), '')
})

test('mcpb packs the desktop bundle, which runs the loop once unpacked', async () => {
  const [bundle, unpacked] = [path.join(scratch(), 'a.mcpb'), scratch()]
  run(local('mcpb'), ['pack', path.join(stage(), 'bundle'), bundle])
  run(local('mcpb'), ['unpack', bundle, unpacked])
  const { command, args } = JSON.parse(fs.readFileSync(path.join(unpacked, 'manifest.json'), 'utf8')).server.mcp_config
  const agent = await startAgent({ command: [command, ...args.map((arg) => arg.replace('${__dirname}', unpacked))] })
  await loop(agent).finally(() => agent.stop())
})

test("the MCP Inspector's CLI lists and calls the tools", () => {
  const env = environment(scratch(), { PATH: conda('node', 'nodejs=24') })
  const inspect = (...args) => JSON.parse(run(local('mcp-inspector'), ['--cli', process.execPath, bin, '--method', ...args], { env }))
  assert.ok(inspect('tools/list').tools.some((tool) => tool.name === 'page'))
  assert.match(inspect('tools/call', '--tool-name', 'ping', '--tool-arg', 'action=status').content[0].text, /not connected/)
})

test('an install from a git URL builds the addon and runs the loop', async () => {
  const home = scratch()
  fs.writeFileSync(path.join(home, 'package.json'), '{}')
  run('npm', ['install', `git+file://${root}`], { cwd: home, env: { ...process.env, npm_config_local_prefix: home, CARGO_TARGET_DIR: path.join(root, 'target') } })
  const agent = await startAgent({ home, command: ['npx', 'bidi-browser-mcp'], env: packageManagerEnvironment(home) })
  await loop(agent).finally(() => agent.stop())
})
