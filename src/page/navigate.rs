//! Going to a page, and telling what is there.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::Tab;
pub use super::loading::Wait;
use super::problems::Problems;
use super::snapshot::{self, Snapshot};
use crate::bidi::{Failure, Fault};
use crate::error::{Code, Error, Result};
use crate::events::{Dialog, Download, Moment, Phase, State, TabId};
use crate::text::{Render, Text};

/// How long a download may take before the reply says that it is still running.
const DOWNLOAD_PATIENCE: Duration = Duration::from_secs(3);
/// After this long with no news of a navigation, the browser is asked: Firefox reports no return to a cached page.
const SILENCE: Duration = Duration::from_millis(100);
/// How long a page that asks to be replaced at once may take to begin that, which it does when it has loaded.
const REFRESH_PATIENCE: Duration = Duration::from_secs(1);
/// The browsers' names for an error status that came with no body. Only their error pages know which status it was.
const BARE_STATUS: [&str; 3] = ["NET_ERROR_RESPONSE", "NET_EMPTY_RESPONSE", "HTTP_RESPONSE_CODE_FAILURE"];
const GIVE_LOGIN: &str = "The user can give an HTTP login, or network.auth with BIDI_TOOLSET=network.";
const ERROR_PAGE_PATIENCE: Duration = Duration::from_secs(5);
/// How many times a page may send the tab on to another before we stop following.
const MAX_HOPS: usize = 20;

pub enum Move<'a> {
    To(&'a str),
    Reload,
    History(i32),
}

/// Where a navigation ended.
#[derive(Serialize, JsonSchema)]
pub struct Visit {
    pub context: TabId,
    /// The HTTP status of the document.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialog: Option<Dialog>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub download: Option<Download>,
    #[serde(flatten)]
    pub page: Option<Snapshot>,
    #[serde(skip_serializing_if = "Problems::is_empty")]
    pub problems: Problems,
}

impl Render for Visit {
    fn render(&self, text: &mut Text) {
        let state = match self {
            Self { dialog: Some(_), .. } => " waits on a dialog; answer it with page.dialog".into(),
            Self { download: Some(_), .. } => " stays on its page; the address is a download".into(),
            Self { status: Some(status), .. } => format!(" {status}"),
            _ => String::new(),
        };
        text.say(format!("{}{state}", self.context));
        self.dialog.iter().for_each(|dialog| text.quote(dialog.to_string()));
        self.download.iter().for_each(|download| text.quote(download.to_string()));
        self.page.iter().for_each(|page| page.render(text));
        self.problems.render(text);
    }
}

impl Visit {
    pub fn of(tab: &Tab) -> Self {
        Self { context: tab.id, status: None, dialog: None, download: None, page: None, problems: Problems::default() }
    }
}

impl Move<'_> {
    /// Whether it may only change the address of the document that is there, as a single-page application has it.
    pub fn may_stay(&self, tab: &Tab) -> bool {
        match self {
            Self::To(url) => url.contains('#') && page_of(url) == page_of(&tab.url()),
            Self::Reload => false,
            Self::History(_) => true,
        }
    }
}

