//! Console messages, uncaught errors and the browser's own errors, as `log.entryAdded`.
//!
//! CDP sends each logged object with a shallow preview. Where that leaves something out, the entry keeps its place
//! while the page is asked for the rest, and falls back on the preview if the page is too busy to answer.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::preview::{is_worth_reading, remote_value, text};
use super::values::{Serialization, serialize};
use crate::bidi::ContextId;
use crate::bridge::state::{State, context, event};
use crate::cdp::{Field, SessionId};

const ENTRY_ADDED: &str = "log.entryAdded";

/// How many entries a tab keeps for a subscriber to come.
const UNHEARD: usize = 200;

/// How deep a logged object is read, how long its entry waits for that, and behind how many others.
const DEPTH: u32 = 4;
const PATIENCE: Duration = Duration::from_millis(250);
const BACKLOG: usize = 64;

impl State {
    pub fn on_console(&mut self, session: &SessionId, event: Value) {
        let objects = event["args"].list().to_vec();
        let (method, level) = match event["type"].text() {
            "warning" => ("warn", "warn"),
            "startGroup" => ("group", "info"),
            "startGroupCollapsed" => ("groupCollapsed", "info"),
            "endGroup" => ("groupEnd", "info"),
            method @ ("error" | "assert") => (method, "error"),
            method @ ("debug" | "trace") => (method, "debug"),
            method => (method, "info"),
        };
        let mut entry = json!({
            "type": "console",
            "method": method,
            "level": level,
            "text": objects.iter().map(text).collect::<Vec<_>>().join(" "),
            "args": objects.iter().map(remote_value).collect::<Value>(),
            "timestamp": event["timestamp"].number() as u64,
        });
        if matches!(method, "warn" | "error" | "assert" | "trace") {
            entry["stackTrace"] = stack(&event["stackTrace"]);
        }
        self.log(session, &event["executionContextId"], entry, objects);
    }

    pub fn on_exception(&mut self, session: &SessionId, event: Value) {
        let details = &event["exceptionDetails"];
        let entry = json!({
            "type": "javascript",
            "level": "error",
            "text": thrown_text(details),
            "stackTrace": thrown_stack(details),
            "timestamp": event["timestamp"].number() as u64,
        });
        self.release(session, std::slice::from_ref(&details["exception"]));
        self.log(session, &details["executionContextId"], entry, Vec::new());
    }

    /// An error that the browser raises itself, as for CSP or CORS. That of a request is told by the request.
    pub fn on_browser_log(&mut self, session: &SessionId, event: Value) {
        let logged = &event["entry"];
        if logged["level"] != "error" || logged["source"] == "worker" || logged.get("networkRequestId").is_some() {
            return;
        }
        let Some(realm) = self.answerable_realm(session, logged["url"].text()).map(|realm| realm.number) else {
            return;
        };
        let mut entry = json!({
            "type": "javascript", "level": "error", "text": logged["text"], "timestamp": logged["timestamp"].number() as u64,
        });
        if logged.get("stackTrace").or(logged.get("lineNumber")).is_some() {
            entry["stackTrace"] = thrown_stack(logged);
        } else if let Some(url) = logged["url"].as_str().filter(|_| logged["category"] != "cors") {
            // The text of a refused module does not name it.
            entry["text"] = format!("{} ({url})", logged["text"].text()).into();
        }
        self.log(session, &realm.into(), entry, Vec::new());
    }

    fn log(&mut self, session: &SessionId, realm: &Value, mut entry: Value, objects: Vec<Value>) {
        let Some(realm) = self.public_realm(session, realm) else { return self.release(session, &objects) };
        entry["source"] = json!({ "realm": realm.id, "context": realm.context });
        let Some(id) = self.frames.get(&realm.context).map(|frame| frame.tab.clone()) else { return };
        if !self.hears(&id, ENTRY_ADDED) {
            if let Some(tab) = self.tabs.get_mut(&id) {
                tab.unheard_logs.truncate(UNHEARD - 1);
                tab.unheard_logs.push_front(entry);
            }
        } else if objects.iter().any(is_worth_reading) && self.outbox.backlog(&id) < BACKLOG {
            return self.expand(&id, session.clone(), entry, objects);
        } else {
            self.emit(&id, ENTRY_ADDED, entry);
        }
        self.release(session, &objects);
    }

    fn expand(&mut self, tab: &ContextId, session: SessionId, mut entry: Value, objects: Vec<Value>) {
        let (place, deadline) = (self.outbox.reserve(tab), Instant::now() + PATIENCE);
        self.spawn(move |bridge| async move {
            let options = Serialization { max_object_depth: Some(DEPTH) };
            let abridged = objects.iter().enumerate().filter(|(_, object)| is_worth_reading(object));
            let asked: Vec<_> = abridged
                .map(|(index, object)| (index, serialize(&bridge, &session, object["objectId"].text(), &options)))
                .collect();
            bridge.lock().release(&session, &objects);
            for (index, value) in asked {
                if let Ok(Ok(value)) = timeout_at(deadline, value).await {
                    entry["args"][index] = value;
                }
            }
            bridge.lock().outbox.fill(place, event(ENTRY_ADDED, &entry));
        });
    }

    /// A logged object stays alive for as long as we hold its id.
    fn release(&mut self, session: &SessionId, objects: &[Value]) {
        for id in objects.iter().filter_map(|object| object.get("objectId")) {
            self.cdp.post(session, "Runtime.releaseObject", &json!({ "objectId": id }));
        }
    }

    /// Sends the kept entries of each tab that now has a subscriber.
    pub fn replay_logs(&mut self) {
        let waiting = self.tabs.iter().filter(|(id, tab)| !tab.unheard_logs.is_empty() && self.hears(id, ENTRY_ADDED));
        for id in waiting.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            while let Some(entry) = self.tabs.get_mut(&id).and_then(|tab| tab.unheard_logs.pop_back()) {
                self.emit(&context(&entry["source"]["context"]), ENTRY_ADDED, entry);
            }
        }
    }
}

pub fn thrown_text(details: &Value) -> String {
    details.get("exception").map_or_else(|| details["text"].text().to_owned(), text)
}

/// A syntax error has a place but no stack.
pub fn thrown_stack(details: &Value) -> Value {
    match details.get("stackTrace") {
        Some(trace) => stack(trace),
        None => stack(&json!({ "callFrames": [details] })),
    }
}

fn stack(trace: &Value) -> Value {
    let frame = |frame: &Value| {
        json!({
            "functionName": frame["functionName"].text(),
            "url": frame["url"].text(),
            "lineNumber": frame["lineNumber"].number() as u64,
            "columnNumber": frame["columnNumber"].number() as u64,
        })
    };
    json!({ "callFrames": trace["callFrames"].list().iter().map(frame).collect::<Value>() })
}
