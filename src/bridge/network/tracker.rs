//! One request and its redirects, as a state machine: CDP's news in, BiDi's events out.
//!
//! Three processes tell of a request, each in its own order: the renderer of its progress, the network service of the
//! headers on the wire, and the browser of an interception. No event waits for the wire's headers, which may never
//! come. Each uses them if they are there.

use serde_json::{Value, json};

use super::wire::{self, Sizes};
use crate::cdp::{ABORTED, Field};

pub const BEFORE_REQUEST: &str = "network.beforeRequestSent";
pub const AUTH_REQUIRED: &str = "network.authRequired";
pub const RESPONSE_STARTED: &str = "network.responseStarted";
pub const RESPONSE_COMPLETED: &str = "network.responseCompleted";
pub const FETCH_ERROR: &str = "network.fetchError";

#[derive(Debug)]
pub enum Effect {
    /// An event's method and parameters.
    Emit(&'static str, Value),
    /// Let the paused request with this Fetch id go on, as BiDi has already been told that it was not blocked.
    Resume(String),
}

/// The request to one address.
struct Hop {
    /// `Network.requestWillBeSent`, or until that comes `Fetch.requestPaused`.
    event: Value,
    announced: bool,
    response: Option<Value>,
    /// It used the network, so it has headers from the wire.
    wired: bool,
    cached: bool,
    /// Bytes on the wire, once it has finished.
    received: u64,
}

impl Hop {
    fn new(event: Value) -> Self {
        Self { event, announced: false, response: None, wired: false, cached: false, received: 0 }
    }

