//! Firefox's `moz:debugging` and `moz:profiler` modules, on V8's debugger and CPU profiler.
//!
//! Firefox counts lines and columns from one, and CDP from zero.

use std::time::Duration;

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use super::page::contexts::Target;
use super::script::preview;
use super::script::realms::Realm;
use super::session::Scope;
use super::state::{State, event};
use super::switches::Switch;
use super::{Bridge, Failure, Result};
use crate::bidi::ContextId;
use crate::cdp::{Field, SessionId, compact};

const PAUSED: &str = "moz:debugging.paused";

/// How many frames of a paused stack come with their variables, and how long reading those may take.
const INSPECTED_FRAMES: usize = 20;
const PATIENCE: Duration = Duration::from_secs(5);

/// The time between the profiler's samples, in microseconds.
const SAMPLING_INTERVAL: u32 = 500;

#[derive(Clone, PartialEq, Deserialize)]
struct Location {
    url: String,
    line: u32,
    column: Option<u32>,
}

#[derive(Default)]
pub struct Debugging {
    breakpoints: Vec<(String, Location)>,
    /// The session that is being profiled.
    profiled: Option<SessionId>,
}

struct Script {
    id: String,
    url: String,
    /// Its realm's number.
    realm: i64,
}

/// The debugger's view of one session.
#[derive(Default)]
pub struct Debuggee {
    /// Only those that have an address.
    scripts: Vec<Script>,
    /// The context that is paused, and the id of its top call frame.
    paused: Option<(ContextId, Value)>,
}

impl Debuggee {
    pub fn forget(&mut self, realm: &Realm) {
        self.scripts.retain(|script| script.realm != realm.number);
    }
}

impl State {
    fn is_debugged(&self, tab: &ContextId) -> bool {
        self.overridden(tab, "enabled").is_some_and(|enabled| enabled == true)
    }

    pub fn debugger_switches(&self, tab: &ContextId) -> Vec<Switch> {
        if !self.is_debugged(tab) {
            return Vec::new();
        }
        let mut switches = vec![Switch::pair("Debugger.enable", json!({}), "Debugger.disable")];
        let all = &self.debugging.breakpoints;
        for (index, (_, location)) in all.iter().enumerate() {
            // V8 refuses a second breakpoint at one place.
            if all[..index].iter().all(|(_, earlier)| earlier != location) {
                let (line, column) = (location.line.saturating_sub(1), location.column.map(|n| n.saturating_sub(1)));
                let place = compact(json!({ "url": location.url, "lineNumber": line, "columnNumber": column }));
                let name = place.to_string();
                switches
                    .push(Switch::pair("Debugger.setBreakpointByUrl", place, "Debugger.removeBreakpoint").named(&name));
            }
        }
        switches
    }

    /// Turning the debugger off resumes the page, and CDP says nothing of it.
    pub fn drop_debuggee(&mut self, session: &SessionId) {
        if self.sessions.get(session).is_some_and(|session| !self.is_debugged(&session.tab)) {
            self.on_resumed(session);
            self.sessions.entry(session.clone()).and_modify(|session| session.debuggee.scripts.clear());
        }
    }

    /// The id of the top call frame, while the page that a realm belongs to is paused.
    pub fn paused_frame(&self, realm: &Realm) -> Option<&Value> {
        let (context, frame) = self.sessions.get(&realm.session)?.debuggee.paused.as_ref()?;
        (*context == realm.context).then_some(frame)
    }

    pub fn on_script(&mut self, session: &SessionId, event: Value) {
        let Some(session) = self.sessions.get_mut(session) else { return };
        let (id, url) = (event["scriptId"].text().to_owned(), event["url"].text().to_owned());
        if !url.is_empty() && event["executionContextAuxData"]["isDefault"] == true {
            let realm = event["executionContextId"].as_i64().unwrap_or_default();
            session.debuggee.scripts.push(Script { id, url, realm });
        }
    }

