// How far the document has loaded, and what its server answered.

/** Resolves once the document is parsed or, with `fully`, loaded. @param {{ fully: boolean }} args */
operations.loaded = async ({ fully }) => {
  const reached = () => document.readyState === 'complete' || (!fully && document.readyState === 'interactive')
  while (!reached()) await new Promise((resolve) => document.addEventListener('readystatechange', resolve, { once: true }))
}

operations.arrival = () => {
  const timing = /** @type {PerformanceNavigationTiming | undefined} */ (performance.getEntriesByType('navigation')[0])
  const loads = /** @type {PerformanceResourceTiming[]} */ (performance.getEntriesByType('resource'))
  const failed = loads.filter((load) => load.responseStatus >= 400).map((load) => ({ url: load.name, status: load.responseStatus }))
  return { failed, status: timing?.responseStatus || null, pdf: document.contentType === 'application/pdf', hidden: document.hidden }
}
