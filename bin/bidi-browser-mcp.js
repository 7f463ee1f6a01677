#!/usr/bin/env node
// CommonJS, and no use of process.stdin or process.stdout: either would make them non-blocking under the Rust core.
'use strict'

/** @type {import('../npm/lib/addon').Addon} */
let addon
try {
  addon = require('../npm/lib/addon').load()
} catch (error) {
  console.error(/** @type {Error} */ (error).message)
  process.exit(1)
}
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => addon.stop())
addon.main(process.argv.slice(2)).then((code) => process.exit(code))
