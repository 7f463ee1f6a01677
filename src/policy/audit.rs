//! The audit log: one JSON line per call, for the owner alone, whole under concurrent writers, and bounded.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::{Position, Url};

use crate::error::{Code, Error, Result};
use crate::{os, text};

/// At this size the log replaces its one older generation.
const MAX_SIZE: u64 = 5 << 20;
const MAX_ITEMS: usize = 100;

/// The arguments whose text says what was acted on. All other text is what somebody typed, and is only counted.
const NAMING: &[&str] = &[
    "action",
    "area",
    "device",
    "permission",
    "browser",
    "button",
    "context",
    "direction",
    "files",
    "id",
    "level",
    "method",
    "mode",
    "modifiers",
    "name",
    "path",
    "position",
    "profile",
    "selector",
    "site",
    "space",
    "text",
    "to",
    "uid",
    "urlPattern",
    "userContext",
    "wait",
];

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    /// RFC 3339, in UTC.
    pub ts: String,
    pub tool: String,
    pub params: Value,
    pub domain: Option<String>,
    pub ok: bool,
    pub ms: u64,
    pub error: Option<Code>,
}

/// The `arguments` of a call that ended with `error`, as they may be kept. An address loses its credentials and query,
/// and its path if its site is not allowed.
pub fn redact(key: &str, arguments: &Value, error: Option<Code>) -> Value {
    // Among arguments that were refused, what was to be typed can be anywhere.
    let refused = matches!(error, Some(Code::InvalidArgument | Code::InvalidAction | Code::ToolNotFound));
    match arguments {
        Value::Object(fields) if key != "headers" => {
            let field = |(key, value): (&String, &Value)| {
                let kept =
                    if key == "text" && misplaces_text(arguments) { count(value) } else { redact(key, value, error) };
                (text::line(key, 40), kept)
            };
            fields.iter().take(MAX_ITEMS).map(field).collect()
        }
        Value::Array(items) => items.iter().take(MAX_ITEMS).map(|item| redact(key, item, error)).collect(),
        Value::String(name) if NAMING.contains(&key) && (!refused || key == "action") => text::line(name, 200).into(),
        Value::String(typed) => match Url::parse(typed).ok().filter(|url| key == "url" && url.has_host()) {
            Some(url) => {
                let end = if error == Some(Code::SiteNotAllowed) { Position::AfterPort } else { Position::AfterPath };
                text::line(&format!("{}://{}", url.scheme(), &url[Position::BeforeHost..end]), 200).into()
            }
            None => count(arguments),
        },
        typed if matches!(key, "value" | "password" | "headers") || (refused && typed.is_number()) => count(typed),
        other => other.clone(),
    }
}

fn count(typed: &Value) -> Value {
    json!({ "chars": typed.as_str().map_or_else(|| typed.to_string().chars().count(), |text| text.chars().count()) })
}

/// Whether `text` cannot be the target, and so is likely what was to be typed, as other browser tools have it.
fn misplaces_text(step: &Value) -> bool {
    let has = |key: &str| step.get(key).is_some_and(|value| !value.is_null() && value != "");
    let has_point = ["x", "y"].into_iter().any(|key| has(key) && step[key] != 0);
    has("uid")
        || has("selector")
        || has_point
        || (matches!(step["action"].as_str(), Some("fill" | "type")) && !has("value"))
}

/// Where the older generation of `log` is.
pub fn older(log: &Path) -> PathBuf {
    let mut name = log.as_os_str().to_owned();
    name.push(".1");
    name.into()
}

/// The log, open for one entry. Opening it first means that no call runs unless it can be recorded.
pub struct Log {
    path: PathBuf,
    file: std::fs::File,
}

impl Log {
    pub fn open(path: PathBuf) -> Result<Self> {
        Ok(Self { file: os::private_file(&path)?, path })
    }

    pub fn record(mut self, entry: &Entry) -> Result<()> {
        let line = serde_json::to_string(entry).map_err(Error::internal)? + "\n";
        let full = |path: &Path| path.metadata().is_ok_and(|file| file.is_file() && file.len() >= MAX_SIZE);
        let mut write = || {
            self.file.lock()?;
            self.file.write_all(line.as_bytes())?;
            // Writers of the full file wait on its lock, and then find a new one at its path.
            if self.file.metadata()?.len() >= MAX_SIZE && full(&self.path) {
                std::fs::rename(&self.path, older(&self.path))?;
            }
            std::io::Result::Ok(())
        };
        write().map_err(|cause| Error::file("write", &self.path, cause))
    }
}
