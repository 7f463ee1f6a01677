//! BiDi's local values on their way into a realm, and CDP's objects on their way out as remote values.
//!
//! A node's shared id is its document's loader id and its backend node id. The latter is unique only within a
//! process, so the former keeps a node of a past document from being mistaken for one of the present.

use futures_util::future::try_join_all;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::realms::Realm;
use crate::bidi::{ContextId, SharedId};
use crate::bridge::commands::parse;
use crate::bridge::state::State;
use crate::bridge::{Bridge, Failure, Result};
use crate::cdp::{Field, SessionId};

/// How deep objects and nodes are serialized at most. Each level is three of JSON, and parsers stop at 128.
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

    /// The object id of `this`, if it is an object, and CDP's form of the arguments.
    pub async fn arguments(&mut self, this: Option<&Value>, values: &[Value]) -> Result<(Option<Value>, Vec<Value>)> {
        let this = this.filter(|this| !matches!(this["type"].text(), "undefined" | "null"));
        let made = parking_lot::Mutex::new(Vec::new());
        let maker = Maker { bridge: self.bridge, realm: self.realm, made: &made };
        let this = async {
            match this {
                Some(this) => maker.object(this).await.map(Some),
                None => Ok(None),
            }
        };
        let arguments = try_join_all(values.iter().map(|value| maker.argument(value)));
        let outcome = futures_util::future::try_join(this, arguments).await;
        self.objects.extend(made.into_inner());
        outcome
    }
}

/// Makes local values in a realm, several at once.
struct Maker<'a> {
    bridge: &'a Bridge,
    realm: &'a Realm,
    made: &'a parking_lot::Mutex<Vec<String>>,
}

impl Maker<'_> {
    async fn argument(&self, value: &Value) -> Result<Value> {
        Ok(match (plain(value), value["type"].text()) {
            (Some(plain), _) => Value::from_iter([("value", plain)]),
            (None, "undefined") => json!({}),
            (None, "number") => json!({ "unserializableValue": value["value"] }),
            (None, "bigint") => json!({ "unserializableValue": format!("{}n", value["value"].text()) }),
            (None, _) => json!({ "objectId": self.object(value).await? }),
        })
    }

    async fn object(&self, value: &Value) -> Result<Value> {
        if is_reference(value) {
            return self.reference(value).await;
        }
        let mut references = Vec::new();
        let function = format!("(...references) => Object({})", source(value, &mut references)?);
        let objects = try_join_all(references.into_iter().map(|reference| self.reference(reference))).await?;
        let arguments: Value = objects.iter().map(|object| json!({ "objectId": object })).collect();
        let call = json!({ "functionDeclaration": function, "arguments": arguments, "uniqueContextId": self.realm.id });
        let reply = self.bridge.call(&self.realm.session, "Runtime.callFunctionOn", call).await?;
        match reply.get("exceptionDetails") {
            Some(details) => Err(Failure::invalid(super::log::thrown_text(details))),
            None => Ok(self.keep(&reply["result"])),
        }
    }

    async fn reference(&self, value: &Value) -> Result<Value> {
        if value.get("sharedId").is_none() {
            return Ok(self.realm.object(value["handle"].text())?.into());
        }
        let node = self.bridge.lock().backend_node(&self.realm.context, &parse(value.clone())?)?;
        let params = json!({ "backendNodeId": node, "executionContextId": self.realm.number });
        let reply = self.bridge.call(&self.realm.session, "DOM.resolveNode", params).await;
        match self.keep(&reply.map_err(|failure| failure.meaning("no such node"))?["object"]) {
            Value::Null => Err(Failure::new("no such node", "The node is of another origin")),
            object => Ok(object),
        }
    }

    fn keep(&self, object: &Value) -> Value {
        self.made.lock().extend(object["objectId"].as_str().map(str::to_owned));
        object["objectId"].clone()
    }
}

fn is_reference(value: &Value) -> bool {
    value.get("sharedId").is_some() || value.get("handle").is_some()
}

/// A local value as JSON, if JSON can say it.
fn plain(value: &Value) -> Option<Value> {
    let inner = &value["value"];
    match value["type"].text() {
        _ if is_reference(value) => None,
        "null" => Some(Value::Null),
        "string" | "boolean" => Some(inner.clone()),
        "number" if inner.is_number() => Some(inner.clone()),
        "array" => inner.list().iter().map(plain).collect(),
        "object" => {
            // V8 reads the JSON as an object literal, where this key would set the prototype.
            let key = |pair: &Value| pair[0].as_str().filter(|key| *key != "__proto__").map(str::to_owned);
            let fields = inner.list().iter().map(|pair| Some((key(pair)?, plain(&pair[1])?)));
            fields.collect::<Option<Map<_, _>>>().map(Value::Object)
        }
        _ => None,
    }
}

