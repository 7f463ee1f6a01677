//! Fetches the lines of a document, with those of its frames in place and its closed shadow roots opened.

use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, try_join_all};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::Mode;
use super::line::{Kind, Line, Part, Place};
use crate::bidi::ContextId;
use crate::error::{Code, Result};
use crate::events::{Phase, State};
use crate::page::loading::{Arrival, Wait};
use crate::page::uids::{Identity, left_document};
use crate::page::{Document, Remote, Tab};
use crate::policy::web_site;

const MAX_FRAME_NESTING: usize = 8;
/// How many closed shadow roots may lie one inside another.
const MAX_ROOT_NESTING: usize = 8;
/// How long a frame on screen may take to load, and any frame to answer.
const FRAME_LOADING: Duration = Duration::from_secs(1);
pub const FRAME_PATIENCE: Duration = Duration::from_secs(5);
const LONGEST_LINE: usize = 1500;
/// A select lists this many options, unless the budget is such that the whole page is wanted.
pub const LISTED_OPTIONS: usize = 12;
const ALL_OPTIONS_FROM: usize = 50_000;

/// A stretch of one document, by node numbers: within `root`, from one node up to another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Span {
    pub root: Option<u32>,
    pub from: Option<u32>,
    pub offset: u32,
    pub to: Option<u32>,
    pub to_offset: u32,
}

/// One walk of one span.
pub struct Source {
    pub document: Document,
    pub span: Span,
    /// How many frames deep it is.
    pub nesting: usize,
}

#[derive(Clone)]
pub struct Item {
    pub line: Line,
    pub source: Arc<Source>,
}

/// What to read in a document.
#[derive(Clone, Default)]
pub enum Scope {
    #[default]
    Whole,
    /// The whole, once it has loaded this far.
    Arriving(Wait),
    Node(Document, u32),
    Selector(String),
    Spans(Weak<Identity>, Vec<Span>),
}

#[derive(Clone, Copy)]
pub struct Plan {
    pub mode: Mode,
    /// In characters.
    pub budget: usize,
    pub screen_first: bool,
    /// Whether whole documents become the look that changes are told against.
    pub track: bool,
}

impl Plan {
    /// All of a page, as far as a reply could ever hold it.
    pub const EVERYTHING: Self = Self { mode: Mode::Interactive, budget: 8_000_000, screen_first: false, track: false };
}

pub struct Gathered {
    pub title: String,
    pub url: String,
    pub items: Vec<Item>,
    /// Told only for [`Scope::Arriving`].
    pub arrival: Arrival,
}

/// An answer that comes with the windows of its frames, and then the elements that may have closed roots.
#[derive(Deserialize)]
pub struct Framed<T> {
    frames: Vec<u32>,
    #[serde(flatten)]
    pub value: T,
}

/// The browsing context in each frame element, by its number.
pub type Frames = Vec<(u32, ContextId)>;

#[derive(Deserialize)]
struct Lines {
    frames: Vec<u32>,
    title: String,
    url: String,
    stretches: Vec<Stretch>,
    #[serde(default)]
    arrival: Arrival,
}

#[derive(Deserialize)]
struct Stretch {
    span: Span,
    lines: Vec<Line>,
}

impl<T: DeserializeOwned> Framed<T> {
    pub async fn open(&self, document: &Document, nodes: Vec<Remote>) -> Result<(Frames, bool)> {
        open(document, &self.frames, nodes).await
    }
}

/// Reads what came with an answer. Closed roots among it are given to the page script, which `true` tells.
async fn open(document: &Document, frames: &[u32], mut nodes: Vec<Remote>) -> Result<(Frames, bool)> {
    let hosts = nodes.split_off(frames.len().min(nodes.len()));
    let roots: Vec<_> = hosts.into_iter().filter_map(|host| host.value.shadow_root?.shared_id).collect();
    if !roots.is_empty() {
        document.exchange::<()>("adoptRoots", Value::Null, &roots).await?;
    }
    let frames = frames.iter().zip(nodes).filter_map(|(&number, window)| Some((number, window.value.context?)));
    Ok((frames.collect(), !roots.is_empty()))
}

pub async fn gather(tab: &Tab, scope: &Scope, plan: Plan) -> Result<Gathered> {
    gather_in(tab, &tab.context, scope, plan, 0).await
}

pub fn gather_in<'a>(
    tab: &'a Tab,
    context: &'a ContextId,
    scope: &'a Scope,
    plan: Plan,
    nesting: usize,
) -> BoxFuture<'a, Result<Gathered>> {
    async move {
        let mut rounds = 0..MAX_ROOT_NESTING;
        let (document, answer, frames) = loop {
            let (document, answer, nodes) = ask(tab, context, scope, plan).await?;
            let (frames, opened_roots) = open(&document, &answer.frames, nodes).await?;
            if !opened_roots || rounds.next().is_none() {
                break (document, answer, frames);
            }
        };
        let items = answer.stretches.into_iter().flat_map(|Stretch { span, lines }| {
            let source = Arc::new(Source { document: document.clone(), span, nesting });
            lines.into_iter().map(move |line| Item { line: line.masked(&tab.policy.secrets), source: source.clone() })
        });
        let items = with_frames(tab, items.collect(), &frames, plan).await?;
        Ok(Gathered { title: answer.title, url: answer.url, items, arrival: answer.arrival })
    }
    .boxed()
}

