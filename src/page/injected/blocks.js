// The blocks that have a heading line of their own: groups and clickables.

/**
 * Opens a landmark, a dialog, a box that scrolls or one that is parked off screen, and tells if it was one.
 * @param {Walk} walk @param {Frame} frame @param {string} role @param {Look} look @param {string[]} attributes
 */
function openGroup(walk, frame, role, { tag, parked, scrollable }, attributes) {
  const { element } = frame
  const word = GROUPS.get(role)
  if ((!word && !parked && !scrollable) || tag === 'output') return false
  const name = givenName(element, { root: element }, tag, attributes)
  if (role === 'group' && !name && !parked && !scrollable) return false
  const modal = role.endsWith('dialog') && (element.ariaModal === 'true' || element.matches(':modal'))
  const states = [modal && 'modal', scrollable && 'scrollable', parked && word && 'off-screen'].filter((state) => typeof state === 'string')
  const number = (scrollable || role === 'listbox') && walk.plan.mode !== 'text' ? numberOf(element) : 0
  const place = role.endsWith('dialog') && frame.place <= Place.screen ? Place.dialog : frame.place
  walk.out.open(frame, walk.stack.length, true)
  walk.out.put({ kind: 'group', parts: [{ number, role: word ?? (parked ? 'off-screen' : 'region'), name, states }], place, node: element }, name.length + 8)
  return true
}

/**
 * Opens an element that takes clicks and has no control's role. Its name is its text, known once that is walked.
 * @param {Walk} walk @param {Frame} frame @param {string} role @param {string} tag @param {string[]} attributes
 */
function openClickable(walk, frame, role, tag, attributes) {
  const { out } = walk
  const { element, scope } = frame
  const shownAs = role === 'gridcell' ? role : 'clickable'
  if (scope.cells || LEAF_TAGS.has(tag) || tag === 'svg') {
    const isCell = scope.cells && (role.endsWith('cell') || role.endsWith('header'))
    if (isCell) openCell(walk, frame)
    const control = describe(element)
    const wraps = scope.cells && element.querySelector('a[href],button,input,select')
    if (!wraps) writeControl(walk, frame, { ...control, role: shownAs }, scope.faded === true)
    frame.scope = { ...scope, mute: !wraps && !control.name.endsWith('…'), inControl: true }
    return
  }
  const control = controlOf(element, 'clickable', tag, attributes)
  control.role = shownAs
  out.open(frame, walk.stack.length, true)
  if (scope.faded) control.states = [...control.states ?? [], 'hidden']
  const head = out.put({ kind: 'control', parts: [control], place: frame.place, node: element }, 20)
  frame.scope = { ...scope, sealed: true, kind: undefined, captioned: true }
  const visits = walk.visits
  frame.onLeave = () => fold(out.block, head, control, role === 'row' ? ' | ' : ' ', walk.visits - visits < 300, walk.plan.mode === 'controls')
}

/**
 * Makes a clickable's text its name: all of it if that is short, else its first line.
 * @param {Block} block @param {Line} head @param {Control} control @param {string} joint @param {boolean} small @param {boolean} terse
 */
function fold(block, head, control, joint, small, terse) {
  const element = /** @type {Element} */ (block.element)
  if (!small) return void (control.name ||= describe(element).name)
  const lines = flatten(block).slice(1).map(({ line }) => line)
  const isProse = (/** @type {Line} */ line) => ['text', 'heading', 'code', 'row'].includes(line.kind)
  const linksOf = (/** @type {Line} */ line) => line.parts.filter((part) => typeof part === 'object' && 'name' in part)
  const prose = lines.filter(isProse)
  const hasOwnText = prose.some((line) => line.parts.some((part) => typeof part === 'string' && /\S/.test(part)))
  if (!hasOwnText && !control.states && lines.length === 1 && linksOf(lines[0]).length === 1) {
    // A wrapper that only lends its cursor to one control.
    return void Object.assign(block, { items: lines, headed: false })
  }
  const text = prose.map(plainText).join(joint)
  if (text.length <= LONGEST_FOLDED_NAME * joint.length && lines.every((line) => line.kind !== 'unread')) {
    if (control.name && text && !control.name.includes(text)) control.shows = text
    control.name ||= text
    const rest = lines.flatMap((line) => (isProse(line) ? linksOf(line).map((link) => ({ ...line, kind: /** @type {const} */ ('text'), parts: [link] })) : line))
    block.items = [head, ...rest.filter((line) => line.kind !== 'group').map((line) => (line.kind === 'frame' ? line : { ...line, node: null }))]
  } else if (!control.name) {
    const first = prose.length ? plainText(prose[0]) : ''
    control.name = first.length > 80 ? `${first.slice(0, 60)}…` : first
  }
  if (terse) block.items = block.items.filter((item) => !('kind' in item) || !isProse(item) || linksOf(item).length)
  if (!control.name) Object.assign(control, { name: guessName(element), guessed: true })
}
