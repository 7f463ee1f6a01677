import { Autocomplete, Button, Checkbox, Dialog, DialogActions, DialogTitle, FormControlLabel, MenuItem, Slider, TextField } from '@mui/material'
import { AdapterDayjs } from '@mui/x-date-pickers/AdapterDayjs'
import { DatePicker } from '@mui/x-date-pickers/DatePicker'
import { LocalizationProvider } from '@mui/x-date-pickers/LocalizationProvider'
import { useState } from 'react'
import { createRoot } from 'react-dom/client'

function Trip() {
  const [trip, setTrip] = useState({ name: '', cabin: '', meal: 'Any', city: null, day: null, bags: 1, terms: false })
  const [asking, ask] = useState(false)
  const set = (key, value) => setTrip((old) => ({ ...old, [key]: value }))
  const book = () => {
    ask(false)
    window.say('booked', Object.values({ ...trip, day: trip.day?.format('YYYY-MM-DD') }).join('|'))
  }
  return (
    <LocalizationProvider dateAdapter={AdapterDayjs}>
      <TextField label="Name" value={trip.name} onChange={(event) => set('name', event.target.value)} />
      <TextField label="Locked" value="same" onChange={() => {}} />
      <TextField select label="Cabin" sx={{ width: 200 }} value={trip.cabin} onChange={(event) => set('cabin', event.target.value)}>
        {['Economy', 'Business', 'First'].map((cabin) => <MenuItem key={cabin} value={cabin}>{cabin}</MenuItem>)}
      </TextField>
      <select aria-label="Meal" value={trip.meal} onChange={(event) => set('meal', event.target.value)}><option>Any</option><option>Vegan</option></select>
      <Autocomplete options={['Lisbon', 'Lima', 'Oslo']} value={trip.city} onChange={(_, city) => set('city', city)} renderInput={(input) => <TextField {...input} label="City" />} />
      <DatePicker label="Leaving" value={trip.day} onChange={(day) => set('day', day)} />
      <Slider aria-label="Bags" max={5} value={trip.bags} onChange={(_, bags) => set('bags', bags)} />
      <FormControlLabel label="Terms" control={<Checkbox checked={trip.terms} onChange={(_, terms) => set('terms', terms)} />} />
      <Button disabled={!trip.name || !trip.terms} onClick={() => ask(true)}>Book</Button>
      <Dialog open={asking}>
        <DialogTitle>Book this trip?</DialogTitle>
        <DialogActions><Button onClick={book}>Yes</Button></DialogActions>
      </Dialog>
    </LocalizationProvider>
  )
}

createRoot(document.querySelector('main')).render(<Trip />)
