// Reading a value back. Values are compared here, so that none leaves the page.

/** @typedef {{ fit: 'same' | 'reformatted' | 'unread' | 'differs', how?: string }} Reading `how` is in our own words. */

/** @type {Record<string, string>} */
const FLAWS = {
  valueMissing: 'it is required', badInput: 'the wrong format', typeMismatch: 'the wrong format', patternMismatch: 'the wrong format',
  tooShort: 'too short', tooLong: 'too long', rangeUnderflow: 'below its min', rangeOverflow: 'above its max',
  stepMismatch: 'off its step', customError: 'refused by the page',
}

/** Why the browser finds a field invalid, if it does. Its own message can repeat the value. @param {Element} field */
const flawOf = (field) => Object.entries(FLAWS).find(([name]) => /** @type {any} */ (field).validity?.[name])?.[1]

/** @type {Map<Element, { step: number, holds: () => boolean }>} What this call has set, and must still be so at its end. */
const held = new Map()

/** What a field, an editor or a slider holds. @param {Element} field */
function valueIn(field) {
  if (field.matches('input, textarea')) return /** @type {HTMLInputElement} */ (field).value
  if (field.hasAttribute('aria-valuenow')) return field.getAttribute('aria-valuenow') ?? ''
  const hints = [...field.querySelectorAll('[aria-hidden=true], [class*=placeholder i][contenteditable=false]')]
  const text = hints.reduce((rest, hint) => rest.replace(hint.textContent ?? '', ''), /** @type {HTMLElement} */ (field).innerText)
  return paragraphs(text)
}

/** An editor's text, whose blank lines and kinds of space depend on its markup. @param {string} text */
const paragraphs = (text) => text.replace(/[\u200b\ufeff]/g, '').replace(/\u00a0/g, ' ').replace(/\s*\n\s*/g, '\n').trim()

/** The numbers that an amount can mean, with a point or a comma for its decimals. @param {string} text */
function amountsIn(text) {
  const digits = /^[^\d.,-]{0,4}(-?[\d.,'\s]*\d)[^\d]{0,4}$/.exec(text.replace('−', '-'))?.[1].replace(/['\s]/g, '')
  if (!digits) return []
  const readings = [/^-?(\d{1,3}(,\d{2,3})*,\d{3}|\d*)(\.\d+)?$/.test(digits) && digits.replaceAll(',', ''),
    /^-?(\d{1,3}(\.\d{3})+|\d*)(,\d+)?$/.test(digits) && digits.replaceAll('.', '').replace(',', '.')]
  return readings.filter((reading) => reading !== false).map((reading) => reading.replace(/(\.\d*?)0+$/, '$1').replace(/\.$/, '').replace(/^(-?)0*/, '$1'))
}

/** Whether `kept` is `given` in another dress: case, spacing, a mask's separators, or a number's format. @param {string} given @param {string} kept */
function isReformatted(given, kept) {
  const essence = (/** @type {string} */ text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '')
  if (unspaced(given) === unspaced(kept)) return true
  // An empty mask can still show its pattern and a country code.
  if (!given) return kept.includes('_') && essence(kept.replace(/^\+\d+/, '')) === ''
  if (/^-?\d*[.,]?\d+$/.test(given) && amountsIn(given).some((amount) => amountsIn(kept).includes(amount))) return true
  // A mask that takes a date's digits in another order makes another date.
  const groups = (/** @type {string} */ text) => text.match(/\d+/g)?.map(Number).join()
  if ([given, kept].every((text) => /^\d{1,4}[-/.]\d\d?[-/.]\d{1,4}$/.test(text))) return groups(given) === groups(kept)
  // A lost or added sign or decimal point makes another number.
  if (/^(-\d*[.,]?\d+|\d*[.,]\d+)$/.test(given) || (/^\d+$/.test(given) && /^\D{0,4}[\d,]*\.\d{1,2}\D{0,4}$/.test(kept))) return false
  if (/\p{L}/u.test(given)) {
    const marks = (/** @type {string} */ text) => text.replace(/[\p{L}\p{N}\s_-]/gu, '')
    return essence(given) === essence(kept) && marks(kept).length >= marks(given).length
  }
  const added = essence(kept).length - essence(given).length
  return essence(given) !== '' && essence(kept).endsWith(essence(given)) && (added === 0 || (added <= 3 && kept.startsWith('+')))
}

