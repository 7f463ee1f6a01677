// How faithful a whole-page snapshot is, against two things that share no code with it: the browser's `innerText`, and
// Chromium's accessibility tree. Elements are matched by a number that is written on each after the snapshot.
import { once } from 'node:events'
import WebSocket from 'ws'

/** Our settings for an agent that is measured. */
export const measuredAgent = { BIDI_OUTPUT_FORMAT: 'json', BIDI_OUTPUT_MODE: 'full', BIDI_ALLOW_SCRIPT_EVAL: '1' }

/** Chromium's roles for controls, each with the roles of ours that mean the same. */
const SAME_ROLES = {
  ...Object.fromEntries('link button checkbox radio switch tab option menuitem menuitemcheckbox menuitemradio treeitem searchbox spinbutton slider'.split(' ').map((role) => [role, [role]])),
  textbox: ['textbox', 'password'], combobox: ['combobox', 'select'], listbox: ['listbox', 'select'],
  DisclosureTriangle: ['button'], Date: ['textbox'], DateTime: ['textbox'], InputTime: ['textbox'], ColorWell: ['textbox'],
}

/** Runs in the page. Numbers every element, takes out what cannot be seen, and returns what is left. */
function survey() {
  const all = []
  const collect = (root) => root.querySelectorAll('*').forEach((element) => {
    all.push(element)
    if (element.shadowRoot) collect(element.shadowRoot)
  })
  collect(document)
  all.forEach((element, number) => element.setAttribute('data-number', number))
  const unseen = all.filter((element) => {
    const { width, height, right, bottom } = element.getBoundingClientRect()
    const style = getComputedStyle(element)
    const clipped = style.display !== 'inline' && style.overflow !== 'visible' && Math.min(width, height) <= 1
    return clipped || style.opacity === '0' || (width > 0 && (right + scrollX <= 0 || bottom + scrollY <= 0))
  })
  const seen = all.filter((element) => element.checkVisibility({ visibilityProperty: true }) && !unseen.some((other) => other.contains(element)))
  const numbers = seen.map((element) => Number(element.dataset.number))
  for (const element of unseen) element.style.setProperty('visibility', 'hidden', 'important')
  return JSON.stringify({ numbers, text: document.body.innerText })
}

/** The role and name of each control in Chromium's own tree of `url`, by its number. */
export async function accessibilityTree(chromium, url) {
  const socket = new WebSocket(chromium.url, { maxPayload: 1 << 30 })
  await once(socket, 'open')
  socket.on('message', (data) => {
    const message = JSON.parse(data)
    socket.emit(message.method ?? `reply ${message.id}`, message.result)
  })
  let [id, sessionId] = [0, undefined]
  const send = async (method, params = {}) => {
    socket.send(JSON.stringify({ id: ++id, method, params, sessionId }))
    return (await once(socket, `reply ${id}`))[0]
  }
  const { targetId } = await send('Target.createTarget', { url: 'about:blank' })
  ;({ sessionId } = await send('Target.attachToTarget', { targetId, flatten: true }))
  await send('Page.enable')
  await Promise.all([once(socket, 'Page.loadEventFired'), send('Page.navigate', { url })])
  const { nodes } = await send('Accessibility.getFullAXTree')
  await send('Runtime.evaluate', { expression: `(${survey})()` })
  const numbers = new Map()
  for (const left = [(await send('DOM.getDocument', { depth: -1, pierce: true })).root]; left.length;) {
    const { backendNodeId, attributes = [], children = [], shadowRoots = [] } = left.pop()
    if (attributes.includes('data-number')) numbers.set(backendNodeId, Number(attributes[attributes.indexOf('data-number') + 1]))
    left.push(...children, ...shadowRoots)
  }
  sessionId = undefined
  await send('Target.closeTarget', { targetId })
  socket.close()
  const controls = nodes.filter((node) => !node.ignored && node.role?.value in SAME_ROLES && numbers.has(node.backendDOMNodeId))
  return new Map(controls.map((node) => [numbers.get(node.backendDOMNodeId), { role: node.role.value, name: node.name?.value ?? '' }]))
}

const wordsOf = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []
const squeezed = (text) => text.replace(/[\u00ad\u200b\u200e\u200f\p{Co}]/gu, '').replace(/\s+/g, ' ').trim().toLowerCase()

/** Counts of visible words and controls, with lists of the words lost, the controls without a uid, and those that differ. */
export async function measure(agent, url, tree) {
  const data = async (...call) => JSON.parse(await agent.ok(...call)).data
  await data('page', 'navigate', { url, wait: 'load' })
  const { text, elements } = await data('page', 'snapshot', { maxChars: 8_000_000 })
  const page = JSON.parse((await data('script', 'evaluate', { expression: `(${survey})()` })).value)

  const stock = new Map()
  for (const word of wordsOf(text.replace(/\be\d+ /g, ' '))) stock.set(word, (stock.get(word) ?? 0) + 1)
  const words = wordsOf(page.text)
  const lost = words.filter((word) => stock.set(word, (stock.get(word) ?? 0) - 1).get(word) < 0)

  const ours = new Map()
  const waiting = elements.values()
  await Promise.all(Array.from({ length: 8 }, async () => {
    for (const element of waiting) {
      ours.set((await data('script', 'evaluate', { uid: element.uid, expression: '(element) => Number(element.dataset.number)' })).value, element)
    }
  }))
  const visible = page.numbers.filter((number) => tree.has(number)).map((number) => ({ theirs: tree.get(number), ours: ours.get(number) }))
  const agrees = ({ theirs, ours }) => SAME_ROLES[theirs.role].includes(ours.role) && squeezed(theirs.name) === squeezed(ours.guessed ? '' : ours.name)
  return {
    words: words.length, lost, controls: visible.length,
    missing: visible.filter((pair) => !pair.ours), differing: visible.filter((pair) => pair.ours && !agrees(pair)),
  }
}
