//! `browser`: which browser the agent uses.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::ping::{Status, status};
use super::{Access, Call, NoArguments, Tool};
use crate::agent::choose::Wish;
use crate::broker;
use crate::config::{Toolset, machine};
use crate::discovery::{self, Candidate};
use crate::error::{Code, Result};
use crate::policy::Gate;
use crate::text::{Render, Text};

pub fn tool() -> Tool {
    Tool::new(
        "browser",
        "Browser connection",
        Toolset::Core,
        "Choose another browser; other tools connect by themselves. profiles lists those running.",
    )
    .action("status", Access::Read, status)
    .action("profiles", Access::Read, profiles)
    .action("version", Access::Read, version)
    .action("connect", Access::Read, connect)
    .action("disconnect", Access::Read, disconnect)
    .action("launch", Access::Read, launch)
    .action("pool", Access::Read, pool)
    .action("close", Access::Write, close)
}

#[derive(Serialize, JsonSchema)]
struct Candidates {
    candidates: Vec<Candidate>,
}

impl Render for Candidates {
    fn render(&self, text: &mut Text) {
        if self.candidates.is_empty() {
            text.say("No debuggable browser is running. The user can start one with: npx bidi-browser-mcp launch");
        }
        self.candidates.iter().for_each(|candidate| text.say(candidate.to_string()));
    }
}

async fn profiles(call: Call, _: NoArguments) -> Result<Candidates> {
    Ok(Candidates { candidates: discovery::candidates(&call.settings).await })
}

async fn version(call: Call, none: NoArguments) -> Result<Status> {
    call.browser().await?;
    status(call, none).await
}

#[derive(Deserialize, JsonSchema)]
struct Connect {
    /// Endpoint, port or browser name
    target: Option<String>,
}

async fn connect(call: Call, Connect { target }: Connect) -> Result<Status> {
    call.connect(target.is_some().then(|| Wish { target, ..Wish::default() })).await?;
    status(call, NoArguments {}).await
}

pub async fn disconnect(call: Call, none: NoArguments) -> Result<Status> {
    call.agent.disconnect().await;
    status(call, none).await
}

#[derive(Deserialize, JsonSchema)]
struct Launch {
    browser: Option<String>,
    profile: Option<String>,
    headless: Option<bool>,
}

async fn launch(call: Call, Launch { browser, profile, headless }: Launch) -> Result<Status> {
    let wish = Wish { target: None, launch: true, browser, profile, headless };
    call.connect(Some(wish)).await.map_err(|error| match (error.code, headless) {
        (Code::SessionFailed, Some(false)) if !machine::has_display() => {
            error.fix("There is no display, so leave out headless: false.")
        }
        _ => error,
    })?;
    status(call, NoArguments {}).await
}

#[derive(Serialize, JsonSchema)]
struct Pool {
    broker: Option<broker::Status>,
}

impl Render for Pool {
    fn render(&self, text: &mut Text) {
        text.say(self.broker.as_ref().map_or("No broker is running.".into(), ToString::to_string));
    }
}

async fn pool(_: Call, _: NoArguments) -> Result<Pool> {
    Ok(Pool { broker: broker::status().await? })
}

async fn close(call: Call, none: NoArguments) -> Result<Status> {
    let absent = || Code::ConnectionClosed.because("No browser is connected.").fix("There is nothing to close.");
    let connection = call.agent.connected().ok_or_else(absent)?;
    call.policy(&connection).pass(Gate::BrowserClose)?;
    connection.bidi.run("broker.close", json!({})).await?;
    call.notes.say("Closed the browser.");
    disconnect(call, none).await
}
