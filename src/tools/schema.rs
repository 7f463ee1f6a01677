//! Schemas as real clients accept them: flat objects, one `type` to a property, and no references, unions or formats.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::Tool;

pub(super) fn flat<P: JsonSchema>() -> Map<String, Value> {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = plain(settings.into_generator().into_root_schema_for::<P>().as_value());
    schema.entry("properties").or_insert(json!({}));
    schema
}

fn plain(schema: &Value) -> Map<String, Value> {
    let mut plain = Map::new();
    let is_null = |value: &&Value| value.is_null() || *value == "null" || value["type"] == "null";
    for (key, value) in schema.as_object().into_iter().flatten() {
        let present = || value.as_array().into_iter().flatten().filter(|value| !is_null(value));
        let value = match key.as_str() {
            "type" => present().next().unwrap_or(value).clone(),
            "enum" | "required" => present().cloned().collect(),
            "description" => value.as_str().unwrap_or_default().replace('\n', " ").into(),
            "items" => self::plain(value).into(),
            "properties" => {
                value.as_object().into_iter().flatten().map(|(name, it)| (name.clone(), self::plain(it))).collect()
            }
            "anyOf" | "allOf" => {
                for (key, value) in present().take(1).flat_map(self::plain) {
                    plain.entry(key).or_insert(value);
                }
                continue;
            }
            _ => continue,
        };
        plain.insert(key.clone(), value);
    }
    plain
}

pub(super) fn add_context(schema: &mut Map<String, Value>) {
    schema["properties"]["context"] = json!({ "type": "string", "description": "Tab id" });
}

pub(super) fn properties(schema: &Map<String, Value>) -> impl Iterator<Item = (&String, &Value)> {
    schema.get("properties").and_then(Value::as_object).into_iter().flatten()
}

impl Tool {
    /// The arguments of all its actions in one object. Where two share a name, the first description stands.
    pub fn input_schema(&self) -> Map<String, Value> {
        let names: Vec<_> = self.actions.iter().map(|action| action.name).collect();
        let mut merged = Map::from_iter([("action".to_owned(), json!({ "type": "string", "enum": names }))]);
        for (name, property) in self.actions.iter().flat_map(|action| properties(&action.arguments)) {
            let known = merged.entry(name).or_insert_with(|| property.clone());
            if known["description"].is_null() && !property["description"].is_null() {
                known["description"] = property["description"].clone();
            }
        }
        let mut schema =
            Map::from_iter([("type".to_owned(), "object".into()), ("properties".to_owned(), merged.into())]);
        schema.extend((names.len() > 1).then(|| ("required".to_owned(), json!(["action"]))));
        schema
    }
}
