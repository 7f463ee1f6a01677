// Dragging. Rust moves the pointer; a draggable element gets drag events from here, as no browser lets input drop it.

/**
 * @typedef {object} Drag
 * @property {Element} source
 * @property {Element | null} goal
 * @property {'before' | 'after' | null} position
 * @property {string} place Where the source was.
 * @property {DataTransfer | null} data Of an HTML drag.
 * @property {Element} item What the drag events call their source.
 * @property {Element | null} over
 * @property {boolean} welcome Whether what it is over takes a drop.
 */
/** @type {Drag} */
let drag

/** @param {Element} element @returns {Point} */
function middleOf(element) {
  const box = element.getBoundingClientRect()
  return { x: box.left + box.width / 2, y: box.top + box.height / 2 }
}

/** Where an element is, in the tree and in the layout, whatever is scrolled. @param {Element} element */
function placeOf(element) {
  const all = lineage(element)
  const { x, y } = all.slice(1).reduce((sum, at) => ({ x: sum.x + at.scrollLeft, y: sum.y + at.scrollTop }), middleOf(element))
  return [Math.round(x), Math.round(y), element.getAttribute('aria-valuenow'), /** @type {HTMLInputElement} */ (element).value,
    ...all.slice(0, 4).map((at) => [...at.parentNode?.children ?? []].indexOf(at)), all.length].join()
}

/** The ancestors of two elements that are siblings. @param {Element} one @param {Element} other */
function siblingsOf(one, other) {
  return [[one, other], [other, one]].map(([own, apart]) => lineage(own).findLast((at) => !holds(at, apart)) ?? own)
}

/** @param {Element} one @param {Element} other */
const precedes = (one, other) => !!(one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING)

/** A point past the middle of `item`, towards one of its ends. @param {Element} item @param {string | null} position */
function pointOn(item, position) {
  const box = item.getBoundingClientRect()
  const neighbour = lineage(item).map((at) => at.nextElementSibling ?? at.previousElementSibling).find((at) => at && isRendered(at))
  const { x, y } = middleOf(item)
  const inRow = !!neighbour && Math.abs(middleOf(neighbour).y - y) < box.height / 2
  const shift = position === 'before' ? -0.3 : position === 'after' ? 0.3 : 0
  const inside = (/** @type {number} */ at, /** @type {number} */ size) => Math.round(Math.min(Math.max(at, 1), size - 2))
  return { x: inside(x + (inRow ? shift * box.width : 0), innerWidth), y: inside(y + (inRow ? 0 : shift * box.height), innerHeight) }
}

/** @param {Point} point */
steps.onScreen = (point) => {
  if (point.x >= 0 && point.y >= 0 && point.x < innerWidth && point.y < innerHeight) return point
  throw new Refusal('INVALID_ARGUMENT', `The drag would end outside the viewport, which is ${innerWidth} by ${innerHeight}.`, 'Give a smaller dx or dy.')
}

/** Checks both ends before anything is pressed. @param {{ number: number, to?: number, position: Drag['position'] }} args */
steps.planDrag = ({ number, to, position }) => {
  const [source, goal] = [nodeOf(number), to ? nodeOf(to) : null]
  if (goal === source) throw new Refusal('INVALID_ARGUMENT', 'An element cannot be dragged onto itself.', 'Give another uid in to.')
  if (goal) exposedPoint(goal, (hit) => reaches(goal, hit))
  drag = { source, goal, position, place: placeOf(source), data: null, item: source, over: null, welcome: false }
  if (goal) watch(goal)
  return !!goal && !!position && isBeside()
}

/** @param {Element} target @param {string} type @param {Point} point @param {DataTransfer | null} dataTransfer */
function dragEvent(target, type, { x, y }, dataTransfer) {
  const init = { dataTransfer, clientX: x, clientY: y, screenX: x, screenY: y, bubbles: true, cancelable: true, composed: true }
  return !target.dispatchEvent(new DragEvent(type, init))
}

