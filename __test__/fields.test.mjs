// Values, keys and files: each is read back, and none is echoed.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { actingScenario, has, lacks } from './support/acting.mjs'
import { uid } from './support/agent.mjs'
import { gate } from './support/cues.mjs'
import { scratch } from './support/lab.mjs'

const files = scratch()
fs.writeFileSync(path.join(files, 'a.txt'), 'first file')
fs.writeFileSync(path.join(files, 'b é.txt'), 'x'.repeat(4_000_000))

actingScenario('fields', (lab) => {
  const { show, act, refuses, look } = lab

  test('fill replaces, clears and commits with trusted events, and echoes nothing', async () => {
    const page = await show(`<input aria-label=Name value=old oninput="say('input', this.value.length, event.isTrusted)" onchange="say('change', ++n)" onblur="say('left')">
      <label>Notes * <textarea oninput="say('lines', this.value.split('\\n').length, this.value.length)"></textarea></label><script>n = 0</script>`)
    const filled = await act('fill', { text: 'Name', value: 'Zoë 🎉' })
    has(filled, `filled ${uid(page, 'Name')}`, 'input 6 true', 'change 1')
    lacks(filled, 'Zoë', 'left', 'no change')
    has(await act('fill', { text: 'Name', value: '' }), 'input 0', 'change 2')
    const long = await act('fill', { text: 'Notes', value: `${'a'.repeat(9_997)}\r\nbc` })
    has(long, 'lines 2 10000', 'left')
    lacks(long, 'change 3')
    has(await act('clear', { text: 'Notes' }), 'cleared', 'lines 1 0')
  })

  test('a value that is not kept is an error that says how, without the text', async () => {
    await show(`<input id=short maxlength=5><input id=digits oninput="this.value = this.value.replace(/\\D/g, '')"><input id=number type=number value=3>
      <input id=late oninput="setTimeout(() => { this.value = '' })"><input id=none onbeforeinput="return false">`)
    const cut = await refuses('VALUE_REJECTED', 'fill', { selector: '#short', value: 'abcdefghi' })
    has(cut, 'first 5 of 9', 'maxlength 5')
    lacks(cut, 'abcde')
    for (const value of ['a1b2', '1.5', '-5']) await refuses('VALUE_REJECTED', 'fill', { selector: '#digits', value })
    has(await refuses('VALUE_REJECTED', 'fill', { selector: '#number', value: 'many' }), 'left as it is')
    await refuses('VALUE_REJECTED', 'fill', { selector: '#late', value: 'gone' })
    has(await refuses('VALUE_REJECTED', 'fill', { selector: '#none', value: 'gone' }), 'empty')
    await refuses('VALUE_REJECTED', 'type', { selector: '#short', value: 'x' })
  })

  test('a value that the page changes when its field is left is told, and a batch does not submit it', async () => {
    const page = await show(`<input aria-label=Seats onblur="this.value = Math.min(this.value, 9)"><button onclick="say('booked')">Book</button>`)
    const fill = { action: 'fill', text: 'Seats', value: '50' }
    lacks(await refuses('VALUE_REJECTED', 'batch', { steps: [fill, { action: 'click', text: 'Book' }] }), 'booked')
    await act('fill', fill)
    has(await act('press', { value: 'Tab' }), `changed the value of ${uid(page, 'Seats')}`, `focus: ${uid(page, 'Book')} button`)
    has(await act('batch', { steps: [{ ...fill, value: '5' }, { action: 'click', text: 'Book' }] }), 'booked')
  })

  test('a batch does not submit a value that a press outside its field changes, or a framework a moment after', async () => {
    await show(`<form onsubmit="say('booked'); return false"><input id=day aria-label=Day><input aria-label=Seats onblur="queueMicrotask(() => { this.value = 9 })"><button>Book</button></form>
      <script>onmousedown = () => { day.value = '' }</script>`)
    for (const text of ['Day', 'Seats']) {
      lacks(await refuses('VALUE_REJECTED', 'batch', { steps: [{ action: 'fill', text, value: '50' }, { action: 'click', text: 'Book' }] }), 'booked')
    }
  })

  test('a password must be kept exactly, a code may spread over boxes, and a listener for keys hears of a fill', async () => {
    await show(`<input type=password oninput="this.value = this.value.toLowerCase()"><input id=search onkeyup="say('searching', this.value.length)">
      <p id=boxes oninput="[...event.target.value].forEach((digit, index) => { boxes.children[index].value = digit })"><input id=first><input><input></p>`)
    await refuses('VALUE_REJECTED', 'fill', { selector: '[type=password]', value: 'Correct' })
    has(await act('fill', { selector: '#search', value: 'tea' }), 'searching 3')
    has(await act('fill', { selector: '#first', value: '123' }), 'filled')
  })

  test('a value that is only reformatted, or is invalid, is a success that says so', async () => {
    await show(`<input id=upper oninput="this.value = this.value.toUpperCase()"><input id=mail type=email>
      <input id=money onchange="this.value = '$' + Number(this.value).toLocaleString('en', { minimumFractionDigits: 2 })">
      <input id=keys onbeforeinput="return !!window.down" onkeydown="down = true" onkeyup="down = false">`)
    has(await act('fill', { selector: '#upper', value: 'ab12' }), 'reformatted')
    has(await act('fill', { selector: '#money', value: '1234.5' }), 'reformatted')
    has(await act('fill', { selector: '#mail', value: 'nobody' }), 'invalid: the wrong format')
    lacks(await act('fill', { selector: '#keys', value: 'by key' }), 'reformatted')
  })

  test('a mask that keeps its own amount gets keys, and what a mask makes of a date or a phone number is judged', async () => {
    await show(`<input id=amount value=$100 onkeydown="cents = event.key === 'Backspace' ? '' : cents + event.key; this.value = '$' + cents; return false" onchange="say('changed')">
      <input id=date oninput="this.value = this.value.replace(/\\D/g, '').replace(/^(..)(..)(....)$/, '$1/$2/$3')">
      <input id=phone type=tel oninput="this.value = this.value.replace('+44', '')"><button onclick="say('pay', cents, '.')">Pay</button>
      <input id=astray onkeydown="other.focus()" onbeforeinput="return false"><input id=other><script>cents = '100'</script>`)
    await act('fill', { selector: '#amount', value: '250' })
    has(await act('click', { text: 'Pay' }), 'pay 250 .')
    await refuses('VALUE_REJECTED', 'fill', { selector: '#date', value: '2027-03-25' })
    has(await act('fill', { selector: '#date', value: '25.03.2027' }), 'reformatted')
    has(await act('fill', { selector: '#phone', value: '+442079460958' }), 'without its country code')
    has(await refuses('VALUE_REJECTED', 'fill', { selector: '#astray', value: 'lost' }), 'it is empty')
  })

  test('a value that is overwritten after its reply is told, and one that is lost on leaving holds a submit back once', async () => {
    const lookup = gate(lab.site)
    await show(`<form onsubmit="say('sent'); return false"><input id=city aria-label=City><input aria-label=Seats onblur="this.value = 9"><button>Send</button></form>
      <script>fetch('${lookup.url}').then(() => { city.value = 'Oslo'; fetch('${lookup.url}') })</script>`)
    await act('fill', { text: 'City', value: 'Rome' })
    await lookup.open()
    await lookup.open()
    assert.match(await act('fill', { text: 'Seats', value: '50' }), /earlier: ~ e\d+ textbox "City" filled changed/)
    lacks(await refuses('VALUE_REJECTED', 'click', { text: 'Send' }), 'sent')
    has(await act('click', { text: 'Send' }), 'sent')
  })

  test('type follows a field that is drawn anew, and says when it pressed Enter; clear does not claim to drop a choice', async () => {
    await show(`<p id=box oninput="const { value } = event.target; box.innerHTML = '<input aria-label=Filter>'; box.firstChild.focus(); box.firstChild.value = value"><input aria-label=Filter></p>
      <textarea aria-label=Chat></textarea><span id=chip>Guinea</span><input role=combobox aria-label=Land onkeydown="chip.remove()">`)
    await act('type', { text: 'Filter', value: 'tea' })
    has(await act('type', { text: 'Chat', value: 'a\nb' }), 'Enter was pressed')
    has(await act('clear', { text: 'Land' }), 'pressed Backspace', '- Guinea')
  })

  test('check reaches a box under its own label, and reads a switch that keeps its state in ARIA', async () => {
    const under = 'style="position:absolute;opacity:0;z-index:-1"'
    await show(`<p><input type=checkbox id=agree ${under}><label onclick="agree.click()">Agree</label></p>
      <label><input type=radio ${under}><span style="cursor:pointer;display:inline-block;padding:9px">Beta</span></label>
      <input type=checkbox role=switch aria-label=Alerts aria-checked=false onclick="this.ariaChecked = this.ariaChecked === 'false'; return false">`)
    for (const text of ['Agree', 'Beta', 'Alerts']) assert.match(await act('check', { text }), new RegExp(`"${text}"\\?? checked`))
  })

  test('a field that a person could not fill is refused and left alone', async () => {
    await show(`<input id=fixed readonly value=kept><fieldset disabled><input id=off></fieldset><input id=file type=file><p>Words</p><input id=hidden hidden>
      <div style="position:relative"><input id=under><div style="position:absolute;inset:0">Locked</div></div>
      <input id=wakes readonly onfocus="this.readOnly = false"><button onclick="say(fixed.value, under.value.length)">Tell</button>`)
    const causes = { '#fixed': 'read-only', '#off': 'disabled', '#file': 'interact.upload', p: 'not a field', '#hidden': 'not visible', '#under': 'Locked' }
    for (const [selector, cause] of Object.entries(causes)) has(await refuses('NOT_INTERACTABLE', 'fill', { selector, value: 'x' }), cause)
    await act('fill', { selector: '#wakes', value: 'x' })
    has(await act('click', { text: 'Tell' }), 'kept 0')
  })

  test('dates, times, ranges and colours are set, or refused with their format', async () => {
    const values = { date: '2027-03-09', time: '08:05', 'datetime-local': '2027-03-09T08:05', range: '40', color: '#ff0000' }
    await show(Object.keys(values).map((type) => `<input type=${type} step=${type === 'range' ? 10 : 'any'} onchange="say('is', this.value)">`).join(''))
    for (const [type, value] of Object.entries(values)) has(await act('fill', { selector: `[type=${type}]`, value }), `is ${value}`)
    has(await act('fill', { selector: '[type=color]', value: 'navy' }), 'is #000080')
    has(await refuses('VALUE_REJECTED', 'fill', { selector: '[type=date]', value: '9 March' }), '2027-01-31')
    has(await refuses('VALUE_REJECTED', 'fill', { selector: '[type=range]', value: '45' }), 'steps of 10')
    await refuses('VALUE_REJECTED', 'fill', { selector: '[type=color]', value: 'nope' })
  })

  test('a select takes a label or a value with one trusted change, and lists its options otherwise', async () => {
    await show(`<select aria-label=State onchange="say('now', this.value, event.isTrusted)"><option value=AL>Alabama<option value=AK disabled>Alaska<option value=CA>California<option value=NY>New York</select>
      <select aria-label=Toppings multiple onchange="say('with', [...this.selectedOptions].map((it) => it.index))"><option>Ham<option>Salt, coarse<option>Egg</select>`)
    assert.deepEqual((await act('select', { text: 'State', value: 'new york' })).match(/now .*/g), [`now NY ${process.platform !== 'darwin'}`])
    has(await act('fill', { text: 'State', value: 'CA' }), 'now CA')
    has(await act('select', { text: 'State', value: 'Alabama' }), 'now AL')
    has(await refuses('VALUE_REJECTED', 'select', { text: 'State', value: 'Ohio' }), '"California"')
    has(await refuses('NOT_INTERACTABLE', 'select', { text: 'State', value: 'Alaska' }), 'disabled')
    has(await refuses('NOT_INTERACTABLE', 'click', { text: 'State' }), 'interact.select')
    has(await act('select', { text: 'Toppings', value: 'Ham, Egg' }), 'with 0,2')
    has(await act('select', { text: 'Toppings', value: ['Salt, coarse', 'Egg'] }), 'with 1,2')
  })

  test('check reads the real state, and is idempotent', async () => {
    await show(`<label><input type=checkbox style="position:absolute;left:-9999px" onchange="say('terms', this.checked)">I accept <a href=/away>the very long terms of use</a></label>
      <div role=checkbox aria-checked=false onclick="setTimeout(() => { this.ariaChecked = this.ariaChecked !== 'true' }, 60)">News</div>
      <input type=checkbox aria-label=Stuck onclick="return false">
      <fieldset><legend>Size</legend><label><input type=radio name=s checked>Small</label><label><input type=radio name=s onchange="say('large')">Large</label></fieldset>`)
    has(await act('check', { selector: 'label [type=checkbox]' }), 'terms true')
    has(await act('check', { selector: 'label [type=checkbox]' }), 'already')
    has(await act('check', { selector: 'label [type=checkbox]', checked: false }), 'unchecked', 'terms false')
    assert.match(await act('fill', { text: 'News', value: 'true' }), /checkbox "News" checked/)
    await refuses('VALUE_REJECTED', 'check', { text: 'Stuck' })
    await refuses('INVALID_ARGUMENT', 'check', { text: 'Small', checked: false })
    has(await act('select', { selector: 'fieldset', value: 'Large' }), 'large')
  })

  test('a combobox is typed into and picked from in one call', async () => {
    const cities = lab.endpoint('Lisbon (LIS),Lima (LIM),London City,London Luton', { ms: 100 })
    await show(`<input role=combobox aria-label=To aria-controls=list id=to><ul id=list role=listbox></ul><script>
      to.onkeyup = () => { clearTimeout(to.timer); to.timer = setTimeout(async () => {
        const all = (await (await fetch('${cities}')).text()).split(',')
        list.innerHTML = all.filter((city) => city.startsWith(to.value)).map((city) => '<li role=option>' + city).join('')
      }, 150) }
      list.onclick = ({ target }) => { say('picked', to.value = target.textContent); list.innerHTML = '' }</script>`)
    has(await act('fill', { text: 'To', value: 'Lisbon' }), 'selected', 'picked Lisbon (LIS)')
    has(await act('fill', { text: 'To', value: 'London' }), 'no option was picked', 'option "London Luton"')
    has(await refuses('AMBIGUOUS_TARGET', 'select', { text: 'To', value: 'Li' }), 'Lima')
    await refuses('VALUE_REJECTED', 'select', { text: 'To', value: 'Oslo' })
  })

  test('an option is found behind a search input, in a virtual list with no roles, and not guessed among namesakes', async () => {
    await show(`<span role=combobox><input id=filter type=search placeholder=Filter aria-autocomplete=list aria-controls=skills oninput="skills.hidden = false"></span>
      <p id=skills hidden><span role=option onclick="filter.value = ''; skills.hidden = true; filter.before('Java')">Java</span></p>
      <div onmousedown="list.hidden = false; draw()"><span><input id=plan role=combobox aria-controls=spoken readonly style="opacity:0;width:1px"></span><span id=shown>None</span></div>
      <div id=list hidden><div id=spoken role=listbox style="width:0;height:0;overflow:hidden"><div role=option>0</div></div>
        <div id=pane onscroll="draw()" style="height:90px;overflow:hidden"><div id=rows style="height:900px;box-sizing:border-box" onclick="shown.textContent = event.target.title; list.hidden = true"></div></div></div>
      <select><optgroup label=Scotland><option value=uk>Perth<optgroup label=Australia><option value=au>Perth</select>
      <script>function draw() {
        const first = Math.floor(pane.scrollTop / 30)
        rows.style.paddingTop = first * 30 + 'px'
        rows.innerHTML = [0, 1, 2, 3].map((it) => '<div style="height:30px" title="Plan ' + (first + it) + '">Plan ' + (first + it) + '</div>').join('')
      }</script>`)
    has(await act('fill', { selector: '#filter', value: 'Java' }), 'selected')
    for (const value of ['Plan 8', 'Plan 2']) has(await act('select', { selector: '#plan', value }), 'selected', value)
    has(await refuses('AMBIGUOUS_TARGET', 'select', { selector: 'select', value: 'Perth' }), '"au" Australia')
  })

  test('an editor that is the body of a frame has its text replaced', async () => {
    await show(`<input autofocus><iframe srcdoc="<body contenteditable aria-label=Mail><p>Old text"></iframe><button onclick="say('is', frames[0].document.body.textContent, '.')">Tell</button>`, { wait: 'load' })
    await act('fill', { text: 'Mail', value: 'New' })
    has(await act('click', { text: 'Tell' }), 'is New .')
  })

  test('with no target, type goes in at the caret, also through the hidden field of a terminal', async () => {
    await show(`<input aria-label=Name value=abc oninput="say('now', this.value, '.')"><input aria-label=Count type=number value=10 oninput="say('now', this.value, '.')">
      <div>$ <textarea aria-label=Terminal style="opacity:0;position:absolute" onkeydown="event.key.length === 1 && say('key', event.key); return false"></textarea></div>`)
    const typed = (text, key) => act('batch', { steps: [{ action: 'press', text, value: key }, { action: 'type', value: '5' }] })
    has(await typed('Name', 'Home'), 'now 5abc .')
    for (const text of ['Name', 'Count']) has(await typed(text, 'ControlOrMeta+a'), 'now 5 .')
    has(await act('type', { text: 'Terminal', value: 'ls' }), 'not read back', 'key l', 'key s')
    has(await refuses('NOT_INTERACTABLE', 'fill', { text: 'Terminal', value: 'ls' }), 'interact.type')
  })

  test('a plain editor and a custom slider are filled and read back', async () => {
    await show(`<div contenteditable aria-label=Body id=body></div><button onclick="say(JSON.stringify(body.innerText.trim().replace(/\\s/g, '_')))">Tell</button>
      <div role=slider aria-label=Volume tabindex=0 aria-valuenow=10 onkeydown="this.ariaValueNow -= event.key === 'ArrowUp' ? -5 : 5">Volume</div>`)
    await act('fill', { text: 'Body', value: 'first' })
    await act('fill', { text: 'Body', value: '<b>one</b>\ntwo' })
    await act('type', { text: 'Body', value: ' more' })
    has(await act('click', { text: 'Tell' }), '<b>one</b>_two_more')
    has(await act('fill', { text: 'Volume', value: '45' }), '= 45')
    await refuses('VALUE_REJECTED', 'fill', { text: 'Volume', value: '47' })
  })

  test('type appends exact text key by key, and keys submit and select', async () => {
    await show(`<form onsubmit="say('sent', q.value, keys); return false"><input id=q aria-label=Query value="x" onkeydown="keys++"></form>
      <input aria-label=Mail type=email value=a@b oninput="say('mail', this.value)"><script>keys = 0</script>`)
    await act('type', { text: 'Query', value: 'a.b\'c#dÉ' })
    has(await act('press', { value: 'Enter' }), 'sent xa.b\'c#dÉ 9')
    await act('press', { value: 'ControlOrMeta+A' })
    await act('press', { value: 'Backspace' })
    has(await act('type', { text: 'Query', value: 'y'.repeat(5000), submit: true }), 'then Enter', 'yyyy')
    has(await act('fill', { text: 'Query', value: 'z', submit: true }), 'sent z ')
    has(await act('type', { text: 'Query', value: '!\t' }), 'typed into')
    has(await act('type', { text: 'Mail', value: '.c' }), 'mail a@b.c')
    has(await refuses('INVALID_ARGUMENT', 'press', { value: 'Control+Nope' }), 'Control+a')
  })

  test('the clipboard stays the person\'s', async () => {
    await show('<input aria-label=Note onpaste="say(\'pasted\')">')
    for (const value of ['Control+v', 'Meta+Shift+V', 'Shift+Insert', 'Control+c']) await refuses('NOT_PERMITTED', 'press', { text: 'Note', value })
    lacks(await look(), 'pasted')
  })

  test('a secret goes in at once and is masked, and a row of code boxes is filled', async () => {
    await show(`<input type=password aria-label=Password oninput="say('saw', this.value); console.error(this.value)">
      <div id=code oninput="event.target.nextElementSibling?.focus(); if (!event.target.nextElementSibling) say('sum', [...code.children].reduce((sum, box) => sum + +box.value, 0))">${'<input maxlength=1>'.repeat(4)}</div>`)
    for (const action of ['type', 'fill']) {
      const reply = await act(action, { text: 'Password', value: `hunter2-${action}` })
      has(reply, 'saw •••')
      lacks(reply, 'hun')
    }
    has(await act('fill', { selector: '#code :first-child', value: '1234' }), 'sum 10')
  })

  test('files reach a hidden input, a picker button and a drop zone', async () => {
    // The page says that it is busy, for reading a file takes as long as the machine needs.
    await show(`<script>tell = async (list) => {
        document.body.ariaBusy = true
        say('got', await Promise.all([...list].map(async (file) => [file.name, file.size, file.type, (await file.text()).slice(0, 5)].join(' '))))
        document.body.ariaBusy = false
      }</script>
      <label>Photos <input type=file multiple hidden onchange="tell(this.files); this.value = ''"></label>
      <input type=file id=one hidden onchange="tell(this.files)"><button onclick="one.click()">Attach</button>
      <button onclick="const input = document.createElement('input'); input.type = 'file'; input.onchange = () => tell(input.files); input.click()">Import</button>
      <p ondragover="return false" ondrop="tell(event.dataTransfer.files); return false">Drop here</p><p>Nothing</p>`)
    const first = 'a.txt 10 text/plain first'
    has(await act('upload', { text: 'Photos', files: ['a.txt', path.join(files, 'b é.txt')] }), `got ${first},b é.txt 4000000`)
    for (const text of ['Attach', 'Import', 'Drop here']) has(await act('upload', { text, files: ['a.txt'] }), `got ${first}`)
    has(await refuses('VALUE_REJECTED', 'upload', { selector: '#one', files: ['a.txt', 'b é.txt'] }), 'one file')
    await refuses('NOT_INTERACTABLE', 'upload', { text: 'Nothing', files: ['a.txt'] })
    await refuses('NOT_PERMITTED', 'upload', { text: 'Attach', files: [import.meta.filename] })
    has(await act('click', { text: 'Attach' }), 'interact.upload')
  })

  test('each fill is one change, also once its field is left', async () => {
    const page = await show(`<p id=out>Changed:</p><div onchange="out.textContent += ' ' + event.target.ariaLabel">
      <input aria-label=One><input aria-label=Two value=old><textarea aria-label=Three></textarea></div><button onclick="out.textContent += '.'">End</button>`)
    const fills = Object.entries({ One: 'a', Two: '', Three: 'c' }).map(([name, value]) => ({ action: 'fill', uid: uid(page, name), value }))
    has(await act('batch', { steps: [...fills, { action: 'click', uid: uid(page, 'End') }] }), 'Changed: One Two Three.')
  })

  test('a row of fills outlasts a lookup that its first one sets off, and ends at a dialog', async () => {
    const form = async (onZip, onCity) => {
      const page = await show(`<input aria-label=Zip onchange="${onZip}"><input id=city aria-label=City onchange="${onCity}"><input id=street aria-label=Street>
        <button onclick="say('sent', city.value, street.value)">Send</button>`)
      const fills = Object.entries({ Zip: '1000', City: 'Porto', Street: 'Rua' }).map(([name, value]) => ({ action: 'fill', uid: uid(page, name), value }))
      return { steps: [...fills, { action: 'click', uid: uid(page, 'Send') }] }
    }
    // The page says that it is busy, for a loaded machine can take long to hand it the answer.
    const lookup = `city.ariaBusy = true; fetch('${lab.endpoint('Lisbon', { ms: 200 })}').then((it) => it.text()).then((name) => { city.value = name; city.ariaBusy = false })`
    has(await act('batch', await form(lookup, '')), 'sent Porto Rua')
    has(await refuses('DIALOG_OPEN', 'batch', await form('', "alert('Really?')")), 'not read back', 'Really?')
    await lab.ok('page', 'dialog', { accept: true })
    has(await lab.look(), '"Street" empty')
  })

  test('a batch reports one effect, waits for its targets, and stops at its first failure', async () => {
    const order = lab.endpoint('Order accepted', { ms: 50 })
    const page = await show(`<input aria-label=Name id=who><input aria-label=City oninput="if (this.value === 'Reset') who.value = ''">
      <button onclick="setTimeout(() => { send.hidden = false }, 500)">Next</button>
      <button id=send hidden onclick="fetch('${order}').then((it) => it.text()).then(say)">Send</button>`)
    const [name, city] = [uid(page, 'Name'), uid(page, 'City')]
    const fills = (value) => [{ action: 'fill', uid: name, value: 'Ada' }, { action: 'fill', uid: city, value }]
    const send = { action: 'click', text: 'Send' }
    has(await act('batch', { steps: [...fills('Porto'), { action: 'click', text: 'Next' }, send] }), `filled ${name}, ${city}; clicked`, 'Order accepted')
    const undone = await refuses('VALUE_REJECTED', 'batch', { steps: [...fills('Reset'), send] })
    has(undone, 'Stopped after step 2')
    has(undone, 'step 1', `ran: filled ${name}, ${city}.`, `${name} textbox "Name" empty`)
    has(await refuses('INVALID_ARGUMENT', 'batch', { steps: [send, { action: 'fill', uid: name }] }), 'Step 2', 'No step ran')
    has(await refuses('INVALID_ARGUMENT', 'batch', { steps: [send, { action: 'click' }] }), 'Step 2')
    await refuses('INVALID_ACTION', 'batch', { steps: [{ action: 'batch' }] })
    has(await refuses('AMBIGUOUS_TARGET', 'batch', { steps: [fills()[0], { action: 'click', selector: 'button' }, send] }), 'at step 2', `ran: filled ${name}.`)
    assert.equal((await look()).match(/Order accepted/g).length, 1)
  })
}, { env: { BIDI_UPLOAD_DIRS: files } })
