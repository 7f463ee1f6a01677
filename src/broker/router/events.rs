//! The browser's events on their way to the agents that asked for them and may see them.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{LIFECYCLE, Pending, Router, undo};
use crate::bidi::{ContextId, ContextInfo};

/// The little of an event that routing needs.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Heading<'a> {
    context: Option<ContextId>,
    source: Origin,
    is_blocked: bool,
    intercepts: Option<Vec<Value>>,
    #[serde(borrow)]
    request: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
struct Origin {
    context: Option<ContextId>,
}

impl Router {
    pub(super) fn event(&mut self, method: &str, params: &RawValue, text: &str) {
        let is_lifecycle = LIFECYCLE.contains(&method);
        if is_lifecycle && let Ok(info) = serde_json::from_str::<ContextInfo>(params.get()) {
            self.track(method, &info);
        }
        let heading: Heading = serde_json::from_str(params.get()).unwrap_or_default();
        if heading.is_blocked {
            self.blocked(method, &heading);
        }
        let context = heading.context.as_ref().or(heading.source.context.as_ref());
        let container = context.and_then(|context| self.contexts.container(context));
        // An unknown context may be a frame of any tab.
        let tab = container.and(context).map(|context| self.contexts.tab(context));
        let spare = !heading.is_blocked && (method.starts_with("log.") || method.starts_with("network."));
        // The bridge reports a crash to those who follow the tab's documents.
        let method = if method == "bridge:crashed" { "browsingContext.navigationCommitted" } else { method };
        for member in self.members.values() {
            let may_see = member.containers.as_ref().is_none_or(|own| container.is_some_and(|it| own.has(&it.0)));
            if may_see && (is_lifecycle || member.subscriptions.iter().any(|held| held.scope.covers(method, tab))) {
                member.outbox.event(text, spare);
            }
        }
    }

    fn track(&mut self, method: &str, info: &ContextInfo) {
        if method == "browsingContext.contextCreated" {
            return self.contexts.created(info);
        }
        let ended = self.contexts.destroyed(info);
        self.members.values_mut().for_each(|member| member.undo.forget(&ended));
    }

    /// Sees to it that a blocked request goes on, even if the agent that blocked it never says how.
    fn blocked(&mut self, method: &str, heading: &Heading) {
        let request: Value = heading.request.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
        let release = undo::release(method, &request["request"]);
        let intercepts = heading.intercepts.as_deref().unwrap_or_default();
        // An intercept can block a request before its id has come back.
        let adding = self.pending.values().find_map(|pending| match pending {
            Pending::Command { agent, step, .. } if step.method == "network.addIntercept" => Some(*agent),
            _ => None,
        });
        let owner = self.members.iter().find(|(_, member)| member.undo.owns(intercepts)).map(|(agent, _)| *agent);
        match owner.or(adding).and_then(|agent| self.members.get_mut(&agent)) {
            Some(member) => member.undo.blocked(release),
            None => self.post(release, None),
        }
    }
}
