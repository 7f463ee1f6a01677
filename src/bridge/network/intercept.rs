//! Holding requests, and the commands that answer them.
//!
//! An intercept takes every request of its tabs, in its phase. CDP's pauses in the other phase go on at once.

use serde::Deserialize;
use serde_json::{Value, json};

use super::tracker::{AUTH_REQUIRED, BEFORE_REQUEST};
use super::wire::Bytes;
use crate::bidi::ContextId;
use crate::bridge::session::Scope;
use crate::bridge::state::{State, context};
use crate::bridge::switches::Switch;
use crate::bridge::{Bridge, Failure, Result};
use crate::cdp::{Field, SessionId};

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Phase {
    BeforeRequestSent,
    AuthRequired,
}

#[derive(Deserialize)]
pub struct Intercept {
    #[serde(skip)]
    id: String,
    phases: Vec<Phase>,
    #[serde(flatten)]
    scope: Scope,
}

/// A request that the browser holds.
pub struct Pause {
    session: SessionId,
    fetch_id: String,
    phase: Phase,
}

impl State {
    fn intercepts_in(&self, tab: &ContextId, phase: Phase) -> impl Iterator<Item = &Intercept> {
        let intercepts = self.network.intercepts.iter();
        intercepts.filter(move |intercept| intercept.phases.contains(&phase) && intercept.scope.covers(tab))
    }

    pub fn intercepts_requests(&self, tab: &ContextId) -> bool {
        self.intercepts_in(tab, Phase::BeforeRequestSent).next().is_some()
    }

    pub fn interception(&self, tab: &ContextId) -> Option<Switch> {
        let auth = self.intercepts_in(tab, Phase::AuthRequired).next().is_some();
        let params = json!({ "handleAuthRequests": auth });
        (auth || self.intercepts_requests(tab)).then(|| Switch::pair("Fetch.enable", params, "Fetch.disable"))
    }

    /// The intercepts that block the request in a CDP event. None does unless somebody would hear of it.
    pub fn intercepts_for(&self, phase: Phase, event: &Value) -> Vec<String> {
        let announcement = if phase == Phase::AuthRequired { AUTH_REQUIRED } else { BEFORE_REQUEST };
        let frame = self.frames.get(&context(&event["frameId"])).filter(|frame| self.hears(&frame.tab, announcement));
        let intercepts = frame.into_iter().flat_map(|frame| self.intercepts_in(&frame.tab, phase));
        intercepts.map(|intercept| intercept.id.clone()).collect()
    }

    pub fn on_request_paused(&mut self, session: &SessionId, event: Value) {
        if self.refuse_repost(session, &event) {
            return;
        }
        let fetch_id = event["requestId"].text().to_owned();
        let id = event["networkId"].as_str().unwrap_or(&fetch_id).to_owned();
        self.network.request(session, &id).fetch_id = Some(fetch_id.clone());
        let intercepts = self.intercepts_for(Phase::BeforeRequestSent, &event);
        if intercepts.is_empty() {
            return self.cdp.post(session, "Fetch.continueRequest", &json!({ "requestId": fetch_id }));
        }
        let pause = Pause { session: session.clone(), fetch_id, phase: Phase::BeforeRequestSent };
        self.network.request(session, &id).pause = Some(pause);
        self.follow(session, &id, |tracker| tracker.paused(event, intercepts));
    }

    pub fn on_auth_required(&mut self, session: &SessionId, event: Value) {
        let fetch_id = event["requestId"].text().to_owned();
        let intercepts = self.intercepts_for(Phase::AuthRequired, &event);
        if intercepts.is_empty() {
            let params = json!({ "requestId": fetch_id, "authChallengeResponse": { "response": "Default" } });
            return self.cdp.post(session, "Fetch.continueWithAuth", &params);
        }
        // This event has only the Fetch id, which the request's earlier pause had too.
        let known = self.network.requests.iter().find(|(_, request)| request.fetch_id.as_ref() == Some(&fetch_id));
        let id = known.map_or(&fetch_id, |(id, _)| id).clone();
        let pause = Pause { session: session.clone(), fetch_id, phase: Phase::AuthRequired };
        self.network.request(session, &id).pause = Some(pause);
        self.follow(session, &id, |tracker| tracker.challenged(event, &intercepts));
    }
}

