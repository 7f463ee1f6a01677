//! One tab, for the length of one call.

use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::Uids;
use super::uids::left_document;
use crate::bidi::{Client, ContextId, Failure, Fault, UserContextId};
use crate::broker::Browser;
use crate::error::{Code, Error, Result};
use crate::events::{Dialog, Events, Moment, Navigation, Pause, State, TabId};
use crate::policy::Policy;
use crate::text::Notes;

#[derive(Clone)]
pub struct Tab {
    pub id: TabId,
    pub context: ContextId,
    pub bidi: Client,
    pub browser: Arc<Browser>,
    pub events: Events,
    pub policy: Policy,
    pub uids: Arc<Uids>,
    pub notes: Notes,
    /// Waiting must end by then, which leaves a moment to say what was seen before the call times out.
    pub deadline: Instant,
    /// How many characters of page text the reply has room for.
    pub limit: usize,
}

impl Tab {
    /// Sends a command now. Waiting for it ends early if a dialog opens or the tab goes.
    pub fn send<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Result<T>> + Send + use<T> {
        let (tab, reply) = (self.clone(), self.bidi.send(method, params));
        async move { tab.unless_stopped(reply).await?.map_err(|failure| tab.explain(failure)) }
    }

    /// Awaits `work`, or fails with what stops this tab from answering.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        tokio::select! {
            biased;
            value = work => Ok(value),
            error = self.events.until(|state| self.obstacle(state)) => Err(error),
        }
    }

    /// Awaits `work` for at most `patience`, and not past the deadline.
    pub async fn within<T>(&self, patience: Duration, work: impl Future<Output = T>) -> Option<T> {
        tokio::time::timeout_at(self.deadline.min(Instant::now() + patience), work).await.ok()
    }

    /// Why the page cannot answer now, if it cannot.
    pub fn obstacle(&self, state: &State) -> Option<Error> {
        if state.closed.is_some() {
            return Some(Failure::Closed.into());
        }
        let Some(tab) = state.tabs.get(&self.context) else { return Some(Self::gone(self.id)) };
        if tab.crashed {
            return Some(self.crashed());
        }
        if state.debugger.pause(&self.context).is_some() {
            let error = Code::TabBusy.because(format!("The page in {} has stopped at a breakpoint.", self.id));
            return Some(error.fix("See devtools.paused, then step or resume."));
        }
        let dialog = self.visible(tab.dialog.as_ref()?);
        let error = match dialog.covered {
            true => Code::DialogOpen
                .because(format!(
                    "A dialog in {} waits behind one of the browser's own, such as its choice of a program for a \
                     mailto: link, which only the user can answer.",
                    self.id
                ))
                .fix("Load the page again with tabs.new and close this tab, or ask the user."),
            false => {
                Code::DialogOpen.because(format!("A dialog is open in {}.", self.id)).fix("Answer it with page.dialog.")
            }
        };
        Some(error.quote(dialog.to_string()))
    }

    /// Where the debugger holds the page, if it does.
    pub fn pause(&self) -> Option<Arc<Pause>> {
        self.events.state().debugger.pause(&self.context)
    }

    pub fn user_context(&self) -> Option<UserContextId> {
        self.events.state().tabs.get(&self.context).map(|tab| tab.user_context.clone())
    }

    /// The open dialog, without its message if a site that is not allowed wrote it.
    pub fn dialog(&self) -> Option<Dialog> {
        Some(self.visible(self.events.state().tabs.get(&self.context)?.dialog.as_ref()?))
    }

    fn visible(&self, dialog: &Dialog) -> Dialog {
        match dialog.from.is_allowed(&self.policy) {
            true => dialog.clone(),
            false => Dialog { message: "(from a site that is not allowed)".into(), default: None, ..dialog.clone() },
        }
    }

    /// The address that events last reported. Only a document's own answer is free of races.
    pub fn url(&self) -> Arc<str> {
        self.navigation().url
    }

    /// Brings [`Tab::url`] up to date where no event has.
    pub async fn refresh(&self) -> Result<()> {
        Ok(self.events.survey(&self.bidi, json!({ "root": self.context })).await.map(drop)?)
    }

    /// Where the tab stands in loading its document.
    pub fn navigation(&self) -> Navigation {
        self.events.state().navigation(&self.context).cloned().unwrap_or_default()
    }

    /// Since when events have told of a web page here, with no other on its way.
    pub(super) fn web_page_since(&self) -> Option<Moment> {
        let told = self.navigation();
        (told.committed > told.started && told.url.starts_with("http")).then_some(told.committed)
    }

    pub fn gone(id: TabId) -> Error {
        Code::TabNotFound.because(format!("Tab {id} is not open.")).fix("See tabs.list, or open one with tabs.new.")
    }

    pub(super) fn crashed(&self) -> Error {
        Code::TabCrashed.because(format!("The page in {} crashed.", self.id)).fix("Reload it, or navigate elsewhere.")
    }

    /// A browser's message can name the page that the tab has just moved to, so it is shown only for allowed ones.
    pub(super) fn explain(&self, failure: Failure) -> Error {
        // Firefox can refuse a script in its crash page before it has told of that page.
        let is_refused = matches!(
            failure,
            Failure::Remote { method: "script.callFunction", fault: Fault::UnsupportedOperation, .. }
        );
        if failure.is(&Fault::Other("tab crashed".into())) || (is_refused && self.web_page_since().is_some()) {
            return self.crashed();
        }
        // Firefox 153 trips over the missing result of a script that it has cut off to leave the page.
        if matches!(&failure, Failure::Remote { message, .. } if message.contains("'in' should be an object, got null"))
        {
            return left_document();
        }
        let error = Error::from(failure);
        if self.policy.allows(&self.url()) { error } else { Error { quote: None, ..error } }
    }
}
