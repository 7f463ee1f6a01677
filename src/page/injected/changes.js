// What has changed since the last look. The blocks of that look are kept, and only those that were disturbed are walked again.

const WATCHED = { subtree: true, childList: true, characterData: true, attributes: true }
/** Events that change what is drawn with no mutation. */
const STIRRING_EVENTS = ['input', 'change', 'toggle', 'invalid', 'transitionend', 'animationend']
const REVEALING_ATTRIBUTES = setOf('hidden open disabled aria-expanded aria-checked aria-selected aria-invalid')
/** @type {Plan} */
const REWALK = { mode: 'interactive', budget: 20_000, wrap: 2000, patience: 2000, screenFirst: true }
/** Past these, all that is on screen is walked again instead. */
const MAX_DISTURBED = 2000
const MAX_BLOCKS = 100
/** Past this many elements, a restyled block that is off screen is taken to be as it was. */
const MAX_RESTYLED = 300
const MAX_POLLED_FIELDS = 400
const NEIGHBOURHOOD = 80
/** A page that nobody has looked at for this long is no longer observed. */
const FORGET_AFTER = 600_000

/** @type {Memory | undefined} */
let memory
/** @type {{ promise: Promise<void>, resolve: () => void } | undefined} */
let awaitedMutation

/** `document.open()` leaves a document with no element. @returns {Node} */
const topNode = () => document.documentElement ?? document

function wake() {
  if (memory) memory.compared = undefined
  awaitedMutation?.resolve()
  awaitedMutation = undefined
}

/** What can change in a field with no mutation. @param {Element} element */
function fieldState(element) {
  const { value, checked, indeterminate, selectedIndex } = /** @type {HTMLInputElement & HTMLSelectElement} */ (element)
  return value === undefined ? undefined : `${value !== ''} ${checked} ${indeterminate} ${selectedIndex}`
}

class Memory {
  /** @type {WeakMap<Node, Block>} */
  blocks = new WeakMap()
  /** @type {WeakMap<Node, Set<Node>>} See `Walk.partial`. */
  partial = new WeakMap()
  /** @type {Map<Element, Line>} */
  fields = new Map()
  /** @type {Map<Element, string>} What the fields that were filled held when the action began. */
  values = new Map()
  /** @type {Set<Element>} The fields that the action has filled. They are watched until the next one. */
  filled = new Set()
  /** @type {Set<Node>} Nodes whose own content has changed. */
  dirty = new Set()
  /** @type {Set<Node>} Nodes under which anything may have. */
  touched = new Set()
  /** @type {Set<Node>} Nodes that are worth telling of even where nothing was read before. */
  news = new Set()
  /** @type {Set<Node>} Elements that have lost a child that was never read. */
  shrunk = new Set()
  /** @type {Element[]} Around the latest targets, where CSS alone can change things. */
  neighbourhoods = []
  /** @type {WeakMap<Node, { count: number, at: number }>} How a node has changed while no action ran. */
  pulses = new WeakMap()
  /** @type {number | undefined} */
  actingSince
  /** @type {ReturnType<typeof compare> | undefined} What the look that ends an action found, for its reply. */
  compared
  mutated = false
  lookedAt = performance.now()
  plan = REWALK
  /** @type {Block | undefined} Not yet indexed: many looks are never followed by an action. */
  unindexed
  observer = new MutationObserver((records) => this.note(records))
  listening = new AbortController()

  /** @param {Node} tree */
  observe(tree) {
    this.observer.observe(tree, WATCHED)
    for (const type of STIRRING_EVENTS) tree.addEventListener(type, this.stirred, { capture: true, passive: true, signal: this.listening.signal })
  }

  stirred = (/** @type {Event} */ event) => {
    if (!(/** @type {TransitionEvent} */ (event).propertyName ?? 'opacity').match(/color|shadow/)) this.touch(/** @type {Node} */ (event.target))
  }

  forget() {
    this.observer.disconnect()
    this.listening.abort()
    memory = undefined
  }

  /** @param {Node} node */
  touch(node) {
    const full = this.dirty.size >= MAX_DISTURBED
    for (const set of [this.dirty, this.touched]) set.add(full ? topNode() : node)
    wake()
  }

