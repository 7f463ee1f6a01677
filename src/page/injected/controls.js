// The facts about one control: its role, name and states. Never the value of an input or a textarea.

/**
 * @typedef {object} Control
 * @property {number} number
 * @property {string} [role] Left out for a link.
 * @property {string} name
 * @property {boolean} [guessed]
 * @property {string} [shows] Text on screen that the name does not hold.
 * @property {string[]} [states]
 * @property {string} [value] The choice of a select, or what a custom widget displays.
 * @property {string[]} [options] The first options of a select.
 * @property {number} [optionCount]
 * @property {string} [href] A frame's address, or a link's in Markdown.
 */

const LISTED_OPTIONS = 12
const CHECKABLE_ROLES = setOf('checkbox radio switch menuitemcheckbox menuitemradio')
const PICKER_TYPES = setOf('date time datetime-local month week color file')

/** @param {Element} element */
const isDisabled = (element) => element.matches(':disabled') || element.closest('[aria-disabled=true]') !== null

/** Some switches keep their state in ARIA alone. @param {HTMLInputElement} input */
const isOn = (input) => input.checked || (input.role === 'switch' && input.ariaChecked === 'true')

/** A class that marks the chosen one of several, as in `size active` or `Tab_selected__x1`. */
const CHOSEN_CLASS = /(^| )(on|([\w-]+(?<!no[nt]|un|in)[-_])?(active|selected|current|checked)(__[\w-]+)?)( |$)/

/** @param {Element} element @returns {string[]} */
function statesOf(element, role = roleOf(element), tag = tagOf(element), attributes = attributesOf(element)) {
  if (role === 'link' && !attributes.some((name) => name.startsWith('aria-'))) return []
  /** @param {string} name */
  const aria = (name) => (attributes.includes(`aria-${name}`) ? element.getAttribute(`aria-${name}`) : null)
  const field = /** @type {HTMLInputElement} */ (element)
  const type = tag === 'input' ? field.type : ''
  const holdsText = tag === 'textarea' || (tag === 'input' && type !== 'checkbox' && type !== 'radio' && (INPUT_ROLES.get(type) !== 'button' || type === 'file'))
  const checked = type === 'checkbox' || type === 'radio' ? (type === 'checkbox' && field.indeterminate ? 'mixed' : `${isOn(field)}`) : aria('checked')
  const expanded = tag === 'summary' ? `${element.parentElement?.hasAttribute('open')}` : aria('expanded')
  if (holdsText) isSecret(element)
  return [
    PICKER_TYPES.has(type) && type,
    attributes.includes('multiple') && 'multiple',
    (attributes.includes('required') || aria('required') === 'true') && 'required',
    isDisabled(element) && 'disabled',
    ((holdsText && field.readOnly) || aria('readonly') === 'true') && 'readonly',
    (checked !== null || CHECKABLE_ROLES.has(role)) && (checked === 'true' ? 'checked' : checked === 'mixed' ? 'mixed' : 'unchecked'),
    expanded === 'true' ? 'expanded' : expanded === 'false' && 'collapsed',
    aria('selected') === 'true' && 'selected',
    aria('pressed') === 'true' && 'pressed',
    (aria('current') || 'false') !== 'false' && 'current',
    (role === 'button' || role === 'clickable') && attributes.includes('class') && !attributes.some((name) => /^aria-(sel|pre|che|cur|exp)/.test(name)) &&
      CHOSEN_CLASS.test(element.getAttribute('class') ?? '') && 'selected?',
    aria('busy') === 'true' && 'busy',
    ((aria('invalid') || 'false') !== 'false' || (NATIVE_CONTROLS.has(tag) && element.matches(':user-invalid'))) && 'invalid',
    element.getAttribute('draggable') === 'true' && 'draggable',
    role === 'spinbutton' && !holdsText && isEditor(element) && (/\d/.test(element.textContent ?? '') ? 'filled' : 'empty'),
    (holdsText || VALUE_ROLES.has(role)) && (tag === 'input' || !element.closest(CODE_EDITORS)) &&
      ((holdsText ? field.value : /\S/.test(element.textContent ?? '')) ? 'filled' : 'empty'),
  ].filter((state) => typeof state === 'string')
}

/** @param {Element} element @param {string} role @returns {Control} */
function controlOf(element, role, tag = tagOf(element), attributes = attributesOf(element), listed = LISTED_OPTIONS) {
  const { name, shows } = labelOf(element, role, tag, attributes)
  const states = statesOf(element, role, tag, attributes)
  /** @type {Control} */
  const control = { number: numberOf(element), role: role === 'link' ? undefined : role, name, shows, states: states.length ? states : undefined }
  if (!name && role !== 'clickable') Object.assign(control, { name: shows ?? guessName(element), shows: undefined, guessed: true })
  if (tag === 'select') {
    const { options, selectedOptions, size } = /** @type {HTMLSelectElement} */ (element)
    /** @param {ArrayLike<HTMLOptionElement>} list @param {number} most */
    const labels = (list, most) => Array.from({ length: Math.min(list.length, most) }, (_, index) => squeeze(list[index].label))
    control.value = labels(selectedOptions, LISTED_OPTIONS).join(', ')
    control.options = labels(options, Math.max(size, options.length > listed ? listed >> 1 : listed))
    control.optionCount = options.length
  } else if (tag !== 'input' && tag !== 'textarea' && (role === 'combobox' || role === 'slider' || role === 'spinbutton') && !isEditor(element)) {
    const text = () => (element.querySelector('[role=option]') ? '' : squeeze(/** @type {HTMLElement} */ (element).innerText))
    control.value = (element.ariaValueText ?? element.ariaValueNow ?? text()) || undefined
  }
  return control
}

/** The facts about any element. One with no name of its own is known by the start of its text. @param {Element} element */
function describe(element) {
  const role = roleOf(element)
  if (CONTROL_ROLES.has(role)) return controlOf(element, role)
  const control = controlOf(element, role || (isControl(element) ? 'clickable' : 'generic'))
  const text = control.name && !control.guessed ? control.name : squeeze(/** @type {HTMLElement} */ (element).innerText?.slice(0, 400))
  if (!text) return { ...control, name: guessName(element), guessed: true }
  return { ...control, name: text.length > 80 ? `${text.slice(0, 80)}…` : text, guessed: false }
}
