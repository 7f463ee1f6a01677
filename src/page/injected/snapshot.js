// The page's text.

operations.snapshot = () => ({ url: document.URL, title: document.title, text: document.body?.innerText ?? '' })
