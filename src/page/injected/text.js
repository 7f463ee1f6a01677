// What each text becomes.

/** @param {Walk} walk @param {Text} node @param {Frame} frame */
function visitText(walk, node, frame) {
  const { out, plan, stretch } = walk
  const { scope } = frame
  const data = dataOf(node)
  const blank = !/\S/.test(data)
  if (blank && !frame.gap) frame.read.push(node)
  if (blank && !out.line && scope.kind !== 'code') return
  if (!frame.shown || scope.mute || scope.faded || (plan.mode === 'controls' && scope.kind !== 'heading' && !scope.captioned)) {
    out.space = true
    return
  }
  const keepsBreaks = !scope.cells && scope.kind !== 'heading' && (scope.kind === 'code' || (data.includes('\n') && /^(pre|break)/.test(frame.whiteSpace ??= frame.style.whiteSpace)))
  if (blank && (!keepsBreaks || frame.gap)) {
    out.space = true
    return
  }
  let { place } = frame
  if (frame.straddles && !blank) {
    walk.range.selectNode(node)
    place = placeOf(copied(walk.range.getBoundingClientRect()), scope)
  }
  if (!blank && !walk.admits(node, frame, place)) return
  frame.ink ??= inkOf(frame.element, frame.style, scope, walk.provenInks)
  if (frame.ink === 'lost') return
  if (out.lineSize > plan.wrap && !scope.cells && (out.space || /^[\s,]/.test(data) || out.lineSize > 2 * plan.wrap)) out.endLine()
  if (!blank && scope.kind !== 'code') writeJoint(walk, node, data, frame)
  const marks = blank ? null : frame.ink === 'camouflaged' ? ['(invisible: ', ')'] : isStruck(frame) && !keepsBreaks && data.length < plan.wrap ? ['~~', '~~'] : null
  if (marks) {
    out.space ||= /^\s/.test(data)
    out.add({ mark: marks[0] }, marks[0].length, node, frame, place)
  }
  if (keepsBreaks || (data.length > plan.wrap && !scope.cells) || node === stretch.from || node === stretch.to) writePieces(walk, node, frame, place, keepsBreaks)
  else out.words(marks ? data.trimStart() : data, node, frame, place)
  if (marks) out.line?.parts.push({ mark: marks[1] })
}

/** A line through text is drawn by its element or by one close around it. @param {Frame | null} frame @returns {boolean} */
const isStruck = (frame, levels = 2) => !!frame && ((frame.struck ??= frame.style.textDecorationLine.includes('line-through')) || (levels > 0 && isStruck(frame.parent, levels - 1)))

/**
 * Keeps two elements' texts from running into one word or number where they are drawn apart, as in `$19<sup>99</sup>`.
 * @param {Walk} walk @param {Text} node @param {string} data @param {Frame} frame
 */
function writeJoint(walk, node, data, frame) {
  const { out, range, lastText } = walk
  walk.lastText = node
  const before = out.line?.parts.at(-1)
  if (out.space || out.parted || !lastText || typeof before !== 'string' || !/^\w\w$/.test(before.at(-1) + data[0]) || lastText.parentNode === frame.element && !node.previousElementSibling) return
  const [left, right] = [lastText, node].map((text, index) => (range.selectNode(text), [...range.getClientRects()].at(index - 1)))
  if (!left || !right || right.top >= left.bottom) return
  if (Math.max(right.left - left.right, left.left - right.right) > 3) out.space = true
  else if (/^\d\d$/.test(before.at(-1) + data[0]) && Math.abs(right.bottom - left.bottom) > 2) out.words(right.bottom < left.bottom && right.height < left.height ? '^' : ' ', node, frame, frame.place)
}

/**
 * Writes a text that is long or keeps its line breaks, a line at a time.
 * @param {Walk} walk @param {Text} node @param {Frame} frame @param {number} place @param {boolean} keepsBreaks
 */
function writePieces(walk, node, frame, place, keepsBreaks) {
  const { out, stretch, plan: { wrap } } = walk
  const data = node === stretch.to ? node.data.slice(0, stretch.toOffset) : node.data
  walk.done = node === stretch.to
  const [first, last] = frame.straddles && place <= Place.screen && data.length > 500 ? spanInView(node, frame.scope.view) : [0, data.length]
  for (let start = node === stretch.from ? stretch.offset ?? 0 : 0, end; start < data.length; start = end) {
    let piece = data.slice(start, start + wrap)
    const lineBreak = keepsBreaks ? piece.indexOf('\n') : -1
    if (lineBreak >= 0) piece = piece.slice(0, lineBreak + 1)
    else if (start + wrap < data.length) piece = piece.slice(0, Math.max(piece.lastIndexOf(' '), piece.lastIndexOf('\n')) + 1 || wrap - Number(/[\ud800-\udbff]$/.test(piece)))
    end = start + piece.length
    const here = end <= first ? Place.far : start > last ? Place.next : place
    if (start > 0 && !out.line && walk.isSpent(here) && /\S/.test(piece)) {
      end = end <= first ? Math.max(end, data.lastIndexOf(keepsBreaks ? '\n' : ' ', first) + 1) : data.length
      out.put({ kind: 'unread', parts: [], place: Place.far, node, offset: start, size: end - start }, 0)
      out.block.cut = true
      continue
    }
    const code = frame.scope.kind === 'code' && piece.replace(/\r?\n$/, '')
    if (code === false) out.words(piece, node, frame, here, start)
    else if (code || (!out.line && walk.plan.mode === 'markdown')) out.add(code, code.length, node, frame, here, start)
    if (lineBreak >= 0 || end < data.length) out.endLine()
  }
}

/** Writes the words that CSS puts around an element's text. They are too slow to look for on every element. @param {Walk} walk @param {Frame} frame */
function writeGenerated({ out, plan, provenInks }, frame) {
  const { element, scope, place, onLeave } = frame
  if (scope.mute || scope.faded || scope.kind === 'code' || plan.mode === 'controls') return
  const [before, after] = ['::before', '::after'].map((pseudo) => {
    const text = generatedText(element, pseudo)
    const drawn = /[\p{L}\p{N}]{2}|\p{Sc}/u.test(text) && styleOf(element, pseudo)
    const shows = drawn && drawn.display !== 'none' && drawn.visibility === 'visible' && drawn.opacity !== '0'
    return shows && (drawn.backgroundColor !== 'rgba(0, 0, 0, 0)' || inkOf(element, drawn, scope, provenInks) === 'plain') ? text : ''
  })
  if (before) out.words(before.length > 1 ? `${before} ` : before, element, frame, place)
  if (!after) return
  frame.onLeave = () => {
    out.words(` ${after}`, element, frame, place)
    onLeave?.()
  }
}
