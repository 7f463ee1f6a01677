// Whether the page is still at work on what an action set off.

const BUSY = '[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:not([value])'
const SHOWS_OR_HIDES = /^(opacity|visibility|transform|translate|scale|clipPath|gridTemplateRows|(max)?(height|width))$/i
/** A call that ends early never says so, and its observer must not stay. */
const OBSERVER_LIFE = 60_000

/** @type {Set<Element>} What has turned busy during this call. */
const busy = new Set()
let callBegan = 0
let stirred = false
let firstAddress = ''
/** @type {{ shown: string, fields: Set<Element> } | undefined} What a batch had changed before its last step. */
let earlier
/** How far down the page was before the input, if any was sent, and at the last look. */
let [scrollBefore, scrollSeen] = [NaN, NaN]
/** Whether what this call scrolled has become longer since, as a feed does. */
let hasGrown = () => false
/** @type {Promise<unknown>} Resolves at the first mutation since the last look. */
let stirring = Promise.resolve()

const busyObserver = new MutationObserver((records) => {
  if (performance.now() > callBegan + OBSERVER_LIFE) return busyObserver.disconnect()
  for (const record of records.slice(0, 2000)) {
    for (const node of record.type === 'attributes' ? [record.target] : record.addedNodes) {
      const element = /** @type {Element} */ (node)
      const found = node.nodeType === 1 && (element.matches(BUSY) ? element : record.type === 'childList' && element.querySelector(BUSY))
      if (found && busy.size < 100) busy.add(found)
    }
  }
})

/** @type {Set<EventTarget>} The fields that have failed validation since the last look. */
const invalid = new Set()
window.addEventListener('invalid', (event) => invalid.add(event.composedPath()[0]), { capture: true })

/** The field at which the browser has stopped a form, and which it has focused to show its message. */
function blocker() {
  const field = focusedElement()
  const flaw = field && invalid.has(field) && flawOf(field)
  invalid.clear()
  return flaw ? [numberOf(field), flaw] : null
}

function listenForStir() {
  stirred = false
  stirring = nextMutation().then(() => (stirred = true))
}

function beginObserving() {
  callBegan = performance.now()
  firstAddress = document.URL
  earlier = undefined
  scrollBefore = scrollSeen = NaN
  hasGrown = () => false
  busy.clear()
  invalid.clear()
  busyObserver.observe(document, { subtree: true, childList: true, attributeFilter: ['aria-busy'] })
  listenForStir()
}

/** Where nothing has mutated, only the fields that were set can differ, which spares a walk. */
function changesSoFar() {
  const known = recall()
  const fields = new Set(known.alteredFields().map(([field]) => field))
  return { fields, shown: known.mutated ? difference(fields) : '' }
}

/** From here on, scrolling is the page's doing and not ours. */
function markScroll() {
  scrollBefore = scrollSeen = scrollY
}

steps.markScroll = markScroll

/** Whether an animation of this call is bringing text in or taking it away. @param {Animation} animation */
function isUnveiling(animation) {
  const effect = /** @type {KeyframeEffect} */ (animation.effect)
  const { target } = effect
  if (!target || effect.pseudoElement || !willEnd(animation) || Number(animation.startTime ?? callBegan) < callBegan - 20) return false
  const own = guard && holds(controlAround(guard.element) ?? guard.element, target)
  return !own && !!target.textContent?.trim() && effect.getKeyframes().some((frame) => Object.keys(frame).some((key) => SHOWS_OR_HIDES.test(key)))
}

/** Lets the page finish a burst of work, then says how it stands. */
steps.look = async () => {
  let moved = false
  for (let turn = 0; turn < 4; turn++) {
    moved ||= stirred
    listenForStir()
    await nextTurn()
    if (!stirred) break
  }
  const gliding = Math.abs(scrollY - scrollSeen) > 0
  if (gliding) scrollSeen = scrollY
  const spoiled = spoiledOnLeaving()
  return {
    spoiled: spoiled && numberOf(spoiled.field),
    blocker: blocker(),
    address: document.URL === firstAddress ? null : document.URL,
    scrolled: Math.abs(scrollY - scrollBefore) > 50,
    grown: hasGrown(),
    stirred: moved || stirred,
    changed: difference(earlier?.fields) !== (earlier?.shown ?? ''),
    busy: [...busy].some((element) => element.isConnected && element.matches(BUSY) && isRendered(element)),
    animating: gliding || document.getAnimations().some(isUnveiling),
    throttled: document.hidden,
  }
}

steps.stir = () => new Promise((resolve) => {
  const ending = new AbortController()
  const wake = () => resolve(ending.abort())
  overhear(['scroll', 'hashchange'], ending.signal, wake)
  void stirring.then(wake)
})

let timerRan = true

/**
 * Whether a dialog holds the page although scripts from outside still run, as in Firefox: an event is in the middle of
 * its dispatch, or the timer from the last asking has not run.
 */
steps.held = () => {
  const stuck = !!window.event || (!timerRan && !document.hidden && !scriptless)
  timerRan = false
  setTimeout(() => (timerRan = true))
  return stuck
}
