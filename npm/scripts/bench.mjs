// Installs the pinned peers beside the benchmark, makes a release build, and runs the benchmark that is named.
import { prepareCheckout, run } from './prepare-checkout.mjs'

const [name, ...args] = process.argv.slice(2)
prepareCheckout(['firefox', 'chromium', 'geckodriver'], { release: true })
run(process.execPath, process.env.npm_execpath, 'install', '--ignore-scripts', '--no-save', '--prefix', '__test__/bench')
run(process.execPath, `__test__/bench/${name}.mjs`, ...args)
