// The flat tree: the document as it is drawn, through shadow roots and slots.

/** @type {WeakMap<Element, ShadowRoot>} Closed roots, which only the browser's serializer can hand over. */
const closedRoots = new WeakMap()
/** @type {WeakSet<Element>} Elements that the serializer has been asked about. */
const askedForRoot = new WeakSet()

/** An element's shadow root: an open one, or a closed one that a snapshot has met. @param {Element} element */
const shadowOf = (element) => element.shadowRoot ?? closedRoots.get(element) ?? null

/** Like `parentOf`, and through the slots of closed roots too. @param {Node} node */
function drawnParentOf(node) {
  const parent = parentOf(node)
  const root = parent && closedRoots.get(parent)
  if (!root || node.parentNode === root) return parent
  return [...root.querySelectorAll('slot')].find((slot) => slot.assignedNodes().some((it) => it === node)) ?? parent
}

/** Whether `node` is `ancestor` or is drawn inside it. @param {Node} ancestor @param {Node | null} node */
function holds(ancestor, node) {
  while (node && node !== ancestor) node = drawnParentOf(node)
  return node !== null
}

/** Each ancestor of `node`, with its child on the way there. @param {Node | null} node */
function pathTo(node) {
  /** @type {Map<Node, Node>} */
  const path = new Map()
  for (let parent; node && (parent = drawnParentOf(node)); node = parent) path.set(parent, node)
  return path
}

/** The nodes that a slot shows in place of its own children, if it is one and has any. @param {Element} element */
function slotted(element) {
  const nodes = /** @type {HTMLSlotElement} */ (element).assignedNodes?.()
  return nodes?.length ? nodes : null
}

/** All that matches under `root`, shadow roots included. @param {string} selector @param {Document | Element} root */
function queryAll(selector, root = document) {
  /** @type {Element[]} */
  const found = []
  /** @type {(Document | Element | ShadowRoot)[]} */
  const roots = [root]
  for (const tree of roots) {
    for (const match of tree.querySelectorAll(selector)) found.push(match)
    const walker = document.createTreeWalker(tree, NodeFilter.SHOW_ELEMENT)
    for (let node = tree.nodeType === 1 ? tree : walker.nextNode(); node; node = walker.nextNode()) {
      const shadow = shadowOf(/** @type {Element} */ (node))
      if (shadow) roots.push(shadow)
    }
  }
  return found
}

/** Whether an element has a box and is not `visibility: hidden`. @param {Element} element */
const isRendered = (element) => element.checkVisibility({ visibilityProperty: true })

/** Text on one line, with single spaces. @param {string | null | undefined} text */
const squeeze = (text) => (text ? text.replace(/\s+/g, ' ').trim() : '')

/** @param {string} words */
const setOf = (words) => new Set(words.split(' '))
