// Where the bridge differs from Firefox: by case and label, what the bridge gives, and why.
export default {
  'fragments and history': {
    events: {
      bridge: ['fragmentNavigated 1 /start#link', 'historyUpdated /pushed'],
      because: 'Firefox 153 sends no fragmentNavigated to a subscription that names the tab.',
    },
  },
  'a download': {
    'has a path': { bridge: false, because: "Chromium tells the path only to a client that takes over the browser's downloads." },
  },
  'a page from the back/forward cache': {
    events: {
      bridge: ['navigationStarted 1 /start', 'navigationCommitted 1 /start', 'domContentLoaded 1 /start', 'load 1 /start'],
      because: 'Firefox reports only the start. The bridge ends every navigation that it begins.',
    },
  },
  'closed shadow roots and stale nodes': {
    'after a reload': { bridge: 'no such node', because: "Firefox still resolves a past document's node while the process is the same." },
  },
  'input in frames': {
    '/near': { bridge: [['click 20 10'], 'k'], because: 'Firefox ignores the CSS transform of a same-site frame, and misses.' },
  },
}
