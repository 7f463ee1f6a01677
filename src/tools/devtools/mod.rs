//! `devtools`: the debugger, the profiler, screencasts, web vitals and preload scripts.

mod debugger;
mod gecko;
mod preload;
mod profile;
mod screencast;
mod sources;
mod vitals;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Access, Tool};
use crate::config::Toolset;
use crate::error::{Code, Result};
use crate::policy::Gate;
use crate::text::{Render, Text};

pub fn tool() -> Tool {
    Tool::new(
        "devtools",
        "Debug and profile",
        Toolset::Devtools,
        "Debugger, profiler, screencast, web vitals. At a breakpoint, paused shows the stack and script.evaluate sees \
         its variables; a logpoint logs its expression to the console. preloadAdd runs its expression first in each page.",
    )
    .on_tab("scripts", Access::Read, sources::scripts)
    .gated(Gate::Script)
    .on_any_page()
    .on_tab("source", Access::Read, sources::source)
    .gated(Gate::Script)
    .on_any_page()
    .on_tab("breakpoint", Access::Write, debugger::breakpoint)
    .gated(Gate::Script)
    .on_any_page()
    .on_tab("logpoint", Access::Write, debugger::logpoint)
    .gated(Gate::Script)
    .action("unbreak", Access::Write, debugger::unbreak)
    .gated(Gate::Script)
    .on_tab("paused", Access::Read, debugger::paused)
    .gated(Gate::Script)
    .on_any_page()
    .on_tab("step", Access::Write, debugger::step)
    .gated(Gate::Script)
    .on_any_page()
    .on_tab("resume", Access::Write, debugger::resume)
    .gated(Gate::Script)
    .on_any_page()
    .on_tab("profileStart", Access::Write, profile::start)
    .action("profileStop", Access::Write, profile::stop)
    .taking_context()
    .on_tab("screencastStart", Access::Write, screencast::start)
    .action("screencastStop", Access::Write, screencast::stop)
    .taking_context()
    .on_tab("vitals", Access::Read, vitals::vitals)
    .action("preloadAdd", Access::Write, preload::add)
    .taking_context()
    .gated(Gate::Script)
    .on_any_page()
    .action("preloadRemove", Access::Write, preload::remove)
    .gated(Gate::Script)
    .on_tab("realms", Access::Read, preload::realms)
}

/// The result of an action that only has to say that it was done.
#[derive(Serialize, JsonSchema)]
struct Done {
    /// Of what was made, such as `b1`.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    message: String,
}

impl Done {
    fn new(message: impl Into<String>) -> Self {
        Self { id: None, message: message.into() }
    }
}

impl Render for Done {
    fn render(&self, text: &mut Text) {
        text.say(self.id.as_ref().map_or(self.message.clone(), |id| format!("{id} {}", self.message)));
    }
}

#[derive(Deserialize, JsonSchema)]
struct Removal {
    /// Such as b1 or p1; default all
    id: Option<String>,
}

impl Removal {
    /// Removes the item that `letter` and its number name, or all.
    fn apply<T>(&self, letter: char, items: &mut BTreeMap<u32, T>) -> Result<Done> {
        let count = items.len();
        items.retain(|number, _| self.id.as_ref().is_some_and(|id| id.trim() != format!("{letter}{number}")));
        if self.id.is_some() && items.len() == count {
            let ids: String = items.keys().map(|number| format!("{letter}{number}, ")).collect();
            let error = Code::InvalidArgument.because("Nothing has this id.");
            return Err(error.fix(format!("Give {ids}{}no id, to remove all.", if count > 0 { "or " } else { "" })));
        }
        Ok(Done::new(format!("removed {}; {} left", count - items.len(), items.len())))
    }
}
