// Builds the addon for this machine and puts it where the loader looks. `--debug` builds faster and runs slower.
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { built } from '../lib/addon.js'

const root = path.join(import.meta.dirname, '..', '..')
const profile = process.argv.includes('--debug') ? 'dev' : 'release'
const { status, stdout, error } = spawnSync('cargo', ['build', '--locked', '--profile', profile, '--message-format=json-render-diagnostics'], {
  cwd: root, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'], maxBuffer: 1 << 26,
})
if (error) console.error('Building needs Rust, and cargo did not start. Install it from https://rustup.rs and run this again.')
if (status !== 0) process.exit(1)
const library = stdout.trim().split('\n').map((line) => JSON.parse(line))
  .findLast((message) => message.target?.kind.includes('cdylib')).filenames[0]

// A running broker has the old file mapped, so it is replaced, never written over.
fs.mkdirSync(path.dirname(built()), { recursive: true })
fs.copyFileSync(library, `${built()}.new`)
fs.renameSync(`${built()}.new`, built())
