// Scrolling by script: a wheel does nothing in a background tab, and answers before it has scrolled.

/** @param {Element} element @param {boolean} [sideways] Either way, if not given. */
function canScroll(element, sideways) {
  const isPage = element === document.scrollingElement
  const style = getComputedStyle(element)
  const along = (/** @type {string} */ overflow, /** @type {number} */ spare) => spare > 1 && (isPage || /auto|scroll/.test(overflow))
  return (sideways !== false && along(style.overflowX, element.scrollWidth - element.clientWidth)) ||
    (sideways !== true && along(style.overflowY, element.scrollHeight - element.clientHeight))
}

/** @param {Element} element @param {boolean} [sideways] */
const scrollersAround = (element, sideways) => lineage(element).filter((at) => canScroll(at, sideways))

/** The part of the viewport that a scroller takes. @param {Element} scroller */
const viewOf = (scroller) => (scroller === document.scrollingElement ? new DOMRect(0, 0, innerWidth, innerHeight) : scroller.getBoundingClientRect())

/** Scrolls, and returns how far it went. @param {Element} scroller @param {number} left @param {number} top */
function scrollElement(scroller, left, top) {
  const [x, y] = [scroller.scrollLeft, scroller.scrollTop]
  scroller.scrollBy({ left, top, behavior: 'instant' })
  const moved = Math.round(Math.abs(scroller.scrollLeft - x) + Math.abs(scroller.scrollTop - y))
  // The browser's own event waits for a frame, which a background tab seldom gets.
  if (moved && document.hidden) {
    const isPage = scroller === document.scrollingElement
    void (isPage ? document : scroller).dispatchEvent(new Event('scroll', { bubbles: isPage }))
  }
  return moved
}

/** What a person would scroll: an open dialog, else the page, else the pane that takes most of the screen. @param {boolean} sideways */
function mainScroller(sideways) {
  const [modal, page] = [openModal(), document.scrollingElement]
  /** @type {Map<Element, number>} */
  const votes = new Map()
  for (const point of pointsIn(modal?.getBoundingClientRect() ?? new DOMRect(0, 0, innerWidth, innerHeight))) {
    const hit = topmostAt(point)
    const pane = hit && scrollersAround(hit, sideways).find((at) => at !== page)
    if (pane) votes.set(pane, (votes.get(pane) ?? 0) + 1)
  }
  const [pane, share] = [...votes].toSorted((a, b) => b[1] - a[1])[0] ?? []
  return page && canScroll(page, sideways) && !(pane && (modal || share > 15)) ? page : pane
}

/** @param {{ number?: number, direction: string, amount?: number }} args */
steps.scroll = ({ number, direction, amount }) => {
  const sideways = direction === 'left' || direction === 'right'
  const element = number ? nodeOf(number) : null
  const scroller = element ? scrollersAround(element, sideways)[0] : mainScroller(sideways)
  watch()
  if (!scroller) return null
  const [view, whole] = sideways ? [scroller.clientWidth, scroller.scrollWidth] : [scroller.clientHeight, scroller.scrollHeight]
  const distance = direction === 'top' || direction === 'bottom' ? whole : amount ?? view * 0.9
  const signed = ['up', 'left', 'top'].includes(direction) ? -distance : distance
  const moved = scrollElement(scroller, sideways ? signed : 0, sideways ? 0 : signed)
  hasGrown = () => (sideways ? scroller.scrollWidth : scroller.scrollHeight) > whole
  const at = Math.abs(sideways ? scroller.scrollLeft : scroller.scrollTop)
  // A chat's pane grows at its start, and one that is laid out from its end counts from there.
  const left = scroller === document.scrollingElement ? (signed < 0 ? Infinity : whole - view - at) : Math.min(at, whole - view - at)
  return { moved, percent: Math.round((100 * at) / (whole - view)), nearEnd: left < view }
}

steps.reveal = (/** @type {number} */ number) => {
  const element = nodeOf(number)
  if (!boxesOf(element).length) throw unusable(element, 'is not visible', 'Open the menu, tab or section that holds it.')
  watch()
  const part = [element, ...labelsFor(element)].find((it) => isRendered(it)) ?? element
  part.scrollIntoView({ block: part.getBoundingClientRect().height > innerHeight ? 'start' : 'center', inline: 'nearest', behavior: 'instant' })
  return exposedPoint(element, () => true)
}

steps.middle = () => ({ x: innerWidth >> 1, y: innerHeight >> 1 })

/** Stands in for the turn of the wheel that was expected, unless that has come. */
let makeUpTurn = () => {}

/** Firefox loses a turn that its compositor cannot place. @param {Point & { deltaX: number, deltaY: number }} turn */
steps.expectTurn = ({ x, y, deltaX, deltaY }) => {
  let [arrived, standsIn] = [false, false]
  overhear(['wheel'], AbortSignal.timeout(GUARD_LIFE), (/** @type {WheelEvent} */ event) => {
    if (makeUpTurn !== own || Math.hypot(event.clientX - x, event.clientY - y) > 2) return
    // The browser's own may still come after its stand-in.
    if (event.isTrusted && standsIn) event.stopImmediatePropagation()
    arrived = true
    standsIn = !event.isTrusted
  })
  const init = { clientX: x, clientY: y, deltaX, deltaY, bubbles: true, cancelable: true, composed: true }
  const own = () => void (arrived || topmostAt({ x, y })?.dispatchEvent(new WheelEvent('wheel', init)))
  makeUpTurn = own
}

steps.makeUpTurn = () => makeUpTurn()
