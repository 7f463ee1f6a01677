// The walk over the flat tree. It keeps its own stack, and once its budget is spent it passes over what is off screen.

/**
 * How an element's ancestors want it written.
 * @typedef {object} Manner
 * @property {Line['kind']} [kind]
 * @property {number} [level]
 * @property {string} [margin] Markdown that starts each line.
 * @property {boolean} [flat] Blocks run on in one line.
 * @property {boolean} [mute] Text is left out, as it is already in a name.
 * @property {boolean} [sealed] @property {boolean} [typed] @property {boolean} [inControl]
 * @property {boolean} [captioned] In a clickable or a row, whose text tells what its controls are for.
 * @property {boolean} [fresh] It may have changed since it was last walked.
 * @property {Line[]} [cells] The controls of the table row, which follow it.
 * @typedef {Setting & Manner} Scope
 */

/** One element whose children are being walked. */
class Frame {
  /** @type {Node | null} */
  next = null
  /** @type {Node[] | null} The children to come, last first, where they are not simply siblings. */
  list = null
  /** @type {Node[]} */
  read = []
  /** @type {Node | null} The first of the children that are being passed over. */
  gap = null
  passed = 0
  /** @type {Block | null} The block to return to, if it opened one. */
  outer = null
  /** @type {(() => void) | null} */
  onLeave = null
  /** @type {string | undefined} */
  ink
  /** @type {string | undefined} */
  whiteSpace
  /** @type {boolean | undefined} */
  struck
  /** How many list items it has had. */
  items = 0
  partial = false
  hand = false
  shown = true
  /** It is partly on screen, so its text is measured piece by piece. */
  straddles = false

  /** @param {Element} element @param {Frame | null} parent @param {CSSStyleDeclaration} style @param {Scope} scope @param {number} place */
  constructor(element, parent, style, scope, place) {
    this.element = element
    this.parent = parent
    this.style = style
    this.scope = scope
    this.place = place
  }
}

/**
 * @typedef {object} Plan
 * @property {'interactive' | 'controls' | 'text' | 'markdown'} mode
 * @property {number} budget In characters.
 * @property {number} wrap The length at which a line is broken, so that a page can end there.
 * @property {number} patience In milliseconds.
 * @property {number} [options] How many of a select's options are listed.
 * @property {boolean} [screenFirst]
 */

/** @typedef {{ root?: Element | null, from?: Node | null, offset?: number, to?: Node | null, toOffset?: number }} Stretch */

/** After this many siblings below the screen, only the last few are looked at: that is where overlays are put. */
const LONG_RUN = 40
const LAST_SIBLINGS = 10
const MAX_HOSTS_ASKED = 300

class Walk {
  viewport = viewportBox()
  origin = { x: -scrollX, y: -scrollY }
  /** Firefox draws an XML file that has no style in a viewer of its own, which no script can read. */
  isSource = document instanceof XMLDocument && !document.body && !(document.documentElement instanceof SVGElement) && !document.styleSheets.length
  /** @type {Frame[]} */
  stack = []
  out = new Writer({ element: null, items: [], rank: 0 })
  range = new Range()
  /** @type {Text | undefined} */
  lastText
  /** @type {Map<Element, Map<Element, number>>} See `spannedBefore`. */
  spans = new Map()
  /** @type {Map<Element, boolean>} See `isSplit`. */
  grids = new Map()
  visits = 0
  gaps = 0
  late = false
  done = false
  /** @type {Stretch} */
  stretch = {}
  /** @type {Map<Node, Node>} The ancestors of the start. They set the scene and write nothing. */
  approach = new Map()
  /** @type {Set<Node> | undefined} */
  floating
  /** @type {Signposts} */
  signposts = new Map()
  /** @type {Set<string>} */
  provenInks = new Set()
  /** @type {Map<Element, Set<Node>>} The children that were read, of each element whose others were passed over. */
  partial = new Map()
  /** @type {Element[]} Elements that may have a closed shadow root. */
  hosts = []
  /** @type {ShadowRoot[]} */
  shadows = []
  /** @type {Set<Block>} */
  reused = new Set()

  /** @param {Plan} plan @param {Memory} [memory] Given to walk again only what was walked and may have changed. */
  constructor(plan, memory) {
    this.plan = plan
    this.memory = memory
    this.deadline = performance.now() + plan.patience
  }

