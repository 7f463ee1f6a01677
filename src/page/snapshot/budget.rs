//! Chooses the lines that fit a reply: dialogs, then what floats, then the screen, then what follows it.

use std::ops::Range;

use super::line::{Kind, Line, Place};

pub struct Choice {
    pub shown: Vec<bool>,
    /// The line at which the main part of the screen begins. What is left out before it is above.
    pub start: usize,
}

/// What is on screen may take `room` characters. Reading on from there stops at `fill`.
pub fn choose(lines: &[&Line], costs: &[usize], room: usize, fill: usize) -> Choice {
    let mut picker = Picker { lines, costs, heads: heads(lines), shown: vec![false; lines.len()], spent: 0 };
    let units = units(lines);
    let place = |unit: &Range<usize>| lines[unit.clone()].iter().map(|line| line.place).min().unwrap_or_default();
    let readable = |unit: &&Range<usize>| lines[unit.start].kind != Kind::Unread;
    for wanted in [Place::DIALOG, Place::PINNED, Place::SCREEN] {
        // A page that is one fixed box must leave room for the rest of the screen.
        let room = if wanted == Place::PINNED { room.min(picker.spent + room / 2) } else { room };
        let due = units.iter().filter(readable).filter(|unit| place(unit) <= wanted);
        let _ = due.into_iter().all(|unit| picker.take(unit, room));
    }

    let on_screen = |unit: &Range<usize>| place(unit) == Place::SCREEN && picker.shown[unit.start];
    let runs = units.chunk_by(|a, b| picker.shown[a.start] == picker.shown[b.start]);
    let weight = |run: &&[Range<usize>]| run.iter().filter(|unit| on_screen(unit)).map(|unit| costs[unit.start]).sum();
    let main = runs.filter(|run| weight(run) > 0).max_by_key::<usize, _>(weight);
    let start = main.and_then(<[_]>::first).map_or(0, |unit| unit.start);
    let _ = units.iter().filter(|unit| unit.start >= start).take_while(readable).all(|unit| picker.take(unit, fill));
    // A heading that would end the page serves better in the outline.
    let mut shown = picker.shown;
    if let Some(end) = (start..lines.len()).find(|&index| !shown[index]).filter(|&end| end > start + 1) {
        shown[end - 1] =
            lines[end - 1].kind != Kind::Heading || lines[end - 1].place <= Place::SCREEN || lines[end - 1].depth > 0;
    }
    Choice { shown, start }
}

/// The runs of lines that are shown together or not at all. A line that only heads others is in none.
fn units(lines: &[&Line]) -> Vec<Range<usize>> {
    let mut units: Vec<Range<usize>> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let heads_others = matches!(line.kind, Kind::Group | Kind::Frame)
            && lines.get(index + 1).is_some_and(|next| next.depth > line.depth);
        match units.last_mut() {
            Some(unit) if line.at.is_none() && unit.end == index => unit.end += 1,
            _ if heads_others => {}
            _ => units.push(index..index + 1),
        }
    }
    units
}

/// For each line, the one that it is indented under.
fn heads(lines: &[&Line]) -> Vec<Option<usize>> {
    let mut open: Vec<usize> = Vec::new();
    let head_of = |(index, line): (usize, &&Line)| {
        while open.pop_if(|head| lines[*head].depth >= line.depth).is_some() {}
        let head = open.last().copied();
        open.push(index);
        head
    };
    lines.iter().enumerate().map(head_of).collect()
}

struct Picker<'a> {
    lines: &'a [&'a Line],
    costs: &'a [usize],
    heads: Vec<Option<usize>>,
    shown: Vec<bool>,
    spent: usize,
}

impl Picker<'_> {
    /// Shows a unit and the lines that head it, if they fit or nothing is shown yet.
    fn take(&mut self, unit: &Range<usize>, room: usize) -> bool {
        if self.shown[unit.start] {
            return true;
        }
        let heads = std::iter::successors(self.heads[unit.start], |&head| self.heads[head]);
        let heads = heads.take_while(|&head| !self.shown[head]).filter(|&head| self.lines[head].at.is_some());
        let added: Vec<_> = unit.clone().chain(heads).collect();
        let cost: usize = added.iter().map(|&index| self.costs[index]).sum();
        let fits = self.spent == 0 || self.spent + cost <= room;
        if fits {
            self.spent += cost;
            added.into_iter().for_each(|index| self.shown[index] = true);
        }
        fits
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_choice_shows_something_and_keeps_to_its_room(shapes in prop::collection::vec((0..5u8, 1..50usize), 1..60), room in 50..600usize) {
            let lines: Vec<_> = shapes.iter().map(|&(place, _)| Line { place: Place(place), at: Some(1), ..Line::default() }).collect();
            let costs: Vec<_> = shapes.iter().map(|&(_, cost)| cost).collect();
            let Choice { shown, .. } = choose(&lines.iter().collect::<Vec<_>>(), &costs, room, room);
            let spent = |keep: &dyn Fn(usize) -> bool| (0..lines.len()).filter(|&it| keep(it)).map(|it| costs[it]).sum::<usize>();
            prop_assert!((1..=room).contains(&spent(&|index| shown[index])));
            if spent(&|index| lines[index].place <= Place::SCREEN) <= room {
                prop_assert!((0..lines.len()).all(|index| shown[index] || lines[index].place > Place::SCREEN));
            }
        }
    }
}