  /** @param {MutationRecord[]} records */
  note(records) {
    const now = performance.now()
    if (now - this.lookedAt > FORGET_AFTER) return this.forget()
    for (const record of records.length > MAX_DISTURBED ? records.slice(0, MAX_DISTURBED) : records) {
      const { type, target } = record
      const element = /** @type {Element | null} */ (target.nodeType === 1 ? target : /** @type {ShadowRoot} */ (target).host ?? parentOf(target))
      if (target === document) {
        this.touch(topNode())
        this.news.add(topNode())
      }
      if (!element || element.localName === 'title') continue
      this.#pulse(element, now)
      const full = this.dirty.size >= MAX_DISTURBED
      if (full || type === 'attributes' || shadowOf(element)) this.touch(element)
      else this.dirty.add(element)
      if (!full && (type === 'characterData' || REVEALING_ATTRIBUTES.has(record.attributeName ?? ''))) this.news.add(element)
      const known = this.partial.get(element)
      if (known && [...record.removedNodes].some((node) => !known.has(node) && !UNSHOWN_TAGS.has(node.nodeName.toLowerCase()) && /\S/.test(node.textContent ?? ''))) this.shrunk.add(element)
      for (const node of type === 'childList' ? record.addedNodes : []) {
        if (known && known.size < MAX_DISTURBED) known.add(node)
        if (/^(style|link)$/i.test(node.nodeName)) this.touch(topNode())
        else if (this.news.size < MAX_DISTURBED) this.touch(node)
        if (this.touched.has(node)) this.news.add(node)
      }
    }
    if (records.length > MAX_DISTURBED) this.touch(topNode())
    if (!records.length) return
    this.mutated = true
    wake()
  }

  alteredFields() {
    return [...this.fields].filter(([field, line]) => fieldState(field) !== line.state || this.isRewritten(field))
  }

  /** @param {Element} field */
  noteValue(field) {
    const { value } = /** @type {HTMLInputElement} */ (field)
    if (value && field.matches('input, textarea') && !field.closest(CODE_EDITORS)) this.values.set(field, value)
    else this.values.delete(field)
  }

  /** Whether the action has left another value in a field, which its line would not show. @param {Element | undefined} field */
  isRewritten(field) {
    const before = field && this.values.get(field)
    return !!before && ![before, ''].includes(/** @type {HTMLInputElement} */ (field).value)
  }

  /** @param {Element} element @param {number} now */
  #pulse(element, now) {
    const pulse = this.pulses.get(element)
    if (this.actingSince === undefined && pulse?.at !== now) this.pulses.set(element, { count: pulse && now - pulse.at < 2000 ? pulse.count + 1 : 1, at: now })
  }

  /** Whether a node was changing on its own just before the action, as a clock does. @param {Node} node */
  isRestless(node) {
    const pulse = this.pulses.get(node)
    return pulse !== undefined && pulse.count >= 3 && (this.actingSince ?? performance.now()) - pulse.at < 1200
  }

  /** Takes in the blocks of a walk. @param {Block} root @param {Set<Block>} [reused] */
  index(root, reused) {
    for (const stack = [root]; stack.length;) {
      const block = /** @type {Block} */ (stack.pop())
      if (block.element && !block.sealed) this.blocks.set(block.element, block)
      for (const item of block.items) {
        if ('kind' in item) {
          if (item.field && item.state) this.fields.set(item.field, item)
        } else if (!reused?.has(item)) stack.push(item)
      }
    }
    for (const field of this.fields.keys()) if (this.fields.size > MAX_POLLED_FIELDS) this.fields.delete(field)
  }

  /** @param {Walk} walk */
  absorb({ partial, shadows }) {
    for (const [element, read] of partial) this.partial.set(element, read)
    for (const shadow of shadows) this.observe(shadow)
  }

  catchUp() {
    if (this.unindexed) this.index(this.unindexed)
    this.unindexed = undefined
    this.lookedAt = performance.now()
    this.note(this.observer.takeRecords())
  }

  /** The block that shows a node, or none if the node is in a part that was passed over. @param {Node} node */
  blockAround(node) {
    for (let parent; !this.blocks.has(node); node = parent) {
      parent = drawnParentOf(node)
      if (!parent || this.partial.get(parent)?.has(node) === false) return undefined
    }
    return this.blocks.get(node)
  }

  /**
   * Lets a walk keep an element's block as it was, if it may.
   * @param {Walk} walk @param {Element} element @param {Frame} parent @param {Scope} scope @param {number} place
   */
  reuse(walk, element, parent, scope, place) {
    const block = this.blocks.get(element)
    if (!block || element === walk.stretch.root || walk.approach.has(element) || this.touched.has(element) || scope.sealed) return false
    if (scope.fresh && (!block.cut || this.dirty.has(element)) && (walk.visits < MAX_RESTYLED || place <= Place.screen || !parent.shown || scope.faded)) return false
    walk.admits(element, parent, Place.dialog)
    walk.out.endLine()
    walk.out.block.items.push(block)
    walk.reused.add(block)
    return true
  }
}

