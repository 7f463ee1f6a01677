// Differential cases for the pointer, the keyboard and files.
import fs from 'node:fs'
import path from 'node:path'
import { scratch, until } from '../support/lab.mjs'
import { outcome } from './tab.mjs'

const [SHIFT, CONTROL, ENTER, LEFT, BACKSPACE, TAB] = ['\uE008', '\uE009', '\uE006', '\uE012', '\uE003', '\uE004']
const [down, up] = [{ type: 'pointerDown', button: 0 }, { type: 'pointerUp', button: 0 }]
const move = (x, y) => ({ type: 'pointerMove', x, y })
const chord = (...keys) => [...keys.map((value) => ({ type: 'keyDown', value })), ...keys.toReversed().map((value) => ({ type: 'keyUp', value }))]

/** A script that lists, in `seen`, these fields of these events. */
const record = (types, fields) => `<script>seen = []; for (const type of '${types}'.split(' '))
  addEventListener(type, (event) => seen.push([type, ...'${fields}'.split(' ').map((field) => event[field])].join(' ')))</script>`

export default {
  async clicks(tab) {
    await tab.open(`<p style="position:fixed;left:100px;top:100px;width:40px;height:20px;margin:0"></p>
      <script>oncontextmenu = () => false</script>${record('mousedown mouseup click dblclick', 'clientX clientY button buttons detail shiftKey isTrusted')}`)
    const take = () => tab.value('seen.splice(0)')
    await tab.act('pointer', [move(10, 20), down, up, down, up])
    tab.note('double', await take())
    await tab.act('pointer', [move(15, 25), { ...down, button: 2 }, { ...up, button: 2 }])
    tab.note('right', await take())
    await tab.act('key', [{ type: 'keyDown', value: SHIFT }])
    await tab.act('pointer', [move(123, 110), down])
    await tab.send('input.releaseActions')
    await tab.click(30, 30)
    tab.note('held, then released', await take())
    tab.note('outside', await outcome(tab.click(-5, 10)))
  },

  async 'a click as soon as the document is there'(tab) {
    const clicks = []
    for (const origin of [tab.site.origin, tab.site.other, tab.site.origin, tab.site.other]) {
      await tab.go(tab.page('/fresh', `<h1>Fresh</h1>${record('click', 'clientX')}`, origin), { wait: 'interactive' })
      await tab.click(10, 10)
      clicks.push(await tab.value('seen'))
    }
    tab.note('clicks', clicks)
  },

  async keys(tab) {
    await tab.open(`<textarea id=field></textarea><input id=next>${record('keydown', 'key code keyCode location ctrlKey')}`)
    await tab.value('field.focus()')
    const text = ['a', 'B', '.', '#', ' ', 'é', '漢', '😀', '👩‍👩‍👧', ENTER, 'x', 'y', LEFT, BACKSPACE]
    await tab.act('key', [...text.flatMap((key) => chord(key)), ...chord(SHIFT, 'c')])
    tab.note('text', await tab.value('field.value'))
    tab.note('events', (await tab.value('seen')).filter((line) => !line.includes(' 0 0 ')))
    await tab.act('key', [...chord(CONTROL, 'a'), ...chord('z'), ...chord(TAB), ...chord('1')])
    tab.note('replaced', await tab.value('[field.value, next.value]'))
  },

  async 'input in frames'(tab) {
    const body = `<input style="position:fixed;inset:0;width:100%;height:40px">${record('click', 'clientX clientY')}`
    const style = 'position:absolute;left:50px;border:7px solid;padding:3px;height:100px'
    const inner = tab.page('/inner', body, tab.site.other)
    const far = tab.page('/far', `${body}<iframe src=${inner} style="${style};top:50px"></iframe>`, tab.site.other)
    await tab.open(`<body style=height:3000px><iframe src=${far} style="${style};top:1040px"></iframe>
      <iframe src=${tab.page('/near', body)} style="${style};top:1200px;transform:scale(0.5)"></iframe>`)
    await tab.value('scrollTo(0, 1000)')
    await tab.drawn()
    for (const { context, url } of await tab.frames()) {
      await tab.drawn({ context })
      await tab.click(20, 10, { context })
      await tab.act('key', chord('k'), { context })
      tab.note(new URL(url).pathname, await tab.value('[seen, document.querySelector("input").value]', { context }))
    }
  },

  async 'the wheel'(tab) {
    await tab.open(`<div id=box style="height:100px;overflow:auto"><p style=height:900px></div>${record('wheel', 'clientX clientY deltaX deltaY isTrusted')}`)
    // The compositor routes a turn, and may not have the page yet.
    await until('the box to scroll', async () => {
      await tab.act('wheel', [{ type: 'scroll', x: 30, y: 30, deltaX: 0, deltaY: 60 }])
      return tab.value('box.scrollTop >= 60 && seen.length > 0')
    }, 30_000)
    tab.note('turn', await tab.value('[seen[0], scrollY]'))
  },

  // A drag that goes ahead runs beside the page, and no stage of it is acknowledged. The tools never let one start.
  async 'a drag that is cancelled leaves the pointer to the page'(tab) {
    await tab.open(`<p draggable=true style="position:fixed;top:0;height:50px;width:50px" ondragstart="return false">a</p>
      <p style="position:fixed;top:100px;height:90px;width:90px" ondragover="return false"></p>${record('dragstart drop dragend mouseup', 'isTrusted')}`)
    await tab.act('pointer', [move(20, 30), down, move(25, 60)])
    await tab.until('seen.includes("dragstart true")')
    await tab.act('pointer', [move(30, 140), up])
    await tab.until('seen.includes("mouseup true")')
    tab.note('events', await tab.value('seen'))
  },

  async files(tab) {
    const files = ['a.txt', 'b.txt'].map((name) => path.join(scratch(), name))
    files.forEach((file) => fs.writeFileSync(file, 'data'))
    await tab.open(`<input id=one type=file style="position:fixed;top:0;left:0"><p id=other></p>${record('change', 'isTrusted')}`)
    const element = async (id) => ({ sharedId: (await tab.evaluate(id)).result.sharedId })
    const set = async (id, chosen) => outcome(tab.send('input.setFiles', { element: await element(id), files: chosen }))
    tab.note('outcomes', [await set('one', files), await set('other', [files[0]]), await set('one', [files[0]])])
    tab.note('content', await tab.value('Promise.all([one.files[0].name, one.files[0].text(), seen.length])'))
  },
}
