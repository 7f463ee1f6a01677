import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { describe, test } from 'node:test'
import { startAgent } from './support/agent.mjs'
import { executable } from './support/browsers.mjs'
import { USER_JS, desktop, write } from './support/desktop.mjs'
import { bin, cli, environment, readIfThere, root, scratch, start, until } from './support/lab.mjs'

const ENTRY = { command: process.execPath, args: [bin] }
const APPLICATIONS = process.platform === 'darwin' ? 'Library/Application Support' : '.config'
const FILES = {
  claudeCode: '.claude.json',
  claudeDesktop: `${APPLICATIONS}/Claude/claude_desktop_config.json`,
  cursor: '.cursor/mcp.json',
  vscode: `${APPLICATIONS}/Code/User/mcp.json`,
  codex: '.codex/config.toml',
  gemini: '.gemini/settings.json',
}

/** A desktop whose only MCP clients are those with a file in `contents`. */
function withClients(contents = {}) {
  const machine = desktop('firefox')
  Object.assign(machine.env, { PATH: scratch(), CLAUDE_CONFIG_DIR: '', CODEX_HOME: '' })
  const file = (client) => path.join(machine.home, FILES[client])
  for (const [client, text] of Object.entries(contents)) write(file(client), text)
  return Object.assign(machine, {
    file,
    read: (client) => readIfThere(file(client)),
    all: () => Object.fromEntries(Object.keys(contents).map((client) => [client, machine.read(client)])),
    async setup(...args) {
      const result = await machine.cli(['setup', '--no-launch', ...args])
      assert.equal(result.code, 0, result.stdout + result.stderr)
      return result.stdout
    },
  })
}

