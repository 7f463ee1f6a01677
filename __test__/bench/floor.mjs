// What the browser alone costs, over its raw protocol: no product can be faster than this.
import { once } from 'node:events'
import { WebSocket } from 'ws'
import { mean, repeat, shell } from './rig.mjs'

async function connect(url) {
  const socket = new WebSocket(url)
  // Firefox holds the tail of a write for 44 ms until it is acknowledged; a pong after each read carries the ACK.
  socket.once('upgrade', (response) => response.socket.on('data', () => url.endsWith('/session') && socket.pong()))
  await once(socket, 'open')
  let id = 0
  socket.on('message', (data) => {
    const message = JSON.parse(data)
    socket.emit(message.id ? `reply ${message.id}` : message.method, message.result)
  })
  const send = async (method, params = {}, sessionId) => {
    socket.send(JSON.stringify({ id: ++id, method, params, sessionId }))
    return (await once(socket, `reply ${id}`))[0]
  }
  return { socket, send }
}

const drivers = {
  async firefox({ send }) {
    await send('session.new', { capabilities: {} })
    const { context } = (await send('browsingContext.getTree')).contexts[0]
    return {
      open: (url) => send('browsingContext.navigate', { context, url, wait: 'interactive' }),
      read: () => send('script.evaluate', { expression: 'document.body.innerText', target: { context, sandbox: 'floor' }, awaitPromise: false }),
      click: () => send('input.performActions', { context, actions: [{ type: 'pointer', id: 'mouse', actions: [
        { type: 'pointerMove', x: 9, y: 9 }, { type: 'pointerDown', button: 0 }, { type: 'pointerUp', button: 0 }] }] }),
      screenshot: () => send('browsingContext.captureScreenshot', { context }),
    }
  },
  async chromium({ socket, send }) {
    const { targetId } = (await send('Target.getTargets')).targetInfos.find((target) => target.type === 'page')
    const { sessionId } = await send('Target.attachToTarget', { targetId, flatten: true })
    const tab = (method, params) => send(method, params, sessionId)
    await tab('Page.enable')
    return {
      open: (url) => Promise.all([once(socket, 'Page.domContentEventFired'), tab('Page.navigate', { url })]),
      read: () => tab('Runtime.evaluate', { expression: 'document.body.innerText' }),
      click: () => Promise.all(['mouseMoved', 'mousePressed', 'mouseReleased'].map((type) =>
        tab('Input.dispatchMouseEvent', { type, x: 9, y: 9, button: type === 'mouseMoved' ? 'none' : 'left', clickCount: 1 }))),
      screenshot: () => tab('Page.captureScreenshot', { optimizeForSpeed: true }),
    }
  },
}

export async function measureFloor(browser, site, pages) {
  const begin = performance.now()
  const connection = await connect(browser.url)
  const driver = await drivers[browser.family](connection)
  const time = async (runs, job) => (await repeat(runs, async (index) => { await job(index) })).ms
  await driver.open(site.page(shell('<button style="position:fixed;top:0;left:0" onclick="this.textContent=++n">0</button><script>n=0</script>'), site.other))
  await driver.read()
  const first = performance.now() - begin
  const click = await time(15, () => driver.click().then(driver.read))
  const screenshot = await time(7, driver.screenshot)
  const visits = []
  for (const url of pages) visits.push(await time(3, (index) => driver.open(`${url}?${index}`).then(driver.read)))
  connection.socket.terminate()
  return { 'click ms': click, 'screenshot ms': screenshot, 'visit ms': mean(visits), 'first call ms': first }
}
