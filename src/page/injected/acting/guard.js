// Sees whether pointer input reaches its target, and keeps it from the page when it does not.

const PRESS_EVENTS = ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'dblclick', 'contextmenu']
/** A guard that a cancelled call left behind must not touch the person's own clicks. */
const GUARD_LIFE = 10_000
const PICKER_LIFE = 2000

/**
 * @typedef {object} Guard
 * @property {Element} element
 * @property {Point} point
 * @property {AbortController} ending
 * @property {'unseen' | 'missed' | 'stopped' | 'pressed' | 'clicked'} outcome
 * @property {Element} [spoiled] A field that lost its value to the press, for which the click was stopped.
 * @property {boolean} dragging Its release is no click, and the browser's own drag must not start.
 */
/** @type {Guard | null} */
let guard = null

function disarm() {
  guard?.ending.abort()
}

/** @param {Element} element @param {Point} point */
function arm(element, point) {
  disarm()
  noteFocus()
  markScroll()
  /** @type {Guard} */
  const own = (guard = { element, point, ending: new AbortController(), outcome: 'unseen', dragging: false })
  const { signal } = own.ending
  const expires = performance.now() + GUARD_LIFE
  const button = /** @type {HTMLButtonElement | null} */ (controlAround(element))
  const submits = !!button?.form && button.type === 'submit'
  const onTarget = () => reaches(element, topmostAt(point))

  overhear(PRESS_EVENTS, signal, (/** @type {MouseEvent} */ event) => {
    if (performance.now() > expires) return own.ending.abort()
    if (!event.isTrusted || Math.hypot(event.clientX - point.x, event.clientY - point.y) > 2) return
    if (own.outcome === 'unseen') {
      own.outcome = onTarget() ? 'pressed' : 'missed'
      // Some widgets take a press outside them for being left, before the focus has moved.
      if (lastSet && own.outcome === 'pressed' && submits && lastSet.holds()) lastSet.left = true
    }
    if (own.outcome === 'pressed' && event.type === 'pointerup') {
      tellFocus()
      // The press can shift the layout, as when the field that it leaves shows an error.
      if (!own.dragging && hasLeft(own)) own.outcome = 'missed'
    }
    // By now a framework has drawn what it made of the leaving.
    const spoiled = own.outcome === 'pressed' && event.type === 'mouseup' && (submits || lastSet?.call === currentCall) && spoiledOnLeaving()
    if (spoiled) Object.assign(own, { outcome: 'stopped', spoiled: spoiled.field })
    const isClick = /click|menu/.test(event.type)
    if (own.outcome === 'missed' || own.outcome === 'stopped' || (own.dragging && isClick)) swallow(event)
    else if (isClick && onTarget()) own.outcome = 'clicked'
  })
  overhear(['dragstart'], signal, (/** @type {Event} */ event) => event.isTrusted && own.dragging && performance.now() < expires && swallow(event))
  holdPickers()
}

/** @type {HTMLInputElement | null} The file input whose picker was last kept from opening. */
let picker = null
let holdingPickers = new AbortController()

/** For a moment, no native picker opens: it would wait on the person's screen, where the agent cannot answer it. */
function holdPickers() {
  holdingPickers.abort()
  const own = (holdingPickers = new AbortController())
  const expires = performance.now() + PICKER_LIFE
  picker = null
  overhear(['click', 'bidi-browser-mcp-picker'], own.signal, (/** @type {MouseEvent} */ event) => {
    if (performance.now() > expires) return own.abort()
    const input = /** @type {HTMLInputElement} */ (event.type === 'click' ? event.composedPath()[0] : event.relatedTarget)
    if (input?.localName !== 'input' || input.type !== 'file') return
    picker = input
    event.preventDefault()
  })
}

/** Whether the pointer has arrived over the target, in this document and not in a frame that came between. */
steps.hovering = () => {
  const hit = guard && topmostAt(guard.point)
  return !!guard && !!hit && reaches(guard.element, hit) && hit.matches(':hover')
}

/** Whether the pointer is on the target, or on what its arrival showed there, as a card does with its overlay. */
steps.hovered = () => {
  disarm()
  return !!guard && !hasLeft(guard) && !!topmostAt(guard.point)?.matches(':hover')
}

/** Whether the target now shows somewhere else than at its point. @param {Guard} guarded */
function hasLeft({ element, point: { x, y } }) {
  const boxes = element.isConnected ? boxesOf(element) : []
  return boxes.length > 0 && !boxes.some((box) => x >= box.left - 4 && x <= box.right + 4 && y >= box.top - 4 && y <= box.bottom + 4)
}

steps.verdict = () => {
  disarm()
  tellFocus()
  if (guard?.spoiled) {
    throw new Rejection('VALUE_REJECTED', 'The page changed the value of a field when it was left, so the click was held back.',
      'See it with page.forms and values, then fill it again or click.', [guard.spoiled])
  }
  return { outcome: guard?.outcome ?? 'unseen', picker: !!picker }
}
