//! Keeps each CDP session set up as the BiDi session's settings ask.
//!
//! Commands only change what is wanted. [`State::configure`] sends the difference, so a frame that gets a process of
//! its own receives the whole set, and what nobody wants any more is undone.

use std::mem::take;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::session::{IN_USE, Scope};
use super::state::State;
use super::targets::Session;
use super::{Bridge, Result};
use crate::bidi::ContextId;
use crate::cdp::SessionId;

/// How long a command waits for a session's set-up. A page that loops never confirms it.
const PATIENCE: Duration = Duration::from_secs(2);

/// A CDP command that sets something, with the one that takes it back.
#[derive(Clone)]
pub struct Switch {
    method: &'static str,
    /// Tells apart switches of one method that are on together.
    name: String,
    params: Value,
    undo: (&'static str, Value),
    /// It is for the tab's own session, not for its frames'.
    tab_only: bool,
}

impl Switch {
    /// A switch that the same method takes back.
    pub fn new(method: &'static str, params: Value, off: Value) -> Self {
        Self { method, name: String::new(), params, undo: (method, off), tab_only: false }
    }

    /// A switch that `undo` takes back, given the result of `method`.
    pub fn pair(method: &'static str, params: Value, undo: &'static str) -> Self {
        Self { undo: (undo, Value::Null), ..Self::new(method, params, Value::Null) }
    }

    pub fn flag(method: &'static str) -> Self {
        Self::new(method, json!({ "enabled": true }), json!({ "enabled": false }))
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    pub fn tab_only(self) -> Self {
        Self { tab_only: true, ..self }
    }

    fn is(&self, other: &Self) -> bool {
        self.method == other.method && self.name == other.name
    }
}

impl State {
    /// What the session's settings ask of a tab.
    pub fn wanted(&self, tab: &ContextId) -> Vec<Switch> {
        let mut switches = self.network_switches(tab);
        switches.extend(self.reload_switch(tab));
        // A background tab gets no animation frames, and slow timers, until it believes that it has the focus.
        switches.extend(self.singles_out(tab, IN_USE).then(|| Switch::flag("Emulation.setFocusEmulationEnabled")));
        switches.extend(self.emulation_switches(tab));
        switches.extend(self.preload_switches(tab));
        switches.extend(self.debugger_switches(tab));
        switches
    }

    pub fn configure(&mut self) {
        for id in self.sessions.keys().cloned().collect::<Vec<_>>() {
            self.configure_session(&id);
        }
    }

    pub fn configure_session(&mut self, id: &SessionId) {
        self.drop_debuggee(id);
        let Some(session) = self.sessions.get(id) else { return };
        let mut wanted = self.wanted(&session.tab);
        wanted.extend(self.sandbox_switches(&session.tab));
        wanted.retain(|switch| session.is_tab() || !switch.tab_only);
        if !wanted.iter().any(|switch| switch.method == "Network.enable") {
            self.network.lose_sight_of(id);
        }
        let in_use = self.singles_out(&session.tab, IN_USE) || self.is_followed(&session.tab);
        let Some(session) = self.sessions.get_mut(id) else { return };
        session.was_in_use |= in_use;

        let (mut kept, dropped): (Vec<_>, Vec<_>) =
            take(&mut session.switches).into_iter().partition(|on| wanted.iter().any(|switch| switch.is(on)));
        wanted.retain(|switch| !kept.iter().any(|on| on.is(switch) && on.params == switch.params));
        kept.retain(|on| !wanted.iter().any(|switch| switch.is(on)));
        kept.extend(wanted.iter().cloned());
        session.switches = kept;

        for Switch { undo: (method, params), .. } in dropped.into_iter().rev() {
            self.prepare(id, method, if params.is_null() { json!({}) } else { params }, |_, _| {});
        }
        for switch in wanted {
            let session = id.clone();
            self.prepare(id, switch.method, switch.params.clone(), move |state, reply| {
                state.confirm(&session, &switch, reply)
            });
        }
    }

    fn confirm(&mut self, id: &SessionId, switch: &Switch, reply: Result<Value>) {
        let Some(session) = self.sessions.get_mut(id) else { return };
        match (reply, session.switches.iter_mut().find(|on| on.is(switch))) {
            (Err(failure), _) => session.refusal = Some(failure),
            (Ok(_), _) if !switch.undo.1.is_null() => {}
            (Ok(result), Some(on)) => on.undo.1 = result,
            // It was dropped before we had the id that takes it back.
            (Ok(result), None) if result != json!({}) => self.cdp.post(id, switch.undo.0, &result),
            (Ok(_), None) => {}
        }
    }

    /// Whether a session's renderer is known to take no commands. Chromium holds them back while a tab's navigation
    /// waits for its server.
    fn is_deaf(&self, session: &Session) -> bool {
        session.crashed
            || self.tabs.get(&session.tab).is_some_and(|tab| tab.prompt.is_some())
            || (session.is_tab() && self.frame(&session.root).is_ok_and(|frame| frame.navigation.is_navigating()))
    }

    /// Sends a command that is part of a session's set-up.
    pub fn prepare(
        &mut self,
        id: &SessionId,
        method: &str,
        params: Value,
        then: impl FnOnce(&mut Self, Result<Value>) + Send + 'static,
    ) {
        let Some(session) = self.sessions.get_mut(id) else { return };
        session.unconfirmed += 1;
        session.prepared_at = Instant::now();
        let session = id.clone();
        self.send(id, method, params, move |state, reply| {
            if let Some(session) = state.sessions.get_mut(&session) {
                session.unconfirmed -= 1;
            }
            then(state, reply);
        });
    }
}

impl Bridge {
    /// Waits, for a bounded time, until the sessions that `chosen` picks have confirmed their set-up.
    pub async fn prepared(&self, chosen: impl Fn(&State, &Session) -> bool) {
        let latest = |state: &State| {
            let busy =
                |session: &&Session| session.unconfirmed > 0 && !state.is_deaf(session) && chosen(state, session);
            state.sessions.values().filter(busy).map(|session| session.prepared_at).max()
        };
        let Some(since) = latest(&self.lock()) else { return };
        let _ = timeout_at(since + PATIENCE, self.wait(|state| Ok(latest(state).is_none()))).await;
    }

    /// Like [`Bridge::session`], once the context's tab is set up.
    pub async fn prepared_session(&self, context: &ContextId) -> Result<SessionId> {
        self.session(context).await?;
        let tab = self.lock().frame(context)?.tab.clone();
        self.prepared(|_, session| session.tab == tab).await;
        self.session(context).await
    }

    /// Applies a change of settings to the tabs in `scope`, and fails if one of them refuses it.
    pub async fn apply(&self, scope: &Scope) -> Result<()> {
        self.lock().sessions.values_mut().for_each(|session| session.refusal = None);
        self.lock().configure();
        self.prepared(|_, session| scope.covers(&session.tab)).await;
        let state = self.lock();
        let mut tabs = state.sessions.values().filter(|session| session.is_tab() && scope.covers(&session.tab));
        tabs.find_map(|session| session.refusal.clone()).map_or(Ok(()), Err)
    }
}
