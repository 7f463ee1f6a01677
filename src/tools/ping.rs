//! `ping`: whether the server is alive. It starts nothing.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Access, Call, NoArguments, Tool};
use crate::broker::Browser;
use crate::config::Toolset;
use crate::error::Result;
use crate::text::{Render, Text};

pub fn tool() -> Tool {
    Tool::new("ping", "Server status", Toolset::Core, "Server version; starts no browser.").action(
        "status",
        Access::Read,
        status,
    )
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    server_version: &'static str,
    connected: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    browser: Option<Browser>,
    #[serde(skip)]
    description: Option<String>,
}

impl Render for Status {
    fn render(&self, text: &mut Text) {
        let state =
            self.description.as_ref().map_or("not connected".into(), |browser| format!("connected to {browser}"));
        text.say(format!("bidi-browser-mcp {}, {state}", self.server_version));
    }
}

pub async fn status(call: Call, _: NoArguments) -> Result<Status> {
    let connection = call.agent.connected();
    Ok(Status {
        server_version: crate::VERSION,
        connected: connection.is_some(),
        browser: connection.as_ref().map(|connection| Browser::clone(&connection.browser)),
        description: connection.map(|connection| connection.describe()),
    })
}
