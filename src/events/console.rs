//! What a tab's pages logged and threw.
//!
//! A line can arrive just before or after the event that moves its tab to another site, so it belongs to its realm,
//! whose origin the browser states, and not to whatever address the tab has at that moment.

use std::sync::Arc;

use once_cell::sync::OnceCell;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Moment, Provenance, Ring};
use crate::bidi::{RealmId, StackTrace, Values, plain};
use crate::policy::Policy;
use crate::text;

const MAX_TEXT: usize = 8000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

impl Level {
    pub fn name(self) -> &'static str {
        ["debug", "info", "warn", "error"][self as usize]
    }
}

/// The script environment of one document.
pub struct Realm {
    id: RealmId,
    /// Unset until the browser has been asked, and `None` if the realm had gone by then.
    pub from: OnceCell<Option<Provenance>>,
    /// When it was first heard of.
    pub at: Moment,
}

impl Realm {
    pub fn is_allowed(&self, policy: &Policy) -> bool {
        self.from.get().and_then(Option::as_ref).map_or(!policy.restricts(), |from| from.is_allowed(policy))
    }
}

#[derive(Clone)]
pub struct Entry {
    pub level: Level,
    pub text: String,
    /// Innermost first. Kept for warnings, errors and traces.
    pub stack: Vec<String>,
    /// How often it came in a row.
    pub count: usize,
    pub at: Moment,
    pub realm: Arc<Realm>,
}

#[derive(Default)]
pub struct Console {
    pub entries: Ring<Entry, 1000>,
    /// Entries up to here count no further repeats, so that what came after it can be told apart.
    pub sealed: Moment,
    /// When the latest document came in which stacks were switched on.
    pub traced: Option<Moment>,
    realms: Ring<Arc<Realm>, 500>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Logged<'a> {
    level: Level,
    source: Source,
    text: Option<String>,
    method: Option<&'a str>,
    #[serde(borrow, default)]
    args: Vec<&'a RawValue>,
    stack_trace: Option<StackTrace>,
}

#[derive(Deserialize)]
struct Source {
    realm: RealmId,
}

impl Console {
    pub(super) fn realm(&mut self, id: RealmId, now: Moment) -> Arc<Realm> {
        self.realms.iter().rfind(|realm| realm.id == id).cloned().unwrap_or_else(|| {
            let realm = Arc::new(Realm { id, from: OnceCell::new(), at: now });
            self.realms.push(realm.clone());
            realm
        })
    }

    /// Takes in a `log.entryAdded`, and returns its realm.
    pub(super) fn add(&mut self, params: &RawValue, now: Moment) -> serde_json::Result<Arc<Realm>> {
        let Logged { level, source, text, method, args, stack_trace } = serde_json::from_str(params.get())?;
        let realm = self.realm(source.realm, now);
        let whole = message(text.unwrap_or_default(), method.unwrap_or_default(), &args);
        let head = text::head(&whole, MAX_TEXT);
        let text = format!("{head}{}", if head.len() < whole.len() { "…" } else { "" });
        let stack = stack_trace.filter(|_| level >= Level::Warn || method == Some("trace"));
        let stack = stack.map(|stack| stack.lines(4)).unwrap_or_default();
        let open = self.entries.back_mut().filter(|last| last.at > self.sealed && Arc::ptr_eq(&last.realm, &realm));
        match open.filter(|last| (last.level, &last.text, &last.stack) == (level, &text, &stack)) {
            Some(last) => (last.count, last.at) = (last.count + 1, now),
            None => self.entries.push(Entry { level, text, stack, count: 1, at: now, realm: realm.clone() }),
        }
        Ok(realm)
    }
}

/// The line as a console would show it. The browser's own `text` has the messages of errors, but no object's fields.
fn message(text: String, method: &str, args: &[&RawValue]) -> String {
    if args.is_empty() || method.starts_with("count") || method.starts_with("time") {
        return text;
    }
    let mut values = Values::new(5, 500);
    let values: Vec<_> = args.iter().map(|arg| values.read(arg)).collect();
    let unnamed_error = values.iter().any(|value| value == "[error]");
    if unnamed_error {
        let objects = values.into_iter().filter(|value| value.is_object() || value.is_array());
        return std::iter::once(text).chain(objects.map(plain)).collect::<Vec<_>>().join(" ");
    }
    let mut values = values.into_iter().map(|value| if value == "[undefined]" { "undefined".into() } else { value });
    let first = match values.next() {
        Some(Value::String(format)) => formatted(&format, &mut values),
        other => other.map(plain).unwrap_or_default(),
    };
    std::iter::once(first).chain(values.map(plain)).collect::<Vec<_>>().join(" ")
}

/// Fills in `%s` and its kin, and drops the styles that `%c` takes.
fn formatted(format: &str, values: &mut impl Iterator<Item = Value>) -> String {
    let mut pieces = format.split('%');
    let mut line = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.strip_prefix(['s', 'd', 'i', 'f', 'o', 'O', 'c']).and_then(|rest| Some((values.next()?, rest))) {
            Some((_, rest)) if piece.starts_with('c') => line += rest,
            Some((value, rest)) => line.extend([&plain(value), rest]),
            None => line.extend(["%", piece]),
        }
    }
    line
}
