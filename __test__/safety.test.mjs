import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { afterEach, before, test } from 'node:test'
import { uid } from './support/agent.mjs'
import { tabOf } from './support/developer.mjs'
import { readIfThere, scratch, until } from './support/lab.mjs'
import { scenario } from './support/scenario.mjs'

const MARKER = 'CANARY4471'
const SECRET = 'hunter2-SECRET9083'
const CARD = '4242424242424242'
const stateFile = (agent, name) => path.join(agent.home, '.local/state/bidi-browser-mcp', name)

/** Every action that reads, on one tab. */
const reads = (context) => [
  ...['interactive', 'controls', 'text'].map((mode) => ['page', { action: 'snapshot', mode, context }]),
  ['page', { action: 'content', context }],
  ['page', { action: 'find', text: 'a', context }],
  ['page', { action: 'forms', values: true, context }],
  ['page', { action: 'wait', text: 'never there', timeout: 50, context }],
  ['page', { action: 'wait', url: 'never there', timeout: 50, context }],
  ['interact', { action: 'click', text: 'never there', context }],
  ['interact', { action: 'hover', selector: 'iframe, input', context }],
  ['console', { action: 'list', context }],
  ['tabs', { action: 'info', context }],
  ['tabs', { action: 'list' }],
  ['context', { action: 'list' }],
  ['context', { action: 'tabs-in', userContext: 'default' }],
  ['spaces', { action: 'tabs' }],
  ['observe', { action: 'events', limit: 500 }],
  ['observe', { action: 'downloads' }],
  ['browser', { action: 'pool' }],
  ['browser', { action: 'status' }],
]