/// Sets a tab going, and returns the moment before, once the browser has taken that up. [`arrive`] follows.
pub async fn set_out(tab: &Tab, step: Move<'_>, wait: Wait) -> Result<Moment> {
    if matches!(step, Move::Reload) && answers_a_form(tab) {
        return Err(would_post_again());
    }
    let (may_stay, was_leaving) = (step.may_stay(tab), tab.navigation().phase == Phase::Started);
    let since = {
        let mut state = tab.events.state();
        if let Some(tab) = state.tabs.get_mut(&tab.context) {
            (tab.crashed, tab.navigated, tab.acted) = (false, true, None);
        }
        state.now()
    };
    // The answer matters only if it is a failure. `interactive` costs Firefox a subscription before it starts.
    let until = if wait == Wait::None { "none" } else { "complete" };
    let reply = match step {
        Move::To(url) => {
            tab.bidi.run("browsingContext.navigate", json!({ "context": tab.context, "url": url, "wait": until }))
        }
        Move::Reload => tab.bidi.run("browsingContext.reload", json!({ "context": tab.context, "wait": until })),
        Move::History(delta) => {
            tab.bidi.run("browsingContext.traverseHistory", json!({ "context": tab.context, "delta": delta }))
        }
    };
    // Second, so that the browser does this while it waits for the server.
    if !may_stay {
        tab.events.state().tabs.get_mut(&tab.context).into_iter().for_each(|tab| tab.network.before_navigation());
    }
    // Firefox answers even `wait: none` only once the server has. A web page that has begun to arrive is asked at once,
    // and itself says when it is ready.
    let started = |state: &mut State| {
        let now = state.navigation(&tab.context)?;
        // Firefox 153 neither reports nor answers a navigation that starts just as the last page's frames finish.
        let is_ours = now.started > since || !was_leaving || matches!(step, Move::To(url) if *url == *now.url);
        let arriving = is_ours && now.committed > since.max(now.started) && now.url.starts_with("http");
        (arriving || (wait == Wait::None && now.started > since)).then_some(())
    };
    let reply = async {
        // First, as Firefox fails the command of a page that has come and then calls on a program that is not there.
        tokio::select! {
            biased;
            () = tab.events.until(started) => Ok(()),
            reply = reply => reply,
        }
    };
    let reply = tokio::time::timeout_at(tab.deadline, tab.unless_stopped(reply)).await;
    let progress = tab.navigation();
    let downloaded = download_since(tab, &tab.events.state(), since).is_some();
    match reply {
        Ok(Ok(Err(failure))) if !downloaded => {
            // A page that moves on while it loads aborts our navigation, and the tab ends up somewhere all the same.
            let moved_on = progress.started > progress.committed && progress.committed > since;
            if !moved_on {
                return Err(failed(tab, failure, since).await);
            }
        }
        // Firefox 153 can tell of a navigation's start after the download that it became.
        Ok(Ok(_)) if downloaded && progress.committed <= since => abandon(tab),
        Ok(Ok(Ok(()))) if progress.phase == Phase::Started && matches!(step, Move::History(_)) => {
            tab.refresh().await?;
            if progress.target == progress.url {
                abandon(tab);
            }
        }
        Err(_) if progress.committed <= since => return Err(no_answer(tab)),
        _ => {}
    }
    Ok(since)
}

/// Whether the document is known to have come from a POST. To reload one, Firefox asks in a dialog that only the person
/// can answer.
fn answers_a_form(tab: &Tab) -> bool {
    let (now, state) = (tab.navigation(), tab.events.state());
    let request = state.tabs.get(&tab.context).and_then(|tab| tab.network.requests.iter().rfind(|it| it.navigates));
    request.is_some_and(|it| it.method == "POST" && it.at > now.started && page_of(&it.url) == page_of(&now.url))
}

fn would_post_again() -> Error {
    Code::NavigationFailed
        .because("This page is the answer to a form, and a reload would send it again.")
        .fix("Navigate to its address instead, or go back and submit the form anew.")
}

/// An address without its fragment.
pub fn page_of(url: &str) -> &str {
    url.split_once('#').map_or(url, |(page, _)| page)
}

/// Waits out the navigation that began after `since`, and any that its page starts while it loads.
pub async fn arrive(tab: &Tab, since: Moment, wait: Wait) -> Result<Visit> {
    let mut hops = 0;
    loop {
        let started = tab.navigation().started;
        let visit = look(tab, since, wait).await;
        hops += 1;
        match visit {
            Err(Error { code: Code::DialogOpen, .. }) => return Ok(Visit { dialog: tab.dialog(), ..Visit::of(tab) }),
            Ok(_) | Err(Error { code: Code::StaleUid, .. })
                if tab.navigation().started > started && wait != Wait::None && hops < MAX_HOPS => {}
            visit => return visit,
        }
    }
}

/// Resolves once the tab is no longer waiting for a new document.
pub(super) async fn answered(tab: &Tab) -> Result<()> {
    let settled =
        |state: &mut State| state.navigation(&tab.context).is_none_or(|now| now.phase > Phase::Started).then_some(());
    while tokio::time::timeout(SILENCE, tab.unless_stopped(tab.events.until(settled))).await.ok().transpose()?.is_none()
    {
        tab.refresh().await?;
    }
    Ok(())
}

