// Which fields hold secrets. Their values go to Rust with every answer, which masks each echo of them.

const SECRET_USE = /\b(current-password|new-password|one-time-code|cc-number|cc-csc)\b/
const SECRET_NAME = /pass(word|wd|code|phrase)|card ?(num|no\b)|credit ?card|one ?time|(security|verification|authentication|sms|login|\d digit) code|\b(pass|pwd|pin|t?otp|2fa|mfa|cvv2?|cvc|csc|cc ?num(ber)?)\b/

/** @type {WeakSet<Element>} A password stays one after the page's "show" toggle makes it a text field. */
const secretFields = new WeakSet()
/** @type {Set<HTMLInputElement>} Those of them that are in the page, shadow roots included. */
const liveSecretFields = new Set()

/** @param {string} value */
function isCardNumber(value) {
  if (!/^[2-6]\d{3}([ -]?\d){9,15}$/.test(value)) return false
  const digits = [...value.replace(/\D/g, '')].map(Number).toReversed()
  return digits.reduce((sum, digit, place) => sum + (place % 2 ? (digit * 2) % 10 + Number(digit > 4) : digit), 0) % 10 === 0
}

/** Whether a field is for a password, a card number or a one-time code. @param {Element} element */
function isSecret(element) {
  if (element.localName !== 'input') return false
  const field = /** @type {HTMLInputElement} */ (element)
  if (!secretFields.has(field)) {
    const { type } = field
    if (!['password', 'text', 'tel', 'number'].includes(type)) return false
    const label = () => [field.name, field.id, field.placeholder, field.ariaLabel, field.labels?.[0]?.textContent]
      .join('|').replace(/([a-z])([A-Z])/g, '$1 $2').replace(/[-_]/g, ' ').toLowerCase()
    const secret = type === 'password' || SECRET_USE.test(field.getAttribute('autocomplete') ?? '') || isCardNumber(field.value) ||
      /disc|circle|square/.test(styleOf(field).getPropertyValue('-webkit-text-security'))
    if (!secret && !SECRET_NAME.test(label())) return false
    secretFields.add(field)
  }
  liveSecretFields.add(field)
  return true
}

const allInputs = document.getElementsByTagName('input')
/** @type {WeakMap<Element, string>} The value with which each other field was last found harmless. */
const harmless = new WeakMap()

function secretValues() {
  for (let index = 0, count = Math.min(allInputs.length, 500); index < count; index++) {
    const field = allInputs[index]
    const { value } = field
    if (value ? harmless.get(field) !== value && !isSecret(field) : field.type === 'password' && !isSecret(field)) harmless.set(field, value)
  }
  const values = [...liveSecretFields].map((field) => field.value).filter(Boolean)
  for (const field of liveSecretFields) if (!field.isConnected) liveSecretFields.delete(field)
  return values
}
