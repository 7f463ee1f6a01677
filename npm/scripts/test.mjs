// Installs what is missing, builds, and runs every test. Arguments name the end-to-end files to run alone.
import fs from 'node:fs'
import { prepareCheckout, run } from './prepare-checkout.mjs'

const chosen = process.argv.slice(2)
const all = fs.readdirSync('__test__').filter((file) => file.endsWith('.test.mjs')).map((file) => `__test__/${file}`)

prepareCheckout(['firefox', 'chromium', 'chromedriver', 'geckodriver', 'Xvfb', 'xdotool', 'zenity', 'ip'])
if (chosen.length === 0) run('cargo', 'test', '--locked', '--quiet')
run(process.execPath, '--test', '--test-concurrency=2', '--test-timeout=300000', '--test-reporter=spec', ...(chosen.length ? chosen : all))
