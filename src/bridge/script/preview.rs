//! What can be told of one of CDP's objects without asking the page: from its description and its shallow preview.

use serde_json::{Value, json};

use crate::cdp::Field;

const LONGEST_READ: usize = 300;

/// One of CDP's objects in a few words. An error's description goes on with its stack.
pub fn text(object: &Value) -> String {
    match object.get("description").or(object.get("value")) {
        Some(Value::String(text)) if object["subtype"] == "error" => text.split("\n    at ").take(1).collect(),
        Some(Value::String(text)) => text.clone(),
        Some(value) => value.to_string(),
        None => "undefined".into(),
    }
}

/// Whether an object's preview says less than its remote value would, and that can be had without stalling the page.
pub fn is_worth_reading(object: &Value) -> bool {
    let preview = &object["preview"];
    // V8 cuts a preview's strings at 100 characters.
    let partial = |field: &Value| !is_simple(field) || field["value"].text().len() >= 100;
    let fields = preview["properties"].list().iter().filter(|field| field["type"] == "object");
    object["type"] == "object"
        && !fields.map(|field| &field["value"]).chain([&object["description"]]).any(is_long_collection)
        && object.get("objectId").is_some()
        && match object["subtype"].text() {
            "" | "array" => preview["overflow"] != false || preview["properties"].list().iter().any(partial),
            subtype => matches!(subtype, "node" | "map" | "set" | "date" | "regexp"),
        }
}

/// By a description such as `Array(2000)`.
fn is_long_collection(description: &Value) -> bool {
    let size = description.text().strip_suffix(')').and_then(|rest| rest.rsplit_once('(')?.1.parse::<usize>().ok());
    size > Some(LONGEST_READ)
}

fn is_simple(field: &Value) -> bool {
    matches!(field["type"].text(), "string" | "number" | "boolean" | "undefined") || field["subtype"] == "null"
}

/// The remote value that can be told from an object and its preview.
pub fn remote_value(object: &Value) -> Value {
    if object.get("objectId").is_none() {
        return primitive(object);
    }
    let fields = object["preview"]["properties"].list().iter();
    let field = |field: &Value| match (field["type"].text(), field["value"].text()) {
        ("string", text) => json!({ "type": "string", "value": text }),
        (kind @ ("number" | "boolean"), text) => {
            json!({ "type": kind, "value": serde_json::from_str::<Value>(text).unwrap_or_else(|_| text.into()) })
        }
        _ => json!({ "type": kind(field) }),
    };
    match kind(object) {
        "array" => json!({ "type": "array", "value": fields.map(field).collect::<Value>() }),
        "object" => {
            json!({ "type": "object", "value": fields.map(|each| json!([each["name"], field(each)])).collect::<Value>() })
        }
        "error" => json!({ "type": "error", "bridge:text": object["description"] }),
        other => json!({ "type": other }),
    }
}

fn primitive(object: &Value) -> Value {
    match (object["type"].text(), object["unserializableValue"].as_str()) {
        ("object", _) => json!({ "type": "null" }),
        ("undefined", _) => json!({ "type": "undefined" }),
        (kind, Some(special)) => json!({ "type": kind, "value": special.trim_end_matches('n') }),
        (kind, None) => json!({ "type": kind, "value": object["value"] }),
    }
}

/// BiDi's name for the type of an object, or of a field in a preview.
fn kind(object: &Value) -> &str {
    match (object["type"].text(), object["subtype"].text()) {
        ("accessor", _) | ("object", "" | "iterator" | "dataview" | "trustedtype") => "object",
        ("object", subtype) => subtype,
        (kind, _) => kind,
    }
}
