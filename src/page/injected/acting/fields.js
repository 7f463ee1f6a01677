// What kind of widget takes a value, and putting text into those that take text.

const WIDGETS = 'input:not([type=hidden], [aria-hidden=true]), textarea:not([aria-hidden=true]), select, [contenteditable], [role]'
/** @type {Record<string, string>} The inputs that take no text, and the form of their values. */
const FORMATS = {
  date: '2027-01-31', time: '13:45', 'datetime-local': '2027-01-31T13:45', month: '2027-01', week: '2027-W05', color: '#ff8800', range: '5',
}

/** @param {Element} element */
const sectionsOf = (element) => (element.matches('[role=group]') ? queryAll('[role=spinbutton]:not(input)', element) : [])

/** @param {Element} element */
function kindOf(element) {
  const role = element.getAttribute('role') ?? ''
  const input = /** @type {HTMLInputElement} */ (element)
  const suggests = (role === 'combobox' && !element.matches('input[aria-haspopup=dialog]:not([aria-autocomplete=list])')) ||
    element.matches('[aria-autocomplete=list], [aria-autocomplete=both], [aria-haspopup=listbox]')
  if (element.localName === 'select') return 'select'
  if (isRelay(element)) return around(element, CODE_EDITORS) ? 'code' : 'relay'
  if (element.localName === 'input') {
    if (['checkbox', 'radio'].includes(input.type)) return 'toggle'
    if (input.type === 'file') return 'file'
    if (input.type in FORMATS) return 'picker'
    if (['button', 'submit', 'reset', 'image', 'hidden'].includes(input.type)) return suggests ? 'list' : null
  }
  if (element.matches('input, textarea')) return !suggests || input.list ? 'text' : input.readOnly || input.inputMode === 'none' ? 'list' : 'combobox'
  if (/^(menuitem)?(checkbox|radio)$|^switch$/.test(role) || element.hasAttribute('aria-pressed')) return 'toggle'
  if (role === 'spinbutton' && input.isContentEditable) return 'section'
  if (role === 'slider' || role === 'spinbutton') return 'slider'
  if (sectionsOf(element).length > 1) return 'sections'
  if (input.isContentEditable || role === 'textbox') return 'editor'
  if (suggests && !element.querySelector('select') && [...element.querySelectorAll(':is(input, textarea):not([aria-hidden=true])')].some(isRendered)) return null
  return suggests || role === 'listbox' || role === 'radiogroup' || element.matches('fieldset:has([type=radio])') ? 'list' : null
}

/** The widget that an element is, labels, lies in, or wraps. @param {Element} element @returns {Element | null} */
function fieldOf(element) {
  if (kindOf(element) === 'editor') return lineage(element).findLast((at) => /** @type {HTMLElement} */ (at).isContentEditable) ?? element
  // A widget that has hidden a select need not notice a change in it.
  const front = element.matches('select') && element.parentElement?.closest('[role=combobox], [role=listbox]')
  if (front) return front
  if (kindOf(element)) return element
  const relay = [...around(element, CODE_EDITORS)?.querySelectorAll('[role=textbox], textarea') ?? []].find(isRelay)
  if (relay) return relay
  const outer = /** @type {HTMLLabelElement | undefined} */ (around(element, 'label'))?.control ?? element.closest('select') ?? controlAround(element)
  if (outer && kindOf(outer)) return outer
  // A label that names no field is often next to its own.
  const inside = queryAll(WIDGETS, element.localName === 'label' && element.parentElement || element).filter((part) => kindOf(part) && isShown(part))
  const outermost = inside.slice(0, 20).filter((part) => !inside.some((other) => other !== part && holds(other, part)))
  return outermost.length === 1 ? outermost[0] : null
}

