//! Breakpoints, and what happens when a page reaches one. A pause that nobody asked for, or nobody ends, is ended here.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Moment, Provenance};
use crate::bidi::{Client, ContextId, Held, Made, Values};
use crate::policy::Policy;

pub const MAX_PAUSE: Duration = Duration::from_secs(120);
const MAX_FRAMES: usize = 20;

/// Firefox sets a breakpoint in every tab that is being debugged, so they belong to the connection.
#[derive(Default)]
pub struct Debugger {
    /// By their numbers.
    pub points: BTreeMap<u32, Point>,
    pub last_point: u32,
    pub tabs: HashMap<ContextId, Debugged>,
}

pub struct Point {
    pub url: String,
    pub line: u32,
    /// What a logpoint logs.
    pub expression: Option<String>,
    held: Option<Held>,
}

impl Point {
    pub fn new(url: String, line: u32, expression: Option<String>) -> Self {
        Self { url, line, expression, held: None }
    }

    /// Sets it in the browser now, after removing it if it was set.
    pub fn set(&mut self, bidi: &Client) -> Made {
        self.held = None;
        let location = json!({ "location": { "url": self.url, "line": self.line } });
        let held = Held::new(bidi, "moz:debugging.setBreakpoint", location, "moz:debugging.removeBreakpoint");
        self.held.insert(held).made.clone()
    }
}

pub struct Debugged {
    pub bidi: Client,
    pub policy: Policy,
    pub _subscription: Held,
    /// The points were last set for the document that came at this moment.
    pub document: Moment,
    /// The next pause is the end of a step.
    pub stepping: bool,
    /// Dropping the guard calls off the timer that would resume the page.
    pub pause: Option<(Arc<Pause>, DropGuard)>,
}

pub struct Pause {
    pub context: ContextId,
    /// Innermost first.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Frame {
    pub function: String,
    #[serde(flatten)]
    pub location: Location,
    pub variables: Map<String, Value>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    pub url: Option<String>,
    pub line: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Paused<'a> {
    context: ContextId,
    #[serde(borrow)]
    call_frames: Vec<CallFrame<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CallFrame<'a> {
    function_name: String,
    location: Location,
    #[serde(borrow)]
    scope_chain: Vec<Scope<'a>>,
}

#[derive(Deserialize)]
struct Scope<'a> {
    #[serde(borrow)]
    variables: BTreeMap<String, &'a RawValue>,
}

impl From<CallFrame<'_>> for Frame {
    fn from(CallFrame { function_name, location, scope_chain }: CallFrame) -> Self {
        let mut variables = Map::new();
        let all = scope_chain.into_iter().flat_map(|scope| scope.variables).filter(|(name, _)| name != "arguments");
        for (name, value) in all.take(100) {
            variables.entry(name).or_insert_with(|| Values::new(2, 50).read(value));
        }
        Self { function: function_name, location, variables }
    }
}

impl Debugger {
    pub fn pause(&self, tab: &ContextId) -> Option<Arc<Pause>> {
        Some(self.tabs.get(tab)?.pause.as_ref()?.0.clone())
    }

    /// Sets the points again if a tab has a new document: Firefox 153 loses those inside functions with each load.
    pub fn renew(&mut self, tab: &ContextId, document: Moment) -> Vec<Made> {
        let Some(tab) = self.tabs.get_mut(tab).filter(|tab| tab.document != document && tab.pause.is_none()) else {
            return Vec::new();
        };
        tab.document = document;
        self.points.values_mut().map(|point| point.set(&tab.bidi)).collect()
    }

    pub(super) fn resumed(&mut self, tab: &ContextId) {
        self.tabs.get_mut(tab).into_iter().for_each(|tab| tab.pause = None);
    }

    pub(super) fn paused(&mut self, tab: &ContextId, params: &RawValue, from: Provenance) -> serde_json::Result<()> {
        let Some(tab) = self.tabs.get_mut(tab) else { return Ok(()) };
        let Paused { context, call_frames } = serde_json::from_str(params.get())?;
        let frames: Vec<Frame> = call_frames.into_iter().take(MAX_FRAMES).map(Frame::from).collect();
        let place = frames.first().and_then(|frame| Some((frame.location.url.as_ref()?, frame.location.line)));
        let here: Vec<_> = self.points.values().filter(|point| place == Some((&point.url, point.line))).collect();
        let breaks = |point: &Point| point.expression.is_none();
        // With no point here, the page has come to a `debugger` statement.
        let wanted = if here.is_empty() { self.points.values().any(breaks) } else { here.iter().copied().any(breaks) };
        let allowed = from.is_allowed(&tab.policy);
        let stays = allowed && (std::mem::take(&mut tab.stepping) || wanted);

        let log = |expression: &String| {
            let source = format!(
                "try {{ console.log('logpoint:', ({expression}\n)) }} catch (error) {{ console.error('logpoint:', error) }}"
            );
            let params = json!({ "expression": source, "target": { "context": context }, "awaitPromise": false });
            tab.bidi.run("script.evaluate", params)
        };
        let logged: Vec<_> =
            here.iter().filter_map(|point| point.expression.as_ref()).filter(|_| allowed).map(log).collect();
        let (bidi, ended, resume) = (tab.bidi.clone(), CancellationToken::new(), json!({ "context": context }));
        if stays {
            tab.pause = Some((Arc::new(Pause { context, frames }), ended.clone().drop_guard()));
        }
        tokio::spawn(async move {
            futures_util::future::join_all(logged).await;
            if !stays || tokio::time::timeout(MAX_PAUSE, ended.cancelled()).await.is_err() {
                bidi.post("moz:debugging.resume", resume);
            }
        });
        Ok(())
    }
}
