// How far the document has loaded, and what its server answered.

/** How long a page that shows nothing yet is given to draw itself. */
const FIRST_CONTENT_MS = 1500

/** Whether the page is a script's empty shell, or says only that it is loading. */
function isShell() {
  const { body } = document
  if (!body || document.scripts.length === 0 || body.getElementsByTagName('*')[50]) return false
  if (!/^\s*((loading|please wait)[\s.…]*)?$/i.test(body.innerText)) return false
  return !body.querySelector('a, button, input, select, textarea, img, canvas, video, iframe, [role], [contenteditable], [draggable]')
    && ![...body.querySelectorAll('*')].some((element) => element.shadowRoot)
}

const firstContent = () => new Promise((resolve) => {
  const observer = new MutationObserver(() => isShell() || done())
  const timer = setTimeout(done, FIRST_CONTENT_MS)
  observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true })
  function done() {
    observer.disconnect()
    clearTimeout(timer)
    resolve(null)
  }
})

/** @type {Promise<unknown> | undefined} */
let drawing

const navigationTiming = () => /** @type {PerformanceNavigationTiming | undefined} */ (performance.getEntriesByType('navigation')[0])

/** Why the browser shows its own error page here, if it does. */
function loadError() {
  if (!/^(about:(net|cert)error|chrome-error:)/.test(document.URL)) return undefined
  const status = navigationTiming()?.responseStatus || /** @type {any} */ (document).getNetErrorInfo?.().responseStatus
  if (status >= 400) return `HTTP ${status}`
  return document.querySelector('.error-code')?.textContent || new URL(document.URL).searchParams.get('e') || 'no cause given'
}

/** Whether the page is only a hidden form that it sends when it has loaded, as between the sites of a single sign-on. */
const postsItself = () => document.forms.length === 1 && !!document.querySelector('body[onload*=submit], script') && !document.body?.getElementsByTagName('*')[20] &&
  document.forms[0].getAttribute('method')?.toLowerCase() === 'post' && !document.querySelector('a[href], button, select, textarea, input:not([type=hidden])')

/** Does nothing: its answer names the document. */
operations.identify = () => null

/** @param {'none' | 'domContentLoaded' | 'load'} wait */
operations.arrival = async (wait) => {
  // `interactive` is too soon: deferred and module scripts run after it.
  // Firefox 153's jitter makes 1 of the 0 that means "not yet", in about one load of a thousand.
  const { domInteractive = 0, domContentLoadedEventStart = 0 } = navigationTiming() ?? {}
  let parsed = document.readyState !== 'loading' && domContentLoadedEventStart >= Math.max(domInteractive, 2)
  const reached = () => wait === 'none' || document.readyState === 'complete' || (wait !== 'load' && parsed)
  while (!reached()) {
    const { type } = await new Promise((resolve) => {
      for (const name of ['DOMContentLoaded', 'readystatechange']) document.addEventListener(name, resolve, { once: true })
    })
    parsed ||= type === 'DOMContentLoaded'
    // The page's own listeners come first.
    if (reached()) await nextTask()
  }
  if (wait !== 'none' && isShell()) await (drawing ??= firstContent())
  const loads = /** @type {PerformanceResourceTiming[]} */ (performance.getEntriesByType('resource'))
  const failed = loads.filter((load) => load.responseStatus >= 400).map((load) => ({ url: load.name, status: load.responseStatus }))
  const refreshing = /^\s*0\s*[;,]/.test(document.querySelector('meta[http-equiv=refresh i]')?.getAttribute('content') ?? '') || postsItself()
  return { failed, refreshing, status: navigationTiming()?.responseStatus || null, pdf: document.contentType === 'application/pdf', hidden: document.hidden }
}
