//! Evaluations, realms and stack traces.

use serde::Deserialize;

use super::{ContextId, RealmId};
use crate::text;

/// What `evaluate` and `callFunction` answer.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluation<T> {
    result: Option<T>,
    exception_details: Option<Exception>,
}

#[derive(Deserialize)]
struct Exception {
    text: String,
}

impl<T> Evaluation<T> {
    /// The script's result, or the text of what it threw.
    pub fn outcome(self) -> Result<T, String> {
        self.result.ok_or_else(|| self.exception_details.map(|exception| exception.text).unwrap_or_default())
    }
}

/// A realm, as `getRealms` and `realmCreated` describe it.
#[derive(Deserialize)]
pub struct RealmInfo {
    pub realm: RealmId,
    pub origin: String,
    #[serde(rename = "type")]
    pub kind: String,
    /// A worker has none.
    pub context: Option<ContextId>,
    pub sandbox: Option<String>,
}

#[derive(Deserialize)]
pub struct Realms {
    pub realms: Vec<RealmInfo>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StackTrace {
    call_frames: Vec<Frame>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Frame {
    function_name: Option<String>,
    url: String,
    line_number: i64,
    column_number: i64,
}

impl StackTrace {
    /// The innermost frames that have a place in a file, as `name address:line:column`.
    pub fn lines(&self, limit: usize) -> Vec<String> {
        let line = |Frame { function_name, url, line_number, column_number }: &Frame| {
            let name = text::line(function_name.as_deref().unwrap_or_default(), 80);
            let file = text::line(url.split(['?', '#']).next().unwrap_or(url), 300);
            format!("{name} {file}:{}:{}", line_number + 1, column_number + 1).trim_start().to_owned()
        };
        self.call_frames.iter().filter(|frame| frame.url.contains("://")).take(limit).map(line).collect()
    }
}
