// Differential cases for navigation, frames, tabs and prompts.
import { gate } from '../support/cues.mjs'
import { until } from '../support/lab.mjs'
import { outcome } from './tab.mjs'

const redirect = (location) => (_, response) => response.writeHead(302, { location }).end()
const tree = async (tab) => (await tab.frames()).map(({ url, children }) => [url, children.length])

/** The result of a navigation, once its last event has come too: the protocol sets no order between the two. */
async function loaded(tab, command) {
  const result = await command
  await tab.event('load', ({ url, navigation }) => url === result.url && navigation === result.navigation)
  return result
}

export default {
  async 'a load and a reload'(tab) {
    await tab.open('start')
    const { navigation, url } = await tab.go(tab.page('/a', 'a'))
    tab.note('result', [url, navigation === (await tab.event('load')).navigation])
    tab.note('reload', (await loaded(tab, tab.send('browsingContext.reload', { wait: 'complete' }))).url)
    tab.note('events', tab.history())
  },

  async 'a redirect by the server'(tab) {
    await tab.open('start')
    tab.note('result', (await loaded(tab, tab.go(tab.page('/from', redirect(tab.page('/to', 'to', tab.site.other)))))).url)
    tab.note('events', tab.history())
  },

  async 'a redirect by a script'(tab) {
    await tab.open('start')
    const [to, cue] = [tab.page('/to', 'to'), gate(tab.site)]
    await loaded(tab, tab.go(tab.page('/from', `<script>onload = () => fetch('${cue.url}').then(() => location = '${to}')</script>`)))
    await cue.open()
    await tab.event('load', ({ url }) => url === to)
    tab.note('events', tab.history())
  },

  async 'fragments and history'(tab) {
    await tab.open('<a href=#link style="position:fixed;inset:0">link</a>')
    await tab.click(20, 20)
    await tab.until('location.hash === "#link"')
    await tab.value('history.pushState(null, "", "/pushed")')
    await tab.event('historyUpdated')
    tab.note('events', tab.history())
    await tab.send('browsingContext.traverseHistory', { delta: -1 })
    await tab.until('location.hash === "#link"')
    tab.note('by command', [(await tab.go(`${tab.site.origin}/start#command`)).url, await tab.value('location.hash')])
    tab.note('too far', await outcome(tab.send('browsingContext.traverseHistory', { delta: 9 })))
  },

  async 'a refused connection'(tab) {
    await tab.open('start')
    tab.note('result', await outcome(tab.go(tab.page('/reset', (request) => request.socket.destroy()))))
    await tab.event('domContentLoaded')
    tab.note('events', tab.history().slice(0, 3))
    tab.note('scriptable', await tab.value('1 + 1'))
    tab.note('bad address', await outcome(tab.go('http://')))
  },

  async 'a response without content'(tab) {
    await tab.open('start')
    tab.note('result', await outcome(tab.go(tab.page('/empty', (_, response) => response.writeHead(204).end()))))
    await loaded(tab, tab.go(tab.page('/next', 'next')))
    tab.note('events', tab.history())
  },

  async 'a superseded load'(tab) {
    await tab.open('start')
    let first
    await new Promise((asked) => { first = outcome(tab.go(tab.page('/never', asked))) })
    await loaded(tab, tab.go(tab.page('/next', 'next')))
    tab.note('result', await first)
    tab.note('events', tab.history())
  },

  async 'each wait ends at its own stage'(tab) {
    let finish
    tab.page('/image', (_, response) => { finish = () => response.end() })
    await tab.go(tab.page('/slow', '<img src=/image>'), { wait: 'interactive' })
    tab.note('interactive', await tab.value('document.readyState'))
    await tab.go(tab.page('/endless', (_, response) => {
      response.writeHead(200, { 'content-type': 'text/html' }).write('<!doctype html>'.padEnd(2048, 'x'))
    }), { wait: 'none' })
    tab.note('none', await tab.value('[location.pathname, document.readyState]'))
    finish?.()
  },

  async 'a download'(tab) {
    await tab.open('start')
    const file = tab.page('/file', (_, response) => response.writeHead(200, { 'content-disposition': 'attachment; filename=a.bin' }).end('a'))
    tab.note('result', (await tab.go(file)).url)
    const { status, filepath } = await tab.event('downloadEnd')
    tab.note('end', [(await tab.event('downloadWillBegin')).suggestedFilename, status])
    tab.note('has a path', Boolean(filepath))
    // On a busy machine Firefox makes up a second navigation for the download, so only the download's own is compared.
    const own = / \d+ /.exec(tab.history().find((event) => event.startsWith('downloadWillBegin')))[0]
    tab.note('events', tab.history().filter((event) => event.includes(own) && !event.startsWith('navigationFailed')).map((event) => event.replace(own, ' ')))
  },

  async 'nested cross-site frames'(tab) {
    await tab.open('start')
    const inner = tab.page('/inner', 'inner')
    const middle = tab.page('/middle', `<iframe src=${inner}></iframe>`, tab.site.other)
    await tab.go(tab.page('/outer', `<iframe src=${middle}></iframe><iframe src=${inner}></iframe>`))
    const frames = await tab.frames()
    tab.note('tree', await tree(tab))
    tab.note('addresses', await Promise.all(frames.map(({ context }) => tab.value('location.href', { context, sandbox: 'test' }))))
    const { result } = await tab.evaluate('[...document.querySelectorAll("iframe")].map((frame) => frame.contentWindow)', { target: { sandbox: 'test' } })
    tab.note('windows', result.value.map(({ value }) => frames.findIndex(({ context }) => context === value.context)))
    await tab.value('document.querySelector("iframe").remove()')
    await tab.event('contextDestroyed', ({ context }) => context === frames[0].context)
    tab.note('events', [frames[0], frames[2]].map(({ context }) => tab.history(context)))
    await until('the inner frame to go', async () => await outcome(tab.evaluate('1', { target: { context: frames[1].context } })) === 'no such frame', 15_000)
    tab.note('after removal', await tree(tab))
  },

  async 'a frame that changes process'(tab) {
    await tab.open(`<iframe src=${tab.page('/home', 'home')}></iframe>`)
    const [{ context }] = await tab.frames()
    const seen = []
    for (const url of [tab.page('/away', 'away', tab.site.other), tab.page('/back', 'back')]) {
      await tab.value(`document.querySelector('iframe').src = '${url}'`)
      await tab.event('load', (event) => event.url === url)
      seen.push(await tab.value('document.body.textContent', { context, sandbox: 'test' }))
    }
    for (const url of [tab.page('/sent', 'sent', tab.site.other), tab.page('/fetched', 'fetched')]) {
      seen.push((await tab.go(url, { context })).url, await tab.value('document.body.textContent', { context }))
    }
    tab.note('seen', seen)
    tab.note('events', tab.history(context))
    tab.note('same frame', (await tab.frames()).map((frame) => frame.context === context))
  },

  async 'frames without an address'(tab) {
    await tab.open('<iframe></iframe><iframe srcdoc=doc></iframe><iframe sandbox srcdoc=boxed></iframe>')
    await tab.value(`void document.body.append(Object.assign(document.createElement('iframe'), { src: '${tab.page('/never', () => {})}' }))`)
    for (const sandbox of [undefined, 'test']) {
      const texts = (await tab.frames()).map(({ context }) => tab.value('document.body?.textContent ?? ""', { context, sandbox }))
      tab.note(`texts in ${sandbox ?? 'the page'}`, await Promise.all(texts))
    }
    tab.note('tree', await tree(tab))
  },

  async 'a page from the back/forward cache'(tab) {
    await tab.open(`<iframe src=${tab.page('/far', 'far', tab.site.other)}></iframe><iframe src=${tab.page('/near', 'near')}></iframe>`)
    await tab.value('window.kept = true')
    await tab.go(tab.page('/next', 'next'))
    tab.wire.events.length = 0
    await tab.send('browsingContext.traverseHistory', { delta: -1 })
    await tab.until('location.pathname === "/start"')
    const texts = (await tab.frames()).map(({ context }) => tab.value('document.body.textContent', { context, sandbox: 'test' }))
    tab.note('page', [await tab.value('window.kept'), (await Promise.all(texts)).toSorted()])
    tab.note('events', tab.history())
  },

  async 'a popup'(tab) {
    await tab.open(`<a href=${tab.page('/popup', 'popup')} target=_blank style="position:fixed;inset:0">link</a>`)
    await tab.subscribeGlobally('browsingContext.contextCreated', 'browsingContext.contextDestroyed')
    await tab.click(20, 20)
    const { context, parent, userContext } = await tab.event('contextCreated', ({ originalOpener }) => originalOpener === tab.context)
    await tab.until('document.body?.textContent === "popup"', { context })
    await tab.send('browsingContext.close', { context })
    tab.note('popup', [parent, userContext, (await tab.event('contextDestroyed', (event) => event.context === context)).url])
    tab.note('closed', await outcome(tab.send('browsingContext.activate', { context })))
  },

  async prompts(tab) {
    await tab.open('start')
    tab.note('none open', await outcome(tab.send('browsingContext.handleUserPrompt')))
    const answers = [['alert("a")', {}], ['confirm("b")', { accept: false }], ['prompt("c", "d")', { userText: 'e' }], ['prompt("f", "g")', { accept: false }]]
    for (const [expression, answer] of answers) {
      const value = tab.value(expression)
      const { type, message, defaultValue, handler } = await tab.event('userPromptOpened')
      await tab.send('browsingContext.handleUserPrompt', answer)
      const { accepted, userText } = await tab.event('userPromptClosed')
      tab.note(expression, { type, message, defaultValue, handler, accepted, userText, value: await value })
      tab.wire.events.length = 0
    }
  },

  async 'a prompt in a cross-site frame'(tab) {
    await tab.open(`<iframe src=${tab.page('/frame', 'frame', tab.site.other)}></iframe>`)
    const [{ context }] = await tab.frames()
    const value = tab.value('confirm("a")', { context })
    const opened = await tab.event('userPromptOpened')
    await tab.send('browsingContext.handleUserPrompt', { context: opened.context })
    tab.note('answered', [opened.context === context, await value, (await tab.event('userPromptClosed')).context === context])
  },

  async 'a prompt before unloading'(tab) {
    await tab.open('<script>onbeforeunload = (event) => event.preventDefault()</script>')
    for (const accept of [false, true]) {
      await tab.click(20, 20)
      const leaving = outcome(tab.go(tab.page('/next', 'next')))
      const { type } = await tab.event('userPromptOpened')
      await tab.send('browsingContext.handleUserPrompt', { accept })
      tab.note(`accept ${accept}`, [type, await leaving, await tab.value('location.pathname')])
      tab.wire.events.length = 0
    }
  },
}
