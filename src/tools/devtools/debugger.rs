//! Breakpoints, logpoints and stepping. The debugger is on only while there is a point, a pause or a question for it.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Done, Removal};
use crate::bidi::Held;
use crate::discovery::Family;
use crate::error::{Code, Error, Result};
use crate::events::{Debugged, Events, Frame, Pause, Point, State};
use crate::page::navigate::page_of;
use crate::page::problems::short;
use crate::page::{Tab, script};
use crate::policy::{MASK, is_secret_name};
use crate::text::{self, Render, Text};
use crate::tools::{Call, NoArguments};

const ENABLE: &str = "moz:debugging.setDebuggerEnabled";
const RESUME: &str = "moz:debugging.resume";
/// A pause in our own probe is known by this variable.
const MARKER: &str = "bidiProbe";
/// The longest that a step waits for a promise. Nothing tells whether that will ever settle.
const AWAITING: Duration = Duration::from_secs(10);

/// The debugger of one tab, on for at least as long as this lives.
pub struct Session<'a> {
    pub tab: &'a Tab,
}

impl<'a> Session<'a> {
    pub async fn open(call: &Call, tab: &'a Tab) -> Result<Self> {
        call.admit_tab(tab).await?;
        let (contexts, document) = ([&tab.context], tab.navigation().committed);
        tab.events.state().debugger.tabs.entry(tab.context.clone()).or_insert_with(|| {
            let events = json!({ "events": ["moz:debugging"], "contexts": contexts });
            Debugged {
                bidi: tab.bidi.clone(),
                policy: tab.policy.clone(),
                _subscription: Held::new(&tab.bidi, "session.subscribe", events, "session.unsubscribe"),
                document,
                stepping: false,
                pause: None,
            }
        });
        let session = Self { tab };
        let enabled = tab.bidi.run(ENABLE, json!({ "enabled": true, "contexts": contexts })).await;
        enabled.map_err(|failure| Error::from(failure).offered_by("Firefox 153 or Chromium"))?;
        Ok(session)
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        switch_off_if_idle(&self.tab.events);
    }
}

