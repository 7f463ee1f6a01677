import { edit } from 'ace-code'
import Choices from 'choices.js'

document.querySelector('main').insertAdjacentHTML('beforeend', `<div id=code style="height:100px"></div>
  <style>.choices__list--dropdown:not(.is-active) { display: none }</style><select><option>Paris<option>Rome</select>`)
const code = edit('code', { value: 'old' })
const select = document.querySelector('select')
const choices = new Choices(select)

// What each library's own model holds.
window.models = {
  Ace: () => code.getValue(),
  Choices: () => `${choices.getValue(true)} ${select.value}`,
}
