//! BiDi's `network` module. CDP's Network domain is on only in tabs where something here needs it.

pub mod bodies;
pub mod intercept;
mod tracker;
pub mod wire;

use std::collections::{HashMap, VecDeque};

use serde_json::{Value, json};

use self::bodies::Collector;
use self::intercept::{Intercept, Pause, Phase};
use self::tracker::{
    AUTH_REQUIRED, BEFORE_REQUEST, Effect, FETCH_ERROR, RESPONSE_COMPLETED, RESPONSE_STARTED, Tracker,
};
use super::now;
use super::state::{State, context};
use super::switches::Switch;
use crate::bidi::ContextId;
use crate::cdp::{ABORTED, Field, SessionId};

/// How many requests are remembered, finished or not. The oldest makes way.
const REMEMBERED: usize = 20_000;

struct Request {
    tracker: Tracker,
    /// The session that last told of it, and so has its body. A frame's document starts in the parent's.
    session: SessionId,
    /// The session that first told of it, and so has what it posted.
    first_session: SessionId,
    /// Its latest id in CDP's Fetch domain.
    fetch_id: Option<String>,
    pause: Option<Pause>,
}

#[derive(Default)]
pub struct Network {
    requests: HashMap<String, Request>,
    order: VecDeque<String>,
    /// The frame and loader of each request that is under way.
    in_flight: HashMap<String, (ContextId, String)>,
    intercepts: Vec<Intercept>,
    collectors: Vec<Collector>,
}

impl Network {
    /// With its Network domain off, a session will not say how its requests end.
    pub fn lose_sight_of(&mut self, session: &SessionId) {
        self.in_flight.retain(|id, _| self.requests.get(id).is_some_and(|request| request.session != *session));
    }

    fn request(&mut self, session: &SessionId, id: &str) -> &mut Request {
        if !self.requests.contains_key(id) {
            self.order.push_back(id.into());
        }
        if self.order.len() > REMEMBERED
            && let Some(oldest) = self.order.pop_front()
        {
            self.requests.remove(&oldest);
            self.in_flight.remove(&oldest);
        }
        self.requests.entry(id.into()).or_insert_with(|| Request {
            tracker: Tracker::new(id),
            session: session.clone(),
            first_session: session.clone(),
            fetch_id: None,
            pause: None,
        })
    }
}

impl State {
    pub fn network_switches(&self, tab: &ContextId) -> Vec<Switch> {
        let events = [BEFORE_REQUEST, AUTH_REQUIRED, RESPONSE_STARTED, RESPONSE_COMPLETED, FETCH_ERROR];
        let interception = self.interception(tab);
        // A hit in the renderer's cache would slip past an intercept.
        let uncached = self.overridden(tab, "cacheBehavior").is_some_and(|behavior| behavior == "bypass")
            || self.intercepts_requests(tab);
        let conditions = |offline: bool| json!({ "offline": offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1 });
        let cache = |disabled: bool| json!({ "cacheDisabled": disabled });
        let offline = self.overridden(tab, "networkConditions").is_some();
        // A request that a service worker takes is never paused, and goes out though the tab is offline.
        let workerless = offline || self.intercepts_requests(tab) || self.may_repost(tab);
        let bypass = |bypass: bool| json!({ "bypass": bypass });
        let needs = [
            uncached.then(|| Switch::new("Network.setCacheDisabled", cache(true), cache(false))),
            offline.then(|| Switch::new("Network.emulateNetworkConditions", conditions(true), conditions(false))),
            interception,
            workerless.then(|| Switch::new("Network.setBypassServiceWorker", bypass(true), bypass(false))),
        ];
        let mut switches: Vec<_> = needs.into_iter().flatten().collect();
        if !switches.is_empty() || events.iter().any(|event| self.hears(tab, event)) {
            switches.insert(0, Switch::pair("Network.enable", self.body_buffers(tab), "Network.disable"));
        }
        switches
    }

