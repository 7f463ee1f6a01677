//! One call's hold on a tab: its way into the acting script, and what it has done so far.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::effect::Done;
use super::input::held_by_dialog;
use super::later;
use crate::bidi::ContextId;
use crate::error::{Code, Error, Result};
use crate::events::{Moment, Phase, State};
use crate::page::snapshot::{Control, follow_frame};
use crate::page::traffic::Watch;
use crate::page::uids::left_document;
use crate::page::{Document, Remote, Tab};

/// Chromium holds scripts back while a navigation is pending. A page that is leaving gets this long to answer.
const LAST_WORDS: Duration = Duration::from_millis(100);

pub struct Actor {
    pub tab: Tab,
    pub watch: Watch,
    pub is_batch: bool,
    /// The tab has a new document that no reply has shown.
    pub unseen: bool,
    call: u32,
    progress: Mutex<Progress>,
}

#[derive(Default)]
pub struct Progress {
    /// The step under way, counted from 1.
    pub step: usize,
    pub step_began: Moment,
    /// When a document last answered, and so was known to be there.
    pub answered: Moment,
    /// The step is a batch's last, and what the earlier ones changed must not pass for its effect.
    pub watches_anew: bool,
    /// Whether anything has been done to the page.
    pub acted: bool,
    /// Whether a value waits to be checked again.
    pub holds_values: bool,
    /// The documents that were acted in or through.
    pub touched: Vec<Document>,
    /// The same by their contexts, which outlast them.
    pub frames: Vec<ContextId>,
    /// Whether the reply should show what is on screen now, in place of what changed.
    pub scrolled: bool,
    pub throttled: bool,
    /// The page scrolled by itself, as it does for a link to one of its parts.
    pub jumped: bool,
    /// The tab's new address within its document. Firefox 153 raises no event for a new fragment.
    pub address: Option<String>,
    /// The step's target came from a search, and nothing has been done to it yet.
    pub may_search_again: bool,
    /// How many requests had ended when the page was last at rest.
    pub requests_ended: usize,
    /// Whether changes from before this call have been told apart.
    caught_up: bool,
    /// What to say if the step's own effect keeps us from checking it.
    intention: Option<(ContextId, Done)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Answer<T> {
    Done(T),
    Rejected {
        #[serde(flatten)]
        error: Error,
        about: Vec<Control>,
    },
    Late,
    Held,
}

impl Actor {
    /// What changed before this call heads its reply, unless it is `only_waiting` for such a change.
    pub fn begin(tab: Tab, is_batch: bool, only_waiting: bool) -> Self {
        let progress = Mutex::new(Progress { caught_up: only_waiting, ..Progress::default() });
        let committed = tab.navigation().committed;
        let unseen = tab.uids.latest(&tab.context).map_or(Moment::default(), |latest| latest.seen) < committed;
        tab.prepare_to_act();
        Self { watch: Watch::start(&tab), tab, is_batch, unseen, call: fastrand::u32(1..), progress }
    }

    pub fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock()
    }

    pub fn begin_step(&self, step: usize) {
        let now = self.tab.events.state().now();
        let mut progress = self.progress();
        (progress.step, progress.step_began, progress.intention, progress.scrolled) = (step, now, None, false);
    }

    /// Notes that input is about to go to `document`, and what it will have done if the page then cannot be asked.
    pub async fn intend(&self, document: &Document, unchecked: Done) {
        Watch::start(&self.tab).ready().await;
        self.note_intention(document, unchecked);
    }

    /// The same for a script, which reaches the page after the subscription to its requests, and so need not wait for it.
    pub fn intend_by_script(&self, document: &Document, unchecked: Done) {
        // After a navigation within a batch, this subscribes anew.
        Watch::start(&self.tab);
        self.note_intention(document, unchecked);
    }

    fn note_intention(&self, document: &Document, unchecked: Done) {
        self.touch(document);
        let now = self.tab.events.state().now();
        let mut progress = self.progress();
        (progress.acted, progress.may_search_again, progress.step_began) = (true, false, now);
        progress.intention = Some((document.context().clone(), unchecked));
    }

    /// Notes that the input did not get there after all.
    pub fn withdraw(&self) {
        self.progress().intention = None;
    }

    pub fn touch(&self, document: &Document) {
        follow_frame(&self.tab, document.context());
        let Progress { touched, frames, .. } = &mut *self.progress();
        frames.extend(Some(document.context().clone()).filter(|context| !frames.contains(context)));
        touched.retain(|known| known.context() != document.context());
        touched.push(document.clone());
    }

