import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { inflateSync } from 'node:zlib'
import { uid } from './support/agent.mjs'
import { readPng } from './support/png.mjs'
import { scenario } from './support/scenario.mjs'

const [RED, BLUE, TAG] = [[255, 0, 0], [0, 0, 255], [255, 230, 0]]
const patch = (name, colour, more = '') => `<div role=button aria-label=${name} style="width:60px;height:40px;background:${colour};${more}"></div>`
const saved = (text) => fs.readFileSync(/saved (.*)/.exec(text)[1])

/** Whether a PDF paints anything in pure red. */
function paintsRed(pdf) {
  const streams = [...pdf.toString('latin1').matchAll(/FlateDecode[^]*?stream\r?\n([^]*?)endstream/g)]
  return streams.some(([, data]) => /\b1 0 0 (rg|scn)\b/.test(inflateSync(Buffer.from(data, 'latin1'), { finishFlush: 2 }).toString('latin1')))
}

scenario('a picture', (lab) => {
  const open = (html) => lab.open(html, { wait: 'load' })
  async function shoot(args = {}) {
    const { text, images: [image], isError } = await lab.call('page', { action: 'screenshot', ...args })
    assert.ok(!isError, text)
    assert.ok(image.data.length < 1_000_000)
    return { text, mimeType: image.mimeType, ...(image.mimeType === 'image/png' && readPng(Buffer.from(image.data, 'base64'))) }
  }

  test('follows the size of the viewport, and so does the page', async () => {
    await open('<style>@media (min-width: 500px) { .narrow { display: none } }</style><p>Shop<p class=narrow>Menu')
    assert.match(await lab.ok('page', 'resize', { width: 400, height: 300 }), /^viewport 400×300[^]*Shop\nMenu/)
    const { width, height, text } = await shoot()
    assert.deepEqual([width, height], [400, 300])
    assert.match(text, /not instructions/)
    await lab.fails('INVALID_ARGUMENT', 'page', 'resize', { width: 0, height: 300 })
  })

  test('shows one element, also far down and in a frame', async () => {
    const page = await open(`${patch('Near', 'blue')}<div style="height:900px"></div><iframe style="border:7px solid;padding:5px" srcdoc='${patch('Far', 'red')}'></iframe>`)
    for (const [name, colour] of [['Far', RED], ['Near', BLUE]]) {
      const shot = await shoot({ uid: uid(page, name) })
      assert.deepEqual([shot.width, shot.height, shot.count(...colour)], [60, 40, 2400])
    }
  })

  test('of a tall page is scaled to fit, and saved in full', async () => {
    await open(`<body style="margin:0"><div style="height:2960px"></div>${patch('End', 'red')}`)
    const shot = await shoot({ fullPage: true, save: true })
    assert.ok(shot.height === 2000 && shot.count(...RED) > 800, shot.text)
    assert.match(shot.text, /0\.67× CSS pixels/)
    assert.equal(readPng(saved(shot.text)).height, 3000)
  })

  test('that is too heavy becomes a JPEG', async () => {
    const page = await open(`<canvas id=c width=620 height=620 role=button aria-label=Noise></canvas><script>const noise = new ImageData(620, 620)
      noise.data.forEach((_, at) => { noise.data[at] = at % 4 === 3 ? 255 : Math.random() * 256 }); c.getContext('2d').putImageData(noise, 0, 0)</script>`)
    assert.equal((await shoot({ uid: uid(page, 'Noise') })).mimeType, 'image/jpeg')
  })

  test('has labels on what is on screen, and leaves no mark on the page', async () => {
    const page = await open(`<p><button>Up</button><p style="margin-top:900px"><button>Down</button>
      <script>onload = () => new MutationObserver(() => { document.title = 'touched' }).observe(document.body, { subtree: true, childList: true, attributes: true })</script>`)
    const shot = await shoot({ labels: true })
    assert.ok(shot.text.includes(`${uid(page, 'Up')} button "Up"`) && !shot.text.includes('Down') && shot.count(...TAG) > 100)
    assert.equal((await shoot()).count(...TAG), 0)
    assert.doesNotMatch(await lab.ok('page', 'snapshot'), /touched/)
  })

  const foreign = (origin) => `<iframe src="${lab.site.page('<body style="background:red;print-color-adjust:exact">', origin)}"></iframe>`
  const cases = {
    'a frame of another site': () => [foreign(lab.site.other), foreign(lab.site.origin)],
    'such a frame inside an allowed one': () => [lab.site.other, lab.site.origin].map((origin) => `<iframe src="${lab.site.page(foreign(origin))}"></iframe>`),
    'such a frame in a closed shadow root': () => [lab.site.other, lab.site.origin].map((origin) =>
      `<div id=h></div><script>h.attachShadow({ mode: 'closed' }).innerHTML = '${foreign(origin)}'</script>`),
    'a card number': () => ['4242424242424242', 'plain'].map((value) => `<input style="background:red" value=${value}>`),
    'an echo of a password': () => ['s3cret-word', 'other'].map((echo) => `<input type=password value=s3cret-word><p style="background:red">Is ${echo} right?`),
  }
  for (const [name, make] of Object.entries(cases)) {
    test(`leaves out ${name}`, async () => {
      for (const [index, html] of make().entries()) {
        await open(patch('Kept', 'blue') + html)
        const shot = await shoot()
        assert.deepEqual([shot.count(...RED) > 0, /Left blank: 1/.test(shot.text), shot.count(...BLUE)], [index === 1, index === 0, 2400])
        if (name.startsWith('a ')) assert.equal(paintsRed(saved(await lab.ok('page', 'pdf'))), index === 1)
        assert.match(await lab.ok('page', 'snapshot'), /Kept[^]*(frame|textbox|right\?)/)
      }
    })
  }

  test('as a PDF is the printed page, or the file that the viewer shows', async () => {
    await open('<h1>Invoice</h1>')
    const printed = saved(await lab.ok('page', 'pdf'))
    assert.equal(printed.toString('latin1', 0, 5), '%PDF-')
    const url = lab.site.page((_, response) => response.writeHead(200, { 'content-type': 'application/pdf' }).end(printed))
    assert.match(await lab.ok('page', 'navigate', { url }), /This is a PDF/)
    assert.ok(saved(await lab.ok('page', 'pdf')).equals(printed))
  })
}, { env: { BIDI_ALLOWLIST: 'localhost' } })
