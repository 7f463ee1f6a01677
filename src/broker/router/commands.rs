//! An agent's commands on their way to the browser, and the replies on their way back.

use std::time::Instant;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::subscriptions::{Scope, State, Subscription};
use super::undo::{self, Step, Undo};
use super::{AgentId, Member, Pending, Router};
use crate::bidi::{ContextId, Incoming, Tree, UserContextId};
use crate::broker::protocol::Command;
use crate::error::{Code, Error, Result};

/// A command that takes more than routing. The caller carries it out, and answers it.
#[derive(Debug, PartialEq)]
pub enum Request {
    Reset,
    Leave,
    Close,
}

/// What became of a command.
enum Handled {
    Sent,
    Done,
    Requested(Request),
}

impl Router {
    pub fn command(&mut self, agent: AgentId, command: &Command) -> Option<Request> {
        let outcome = match self.handle(agent, command) {
            Ok(Handled::Sent) => return None,
            Ok(Handled::Requested(request)) => return Some(request),
            Ok(Handled::Done) => Ok(json!({})),
            Err(refusal) => Err(refusal),
        };
        self.members.get(&agent)?.outbox.answer(command.id, outcome);
        None
    }

    fn handle(&mut self, agent: AgentId, &Command { id, method, params }: &Command) -> Result<Handled> {
        match method {
            "script.callFunction" | "script.evaluate" | "script.disown" => {
                self.send(method, params, Pending::Script { agent, id });
                return Ok(Handled::Sent);
            }
            "broker.begin" | "broker.end" => {
                let member = self.member(agent)?;
                member.calls = member.calls.saturating_add_signed(if method == "broker.begin" { 1 } else { -1 });
                member.last_call = Instant::now();
            }
            "broker.lease" => self.lease(agent, &parse(params)?)?,
            "broker.reset" => return Ok(Handled::Requested(Request::Reset)),
            "broker.leave" => return Ok(Handled::Requested(Request::Leave)),
            "broker.close" => return Ok(Handled::Requested(Request::Close)),
            "session.subscribe" => {
                let subscription =
                    Subscription { id: self.next_id().to_string(), scope: self.scope(params)?, state: State::Asked };
                self.member(agent)?.subscriptions.push(subscription.clone());
                self.send(method, params, Pending::Subscribe { agent, id, subscription });
                return Ok(Handled::Sent);
            }
            "session.unsubscribe" => self.cancel(agent, params)?,
            "session.new" | "session.end" | "browser.close" => {
                return Err(Error::internal(format!("{method} is the broker's to send")));
            }
            _ if method.starts_with("broker.") => {
                return Err(Code::Unsupported
                    .because(format!("The running broker, version {}, is too old for this.", crate::VERSION))
                    .fix("Run `bidi-browser-mcp stop`, then call again."));
            }
            _ => {
                self.forward(agent, id, method, Value::Object(parse(params)?))?;
                return Ok(Handled::Sent);
            }
        }
        Ok(Handled::Done)
    }

    fn forward(&mut self, agent: AgentId, id: u64, method: &str, mut params: Value) -> Result<()> {
        if acts(method) {
            self.lease(agent, &params)?;
        }
        if let Some(containers) = self.members.get(&agent).and_then(|member| member.containers.as_ref()) {
            containers.confine(method, &mut params, &self.contexts)?;
        }
        self.member(agent)?.undo.sent(method, &params);
        self.send(method, params.to_string(), Pending::Command { agent, id, step: undo::step(method, params) });
        Ok(())
    }

    /// Leases the tabs of the `context` or `contexts` in `params`.
    fn lease(&mut self, agent: AgentId, params: &Value) -> Result<()> {
        let named = params["contexts"].as_array().into_iter().flatten().chain([&params["context"]]);
        for context in named.filter_map(Value::as_str) {
            if let Err(holder) = self.contexts.lease(&ContextId(context.to_owned()), agent) {
                let Member { name, pid, .. } = self.member(holder)?;
                return Err(Code::TabBusy
                    .because(format!("Another agent, \"{name}\" (pid {pid}), is working in this tab."))
                    .fix("You can read it. To act, open your own with tabs.new, or wait until that agent leaves."));
            }
        }
        Ok(())
    }

    fn scope(&self, params: &RawValue) -> Result<Scope> {
        let Scope { events, contexts } = parse(params)?;
        Ok(Scope { events, contexts: contexts.iter().map(|context| self.contexts.tab(context).clone()).collect() })
    }

    /// Ends subscriptions by their ids, or one by the scope that it was made with. The agent need not wait for the
    /// browser, as it gets no more of their events from here on.
    fn cancel(&mut self, agent: AgentId, params: &RawValue) -> Result<()> {
        let scope = self.scope(params)?;
        let params: Value = parse(params)?;
        let held = &mut self.member(agent)?.subscriptions;
        let ended: Vec<_> = match params["subscriptions"].as_array() {
            Some(ids) => held.extract_if(.., |subscription| ids.iter().any(|id| *id == subscription.id)).collect(),
            None => held.extract_if(.., |subscription| subscription.scope == scope).take(1).collect(),
        };
        ended.iter().for_each(|subscription| self.unsubscribe(subscription));
        Ok(())
    }