fn switch_off_if_idle(events: &Events) {
    let debugger = &mut events.state().debugger;
    let idle = debugger.points.is_empty();
    for (context, tab) in debugger.tabs.extract_if(|_, tab| idle && tab.pause.is_none()) {
        tab.bidi.post(ENABLE, json!({ "enabled": null, "contexts": [context] }));
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Place {
    url: String,
    line: u32,
}

#[derive(Deserialize, JsonSchema)]
pub struct Logpoint {
    #[serde(flatten)]
    place: Place,
    expression: String,
}

pub async fn breakpoint(call: Call, tab: Tab, place: Place) -> Result<Done> {
    add(&call, &tab, place, None).await
}

pub async fn logpoint(call: Call, tab: Tab, Logpoint { place, expression }: Logpoint) -> Result<Done> {
    let expression = expression.trim_end().trim_end_matches(';').to_owned();
    if script::parse(&tab, &expression).await? != script::Form::Expression {
        return Err(Code::InvalidArgument.because("A logpoint cannot run statements.").fix("Give one expression."));
    }
    add(&call, &tab, place, Some(expression)).await
}

async fn add(call: &Call, tab: &Tab, Place { url, line }: Place, expression: Option<String>) -> Result<Done> {
    let session = Session::open(call, tab).await?;
    // A whole address can name a script that is yet to load.
    let url = match session.script(&url).await {
        Err(Error { code: Code::InvalidArgument, .. }) if url.starts_with("http") && url.contains("://") => {
            tab.policy.check(&url)?;
            tab.notes.say("No such script is loaded now; the point takes effect when one is.");
            url
        }
        found => found?,
    };
    if page_of(&tab.url()) != url
        && let Ok(source) = session.source(&url).await
        && source
            .lines()
            .nth((line as usize).wrapping_sub(1))
            .map(str::trim)
            .is_none_or(|it| it.is_empty() || it.starts_with("//"))
    {
        let error = Code::InvalidArgument.because(format!("The script has no code on line {line}."));
        return Err(error.fix("See devtools.source."));
    }
    let same = |point: &Point| (&point.url, point.line) == (&url, line);
    tab.events.state().debugger.points.retain(|_, point| !same(point));
    let mut point = Point::new(url, line, expression);
    point.set(&tab.bidi).await?;
    let debugger = &mut tab.events.state().debugger;
    debugger.last_point += 1;
    let message = format!("{} at line {line}", if point.expression.is_some() { "logs" } else { "pauses" });
    debugger.points.insert(debugger.last_point, point);
    Ok(Done { id: Some(format!("b{}", debugger.last_point)), message })
}

/// Removing the last point also lets every paused page go on.
pub async fn unbreak(call: Call, removal: Removal) -> Result<Done> {
    let connection = call.browser().await?;
    let (done, paused) = {
        let debugger = &mut connection.events.state().debugger;
        let done = removal.apply('b', &mut debugger.points)?;
        let pauses =
            debugger.tabs.values_mut().filter(|_| debugger.points.is_empty()).filter_map(|tab| tab.pause.take());
        (done, pauses.map(|(pause, _)| pause).collect::<Vec<_>>())
    };
    for pause in paused {
        connection.bidi.run(RESUME, json!({ "context": pause.context })).await?;
    }
    switch_off_if_idle(&connection.events);
    Ok(done)
}

#[derive(Serialize, JsonSchema)]
pub struct Stack {
    paused: bool,
    /// Innermost first.
    frames: Vec<Frame>,
}

impl Render for Stack {
    fn render(&self, text: &mut Text) {
        text.say(if self.paused { "paused" } else { "running" });
        for (depth, Frame { function, location, variables }) in self.frames.iter().enumerate() {
            let url = location.url.as_deref().unwrap_or_default();
            text.quote(format!("at {} {url}:{}", text::line(function, 80), location.line));
            for (name, value) in variables.iter().filter(|_| depth < 3) {
                text.quote(format!("  {} = {}", text::line(name, 80), text::line(&value.to_string(), 200)));
            }
        }
    }
}

impl Stack {
    fn of(tab: &Tab) -> Self {
        let pause = tab.pause();
        let mut frames = pause.as_ref().map(|pause| pause.frames.clone()).unwrap_or_default();
        for Frame { location, variables, .. } in &mut frames {
            location.url = location.url.as_ref().map(|url| short(tab, url));
            let mut left: Vec<_> = variables.iter_mut().map(|(name, value)| (name.as_str(), value)).collect();
            while let Some((name, value)) = left.pop() {
                match value {
                    Value::String(_) | Value::Number(_) if is_secret_name(name) => *value = MASK.into(),
                    Value::String(text) => *text = tab.policy.secrets.redact(text),
                    Value::Number(number) if tab.policy.secrets.redact(&number.to_string()).contains(MASK) => {
                        *value = MASK.into();
                    }
                    Value::Array(items) => left.extend(items.iter_mut().map(|item| (name, item))),
                    Value::Object(fields) => left.extend(fields.iter_mut().map(|(name, value)| (name.as_str(), value))),
                    _ => {}
                }
            }
        }
        Self { paused: pause.is_some(), frames }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Patience {
    /// For paused: ms to wait for a pause
    timeout: Option<u32>,
}

pub async fn paused(call: Call, tab: Tab, Patience { timeout }: Patience) -> Result<Stack> {
    call.admit_tab(&tab).await?;
    let patience = Duration::from_millis(timeout.unwrap_or_default().into());
    tab.within(patience, tab.events.until(|state| state.debugger.pause(&tab.context))).await;
    Ok(Stack::of(&tab))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Direction {
    #[default]
    Over,
    Into,
    Out,
}

#[derive(Deserialize, JsonSchema)]
pub struct Step {
    #[serde(default)]
    direction: Direction,
}

pub async fn step(call: Call, tab: Tab, Step { direction }: Step) -> Result<Stack> {
    let method = match direction {
        Direction::Over => "moz:debugging.stepOver",
        Direction::Into => "moz:debugging.stepInto",
        Direction::Out => "moz:debugging.stepOut",
    };
    go_on(&call, &tab, method, true).await
}

pub async fn resume(call: Call, tab: Tab, _: NoArguments) -> Result<Stack> {
    go_on(&call, &tab, RESUME, false).await
}

async fn go_on(call: &Call, tab: &Tab, method: &'static str, stepping: bool) -> Result<Stack> {
    call.admit_tab(tab).await?;
    let pause = tab.events.state().debugger.tabs.get_mut(&tab.context).and_then(|debugged| {
        debugged.stepping = stepping && debugged.pause.is_some();
        Some(debugged.pause.as_ref()?.0.clone())
    });
    let pause = pause.ok_or_else(|| {
        Code::InvalidArgument.because(format!("{} is not paused.", tab.id)).fix("Set a breakpoint and act on the page.")
    })?;
    release(tab, &pause, method).await?;
    let marked = format!("{{ let {MARKER} = 0; {MARKER}++ }}");
    // Firefox 153 can pause in a probe while it is paused already, and then never goes on. What does not parse runs no code.
    probe(tab, &pause, if tab.browser.family == Family::Firefox { ")" } else { &marked }).await?;
    if stepping && tab.pause().is_none() {
        if awaits(tab, &pause).await != Some(true) {
            // A step past the end of the code stays armed, and would stop whatever runs next.
            probe(tab, &pause, &marked).await?;
            tab.events.state().debugger.tabs.entry(tab.context.clone()).and_modify(|it| it.stepping = false);
        } else if tab.within(AWAITING, tab.events.until(|state| tab.obstacle(state))).await.is_none() {
            tab.notes.say("The step may still be at its await; devtools.paused with a timeout waits on.");
        }
    }
    Ok(Stack::of(tab))
}

/// Ends a pause with `method`, and waits until the page has left it.
async fn release(tab: &Tab, pause: &Arc<Pause>, method: &'static str) -> Result<()> {
    tab.bidi.run(method, json!({ "context": pause.context })).await?;
    let left = |state: &mut State| {
        let held = state.debugger.tabs.get_mut(&tab.context).map(|debugged| &mut debugged.pause);
        match held.filter(|held| held.as_ref().is_some_and(|(now, _)| Arc::ptr_eq(now, pause))) {
            // Firefox 153 sends no `resumed` for a step.
            Some(held) if tab.browser.family == Family::Firefox => held.take().map(drop),
            Some(_) => None,
            None => Some(()),
        }
    };
    tab.events.until(left).await;
    Ok(())
}

/// Waits for the next pause or the end of the running code, which is when the page gets to evaluate `expression`.
async fn probe(tab: &Tab, from: &Pause, expression: &str) -> Result<()> {
    if tab.pause().is_none() {
        let params = json!({ "expression": expression, "target": { "context": from.context }, "awaitPromise": false });
        let _ = tokio::time::timeout_at(tab.deadline, tab.send::<IgnoredAny>("script.evaluate", params)).await;
    }
    match tab.pause().filter(|pause| pause.frames.iter().any(|frame| frame.variables.contains_key(MARKER))) {
        Some(own) => release(tab, &own, RESUME).await,
        None => Ok(()),
    }
}

/// Whether the line of a pause has an `await`, so that a step from it can end in a later task.
async fn awaits(tab: &Tab, pause: &Pause) -> Option<bool> {
    let place = &pause.frames.first()?.location;
    let source = tab.unless_stopped(Session { tab }.source(place.url.as_ref()?)).await.ok()?.ok()?;
    Some(source.lines().nth((place.line as usize).checked_sub(1)?)?.contains("await"))
}
