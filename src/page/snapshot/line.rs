//! The lines that the page script reports, and their written forms. Page text cannot forge one of those forms.

use std::borrow::Cow;
use std::fmt::Write;

use serde::Deserialize;

use crate::page::Document;
use crate::policy::Secrets;

/// A text longer than this may be one that the page script broke, to go on in the next line.
const MAYBE_BROKEN: usize = 80;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Text,
    Code,
    Heading,
    Row,
    Control,
    /// A landmark, a dialog or the like, which heads the deeper lines after it.
    Group,
    Frame,
    /// What the walk passed over.
    Unread,
    /// In a diff, a block that was not walked again.
    Same,
}

/// How soon a line is shown when not all of them fit; the lowest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Place(pub u8);

impl Place {
    pub const DIALOG: Self = Self(0);
    pub const PINNED: Self = Self(1);
    pub const SCREEN: Self = Self(2);
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Line {
    pub kind: Kind,
    pub parts: Vec<Part>,
    pub place: Place,
    pub depth: usize,
    /// The node at which a walk can resume to write it. A line without one belongs to the line before.
    pub at: Option<u32>,
    /// Within that node's text.
    pub offset: u32,
    /// The element whose line it is. It is given for headings, and in a diff.
    pub owner: Option<u32>,
    /// Of a heading.
    pub level: usize,
    /// Of what is unread, in characters.
    pub size: usize,
    /// It was changing by itself before the action.
    pub restless: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub enum Part {
    Text(String),
    Control(Box<Control>),
    /// Our own markup.
    Mark {
        mark: String,
    },
    /// Stands in a table row for a control that follows it.
    Cell {
        cell: u32,
    },
}

/// The facts about one element.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Control {
    /// Its number in its document; 0 for a group that needs no uid.
    pub number: u32,
    /// `None` for a link.
    pub role: Option<String>,
    pub name: String,
    #[serde(default)]
    pub guessed: bool,
    /// Text on screen that the name does not hold.
    pub shows: Option<String>,
    #[serde(default)]
    pub states: Vec<String>,
    pub value: Option<String>,
    #[serde(default)]
    pub options: Vec<String>,
    #[serde(default)]
    pub option_count: usize,
    pub href: Option<String>,
}

/// Gives the uid to write for a node's number, or nothing.
pub type Naming<'a> = &'a dyn Fn(u32) -> Option<String>;

impl Control {
    /// The element as a snapshot shows it.
    pub fn line(&self, document: &Document) -> String {
        let mut line = String::new();
        self.write(&mut line, &|number| Some(document.uid(number).to_string()));
        line
    }

    pub fn role(&self) -> &str {
        self.role.as_deref().unwrap_or("link")
    }

    fn write(&self, out: &mut String, uid: Naming) {
        let uid = Some(self.number).filter(|&number| number > 0).and_then(uid).map(|uid| uid + " ").unwrap_or_default();
        let guess = if self.guessed { "?" } else { "" };
        let Some(role) = &self.role else {
            let _ = write!(out, "[{uid}{}{guess}]", balanced(&harmless(&self.name)));
            let notes: Vec<_> = self.shows.iter().chain(&self.states).map(|note| harmless(note)).collect();
            if !notes.is_empty() {
                let _ = write!(out, " ({})", notes.join(", "));
            }
            return;
        };
        let _ = write!(out, "{uid}{role}");
        if !self.name.is_empty() || !uid.is_empty() {
            let _ = write!(out, " {}{guess}", quoted(&self.name));
        }
        self.states.iter().for_each(|state| out.extend([" ", state]));
        self.shows.iter().for_each(|shown| out.extend([" shows ", &quoted(shown)]));
        self.value.iter().filter(|value| !value.is_empty()).for_each(|value| out.extend([" = ", &harmless(value)]));
        if !self.options.is_empty() {
            let more = self.option_count > self.options.len();
            let more = if more { format!(", … {} in all", self.option_count) } else { String::new() };
            let _ = write!(out, " ({}{more})", harmless(&choices(&self.options)));
        }
    }
}

impl Line {
    /// The control, group or frame that the line is about.
    pub fn subject(&self) -> Option<&Control> {
        self.controls().next().filter(|_| matches!(self.kind, Kind::Control | Kind::Group | Kind::Frame | Kind::Unread))
    }

