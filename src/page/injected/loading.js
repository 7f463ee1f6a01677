// How far the document has loaded, and what its server answered.

/** Resolves once the document is parsed or, with `fully`, loaded. @param {{ fully: boolean }} args */
operations.loaded = async ({ fully }) => {
  const reached = () => document.readyState === 'complete' || (!fully && document.readyState === 'interactive')
  while (!reached()) await new Promise((resolve) => document.addEventListener('readystatechange', resolve, { once: true }))
}

operations.arrival = () => {
  const timing = /** @type {PerformanceNavigationTiming | undefined} */ (performance.getEntriesByType('navigation')[0])
  return { status: timing?.responseStatus || null, pdf: document.contentType === 'application/pdf', hidden: document.hidden }
}
