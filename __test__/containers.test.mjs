import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { write } from './support/desktop.mjs'
import { readIfThere, scratch, until } from './support/lab.mjs'
import { scenario } from './support/scenario.mjs'

/** Containers that the person has rearranged, so that their numbers are out of order. */
const IDENTITIES = [
  { userContextId: 7, public: true, name: 'Taxes', icon: 'dollar', color: 'red' },
  { userContextId: 2, public: true, l10nId: 'user-context-work', icon: 'briefcase', color: 'orange' },
  { userContextId: 5, public: false, name: 'userContextIdInternal.thumbnail', icon: '', color: '' },
  { userContextId: 6, public: true, name: 'Old shop', icon: 'cart', color: 'pink' },
]

function browser() {
  const file = write(path.join(scratch(), 'containers.json'), JSON.stringify({ version: 6, lastUserContextId: 7, identities: IDENTITIES }))
  return { profile: path.dirname(file), prefs: { 'zen.workspaces.active': '{b}' } }
}

/** Mozilla's wrapper around an LZ4 block that is all literals. */
function mozLz4(value) {
  const json = Buffer.from(JSON.stringify(value))
  const size = Buffer.alloc(4)
  size.writeUInt32LE(json.length)
  const more = json.length - 15
  return Buffer.concat([Buffer.from('mozLz40\0'), size, Buffer.from([0xf0]), Buffer.alloc(Math.floor(more / 255), 255), Buffer.from([more % 255]), json])
}

