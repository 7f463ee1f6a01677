//! Request and response bodies. Chromium keeps them, in bounded buffers, for tabs that have a collector.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};

use super::wire::decoded_size;
use crate::bidi::ContextId;
use crate::bridge::session::Scope;
use crate::bridge::state::State;
use crate::bridge::{Bridge, Failure, Result};
use crate::cdp::{Field, SessionId};

/// The most that Chromium keeps for one session, in bytes, unless one body may be larger. The oldest make way.
const TOTAL: u64 = 64 << 20;
/// A page that has been given more of a body than this is reading it.
const UNREAD: u64 = 2 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Collector {
    #[serde(skip)]
    id: String,
    max_encoded_data_size: u64,
    #[serde(flatten)]
    scope: Scope,
}

impl State {
    /// The size of the largest body that is wanted from a tab.
    fn body_limit(&self, tab: &ContextId) -> Option<u64> {
        let collectors = self.network.collectors.iter().filter(|collector| collector.scope.covers(tab));
        collectors.map(|collector| collector.max_encoded_data_size.min(i32::MAX as u64)).max()
    }

    /// The parameters of `Network.enable`. Durable bodies outlive their document.
    pub fn body_buffers(&self, tab: &ContextId) -> Value {
        let limit = self.body_limit(tab);
        json!({
            "maxTotalBufferSize": limit.map_or(0, |limit| limit.max(TOTAL)),
            "maxResourceBufferSize": limit.unwrap_or(0),
            "maxPostDataSize": 65_536,
            "enableDurableMessages": limit.is_some(),
        })
    }

    /// What a redirected request posted, if all of that was told.
    fn posted(&self, id: &str) -> Option<Vec<u8>> {
        let parts = self.network.requests.get(id)?.tracker.posted.as_ref()?.list().iter();
        Some(
            parts
                .map(|part| BASE64_STANDARD.decode(part["bytes"].as_str()?).ok())
                .collect::<Option<Vec<_>>>()?
                .concat(),
        )
    }

    /// Ends the request in a CDP event if its page leaves a whole body unread. Chromium gives a body only once it is whole.
    pub(super) fn end_if_unread(&mut self, session: &SessionId, event: &Value) {
        let unread = |state: &Self, id: &str| {
            let tracker = &state.network.requests.get(id)?.tracker;
            Some(tracker.body_size()).filter(|&size| size <= UNREAD && tracker.may_go_unread())
        };
        let Some(size) = unread(self, event["requestId"].text()) else { return };
        let (id, at, session) = (event["requestId"].text().to_owned(), event["timestamp"].as_f64(), session.clone());
        let caught_up = self.catch_up(&session);
        self.spawn(move |bridge| async move {
            // A body that is being read has mostly ended or grown by then, and is not asked for.
            if caught_up.await.is_err() || unread(&bridge.lock(), &id) != Some(size) {
                return;
            }
            let is_whole = bridge.lock().network.requests.get(&id).is_some_and(|request| request.tracker.is_whole());
            let size = if is_whole {
                size
            } else {
                let reply = bridge.call(&session, "Network.getResponseBody", json!({ "requestId": id })).await;
                let Ok(reply) = reply else { return };
                let body = reply["body"].text();
                (if reply["base64Encoded"] == true { decoded_size(body) } else { body.len() }) as u64
            };
            bridge.lock().follow(&session, &id, |tracker| tracker.finish_unread(size, at));
        });
    }
}

pub async fn add_collector(bridge: &Bridge, collector: Collector) -> Result<Value> {
    let scope = collector.scope.enter(bridge).await?;
    let mut state = bridge.lock();
    let id = state.new_id("collector");
    state.network.collectors.push(Collector { id: id.clone(), scope, ..collector });
    state.configure();
    Ok(json!({ "collector": id }))
}

#[derive(Deserialize)]
pub struct Remove {
    collector: String,
}

pub fn remove_collector(bridge: &Bridge, Remove { collector }: Remove) -> Result<Value> {
    let mut state = bridge.lock();
    let removed = state.network.collectors.extract_if(.., |known| known.id == collector).next();
    removed.ok_or_else(|| Failure::new("no such network collector", format!("No collector has the id {collector}")))?;
    state.configure();
    Ok(json!({}))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Body {
    Request,
    Response,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Get {
    request: String,
    data_type: Body,
}

pub async fn get(bridge: &Bridge, Get { request: id, data_type }: Get) -> Result<Value> {
    const NO_DATA: &str = "no such network data";
    if let (Body::Request, Some(bytes)) = (&data_type, bridge.lock().posted(&id)) {
        return Ok(json!({ "bytes": { "type": "base64", "value": BASE64_STANDARD.encode(bytes) } }));
    }
    let ask = |state: &mut State| {
        let request = state.network.requests.get(&id).ok_or_else(|| Failure::new(NO_DATA, "The request is unknown"))?;
        // Chromium 156 applies no limit to a single durable body.
        let limit = state.sessions.get(&request.session).and_then(|session| state.body_limit(&session.tab));
        let size = if matches!(data_type, Body::Response) { request.tracker.body_size() } else { 0 };
        if limit.is_none_or(|limit| size > limit) {
            return Err(Failure::new(NO_DATA, "No collector takes a body of this size"));
        }
        Ok(match data_type {
            Body::Request => Some((request.first_session.clone(), "Network.getRequestPostData", "postData")),
            Body::Response if state.network.in_flight.contains_key(&id) => None,
            Body::Response => Some((request.session.clone(), "Network.getResponseBody", "body")),
        })
    };
    let (session, method, field) = bridge.until(ask).await?;
    let reply = bridge.call(&session, method, json!({ "requestId": id })).await;
    // An unread body that did not come from the network, such as a mock's, is only in the renderer's buffer.
    if reply.is_err()
        && matches!(data_type, Body::Response)
        && bridge.lock().network.requests.get(&id).is_some_and(|request| request.tracker.unread)
        && let Ok(buffer) = bridge.call(&session, "Network.streamResourceContent", json!({ "requestId": id })).await
        && !buffer["bufferedData"].text().is_empty()
    {
        return Ok(json!({ "bytes": { "type": "base64", "value": buffer["bufferedData"] } }));
    }
    let mut reply = reply.map_err(|failure| Failure::new(NO_DATA, failure.message))?;
    let mut result = json!({ "bytes": { "type": if reply["base64Encoded"] == true { "base64" } else { "string" } } });
    result["bytes"]["value"] = reply[field].take();
    Ok(result)
}
