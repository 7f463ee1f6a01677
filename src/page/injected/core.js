// What every part of the page script shares. The files of this folder run as one function, in a sandbox realm.

/**
 * What Rust can call, by name. The arguments are JSON, then any nodes that Rust passed by reference.
 * @type {Record<string, (args: any, ...nodes: any[]) => unknown>}
 */
const operations = {}

/** A failure in our own words, with one of the product's error codes. Page text goes in `details` alone. */
class Refusal {
  /** @param {string} code @param {string} message @param {string} fix @param {string} [details] */
  constructor(code, message, fix, details) {
    Object.assign(this, { code, message, fix, details })
  }
}

class WithNodes {
  /** @param {unknown} value @param {unknown[]} nodes */
  constructor(value, nodes) {
    this.value = value
    this.nodes = nodes
  }
}

/**
 * A result that also hands nodes or windows to the browser's own serializer.
 * @param {unknown} value @param {unknown[]} nodes
 */
const withNodes = (value, nodes) => new WithNodes(value, nodes)

/** @type {WeakMap<Node, number>} */
const numbers = new WeakMap()
/** @type {Map<number, Node>} Swept of removed nodes as it grows. */
const numbered = new Map()
let lastNumber = 0
let sweepAt = 50_000

/** A node's number in this document, the same for as long as it lives. @param {Node} node */
function numberOf(node) {
  let number = numbers.get(node)
  if (number === undefined) numbers.set(node, (number = ++lastNumber))
  numbered.set(number, node)
  if (numbered.size > sweepAt) {
    for (const [old, held] of numbered) if (!held.isConnected) numbered.delete(old)
    sweepAt = 2 * numbered.size + 50_000
  }
  return number
}

/** @param {number} number */
function nodeOf(number) {
  const node = numbered.get(number)
  if (node?.isConnected && node.ownerDocument === document) return /** @type {Element} */ (node)
  throw new Refusal('STALE_UID', 'That element was removed from the page.', 'Take a new snapshot, or target it by text.')
}

/** The parent in the flat tree, through slots and shadow roots. @param {Node} node @returns {Element | null} */
function parentOf(node) {
  const parent = /** @type {Element} */ (node).assignedSlot ?? node.parentNode
  return parent?.nodeType === 1 ? /** @type {Element} */ (parent) : /** @type {ShadowRoot | null} */ (parent)?.host ?? null
}

/** Keeps the result of `make` until our script next waits. @template T @param {() => T} make @returns {() => T} */
function oncePerTurn(make) {
  /** @type {T | undefined} */
  let made
  return () => {
    if (!made) void Promise.resolve().then(() => (made = undefined))
    return (made ??= make())
  }
}

/** In a sandboxed frame Chromium runs our script, but none of their timers or messages. */
const scriptless = matchMedia('(scripting: none)').matches

/** Resolves once the tasks that are queued now have run. */
const nextTask = () => new Promise((resolve) => {
  if (scriptless) return resolve(null)
  const { port1, port2 } = new MessageChannel()
  port1.addEventListener('message', () => resolve(port1.close()))
  port1.start()
  port2.postMessage(0)
})

/** Hands over a frame's window, which the browser serializes with its context id. */
operations.frameWindow = (/** @type {number} */ number) =>
  withNodes(null, [/** @type {HTMLIFrameElement} */ (nodeOf(number)).contentWindow])

/** Hands over a node, which the browser serializes with its shared id. */
operations.share = (/** @type {number} */ number) => withNodes(null, [nodeOf(number)])
