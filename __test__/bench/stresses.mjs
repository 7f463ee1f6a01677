// Pages and starts that each stress one part: a React application, frames, requests, a cold launch and discovery.
import path from 'node:path'
import { buildSync } from 'esbuild'
import { uid } from '../support/agent.mjs'
import { families } from '../support/browsers.mjs'
import { bin, cli, scratch } from '../support/lab.mjs'
import { Mcp } from './mcp.mjs'
import { times } from './pages.mjs'
import { printTable, repeat } from './rig.mjs'

export const bundles = scratch()
buildSync({ entryPoints: [path.join(import.meta.dirname, '../libraries/mui.jsx')], outdir: bundles, bundle: true, minify: true, jsx: 'automatic' })

async function started(env, command = [process.execPath, bin]) {
  const server = new Mcp(command, env)
  await server.start()
  return server
}
const end = (server) => cli(server.home, ['stop']).then(() => server.stop())

async function ofFamily(family, site) {
  const env = { BIDI_MODE: 'launch', BIDI_BROWSER: family }
  const time = async (job, runs = 5) => (await repeat(runs, job)).ms
  const figures = {}
  figures['cold launch to the first page'] = await time(async () => {
    const server = await started(env)
    const begin = performance.now()
    await server.call('page', { action: 'navigate', url: site.page('Hello') })
    const ms = performance.now() - begin
    await end(server)
    return { ms }
  }, 3)

  const busy = site.page(`<p>Busy</p>${times(200, (index) => `<img src="/data?${index}">`)}`)
  for (const toolset of ['core', 'network']) {
    const server = await started({ ...env, BIDI_TOOLSET: toolset })
    const visit = (url, wait) => server.call('page', { action: 'navigate', url, wait })
    figures[`load with 200 requests, ${toolset} toolset`] = await time((run) => visit(`${busy}?${run}`, 'load'), 9)
    if (toolset === 'core') {
      let page
      const react = site.page('<main></main><script src=/mui.js></script>')
      figures['React form: open'] = await time(async () => { page = await visit(react) })
      figures['React form: fill a field'] = await time((run) => server.call('interact', { action: 'fill', uid: uid(page, 'Name'), value: `Name ${run}` }))
      const framed = site.page(times(50, () => `<iframe width=110 height=60 src="${site.page('<button onclick="this.textContent += 1">Count</button>')}"></iframe>`))
      figures['50 frames: open'] = await time(async () => { page = await visit(framed, 'load') })
      figures['50 frames: click in one'] = await time(() => server.call('interact', { action: 'click', uid: uid(page, 'Count') }))
      figures['50 frames: snapshot'] = await time(() => server.call('page', { action: 'snapshot' }))
    }
    await end(server)
  }
  return figures
}

/** In namespaces of its own, so that discovery meets no browser and no port of this machine. */
async function discovery(processes) {
  const script = `for i in $(seq ${processes}); do sleep 60 >/dev/null & done; exec "$@"`
  const server = await started({}, ['unshare', '-rpnf', '--kill-child', '--mount-proc', 'sh', '-c', script, 'sh', process.execPath, bin])
  const { ms } = await repeat(5, () => server.call('browser', { action: 'profiles' }))
  server.child.killAll()
  return ms
}

export async function measureStresses(site) {
  const columns = []
  for (const family of families) columns.push(await ofFamily(family, site))
  const found = await discovery(1000)
  const rows = Object.keys(columns[0]).map((name) => [name, ...columns.map((column) => column[name])])
  printTable(['', ...families], [...rows, ['discovery among 1,000 processes', ...families.map(() => found)]])
}
