//! The whole interface as data, from which the Node API's types and the manual's reference are generated.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::{Access, TOOLS};
use crate::config::TABLE;
use crate::error::Error;

pub fn catalog() -> Value {
    let mut generator = SchemaSettings::draft07().for_serialize().into_generator();
    let mut tools = Vec::new();
    for tool in TOOLS.iter() {
        let actions = tool.actions.iter().map(|action| {
            json!({
                "name": action.name,
                "arguments": action.arguments,
                "result": (action.result)(&mut generator),
                "writes": action.rules.access == Access::Write,
                "gate": action.rules.gate.map(|gate| gate.setting()),
            })
        });
        let actions: Vec<_> = actions.collect();
        tools.push(
            json!({ "name": tool.name, "description": tool.description, "toolset": tool.toolset, "actions": actions }),
        );
    }
    let settings = TABLE.iter().map(
        |it| json!({ "name": it.name, "default": it.default, "meaning": it.meaning.trim(), "type": (it.typescript)() }),
    );
    let error = generator.subschema_for::<Error>();
    json!({ "tools": tools, "settings": settings.collect::<Vec<_>>(), "error": error, "definitions": generator.take_definitions(true) })
}
