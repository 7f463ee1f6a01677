//! The addon's exports. The only user of napi.

use std::sync::Arc;

use futures_util::FutureExt;
use napi::bindgen_prelude::{create_custom_tokio_runtime, spawn};
use napi_derive::{module_init, napi};
use once_cell::sync::Lazy;
use serde_json::{Map, Value, json};
use tokio::sync::{Mutex, mpsc};
use tokio_util::sync::CancellationToken;

use crate::agent::Agent;
use crate::config::Config;
use crate::config::machine::{PROGRAM, Program};
use crate::tools::{self, Reply, Request};
use crate::transport::{Carrier, Link, mend};
use crate::{log, mcp};

static STOP: Lazy<CancellationToken> = Lazy::new(CancellationToken::new);

/// The work is waiting on sockets: a thread per core would only cost memory and start-up time.
#[module_init]
fn runtime() {
    if let Ok(runtime) = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build() {
        create_custom_tokio_runtime(runtime);
    }
}

/// Tells the core how to start the broker.
#[napi(catch_unwind)]
pub fn locate(node: String, bin: String) {
    PROGRAM.get_or_init(|| Program { node: node.into(), bin: bin.into() });
}

/// Runs the command line, and resolves to its exit code.
#[napi]
pub async fn main(arguments: Vec<String>) -> i32 {
    std::panic::AssertUnwindSafe(crate::cli::run(arguments, STOP.clone())).catch_unwind().await.unwrap_or(70)
}

/// Asks `main` to wind up. Signals are handled in JS, because tokio's handlers leave Node spinning.
#[napi(catch_unwind)]
pub fn stop() {
    STOP.cancel();
}

/// The tools and settings, as JSON.
#[napi(catch_unwind)]
pub fn catalog() -> String {
    tools::catalog().to_string()
}

fn object(json: String) -> napi::Result<Map<String, Value>> {
    serde_json::from_str(&mend(json))
        .map_err(|cause| napi::Error::from_reason(format!("INVALID_ARGUMENT: Expected a plain object: {cause}.")))
}

/// One agent, driven from Node.
#[napi]
pub struct Session {
    agent: Arc<Agent>,
    closed: CancellationToken,
}

#[napi]
impl Session {
    #[napi(constructor, catch_unwind)]
    pub fn new(settings: String) -> napi::Result<Self> {
        let thrown = |error: crate::error::Error| napi::Error::from_reason(error.to_string());
        let config = Config::load(object(settings)?).map_err(thrown)?;
        log::init(&*config.settings().map_err(thrown)?);
        Ok(Self { agent: Agent::new(config).map_err(thrown)?, closed: CancellationToken::new() })
    }

    #[napi(catch_unwind)]
    pub fn prepare(&self, tool: String, arguments: String) -> Call {
        let arguments = serde_json::from_str(&mend(arguments)).unwrap_or_default();
        Call { agent: self.agent.clone(), tool, arguments, cancelled: self.closed.child_token() }
    }

    /// Starts an MCP server for this agent.
    #[napi(catch_unwind)]
    pub fn serve(&self) -> Channel {
        let (link, Carrier { outgoing, incoming }) = Link::new();
        let closed = self.closed.child_token();
        spawn(mcp::serve(self.agent.clone(), link, closed.clone()));
        Channel { to_server: incoming, from_server: Mutex::new(outgoing), closed }
    }

    /// Cancels all calls and leaves the browser.
    #[napi]
    pub async fn close(&self) {
        self.closed.cancel();
        self.agent.disconnect().await;
    }
}

#[napi]
pub struct Call {
    agent: Arc<Agent>,
    tool: String,
    arguments: Value,
    cancelled: CancellationToken,
}

#[napi]
impl Call {
    /// Resolves to the envelope, with the reply's text and image, as JSON.
    #[napi]
    pub async fn run(&self) -> String {
        let request = Request {
            tool: self.tool.clone(),
            arguments: self.arguments.clone(),
            caller: None,
            cancelled: self.cancelled.clone(),
            with_envelope: true,
        };
        let Reply { text, image, envelope, .. } = tools::run(&self.agent, request).await;
        let mut result = envelope.unwrap_or_default();
        result["text"] = text.into();
        if let Some(image) = image {
            result["image"] = json!({ "mimeType": image.mime_type, "data": image.base64 });
        }
        result.to_string()
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.cancelled.cancel();
    }
}

/// The messages to and from one MCP server.
#[napi]
pub struct Channel {
    to_server: mpsc::Sender<String>,
    from_server: Mutex<mpsc::UnboundedReceiver<String>>,
    closed: CancellationToken,
}

#[napi]
impl Channel {
    #[napi]
    pub async fn send(&self, message: String) {
        let _ = self.to_server.send(message).await;
    }

    /// Resolves to null once the server has ended.
    #[napi]
    pub async fn receive(&self) -> Option<String> {
        self.from_server.lock().await.recv().await
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        self.closed.cancel();
    }
}
