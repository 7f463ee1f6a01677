import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { createServer, createSession } from 'bidi-browser-mcp'

const session = createSession({ mode: 'launch', allowlist: ['example.com'] })
const list = await session.call('tabs', { action: 'list' })
if (list.ok) list.data.tabs[0].selected satisfies boolean
else list.error.code satisfies string
;(await session.call('ping')).data?.serverVersion satisfies string | undefined
await createServer().server.connect(new StdioServerTransport())

// @ts-expect-error: not a mode
createSession({ mode: 'fast' })
// @ts-expect-error: navigate needs a url
await session.call('page', { action: 'navigate' })
// @ts-expect-error: not an action of tabs
await session.call('tabs', { action: 'navigate' })
// @ts-expect-error: a list of tabs has no title
list.data?.title satisfies unknown
