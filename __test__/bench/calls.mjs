// The calls that the wide benchmark times, in rounds that leave the page as they found it.
import path from 'node:path'
import { uid } from '../support/agent.mjs'

export const CONTROLS = `<button onclick="out.textContent = 'Clicks: ' + ++window.n">Add one</button>
  <button onclick="out.textContent = confirm('Sure?') + ' ' + ++window.n">Ask</button>
  <button onclick="fetch('/data').then(() => tick())">Load</button>
  <button onmouseover="out.textContent = 'Over ' + ++window.n">Tip</button>
  <input aria-label=Note onkeydown="if (event.key === 'F2') out.textContent = 'Key ' + ++window.n"> <input type=checkbox aria-label=Agree>
  <select aria-label=Size><option>S<option>M</select> <input type=file aria-label=File onchange="out.textContent = 'File ' + ++window.n; this.value = ''">
  <span role=button draggable=true ondragstart="event.dataTransfer.setData('text', 'x')">Parcel</span>
  <span role=button ondragover="event.preventDefault()" ondrop="event.preventDefault(); out.textContent = 'Drop ' + ++window.n">Tray</span>
  <p id=out>Empty</p><div style="height: 1000px"></div><script src=/app.js></script>`

export const routes = {
  '/data': 'data',
  '/app.js': (_, response) => response.writeHead(200, { 'content-type': 'text/javascript' })
    .end('var n = 0\nfunction tick() {\n  out.textContent = `Tick ${++n}`\n  console.log(n)\n}\n'),
}

const each = async (time, tool, actions) => { for (const action of actions) await time(`${tool}.${action}`) }

/** By the toolset that they need. `time(name, args, label)` makes a call; a null label leaves it untimed. */
export const rounds = {
  core: [
    async function navigation(time, { url, run }) {
      await time('page.navigate', { url: `${url}?${run}` })
      await each(time, 'page', ['back', 'forward', 'reload'])
    },
    async function page(time, { run, size }) {
      await each(time, 'page', ['snapshot', 'content', 'forms', 'screenshot'])
      await time('page.snapshot', { maxChars: 8_000_000 }, 'page.snapshot, whole')
      await time('page.find', { text: 'harbour council' })
      await time('page.wait', { text: 'Add one' })
      await time('page.resize', { width: 1280, height: 700 + run })
      // Printing the largest page takes a browser about a minute.
      if (run === 0 && size !== '10×') await time('page.pdf')
    },
    async function interact(time, { page, run, extension }) {
      const act = (action, name, more) => time(`interact.${action}`, { uid: uid(page, name), ...more })
      await act('click', 'Add one')
      await time('interact.click', { text: 'Add one' }, 'interact.click, by text')
      await act('hover', 'Tip')
      await act('fill', 'Note', { value: 'Some words' })
      await act('type', 'Note', { value: ' more' })
      await act('press', 'Note', { value: 'F2' })
      await act('clear', 'Note')
      await act('select', 'Size', { value: run % 2 ? 'S' : 'M' })
      await act('check', 'Agree', { checked: run % 2 === 0 })
      await act('upload', 'File', { files: [path.join(extension, 'manifest.json')] })
      await act('drag', 'Parcel', { to: uid(page, 'Tray') })
      await time('interact.batch', { steps: [{ action: 'fill', uid: uid(page, 'Note'), value: 'Again' }, { action: 'click', uid: uid(page, 'Add one') }] })
      await time('interact.click', { uid: uid(page, 'Ask') }, null)
      await time('page.dialog', { accept: true })
      for (const direction of ['down', 'up']) await time('interact.scroll', { direction })
    },
    async function script(time) {
      await time('script.evaluate', { expression: 'document.title' })
      await each(time, 'console', ['list', 'clear'])
      await each(time, 'observe', ['status', 'events', 'downloads'])
    },
    async function tabs(time) {
      const [context] = /^t\d+/m.exec(await time('tabs.info'))
      await each(time, 'tabs', ['list', 'new', 'close'])
      await time('tabs.select', { context })
      await time('tabs.activate')
    },
    async function context(time) {
      const [userContext] = /[\da-f]{8}[\da-f-]{24,}/i.exec(await time('context.new'))
      await time('context.list')
      await time('context.tabs-in', { userContext })
      await time('context.remove', { userContext, confirm: true })
    },
    async function browser(time) {
      await time('ping.status')
      await each(time, 'browser', ['status', 'version', 'connect', 'pool'])
      await time('cleanup.reset')
    },
  ],
  devtools: [
    async function network(time, { page }) {
      await time('interact.click', { uid: uid(page, 'Load') }, null)
      await time('network.wait', { urlPattern: '/data' })
      await time('network.detail', { id: /^r\d+/m.exec(await time('network.list', { urlPattern: '/data' }))[0] })
      await time('network.mock', { urlPattern: '/mocked', body: 'x' })
      await time('network.block', { urlPattern: '/blocked' })
      await time('network.auth', { username: 'me', password: 'not a secret' })
      await each(time, 'network', ['unmock', 'cache', 'har'])
    },
    async function storage(time) {
      await time('storage.set', { name: 'a', value: 'b' })
      await time('storage.list')
      await time('storage.load', { path: /\/\S+\.json/.exec(await time('storage.save'))[0] })
      await time('storage.delete', { name: 'a' })
      await time('storage.clear', { area: 'local' })
    },
    async function emulate(time) {
      await time('emulate.set', { timezone: 'Asia/Tokyo' })
      await time('emulate.reset')
    },
    async function devtools(time, { page }) {
      await each(time, 'devtools', ['vitals', 'realms', 'scripts'])
      await time('devtools.preloadAdd', { expression: '1' })
      await time('devtools.preloadRemove')
      await time('devtools.source', { url: 'app.js' })
      await time('devtools.logpoint', { url: 'app.js', line: 1, expression: 'n' })
      await time('devtools.breakpoint', { url: 'app.js', line: 3 })
      await time('interact.click', { uid: uid(page, 'Load') }, null).catch(() => {})
      await time('devtools.paused', { timeout: 5000 })
      await each(time, 'devtools', ['step', 'resume', 'unbreak'])
    },
    async function recorders(time) {
      await each(time, 'devtools', ['profileStart', 'profileStop', 'screencastStart', 'screencastStop'])
    },
    async function extensions(time, { extension }) {
      await time('extensions.list')
      const [id] = /\S+@\S+|\b[a-p]{32}\b/.exec(await time('extensions.install', { path: extension }))
      await time('extensions.uninstall', { id })
    },
  ],
}
