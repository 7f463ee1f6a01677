//! What went wrong in a page, as the `!` lines of a reply: console errors and failed requests.

use std::time::Duration;

use futures_util::future::{OptionFuture, join_all};
use schemars::JsonSchema;
use serde::Serialize;
use url::{Position, Url};

use super::loading::FailedLoad;
use super::{Tab, intercept, traffic};
use crate::events::{Entry, Level, Moment, Request, State};
use crate::text::{self, Render, Text};

/// Of each of the two kinds.
const MAX_LINES: usize = 5;
/// How long a failed status waits for a body that is still arriving.
const BODY_PATIENCE: Duration = Duration::from_millis(250);

#[derive(Default, Serialize, JsonSchema)]
pub struct Problems(Vec<String>);

impl Render for Problems {
    fn render(&self, text: &mut Text) {
        self.0.iter().for_each(|line| text.quote(format!("! {line}")));
    }
}

impl Problems {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub async fn since(tab: &Tab, since: Moment) -> Self {
        Self::with_loads(tab, since, &[]).await
    }

    /// Those that came after the last were gathered.
    pub async fn late(tab: &Tab) -> Self {
        let reported = tab.events.state().tabs.get(&tab.context).and_then(|tab| tab.reported);
        OptionFuture::from(reported.map(|since| Self::since(tab, since))).await.unwrap_or_default()
    }

    /// Adds the `loads` that failed while the tab was not subscribed to its requests.
    pub async fn with_loads(tab: &Tab, since: Moment, loads: &[FailedLoad]) -> Self {
        intercept::warn_of_worker(tab).await;
        let mut failed: Vec<_> = {
            let mut state = tab.events.state();
            let now = state.now();
            let Some(state) = state.tabs.get_mut(&tab.context) else { return Self::default() };
            (state.reported, state.console.sealed) = (Some(now), now);
            let new = state.network.requests.iter().filter(|request| request.failed_at > Some(since));
            new.filter(|request| !request.navigates && request.is_allowed(&tab.policy)).cloned().collect()
        };
        failed.retain(|request| !is_icon(&request.url));
        let unheard = |load: &&FailedLoad| {
            tab.policy.allows(&load.url) && !is_icon(&load.url) && failed.iter().all(|heard| heard.url != load.url)
        };
        let loads = loads.iter().filter(unheard).map(|it| (format!("{} {}", short(tab, &it.url), it.status), 1, None));
        let heard = failed.iter().map(|request| (outcome(tab, request), 1, Some(request)));
        let requests = counted(heard.chain(loads));
        let answered = requests.iter().take(MAX_LINES).map(|(line, count, request)| async move {
            let body = OptionFuture::from(request.map(|request| answer(tab, request))).await.flatten();
            format!("{line}{}{}", body.unwrap_or_default(), times(*count))
        });
        let mut lines = join_all(answered).await;
        lines.extend(more(requests.len(), "failed requests"));

        let errors = logged(tab, |entry| entry.at > since && entry.level == Level::Error).await;
        let errors = counted(errors.iter().map(|entry| {
            let place = entry.stack.first().map(|frame| format!(" at {}", short(tab, frame))).unwrap_or_default();
            (text::line(&tab.policy.secrets.redact(&entry.text), 300) + &place, entry.count, ())
        }));
        lines.extend(errors.iter().take(MAX_LINES).map(|(line, count, ())| format!("{line}{}", times(*count))));
        lines.extend(more(errors.len(), "errors; see console.list"));
        Self(lines)
    }
}

/// The tab's console entries that are `wanted` and that the agent may see.
pub async fn logged(tab: &Tab, wanted: impl Fn(&Entry) -> bool) -> Vec<Entry> {
    let mut entries: Vec<_> = (tab.events.state().tabs.get(&tab.context).into_iter())
        .flat_map(|tab| tab.console.entries.iter().filter(|entry| wanted(entry)).cloned())
        .collect();
    let placed = |_: &mut State| entries.iter().all(|entry| entry.realm.from.get().is_some()).then_some(());
    tab.within(Duration::from_secs(1), tab.events.until(placed)).await;
    entries.retain(|entry| entry.realm.is_allowed(&tab.policy));
    entries
}

/// Text that holds addresses, with their secrets masked and without the tab's own origin.
pub fn short(tab: &Tab, text: &str) -> String {
    let own = Url::parse(&tab.url()).ok().filter(Url::has_host).map(|url| format!("{}/", &url[..Position::AfterPort]));
    let text = tab.policy.secrets.redact(text);
    text::line(&own.map_or(text.clone(), |own| text.replacen(&own, "/", 1)), 200)
}

/// `POST /api/trips 422`.
pub fn outcome(tab: &Tab, request: &Request) -> String {
    let status = request.status().map(|status| status.to_string());
    let end: Vec<_> = status.into_iter().chain(request.error.iter().map(|error| text::line(error, 80))).collect();
    let end = if end.is_empty() { "pending".into() } else { end.join(" ") };
    format!("{} {} {end}", request.method, short(tab, &request.url))
}

pub fn times(count: usize) -> String {
    if count > 1 { format!(" (×{count})") } else { String::new() }
}

/// The start of what the server said, where a script asked for it.
async fn answer(tab: &Tab, request: &Request) -> Option<String> {
    let response =
        request.response.as_ref().filter(|_| request.kind == "fetch" && !request.exceeds(traffic::MAX_ERROR_BODY))?;
    let body = traffic::body(tab, request, "response");
    let body = if request.ended.is_some() { body.await } else { tab.within(BODY_PATIENCE, body).await? }?;
    let body = body.text_by(&response.headers)?;
    Some(format!(" {}", text::line(&request.redact(&tab.policy, &body), 300))).filter(|body| body.len() > 1)
}

/// Browsers ask for one by themselves.
fn is_icon(url: &str) -> bool {
    url.ends_with("/favicon.ico")
}

/// Each different line once, in order, with its counts added up.
fn counted<T>(lines: impl Iterator<Item = (String, usize, T)>) -> Vec<(String, usize, T)> {
    let mut distinct: Vec<(String, usize, T)> = Vec::new();
    for line in lines {
        match distinct.iter_mut().find(|known| known.0 == line.0) {
            Some(known) => known.1 += line.1,
            None => distinct.push(line),
        }
    }
    distinct
}

fn more(count: usize, what: &str) -> Option<String> {
    (count > MAX_LINES).then(|| format!("and {} more {what}", count - MAX_LINES))
}
