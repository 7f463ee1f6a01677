//! Listening to a tab's requests: around actions, or all the time with the network toolset.

use std::time::Duration;

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;

use super::Tab;
use crate::bidi::{Held, Made};
use crate::config::Toolset;
use crate::events::{Bytes, Level, Moment, Request, State};

/// The largest body that the browser keeps for the network toolset, in bytes.
pub const MAX_BODY: usize = 2 << 20;
/// The same for the core toolset, which shows only the start of a failed request's answer.
pub const MAX_ERROR_BODY: usize = 32 << 10;
const POLL_ROW: usize = 4;
const PATIENCE: Duration = Duration::from_secs(2);

/// The requests and errors of a tab from one moment on.
pub struct Watch {
    pub since: Moment,
    tab: Tab,
    made: Vec<Made>,
}

/// The requests that a page can be waiting for: data, scripts and frames.
#[derive(Default)]
pub struct Traffic {
    pub begun: usize,
    pub ended: usize,
    pub pending: Vec<Pending>,
    /// Whether a console error or a failed request has come.
    pub trouble: bool,
}

pub struct Pending {
    pub began: Instant,
    /// Its headers have arrived.
    pub answered: bool,
    /// The same was being asked when the watch began, as with a long poll.
    pub recurring: bool,
}

impl Watch {
    /// Subscribes now, unless the tab is subscribed already.
    pub fn start(tab: &Tab) -> Self {
        let mut state = tab.events.state();
        let mut watch = Self { since: state.now(), tab: tab.clone(), made: Vec::new() };
        let document = state.navigation(&tab.context).filter(|it| tab.policy.allows(&it.url)).map(|it| it.committed);
        let Some(state) = state.tabs.get_mut(&tab.context) else { return watch };
        state.console.sealed = watch.since;
        if document.is_some() && std::mem::replace(&mut state.console.traced, document) != document {
            // Firefox 153 gives a rejected promise a stack only in a realm in which we have evaluated something.
            let nothing = json!({ "expression": "0", "target": { "context": tab.context }, "awaitPromise": false });
            tab.bidi.post("script.evaluate", nothing);
        }
        let (network, contexts) = (&mut state.network, [&tab.context]);
        if network.subscription.is_none() {
            network.lasting = tab.policy.settings.toolset >= Toolset::Network;
            let (types, size) = if network.lasting {
                (&["request", "response"][..], MAX_BODY)
            } else {
                (&["response"][..], MAX_ERROR_BODY)
            };
            let bodies = json!({ "dataTypes": types, "maxEncodedDataSize": size, "contexts": contexts });
            let events = json!({ "events": ["network"], "contexts": contexts });
            let hold = |method, params, undo| Some(Held::new(&tab.bidi, method, params, undo));
            network.collector = (network.collector.take())
                .or_else(|| hold("network.addDataCollector", bodies, "network.removeDataCollector"));
            network.subscription = hold("session.subscribe", events, "session.unsubscribe");
        }
        watch.made = network.subscription.iter().chain(&network.collector).map(|held| held.made.clone()).collect();
        watch
    }

    /// Resolves once the browser reports requests. If it will not, the watch sees none.
    pub async fn ready(&self) {
        self.tab.within(PATIENCE, join_all(self.made.clone())).await;
    }

    pub fn traffic(&self, state: &State) -> Traffic {
        let mut traffic = Traffic::default();
        let Some(tab) = state.tabs.get(&self.tab.context) else { return traffic };
        let mut logged = tab.console.entries.iter().rev().take_while(|entry| entry.at > self.since);
        traffic.trouble = logged.any(|entry| entry.level == Level::Error);
        for request in tab.network.requests.iter().rev().take_while(|request| request.at > self.since) {
            traffic.trouble |= request.failed();
            if request.navigates
                || !matches!(request.kind, "fetch" | "script" | "document")
                || tab.polls.contains(&fingerprint(request))
            {
                continue;
            }
            traffic.begun += 1;
            match request.ended.is_none() && tab.network.subscription.is_some() {
                true => traffic.pending.push(Pending {
                    began: request.began,
                    answered: request.response.is_some(),
                    recurring: tab.network.requests.iter().any(|earlier| self.is_renewed(earlier, request)),
                }),
                false => traffic.ended += 1,
            }
        }
        traffic
    }

    /// Notes the newest request as a poll if it is the last of a row to one endpoint, each sent when the one before had
    /// ended, with no input since `input`. A poll is not traffic, now or in later actions.
    pub fn spot_poll(&self, state: &mut State, input: Moment) {
        let Some(tab) = state.tabs.get_mut(&self.tab.context) else { return };
        let Some(newest) = tab.network.requests.back().filter(|newest| !tab.polls.contains(&fingerprint(newest)))
        else {
            return;
        };
        let recent = tab.network.requests.iter().rev().take_while(|request| request.at > input);
        let row: Vec<_> = recent.filter(|request| endpoint(request) == endpoint(newest)).take(POLL_ROW).collect();
        if row.len() == POLL_ROW && row.windows(2).all(|pair| pair[1].ended.is_some_and(|ended| ended < pair[0].at)) {
            let poll = fingerprint(newest);
            tab.polls.push(poll);
        }
    }

    fn is_renewed(&self, earlier: &Request, request: &Request) -> bool {
        let was_running = earlier.at <= self.since && earlier.ended.is_none_or(|ended| ended > self.since);
        was_running
            && earlier.method == request.method
            && earlier.url.split('?').next() == request.url.split('?').next()
    }
}

fn endpoint(request: &Request) -> (&str, Option<&str>, u64) {
    (&request.method, request.url.split('?').next(), request.body_size)
}

fn fingerprint(request: &Request) -> String {
    format!("{} {} {}", request.method, request.url, request.body_size)
}

/// Asks now for the `request` or `response` body. `None` if the browser did not keep it.
pub fn body(tab: &Tab, request: &Request, which: &str) -> impl Future<Output = Option<Bytes>> + use<> {
    #[derive(Deserialize)]
    struct Data {
        bytes: Bytes,
    }
    let data = tab.bidi.send::<Data>("network.getData", json!({ "request": request.id, "dataType": which }));
    let tab = tab.clone();
    async move { Some(tab.within(PATIENCE, data).await?.ok()?.bytes) }
}
