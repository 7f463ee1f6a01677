//! Finds text anywhere in a page, and shows each sentence that has it under its heading.

use schemars::JsonSchema;
use serde::Serialize;

use super::Element;
use super::gather::{Item, Plan, Scope, gather};
use super::line::{Kind, Line, Part, quoted};
use crate::error::{Code, Result};
use crate::page::Tab;
use crate::text::{self, Render, Text};

/// The room for matches unless more is asked for: a word that is everywhere calls for a better search.
const ROOM: usize = 4000;
/// A line up to this long is shown whole; of a longer one, this much at most on each side of a match.
const CONTEXT: usize = 200;

#[derive(Serialize, JsonSchema)]
pub struct Found {
    /// How many lines match.
    pub count: usize,
    /// How many of them are in `text`.
    pub shown: usize,
    /// No line has the whole phrase, so these have all its words.
    pub loosely: bool,
    /// The page was too large to search to its end.
    pub partial: bool,
    pub text: String,
    pub elements: Vec<Element>,
}

impl Render for Found {
    fn render(&self, text: &mut Text) {
        let mut summary = match self.count {
            0 => "no match in the visible text".into(),
            1 => "1 match".into(),
            count => format!("{count} matches"),
        };
        summary += if self.loosely && self.count > 0 { " for the words, none for the phrase" } else { "" };
        if self.shown < self.count {
            summary += &format!("; the first {} follow. Narrow the text, or raise maxChars", self.shown);
        }
        summary += if self.partial { ". The page is too large to search to its end" } else { "" };
        text.say(summary);
        text.quote(&self.text);
    }
}

/// A character as it is compared: without case, and with typographic marks as they are typed.
fn fold(character: char) -> char {
    match character {
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        '‐'..='—' | '−' => '-',
        _ => character.to_lowercase().next().unwrap_or(character),
    }
}

fn folded(text: &str) -> String {
    text.chars().map(fold).collect()
}

pub async fn find(tab: &Tab, wanted: &str, generous: bool) -> Result<Found> {
    let phrase = folded(&text::line(wanted, usize::MAX));
    if phrase.is_empty() {
        return Err(Code::InvalidArgument.because("text is blank.").fix("Give the words to find."));
    }
    let items = gather(tab, &Scope::Whole, Plan::EVERYTHING).await?.items;
    let words = |item: &Item| if item.line.kind == Kind::Unread { String::new() } else { item.line.words() };
    let texts: Vec<_> = items.iter().map(|item| folded(&super::harmless(&words(item)))).collect();
    let having =
        |test: &dyn Fn(&str) -> bool| (0..items.len()).filter(|&index| test(&texts[index])).collect::<Vec<_>>();
    let exact = having(&|text| text.contains(&phrase));
    let loosely = exact.is_empty();
    let needles: Vec<_> = if loosely { phrase.split(' ').collect() } else { vec![&phrase] };
    let starts_word = |text: &str, word: &str| {
        text.match_indices(word).any(|(at, _)| !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric()))
    };
    let matches = if loosely { having(&|text| needles.iter().all(|word| starts_word(text, word))) } else { exact };

    let partial = items.iter().any(|item| item.line.kind == Kind::Unread);
    let mut found =
        Found { count: matches.len(), shown: 0, loosely, partial, text: String::new(), elements: Vec::new() };
    let mut room = if generous { tab.limit } else { tab.limit.min(ROOM) };
    let mut next = 0;
    for index in matches {
        let lines: Vec<_> = with_context(&items, index, next).map(|at| (at, excerpt(&items[at], &needles))).collect();
        let cost: usize = lines.iter().map(|(_, item)| item.cost() + "e000000 heading".len()).sum();
        if cost > room && found.shown > 0 {
            break;
        }
        room = room.saturating_sub(cost);
        found.shown += 1;
        for (at, item) in lines {
            let line = match item.line.owner {
                Some(number) => format!("{} heading {}", item.source.document.uid(number), quoted(&item.line.words())),
                None => format!(" {}", item.written().text),
            };
            found.text.extend([if found.text.is_empty() { "" } else { "\n" }, &line]);
            if item.line.owner.is_some() && item.line.controls().next().is_some() {
                found.text.extend(["\n ", &item.written().text]);
            }
            found.elements.extend(item.elements());
            next = at + 1;
        }
    }
    Ok(found)
}

