//! CDP's objects as BiDi's remote values, and the ids of nodes.
//!
//! A node's shared id is its document's loader id and its backend node id. The latter is unique only within a
//! process, so the former keeps a node of a past document from being mistaken for one of the present.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::bidi::{ContextId, SharedId};
use crate::bridge::state::State;
use crate::bridge::{Bridge, Failure, Result};
use crate::cdp::{Field, SessionId};

/// How deep objects are serialized at most. Each level is three of JSON, and parsers stop at 128.
const MAX_DEPTH: u32 = 30;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    shared_id: SharedId,
}

pub fn shared_id(loader: &str, backend_node: &Value) -> String {
    format!("{loader}.{backend_node}")
}

impl State {
    /// A node's id in the session of `context`.
    pub fn backend_node(&self, context: &ContextId, node: &Node) -> Result<u64> {
        let session = &self.frame(context)?.session;
        let present = |loader| {
            self.frames.values().any(|frame| frame.session == *session && frame.navigation.loader() == Some(loader))
        };
        let number = node.shared_id.0.split_once('.').filter(|&(loader, _)| present(loader));
        let number = number.and_then(|(_, number)| number.parse().ok());
        number.ok_or_else(|| Failure::new("no such node", "The node is not in this context's document"))
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Serialization {
    pub max_object_depth: Option<u32>,
}

impl Serialization {
    pub fn for_cdp(&self) -> Value {
        let depth = self.max_object_depth.map_or(MAX_DEPTH, |depth| depth.min(MAX_DEPTH));
        let nodes = json!({ "maxNodeDepth": 0, "includeShadowTree": "none" });
        json!({ "serialization": "deep", "maxDepth": depth, "additionalParameters": nodes })
    }
}

/// Moves the remote value out of one of CDP's objects, if it came with one.
pub fn take_serialized(object: &mut Value) -> Option<Value> {
    let mut value = object.get_mut("deepSerializedValue")?.take();
    translate(&mut value);
    Some(value)
}

/// Asks now for an object's remote value.
pub fn serialize(
    bridge: &Bridge,
    session: &SessionId,
    object: &str,
    options: &Serialization,
) -> impl Future<Output = Result<Value>> + use<> {
    let call = json!({
        "functionDeclaration": "function () { 'use strict'; return this }",
        "objectId": object,
        "objectGroup": "serialized",
        "silent": true,
        "serializationOptions": options.for_cdp(),
    });
    let reply = bridge.call(session, "Runtime.callFunctionOn", call);
    bridge.lock().cdp.post(session, "Runtime.releaseObjectGroup", &json!({ "objectGroup": "serialized" }));
    async {
        take_serialized(&mut reply.await?["result"]).ok_or_else(|| Failure::unknown("The value was not serialized"))
    }
}

/// V8's deep serialization is BiDi's, but for the ids.
fn translate(root: &mut Value) {
    let mut queue = vec![root];
    while let Some(value) = queue.pop() {
        match value {
            Value::Array(items) => queue.extend(items),
            Value::Object(fields) => {
                if let Some(reference) = fields.remove("weakLocalObjectReference") {
                    fields.insert("internalId".into(), reference.to_string().into());
                }
                let kind = fields.get("type").map_or("", Field::text).to_owned();
                if kind == "platformobject" {
                    fields.insert("type".into(), "object".into());
                }
                if kind == "node"
                    && let Some(Value::Object(node)) = fields.get_mut("value")
                    && let (Some(loader), Some(number)) = (node.remove("loaderId"), node.remove("backendNodeId"))
                {
                    fields.insert("sharedId".into(), shared_id(loader.text(), &number).into());
                }
                match (kind.as_str(), fields.get_mut("value")) {
                    ("node", Some(node)) => queue.extend(node.get_mut("shadowRoot")),
                    (_, Some(list @ Value::Array(_))) => queue.push(list),
                    _ => {}
                }
            }
            _ => {}
        }
    }
}
