// A read-only MCP server on a transport of the MCP SDK: node server.mjs
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { createServer } from 'bidi-browser-mcp'

const { server, session } = createServer({ config: { readOnly: true } })
await server.connect(new StdioServerTransport())
process.stdin.on('end', () => session.close())
