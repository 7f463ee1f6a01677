// The one way in. Every answer says which document gave it, so that Rust can check its site before using it.

const documentId = crypto.getRandomValues(new Uint32Array(2)).join('.')

/**
 * @param {string | null} wanted The document that the call is for, or null for any.
 * @param {string} operation @param {string} args @param {unknown[]} nodes
 * @returns {unknown} JSON text, alone or ahead of nodes in an array; null in another document than the one wanted;
 *   false if the acting script is needed first.
 */
function enter(wanted, operation, args, ...nodes) {
  if (wanted !== null && wanted !== documentId) return null
  if (operation === 'act' && !operations.act) return false
  /** @param {object} outcome */
  const answer = (outcome) => JSON.stringify({
    document: documentId, url: document.URL, origin: window.origin, loadError: loadError(), secrets: secretValues(), ...outcome,
  })
  /** @param {unknown} value */
  const succeed = (value) => (value instanceof WithNodes ? [answer({ value: value.value }), ...value.nodes] : answer({ value }))
  /** @param {any} error */
  const fail = (error) => answer(error instanceof Refusal ? { refusal: error } : { crash: `${error}\n${error?.stack}` })
  try {
    const value = operations[operation](JSON.parse(args), ...nodes)
    return value instanceof Promise ? value.then(succeed, fail) : succeed(value)
  } catch (error) {
    return fail(error)
  }
}
