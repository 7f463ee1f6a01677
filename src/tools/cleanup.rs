//! `cleanup`: leaving the browser as it was found.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{Access, Call, NoArguments, Tool, browser, tabs};
use crate::agent::Connection;
use crate::broker::InCall;
use crate::config::Toolset;
use crate::discovery::Family;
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
    let revisited = call.agent.revisit(&call.notes).await;
    let elsewhere = call.agent.left_elsewhere();
    if elsewhere > 0 {
        call.notes.say(format!(
            "Could not close {elsewhere} of your tabs and containers, in a browser that is not connected. If it still \
             runs, use browser.connect and reset again."
        ));
    }
    let Some(connection) = call.agent.connected() else { return Ok(Reset::default()) };
    let _in_call = InCall::begin(&connection.bidi);
    let reset = tidy(&call, &connection).await;
    // The next call chooses its browser by the usual rules.
    if revisited.is_some() {
        call.agent.disconnect().await;
    }
    reset
}

async fn tidy(call: &Call, connection: &Connection) -> Result<Reset> {
    let mut reset = Reset::default();
    if !connection.unaccounted().is_empty() {
        connection.tree().await?;
    }
    let unaccounted = connection.unaccounted().len();
    if unaccounted > 0 && connection.browser.family == Family::Firefox {
        call.notes.say(format!(
            "Could not close {unaccounted} of your tabs from before the reconnect, at which Firefox can give tabs new \
             ids. If tabs.list still shows them, use tabs.close."
        ));
    }
    for context in connection.opened() {
        let Ok(tab) = call.handle(connection, context) else { continue };
        let closed = tabs::shut(connection, &tab).await.is_ok();
        if closed { &mut reset.closed } else { &mut reset.kept }.push(tab.id);
    }
    for container in connection.remove_own_containers().await? {
        call.notes.say(format!("Could not remove your container {}: a tab is open in it.", container.0));
    }
    connection.bidi.run("broker.reset", json!({})).await?;
    connection.forget_tabs();
    call.agent.uids.clear();
    Ok(reset)
}
