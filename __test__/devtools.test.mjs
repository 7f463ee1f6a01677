// devtools and extensions.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { it } from 'node:test'
import { gate } from './support/cues.mjs'
import { OPEN, quoted, savedFile, script, selectTab, value } from './support/developer.mjs'
import { scratch, until } from './support/lab.mjs'
import { scenario } from './support/scenario.mjs'

const [root, output] = [scratch(), scratch()]
const CART = [
  'function price(item) {',
  '  const cents = item.euros * 100',
  '  return cents',
  '}',
  '',
  'function total() {',
  "  const cart = { euros: 3, password: 'SECRET' }",
  '  const sum = price(cart)',
  '  window.totals = (window.totals ?? 0) + 1',
  '  return sum',
  '}',
  'function burn() { let n = 0; for (const end = Date.now() + 300; Date.now() < end;) for (let i = 0; i < 1e5; i++) n += i % 7; return n }',
]

scenario('devtools', (lab) => {
  const shop = () => {
    lab.site.routes['/cart.js'] = script(...CART)
    return lab.site.page('<p>page<script src=/cart.js></script><h1>Shop</h1><button onclick="total()">Total</button>')
  }
  const trigger = async (agent) => {
    const cue = gate(lab.site)
    await value(agent, `void fetch('${cue.url}').then(total)`)
    await cue.open()
    return agent.ok('devtools', 'paused', { timeout: 25_000 })
  }
  const inDownloads = () => fs.readdirSync(lab.browser.home, { recursive: true }).filter((name) => /\b(profile|screencast)-[\w-]+\.(json|webm)$/.test(name))
  /** Whether this browser has the feature. Where it has not, the error must name one that has. */
  const offers = async (action, args) => {
    const { text, isError } = await lab.call('devtools', { action, ...args })
    if (isError) assert.match(text, /^UNSUPPORTED: .*Use Firefox 157/)
    return !isError
  }

  it('shows scripts and their source', async () => {
    await lab.ok('page', 'navigate', { url: shop() })
    assert.ok(quoted(await lab.ok('devtools', 'scripts')).includes(`${lab.site.origin}/cart.js`))
    assert.deepEqual(quoted(await lab.ok('devtools', 'source', { url: 'cart.js', line: 7 })).slice(0, 2), ["7   const cart = { euros: 3, password: '•••' }", '8   const sum = price(cart)'])
    await lab.fails('INVALID_ARGUMENT', 'devtools', 'source', { url: 'nowhere.js' })
    assert.equal(await value(lab, 'debugger; 1'), 1)
  })

  it('pauses, shows variables, steps and resumes', async () => {
    await lab.ok('page', 'navigate', { url: shop() })
    for (const line of [0, 5, 99]) await lab.fails('INVALID_ARGUMENT', 'devtools', 'breakpoint', { url: 'cart.js', line })
    const [id] = /^b\d+/.exec(await lab.ok('devtools', 'breakpoint', { url: 'cart.js', line: 8 }))
    assert.match(await trigger(lab), /^at total \/cart\.js:8\n(.*\n)* {2}cart = \{"euros":3,"password":"•••"\}$/m)
    assert.equal(await value(lab, 'cart.euros * 2'), 6)
    assert.match(await lab.fails('TAB_BUSY', 'page', 'snapshot'), /breakpoint/)
    assert.match(await lab.ok('devtools', 'step', { direction: 'into' }), /^at price \/cart\.js:2\n[^]*^at total /m)
    assert.match(await lab.ok('devtools', 'step'), /^at price \/cart\.js:3\n(.*\n)* {2}cents = 300$/m)
    assert.match(quoted(await lab.ok('devtools', 'step', { direction: 'out' }))[0], /^at total /)
    assert.equal(await lab.ok('devtools', 'resume'), 'running')
    await lab.fails('INVALID_ARGUMENT', 'devtools', 'resume')

    assert.match((await lab.call('interact', { action: 'click', text: 'Total' })).text, /stopped at a breakpoint/)
    await lab.fails('INVALID_ARGUMENT', 'devtools', 'unbreak', { id: 'b99' })
    await lab.ok('devtools', 'unbreak', { id })
    assert.equal(await value(lab, 'total(); totals'), 3)
  })

  it('logs at a logpoint without stopping, after a reload too', async () => {
    await lab.ok('page', 'navigate', { url: shop() })
    await lab.fails('SCRIPT_ERROR', 'devtools', 'logpoint', { url: 'cart.js', line: 3, expression: '1), (2' })
    await lab.ok('devtools', 'logpoint', { url: 'cart.js', line: 3, expression: '{ cents }' })
    await lab.ok('page', 'reload')
    assert.equal(await value(lab, 'total() + total()'), 600)
    await until('both lines', async () => (await lab.ok('console', 'list')).includes('info: logpoint: {"cents":300} (×2)'))
    await lab.ok('devtools', 'unbreak')
  })

  it('leaves no page paused when its agent is killed', async () => {
    const [url, doomed] = [shop(), await lab.another()]
    await doomed.ok('tabs', 'new', { url })
    await doomed.ok('devtools', 'breakpoint', { url: 'cart.js', line: 2 })
    assert.match(await trigger(doomed), /^paused/)
    doomed.child.kill('SIGKILL')
    const next = await lab.another()
    await selectTab(next, url)
    await until('the page to go on', async () => (await next.call('script', { expression: 'window.totals' })).text.includes('\n1\n'))
    assert.equal(await value(next, 'total()'), 300)
    await next.ok('tabs', 'close')
  })

  it('names the hottest function, and saves the profile in our folder', async () => {
    await lab.ok('page', 'navigate', { url: shop() })
    await lab.fails('INVALID_ARGUMENT', 'devtools', 'profileStop')
    if (!await offers('profileStart')) return assert.equal(lab.family, 'firefox')
    await value(lab, 'burn()')
    const report = await lab.ok('devtools', 'profileStop')
    assert.match(quoted(report)[0], /^\d{2,} ms burn \S+\/cart\.js:12$/)
    const { nodes, samples, timeDeltas } = JSON.parse(fs.readFileSync(savedFile(report), 'utf8'))
    assert.ok(samples.length === timeDeltas.length && samples.every((id) => nodes.some((node) => node.id === id)))
    assert.deepEqual(inDownloads(), [])
  })

  it('records a screencast that ends by itself', async () => {
    await lab.open('<h1 id=h></h1><script>setInterval(() => { h.textContent = Date.now() }, 30)</script>')
    await lab.fails('INVALID_ARGUMENT', 'devtools', 'screencastStart', { seconds: 301 })
    if (!await offers('screencastStart', { seconds: 2 })) return
    await until('the video to be saved', () => fs.readdirSync(output).some((name) => name.endsWith('.webm')))
    assert.deepEqual(inDownloads(), [])
    assert.equal(fs.readFileSync(savedFile(await lab.ok('devtools', 'screencastStop'))).readUint32BE(), 0x1a45dfa3)
  })

  it('reports vitals', async () => {
    await lab.open((_, response) => setTimeout(() => response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>Late</h1>'), 150))
    const vitals = await until('a paint', async () => /TTFB (\d+) ms, FCP (\d+) ms, LCP (\d+) ms.*CLS (.*)/.exec(await lab.ok('devtools', 'vitals')))
    assert.ok(vitals[1] >= 140 && Number(vitals[2]) >= vitals[1], vitals[0])
    assert.equal(vitals[4], lab.family === 'chromium' ? '0.000' : 'is measured only by Chromium')
  })

  it("runs preload scripts before the page's own, and lists realms", async () => {
    await lab.fails('SCRIPT_ERROR', 'devtools', 'preloadAdd', { expression: '}); alert(1); ({' })
    const [id] = /^p\d+/.exec(await lab.ok('devtools', 'preloadAdd', { expression: '() => { window.a = 1 }' }))
    await lab.ok('devtools', 'preloadAdd', { expression: 'const two = 2; window.b = two // set' })
    const url = lab.site.page(`<p>page<script>seen = [window.a, window.b].join()</script><iframe src="${lab.site.page('', lab.site.other)}"></iframe>`)
    const seen = () => lab.ok('page', 'navigate', { url, wait: 'load' }).then(() => value(lab, 'seen'))
    assert.equal(await seen(), '1,2')
    assert.deepEqual(quoted(await lab.ok('devtools', 'realms')).map((line) => line.split(' ', 2).join(' ')), [`window ${lab.site.origin}`, `frame ${lab.site.other}`])
    await lab.ok('devtools', 'preloadRemove', { id })
    assert.equal(await seen(), ',2')
    await lab.ok('devtools', 'preloadRemove')
    assert.equal(await seen(), ',')
  })

  it('installs extensions from under the root alone, until they are removed or the agent goes', async () => {
    const write = (folder) => {
      fs.mkdirSync(folder, { recursive: true })
      const scripts = [{ matches: ['http://localhost/*'], js: ['mark.js'], run_at: 'document_start' }]
      fs.writeFileSync(path.join(folder, 'manifest.json'), JSON.stringify({ manifest_version: 3, name: 'Marker', version: '1.2', content_scripts: scripts }))
      fs.writeFileSync(path.join(folder, 'mark.js'), "document.documentElement.lang = 'marked'")
      return folder
    }
    const [good, outside, linking] = [write(path.join(root, lab.family)), write(scratch()), write(path.join(root, `${lab.family}-linking`))]
    fs.symlinkSync(outside, path.join(linking, 'out'))
    const agent = await lab.another({ BIDI_ALLOW_EXTENSION_INSTALL: '1', BIDI_EXTENSION_ROOT: root })
    for (const refused of [outside, linking, path.join(linking, 'out'), `../${path.basename(outside)}`]) {
      await agent.fails('NOT_PERMITTED', 'extensions', 'install', { path: refused })
    }
    await agent.fails('EXTENSION_ERROR', 'extensions', 'install', { path: fs.mkdtempSync(path.join(root, 'empty')) })
    const marked = (wanted) => until(`marked to be ${wanted}`, async () => {
      await lab.open('<p>page')
      return await value(lab, "document.documentElement.lang === 'marked'") === wanted
    })
    const [id] = quoted(await agent.ok('extensions', 'install', { path: lab.family }))[0].split(' ')
    assert.deepEqual(quoted(await agent.ok('extensions', 'list')), [`${id} "Marker 1.2" temporary`])
    await marked(true)
    await agent.fails('NOT_PERMITTED', 'extensions', 'uninstall', { id: 'someone@else' })
    await agent.ok('extensions', 'uninstall', { id })
    await marked(false)
    await agent.ok('extensions', 'install', { path: good })
    await marked(true)
    agent.child.kill('SIGKILL')
    await marked(false)
  })
}, { env: { ...OPEN, BIDI_TEMP_DIR: output }, browser: ({ family }) => ({ args: family === 'chromium' ? ['--enable-unsafe-extension-debugging'] : [] }) })
