// Real browsers, started as a person would start them for debugging.
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { find } from '../../npm/scripts/browsers.mjs'
import { environment, readIfThere, scratch, start, until } from './lab.mjs'

/** Both families, unless `ONLY=firefox` or `ONLY=chromium` narrows a run by hand. */
export const families = ['firefox', 'chromium'].filter((family) => !process.env.ONLY || process.env.ONLY === family)

export function executable(program) {
  const file = find(program)
  if (!file) throw new Error(`${program} is not installed; npm test installs it`)
  return file
}

/** A display for windows. Without `-noreset` it restarts when its last client leaves, and turns away the next meanwhile. */
export async function startScreen() {
  const screen = start(executable('Xvfb'), ['-displayfd', '1', '-nolisten', 'tcp', '-noreset'], { stdio: ['ignore', 'pipe', 'ignore'] })
  return { DISPLAY: `:${(await once(screen.stdout, 'data')).toString().trim()}`, stop: () => screen.kill() }
}

// Recommended prefs are off, as in a person's profile. The rest only keep a new profile quiet and off the network.
const PREFS = {
  'remote.prefs.recommended': false,
  'browser.aboutwelcome.enabled': false,
  'browser.preonboarding.enabled': false,
  'browser.shell.checkDefaultBrowser': false,
  'browser.startup.homepage_override.mstone': 'ignore',
  'datareporting.policy.dataSubmissionEnabled': false,
  'termsofuse.bypassNotification': true,
  'network.dns.disabled': true,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
}

const LAUNCH = {
  firefox({ profile, prefs, headless }) {
    const lines = Object.entries({ ...PREFS, ...prefs }).map(([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`)
    fs.writeFileSync(path.join(profile, 'user.js'), lines.join(''))
    return {
      flags: [...(headless ? ['--headless'] : []), '--no-remote', '--profile', profile, '--width', '1280', '--height', '800', '--remote-debugging-port', '0'],
      portFile: 'WebDriverBiDiServer.json',
      address: (text) => [JSON.parse(text).ws_port, '/session'],
    }
  },
  chromium: ({ profile, headless }) => ({
    flags: [
      ...(headless ? ['--headless=new'] : []), ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
      '--disable-gpu', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.*',
      '--password-store=basic', '--window-size=1280,800', '--remote-debugging-port=0', `--user-data-dir=${profile}`,
    ],
    portFile: 'DevToolsActivePort',
    address: (text) => text.split('\n'),
  }),
}

/** Starts a browser on `urls`, and resolves once its debugging port is open. */
export async function startBrowser(family, { home = scratch(), profile = home, prefs = {}, args = [], env = {}, headless = true, urls = ['about:blank'] } = {}) {
  fs.mkdirSync(profile, { recursive: true })
  const { flags, portFile, address } = LAUNCH[family]({ profile, prefs, headless })
  fs.rmSync(path.join(profile, portFile), { force: true })
  const child = start(executable(family), [...flags, ...args, ...urls], { env: environment(home, env) })
  const [port, route] = address(await until(family, () => readIfThere(path.join(profile, portFile))))
  const stop = () => { child.killAll(); return child.exited }
  return { family, home, profile, port: Number(port), url: `ws://127.0.0.1:${port}${route}`, pid: child.pid, exited: child.exited, stop }
}