    /// The step's outcome, if `error` only means that its input opened a dialog, closed the tab or left the page.
    pub fn cut_short_by(&self, error: &Error) -> Option<Done> {
        let (context, done) = self.progress().intention.take()?;
        let since = self.progress().step_began;
        let by_input = match error.code {
            Code::DialogOpen => self.tab.dialog().is_some(),
            Code::TabNotFound => true,
            Code::StaleUid => has_set_out(&mut self.tab.events.state(), &context, since),
            _ => false,
        };
        by_input.then_some(done)
    }

    /// Runs a step of the acting script in `document`.
    pub async fn call<T: DeserializeOwned>(&self, document: &Document, step: &str, args: impl Serialize) -> Result<T> {
        Ok(self.exchange(document, step, json!(args)).await?.0)
    }

    /// Like [`Actor::call`], with the nodes that the step handed over.
    pub async fn exchange<T: DeserializeOwned>(
        &self,
        document: &Document,
        step: &str,
        args: Value,
    ) -> Result<(T, Vec<Remote>)> {
        loop {
            let since = Some(self.progress()).filter(|now| now.intention.is_some()).map(|now| now.step_began);
            let leaving = async {
                let context = document.context();
                self.tab.events.until(|state| since.filter(|&since| is_leaving(state, context, since))).await;
                sleep(LAST_WORDS).await;
            };
            // Firefox may never answer for a document that went while the call was on its way.
            let sent = self.tab.events.state().now();
            let replaced = self.tab.events.until(|state| {
                state.navigation(document.context()).is_none_or(|now| now.committed > sent).then_some(())
            });
            let (answer, nodes) = tokio::select! {
                biased;
                answer = document.exchange("act", self.request(step, &args), &[]) => answer?,
                () = leaving => return Err(left_document()),
                () = replaced => return Err(left_document()),
            };
            if let Some(value) = self.receive(document, answer).await? {
                return Ok((value, nodes));
            }
        }
    }

    /// Runs a step that changes nothing in whichever document `context` holds.
    pub async fn read<T: DeserializeOwned>(
        &self,
        context: &ContextId,
        step: &str,
        args: Value,
    ) -> Result<(Document, T, Vec<Remote>)> {
        loop {
            let (document, answer, nodes) = self.tab.read_nodes(context, "act", self.request(step, &args)).await?;
            if let Some(value) = self.receive(&document, answer).await? {
                return Ok((document, value, nodes));
            }
        }
    }

    fn request(&self, step: &str, args: &Value) -> Value {
        let Progress { caught_up, watches_anew, .. } = *self.progress();
        json!({ "call": self.call, "first": !caught_up, "anew": watches_anew, "step": step, "args": args })
    }

    /// `None` if the step was put off, and must be asked for again.
    async fn receive<T>(&self, document: &Document, answer: Answer<T>) -> Result<Option<T>> {
        let now = self.tab.events.state().now();
        {
            let mut progress = self.progress();
            (progress.caught_up, progress.answered) = (true, now);
        }
        match answer {
            Answer::Done(value) => Ok(Some(value)),
            Answer::Rejected { error, about } if about.is_empty() => Err(error),
            Answer::Rejected { error, about } => Err(error.quote(lines(document, &about))),
            Answer::Held => Err(held_by_dialog()),
            Answer::Late => later::tell_changes(&self.tab).await.and(Ok(None)),
        }
    }

    /// The documents acted in that are still there, as far as events tell.
    pub fn documents(&self) -> Vec<Document> {
        let mut touched = self.progress().touched.clone();
        touched.retain(|document| {
            let latest = self.tab.uids.latest(document.context());
            latest.is_some_and(|latest| Arc::ptr_eq(&latest, &document.identity))
        });
        touched
    }
}

/// Controls in snapshot form, one to a line.
pub fn lines(document: &Document, controls: &[Control]) -> String {
    controls.iter().map(|control| control.line(document)).collect::<Vec<_>>().join("\n")
}

/// `context`, then the frames and the tab around it.
pub fn lineage(state: &State, context: &ContextId) -> Vec<ContextId> {
    std::iter::successors(Some(context), |context| state.parent(context)).cloned().collect()
}

/// Whether the document in `context` has gone, or begun to go, after `since`.
fn has_set_out(state: &mut State, context: &ContextId, since: Moment) -> bool {
    let contexts = lineage(state, context);
    contexts.iter().any(|context| state.navigation(context).is_none_or(|now| now.started.max(now.committed) > since))
}

/// Whether a navigation that began after `since` is about to replace the document in `context`.
pub fn is_leaving(state: &mut State, context: &ContextId, since: Moment) -> bool {
    let contexts = lineage(state, context);
    contexts
        .iter()
        .any(|context| state.navigation(context).is_some_and(|now| now.phase == Phase::Started && now.started > since))
}
