// Where the pointer can reach an element, or why it cannot.

/** @typedef {{ x: number, y: number }} Point */

/** Places to try across a box, the middle first. */
const SPREAD = [0.5, 0.25, 0.75, 0.06, 0.94]
/** @type {ScrollLogicalPosition[]} A sticky bar may lie over one of these, and seldom over all. */
const ALIGNMENTS = ['center', 'end', 'start']
const NEAR = 300
const PLACED_BY_SCRIPT = /\b(transform|translate|left|top|right|bottom|margin[-a-z]*)\s*:/

/** What takes clicks for a field: its labels or, where others draw it, its parents. @param {Element} element @returns {Element[]} */
function labelsFor(element) {
  if (element.matches('input[role=combobox]') && styleOf(element).opacity === '0') return lineage(element).slice(1, 3).filter((at) => at.clientHeight < 100)
  const labels = element.matches('input, select, textarea') ? labelsOf(/** @type {HTMLInputElement} */ (element)) : []
  const unseen = () => element.getBoundingClientRect().width < 2 || styleOf(element).opacity === '0'
  const parent = !labels.length && element.matches('[type=checkbox], [type=radio]') && isRendered(element) && unseen() && element.parentElement
  return parent && parent.childElementCount < 4 && parent.clientHeight < 100 ? [parent] : labels
}

/** @param {Point} point */
function topmostAt({ x, y }) {
  let hit = document.elementFromPoint(x, y)
  while (hit) {
    const inner = shadowOf(hit)?.elementFromPoint(x, y)
    if (!inner || inner === hit || !holds(hit, inner)) break
    hit = inner
  }
  return hit
}

/** Whether pointer input on `hit` counts as input on `element`. @param {Element} element @param {Element | null} hit */
function reaches(element, hit) {
  if (!hit) return false
  if (holds(element, hit) || labelsFor(element).some((label) => holds(label, hit))) return true
  // Text in a slot is hit as its host, and a control takes the input for a part of it that takes none.
  return holds(hit, element) && (!!shadowOf(hit) || (!isControl(element) && hit === controlAround(element)) || clicksFor(hit, element))
}

/** A row takes the clicks for its checkbox, and a component those for the button that opens it. @param {Element} outer @param {Element} control */
function clicksFor(outer, control) {
  if (outer.clientHeight >= 100) return false
  if (control.matches('[type=checkbox], [type=radio]')) return !!around(outer, '[role=option], [role=treeitem], [role=row]')
  return control.hasAttribute('aria-haspopup') && outer.getRootNode() !== document && outer.getRootNode() === control.getRootNode()
}

/** Whether `hit` belongs to another control inside `element` or its label. @param {Element} element @param {Element} hit */
function isNested(element, hit) {
  const control = controlAround(hit)
  if (!control || !isControl(element) || holds(control, element)) return false
  // In a label, only a real control keeps a click for itself.
  return holds(element, control) ? control.localName !== 'label' : CONTROL_ROLES.has(roleOf(control))
}

/** The boxes of an element and its labels; of its contents where it has none. @param {Element} element */
function boxesOf(element) {
  /** @param {Element | Range} part */
  const boxes = (part) => [...part.getClientRects()].filter((box) => box.width > 1 && box.height > 1).slice(0, 8)
  const own = [element, ...labelsFor(element)].filter((part) => isRendered(part)).flatMap(boxes)
  if (own.length || getComputedStyle(element).visibility !== 'visible') return own
  const contents = document.createRange()
  contents.selectNodeContents(element)
  return boxes(contents)
}

/** @param {DOMRect} box @returns {Point[]} */
function pointsIn(box) {
  const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)]
  const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top]
  if (width < Math.min(box.width - 0.5, 12) || height < Math.min(box.height - 0.5, 12)) return []
  return SPREAD.flatMap((down) => SPREAD.map((across) => ({ x: Math.floor(left + width * across), y: Math.floor(top + height * down) })))
}

/**
 * A point at which `accepts` what is hit, after scrolling if need be.
 * @param {Element} element @param {(hit: Element | null) => boolean} accepts @returns {Point}
 */
function exposedPoint(element, accepts) {
  const search = (boxes = boxesOf(element)) => {
    let nested
    for (const point of boxes.flatMap(pointsIn)) {
      const hit = topmostAt(point)
      if (!hit || !accepts(hit)) continue
      if (!isNested(element, hit)) return point
      if (holds(element, hit)) nested ??= point
    }
    return nested
  }
  const boxes = boxesOf(element)
  if (!boxes.length) throw unusable(element, 'is not visible', 'Open the menu, tab or section that holds it.')
  let point = search(boxes)
  if (point) return point
  let cover
  for (const part of [element, ...labelsFor(element)]) {
    for (const block of ALIGNMENTS) {
      if (point) return point
      part.scrollIntoView({ block, inline: 'center', behavior: 'instant' })
      point = search()
      cover ??= boxesOf(element).flatMap(pointsIn).slice(0, 1).map(topmostAt)[0]
    }
  }
  if (point) return point
  if (!cover) throw unusable(element, 'lies off the screen, where scrolling does not reach', 'Open the drawer or panel that holds it.')
  throw covered(element, cover)
}

/** @param {Element} element @param {string} cause @param {string} fix */
const unusable = (element, cause, fix) => new Rejection('NOT_INTERACTABLE', `The target ${cause}.`, fix, [element])

