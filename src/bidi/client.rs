//! Commands and events over one link.
//!
//! A command is written when it is made, not when it is awaited, so commands made in a row are pipelined. The
//! listener has seen every earlier event by the time a reply resolves.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::{Failure, Incoming};
use crate::error::Error;
use crate::transport::Link;

/// Hears a connection's events, in order. It must not block.
pub trait Listener: Send + Sync + 'static {
    fn event(&self, method: &str, params: &RawValue);
    /// The link has ended; no event follows.
    fn closed(&self);
}

/// For a connection that subscribes to nothing.
impl Listener for () {
    fn event(&self, _: &str, _: &RawValue) {}
    fn closed(&self) {}
}

type Waiter = (&'static str, oneshot::Sender<Result<Box<RawValue>, Failure>>);

#[derive(Default)]
struct Commands {
    /// `None` once the link has ended.
    outgoing: Option<mpsc::UnboundedSender<String>>,
    last_id: u64,
    waiting: HashMap<u64, Waiter>,
}

/// A handle on a connection, which ends on [`Client::close`] or when the last handle is dropped.
#[derive(Clone)]
pub struct Client(Arc<Mutex<Commands>>);

impl Client {
    pub fn new(Link { outgoing, mut incoming }: Link, listener: impl Listener) -> Self {
        let client = Self(Arc::new(Mutex::new(Commands { outgoing: Some(outgoing), ..Commands::default() })));
        let commands = Arc::downgrade(&client.0);
        tokio::spawn(async move {
            while let Some(text) = incoming.recv().await {
                let (Ok(message), Some(commands)) = (serde_json::from_str::<Incoming>(&text), commands.upgrade())
                else {
                    // An unreadable message may be somebody's reply: failing all beats leaving one to hang.
                    break;
                };
                match (message.id, message.method, message.params) {
                    (Some(id), ..) => Self(commands).resolve(id, message),
                    (None, Some(method), Some(params)) => listener.event(method, params),
                    _ => tracing::warn!("a message was neither a reply nor an event"),
                }
            }
            listener.closed();
            if let Some(commands) = commands.upgrade() {
                Self(commands).close();
            }
        });
        client
    }

    fn resolve(&self, id: u64, message: Incoming) {
        let Some((method, waiter)) = self.0.lock().waiting.remove(&id) else { return };
        let _ = waiter.send(match message {
            Incoming { refusal: Some(error), .. } => Err(Failure::Refused(error)),
            Incoming { error: Some(fault), message, .. } => {
                Err(Failure::Remote { method, fault, message: message.unwrap_or_default() })
            }
            Incoming { result, .. } => Ok(result.unwrap_or(RawValue::NULL).to_owned()),
        });
    }

    /// Sends a command now, and returns its result to come.
    pub fn send<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Result<T, Failure>> + Send + use<T> {
        let (waiter, reply) = oneshot::channel();
        let mut commands = self.0.lock();
        commands.last_id += 1;
        let id = commands.last_id;
        tracing::trace!(id, method, "command");
        let mut message = json!({ "id": id, "method": method });
        message["params"] = params;
        if commands.outgoing.as_ref().is_some_and(|outgoing| outgoing.send(message.to_string()).is_ok()) {
            commands.waiting.insert(id, (method, waiter));
        }
        async move {
            let result = reply.await.map_err(|_| Failure::Closed)??;
            tracing::trace!(id, method, "reply");
            serde_json::from_str(result.get())
                .map_err(|cause| Failure::Refused(Error::internal(format!("the result of {method}: {cause}"))))
        }
    }

    /// Like [`Client::send`], for a command whose result says nothing.
    pub fn run(&self, method: &'static str, params: Value) -> impl Future<Output = Result<(), Failure>> + Send + use<> {
        let reply = self.send::<IgnoredAny>(method, params);
        async { reply.await.map(drop) }
    }

    /// Sends a command whose outcome nobody waits for.
    pub fn post(&self, method: &'static str, params: Value) {
        drop(self.run(method, params));
    }

    /// Hangs up, once what is queued has been written, and fails every command that still waits.
    pub fn close(&self) {
        *self.0.lock() = Commands::default();
    }
}
