//! The Chrome DevTools Protocol, with flat sessions. Knows nothing of BiDi.
//!
//! The client does no reading of its own. Its owner feeds it replies, between events and in the socket's order, and
//! each reply's continuation gets the owner's state.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::mpsc;

/// An attachment to one target.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
pub struct SessionId(pub String);

/// The socket's own session, whose target is the browser.
pub static BROWSER: SessionId = SessionId(String::new());

/// The error text of a request or navigation that was given up.
pub const ABORTED: &str = "net::ERR_ABORTED";

/// Why the browser refused a command.
#[derive(Debug, Deserialize)]
pub struct Refusal {
    pub code: i64,
    pub message: String,
}

impl Refusal {
    pub const NO_SESSION: i64 = -32001;
    pub const NO_METHOD: i64 = -32601;
    pub const BAD_PARAMS: i64 = -32602;
}

#[derive(Debug)]
pub enum Error {
    Refused(Refusal),
    /// The reply is nested deeper than we parse.
    Unreadable(serde_json::Error),
    /// The session ended first.
    Gone,
    /// The target's process died.
    Crashed,
}

/// A reply or an event, with its payload left unparsed.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Message<'a> {
    pub id: Option<u64>,
    #[serde(default)]
    pub session_id: SessionId,
    #[serde(default)]
    pub method: &'a str,
    #[serde(borrow, alias = "params")]
    result: Option<&'a RawValue>,
    error: Option<Refusal>,
}

impl Message<'_> {
    /// A reply's result, or an event's parameters.
    pub fn payload(&mut self) -> Result<Value, Error> {
        match self.error.take() {
            Some(refusal) if refusal.code == Refusal::NO_SESSION => Err(Error::Gone),
            Some(refusal) => Err(Error::Refused(refusal)),
            None => serde_json::from_str(self.result.unwrap_or(RawValue::NULL).get()).map_err(Error::Unreadable),
        }
    }
}

/// What to do with a reply.
pub type Then<S> = Box<dyn FnOnce(&mut S, Result<Value, Error>) + Send>;

pub struct Client<S> {
    outgoing: mpsc::UnboundedSender<String>,
    last_id: u64,
    waiting: BTreeMap<u64, (SessionId, Then<S>)>,
}

impl<S> Client<S> {
    pub fn new(outgoing: mpsc::UnboundedSender<String>) -> Self {
        Self { outgoing, last_id: 0, waiting: BTreeMap::new() }
    }

    /// Writes a command whose reply nobody reads.
    pub fn post(&mut self, session: &SessionId, method: &str, params: &Value) {
        self.last_id += 1;
        let id = self.last_id;
        tracing::trace!(id, method, "CDP command");
        let to = if *session == BROWSER { String::new() } else { format!(r#","sessionId":"{}""#, session.0) };
        let _ = self.outgoing.send(format!(r#"{{"id":{id},"method":"{method}","params":{params}{to}}}"#));
    }

    pub fn send(&mut self, session: &SessionId, method: &str, params: &Value, then: Then<S>) {
        self.post(session, method, params);
        self.waiting.insert(self.last_id, (session.clone(), then));
    }

    /// The continuation that waits for reply `id`.
    pub fn answered(&mut self, id: u64) -> Option<Then<S>> {
        self.waiting.remove(&id).map(|(_, then)| then)
    }

    /// The continuations of a session that will answer no more, oldest first.
    pub fn abandon(&mut self, session: &SessionId) -> Vec<Then<S>> {
        let ids: Vec<u64> = self.waiting.iter().filter(|(_, (to, _))| to == session).map(|(&id, _)| id).collect();
        ids.into_iter().filter_map(|id| self.answered(id)).collect()
    }
}

/// Reads a payload's field, where an absent one counts as empty.
pub trait Field {
    fn text(&self) -> &str;
    fn number(&self) -> f64;
    fn list(&self) -> &[Value];
}

impl Field for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn number(&self) -> f64 {
        self.as_f64().unwrap_or_default()
    }

    fn list(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }
}

/// Drops an object's null fields: CDP wants an optional parameter left out.
pub fn compact(mut params: Value) -> Value {
    if let Some(fields) = params.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    params
}
