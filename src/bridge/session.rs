//! The BiDi session, its subscriptions, and the scopes that they and other settings have.

use serde::Deserialize;
use serde_json::{Value, json};

use super::state::State;
use super::{Bridge, Failure, Result};
use crate::bidi::ContextId;
use crate::cdp::{BROWSER, Field};

pub const CONTEXT_CREATED: &str = "browsingContext.contextCreated";
pub const REALM_CREATED: &str = "script.realmCreated";

/// A subscription to this event that names a tab says that an agent works in it.
pub const IN_USE: &str = "browsingContext.load";

const EVENTS: [&str; 22] = [
    CONTEXT_CREATED,
    "browsingContext.contextDestroyed",
    "browsingContext.navigationStarted",
    "browsingContext.navigationCommitted",
    "browsingContext.navigationFailed",
    "browsingContext.fragmentNavigated",
    "browsingContext.historyUpdated",
    "browsingContext.domContentLoaded",
    IN_USE,
    "browsingContext.userPromptOpened",
    "browsingContext.userPromptClosed",
    "browsingContext.downloadWillBegin",
    "browsingContext.downloadEnd",
    "log.entryAdded",
    "network.beforeRequestSent",
    "network.authRequired",
    "network.responseStarted",
    "network.responseCompleted",
    "network.fetchError",
    REALM_CREATED,
    "moz:debugging.paused",
    "moz:debugging.resumed",
];

/// The tabs that a setting or a subscription is for. Only naming a tab attaches to it, so a scope that names none
/// reaches just the tabs that are attached for another reason.
#[derive(Clone, Default, Deserialize)]
pub struct Scope {
    pub contexts: Vec<ContextId>,
}

impl Scope {
    pub fn covers(&self, tab: &ContextId) -> bool {
        self.contexts.is_empty() || self.contexts.contains(tab)
    }

    /// Checks the scope, puts each frame's tab in its place, and attaches to the tabs.
    pub async fn enter(mut self, bridge: &Bridge) -> Result<Self> {
        for context in &mut self.contexts {
            bridge.session(context).await?;
            *context = bridge.lock().frame(context)?.tab.clone();
        }
        Ok(self)
    }
}

pub struct Subscription {
    id: String,
    events: Vec<&'static str>,
    pub scope: Scope,
}

impl State {
    fn subscriptions_to(&self, event: &str) -> impl Iterator<Item = &Subscription> {
        self.subscriptions.iter().filter(move |subscription| subscription.events.contains(&event))
    }

    /// Whether `event` is wanted from a context.
    pub fn hears(&self, context: &ContextId, event: &str) -> bool {
        let Some(frame) = self.frames.get(context) else { return false };
        self.subscriptions_to(event).any(|subscription| subscription.scope.covers(&frame.tab))
    }

    /// Whether a subscription to `event` names this very tab. It takes that to change how a person's tab behaves.
    pub fn singles_out(&self, tab: &ContextId, event: &str) -> bool {
        self.subscriptions_to(event).any(|subscription| subscription.scope.contexts.contains(tab))
    }
}

pub async fn new(bridge: &Bridge) -> Result<Value> {
    // The browser answers in order, so every open tab is known by the time of this reply.
    let version = bridge.call(&BROWSER, "Browser.getVersion", json!({})).await?;
    let number = version["product"].text().rsplit('/').next();
    Ok(json!({
        "sessionId": bridge.lock().new_id("session"),
        "capabilities": { "browserName": "chromium", "browserVersion": number },
    }))
}

/// Hangs up after the reply. Chromium then undoes all that the connection's sessions had set.
pub fn end(bridge: &Bridge) -> Value {
    bridge.lock().ended = true;
    json!({})
}

/// The events that a list of event and module names stands for.
fn expand(names: &[String]) -> Result<Vec<&'static str>> {
    let mut events = Vec::new();
    for name in names {
        let known = events.len();
        events.extend(EVENTS.iter().filter(|event| *event == name || event.split('.').next() == Some(name)));
        if events.len() == known {
            return Err(Failure::invalid(format!("{name} is not a valid event name")));
        }
    }
    Ok(events)
}

#[derive(Deserialize)]
pub struct Subscribe {
    events: Vec<String>,
    #[serde(default)]
    contexts: Vec<ContextId>,
}

/// Does not wait for the page, which may be stuck. Input and navigation wait for what this sets up.
pub async fn subscribe(bridge: &Bridge, Subscribe { events, contexts }: Subscribe) -> Result<Value> {
    let events = expand(&events)?;
    let scope = Scope { contexts }.enter(bridge).await?;
    let mut state = bridge.lock();
    let mut unheard = if events.contains(&CONTEXT_CREATED) { state.contexts_in_order() } else { Vec::new() };
    unheard.retain(|context| !state.hears(context, CONTEXT_CREATED));
    let realms = if events.contains(&REALM_CREATED) { state.unheard_realms() } else { Vec::new() };
    let id = state.new_id("subscription");
    state.subscriptions.push(Subscription { id: id.clone(), events, scope });
    unheard.iter().for_each(|context| state.announce(context));
    realms.iter().for_each(|realm| state.announce_realm(realm));
    state.replay_logs();
    state.announce_prompts();
    state.configure();
    Ok(json!({ "subscription": id }))
}

#[derive(Deserialize)]
pub struct Unsubscribe {
    subscriptions: Vec<String>,
}

pub fn unsubscribe(bridge: &Bridge, Unsubscribe { subscriptions }: Unsubscribe) -> Result<Value> {
    let mut state = bridge.lock();
    state.subscriptions.retain(|subscription| !subscriptions.contains(&subscription.id));
    state.configure();
    Ok(json!({}))
}
