//! Navigation: CDP's events go to each frame's tracker, and the commands wait on it.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::frames::address;
use super::tracker::{Kind, Outcome, Stage, Step, Tracker};
use crate::bidi::ContextId;
use crate::bridge::state::{State, context};
use crate::bridge::{Bridge, Failure, Result, now};
use crate::cdp::{ABORTED, Field, SessionId};

/// Chromium 156 stops loading a frame before it says that the navigation became a download. Nothing else tells that
/// from a failure, so a failure is reported only after this long.
const DOWNLOAD_NOTICE: Duration = Duration::from_millis(250);

impl State {
    /// Tells a frame's tracker something, and sends the events that follow.
    pub fn track<T>(&mut self, id: &ContextId, news: impl FnOnce(&mut Tracker) -> T) -> Option<T> {
        let result = news(&mut self.frames.get_mut(id)?.navigation);
        self.report_navigation(id);
        Some(result)
    }

    pub fn report_navigation(&mut self, id: &ContextId) {
        let Some(frame) = self.frames.get_mut(id) else { return };
        for Step { kind, navigation, url } in frame.navigation.take_steps() {
            let method = match kind {
                Kind::Started => "browsingContext.navigationStarted",
                Kind::Failed => "browsingContext.navigationFailed",
                Kind::Reached(Stage::Committed) => "browsingContext.navigationCommitted",
                Kind::Reached(Stage::Interactive) => "browsingContext.domContentLoaded",
                Kind::Reached(Stage::Complete) => "browsingContext.load",
            };
            self.emit(id, method, json!({ "context": id, "navigation": navigation, "timestamp": now(), "url": url }));
        }
    }

    pub fn on_started_navigating(&mut self, _: &SessionId, event: Value) {
        let id = event["loaderId"].text();
        self.track(&context(&event["frameId"]), |tracker| match event["navigationType"].text() {
            "sameDocument" | "historySameDocument" => tracker.start_moving(id),
            _ => tracker.start(id, event["url"].text()),
        });
    }

    pub fn on_navigated(&mut self, session: &SessionId, event: Value) {
        let (info, id) = (&event["frame"], context(&event["frame"]["id"]));
        let (loader, url) = (info["loaderId"].text(), address(info));
        self.on_revived(session);
        self.end_document(&id);
        let Some(frame) = self.frames.get_mut(&id) else { return };
        frame.session = Some(session.clone());
        frame.locate(info);
        if let Some(tab) = self.tabs.get_mut(&id) {
            tab.unheard_logs.clear();
        }
        let restored = event["type"] == "BackForwardCacheRestore";
        if let Some(session) = self.sessions.get_mut(session).filter(|session| session.tab == id) {
            session.unpainted_since = (!restored).then(Instant::now);
        }
        if restored {
            // No event tells of the frames that come back with the page.
            self.read_frames(session);
            self.read_missing_frames(session);
            self.track(&id, |tracker| tracker.restore(loader, &url));
        } else {
            self.track(&id, |tracker| tracker.commit(loader, &url));
        }
    }

    pub fn on_navigated_within(&mut self, _: &SessionId, event: Value) {
        let (id, url) = (context(&event["frameId"]), event["url"].text());
        let Some(frame) = self.frames.get_mut(&id) else { return };
        frame.set_url(url);
        let navigation = frame.navigation.moved(url);
        let mut params = json!({ "context": id, "timestamp": now(), "url": url });
        if event["navigationType"] == "fragment" {
            params["navigation"] = navigation.unwrap_or_else(|| self.new_id("navigation")).into();
            self.emit(&id, "browsingContext.fragmentNavigated", params);
        } else {
            self.emit(&id, "browsingContext.historyUpdated", params);
        }
    }

    pub fn on_lifecycle(&mut self, session: &SessionId, event: Value) {
        let (id, loader) = (context(&event["frameId"]), event["loaderId"].text());
        if let Some(session) = self.sessions.get_mut(session).filter(|session| session.tab == id) {
            match event["name"].text() {
                "DOMContentLoaded" => session.unpainted_since = session.unpainted_since.map(|_| Instant::now()),
                "firstPaint" => session.unpainted_since = None,
                _ => {}
            }
        }
        let live = self.sessions.get(session).is_some_and(|session| session.live);
        self.track(&id, |tracker| match event["name"].text() {
            "DOMContentLoaded" => tracker.reach(loader, Stage::Interactive, live),
            "load" => tracker.reach(loader, Stage::Complete, live),
            // A new frame's blank document is never committed.
            "init" if tracker.loader().is_none() && !tracker.is_navigating() => tracker.find(loader, "about:blank"),
            _ => {}
        });
    }

