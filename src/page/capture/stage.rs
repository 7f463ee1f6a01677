//! Keeps secrets, and frames of sites that are not allowed, out of a picture: they are hidden while it is taken.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;

use crate::bidi::{ContextId, ContextInfo, Tree};
use crate::error::{Code, Result};
use crate::page::snapshot::{self, Control};
use crate::page::{Document, Tab};

const FRAME_PATIENCE: Duration = Duration::from_secs(2);
/// How many pictures are taken of a page that keeps loading foreign frames.
const ATTEMPTS: usize = 3;

/// In CSS pixels from the corner of a viewport.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct Area {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Area {
    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn height(self) -> f64 {
        self.bottom - self.top
    }

    /// The part of it that is in `other`, unless that is less than a pixel.
    pub fn within(self, other: Self) -> Option<Self> {
        let (left, top) = (self.left.max(other.left), self.top.max(other.top));
        let part = Self { left, top, right: self.right.min(other.right), bottom: self.bottom.min(other.bottom) };
        (part.width() >= 1.0 && part.height() >= 1.0).then_some(part)
    }

    /// An area of a frame's viewport, as the parent of that frame sees it.
    fn seen_through(self, frame: Self) -> Option<Self> {
        let Self { left: x, top: y, .. } = frame;
        Self { left: self.left + x, top: self.top + y, right: self.right + x, bottom: self.bottom + y }.within(frame)
    }
}

#[derive(Default)]
pub struct Wanted {
    /// The element to find.
    pub target: Option<(Document, u32)>,
    pub labels: bool,
    pub whole_page: bool,
}

/// What is where, in a document and its frames.
pub struct Scene {
    pub viewport: Area,
    pub page: Area,
    /// Device pixels to a CSS pixel.
    pub ratio: f64,
    pub target: Option<Area>,
    pub labels: Vec<(Document, Control, Area)>,
    /// How many things that would show are hidden.
    pub hidden: usize,
}

#[derive(Deserialize)]
struct Composed {
    veiled: usize,
    viewport: Area,
    page: Area,
    ratio: f64,
    target: Option<Area>,
    labels: Vec<Label>,
    frames: Vec<Frame>,
}

#[derive(Deserialize)]
struct Label {
    control: Control,
    #[serde(rename = "box")]
    area: Area,
}

#[derive(Deserialize)]
struct Frame {
    number: u32,
    #[serde(rename = "box")]
    area: Area,
    drawn: bool,
}

/// Shows again what it hid when it is dropped.
struct Stage<'a> {
    tab: &'a Tab,
    wanted: &'a Wanted,
    veiled_in: Mutex<Vec<Document>>,
    veiled_frames: Mutex<HashSet<ContextId>>,
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        self.veiled_in.lock().iter().for_each(|document| drop(document.call::<(), _>("unveil", ())));
    }
}

/// Runs `take` with the page made safe to picture, and keeps its result only if the page stayed so.
/// An `early` picture, asked for just now, stands in for that if there turns out to be nothing to hide.
pub async fn staged<T, F>(
    tab: &Tab,
    wanted: &Wanted,
    mut early: Option<BoxFuture<'_, Result<T>>>,
    take: impl Fn(&Scene) -> F,
) -> Result<(Scene, T)>
where
    F: Future<Output = Result<T>>,
{
    for attempt in 1..=ATTEMPTS {
        let stage = Stage { tab, wanted, veiled_in: Mutex::default(), veiled_frames: Mutex::default() };
        let committed = tab.navigation().committed;
        // The document that last answered is most likely still there, which saves asking.
        let known = tab.uids.latest(&tab.context).filter(|known| attempt == 1 && known.seen >= committed);
        let early = early.take().filter(|_| known.is_some());
        let scene =
            match stage.compose(&tab.context, known.map(|identity| Document { tab: tab.clone(), identity })).await {
                Err(error) if error.code == Code::StaleUid && attempt < ATTEMPTS => continue,
                scene => scene?,
            };
        let picture = match early.filter(|_| stage.veiled_in.lock().is_empty()) {
            Some(early) => early.await?,
            None => take(&scene).await?,
        };
        let tree: Tree = tab.send("browsingContext.getTree", json!({ "root": tab.context })).await?;
        if tab.navigation().committed == committed && stage.covers(&tree.contexts) {
            return Ok((scene, picture));
        }
        if attempt == 1 {
            snapshot::open_closed_roots(tab).await?;
        }
    }
    Err(Code::SiteNotAllowed
        .because("The page kept changing, or has a frame of a site that is not allowed and cannot be hidden.")
        .fix("Take a snapshot instead, or try again."))
}

impl Stage<'_> {
    fn compose<'a>(&'a self, context: &'a ContextId, known: Option<Document>) -> BoxFuture<'a, Result<Scene>> {
        async move {
            let Wanted { target, labels, whole_page } = self.wanted;
            let duration = self.tab.deadline.saturating_duration_since(Instant::now()).as_millis() as u64 + 2000;
            let node = target.as_ref().filter(|(document, _)| document.context() == context).map(|(_, node)| node);
            let whole_page = *whole_page && *context == self.tab.context;
            let arguments = json!({ "duration": duration, "node": node, "labels": labels, "wholePage": whole_page });
            // It changes how the page is drawn, so it runs only in a document whose site has been checked.
            let document = match known {
                Some(document) => document,
                None => self.tab.document(context).await?,
            };
            let composed = document.exchange::<Composed>("compose", arguments, &[]).await;
            if !matches!(&composed, Ok((it, _)) if it.veiled == 0 && it.frames.is_empty()) {
                self.veiled_in.lock().push(document.clone());
            }
            let (Composed { veiled, viewport, page, ratio, target, labels, frames }, windows) = composed?;
            let labels = labels.into_iter().map(|label| (document.clone(), label.control, label.area)).collect();
            let mut scene = Scene { viewport, page, ratio, target, labels, hidden: veiled };

            let frames: Vec<_> =
                frames.iter().zip(windows).filter_map(|(it, window)| Some((it, window.value.context?))).collect();
            let inner = frames.iter().map(|(frame, context)| async {
                if frame.drawn { self.tab.within(FRAME_PATIENCE, self.compose(context, None)).await } else { None }
            });
            let mut unread = Vec::new();
            for ((frame, context), inner) in frames.iter().zip(join_all(inner).await) {
                let Some(Ok(inner)) = inner else {
                    unread.push(frame.number);
                    self.veiled_frames.lock().insert(context.clone());
                    scene.hidden += usize::from(frame.drawn);
                    continue;
                };
                scene.hidden += inner.hidden;
                scene.target = scene.target.or(inner.target.and_then(|area| area.seen_through(frame.area)));
                let seen =
                    |(document, control, area): (_, _, Area)| Some((document, control, area.seen_through(frame.area)?));
                scene.labels.extend(inner.labels.into_iter().filter_map(seen));
            }
            if !unread.is_empty() {
                document.call::<(), _>("veil", json!({ "nodes": unread, "duration": duration })).await?;
            }
            Ok(scene)
        }
        .boxed()
    }

    /// Whether each of these contexts, and all within it, is allowed or hidden.
    fn covers(&self, tops: &[ContextInfo]) -> bool {
        let veiled = self.veiled_frames.lock();
        let mut left: Vec<_> = tops.iter().collect();
        while let Some(frame) = left.pop() {
            if !veiled.contains(&frame.context) {
                if self.tab.policy.check_part(&frame.url).is_err() {
                    return false;
                }
                left.extend(frame.children.iter().flatten());
            }
        }
        true
    }
}