    pub fn on_paused(&mut self, id: &SessionId, mut paused: Value) {
        let Some(session) = self.sessions.get_mut(id) else { return };
        let frames = paused["callFrames"].take();
        let script =
            |frame: &Value| session.debuggee.scripts.iter().find(|script| frame["location"]["scriptId"] == script.id);
        let locate = |frame: &Value| {
            let from_one = |key: &str| frame["location"][key].number() as u32 + 1;
            let url = script(frame).map_or("", |script| &script.url);
            json!({ "url": url, "line": from_one("lineNumber"), "column": from_one("columnNumber") })
        };
        let locations: Vec<_> = frames.list().iter().map(locate).collect();
        let realm =
            script(&frames[0]).and_then(|script| session.realms.iter().find(|realm| realm.number == script.realm));
        let context = realm.map_or(&session.root, |realm| &realm.context).clone();
        session.debuggee.paused = Some((context.clone(), frames[0]["callFrameId"].clone()));
        let (tab, session) = (session.tab.clone(), id.clone());
        if !self.hears(&tab, PAUSED) {
            return;
        }
        let place = self.outbox.reserve(&tab);
        self.spawn(move |bridge| async move {
            let mut params = locations.first().cloned().unwrap_or_default();
            let scopes = frames.list().iter().take(INSPECTED_FRAMES).map(|frame| scope_chain(&bridge, &session, frame));
            let mut scopes = tokio::time::timeout(PATIENCE, join_all(scopes)).await.unwrap_or_default().into_iter();
            let describe = |(index, (frame, location)): (usize, (&Value, Value))| {
                json!({
                    "callFrameId": index.to_string(),
                    "functionName": Some(frame["functionName"].text()).filter(|name| !name.is_empty()).unwrap_or("(anonymous)"),
                    "location": location,
                    "scopeChain": scopes.next().unwrap_or_default(),
                })
            };
            params["context"] = json!(context);
            params["callFrames"] = frames.list().iter().zip(locations).enumerate().map(describe).collect();
            bridge.lock().outbox.fill(place, event(PAUSED, &params));
        });
    }

    /// Returns whether the page was paused.
    pub fn on_resumed(&mut self, session: &SessionId) -> bool {
        let paused = self.sessions.get_mut(session).and_then(|session| session.debuggee.paused.take());
        let Some((context, _)) = paused else { return false };
        self.emit(&context, "moz:debugging.resumed", json!({ "context": context }));
        true
    }

    /// The scripts of a context.
    fn scripts(&self, context: &ContextId) -> Result<impl Iterator<Item = &Script>> {
        let frame = self.frame(context)?;
        let session =
            frame.session.as_ref().and_then(|id| self.sessions.get(id)).filter(|_| self.is_debugged(&frame.tab));
        let session = session.ok_or_else(|| Failure::unsupported("The debugger is not enabled for this context"))?;
        let realms: Vec<_> = session.realms.iter().filter(|realm| realm.context == *context).collect();
        Ok(session
            .debuggee
            .scripts
            .iter()
            .filter(move |script| realms.iter().any(|realm| realm.number == script.realm)))
    }
}

/// A call frame's scopes with their variables, but for the global object's.
async fn scope_chain(bridge: &Bridge, session: &SessionId, frame: &Value) -> Vec<Value> {
    let read = |scope: &Value| {
        let params = json!({ "objectId": scope["object"]["objectId"], "ownProperties": true, "generatePreview": true });
        let (reply, kind) = (bridge.call(session, "Runtime.getProperties", params), scope["type"].clone());
        async move {
            let reply = reply.await.unwrap_or_default();
            let variable = |each: &Value| {
                let value = each.get("value").map_or(json!({ "type": "uninitialized" }), preview::remote_value);
                (each["name"].text().to_owned(), value)
            };
            json!({
                "type": if kind == "local" || kind == "closure" { "function".into() } else { kind },
                "variables": reply["result"].list().iter().map(variable).collect::<Value>(),
            })
        }
    };
    join_all(frame["scopeChain"].list().iter().filter(|scope| scope["type"] != "global").map(read)).await
}