    fn is_confirmed(&self) -> bool {
        self.event.get("loaderId").is_some()
    }
}

#[derive(Default)]
pub struct Tracker {
    id: String,
    hop: Option<Hop>,
    ended: bool,
    /// It ended before its page had read the body.
    pub unread: bool,
    redirects: usize,
    body_size: u64,
    /// The parts of what it posted, once a redirect has made Chromium forget them.
    pub posted: Option<Value>,
    /// The wire's headers for each hop that used the network, and how many such hops are over.
    sent: Vec<Value>,
    received: Vec<Value>,
    wired_hops: usize,
    /// The intercepts that hold a redirect which the renderer has not told of yet.
    early_pause: Option<Vec<String>>,
    effects: Vec<Effect>,
}

impl Tracker {
    pub fn new(id: &str) -> Self {
        Self { id: id.into(), ..Self::default() }
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    /// The CDP event that told of the request, while it is under way.
    pub fn in_flight(&self) -> Option<&Value> {
        self.hop.as_ref().map(|hop| &hop.event)
    }

    /// How much of the last response's body has come, decoded.
    pub fn body_size(&self) -> u64 {
        self.body_size
    }

    /// Whether it may never be said to end: Chromium 156 leaves a `no-store` fetch open until the page reads its body.
    pub fn may_go_unread(&self) -> bool {
        self.in_flight().is_some_and(|event| event["type"] == "Fetch")
            && self.header("cache-control").is_some_and(|value| value.to_lowercase().contains("no-store"))
    }

    /// Whether as much of the body has come as the response announced.
    pub fn is_whole(&self) -> bool {
        self.header("content-encoding").is_none()
            && self.header("content-length").is_some_and(|length| length.parse() == Ok(self.body_size))
    }

    fn header(&self, name: &str) -> Option<&str> {
        let headers = self.hop.as_ref()?.response.as_ref()?["headers"].as_object()?;
        headers.iter().find(|header| header.0.eq_ignore_ascii_case(name))?.1.as_str()
    }

    /// With `will_pause`, an intercept matches, and the request is announced once it is blocked.
    pub fn will_be_sent(&mut self, mut event: Value, will_pause: bool) {
        if self.ended {
            return;
        }
        let redirect = event.as_object_mut().and_then(|event| event.remove("redirectResponse"));
        match (&mut self.hop, redirect) {
            (Some(_), Some(response)) => {
                self.respond(response, event["redirectHasExtraInfo"] == true);
                self.emit(RESPONSE_COMPLETED, event["timestamp"].as_f64(), json!({}));
                self.next_hop(event);
            }
            (Some(hop), None) => hop.event = event,
            (None, _) => self.hop = Some(Hop::new(event)),
        }
        match self.early_pause.take() {
            Some(intercepts) => self.announce(&intercepts),
            None if will_pause => {}
            None => self.announce(&[]),
        }
    }

    /// The browser holds the request, for these intercepts.
    pub fn paused(&mut self, event: Value, intercepts: Vec<String>) {
        let address = |event: &Value| event["request"]["url"].clone();
        let redirected = event.get("redirectedRequestId").is_some();
        match &self.hop {
            None if !self.ended => self.hop = Some(Hop::new(event)),
            Some(hop) if !hop.announced && address(&hop.event) == address(&event) => {}
            // A worker's requests are paused here, but reported in a session that we do not have.
            Some(hop) if redirected && !hop.is_confirmed() && event.get("networkId").is_none() => self.next_hop(event),
            Some(_) if redirected => return self.early_pause = Some(intercepts),
            _ => return self.effects.push(Effect::Resume(event["requestId"].text().into())),
        }
        self.announce(&intercepts);
    }

    /// The server asks for credentials, and the browser holds the request for these intercepts.
    pub fn challenged(&mut self, event: Value, intercepts: &[String]) {
        let challenge = &event["authChallenge"];
        let status = if challenge["source"] == "Proxy" { 407 } else { 401 };
        let response = json!({ "url": event["request"]["url"], "status": status });
        let mut response = wire::response(&response, None, false, Sizes::default());
        response["authChallenges"] = json!([{ "scheme": challenge["scheme"], "realm": challenge["realm"] }]);
        self.hop.get_or_insert_with(|| Hop::new(event));
        self.announce(&[]);
        self.emit(AUTH_REQUIRED, None, json!({ "response": response, "isBlocked": true, "intercepts": intercepts }));
    }

    pub fn sent_headers(&mut self, event: Value) {
        self.sent.extend((!self.ended).then_some(event));
    }

    pub fn received_headers(&mut self, event: Value) {
        self.received.extend((!self.ended).then_some(event));
    }

    pub fn served_from_cache(&mut self) {
        self.hop.iter_mut().for_each(|hop| hop.cached = true);
    }

    pub fn respond(&mut self, response: Value, wired: bool) {
        self.announce(&[]);
        let Some(hop) = self.hop.as_mut().filter(|hop| hop.response.is_none()) else { return };
        (hop.response, hop.wired) = (Some(response), wired);
        self.emit(RESPONSE_STARTED, None, json!({}));
    }

    pub fn data(&mut self, length: u64) {
        self.body_size += if self.ended { 0 } else { length };
    }

    /// The whole body has come, though the page has not taken it.
    pub fn finish_unread(&mut self, size: u64, at: Option<f64>) {
        if self.may_go_unread() {
            self.body_size = self.body_size.max(size);
            self.end(RESPONSE_COMPLETED, at, json!({}));
            self.unread = true;
        }
    }

    pub fn finish(&mut self, event: &Value) {
        let Some(hop) = &mut self.hop else { return };
        hop.received = event["encodedDataLength"].number() as u64;
        if hop.response.is_none() {
            return self.fail("net::ERR_EMPTY_RESPONSE", None);
        }
        self.end(RESPONSE_COMPLETED, event["timestamp"].as_f64(), json!({}));
    }

    pub fn fail(&mut self, error: &str, at: Option<f64>) {
        self.announce(&[]);
        let Some(hop) = &self.hop else { return };
        // Chromium cancels the loading of a response that has no body, or that is not for the page to show.
        let bodiless = |response: &Value| {
            matches!(response["status"].as_u64(), Some(204 | 205))
                || hop.event["request"]["method"] == "HEAD"
                || hop.event["type"] == "Document"
        };
        let complete = match (error, &hop.response) {
            (ABORTED, Some(response)) => bodiless(response) || self.is_whole(),
            (error, response) => error == "net::ERR_HTTP_RESPONSE_CODE_FAILURE" && response.is_some(),
        };
        if complete {
            self.end(RESPONSE_COMPLETED, at, json!({}));
        } else {
            self.end(FETCH_ERROR, at, json!({ "errorText": error }));
        }
    }

    fn end(&mut self, method: &'static str, at: Option<f64>, params: Value) {
        self.emit(method, at, params);
        let effects = self.take_effects();
        *self =
            Self { ended: true, effects, body_size: self.body_size, posted: self.posted.take(), ..Self::new(&self.id) };
    }

    fn next_hop(&mut self, event: Value) {
        self.posted = self.posted.take().or_else(|| self.in_flight()?["request"].get("postDataEntries").cloned());
        self.wired_hops += usize::from(self.hop.replace(Hop::new(event)).is_some_and(|hop| hop.wired));
        self.redirects += 1;
    }

    fn announce(&mut self, intercepts: &[String]) {
        let Some(hop) = self.hop.as_mut().filter(|hop| !hop.announced) else { return };
        hop.announced = true;
        let blocked =
            if intercepts.is_empty() { json!({}) } else { json!({ "isBlocked": true, "intercepts": intercepts }) };
        self.emit(BEFORE_REQUEST, None, blocked);
    }

    /// Completes `params` with what every network event has.
    fn emit(&mut self, method: &'static str, end: Option<f64>, mut params: Value) {
        let Some(hop) = &self.hop else { return };
        // Credentials make a hop go out again, and then its last headers count.
        let index = |wire: &[Value]| {
            let asked_again = |headers: &&Value| matches!(headers["statusCode"].as_u64(), Some(401 | 407));
            let retries = self.received.iter().skip(self.wired_hops).take_while(asked_again).count();
            (self.wired_hops + retries).min(wire.len().saturating_sub(1)).max(self.wired_hops)
        };
        let wired = hop.wired && !hop.cached;
        let sent = self.sent.get(index(&self.sent)).filter(|_| wired || (method == FETCH_ERROR && !hop.cached));
        let timings = wire::timings(&hop.event, hop.response.as_ref(), end);
        params["request"] = wire::request(&self.id, &hop.event, sent, timings);
        if let Some(response) =
            hop.response.as_ref().filter(|_| matches!(method, RESPONSE_STARTED | RESPONSE_COMPLETED))
        {
            let received = self.received.get(index(&self.received)).filter(|_| wired);
            params["response"] = wire::response(
                response,
                received,
                hop.cached,
                Sizes { received: hop.received, content: self.body_size },
            );
        }
        let is_navigation = hop.event.get("type").unwrap_or(&hop.event["resourceType"]) == "Document";
        params["context"] = hop.event["frameId"].clone();
        params["navigation"] = is_navigation.then_some(self.id.as_str()).into();
        params["redirectCount"] = self.redirects.into();
        params["isBlocked"] = (params["isBlocked"] == true).into();
        self.effects.push(Effect::Emit(method, params));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::bridge::interleave;

    #[derive(Clone, Copy, Debug)]
    enum News {
        Send(usize),
        Respond,
        End,
        SentHeaders(usize),
        ReceivedHeaders(usize),
        Pause(usize),
    }

    /// `wired` says of each hop whether it used the network, and `news` is all that CDP tells.
    fn events(wired: &[bool], succeeds: bool, intercepted: bool, news: &[News]) -> Vec<(&'static str, Value)> {
        let last = wired.len() - 1;
        let response =
            |hop: usize| json!({ "status": if hop == last { 200 } else { 302 }, "headers": { "hop": "plain" } });
        let on_the_wire =
            |hop: usize| json!({ "statusCode": response(hop)["status"], "headers": { "hop": hop.to_string() } });
        let request = |hop: usize| json!({ "url": hop.to_string(), "headers": { "hop": "plain" } });
        let mut tracker = Tracker::new("id");
        for &news in news {
            match news {
                News::Send(hop) => {
                    let mut event = json!({ "loaderId": "loader", "request": request(hop) });
                    if hop > 0 {
                        event["redirectResponse"] = response(hop - 1);
                        event["redirectHasExtraInfo"] = wired[hop - 1].into();
                    }
                    tracker.will_be_sent(event, intercepted);
                }
                News::Respond => tracker.respond(response(last), wired[last]),
                News::End if succeeds => tracker.finish(&json!({})),
                News::End => tracker.fail("net::ERR_FAILED", None),
                News::SentHeaders(hop) => tracker.sent_headers(on_the_wire(hop)),
                News::ReceivedHeaders(hop) => tracker.received_headers(on_the_wire(hop)),
                News::Pause(hop) => {
                    let previous = (hop > 0).then_some("previous");
                    let event = json!({ "networkId": "id", "request": request(hop), "redirectedRequestId": previous });
                    tracker.paused(crate::cdp::compact(event), vec!["intercept".into()]);
                }
            }
        }
        assert!(tracker.in_flight().is_none());
        let event = |effect| match effect {
            Effect::Emit(method, params) => (method, params),
            Effect::Resume(_) => panic!("a request slipped past its intercept"),
        };
        tracker.take_effects().into_iter().map(event).collect()
    }

    fn story(events: &[(&'static str, Value)]) -> Vec<(&'static str, String, usize)> {
        let line = |(method, params): &(_, Value)| {
            (*method, params["request"]["url"].text().to_owned(), params["redirectCount"].number() as usize)
        };
        events.iter().map(line).collect()
    }

    fn expected(hops: usize, succeeds: bool) -> Vec<(&'static str, String, usize)> {
        let end = |hop| if succeeds || hop + 1 < hops { RESPONSE_COMPLETED } else { FETCH_ERROR };
        let lines =
            |hop: usize| [BEFORE_REQUEST, RESPONSE_STARTED, end(hop)].map(|method| (method, hop.to_string(), hop));
        (0..hops).flat_map(lines).collect()
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn each_hop_gets_its_own_wire_headers_once_they_have_come(
            wired in prop::collection::vec(any::<bool>(), 1..5),
            succeeds: bool,
            turns in prop::collection::vec(0..3_usize, 20),
        ) {
            let hops = 0..wired.len();
            let renderer = hops.clone().map(News::Send).chain([News::Respond, News::End]).collect();
            let wire = |news: fn(usize) -> News| hops.clone().filter(|&hop| wired[hop]).map(news).collect();
            let news = interleave(vec![renderer, wire(News::SentHeaders), wire(News::ReceivedHeaders)], &turns);
            let events = events(&wired, succeeds, false, &news);
            prop_assert_eq!(story(&events), expected(wired.len(), succeeds));

            for (hop, (_, params)) in events.iter().filter(|(method, _)| *method == RESPONSE_COMPLETED).enumerate() {
                let over = |news: &News| matches!(news, News::End) || matches!(news, News::Send(next) if *next == hop + 1);
                let before: Vec<_> = news.iter().take_while(|news| !over(news)).collect();
                let sent = before.iter().any(|news| matches!(news, News::SentHeaders(of) if *of == hop));
                let received = before.iter().any(|news| matches!(news, News::ReceivedHeaders(of) if *of == hop));
                for (part, came) in [("request", sent), ("response", received)] {
                    let wanted = if came { hop.to_string() } else { "plain".into() };
                    prop_assert_eq!(params[part]["headers"][0]["value"]["value"].text(), wanted);
                }
            }
        }

        #[test]
        fn each_hop_is_announced_as_blocked_whichever_process_speaks_first(
            pause_first in prop::collection::vec(any::<bool>(), 1..5),
        ) {
            let pair = |(hop, &first): (usize, &bool)| {
                if first { [News::Pause(hop), News::Send(hop)] } else { [News::Send(hop), News::Pause(hop)] }
            };
            let news: Vec<_> = pause_first.iter().enumerate().flat_map(pair).chain([News::Respond, News::End]).collect();
            let events = events(&vec![false; pause_first.len()], true, true, &news);
            prop_assert_eq!(story(&events), expected(pause_first.len(), true));
            prop_assert!(events.iter().all(|(method, params)| params["isBlocked"] == (*method == BEFORE_REQUEST)));
        }
    }
}
