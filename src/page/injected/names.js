// Accessible names by the W3C's rules (accname 1.2, HTML-AAM), and guesses where those give none.
// One step is left out on purpose: a field inside a label gives no value.

const MAX_NAME_DEPTH = 40
const NEVER_TEXT = setOf('script style noscript template head title desc textarea select datalist iframe')
const VALUE_ROLES = setOf('textbox searchbox password')

/**
 * One computation of a name. `differs` tells that it is not simply the text on screen.
 * @typedef {{ root: Element, referenced?: boolean, hidden?: boolean, generated?: boolean, differs?: boolean }} Naming
 */

/** The elements that an attribute such as `aria-controls` points to. @param {Element} element @param {string} attribute */
function referencedBy(element, attribute) {
  const ids = element.getAttribute(attribute)
  const tree = /** @type {Document} */ (ids && element.getRootNode())
  return ids ? squeeze(ids).split(' ').flatMap((id) => tree.getElementById?.(id) ?? []) : []
}

/** The name that an author gave, by ARIA or by HTML's own means. @param {Element} element @param {Naming} naming @returns {string} */
function givenName(element, naming, tag = tagOf(element), attributes = attributesOf(element)) {
  /** @param {Iterable<Element>} sources */
  const textOf = (sources) => squeeze([...sources].map((source) =>
    textAlternative(source, { root: naming.root, referenced: true, hidden: !source.checkVisibility(), generated: true }, 0)).join(' '))
  const aria = (!naming.referenced && attributes.includes('aria-labelledby') && textOf(referencedBy(element, 'aria-labelledby'))) ||
    (attributes.includes('aria-label') && squeeze(element.getAttribute('aria-label')))
  if (aria) return aria
  if (tag === 'img' || tag === 'area') return squeeze(element.getAttribute('alt'))
  if (tag === 'svg') return squeeze(element.querySelector(':scope > title')?.textContent)
  if (tag === 'fieldset') return textOf(element.querySelectorAll(':scope > legend'))
  if (!NATIVE_CONTROLS.has(tag) && tag !== 'progress' && tag !== 'meter') return ''
  const field = /** @type {HTMLInputElement} */ (element)
  const labelled = element === naming.root && !naming.referenced ? textOf(labelsOf(field)) : ''
  if (labelled || tag !== 'input') return labelled
  const usual = { submit: 'Submit', reset: 'Reset', image: '', button: '' }[field.type]
  return usual === undefined ? '' : squeeze(field.getAttribute('alt') || (field.getAttribute('value') ?? usual))
}

/** `labels` searches the document anew for each field. */
const labelIndex = oncePerTurn(() => {
  /** @type {Map<Element, HTMLLabelElement[]>} */
  const index = new Map()
  for (const label of document.querySelectorAll('label')) {
    const { control } = label
    if (control) index.set(control, [...index.get(control) ?? [], label])
  }
  return index
})

/** @param {HTMLInputElement} field @returns {HTMLLabelElement[]} */
const labelsOf = (field) => (field.getRootNode() === document ? labelIndex().get(field) ?? [] : [...field.labels ?? []])

