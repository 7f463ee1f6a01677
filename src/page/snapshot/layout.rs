//! Sets lines out as a snapshot or as Markdown.

use super::line::{Kind, Line, Part};

const MAX_INDENT: usize = 8;
/// Links that stand alone are run together up to this length.
const LINK_LINE: usize = 400;
/// Stands for lines that are left out between two that are shown.
pub const GAP: &str = "…";

/// A line with its written form.
#[derive(Clone)]
pub struct Written<'a> {
    pub line: &'a Line,
    pub text: String,
}

/// Joins a group that holds one line of text to that line: `alert: Saved`.
pub fn fold_groups(lines: Vec<Written<'_>>) -> Vec<Written<'_>> {
    let folds = |index: usize| {
        let [head, only, rest @ ..] = &lines[index..] else { return false };
        head.line.kind == Kind::Group
            && only.line.kind == Kind::Text
            && only.line.depth > head.line.depth
            && rest.first().is_none_or(|next| next.line.depth <= head.line.depth)
    };
    let folding: Vec<_> = (0..lines.len()).map(folds).collect();
    let mut folded: Vec<Written> = Vec::with_capacity(lines.len());
    for (index, written) in lines.into_iter().enumerate() {
        match folded.last_mut().filter(|_| index > 0 && folding[index - 1]) {
            Some(head) => head.text.extend([": ", &written.text]),
            None => folded.push(written),
        }
    }
    folded
}

/// Whether `text` only repeats the name of the field after it, or of the group that it is in.
fn is_caption(text: &Line, named: Option<&Written>, kind: Kind) -> bool {
    let Some(named) = named.map(|it| it.line).filter(|named| named.kind == kind).and_then(Line::subject) else {
        return false;
    };
    let bare = |text: &str| text.trim_end_matches([':', '*', ' ']).to_owned();
    let labelled =
        kind == Kind::Group || !matches!(named.role(), "button" | "clickable" | "tab" | "option" | "menuitem");
    labelled
        && text.kind == Kind::Text
        && !named.guessed
        && matches!(&text.parts[..], [Part::Text(text)] if bare(text) == bare(&named.name))
}

/// Runs lone links together and drops captions.
pub fn tighten<'a>(lines: &[Written<'a>]) -> Vec<Written<'a>> {
    let mut tight: Vec<Written> = Vec::with_capacity(lines.len());
    for (index, written) in lines.iter().enumerate() {
        let line = written.line;
        if is_caption(line, lines.get(index + 1), Kind::Control) || is_caption(line, tight.last(), Kind::Group) {
            continue;
        }
        let joins = |last: &&mut Written| {
            last.text.len() < LINK_LINE && last.line.depth == line.depth && line.is_links() && last.line.is_links()
        };
        match tight.last_mut().filter(joins) {
            Some(last) => last.text.extend([" ", &written.text]),
            None => tight.push(written.clone()),
        }
    }
    fold_groups(tight)
}

pub fn indent(depth: usize) -> &'static str {
    &"        "[..depth.min(MAX_INDENT)]
}

pub fn as_snapshot(lines: &[Written]) -> String {
    let mut out = String::new();
    for Written { line, text } in tighten(lines) {
        out.extend([indent(line.depth), &text, "\n"]);
    }
    out
}

/// What [`as_markdown`] puts between two lines: the end of a fence, a blank line, the start of a fence, a table's rule.
pub fn between(before: Option<&Line>, first_row: bool, line: &Line) -> String {
    // Whether a line is quoted, if it is quoted or in a list.
    let lead = |line: &Line| match line.parts.first() {
        Some(Part::Mark { mark }) if mark.ends_with(' ') => Some(mark.starts_with('>')),
        _ => None,
    };
    let Some(before) = before else { return if line.kind == Kind::Code { "```\n".into() } else { String::new() } };
    let mut out = String::new();
    if first_row {
        let edges = before.parts.iter().filter(|part| matches!(part, Part::Mark { mark } if mark == "|")).count();
        out = "|-".repeat(edges.saturating_sub(1)) + "|\n";
    }
    let runs_on = (before.kind == line.kind && matches!(line.kind, Kind::Code | Kind::Row))
        || (before.kind == line.kind && lead(line).is_some() && lead(before) == lead(line));
    if !runs_on {
        let fence = |line: &Line| if line.kind == Kind::Code { "```\n" } else { "" };
        out.extend([fence(before), "\n", fence(line)]);
    }
    out
}

/// Whether the line before `index` is the first row of a table.
pub fn follows_first_row(kind_at: impl Fn(usize) -> Kind, index: usize) -> bool {
    index > 0 && kind_at(index - 1) == Kind::Row && (index == 1 || kind_at(index - 2) != Kind::Row)
}

pub fn as_markdown(lines: &[Written]) -> String {
    let mut out = String::new();
    for (index, Written { line, text }) in lines.iter().enumerate() {
        let before = index.checked_sub(1).map(|before| lines[before].line);
        out += &between(before, follows_first_row(|at| lines[at].line.kind, index), line);
        let closes_fence = line.kind == Kind::Code && text.trim_start().starts_with("```");
        out.extend([if closes_fence { "\\" } else { "" }, text, "\n"]);
    }
    if lines.last().is_some_and(|last| last.line.kind == Kind::Code) {
        out += "```\n";
    }
    out
}
