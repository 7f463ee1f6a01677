// Where things are drawn, and whether a person can see them.

/** How soon a line is shown when not all of them fit. */
const Place = { dialog: 0, pinned: 1, screen: 2, next: 3, far: 4 }

/** @typedef {{ left: number, top: number, right: number, bottom: number }} Box */

/**
 * What an element's ancestors decide about how it is drawn.
 * @typedef {object} Setting
 * @property {Box} view The part of the viewport that they leave for it.
 * @property {number} [pin] The place of all that is in a dialog or a fixed box.
 * @property {boolean} [aside] In a menu or a sidebar, whose far end matters less than the main text.
 * @property {boolean} [faded] Fully transparent.
 * @property {boolean} [layered] Positioned, so that what lies behind it is unknown.
 * @property {boolean} [scrolls] In a box that clips or scrolls.
 * @property {'scrolls' | 'clips' | 'parked'} [sideways] What becomes of things beyond that box's sides.
 */

/** Copies a rectangle, as each read of the browser's own costs a call. @param {DOMRect} rectangle @returns {Box} */
const copied = ({ left, top, right, bottom }) => ({ left, top, right, bottom })

/** @param {Element} element */
const boxOf = (element) => copied(rectangleOf(element))

/** @type {Box} */
const NO_BOX = { left: 0, top: 0, right: 0, bottom: 0 }

/** @returns {Box} */
const viewportBox = () => ({ left: 0, top: 0, right: innerWidth, bottom: innerHeight })

/** @param {Box} a @param {Box} b */
const overlaps = (a, b) => a.left < b.right && a.right > b.left && a.top < b.bottom && a.bottom > b.top

/** @param {Box} a @param {Box} b @returns {Box} */
const intersection = (a, b) => ({
  left: Math.max(a.left, b.left), top: Math.max(a.top, b.top), right: Math.min(a.right, b.right), bottom: Math.min(a.bottom, b.bottom),
})

/** @param {Box} box @param {Setting} setting */
function placeOf(box, { view, pin, aside }) {
  if (pin === Place.dialog) return pin
  if (view.top < view.bottom && overlaps(box, view)) return pin ?? Place.screen
  return aside || box.bottom <= view.top ? Place.far : Place.next
}

/** @param {Element} element */
const isAnimating = (element) => element.getAnimations().some((animation) => animation.playState === 'running')

/**
 * What `opacity: 0` means for an element: it is on its way in, it waits to be hovered, or it is put away.
 * @param {Element} element @param {CSSStyleDeclaration} style @param {Box} box @param {Box} viewport
 */
function fadeOf(element, style, box, viewport) {
  if (isAnimating(element)) return 'coming'
  if (style.pointerEvents === 'none') return 'gone'
  const revealedByScrolling = box.top >= viewport.bottom && style.position !== 'absolute' && style.transitionDuration !== '0s'
  return revealedByScrolling ? 'coming' : 'faded'
}

/**
 * Whether a box is out of a person's reach: clipped to nothing, or pushed off the page.
 * @param {Element} element @param {CSSStyleDeclaration} style @param {string} position @param {Box} box @param {Setting} setting
 * @param {{ viewport: Box, origin: { x: number, y: number } }} page
 */
function isPutAway(element, style, position, box, setting, { viewport, origin }) {
  if (box.right <= origin.x - 2000 && setting.sideways !== 'scrolls' && style.direction === 'ltr') return true
  if (position === 'static' || position === 'sticky') return false
  if (position !== 'relative') {
    if (/^rect\([01]px,? [01]px,? [01]px/.test(style.clip) || /^inset\((50|100)%/.test(style.clipPath)) return true
  }
  if (box.right === box.left || box.bottom === box.top) return false
  const beyond = position === 'fixed' ? !overlaps(box, viewport) : (!setting.sideways && box.right <= origin.x) || (!setting.scrolls && box.bottom <= origin.y)
  return beyond && !isAnimating(element)
}

/**
 * Whether an element's own text can be read: `lost` if it is not drawn, `camouflaged` if it has its backdrop's colour.
 * @param {Element} element @param {CSSStyleDeclaration} style @param {Setting} setting @param {Set<string>} proven Colours that have shown.
 */
function inkOf(element, style, setting, proven) {
  if (parseFloat(style.fontSize) < 2 || parseFloat(style.textIndent) < -900) return 'lost'
  const { color } = style
  if (proven.has(color) || setting.layered) return 'plain'
  const isClear = (/** @type {string} */ colour) => /^rgba\(.*, 0\)$/.test(colour)
  let [backdrop, steps] = ['rgb(255, 255, 255)', 0]
  for (let /** @type {Element | null} */ behind = element; behind; behind = parentOf(behind)) {
    const { backgroundColor, backgroundImage, backgroundClip, colorScheme } = styleOf(behind)
    if (backgroundImage !== 'none' || backgroundClip === 'text' || colorScheme.includes('dark') || ++steps > 30) return 'plain'
    if (isClear(backgroundColor)) continue
    backdrop = backgroundColor
    break
  }
  if (isClear(color)) return style.textShadow === 'none' ? 'lost' : 'plain'
  if (color === backdrop) return 'camouflaged'
  // White is the usual camouflage, so it is checked each time.
  if (color !== 'rgb(255, 255, 255)') proven.add(color)
  return 'plain'
}

/** The offsets in a long text between which it is within `view`. @param {Text} node @param {Box} view */
function spanInView(node, view) {
  const range = new Range()
  /** @param {(box: Box) => boolean} reached */
  const firstOffset = (reached) => {
    let [low, high] = [0, node.length]
    while (low < high) {
      const middle = (low + high) >> 1
      range.setStart(node, middle)
      range.setEnd(node, Math.min(middle + 8, node.length))
      if (reached(range.getBoundingClientRect())) high = middle
      else low = middle + 1
    }
    return low
  }
  return [firstOffset((box) => box.bottom > view.top), firstOffset((box) => box.top >= view.bottom)]
}

/** The elements on the way to what floats over the page, which can lie anywhere in the document. @param {Box} viewport */
function floatingPaths({ right, bottom }) {
  const spots = [[right / 2, bottom / 2], [right / 2, bottom - 30], [60, bottom - 60], [right - 60, bottom - 60], [right / 2, 20]]
  const dialogs = [...document.querySelectorAll('dialog[open],[role=dialog],[role=alertdialog]')].filter(isRendered)
  /** @type {Set<Node>} */
  const paths = new Set()
  for (let element of [...spots.map(([x, y]) => document.elementFromPoint(x, y)), ...dialogs]) {
    for (; element && !paths.has(element); element = drawnParentOf(element)) paths.add(element)
  }
  return paths
}