/** After the press: starts an HTML drag if the source is draggable, as some lists make it only now. @param {Point} point */
steps.lift = (point) => {
  if (!guard || guard.outcome === 'unseen' || guard.outcome === 'missed') return 'missed'
  guard.dragging = true
  const item = around(topmostAt(point) ?? drag.source, '[draggable=true]') ?? (drag.source.matches('a[href], img') ? drag.source : null)
  const data = new DataTransfer()
  if (!item || dragEvent(item, 'dragstart', point, data)) return 'pointer'
  Object.assign(drag, { item, data })
  return 'html'
}

/**
 * Where the drag should end. A list that sorts as the pointer passes puts the source on the far side of the last item
 * that it entered, so within a list the aim is the item that the source must pass last.
 */
steps.dropPoint = () => {
  const { source, position } = drag
  const goal = /** @type {Element} */ (drag.goal)
  const [own, other] = siblingsOf(source, goal)
  const sameList = position && source.isConnected && own.localName === other.localName && other.textContent?.trim() === goal.textContent?.trim()
  const overshoots = sameList && precedes(own, other) === (position === 'before')
  const item = (overshoots && (position === 'before' ? other.previousElementSibling : other.nextElementSibling)) || goal
  const { x, y } = middleOf(item)
  const shown = document.elementsFromPoint(x, y).some((hit) => holds(item, hit) || holds(hit, item) && !!shadowOf(hit))
  if (!shown) item.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' })
  return pointOn(item, item === goal ? position : position === 'before' ? 'after' : 'before')
}

/** One move of an HTML drag. @param {Point} point */
steps.dragOver = (point) => {
  const [{ data, over }, hit] = [drag, topmostAt(point)]
  dragEvent(drag.item, 'drag', point, data)
  if (hit !== over) {
    if (hit) dragEvent(hit, 'dragenter', point, data)
    if (over) dragEvent(over, 'dragleave', point, data)
  }
  drag.over = hit
  drag.welcome = !!hit && dragEvent(hit, 'dragover', point, data)
}

/** Whether all stays still while the page's timers run. SortableJS looks where the pointer is every 50 ms. */
steps.lull = async () => {
  const place = placeOf(drag.source)
  await new Promise((resolve) => setTimeout(resolve, 60))
  return placeOf(drag.source) === place && !steps.animating(null)
}

/** Ends an HTML drag, and says whether anything took the drop. @param {Point} point */
steps.drop = (point) => {
  const { data, over, welcome, item } = drag
  if (over) dragEvent(over, welcome ? 'drop' : 'dragleave', point, data)
  dragEvent(item, 'dragend', point, data)
  return welcome
}

/** Whether the source stands right beside its goal, on the side that was asked for. */
function isBeside() {
  const [source, goal] = [drag.source, /** @type {Element} */ (drag.goal)]
  const [own, other] = siblingsOf(source, goal)
  const side = drag.position === 'before' ? 'previousElementSibling' : 'nextElementSibling'
  let beside = other[side]
  while (beside && beside !== own && !(isRendered(beside) && beside.textContent?.trim())) beside = beside[side]
  return beside === own && !!own.textContent && !!other.textContent && listMates(own, source) && listMates(other, goal)
}

/** Whether `item` is the list entry of `part`, and not a list of such entries. @param {Element} item @param {Element} part */
const listMates = (item, part) => item === part || queryAll(part.localName, item).filter((it) => it.className === part.className && it.className).length < 2 && !item.matches('ul, ol')

/** Whether a list that sorts as the pointer passes has put the source on the wrong side of its goal. */
steps.wrongSide = () => {
  const { source, goal, position } = drag
  return !!goal && !!position && placeOf(source) !== drag.place && goal[position === 'before' ? 'nextElementSibling' : 'previousElementSibling'] === source
}

/** An element, or its copy in a list that the page has drawn anew. @param {Element} element */
function redrawn(element) {
  const copies = element.isConnected ? [] : queryAll(element.localName).filter((other) => other.textContent === element.textContent)
  return copies.length === 1 ? copies[0] : element
}

steps.dragged = () => {
  disarm()
  Object.assign(drag, { source: redrawn(drag.source), goal: drag.goal && redrawn(drag.goal) })
  const { source, goal, position } = drag
  const whole = source.isConnected && (!goal || goal.isConnected)
  return { moved: !whole || placeOf(source) !== drag.place, placed: whole && goal && position ? isBeside() : null, canvas: !!around(source, 'canvas, svg') }
}
