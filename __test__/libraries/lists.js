import { Virtualizer, elementScroll, observeElementOffset, observeElementRect } from '@tanstack/virtual-core'
import Sortable from 'sortablejs'

const lists = [...document.querySelectorAll('ul')]
const order = () => window.say('order', lists.map((list) => [...list.children].map((item) => item.textContent).join('')).join('/'))
for (const list of lists) Sortable.create(list, { group: 'all', animation: 150, forceFallback: list.className === 'pointer', onEnd: order })

const pane = document.querySelector('#pane')
let drawn
const rows = new Virtualizer({
  count: 10_000,
  estimateSize: () => 30,
  getScrollElement: () => pane,
  scrollToFn: elementScroll,
  observeElementRect,
  observeElementOffset,
  onChange() {
    // As in a framework, rows that stay are left alone when the scrolling ends.
    if (drawn === String(rows.getVirtualIndexes())) return
    drawn = String(rows.getVirtualIndexes())
    const row = ({ index, start }) => `<button style="position:absolute;top:${start}px" onclick="say('opened', ${index})">Row ${index}</button>`
    pane.innerHTML = `<div style="position:relative;height:${rows.getTotalSize()}px">${rows.getVirtualItems().map(row).join('')}</div>`
  },
})
rows['_willUpdate']()