    pub(super) fn reply(&mut self, id: u64, message: Incoming) {
        let result = message.error.is_none().then(|| message.result.unwrap_or(RawValue::NULL));
        let (agent, id, replacement) = match self.pending.remove(&id) {
            None => return,
            Some(Pending::Own { method, .. }) => return self.own_reply(&method, message),
            Some(Pending::Script { agent, id }) => (agent, id, None),
            Some(Pending::Command { agent, id, step }) => {
                (agent, id, result.and_then(|result| self.succeeded(agent, &step, result)))
            }
            Some(Pending::Subscribe { agent, id, subscription }) => {
                (agent, id, Some(self.subscribed(agent, subscription, result)))
            }
        };
        let Some(member) = self.members.get(&agent) else { return };
        member.outbox.reply(match (result, replacement) {
            (None, _) => json!({ "id": id, "error": message.error, "message": message.message }).to_string(),
            (Some(_), Some(result)) => format!(r#"{{"id":{id},"result":{result}}}"#),
            (Some(result), None) => format!(r#"{{"id":{id},"result":{result}}}"#),
        });
    }

    fn own_reply(&self, method: &str, message: Incoming) {
        if let Some(fault) = message.error {
            tracing::debug!(method, ?fault, message.message, "a command of the broker's failed");
        } else if method == undo::STOP_SCREENCAST && self.local {
            // Nobody is left to collect the recording, which lies in the person's download folder.
            let result: Value = message.result.and_then(|result| parse(result).ok()).unwrap_or_default();
            if let Some(file) = result["path"].as_str() {
                let _ = std::fs::remove_file(file);
            }
        }
    }

    /// Learns from a command's result, and returns another if the agent may not see it all.
    fn succeeded(&mut self, agent: AgentId, Step { method, params }: &Step, result: &RawValue) -> Option<Value> {
        let creates_container = method == "browser.createUserContext";
        // A container in a person's browser may hold their logins by the time that the agent leaves.
        if creates_container && self.personal {
            return None;
        }
        let Some(member) = self.members.get_mut(&agent) else {
            let mut undo = Undo::default();
            undo.done(method, params, result);
            undo.take().into_iter().for_each(|step| self.post(step, None));
            return None;
        };
        member.undo.done(method, params, result);
        match method.as_str() {
            "browsingContext.getTree" => {
                parse::<Tree>(result).iter().flat_map(|tree| &tree.contexts).for_each(|info| self.contexts.learn(info));
            }
            "browsingContext.create" => drop(self.lease(agent, &parse(result).ok()?)),
            "browser.removeUserContext" => member.containers.as_mut()?.remove(&params["userContext"]),
            _ if creates_container => {
                let container = UserContextId(parse::<Value>(result).ok()?["userContext"].as_str()?.to_owned());
                if let Some(containers) = &mut member.containers {
                    containers.add(container.clone());
                }
                let folder = member.downloads.clone()?;
                self.save_downloads(&folder, Some(&container));
            }
            _ => {}
        }
        self.members.get(&agent)?.containers.as_ref()?.filter(method, result, &self.contexts)
    }

    /// Settles a subscription, which the browser refused if there is no `result`, and returns the agent's result.
    fn subscribed(&mut self, agent: AgentId, mut subscription: Subscription, result: Option<&RawValue>) -> Value {
        let answer = json!({ "subscription": subscription.id });
        let held = self.members.get_mut(&agent).map(|member| &mut member.subscriptions);
        let Some(result) = result else {
            held.into_iter().for_each(|held| held.retain(|other| other.id != subscription.id));
            return answer;
        };
        let result: Value = parse(result).unwrap_or_default();
        subscription.state = State::Granted(result["subscription"].as_str().map(str::to_owned));
        match held.into_iter().flatten().find(|other| other.id == subscription.id) {
            Some(held) => *held = subscription,
            None => self.unsubscribe(&subscription),
        }
        answer
    }

    fn member(&mut self, agent: AgentId) -> Result<&mut Member> {
        self.members.get_mut(&agent).ok_or_else(|| Error::internal("the agent has left"))
    }
}

/// Whether a command changes the tab that it names, and so needs its lease. Scripts may too, which only their sender
/// knows: it asks with `broker.lease`.
fn acts(method: &str) -> bool {
    match method.split_once('.') {
        Some(("input" | "emulation", _)) => true,
        Some(("network", name)) => name == "addIntercept",
        Some(("browsingContext", name)) => {
            ["navigate", "reload", "traverseHistory", "close", "handleUserPrompt", "setViewport"].contains(&name)
        }
        _ => false,
    }
}

fn parse<T: DeserializeOwned>(raw: &RawValue) -> Result<T> {
    serde_json::from_str(raw.get()).map_err(Error::internal)
}
