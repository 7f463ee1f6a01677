// The same jobs for each product, over MCP stdio. A job ends when its outcome is in the text that the agent got, so a
// product that answers early pays for looking again.
import { setTimeout as sleep } from 'node:timers/promises'
import { getEncoding } from 'js-tiktoken'
import { Mcp } from './mcp.mjs'
import { mean, repeat, shell, sum } from './rig.mjs'

const encoding = getEncoding('o200k_base')
const tokens = (text) => encoding.encode(text, 'all').length

const FIELDS = ['Given name', 'Family name', 'Company', 'Street', 'City', 'Region', 'Postcode', 'Phone']
export const routes = {
  '/counter': shell(`<button onclick="out.textContent='Basket has '+(++window.n)+' items'">Add one</button><p id=out>Empty</p><script>n=0</script>`),
  '/form': shell(`<form onsubmit="event.preventDefault();fetch('/order',{method:'POST',body:[...new FormData(this).values()].join('|')}).then(r=>r.text()).then(t=>out.textContent=t)">
    ${FIELDS.map((label, index) => `<div><input name=f${index} aria-label="${label}"></div>`).join('')}<button>Place order</button></form><p id=out></p>`),
  '/order': async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString()
    await sleep(50)
    response.end(body === FIELDS.map((label) => `My ${label}`).join('|') ? 'Order accepted' : 'Order wrong')
  },
}

export async function measureProduct(product, browser, { other: origin }, pages, runs) {
  const connect = () => new Mcp(product.command(browser), product.env?.(browser))
  const start = await repeat(5, async () => {
    const begin = performance.now()
    const server = connect()
    const { instructions, tools } = await server.start()
    const ms = performance.now() - begin
    await server.stop()
    return { ms, tokens: tokens(instructions + JSON.stringify(tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })))) }
  })

  const server = connect()
  await server.start()
  let texts = []
  const call = async (request) => texts[texts.push(await server.call(...request)) - 1]
  const timed = async (job) => {
    texts = []
    const begin = performance.now()
    await job()
    return { ms: performance.now() - begin, calls: texts.length, tokens: sum(texts.map(tokens)) }
  }
  const visit = async (url) => {
    const text = await call(product.open(url))
    return product.openShowsPage ? text : call(product.look())
  }
  const refOf = (text, name) => text.split('\n').filter((line) => line.includes(name)).map((line) => product.ref.exec(line)?.[1]).find(Boolean)
  const lookUntil = async (text, wanted) => {
    for (let tries = 0; !text.includes(wanted); tries++) {
      if (tries === 100) throw new Error(`never saw "${wanted}" in: ${text.slice(0, 600)}`)
      text = await call(product.look())
    }
  }

  try {
    let page
    const first = await timed(async () => { page = await visit(`${origin}/counter`) })
    const button = refOf(page, 'Add one')
    const click = await repeat(runs, (index) => timed(async () => lookUntil(await call(product.click(button)), `Basket has ${index + 1} items`)))
    const screenshot = await repeat(runs, () => timed(() => call(product.screenshot())))
    const form = await repeat(runs, (index) => timed(async () => {
      const page = await visit(`${origin}/form?${index}`)
      let text
      for (const step of product.fillAndClick(FIELDS.map((label) => [refOf(page, label), `My ${label}`]), refOf(page, 'Place order'))) text = await call(step)
      await lookUntil(text, 'Order accepted')
    }))
    const [visits, wholes] = [[], []]
    for (const url of pages) {
      visits.push(await repeat(3, (index) => timed(() => visit(`${url}?${index}`))))
      if (product.lookAtAll) wholes.push(await repeat(3, () => timed(() => call(product.lookAtAll()))))
    }
    const over = (rows, key) => (rows.length > 0 ? mean(rows.map((row) => row[key])) : undefined)
    return {
      'click ms': click.ms, 'click tokens': click.tokens,
      'form ms': form.ms, 'form calls': form.calls, 'form tokens': form.tokens,
      'visit ms': over(visits, 'ms'), 'visit tokens': over(visits, 'tokens'),
      'whole page ms': over(wholes, 'ms'), 'whole page tokens': over(wholes, 'tokens'),
      'screenshot ms': screenshot.ms, 'definitions tokens': start.tokens,
      'start ms': start.ms, 'first call ms': first.ms, 'memory MB': server.memory(),
    }
  } finally {
    await server.stop()
  }
}
