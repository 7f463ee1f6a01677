//! The text of a reply, with our own words kept apart from a page's.

use std::sync::Arc;

use parking_lot::Mutex;

/// A result that a model can read.
pub trait Render {
    fn render(&self, text: &mut Text);
}

#[derive(Clone, Default)]
pub struct Text {
    /// Our own lines. They come first.
    pub own: Vec<String>,
    /// All that came from a page. It is fenced.
    pub page: Vec<String>,
    pub image: Option<Image>,
}

#[derive(Clone)]
pub struct Image {
    pub mime_type: &'static str,
    pub base64: String,
}

impl Text {
    /// Adds a line of our own words. Nothing that a page wrote belongs here.
    pub fn say(&mut self, line: impl Into<String>) {
        self.own.push(line.into());
    }

    /// Adds lines that hold page text.
    pub fn quote(&mut self, lines: impl Into<String>) {
        self.page.extend(Some(lines.into()).filter(|lines| !lines.is_empty()));
    }
}

/// What is learnt along the way and heads the reply, whether the call succeeds or fails.
#[derive(Clone, Default)]
pub struct Notes(Arc<Mutex<Text>>);

impl Notes {
    pub fn say(&self, line: impl Into<String>) {
        let (line, mut text) = (line.into(), self.0.lock());
        if !text.own.contains(&line) {
            text.say(line);
        }
    }

    pub fn quote(&self, lines: impl Into<String>) {
        self.0.lock().quote(lines);
    }

    pub fn take(&self) -> Text {
        std::mem::take(&mut self.0.lock())
    }
}

/// Page text as one line of at most `limit` characters, and an ellipsis if it was cut.
pub fn line(text: &str, limit: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let mut characters = words.flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    let mut line: String = characters.by_ref().take(limit).collect();
    line.extend(characters.next().map(|_| '…'));
    line
}

/// Text of at most `limit` characters, and an ellipsis if it was cut, by which a mask knows part of a secret.
pub fn cut(text: &str, limit: usize) -> String {
    let kept = head(text, limit);
    if kept.len() < text.len() { format!("{kept}…") } else { kept.into() }
}

/// The first `limit` characters of `text`.
pub fn head(text: &str, limit: usize) -> &str {
    text.char_indices().nth(limit).and_then(|(end, _)| text.get(..end)).unwrap_or(text)
}
