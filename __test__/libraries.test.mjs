// Widgets as real libraries build them. Each test asks the library's own state what an action did.
import path from 'node:path'
import { test } from 'node:test'
import { buildSync } from 'esbuild'
import { actingScenario, has, lacks } from './support/acting.mjs'
import { scratch } from './support/lab.mjs'

const bundles = scratch()
buildSync({
  entryPoints: [path.join(import.meta.dirname, 'libraries', '*')],
  outdir: bundles,
  bundle: true,
  minify: true,
  jsx: 'automatic',
})

actingScenario('real libraries', (lab) => {
  const { act, refuses } = lab
  async function open(library, html, ready) {
    await lab.show(`<main>${html}</main><script src=/${library}.js></script>`)
    await lab.ok('page', 'wait', { selector: ready })
  }
  const fills = (values) => Object.entries(values).map(([text, value]) => ({ action: 'fill', text, value }))

  test('React with Material UI: a whole form in one batch, then its dialog', async () => {
    await open('mui', '', 'button')
    has(await refuses('NOT_INTERACTABLE', 'click', { text: 'Book' }), 'disabled')
    await refuses('VALUE_REJECTED', 'fill', { text: 'Locked', value: 'other' })
    await refuses('VALUE_REJECTED', 'fill', { text: 'City', value: 'Atlantis' })
    const values = { Name: 'Ada', Cabin: 'Business', Meal: 'Vegan', City: 'Lima', Leaving: '2027-03-09', Bags: '3', Terms: 'true' }
    has(await act('batch', { steps: [...fills(values), { action: 'click', text: 'Book' }] }), 'Book this trip?', 'button "Yes"')
    has(await act('click', { text: 'Yes' }), 'booked Ada|Business|Vegan|Lima|2027-03-09|3|true')
  })

  test('Vue: every kind of v-model', async () => {
    await open('vue', '', 'p')
    has(await act('batch', { steps: fills({ Title: 'One', Count: '41', Size: 'M', New: 'yes', Lazy: 'Two' }) }), 'state One|Two|42|M|new')
  })

  const TELL = '<button onclick="say(++n, JSON.stringify(Object.values(models).map((read) => read()).map((text) => text.length > 99 ? text.length : text)))">Tell</button><script>n = 0</script>'
  for (const editor of ['ProseMirror', 'Lexical', 'CodeMirror']) {
    test(`${editor}: fill, replace, append and clear`, async () => {
      await open('editors', TELL, 'input')
      const holds = async (step, text) => has(await act('batch', { steps: [{ text: editor, ...step }, { action: 'click', text: 'Tell' }] }), text)
      await holds({ action: 'fill', value: 'Dear (all)' }, '"Dear (all)"')
      await holds({ action: 'fill', value: 'one\ntwo' }, '"one\\ntwo"')
      await holds({ action: 'type', value: ' more' }, '"one\\ntwo more"')
      await holds({ action: 'fill', value: Array.from({ length: 500 }, (_, line) => `line ${line}`.padEnd(19, '.')).join('\n') }, '9999')
      await holds({ action: 'clear' }, '["","","",')
    })
  }

  test('Ace, which draws its own text: fill, type at the caret and clear', async () => {
    await open('drawn', TELL, '.ace_line')
    const holds = async (step, text) => has(await act('batch', { steps: [step, { action: 'click', text: 'Tell' }] }), text)
    const editor = { uid: /(e\d+) textbox/.exec(await lab.look())[1] }
    await holds({ action: 'fill', ...editor, value: 'if (a) {\nb()' }, '"if (a) {\\nb()"')
    await holds({ action: 'type', ...editor, value: ';' }, 'b();"')
    await holds({ action: 'clear', selector: '.ace_editor' }, '["",')
  })

  test('Choices, which keeps a select out of sight, shows what was chosen', async () => {
    await open('drawn', TELL, '.choices')
    has(await act('batch', { steps: [{ action: 'select', selector: 'select', value: 'Rome' }, { action: 'click', text: 'Tell' }] }), '"Rome Rome"]')
  })

  test('IMask: a number that fits is reformatted, and one that does not is rejected', async () => {
    await open('editors', TELL, 'input')
    has(await act('batch', { steps: [...fills({ Phone: '5550102030' }), { action: 'click', text: 'Tell' }] }), 'reformatted', '"15550102030"')
    await refuses('VALUE_REJECTED', 'fill', { text: 'Phone', value: '555010203099' })
    await act('clear', { text: 'Phone' })
  })

  const PANE = '<div id=pane style="height:200px;overflow:auto"></div>'
  for (const kind of ['html', 'pointer']) {
    test(`SortableJS by ${kind} events: to a position, within a list and into another`, async () => {
      const list = (items) => `<ul class=${kind} style="float:left;width:200px">${[...items].map((item) => `<li style="height:40px">${item}</li>`).join('')}</ul>`
      await open('lists', `${PANE}${list('ABCD')}${list('XY')}`, '#pane button')
      has(await act('drag', { text: 'A', to: 'C', position: 'after' }), 'order BCAD/XY')
      has(await act('drag', { text: 'B', to: 'D', position: 'before' }), 'order CABD/XY')
      has(await act('drag', { text: 'D', to: 'C', position: 'before' }), 'order DCAB/XY')
      has(await act('drag', { text: 'C', to: 'X', position: 'after' }), 'order DAB/XCY')
      has(await act('drag', { text: 'D', to: 'A', position: 'before' }), 'already')
    })
  }

  test('TanStack Virtual: scrolling brings rows that can be used', async () => {
    await open('lists', PANE, '#pane button')
    const scrolled = await act('scroll', { selector: '#pane', direction: 'down', amount: 150_000 })
    has(scrolled, 'button "Row 5002"')
    lacks(scrolled, '"Row 1"')
    has(await act('click', { text: 'Row 5002' }), 'opened 5002')
  })

  test('Material Web components: fields in shadow roots', async () => {
    const option = (name) => `<md-select-option value=${name}><div slot=headline>${name}</div></md-select-option>`
    await open('components', `<form onsubmit="say('sent', new URLSearchParams(new FormData(this))); return false">
      <md-outlined-text-field label=Name name=name></md-outlined-text-field>
      <md-outlined-select label=Fruit name=fruit>${['Apple', 'Pear'].map(option).join('')}</md-outlined-select>
      <label><md-checkbox name=ripe aria-label=Ripe></md-checkbox>Ripe</label><md-switch name=gift aria-label=Gift></md-switch>
      <md-filled-button>Send</md-filled-button></form>`, 'input')
    const steps = [...fills({ Name: 'Ada', Fruit: 'Pear', Ripe: 'true', Gift: 'true' }), { action: 'click', text: 'Send' }]
    has(await act('batch', { steps }), 'sent name=Ada&fruit=Pear&ripe=on&gift=on')
  })
}, { folders: [bundles] })
