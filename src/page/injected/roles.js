// What an element is: its ARIA role, and whether a person can operate it.

const NAMED_BY_CONTENT = setOf('button link checkbox radio switch option tab menuitem menuitemcheckbox menuitemradio treeitem gridcell cell columnheader rowheader heading tooltip')
const CONTROL_ROLES = setOf('button link checkbox radio switch option tab menuitem menuitemcheckbox menuitemradio treeitem textbox searchbox password combobox select spinbutton slider')
const OTHER_ROLES = setOf('alert alertdialog application article banner cell columnheader complementary contentinfo dialog document feed figure form grid gridcell group heading img list listbox listitem log main menu menubar meter navigation note progressbar radiogroup region row rowgroup rowheader search separator status table tablist tabpanel timer toolbar tooltip tree treegrid')
/** Tags that take clicks whatever role they claim. */
const NATIVE_CONTROLS = setOf('button input select textarea')

/** Monaco, Ace and CodeMirror 5, whose text is not in the field that takes their keys. */
const CODE_EDITORS = '.monaco-editor, .ace_editor, .CodeMirror'

const TAG_ROLES = new Map(Object.entries({
  button: 'button', textarea: 'textbox', select: 'select', option: 'option', nav: 'navigation', main: 'main', form: 'form',
  search: 'search', aside: 'complementary', dialog: 'dialog', fieldset: 'group', output: 'status', progress: 'progressbar',
  meter: 'meter', img: 'img', table: 'table', tr: 'row', td: 'cell', th: 'columnheader', ul: 'list', ol: 'list', li: 'listitem',
  h1: 'heading', h2: 'heading', h3: 'heading', h4: 'heading', h5: 'heading', h6: 'heading',
}))
const INPUT_ROLES = new Map(Object.entries({
  button: 'button', submit: 'button', reset: 'button', image: 'button', file: 'button', checkbox: 'checkbox', radio: 'radio',
  range: 'slider', number: 'spinbutton', search: 'searchbox', password: 'password', hidden: '',
}))

/** @param {Element} element @param {string} tag @param {string[]} attributes */
function nativeRole(element, tag, attributes) {
  switch (tag) {
    case 'a':
    case 'area':
      return attributes.includes('href') || attributes.includes('xlink:href') ? 'link' : ''
    case 'input': {
      const { type, list } = /** @type {HTMLInputElement} */ (element)
      const role = INPUT_ROLES.get(type) ?? 'textbox'
      return list && (role === 'textbox' || role === 'searchbox') ? 'combobox' : role
    }
    case 'summary':
      return element.parentElement?.localName === 'details' ? 'button' : ''
    case 'footer':
      return element.parentElement?.closest('article,aside,main,nav,section') ? '' : 'contentinfo'
    default:
      return TAG_ROLES.get(tag) ?? ''
  }
}

/** The root of a rich editor. @param {Element} element */
const isEditor = (element) => /** @type {HTMLElement} */ (element).isContentEditable && !element.parentElement?.isContentEditable

/**
 * ARIA's role, or `password` or `select`; empty for a plain element. The walk passes what it has already read.
 * @param {Element} element
 */
function roleOf(element, tag = tagOf(element), attributes = attributesOf(element)) {
  const native = (attributes.includes('contenteditable') || tag === 'body') && isEditor(element) ? 'textbox' : nativeRole(element, tag, attributes)
  if (!attributes.includes('role') || native === 'password' || native === 'select') return native
  for (const role of squeeze(element.getAttribute('role')).toLowerCase().split(' ')) {
    if (CONTROL_ROLES.has(role) || OTHER_ROLES.has(role)) return role === 'select' || role === 'password' ? native : role
    if (role === 'none' || role === 'presentation') return CONTROL_ROLES.has(native) ? native : ''
  }
  return native
}

const HAND_CURSORS = setOf('pointer grab move zoom-in')
const ACTION_WORDS = /delete|trash|remove|close|dismiss|edit|star|fav|archive|copy|share|download|more|menu|btn|button/i

/**
 * Whether an element with no control's role shows that it takes clicks. A cursor counts where it begins.
 * @param {Element} element @param {string[]} attributes @param {boolean} hand @param {boolean} handAround
 */
function invitesClicks(element, attributes, hand, handAround) {
  if (hand && !handAround) return true
  if (attributes.length === 0) return false
  if (attributes.some((name) => name === 'onclick' || name === 'onmousedown' || name === 'ondblclick')) return true
  if (attributes.includes('draggable') && element.getAttribute('draggable') === 'true') return true
  if (attributes.includes('tabindex') && /** @type {HTMLElement} */ (element).tabIndex >= 0) {
    return !attributes.includes('role') && element.clientHeight < 100 && !element.matches('pre,code,table,p,h1,h2,h3,h4,h5,h6,:has([role=row],tr)')
  }
  // Inside a clickable every child inherits the cursor, so an icon is taken for a second one only by its words.
  return hand && element.localName !== 'path' && squeeze(element.textContent).length <= 1 && (
    attributes.includes('title') || attributes.includes('aria-label') || /cursor/.test(element.getAttribute('style') ?? '') ||
    ACTION_WORDS.test(element.getAttribute('class') ?? ''))
}

/** Whether an element is a control, a link or a clickable. @param {Element} element */
function isControl(element) {
  if (NATIVE_CONTROLS.has(element.localName) || CONTROL_ROLES.has(roleOf(element))) return true
  const parent = parentOf(element)
  if (!parent || element === document.body) return false
  const [hand, handAround] = [element, parent].map((it) => HAND_CURSORS.has(styleOf(it).cursor))
  return invitesClicks(element, attributesOf(element), hand, handAround)
}

/** The nearest control that is, or holds, `node`. @param {Node} node */
function controlAround(node) {
  let element = node.nodeType === 1 ? /** @type {Element} */ (node) : parentOf(node)
  while (element && !isControl(element)) element = parentOf(element)
  return element
}
