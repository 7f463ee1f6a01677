// Installs what is missing, builds, and runs every test. Arguments name the end-to-end files to run alone.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { ensure } from './browsers.mjs'

const run = (command, ...args) => execFileSync(command, args, { stdio: 'inherit' })
const chosen = process.argv.slice(2)
const all = fs.readdirSync('__test__').filter((file) => file.endsWith('.test.mjs')).map((file) => `__test__/${file}`)

ensure(['firefox', 'chromium', 'chromedriver', 'geckodriver'])
run(process.execPath, process.env.npm_execpath, 'install', '--ignore-scripts', '--no-save')
run(process.execPath, 'npm/scripts/build.mjs', '--debug')
if (chosen.length === 0) run('cargo', 'test', '--locked', '--quiet')
run(process.execPath, '--test', '--test-concurrency=2', '--test-timeout=300000', '--test-reporter=spec', ...(chosen.length ? chosen : all))
