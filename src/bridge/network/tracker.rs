//! One request and its redirects, as a state machine: CDP's news in, BiDi's events out.
//!
//! Three processes tell of a request, each in its own order: the renderer of its progress, the network service of the
//! headers on the wire, and the browser of an interception. No event waits for the wire's headers, which may never
//! come. Each uses them if they are there.

use serde_json::{Value, json};

use super::wire::{self, Sizes};
use crate::cdp::Field;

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
    sizes: Sizes,
}

impl Hop {
    fn new(event: Value) -> Self {
        Self { event, announced: false, response: None, wired: false, cached: false, sizes: Sizes::default() }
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
    redirects: usize,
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
        self.hop.iter_mut().for_each(|hop| hop.sizes.content += length);
    }

    pub fn finish(&mut self, event: &Value) {
        let Some(hop) = &mut self.hop else { return };
        hop.sizes.received = event["encodedDataLength"].number() as u64;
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
            ("net::ERR_ABORTED", Some(response)) => bodiless(response),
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
        *self = Self { ended: true, effects, ..Self::new(&self.id) };
    }

    fn next_hop(&mut self, event: Value) {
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
            params["response"] = wire::response(response, received, hop.cached, hop.sizes);
        }
        let is_navigation = hop.event.get("type").unwrap_or(&hop.event["resourceType"]) == "Document";
        params["context"] = hop.event["frameId"].clone();
        params["navigation"] = is_navigation.then_some(self.id.as_str()).into();
        params["redirectCount"] = self.redirects.into();
        params["isBlocked"] = (params["isBlocked"] == true).into();
        self.effects.push(Effect::Emit(method, params));
    }
}
