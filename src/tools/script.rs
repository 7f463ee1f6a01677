//! `script`: running JavaScript in a page.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Access, Call, Tool};
use crate::config::Toolset;
use crate::error::Result;
use crate::page::{Tab, Uid, script};
use crate::policy::Gate;
use crate::text::{Render, Text};

pub fn tool() -> Tool {
    Tool::new("script", "Run JavaScript", Toolset::Core, "Run JavaScript in the page; await and return work.")
        .on_tab("evaluate", Access::Write, evaluate)
        .gated(Gate::Script)
        .unmasked()
        .on_any_page()
}

#[derive(Deserialize, JsonSchema)]
struct Script {
    /// Code, or a function of uid's element
    expression: String,
    uid: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Evaluated {
    /// Absent for `undefined`.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Value>,
}

impl Render for Evaluated {
    fn render(&self, text: &mut Text) {
        match &self.value {
            Some(value) => text.quote(value.to_string()),
            None => text.say("undefined (statements with await give a value only by return)"),
        }
    }
}

async fn evaluate(call: Call, tab: Tab, Script { expression, uid }: Script) -> Result<Evaluated> {
    call.admit_tab(&tab).await?;
    let value = match (tab.pause(), uid) {
        (Some(pause), None) => script::evaluate_paused(&tab, &pause.context, &expression).await,
        (_, uid) => {
            tab.obstacle(&tab.events.state()).map_or(Ok(()), Err)?;
            let (document, node) = match uid {
                Some(uid) => tab.node(Uid::parse(&uid)?).map(|(document, node)| (document, Some(node)))?,
                None => (tab.document(&tab.context).await?, None),
            };
            script::evaluate(&document, node, &expression).await
        }
    };
    Ok(Evaluated { value: value? })
}
