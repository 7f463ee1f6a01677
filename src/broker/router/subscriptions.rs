//! Each agent's subscriptions. All reach the browser, which sends an event once however many cover it.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::bidi::ContextId;

/// The broker subscribes to these itself, and every agent gets them.
pub const LIFECYCLE: [&str; 2] = ["browsingContext.contextCreated", "browsingContext.contextDestroyed"];

/// What `session.subscribe` asks for.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Scope {
    /// Names of events or of whole modules.
    pub events: Vec<String>,
    /// Tabs. None means all.
    pub contexts: Vec<ContextId>,
}

#[derive(Clone)]
pub struct Subscription {
    /// The id that the agent is given.
    pub id: String,
    pub scope: Scope,
    pub state: State,
}

#[derive(Clone)]
pub enum State {
    Asked,
    /// With the browser's id for it. Firefox 129 gives none.
    Granted(Option<String>),
}

impl Scope {
    /// Whether this takes in `event` from `tab`. With no tab, the name alone decides.
    pub fn covers(&self, event: &str, tab: Option<&ContextId>) -> bool {
        self.events.iter().any(|name| includes(name, event)) && self.reaches(tab)
    }

    fn reaches(&self, tab: Option<&ContextId>) -> bool {
        self.contexts.is_empty() || tab.is_none_or(|tab| self.contexts.contains(tab))
    }
}

impl Subscription {
    /// The parameters of each `session.unsubscribe` that ends this one and spares the `others`.
    pub fn endings(&self, others: &[&Scope]) -> Vec<Value> {
        let Scope { events, contexts } = &self.scope;
        match &self.state {
            State::Asked => Vec::new(),
            State::Granted(Some(id)) => vec![json!({ "subscriptions": [id] })],
            State::Granted(None) => {
                let ending = |event: &String, tab: Option<&ContextId>| {
                    let overlaps = |name: &str| includes(name, event) || includes(event, name);
                    let needs = |other: &&Scope| other.reaches(tab) && other.events.iter().any(|name| overlaps(name));
                    let needed = others.iter().any(needs) || LIFECYCLE.into_iter().any(overlaps);
                    (!needed).then(|| match tab {
                        Some(tab) => json!({ "events": [event], "contexts": [tab] }),
                        None => json!({ "events": [event] }),
                    })
                };
                let tabs: Vec<_> = if contexts.is_empty() { vec![None] } else { contexts.iter().map(Some).collect() };
                events.iter().flat_map(|event| tabs.iter().filter_map(|tab| ending(event, *tab))).collect()
            }
        }
    }
}

/// Whether `name`, of an event or a module, takes in `event`.
fn includes(name: &str, event: &str) -> bool {
    event.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