pub fn list_scripts(bridge: &Bridge, Target { context }: Target) -> Result<Value> {
    let state = bridge.lock();
    let mut seen = std::collections::HashSet::new();
    let urls = state.scripts(&context)?.map(|script| script.url.as_str()).filter(|url| seen.insert(*url));
    Ok(json!({ "scripts": urls.collect::<Value>() }))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    context: ContextId,
    script_url: String,
}

pub async fn source(bridge: &Bridge, Source { context, script_url }: Source) -> Result<Value> {
    let session = bridge.session(&context).await?;
    let id = bridge.lock().scripts(&context)?.find(|script| script.url == script_url).map(|script| script.id.clone());
    let id = id.ok_or_else(|| Failure::invalid(format!("No script has the address {script_url}")))?;
    let reply = bridge.call(&session, "Debugger.getScriptSource", json!({ "scriptId": id })).await?;
    Ok(json!({ "source": reply["scriptSource"] }))
}

#[derive(Deserialize)]
pub struct SetBreakpoint {
    location: Location,
}

pub async fn set_breakpoint(bridge: &Bridge, SetBreakpoint { location }: SetBreakpoint) -> Result<Value> {
    let id = bridge.lock().new_id("breakpoint");
    bridge.lock().debugging.breakpoints.push((id.clone(), location));
    bridge.apply(&Scope::default()).await?;
    Ok(json!({ "breakpoint": id }))
}

#[derive(Deserialize)]
pub struct RemoveBreakpoint {
    breakpoint: String,
}

pub async fn remove_breakpoint(bridge: &Bridge, RemoveBreakpoint { breakpoint }: RemoveBreakpoint) -> Result<Value> {
    let removed = bridge.lock().debugging.breakpoints.extract_if(.., |(id, _)| *id == breakpoint).next();
    removed.ok_or_else(|| Failure::invalid(format!("No breakpoint has the id {breakpoint}")))?;
    bridge.apply(&Scope::default()).await?;
    Ok(json!({}))
}

/// Resumes or steps with the CDP command `method`. A page that is not paused is left alone.
pub async fn proceed(bridge: &Bridge, method: &str, Target { context }: Target) -> Result<Value> {
    let session = bridge.session(&context).await?;
    // V8 answers before it tells that it has resumed, and the next command must not be aimed at the paused frame.
    if bridge.lock().on_resumed(&session) {
        bridge.call(&session, method, json!({})).await?;
    }
    Ok(json!({}))
}

fn is_profiling(bridge: &Bridge) -> bool {
    let state = bridge.lock();
    state.debugging.profiled.as_ref().is_some_and(|session| state.sessions.contains_key(session))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StartProfiler {
    active_context: ContextId,
}

pub async fn start_profiler(bridge: &Bridge, StartProfiler { active_context }: StartProfiler) -> Result<Value> {
    let session = bridge.session(&active_context).await?;
    if is_profiling(bridge) {
        return Err(Failure::unsupported("The profiler is already running"));
    }
    let started = {
        let mut state = bridge.lock();
        state.debugging.profiled = Some(session.clone());
        state.cdp.post(&session, "Profiler.enable", &json!({}));
        state.cdp.post(&session, "Profiler.setSamplingInterval", &json!({ "interval": SAMPLING_INTERVAL }));
        state.call(&session, "Profiler.start", json!({}))
    };
    started.await.inspect_err(|_| bridge.lock().debugging.profiled = None)
}

#[derive(Deserialize)]
pub struct StopProfiler {
    #[serde(default)]
    discard: bool,
}

/// Gives V8's profile itself, as `bridge:profile`, where Firefox gives the path of a file.
pub async fn stop_profiler(bridge: &Bridge, StopProfiler { discard }: StopProfiler) -> Result<Value> {
    let mut result = json!({ "path": null });
    let Some(session) = bridge.lock().debugging.profiled.take() else { return Ok(result) };
    let stopped = bridge.call(&session, "Profiler.stop", json!({}));
    bridge.lock().cdp.post(&session, "Profiler.disable", &json!({}));
    if !discard {
        result["bridge:profile"] = stopped.await?["profile"].take();
    }
    Ok(result)
}
