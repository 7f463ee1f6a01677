// A table, a row to a line.

const MAX_SPAN = 20

/** Whether a row holds data, as opposed to the layout of a page. @param {Frame} frame */
function isDataRow({ element, scope, shown }) {
  if (!shown || scope.cells || scope.mute || !firstElementOf(element)) return false
  if (element.localName === 'tr' && element.childElementCount < 2) return false
  if (element.querySelector('table,iframe,h1,h2,h3,pre,[role=row],[role=dialog],dialog,[contenteditable]')) return false
  return squeeze(element.textContent).length <= LONGEST_ROW && element.closest('table,[role=grid],[role=table]')?.role !== 'presentation'
}

/** Whether a row is one part of several, as in a grid that draws its pinned columns apart. @param {Walk} walk @param {Element} row */
function isSplit({ grids }, row) {
  const grid = row.ariaRowIndex && row.closest('[role=grid],[role=treegrid]')
  if (grid && !grids.has(grid)) {
    const indexes = [...grid.querySelectorAll('[role=row][aria-rowindex]:not(:empty)')].map((it) => it.ariaRowIndex)
    grids.set(grid, new Set(indexes).size < indexes.length)
  }
  return !!grid && grids.get(grid)
}

/** @param {Walk} walk @param {Frame} frame */
function openRow(walk, frame) {
  const { out } = walk
  /** @type {Line[]} */
  const cells = []
  out.open(frame, walk.stack.length, true)
  frame.scope = { ...frame.scope, kind: 'row', cells, flat: true, sealed: true, captioned: true }
  if (isSplit(walk, frame.element)) out.add({ mark: `| row ${Number(frame.element.ariaRowIndex)}` }, 8, frame.element, frame, frame.place)
  frame.onLeave = () => {
    if (!out.line) return
    out.space = true
    out.add({ mark: '|' }, 1, frame.element, frame, frame.place)
    const tells = (/** @type {Part} */ part) => (typeof part === 'string' ? part !== ' ' && walk.plan.mode !== 'controls' : !('mark' in part))
    if (!out.line.parts.some(tells)) out.block.items.length = 0
    for (const line of cells) out.put(line, 0)
  }
}

/** For each cell of a table's section, how many columns before it are taken by cells from above. @param {Element} section */
function spannedBefore(section) {
  /** @type {Map<Element, number>} */
  const taken = new Map()
  /** @type {number[]} The first row in which each column is free. */
  const freeFrom = []
  const rows = section.querySelector('[rowspan]') ? /** @type {HTMLTableSectionElement} */ (section).rows ?? [] : []
  for (const [index, row] of [...rows].entries()) {
    let column = 0
    for (const cell of row.cells) {
      const from = column
      while (freeFrom[column] > index) column++
      if (column > from) taken.set(cell, column - from)
      for (const end = column + Math.min(cell.colSpan, MAX_SPAN); column < end; column++) freeFrom[column] = index + (cell.rowSpan || Infinity)
    }
  }
  return taken
}

/** @param {Walk} walk @param {Frame} frame */
function openCell({ out, spans }, frame) {
  const section = frame.parent?.parent?.element
  if (section && !spans.has(section)) spans.set(section, spannedBefore(section))
  const skipped = Math.min((section && spans.get(section)?.get(frame.element)) ?? 0, MAX_SPAN)
  const span = Math.min(/** @type {HTMLTableCellElement} */ (frame.element).colSpan ?? 1, MAX_SPAN)
  const edge = () => {
    out.space = true
    out.add({ mark: '|' }, 2, frame.element, frame, frame.place)
    out.space = true
  }
  for (let count = 0; count <= skipped; count++) edge()
  const parts = out.line?.parts.length
  frame.onLeave = () => {
    // A tick and a cross must not both read as an empty cell.
    const icon = out.line?.parts.length === parts && firstElementOf(frame.element) && frame.element.querySelector('svg,img,i,[class*=icon]')
    const name = icon && isRendered(icon) && guessName(icon)
    if (name) out.words(`(image: ${name}?)`, frame.element, frame, frame.place)
    for (let count = 1; count < span; count++) edge()
  }
}
