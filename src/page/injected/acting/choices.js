// Widgets that are chosen from: selects, checkboxes, radios and custom lists.

const OPTIONS = '[role=option], [role=menuitemradio], [role=treeitem]'
const MAX_OPTIONS_SHOWN = 30

/** The values in `text`: a JSON list, or the parts between its commas. @param {string} text @returns {string[]} */
function listIn(text) {
  try {
    const list = JSON.parse(text)
    if (Array.isArray(list)) return list.map(String)
  } catch { /* it is plain text */ }
  return text.split(/[,\n]/).filter((part) => part.trim())
}

/** @param {HTMLSelectElement} list @param {string} value */
function optionFor(list, value) {
  const options = [...list.options]
  const wanted = comparable(value)
  /** @type {((option: HTMLOptionElement) => boolean)[]} */
  const tests = [(it) => it.label === value, (it) => it.value === value, (it) => comparable(it.label) === wanted, (it) => comparable(it.value) === wanted]
  const same = tests.map((test) => options.filter(test)).find((found) => found.length)
  if (new Set(same?.filter(isChoosable).map((option) => option.value)).size > 1) {
    const values = same?.map((option) => `${JSON.stringify(option.value)} ${option.closest('optgroup')?.label ?? ''}`.trim()).slice(0, MAX_OPTIONS_SHOWN)
    throw new Rejection('AMBIGUOUS_TARGET', 'Several options have that label, so none was chosen.', 'Give one of these values.', [], values?.join('\n'))
  }
  const partial = options.filter((option) => wanted && holdsWords(comparable(option.label), wanted))
  return same?.find(isChoosable) ?? same?.[0] ?? (partial.length === 1 ? partial[0] : undefined)
}

/** @param {HTMLOptionElement} option */
const isChoosable = (option) => !option.matches(':disabled') && getComputedStyle(option).display !== 'none'

/** @type {HTMLOptionElement[]} What the select of the step under way should end with. */
let chosen = []

/**
 * Chooses in a select. With `byKey`, it may instead stop beside the option and name the arrow key that goes on to it,
 * which gives the page one trusted change.
 * @param {{ value: string, byKey: boolean }} args
 */
steps.select = ({ value, byKey }) => {
  const list = /** @type {HTMLSelectElement} */ (currentField)
  const options = [...list.options]
  const single = !list.multiple || options.some((option) => [option.label, option.value].some((it) => comparable(it) === comparable(value)))
  chosen = (single ? [value] : listIn(value)).map((part) => {
    const option = optionFor(list, part)
    if (option && isChoosable(option)) return option
    const labels = options.filter(isChoosable).map((it) => it.label)
    const more = labels.length > MAX_OPTIONS_SHOWN ? `, and ${labels.length - MAX_OPTIONS_SHOWN} more (see page.forms)` : ''
    const shown = `options: ${labels.slice(0, MAX_OPTIONS_SHOWN).map((label) => JSON.stringify(label.length > 80 ? `${label.slice(0, 80)}…` : label)).join(', ')}${more}`
    throw new Rejection(option ? 'NOT_INTERACTABLE' : 'VALUE_REJECTED', option ? 'That option is disabled.' : 'No single option has that label or value.', 'Choose one of those below.', [], shown)
  })
  if (hasChosen(list)) return null
  const focused = giveFocus(list)
  const { index } = chosen[0] ?? {}
  const beside = byKey && focused && !list.multiple && [index - 1, index + 1].find((at) => options[at] && isChoosable(options[at]))
  if (typeof beside !== 'number') return chooseByScript(list)
  list.selectedIndex = beside
  const own = (keyAwaited = new AbortController())
  list.addEventListener('change', () => own.abort(), { capture: true, signal: own.signal })
  return beside < index ? 'ArrowDown' : 'ArrowUp'
}

/** @type {AbortController | null} Aborted once the arrow key has changed the select. */
let keyAwaited = null

/** @param {HTMLSelectElement} list */
function chooseByScript(list) {
  for (const option of list.options) option.selected = chosen.includes(option)
  fire(list, 'input', 'change')
}

