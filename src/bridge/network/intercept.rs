//! Holding requests, and the commands that answer them.
//!
//! CDP pauses every request of a tab that has an intercept. Those that none matches go on at once.

use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::tracker::{AUTH_REQUIRED, BEFORE_REQUEST};
use super::wire::Bytes;
use crate::bidi::ContextId;
use crate::bridge::session::Scope;
use crate::bridge::state::{State, context};
use crate::bridge::switches::Switch;
use crate::bridge::{Bridge, Failure, Result};
use crate::cdp::{Field, SessionId, compact};

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Phase {
    BeforeRequestSent,
    ResponseStarted,
    AuthRequired,
}

/// An address to equal, or the parts of one.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
enum Pattern {
    String {
        pattern: Url,
    },
    #[serde(rename = "pattern")]
    Parts {
        protocol: Option<String>,
        hostname: Option<String>,
        port: Option<String>,
        pathname: Option<String>,
        search: Option<String>,
    },
}

impl Pattern {
    fn matches(&self, url: &Url) -> bool {
        match self {
            Self::String { pattern } => pattern[..url::Position::AfterQuery] == url[..url::Position::AfterQuery],
            Self::Parts { protocol, hostname, port, pathname, search } => {
                let is = |wanted: &Option<String>, same: &dyn Fn(&str) -> bool| wanted.as_deref().is_none_or(same);
                is(protocol, &|scheme| scheme.trim_end_matches(':').eq_ignore_ascii_case(url.scheme()))
                    && is(hostname, &|host| host.eq_ignore_ascii_case(url.host_str().unwrap_or_default()))
                    && is(port, &|port| port.parse().ok() == url.port_or_known_default())
                    && is(pathname, &|path| path.trim_start_matches('/') == url.path().trim_start_matches('/'))
                    && is(search, &|query| query.trim_start_matches('?') == url.query().unwrap_or_default())
            }
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Intercept {
    #[serde(skip)]
    id: String,
    phases: Vec<Phase>,
    #[serde(default)]
    url_patterns: Vec<Pattern>,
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
        intercepts.filter(move |intercept| intercept.phases.contains(&phase) && intercept.scope.covers(self, tab))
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
        let matches = |intercept: &&Intercept| {
            Url::parse(event["request"]["url"].text()).is_ok_and(|url| {
                intercept.url_patterns.is_empty() || intercept.url_patterns.iter().any(|pattern| pattern.matches(&url))
            })
        };
        let intercepts = frame.into_iter().flat_map(|frame| self.intercepts_in(&frame.tab, phase));
        intercepts.filter(matches).map(|intercept| intercept.id.clone()).collect()
    }

    pub fn on_request_paused(&mut self, session: &SessionId, event: Value) {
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
    if intercept.phases.contains(&Phase::ResponseStarted) {
        return Err(Failure::unsupported("The Chromium bridge does not intercept responses"));
    }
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
    let answered = bridge.call(&pause.session, method, compact(params)).await;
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

fn entries(headers: Option<Vec<Header>>) -> Result<Value> {
    let entry = |Header { name, value }| Ok(json!({ "name": name, "value": value.text()? }));
    headers.map_or(Ok(Value::Null), |headers| headers.into_iter().map(entry).collect())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proceed {
    request: String,
    url: Option<String>,
    method: Option<String>,
    headers: Option<Vec<Header>>,
    body: Option<Bytes>,
}

pub async fn proceed(bridge: &Bridge, Proceed { request, url, method, headers, body }: Proceed) -> Result<Value> {
    let params =
        json!({ "url": url, "method": method, "headers": entries(headers)?, "postData": body.map(Bytes::base64) });
    answer(bridge, &request, Phase::BeforeRequestSent, "Fetch.continueRequest", params).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Respond {
    request: String,
    status_code: Option<u16>,
    reason_phrase: Option<String>,
    headers: Option<Vec<Header>>,
    body: Option<Bytes>,
}

pub async fn respond(bridge: &Bridge, response: Respond) -> Result<Value> {
    let status = response.status_code.unwrap_or(200);
    let params = json!({
        "responseCode": status,
        // Chromium refuses a status that it has no phrase for.
        "responsePhrase": response.reason_phrase.unwrap_or_else(|| if status == 200 { "OK" } else { " " }.into()),
        "responseHeaders": entries(response.headers)?,
        "body": response.body.map(Bytes::base64).unwrap_or_default(),
    });
    answer(bridge, &response.request, Phase::BeforeRequestSent, "Fetch.fulfillRequest", params).await
}

#[derive(Deserialize)]
pub struct Fail {
    request: String,
}

pub async fn fail(bridge: &Bridge, Fail { request }: Fail) -> Result<Value> {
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
