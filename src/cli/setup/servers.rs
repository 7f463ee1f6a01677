//! A client's config file, JSON with comments or TOML, edited so that all but our entry stays as it was typed.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use crate::error::{Code, Result};
use crate::launch::preferred::replace;
use crate::{config, os};

const BOM: &str = "\u{feff}";
const MAX_SIZE: u64 = 64 << 20;

/// What VS Code accepts. A file with any other slip is one that its client cannot read either.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub type Fields = Map<String, Value>;

enum Syntax {
    Json(CstRootNode),
    Toml(DocumentMut),
}

/// The table of MCP servers in one file.
pub struct Servers<'a> {
    path: &'a Path,
    key: &'a str,
    original: String,
    syntax: Syntax,
}

impl<'a> Servers<'a> {
    /// A missing file reads as an empty one.
    pub fn read(path: &'a Path, key: &'a str) -> Result<Self> {
        let unreadable = |problem: String| {
            Code::InvalidConfig
                .because(format!("{} was left as it is: {}.", path.display(), problem.trim_end_matches('.')))
                .fix("Correct the file, then run `bidi-browser-mcp setup` again.")
        };
        if path.metadata().is_ok_and(|file| file.len() > MAX_SIZE) {
            return Err(unreadable("it is larger than 64 MiB".into()));
        }
        let original = String::from_utf8(os::read_or_empty(path)?).map_err(|_| unreadable("it is not UTF-8".into()))?;
        let text = original.trim_start_matches(BOM);
        let (syntax, has_shape) = if path.extension().is_some_and(|extension| extension == "toml") {
            let document: DocumentMut = text.parse().map_err(|cause: toml_edit::TomlError| {
                let place = cause.to_string().lines().next().unwrap_or_default().to_owned();
                unreadable(format!("{place}: {}", cause.message().replace('\n', "; ")))
            })?;
            let has_shape = document.get(key).is_none_or(Item::is_table_like);
            (Syntax::Toml(document), has_shape)
        } else {
            let root = CstRootNode::parse(text, &JSONC).map_err(|cause| unreadable(cause.to_string()))?;
            let properties = root.object_value().map(|object| object.properties()).unwrap_or_default();
            let tables: Vec<_> =
                properties.iter().filter(|table| table.decoded_name().as_deref() == Some(key)).collect();
            let has_shape = root.value().is_none_or(|value| value.as_object().is_some())
                && tables.len() < 2
                && tables.iter().all(|table| table.object_value().is_some());
            (Syntax::Json(root), has_shape)
        };
        if !has_shape {
            return Err(unreadable(format!("{key:?} must be one table of servers, at the top level")));
        }
        Ok(Self { path, key, original, syntax })
    }

    /// Each server by its name; `None` if the file has no table of them.
    pub fn entries(&self) -> Option<Fields> {
        let table = match &self.syntax {
            Syntax::Json(root) => root.object_value()?.object_value(self.key)?.to_serde_value()?,
            Syntax::Toml(document) => from_toml(document.get(self.key)?),
        };
        table.as_object().cloned()
    }

    /// Sets some fields of a server, adding it if need be. A null removes its field.
    pub fn set(&mut self, name: &str, fields: &Fields) {
        match &mut self.syntax {
            Syntax::Json(root) => {
                let entry = root.object_value_or_set().object_value_or_set(self.key).object_value_or_set(name);
                for (field, value) in fields {
                    match (entry.get(field), value) {
                        (old, Value::Null) => old.into_iter().for_each(|old| old.remove()),
                        (Some(old), value) => old.set_value(to_json(value)),
                        (None, value) => drop(entry.append(field, to_json(value))),
                    }
                }
            }
            Syntax::Toml(document) => {
                let entry = child(document.as_table_mut(), self.key).and_then(|servers| child(servers, name));
                let Some(entry) = entry else { return };
                for (field, value) in fields {
                    match value {
                        Value::Null => drop(entry.remove(field)),
                        value => replace(entry.entry(field).or_insert(Item::None), to_toml(value)),
                    }
                }
            }
        }
    }

    /// Removes a server, or with no name the whole table.
    pub fn remove(&mut self, name: Option<&str>) {
        match (&mut self.syntax, name) {
            (Syntax::Json(root), name) => {
                let object = root.object_value_or_set();
                let doomed = name.map_or(object.get(self.key), |name| object.object_value(self.key)?.get(name));
                doomed.into_iter().for_each(|property| property.remove());
            }
            (Syntax::Toml(document), Some(name)) => {
                child(document.as_table_mut(), self.key).map(|servers| servers.remove(name));
            }
            (Syntax::Toml(document), None) => drop(document.remove(self.key)),
        }
    }

    fn text(&self) -> String {
        match &self.syntax {
            Syntax::Json(root) => root.to_string(),
            Syntax::Toml(document) => config::toml_text(document, &self.original),
        }
    }

    /// Whether it holds nothing, not even a comment.
    pub fn is_blank(&self) -> bool {
        self.text().chars().all(|letter| letter.is_whitespace() || "{}".contains(letter))
    }

    pub fn save(&self) -> Result<()> {
        let bom = if self.original.starts_with(BOM) { BOM } else { "" };
        os::write_atomically(self.path, format!("{bom}{}", self.text()).as_bytes())
    }
}

/// The table under `name`, made if need be. A new one prints its header only once it has values of its own.
fn child<'a>(parent: &'a mut dyn TableLike, name: &str) -> Option<&'a mut dyn TableLike> {
    if !parent.get(name).is_some_and(Item::is_table_like) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(name, Item::Table(table));
    }
    parent.get_mut(name)?.as_table_like_mut()
}

/// Text, lists and tables, which are all that we read of an entry.
fn from_toml(item: &Item) -> Value {
    match (item.as_table_like(), item.as_array()) {
        (Some(table), _) => table.iter().map(|(key, item)| (key, from_toml(item))).collect(),
        (_, Some(items)) => items.iter().map(|item| item.as_str()).collect(),
        _ => item.as_str().into(),
    }
}

fn to_toml(value: &Value) -> toml_edit::Value {
    match value {
        Value::Array(items) => items.iter().map(to_toml).collect(),
        Value::Object(fields) => fields.iter().map(|(key, value)| (key, to_toml(value))).collect(),
        text => text.as_str().unwrap_or_default().into(),
    }
}

fn to_json(value: &Value) -> CstInputValue {
    match value {
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_json).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), to_json(value))).collect())
        }
        text => CstInputValue::String(text.as_str().unwrap_or_default().into()),
    }
}
