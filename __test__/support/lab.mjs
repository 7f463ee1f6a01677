// Scratch folders, waiting, and processes that end with the run.
import { spawn } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

export const root = path.join(import.meta.dirname, '..', '..')
export const bin = path.join(root, 'bin', 'bidi-browser-mcp.js')

const folders = []
const running = new Set()
process.on('exit', () => {
  running.forEach((child) => child.killAll())
  for (const folder of folders) fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
})
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1))

export function scratch() {
  folders.push(fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'bidi-test-'))))
  return folders.at(-1)
}

export const readIfThere = (file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '')

/** Polls `check` until it gives something truthy, and returns that. */
export async function until(what, check, ms = 60_000) {
  for (const end = Date.now() + ms; Date.now() < end; await sleep(25)) {
    const value = await check()
    if (value) return value
  }
  throw new Error(`timed out waiting for ${what}`)
}

/** An environment with its own home, and none of the user's settings or display. */
export function environment(home, extra = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(XDG_|BIDI_|MOZ_|DBUS_|NODE_TEST|DISPLAY$|WAYLAND_DISPLAY$)/.test(name))
  const folders = { HOME: home, USERPROFILE: home, APPDATA: home, LOCALAPPDATA: home, XDG_RUNTIME_DIR: home }
  return { ...Object.fromEntries(inherited), ...folders, ...extra }
}

/** Makes that environment this process's own, for the Node API reads it. */
export function inhabit(home, extra) {
  const own = environment(home, extra)
  for (const name of Object.keys(process.env)) if (!(name in own)) delete process.env[name]
  Object.assign(process.env, own)
}

/** Spawns a process in a group of its own. `killAll` ends the group, and `exited` gives `{ code, signal }`. */
export function start(command, args, options) {
  const child = spawn(command, args, { stdio: 'ignore', detached: true, ...options })
  child.exited = new Promise((resolve) => child.on('exit', (code, signal) => resolve({ code, signal })))
  child.exited.then(() => running.delete(child))
  child.killAll = () => {
    try { process.kill(process.platform === 'win32' ? child.pid : -child.pid, 'SIGKILL') } catch { /* it has gone */ }
  }
  running.add(child)
  return child
}

/** Runs the bin to its end, with `home` as its home. */
export async function cli(home, args, env = {}) {
  const child = start(process.execPath, [bin, ...args], { cwd: home, env: environment(home, env), stdio: ['ignore', 'pipe', 'pipe'] })
  const [stdout, stderr] = await Promise.all([child.stdout, child.stderr].map(async (stream) => Buffer.concat(await stream.toArray()).toString()))
  return { ...await child.exited, stdout, stderr }
}