pub async fn add(bridge: &Bridge, intercept: Intercept) -> Result<Value> {
    let scope = intercept.scope.enter(bridge).await?;
    let id = bridge.lock().new_id("intercept");
    bridge.lock().network.intercepts.push(Intercept { id: id.clone(), scope: scope.clone(), ..intercept });
    bridge.apply(&scope).await?;
    Ok(json!({ "intercept": id }))
}

#[derive(Deserialize)]
pub struct Remove {
    intercept: String,
}

pub async fn remove(bridge: &Bridge, Remove { intercept: id }: Remove) -> Result<Value> {
    let removed = bridge.lock().network.intercepts.extract_if(.., |intercept| intercept.id == id).next();
    let removed = removed.ok_or_else(|| Failure::new("no such intercept", format!("No intercept has the id {id}")))?;
    bridge.apply(&removed.scope).await?;
    Ok(json!({}))
}

/// Answers a request that is held in `phase`. It stays held if the browser refuses the answer.
async fn answer(bridge: &Bridge, id: &str, phase: Phase, method: &str, mut params: Value) -> Result<Value> {
    let pause = bridge
        .lock()
        .network
        .requests
        .get_mut(id)
        .and_then(|request| request.pause.take_if(|pause| pause.phase == phase));
    let pause =
        pause.ok_or_else(|| Failure::new("no such request", format!("No request {id} is blocked in that phase")))?;
    params["requestId"] = pause.fetch_id.as_str().into();
    let answered = bridge.call(&pause.session, method, params).await;
    if answered.is_err()
        && let Some(request) = bridge.lock().network.requests.get_mut(id)
    {
        request.pause.get_or_insert(pause);
    }
    answered
}

#[derive(Deserialize)]
struct Header {
    name: String,
    value: Bytes,
}

/// The parameters of a command that takes only a request.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Held {
    request: String,
}

pub async fn proceed(bridge: &Bridge, Held { request }: Held) -> Result<Value> {
    answer(bridge, &request, Phase::BeforeRequestSent, "Fetch.continueRequest", json!({})).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Respond {
    request: String,
    status_code: u16,
    headers: Vec<Header>,
    body: Bytes,
}

pub async fn respond(bridge: &Bridge, Respond { request, status_code, headers, body }: Respond) -> Result<Value> {
    let entry = |Header { name, value }| Ok(json!({ "name": name, "value": value.text()? }));
    let params = json!({
        "responseCode": status_code,
        // Chromium refuses a status that it has no phrase for.
        "responsePhrase": if status_code == 200 { "OK" } else { " " },
        "responseHeaders": headers.into_iter().map(entry).collect::<Result<Value>>()?,
        "body": body.base64(),
    });
    answer(bridge, &request, Phase::BeforeRequestSent, "Fetch.fulfillRequest", params).await
}

pub async fn fail(bridge: &Bridge, Held { request }: Held) -> Result<Value> {
    answer(bridge, &request, Phase::BeforeRequestSent, "Fetch.failRequest", json!({ "errorReason": "Failed" })).await
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "camelCase")]
enum Reply {
    Default,
    Cancel,
    ProvideCredentials { credentials: Value },
}

#[derive(Deserialize)]
pub struct Authenticate {
    request: String,
    #[serde(flatten)]
    action: Reply,
}

pub async fn authenticate(bridge: &Bridge, Authenticate { request, action }: Authenticate) -> Result<Value> {
    let response = match action {
        Reply::Default => json!({ "response": "Default" }),
        Reply::Cancel => json!({ "response": "CancelAuth" }),
        Reply::ProvideCredentials { credentials } => json!({
            "response": "ProvideCredentials", "username": credentials["username"], "password": credentials["password"],
        }),
    };
    let params = json!({ "authChallengeResponse": response });
    answer(bridge, &request, Phase::AuthRequired, "Fetch.continueWithAuth", params).await
}