/// A match with the lines that explain it, from `next` on: its heading, its table's first row, what belongs to it,
/// and for a heading or a bare label the line after.
fn with_context(items: &[Item], index: usize, next: usize) -> impl Iterator<Item = usize> {
    let line = |at: usize| &items[at].line;
    let start = (next..=index).rfind(|&at| line(at).at.is_some()).unwrap_or(index);
    let heading =
        (next..start).rfind(|&at| line(at).kind == Kind::Heading).filter(|_| line(start).kind != Kind::Heading);
    let table = (next..start).rev().take_while(|&at| line(at).kind == Kind::Row || line(at).at.is_none());
    let table = table.last().filter(|&first| {
        line(start).kind == Kind::Row
            && line(first).kind == Kind::Row
            && (first == 0 || line(first - 1).kind != Kind::Row)
    });
    let mut end = (index + 1..items.len()).find(|&at| line(at).at.is_some()).unwrap_or(items.len());
    let is_label =
        line(index).kind == Kind::Heading || (line(index).kind == Kind::Text && line(index).words().len() < 40);
    if is_label && items.get(end).is_some_and(|after| matches!(after.line.kind, Kind::Text | Kind::Control)) {
        end += 1;
    }
    heading.into_iter().chain(table).chain(start.max(next)..end)
}

/// A long line cut down to the sentences that have a needle, or to its first.
fn excerpt(item: &Item, needles: &[&str]) -> Item {
    let length = |part: &Part| Line { parts: vec![part.clone()], ..Line::default() }.words().chars().count();
    let words = folded(&item.line.words());
    let characters: Vec<_> = words.chars().collect();
    if characters.len() <= CONTEXT || !matches!(item.line.kind, Kind::Text | Kind::Code) {
        return item.clone();
    }
    let ends_sentence = |at: usize| {
        "。！？".contains(characters[at])
            || (".!?]".contains(characters[at])
                && characters.get(at + 1) == Some(&' ')
                && at > 1
                && characters[at - 2] != ' ')
    };
    let mut hits: Vec<_> = needles
        .iter()
        .flat_map(|needle| words.match_indices(needle))
        .map(|(at, hit)| {
            let start = words[..at].chars().count();
            (start, start + hit.chars().count())
        })
        .collect();
    hits.extend(hits.is_empty().then_some((0, 1)));
    let mut kept = vec![false; characters.len()];
    for (start, end) in hits {
        let (floor, ceiling) = (start.saturating_sub(CONTEXT), (end + CONTEXT).min(characters.len()));
        let start = (floor..start).rfind(|&at| ends_sentence(at)).map_or(floor, |at| at + 1);
        let end = (end - 1..ceiling).find(|&at| ends_sentence(at)).map_or(ceiling, |at| at + 1);
        kept[start..end].fill(true);
    }

    let mut parts = Vec::new();
    let mut push = |part: Option<Part>| match (part, parts.last()) {
        (Some(part), _) => parts.push(part),
        (None, Some(Part::Mark { mark })) if mark == "…" => {}
        (None, _) => parts.push(Part::Mark { mark: "…".into() }),
    };
    let mut at = 0;
    for part in &item.line.parts {
        let own = &kept[at..at + length(part)];
        at += own.len();
        if let Part::Text(text) = part {
            let mut letters = text.chars();
            for run in own.chunk_by(bool::eq) {
                let text: String = letters.by_ref().take(run.len()).collect();
                push(run[0].then_some(Part::Text(text)));
            }
        } else {
            push((own.is_empty() || own.contains(&true)).then(|| part.clone()));
        }
    }
    Item { line: Line { parts, ..item.line.clone() }, source: item.source.clone() }
}
