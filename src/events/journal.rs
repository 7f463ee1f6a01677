//! Recent events as they came, for `observe`.

use std::sync::Arc;

use serde_json::Value;
use serde_json::value::RawValue;

use super::Provenance;
use super::console::Realm;
use crate::policy::{Policy, Secrets};

const MAX_EVENT: usize = 16 << 10;

pub(super) enum Origin {
    Context(Provenance),
    Realm(Arc<Realm>),
}

pub struct Recorded {
    pub method: String,
    origin: Origin,
    params: Option<Box<RawValue>>,
}

impl Recorded {
    pub(super) fn new(method: &str, params: &RawValue, origin: Origin) -> Self {
        Self { method: method.to_owned(), origin, params: (params.get().len() <= MAX_EVENT).then(|| params.to_owned()) }
    }

    pub fn is_allowed(&self, policy: &Policy) -> bool {
        match &self.origin {
            Origin::Context(from) => from.is_allowed(policy),
            Origin::Realm(realm) => realm.is_allowed(policy),
        }
    }

    /// The parameters, less the parts that can hold credentials, field values or the addresses of other frames.
    pub fn params(&self, secrets: &Secrets) -> Value {
        let parsed = self.params.as_ref().and_then(|params| serde_json::from_str(params.get()).ok());
        let mut params = parsed.unwrap_or_else(|| serde_json::json!({ "omitted": "too large" }));
        let mut left = vec![&mut params];
        while let Some(Value::Object(fields)) = left.pop() {
            let private = ["headers", "cookies", "args", "children", "userText", "stackTrace", "callFrames"];
            fields.retain(|key, value| !value.is_null() && !private.contains(&key.as_str()));
            for text in fields.values_mut().filter(|value| value.is_string()) {
                *text = secrets.redact(text.as_str().unwrap_or_default()).into();
            }
            left.extend(fields.values_mut().filter(|value| value.is_object()));
        }
        params
    }
}
