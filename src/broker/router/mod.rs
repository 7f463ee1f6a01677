//! Carries the messages of several agents over one BiDi session. It never waits: a message in, messages out.
//!
//! Command ids are rewritten so that no reply goes astray, and each event goes to the agents that asked for it and may
//! see it. Scripts and their results pass through unparsed.

mod commands;
mod containers;
mod contexts;
mod events;
mod subscriptions;
#[cfg(test)]
mod tests;
mod undo;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};

pub use commands::Request;
use containers::Containers;
use contexts::Contexts;
pub use subscriptions::LIFECYCLE;
use subscriptions::Subscription;
use undo::{Step, Undo};

use super::outbox::Outbox;
use super::protocol::{AgentStatus, Browser, Open};
use crate::bidi::{Incoming, UserContextId};

/// The ids below this are left to the session's own commands.
const FIRST_ID: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AgentId(u64);

struct Member {
    name: String,
    pid: u32,
    outbox: Outbox,
    /// Where its downloads go, if that is for us to say.
    downloads: Option<PathBuf>,
    /// Set where it shares a throwaway browser.
    containers: Option<Containers>,
    subscriptions: Vec<Subscription>,
    undo: Undo,
    calls: u32,
    last_call: Instant,
}

/// A command that the browser has yet to answer.
enum Pending {
    /// An agent's script, whose reply is only passed on.
    Script {
        agent: AgentId,
        id: u64,
    },
    Command {
        agent: AgentId,
        id: u64,
        step: Step,
    },
    Subscribe {
        agent: AgentId,
        id: u64,
        subscription: Subscription,
    },
    /// One of ours. Whoever waits for it holds the sender of `_waiter`.
    Own {
        method: String,
        _waiter: Option<watch::Receiver<()>>,
    },
}

pub struct Router {
    browser: mpsc::UnboundedSender<String>,
    personal: bool,
    /// The browser's files are this machine's.
    local: bool,
    last_id: u64,
    pending: HashMap<u64, Pending>,
    members: BTreeMap<AgentId, Member>,
    contexts: Contexts,
}

impl Router {
    pub fn new(browser: mpsc::UnboundedSender<String>) -> Self {
        let (pending, members, contexts) = Default::default();
        Self { browser, personal: true, local: false, last_id: FIRST_ID, pending, members, contexts }
    }

    /// Takes in an agent, which was given `browser`.
    pub fn join(&mut self, open: &Open, browser: &Browser, outbox: Outbox) -> AgentId {
        (self.personal, self.local) = (browser.personal, !browser.remote);
        let agent = AgentId(self.next_id());
        let member = Member {
            name: open.name.clone(),
            pid: open.pid,
            outbox,
            downloads: (!self.personal && self.local).then(|| open.downloads.clone()),
            containers: browser.user_context.clone().map(Containers::new),
            subscriptions: Vec::new(),
            undo: Undo::default(),
            calls: 0,
            last_call: Instant::now(),
        };
        if let Some(folder) = &member.downloads {
            self.save_downloads(folder, browser.user_context.as_ref());
        }
        self.members.insert(agent, member);
        agent
    }

    /// Puts back all that an agent changed, ends its subscriptions and frees its tabs. The future resolves once the
    /// browser has answered.
    pub fn reset(&mut self, agent: AgentId) -> impl Future<Output = ()> + use<> {
        self.contexts.release(agent);
        let take = |member: &mut Member| (member.undo.take(), std::mem::take(&mut member.subscriptions));
        let (steps, subscriptions) = self.members.get_mut(&agent).map(take).unwrap_or_default();
        let waiter = watch::Sender::new(());
        for step in steps {
            // Input queues behind an open dialog, for as long as the person leaves it open.
            let waited = (step.method != undo::RELEASE_INPUT).then(|| waiter.subscribe());
            self.post(step, waited);
        }
        subscriptions.iter().for_each(|subscription| self.unsubscribe(subscription));
        async move { waiter.closed().await }
    }

    /// Like [`Router::reset`], and forgets the agent.
    pub fn leave(&mut self, agent: AgentId) -> impl Future<Output = ()> + use<> {
        let undone = self.reset(agent);
        self.pending.retain(|_, pending| !matches!(pending, Pending::Script { agent: sender, .. } if *sender == agent));
        self.members.remove(&agent);
        undone
    }

    /// Routes a message from the browser. Gives back a reply to one of the session's own commands.
    pub fn receive(&mut self, text: String) -> Option<String> {
        match serde_json::from_str::<Incoming>(&text) {
            Ok(Incoming { id: Some(id), .. }) if id < FIRST_ID => return Some(text),
            Ok(message @ Incoming { id: Some(id), .. }) => self.reply(id, message),
            Ok(Incoming { method: Some(method), params: Some(params), .. }) => self.event(method, params, &text),
            _ => tracing::warn!("the browser sent {} bytes that are neither a reply nor an event", text.len()),
        }
        None
    }

    /// The browser has gone, and will answer nothing.
    pub fn close(&mut self) {
        self.browser = mpsc::unbounded_channel().0;
        self.pending.clear();
    }

    /// How long an agent has made no call, or `None` during one.
    pub fn idle(&self, agent: AgentId) -> Option<Duration> {
        self.members.get(&agent).filter(|member| member.calls == 0).map(|member| member.last_call.elapsed())
    }

    /// [`Router::idle`] for each agent.
    pub fn idle_times(&self) -> Vec<Option<Duration>> {
        self.members.keys().map(|&agent| self.idle(agent)).collect()
    }

    pub fn agents(&self) -> Vec<AgentStatus> {
        let status = |(&agent, member): (&AgentId, &Member)| AgentStatus {
            name: member.name.clone(),
            pid: member.pid,
            idle_seconds: self.idle(agent).map(|idle| idle.as_secs()),
            leased_tabs: self.contexts.leased(agent),
            dropped_events: member.outbox.dropped(),
        };
        self.members.iter().map(status).collect()
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    /// Sends a command whose `method` needs no escapes, and whose `params` display as JSON.
    fn send(&mut self, method: &str, params: impl std::fmt::Display, pending: Pending) {
        let id = self.next_id();
        if self.browser.send(format!(r#"{{"id":{id},"method":"{method}","params":{params}}}"#)).is_ok() {
            self.pending.insert(id, pending);
        }
    }

    fn post(&mut self, Step { method, params }: Step, waiter: Option<watch::Receiver<()>>) {
        self.send(&method, params, Pending::Own { method: method.clone(), _waiter: waiter });
    }

    /// Ends a subscription that no member holds any more.
    fn unsubscribe(&mut self, subscription: &Subscription) {
        let others = self.members.values().flat_map(|member| &member.subscriptions);
        for params in subscription.endings(&others.map(|other| &other.scope).collect::<Vec<_>>()) {
            self.post(undo::step("session.unsubscribe", params), None);
        }
    }

    fn save_downloads(&mut self, folder: &Path, container: Option<&UserContextId>) {
        let behavior = json!({ "type": "allowed", "destinationFolder": folder.to_string_lossy() });
        let mut params: Value = json!({ "downloadBehavior": behavior });
        if let Some(container) = container {
            params["userContexts"] = json!([container]);
        }
        self.post(undo::step("browser.setDownloadBehavior", params), None);
    }
}
