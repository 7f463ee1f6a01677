import { registerRichText } from '@lexical/rich-text'
import { EditorView as CodeMirror, basicSetup } from 'codemirror'
import IMask from 'imask'
import { $getRoot, createEditor } from 'lexical'
import { baseKeymap } from 'prosemirror-commands'
import { keymap } from 'prosemirror-keymap'
import { schema } from 'prosemirror-schema-basic'
import { EditorState } from 'prosemirror-state'
import { EditorView } from 'prosemirror-view'

const add = (html) => {
  document.querySelector('main').insertAdjacentHTML('beforeend', html)
  return document.querySelector('main').lastElementChild
}

const prose = new EditorView(add('<div></div>'), {
  state: EditorState.create({ schema, plugins: [keymap(baseKeymap)] }),
  attributes: { 'aria-label': 'ProseMirror', style: 'white-space: pre-wrap' },
})
const lexical = createEditor()
lexical.setRootElement(add('<div contenteditable aria-label=Lexical></div>'))
registerRichText(lexical)
const code = new CodeMirror({
  parent: add('<div></div>'),
  extensions: [basicSetup, CodeMirror.contentAttributes.of({ 'aria-label': 'CodeMirror' }), CodeMirror.theme({ '&': { height: '150px' } })],
})
const phone = IMask(add('<input aria-label=Phone>'), { mask: '+{1} (000) 000-0000', lazy: false })

// What each library's own model holds.
window.models = {
  ProseMirror: () => prose.state.doc.textBetween(0, prose.state.doc.content.size, '\n'),
  Lexical: () => lexical.read(() => $getRoot().getTextContent().replaceAll('\n\n', '\n')),
  CodeMirror: () => code.state.doc.toString(),
  Phone: () => phone.unmaskedValue,
}