  /** Walks a stretch of the document, by default all of it. @param {Stretch} stretch */
  run(stretch) {
    const top = document.documentElement
    /** @type {Block} */
    const block = { element: null, items: [], rank: 0 }
    Object.assign(this.out, { block, line: null, lineSize: 0, opened: null, marker: '' })
    Object.assign(this, { stretch, done: false, approach: pathTo(stretch.from ?? stretch.root ?? null) })
    if (!top) return block
    const start = new Frame(top, null, styleOf(top), { view: this.viewport }, this.plan.screenFirst ? Place.screen : Place.next)
    visitElement(this, top, start)
    const { stack } = this
    while (stack.length) {
      const frame = stack[stack.length - 1]
      const node = this.done ? null : frame.list ? frame.list.pop() : frame.next
      if (!node) this.#leave(frame)
      else if (node === stretch.to && !stretch.toOffset) this.done = true
      else {
        if (!frame.list) frame.next = nextSiblingOf(node)
        const type = typeOf(node)
        if (type === 3 || type === 4) visitText(this, /** @type {Text} */ (node), frame)
        else if (type === 1) visitElement(this, /** @type {Element} */ (node), frame)
      }
    }
    return block
  }

  /** Goes on with an element's children. @param {Frame} frame @param {string} tag */
  descend(frame, tag) {
    const { element } = frame
    const shadow = shadowOf(element)
    if (shadow) this.shadows.push(shadow)
    const known = this.memory?.partial.get(element)
    const onward = this.approach.get(element)
    let list = tag === 'slot' ? slotted(element) : tag === 'details' && !element.hasAttribute('open') ? [...element.querySelectorAll(':scope > summary')] : null
    if (onward) {
      const { root } = this.stretch
      if (root && !holds(root, element)) list = list && !list.includes(onward) ? [] : [onward]
      else if (list) list = list.slice(Math.max(0, list.indexOf(onward)))
    } else if (known && !list) {
      list = [...known].filter((child) => child.parentNode === (shadow ?? element))
      list.sort((a, b) => (a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1))
      frame.partial = true
    }
    frame.list = list && list.toReversed()
    frame.next = onward ?? firstChildOf(shadow ?? element)
    if (!shadow && (tag.includes('-') || (!frame.next && (tag === 'div' || tag === 'span' || tag === 'section')))) this.#suspect(element)
    this.stack.push(frame)
  }

  /** @param {Element} element */
  #suspect(element) {
    if (this.hosts.length < MAX_HOSTS_ASKED && !askedForRoot.has(element) && element.matches(':defined')) this.hosts.push(element)
  }

  /** @param {Frame} frame */
  #leave(frame) {
    this.#endGap(frame, null)
    if (frame.partial) this.partial.set(frame.element, new Set(frame.read))
    frame.onLeave?.()
    this.out.close(frame)
    this.stack.pop()
  }

  /** Whether no more is wanted from this place. @param {number} place */
  isSpent(place) {
    const { used } = this.out
    const { budget } = this.plan
    if (this.late) return true
    if (place < Place.next) return used[place] > 2 * budget
    if (this.visits > 20_000 + budget) return true
    return place === Place.far ? used[place] > budget : used[Place.dialog] + used[Place.pinned] + used[Place.screen] + used[Place.next] > budget
  }

  /** @param {Node} node */
  leadsToFloating(node) {
    return this.plan.screenFirst === true && !this.late && (this.floating ??= floatingPaths(this.viewport)).has(node)
  }

  /** Decides whether a child is read or passed over. @param {Node} node @param {Frame} frame @param {number} place */
  admits(node, frame, place) {
    if (++this.visits % 1024 === 0) this.late = performance.now() > this.deadline
    if (!frame.parent || frame.scope.cells || this.approach.has(node) || !this.isSpent(place) || this.leadsToFloating(node)) {
      if (frame.gap) this.#endGap(frame, node)
      frame.read.push(node)
      return true
    }
    frame.gap ??= node
    frame.partial = true
    if (!this.plan.screenFirst || this.late) frame.list = []
    else if ((place !== Place.far || frame.scope.aside) && ++frame.passed === LONG_RUN && !frame.list) frame.list = this.#tail(node)
    return false
  }

  /** The later siblings that are still worth a look, last first. @param {Node} node */
  #tail(node) {
    const parent = /** @type {Node} */ (node.parentNode)
    /** @type {Node[]} */
    const tail = []
    let last = parent.lastChild
    for (; last && last !== node && tail.length < 2 * LAST_SIBLINGS; last = last.previousSibling) tail.push(last)
    const between = (/** @type {Node} */ other) => other.parentNode === parent && !tail.includes(other) && node.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING
    const floating = [...this.floating ?? []].filter(between)
    return [...tail, ...floating.sort((a, b) => (a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING ? 1 : -1))]
  }

  /** Maps the children that were passed over, up to `end` or the last of them. @param {Frame} frame @param {Node | null} end */
  #endGap(frame, end) {
    if (!frame.gap) return
    const { to } = this.stretch
    if (!end && to && holds(frame.element, to)) [end, this.done] = [to, true]
    for (const line of outline(frame.gap, end, this.memory || this.gaps++ >= MAX_MAPPED_GAPS ? null : this.signposts)) this.out.put(line, 0)
    frame.gap = null
    frame.passed = 0
  }
}
