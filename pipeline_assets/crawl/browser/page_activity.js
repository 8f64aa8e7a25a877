// Runs before a page's own scripts, and records whether they have work still to come.
(() => {
  const QUIET_MS = 50
  // A timer that is further off would outlast the wait for an idle page too.
  const HORIZON_MS = 1000
  const {setTimeout, requestAnimationFrame} = window
  const now = performance.now.bind(performance)

  // When each callback is due, by its id. Timeouts and intervals share their ids.
  const timers = new Map(), frames = new Map(), idleCallbacks = new Map()
  let events = 0
  let hasHiddenWork = false
  const noteEvent = () => { events++ }

  // A proxy keeps the function's name and length, and still prints as native code.
  const intercept = (owner, name, apply) => { owner[name] = new Proxy(owner[name], {apply}) }

  function trackCallbacks(schedule, cancel, pending) {
    intercept(window, schedule, (native, self, [callback, ...rest]) => {
      if (typeof callback !== 'function') {
        hasHiddenWork = true
        return Reflect.apply(native, self, [callback, ...rest])
      }
      const dueAt = () => now() + (pending === timers && Number(rest[0]) || 0)
      const id = Reflect.apply(native, self, [function (...values) {
        noteEvent()
        if (schedule === 'setInterval') pending.set(id, dueAt())
        else pending.delete(id)
        return Reflect.apply(callback, this, values)
      }, ...rest])
      pending.set(id, dueAt())
      return id
    })
    intercept(window, cancel, (native, self, values) => {
      pending.delete(values[0])
      return Reflect.apply(native, self, values)
    })
  }
  trackCallbacks('setTimeout', 'clearTimeout', timers)
  trackCallbacks('setInterval', 'clearInterval', timers)
  trackCallbacks('requestAnimationFrame', 'cancelAnimationFrame', frames)
  trackCallbacks('requestIdleCallback', 'cancelIdleCallback', idleCallbacks)

  // React renders in slices that it chains with messages, and changes the page only at the end.
  intercept(MessagePort.prototype, 'postMessage', (native, self, values) => {
    noteEvent()
    return Reflect.apply(native, self, values)
  })
  addEventListener('message', noteEvent)
  addEventListener('load', noteEvent)
  new MutationObserver(noteEvent).observe(
    document, {subtree: true, childList: true, characterData: true, attributes: true})

  // These answer later, out of sight. The first use of one puts it back as it was.
  function watchUse(owner, names) {
    for (const name of names.split(' ')) {
      const original = Object.getOwnPropertyDescriptor(owner, name)
      if (!original?.configurable) continue
      const restore = () => {
        hasHiddenWork = true
        Object.defineProperty(owner, name, original)
      }
      Object.defineProperty(owner, name, {
        get() { restore(); return Reflect.get(owner, name, this) },
        set(value) { restore(); Reflect.set(owner, name, value, this) },
      })
    }
  }
  watchUse(window, 'Worker SharedWorker WebSocket WebSocketStream WebTransport RTCPeerConnection')
  watchUse(window, 'BroadcastChannel WebAssembly indexedDB caches cookieStore scheduler')
  watchUse(window, 'FileReader DecompressionStream createImageBitmap OfflineAudioContext')
  watchUse(Navigator.prototype, 'geolocation locks permissions serviceWorker storage')
  watchUse(Crypto.prototype, 'subtle')
  watchUse(Document.prototype, 'startViewTransition')
  watchUse(AbortSignal, 'timeout')
  watchUse(Atomics, 'waitAsync')

  const hasWork = () => hasHiddenWork
    || document.readyState !== 'complete'
    || window.length > 0
    || [timers, frames, idleCallbacks].some(
      pending => [...pending.values()].some(dueAt => dueAt < now() + HORIZON_MS))
    || document.getAnimations().some(animation => animation.playState === 'running')

  const pause = ms => new Promise(go => setTimeout(go, ms))
  // Observers of size and visibility are called only when a frame is drawn.
  const drawsFrame = () => Promise.race([
    new Promise(go => requestAnimationFrame(() => setTimeout(go, 0, true))), pause(5 * QUIET_MS)])

  // Watches for a moment. True if nothing happened, and nothing is due to.
  async function isSettled() {
    const before = events
    const [hasDrawn] = await Promise.all([drawsFrame(), pause(QUIET_MS)])
    return Boolean(hasDrawn) && events === before && !hasWork()
  }
  Object.defineProperty(window, Symbol.for('isSettled'), {value: isSettled})
})()
