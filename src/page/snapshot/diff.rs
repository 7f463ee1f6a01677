//! What has changed since the last look, as `+`, `-` and `~` lines.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::{join, join_all};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag};

use super::gather::{FRAME_PATIENCE, Framed, Item, LISTED_OPTIONS, Plan, Scope, Source, Span, gather_in, with_frames};
use super::layout::{self, Written};
use super::line::{Kind, Line, Part, Place};
use super::{Element, Mode, reading};
use crate::bidi::ContextId;
use crate::error::{Code, Result};
use crate::page::Tab;
use crate::text::{self, Render, Text};

/// The most that changes take of a reply.
const ROOM: usize = 6000;
/// How many lines are told of those that went, and of those that were changing anyway.
const MAX_REMOVED: usize = 6;
const MAX_RESTLESS: usize = 3;
const LONGEST_REMOVED: usize = 80;
const DIFF_PATIENCE: Duration = Duration::from_millis(200);

#[derive(Default, Serialize, JsonSchema)]
pub struct Changes {
    /// Each starts with `+` (new), `-` (gone) or `~` (altered).
    pub lines: Vec<String>,
    /// The links and controls in them.
    pub elements: Vec<Element>,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }
}

impl Render for Changes {
    fn render(&self, text: &mut Text) {
        text.quote(self.lines.join("\n"));
    }
}

#[derive(Deserialize)]
struct Report {
    hunks: Vec<Hunk>,
    /// Something changed in a part of the page that no snapshot has shown.
    elsewhere: bool,
}

#[derive(Deserialize)]
struct Hunk {
    before: Vec<Line>,
    after: Vec<Line>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Change {
    Added,
    Altered,
    Moved,
}

/// The edits of one or more documents.
#[derive(Default)]
struct Edits {
    present: Vec<(Change, Item)>,
    removed: Vec<Line>,
    elsewhere: bool,
}

/// Tells what has changed in the tab and its frames, and makes this the last look.
pub async fn changes(tab: &Tab) -> Result<Changes> {
    let frames = reading::followed_frames(tab);
    let in_frames = join_all(frames.iter().map(|frame| tab.within(FRAME_PATIENCE, edits_in(tab, frame))));
    let (edits, in_frames) = join(edits_in(tab, &tab.context), in_frames).await;
    let mut edits = edits?;
    for (frame, outcome) in frames.iter().zip(in_frames) {
        match outcome {
            Some(Ok(more)) => {
                edits.present.extend(more.present);
                edits.removed.extend(more.removed);
                edits.elsewhere |= more.elsewhere;
            }
            Some(Err(error)) if error.code != Code::TabNotFound => {}
            _ => reading::drop_frame(tab, frame),
        }
    }
    Ok(tell(edits, ROOM.min(tab.limit * 4 / 5)))
}

async fn edits_in(tab: &Tab, context: &ContextId) -> Result<Edits> {
    let plan = Plan { mode: Mode::Interactive, budget: ROOM, screen_first: true, track: true };
    let mut edits = Edits::default();
    loop {
        let (document, report, nodes) = tab.read_nodes::<Option<Framed<Report>>>(context, "changes", ()).await?;
        let Some(report) = report else {
            // A frame with a new document is new as a whole. The tab's own is told as a visit.
            if *context != tab.context {
                let items = gather_in(tab, context, &Scope::Whole, plan, 1).await?.items;
                edits.present.extend(items.into_iter().map(|item| (Change::Added, item)));
            }
            return Ok(edits);
        };
        let (frames, opened_roots) = report.open(&document, nodes).await?;
        let source = Arc::new(Source { document, span: Span::default(), nesting: 0 });
        let (present, removed) = compare(report.value.hunks);
        for (change, line) in present {
            let item = Item { line: line.masked(&tab.policy.secrets), source: source.clone() };
            let items =
                if change == Change::Added { with_frames(tab, vec![item], &frames, plan).await? } else { vec![item] };
            edits.present.extend(items.into_iter().map(|item| (change, item)));
        }
        edits.removed.extend(removed.into_iter().map(|line| line.masked(&tab.policy.secrets)));
        edits.elsewhere |= report.value.elsewhere;
        if !opened_roots {
            return Ok(edits);
        }
    }
}

/// What a line is compared by. The digits of one that was ticking anyway do not count.
fn key(line: &Line) -> (Kind, String) {
    let text = line.written(&|number| Some(number.to_string()));
    (line.kind, if line.restless { text.replace(|c: char| c.is_ascii_digit(), "") } else { text })
}

/// The lines that are new, altered or moved, and those that are gone.
fn compare(hunks: Vec<Hunk>) -> (Vec<(Change, Line)>, Vec<Line>) {
    let deadline = Some(Instant::now() + DIFF_PATIENCE);
    // Each line is kept with the number of the edit that it is part of.
    let (mut gone, mut come) = (Vec::new(), Vec::new());
    let mut edit = 0;
    for Hunk { before, after } in &hunks {
        let [old, new] = [before, after].map(|lines| lines.iter().map(key).collect::<Vec<_>>());
        let cut_short = after.iter().any(|line| line.kind == Kind::Unread);
        for operation in similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline) {
            let (tag, old, new) = operation.as_tag_tuple();
            if tag == DiffTag::Equal {
                continue;
            }
            edit += 1;
            let real = |line: &&Line| line.kind != Kind::Same;
            gone.extend(before[old].iter().filter(real).map(|line| (edit, line, cut_short)));
            // A message is told with the role of its region.
            let head = new.start.checked_sub(1).map(|head| &after[head]).filter(|head| {
                head.kind == Kind::Group
                    && after[new.clone()].first().is_some_and(|line| line.kind == Kind::Text && line.depth > head.depth)
            });
            come.extend(head.map(|head| (0, head)));
            come.extend(after[new].iter().filter(real).map(|line| (edit, line)));
        }
    }

