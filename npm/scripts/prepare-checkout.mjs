// Gets a fresh checkout ready to run: browsers, dev dependencies and a build.
import { spawnSync } from 'node:child_process'
import { ensure } from './browsers.mjs'

/** Runs a command in sight, and exits if it fails. */
export function run(command, ...args) {
  if (spawnSync(command, args, { stdio: 'inherit' }).status !== 0) process.exit(1)
}

export function prepareCheckout(programs, { release = false } = {}) {
  ensure(programs)
  run(process.execPath, process.env.npm_execpath, 'install', '--ignore-scripts', '--no-save')
  run(process.execPath, 'npm/scripts/build.mjs', ...(release ? [] : ['--debug']))
}
