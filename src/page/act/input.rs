//! Sending trusted input: only to a document that is staying, and never leaving a key or a button held.

use std::pin::pin;
use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::actor::{Actor, is_leaving, lineage};
use crate::bidi::{Client, ContextId};
use crate::error::{Code, Error, Result};
use crate::page::Document;

/// How long a page may keep us waiting before it is asked whether a dialog holds it.
const SUSPICION: Duration = Duration::from_millis(700);

/// Lets go of all keys and buttons when dropped, as it is when a call fails or is cancelled.
pub struct Release(Option<(Client, ContextId)>);

impl Release {
    pub fn new(document: &Document) -> Self {
        Self(Some((document.tab.bidi.clone(), document.context().clone())))
    }

    /// Nothing is held any more.
    pub fn dismiss(mut self) {
        self.0 = None;
    }
}

impl Drop for Release {
    fn drop(&mut self) {
        if let Some((bidi, context)) = &self.0 {
            bidi.post("input.releaseActions", json!({ "context": context }));
        }
    }
}

pub fn keyboard(actions: Vec<Value>) -> Value {
    json!({ "type": "key", "id": "keyboard", "actions": actions })
}

pub fn mouse(actions: Vec<Value>) -> Value {
    json!({ "type": "pointer", "id": "mouse", "actions": actions })
}

impl Actor {
    /// Performs the actions of `sources` in `document`.
    pub async fn input(&self, document: &Document, sources: Vec<Value>) -> Result<()> {
        self.require_staying(document)?;
        let release = Release::new(document);
        let params = json!({ "context": document.context(), "actions": sources });
        self.unless_held(document, self.tab.send::<IgnoredAny>("input.performActions", params)).await??;
        release.dismiss();
        Ok(())
    }

    /// Input goes to whichever document is there when it arrives, and that one's site has not been checked.
    fn require_staying(&self, document: &Document) -> Result<()> {
        let answered = self.progress().answered;
        let replaced = {
            let mut state = self.tab.events.state();
            let contexts = lineage(&state, document.context());
            is_leaving(&mut state, document.context(), self.watch.since)
                || contexts.iter().any(|context| state.navigation(context).is_some_and(|now| now.committed > answered))
        };
        if !replaced {
            return Ok(());
        }
        self.withdraw();
        Err(Code::StaleUid
            .because("The page is being replaced by another, so no further input was sent.")
            .fix("Take a new snapshot."))
    }

    /// Awaits `work`. Firefox 153 raises no event for a dialog that soon follows another, and nothing can answer it.
    pub async fn unless_held<T>(&self, document: &Document, work: impl Future<Output = T>) -> Result<T> {
        let mut work = pin!(work);
        let mut signs = 0;
        while signs < 2 {
            if let Ok(value) = timeout(SUSPICION, &mut work).await {
                return Ok(value);
            }
            let held = tokio::select! {
                value = &mut work => return Ok(value),
                held = self.call::<bool>(document, "held", ()) => held.unwrap_or_default(),
            };
            // A synchronous request holds a page in the same way.
            let requesting = !self.watch.traffic(&self.tab.events.state()).pending.is_empty();
            signs = if held && !requesting { signs + 1 } else { 0 };
        }
        Err(held_by_dialog())
    }
}

pub fn held_by_dialog() -> Error {
    Code::DialogOpen
        .because("The page is held by a dialog or a breakpoint that the browser did not announce. Firefox does that with a dialog soon after another, and with its print dialog.")
        .fix("Ask the user to answer it, or use page.reload. For the print dialog, go on in a tab from tabs.new.")
}
