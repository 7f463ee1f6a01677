// An npm registry on loopback that holds the packages as a release would publish them.
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { platform } from '../../npm/lib/addon.js'
import { environment, root, scratch } from './lab.mjs'
import { serve } from './site.mjs'

export function stage() {
  const folder = scratch()
  execFileSync(process.execPath, [path.join(root, 'npm/scripts/stage.mjs'), folder, 'example/bidi-browser-mcp'])
  return folder
}

/** Packs the package in `folder` as it stands, and returns the tarball's path. */
export function pack(folder) {
  const home = scratch()
  execFileSync('npm', ['pack', '--ignore-scripts', '--pack-destination', home], { cwd: folder, env: packageManagerEnvironment(home), stdio: 'pipe' })
  return path.join(home, fs.readdirSync(home).find((file) => file.endsWith('.tgz')))
}

/** Keeps npm and pnpm inside `home`, and away from any registry but the one given. */
export function packageManagerEnvironment(home, registry) {
  const inherited = Object.keys(process.env).filter((name) => /^npm_/i.test(name)).map((name) => [name, undefined])
  return environment(home, {
    ...Object.fromEntries(inherited),
    ...(registry ? { npm_config_registry: registry } : { npm_config_offline: 'true' }),
    npm_config_prefix: home, npm_config_audit: 'false', npm_config_update_notifier: 'false',
    PNPM_HOME: path.join(home, 'bin'), PATH: `${path.join(home, 'bin')}${path.delimiter}${process.env.PATH}`,
  })
}

export async function startRegistry(staged) {
  const registry = await serve()
  for (const folder of ['root', platform()].map((part) => path.join(staged, part))) {
    const manifest = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'))
    const bytes = fs.readFileSync(pack(folder))
    const route = `/${manifest.name}/-/${manifest.name}-${manifest.version}.tgz`
    const dist = { tarball: registry.other + route, integrity: `sha512-${createHash('sha512').update(bytes).digest('base64')}` }
    const index = { name: manifest.name, 'dist-tags': { latest: manifest.version }, versions: { [manifest.version]: { ...manifest, dist } } }
    registry.routes[route] = (_, response) => response.end(bytes)
    registry.routes[`/${manifest.name}`] = (_, response) => response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(index))
  }
  return registry
}
