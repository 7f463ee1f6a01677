// What the developer's tools need from a document: its web storage, its timings and its parser.

operations.isDocument = (_, node) => node === document

/** Parses source without running it. @param {string} source */
operations.parse = (source) => {
  /** @param {string} body */
  const fault = (body) => {
    try { Function(body) } catch (error) { return String(error) }
    return null
  }
  // No text that closes a bracket of ours parses inside both kinds.
  if (!fault(`return (${source}\n)`) && !fault(`return [${source}\n]`)) return 'expression'
  const error = fault(source)
  if (error) throw new Refusal('SCRIPT_ERROR', 'The script does not parse.', 'Correct it and call again.', error)
  return 'statements'
}

/**
 * Changes a storage area, and returns what it holds then.
 * @param {{ session: boolean, set: [string, string | null][] }} args A null value removes its item.
 */
operations.storage = ({ session, set }) => {
  try {
    const area = session ? sessionStorage : localStorage
    for (const [name, value] of set) {
      if (value === null) area.removeItem(name)
      else area.setItem(name, value)
    }
    const names = Array.from({ length: area.length }, (_, index) => area.key(index) ?? '')
    return names.toSorted().map((name) => ({ name, value: area.getItem(name) }))
  } catch (error) {
    throw new Refusal('VALUE_REJECTED', 'This page has no storage, or it is full.', 'Use a web page, and a smaller value.', String(error))
  }
}

/** Sets a cookie on a path of its own, so that no request carries it. @param {{ name: string, seconds: number }} args */
operations.markCookies = ({ name, seconds }) => {
  document.cookie = `${name}=; path=/${name}; max-age=${seconds}; samesite=strict`
  // Chromium answers a read only once it has stored the write.
  return document.cookie.length
}

operations.vitals = () => {
  /** @param {string} type @returns {any[] | undefined} */
  const entries = (type) => {
    if (!PerformanceObserver.supportedEntryTypes.includes(type)) return undefined
    const observer = new PerformanceObserver(() => {})
    observer.observe({ type, buffered: true })
    const found = [...observer.takeRecords()]
    observer.disconnect()
    return found
  }
  const [load] = entries('navigation') ?? []
  const inputs = [...entries('first-input') ?? [], ...entries('event')?.filter((event) => event.interactionId) ?? []]
  return {
    ttfb: load?.responseStart,
    fcp: entries('paint')?.find((paint) => paint.name === 'first-contentful-paint')?.startTime,
    lcp: entries('largest-contentful-paint')?.at(-1)?.startTime,
    load: load?.loadEventEnd || undefined,
    inp: inputs.length ? Math.max(...inputs.map((input) => input.duration)) : undefined,
    shifts: entries('layout-shift')?.filter((shift) => !shift.hadRecentInput).map((shift) => [shift.startTime, shift.value]),
  }
}