/** Names the whole banner or dialog that `hit` is part of, with its first controls. @param {Element} element @param {Element} hit */
function covered(element, hit) {
  const modal = openModal()
  if (modal && !holds(modal, element)) hit = modal
  else if (holds(hit, element)) return unusable(element, 'is clipped, inert, or takes no pointer input', 'Take a snapshot to see what can be used.')
  const apart = lineage(hit).filter((at) => !holds(at, element))
  const cover = apart.find((at) => at === modal || ['fixed', 'sticky'].includes(getComputedStyle(at).position)) ?? hit
  const controls = queryAll('button, a[href], [role=button]', cover).filter((control) => isRendered(control))
  const fix = 'Close or answer that first; nothing was done.'
  return new Rejection('NOT_INTERACTABLE', 'The target is covered by the element below.', fix, [cover, ...controls.slice(0, 5)])
}

/** @param {Element} element */
function requireEnabled(element) {
  const label = /** @type {HTMLLabelElement} */ (element)
  const control = label.localName === 'label' && label.control ? label.control : controlAround(element) ?? element
  if (isDisabled(control)) throw unusable(control, 'is disabled', 'Do what the page needs first, such as filling required fields.')
}

/** @param {Animation} animation */
const willEnd = (animation) => animation.playState === 'running' && animation.timeline === document.timeline &&
  Number.isFinite(Number(animation.effect?.getComputedTiming().endTime))

/** Whether an element may be on the move, which only a second look a frame later can tell. @param {Element} element */
const mayMove = (element) => lineage(element).slice(0, 50)
  .some((at) => PLACED_BY_SCRIPT.test(at.getAttribute('style') ?? '') || at.getAnimations().some(willEnd))

/** Whether a small shift of the layout could bring a frame under a point. @param {Point} point */
const isNearFrame = ({ x, y }) => window.length > 0 && [...document.getElementsByTagName('iframe')].some((frame) => {
  const box = frame.getBoundingClientRect()
  return box.width > 1 && x > box.left - NEAR && x < box.right + NEAR && y > box.top - NEAR && y < box.bottom + NEAR
})

/** Where a frame's viewport begins. @param {Element} frame */
function frameOrigin(frame) {
  const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)]
  const scale = box.width / /** @type {HTMLElement} */ (frame).offsetWidth || 1
  const [left, top] = [frame.clientLeft + parseFloat(style.paddingLeft), frame.clientTop + parseFloat(style.paddingTop)]
  return { x: box.left + left * scale, y: box.top + top * scale, scale }
}

/** A point as a frame's own document has it. @param {Element} frame @param {Point} point */
function insideFrame(frame, point) {
  const { x, y, scale } = frameOrigin(frame)
  return { x: Math.floor((point.x - x) / scale), y: Math.floor((point.y - y) / scale) }
}

/**
 * Finds the point for pointer input and guards it.
 * @param {{ number: number, point?: Point, pressing: boolean, linksOnly: boolean }} args
 */
steps.aim = ({ number, point, pressing, linksOnly }) => {
  const element = nodeOf(number)
  if (pressing) requireEnabled(element)
  if (linksOnly && !around(element, 'a[href]')) {
    throw new Refusal('NOT_PERMITTED', "A middle click outside a link can paste the user's selection into the page.", 'Use the left button.')
  }
  // A native drop-down would open outside the page, where no input reaches it.
  const list = /** @type {HTMLSelectElement | null} */ (element.closest('select'))
  if (pressing && list && !list.multiple && list.size < 2) {
    throw new Rejection('NOT_INTERACTABLE', "A select's list opens outside the page.", 'Choose with interact.select.', [list])
  }
  point ??= exposedPoint(textsIn.get(element)?.[0] ?? element, (hit) => reaches(element, hit))
  if (topmostAt(point)?.matches(FRAMES)) throw unusable(element, 'is a frame, or is filled by one', 'Target an element inside it, or a point.')
  watch(element)
  arm(element, point)
  return { point, restless: mayMove(element), frames: isNearFrame(point) }
}

/** Carries a point out of a frame, and makes sure that it shows there. @param {{ number: number, point: Point }} args */
steps.leaveFrame = ({ number, point }) => {
  const frame = nodeOf(number)
  const outside = () => {
    const { x, y, scale } = frameOrigin(frame)
    return { x: x + point.x * scale, y: y + point.y * scale }
  }
  if (!isRendered(frame)) throw unusable(frame, 'is in a frame that is not visible', 'Open the section that holds the frame.')
  if (topmostAt(outside()) !== frame) {
    frame.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' })
    for (const scroller of scrollersAround(frame)) {
      const box = viewOf(scroller)
      scroller.scrollBy({ left: outside().x - (box.left + box.right) / 2, top: outside().y - (box.top + box.bottom) / 2, behavior: 'instant' })
    }
  }
  const hit = topmostAt(outside())
  if (hit !== frame) throw hit ? covered(frame, hit) : unusable(frame, 'is in a frame that lies off the screen', 'Open the panel that holds the frame.')
  watch()
  return outside()
}

/** Whether something is fading or sliding, so that an obstacle may pass by itself. */
steps.animating = () => document.getAnimations().some(willEnd)

steps.frame = () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(() => resolve(null))))
