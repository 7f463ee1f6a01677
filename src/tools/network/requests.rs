//! Listing, inspecting and awaiting requests.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shown::{self, Message, Summary, Timing};
use crate::error::{Code, Error, Result};
use crate::events::{Pattern, Request, State};
use crate::page::Tab;
use crate::text::{self, Render, Text};
use crate::tools::Call;
use crate::tools::listing::{self, Listing};

/// The requests of a tab that the agent may see, oldest first, and how many the log has dropped.
pub fn visible(tab: &Tab) -> (Vec<Request>, usize) {
    let state = tab.events.state();
    let Some(log) = state.tabs.get(&tab.context).map(|tab| &tab.network.requests) else { return (Vec::new(), 0) };
    (log.iter().filter(|request| request.is_allowed(&tab.policy)).cloned().collect(), log.dropped)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Selection {
    /// Part of the address, or a glob with *
    url_pattern: Option<String>,
    method: Option<String>,
}

impl Selection {
    /// Patterns meet the masked address, or a search would spell out a secret.
    pub fn takes(&self, tab: &Tab, request: &Request) -> bool {
        let pattern = Pattern::new(self.url_pattern.as_deref());
        self.method.as_ref().is_none_or(|method| method.trim().eq_ignore_ascii_case(&request.method))
            && pattern.matches(&request.url)
            && pattern.matches(&request.redact(&tab.policy, &request.url))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Document,
    Fetch,
    Xhr,
    Script,
    Style,
    Image,
    Font,
    Media,
    Other,
}

#[derive(Deserialize, JsonSchema)]
pub struct Filter {
    #[serde(flatten)]
    selection: Selection,
    /// 404; for list also 4xx, failed or pending
    status: Option<String>,
    #[serde(rename = "type")]
    #[schemars(with = "Option<Kind>")]
    kind: Option<String>,
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Requests {
    requests: Vec<Summary>,
    #[serde(flatten)]
    listing: Listing,
}

impl Render for Requests {
    fn render(&self, text: &mut Text) {
        text.say(self.listing.heading(self.requests.len(), "requests"));
        self.requests.iter().for_each(|request| text.quote(&request.line));
    }
}

pub async fn list(call: Call, tab: Tab, Filter { selection, status, kind, limit }: Filter) -> Result<Requests> {
    let status = status.unwrap_or_default().trim().to_lowercase();
    let digits = status.trim_end_matches('x');
    if !(matches!(digits, "" | "failed" | "pending") || (status.len() == 3 && digits.parse::<u16>().is_ok())) {
        return Err(Error::invalid("status", "404, 4xx, failed or pending"));
    }
    call.admit_tab(&tab).await?;
    let (requests, dropped) = visible(&tab);
    if requests.is_empty() {
        tab.notes.say("Requests are recorded from your first call in a tab; reload to see the page's own.");
    }
    let kind = kind.map(|kind| kind.replace("xhr", "fetch"));
    let wanted = |request: &&Request| {
        let has_status = match digits {
            "" => true,
            "failed" => request.failed(),
            "pending" => request.ended.is_none(),
            digits => request.status().is_some_and(|status| status.to_string().starts_with(digits)),
        };
        has_status && kind.as_ref().is_none_or(|kind| kind == request.kind) && selection.takes(&tab, request)
    };
    let summaries = requests.iter().rev().filter(wanted).map(|request| Summary::of(&tab, request)).collect();
    let (requests, listing) = listing::newest(&tab, summaries, limit, dropped, |it: &Summary| it.line.clone());
    Ok(Requests { requests, listing })
}

#[derive(Deserialize, JsonSchema)]
pub struct Named {
    /// Such as r7
    id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Detail {
    #[serde(flatten)]
    summary: Summary,
    timing: Timing,
    request: Message,
    #[serde(skip_serializing_if = "Option::is_none")]
    response: Option<Message>,
}

impl Render for Detail {
    fn render(&self, text: &mut Text) {
        let Timing { dns, connect, wait, receive } = self.timing;
        text.quote(format!("{}\n{}", self.summary.line, self.summary.url));
        text.quote(format!("ms: dns {dns}, connect {connect}, wait {wait}, receive {receive}"));
        let mut messages = vec![(">", &self.request)];
        messages.extend(self.response.iter().map(|response| ("<", response)));
        for (mark, message) in &messages {
            message
                .headers
                .iter()
                .for_each(|it| text.quote(format!("{mark} {}: {}", it.name, text::line(&it.value, 1000))));
        }
        // The shorter body first, so that a cut reply still has it.
        messages.sort_by_key(|(_, message)| message.body.as_ref().map(String::len));
        for (mark, message) in messages {
            let name = if mark == ">" { "request" } else { "response" };
            message.omitted.iter().for_each(|why| text.quote(format!("{name} body: ({why})")));
            message.body.iter().for_each(|body| text.quote(format!("{name} body: {body}")));
        }
    }
}

/// An id is never used twice, so it needs no tab.
pub async fn detail(call: Call, Named { id }: Named) -> Result<Detail> {
    let connection = call.browser().await?;
    let number = id.trim().trim_start_matches(['r', 'R']).parse().ok();
    let found = connection.events.state().tabs.iter().find_map(|(context, tab)| {
        Some((context.clone(), tab.network.requests.iter().find(|request| Some(request.number) == number)?.clone()))
    });
    let (context, request) = found.filter(|it| it.1.is_allowed(&call.policy(&connection))).ok_or_else(|| {
        Code::InvalidArgument.because(format!("No request {:?} is kept.", text::line(&id, 20))).fix("See network.list.")
    })?;
    let tab = call.enter(&connection, context).await?;
    let (sent, response) = shown::messages(&tab, &request, true).await;
    Ok(Detail { summary: Summary::of(&tab, &request), timing: Timing::of(&request), request: sent, response })
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Until {
    Request,
    #[default]
    Response,
}

#[derive(Deserialize, JsonSchema)]
pub struct Awaited {
    #[serde(flatten)]
    selection: Selection,
    #[serde(default)]
    until: Until,
    /// ms
    timeout: Option<u64>,
}

impl Render for Summary {
    fn render(&self, text: &mut Text) {
        text.quote(&self.line);
    }
}

pub async fn wait(call: Call, tab: Tab, Awaited { selection, until, timeout }: Awaited) -> Result<Summary> {
    call.admit_tab(&tab).await?;
    let found = |state: &mut State| {
        let obstacle = tab.obstacle(state);
        let request = state.tabs.get_mut(&tab.context).and_then(|state| {
            let acted = state.network.acted;
            let request = state.network.requests.iter_mut().find(|request| {
                let happened = match until {
                    Until::Request => Some(request.at),
                    Until::Response => request.ended,
                };
                let unused = happened > Some(acted) && !request.awaited[until as usize];
                unused && selection.takes(&tab, request) && request.is_allowed(&tab.policy)
            })?;
            request.awaited[until as usize] = true;
            Some(request.clone())
        });
        request.map(Ok).or(obstacle.map(Err))
    };
    let patience = timeout.filter(|&ms| ms > 0).map_or(call.settings.timeout, Duration::from_millis);
    let request =
        tab.within(patience.min(call.settings.timeout), tab.events.until(found)).await.ok_or_else(|| {
            Code::Timeout
                .because("No such request or response came in time, apart from any before your last action or wait.")
                .fix("See network.list.")
        })??;
    Ok(Summary::of(&tab, &request))
}
