// Every field of a document, by form, with its rules. A secret field never gives its value.

const FIELDS = 'input,select,textarea,button,[contenteditable],[role=textbox],[role=searchbox],[role=combobox],[role=checkbox],[role=radio],[role=switch],[role=slider],[role=spinbutton]'
const CONSTRAINTS = ['min', 'max', 'step', 'minlength', 'maxlength', 'pattern', 'accept', 'placeholder', 'autocomplete']
const MAX_FIELDS = 1000
const MAX_OPTIONS = 500
const LONGEST_VALUE = 2000

/** Why the browser would refuse a field. Chromium quotes the value there, so that is taken out. @param {HTMLInputElement} field */
function problemOf(field) {
  const { validationMessage, value } = field
  if (!validationMessage || !value) return validationMessage || undefined
  return validationMessage.replace(/(['"“])(.+?)['"”]/g, (quote, _, inside) => (inside.length > 1 && value.includes(inside) ? '…' : quote))
}

/** @param {Element} element @param {boolean} withValue */
function fieldOf(element, withValue) {
  const field = /** @type {HTMLInputElement} */ (element)
  const control = controlOf(element, roleOf(element) || 'button')
  const choices = element.localName === 'select' ? /** @type {HTMLSelectElement} */ (element).options : field.list?.options
  if (choices) {
    const listed = Array.prototype.slice.call(choices, 0, MAX_OPTIONS)
    control.options = listed.map((option) => squeeze(option.label || option.value) + (option.disabled ? ' (disabled)' : ''))
    control.optionCount = choices.length
  }
  const filled = control.states?.includes('filled') && !isSecret(element)
  const text = () => (field.type === 'file' ? [...field.files ?? []].map((file) => file.name).join(', ') : field.value ?? field.innerText)
  const notes = ['aria-errormessage', 'aria-describedby'].flatMap((source) => referencedBy(element, source)).filter(isRendered)
  return {
    control,
    type: element.localName === 'input' ? field.type : element.localName,
    key: element.getAttribute('name') ?? undefined,
    constraints: Object.fromEntries(CONSTRAINTS.filter((name) => element.hasAttribute(name)).map((name) => [name, element.getAttribute(name)])),
    hint: squeeze([...new Set(notes)].map((note) => contentOf(note, { root: element })).join(' ')) || undefined,
    problem: problemOf(field),
    value: withValue && filled ? text().slice(0, 2 * LONGEST_VALUE).replace(/\d[\d -]{11,21}\d/g, (digits) => (isCardNumber(digits) ? '•••' : digits)).slice(0, LONGEST_VALUE + 1) : undefined,
  }
}

/** @param {{ values: boolean }} args */
operations.forms = ({ values }) => {
  const formOf = (/** @type {Element} */ element) => /** @type {HTMLInputElement} */ (element).form ?? element.closest('form,[role=form]')
  const fields = innerWidth === 0 ? [] : queryAll(FIELDS).filter((element) => {
    const role = roleOf(element)
    const input = /** @type {HTMLInputElement} */ (element)
    if (!CONTROL_ROLES.has(role) || (role === 'button' && input.type !== 'file' && !(input.form && /submit|image/.test(input.type)))) return false
    if (isRestyled(element) && element.ariaHidden !== 'true' && (input.type === 'file' ? parentOf(element)?.checkVisibility() : labelsOf(input).some(isRendered))) return true
    return isRendered(element) && element.ariaHidden !== 'true' && boxOf(element).right > -scrollX - 500
  })
  /** @type {Map<Element | null, Element[]>} */
  const forms = new Map()
  for (const field of fields.slice(0, MAX_FIELDS)) forms.set(formOf(field), [...forms.get(formOf(field)) ?? [], field])
  return {
    omitted: Math.max(0, fields.length - MAX_FIELDS),
    forms: [...forms].map(([form, members]) => ({
      name: form ? nameOf(form) || (form.getAttribute('name') ?? form.getAttribute('id') ?? '') : null,
      fields: members.map((member) => fieldOf(member, values)),
    })),
  }
}