scenario('containers and spaces', (lab) => {
  const create = async (agent = lab.agent) => (await agent.ok('context', 'new')).match(/created ([\w-]+)/)[1]
  const answering = (choice) => lab.another({}, {
    capabilities: { elicitation: {} },
    prepare(client) { client.fallbackRequestHandler = async () => ({ action: 'accept', content: { choice } }) },
  })

  if (lab.family === 'firefox') {
    test('containers go by their names, for as long as those are certain', async () => {
      assert.match(await lab.ok('context', 'list'), /default, tabs: 1\n\S+ "Taxes", tabs: 0\n\S+ "Work", tabs: 0\n\S+ "Old shop", tabs: 0/)
      await lab.ok('tabs', 'new', { userContext: 'taxes', background: true, url: lab.site.page('<script>indexedDB.open("a")</script>') })
      await until("Firefox's storage for container 7", () => fs.readdirSync(path.join(lab.browser.profile, 'storage'), { recursive: true }).some((name) => /localhost.*userContextId=7/.test(name)))

      const made = await create()
      await until('the file to be saved', () => readIfThere(path.join(lab.browser.profile, 'containers.json')).includes('webdriver-'))
      assert.match(await lab.ok('context', 'list'), new RegExp(`"Taxes", tabs: 1[^]*${made}, tabs: 0`))
      assert.doesNotMatch(await (await lab.another()).ok('context', 'list'), /Taxes|Work|shop/, 'a newcomer cannot vouch for the order')
      await lab.ok('cleanup', 'reset')
    })
  }

  test('a container has its own cookies and tabs, and goes with a confirmed remove', async () => {
    const userContext = await create()
    const show = lab.site.page('<title>Inside</title><script>document.write(`jar:${document.cookie}.`); document.cookie = "a=1"</script>')
    assert.match(await lab.ok('tabs', 'new', { url: show, userContext, background: true }), /jar:\./)
    assert.match(await lab.ok('page', 'reload'), /jar:a=1\./)
    assert.match(await lab.ok('tabs', 'new', { url: show, background: true }), /jar:\./)
    const [inside, ...others] = (await lab.ok('context', 'tabs-in', { userContext })).match(/^t\d+/gm)
    assert.deepEqual(others, [])

    await lab.fails('INVALID_ARGUMENT', 'context', 'remove', { userContext })
    await lab.fails('INVALID_ARGUMENT', 'context', 'remove', { userContext: 'default', confirm: true })
    assert.match(await lab.ok('context', 'remove', { userContext, confirm: true }), /tabs closed: 1/)
    await lab.fails('TAB_NOT_FOUND', 'tabs', 'info', { context: inside })
    for (const [tool, action] of [['context', 'tabs-in'], ['tabs', 'new']]) await lab.fails('CONTEXT_NOT_FOUND', tool, action, { userContext })
  })

  test("one that the agent did not create goes only with the person's consent", async () => {
    const userContext = await create()
    for (const agent of [await lab.another(), await answering('Keep it')]) {
      await agent.fails('NOT_PERMITTED', 'context', 'remove', { userContext, confirm: true })
    }
    assert.ok((await lab.ok('context', 'list')).includes(userContext))
    await (await answering('Remove it')).ok('context', 'remove', { userContext, confirm: true })
    assert.ok(!(await lab.ok('context', 'list')).includes(userContext))
  })

  test('a tab of a site that is not allowed shows as its id alone; reset removes what the agent made', async () => {
    const userContext = await create()
    await lab.ok('tabs', 'new', { url: lab.site.page('<title>CANARY</title>', lab.site.other), userContext, background: true })
    const narrow = await lab.another({ BIDI_ALLOWLIST: 'localhost' })
    assert.match(await narrow.ok('context', 'tabs-in', { userContext }), />\nt\d+ \[not allowed\]\n</)
    await lab.ok('cleanup', 'reset')
    assert.ok(!(await narrow.ok('context', 'list')).includes(userContext))
  })

  test('what the agent made is still its own after the session was released', async () => {
    const [first, second] = [await create(), await create()]
    const url = lab.site.page('Left behind')
    await lab.ok('tabs', 'new', { url, background: true })
    await lab.ok('browser', 'disconnect')
    await lab.ok('context', 'remove', { userContext: first, confirm: true })
    await lab.ok('browser', 'disconnect')
    const reply = await lab.ok('cleanup', 'reset')
    assert.ok(!(await lab.ok('context', 'list')).includes(second))
    const isLeft = (await lab.ok('tabs', 'list')).includes(url)
    assert.match(reply, isLeft ? /Could not close 1 of your tabs.*Firefox/ : /^reset; closed t\d+$/)

    const idler = await lab.another({ BIDI_BROWSER_IDLE: '500' }, { name: 'idler' })
    const third = await create(idler)
    await until('the release', async () => !(await lab.ok('browser', 'pool')).includes('idler'))
    assert.match(await idler.ok('cleanup', 'reset'), /released[^]*^reset$/m)
    assert.ok(!(await lab.ok('context', 'list')).includes(third))
  })

  test("a browser without Zen's session file has no spaces", async () => {
    assert.match(await lab.fails('UNSUPPORTED', 'spaces', 'list'), /Zen/)
  })

  if (lab.family === 'firefox') {
    test("spaces and their tabs come from Zen's session file, and hide what is not allowed", async () => {
      const [docs, twice] = [lab.site.page('Docs'), lab.site.page('Twice')]
      const tab = (zenWorkspace, url, title, more) => ({ zenWorkspace, entries: [{ url: 'https://canary.example/before' }, { url, title }, { url: 'https://canary.example/after' }], index: 2, ...more })
      const file = write(path.join(lab.browser.profile, 'zen-sessions.jsonlz4'), mozLz4({
        spaces: [{ uuid: '{a}', name: 'Home', theme: null }, { uuid: '{b}', name: 'Job \ud83d' }],
        tabs: [
          tab('{a}', twice, 'Twice'), tab('{b}', docs, 'Docs', { pinned: true }), tab('{b}', 'https://canary.example/', 'CANARY'),
          tab(null, twice, 'Twice', { zenEssential: true }), tab('{b}', 'about:blank', '', { zenIsEmpty: true }), { zenWorkspace: '{b}', entries: [] },
        ],
      }))
      await until('the preference to be saved', () => readIfThere(path.join(lab.browser.profile, 'prefs.js')).includes('zen.workspaces.active'))
      assert.match(await lab.ok('spaces', 'list'), /2 spaces, as Zen saved them \d+ s ago[^]*\{a\} "Home", tabs: 2\n\{b\} "Job \uFFFD" \(active\), tabs: 3/)
      await lab.ok('tabs', 'new', { url: twice, background: true })
      const [id] = (await lab.ok('tabs', 'new', { url: docs, background: true })).match(/\bt\d+/)
      const listed = await lab.ok('spaces', 'tabs')
      assert.ok(listed.includes(`${id} (pinned) Docs | ${docs}\n- (essential) Twice | ${twice}\n`) && listed.includes('1 not allowed'), listed)
      assert.doesNotMatch(listed + await (await lab.another({ BIDI_OUTPUT_FORMAT: 'json' })).ok('spaces', 'tabs', { space: 'b' }), /canary/i)
      assert.match(await lab.ok('spaces', 'tabs', { space: 'home' }), /"Home"/)
      await lab.fails('INVALID_ARGUMENT', 'spaces', 'tabs', { space: 'Garden' })

      fs.truncateSync(file, 100)
      assert.match(await lab.fails('UNSUPPORTED', 'spaces', 'list'), /damaged/)
    })
  }
}, { browser })