async fn ask(tab: &Tab, context: &ContextId, scope: &Scope, plan: Plan) -> Result<(Document, Lines, Vec<Remote>)> {
    let mut request = json!({
        "mode": plan.mode,
        "budget": plan.budget,
        "wrap": (plan.budget / 4).clamp(40, LONGEST_LINE),
        "options": if plan.budget > ALL_OPTIONS_FROM { plan.budget / 100 } else { LISTED_OPTIONS },
        "patience": tab.deadline.saturating_duration_since(Instant::now()).as_millis() as u64 / 3,
    });
    let document = match scope {
        Scope::Whole | Scope::Arriving(_) => {
            request["screenFirst"] = plan.screen_first.into();
            request["track"] = plan.track.into();
            let Scope::Arriving(wait) = scope else { return tab.read_nodes(context, "lines", request).await };
            request["wait"] = json!(wait);
            return tab.read_nodes(context, "firstLines", request).await;
        }
        Scope::Selector(selector) => {
            request["selector"] = selector.as_str().into();
            return tab.read_nodes(context, "lines", request).await;
        }
        Scope::Node(document, number) => {
            request["node"] = (*number).into();
            document.clone()
        }
        Scope::Spans(identity, spans) => {
            request["spans"] = json!(spans);
            Document { tab: tab.clone(), identity: identity.upgrade().ok_or_else(left_document)? }
        }
    };
    let (lines, nodes) = document.exchange("lines", request, &[]).await?;
    Ok((document, lines, nodes))
}

/// Puts each frame's lines after the line that stands for it.
pub async fn with_frames(tab: &Tab, items: Vec<Item>, frames: &Frames, plan: Plan) -> Result<Vec<Item>> {
    if items.iter().all(|item| item.line.kind != Kind::Frame) {
        return Ok(items);
    }
    let heads = items.iter().filter(|item| item.line.kind == Kind::Frame).map(|head| {
        let context = frames.iter().find(|(number, _)| head.line.subject().is_some_and(|it| it.number == *number));
        frame(tab, head.clone(), context.map(|(_, context)| context), plan)
    });
    let mut filled = try_join_all(heads).await?.into_iter();
    let mut all = Vec::with_capacity(items.len());
    for item in items {
        match item.line.kind {
            Kind::Frame => all.extend(filled.next().into_iter().flatten()),
            _ => all.push(item),
        }
    }
    Ok(all)
}

/// A frame's line and its content, or its line with the reason why it has none.
async fn frame(tab: &Tab, mut head: Item, context: Option<&ContextId>, plan: Plan) -> Result<Vec<Item>> {
    let nesting = head.source.nesting + 1;
    let outcome = match context {
        Some(_) if nesting > MAX_FRAME_NESTING => Err("skipped: nested too deep".into()),
        Some(context) => content(tab, &head.line, context, plan, nesting).await?,
        None => Err("not loaded".into()),
    };
    let mut items = outcome.unwrap_or_else(|reason| {
        if let Some(Part::Control(frame)) = head.line.parts.first_mut() {
            frame.states.push(reason);
        }
        Vec::new()
    });
    for Item { line, .. } in &mut items {
        line.depth += head.line.depth + 1;
        line.place = if line.place <= Place::SCREEN { head.line.place } else { line.place.max(head.line.place) };
    }
    items.insert(0, head);
    Ok(items)
}

async fn content(
    tab: &Tab,
    head: &Line,
    context: &ContextId,
    plan: Plan,
    nesting: usize,
) -> Result<Result<Vec<Item>, String>> {
    let address = head.subject().and_then(|frame| frame.href.as_deref()).unwrap_or_default();
    let expected = address.starts_with("http") || address == "about:srcdoc";
    let read = || tab.within(FRAME_PATIENCE, gather_in(tab, context, &Scope::Whole, plan, nesting));
    let loading = |state: &mut State| state.navigation(context).is_some_and(|now| now.phase < Phase::Interactive);
    let blank = |outcome: &Option<Result<Gathered>>| matches!(outcome, Some(Ok(it)) if expected && it.url == "about:blank" && it.items.is_empty());
    let mut outcome = read().await;
    if blank(&outcome) || loading(&mut tab.events.state()) {
        if tab.policy.check_part(address).is_err() {
            return Ok(Err(skipped(address)));
        }
        if head.place <= Place::SCREEN {
            let arrived = |state: &mut State| {
                let left_blank = state.navigation(context).is_some_and(|now| &*now.url != "about:blank");
                (left_blank && !loading(state)).then_some(())
            };
            tab.within(FRAME_LOADING, tab.events.until(arrived)).await;
            outcome = read().await;
        }
    }
    if plan.track {
        super::reading::follow_frame(tab, context);
    }
    Ok(match outcome {
        _ if blank(&outcome) => Err("loading".into()),
        Some(Ok(gathered)) => Ok(gathered.items),
        Some(Err(error)) => Err(match error.code {
            Code::DialogOpen | Code::ConnectionClosed => return Err(error),
            Code::SiteNotAllowed => {
                let document = tab.uids.latest(context);
                skipped(document.as_ref().map_or(address, |it| if it.origin == "null" { &it.url } else { &it.origin }))
            }
            _ => "not loaded".into(),
        }),
        None => Err("not answering".into()),
    })
}

fn skipped(address: &str) -> String {
    match web_site(address) {
        Ok(Some(site)) => format!("skipped: {site} not allowlisted"),
        _ => "skipped: not a web page".into(),
    }
}
