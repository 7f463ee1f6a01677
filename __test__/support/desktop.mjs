// A person's machine in a scratch home: a browser that is installed, with profiles, and an agent that may launch it.
import fs from 'node:fs'
import path from 'node:path'
import { LAUNCHING, startAgent } from './agent.mjs'
import { executable } from './browsers.mjs'
import { cli, readIfThere, scratch, start, environment, until } from './lab.mjs'

export function write(file, content, options) {
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.writeFileSync(file, content, options)
  return file
}

/** The person's own lines in `user.js`. They keep the browser quiet and off the network. */
export const USER_JS = `// mine
user_pref("network.dns.disabled", true);
user_pref("browser.aboutwelcome.enabled", false);
user_pref("browser.preonboarding.enabled", false);
user_pref("termsofuse.bypassNotification", true);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("browser.startup.homepage_override.mstone", "ignore");
`

const QUIET = `--no-first-run --disable-gpu --password-store=basic ${process.getuid?.() === 0 ? '--no-sandbox' : ''} '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost'`

const alive = (pid) => { try { return process.kill(pid, 0) } catch { return false } }

/**
 * The profiles are "Work" and "Play", and discovery is fenced to their root. The browser starts through a script
 * that notes its process id, so that `kill` ends the browsers of this desktop and no others.
 */
export function desktop(family) {
  const home = scratch()
  const root = path.join(home, 'my profiles')
  const pidFile = path.join(home, 'pids')
  const script = `#!/bin/sh\necho $$ >> '${pidFile}'\nexec '${executable(family)}' ${family === 'chromium' ? QUIET : ''} "$@"\n`
  const program = write(path.join(home, 'bin', family), script, { mode: 0o755 })
  const work = family === 'firefox' ? path.join(root, 'abcd1234.first') : root
  if (family === 'firefox') {
    write(path.join(root, 'profiles.ini'), '[Profile1]\nName=Play\nIsRelative=1\nPath=efgh5678.second\nDefault=1\n\n[Profile0]\nName=Work\nIsRelative=1\nPath=abcd1234.first\n\n[Install4F96D1932A9F858E]\nDefault=abcd1234.first\n')
    for (const folder of [work, path.join(root, 'efgh5678.second')]) write(path.join(folder, 'user.js'), USER_JS)
  } else {
    write(path.join(root, 'Local State'), JSON.stringify({ profile: { info_cache: { 'Default': { name: 'Work' }, 'Profile 1': { name: 'Play' } } } }))
  }
  const env = { BIDI_MODE: 'auto', BIDI_DISCOVERY_ROOTS: root, BIDI_BROWSER: program, ...LAUNCHING }
  const agents = []
  const machine = {
    home, root, work, env,
    config: path.join(home, '.config/bidi-browser-mcp/config.toml'),
    pids: () => readIfThere(pidFile).split('\n').filter(Boolean).map(Number),
    cli: (args, more) => cli(home, args, { ...env, ...more }),
    /** With `answer`, its client puts questions to a person who picks the option that matches. They gather in `asked`. */
    async agent(more = {}, answer = null) {
      const asked = []
      const prepare = (client) => {
        client.fallbackRequestHandler = async ({ params }) => {
          asked.push({ text: params.message, ...params.requestedSchema.properties.choice })
          return { action: 'accept', content: { choice: asked.at(-1).enum.find((option) => answer.test(option)) } }
        }
      }
      agents.push(await startAgent({ home, env: { ...env, ...more }, ...(answer && { capabilities: { elicitation: {} }, prepare }) }))
      return Object.assign(agents.at(-1), { asked })
    },
    /** Opens "Work" as the person does, with no help from us. */
    open(...args) {
      const flags = family === 'firefox' ? ['--headless', '--profile', work] : ['--headless=new', `--user-data-dir=${work}`]
      return start(program, [...flags, ...args], { env: environment(home) })
    },
    async kill() {
      const pids = machine.pids().filter(alive)
      for (const pid of pids) process.kill(-pid, 'SIGKILL')
      await until('the browser to end', () => pids.every((pid) => !alive(pid) || /\) Z /.test(readIfThere(`/proc/${pid}/stat`))))
    },
    async stop() {
      await Promise.all(agents.splice(0).map((agent) => agent.leave()))
      await cli(home, ['stop'])
      await machine.kill()
    },
  }
  return machine
}
