// The way into the acting script, which is sent with the first action in a document.
//
// Steps never wait on a timer or a frame of their own accord: a background tab holds those back, so Rust keeps the time.

/** @type {Record<string, (args: any, ...nodes: any[]) => unknown>} */
const steps = {}

/** A refusal that shows the elements concerned, each with its uid. */
class Rejection extends Refusal {
  /** @param {string} code @param {string} message @param {string} fix @param {Element[]} about @param {string} [details] */
  constructor(code, message, fix, about, details) {
    super(code, message, fix, details)
    this.about = about.map((element) => describe(element))
  }
}

/** The call that this document last took part in. */
let currentCall = 0

/**
 * The first step of a call is put off if the page has changed since the last reply, so that the change is not taken for
 * the action's effect.
 * @param {{ call: number, first: boolean, anew: boolean, step: string, args: unknown }} request @param {unknown[]} nodes
 */
operations.act = async ({ call, first, anew, step, args }, ...nodes) => {
  if (call !== currentCall) {
    // An event in the middle of its dispatch: see `steps.held`.
    if (window.event) return 'held'
    currentCall = call
    disarm()
    held.clear()
    textsIn.clear()
    beginObserving()
    if (first && difference()) return 'late'
  }
  if (anew) earlier ??= changesSoFar()
  try {
    const done = (await steps[step](args, ...nodes)) ?? null
    return done instanceof WithNodes ? withNodes({ done: done.value }, done.nodes) : { done }
  } catch (error) {
    if (error instanceof Rejection) return { rejected: error }
    throw error
  }
}

/** Like `nextTask`, and after the page's own timers of no delay, where timers run. */
const nextTurn = () => (document.hidden || scriptless ? nextTask() : new Promise((resolve) => setTimeout(resolve)))

/** An element, then those around it in the flat tree. @param {Element} element */
function lineage(element) {
  const all = []
  for (let at = /** @type {Element | null} */ (element); at; at = parentOf(at)) all.push(at)
  return all
}

/** @param {Element} element @param {string} selector */
const around = (element, selector) => lineage(element).find((at) => at.matches(selector))

/** Soft hyphens, joiners and marks of direction, which nobody sees or types. */
const UNDRAWN = /\p{Cf}/gu

/** Text as it is compared: without case, runs of spaces, or the marks that end a label. @param {string} text */
const comparable = (text) => squeeze(text.normalize().replace(UNDRAWN, '')).toLowerCase().replace(/[‘’]/g, "'").replace(/(?<=[^\s*:])[\s*:]+$/, '')

/** @param {EventTarget} target @param {string[]} types */
function fire(target, ...types) {
  for (const type of types) target.dispatchEvent(new Event(type, { bubbles: true, composed: type === 'input' }))
}

/**
 * Hears events ahead of the page's elements, until `signal` aborts.
 * @param {string[]} types @param {AbortSignal} signal @param {(event: any) => void} listener
 */
function overhear(types, signal, listener) {
  for (const type of types) window.addEventListener(type, listener, { capture: true, signal })
}

/** @param {Event} event */
function swallow(event) {
  event.preventDefault()
  event.stopImmediatePropagation()
}
