// Finds the browsers that the demo and the tests need, and installs missing ones where that needs no prompt.
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'

const PLACES = {
  firefox: ['firefox-esr', 'firefox', '/Applications/Firefox.app/Contents/MacOS/firefox', 'C:/Program Files/Mozilla Firefox/firefox.exe'],
  chromium: ['chromium', 'chromium-browser', 'google-chrome', '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome', 'C:/Program Files/Google/Chrome/Application/chrome.exe'],
}

/** Where a program goes that the system's package manager lacks. */
const OWN = path.join(import.meta.dirname, '..', '..', 'target', 'tools')

/** Each package manager: its install command, and its package for each program. */
const MANAGERS = {
  'apt-get': {
    install: 'apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq',
    packages: { firefox: 'firefox-esr', chromedriver: 'chromium-driver', Xvfb: 'xvfb', ip: 'iproute2' },
  },
  dnf: { install: 'dnf install -y', packages: { Xvfb: 'xorg-x11-server-Xvfb', ip: 'iproute' } },
  pacman: { install: 'pacman -S --noconfirm --needed', packages: { chromedriver: 'chromium', Xvfb: 'xorg-server-xvfb', ip: 'iproute2' } },
  brew: { install: 'brew install', packages: { chromium: 'google-chrome' }, asUser: true },
}

/** The path of a program. `FIREFOX=…` in the environment chooses another `firefox`, and so on. */
export function find(program) {
  const folders = [...(process.env.PATH ?? '').split(path.delimiter), path.join(OWN, 'bin')]
  const places = (PLACES[program] ?? [program]).flatMap((place) => folders.map((folder) => path.resolve(folder, place)))
  return process.env[program.toUpperCase()] || places.find((place) => fs.existsSync(place))
}

/** Makes sure that `programs` are there, or exits with the one command to run. */
export function ensure(programs) {
  if (programs.includes('geckodriver')) ensureGeckodriver()
  const missing = programs.filter((program) => !find(program))
  if (missing.length === 0) return
  const manager = Object.entries(MANAGERS).find(([name]) => find(name))?.[1]
  const command = manager && `${manager.install} ${missing.map((program) => manager.packages[program] ?? program).join(' ')}`
  const prefix = manager?.asUser || process.getuid?.() === 0 ? [] : ['sudo', '-n']
  const [file, ...args] = [...prefix, 'sh', '-c', command]
  if (command && spawnSync(file, args, { stdio: ['ignore', 'ignore', 'inherit'] }).status === 0) return
  console.error(`Missing: ${missing.join(', ')}. ${command ? `Run: ${prefix.length ? `sudo sh -c '${command}'` : command}` : 'Install them and run this again.'}`)
  process.exit(1)
}

/** Debian has no geckodriver. conda-forge's takes seconds where micromamba is installed; a build takes minutes. */
function ensureGeckodriver() {
  const ways = [
    ['micromamba', 'create', '--quiet', '--yes', '--prefix', OWN, '--channel', 'conda-forge', 'geckodriver'],
    ['cargo', 'install', '--quiet', '--debug', '--root', OWN, 'geckodriver'],
  ]
  if (find('geckodriver') || ways.some(([file, ...args]) => spawnSync(file, args, { stdio: 'inherit' }).status === 0)) return
  console.error('Missing: geckodriver. Run: cargo install geckodriver')
  process.exit(1)
}
