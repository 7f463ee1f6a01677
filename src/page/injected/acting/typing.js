// Readying a field for keys, and reading back what they put in.

/** @type {Map<Element, string>} The fields that took keys, with what each held before. Code boxes pass the focus on. */
const typedInto = new Map()
let typing = new AbortController()

/** @type {[number, number] | null} What the keys replace, where the field tells. */
let caret = null

/** Readies a field for keys. @param {boolean} moveCaret To its end. */
steps.beginTyping = (moveCaret) => {
  const field = focusField()
  const before = valueIn(field)
  if (moveCaret && field.matches('input, textarea')) {
    // Email and number fields have no selection to set, but a new value puts the caret at its end.
    if (field.selectionStart === null) [field.value, field.value] = ['', before]
    else field.setSelectionRange(before.length, before.length)
  } else if (moveCaret) {
    getSelection()?.selectAllChildren(field)
    getSelection()?.collapseToEnd()
  }
  caret = typeof field.selectionStart === 'number' ? [field.selectionStart, field.selectionEnd ?? 0] : null
  typing.abort()
  typing = new AbortController()
  held.delete(field)
  typedInto.clear()
  typedInto.set(field, before)
  overhear(['keydown'], typing.signal, () => {
    const taker = focusedElement()
    if (taker?.matches('input, textarea')) uncommitted.add(taker)
    if (taker?.matches('input') && !typedInto.has(taker)) typedInto.set(taker, '')
  })
  return nextTask()
}

/** Gives the page a turn between keys, and makes sure that the focus has not gone into a frame. */
steps.stillTyping = async () => {
  await nextTurn()
  tellFocus()
  if (focusedElement()?.matches(FRAMES)) {
    throw new Refusal('NOT_INTERACTABLE', 'The page moved the focus into a frame, so typing stopped.', 'Take a snapshot, and fill each field.')
  }
}

/** Replaces a field's text without reading it back, as more is to come. @param {string} text */
steps.retype = async (text) => {
  const field = focusField()
  await nextTask()
  field.select()
  if (text || field.value) edit(field, text)
}

/** Says whether there is any text. */
steps.selectAll = () => {
  const field = focusField()
  field.select()
  return field.value !== ''
}

/** Tells the page that the keys' edit is over. @param {{ value: string, step: number }} args */
steps.commit = async ({ value, step }) => {
  if (currentField.isConnected) commit(/** @type {HTMLElement} */ (currentField))
  await nextTask()
  return readBack(currentField, value, step)
}

/** Adds text at the caret, all at once. @param {string} text */
steps.insert = (text) => edit(currentField, text)

/** Whether `after` is `before` with `text` put in at one place, or over one part. @param {string} before @param {string} text @param {string} after */
function hasGained(before, text, after) {
  if (!text || after === before) return false
  for (let at = after.indexOf(text); at >= 0; at = after.indexOf(text, at + 1)) {
    if (before.startsWith(after.slice(0, at).trimEnd()) && before.endsWith(after.slice(at + text.length).trimStart())) return true
  }
  return false
}

/** Reads back what keys put in. @param {{ value: string, step: number, place: 'whole' | 'end' | 'caret' }} args */
steps.endTyping = async ({ value, step, place }) => {
  await nextTurn()
  typing.abort()
  tellFocus()
  const [[field, before]] = typedInto
  if (typedInto.size > 1 && field.isConnected && valueIn(field) !== before) return readingOf(field, value, [...typedInto.keys()].map(valueIn).join('').slice(before.length))
  if (place === 'whole') return readBack(field, value, step)
  if (place === 'caret' && caret && !/_/.test(before)) return readBack(field, before.slice(0, caret[0]) + value + before.slice(caret[1]), step)
  if (place === 'caret' && !caret && hasGained(before, value.trim(), valueIn(field))) return readBack(field, valueIn(field), step)
  // An editor's text does not show whether its last line ended in a space or a break.
  const joints = field.matches('input, textarea') || !field.isConnected ? [''] : ['', ' ', '\n']
  const joint = joints.find((between) => readingOf(field, before + between + value).fit === 'same') ?? ''
  const reading = readBack(field, before + joint + value, step)
  // A mask shows its own characters in an empty field.
  return reading.fit === 'differs' && /_/.test(before) ? readBack(field, before.replace(/\D*_.*/, '') + value, step) : reading
}