/** @param {HTMLSelectElement} list */
function hasChosen(list) {
  const keys = (/** @type {Iterable<HTMLOptionElement>} */ options) => [...new Set(options)].map((it) => `${it.value}\n${it.label}`).toSorted().join('\n')
  return keys(list.selectedOptions) === keys(chosen)
}

/** @param {number} step @returns {Promise<Reading>} */
steps.selected = async (step) => {
  // The page may have kept the key from the select.
  if (keyAwaited && !keyAwaited.signal.aborted) chooseByScript(/** @type {HTMLSelectElement} */ (currentField))
  keyAwaited?.abort()
  await nextTask()
  const list = /** @type {HTMLSelectElement | null} */ (successorOf(currentField))
  if (!list) return REPLACED
  if (!hasChosen(list)) return { fit: 'differs', how: 'the page put another option in its place' }
  const { value } = list
  held.set(list, { step, holds: () => list.value === value })
  return { fit: 'same' }
}

/** @param {Element} toggle */
function isChecked(toggle) {
  const input = /** @type {HTMLInputElement} */ (toggle)
  if (input.localName === 'input') return input.indeterminate ? null : isOn(input)
  const state = toggle.getAttribute('aria-checked') ?? toggle.getAttribute('aria-pressed')
  return state === 'mixed' ? null : state === 'true'
}

/** How a toggle stands against what is wanted. @param {{ checked: boolean, step: number }} args */
steps.toggle = async ({ checked, step }) => {
  await nextTask()
  const toggle = successorOf(currentField)
  if (!toggle) return 'gone'
  const holds = () => isChecked(toggle) === checked
  const radio = /radio/.test(roleOf(toggle))
  // A later radio of the same group rightly undoes this one.
  if (holds() && !radio) held.set(toggle, { step, holds })
  else held.delete(toggle)
  if (holds()) return 'right'
  if (radio && !checked) throw new Rejection('INVALID_ARGUMENT', 'A radio button cannot be unchecked.', 'Check another one of its group.', [toggle])
  return isChecked(toggle) === null ? 'mixed' : 'wrong'
}

/** @type {Set<Element>} The options of other widgets, which showed before this one opened. */
let otherOptions = new Set()
let optionsBefore = ''

/** The options that the widget of the step under way shows now. */
function shownOptions() {
  const root = /** @type {Document} */ (currentField.getRootNode())
  const owner = around(currentField, '[aria-controls], [aria-owns]')
  const ids = `${owner?.getAttribute('aria-controls') ?? ''} ${owner?.getAttribute('aria-owns') ?? ''}`.trim().split(/\s+/)
  const lists = [currentField, ...ids.map((id) => id && root.getElementById?.(id))].filter((list) => !!list)
  // A virtual list can keep a few options out of sight for screen readers, and draw rows with no role beside them.
  const unseen = lists.slice(1).find((list) => isRendered(list) && !list.clientWidth && styleOf(list).overflow === 'hidden')
  if (unseen?.parentElement) return queryAll('[aria-selected]:not([role]), [title]', unseen.parentElement).filter((row) => !unseen.contains(row) && isRendered(row))
  const within = (/** @type {string} */ selector) => [...new Set(lists.flatMap((list) => queryAll(selector, list)))].filter(isShown)
  const own = [`${OPTIONS}, [role=radio], [type=radio]`, 'li'].map(within).find((options) => options.length)
  return own ?? queryAll(OPTIONS).filter((option) => isRendered(option) && !otherOptions.has(option))
}

/** Notes what shows before the widget opens, and says whether it is open already. */
steps.beginChoosing = () => {
  const open = currentField.ariaExpanded === 'true'
  otherOptions = new Set(open ? [] : queryAll(OPTIONS).filter((option) => isRendered(option)))
  optionsBefore = shownOptions().map(optionLabel).join()
  // A list that is fading out still shows its options.
  return open || (optionsBefore !== '' && !currentField.matches('[role=combobox][aria-expanded=false]'))
}

/** @param {Element} option */
const optionLabel = (option) => comparable(nameOf(option) || (option.textContent ?? ''))

