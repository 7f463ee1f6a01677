// Finds and loads the native core for this machine.
'use strict'

const fs = require('node:fs')
const path = require('node:path')

/**
 * @typedef {object} Addon
 * @property {(node: string, bin: string) => void} locate
 * @property {(args: string[]) => Promise<number>} main
 * @property {() => void} stop
 * @property {() => string} catalog
 * @property {new (settings: string) => Session} Session
 *
 * @typedef {object} Session
 * @property {(tool: string, args: string) => { run(): Promise<string>, cancel(): void }} prepare
 * @property {() => { send(message: string): Promise<void>, receive(): Promise<string | null>, close(): void }} serve
 * @property {() => Promise<void>} close
 */

/** The name of this machine's folder under npm/, which also ends the name of its package. */
function platform() {
  const name = `${process.platform}-${process.arch}`
  if (process.platform === 'win32') return `${name}-msvc`
  if (process.platform !== 'linux') return name
  return `${name}-${fs.readFileSync('/proc/self/maps', 'latin1').includes('/ld-musl-') ? 'musl' : 'gnu'}`
}

/** Where a build from source puts the core. */
const built = (target = platform()) => path.join(__dirname, '..', target, `bidi-browser-mcp.${target}.node`)

/** @returns {Addon} */
function load() {
  const [major, minor] = process.versions.node.split('.').map(Number)
  if (major < 20 || (major === 20 && minor < 19)) {
    throw new Error(`bidi-browser-mcp needs Node 20.19 or later, and ${process.execPath} is ${process.version}. Start it with a newer Node.`)
  }
  const target = platform()
  const name = `bidi-browser-mcp-${target}`
  /** @type {Addon} */
  let addon
  try {
    addon = require(fs.existsSync(built(target)) ? built(target) : name)
  } catch (cause) {
    const reason = /** @type {Error} */ (cause).message.split('\n')[0]
    throw new Error(`MISSING_DEPENDENCY: The package ${name} did not load (${reason}). Install bidi-browser-mcp on this machine with its optional dependencies, or run \`npm run build\` in a checkout.`, { cause })
  }
  addon.locate(process.execPath, path.join(__dirname, '..', '..', 'bin', 'bidi-browser-mcp.js'))
  return addon
}

module.exports = { built, load, platform }
