import assert from 'node:assert/strict'
import { test } from 'node:test'
import { uid } from './support/agent.mjs'
import { until } from './support/lab.mjs'
import { fenced, times } from './support/reading.mjs'
import { scenario } from './support/scenario.mjs'

const filler = (count) => times(count, (index) => `<p>Paragraph ${index} of a page that is far too long to be read whole.</p>`)

scenario('the changes after an action', (lab) => {
  const told = (reply) => fenced(reply).replace(/\be\d+\b/g, 'e')
  const click = (page, name = 'Go') => lab.ok('interact', 'click', { uid: uid(page, name) })
  /** What a click on a button that runs `script` tells. */
  const after = async (html, script) => told(await click(await lab.open(`<button id=go>Go</button>${html}<script>go.onclick = () => { ${script} }</script>`, { wait: 'load' })))

  test('are lines in snapshot form: new, altered and gone', async () => {
    assert.equal(await after('<div role=alert id=a></div><p id=n>Basket has 0 items</p><h2>Fixed</h2><p id=old>Old <a href=#>offer</a></p>',
      `a.innerHTML = '<p>Choose a date</p>'; n.textContent = 'Basket has 1 items'; old.remove(); go.disabled = true`),
    '~ e button "Go" disabled\n+ alert: Choose a date\n~ Basket has 1 items\n- Old [offer]')
  })

  test('tell of a value that was rewritten, without the value, and of a form that the browser held back', async () => {
    assert.equal(await after('<input id=count aria-label=Count value=3><input aria-label=Other value=a>', 'count.value = 4'), '~ e textbox "Count" filled changed')
    const page = await lab.open('<form><input aria-label=Name required><button>Go</button></form>')
    assert.match(await click(page), new RegExp(`not sent, as ${uid(page, 'Name')} is invalid: it is required`))
  })

  test('have usable uids, and tell of a dialog that closes in one line', async () => {
    const page = await lab.open(`<button onclick="d.showModal()">Go</button><dialog id=d aria-label=Sure><p>It is final.</p><button onclick="d.close()">Yes</button></dialog>`)
    const opened = await click(page)
    assert.equal(told(opened), '+ dialog "Sure" modal\n+  It is final.\n+  e button "Yes"')
    assert.equal(told(await click(opened, 'Yes')), '- dialog "Sure" modal')
  })

  test('leave out what was only redrawn, restyled or hidden all along', async () => {
    const page = await lab.open(`<button onclick="l.innerHTML = l.innerHTML; document.body.className = 'x'; h.append('more')">Go</button><ul id=l><li>One<li>Two</ul><p id=h hidden>`)
    assert.match(await click(page), /no change/)
    assert.match(await click(await lab.open(`<button>Go</button><pre>${times(3000, (index) => `line ${index}\n`)}</pre>`)), /no change/)
  })

  test('include an order that has changed', async () => {
    assert.equal(await after('<ul id=l><li>One<li>Two<li>Three</ul>', 'l.append(l.firstChild)'), '~ One (moved)')
  })

  test('include what CSS or a property alone has changed', async () => {
    const page = await lab.open(`<style>.menu ul { display: none } .menu:hover ul { display: block }</style>
      <div class=menu><button>Account</button><ul><li><a href=#>Log out</a></ul></div>${filler(90)}`)
    assert.equal(told(await lab.ok('interact', 'hover', { uid: uid(page, 'Account') })), '+ [e Log out]')
    assert.equal(await after(`<div>${'<i></i>'.repeat(99)}</div><label><input type=checkbox id=c> Row</label>`, 'c.checked = true'), '~ e checkbox "Row" checked')
  })

  test('reach into shadow roots and frames', async () => {
    assert.equal(await after(`<div id=h></div><script>root = h.attachShadow({ mode: 'closed' }); root.innerHTML = '<p>shut</p>'</script>`,
      `root.firstChild.append(' no more')`), '~ shut no more')
    assert.equal(await after('<iframe srcdoc="<p>Inside"></iframe>', `frames[0].document.body.append('Paid')`), '+ Paid')
    assert.equal(await after('', `document.body.insertAdjacentHTML('beforeend', '<iframe title=Pay srcdoc="<button>Card</button>"></iframe>')`), '+ frame "Pay"\n+  e button "Card"')
  })

  test('on a long page are only the changes, wherever they are', async () => {
    const long = `<main>${filler(400)}<p id=far>Pending</p>${filler(400)}</main>`
    assert.equal(await after(long, `far.textContent = 'Shipped'; document.body.className = 'x'`), '+ Shipped')
    assert.equal(await after(long, `document.body.insertAdjacentHTML('beforeend', '<p role=status>Saved</p>')`), '+ status: Saved')
    assert.match(await after(long, 'far.remove()'), /^~ \(something in a part of the page that was not shown\)$/)
    await lab.open(`${filler(400)}<div><p>Count 0</p><button onclick="previousSibling.textContent = 'Count 1'">Add</button></div>${filler(400)}`)
    assert.equal(told(await lab.ok('interact', 'click', { text: 'Add' })), '~ Count 1')
  })

  test('keep to the limit when the whole page is replaced', async () => {
    const lines = await after('<main id=m>Start</main>', `m.innerHTML = '${filler(3000)}'`)
    assert.match(lines, /^\+ Paragraph 0 [^]*take a snapshot$/)
    assert.ok(lines.length < 7000)
  })

  test('survive a document that is written anew', async () => {
    assert.match(await after('', `document.open(); document.write('<p>Rewritten'); document.close()`), /Rewritten/)
    await after('', 'document.open()')
  })

  test('never echo what is typed into an editor', async () => {
    const page = await lab.open('<div contenteditable aria-label=Note style="min-height:2em"></div>')
    assert.doesNotMatch(await lab.ok('interact', 'type', { uid: uid(page, 'Note'), value: 'private words' }), /private/)
  })

  test('are not drowned by a clock, nor by a page that mutates without pause', async () => {
    const page = await lab.open(`<button>Dead</button><button onclick="out.textContent = 'Done'">Go</button><p id=out></p><p id=clock></p>
      <script>n = 0; setInterval(() => { clock.textContent = 'Tick ' + ++n }, 30)</script>`)
    // A clock is known for one by the ticks that follow the first view.
    const ticks = (reply) => Number(/Tick (\d+)/.exec(reply)?.[1] ?? 0)
    await until('the clock to run', async () => ticks(await lab.ok('page', 'snapshot')) >= ticks(page) + 10)
    const dead = await click(page, 'Dead')
    assert.ok(/no change/.test(dead) && !/Tick/.test(dead), dead)
    assert.equal(told(await click(page)), '+ Done')

    const storm = await lab.open(`<button onclick="out.textContent = 'Done'">Go</button><p id=out></p><div id=feed></div><script>
      const { port1, port2 } = new MessageChannel()
      port1.onmessage = () => { feed.innerHTML = ('<p>' + Math.random().toString(36)).repeat(20); port2.postMessage(0) }; port2.postMessage(0)</script>`)
    const reply = await click(storm)
    assert.ok(/^\+ Done$/m.test(reply) && reply.length < 1500, reply)
    await lab.open('<p>calm')
  })
})