    /// Tells a request's tracker something, and carries out what follows.
    fn follow(&mut self, session: &SessionId, id: &str, news: impl FnOnce(&mut Tracker)) {
        let request = self.network.request(session, id);
        news(&mut request.tracker);
        let effects = request.tracker.take_effects();
        match request.tracker.in_flight().map(|event| (context(&event["frameId"]), event["loaderId"].text().into())) {
            Some(owner) => self.network.in_flight.insert(id.into(), owner),
            None => self.network.in_flight.remove(id),
        };
        for effect in effects {
            match effect {
                Effect::Emit(method, mut params) => {
                    let frame = context(&params["context"]);
                    if params["request"]["destination"] == "document" && !self.tabs.contains_key(&frame) {
                        params["request"]["destination"] = "iframe".into();
                    }
                    params["timestamp"] = now().into();
                    self.emit(&frame, method, params);
                }
                Effect::Resume(fetch_id) => {
                    self.network.request(session, id).pause = None;
                    self.cdp.post(session, "Fetch.continueRequest", &json!({ "requestId": fetch_id }));
                }
            }
        }
    }

    /// Fails the requests whose frame and loader are `over`. CDP says no more of a document's once it has gone.
    pub fn abort_requests(&mut self, over: impl Fn(&ContextId, &str) -> bool) {
        let doomed = self.network.in_flight.iter().filter(|(_, (frame, loader))| over(frame, loader));
        for id in doomed.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            self.follow(&SessionId::default(), &id, |tracker| tracker.fail(ABORTED, None));
        }
    }

    pub fn on_request(&mut self, session: &SessionId, event: Value) {
        // A worker's script has no loader, and finishes in the worker's own session.
        if event["loaderId"].text().is_empty() {
            return;
        }
        let will_pause = !self.intercepts_for(Phase::BeforeRequestSent, &event).is_empty();
        let id = event["requestId"].text().to_owned();
        self.follow(session, &id, |tracker| tracker.will_be_sent(event, will_pause));
    }

    pub fn on_request_headers(&mut self, session: &SessionId, event: Value) {
        let id = event["requestId"].text().to_owned();
        self.follow(session, &id, |tracker| tracker.sent_headers(event));
    }

    pub fn on_response_headers(&mut self, session: &SessionId, event: Value) {
        let id = event["requestId"].text().to_owned();
        self.follow(session, &id, |tracker| tracker.received_headers(event));
    }

    pub fn on_cache_hit(&mut self, session: &SessionId, event: Value) {
        self.follow(session, event["requestId"].text(), Tracker::served_from_cache);
    }

    pub fn on_response(&mut self, session: &SessionId, mut event: Value) {
        let (response, wired) = (event["response"].take(), event["hasExtraInfo"] == true);
        self.follow(session, event["requestId"].text(), |tracker| tracker.respond(response, wired));
        self.end_if_unread(session, &event);
    }

    pub fn on_data(&mut self, session: &SessionId, event: Value) {
        if let Some(request) = self.network.requests.get_mut(event["requestId"].text()) {
            request.tracker.data(event["dataLength"].number() as u64);
        }
        self.end_if_unread(session, &event);
    }

    pub fn on_request_finished(&mut self, session: &SessionId, event: Value) {
        self.network.request(session, event["requestId"].text()).session = session.clone();
        self.follow(session, event["requestId"].text(), |tracker| tracker.finish(&event));
    }

    pub fn on_request_failed(&mut self, session: &SessionId, event: Value) {
        let error = match (event["errorText"].text(), event["corsErrorStatus"]["corsError"].as_str()) {
            (text, Some(cors)) => format!("{text} (CORS: {cors})"),
            ("", None) => format!("blocked: {}", event["blockedReason"].text()),
            (text, None) => text.to_owned(),
        };
        self.follow(session, event["requestId"].text(), |tracker| tracker.fail(&error, event["timestamp"].as_f64()));
    }
}
