//! A function's arguments, on their way into a realm.

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use super::realms::Realm;
use super::values::Node;
use crate::bridge::{Bridge, Failure, Result};
use crate::cdp::Field;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Local {
    Null,
    String {
        value: String,
    },
    Boolean {
        value: bool,
    },
    #[serde(untagged)]
    Node(Node),
}

/// The objects that a command has made in a realm. Dropping this releases them.
pub struct Temporaries<'a> {
    bridge: &'a Bridge,
    realm: &'a Realm,
    objects: Vec<String>,
}

impl Drop for Temporaries<'_> {
    fn drop(&mut self) {
        let mut state = self.bridge.lock();
        for object in &self.objects {
            state.cdp.post(&self.realm.session, "Runtime.releaseObject", &json!({ "objectId": object }));
        }
    }
}

impl<'a> Temporaries<'a> {
    pub fn new(bridge: &'a Bridge, realm: &'a Realm) -> Self {
        Self { bridge, realm, objects: Vec::new() }
    }

    pub fn add(&mut self, object: &str) {
        self.objects.extend((!object.is_empty()).then(|| object.to_owned()));
    }

    /// CDP's form of the arguments. Their nodes are resolved all at once.
    pub async fn arguments(&mut self, values: &[Local]) -> Result<Value> {
        let made = join_all(values.iter().map(|value| self.argument(value))).await;
        made.iter().flatten().for_each(|argument| self.add(argument["objectId"].text()));
        made.into_iter().collect()
    }

    async fn argument(&self, value: &Local) -> Result<Value> {
        let node = match value {
            Local::Null => return Ok(json!({ "value": null })),
            Local::String { value } => return Ok(json!({ "value": value })),
            Local::Boolean { value } => return Ok(json!({ "value": value })),
            Local::Node(node) => self.bridge.lock().backend_node(&self.realm.context, node)?,
        };
        let params = json!({ "backendNodeId": node, "executionContextId": self.realm.number });
        let reply = self.bridge.call(&self.realm.session, "DOM.resolveNode", params).await;
        match &reply.map_err(|failure| failure.meaning("no such node"))?["object"]["objectId"] {
            Value::Null => Err(Failure::new("no such node", "The node is of another origin")),
            object => Ok(json!({ "objectId": object })),
        }
    }
}