/** The text of `::before` or `::after`, without the private characters of icon fonts. @param {Element} element @param {string} pseudo */
function generatedText(element, pseudo) {
  const { content } = styleOf(element, pseudo)
  if (!content.includes('"')) return ''
  const strings = content.replace(/url\("(?:[^"\\]|\\.)*"\)/g, '').split(/(?:^|" )\s*\/ (?=")/).at(-1)?.match(/"(?:[^"\\]|\\.)*"/g) ?? []
  return strings.map((string) => string.slice(1, -1)).join('').replace(/\\[\da-f]+ ?|\p{Co}/giu, ' ').replace(/\\(.)/g, '$1')
}

/** What an element adds to the name of one that holds or references it. @param {Element} element @param {Naming} naming @param {number} depth @returns {string} */
function textAlternative(element, naming, depth) {
  const tag = tagOf(element)
  if (tag === 'br') return ' '
  if (element === naming.root && depth > 0) return ' '
  if (NEVER_TEXT.has(tag)) return element === naming.root ? squeeze(element.ariaLabel) : ' '
  const style = styleOf(element)
  const { display } = style
  if (!naming.hidden && (display === 'none' || style.visibility !== 'visible')) return ''
  const attributes = attributesOf(element)
  if (depth > 0 && attributes.includes('aria-hidden') && element.ariaHidden === 'true') {
    naming.differs = true
    return ''
  }
  const role = roleOf(element, tag, attributes)
  if (depth > 0 && (role === 'menu' || role === 'listbox' || (role === 'group' && tag !== 'fieldset'))) return ' '
  const given = givenName(element, naming, tag, attributes)
  naming.differs ||= given !== '' && tag !== 'img'
  if (given || tag === 'input' || VALUE_ROLES.has(role)) return ` ${given} `
  const content = contentOf(element, naming, depth + 1)
  if (!/\S/.test(content) && attributes.includes('title') && !attributes.includes('alt')) return ` ${element.getAttribute('title')} `
  return display === 'inline' || display === 'contents' ? content : ` ${content} `
}

/** @param {Element} element @param {Naming} naming @returns {string} */
function contentOf(element, naming, depth = 1) {
  if (depth > MAX_NAME_DEPTH) return /** @type {HTMLElement} */ (element).innerText ?? ''
  let text = naming.generated ? generatedText(element, '::before') : ''
  const assigned = slotted(element)
  let index = 0
  for (let /** @type {Node | null} */ node = assigned ? assigned[0] : firstChildOf(shadowOf(element) ?? element); node; node = assigned ? assigned[++index] : nextSiblingOf(node)) {
    const type = typeOf(node)
    if (type === 3) text += dataOf(node)
    else if (type === 1) text += textAlternative(/** @type {Element} */ (node), naming, depth)
  }
  return naming.generated ? text + generatedText(element, '::after') : text
}

/**
 * An element's name, and any text that it shows beyond that.
 * @param {Element} element @param {string} role @returns {{ name: string, shows?: string }}
 */
function labelOf(element, role, tag = tagOf(element), attributes = attributesOf(element)) {
  // Styles of pseudo-elements are slow to read and links are many, so a link's count only where it has no other text.
  const naming = /** @type {Naming} */ ({ root: element, generated: role !== 'link' })
  const given = givenName(element, naming, tag, attributes)
  const byContent = tag !== 'input' && (NAMED_BY_CONTENT.has(role) || (tag === 'button' && role !== 'combobox'))
  let name = given || (byContent ? squeeze(contentOf(element, naming)) : '')
  if (!name && role === 'link') name = squeeze(contentOf(element, { root: element, generated: true }))
  if (!/[^\p{Co}\s\u200b]/u.test(name)) {
    name = ['title', 'placeholder', 'aria-placeholder'].map((source) => squeeze(element.getAttribute(source))).find(Boolean) ?? ''
  }
  if (!byContent || !(given || naming.differs) || (role !== 'link' && element.querySelector('[role=group],[role=menu]'))) return { name }
  const shows = squeeze(/** @type {HTMLElement} */ (element).innerText)
  const known = name.toLowerCase()
  return shows.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.some((word) => !known.includes(word)) ? { name, shows: squeeze(shows.replace(name, ' ')) } : { name }
}

/** The accessible name. It never holds a field's value. @param {Element} element */
const nameOf = (element) => labelOf(element, roleOf(element)).name

const FILLER_WORDS = setOf('icon icons ico btn button fa fas far fab fal bi mdi glyphicon material symbols outlined lucide feather svg img image js is has ui el ant mui css root base small medium large sm md lg xl xs solid regular light fw inline block flex items center justify text bg border rounded cursor pointer hover focus primary secondary default link wrapper container item static assets index html php png jpg gif webp www com org http https')

/** The telling words of a class, an id or a file name. @param {string | null | undefined} source */
function wordsOf(source) {
  const words = (source ?? '').slice(0, 200).replace(/([a-z])([A-Z][a-z])/g, '$1 $2').toLowerCase().split(/[^\p{L}\d]+/u)
  return [...new Set(words.filter((word) => /^\p{L}{2,20}$/u.test(word) && !FILLER_WORDS.has(word)))].slice(0, 4).join(' ')
}

/** The text of a label that stands beside a field and is tied to none. @param {Element} field */
function looseLabel(field) {
  const beside = [field.previousElementSibling, field.nextElementSibling]
  const label = (isRestyled(field) ? beside.toReversed() : beside).find((it) => it?.localName === 'label' && !(/** @type {HTMLLabelElement} */ (it).control))
  return label ? squeeze(contentOf(label, { root: field })).slice(0, 80) : ''
}

/** A name for a bare icon or field, from its markup. @param {Element} element */
function guessName(element) {
  const parts = [element, ...Array.prototype.slice.call(element.querySelectorAll('*'), 0, 8)]
  /** @param {string | null | undefined} address */
  const file = (address) => (address?.startsWith('data:') ? '' : wordsOf(address?.replace(/\?.*|\/$/g, '').split(/[/#]/).at(-1)))
  /** @param {Element} part @param {RegExp} pattern */
  const classes = (part, pattern) => wordsOf([...part.classList].filter((name) => pattern.test(name)).join(' ').replace(/-x\b(?!-)/, '-cross'))
  /** @type {((part: Element) => string)[]} */
  const clues = [
    (part) => (part === element && element.matches('input,select,textarea') ? looseLabel(element) : ''),
    (part) => squeeze(part.getAttribute('title') || part.ariaLabel || part.getAttribute('data-tooltip') || (part.localName === 'title' ? part.textContent : '')),
    (part) => wordsOf(part.getAttribute('data-icon') ?? part.getAttribute('icon') ?? part.getAttribute('name')),
    (part) => (part.localName === 'use' ? file(part.getAttribute('href') ?? part.getAttribute('xlink:href')) : ''),
    (part) => classes(part, /icon|^(fa|bi|mdi|lucide|feather|ti|pi)-/i),
    (part) => wordsOf(part.getAttribute('data-testid') ?? part.getAttribute('data-action')) || (part === element ? wordsOf(part.id) : ''),
    (part) => file(part.getAttribute('src')),
    (part) => classes(part, ACTION_WORDS),
    (part) => file(part.getAttribute('href')),
    (part) => file(/url\("(.*?)"/.exec(styleOf(part).backgroundImage)?.[1]),
    (part) => classes(part, /^[^:]+$/),
  ]
  for (const clue of clues) {
    for (const part of parts) {
      const name = clue(part)
      if (name) return name
    }
  }
  return ''
}