    pub fn on_stopped_loading(&mut self, session: &SessionId, event: Value) {
        let id = context(&event["frameId"]);
        let Some(frame) = self.frames.get(&id) else { return };
        if !frame.navigation.is_navigating() && frame.navigation.has_reached(Stage::Complete) {
            return;
        }
        let latest = frame.navigation.latest().map(str::to_owned);
        let caught_up = self.catch_up(&frame.session.clone().unwrap_or_else(|| session.clone()));
        self.spawn(|bridge| async move {
            let _ = caught_up.await;
            if bridge.lock().frame(&id).is_ok_and(|frame| frame.navigation.is_navigating()) {
                tokio::time::sleep(DOWNLOAD_NOTICE).await;
            }
            let mut state = bridge.lock();
            state.track(&id, |tracker| tracker.stop(latest.as_deref()));
            state.wake();
        });
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Wait {
    #[default]
    None,
    Interactive,
    Complete,
}

#[derive(Deserialize)]
pub struct Navigate {
    context: ContextId,
    url: url::Url,
    #[serde(default)]
    wait: Wait,
}

pub async fn navigate(bridge: &Bridge, Navigate { context, url, wait }: Navigate) -> Result<Value> {
    let session = bridge.prepared_session(&context).await?;
    let before = bridge.lock().frame(&context)?.navigation.latest().map(str::to_owned);
    let reply = match bridge.call(&session, "Page.navigate", json!({ "frameId": context, "url": url })).await {
        Ok(reply) => reply,
        // The session of a frame ends when the frame leaves its process.
        Err(failure) if failure.is_no_frame() => return arrive_after(bridge, &context, before, wait).await,
        Err(failure) => return Err(failure),
    };
    match (reply["loaderId"].as_str(), reply["errorText"].as_str()) {
        (Some(id), None) => {
            bridge.lock().track(&context, |tracker| tracker.accept(id, url.as_str()));
            arrive(bridge, &context, id, wait).await
        }
        (None, None) => {
            bridge.wait(|state| Ok(!state.frame(&context)?.navigation.is_navigating())).await?;
            Ok(json!({ "navigation": bridge.lock().frame(&context)?.navigation.latest_move(), "url": url }))
        }
        (Some(id), _) if reply["isDownload"] == true => {
            outcome(bridge, &context, id).await?;
            Ok(json!({ "navigation": id, "url": bridge.lock().frame(&context)?.url }))
        }
        (Some(id), Some(error)) => {
            // Any error but an abort commits an error page.
            bridge.lock().track(&context, |tracker| match error {
                ABORTED => tracker.abort(id),
                _ => tracker.accept(id, url.as_str()),
            });
            outcome(bridge, &context, id).await?;
            Err(Failure::unknown(error))
        }
        (None, Some(error)) => Err(Failure::unknown(error)),
    }
}

async fn outcome(bridge: &Bridge, context: &ContextId, id: &str) -> Result<Outcome> {
    bridge.until(|state| Ok(state.frame(context)?.navigation.outcome(id))).await
}

/// Waits for a navigation's document to load. If that document sends the frame on, its successor counts.
async fn arrive(bridge: &Bridge, context: &ContextId, id: &str, wait: Wait) -> Result<Value> {
    let stage = match (outcome(bridge, context, id).await?, wait) {
        (Outcome::Failed, _) => return Err(Failure::unknown(ABORTED)),
        (Outcome::Committed, _) if bridge.lock().frame(context)?.unreachable => {
            return Err(Failure::unknown("The browser shows its error page"));
        }
        (Outcome::Download, _) | (_, Wait::None) => Stage::Committed,
        (_, Wait::Interactive) => Stage::Interactive,
        (_, Wait::Complete) => Stage::Complete,
    };
    bridge
        .wait(|state| state.check_alive(context).and(Ok(state.frame(context)?.navigation.has_reached(stage))))
        .await?;
    Ok(json!({ "navigation": id, "url": bridge.lock().frame(context)?.url }))
}

/// Like [`arrive`], for the navigation that follows `before`.
pub async fn arrive_after(bridge: &Bridge, context: &ContextId, before: Option<String>, wait: Wait) -> Result<Value> {
    let next = |state: &mut State| {
        Ok(state.frame(context)?.navigation.latest().filter(|id| Some(*id) != before.as_deref()).map(str::to_owned))
    };
    arrive(bridge, context, &bridge.until(next).await?, wait).await
}

#[derive(Deserialize)]
pub struct Traverse {
    context: ContextId,
    delta: isize,
}

pub async fn traverse(bridge: &Bridge, Traverse { context, delta }: Traverse) -> Result<Value> {
    bridge.lock().tab(&context)?;
    let session = bridge.prepared_session(&context).await?;
    let history = bridge.call(&session, "Page.getNavigationHistory", json!({})).await?;
    let entry = (history["currentIndex"].number() as usize)
        .checked_add_signed(delta)
        .and_then(|index| history["entries"].get(index))
        .ok_or_else(|| Failure::new("no such history entry", format!("No history entry is {delta} away")))?;
    bridge.call(&session, "Page.navigateToHistoryEntry", json!({ "entryId": entry["id"] })).await?;
    bridge.wait(|state| Ok(!state.frame(&context)?.navigation.is_navigating())).await?;
    Ok(json!({}))
}
