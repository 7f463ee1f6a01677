// Runs an agent's script. Unlike the rest of this folder, this goes to the page's own realm, for one call.

/**
 * The engine's parser tells which form the source has, before any of it runs.
 * @param {string} source @param {Element} [element]
 * @returns {Promise<string | undefined>} The value as JSON.
 */
// oxlint-disable-next-line no-unused-vars
async function evaluate(source, element) {
  const AsyncFunction = /** @type {FunctionConstructor} */ ((async () => {}).constructor)
  /** @param {string} body */
  const compile = (body) => {
    try { return AsyncFunction('element', body) } catch { return null }
  }
  const expression = compile(`return (${source.trimEnd().replace(/;$/, '')}\n)`)
  // A static block admits neither `await` nor `return`, and without those the last statement has a value.
  const plain = !expression && compile(`class _ { static {${source}\n} }`)
  const run = expression ?? (plain ? Function('element', 'return eval(arguments[1])') : AsyncFunction('element', `{${source}\n}`))

  /** @param {any} item */
  const simple = (item) => {
    if (item === undefined) return '[undefined]'
    if (typeof item === 'function') return `[function ${item.name}]`.replace(' ]', ']')
    if (typeof item === 'bigint') return `${item}n`
    if (typeof item === 'symbol' || (typeof item === 'number' && !Number.isFinite(item))) return String(item)
    if (typeof item !== 'object' || item === null || Array.isArray(item)) return item
    if (item.window === item) return '[window]'
    const kind = Object.prototype.toString.call(item).slice(8, -1)
    if (kind === 'Object') return item
    if (kind === 'RegExp') return String(item)
    if (/Error$|Exception$/.test(kind)) return item.name ? String(item) : `${kind}: ${item.message}`
    if (item.nodeType === 1) {
      const attributes = [...item.attributes].map(({ name, value: text }) => ` ${name}=${JSON.stringify(text.slice(0, 200))}`)
      const text = item.textContent.trim().replace(/\s+/g, ' ')
      return `<${item.localName}${attributes.join('')}>${text.slice(0, 80)}${text.length > 80 ? '…' : ''}`
    }
    if (item.nodeType) return item.nodeValue ?? item.nodeName
    if (kind === 'Map' && [...item.keys()].every((key) => typeof key === 'string')) return Object.fromEntries(item)
    if (item[Symbol.iterator]) return [...item]
    // The browser's own objects keep their fields on their prototypes.
    const fields = []
    for (const key in item) if (typeof item[key] !== 'function') fields.push([key, item[key]])
    return fields.length ? Object.fromEntries(fields) : `[${kind}]`
  }
  /** @type {{ item: unknown, shown: unknown }[]} */
  const around = []
  let room = 8_000_000
  /** @param {unknown} whole */
  const json = (whole) => JSON.stringify(whole, function (key, item) {
    while (around.length && around.at(-1)?.shown !== this) around.pop()
    if (around.some((outer) => outer.item === item)) return '[circular]'
    const shown = around.length < 50 ? simple(item) : '[too deep]'
    room -= key.length + 2 + (typeof shown === 'string' ? shown.length : 0)
    if (room < 0) throw new RangeError('The script ran, but its value is over 8,000,000 characters. Return a part of it.')
    if (typeof shown === 'object' && shown !== null) around.push({ item, shown })
    return shown
  })

  let value
  try {
    value = await run(element, source)
    // Only a function that is the whole source is called: `app.logout` just names one.
    if (typeof value === 'function' && !source.replace(String(value), '').replace(/\/\/.*|\/\*[^]*?\*\/|[\s();]/g, '')) {
      value = await value(element)
    }
  } catch (/** @type {any} */ error) {
    // Firefox reports no stack for a rejection. The frames of this function and of the source have no file.
    const frames = String(error?.stack).split('\n').map((frame) => /^(?: +at (?:(.*) \()?|(.*)@)(\w+:\/\/\S+:\d+:\d+)\)?$/.exec(frame) ?? [])
    const stack = frames.filter(([, name, alias, place]) => place && !/\beval(uate)?\b|^$/.test(name ?? alias ?? '.'))
    // An error that Firefox itself raises, as from `fetch`, has an empty stack.
    const shown = error?.stack || typeof error !== 'object' ? String(error) : simple(error)
    const thrown = typeof shown === 'string' ? shown : json(error)
    throw [thrown, ...stack.slice(0, 8).map(([, name, alias, place]) => `  at ${name ?? alias ?? ''} ${place}`)].join('\n')
  }
  return value === undefined ? undefined : json(value)
}