/** A phone field can move the country code into a list beside it. @param {string} given @param {string} kept */
const isNationalPart = (given, kept) => /\d{4}/.test(kept.replace(/\D/g, '')) &&
  new RegExp(`^\\+\\d{1,3}${kept.replace(/\D/g, '').replace(/^0/, '')}$`).test(given.replace(/[^+\d]/g, ''))

/** Whether a row of boxes, from `field` on, holds `text` between them. @param {Element} field @param {string} text */
function isSharedOut(field, text) {
  const boxes = lineage(field).slice(1, 4).map((at) => queryAll('input:not([type=hidden])', at)).find((inputs) => inputs.length > 1) ?? []
  return boxes.slice(boxes.indexOf(field)).map(valueIn).join('') === text
}

/** @param {Element} field @param {string} given @param {string} [kept] @returns {Reading} */
function readingOf(field, given, kept = valueIn(field)) {
  const input = /** @type {HTMLInputElement} */ (field)
  const wanted = field.matches('input, textarea') ? given.replace(/\r\n?/g, '\n') : paragraphs(given)
  if (kept === wanted || (input.type !== 'password' && isReformatted(wanted, kept))) {
    const flaw = wanted && (flawOf(field) ?? (kept.includes('_') && !wanted.includes('_') && 'its mask is not full'))
    return { fit: kept === wanted ? 'same' : 'reformatted', how: flaw ? `invalid: ${flaw}` : undefined }
  }
  if (input.type === 'tel' && isNationalPart(wanted, kept)) return { fit: 'reformatted', how: 'it holds the number without its country code' }
  if (kept && wanted.startsWith(kept) && isSharedOut(field, wanted)) return { fit: 'same' }
  // CodeMirror keeps only the lines on screen in the page.
  if (field.querySelector('.cm-gap') && kept.split('\n').every((line) => wanted.includes(line.slice(0, 200)))) {
    return { fit: 'unread', how: 'only the lines on screen could be read back' }
  }
  const [has, sent] = [[...kept].length, [...wanted].length]
  if (!kept) return { fit: 'differs', how: 'it is empty' }
  if (!wanted.startsWith(kept)) return { fit: 'differs', how: `it holds a different text of ${has} characters, where ${sent} were given` }
  return { fit: 'differs', how: `it kept the first ${has} of ${sent} characters${input.maxLength > 0 ? ` (maxlength ${input.maxLength})` : ''}` }
}

/** The field, or the one that the page has drawn in its place. @param {Element} field */
function successorOf(field) {
  if (field.isConnected) return field
  const keys = ['id', 'name', 'aria-label', ...(field.matches('[type=radio], [type=checkbox]') ? ['value'] : [])]
  const twins = queryAll(field.localName).filter((other) => keys.every((key) => other.getAttribute(key) === field.getAttribute(key)))
  return twins.length === 1 ? twins[0] : null
}

/** @type {Reading} */
const REPLACED = { fit: 'unread', how: 'the page then removed it, so it was not read back' }

/** Reads a field back, and holds it to its value for the rest of the call. @param {Element} original @param {string} given @param {number} step */
function readBack(original, given, step) {
  const field = successorOf(original)
  if (!field) return REPLACED
  const reading = readingOf(field, given)
  recall().noteValue(field)
  recall().filled.add(field)
  if (reading.fit === 'differs') held.delete(field)
  else {
    const holds = () => readingOf(field, given).fit !== 'differs'
    held.set(field, { step, holds })
    lastSet = { field, holds, call: currentCall, left: false }
  }
  return reading
}

/** @type {{ field: Element, holds: () => boolean, call: number, left: boolean } | null} The field that was filled last. */
let lastSet = null

overhear(['blur'], forever, (/** @type {Event} */ event) => {
  if (lastSet && !lastSet.left && !committing && event.composedPath()[0] === lastSet.field) lastSet = lastSet.holds() ? { ...lastSet, left: true } : null
})

/** That field, if the page changed its value on its being left, as when it clamps a number. Told once. */
function spoiledOnLeaving() {
  const set = lastSet?.left ? lastSet : null
  if (set) lastSet = null
  return set?.field.isConnected && !set.holds() ? set : null
}

/** The first value of this call that the page has since undone. The others are let go. */
steps.undone = async () => {
  await nextTurn()
  const lost = [...held].find(([field, { holds }]) => field.isConnected && !holds())
  held.clear()
  return lost && { step: lost[1].step, control: describe(lost[0]) }
}
