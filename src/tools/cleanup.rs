//! `cleanup`: leaving the browser as it was found.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{Access, Call, NoArguments, Tool, browser, tabs};
use crate::config::Toolset;
use crate::error::Result;
use crate::events::TabId;
use crate::text::{Render, Text};

pub fn tool() -> Tool {
    Tool::new("cleanup", "Clean up", Toolset::Core, "reset undoes your changes and closes the tabs you opened.")
        .action("reset", Access::Write, reset)
        .action("disconnect", Access::Read, browser::disconnect)
}

#[derive(Default, Serialize, JsonSchema)]
struct Reset {
    closed: Vec<TabId>,
    /// Tabs that are still open: one with unsaved changes, or the browser's last.
    kept: Vec<TabId>,
}

impl Render for Reset {
    fn render(&self, text: &mut Text) {
        let list = |verb, tabs: &[TabId]| tabs.iter().map(|tab| format!("; {verb} {tab}")).collect::<String>();
        text.say(format!("reset{}{}", list("closed", &self.closed), list("could not close", &self.kept)));
    }
}

async fn reset(call: Call, _: NoArguments) -> Result<Reset> {
    let mut reset = Reset::default();
    let Some(connection) = call.agent.connected() else { return Ok(reset) };
    for context in connection.opened() {
        let Ok(tab) = call.handle(&connection, context) else { continue };
        let closed = tabs::shut(&connection, &tab).await.is_ok();
        if closed { &mut reset.closed } else { &mut reset.kept }.push(tab.id);
    }
    connection.remove_own_containers().await?;
    connection.bidi.run("broker.reset", json!({})).await?;
    connection.forget_tabs();
    call.agent.uids.clear();
    Ok(reset)
}
