// Pages that the benchmark makes for itself, the same on every run.
import fs from 'node:fs'
import path from 'node:path'
import { scratch } from '../support/lab.mjs'

const WORDS = `the of and to in that for with as on by from river market signal winter theory engine harbour council garden
  method station valley record pattern bridge season measure village library current northern ancient public careful
  formed carried reported opened followed described remained produced between during against several because`.split(/\s+/)

let seed = 1
const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit
const words = (count) => Array.from({ length: count }, () => WORDS[below(WORDS.length)]).join(' ')
export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join('')
const link = () => `<a href="/topic/${below(9999)}">${words(1 + below(3))}</a>`
const paragraph = () => `<p>${times(4, () => `${words(8 + below(12))} ${link()} <em>${words(2)}</em>.<sup><a href="#n">[${below(99)}]</a></sup> `)}</p>`
const table = () => `<table><tr>${times(4, () => `<th>${words(1)}`)}${times(6, () => `<tr><td>${link()}${times(3, () => `<td>${below(9999)}`)}`)}</table>`

const frame = (title, body) => `<!doctype html><meta charset=utf-8><title>${title}</title><link rel=icon href="data:,">
  <style>body { font: 16px/1.5 sans-serif; margin: 0 2em } nav li { display: inline } .grid { display: flex; flex-wrap: wrap } .card { width: 14em; margin: 1em }</style>
  <header><nav><ul>${times(20, () => `<li>${link()} `)}</ul></nav><form role=search><input aria-label=Search><button>Go</button></form></header>
  <main><h1>${title}</h1>${body}</main><footer>${times(30, () => `${link()} `)}</footer>`

/** An encyclopaedia article of about 110 elements a section, after `lead`. */
export const article = (sections, lead = '') =>
  frame('Article', lead + times(sections, () => `<section><h2>${words(3)}</h2>${times(4, paragraph)}${table()}</section>`))

const shop = () => frame('Shop', `<div class=grid>${times(200, () =>
  `<div class=card><div><h3>${link()}</h3></div><div><span>${words(12)}</span></div><div><b>€${below(500)}</b> <button>Add to basket</button></div></div>`)}</div>`)

const thread = (depth) => `<div class=comment style="margin-left:1em"><div>${link()} <span>${below(24)} hours ago</span></div><p>${words(40)}</p>
  <div><a href="#r">reply</a></div>${depth ? times(3, () => thread(depth - 1)) : ''}</div>`

/** A folder of pages in the shapes and sizes that agents meet. */
export function madePages() {
  const folder = scratch()
  const pages = { 'short-article': article(8), 'long-article': article(90), shop: shop(), thread: frame('Thread', times(5, () => thread(3))) }
  for (const [name, html] of Object.entries(pages)) fs.writeFileSync(path.join(folder, `${name}.html`), html)
  return folder
}
