//! How a tool is declared: each action with its argument type, its result type, its rules and its handler.

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Call, arguments, schema};
use crate::config::Toolset;
use crate::error::Result;
use crate::page::Tab;
use crate::policy::Gate;
use crate::text::Render;

/// `Write` is refused in read-only mode, and leases its tab.
pub use crate::agent::Use as Access;

/// A typed result, which renders as text or as the envelope's `data`.
pub trait Outcome: Render + Send {
    fn data(&self) -> Value;
}

impl<T: Render + Serialize + Send> Outcome for T {
    fn data(&self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct NoArguments {}

pub(super) type Running = BoxFuture<'static, Result<Box<dyn Outcome>>>;
type Handler = Box<dyn Fn(Call, &Map<String, Value>) -> Result<Running> + Send + Sync>;

#[derive(Clone, Copy)]
pub struct Rules {
    pub access: Access,
    pub gate: Option<Gate>,
    pub masked: bool,
    /// Whether it needs a page that can answer, on an allowed site.
    pub needs_page: bool,
    /// Whether its own result covers what has changed on the page since the last action.
    pub tells_changes: bool,
}

pub struct Action {
    pub name: &'static str,
    pub rules: Rules,
    /// The flat schema of its arguments.
    pub arguments: Map<String, Value>,
    pub result: fn(&mut schemars::SchemaGenerator) -> schemars::Schema,
    pub(super) handler: Handler,
}

pub struct Tool {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub toolset: Toolset,
    pub actions: Vec<Action>,
}

impl Tool {
    pub(super) fn new(name: &'static str, title: &'static str, toolset: Toolset, description: &'static str) -> Self {
        Self { name, title, description, toolset, actions: Vec::new() }
    }

    /// Adds an action that is not about one tab. The fields of `P` are its arguments, and their docs its schema's.
    pub(super) fn action<P, R, F>(
        mut self,
        name: &'static str,
        access: Access,
        handler: impl Fn(Call, P) -> F + Copy + Send + Sync + 'static,
    ) -> Self
    where
        P: DeserializeOwned + JsonSchema + Send + 'static,
        R: Outcome + JsonSchema + 'static,
        F: Future<Output = Result<R>> + Send + 'static,
    {
        let handler: Handler = Box::new(move |call, given| {
            let arguments = arguments::typed(given)?;
            Ok(async move { Ok(Box::new(handler(call, arguments).await?) as Box<dyn Outcome>) }.boxed())
        });
        let rules = Rules { access, gate: None, masked: true, needs_page: true, tells_changes: false };
        self.actions.push(Action { name, rules, arguments: schema::flat::<P>(), result: R::json_schema, handler });
        self
    }

    /// Adds an action on the tab that `uid` or `context` names, or the current one, once the policy has let it through.
    pub(super) fn on_tab<P, R, F>(
        self,
        name: &'static str,
        access: Access,
        handler: impl Fn(Call, Tab, P) -> F + Copy + Send + Sync + 'static,
    ) -> Self
    where
        P: DeserializeOwned + JsonSchema + Send + 'static,
        R: Outcome + JsonSchema + 'static,
        F: Future<Output = Result<R>> + Send + 'static,
    {
        self.action(name, access, move |call: Call, arguments| async move {
            let tab = call.tab().await?;
            handler(call.clone(), tab, arguments).await
        })
        .taking_context()
    }

    fn last(mut self, change: impl FnOnce(&mut Action)) -> Self {
        if let Some(action) = self.actions.last_mut() {
            change(action);
        }
        self
    }

    /// The last action takes `context`.
    pub(super) fn taking_context(self) -> Self {
        self.last(|action| schema::add_context(&mut action.arguments))
    }

    /// The last action is off until this gate is open.
    pub(super) fn gated(self, gate: Gate) -> Self {
        self.last(|action| action.rules.gate = Some(gate))
    }

    /// The last action's result may show secrets.
    pub(super) fn unmasked(self) -> Self {
        self.last(|action| action.rules.masked = false)
    }

    /// The last action works whatever its tab shows: a dialog, a crashed page, a site that is not allowed. It does not
    /// wait for another action in that tab, and it must itself show nothing that the policy forbids.
    pub(super) fn on_any_page(self) -> Self {
        self.last(|action| action.rules.needs_page = false)
    }

    /// The last action shows the page as it is now, or itself tells what changed since the last reply.
    pub(super) fn telling_later_changes(self) -> Self {
        self.last(|action| action.rules.tells_changes = true)
    }

    pub fn is_read_only(&self) -> bool {
        self.actions.iter().all(|action| action.rules.access == Access::Read)
    }
}