/** A point at which nothing lies over a field. Widgets hide their real input under their own parts. @param {Element} field */
function requireExposed(field) {
  const dressed = !boxesOf(field).some((box) => box.width > 8 && box.height > 8) || field.matches('[role=combobox], [type=range]')
  const wrappers = dressed && isRendered(field) ? lineage(field).slice(1, 4) : []
  const widget = wrappers.findLast((at) => at.clientHeight < 100 && boxesOf(at).length) ?? wrappers.find((at) => boxesOf(at).length) ?? field
  const modal = () => document.querySelector(':modal') ?? field
  return exposedPoint(widget, (hit) => reaches(widget, hit) || (!!hit && holds(hit, field) && holds(modal(), field) && !around(field, '[inert]')))
}

/** @type {Element} The widget of the step under way. */
let currentField = document.documentElement

/** Checks that a widget can take a value, and says what kind it is. @param {{ number: number, loose: boolean }} args */
steps.field = ({ number, loose }) => {
  const element = nodeOf(number)
  const field = element === document.body && !document.body.isContentEditable ? null : fieldOf(element)
  if (!field && loose) return null
  if (!field) throw unusable(element, 'is not a field, and does not hold exactly one', 'Target the field itself; page.forms lists them.')
  const kind = kindOf(field)
  requireEnabled(field)
  if (kind === 'text' && !isRendered(field)) throw unusable(field, 'is not visible', 'Open the section that holds it, or target the editor that stands in for it.')
  // A list that cannot be searched calls its input read-only.
  const locked = field.matches('[aria-readonly=true]:not([role=combobox][inputmode=none])') ||
    (/** @type {HTMLInputElement} */ (field).readOnly && kind !== 'list' && kind !== 'toggle')
  const point = kind === 'file' ? null : kind === 'code' || kind === 'relay' ? exposedRelay(field) : requireExposed(field)
  // Some fields are read-only until they have the focus, to keep autofill out.
  if (locked && (!giveFocus(field) || field.matches('[aria-readonly=true], [readonly]'))) {
    throw unusable(field, 'is read-only', 'If it opens a picker, click it and choose there.')
  }
  watch((currentField = field))
  markScroll()
  const oneEach = /** @type {HTMLInputElement} */ (field).maxLength === 1
  // Selects give the input that filters their options the type of a search box too.
  const search = !!around(field, '[role=search], search') || field.matches('[type=search]:is([name], [placeholder]):not([role=combobox] *)')
  return { number: numberOf(field), kind, point, secret: isSecret(field), oneEach, search, throttled: document.hidden }
}

function focusField() {
  if (!giveFocus(currentField)) throw unusable(currentField, 'did not take the focus', 'Click it, and look at what that opens.')
  return /** @type {HTMLInputElement} */ (currentField)
}

/** Edits at the selection as the browser does for a person, which fires a trusted `input`. @param {Element} field @param {string} text */
function edit(field, text) {
  const inputType = text ? 'insertText' : 'deleteContentBackward'
  const allowed = field.dispatchEvent(new InputEvent('beforeinput', { inputType, data: text || null, bubbles: true, cancelable: true, composed: true }))
  if (field.matches('input, textarea')) uncommitted.add(field)
  if (allowed) document.execCommand(text ? 'insertText' : 'delete', false, text)
}

/** @type {Reading} A mask for amounts can keep its own number, which only keys change, whatever the field shows. */
const NEEDS_KEYS = { fit: 'differs' }

/** Replaces a field's text. @param {{ value: string, step: number, final: boolean, typable: boolean }} args `final` commits the edit. */
steps.replace = async ({ value, step, final, typable }) => {
  const field = focusField()
  if (field.type === 'number' && value && !Number.isFinite(Number(value))) {
    throw new Rejection('VALUE_REJECTED', 'That field takes only a number, so it was left as it is.', 'Give one such as 12.5.', [field])
  }
  const isMasked = () => typable && /^-?[\d.,]+$/.test(value) && field.value !== value && amountsIn(field.value).length > 0
  if (isMasked() && /[^\d.,-]|[.,].*[.,]/.test(field.value)) return NEEDS_KEYS
  field.select()
  if (value || field.value || field.validity.badInput) edit(field, value)
  // Many searches and counters listen for nothing else.
  field.dispatchEvent(new KeyboardEvent('keyup', { key: 'Unidentified', bubbles: true, composed: true }))
  await nextTask()
  if (isMasked() && isReformatted(value, field.value)) return NEEDS_KEYS
  if (final && field.isConnected) commit(field)
  await Promise.resolve()
  return readBack(field, value, step)
}