    pub fn controls(&self) -> impl Iterator<Item = &Control> {
        self.parts.iter().filter_map(|part| if let Part::Control(control) = part { Some(&**control) } else { None })
    }

    /// Whether it holds links and nothing else.
    pub fn is_links(&self) -> bool {
        let blank = |part: &Part| matches!(part, Part::Control(_)) || matches!(part, Part::Text(text) if text == " ");
        self.kind == Kind::Text && self.parts.iter().all(blank)
    }

    /// Masks secrets now: once the line is escaped or cut, the reply's own masking would not know them.
    pub fn masked(mut self, secrets: &Secrets) -> Self {
        let (count, first) = (self.parts.len(), self.parts.iter().position(|part| matches!(part, Part::Text(_))));
        let long = self.words().len() > MAYBE_BROKEN;
        for (index, part) in self.parts.iter_mut().enumerate() {
            match part {
                Part::Text(text) => {
                    *text =
                        secrets.mask_excerpt(text, self.offset > 0 && first == Some(index), long && index + 1 == count);
                }
                Part::Control(control) => {
                    let Control { name, shows, value, options, .. } = &mut **control;
                    [name]
                        .into_iter()
                        .chain(shows)
                        .chain(value)
                        .chain(options)
                        .for_each(|text| *text = secrets.mask(text));
                }
                Part::Mark { .. } | Part::Cell { .. } => {}
            }
        }
        self
    }

    /// Its words alone.
    pub fn words(&self) -> String {
        let mut words = String::new();
        for part in &self.parts {
            match part {
                Part::Text(text) => words.push_str(text),
                Part::Control(control) => {
                    words.push_str(&control.name);
                    let extras = control.shows.iter().chain(&control.value).chain(&control.options);
                    extras.for_each(|extra| words.extend([" ", extra]));
                }
                Part::Mark { .. } | Part::Cell { .. } => {}
            }
        }
        words
    }

    /// The line without its indent. A link that has an address is written in Markdown.
    pub fn written(&self, uid: Naming) -> String {
        let mut out = if self.kind == Kind::Heading { "#".repeat(self.level.clamp(1, 6)) + " " } else { String::new() };
        for part in &self.parts {
            match part {
                Part::Text(text) => {
                    let text = harmless(text);
                    if out.is_empty() && starts_like_ours(&text) && self.kind != Kind::Code {
                        out.push('\\');
                    }
                    out.push_str(&if self.kind == Kind::Row { text.replace('|', "\\|").into() } else { text });
                }
                Part::Control(control) if self.kind == Kind::Frame => {
                    Control { number: 0, states: Vec::new(), ..(**control).clone() }.write(&mut out, uid);
                    control.states.iter().for_each(|state| out.extend([" [", state, "]"]));
                }
                Part::Control(control) => match &control.href {
                    Some(href) => {
                        let text = format!("[{}]", balanced(control.shows.as_ref().unwrap_or(&control.name)));
                        let href = href.replace('(', "%28").replace(')', "%29").replace(' ', "%20");
                        let _ = write!(out, "{}({href})", harmless(&text));
                    }
                    None => control.write(&mut out, uid),
                },
                Part::Mark { mark } => out.push_str(mark),
                Part::Cell { cell } => out.push_str(&uid(*cell).unwrap_or_default()),
            }
        }
        out
    }
}

/// Options in a list, in quotes where a comma would split one.
fn choices(options: &[String]) -> String {
    let one =
        |option: &String| if option.is_empty() || option.contains(", ") { quoted(option) } else { option.clone() };
    options.iter().map(one).collect::<Vec<_>>().join(", ")
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", harmless(&text.replace('\\', "\\\\").replace('"', "\\\"")))
}

/// Page text without invisible characters, and with a backslash inside anything that would pass for a uid.
pub fn harmless(text: &str) -> Cow<'_, str> {
    let invisible = |c: char| {
        matches!(c, '\u{AD}' | '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2060}'..='\u{2069}')
            || matches!(c, '\u{FEFF}' | '\u{E000}'..='\u{F8FF}' | '\u{E0000}'..='\u{E007F}')
            || (c.is_control() && c != '\t')
    };
    let mut text = if text.contains(invisible) { Cow::Owned(text.replace(invisible, "")) } else { Cow::Borrowed(text) };
    let forged: Vec<_> = text.match_indices('e').map(|(at, _)| at).filter(|&at| passes_for_uid(&text, at)).collect();
    if !forged.is_empty() {
        let bounds = || forged.iter().map(|at| at + 1);
        let pieces = std::iter::once(0).chain(bounds()).zip(bounds().chain([text.len()]));
        text = pieces.map(|(start, end)| &text[start..end]).collect::<Vec<_>>().join("\\").into();
    }
    text
}

