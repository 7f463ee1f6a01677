// Runs in the page's own realm during an upload. A file input outside the document opens its picker without any event
// that the page script could hear, so its methods are wrapped until this is called again with `false`.
/** @param {Node} root @param {boolean} on */
function hookPickers(root, on) {
  const NAME = 'bidi-browser-mcp-picker'
  window.dispatchEvent(new Event(`${NAME}-end`))
  if (!on || root.ownerDocument !== document) return
  const prototype = /** @type {any} */ (HTMLInputElement.prototype)
  for (const method of ['click', 'showPicker', 'dispatchEvent']) {
    const [own, original] = [Object.hasOwn(prototype, method), prototype[method]]
    prototype[method] = function (/** @type {any[]} */ ...args) {
      const opens = this.type === 'file' && (method !== 'dispatchEvent' || args[0]?.type === 'click')
      const taken = opens && !window.dispatchEvent(new MouseEvent(NAME, { relatedTarget: this, cancelable: true }))
      return taken ? undefined : original.apply(this, args)
    }
    window.addEventListener(`${NAME}-end`, () => (own ? (prototype[method] = original) : delete prototype[method]), { once: true })
  }
}
