// A fresh tab for one case of the differential test, with short ways to command it and to note what it does.

/** The protocol's error code with which a command fails, or 'success'. */
export const outcome = (command) => command.then(() => 'success', (failure) => failure.error ?? Promise.reject(failure))

export async function openTab({ site, wire }) {
  const { context } = await wire.send('browsingContext.create', { type: 'tab' })
  const subscriptions = []
  const tab = {
    context, site, wire, notes: {},
    /** Notes a value, with the site's two origins left out. */
    note(label, value) {
      tab.notes[label] = JSON.parse(JSON.stringify(value).replaceAll(site.origin, '').replaceAll(site.other, 'other:'))
    },
    send: (method, params) => wire.send(method, { context, ...params }),
    set: (method, params) => wire.send(method, { contexts: [context], ...params }),
    async subscribe(...events) {
      subscriptions.push((await tab.set('session.subscribe', { events })).subscription)
    },
    async subscribeGlobally(...events) {
      subscriptions.push((await wire.send('session.subscribe', { events })).subscription)
    },
    event: wire.event,
    /** Publishes a page at a path, and returns its address. */
    page(path, body, origin = site.origin) {
      site.routes[path] = typeof body === 'string' ? `<!doctype html>${body}` : body
      return origin + path
    },
    go: (url, params) => tab.send('browsingContext.navigate', { url, wait: 'complete', ...params }),
    /** Loads a page, and forgets the events so far. */
    async open(body) {
      await tab.go(tab.page('/start', body))
      await tab.value('0')
      wire.events.length = 0
    },
    evaluate: (expression, { target, ...params } = {}) =>
      wire.send('script.evaluate', { expression, target: { context, ...target }, awaitPromise: true, ...params }),
    call: (functionDeclaration, args = [], { target, ...params } = {}) =>
      wire.send('script.callFunction', { functionDeclaration, arguments: args, target: { context, ...target }, awaitPromise: true, ...params }),
    /** An expression's value, by way of JSON. */
    async value(expression, target) {
      const { result, exceptionDetails } = await tab.evaluate(`(async () => JSON.stringify(await (${expression}) ?? null))()`, { target })
      if (exceptionDetails) throw new Error(exceptionDetails.text)
      return JSON.parse(result.value)
    },
    /** Resolves once an expression is true in the page. */
    until: (expression, target) => tab.value(`new Promise(function look(done) { (${expression}) ? done() : setTimeout(look, 10, done) })`, target),
    /** Resolves once a frame has been drawn: input is routed by what was drawn last. */
    drawn: (target) => tab.value('new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))', target),
    act: (type, actions, params) => tab.send('input.performActions', { actions: [{ type, id: type, actions }], ...params }),
    click: (x, y, params) => tab.act('pointer', [{ type: 'pointerMove', x, y }, { type: 'pointerDown', button: 0 }, { type: 'pointerUp', button: 0 }], params),
    /** The tab's frames, parents first. */
    async frames() {
      const flatten = (info) => info.children.flatMap((child) => [child, ...flatten(child)])
      return flatten((await wire.send('browsingContext.getTree', { root: context })).contexts[0])
    },
    /** One context's `browsingContext` events in order, each with its navigation's number and its address. */
    history(of = context) {
      const events = wire.events.filter(({ method, params }) => method.startsWith('browsingContext.') && params.context === of)
      const navigations = [...new Set(events.map(({ params }) => params.navigation).filter(Boolean))]
      return events.map(({ method, params: { navigation, url } }) =>
        [method.split('.')[1], navigations.indexOf(navigation) + 1, url?.replace(/^(about:neterror|chrome-error:).*/, 'error page')].filter(Boolean).join(' '))
    },
    async close() {
      await outcome(tab.send('browsingContext.close'))
      await outcome(wire.send('session.unsubscribe', { subscriptions }))
      wire.events.length = 0
    },
  }
  await tab.subscribe('browsingContext')
  return tab
}
