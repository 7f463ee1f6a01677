//! `observe`: the browser's recent events and downloads.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Access, Call, NoArguments, Tool};
use crate::config::Toolset;
use crate::error::Result;
use crate::events::{Download, Recorded};
use crate::text::{self, Render, Text};

pub fn tool() -> Tool {
    Tool::new(
        "observe",
        "Events and downloads",
        Toolset::Core,
        "Recent BiDi events and downloads of the tabs you used.",
    )
    .action("status", Access::Read, status)
    .action("events", Access::Read, events)
    .action("downloads", Access::Read, downloads)
}

#[derive(Serialize, JsonSchema)]
struct Status {
    connected: bool,
    buffered: usize,
    dropped: usize,
}

impl Render for Status {
    fn render(&self, text: &mut Text) {
        text.say(format!("{} events buffered, {} dropped", self.buffered, self.dropped));
    }
}

async fn status(call: Call, _: NoArguments) -> Result<Status> {
    let Some(connection) = call.agent.connected() else {
        return Ok(Status { connected: false, buffered: 0, dropped: 0 });
    };
    let (policy, state) = (call.policy(&connection), connection.events.state());
    let buffered = state.journal.iter().filter(|event| event.is_allowed(&policy)).count();
    Ok(Status { connected: true, buffered, dropped: state.journal.dropped })
}

#[derive(Deserialize, JsonSchema)]
struct Filter {
    #[serde(default)]
    methods: Vec<String>,
    limit: Option<usize>,
    #[serde(default)]
    drain: bool,
}

#[derive(Serialize, JsonSchema)]
struct Event {
    method: String,
    params: Value,
}

#[derive(Serialize, JsonSchema)]
struct Events {
    events: Vec<Event>,
    /// How many older ones match too.
    earlier: usize,
}

impl Render for Events {
    fn render(&self, text: &mut Text) {
        let earlier = if self.earlier > 0 {
            format!(", after {} earlier ones (raise limit)", self.earlier)
        } else {
            String::new()
        };
        text.say(format!("{} events{earlier}", self.events.len()));
        self.events.iter().for_each(|event| text.quote(format!("{} {}", event.method, event.params)));
    }
}

async fn events(call: Call, Filter { methods, limit, drain }: Filter) -> Result<Events> {
    let connection = call.browser().await?;
    let (policy, mut state) = (call.policy(&connection), connection.events.state());
    let named = |method: &str| {
        methods.is_empty() || methods.iter().any(|it| method == it || method.starts_with(&format!("{it}.")))
    };
    let wanted = |event: &Recorded| named(&event.method) && event.is_allowed(&policy);
    let matching: Vec<_> = state.journal.iter().enumerate().filter(|(_, event)| wanted(event)).collect();
    let earlier = matching.len().saturating_sub(limit.filter(|&limit| limit > 0).unwrap_or(20));
    let (places, events): (Vec<_>, Vec<_>) = (matching.into_iter().skip(earlier))
        .map(|(place, event)| (place, Event { method: event.method.clone(), params: event.params(&policy.secrets) }))
        .unzip();
    places.into_iter().rev().filter(|_| drain).for_each(|place| drop(state.journal.remove(place)));
    Ok(Events { events, earlier })
}

#[derive(Serialize, JsonSchema)]
struct Downloads {
    downloads: Vec<Download>,
}

impl Render for Downloads {
    fn render(&self, text: &mut Text) {
        text.say(format!("{} downloads", self.downloads.len()));
        for download in &self.downloads {
            text.quote(format!("{download} | {}", text::line(&download.url, 200)).trim_end_matches(" | "));
        }
    }
}

async fn downloads(call: Call, _: NoArguments) -> Result<Downloads> {
    let connection = call.browser().await?;
    let (policy, state) = (call.policy(&connection), connection.events.state());
    let all = state.tabs.values().flat_map(|tab| tab.downloads.iter());
    let mut downloads: Vec<_> = all.map(|download| download.clone().visible(&policy)).collect();
    downloads.iter_mut().for_each(|download| download.url = policy.secrets.redact(&download.url));
    downloads.sort_by_key(|download| download.at);
    Ok(Downloads { downloads })
}
