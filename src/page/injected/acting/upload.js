// Giving files to a page, also where the browser cannot read them itself.

/** @type {HTMLInputElement | null} It may be outside the document: pages make one just to open its picker. */
let fileInput = null
/** @type {BlobPart[][]} */
let fileParts = []
let filesTaken = 0

/** Finds the file input that an element is, labels or holds, and says whether there is one. @param {number} number */
steps.fileInput = (number) => {
  const element = nodeOf(number)
  const label = /** @type {HTMLLabelElement | undefined} */ (around(element, 'label'))
  const near = [element, label?.control].find((it) => it?.matches('input[type=file]'))
  const inputs = near ? [near] : queryAll('input[type=file]', element)
  if (inputs.length > 1) throw new Rejection('AMBIGUOUS_TARGET', 'The target holds several file inputs.', 'Use one of these uids.', inputs.slice(0, MAX_CANDIDATES))
  fileInput = /** @type {HTMLInputElement} */ (inputs[0] ?? null)
  fileParts = []
  watch(element)
  return !!fileInput
}

/** Takes the input whose picker the last click asked for, if it did. */
steps.pickerInput = () => !!(fileInput = picker)

/** Checks the input, starts counting what it gets, and hands it over. @param {{ name: string, type: string }[]} files */
steps.expectFiles = (files) => {
  const input = /** @type {HTMLInputElement} */ (fileInput)
  requireEnabled(input)
  if (files.length > 1 && !input.multiple) throw new Rejection('VALUE_REJECTED', 'That input takes one file.', 'Upload one at a time.', [input])
  const accepted = input.accept.toLowerCase().split(',').map((it) => it.trim()).filter((it) => /^\.|\//.test(it))
  const fits = (/** @type {typeof files[0]} */ { name, type }) => accepted.some((it) =>
    (it.startsWith('.') ? name.toLowerCase().endsWith(it) : it === '*/*' || type.startsWith(it.replace('*', ''))))
  // Pages often empty the input as soon as they have read it.
  filesTaken = 0
  input.addEventListener('input', () => (filesTaken = input.files?.length ?? 0), { capture: true, once: true })
  return withNodes(!accepted.length || files.every(fits), [input])
}

steps.filesTaken = () => filesTaken || fileInput?.files?.length || 0

/** @param {{ index: number, base64: string }} part */
steps.filePart = ({ index, base64 }) => {
  const text = atob(base64)
  const bytes = new Uint8Array(text.length)
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at)
  ;(fileParts[index] ??= []).push(new Blob([bytes]))
}

/**
 * Builds the files from their parts and gives them to the input, or drops them on an element. Says whether it took them.
 * @param {{ files: { name: string, type: string }[], zone?: number }} args
 */
steps.giveFiles = ({ files, zone }) => {
  const data = new DataTransfer()
  files.forEach(({ name, type }, index) => data.items.add(new File(fileParts[index] ?? [], name, { type })))
  fileParts = []
  if (fileInput) {
    fileInput.files = data.files
    fire(fileInput, 'input', 'change')
    return true
  }
  const element = nodeOf(zone ?? 0)
  const point = exposedPoint(element, (hit) => reaches(element, hit))
  const target = topmostAt(point) ?? element
  dragEvent(target, 'dragenter', point, data)
  return dragEvent(target, 'dragover', point, data) && dragEvent(target, 'drop', point, data)
}
