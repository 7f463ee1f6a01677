// What every WebDriver server must pass: geckodriver and ChromeDriver in the suite, and a Selenium Grid beside it.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { stall, status } from './broker.mjs'
import { until } from './lab.mjs'

export const ready = (origin, headers) => until('the WebDriver server', () => fetch(`${origin}/status`, { headers }).then(async (reply) => (await reply.json()).value.ready, () => false))

/** Borrows a browser, uploads a file in it, and checks that it goes back. `held()` counts the server's browsers. */
export async function borrowAndReturn(house, site, held) {
  const returned = () => until('the browser to be given back', async () => await held() === 0)
  const agent = await house.agent('borrower')
  const url = site.page('<input type=file aria-label=File onchange="this.files[0].text().then((text) => p.append(text))"><p id=p></p>')
  assert.match(await agent.ok('page', 'navigate', { url }), /a throwaway profile/)
  assert.equal(await held(), 1)
  fs.mkdirSync(path.join(house.home, 'files'), { recursive: true })
  fs.writeFileSync(path.join(house.home, 'files', 'note.txt'), 'sent from afar')
  await agent.ok('interact', 'upload', { text: 'File', files: [path.join(house.home, 'files', 'note.txt')] })
  await until('the upload', async () => /sent from afar/.test(await agent.ok('page', 'snapshot')))

  await agent.ok('page', 'navigate', { url: site.page("<p>in<script>document.cookie = 'login=kept'</script>") })
  await agent.ok('tabs', 'close')
  const cookie = site.page((request, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(`<p>${request.headers.cookie}`))
  assert.match(await agent.ok('page', 'navigate', { url: cookie }), /login=kept/)

  const { reply } = await stall(agent, site)
  process.kill((await status(house.home)).pid, 'SIGKILL')
  assert.match((await reply).text, /^CONNECTION_CLOSED: /)
  const shown = await agent.ok('page', 'navigate', { url }) + await agent.ok('browser', 'pool') + await agent.ok('browser', 'status')
  await until('the first browser to be given back', async () => await held() === 1)

  agent.child.killAll()
  await returned()
  return shown + agent.stderr
}
