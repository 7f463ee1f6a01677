// Readies a document for a picture: hides what must not be in it, and measures what is wanted in it.

/** A veil is an animation, which leaves the DOM alone and ends by itself if its call is lost. */
const VEIL = { visibility: 'hidden', opacity: 0, clipPath: 'inset(50%)' }
const MAX_LABELS = 300

/** @type {Animation[]} */
const veils = []

/** @param {Element} element @param {number} duration */
function veil(element, duration) {
  veils.push(element.animate([VEIL, VEIL], duration))
  const { opacity, clipPath } = styleOf(element)
  if (element.checkVisibility() && opacity !== '0' && clipPath !== VEIL.clipPath) {
    throw new Refusal('NOT_PERMITTED', 'The page does not let a secret or a foreign frame be hidden.', 'Take a snapshot instead.')
  }
}

/** The elements that show a secret of this document in plain letters. @param {Element[]} fields */
function showingSecrets(fields) {
  const inputs = /** @type {HTMLInputElement[]} */ (fields)
  const secrets = inputs.filter((field) => field.value && isSecret(field))
  const shown = secrets.filter((field) => field.type !== 'password')
  const spellings = secrets.map(({ value }) => value.trim()).filter((value) => value.length >= 3).map((value) => {
    const source = /^[\d -]+$/.test(value) ? [...value.replace(/\D/g, '')].join('[ -]?') : escaped(value)
    return value.length > 5 ? source : `(?<!\\w)${source}(?!\\w)`
  })
  if (!spellings.length) return shown
  const echo = new RegExp(spellings.join('|'))
  const quotes = (/** @type {Element} */ element) => [...element.childNodes].some((node) => node.nodeType === 3 && echo.test(/** @type {Text} */ (node).data))
  return [...shown, ...inputs.filter((field) => field.type !== 'password' && echo.test(field.value)), ...queryAll('body, body *, :host *').filter(quotes)]
}

/** The links and controls within `area`, where nothing covers them. @param {Box} area */
function labelsWithin(area) {
  const walk = new Walk({ mode: 'controls', budget: 20_000, wrap: 2000, patience: 2000, screenFirst: true })
  const parts = flatten(walk.run({})).filter(({ line }) => line.kind !== 'unread' && line.kind !== 'frame').flatMap(({ line }) => line.parts)
  return parts.flatMap((control) => {
    if (typeof control === 'string' || !('name' in control) || !control.number) return []
    const element = nodeOf(control.number)
    const [first] = (element.checkVisibility() ? element : labelsOf(/** @type {HTMLInputElement} */ (element))[0] ?? element).getClientRects()
    if (!first || !overlaps(first, area)) return []
    const box = intersection(first, area)
    const top = /** @type {Document} */ (element.getRootNode()).elementFromPoint((box.left + box.right) / 2, (box.top + box.bottom) / 2)
    return !top || holds(element, top) || holds(top, element) || top.closest('label') ? [{ control, box }] : []
  }).slice(0, MAX_LABELS)
}

/** Hides this document's secrets, and hands over its frames. @param {{ duration: number, node?: number, labels?: boolean, wholePage?: boolean }} args */
operations.compose = ({ duration, node, labels, wholePage }) => {
  const found = queryAll('input,textarea,iframe,frame,object')
  const [fields, frames] = [true, false].map((isField) => found.filter((element) => NATIVE_CONTROLS.has(element.localName) === isField))
  const secrets = [...new Set(showingSecrets(fields))]
  for (const element of secrets) veil(element, duration)
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement
  const page = { left: -scrollX, top: -scrollY, right: scrollWidth - scrollX, bottom: scrollHeight - scrollY }
  const value = {
    veiled: secrets.length,
    viewport: viewportBox(),
    page,
    ratio: devicePixelRatio,
    target: node ? boxOf(nodeOf(node)) : null,
    labels: labels ? labelsWithin(wholePage ? page : viewportBox()) : [],
    frames: frames.map((frame) => {
      const { left, top, right, bottom } = boxOf(frame)
      const style = styleOf(frame)
      const box = { left: left + frame.clientLeft + (parseFloat(style.paddingLeft) || 0), top: top + frame.clientTop + (parseFloat(style.paddingTop) || 0), right, bottom }
      return { number: numberOf(frame), box, drawn: frame.checkVisibility() && right - left > 2 && bottom - top > 2 }
    }),
  }
  return frames.length ? withNodes(value, frames.map((frame) => /** @type {HTMLIFrameElement} */ (frame).contentWindow)) : value
}

/** @param {{ nodes: number[], duration: number }} args */
operations.veil = ({ nodes, duration }) => nodes.forEach((number) => veil(nodeOf(number), duration))

operations.unveil = () => veils.splice(0).forEach((animation) => animation.cancel())

/** @param {number} number */
operations.bringIntoView = (number) => {
  const element = nodeOf(number)
  const { width, height } = element.getBoundingClientRect()
  if (!isRendered(element) || width < 1 || height < 1) throw new Refusal('NOT_INTERACTABLE', 'That element is not drawn.', 'Take a snapshot to see what is.')
  element.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' })
}

/** The bytes, in base64, of the PDF that this document is a viewer of; null for any other document. */
operations.viewedPdf = async () => {
  if (document.contentType !== 'application/pdf') return null
  // Firefox's viewer has an origin of its own, so it cannot fetch the file, but it has the bytes.
  const viewer = /** @type {any} */ (window).wrappedJSObject?.PDFViewerApplication
  // It offers no promise until it has begun to open the file.
  const until = performance.now() + 20_000
  const opening = () => viewer?.pdfDocument === null
  while (opening()) {
    if (performance.now() > until) throw new Refusal('TIMEOUT', 'The viewer has not opened this PDF.', 'Call again; if that fails, the file may be damaged or locked.')
    await new Promise((resolve) => setTimeout(resolve, 25))
  }
  const file = viewer ? new Blob([await viewer.pdfDocument.getData()]) : await (await fetch(document.URL, { cache: 'force-cache' })).blob()
  const reader = new FileReader()
  await new Promise((resolve) => {
    reader.addEventListener('loadend', resolve)
    reader.readAsDataURL(file)
  })
  return `${reader.result}`.split(',')[1]
}

/** The viewport's size, once the page has had a frame in which to answer a change of it. */
operations.resized = async () => {
  if (!document.hidden) await new Promise((resolve) => [requestAnimationFrame(resolve), setTimeout(resolve, 200)])
  return { width: innerWidth, height: innerHeight }
}
