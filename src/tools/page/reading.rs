//! The actions of `page` that read it as text.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Result;
use crate::page::forms::{self, Forms};
use crate::page::snapshot::{self, Found, Mode, Request, Snapshot};
use crate::page::{Tab, Uid};
use crate::tools::Call;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Portion {
    /// Scope: an element, or a heading's section
    uid: Option<String>,
    selector: Option<String>,
    /// Page number
    cursor: Option<usize>,
    // The call path makes it the tab's limit.
    /// For snapshot, content, find
    #[serde(rename = "maxChars")]
    _max_chars: Option<usize>,
}

impl Portion {
    async fn read(self, tab: &Tab, mode: Mode) -> Result<Snapshot> {
        let uid = self.uid.as_deref().map(Uid::parse).transpose()?;
        snapshot::take(tab, &Request { mode, uid, selector: self.selector }, self.cursor.unwrap_or(1).max(1)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Look {
    #[serde(default)]
    mode: Mode,
    #[serde(flatten)]
    portion: Portion,
    /// No effect
    #[serde(rename = "refresh")]
    _refresh: Option<bool>,
}

pub async fn snapshot(_: Call, tab: Tab, Look { mode, portion, .. }: Look) -> Result<Snapshot> {
    portion.read(&tab, mode).await
}

pub async fn content(_: Call, tab: Tab, portion: Portion) -> Result<Snapshot> {
    portion.read(&tab, Mode::Markdown).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Search {
    text: String,
    max_chars: Option<usize>,
}

pub async fn find(_: Call, tab: Tab, Search { text, max_chars }: Search) -> Result<Found> {
    snapshot::find(&tab, &text, max_chars.is_some_and(|chars| chars > 0)).await
}

#[derive(Deserialize, JsonSchema)]
pub struct Fields {
    /// forms: show values
    #[serde(default)]
    values: bool,
}

pub async fn forms(_: Call, tab: Tab, Fields { values }: Fields) -> Result<Forms> {
    forms::list(&tab, values).await
}