/** Makes a walk of the whole document the last look. @param {Block} block @param {Walk} walk */
function remember(block, walk) {
  const pulses = memory?.pulses
  memory?.forget()
  memory = new Memory()
  Object.assign(memory, { plan: { ...REWALK, wrap: walk.plan.wrap, options: walk.plan.options }, unindexed: block, pulses: pulses ?? memory.pulses })
  memory.observe(document)
  memory.absorb(walk)
  return memory
}

/** The memory of the last look, or of one taken now. */
function recall() {
  const walk = memory ? null : new Walk({ ...REWALK, budget: 4000 })
  const current = walk ? remember(walk.run({}), walk) : /** @type {Memory} */ (memory)
  current.catchUp()
  return current
}

/** The nearest element around a node that makes whole lines. @param {Node} node */
function wholeLinesAround(node) {
  let element = node.nodeType === 1 ? /** @type {Element} */ (node) : parentOf(node)
  element = element?.closest('a[href],button,label,select,h1,h2,h3,h4,h5,h6') ?? element
  while (element && styleOf(element).display === 'inline') element = parentOf(element)
  const row = element?.closest('tr')
  return row && (row.textContent ?? '').length < LONGEST_ROW ? row : element
}

/** Readies the tracker for an action on these elements. @param {(Element | null | undefined)[]} targets */
function watch(...targets) {
  const known = recall()
  if (known.actingSince === undefined) for (const field of known.fields.keys()) known.noteValue(field)
  known.actingSince ??= performance.now()
  known.compared = undefined
  for (const target of targets.flatMap((it) => (it ? [it, ...referencedBy(it, 'aria-controls'), ...referencedBy(it, 'popovertarget')] : []))) {
    let around = target
    /** @type {Element | null} */
    let unread = known.blockAround(target) ? null : wholeLinesAround(target)
    for (let parent, steps = 0; steps < 8 && (parent = drawnParentOf(around)) && !parent.getElementsByTagName('*')[NEIGHBOURHOOD]; steps++) {
      around = parent
      if (unread && around.contains(unread) && !known.blockAround(around)) unread = wholeLinesAround(around)
    }
    if (unread) {
      const walk = new Walk({ ...known.plan, budget: 2000 })
      known.index(Object.assign(unwrapped(walk.run({ root: unread }), unread), { element: unread }))
      known.absorb(walk)
    }
    known.neighbourhoods = [...new Set([unread ?? around, ...known.neighbourhoods])].slice(0, 12)
  }
}

/** A walk of one element, as that element's block. @param {Block} walked @param {Element} element @returns {Block} */
function unwrapped(walked, element) {
  const [only] = walked.items
  return walked.items.length === 1 && !('kind' in only) && only.element === element ? only : { ...walked, headed: false }
}

/** Resolves when the page next changes in any way. */
function nextMutation() {
  recall()
  if (!awaitedMutation) {
    let resolve = () => {}
    awaitedMutation = { promise: new Promise((done) => (resolve = done)), resolve }
  }
  return awaitedMutation.promise
}
