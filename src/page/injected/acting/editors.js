// Rich editors, and those that draw their own text and take keys through a hidden field: code editors, terminals, grids.

/** Whether an element only passes keys on, so that its own value means nothing. @param {Element} element */
function isRelay(element) {
  if (/** @type {any} */ (element).editContext && !element.textContent) return true
  if (element.localName !== 'textarea' || !isRendered(element) || element.matches('[role=combobox], [role=combobox] *')) return false
  if (element.closest(CODE_EDITORS)) return !element.closest('.find-widget')
  return element.clientWidth < 3 || lineage(element).slice(0, 2).some((at) => styleOf(at).opacity === '0' && !isAnimating(at))
}

/** A point of the widget around a relay. One that has the focus needs none. @param {Element} relay */
function exposedRelay(relay) {
  if (relay === focusedElement()) return null
  const widget = around(relay, CODE_EDITORS) ?? lineage(relay).slice(1).find((at) => at.clientHeight > 8) ?? relay
  return exposedPoint(widget, (hit) => reaches(widget, hit))
}

/** @param {Element} editor @param {string} text */
function paste(editor, text) {
  const clipboardData = new DataTransfer()
  clipboardData.setData('text/plain', text)
  // Firefox takes the text from `dataType` and `data`, and Chromium from `clipboardData`.
  const init = { clipboardData, dataType: 'text/plain', data: text, bubbles: true, cancelable: true, composed: true }
  editor.dispatchEvent(new ClipboardEvent('paste', init))
}

/** Focuses an editor, for the keys that select and delete its text. Says whether it has any. */
steps.enterEditor = async () => {
  const editor = focusField()
  if (!holds(editor, getSelection()?.anchorNode ?? document)) getSelection()?.selectAllChildren(editor)
  await nextTask()
  return valueIn(editor) !== ''
}

/** Puts text into an emptied editor, as typed or as pasted. @param {{ value: string, step: number, pasted: boolean }} args */
steps.write = async ({ value, step, pasted }) => {
  const editor = currentField
  await nextTurn()
  if (pasted) paste(editor, value)
  else if (value) edit(editor, value)
  await nextTurn()
  return readBack(editor, value, step)
}

steps.enterRelay = () => void focusField()

/** Typed code would be indented and get closing brackets. @param {string} text */
steps.pasteCode = (text) => paste(currentField, text)

/** A code editor draws only the lines around its caret, which is at the end. @param {string} value @returns {Reading} */
steps.codeShown = (value) => {
  const lines = around(currentField, CODE_EDITORS)?.querySelectorAll('.view-line, .ace_line, .CodeMirror-code .CodeMirror-line') ?? []
  const shown = [...lines].toSorted((a, b) => boxOf(a).top - boxOf(b).top).map((line) => unspaced(line.textContent ?? '')).join('')
  if (shown === unspaced(value)) return { fit: 'same' }
  return shown && unspaced(value).includes(shown) ? { fit: 'unread', how: 'only the lines on screen could be read back' } : { fit: 'differs', how: 'it shows another text' }
}
