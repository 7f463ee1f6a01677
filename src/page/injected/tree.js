// The flat tree: the document as it is drawn, through shadow roots and slots.

/** A prototype's getter or method as a function of the object. @param {object} prototype @param {string} name @returns {any} */
function unbound(prototype, name) {
  const { get, value } = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(prototype, name))
  const read = get ?? value
  return (/** @type {unknown} */ object) => read.call(object)
}

// Firefox's sandbox looks a property up anew on each read, which takes six times as long as the read. So the walk's own are kept.
/** @type {(node: Node) => Node | null} */
const firstChildOf = unbound(Node.prototype, 'firstChild')
/** @type {(node: Node) => Node | null} */
const nextSiblingOf = unbound(Node.prototype, 'nextSibling')
/** @type {(node: Node) => number} */
const typeOf = unbound(Node.prototype, 'nodeType')
/** @type {(text: Node) => string} */
const dataOf = unbound(CharacterData.prototype, 'data')
/** @type {(element: Element) => string} */
const tagOf = unbound(Element.prototype, 'localName')
/** @type {(element: Element) => string[]} */
const attributesOf = unbound(Element.prototype, 'getAttributeNames')
/** @type {(element: Element) => Element | null} */
const firstElementOf = unbound(Element.prototype, 'firstElementChild')
/** @type {(element: Element) => ShadowRoot | null} */
const openRootOf = unbound(Element.prototype, 'shadowRoot')
/** @type {(element: Element) => DOMRect} */
const rectangleOf = unbound(Element.prototype, 'getBoundingClientRect')
/** @type {(node: Node) => string} */
const textIn = unbound(Node.prototype, 'textContent')
/** @type {(walker: TreeWalker) => Element | null} */
const nextIn = unbound(TreeWalker.prototype, 'nextNode')
/** @type {typeof getComputedStyle} */
const styleOf = window.getComputedStyle.bind(window)

/** @type {WeakMap<Element, ShadowRoot>} Closed roots, which only the browser's serializer can hand over. */
const closedRoots = new WeakMap()
/** @type {WeakSet<Element>} Elements that the serializer has been asked about. */
const askedForRoot = new WeakSet()

/** An element's shadow root: an open one, or a closed one that a snapshot has met. @param {Element} element */
const shadowOf = (element) => openRootOf(element) ?? closedRoots.get(element) ?? null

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
  const nodes = tagOf(element) === 'slot' ? /** @type {HTMLSlotElement} */ (element).assignedNodes?.() : null
  return nodes?.length ? nodes : null
}

/** The shadow roots under `root`, and those in them. @param {Document | Element} root */
function shadowsUnder(root) {
  /** @type {(Document | Element | ShadowRoot)[]} */
  const trees = [root]
  for (const tree of trees) {
    const walker = document.createTreeWalker(tree, NodeFilter.SHOW_ELEMENT)
    for (let element = tree.nodeType === 1 ? /** @type {Element} */ (tree) : nextIn(walker); element; element = nextIn(walker)) {
      const shadow = shadowOf(element)
      if (shadow) trees.push(shadow)
    }
  }
  return /** @type {ShadowRoot[]} */ (trees.slice(1))
}

/** Shadow roots are found only by a look at every element. */
const allShadows = oncePerTurn(() => shadowsUnder(document))

/** All that matches under `root`, shadow roots included. @param {string} selector @param {Element} [root] By default the document. */
const queryAll = (selector, root) => (root ? [root, ...shadowsUnder(root)] : [document, ...allShadows()]).flatMap((tree) => [...tree.querySelectorAll(selector)])

/** Like `queryAll`, for a selector that an agent wrote. @param {string} selector */
function matching(selector) {
  try {
    document.createDocumentFragment().querySelector(selector)
  } catch {
    throw new Refusal('INVALID_ARGUMENT', 'selector is not valid CSS.', 'Correct it, or use a uid.')
  }
  return queryAll(selector)
}

/** Whether an element has a box and is not `visibility: hidden`. @param {Element} element */
const isRendered = (element) => element.checkVisibility({ visibilityProperty: true })

/** Text on one line, with single spaces. @param {string | null | undefined} text */
const squeeze = (text) => (text ? text.replace(/\s+/g, ' ').trim() : '')

/** A regular expression's source that matches `text` as it is. @param {string} text */
const escaped = (text) => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')

/** @param {string} words */
const setOf = (words) => new Set(words.split(' '))
