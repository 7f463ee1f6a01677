//! What a call did, and what came of it.

use std::fmt::Display;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use tokio::time::sleep;

use super::actor::{Actor, Progress};
use super::settle::{QUIET, Settled};
use super::target::POLL;
use crate::bidi::{ContextId, Tree};
use crate::error::{Code, Result};
use crate::events::{Dialog, Download, Moment, Phase, TabId};
use crate::page::problems::Problems;
use crate::page::snapshot::{self, Changes, Snapshot};
use crate::page::{Tab, navigate};
use crate::text::{self, Render, Text};

/// How long a new tab gets to leave its blank page, so that its address can be told.
const POPUP_PATIENCE: Duration = Duration::from_secs(1);
const MAX_POPUPS: usize = 10;

/// The outcome of one step, in our own words.
#[derive(Clone)]
pub struct Done {
    verb: &'static str,
    object: String,
    notes: Vec<String>,
    /// How long to watch if the page shows no reaction.
    pub watch: Duration,
}

impl Done {
    pub fn new(verb: &'static str, object: impl Display) -> Self {
        Self { verb, object: object.to_string(), notes: Vec::new(), watch: QUIET }
    }

    pub fn noting(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn watching(self, watch: Duration) -> Self {
        Self { watch, ..self }
    }

    /// It was seen to have happened, so nothing more need show.
    pub fn verified(self) -> Self {
        self.watching(Duration::ZERO)
    }

    pub fn unverified(self) -> Self {
        self.watching(QUIET)
    }
}

/// `filled e1, e2; clicked e3`.
pub fn summary(steps: &[Done]) -> String {
    let object = |done: &Done| match done.notes.is_empty() {
        true => done.object.clone(),
        false => format!("{} ({})", done.object, done.notes.join("; ")),
    };
    let runs = steps.chunk_by(|one, next| one.verb == next.verb);
    let runs = runs.map(|run| format!("{} {}", run[0].verb, run.iter().map(object).collect::<Vec<_>>().join(", ")));
    runs.collect::<Vec<_>>().join("; ").trim_end().to_owned()
}

#[derive(Serialize, JsonSchema)]
pub struct Popup {
    context: TabId,
    /// Absent if its site is not allowed.
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
}

impl Display for Popup {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let url = self.url.as_deref().map_or("(a site that is not allowed)".into(), |url| text::line(url, 200));
        write!(formatter, "new tab {} {url}", self.context)
    }
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Effect {
    /// What the steps did.
    outcome: String,
    /// The page was watched, and nothing came of the action.
    no_change: bool,
    /// What else is worth knowing, such as that a request is still running.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    remarks: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dialog: Option<Dialog>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    opened: Vec<Popup>,
    #[serde(skip_serializing_if = "Option::is_none")]
    download: Option<Download>,
    /// The new address of the same document.
    #[serde(skip_serializing_if = "Option::is_none")]
    moved_to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    changes: Option<Changes>,
    /// The tab, if it has a new document.
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<TabId>,
    /// The HTTP status of the new document.
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
    /// The new document, or what a scroll brought into view.
    #[serde(flatten)]
    page: Option<Snapshot>,
    #[serde(skip_serializing_if = "Problems::is_empty")]
    problems: Problems,
}

impl Render for Effect {
    fn render(&self, text: &mut Text) {
        text.say(&self.outcome);
        self.no_change.then(|| text.say("no change"));
        self.remarks.iter().for_each(|remark| text.say(remark));
        if let Some(tab) = self.context {
            text.say(self.status.map_or(tab.to_string(), |status| format!("{tab} {status}")));
        }
        self.dialog.iter().for_each(|dialog| text.quote(dialog.to_string()));
        self.opened.iter().for_each(|popup| text.quote(popup.to_string()));
        self.download.iter().for_each(|download| text.quote(download.to_string()));
        self.moved_to.iter().for_each(|url| text.quote(format!("now at {}", text::line(url, 300))));
        self.changes.iter().for_each(|changes| changes.render(text));
        self.page.iter().for_each(|page| page.render(text));
        self.problems.render(text);
    }
}

impl Effect {
    pub(super) fn of(self, steps: &[Done]) -> Self {
        Self { outcome: summary(steps), ..self }
    }

    /// Its page text alone, for an error to carry.
    pub(super) fn quoted(&self) -> Vec<String> {
        let mut text = Text::default();
        self.render(&mut text);
        text.page
    }
}

impl Actor {
    pub async fn effect(&self, settled: Settled) -> Result<Effect> {
        let (tab, since) = (&self.tab, self.watch.since);
        let mut effect = Effect { opened: popups(tab, since).await, ..Effect::default() };
        let read = self.read_page(&mut effect).await;
        effect.download = effect.download.map(|download| download.visible(&tab.policy));
        match read.map_err(|error| (error.code, error)) {
            Ok(()) => {}
            Err((Code::DialogOpen, _)) => effect.dialog = tab.dialog(),
            Err((Code::TabNotFound, _)) => effect.remarks.push(format!("{} has closed", tab.id)),
            Err((_, error)) => return Err(error),
        }
        if effect.context.is_none() {
            effect.problems = Problems::since(tab, since).await;
            self.remark(&mut effect, &settled);
        }
        effect.dialog.is_some().then(|| effect.remarks.push("a dialog is open; answer it with page.dialog".into()));
        let mut state = tab.events.state();
        let now = state.now();
        state.tabs.get_mut(&tab.context).into_iter().for_each(|tab| tab.acted = Some(now));
        Ok(effect)
    }

