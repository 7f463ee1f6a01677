// Finding the element that a selector, a text or a point stands for.

const NAMED = 'a, button, input, select, textarea, summary, [role], [contenteditable], [tabindex], [aria-label], [title], [alt]'
const FRAMES = 'iframe, frame'
const MAX_CANDIDATES = 10
/** In characters. */
const MAX_PATTERN = 200
/** What may stand between two letters. The common undrawn marks are spelt out, as their class makes a pattern slow to build. */
const GAP = String.raw`[\s\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060-\u206f]*`

/** "Don't save" is no match for "Save". */
const NEGATION = /^(don't|do not|not|no|never|cancel|stop|undo)\b|\bwithout\b/

/** Whether a person can see the element, or the label that stands in for it. @param {Element} element */
const isShown = (element) => isRendered(element) || labelsFor(element).some((label) => isRendered(label))

/** @param {string} text */
const unspaced = (text) => text.normalize().replace(UNDRAWN, '').replace(/\s+/g, '').toLowerCase().replace(/[‘’]/g, "'")

/** Finds `text` whatever its case, spacing, apostrophes and composition, with no copy of what is searched. @param {string} text */
function patternFor(text) {
  const forms = (/** @type {string} */ character) => (/['‘’]/.test(character) ? "['‘’]" : `(?:${escaped(character)}|${escaped(character.normalize('NFD'))})`)
  const plain = (/** @type {string} */ character) => (/\w/.test(character) ? character : forms(character))
  return new RegExp([...text.normalize().replace(UNDRAWN, '').replace(/\s+/g, '')].slice(0, MAX_PATTERN).map(plain).join(GAP), 'iu')
}

/** The innermost rendered elements whose text holds `text`. @param {string} text */
function holdersOf(text) {
  const [wanted, pattern] = [unspaced(text), patternFor(text)]
  const hasIt = (/** @type {string} */ all) => pattern.test(all) && (wanted.length <= MAX_PATTERN || unspaced(all).includes(wanted))
  const found = []
  const left = [...allShadows(), document.body ?? document.documentElement].filter((top) => hasIt(textIn(top)))
  for (let at; (at = left.pop());) {
    const children = /** @type {HTMLElement[]} */ ([...at.children]).filter((child) => !UNSHOWN_TAGS.has(tagOf(child)) && hasIt(textIn(child)))
    for (const child of children.toReversed()) left.push(child)
    const element = /** @type {HTMLElement} */ ('host' in at && at.nodeType !== 1 ? at.host : at)
    if (children.length || element.localName === 'textarea') continue
    if (isRendered(element) && (element !== at || hasIt(element.innerText ?? element.textContent))) found.push(element)
  }
  return found
}

/** Whether `text` holds `part` as whole words. @param {string} text @param {string} part */
function holdsWords(text, part) {
  const joined = (/** @type {number} */ at) => at > 0 && /^[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\d]{2}$/u.test(text.slice(at - 1, at + 1))
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) {
    if (!joined(at) && !joined(at + part.length)) return true
  }
  return false
}

/** @type {Map<Element, Element[]>} Where the last search met its text in each clickable, whose one handler may serve many rows. */
const textsIn = new Map()

/**
 * The best matches for a name or a visible text: whole before part, and controls before the rest.
 * @param {string} text @param {(element: Element) => boolean} suits What the action can work on.
 */
function byText(text, suits) {
  const wanted = comparable(text)
  /** @type {Map<Element, number>} */
  const ranks = new Map()
  /** @param {Element} element @param {string} label @param {Element} [holder] The part of it that shows the label. */
  const consider = (element, label, holder) => {
    const seen = comparable(label)
    if (seen !== wanted && (!holdsWords(seen, wanted) || (NEGATION.test(seen) && !NEGATION.test(wanted) && isControl(element)))) return
    if (!isShown(element) && !element.matches('input[type=file]')) return
    const rank = (suits(element) ? 0 : 8) + (seen === wanted ? 0 : 4) + (isControl(element) ? 0 : 2) + Number(squeeze(label).trim() !== text)
    if (rank < (ranks.get(element) ?? Infinity)) textsIn.delete(element)
    if (holder && rank <= (ranks.get(element) ?? rank)) textsIn.set(element, [...textsIn.get(element) ?? [], holder])
    ranks.set(element, Math.min(rank, ranks.get(element) ?? rank))
  }
  // Most of a large page's names are those of links that hold only words, which need no computing to be ruled out.
  const [pattern, renamed] = [patternFor(wanted), new Set(queryAll('a[aria-label], a[aria-labelledby], a[role]'))]
  const isOther = (/** @type {string} */ words) => /\w/.test(words) && !pattern.test(words)
  for (const element of queryAll(NAMED)) {
    if (tagOf(element) === 'a' && !firstElementOf(element) && !renamed.has(element) && isOther(textIn(element))) continue
    consider(element, nameOf(element) || (isControl(element) && describe(element).name) || '')
    consider(element, element.getAttribute('placeholder') ?? '')
  }
  if (![...ranks.values()].some((rank) => rank < 2)) {
    for (const holder of holdersOf(text)) {
      const label = /** @type {HTMLLabelElement | undefined} */ (around(holder, 'label'))
      const shown = /** @type {HTMLElement} */ (holder).innerText || holder.textContent || text
      const element = label?.control ?? controlAround(holder) ?? holder
      consider(element, shown, CONTROL_ROLES.has(roleOf(element)) ? undefined : holder)
    }
  }
  const reachable = inFront([...ranks.keys()])
  const rank = reachable.reduce((best, element) => Math.min(best, ranks.get(element) ?? best), Infinity)
  const best = reachable.filter((element) => ranks.get(element) === rank)
  const outer = new Set(best.flatMap((element) => lineage(element).slice(1)))
  const apart = (/** @type {Element} */ element) => (textsIn.get(element)?.[1] ? textsIn.get(element) ?? [] : element)
  return { found: best.filter((element) => !outer.has(element)).flatMap(apart), exact: rank < 4 }
}

/** Those of `elements` that no modal dialog shuts out, if there are any. @param {Element[]} elements */
function inFront(elements) {
  if (elements.length < 2) return elements
  const modal = openModal()
  const inside = elements.filter((element) => modal && holds(modal, element))
  const heard = inside.length ? inside : elements.filter((element) => !around(element, '[inert], [aria-hidden=true]'))
  return heard.length ? heard : elements
}

const openModal = () => queryAll(':modal, [aria-modal=true]').findLast((element) => isRendered(element))
const shownFrames = () => queryAll(FRAMES).filter((frame) => isRendered(frame) && frame.clientWidth > 1 && frame.clientHeight > 1)

/** @param {{ selector?: string, text: string, field: boolean }} args `field` is for actions that take a value. */
steps.locate = ({ selector, text, field }) => {
  textsIn.clear()
  let [found, exact] = [selector ? matching(selector) : [], true]
  if (!selector) ({ found, exact } = byText(text, (element) => !field || kindOf(element) !== null))
  else if (found.some(isShown)) found = found.filter(isShown)
  else exact = false
  const candidates = found.slice(0, MAX_CANDIDATES).map((element) => ({ number: numberOf(element), control: describe(element) }))
  return { found: { candidates, count: found.length, exact }, frames: found.length && exact ? [] : shownFrames().map((frame) => numberOf(frame)) }
}

/** @param {{ selector?: string, text: string }} args */
steps.present = ({ selector, text }) => {
  const named = () => queryAll('[aria-label], [alt], [placeholder], input[type=submit], input[type=button]')
    .some((element) => comparable(nameOf(element)).includes(comparable(text)) && isRendered(element))
  const present = selector ? matching(selector).some(isShown) : holdersOf(text).length > 0 || named()
  return { found: present, frames: present ? [] : shownFrames().map((frame) => numberOf(frame)) }
}

/** What lies at a point and, if that is a frame, where the point is inside it. @param {Point} point */
steps.at = (point) => {
  const element = topmostAt(point)
  if (!element) {
    throw new Refusal('INVALID_ARGUMENT', `That point is outside the viewport, which is ${innerWidth} by ${innerHeight}.`, 'Scroll first, or use a uid.')
  }
  return { number: numberOf(element), inside: element.matches(FRAMES) ? insideFrame(element, point) : null }
}

/** What has the focus, and whether that is a frame. */
steps.focused = () => {
  const element = focusedElement() ?? document.documentElement
  return { number: numberOf(element), inside: element.matches(FRAMES) ? { x: 0, y: 0 } : null }
}

/** The frame elements of this document, with their windows. */
steps.frames = () => {
  const frames = /** @type {HTMLIFrameElement[]} */ (queryAll(FRAMES))
  return withNodes(frames.map((frame) => numberOf(frame)), frames.map((frame) => frame.contentWindow ?? frame))
}