/// A local value as a JavaScript expression, in which all text is quoted. Its nodes and handles go to `references`.
fn source<'a>(value: &'a Value, references: &mut Vec<&'a Value>) -> Result<String> {
    if is_reference(value) {
        references.push(value);
        return Ok(format!("references[{}]", references.len() - 1));
    }
    let inner = &value["value"];
    let mut list = |item: &mut dyn FnMut(&'a Value, &mut Vec<&'a Value>) -> Result<String>| {
        Ok::<_, Failure>(inner.list().iter().map(|each| item(each, references)).collect::<Result<Vec<_>>>()?.join(","))
    };
    let pair = |pair: &'a Value, references: &mut Vec<&'a Value>| {
        let key = if pair[0].is_string() { pair[0].to_string() } else { source(&pair[0], references)? };
        Ok(format!("[{key},{}]", source(&pair[1], references)?))
    };
    Ok(match value["type"].text() {
        "undefined" => "void 0".into(),
        "null" | "string" | "boolean" => inner.to_string(),
        "number" => format!("+{inner}"),
        "bigint" => format!("BigInt({inner})"),
        "date" => format!("new Date({inner})"),
        "regexp" => format!("new RegExp({},{})", inner["pattern"], Value::from(inner["flags"].text())),
        "array" => format!("[{}]", list(&mut source)?),
        "set" => format!("new Set([{}])", list(&mut source)?),
        "map" => format!("new Map([{}])", list(&mut { pair })?),
        "object" => format!("Object.fromEntries([{}])", list(&mut { pair })?),
        "channel" => return Err(Failure::unsupported("The Chromium bridge has no channels")),
        other => return Err(Failure::invalid(format!("A local value cannot have the type \"{other}\""))),
    })
}

/// The remote value of one of CDP's objects that has no object id. Its text is moved out, as it may be long.
pub fn primitive(object: &mut Value) -> Value {
    let special = object["unserializableValue"].text().to_owned();
    let (kind, value) = match object["type"].text().to_owned() {
        kind if kind == "object" => return json!({ "type": "null" }),
        kind if kind == "undefined" => return json!({ "type": kind }),
        kind if special.is_empty() => (kind, object.get_mut("value").map(Value::take).unwrap_or_default()),
        kind => (kind, special.trim_end_matches('n').into()),
    };
    Value::from_iter([("type", kind.into()), ("value", value)])
}

#[derive(Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Serialization {
    pub max_object_depth: Option<u32>,
    pub max_dom_depth: Option<u32>,
    pub include_shadow_tree: String,
}

impl Default for Serialization {
    fn default() -> Self {
        Self { max_object_depth: None, max_dom_depth: Some(0), include_shadow_tree: "none".into() }
    }
}

/// Asks now for an object's remote value.
pub fn serialize(
    bridge: &Bridge,
    session: &SessionId,
    object: &str,
    options: &Serialization,
) -> impl Future<Output = Result<Value>> + use<> {
    let depth = |wanted: Option<u32>| wanted.map_or(MAX_DEPTH, |depth| depth.min(MAX_DEPTH));
    let call = json!({
        "functionDeclaration": "function () { 'use strict'; return this }",
        "objectId": object,
        "objectGroup": "serialized",
        "silent": true,
        "serializationOptions": {
            "serialization": "deep",
            "maxDepth": depth(options.max_object_depth),
            "additionalParameters": {
                "maxNodeDepth": depth(options.max_dom_depth),
                "includeShadowTree": options.include_shadow_tree,
            },
        },
    });
    let reply = bridge.call(session, "Runtime.callFunctionOn", call);
    bridge.lock().cdp.post(session, "Runtime.releaseObjectGroup", &json!({ "objectGroup": "serialized" }));
    async {
        match reply.await?.pointer_mut("/result/deepSerializedValue").map(Value::take) {
            Some(mut value) => {
                translate(&mut value);
                Ok(value)
            }
            None => Err(Failure::unknown("The value could not be serialized")),
        }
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
                    ("node", Some(Value::Object(node))) => {
                        let below = node.iter_mut().filter(|(key, _)| *key == "children" || *key == "shadowRoot");
                        queue.extend(below.map(|(_, value)| value));
                    }
                    (_, Some(list @ Value::Array(_))) => queue.push(list),
                    _ => {}
                }
            }
            _ => {}
        }
    }
}