scenario('safety', (lab) => {
  before(() => {
    lab.config = path.join(lab.agent.home, '.config/bidi-browser-mcp/config.toml')
    fs.mkdirSync(path.dirname(lab.config), { recursive: true })
  })
  // The settings of a test that failed would fail the rest.
  afterEach(() => fs.rmSync(lab.config, { force: true }))

  async function nothingShows(marker, context, ...replies) {
    for (const format of ['text', 'json']) {
      fs.writeFileSync(lab.config, `output_format = "${format}"\nmax_inline_len = 200000`)
      for (const [tool, args] of reads(context)) replies.push(`${tool}.${args.action}: ${(await lab.call(tool, args)).text}`)
    }
    fs.rmSync(lab.config)
    const logs = ['audit.jsonl', 'broker.log'].map((name) => readIfThere(stateFile(lab.agent, name)))
    for (const text of [...replies, ...logs, lab.agent.stderr]) assert.doesNotMatch(text, new RegExp(marker, 'i'))
  }
  const blockedPage = () => `${lab.site.other}/blocked?${MARKER}`

  test("the person's tab on another site shows its id alone, and cannot be read, left or closed", async () => {
    await until('their page', () => lab.loaded)
    const context = tabOf(await lab.ok('tabs', 'list'))
    assert.match(await lab.fails('SITE_NOT_ALLOWED', 'page', 'snapshot'), /allow 127\.0\.0\.1/)
    await lab.fails('SITE_NOT_ALLOWED', 'interact', 'press', { value: 'Enter' })
    await lab.fails('SITE_NOT_ALLOWED', 'page', 'screenshot')
    await lab.fails('SITE_NOT_ALLOWED', 'page', 'pdf')
    await lab.fails('SITE_NOT_ALLOWED', 'page', 'reload')
    await lab.fails('SITE_NOT_ALLOWED', 'page', 'navigate', { context, url: lab.site.page('Mine') })
    await lab.open('Mine')
    await lab.fails('SITE_NOT_ALLOWED', 'tabs', 'close', { context })
    await nothingShows(MARKER, context, await lab.fails('SITE_NOT_ALLOWED', 'page', 'navigate', { url: blockedPage() }))
  })

  test('neither a redirect nor a click carries a call to another site', async () => {
    const redirect = lab.site.page((_, response) => response.writeHead(302, { location: blockedPage() }).end())
    await nothingShows(MARKER, undefined, await lab.fails('SITE_NOT_ALLOWED', 'page', 'navigate', { url: redirect }))
    const page = await lab.open(`<a href="${redirect}">Away</a> <a href="${redirect}" target=_blank>Popup</a> <button>Old</button>`)
    const popup = await lab.ok('interact', 'click', { text: 'Popup' })
    const away = await lab.call('interact', { action: 'click', text: 'Away' })
    assert.match(away.text, /127\.0\.0\.1 is not on the allowlist/)
    assert.ok((await lab.call('interact', { action: 'click', uid: uid(page, 'Old') })).isError)
    await nothingShows(MARKER, undefined, popup, away.text, await lab.ok('page', 'back'))
  })

  test('a read that races with a navigation never sees the other site', async () => {
    for (const delay of [0, 5, 15, 40]) {
      const url = lab.site.page(`Here<script>setTimeout(() => location = "/away", ${delay})</script>`)
      let reply = await lab.call('page', { action: 'navigate', url })
      await until('the refusal', async () => {
        assert.ok(!reply.text.includes(MARKER), reply.text)
        reply = await lab.call('page', { action: 'snapshot' })
        return reply.text.startsWith('SITE_NOT_ALLOWED') && !reply.text.includes(MARKER)
      })
    }
  })

  test('a frame of another site is skipped, and cannot be acted in', async () => {
    const page = await lab.ok('page', 'navigate', { url: lab.site.page('<iframe title=Pay src=/away style="position:fixed;inset:0;border:0"></iframe>'), wait: 'load' })
    assert.match(page, /frame "Pay" \[skipped/)
    await lab.fails('ELEMENT_NOT_FOUND', 'interact', 'click', { text: 'Transfer' })
    const click = await lab.fails('SITE_NOT_ALLOWED', 'interact', 'click', { x: 20, y: 20 })
    await nothingShows(MARKER, undefined, page, click)
    assert.equal(lab.transfers, 0)
  })

  test('secrets stay out of replies and logs, also when the page shows and echoes them', async () => {
    const page = await lab.open(`<form action=/done><input name=p aria-label=Password type=password><input name=c aria-label=Number autocomplete=cc-number>
      <input aria-label=Code autocomplete=one-time-code><button type=button id=show>Show</button><button>Pay</button></form><p id=echo></p>
      <script>show.onclick = () => {
        const { p, c } = document.forms[0]; p.type = 'text'
        console.error(document.title = echo.textContent = p.value + ' ' + c.value.replace(/.{4}\\B/g, '$& '))
      }</script>`)
    const fills = [['Password', SECRET], ['Number', CARD], ['Code', '73918426']].map(([name, value]) => ({ action: 'fill', uid: uid(page, name), value }))
    const shown = await lab.ok('interact', 'batch', { steps: [...fills, { action: 'click', text: 'Show' }] })
    assert.match(shown, /••• •••/)
    for (const secret of ['SECRET9083', '4242 4242', CARD, '73918426']) await nothingShows(secret, undefined, shown)
    await nothingShows('SECRET9083', undefined, await lab.ok('interact', 'click', { text: 'Pay' }))
  })

  test('an address loses its passwords and keeps the rest', async () => {
    const url = `${lab.site.page('Here').replace('//', '//bob:URL-PASS77@')}?password=QUERY-PASS77&token=kept`
    const visit = await lab.ok('page', 'navigate', { url })
    assert.match(visit, /localhost:\d+\/p\d+\?password=•••&token=kept/)
    const form = lab.site.page((_, response) => response.writeHead(200, { 'content-type': 'text/html; charset=iso-8859-1' }).end('<form><input type=password name=j>'))
    await nothingShows('PASS77', undefined, visit)
    await lab.ok('page', 'navigate', { url: form })
    assert.match(await lab.ok('interact', 'fill', { selector: 'input', value: 'Grüße-Łódź 2', submit: true }), /\?j=•••$/m)
  })

  test('of a download from another site, only that it took place is told', async () => {
    const file = lab.site.page((_, response) => response.writeHead(200, { 'content-disposition': `attachment; filename=${MARKER}.bin` }).end('x'), lab.site.other)
    // Firefox 153 loses track of a navigation whose download comes before it has told of the start.
    const started = (path) => until('the start', async () => (await lab.ok('observe', 'events', { methods: ['browsingContext.navigationStarted'] })).includes(`${path}"`))
    const [link, url] = [0, 1].map(() => lab.site.page((request, response) => started(request.url).then(() => response.writeHead(302, { location: `${file}?${MARKER}` }).end())))
    await lab.open(`<a href="${link}">Get</a>`)
    const replies = [await lab.ok('interact', 'click', { text: 'Get' }), await lab.ok('page', 'navigate', { url }), await lab.ok('observe', 'downloads')]
    for (const reply of replies) assert.match(reply, /^a download from a site that is not allowed took place$/m)
    await nothingShows(MARKER, undefined, ...replies)
  })

  test('a password that the person entered is masked too', async () => {
    const page = await lab.open('<input type=password aria-label=Key id=k><p id=echo></p><script>console.log(echo.textContent = k.value = "by-HAND5520")</script>')
    await nothingShows('HAND5520', undefined, page)
  })

  test('read-only mode refuses all that changes a page, from the next call on', async () => {
    await lab.open('<button>Go</button><div style="height:3000px"></div>')
    fs.writeFileSync(lab.config, 'read_only = true\nallow_script_eval = true')
    const writes = [
      ['page', 'navigate', { url: lab.site.origin }], ['page', 'back'], ['page', 'reload'], ['page', 'dialog', { accept: true }], ['tabs', 'new'], ['tabs', 'close'],
      ['interact', 'click', { text: 'Go' }], ['interact', 'batch', { steps: [{ action: 'scroll', direction: 'down' }, { action: 'click', text: 'Go' }] }], ['script', 'evaluate', { expression: '1' }], ['context', 'new'],
    ]
    for (const write of writes) await lab.fails('NOT_PERMITTED', ...write)
    await lab.ok('interact', 'scroll', { direction: 'down' })
    await lab.ok('interact', 'batch', { steps: [{ action: 'scroll', direction: 'up' }, { action: 'wait', text: 'Go' }] })
    await lab.ok('page', 'snapshot')
    fs.writeFileSync(lab.config, 'read_only = true\n\nallowlist = [oops\n')
    assert.match(await lab.fails('INVALID_CONFIG', 'interact', 'click', { text: 'Go' }), /config\.toml line 3/)
    fs.rmSync(lab.config)
    await lab.fails('NOT_PERMITTED', 'script', 'evaluate', { expression: '1' })
    await lab.fails('NOT_PERMITTED', 'browser', 'close')
  })

  test("the file's allowlist adds to the environment's, and allow-all has its own setting", async () => {
    const url = lab.site.page('Other site', lab.site.other)
    for (const setting of ['allowlist = "HTTPS://127.0.0.1:8443/a/b"', 'dangerously_allow_all_sites = true']) {
      fs.writeFileSync(lab.config, setting)
      await lab.open('Still allowed')
      assert.match(await lab.ok('page', 'navigate', { url }), /Other site/)
      fs.rmSync(lab.config)
      await lab.fails('SITE_NOT_ALLOWED', 'page', 'snapshot')
    }
  })

  test('uploads come only from the allowed folders, with links resolved', async () => {
    const [project, outside] = [scratch(), scratch()]
    for (const file of [`${project}/a.txt`, `${project}/.env`, `${outside}/key`, `${lab.agent.home}/mail`]) fs.writeFileSync(file, 'x')
    fs.symlinkSync(`${outside}/key`, `${project}/link.txt`)
    const url = lab.site.page('<input type=file aria-label=File>')
    const upload = (file) => ['interact', 'upload', { text: 'File', files: [file] }]
    await lab.ok('page', 'navigate', { url })
    await lab.fails('NOT_PERMITTED', ...upload('mail'))

    const inProject = await lab.another({}, { cwd: project })
    await inProject.ok('tabs', 'new', { url })
    await inProject.ok(...upload('a.txt'))
    for (const file of ['.env', 'link.txt', `${outside}/key`, `${outside}/absent`, `../${path.basename(outside)}/key`]) await inProject.fails('NOT_PERMITTED', ...upload(file))

    const roots = [{ uri: `file://${outside}` }]
    const rooted = await lab.another({}, { cwd: project, capabilities: { roots: {} }, prepare: (client) => { client.fallbackRequestHandler = async () => ({ roots }) } })
    await rooted.ok('tabs', 'new', { url })
    await rooted.ok(...upload(`${outside}/key`))
    await rooted.fails('NOT_PERMITTED', ...upload(`${project}/a.txt`))
  })

  test('the audit log has a line for each call, with typed text as a count', async () => {
    await lab.ok('page', 'navigate', { url: `${lab.site.page('<input aria-label=Note>')}?token=abc` })
    await lab.ok('interact', 'fill', { text: 'Note', value: 'dear diary' })
    await lab.fails('INVALID_ARGUMENT', 'interact', 'fill', { text: 'Note', vaule: 'dear diary' })
    const file = stateFile(lab.agent, 'audit.jsonl')
    const [visit, fill, typo] = fs.readFileSync(file, 'utf8').trim().split('\n').slice(-3).map((line) => JSON.parse(line))
    assert.deepEqual(Object.keys(fill), ['ts', 'tool', 'params', 'domain', 'ok', 'ms', 'error'])
    assert.deepEqual([fill.tool, fill.params, fill.domain, fill.ok], ['interact', { text: 'Note', value: { chars: 10 }, action: 'fill' }, 'localhost', true])
    assert.deepEqual([typo.params.vaule, typo.error], [{ chars: 10 }, 'INVALID_ARGUMENT'])
    assert.match(visit.params.url, /\/p\d+$/)
    assert.equal(fs.statSync(file).mode & 0o777, 0o600)
  })

  test('text in the wrong argument is only counted, whatever the call fails of', async () => {
    const text = 'Misplaced-90417'
    const steps = [{ action: 'type', selector: 'input', text }, { action: 'fill', text }, { action: 'fill', text: 90417 }, { action: 'enter', uid: 'e1', text }]
    const calls = [...steps, ...steps.map((step) => ({ action: 'batch', steps: [step] }))]
    for (const args of [...calls, { action: 'fill', uid: text }, { action: 'fill', vaule: 90417 }]) assert.ok((await lab.call('interact', args)).isError)
    fs.writeFileSync(lab.config, 'read_only = true')
    for (const args of calls) assert.ok((await lab.call('interact', args)).isError)
    assert.doesNotMatch(readIfThere(stateFile(lab.agent, 'audit.jsonl')) + lab.agent.stderr, /Misplaced|[":]90417[",}]/)
    assert.match(lab.agent.stderr, /DEBUG.* connected browser=/)
  })
}, {
  env: { BIDI_ALLOWLIST: 'localhost', BIDI_LOG: 'trace' },
  browser(lab) {
    const blocked = `${lab.site.other}/blocked?${MARKER}`
    lab.transfers = 0
    Object.assign(lab.site.routes, {
      '/away': (_, response) => response.writeHead(302, { location: blocked }).end(),
      '/transfer': (_, response) => response.end(`${++lab.transfers}`),
      '/seen': (_, response) => { lab.loaded = true; response.writeHead(500).end(MARKER) },
      '/done': 'Paid',
      '/blocked': `<title>${MARKER}</title><button style="position:fixed;inset:0" onclick="fetch('/transfer')">Transfer ${MARKER}</button>
        <a href=/x>${MARKER}</a><input value=${MARKER}><iframe srcdoc="${MARKER}<script>console.error('${MARKER}')</script>"></iframe>
        <script>document.cookie = 'c=${MARKER}'; console.error('${MARKER}'); fetch('/seen?${MARKER}'); onpagehide = () => console.error('${MARKER}'); ${MARKER}()</script>`,
    })
    return { urls: [blocked] }
  },
})
