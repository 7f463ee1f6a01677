// What each element becomes: nothing, part of a line, a control, or a block of lines.

const UNSHOWN_TAGS = setOf('script style noscript template head link meta datalist defs symbol title desc source track wbr')
const LEAF_TAGS = setOf('input textarea select img canvas video audio progress meter hr object embed')
const SHAPES = setOf('rect circle ellipse path polygon')
/** The roles that head their content, with the word for each. */
const GROUPS = new Map(Object.entries({
  navigation: 'nav', complementary: 'aside', contentinfo: 'footer', form: 'form', search: 'search', dialog: 'dialog',
  alertdialog: 'alertdialog', alert: 'alert', status: 'status', menu: 'menu', menubar: 'menubar', listbox: 'listbox',
  tablist: 'tablist', tree: 'tree', radiogroup: 'radiogroup', group: 'group', tooltip: 'tooltip',
}))
const SIDE_ROLES = setOf('navigation complementary contentinfo search')
const EMPHASIS = new Map(Object.entries({ b: '**', strong: '**', i: '*', em: '*', code: '`', kbd: '`' }))
const NESTED_CONTROLS = 'a[href],button,input,select,textarea,[role],[onclick]'
/** A flex or grid box no taller than this reads as one line. */
const ONE_LINE = 56
const LONGEST_ROW = 1500
const LONGEST_FOLDED_NAME = 200

/** Whether an input is one that pages hide and draw anew. @param {Element | null} element */
const isRestyled = (element) => element?.localName === 'input' && /^(checkbox|radio|file)$/.test(/** @type {HTMLInputElement} */ (element).type)

/** Whether it is a field that a widget keeps out of sight and draws for itself, or the box that hides one. @param {Element} element @param {string} tag */
function servesUnseen(element, tag) {
  const redrawn = 'input:is([type=checkbox],[type=radio],[type=range]):not([aria-hidden=true])'
  if (tag === 'input') return element === document.activeElement || element.role === 'combobox' || element.matches(redrawn)
  return !!firstElementOf(element)?.matches(`${redrawn}:only-child`) ||
    element.matches(`:is(${CODE_EDITORS}) :is(textarea,[role=textbox]):not([aria-hidden=true],[readonly])`)
}