/** Whether an option is chosen. Where only one can be, `aria-selected` may just follow the keyboard. @param {Element} option */
const isTicked = (option) => option.ariaSelected === 'true' && (!option.role || !!around(option, '[aria-multiselectable=true]'))

/** @param {Element} list */
const isLoading = (list) => list.ariaBusy === 'true' || /^\s*(loading|searching)[.…\s]*$/i.test(list.textContent ?? '')

/** The options that match a value, or else those that there are. @param {string} value */
steps.options = (value) => {
  const [options, wanted] = [shownOptions(), comparable(value)]
  const labels = options.map(optionLabel)
  const keyOf = (/** @type {Element} */ option) => option.getAttribute('data-value') ?? option.getAttribute('value')
  const exact = options.filter((option, index) => labels[index] === wanted || keyOf(option) === value)
  const words = options.filter((_, index) => holdsWords(labels[index], wanted))
  const matches = [exact, words, options.filter((_, index) => labels[index].includes(wanted))].find((found) => found.length) ?? []
  return {
    matches: matches.map((option) => numberOf(option)).slice(0, MAX_OPTIONS_SHOWN),
    exact: exact.length > 0,
    taken: exact.length === 1 && isTicked(exact[0]),
    loading: [...referencedBy(currentField, 'aria-controls'), ...referencedBy(currentField, 'aria-owns')].some(isLoading),
    fresh: labels.join() !== optionsBefore,
    shown: (matches.length ? matches : options).slice(0, MAX_OPTIONS_SHOWN).map((option) => describe(option)),
  }
}

/** Scrolls a list that draws only the options in view to its start, or on by a page. Says whether it moved. @param {boolean} rewind */
steps.moreOptions = (rewind) => {
  const last = shownOptions().at(-1)
  const list = last && lineage(last).slice(1).find((at) => !at.matches('html, body') && styleOf(at).overflowY !== 'visible' && at.scrollHeight > at.clientHeight + 1)
  return !!list && scrollElement(list, 0, rewind && list.scrollTop ? -list.scrollTop : list.clientHeight * 0.9) > 0
}

let picked = { option: document.documentElement, label: '' }

steps.pick = (/** @type {number} */ number) => {
  const option = /** @type {HTMLElement} */ (nodeOf(number))
  picked = { option, label: optionLabel(option) }
  return describe(option)
}

steps.staysOpen = () => currentField.getAttribute('aria-expanded') === 'true'

/** An element's text, but for the options of its selects, which Chromium counts. @param {Element} element */
const captionOf = (element) => comparable([...element.querySelectorAll('select')]
  .reduce((text, list) => text.replace(list.innerText, ''), /** @type {HTMLElement} */ (element).innerText ?? ''))

/** Whether the widget shows the option that was clicked. @returns {Promise<Reading>} */
steps.picked = async () => {
  await nextTurn()
  const { option, label } = picked
  const field = successorOf(currentField)
  if (!field) return REPLACED
  const open = option.isConnected && isShown(option)
  if (open && option.matches('[aria-checked=true], :checked')) return { fit: 'same' }
  if (open && option.matches('[aria-selected=true]') && (!field.matches('input') || isTicked(option))) return { fit: 'same' }
  if (open) return { fit: 'differs', how: 'its option was clicked, and does not show as chosen' }
  const text = comparable(field.matches('input, textarea') ? valueIn(field) : '')
  // The choice shows in the input, or beside it as a chip or a caption, and often in short.
  const captions = lineage(field).slice(0, 4).map(captionOf)
  const shows = (text && (label.includes(text) || text.includes(label))) || captions.some((it) => it && (it.includes(label) || label.includes(it)))
  if (shows) return { fit: 'same' }
  return text ? { fit: 'reformatted' } : { fit: 'differs', how: 'it does not show the option that was clicked' }
}

/** Reads the text back. A combobox that needs an option drops it when it is left. @param {{ value: string, step: number, leave?: boolean }} args */
steps.keepText = async ({ value, step, leave }) => {
  if (leave) dropFocus(currentField)
  await nextTurn()
  const reading = readBack(currentField, value, step)
  giveFocus(currentField)
  return reading
}