    let mut left: Vec<_> = gone.iter().map(Some).collect();
    let mut changes = vec![None; come.len()];
    type Identify<'a> = &'a dyn Fn(usize, &Line) -> Option<String>;
    let mut pair = |change: Change, identify: Identify| {
        let mut waiting: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, &&(edit, line, _)) in
            left.iter().enumerate().rev().filter_map(|(index, it)| Some((index, it.as_ref()?)))
        {
            identify(edit, line).into_iter().for_each(|key| waiting.entry(key).or_default().push(index));
        }
        for (&(edit, line), found) in
            come.iter().zip(&mut changes).filter(|((edit, _), found)| *edit > 0 && found.is_none())
        {
            if let Some(index) = identify(edit, line).and_then(|key| waiting.get_mut(&key)?.pop()) {
                (left[index], *found) = (None, Some((change, index)));
            }
        }
    };
    let count = |edits: &mut dyn Iterator<Item = usize>| {
        edits.fold(vec![0usize; edit + 1], |mut counts, edit| {
            counts[edit] += 1;
            counts
        })
    };
    let (went, came) = (count(&mut gone.iter().map(|it| it.0)), count(&mut come.iter().map(|it| it.0)));
    pair(Change::Moved, &|_, line| Some(format!("{:?}", key(line))));
    pair(Change::Altered, &|_, line| line.subject().filter(|it| it.number > 0).map(|it| it.number.to_string()));
    pair(Change::Altered, &|_, line| Some(line.written(&|_| None)));
    pair(Change::Altered, &|edit, line| {
        Some(format!("{edit} {} {:?}", line.owner?, line.kind)).filter(|_| line.subject().is_none())
    });
    pair(Change::Altered, &|edit, line| {
        (went[edit] == came[edit] && line.subject().is_none()).then(|| format!("{edit} {:?}", line.kind))
    });

    // A head that is only there for its line is told as that line is.
    let present = come.iter().enumerate().map(|(index, &(edit, line))| {
        match changes.get(index + usize::from(edit == 0)).copied().flatten() {
            Some((change, was)) => (change, brief(line, Some(gone[was].1))),
            None => (Change::Added, brief(line, None)),
        }
    });
    // Where the walk was cut short, a line that is missing may only be unread.
    let removed = left.into_iter().flatten().filter(|(_, _, cut_short)| !cut_short).map(|&(_, line, _)| line.clone());
    (present.collect(), removed.collect())
}

/// A line without the options of its select, unless they are news.
fn brief(line: &Line, was: Option<&Line>) -> Line {
    let mut line = line.clone();
    if let Some(Part::Control(control)) = line.parts.first_mut() {
        let known = was.and_then(Line::subject).is_some_and(|was| was.options == control.options);
        control.options.truncate(if known { 0 } else { LISTED_OPTIONS });
    }
    line
}

