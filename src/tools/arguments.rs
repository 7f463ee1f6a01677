//! Arguments as models really send them: numbers and lists as strings, and unused fields filled with blanks.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::schema::properties;
use super::tool::{Action, Tool};
use crate::error::{Code, Error, Result};
use crate::text;

pub(super) type Arguments = Map<String, Value>;

impl Tool {
    /// The action that `given` names, and its arguments in their declared types.
    pub(super) fn select(&self, given: &Arguments) -> Result<(&Action, Arguments)> {
        let name = given.get("action").filter(|name| !is_blank(name));
        let action = match (name, self.actions.as_slice()) {
            (None, [only]) => Some(only),
            (name, actions) => actions.iter().find(|action| name.is_some_and(|name| name == action.name)),
        };
        let action = action.ok_or_else(|| {
            let problem = name.map_or("needs an action".into(), |name| format!("has no action {}", shown(name)));
            let names: Vec<_> = self.actions.iter().map(|action| action.name).collect();
            Code::InvalidAction
                .because(format!("{} {problem}.", self.name))
                .fix(format!("Use one of: {}.", names.join(", ")))
        })?;
        let elsewhere =
            |key: &str| self.actions.iter().any(|other| properties(&other.arguments).any(|(name, _)| name == key));
        let filler = |key: &str, value: &Value| elsewhere(key) && (is_blank(value) || *value == false || *value == 0);
        let own = |key: &str| properties(&action.arguments).any(|(name, _)| name == key);
        let given = given.iter().filter(|(key, value)| *key != "action" && (own(key) || !filler(key, value)));
        Ok((action, conform(given, &action.arguments, &format!("{}.{}", self.name, action.name))?))
    }
}

/// Checks an object's keys against `schema`, drops its blanks and coerces the rest. `what` names it in errors.
pub(super) fn conform<'a>(
    given: impl IntoIterator<Item = (&'a String, &'a Value)>,
    schema: &Map<String, Value>,
    what: &str,
) -> Result<Arguments> {
    let mut arguments = Arguments::new();
    for (key, value) in given {
        let Some((_, property)) = properties(schema).find(|(name, _)| *name == key) else {
            let names: Vec<_> = properties(schema).map(|(name, _)| name.as_str()).collect();
            let fix =
                if names.is_empty() { "It takes none.".into() } else { format!("It takes: {}.", names.join(", ")) };
            return Err(Code::InvalidArgument
                .because(format!("{what} has no argument {}.", shown(&key.as_str().into())))
                .fix(fix));
        };
        if is_blank(value) && !(key == "value" && value.is_string()) {
            continue;
        }
        let value = coerce(value.clone(), property, key)?;
        if !is_blank(&value) || key == "value" {
            arguments.insert(key.clone(), value);
        }
    }
    Ok(arguments)
}

fn coerce(value: Value, schema: &Value, name: &str) -> Result<Value> {
    let kind = schema["type"].as_str().unwrap_or_default();
    let value = match value {
        Value::String(text) if kind == "boolean" => serde_json::from_str(&text.to_lowercase()).unwrap_or(text.into()),
        Value::String(text) if kind != "string" => serde_json::from_str(&text).unwrap_or(text.into()),
        value => value,
    };
    let wrong = |wanted: &str| Error::invalid(name, wanted);
    if let Some(choices) = schema["enum"].as_array() {
        let choices = choices.iter().filter_map(Value::as_str);
        let choice =
            choices.clone().find(|choice| value.as_str().is_some_and(|given| given.eq_ignore_ascii_case(choice)));
        return choice
            .map(Value::from)
            .ok_or_else(|| wrong(&format!("one of: {}", choices.collect::<Vec<_>>().join(", "))));
    }
    match (kind, value) {
        ("string", value @ Value::String(_))
        | ("boolean", value @ Value::Bool(_))
        | ("number", value @ Value::Number(_)) => Ok(value),
        ("string", value) => Ok(value.to_string().into()),
        ("integer", Value::Number(number)) if number.as_f64().is_some_and(|it| it.fract() == 0.0) => {
            Ok(number.as_f64().map(|whole| whole as i64).into())
        }
        ("array", Value::Array(items)) => items.into_iter().map(|item| coerce(item, &schema["items"], name)).collect(),
        ("array", item) => Ok(vec![coerce(item, &schema["items"], name)?].into()),
        ("object", Value::Object(fields)) => {
            match schema.as_object().filter(|schema| schema.contains_key("properties")) {
                Some(schema) => conform(&fields, schema, name).map(Value::Object),
                None => Ok(fields.into()),
            }
        }
        ("boolean", _) => Err(wrong("true or false")),
        ("integer", _) => Err(wrong("a whole number")),
        ("number", _) => Err(wrong("a number")),
        _ => Err(wrong("a JSON object")),
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => false,
    }
}

fn shown(value: &Value) -> String {
    text::line(&value.to_string(), 60)
}

/// Conformed arguments as their type.
pub(super) fn typed<P: DeserializeOwned>(arguments: &Arguments) -> Result<P> {
    serde_path_to_error::deserialize(Value::Object(arguments.clone())).map_err(|cause| -> Error {
        let place = if cause.path().iter().len() == 0 { String::new() } else { format!(" at {}", cause.path()) };
        let problem = text::line(&cause.inner().to_string(), 200);
        Code::InvalidArgument.because(format!("Bad arguments{place}: {problem}.")).fix("Correct them and call again.")
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_value_sent_as_a_string_reads_the_same(count: i32, flag: bool, words in prop::collection::vec("\\PC{1,5}", 1..4)) {
            let schema = json!({ "properties": {
                "count": { "type": "integer" }, "flag": { "type": "boolean" },
                "words": { "type": "array", "items": { "type": "string" } },
            } });
            let clean = json!({ "count": count, "flag": flag, "words": words });
            let stringly: Arguments = clean.as_object().unwrap().iter().map(|(key, it)| (key.clone(), it.to_string().into())).collect();
            prop_assert_eq!(Value::Object(conform(&stringly, schema.as_object().unwrap(), "test").unwrap()), clean);
        }
    }
}
