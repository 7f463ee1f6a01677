//! What a connection's events have told one agent. Waiting is a predicate on that state, so no event can be missed.

mod console;
mod debugger;
mod journal;
mod navigation;
mod network;
mod responder;
mod ring;
mod state;
mod tab;

use std::sync::Arc;

pub use console::{Console, Entry, Level};
pub use debugger::{Debugged, Debugger, Frame, Pause, Point};
pub use journal::Recorded;
pub use navigation::{Navigation, Phase};
pub use network::{Bytes, Headers, Network, Request};
use parking_lot::{Mutex, MutexGuard};
pub use responder::{Answer, Pattern, Responder, Rule};
pub use ring::Ring;
use serde_json::value::RawValue;
use serde_json::{Value, json};
pub use state::{Moment, Provenance, State};
pub use tab::{Dialog, Download, TabId, TabIds, TabState};
use tokio::sync::watch;

use crate::bidi::{Client, ContextInfo, Failure, Listener, Realms, Tree};

/// The events to which each tab in use is subscribed, in every supported browser.
pub const TAB_EVENTS: &[&str] = &["browsingContext", "log", "script.realmCreated"];

#[derive(Clone)]
pub struct Events(Arc<(Mutex<State>, watch::Sender<()>)>);

impl Events {
    pub fn new(ids: Arc<TabIds>) -> Self {
        Self(Arc::new((Mutex::new(State::new(ids)), watch::Sender::new(()))))
    }

    /// Holds up the connection's reader while it is held.
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.0.lock()
    }

    /// Asks the browser now for contexts, with `getTree`'s parameters, and takes them in.
    pub fn survey(
        &self,
        bidi: &Client,
        params: Value,
    ) -> impl Future<Output = Result<Vec<ContextInfo>, Failure>> + use<> {
        let (events, asked) = (self.clone(), self.state().now());
        let tree = bidi.send::<Tree>("browsingContext.getTree", params);
        async move {
            let Tree { contexts } = tree.await?;
            contexts.iter().for_each(|info| events.state().learn(info, asked));
            events.0.1.send_replace(());
            Ok(contexts)
        }
    }

    /// Asks whose a realm is. Firefox 153 announces none in a tab that is older than the first subscription.
    fn place_realm(&self) {
        let mut state = self.state();
        let Some(((context, realm), bidi)) = state.unplaced.take().zip(state.bidi.as_ref()) else { return };
        let (events, asked) = (self.clone(), bidi.send::<Realms>("script.getRealms", json!({ "context": context })));
        tokio::spawn(async move {
            asked.await.into_iter().flat_map(|found| found.realms).for_each(|it| events.state().learn_realm(it));
            realm.from.get_or_init(|| None);
            events.0.1.send_replace(());
        });
    }

    /// Resolves as soon as `found` finds something, which may be now. The caller sets the deadline.
    pub async fn until<T>(&self, mut found: impl FnMut(&mut State) -> Option<T>) -> T {
        let mut changes = self.0.1.subscribe();
        loop {
            if let Some(value) = found(&mut self.state()) {
                return value;
            }
            let _ = changes.changed().await;
        }
    }
}

impl Listener for Events {
    fn event(&self, method: &str, params: &RawValue) {
        tracing::trace!(method, "event");
        if let Err(cause) = self.state().apply(method, params) {
            tracing::warn!(method, column = cause.column(), "an event could not be read");
        }
        self.place_realm();
        self.0.1.send_replace(());
    }

    fn closed(&self) {
        self.state().closed.get_or_insert_with(|| "The connection to the browser was lost.".into());
        self.0.1.send_replace(());
    }
}
