// What a tab shows, as one expression. It stands alone, so that listing tabs installs nothing in them.
JSON.stringify({
  url: document.URL,
  origin: window.origin,
  title: document.title.slice(0, 300).replace(/\p{Surrogate}/gu, '\uFFFD'),
  focused: document.hasFocus(),
  visible: !document.hidden,
})