fn tell(Edits { mut present, removed, elsewhere }: Edits, room: usize) -> Changes {
    present.sort_by_key(|(_, item)| (item.line.restless, item.line.place != Place::DIALOG));
    let steady = present.iter().filter(|(_, item)| !item.line.restless).count();
    present.truncate(steady + MAX_RESTLESS);

    // What is on screen has the first claim on the room.
    let mut order: Vec<_> = (0..present.len()).collect();
    order.sort_by_key(|&index| present[index].1.line.place.max(Place::SCREEN));
    let mut left = room.saturating_sub(removed.len().min(MAX_REMOVED) * LONGEST_REMOVED + 100);
    let mut shown = vec![false; present.len()];
    for index in order.into_iter().filter(|&index| present[index].1.line.kind != Kind::Unread) {
        let Some(after) = left.checked_sub(present[index].1.cost() + " (moved)".len()) else { break };
        (left, shown[index]) = (after, true);
    }
    let kept: Vec<_> = present.iter().zip(&shown).filter(|(_, shown)| **shown).map(|(it, _)| it).collect();

    let mut changes = Changes::default();
    for run in kept.chunk_by(|a, b| a.0 == b.0) {
        let written: Vec<_> = run.iter().map(|(_, item)| item.written()).collect();
        let (sign, note) = match run[0].0 {
            Change::Added => ('+', ""),
            Change::Altered => ('~', ""),
            Change::Moved => ('~', " (moved)"),
        };
        let written = layout::tighten(&written);
        let mut heads: Vec<usize> = Vec::new();
        for Written { line, text } in written {
            while heads.pop_if(|depth| *depth >= line.depth).is_some() {}
            changes.lines.push(format!("{sign} {}{text}{note}", layout::indent(heads.len())));
            heads.extend(
                matches!(line.kind, Kind::Group | Kind::Frame | Kind::Row | Kind::Control).then_some(line.depth),
            );
        }
        changes.elements.extend(run.iter().flat_map(|(_, item)| item.elements()));
    }
    changes.lines.extend(tell_removed(&removed));
    if kept.len() < present.len() {
        changes.lines.push("+ … and more: take a snapshot".into());
    } else if elsewhere && changes.is_empty() {
        changes.lines.push("~ (something in a part of the page that was not shown)".into());
    }
    changes
}

/// Lines that are gone have no uids, and a group stands for all that was in it.
fn tell_removed(removed: &[Line]) -> Vec<String> {
    let written = removed.iter().map(|line| Written { line, text: line.written(&|_| None) });
    let mut lines = layout::tighten(&written.collect::<Vec<_>>());
    let mut within = None;
    lines.retain(|Written { line, .. }| {
        let inside = within.is_some_and(|depth| line.depth > depth);
        if !inside {
            within = (line.kind != Kind::Text).then_some(line.depth);
        }
        !inside
    });
    let mut told: Vec<_> =
        lines.iter().take(MAX_REMOVED).map(|it| format!("- {}", text::line(&it.text, LONGEST_REMOVED))).collect();
    told.extend((lines.len() > MAX_REMOVED).then(|| format!("- … and {} more lines", lines.len() - MAX_REMOVED)));
    told
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn lines(words: &[u8]) -> Vec<Line> {
        words.iter().map(|word| Line { parts: vec![Part::Text(format!("w{word}"))], ..Line::default() }).collect()
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_difference_is_told_and_nothing_else(before in prop::collection::vec(0..8u8, 0..10), after in prop::collection::vec(0..8u8, 0..10)) {
            let (present, removed) = compare(vec![Hunk { before: lines(&before), after: lines(&after) }]);
            prop_assert_eq!(present.is_empty() && removed.is_empty(), before == after);
            for word in after.iter().filter(|word| !before.contains(word)) {
                let word = format!("w{word}");
                prop_assert!(present.iter().any(|(change, line)| line.words() == word && *change != Change::Moved));
            }
            let added = present.iter().filter(|(change, _)| *change == Change::Added).count();
            prop_assert_eq!(before.len() + added - removed.len(), after.len());
        }
    }
}
