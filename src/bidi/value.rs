//! The protocol's serialized JavaScript values, as JSON that a person would have written.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::text;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Remote<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    #[serde(borrow)]
    value: Option<&'a RawValue>,
    /// On an object that occurs more than once. Only its first occurrence has a value.
    internal_id: Option<String>,
    #[serde(rename = "bridge:text")]
    text: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Node {
    local_name: Option<String>,
    node_value: Option<String>,
    attributes: BTreeMap<String, String>,
}

/// Reads values that were serialized together. What JSON has no form for becomes a string, such as `[function]`.
pub struct Values<'a> {
    depth: usize,
    /// How many more values may be written. Shared references could otherwise multiply without end.
    room: usize,
    seen: HashMap<String, &'a RawValue>,
    open: Vec<Option<String>>,
}

impl<'a> Values<'a> {
    pub fn new(depth: usize, room: usize) -> Self {
        Self { depth, room, seen: HashMap::new(), open: Vec::new() }
    }

    pub fn read(&mut self, raw: &'a RawValue) -> Value {
        self.room = self.room.saturating_sub(1);
        let Ok(Remote { kind, value, internal_id, text }) = serde_json::from_str(raw.get()) else {
            // The key of an object is a bare string.
            return parse(Some(raw));
        };
        match kind {
            "null" => Value::Null,
            "undefined" => "[undefined]".into(),
            "string" | "number" | "boolean" | "date" => parse(value),
            "bigint" => format!("{}n", parse::<String>(value)).into(),
            "regexp" => {
                let parts: HashMap<String, String> = parse(value);
                let part = |name| parts.get(name).map_or("", String::as_str);
                format!("/{}/{}", part("pattern"), part("flags")).into()
            }
            "node" => node(parse(value)).into(),
            "array" | "set" | "nodelist" | "htmlcollection" | "object" | "map" => self.nested(kind, value, internal_id),
            _ => text.unwrap_or_else(|| format!("[{kind}]")).into(),
        }
    }

    fn nested(&mut self, kind: &str, value: Option<&'a RawValue>, id: Option<String>) -> Value {
        if id.is_some() && self.open.contains(&id) {
            return "[circular]".into();
        }
        self.seen.extend(id.clone().zip(value));
        let value = value.or_else(|| self.seen.get(id.as_ref()?).copied());
        let Some(value) = value.filter(|_| self.open.len() < self.depth) else { return format!("[{kind}]").into() };
        let mut items = parse::<Vec<&RawValue>>(Some(value)).into_iter();
        self.open.push(id);
        let (mut fields, mut list) = (serde_json::Map::new(), Vec::new());
        let keyed = matches!(kind, "object" | "map");
        while self.room > 0
            && let Some(item) = items.next()
        {
            match parse::<Option<(&RawValue, &RawValue)>>(Some(item).filter(|_| keyed)) {
                Some((key, item)) => drop(fields.insert(plain(self.read(key)), self.read(item))),
                None => list.push(self.read(item)),
            }
        }
        self.open.pop();
        if items.len() > 0 {
            let more = Value::from(format!("[{} more]", items.len()));
            fields.insert("…".into(), more.clone());
            list.push(more);
        }
        if keyed { fields.into() } else { list.into() }
    }
}

/// A string as it is, and anything else as JSON.
pub fn plain(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

fn parse<'a, T: Deserialize<'a> + Default>(raw: Option<&'a RawValue>) -> T {
    raw.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
}

fn node(Node { local_name, node_value, attributes }: Node) -> String {
    let Some(name) = local_name else { return node_value.unwrap_or_else(|| "[node]".into()) };
    // Frameworks copy what was typed into a field's `value` attribute.
    let shown = attributes.iter().filter(|(name, _)| *name != "value");
    let attributes: String = shown.map(|(name, value)| format!(" {name}={:?}", text::line(value, 200))).collect();
    format!("<{name}{attributes}>")
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use serde_json::value::to_raw_value;

    use super::Values;

    #[test]
    fn shared_references_cannot_multiply_past_the_room() {
        let doubled = (0..30).fold(json!({ "type": "array", "internalId": "0", "value": [] }), |inner, level| {
            let again = json!({ "type": "array", "internalId": level.to_string() });
            json!({ "type": "array", "internalId": (level + 1).to_string(), "value": [inner, again] })
        });
        let text = Values::new(40, 100).read(&to_raw_value(&doubled).unwrap()).to_string();
        assert!(text.len() < 1000 && text.contains("[[],[]]") && text.contains("[1 more]"), "{text}");
    }
}