async fn look(tab: &Tab, since: Moment, wait: Wait) -> Result<Visit> {
    if wait == Wait::None && tab.navigation().phase == Phase::Started {
        tab.notes.say("The page is still loading; use page.wait or page.snapshot.");
        return Ok(Visit::of(tab));
    }
    tokio::time::timeout_at(tab.deadline, answered(tab)).await.map_err(|_| no_answer(tab))??;
    if tab.navigation().committed <= since && download_since(tab, &tab.events.state(), since).is_some() {
        return Ok(Visit { download: download(tab, since).await, ..Visit::of(tab) });
    }
    // A page from the back-forward cache raises no load events, so the document itself is asked.
    let (page, arrival) = match tokio::time::timeout_at(tab.deadline, snapshot::first_view(tab, wait)).await {
        Ok(view) => view?,
        Err(_) => {
            tab.notes.say("The page has not finished loading.");
            snapshot::first_view(tab, Wait::None).await?
        }
    };
    if arrival.refreshing && wait != Wait::None {
        let committed = tab.navigation().committed;
        let left = |state: &mut State| {
            state
                .navigation(&tab.context)
                .is_none_or(|now| now.started > committed || now.committed > committed)
                .then_some(())
        };
        tab.within(REFRESH_PATIENCE, tab.events.until(left)).await;
    }
    if arrival.pdf {
        tab.notes.say("This is a PDF in the browser's viewer; page.pdf saves the file.");
    }
    if arrival.hidden {
        tab.notes.say("This tab is in the background, so the browser throttles its timers and animations.");
    }
    let problems = Problems::with_loads(tab, since, &arrival.failed).await;
    Ok(Visit { status: arrival.status, page: Some(page), problems, ..Visit::of(tab) })
}

fn download_since(tab: &Tab, state: &State, since: Moment) -> Option<Download> {
    let downloads = &state.tabs.get(&tab.context)?.downloads;
    downloads.iter().find(|download| download.at > since).cloned()
}

/// The download that began after `since`, once it has ended or has had its time.
pub async fn download(tab: &Tab, since: Moment) -> Option<Download> {
    let ended = |state: &mut State| download_since(tab, state, since).is_none_or(|it| !it.is_running()).then_some(());
    tab.within(DOWNLOAD_PATIENCE, tab.events.until(ended)).await;
    download_since(tab, &tab.events.state(), since)
}

pub(super) fn no_answer(tab: &Tab) -> Error {
    Code::Timeout
        .because(format!("No page arrived in {} in time: the server is slow, or the browser asks for a login, or whether to send a form again.", tab.id))
        .fix(format!("Take a snapshot later, or navigate elsewhere. {GIVE_LOGIN}"))
}

fn abandon(tab: &Tab) {
    tab.events.state().navigation(&tab.context).into_iter().for_each(|navigation| navigation.abandon());
}

/// What the browser's error page says, which comes a moment after the command has failed.
async fn error_page(tab: &Tab, since: Moment) -> Option<Error> {
    tab.events
        .until(|state| state.navigation(&tab.context).is_none_or(|now| now.committed > since).then_some(()))
        .await;
    tab.document(&tab.context).await.err().filter(|error| error.code == Code::NavigationFailed)
}

async fn failed(tab: &Tab, failure: Failure, since: Moment) -> Error {
    let bare_status =
        matches!(&failure, Failure::Remote { message, .. } if BARE_STATUS.iter().any(|name| message.ends_with(name)));
    if bare_status && let Some(Some(error)) = tab.within(ERROR_PAGE_PATIENCE, error_page(tab, since)).await {
        return error;
    }
    abandon(tab);
    let error = Code::NavigationFailed;
    match failure {
        Failure::Remote { fault: Fault::Other(name), .. } if name == "no such history entry" => {
            error.because("The tab's history has no page in that direction.").fix("Navigate to an address.")
        }
        Failure::Remote { fault: Fault::Other(name), .. } if name == "would post again" => would_post_again(),
        Failure::Remote { message, .. } if message.ends_with("INVALID_AUTH_CREDENTIALS") => {
            error.because("The server answered 401: it wants a login.").fix(GIVE_LOGIN)
        }
        Failure::Remote { fault: Fault::UnknownError, message, .. } => error
            .because(match message.contains("ABORTED") {
                true => "No page loaded. The server may have answered without content, as with 204.",
                false => "No page loaded.",
            })
            .fix("Check the address and the server.")
            .quote(message),
        failure => tab.explain(failure),
    }
}
