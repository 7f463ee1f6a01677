// Walks the disturbed blocks again, and pairs their lines before and after for Rust to diff.

const MAX_UNREAD_NEWS = 20
/** For how many milliseconds a comparison stands if the page gives no sign of change. Styles alone give none. */
const COMPARISON_LIFE = 20

/** @typedef {Entry & { restless: boolean, key: string }} Compared */

/** Sorts what was disturbed into blocks that were read, outermost first, and news from elsewhere. @param {Memory} known */
function disturbances(known) {
  /** @type {Set<Block>} */
  const blocks = new Set()
  /** @type {Set<Block>} */
  const restless = new Set()
  /** @type {Element[]} */
  let news = []
  let elsewhere = [...known.shrunk].some((element) => !known.isRestless(element))
  for (const around of known.neighbourhoods) for (const set of [known.dirty, known.touched]) set.add(around)
  for (let node of known.dirty) {
    if (!node.isConnected) continue
    const element = node.nodeType === 1 ? /** @type {Element} */ (node) : parentOf(node)
    if (!element || element.closest('head')) continue
    const isRestless = known.isRestless(node) || known.isRestless(element.parentNode ?? element) && known.news.has(node)
    // A message is told with its role.
    const live = element.closest('[role=alert],[role=status]')
    if (live && known.blocks.has(live)) known.touched.add((node = live))
    const block = known.blockAround(node)
    if (block) {
      blocks.add(block)
      if (isRestless) restless.add(block)
    } else if (isRestless || !element.checkVisibility()) continue
    else if (known.news.has(node) || (/fixed|absolute/.test(styleOf(element).position) && overlaps(boxOf(element), viewportBox()))) {
      const whole = news.length < MAX_UNREAD_NEWS && wholeLinesAround(live ?? node)
      if (!whole) elsewhere = true
      else if (!news.some((other) => holds(other, whole))) news = [...news.filter((other) => !holds(whole, other)), whole]
    } else elsewhere ||= !known.touched.has(node)
  }
  const top = known.blocks.get(document.documentElement)
  if (blocks.size > MAX_BLOCKS && top) {
    known.touched.add(document.documentElement)
    return { blocks: [top], restless, news, elsewhere }
  }
  return { blocks: [...blocks].sort((a, b) => a.rank - b.rank), restless, news, elsewhere: elsewhere && !news.length }
}

/** A field's line, with word that it holds another value. @param {Line} line @returns {Line} */
function rewritten(line) {
  const control = /** @type {Control} */ (line.parts[0])
  return { ...line, parts: [{ ...control, states: [...control.states ?? [], 'changed'] }] }
}

/** Walks what was disturbed. The memory changes only on `commit`. @param {Memory} known */
function compare(known) {
  for (const [field, line] of known.alteredFields()) known.touch(line.node ?? field)
  const { blocks, restless, news, elsewhere } = disturbances(known)
  const walk = new Walk(known.plan, known)
  const ticking = new Set([...restless].map((block) => block.element))
  /** @type {Set<Block>} */
  const replaced = new Set()
  /** @type {[Block, Block][]} */
  const updates = []
  /** @type {{ before: Compared[], after: Compared[] }[]} */
  const hunks = []

  /** @param {Block} root @param {Set<Block>} [entered] @returns {Compared[]} */
  const linesOf = (root, entered) => flatten(root, (block) => !walk.reused.has(block) && (entered?.add(block), true))
    .filter(({ line }) => !line.typed && !(entered && line.kind === 'unread'))
    .map((entry) => (!entered && known.isRewritten(entry.line.field) ? { ...entry, line: rewritten(entry.line) } : entry))
    .map((entry) => {
      const isRestless = ticking.has(entry.block.element)
      const key = entry.line.kind + JSON.stringify(entry.line.parts)
      return { ...entry, restless: isRestless, key: isRestless ? key.replace(/\d+/g, '0') : key }
    })
  for (const old of [...blocks, ...news.map((element) => ({ element, items: [], rank: 0 }))]) {
    const { element } = old
    if (!element || replaced.has(old)) continue
    const fresh = { ...unwrapped(walk.run({ root: element }), element), element }
    updates.push([old, fresh])
    const [before, after] = [linesOf(old, replaced), linesOf(fresh)]
    let [start, end] = [0, 0]
    const shorter = Math.min(before.length, after.length)
    while (start < shorter && before[start].key === after[start].key) start++
    if (start === before.length && start === after.length) continue
    while (start + end < shorter && before.at(-1 - end)?.key === after.at(-1 - end)?.key) end++
    // Two lines are kept on each side, so that a changed line still has the group that heads it.
    const trim = (/** @type {Compared[]} */ lines) => lines.slice(Math.max(0, start - 2), lines.length - Math.max(0, end - 2))
    hunks.push({ before: trim(before), after: trim(after) })
  }

  const commit = () => {
    for (const { element } of replaced) if (element) known.blocks.delete(element)
    for (const [old, fresh] of updates) known.index(Object.assign(old, fresh, { rank: fresh.rank || old.rank, sealed: false }), walk.reused)
    known.absorb(walk)
    for (const [field, line] of known.fields) if (field.isConnected) line.state = fieldState(field); else known.fields.delete(field)
    for (const set of [known.dirty, known.touched, known.news, known.shrunk, known.values]) set.clear()
    for (const field of known.filled) known.noteValue(field)
    known.filled.clear()
    known.neighbourhoods = known.neighbourhoods.slice(0, 1)
    known.actingSince = known.compared = undefined
    known.mutated = false
  }
  return { hunks, elsewhere, walk, commit, at: performance.now() }
}

/**
 * A text for how the page differs from the last look; empty if it does not. What was ticking before the action does not count.
 * @param {Set<Element | undefined>} [ignored] Nor do these fields.
 */
function difference(ignored) {
  const known = recall()
  const { hunks, elsewhere } = (known.compared = compare(known))
  const steady = (/** @type {Compared[]} */ lines) => lines.filter((entry) => !entry.restless && entry.line.kind !== 'same').map((entry) => entry.key).join()
  const moved = (/** @type {Compared[]} */ lines) => lines.some((entry) => entry.restless) ? '' : lines.map((entry) => entry.key).join()
  const counted = (/** @type {Compared[]} */ lines) => lines.filter((entry) => !ignored?.has(entry.line.field))
  const real = hunks.map(({ before, after }) => ({ before: counted(before), after: counted(after) })).filter(({ before, after }) => steady(before) !== steady(after) || (moved(before) && moved(after) && moved(before) !== moved(after)))
  return real.map(({ after }) => `(${moved(after) || steady(after)})`).join('') + (elsewhere ? '…' : '')
}

/** Answers null in a document that has not been looked at. */
operations.changes = () => {
  if (!memory) return null
  const known = recall()
  const { compared } = known
  const { hunks, elsewhere, walk, commit } = compared && performance.now() - compared.at < COMPARISON_LIFE ? compared : compare(known)
  commit()
  const wire = (/** @type {Compared[]} */ entries) => entries.map((entry) => ({ ...wireOf(entry, true), restless: entry.restless || undefined }))
  const value = { hunks: hunks.map(({ before, after }) => ({ before: wire(before), after: wire(after) })), elsewhere }
  return withFramesAndHosts(value, hunks.flatMap(({ after }) => after.map(({ line }) => line)), walk)
}
