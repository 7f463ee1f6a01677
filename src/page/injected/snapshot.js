// The operations that read a document as lines.

/** @typedef {{ root?: number, from?: number, offset?: number, to?: number, toOffset?: number }} Span A stretch, by node numbers. */

/**
 * Hands over, with `value`, the windows of the frames in `lines` and then the elements that may hide a closed root.
 * @param {object} value @param {Line[]} lines @param {Walk} walk
 */
function withFramesAndHosts(value, lines, { hosts }) {
  const frames = lines.filter((line) => line.kind === 'frame').map((line) => /** @type {HTMLIFrameElement} */ (line.node))
  hosts.forEach((host) => askedForRoot.add(host))
  const answer = { ...value, frames: frames.map(numberOf) }
  return frames.length + hosts.length ? withNodes(answer, [...frames.map((frame) => frame.contentWindow), ...hosts]) : answer
}

/** The one element that a selector is after. @param {string} selector */
function scopeBy(selector) {
  const shown = matching(selector).filter((element) => isRendered(element) || styleOf(element).display === 'contents')
  return shown.filter((element, index) => !shown[index - 1]?.contains(element))
}

/** @param {{ spans?: Span[], node?: number, selector?: string, mode: Plan['mode'] }} request @returns {Stretch[]} */
function stretchesOf({ spans, node, selector, mode }) {
  const resolve = (/** @type {number | undefined} */ number) => (number ? nodeOf(number) : null)
  if (spans) return spans.map((span) => ({ ...span, root: resolve(span.root), from: resolve(span.from), to: resolve(span.to) }))
  if (!node && !selector) return [{ root: mode === 'markdown' ? mainContent() : null }]
  const roots = node ? [nodeOf(node)] : scopeBy(/** @type {string} */ (selector))
  if (!roots.length) throw new Refusal('ELEMENT_NOT_FOUND', 'Nothing visible matches that selector.', 'Take a snapshot without it, or use page.find.')
  const heading = roots.length === 1 && (roleOf(roots[0]) === 'heading' ? roots[0] : node && roleOf(roots[0]) === 'link' && roots[0].closest(HEADINGS))
  return heading ? [sectionOf(heading)] : roots.map((root) => ({ root }))
}

/** @typedef {Plan & Parameters<typeof stretchesOf>[0] & { track?: boolean, arrival?: unknown }} LinesRequest */

/** With `track`, these lines become the ones that later changes are told against. @param {LinesRequest} request */
operations.lines = (request) => {
  // Firefox's viewer of JSON draws only part of a large file, unless it is on its tab for the text.
  if (document.contentType.endsWith('json')) /** @type {HTMLElement | null} */ (document.querySelector('#rawdata-tab[aria-selected=false]'))?.click()
  const walk = new Walk(request)
  const number = (/** @type {Node | null | undefined} */ node) => (node ? numberOf(node) : undefined)
  const read = stretchesOf(request).map((stretch) => {
    const block = walk.run(stretch)
    if (request.track) remember(block, walk)
    return { stretch, entries: flatten(block) }
  })
  const stretches = read.map(({ stretch: { root, to, toOffset }, entries }) => ({ span: { root: number(root), to: number(to), toOffset }, lines: entries.map((entry) => wireOf(entry)) }))
  return withFramesAndHosts({ title: document.title, url: document.URL, stretches, arrival: request.arrival }, read.flatMap(({ entries }) => entries.map(({ line }) => line)), walk)
}

/** The lines of a page that is loading, and what it tells of that. @param {LinesRequest & { wait: string }} request */
operations.firstLines = async (request) => {
  const known = memory
  const arrival = await operations.arrival(request.wait)
  // If the page has been looked at meanwhile, this call was given up, and nobody will see its lines.
  return operations.lines({ ...request, arrival, track: memory === known })
}

/** Takes in closed shadow roots. @param {null} _ @param {ShadowRoot[]} roots */
operations.adoptRoots = (_, ...roots) => {
  for (const root of roots) {
    closedRoots.set(root.host, root)
    memory?.touch(root.host)
  }
}
