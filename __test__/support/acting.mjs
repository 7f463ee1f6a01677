// Scenarios in which a page tells what happened to it: `say(text)` adds a paragraph, which shows in the action's reply.
import assert from 'node:assert/strict'
import { scenario } from './scenario.mjs'

export const SAY = `<script>say = (...words) => { document.body.appendChild(document.createElement('p')).textContent = words.join(' ') }</script>`

export const has = (text, ...parts) => parts.forEach((part) => assert.ok(text.includes(part), `no ${JSON.stringify(part)} in:\n${text}`))
export const lacks = (text, ...parts) => parts.forEach((part) => assert.ok(!text.includes(part), `${JSON.stringify(part)} in:\n${text}`))

/** A scenario whose lab also has `show(html)`, `act(action, args)`, `refuses(code, action, args)` and `look()`. */
export function actingScenario(title, define, options) {
  scenario(title, (lab) => define(Object.assign(lab, {
    show: (html, more) => lab.open(`<meta charset=utf-8>${SAY}<body>${html}`, more),
    act: (action, args) => lab.ok('interact', action, args),
    refuses: (code, action, args) => lab.fails(code, 'interact', action, args),
    look: () => lab.ok('page', 'snapshot'),
    /** Publishes an endpoint that answers after `ms`. */
    endpoint: (body, { ms = 0, status = 200, headers } = {}) =>
      lab.site.page((_, response) => setTimeout(() => response.writeHead(status, headers).end(body), ms)),
  })), options)
}
