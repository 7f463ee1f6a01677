// The lines that a walk writes, in a tree of blocks that follows the page's own.

/**
 * Page text, a control or link, our own markup, or the stand-in for a control that follows its table row.
 * @typedef {string | Control | { mark: string } | { cell: number }} Part
 */

/**
 * @typedef {object} Line
 * @property {'text' | 'code' | 'heading' | 'row' | 'control' | 'group' | 'frame' | 'unread' | 'same'} kind
 * @property {Part[]} parts
 * @property {number} place
 * @property {Node | null} node Where a walk can resume to write it; none for a line that belongs to the one before.
 * @property {number} [offset] Within that node's text.
 * @property {number} [level] Of a heading.
 * @property {number} [size] Of what is unread.
 * @property {boolean} [typed] It is in an editor, so a diff must not echo it.
 * @property {Element} [field] A field whose state can change with no mutation.
 * @property {string} [state] That state, when the line was written.
 */

/**
 * @typedef {object} Block
 * @property {Element | null} element
 * @property {(Line | Block)[]} items
 * @property {number} rank Its depth in the document.
 * @property {boolean} [headed] Its first line heads the others, which are indented.
 * @property {boolean} [cut] Part of a text in it is unread, and another walk would not stop at the same place.
 * @property {boolean} [sealed] It cannot be walked again apart from its parent.
 */

/** @typedef {{ line: Line, depth: number, block: Block }} Entry */

/**
 * A block's lines in order. A block for which `enter` says no is one line of kind `same`.
 * @param {Block} root @param {(block: Block) => boolean} [enter]
 */
function flatten(root, enter) {
  /** @type {Entry[]} */
  const entries = []
  const stack = [{ block: root, index: 0, depth: 0, start: 0 }]
  while (stack.length) {
    const top = stack[stack.length - 1]
    const { block } = top
    const depth = top.depth + (block.headed && top.index > 0 ? 1 : 0)
    const item = block.items[top.index++]
    if (!item) {
      if (entries.length === top.start + 1 && block.headed && entries[top.start].line.kind === 'group') entries.pop()
      stack.pop()
    } else if ('kind' in item) entries.push({ line: item, depth, block })
    else if (!enter || enter(item)) stack.push({ block: item, index: 0, depth, start: entries.length })
    else if (item.element && item.items.length) entries.push({ line: { kind: 'same', parts: [`${numberOf(item.element)}`], place: Place.far, node: null }, depth, block })
  }
  return entries
}

/** A line as Rust reads it. Defaults are left out. @param {Entry} entry */
function wireOf({ line: { kind, parts, place, node, offset, level, size }, depth, block: { element } }, withOwner = kind === 'heading') {
  return {
    kind: kind === 'text' ? undefined : kind, parts, place, depth: depth || undefined, level, size,
    at: node ? numberOf(node) : undefined, offset: offset || undefined, owner: withOwner && element ? numberOf(element) : undefined,
  }
}

/** A line's words, with the names of its links. @param {Line} line */
const plainText = (line) => squeeze(line.parts.map((part) => (typeof part === 'string' ? part : 'name' in part ? part.name : '')).join(''))

/** Gathers parts into lines, and counts what they will cost in each place. */
class Writer {
  /** @type {Line | null} */
  line = null
  lineSize = 0
  /** A space is due before the next part. */
  space = false
  /** A box has begun or ended, which is worth a space unless punctuation is next to it. */
  parted = false
  /** @type {Node | null} The outermost block that has opened since the last part. */
  opened = null
  /** A list item's number or bullet, due at the start of the next line. */
  marker = ''
  used = [0, 0, 0, 0, 0]

  /** @param {Block} block */
  constructor(block) {
    this.block = block
  }

  /** @param {Part} part @param {number} size @param {Node} node @param {Frame} frame @param {number} place */
  add(part, size, node, { scope }, place, offset = 0) {
    if (!this.line) {
      const lead = this.marker || scope.margin
      this.line = { kind: scope.kind ?? 'text', parts: lead ? [{ mark: lead }] : [], place, node: this.opened ?? node, offset: this.opened ? 0 : offset, level: scope.level, typed: scope.typed }
      this.block.items.push(this.line)
      this.opened = null
      this.marker = ''
      this.space = this.parted = false
    }
    const { parts } = this.line
    const hugs = () => /^[,.;:!?)\]’”]+( |$)/.test(typeof part === 'string' ? part : '') || /[([“‘]$/.test(typeof parts.at(-1) === 'string' ? `${parts.at(-1)}` : '')
    if (this.space || (this.parted && !hugs())) this.#append(parts, ' ')
    this.#append(parts, part)
    this.space = this.parted = false
    if (place < this.line.place) this.line.place = place
    this.lineSize += size + 1
    this.used[place] += size + 1
  }

  /** @param {Part[]} parts @param {Part} part */
  #append(parts, part) {
    const last = parts.length - 1
    if (typeof part === 'string' && typeof parts[last] === 'string') parts[last] += part
    else parts.push(part)
  }

  /** Adds running text, whose white space collapses. @param {string} data @param {Node} node @param {Frame} frame @param {number} place */
  words(data, node, frame, place, offset = 0) {
    const spaced = data.replace(/\s+/g, ' ')
    const text = spaced.trim()
    if (spaced[0] === ' ') this.space = true
    if (!text) return
    this.add(text, text.length, node, frame, place, offset)
    this.space = spaced.endsWith(' ')
  }

  part() {
    this.parted = true
  }

  endLine() {
    this.line = null
    this.lineSize = 0
  }

  /** Adds a line that stands alone. @param {Line} line @param {number} size */
  put(line, size) {
    this.endLine()
    this.block.items.push(line)
    this.used[line.place] += size
    this.opened = null
    return line
  }

  /** @param {Frame} frame @param {number} rank */
  open(frame, rank, headed = false) {
    this.endLine()
    /** @type {Block} */
    const block = { element: frame.element, items: [], rank, headed, sealed: frame.parent?.scope.sealed }
    this.block.items.push(block)
    frame.outer = this.block
    this.block = block
    this.opened ??= frame.element
  }

  /** @param {Frame} frame */
  close({ outer, element }) {
    if (!outer) return
    this.endLine()
    this.block = outer
    if (this.opened === element) this.opened = null
  }
}
