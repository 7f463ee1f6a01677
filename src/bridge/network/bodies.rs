//! Request and response bodies. Chromium keeps them, in bounded buffers, for tabs that have a collector.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::bidi::ContextId;
use crate::bridge::session::Scope;
use crate::bridge::state::State;
use crate::bridge::{Bridge, Failure, Result};

/// The most that Chromium keeps for one session, in bytes. The oldest bodies make way.
const TOTAL: u64 = 200_000_000;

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
    /// The parameters of `Network.enable` for a tab whose bodies are wanted.
    pub fn body_buffers(&self, tab: &ContextId) -> Option<Value> {
        let collectors = self.network.collectors.iter().filter(|collector| collector.scope.covers(self, tab));
        let each = collectors.map(|collector| collector.max_encoded_data_size).max()?.min(TOTAL);
        Some(json!({ "maxTotalBufferSize": TOTAL, "maxResourceBufferSize": each, "maxPostDataSize": 65_536 }))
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
    let ask = |state: &mut State| {
        let request = state.network.requests.get(&id).ok_or_else(|| Failure::new(NO_DATA, "The request is unknown"))?;
        Ok(match data_type {
            Body::Request => Some((request.first_session.clone(), "Network.getRequestPostData", "postData")),
            Body::Response if request.tracker.in_flight().is_some() => None,
            Body::Response => Some((request.session.clone(), "Network.getResponseBody", "body")),
        })
    };
    let (session, method, field) = bridge.until(ask).await?;
    let reply = bridge.call(&session, method, json!({ "requestId": id })).await;
    let mut reply = reply.map_err(|failure| Failure::new(NO_DATA, failure.message))?;
    let mut result = json!({ "bytes": { "type": if reply["base64Encoded"] == true { "base64" } else { "string" } } });
    result["bytes"]["value"] = reply[field].take();
    Ok(result)
}
