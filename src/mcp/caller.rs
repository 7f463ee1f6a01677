//! Asking the MCP client for the person's answer and for its roots, in both of the protocol's flows: a request of our
//! own, or, from 2026-07-28, a result that says what is needed, after which the client calls again.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use rmcp::model::{CallToolRequestParams, ClientCapabilities, InputRequiredResult, ProtocolVersion, ServerRequest};
use rmcp::service::RequestContext;
use rmcp::{Peer, RoleServer};
use serde_json::{Value, json};
use url::Url;

use crate::error::{Code, Error, Result};
use crate::policy::{Answer, Caller, Question};

const KEY: &str = "input";
const MAX_TICKETS: usize = 64;

/// A request that went out in a result. Only the call that brings its token back can answer it, and only once.
struct Ticket {
    token: String,
    request: Value,
    issued: Instant,
}

#[derive(Default)]
pub struct Tickets(Mutex<VecDeque<Ticket>>);

/// The client, during one call.
pub struct Client {
    peer: Peer<RoleServer>,
    capabilities: ClientCapabilities,
    calls_again: bool,
    tickets: Arc<Tickets>,
    brought: Option<(Ticket, Value)>,
    needed: Mutex<Option<Value>>,
}

impl Client {
    pub fn new(context: &RequestContext<RoleServer>, params: &CallToolRequestParams, tickets: Arc<Tickets>) -> Self {
        let ticket = params.request_state.as_ref().and_then(|token| {
            let mut tickets = tickets.0.lock();
            let place = tickets.iter().position(|ticket| ticket.token == *token)?;
            tickets.remove(place)
        });
        Self {
            peer: context.peer.clone(),
            capabilities: context.client_capabilities().unwrap_or_default(),
            calls_again: context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28),
            brought: ticket.zip(params.input_responses.as_ref().and_then(|responses| responses.get(KEY).cloned())),
            needed: Mutex::default(),
            tickets,
        }
    }

    /// The client's result for `request` (null if it failed), and how long that took.
    fn request(&self, request: Value) -> Result<BoxFuture<'static, (Value, Duration)>> {
        if !self.calls_again {
            let request: ServerRequest = serde_json::from_value(request).map_err(Error::internal)?;
            let (peer, sent) = (self.peer.clone(), Instant::now());
            return Ok(async move { (json!(peer.send_request(request).await.ok()), sent.elapsed()) }.boxed());
        }
        if let Some((ticket, result)) = self.brought.as_ref().filter(|(ticket, _)| ticket.request == request) {
            return Ok(std::future::ready((result.clone(), ticket.issued.elapsed())).boxed());
        }
        *self.needed.lock() = Some(request);
        Err(Code::NotPermitted.because("The client must answer a question first.").fix("Call again with its answer."))
    }

    /// The result that asks for what this call lacked, if it lacked anything.
    pub fn input_required(&self) -> Option<InputRequiredResult> {
        let request = self.needed.lock().take()?;
        let requests = serde_json::from_value(json!({ KEY: request })).ok()?;
        let token = format!("{:032x}", fastrand::u128(..));
        let mut tickets = self.tickets.0.lock();
        tickets.push_front(Ticket { token: token.clone(), request, issued: Instant::now() });
        tickets.truncate(MAX_TICKETS);
        Some(InputRequiredResult::new(Some(requests), Some(token)))
    }
}

impl Caller for Client {
    fn ask(&self, question: &Question) -> Result<BoxFuture<'static, Answer>> {
        if self.capabilities.elicitation.as_ref().is_none_or(|modes| modes.form.is_none() && modes.url.is_some()) {
            return Ok(std::future::ready(Answer::NotAsked).boxed());
        }
        let Question { text, options, default } = question.clone();
        let choice = json!({ "type": "string", "title": "Choice", "enum": options, "default": options.get(default) });
        let form = json!({ "type": "object", "properties": { "choice": choice }, "required": ["choice"] });
        let params = json!({ "mode": "form", "message": text, "requestedSchema": form });
        let result = self.request(json!({ "method": "elicitation/create", "params": params }))?;
        let answer = move |(result, after): (Value, Duration)| match options
            .iter()
            .position(|option| result["action"] == "accept" && result["content"]["choice"] == *option)
        {
            Some(choice) => Answer::Chose(choice),
            None if result.is_null() => Answer::NotAsked,
            None => Answer::Dismissed { after },
        };
        Ok(result.map(answer).boxed())
    }

    fn roots(&self) -> BoxFuture<'_, Result<Vec<PathBuf>>> {
        async {
            if self.capabilities.roots.is_none() {
                return Ok(Vec::new());
            }
            let (result, _) = self.request(json!({ "method": "roots/list" }))?.await;
            let folder = |root: &Value| Url::parse(root["uri"].as_str()?).ok()?.to_file_path().ok();
            Ok(result["roots"].as_array().into_iter().flatten().filter_map(folder).collect())
        }
        .boxed()
    }
}
