// Prints a page as Markdown: node read.cjs URL
const { createSession } = require('bidi-browser-mcp')

async function main(url) {
  const session = createSession({ mode: 'launch', headless: true })
  const visit = await session.call('page', { action: 'navigate', url })
  const result = visit.ok ? await session.call('page', { action: 'content' }) : visit
  console.log(result.ok ? result.data.text : result.text)
  await session.close()
}

main(process.argv[2])
