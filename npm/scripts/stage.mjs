// Lays out what a release publishes: `node npm/scripts/stage.mjs FOLDER OWNER/REPOSITORY`.
//
// FOLDER gets `root` and a folder for each platform whose addon is built, both for npm; `server.json` for the MCP
// registry; and `bundle` for `mcpb pack`. With `--complete`, a platform without an addon is an error.
import fs from 'node:fs'
import path from 'node:path'
import { parseArgs } from 'node:util'
import { built } from '../lib/addon.js'

const { values, positionals: [out, repository] } = parseArgs({ allowPositionals: true, options: { complete: { type: 'boolean' } } })
if (!repository?.includes('/')) throw new Error('usage: stage.mjs FOLDER OWNER/REPOSITORY [--complete]')

const root = path.join(import.meta.dirname, '..', '..')
const read = (file) => JSON.parse(fs.readFileSync(path.join(root, file), 'utf8'))
const copy = (from, to) => fs.cpSync(path.resolve(root, from), path.join(out, to), { recursive: true })
const write = (file, json) => fs.writeFileSync(path.join(out, file), `${JSON.stringify(json, null, 2)}\n`)

const { scripts: _scripts, devDependencies: _tools, files: _files, ...manifest } = read('package.json')
const { name, version, description, license } = manifest
const url = `https://github.com/${repository}`
const source = { repository: { type: 'git', url: `git+${url}.git` } }
const mcpName = `io.github.${repository.split('/')[0]}/${name}`
const platforms = fs.readdirSync(path.join(root, 'npm')).filter((folder) => fs.existsSync(path.join(root, 'npm', folder, 'package.json')))

for (const part of ['bin', 'npm/lib', 'README.md', 'CHANGELOG.md', 'LICENSE']) copy(part, `root/${part}`)
write('root/package.json', { ...manifest, ...source, mcpName, optionalDependencies: Object.fromEntries(platforms.map((it) => [`${name}-${it}`, version])) })
copy(path.resolve(out, 'root'), 'bundle')
copy('npm/bundle/launch.sh', 'bundle/launch.sh')

for (const platform of platforms) {
  if (!fs.existsSync(built(platform))) {
    if (values.complete) throw new Error(`${built(platform)} is missing`)
    continue
  }
  const own = read(`npm/${platform}/package.json`)
  copy(built(platform), `${platform}/${own.main}`)
  copy('LICENSE', `${platform}/LICENSE`)
  write(`${platform}/package.json`, { ...own, version, ...source })
  copy(built(platform), `bundle/npm/${platform}/${own.main}`)
}

write('bundle/manifest.json', { ...read('npm/bundle/manifest.json'), name, version, description, license })
write('server.json', {
  $schema: 'https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json',
  name: mcpName,
  description,
  version,
  repository: { url, source: 'github' },
  packages: [{ registryType: 'npm', identifier: name, version, transport: { type: 'stdio' } }],
})
