// Filling a row of ordinary text fields: `field` and `replace` for each, with no word to Rust between them.

/** A page that takes more milliseconds than this over a value has done real work, or shown a dialog. The row ends there. */
const BRISK = 5

/** @type {Element[]} The fields that rows have filled, by their steps. */
const rowFields = []

/** Whether a node is a usable text field that needs no special care. @param {number} number */
function isPlain(number) {
  try {
    const facts = /** @type {Record<string, unknown> | null} */ (steps.field({ number, loose: true }))
    return facts?.number === number && facts.kind === 'text' && !facts.secret && !facts.oneEach && !facts.throttled
  } catch {
    // The usual way waits for a field that is not usable yet, and says what is wrong with it.
    return false
  }
}

/** Gives a reading for each field that took its value. @param {{ fields: { number: number, value: string }[], step: number }} args */
steps.fillRow = async ({ fields, step }) => {
  /** @type {Reading[]} */
  const readings = []
  rowFields.length = step
  for (const { number, value } of fields) {
    if (!isPlain(number)) break
    const began = performance.now()
    const replacing = /** @type {Promise<Reading>} */ (steps.replace({ value, step: step + readings.length, final: true, typable: true }))
    const reading = await replacing.catch(() => null)
    if (!reading || reading.fit === 'differs') break
    readings.push(reading)
    rowFields.push(currentField)
    if (performance.now() - began > BRISK) break
  }
  return readings
}

/** The first step after this one whose field has lost its value. It and the rest are let go. @param {number} after */
steps.rowLost = (after) => {
  const lost = rowFields.findIndex((field, step) => step > after && !(field?.isConnected && held.get(field)?.holds()))
  if (lost < 0) return null
  for (const field of rowFields.splice(lost)) held.delete(field)
  return lost
}