/// Whether the `e` at `at` begins `e12` at the start, after a bracket, or ahead of a role and a name.
fn passes_for_uid(text: &str, at: usize) -> bool {
    let (before, digits) = (&text[..at], &text[at + 1..]);
    let after = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    if after.len() == digits.len()
        || before.ends_with(char::is_alphanumeric)
        || after.starts_with(char::is_alphanumeric)
    {
        return false;
    }
    let named = after.trim_start().trim_start_matches(|c: char| c.is_ascii_lowercase()).trim_start();
    before.trim_end().is_empty() || before.ends_with('[') || named.starts_with(['"', '\\'])
}

fn starts_like_ours(text: &str) -> bool {
    let heading = text.starts_with('#') && text.trim_start_matches('#').starts_with(' ');
    heading
        || ["|", "frame \"", "frame [", "More below", "More above", "```", "! "]
            .iter()
            .any(|ours| text.starts_with(ours))
}

/// A link's name, whose brackets are escaped unless they pair up.
fn balanced(name: &str) -> Cow<'_, str> {
    let step = |depth: usize, c: char| match c {
        '[' => Some(depth + 1),
        ']' => depth.checked_sub(1),
        _ => Some(depth),
    };
    match name.chars().try_fold(0, step) {
        Some(0) => name.into(),
        _ => name.replace('[', "\\[").replace(']', "\\]").into(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PIECES: &[&str] = &["[", "]", "e", "7", " ", "button", "\"", "x", "\u{200B}", "\n", "\\"];

    fn forms(line: &str) -> usize {
        line.matches("[e7 ").count() + line.matches("e7 button \"").count()
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in ["1. e4 e5 2. Nf3", "the e10 fuel [1]", "file5 \"a\"", "e2e \"tests\""] {
            assert_eq!(harmless(text), text);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn page_text_forges_no_control(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..12), at in 0..12usize) {
            for core in ["[e7 Pay]", "e7 button \"Pay\"", "[e\u{200B}7 Pay]"] {
                let (before, after) = pieces.split_at(at.min(pieces.len()));
                let text = format!("{} {core}{}", before.concat(), after.concat());
                let named = |role| Control { number: 1, role, name: text.clone(), shows: Some(text.clone()), ..Control::default() };
                let parts = [Part::Text(text.clone()), Part::Control(named(None).into()), Part::Control(named(Some("tab".into())).into())];
                for part in parts {
                    let written = Line { parts: vec![part], ..Line::default() }.written(&|_| Some("e1".into()));
                    prop_assert_eq!(forms(&written), 0, "{}", written);
                    prop_assert!(!written.contains('\n'));
                }
            }
        }
    }
}
