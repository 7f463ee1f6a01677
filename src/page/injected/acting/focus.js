// Moving the focus. Firefox fires no focus, blur or change events in a window that is not in front, so there we do.

/** @type {Element | null} What the page takes to have the focus. */
let knownFocus = null
/** @type {WeakSet<Element>} Fields whose edit has had no change event yet. */
const uncommitted = new WeakSet()

/** @type {WeakMap<Element, string>} The value for which we fired one. Firefox 153 adds its own when the focus moves on. */
const announced = new WeakMap()

let committing = false

const forever = new AbortController().signal
overhear(['focus', 'blur'], forever, (/** @type {Event} */ event) => event.isTrusted && noteFocus())
overhear(['change'], forever, (/** @type {Event} */ event) => {
  const field = /** @type {HTMLInputElement} */ (event.composedPath()[0])
  if (event.isTrusted && announced.has(field) && announced.get(field) === field.value) event.stopImmediatePropagation()
  announced.delete(field)
  uncommitted.delete(field)
})

function focusedElement() {
  let element = document.activeElement
  for (let inner; element && (inner = shadowOf(element)?.activeElement);) element = inner
  return element
}

function noteFocus() {
  knownFocus = focusedElement()
}

/** Fires the events for a move of the focus, if the browser did not. */
function tellFocus() {
  const [from, to] = [knownFocus, focusedElement()].map((element) => (element === document.body ? null : element))
  noteFocus()
  if (from === to || document.hasFocus()) return
  /** @param {Element | null} target @param {string} type @param {Element | null} relatedTarget */
  const tell = (target, type, relatedTarget) =>
    target?.dispatchEvent(new FocusEvent(type, { bubbles: type.length > 5, composed: true, relatedTarget }))
  if (from && uncommitted.delete(from)) fire(from, 'change')
  for (const type of ['blur', 'focusout']) tell(from, type, to)
  for (const type of ['focus', 'focusin']) tell(to, type, from)
}

/** Gives an element the focus, and says whether it or a part of it took it. @param {Element} element */
function giveFocus(element) {
  noteFocus()
  // A body counts as focused all along, so Firefox would not move the focus into its frame.
  if (element === document.body) /** @type {HTMLElement | null} */ (frameElement)?.focus({ preventScroll: true })
  void /** @type {HTMLElement} */ (element).focus({ preventScroll: true })
  tellFocus()
  const focused = focusedElement()
  return !!focused && holds(element, focused)
}

/** @param {Element} element */
function dropFocus(element) {
  noteFocus()
  void /** @type {HTMLElement} */ (element).blur()
  tellFocus()
}

/**
 * Makes the browser fire `change` for an edit, which it does when the field is left. The page's elements hear nothing
 * of the leaving: it would close suggestions and inline editors.
 * @param {HTMLElement} field
 */
function commit(field) {
  if (document.hasFocus() && focusedElement() === field) {
    const quiet = new AbortController()
    overhear(['blur', 'focusout', 'focus', 'focusin'], quiet.signal, (/** @type {Event} */ event) => {
      if (event.composedPath()[0] === field) event.stopImmediatePropagation()
    })
    committing = true
    field.blur()
    committing = false
    if (focusedElement() === document.body) field.focus({ preventScroll: true })
    quiet.abort()
    uncommitted.delete(field)
  } else if (uncommitted.delete(field)) {
    fire(field, 'change')
    announced.set(field, /** @type {HTMLInputElement} */ (field).value)
  }
}

/** Readies an element for keys. @param {number} number */
steps.focus = (number) => {
  const element = nodeOf(number)
  watch(element)
  noteFocus()
  holdPickers()
  markScroll()
  if (element.matches(FRAMES)) throw unusable(element, 'is a frame', 'Target an element inside it.')
  if (element === focusedElement() || element === document.body || element === document.documentElement) return
  requireEnabled(element)
  const taker = fieldOf(element) ?? controlAround(element) ?? element
  requireExposed(taker)
  markScroll()
  if (!giveFocus(taker)) throw unusable(element, 'cannot take the focus', 'Click it, then press with no target.')
}

/** Says whether the keys asked for a file, and where they took the focus. @param {number} number What had it. */
steps.keysSent = (number) => {
  tellFocus()
  const [before, now] = [numbered.get(number) ?? document.body, focusedElement()]
  const moved = now && now !== document.body && (before === document.body || !holds(before, now))
  return { picker: !!picker, focus: moved ? describe(now) : null }
}
