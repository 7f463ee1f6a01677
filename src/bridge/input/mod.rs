//! BiDi's `input` module.
//!
//! Events go to the session of the context that was named, in that frame's coordinates. They are written without
//! waiting for each other, except where Chromium would reorder or merge them.

pub mod files;
pub mod geometry;
mod keyboard;
mod mouse;

use std::time::Duration;

use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};

use self::geometry::{Point, Projection};
use self::keyboard::Keyboard;
use self::mouse::Mouse;
use super::failure::even_if_gone;
use super::page::contexts::Target;
use super::state::State;
use super::{Bridge, Result};
use crate::bidi::ContextId;
use crate::cdp::SessionId;

/// Chromium 156 with a window acknowledges and drops presses while it holds back a new page's first paint. For a page
/// with nothing to paint, it stops holding after half a second.
const PAINT_HOLDING: Duration = Duration::from_millis(700);

/// What is held down in a tab, and where its pointer is.
#[derive(Default)]
pub struct Devices {
    keyboard: Keyboard,
    mouse: Mouse,
}

/// Each takes no time, and its place is in the viewport.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
enum Action {
    Pause {},
    KeyDown { value: String },
    KeyUp { value: String },
    PointerDown { button: usize },
    PointerUp { button: usize },
    PointerMove { x: f64, y: f64 },
    Scroll { x: f64, y: f64, delta_x: f64, delta_y: f64 },
}

#[derive(Deserialize)]
struct Source {
    actions: Vec<Action>,
}

#[derive(Deserialize)]
pub struct Perform {
    context: ContextId,
    actions: Vec<Source>,
}

pub async fn perform(bridge: &Bridge, Perform { context, actions: sources }: Perform) -> Result<Value> {
    let mut run = Run::start(bridge, context).await?;
    for tick in 0..sources.iter().map(|source| source.actions.len()).max().unwrap_or_default() {
        for action in sources.iter().filter_map(|source| source.actions.get(tick)) {
            run.act(action).await?;
        }
    }
    run.finish().await
}

pub async fn release(bridge: &Bridge, Target { context }: Target) -> Result<Value> {
    let devices = bridge.lock().tab_of(&context)?.devices.clone();
    if devices.try_lock().is_ok_and(|devices| devices.keyboard.held().is_empty() && !devices.mouse.is_pressed()) {
        return Ok(json!({}));
    }
    let mut run = Run::start(bridge, context).await?;
    for button in run.devices.mouse.held() {
        run.act(&Action::PointerUp { button }).await?;
    }
    for value in run.devices.keyboard.held().into_iter().rev() {
        run.act(&Action::KeyUp { value }).await?;
    }
    run.finish().await
}

/// One command's turn at a tab's devices.
struct Run<'a> {
    bridge: &'a Bridge,
    context: ContextId,
    session: SessionId,
    devices: tokio::sync::OwnedMutexGuard<Devices>,
    projection: Option<Projection>,
    /// The events that the page has not handled yet, all of one CDP method.
    unhandled: Vec<BoxFuture<'static, Result<Value>>>,
    method: &'static str,
}

impl<'a> Run<'a> {
    async fn start(bridge: &'a Bridge, context: ContextId) -> Result<Self> {
        bridge.session(&context).await?;
        let devices = bridge.lock().tab_of(&context)?.devices.clone();
        let mut devices = devices.lock_owned().await;
        devices.mouse.forget_clicks();
        let session = bridge.prepared_session(&context).await?;
        let unpainted = |state: &State| state.sessions.get(&session).and_then(|session| session.unpainted_since);
        let since = unpainted(&bridge.lock()).filter(|since| since.elapsed() < PAINT_HOLDING);
        if let Some(since) = since {
            let painted = bridge.wait(|state| Ok(unpainted(state).is_none()));
            let _ = tokio::time::timeout_at(since + PAINT_HOLDING, painted).await;
        }
        Ok(Self { bridge, context, session, devices, projection: None, unhandled: Vec::new(), method: "" })
    }

    async fn act(&mut self, action: &Action) -> Result<()> {
        match action {
            Action::Pause {} => {}
            Action::KeyDown { value } => {
                let (event, text) = self.devices.keyboard.press(value);
                self.send("Input.dispatchKeyEvent", event).await?;
                if let Some(text) = text {
                    self.send("Input.insertText", json!({ "text": text })).await?;
                }
            }
            Action::KeyUp { value } => {
                if let Some(event) = self.devices.keyboard.release(value) {
                    self.send("Input.dispatchKeyEvent", event).await?;
                }
            }
            Action::PointerDown { button } => {
                let event = self.devices.mouse.press(*button)?;
                self.send_mouse(event).await?;
            }
            Action::PointerUp { button } => {
                let event = self.devices.mouse.release(*button)?;
                self.send_mouse(event).await?;
            }
            Action::PointerMove { x, y } => {
                let to = self.locate(*x, *y).await?;
                let event = self.devices.mouse.move_to(to);
                self.send_mouse(Some(event)).await?;
                // Moves in a queue are merged, and one with a button down may start a drag that takes the later events.
                if self.devices.mouse.is_pressed() {
                    self.flush().await?;
                }
            }
            Action::Scroll { x, y, delta_x, delta_y } => {
                let Point { x, y } = self.locate(*x, *y).await?;
                let wheel = json!({ "type": "mouseWheel", "x": x, "y": y, "deltaX": delta_x, "deltaY": delta_y });
                self.send_mouse(Some(wheel)).await?;
            }
        }
        Ok(())
    }

    /// A place, in the coordinates of the session's viewport.
    async fn locate(&mut self, x: f64, y: f64) -> Result<Point> {
        let projection = match self.projection {
            Some(projection) => projection,
            None => *self.projection.insert(Projection::of(self.bridge, &self.session, &self.context).await?),
        };
        let point = projection.place(x, y);
        if point.x < 0.0 || point.y < 0.0 {
            return Err(geometry::out_of_bounds());
        }
        Ok(point)
    }

    async fn send_mouse(&mut self, event: Option<Value>) -> Result<()> {
        let Some(mut event) = event else { return Ok(()) };
        event["modifiers"] = self.devices.keyboard.modifiers().into();
        self.send("Input.dispatchMouseEvent", event).await
    }

    async fn send(&mut self, method: &'static str, event: Value) -> Result<()> {
        // A mouse event waits for a hit test, during which a key would overtake it.
        if std::mem::replace(&mut self.method, method) != method {
            self.flush().await?;
        }
        self.unhandled.push(Box::pin(self.bridge.call(&self.session, method, event)));
        Ok(())
    }

    async fn flush(&mut self) -> Result<()> {
        for handled in std::mem::take(&mut self.unhandled) {
            even_if_gone(handled.await)?;
        }
        Ok(())
    }

    async fn finish(mut self) -> Result<Value> {
        self.flush().await?;
        Ok(json!({}))
    }
}
