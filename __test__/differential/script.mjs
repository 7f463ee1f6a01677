// Differential cases for script, values, logs and the debugger.
import { outcome } from './tab.mjs'

const sandbox = { target: { sandbox: 'test' } }

/** A remote value with each id replaced by the fact that there is one. */
const anonymous = (value) => JSON.parse(JSON.stringify(value, (key, field) => (/^(sharedId|internalId|handle)$/.test(key) ? true : field)))

export default {
  async 'remote values'(tab) {
    await tab.open('<p id=a title=type>text</p>')
    const expressions = [
      'undefined', 'null', '"é\\u{1F600}"', '-0', 'NaN', '-Infinity', '1.5', '10n', 'true', 'Symbol()', '() => 1', 'new Error("a")',
      '[1, [2, { type: "node", value: undefined }]]', 'new Map([["a", new Set([1])]])', '/a/g', 'new Date(0)', 'new Uint8Array(1)',
      '(() => { const cycle = {}; return cycle.self = cycle })()', 'a', 'document.querySelectorAll("p")', 'a.firstChild',
    ]
    for (const expression of expressions) tab.note(expression, anonymous((await tab.evaluate(expression)).result))
    tab.note('shallow', (await tab.evaluate('[[1]]', { serializationOptions: { maxObjectDepth: 1 } })).result)
    const { type, value } = (await tab.call('async () => "é".repeat(5000)', [], sandbox)).result
    tab.note('long', [type, value.length])
    tab.note('not awaited', (await tab.evaluate('Promise.resolve(1)', { awaitPromise: false })).result)
  },

  async 'local values'(tab) {
    await tab.open('<p id=a>text</p>')
    const { sharedId } = (await tab.evaluate('a')).result
    const values = [{ type: 'null' }, { type: 'string', value: '"`${x}\u2028' }, { type: 'boolean', value: false }, { sharedId }]
    tab.note('echo', anonymous((await tab.call('(...all) => all', values, sandbox)).result))
  },

  async exceptions(tab) {
    await tab.open('start')
    for (const expression of ['throw new TypeError("a")', 'throw "text"', 'throw { a: 1 }', 'Promise.reject(new RangeError("b"))', '1 +']) {
      const { type, exceptionDetails: { exception, text, stackTrace } } = await tab.evaluate(expression)
      tab.note(expression, [type, exception, text.match(/^\w+Error|^text$/)?.[0], Array.isArray(stackTrace.callFrames)])
    }
  },

  async 'sandboxes and handles'(tab) {
    await tab.open('<script>window.page = 1; Array.prototype.map = null</script>')
    await tab.evaluate('globalThis.mine = 2', sandbox)
    const look = '[typeof page, typeof mine, typeof [].map]'
    tab.note('apart', [await tab.value(look), await tab.value(look, sandbox.target), await tab.value(look, { sandbox: 'other' })])
    const keep = async () => ({ handle: (await tab.evaluate('({ n: 3 })', { ...sandbox, resultOwnership: 'root' })).result.handle })
    const [kept, dropped] = [await keep(), await keep()]
    tab.note('handle', (await tab.call('function () { return this.n }', [], { ...sandbox, this: kept })).result)
    await tab.wire.send('script.disown', { handles: [dropped.handle], target: { context: tab.context, ...sandbox.target } })
    tab.note('disowned', await outcome(tab.call('() => {}', [], { ...sandbox, this: dropped })))
    tab.note('other realm', await outcome(tab.call('() => {}', [], { this: kept })))
    tab.note('realms', (await tab.send('script.getRealms')).realms.map((realm) => [realm.type, realm.origin, realm.sandbox]).toSorted())
    await tab.go(tab.page('/next', 'next'))
    tab.note('next document', [await tab.value('typeof mine', sandbox.target), await outcome(tab.call('() => {}', [], { ...sandbox, this: kept }))])
  },

  async 'a script that starts a navigation'(tab) {
    await tab.open('start')
    const call = `() => { location = '${tab.page('/never', () => {})}'; return { text: 'ran' } }`
    tab.note('result', (await tab.call(call, [], sandbox)).result)
  },

  async 'closed shadow roots and stale nodes'(tab) {
    await tab.open('<p id=host></p><script>host.attachShadow({ mode: "closed" }).innerHTML = "<b>inside</b>"</script>')
    const { sharedId, value: { shadowRoot } } = (await tab.evaluate('document.getElementById("host")', sandbox)).result
    const text = (node) => tab.call('(node) => node.textContent', [{ sharedId: node }], sandbox)
    tab.note('root', [anonymous(shadowRoot), (await text(shadowRoot.sharedId)).result])
    await tab.send('browsingContext.reload', { wait: 'complete' })
    tab.note('after a reload', await outcome(text(sharedId)))
    await tab.go(tab.page('/away', '<p>away</p>', tab.site.other))
    tab.note('on another site', await outcome(text(sharedId)))
    tab.note('made up', await outcome(text('nonsense')))
  },

  async logs(tab) {
    await tab.subscribe('log.entryAdded')
    const frame = tab.page('/frame', '<script>console.info("in a frame")</script>', tab.site.other)
    await tab.go(tab.page('/logs', `<script>console.log('first', 1, null); console.warn({ a: { b: [1] } }, [true]); console.debug('d')</script>
      <script>function fail() { throw new TypeError('broken') }; fail()</script><iframe src=${frame}></iframe>`))
    await tab.event('entryAdded', ({ text }) => text === 'in a frame')
    await tab.evaluate('console.error({ last: { deep: 1 } })')
    await tab.event('entryAdded', ({ method }) => method === 'error')
    const entries = tab.wire.events.filter(({ method }) => method === 'log.entryAdded').map(({ params }) => params)
    tab.note('entries', entries.map(({ type, level, method, args, source }) => ({ type, level, method, args, top: source.context === tab.context })))
    const { text, stackTrace: { callFrames: [top] } } = entries.find(({ type }) => type === 'javascript')
    tab.note('texts', [entries[0].text, text, top.functionName, top.url, top.lineNumber])
  },

  async 'preload scripts'(tab) {
    const { script } = await tab.set('script.addPreloadScript', { functionDeclaration: '() => { window.early = document.readyState }' })
    await tab.open(`<iframe src=${tab.page('/frame', 'frame', tab.site.other)}></iframe>`)
    const [{ context }] = await tab.frames()
    tab.note('added', [await tab.value('window.early'), await tab.value('window.early', { context })])
    await tab.wire.send('script.removePreloadScript', { script })
    await tab.open('again')
    tab.note('removed', [await tab.value('window.early'), await outcome(tab.wire.send('script.removePreloadScript', { script }))])
  },

  async 'the debugger'(tab) {
    const source = 'function add(a) {\n  const b = a + 1\n  return b\n}\n'
    const url = tab.page('/add.js', (_, response) => response.writeHead(200, { 'content-type': 'text/javascript' }).end(source))
    await tab.open('<script src=/add.js></script>')
    await tab.subscribe('moz:debugging')
    tab.note('off', await outcome(tab.send('moz:debugging.listScripts')))
    await tab.set('moz:debugging.setDebuggerEnabled', { enabled: true })
    tab.note('scripts', [(await tab.send('moz:debugging.listScripts')).scripts.includes(url), await tab.send('moz:debugging.getScriptSource', { scriptUrl: url })])
    const { breakpoint } = await tab.wire.send('moz:debugging.setBreakpoint', { location: { url, line: 2 } })
    await tab.value('void setTimeout(() => window.sum = add(4))')
    const { callFrames: [top] } = await tab.event('paused')
    tab.note('paused', [top.functionName, top.location.url, top.location.line, top.scopeChain.find(({ variables }) => variables.a).variables.a])
    await tab.send('moz:debugging.stepOver')
    await tab.event('paused', ({ line }) => line === 3)
    tab.note('local', (await tab.evaluate('b')).result)
    await tab.wire.send('moz:debugging.removeBreakpoint', { breakpoint })
    await tab.send('moz:debugging.resume')
    await tab.until('window.sum === 5')
    tab.note('free', await tab.value('add(1)'))
    await tab.set('moz:debugging.setDebuggerEnabled', { enabled: null })
  },
}
