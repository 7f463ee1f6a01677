// Differential cases for cookies, user contexts, emulation and captures.
import { outcome } from './tab.mjs'

const pngSize = ({ data }) => [16, 20].map((offset) => Buffer.from(data, 'base64').readUInt32BE(offset))

export default {
  async 'cookies and user contexts'(tab) {
    const { wire } = tab
    await tab.open('start')
    const { userContext } = await wire.send('browser.createUserContext')
    const { context } = await wire.send('browsingContext.create', { type: 'tab', userContext })
    await tab.go(`${tab.site.origin}/start`, { context })
    const [here, there] = [{ type: 'context', context: tab.context }, { type: 'storageKey', userContext }]
    const cookie = (name, more) => ({ name, value: { type: 'string', value: 'v' }, domain: 'localhost', ...more })
    const expiry = Math.ceil(Date.now() / 1e7) * 1e4 + 1e4
    await wire.send('storage.setCookie', { cookie: cookie('a', { sameSite: 'lax' }), partition: here })
    await wire.send('storage.setCookie', { cookie: cookie('b', { sameSite: 'strict', httpOnly: true, path: '/b', expiry }), partition: here })
    await wire.send('storage.setCookie', { cookie: cookie('c', { sameSite: 'lax' }), partition: there })
    const list = async (partition) => (await wire.send('storage.getCookies', { partition })).cookies
      .map((each) => ({ ...each, expiry: each.expiry === expiry })).toSorted((x, y) => x.name.localeCompare(y.name))
    tab.note('set', [await list(here), await list(there), await tab.value('document.cookie'), await tab.value('document.cookie', { context })])
    await wire.send('storage.deleteCookies', { filter: { name: 'b' }, partition: here })
    tab.note('deleted', (await list(here)).map(({ name }) => name))
    await wire.send('storage.deleteCookies', { partition: here })

    const [info] = (await wire.send('browsingContext.getTree', { root: context })).contexts
    await wire.send('browser.removeUserContext', { userContext })
    tab.note('removed', [
      info.userContext === userContext,
      (await wire.send('browser.getUserContexts')).userContexts.some((each) => each.userContext === userContext),
      await outcome(wire.send('browsingContext.getTree', { root: context })),
      await outcome(wire.send('browsingContext.create', { type: 'tab', userContext })),
    ])
  },

  async 'overrides and their resets'(tab) {
    const look = '[Intl.DateTimeFormat().resolvedOptions().timeZone, (1234.5).toLocaleString(), navigator.language, navigator.userAgent]'
    const page = `<iframe src=${tab.page('/frame', 'frame', tab.site.other)}></iframe>`
    const overrides = { Timezone: { timezone: 'Asia/Tokyo' }, Locale: { locale: 'de-DE' }, UserAgent: { userAgent: 'Test/1' } }
    await tab.open(page)
    const before = JSON.stringify(await tab.value(look))
    for (const [name, params] of Object.entries(overrides)) await tab.set(`emulation.set${name}Override`, params)
    tab.note('bad zone', await outcome(tab.set('emulation.setTimezoneOverride', { timezone: 'Nowhere/Land' })))
    await tab.open(page)
    tab.note('set', [await tab.value(look), await tab.value(look, { context: (await tab.frames())[0].context })])
    for (const [name, params] of Object.entries(overrides)) await tab.set(`emulation.set${name}Override`, { [Object.keys(params)[0]]: null })
    await tab.open(page)
    tab.note('reset', JSON.stringify(await tab.value(look)) === before)
  },

  async 'position and connection'(tab) {
    await tab.open('start')
    await tab.wire.send('permissions.setPermission', { descriptor: { name: 'geolocation' }, state: 'granted', origin: tab.site.origin })
    await tab.set('emulation.setGeolocationOverride', { coordinates: { latitude: 38.7, longitude: -9.1 } })
    tab.note('position', await tab.value('new Promise((done) => navigator.geolocation.getCurrentPosition(({ coords }) => done([coords.latitude, coords.accuracy])))'))
    for (const networkConditions of [{ type: 'offline' }, null]) {
      await tab.set('emulation.setNetworkConditions', { networkConditions })
      tab.note(networkConditions?.type ?? 'online', await tab.value('fetch("/start").then(() => true, () => false).then((reached) => [reached, navigator.onLine])'))
    }
  },

  async 'the viewport and captures'(tab) {
    await tab.open('<html style="scrollbar-width:none"><body style="margin:0;height:900px">')
    await tab.send('browsingContext.setViewport', { viewport: { width: 400, height: 300 } })
    const shot = (params) => tab.send('browsingContext.captureScreenshot', params)
    const box = { type: 'box', x: 10, y: 280, width: 50, height: 60 }
    for (const [label, params] of Object.entries({
      viewport: {}, document: { origin: 'document' },
      'box in the viewport': { clip: box }, 'box in the document': { clip: box, origin: 'document' },
    })) tab.note(label, pngSize(await shot(params)))
    tab.note('empty', await outcome(shot({ clip: { ...box, width: 0 } })))
    await tab.send('browsingContext.setViewport', { devicePixelRatio: 2 })
    tab.note('dense', [await tab.value('[innerWidth, innerHeight, devicePixelRatio]'), pngSize(await shot({ clip: box }))])
    await tab.send('browsingContext.setViewport', { viewport: null, devicePixelRatio: null })
    await tab.until('innerWidth > 400 && devicePixelRatio === 1')
    tab.note('pdf', atob((await tab.send('browsingContext.print')).data).slice(0, 5))
  },
}
