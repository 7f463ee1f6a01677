// A map of what a walk passed over, from native queries alone: its headings and landmarks, and about how much text follows each.

const MAX_MAPPED_GAPS = 100
const MAX_SIGNPOSTS = 150
const HEADINGS = 'h1,h2,h3,h4,h5,h6,[role=heading]'
const LANDMARKS = 'nav,aside,footer,form,[role=navigation],[role=complementary],[role=contentinfo]'
/** What a link's uid and brackets add to its text. */
const LINK_COST = 8

/** @typedef {Map<Node, { posts: NodeListOf<Element>, links: NodeListOf<Element> }>} Signposts What one walk has found in each tree. */

/** Where the elements within a range begin and end in a list that is in document order. @param {NodeListOf<Element>} all @param {Range} range */
const boundsOf = (all, range) => [0, 1].map((side) => {
  let [low, high] = [0, all.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if (range.comparePoint(all[middle], 0) < side) low = middle + 1
    else high = middle
  }
  return low
})

/**
 * Lines of kind `unread` for the siblings from `first` up to `end`, or to the last of them. Without `signposts`, just one.
 * @param {Node} first @param {Node | null} end @param {Signposts | null} signposts
 */
function outline(first, end, signposts) {
  /** @type {Line[]} */
  const lines = [{ kind: 'unread', parts: [], place: Place.far, node: first, size: 1 }]
  if (!signposts) return lines
  const parent = /** @type {Element} */ (first.parentNode)
  const whole = new Range()
  whole.setStartBefore(first)
  if (end && parent.contains(end)) whole.setEndBefore(end)
  else whole.setEndAfter(/** @type {Node} */ (parent.lastChild))

  const tree = /** @type {Document} */ (first.getRootNode())
  const found = signposts.get(tree) ?? { posts: tree.querySelectorAll(`${HEADINGS},nav,aside,footer,form,script,style,noscript`), links: tree.querySelectorAll('a') }
  signposts.set(tree, found)
  const [start, stop] = boundsOf(found.posts, whole)
  /** @type {Element[]} */
  let posts = Array.prototype.slice.call(found.posts, start, stop)
  for (const minor of [/^(h[4-6]|nav|aside|form)$/, /^h3$/]) {
    const major = posts.length > MAX_SIGNPOSTS ? posts.filter((post) => !minor.test(tagOf(post))) : posts
    if (major.length > MAX_SIGNPOSTS / 10) posts = major
  }
  const stride = Math.ceil(posts.length / MAX_SIGNPOSTS)

  const piece = whole.cloneRange()
  const measure = () => {
    const line = lines[lines.length - 1]
    line.size = (line.size ?? 0) + piece.toString().replace(/\s{2,}/g, ' ').length
  }
  for (const element of posts.filter((_, index) => index % stride === 0)) {
    const tag = tagOf(element)
    const isCode = tag === 'script' || tag === 'style' || tag === 'noscript'
    if (!isCode && !element.checkVisibility()) continue
    piece.setEndBefore(element)
    measure()
    if (isCode) {
      piece.setStartAfter(element)
      continue
    }
    piece.setStartBefore(element)
    const role = roleOf(element, tag)
    const heading = role === 'heading'
    const name = squeeze(heading ? /** @type {HTMLElement} */ (element).innerText : element.ariaLabel)
    if (heading ? !name : !GROUPS.has(role)) continue
    const parts = [{ number: numberOf(element), role: heading ? role : GROUPS.get(role), name }]
    lines.push({ kind: 'unread', parts, place: Place.far, node: element, level: heading ? headingLevel(element) : undefined, size: 0 })
  }
  piece.setEnd(whole.endContainer, whole.endOffset)
  measure()
  const text = lines.reduce((sum, line) => sum + (line.size ?? 0), 0)
  const [firstLink, lastLink] = boundsOf(found.links, whole)
  const scale = 1 + ((lastLink - firstLink) * LINK_COST) / text
  for (const line of lines) line.size = Math.round((line.size ?? 0) * scale)
  return lines
}

/** A heading's section: up to the next heading that is not below it. @param {Element} heading @returns {Stretch} */
function sectionOf(heading) {
  const root = heading.closest('article,main,aside,nav,footer,dialog,[role=main],[role=dialog]')
  const all = [...(root ?? /** @type {Document} */ (heading.getRootNode())).querySelectorAll(HEADINGS)]
  const level = headingLevel(heading)
  return { root, from: heading, to: all.slice(all.indexOf(heading) + 1).find((next) => headingLevel(next) <= level && next.checkVisibility()) }
}

/** The element that holds a page's main text: the smallest with most of its prose, within its `main` if it has one. */
function mainContent() {
  const [main] = [...document.querySelectorAll('main,[role=main]')].filter(isRendered)
  if (main) return main
  /** @type {Map<Element, number>} */
  const prose = new Map()
  let total = 0
  for (const paragraph of Array.prototype.slice.call(document.querySelectorAll('p,pre,li,td'), 0, 3000)) {
    if (paragraph.querySelector('p,pre,li,td') || paragraph.closest(LANDMARKS) || !paragraph.checkVisibility()) continue
    const size = squeeze(paragraph.textContent).length
    if (size < 60) continue
    total += size
    for (let around = paragraph.parentElement; around; around = around.parentElement) prose.set(around, (prose.get(around) ?? 0) + size)
  }
  const hasTitle = document.querySelector('h1') !== null
  const holders = [...prose].filter(([element, size]) => size >= total * 0.9 && (!hasTitle || element.querySelector('h1'))).map(([element]) => element)
  return total < 500 ? null : holders.find((element) => holders.every((other) => other.contains(element))) ?? null
}
