import { createApp } from 'vue/dist/vue.esm-bundler.js'

createApp({
  data: () => ({ title: '', lazy: '', size: 'S', tags: [], count: 0 }),
  template: `<input aria-label="Title" v-model="title"><input aria-label="Lazy" v-model.lazy="lazy"><input aria-label="Count" type="number" v-model.number="count">
    <select aria-label="Size" v-model="size"><option>S</option><option>M</option></select>
    <label><input type="checkbox" value="new" v-model="tags">New</label>
    <p>state {{ [title, lazy, count + 1, size, tags].join('|') }}</p>`,
}).mount('main')
