//! One page of a reading: the lines that fit, a map of the others, and where the next page resumes.

use std::sync::Arc;

use super::budget::{Choice, choose};
use super::gather::{Item, Source, Span};
use super::layout::{self, GAP, Written};
use super::line::{Kind, Line, Place};
use super::reading::Rest;
use super::{Element, Mode, outline};

/// As long as uids get, so that a line can be measured before it is given any.
const WIDEST_UID: &str = "e000000";
/// The room for the words around an outline, and the most for its entries.
const NOTICE: usize = 130;
const OUTLINE: usize = 1000;

pub struct Limits {
    pub room: usize,
    /// How much of the room to use for what is off screen, when not all of that fits.
    pub fill: usize,
    /// The number of this page.
    pub page: usize,
    /// Whether later pages have lines that these items lack.
    pub more: bool,
}

pub struct View {
    pub text: String,
    pub elements: Vec<Element>,
    pub rest: Rest,
}

impl Item {
    pub fn written(&self) -> Written<'_> {
        let text = self.line.written(&|number| Some(self.source.document.uid(number).to_string()));
        Written { line: &self.line, text }
    }

    /// At most what it adds to a reply.
    pub fn cost(&self) -> usize {
        match self.line.kind {
            Kind::Unread => self.line.size,
            _ => {
                self.line.written(&|_| Some(WIDEST_UID.into())).chars().count()
                    + layout::indent(self.line.depth).len()
                    + 1
            }
        }
    }

    pub fn elements(&self) -> impl Iterator<Item = Element> {
        let listed = self.line.controls().filter(|control| control.number > 0 && control.href.is_none());
        listed.map(|control| Element::of(control, &self.source.document))
    }
}

pub fn compose(items: &[Item], mode: Mode, limits: &Limits) -> View {
    let lines: Vec<_> = items.iter().map(|item| &item.line).collect();
    let costs = costs(items, mode);
    let whole = !limits.more
        && lines.iter().all(|line| line.kind != Kind::Unread)
        && costs.iter().sum::<usize>() <= limits.room;
    let outline_room = if limits.page == 1 { OUTLINE.min(limits.room / 6) } else { 0 };
    let Choice { shown, start } = match whole {
        true => Choice { shown: vec![true; items.len()], start: 0 },
        false => {
            let room = limits.room.saturating_sub(outline_room + NOTICE + limits.room / 50);
            choose(&lines, &costs, room, room.min(limits.fill))
        }
    };

    let gap = Line { kind: Kind::Same, ..Line::default() };
    let (mut dialogs, mut written) = (Vec::new(), Vec::new());
    for (index, item) in items.iter().enumerate().filter(|&(index, _)| shown[index]) {
        let list = if item.line.place == Place::DIALOG { &mut dialogs } else { &mut written };
        if !list.is_empty() && !shown[index - 1] {
            list.push(Written { line: &gap, text: GAP.into() });
        }
        list.push(item.written());
    }
    dialogs.append(&mut written);
    let mut text = if mode == Mode::Markdown { layout::as_markdown(&dialogs) } else { layout::as_snapshot(&dialogs) };

    let left = |range: std::ops::Range<usize>| -> Vec<_> {
        range.filter(|&index| !shown[index]).map(|index| (&items[index], costs[index])).collect()
    };
    let (above, below) = (left(0..start), left(start..items.len()));
    let size = |part: &[(&Item, usize)]| part.iter().map(|(_, size)| size).sum::<usize>();
    let action = if mode == Mode::Markdown { "content" } else { "snapshot" };
    let mut way = Some(format!("cursor={}", limits.page + 1));
    let share = |part| outline_room * (size(part) + 1) / (size(&above) + size(&below) + 2);
    let notices = [("below", &below, limits.more), ("above", &above, false)].map(|(side, part, more)| {
        if part.is_empty() && !more {
            return String::new();
        }
        let sections = outline::sections(part, share(part));
        let amount = (!more).then(|| format!("{} chars", outline::brief(size(part))));
        let way =
            way.take().map(|way| if sections.is_empty() { way } else { format!("{action} with a uid, or {way}") });
        let note = amount.into_iter().chain(way).collect::<Vec<_>>().join("; ");
        format!("More {side} ({note}){}{sections}\n", if sections.is_empty() { "" } else { ": " })
    });
    text.extend(notices.into_iter().rev());
    text.truncate(text.trim_end().len());

    let elements = items.iter().zip(&shown).filter(|(_, shown)| **shown).flat_map(|(item, _)| item.elements());
    View { text, elements: elements.collect(), rest: rest(items, &shown, start) }
}

fn costs(items: &[Item], mode: Mode) -> Vec<usize> {
    let cost = |(index, item): (usize, &Item)| {
        let before = index.checked_sub(1).map(|before| &items[before].line);
        let joint =
            || layout::between(before, layout::follows_first_row(|at| items[at].line.kind, index), &item.line).len();
        item.cost() + if mode == Mode::Markdown { joint() } else { 0 }
    };
    items.iter().enumerate().map(cost).collect()
}

/// The stretches that hold the lines not shown: those after `start`, then those before it.
fn rest(items: &[Item], shown: &[bool], start: usize) -> Rest {
    let mut spans: Vec<(&Arc<Source>, Span)> = Vec::new();
    // The span that is still growing at each depth of frames.
    let mut open: Vec<usize> = Vec::new();
    let mut unshown_frame = None;
    let mut above = 0;
    for (index, (Item { line, source }, &shown)) in items.iter().zip(shown).enumerate() {
        // A frame whose own line is left out is read whole when its turn comes.
        if unshown_frame.is_some_and(|nesting| source.nesting > nesting) {
            continue;
        }
        unshown_frame = (line.kind == Kind::Frame && !shown).then_some(source.nesting);
        open.retain(|&span| spans[span].0.nesting < source.nesting || Arc::ptr_eq(spans[span].0, source));
        let growing = open.last().copied().filter(|&span| Arc::ptr_eq(spans[span].0, source));
        match (line.at, shown, growing) {
            (Some(_), true, Some(span)) => {
                (spans[span].1.to, spans[span].1.to_offset) = (line.at, line.offset);
                open.pop();
            }
            (Some(_), false, None) => {
                open.push(spans.len());
                spans.push((source, Span { from: line.at, offset: line.offset, ..source.span }));
                above += usize::from(index < start);
            }
            _ => {}
        }
    }
    spans.rotate_left(above);
    spans.into_iter().map(|(source, span)| (Arc::downgrade(&source.document.identity), span)).collect()
}
