// Fills in and sends the form of trip.html: node fill.mjs URL
import { createSession } from 'bidi-browser-mcp'

const session = createSession({ mode: 'launch', headless: true })
await session.call('page', { action: 'navigate', url: process.argv[2] })
const steps = [
  { action: 'fill', text: 'Full name', value: 'A. Traveller' },
  { action: 'check', text: 'I accept the terms' },
  { action: 'click', text: 'Send request' },
]
const result = await session.call('interact', { action: 'batch', steps }, { signal: AbortSignal.timeout(20_000) })
console.log(result.text)
await session.close()