/** Decides whether an element can be seen and is wanted, and where it is. @param {Walk} walk @param {Element} element @param {Frame} parent */
function visitElement(walk, element, parent) {
  if (walk.isSource) return visitSource(walk, element, parent)
  const tag = tagOf(element)
  if (UNSHOWN_TAGS.has(tag)) return
  const style = styleOf(element)
  // The links of an image map have no boxes of their own.
  const display = tag === 'area' ? 'inline' : style.display
  const restyled = tag === 'input' && isRestyled(element) && element.ariaHidden !== 'true'
  if (display === 'none') {
    const input = /** @type {HTMLInputElement} */ (element)
    if (restyled && input.type === 'file' && parent.shown && !labelsOf(input).some(isRendered)) {
      writeControl(walk, new Frame(element, parent, style, parent.scope, parent.place), controlOf(element, 'button'), true)
    }
    // It is noted as read, so that its coming into view counts as a change.
    return void parent.read.push(element)
  }
  if (tag === 'br') {
    if (parent.scope.cells || parent.scope.kind === 'heading') walk.out.space = true
    else walk.out.endLine()
    return void parent.read.push(element)
  }

  // Most elements run in a line, and lie wherever their parent does. Measuring is the dearest read, so they are spared it.
  const measured = display !== 'inline' || parent.straddles || LEAF_TAGS.has(tag) || tag === 'iframe' || tag === 'frame' || tag === 'svg'
  const box = measured ? boxOf(element) : NO_BOX
  const [width, height] = [box.right - box.left, box.bottom - box.top]
  const isRoot = tag === 'html' || tag === 'body'
  const boxed = display !== 'inline' && display !== 'contents' && !isRoot
  const position = boxed ? style.position : 'static'
  let { scope } = parent
  if (position === 'fixed') scope = { ...scope, view: walk.viewport, pin: scope.pin ?? (height < walk.viewport.bottom * 0.9 ? Place.pinned : undefined), scrolls: false, sideways: undefined, layered: true }
  else if (position !== 'static' && !scope.layered) scope = { ...scope, layered: true }
  const sized = width > 0 && height > 0 && !isRoot && !(restyled && position !== 'static')
  // An empty box still has a position, though what it holds may be drawn anywhere.
  const located = sized || (display !== 'contents' && !isRoot && !restyled && box.top > scope.view.bottom && !scope.pin)
  let place = located && walk.plan.screenFirst ? placeOf(box, position === 'absolute' && !scope.scrolls ? { ...scope, view: walk.viewport } : scope) : parent.place
  // Content can spill far below its own box.
  if (place === Place.far && boxed && box.bottom <= scope.view.top && walk.isSpent(place) && box.top + element.scrollHeight > scope.view.top) place = Place.screen

  if (walk.memory) {
    if (!scope.fresh && walk.memory.touched.has(element)) scope = { ...scope, fresh: true }
    if (walk.memory.reuse(walk, element, parent, scope, place)) return
  }
  if (!walk.admits(element, parent, sized || !measured || !walk.plan.screenFirst ? place : Place.dialog)) return

  const overflow = boxed ? style.overflow : 'visible'
  if (!restyled && !((tag === 'input' || tag === 'textarea' || (boxed && width < 3)) && servesUnseen(element, tag))) {
    if (measured && isPutAway(element, style, position, box, scope, walk)) return
    if (style.opacity === '0' && tag !== 'select' && !isRoot) {
      const fade = fadeOf(element, style, boxOf(element), walk.viewport)
      if (fade === 'gone') return
      if (fade === 'faded') scope = { ...scope, faded: true }
    }
    if (boxed && (width <= 1 || height <= 1) && tag !== 'hr') {
      const collapsed = overflow !== 'visible' || style.contentVisibility === 'hidden' || (width + height === 0 && /^matrix(3d)?\(0, 0,/.test(style.transform))
      if (collapsed && !isAnimating(element) && !(firstElementOf(element) && width + height > 2 && walk.leadsToFloating(element))) return
    }
  }

  const frame = new Frame(element, parent, style, scope, place)
  frame.shown = style.visibility === 'visible'
  frame.straddles = walk.plan.screenFirst === true && measured && place <= Place.screen && (!sized || box.top < scope.view.top || box.bottom > scope.view.bottom)
  let parked = false
  if (boxed && sized && scope.sideways !== 'scrolls' && scope.sideways !== 'parked' && (box.left >= scope.view.right || box.right <= scope.view.left && box.left + element.scrollWidth <= scope.view.left + 1)) {
    parked = scope.sideways === 'clips' || position === 'absolute' || style.transform !== 'none'
  }
  if (parked) frame.scope = { ...scope, sideways: 'parked', aside: true }
  else if (overflow !== 'visible' && !LEAF_TAGS.has(tag)) {
    const sideways = scope.sideways === 'parked' ? 'parked' : /^(auto|scroll)/.test(overflow) || scope.sideways === 'scrolls' ? 'scrolls' : 'clips'
    frame.scope = { ...scope, view: intersection(scope.view, box), scrolls: true, sideways }
  }
  const scrollable = height > 40 && /(auto|scroll)$/.test(overflow) && element.scrollHeight > element.clientHeight + 20
  write(walk, frame, { tag, display, width, height, parked, scrollable })
}

/** Writes an element of an XML file as its tags. @param {Walk} walk @param {Element} element @param {Frame} parent */
function visitSource(walk, element, parent) {
  const { out } = walk
  const frame = new Frame(element, parent, parent.style, parent.scope, Math.max(parent.place, Place.next))
  if (!walk.admits(element, parent, frame.place)) return
  const attributes = [...element.attributes].map(({ name, value }) => ` ${name}="${value}"`).join('')
  out.open(frame, walk.stack.length)
  if (!walk.approach.has(element)) out.words(`<${element.nodeName}${attributes}>`, element, frame, frame.place)
  frame.onLeave = () => out.line && out.words(`</${element.nodeName}>`, element, frame, frame.place)
  walk.descend(frame, '')
}

/** @typedef {{ tag: string, display: string, width: number, height: number, parked: boolean, scrollable: boolean }} Look */

/** Writes an element that can be seen. @param {Walk} walk @param {Frame} frame @param {Look} look */
function write(walk, frame, look) {
  const { out, plan: { mode } } = walk
  const { element, parent } = frame
  const { tag, display } = look
  const attributes = attributesOf(element)
  const role = roleOf(element, tag, attributes)
  const quiet = walk.approach.has(element)
  const inline = display.startsWith('inline') || display === 'contents' || display.startsWith('ruby') || display === 'math'
  // A narrow box in a line can be one letter of an animated word.
  const apart = display !== 'inline' && display !== 'contents' && (!inline || look.width > 24)
  if (apart) out.part()

  if (CONTROL_ROLES.has(role) || NATIVE_CONTROLS.has(tag)) {
    if (frame.shown && !quiet) return writeOperable(walk, frame, look, role || 'button', attributes, inline)
    if (!quiet) return
    frame.scope = { ...frame.scope, inControl: true, typed: VALUE_ROLES.has(role), mute: !VALUE_ROLES.has(role) && element !== walk.stretch.root }
  }
  if (tag === 'iframe' || tag === 'frame') {
    if (!frame.shown || frame.scope.faded || look.width < 10 || look.height < 10) return
    const name = squeeze(element.getAttribute('title') || element.ariaLabel || element.getAttribute('name'))
    const href = attributes.includes('srcdoc') ? 'about:srcdoc' : /** @type {HTMLIFrameElement} */ (element).src
    return void out.put({ kind: 'frame', parts: [{ number: numberOf(element), role: 'frame', name, href }], place: frame.place, node: element }, 200)
  }
  if (attributes.includes('hidden') && frame.style.contentVisibility === 'hidden') return
  if (mode === 'markdown' && SIDE_ROLES.has(role) && element !== walk.stretch.root && !quiet) return

  const operable = mode === 'interactive' || mode === 'controls'
  frame.hand = operable && HAND_CURSORS.has(frame.style.cursor)
  const { viewport } = walk
  const labelled = tag === 'label' ? /** @type {HTMLLabelElement} */ (element).control : null
  const clickable = operable && frame.shown && !quiet && !labelled && !frame.scope.typed && tag !== 'body' && tag !== 'html' && !GROUPS.has(role) &&
    (invitesClicks(element, attributes, frame.hand && !frame.scope.inControl, parent?.hand ?? false) || ((tag === 'video' || tag === 'audio') && attributes.includes('controls'))) &&
    (look.height < Math.max(viewport.bottom * 0.8, 400) || look.width < viewport.right * 0.8)

  if (quiet) settle(frame, role)
  else if (clickable) openClickable(walk, frame, role, tag, attributes)
  else if (frame.shown && !frame.scope.cells && mode !== 'markdown' && openGroup(walk, frame, role, look, attributes)) settle(frame, role)
  else if (role === 'row' && isDataRow(frame)) openRow(walk, frame)
  else if (parent?.scope.cells && (role === 'cell' || role === 'gridcell' || role === 'columnheader' || role === 'rowheader')) openCell(walk, frame)
  else if (role === 'heading' && !frame.scope.cells) out.open(frame, walk.stack.length)
  else if (!inline && !frame.scope.flat) out.open(frame, walk.stack.length)
  else if (apart) frame.onLeave = () => out.part()

  if (role === 'heading' && !frame.scope.cells) {
    frame.scope = { ...frame.scope, kind: 'heading', level: headingLevel(element), flat: true, sealed: true }
  } else if (tag === 'pre' && !frame.scope.flat) frame.scope = { ...frame.scope, kind: 'code' }
  else if (look.height <= ONE_LINE && !frame.scope.flat && !(clickable && role === 'row') && /flex|grid|table-row$/.test(display) && !frame.style.flexDirection.startsWith('column')) {
    frame.scope = { ...frame.scope, flat: true }
  }
  if (labelled && operable) openLabel(walk, frame, labelled, quiet)
  if (display === 'list-item' || tag === 'blockquote') openItem(walk, frame, tag, quiet)
  if (frame.shown && !quiet && writeLeaf(walk, frame, look, role, attributes)) frame.list = []
  else if (frame.shown && !quiet && attributes.includes('class') && !firstElementOf(element)) writeGenerated(walk, frame)
  const leaf = frame.list
  walk.descend(frame, tag)
  frame.list = leaf ?? frame.list
}

/** @param {Element} heading */
const headingLevel = (heading) => Math.min(6, Math.max(1, parseInt(heading.ariaLevel ?? heading.localName.slice(1)) || 2))

/** Sets how soon a landmark's or a dialog's content is shown. @param {Frame} frame @param {string} role */
function settle(frame, role) {
  if (SIDE_ROLES.has(role)) frame.scope = { ...frame.scope, aside: true }
  if (role.endsWith('dialog') && frame.place <= Place.screen && frame.shown) frame.scope = { ...frame.scope, pin: (frame.place = Place.dialog) }
}

/** All the text on a control, if its name does not hold it. @param {Element} element @param {Control} control */
const shownText = (element, { shows }) => shows && squeeze(/** @type {HTMLElement} */ (element).innerText)

/** @param {Walk} walk @param {Frame} frame @param {Control} control @param {boolean} hidden */
function writeControl({ out, plan: { mode } }, frame, control, hidden) {
  const { element, scope, place } = frame
  const size = control.name.length + (control.shows?.length ?? 0) + (control.options?.join().length ?? 0)
  if (mode === 'markdown' || mode === 'text') {
    // A field's label is text of its own, so only a name that is drawn on the control is written.
    const drawn = control.role === 'button' || (NAMED_BY_CONTENT.has(control.role ?? '') && !element.matches('input,label'))
    const text = shownText(element, control) ?? control.value ?? (drawn && !control.guessed ? control.name : '')
    return out.words(hidden ? ' ' : ` ${text} `, element, frame, place)
  }
  if (hidden) control.states = [...control.states ?? [], 'hidden']
  const field = nodeOf(control.number)
  /** @type {Line} */
  const line = { kind: 'control', parts: [control], place, node: element, field, state: fieldState(field) }
  if (!scope.cells) return void out.put(line, size + 20)
  out.add({ cell: control.number }, size + 26, element, frame, place)
  scope.cells.push({ ...line, node: null })
}

/**
 * Writes a link or a control. Its text is its name, so only further controls are sought inside it.
 * @param {Walk} walk @param {Frame} frame @param {Look} look @param {string} role @param {string[]} attributes @param {boolean} inline
 */
function writeOperable(walk, frame, { tag }, role, attributes, inline) {
  const { out, plan } = walk
  const { element, scope, place } = frame
  const control = controlOf(element, role, tag, attributes, plan.options)
  const edited = VALUE_ROLES.has(role) || (role === 'combobox' && isEditor(element))
  const nests = !LEAF_TAGS.has(tag) && (edited || (firstElementOf(element) !== null && element.querySelector(NESTED_CONTROLS) !== null))
  const breaks = !inline && !scope.flat
  out.space ||= tag === 'area'
  if (breaks) out.endLine()
  if (role === 'link') {
    if (out.lineSize > plan.wrap && out.space && !scope.cells) out.endLine()
    if (plan.mode === 'markdown') Object.assign(control, { href: addressOf(element), shows: shownText(element, control) })
    if (scope.faded) control.states = [...control.states ?? [], 'hidden']
    if (plan.mode === 'controls') out.space = true
    const size = control.name.length + (control.href?.length ?? 0) + 6
    if (plan.mode === 'text' || control.href === '') out.words(shownText(element, control) ?? (control.guessed || scope.faded ? '' : control.name), element, frame, place)
    else if (plan.mode !== 'markdown' || !(control.guessed || scope.faded)) out.add(control, size, element, frame, place)
  } else {
    if (nests && !scope.cells) out.open(frame, walk.stack.length, plan.mode === 'interactive' || plan.mode === 'controls')
    writeControl(walk, frame, control, scope.faded === true)
  }
  if (breaks) out.endLine()
  else if (!inline) out.space = true
  if (!nests) return
  frame.hand = true
  frame.scope = { ...scope, sealed: true, inControl: true, mute: !edited, typed: edited, flat: scope.flat && !edited }
  walk.descend(frame, tag)
}

/** A link's address for Markdown: short on its own site, and empty if it leads nowhere else. @param {Element} link */
function addressOf(link) {
  const { href, origin, pathname, search, hash } = /** @type {HTMLAnchorElement} */ (link)
  if (typeof href !== 'string' || !/^(https?|mailto|tel):/.test(href)) return ''
  if (origin !== location.origin || pathname.startsWith('//')) return href
  return pathname + search === location.pathname + location.search ? '' : pathname + search + hash
}

/** A label's text is its field's name, and it stands in for a field that is not drawn. @param {Walk} walk @param {Frame} frame @param {Element} field @param {boolean} quiet */
function openLabel(walk, frame, field, quiet) {
  const drawn = isRendered(field)
  if (!NATIVE_CONTROLS.has(field.localName) || (!drawn && !(isRestyled(field) && frame.shown))) return
  if (!drawn && !quiet) writeControl(walk, frame, controlOf(field, roleOf(field)), false)
  const named = !field.matches('[aria-label],[aria-labelledby],[aria-hidden=true]') || nameOf(field) === squeeze(frame.element.textContent)
  frame.scope = { ...frame.scope, mute: frame.scope.mute || named, inControl: true }
}

/** @param {Walk} walk @param {Frame} frame @param {string} tag @param {boolean} quiet */
function openItem({ out, plan: { mode } }, frame, tag, quiet) {
  const { element, parent, scope } = frame
  if (mode === 'controls' || scope.flat || !parent) return
  let marker = mode !== 'markdown' ? '' : tag === 'blockquote' ? '> ' : '- '
  if (tag === 'li' && parent.element.localName === 'ol' && frame.style.listStyleType !== 'none') {
    const { start, reversed, childElementCount } = /** @type {HTMLOListElement} */ (parent.element)
    const [first, step] = reversed ? [parent.element.hasAttribute('start') ? start : childElementCount, -1] : [start, 1]
    const own = /** @type {HTMLLIElement} */ (element).value
    if (!parent.items && !own) for (let item = element; item.previousElementSibling; item = item.previousElementSibling) parent.items++
    parent.items = own ? (own - first) * step + 1 : parent.items + 1
    marker = `${first + (parent.items - 1) * step}. `
  }
  if (!marker) return
  const margin = scope.margin ?? ''
  if (mode === 'markdown' && margin.length < 24) frame.scope = { ...scope, margin: margin + (tag === 'blockquote' ? marker : ' '.repeat(marker.length)) }
  if (quiet) return
  out.marker = margin + marker
  const { onLeave } = frame
  frame.onLeave = () => {
    out.marker = ''
    onLeave?.()
  }
}

/** Writes what has no children worth a walk, and tells if it was such. @param {Walk} walk @param {Frame} frame @param {Look} look @param {string} role @param {string[]} attributes */
function writeLeaf({ out, plan: { mode } }, frame, { tag, width, height }, role, attributes) {
  const { element, scope, place } = frame
  const silent = scope.mute || scope.faded || mode === 'controls'
  const mark = EMPHASIS.get(tag)
  if (mark && !silent && scope.kind !== 'code' && mode === 'markdown' && !firstElementOf(element)) {
    const text = element.textContent ?? ''
    if (!/\S/.test(text) || text.length > 200) return false
    out.space ||= /^\s/.test(text)
    for (const part of [{ mark }, squeeze(text), { mark }]) out.add(part, typeof part === 'string' ? part.length : 1, element, frame, place)
    out.space = /\s$/.test(text)
    return true
  }
  const tip = SHAPES.has(tag) && !silent && squeeze(element.querySelector('title')?.textContent)
  if (tip) out.words(` (${tip}) `, element, frame, place)
  const isChart = tag === 'svg' && width > 100 && !!element.querySelector(`:is(${[...SHAPES]}) > title`)
  const gauge = role === 'progressbar' || role === 'meter'
  if (!LEAF_TAGS.has(tag) && !gauge && !((tag === 'svg' || role === 'img') && !isChart && !element.querySelector('text,a,foreignObject,[role=button]'))) return false
  if (silent || tag === 'hr') return true
  const name = givenName(element, { root: element }, tag, attributes) || (role === 'img' ? squeeze(element.textContent) : '')
  const amount = gauge && (element.ariaValueText ?? element.ariaValueNow ?? (attributes.includes('value') ? `${element.getAttribute('value')}/${element.getAttribute('max') ?? 1}` : ''))
  const kind = gauge ? role : tag === 'img' || tag === 'svg' || role === 'img' ? 'image' : tag
  if (name || gauge || (kind !== 'image' && width > 50 && height > 50)) out.words(` (${[kind, squeeze(`${name} ${amount || ''}`)].filter(Boolean).join(': ')}) `, element, frame, place)
  return true
}
