//! What an agent has changed in the browser, as the commands that put it back. Inferred from the commands that pass.

use std::collections::HashMap;

use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::bidi::ContextId;

/// Commands that make something: the key of its id in their result, the command that removes it, and its key there.
const MADE: [(&str, &str, &str, &str); 7] = [
    ("browser.createUserContext", "userContext", "browser.removeUserContext", "userContext"),
    ("browsingContext.startScreencast", "screencast", STOP_SCREENCAST, "screencast"),
    ("moz:debugging.setBreakpoint", "breakpoint", "moz:debugging.removeBreakpoint", "breakpoint"),
    ("network.addDataCollector", "collector", "network.removeDataCollector", "collector"),
    ("network.addIntercept", "intercept", "network.removeIntercept", "intercept"),
    ("script.addPreloadScript", "script", "script.removePreloadScript", "script"),
    ("webExtension.install", "extension", "webExtension.uninstall", "extension"),
];

pub const RELEASE_INPUT: &str = "input.releaseActions";
pub const STOP_SCREENCAST: &str = "browsingContext.stopScreencast";

/// The parameters that say where a setting applies.
const SCOPES: [&str; 2] = ["context", "contexts"];

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub method: String,
    pub params: Value,
}

/// Steps by what they undo, each with its turn.
#[derive(Default)]
pub struct Undo {
    steps: HashMap<String, (u64, Step)>,
    turns: u64,
}

impl Undo {
    /// Sets or clears the step under `key`.
    fn set(&mut self, key: String, step: Option<Step>) {
        self.turns += 1;
        match step {
            Some(step) => self.steps.insert(key, (self.turns, step)),
            None => self.steps.remove(&key),
        };
    }

    /// Notes a command as it is sent: input may be held down whatever its outcome.
    pub fn sent(&mut self, method: &str, params: &Value) {
        match method {
            "input.performActions" => {
                let context = &params["context"];
                self.add(context, RELEASE_INPUT, json!({ "context": context }));
            }
            "network.continueRequest"
            | "network.continueWithAuth"
            | "network.failRequest"
            | "network.provideResponse" => self.set(format!("request {}", params["request"]), None),
            _ => {}
        }
    }

    /// Notes a command that succeeded.
    pub fn done(&mut self, method: &str, params: &Value, result: &RawValue) {
        for (make, made, remove, removed) in MADE {
            if method == make {
                let id = serde_json::from_str::<Value>(result.get()).unwrap_or_default()[made].clone();
                self.add(&id, remove, json!({ removed: id }));
            } else if method == remove {
                self.set(key(remove, &params[removed]), None);
            }
        }
        match method {
            "moz:profiler.start" => self.add(&Value::Null, "moz:profiler.stop", json!({ "discard": true })),
            "moz:profiler.stop" => self.set(key(method, &Value::Null), None),
            "permissions.setPermission" => {
                let mut asking = params.clone();
                asking["state"] = "prompt".into();
                self.add(&asking.clone(), method, asking);
            }
            "network.setCacheBehavior" => self.setting(method, params, &json!("default")),
            "browsingContext.setViewport" => self.setting(method, params, &Value::Null),
            "moz:debugging.setDebuggerEnabled" => {
                self.setting(method, params, &Value::Null);
                for context in params["contexts"].as_array().into_iter().flatten() {
                    let resume = step("moz:debugging.resume", json!({ "context": context }));
                    self.set(key(&resume.method, context), (params["enabled"] == true).then_some(resume));
                }
            }
            _ if method.starts_with("emulation.") => self.setting(method, params, &Value::Null),
            _ => {}
        }
    }

    /// Whether this agent made one of `intercepts`.
    pub fn owns(&self, intercepts: &[Value]) -> bool {
        intercepts.iter().any(|id| self.steps.contains_key(&key("network.removeIntercept", id)))
    }

    /// Notes a request that waits for this agent's verdict.
    pub fn blocked(&mut self, release: Step) {
        self.set(format!("request {}", release.params["request"]), Some(release));
    }

    /// Drops the steps for contexts that have ended.
    pub fn forget(&mut self, ended: &[ContextId]) {
        self.steps.retain(|_, (_, Step { params, .. })| {
            !ended.iter().any(|id| params["context"] == id.0 || params["contexts"] == json!([id]))
        });
    }

    /// Empties the record, and returns its steps, the latest first.
    pub fn take(&mut self) -> Vec<Step> {
        let mut steps: Vec<_> = std::mem::take(&mut self.steps).into_values().collect();
        steps.sort_unstable_by_key(|(turn, _)| std::cmp::Reverse(*turn));
        steps.into_iter().map(|(_, step)| step).collect()
    }

    fn add(&mut self, id: &Value, method: &str, params: Value) {
        self.set(key(method, id), Some(step(method, params)));
    }

    /// Notes a command that overrides something until it is sent again with `neutral` values. Each target has a step
    /// of its own, as one closed tab would fail the command for all.
    fn setting(&mut self, method: &str, params: &Value, neutral: &Value) {
        let Some(params) = params.as_object() else { return };
        let targets = match params.iter().find(|(name, _)| SCOPES.contains(&name.as_str())) {
            Some((scope, Value::Array(ids))) => ids.iter().map(|id| json!({ scope: [id] })).collect(),
            Some((scope, id)) => vec![json!({ scope: id })],
            None => vec![json!({})],
        };
        for target in targets {
            let key = key(method, &target);
            let known = self.steps.get(&key).map_or(&target, |(_, step)| &step.params);
            let mut undo: Map<_, _> = known.as_object().cloned().unwrap_or_default();
            for (name, value) in params.iter().filter(|(name, _)| !SCOPES.contains(&name.as_str())) {
                if value == neutral {
                    undo.remove(name)
                } else {
                    undo.insert(name.clone(), neutral.clone())
                };
            }
            let undo = Value::Object(undo);
            self.set(key, (undo != target).then(|| step(method, undo)));
        }
    }
}

/// The command that lets a request go on, which `event` reported as blocked.
pub fn release(event: &str, request: &Value) -> Step {
    match event {
        "network.beforeRequestSent" => step("network.continueRequest", json!({ "request": request })),
        _ => step("network.continueWithAuth", json!({ "request": request, "action": "default" })),
    }
}

pub fn step(method: &str, params: Value) -> Step {
    Step { method: method.to_owned(), params }
}

fn key(method: &str, subject: &Value) -> String {
    format!("{method} {subject}")
}