    async fn read_page(&self, effect: &mut Effect) -> Result<()> {
        let (tab, since) = (&self.tab, self.watch.since);
        let has_left = || {
            Some(tab.navigation())
                .is_some_and(|now| now.committed > since || (now.started > since && now.phase == Phase::Started))
        };
        tab.obstacle(&tab.events.state()).map_or(Ok(()), Err)?;
        if !has_left() && !self.unseen {
            effect.download = navigate::download(tab, since).await;
            let address = self.progress().address.take();
            effect.moved_to =
                address.or(Some(tab.navigation()).filter(|now| now.moved > since).map(|now| now.url.to_string()));
            let read = self.read_changes(effect).await;
            if !has_left() {
                return read;
            }
            (effect.changes, effect.moved_to) = (None, None);
        }
        let visit = navigate::arrive(tab, since, navigate::Wait::default()).await?;
        (effect.context, effect.status, effect.page) = (Some(tab.id), visit.status, visit.page);
        (effect.dialog, effect.download, effect.problems) = (visit.dialog, visit.download, visit.problems);
        Ok(())
    }

    /// After a scroll, what is on screen tells more than what changed.
    async fn read_changes(&self, effect: &mut Effect) -> Result<()> {
        let Progress { scrolled, jumped, .. } = *self.progress();
        if !scrolled {
            effect.changes = Some(snapshot::changes(&self.tab).await?).filter(|changes| !changes.is_empty());
        }
        if scrolled || (jumped && effect.changes.is_none()) {
            effect.page = Some(snapshot::screen(&self.tab).await?);
        }
        effect.remarks.extend((jumped && !scrolled).then(|| "the page scrolled".into()));
        Ok(())
    }

    /// Adds what the lines of the page do not tell.
    fn remark(&self, effect: &mut Effect, settled: &Settled) {
        let Effect { dialog: None, remarks, .. } = effect else { return };
        let traffic = self.watch.traffic(&self.tab.events.state());
        let requests = |count| format!("{count} request{}", if count == 1 { "" } else { "s" });
        let closed_popup = self.tab.events.state().tabs.get(&self.tab.context).map(|tab| tab.closed_popup);
        if closed_popup > Some(self.watch.since) && effect.download.is_none() {
            remarks.push("a new tab opened and has closed again, as after a sign-in or a download".into());
        }
        let nothing = effect.changes.is_none() && effect.page.is_none() && effect.moved_to.is_none();
        effect.no_change =
            settled.watched && nothing && effect.opened.is_empty() && effect.download.is_none() && remarks.is_empty();
        if self.tab.navigation().failed > self.watch.since && effect.download.is_none() {
            remarks.push("a navigation began, and ended without a new page".into());
        }
        match traffic.pending.iter().filter(|request| !request.recurring).count() {
            0 if settled.busy => remarks.push("the page is still busy; use page.wait".into()),
            0 if effect.no_change && traffic.ended > 0 => remarks.push(format!("{} finished", requests(traffic.ended))),
            0 => {}
            running => remarks.push(format!("{} still running; use page.wait", requests(running))),
        }
        if settled.grown {
            remarks.push("more has loaded since, so there is further to scroll".into());
        }
        if self.progress().throttled {
            remarks.push("this tab is in the background and throttled, so changes can come late".into());
        }
    }
}

/// The tabs that `tab` has opened after `since`.
pub async fn popups(tab: &Tab, since: Moment) -> Vec<Popup> {
    let mut opened: Vec<(TabId, ContextId)> = (tab.events.state().tabs.iter())
        .filter(|(_, other)| other.created > since && other.opener.as_ref() == Some(&tab.context))
        .map(|(context, other)| (other.id, context.clone()))
        .collect();
    opened.sort();
    let described = opened.into_iter().take(MAX_POPUPS).map(async |(id, context)| {
        let url = tab.within(POPUP_PATIENCE, address(tab, context)).await.unwrap_or(Some("about:blank".into()))?;
        Some(Popup { context: id, url: tab.policy.allows(&url).then_some(url) })
    });
    futures_util::future::join_all(described).await.into_iter().flatten().collect()
}

/// The first address that a new tab goes to, or `None` if it has closed. Its events are not subscribed to.
async fn address(tab: &Tab, context: ContextId) -> Option<String> {
    loop {
        let tree: Tree =
            tab.bidi.send("browsingContext.getTree", json!({ "root": context, "maxDepth": 0 })).await.ok()?;
        match tree.contexts.into_iter().next()?.url {
            url if url.is_empty() || url == "about:blank" => sleep(POLL).await,
            url => return Some(url),
        }
    }
}
