// storage and emulate.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { it } from 'node:test'
import { LAUNCHING, startAgent } from './support/agent.mjs'
import { executable, startBrowser } from './support/browsers.mjs'
import { OPEN, answer, quoted, savedFile, selectTab, value } from './support/developer.mjs'
import { scratch, until } from './support/lab.mjs'
import { scenario } from './support/scenario.mjs'
import { serve } from './support/site.mjs'

scenario('storage and emulation', (lab) => {
  const login = answer(200, "<p>in<script>localStorage.user = 'Ann'; sessionStorage.step = '2'</script>", {
    'content-type': 'text/html', 'set-cookie': ['sid=cookie-value; HttpOnly', 'deep=1; Path=/a; Max-Age=9999; SameSite=Strict'],
  })
  const echo = (request, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(`sent: ${request.headers.cookie}`)
  const list = async (agent, args) => quoted(await agent.ok('storage', 'list', args))

  it("works on the site's own cookies, and shows values on request", async () => {
    await lab.ok('page', 'navigate', { url: lab.site.page(login, lab.site.other) })
    await lab.open(login)
    const cookies = await list(lab)
    assert.match(cookies[0], /^deep \(1 chars\) Domain=localhost; Path=\/a; SameSite=Strict; Expires=20/)
    assert.deepEqual(cookies.slice(1), ['sid (12 chars) Domain=localhost; Path=/; SameSite=Lax; HttpOnly'])
    await lab.ok('storage', 'set', { name: 'sid', value: 'changed' })
    await lab.ok('storage', 'set', { name: 'new', value: '' })
    assert.deepEqual(await list(lab, { name: 'sid', values: true }), ['sid=changed Domain=localhost; Path=/; SameSite=Lax; HttpOnly'])
    assert.match(await lab.open(echo), /sent: (sid=changed; new=|new=; sid=changed)$/m)
    for (const bad of ['a;b', 'x'.repeat(5000)]) await lab.fails('VALUE_REJECTED', 'storage', 'set', { name: 'bad', value: bad })
    await lab.ok('storage', 'delete', { name: 'new' })
    await lab.fails('INVALID_ARGUMENT', 'storage', 'delete', { name: 'new' })
    assert.equal(await lab.ok('storage', 'clear', { area: 'cookies' }), 'deleted 2')
    assert.deepEqual(await list(lab), [])
    assert.match(await lab.ok('page', 'navigate', { url: lab.site.page(echo, lab.site.other) }), /sent: sid=cookie-value/)
  })

  it('keeps a cookie that is not ASCII whole, or leaves it as it was', async () => {
    const cwd = scratch()
    const agent = await lab.another({ BIDI_TEMP_DIR: cwd }, { cwd })
    await agent.ok('tabs', 'new', { url: lab.site.page('<meta charset=utf-8><script>document.cookie = "user=Zoë"; document.cookie = "名=日本"</script>') })
    const jar = async () => (await value(agent, 'document.cookie')).split('; ').toSorted()
    const file = savedFile(await agent.ok('storage', 'save'))
    for (const name of ['user', 'ü']) await agent.ok('storage', 'set', { name, value: 'é' })
    assert.deepEqual(await jar(), ['user=é', 'ü=é', '名=日本'])
    await agent.ok('storage', 'delete', { name: 'ü' })
    const { text, isError } = await agent.call('storage', { action: 'set', name: '名', value: '東京' })
    if (isError) assert.match(`${lab.family} ${text}`, /^firefox UNSUPPORTED: .*Latin-1/)
    if (lab.family === 'firefox') assert.match(await agent.fails('UNSUPPORTED', 'storage', 'load', { path: file }), /Latin-1/)
    assert.deepEqual(await jar(), ['user=é', isError ? '名=日本' : '名=東京'])
    await agent.ok('storage', 'set', { name: '名', value: 'plain' })
    assert.match(await agent.ok('storage', 'load', { path: file }), isError ? /Latin-1[^]*loaded 1 cookies/ : /^loaded 2 cookies/)
    assert.deepEqual(await jar(), ['user=Zoë', isError ? '名=plain' : '名=日本'])
    assert.equal(await agent.ok('storage', 'clear', { area: 'cookies' }), 'deleted 2')
  })

  it('works on local and session storage', async () => {
    await lab.open(login)
    assert.deepEqual(await list(lab, { area: 'local' }), ['user (3 chars)'])
    await lab.ok('storage', 'set', { area: 'session', name: 'length', value: '"é"' })
    assert.deepEqual(await list(lab, { area: 'session', values: true }), ['length="é"', 'step=2'])
    await lab.ok('storage', 'delete', { area: 'session', name: 'step' })
    await lab.ok('storage', 'clear', { area: 'local' })
    assert.deepEqual(await value(lab, '[localStorage.length, sessionStorage.length]'), [0, 1])
  })

  it('emulates, and resets each override', async () => {
    await lab.open((request, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(`<meta name=viewport content="width=device-width"><title>${request.headers['user-agent']}</title><p>page`))
    const seen = () => value(lab, `({
      number: (1234.5).toLocaleString(), zone: Intl.DateTimeFormat().resolvedOptions().timeZone, agent: navigator.userAgent, header: document.title,
      width: innerWidth, ratio: devicePixelRatio, dark: matchMedia('(prefers-color-scheme: dark)').matches, touch: navigator.maxTouchPoints,
      online: await fetch('/favicon.ico', { cache: 'no-store' }).then(() => true, () => false) })`)
    const usual = await seen()
    const dark = lab.family === 'chromium'
    if (dark) await lab.ok('emulate', 'set', { colorScheme: 'dark' })
    else assert.match(await lab.fails('UNSUPPORTED', 'emulate', 'set', { colorScheme: 'dark', locale: 'fr' }), /Nothing was set.*Chromium/)
    await lab.ok('emulate', 'set', { locale: 'de_DE', timezone: 'Asia/Tokyo', device: 'iPhone 15', userAgent: 'Probe/1' })
    await lab.ok('page', 'reload')
    await lab.ok('emulate', 'set', { offline: true })
    const emulated = { number: '1.234,5', zone: 'Asia/Tokyo', agent: 'Probe/1', header: 'Probe/1', width: 393, ratio: 3, dark, touch: dark ? 5 : 0, online: false }
    assert.deepEqual(await seen(), emulated)
    for (const bad of [{ timezone: 'Mars/Base' }, { device: 'toaster' }, { geolocation: '91,0' }, {}]) await lab.fails('INVALID_ARGUMENT', 'emulate', 'set', bad)
    await lab.fails('NOT_PERMITTED', 'emulate', 'set', { permission: 'notifications' })
    await lab.ok('emulate', 'reset')
    await lab.ok('page', 'reload')
    assert.deepEqual(await seen(), usual)
  })

  it('carries a login to a throwaway browser, where permissions can be set too', async (test) => {
    await lab.open(login)
    const file = savedFile(await lab.ok('storage', 'save'))
    const state = JSON.parse(fs.readFileSync(file, 'utf8'))
    assert.equal(fs.statSync(file).mode & 0o077, 0)
    assert.deepEqual(state.cookies.slice(1), [{ name: 'sid', value: 'cookie-value', domain: 'localhost', path: '/', expires: -1, httpOnly: true, secure: false, sameSite: 'Lax' }])
    assert.deepEqual(state.origins, [{ origin: lab.site.origin, localStorage: [{ name: 'user', value: 'Ann' }] }])

    const cwd = scratch()
    const agent = await startAgent({ cwd, env: { ...LAUNCHING, BIDI_TOOLSET: 'network', BIDI_BROWSER: executable(lab.family) } })
    test.after(() => agent.stop())
    fs.writeFileSync(path.join(cwd, 'login.json'), `\ufeff${JSON.stringify(state, null, 2)}`)
    fs.writeFileSync(path.join(cwd, 'notes.json'), '{"cookies":"private words"}')
    fs.symlinkSync(file, path.join(cwd, 'link.json'))
    for (const outside of [file, 'link.json']) await agent.fails('NOT_PERMITTED', 'storage', 'load', { path: outside })
    assert.doesNotMatch(await agent.fails('INVALID_ARGUMENT', 'storage', 'load', { path: 'notes.json' }), /private/)
    lab.site.routes['/'] = () => assert.fail('loading a login must not reach its server')
    assert.match(await agent.ok('storage', 'load', { path: 'login.json' }), /loaded 2 cookies and 1 local/)
    assert.match(await agent.ok('page', 'navigate', { url: lab.site.page(echo) }), /sent: sid=cookie-value/)
    assert.deepEqual(await value(agent, '[localStorage.user, document.cookie]'), ['Ann', ''])
    assert.equal(quoted(await agent.ok('tabs', 'list')).length, 1)

    const permissions = () => value(agent, "Promise.all(['geolocation', 'notifications'].map(async (name) => (await navigator.permissions.query({ name })).state))")
    const usual = await permissions()
    await agent.ok('emulate', 'set', { geolocation: { latitude: 52.5, longitude: 13.4 } })
    await agent.ok('emulate', 'set', { permission: 'notifications=denied' })
    assert.deepEqual(await permissions(), ['granted', 'denied'])
    const position = 'new Promise((done) => navigator.geolocation.getCurrentPosition(({ coords }) => done([coords.latitude, coords.longitude]), () => done(null)))'
    assert.deepEqual(await value(agent, position), [52.5, 13.4])
    await agent.ok('emulate', 'reset')
    assert.deepEqual(await permissions(), usual)
  })
}, { env: OPEN })

/** A login that is aimed at a private window must not end up, whole or in part, in the ordinary ones. */
async function refusesLogins(agent, site, cwd) {
  const cookies = [{ name: 'sid', value: '1', domain: 'localhost' }]
  fs.writeFileSync(path.join(cwd, 'login.json'), JSON.stringify({ cookies, origins: [{ origin: site.origin, localStorage: [{ name: 'user', value: 'Ann' }] }] }))
  await agent.ok('page', 'navigate', { url: 'about:blank' })
  assert.match(await agent.fails('UNSUPPORTED', 'storage', 'load', { path: 'login.json' }), /private/)
  await agent.ok('tabs', 'new', { url: site.page('Another') })
  assert.deepEqual(await value(agent, '[localStorage.length, document.cookie.includes("sid")]'), [0, false])
}

it("a private window of Chromium has its own cookies, not the profile's", async (t) => {
  const site = await serve()
  const browser = await startBrowser('chromium', { args: ['--incognito'], urls: [site.page('<p>Private<script>document.cookie = "private=1"</script>')] })
  const cwd = scratch()
  const agent = await startAgent({ cwd, env: { ...OPEN, BIDI_WS_URL: browser.url } })
  t.after(() => agent.stop().then(browser.stop).then(site.close))
  await until('the page', async () => (await agent.call('page', { action: 'snapshot' })).text.includes('Private'))
  assert.match(await agent.ok('storage', 'list'), /^private \(1 chars\)/m)
  await selectTab(agent, site.origin)
  await refusesLogins(agent, site, cwd)
})

it("a private window of Firefox does not pass the profile's cookies off as its own", async (t) => {
  const site = await serve()
  const browser = await startBrowser('firefox', { args: ['--private-window'], urls: [site.page('<p>Private<script>document.cookie = "private=1"</script>')] })
  const cwd = scratch()
  const agent = await startAgent({ cwd, env: { ...OPEN, BIDI_WS_URL: browser.url } })
  t.after(() => agent.stop().then(browser.stop).then(site.close))
  await until('the page', async () => (await agent.ok('tabs', 'list')).includes(site.origin))
  await selectTab(agent, site.origin)
  await agent.ok('page', 'wait', { text: 'Private', timeout: 25_000 })
  for (const [action, args] of [['list'], ['set', { name: 'a', value: 'b' }], ['clear', { area: 'cookies' }], ['save']]) {
    assert.match(await agent.fails('UNSUPPORTED', 'storage', action, args), /private/)
  }
  assert.equal(await value(agent, 'document.cookie'), 'private=1')
  await refusesLogins(agent, site, cwd)
})
