//! A video of one tab. Firefox writes it in the person's download folder, from which it is moved to ours.

use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::Done;
use crate::error::{Code, Error, Result};
use crate::events::State;
use crate::page::{Tab, output};
use crate::text::{Render, Text};
use crate::tools::{Call, NoArguments};

const USUAL_SECONDS: u64 = 60;
const MAX_SECONDS: u64 = 300;

#[derive(Deserialize, JsonSchema)]
pub struct Length {
    /// A screencast ends after this; default 60
    seconds: Option<u64>,
}

#[derive(Deserialize)]
struct Started {
    screencast: String,
    path: PathBuf,
}

pub async fn start(call: Call, tab: Tab, Length { seconds }: Length) -> Result<Done> {
    let seconds = seconds.filter(|&seconds| seconds > 0).unwrap_or(USUAL_SECONDS);
    let connection = call.browser().await?;
    if seconds > MAX_SECONDS {
        return Err(Code::InvalidArgument
            .because("That is too long.")
            .fix(format!("Give at most {MAX_SECONDS} seconds.")));
    }
    if connection.equipment.lock().screencast.is_some() {
        return Err(Code::InvalidArgument.because("There is a screencast already.").fix("Use screencastStop first."));
    }
    if tab.browser.remote {
        return Err(Code::Unsupported.because("A remote browser keeps the video to itself.").fix("Use a local one."));
    }
    off_limits(&tab, &tab.events.state()).map_or(Ok(()), Err)?;
    let started = tab.send("browsingContext.startScreencast", json!({ "context": tab.context })).await;
    let started = started.map_err(|error| error.offered_by("Firefox 157"))?;
    let stop = CancellationToken::new();
    let recording = tokio::spawn(record(tab, started, Duration::from_secs(seconds), stop.clone()));
    connection.equipment.lock().screencast = Some((stop.drop_guard(), recording));
    Ok(Done::new(format!("recording for up to {seconds} s")))
}

fn off_limits(tab: &Tab, state: &State) -> Option<Error> {
    let shown = state.contexts_in(&tab.context).into_iter().any(|it| !state.provenance(&it).is_allowed(&tab.policy));
    (shown && tab.policy.restricts()).then(|| {
        Code::SiteNotAllowed
            .because("The tab showed a page or frame that is not allowed, so there is no video.")
            .fix("Record allowed sites only.")
    })
}

async fn record(tab: Tab, started: Started, length: Duration, stop: CancellationToken) -> Result<PathBuf> {
    let Started { screencast, path } = started;
    let forbidden = tokio::select! {
        biased;
        error = tab.events.until(|state| off_limits(&tab, state)) => Some(error),
        _ = tokio::time::timeout(length, stop.cancelled()) => None,
    };
    let stopped = tab.bidi.run("browsingContext.stopScreencast", json!({ "screencast": screencast })).await;
    let video = std::fs::read(&path).map_err(|cause| Error::file("read", &path, cause));
    let _ = std::fs::remove_file(&path);
    forbidden.map_or(Ok(()), Err)?;
    stopped?;
    match video? {
        video if video.is_empty() => Err(Code::Timeout.because("No frame was recorded.").fix("Record for longer.")),
        video => output::save(&tab.policy.settings, "screencast", "webm", &video),
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Video {
    path: PathBuf,
}

impl Render for Video {
    fn render(&self, text: &mut Text) {
        text.say(format!("saved {}", self.path.display()));
    }
}

pub async fn stop(call: Call, _: NoArguments) -> Result<Video> {
    let screencast = call.browser().await?.equipment.lock().screencast.take();
    let (running, recording) = screencast
        .ok_or_else(|| Code::InvalidArgument.because("There is no screencast.").fix("Use screencastStart first."))?;
    drop(running);
    Ok(Video { path: recording.await.map_err(Error::internal)?? })
}
