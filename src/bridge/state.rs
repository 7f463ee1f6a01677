//! All that the bridge knows, and the ways to speak to either side.

use std::collections::HashMap;
use std::task::Waker;

use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::debugger::Debugging;
use super::downloads::Downloads;
use super::network::Network;
use super::outbox::Outbox;
use super::page::frames::Frame;
use super::script::preload::Preload;
use super::session::Subscription;
use super::targets::{Opening, Session, Tab};
use super::{Bridge, Failure, Result};
use crate::bidi::{ContextId, UserContextId};
use crate::cdp::{self, Field, SessionId};

type Job = Box<dyn FnOnce(Bridge) -> BoxFuture<'static, ()> + Send>;

/// The commands that a crashed tab still takes, as they give it a new process.
const REVIVING: [&str; 4] =
    ["Page.navigate", "Page.reload", "Page.getNavigationHistory", "Page.navigateToHistoryEntry"];

pub struct State {
    pub cdp: cdp::Client<State>,
    pub outbox: Outbox,
    /// Work for the loop to start.
    pub jobs: Vec<Job>,
    /// Jobs that wait for the state to change.
    pub wakers: Vec<Waker>,
    pub ended: bool,
    last_id: u64,

    pub tabs: HashMap<ContextId, Tab>,
    pub openings: Vec<Opening>,
    /// Every known browsing context, tabs included.
    pub frames: HashMap<ContextId, Frame>,
    pub sessions: HashMap<SessionId, Session>,
    /// All but the default one.
    pub user_contexts: Vec<UserContextId>,

    pub subscriptions: Vec<Subscription>,
    pub preloads: Vec<Preload>,
    pub network: Network,
    pub downloads: Downloads,
    pub debugging: Debugging,
}

impl State {
    pub fn new(outgoing: mpsc::UnboundedSender<String>) -> Self {
        Self {
            cdp: cdp::Client::new(outgoing),
            outbox: Outbox::default(),
            jobs: Vec::new(),
            wakers: Vec::new(),
            ended: false,
            last_id: 0,
            tabs: HashMap::new(),
            openings: Vec::new(),
            frames: HashMap::new(),
            sessions: HashMap::new(),
            user_contexts: Vec::new(),
            subscriptions: Vec::new(),
            preloads: Vec::new(),
            network: Network::default(),
            downloads: Downloads::default(),
            debugging: Debugging::default(),
        }
    }

    /// A number greater than any given before.
    pub fn next_number(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn new_id(&mut self, kind: &str) -> String {
        format!("{kind}-{}", self.next_number())
    }

    pub fn frame(&self, context: &ContextId) -> Result<&Frame> {
        self.frames.get(context).ok_or_else(Failure::no_frame)
    }

    /// The tab that a context is, or is in.
    pub fn tab_of(&mut self, context: &ContextId) -> Result<&mut Tab> {
        self.frames.get(context).and_then(|frame| self.tabs.get_mut(&frame.tab)).ok_or_else(Failure::no_frame)
    }

    /// The tab that a context is.
    pub fn tab(&mut self, context: &ContextId) -> Result<&mut Tab> {
        self.frame(context)?;
        self.tabs.get_mut(context).ok_or_else(|| Failure::invalid("The browsing context is not a top-level one"))
    }

    /// Has the waiting jobs look at the state again.
    pub fn wake(&mut self) {
        self.wakers.drain(..).for_each(Waker::wake);
    }

    pub fn spawn<F: Future<Output = ()> + Send + 'static>(&mut self, job: impl FnOnce(Bridge) -> F + Send + 'static) {
        self.jobs.push(Box::new(|bridge| Box::pin(job(bridge))));
    }

    /// Sends a CDP command. `then` runs at its reply's place among the events.
    pub fn send(
        &mut self,
        to: &SessionId,
        method: &str,
        params: Value,
        then: impl FnOnce(&mut Self, Result<Value>) + Send + 'static,
    ) {
        self.cdp.send(to, method, &params, Box::new(|state, reply| then(state, reply.map_err(Failure::from))));
    }

    /// Sends a CDP command now, and returns its result to come.
    pub fn call(
        &mut self,
        to: &SessionId,
        method: &str,
        params: Value,
    ) -> impl Future<Output = Result<Value>> + Send + use<> {
        let (waiter, reply) = oneshot::channel();
        if let Some(death) = self.sessions.get(to).and_then(Session::death).filter(|_| !REVIVING.contains(&method)) {
            let _ = waiter.send(Err(death.into()));
        } else {
            self.send(to, method, params, |_, reply| drop(waiter.send(reply)));
        }
        async { reply.await.map_err(|_| Failure::no_frame())? }
    }

    /// Resolves once all that a session's renderer has reported so far has arrived. Events from the browser process
    /// can overtake those from a renderer.
    pub fn catch_up(&mut self, session: &SessionId) -> impl Future<Output = Result<Value>> + Send + use<> {
        self.call(session, "Runtime.getIsolateId", json!({}))
    }

    /// Sends a BiDi event about `context`, if it is subscribed to.
    pub fn emit(&mut self, context: &ContextId, method: &str, params: Value) {
        if self.hears(context, method) {
            self.outbox.push(self.frames.get(context).map(|frame| &frame.tab), event(method, &params));
        }
    }
}

pub fn event(method: &str, params: &Value) -> String {
    format!(r#"{{"type":"event","method":"{method}","params":{params}}}"#)
}

/// The context that a CDP frame id or page target id names: the three are the same string.
pub fn context(id: &Value) -> ContextId {
    ContextId(id.text().to_owned())
}