describe('setup', () => {
  const typed = {
    claudeCode: '{\n  "numStartups": 12345678901234567890,\n  "projects": {"/é": {"mcpServers": {}}}\n}',
    claudeDesktop: '\uFEFF{\r\n\t"mcpServers": {\r\n\t\t"files": { "command": "x" }\r\n\t}\r\n}\r\n',
    cursor: '{\n  "mcpServers": {\n    "browser": { "command": "npx", "args": ["-y", "bidi-browser-mcp@0.1.9"], "env": { "BIDI_TOOLSET": "network" } }\n  }\n}\n',
    vscode: '// mine\n{\n    "servers": {\n        "files": { "command": "x" }, // keep\n    },\n    "inputs": [],\n}\n',
    codex: '# mine\r\nmodel = "o"\r\n\r\n[mcp_servers.files]\r\ncommand = "x" # keep\r\n',
    gemini: '{\n  "theme": "dark"\n}\n',
  }

  test('registers with every installed client, keeps all else, is safe to repeat, and can be undone', async () => {
    const machine = withClients(typed)
    await machine.setup('--profile', 'work', '--allow', 'https://Example.com/x')
    const json = (client) => JSON.parse(machine.read(client).replace('\uFEFF', '').replace(/\/\/ .*/g, '').replace(/,(\s*})/g, '$1'))
    assert.deepEqual(json('claudeCode').mcpServers, { 'bidi-browser-mcp': { ...ENTRY, type: 'stdio' } })
    assert.deepEqual(json('claudeDesktop').mcpServers, { 'files': { command: 'x' }, 'bidi-browser-mcp': ENTRY })
    assert.deepEqual(json('cursor').mcpServers, { browser: { ...ENTRY, env: { BIDI_TOOLSET: 'network' } } })
    assert.deepEqual(json('vscode').servers['bidi-browser-mcp'], { ...ENTRY, type: 'stdio' })
    assert.deepEqual(json('gemini'), { theme: 'dark', mcpServers: { 'bidi-browser-mcp': ENTRY } })
    assert.ok(machine.read('codex').startsWith(`${typed.codex}\r\n[mcp_servers.bidi-browser-mcp]\r\ncommand = "${ENTRY.command}"\r\nargs = ["${bin}"]\r\n`))
    assert.match(readIfThere(machine.config), /^profile = "Work"\nallowlist = \["localhost", .*"example.com"\]\n[^]*^# read_only = false$/m)
    assert.match(readIfThere(path.join(machine.work, 'user.js')), /recommended", false/)

    const once = [machine.all(), readIfThere(machine.config), readIfThere(path.join(machine.work, 'user.js'))]
    assert.equal((await machine.setup('--yes')).match(/already/g).length, 6)
    assert.deepEqual([machine.all(), readIfThere(machine.config), readIfThere(path.join(machine.work, 'user.js'))], once)
    const report = JSON.parse((await machine.cli(['doctor', '--json'])).stdout)
    assert.deepEqual([report.clients.filter((client) => client.registered).length, report.problems], [6, []])

    await machine.setup('--undo')
    assert.deepEqual([machine.all(), fs.existsSync(machine.config), readIfThere(path.join(machine.work, 'user.js'))], [typed, false, USER_JS])
    assert.match(await machine.setup('--undo'), /nothing to take back/)
    assert.deepEqual(machine.pids(), [])
  })

  test('an entry is ours only if this package is what it runs', async () => {
    const folder = '/home/me/src/bidi-browser-mcp'
    const others = {
      files: { command: 'npx', args: ['-y', '@modelcontextprotocol/server-filesystem', folder] },
      git: { command: 'uvx', args: ['mcp-server-git', '--repository', 'bidi-browser-mcp'] },
      lint: { command: 'node', args: ['/opt/lint.js', `${folder}/bin/bidi-browser-mcp.js`] },
      fork: { command: 'npx', args: ['@other/bidi-browser-mcp'] },
    }
    const file = (entry) => JSON.stringify({ mcpServers: { ...others, ...entry && { mine: entry } } })
    const ours = {
      claudeCode: { command: 'cmd', args: ['/c', 'npx', '-y', 'bidi-browser-mcp@latest'] },
      claudeDesktop: { command: '/usr/local/bin/bidi-browser-mcp' },
      gemini: { command: '/usr/bin/env', args: ['A=1', 'node', `${folder}/bin/bidi-browser-mcp.js`] },
    }
    const machine = withClients({ cursor: file(), ...Object.fromEntries(Object.entries(ours).map(([client, entry]) => [client, file(entry)])) })
    await machine.setup('--yes')
    for (const [client, text] of Object.entries(machine.all())) {
      assert.deepEqual(JSON.parse(text).mcpServers, { ...others, [client in ours ? 'mine' : 'bidi-browser-mcp']: ENTRY }, client)
    }
  })

  test('undo leaves what the person had before, and what they changed since', async () => {
    const machine = withClients()
    write(machine.config, '# mine\nprofile = "Play" # for now\nallowlist = ["a.example"]\n')
    await machine.setup('--profile', 'Work', '--client', 'cursor', '--client', 'codex', '--allow', 'a.example,b.example')
    await machine.cli(['allow', 'c.example'])
    fs.appendFileSync(machine.file('codex'), '\n[mcp_servers.files]\ncommand = "x"\n')
    await machine.setup('--undo')
    assert.equal(readIfThere(machine.config), '# mine\nprofile = "Play" # for now\nallowlist = ["a.example", "c.example"]\n')
    assert.deepEqual([fs.existsSync(machine.file('cursor')), machine.read('codex').trim()], [false, '[mcp_servers.files]\ncommand = "x"'])
  })

  test('a file that does not parse is left as it is, and the other clients are registered', async () => {
    const broken = { cursor: '{\n  "mcpServers": {\n    "a": {} "b": {}\n}}', codex: 'a = 1\nb = \n', vscode: '{"servers": []}', claudeCode: '{"mcpServers": {}, "mcpServers": {}}' }
    const machine = withClients({ ...broken, gemini: '' })
    const { code, stderr } = await machine.cli(['setup', '--yes', '--no-launch'])
    assert.equal(code, 1)
    assert.match(stderr, /Claude Code[^]*Cursor.*line 3[^]*VS Code[^]*Codex.*line 2/)
    const { gemini, ...others } = machine.all()
    assert.deepEqual([others, JSON.parse(gemini)], [broken, { mcpServers: { 'bidi-browser-mcp': ENTRY } }])
  })

  test('a mistake in the flags changes nothing', async () => {
    const machine = withClients(typed)
    for (const [args, cause] of [[[], /no terminal/], [['--profile', 'Wrok'], /"Work"/], [['--yes', '--allow', '*'], /not a site/], [['--client', 'emacs'], /cursor/]]) {
      const { code, stderr } = await machine.cli(['setup', ...args])
      assert.ok(code > 0 && cause.test(stderr), stderr)
    }
    assert.deepEqual([machine.all(), fs.existsSync(machine.config), machine.pids()], [typed, false, []])
  })

  test('run from the cache of npx, it registers npx and not a path that will vanish', async () => {
    const machine = withClients({ cursor: '{}' })
    const cached = path.join(machine.home, '_npx/1/node_modules/bidi-browser-mcp')
    for (const part of ['bin', 'npm', 'package.json']) fs.cpSync(path.join(root, part), path.join(cached, part), { recursive: true })
    const run = (...args) => start(process.execPath, [path.join(cached, 'bin/bidi-browser-mcp.js'), ...args], { env: environment(machine.home, machine.env) }).exited
    assert.equal((await run('setup', '--yes', '--no-launch')).code, 0)
    const { args } = JSON.parse(machine.read('cursor')).mcpServers['bidi-browser-mcp']
    assert.deepEqual(args, [`PATH=${path.dirname(process.execPath)}:${machine.env.PATH}`, 'npx', '-y', 'bidi-browser-mcp@latest'])
  })

  describe('in a terminal', { skip: process.platform !== 'linux' && "needs util-linux's script" }, () => {
    /** Runs the wizard on a pseudo-terminal, typing each step's keys once its words have appeared. */
    async function wizard(machine, steps) {
      const command = `exec '${process.execPath}' '${bin}' setup --no-launch`
      const child = start(executable('script'), ['-qec', command, '/dev/null'], { env: environment(machine.home, { ...machine.env, TERM: 'xterm' }), stdio: 'pipe' })
      let screen = ''
      child.stdout.on('data', (chunk) => { screen += chunk })
      for (const [words, keys] of steps) {
        await until(words, () => stripVTControlCharacters(screen).includes(words))
        child.stdin.write(keys)
      }
      return (await child.exited).code
    }

    test('asks for the profile, the sites and the clients', async () => {
      const machine = withClients({ cursor: '{}', gemini: '{}' })
      const steps = [['A throwaway', 'j\r'], ['Sites that', '*\r'], ['is not a site', '\x7fexample.com, b.example\r'], ['Gemini CLI', ' \r']]
      assert.equal(await wizard(machine, steps), 0)
      assert.match(readIfThere(machine.config), /profile = "Play"\nallowlist = .*"example.com", "b.example"/)
      assert.deepEqual([machine.read('cursor'), machine.read('gemini').includes(bin)], ['{}', true])
    })

    test('changes nothing when it is interrupted', async () => {
      const machine = withClients({ cursor: '{}' })
      assert.notEqual(await wizard(machine, [['A throwaway', '\r'], ['Sites that', '\x03']]), 0)
      assert.deepEqual([machine.read('cursor'), fs.existsSync(machine.config), readIfThere(path.join(machine.work, 'user.js'))], ['{}', false, USER_JS])
    })
  })
})

test('allow lists, adds and removes sites, and says when one is still covered', async () => {
  const home = scratch()
  const allow = (...args) => cli(home, ['allow', ...args])
  assert.deepEqual((await allow()).stdout.split('\n').sort(), ['', '127.0.0.1', '[::1]', 'localhost'])
  assert.equal((await allow('a.example', 'ex*.com')).code, 1)
  assert.equal((await allow('HTTPS://Bücher.example:8443/a,b?c;d', '*.b.example,c.example')).stdout.match(/Allowed/g).length, 3)
  assert.equal((await allow('--remove', 'localhost', 'c.example.')).stdout, 'Removed localhost.\nRemoved c.example.\n')
  assert.equal((await allow()).stdout, 'b.example\nxn--bcher-kva.example\n127.0.0.1\n[::1]\n')
  const covered = await allow('--remove', 'mail.b.example')
  assert.deepEqual([covered.code, /still allowed, by the entry b.example/.test(covered.stderr)], [1, true])
  assert.match((await cli(home, ['allow', '--remove', 'd.example'], { BIDI_ALLOWLIST: 'd.example' })).stderr, /by BIDI_ALLOWLIST/)
})

test('allow leaves each comment with its entry, and keeps the line ends', async () => {
  const [home, file] = [scratch(), path.join(scratch(), 'config.toml')]
  const lines = ['allowlist = [ # mine', '  "a.com", # work', '  # money', '  "b.com", # bank', '  "c.com", # shop', '  "d.com" # news', ']', '']
  for (const end of ['\n', '\r\n']) {
    for (const [args, expected] of [
      [['--remove', 'a.com', 'b.com'], lines.filter((line) => !/[ab]\.com/.test(line))],
      [['--remove', 'd.com'], lines.toSpliced(4, 2, '  "c.com" # shop')],
      [['e.com'], lines.toSpliced(5, 1, '  "d.com", # news', '  "e.com"')],
    ]) {
      write(file, lines.join(end))
      await cli(home, ['allow', ...args], { BIDI_CONFIG: file })
      assert.equal(readIfThere(file), expected.join(end))
    }
  }
})

test('doctor reports a broken config file and a registration that leads nowhere, with the rest', async () => {
  const machine = withClients({ cursor: '{"mcpServers": {"bidi-browser-mcp": {"command": "/gone/node"}}}' })
  write(machine.config, 'profile = "Work"\nread_only = \n')
  const { code, stdout } = await machine.cli(['doctor'])
  assert.equal(code, 1)
  assert.match(stdout, /Firefox +Work +closed[^]*Problems\n {2}- .*config.toml line 2.*\n +Fix: [^]*\/gone\/node.*\n +Fix: .*setup/)
})

test('log shows the latest calls, across a rotation, with no control characters', async () => {
  const agent = await startAgent()
  assert.match((await cli(agent.home, ['log'])).stdout, /^No calls/)
  await agent.ok('ping', 'status')
  const file = path.join(agent.home, '.local/state/bidi-browser-mcp/audit.jsonl')
  fs.renameSync(file, `${file}.1`)
  await agent.call('tabs', { action: 'nope', value: 'hunter2', ['\x1b[2Jx']: 1 })
  await agent.leave()
  const { stdout } = await cli(agent.home, ['log'])
  assert.match(stdout, /^\d{4}-\d\d-\d\d [\d:]{8} {2}ping\.status .* ok\n.* tabs\.nope .* INVALID_ACTION {2}value=\(7 characters\).*\n$/)
  assert.equal(stripVTControlCharacters(stdout), stdout)
  assert.equal((await cli(agent.home, ['log', '-n', '1'])).stdout, stdout.slice(stdout.indexOf('\n') + 1))

  const home = scratch()
  write(path.join(home, '.config/bidi-browser-mcp/config.toml'), `timeout = = 3\naudit_log = '${file}'\n`)
  for (const [command, expected] of [['log', stdout], ['status', 'No broker is running.\n'], ['stop', 'No broker is running.\n']]) {
    const result = await cli(home, [command], { BIDI_PORT: 'none' })
    assert.deepEqual([result.code, result.stdout], [0, expected], command)
    assert.match(result.stderr, /^Warning: .*config\.toml line 1/)
  }
})
