//! Typing text key by key, and reading it back.

use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::actor::Actor;
use super::effect::Done;
use super::field::{Field, Kind, Reading};
use super::fill::Fill;
use super::keys::{Chord, ENTER, Key, TAB};
use super::target::Element;
use crate::error::{Code, Result};

/// Longer text goes in at once, but for its last character.
pub const MAX_KEYS: usize = 200;
/// How many keys go out before it is checked that they still have somewhere to go.
const KEYS_AT_A_TIME: usize = 16;
const MAX_LINES: usize = 200;

/// Where in a field the keys go.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    /// The field has been emptied for them.
    Whole,
    End,
    Caret,
}

impl Actor {
    pub async fn key_in(&self, field: &Field, line: &str, place: Place) -> Result<Reading> {
        let (document, step) = (&field.element.document, self.progress().step);
        self.call::<()>(document, "beginTyping", place == Place::End).await?;
        // A secret goes in at once, or a page that logs keys would show its beginnings, which no mask knows.
        let keyed = match line.chars().count() {
            _ if field.facts.secret && !field.facts.one_each => 0,
            _ if line.chars().any(|c| Key(c).is_reserved()) => 0,
            count if count > MAX_KEYS => 1,
            count => count,
        };
        let (bulk, keys) = line.split_at(line.char_indices().rev().take(keyed).last().map_or(line.len(), |(at, _)| at));
        if !bulk.is_empty() {
            self.call::<()>(document, "insert", bulk).await?;
        }
        self.key_by_key(&field.element, keys, field.facts.one_each).await?;
        self.call(document, "endTyping", json!({ "value": line, "step": step, "place": place })).await
    }

    /// `slowly` gives the page a turn after each key, in which to pass the focus on.
    pub async fn key_by_key(&self, element: &Element, text: &str, slowly: bool) -> Result<()> {
        let chords: Vec<_> = text.chars().map(|character| Chord(vec![Key(character)])).collect();
        for (index, some) in chords.chunks(if slowly { 1 } else { KEYS_AT_A_TIME }).enumerate() {
            if index > 0 {
                self.call::<()>(&element.document, "stillTyping", ()).await?;
            }
            self.send_keys(&element.document, some).await?;
        }
        Ok(())
    }

    pub async fn type_text(&self, Fill { target, value, submit }: &Fill) -> Result<Done> {
        let value = value.replace("\r\n", "\n");
        let pieces: Vec<_> = value.split_inclusive(['\n', '\t']).collect();
        if pieces.len() > MAX_LINES {
            return Err(Code::InvalidArgument
                .because(format!("type takes at most {MAX_LINES} lines."))
                .fix("Use fill."));
        }
        let mut element = self.element_or_focused(target).await?;
        let place = if target.form()?.is_some() { Place::End } else { Place::Caret };
        let mut done = None;
        for (index, piece) in pieces.iter().enumerate() {
            let line = piece.trim_end_matches(['\n', '\t']);
            if index > 0 {
                self.withdraw();
                element = self.focused().await?;
            }
            let typed = self.type_line(&element, line, place).await?;
            if let Some(end) = piece[line.len()..].chars().next() {
                self.values_kept().await?;
                let rest = (index + 1 < pieces.len()).then_some("the page interrupted it before the last line");
                self.intend(&element.document, rest.into_iter().fold(typed.clone(), Done::noting)).await;
                self.tap(&element.document, if end == '\t' { TAB } else { ENTER }).await?;
                self.call::<IgnoredAny>(&element.document, "keysSent", element.number).await?;
                done = Some(typed.unverified());
            } else {
                done = Some(typed);
            }
        }
        let done = done.unwrap_or_else(|| Done::new("typed", "nothing"));
        let done = if value.contains('\n') { done.noting("Enter was pressed for each line break") } else { done };
        if *submit { self.submit(done).await } else { Ok(done) }
    }

    async fn type_line(&self, element: &Element, line: &str, place: Place) -> Result<Done> {
        match self.widget(element, true).await? {
            Some(field) if matches!(field.facts.kind, Kind::Text | Kind::Combobox | Kind::Editor) => {
                self.intend_value("typed into", &field, line).await;
                self.key_in(&field, line, place).await?.judge("typed into", &field.element)
            }
            Some(field) if matches!(field.facts.kind, Kind::Picker | Kind::Sections) => {
                self.put("filled", &field, line, true).await
            }
            _ if line.chars().count() > 10 * MAX_KEYS || line.chars().any(|c| Key(c).is_reserved()) => {
                Err(Code::InvalidArgument.because("That text cannot be sent as keys.").fix("Target a field."))
            }
            field => {
                match field.is_some_and(|field| matches!(field.facts.kind, Kind::Code | Kind::Relay)) {
                    true => self.call::<()>(&element.document, "enterRelay", ()).await?,
                    false => self.patiently(&element.document, "focus", &element.number.into()).await?,
                }
                let done = Done::new("sent keys to", element.uid()).noting("it keeps no text, so not read back");
                self.intend(&element.document, done.clone()).await;
                self.key_by_key(element, line, false).await.and(Ok(done))
            }
        }
    }
}
