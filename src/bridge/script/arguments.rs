//! BiDi's local values, on their way into a realm. Plain data goes as JSON, and the rest is built there first.

use futures_util::future::try_join_all;
use serde_json::{Map, Value, json};

use super::realms::Realm;
use crate::bridge::commands::parse;
use crate::bridge::{Bridge, Failure, Result};
use crate::cdp::Field;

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