/** Sets an input that has a picker in place of text. @param {{ value: string, step: number }} args */
steps.set = async ({ value, step }) => {
  const field = /** @type {HTMLInputElement} */ (currentField)
  const trial = document.createElement('input')
  for (const name of ['type', 'min', 'max', 'step']) if (field.hasAttribute(name)) trial.setAttribute(name, field.getAttribute(name) ?? '')
  const given = value.trim()
  trial.value = field.type === 'color' ? colourOf(given) : given
  const taken = field.type === 'range' ? given && Number(trial.value) === Number(given) : field.type === 'color' ? colourOf(given) : trial.value || !given
  if (!taken) {
    const [min, max, size] = [Number(field.min), Number(field.max || 100), Number(field.step) || 1]
    const fix = field.type === 'range' ? `Give a number from ${min} to ${max}, in steps of ${size}.` : `Give a value such as ${FORMATS[field.type]}.`
    throw new Rejection('VALUE_REJECTED', `That ${field.type} field cannot hold this value, so it was left as it is.`, fix, [field])
  }
  giveFocus(field)
  field.value = trial.value
  fire(field, 'input', 'change')
  await nextTask()
  return readBack(field, trial.value, step)
}

/** An opaque CSS colour as #rrggbb, or nothing. @param {string} text */
function colourOf(text) {
  const pen = CSS.supports('color', text) && document.createElement('canvas').getContext('2d')
  if (!pen) return ''
  pen.fillStyle = text
  return pen.fillStyle.startsWith('#') ? pen.fillStyle : ''
}

/** Shares a date or time out among the sections of a field. @param {string} value */
steps.sections = (value) => {
  const sections = sectionsOf(currentField)
  const [, year, month, day, hour, minute] = /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d))?/.exec(value) ?? []
  const labels = sections.map((section) => `${section.getAttribute('data-type')} ${nameOf(section)}`.toLowerCase())
  const twelve = labels.some((label) => /meridiem|period|am.pm/.test(label))
  const hours = hour && twelve ? String(Number(hour) % 12 || 12).padStart(2, '0') : hour
  const period = hour && (Number(hour) < 12 ? 'AM' : 'PM')
  const named = Object.entries({ meridiem: period, period, year, month, day, hour: hours, minute })
  const parts = year ? labels.map((label) => named.find(([name]) => label.includes(name))?.[1]) : value.match(/\d+|\p{L}+/gu) ?? []
  if (parts.length !== sections.length || !parts.every(Boolean)) {
    throw new Rejection('VALUE_REJECTED', 'The value does not match the sections of that field.', 'Give one part for each, in their order.', sections)
  }
  return sections.map((section, index) => [numberOf(section), parts[index]])
}

steps.allSections = () => sectionsOf(currentField).map((section) => numberOf(section))

steps.enterSection = async (/** @type {number} */ number) => {
  // The last key may have made the page move the focus here.
  tellFocus()
  if (!giveFocus(nodeOf(number))) throw unusable(nodeOf(number), 'did not take the focus', 'Click it, and look at what that opens.')
  await nextTurn()
}

/** @returns {Promise<Reading>} */
steps.sectionsEmpty = async () => {
  await nextTurn()
  return sectionsOf(currentField).some((section) => /\d/.test(section.textContent ?? '')) ? { fit: 'differs', how: 'it is not empty' } : { fit: 'same' }
}

/** Whether a section shows `value`. @param {{ number: number, value: string, step: number }} args */
steps.sectionShows = async ({ number, value, step }) => {
  const section = nodeOf(number)
  await nextTurn()
  const holds = () => parseInt(valueIn(section), 10) === Number(value) || comparable(section.textContent ?? '').includes(comparable(value))
  if (holds()) held.set(section, { step, holds })
  return holds()
}

/** Focuses a slider, and gives its value. */
steps.slider = async () => {
  const slider = focusField()
  await nextTurn()
  return parseFloat(valueIn(slider))
}
