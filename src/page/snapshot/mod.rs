//! The page as text: snapshots, Markdown, search, and what has changed.
//!
//! The page script walks no more than the budget needs and reports lines; here they are chosen, written and paged.

mod budget;
mod diff;
mod find;
mod gather;
mod layout;
mod line;
mod outline;
mod reading;
mod view;

pub use diff::{Changes, changes};
pub use find::{Found, find};
use gather::{Gathered, Plan, Scope, gather};
use line::harmless;
pub use line::{Control, quoted};
use reading::Rest;
pub use reading::{Bookmarks, follow_frame};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use view::Limits;

use super::loading::{Arrival, Wait};
use super::{Document, Tab, Uid};
use crate::error::{Code, Error, Result};
use crate::text::{self, Render, Text};

const LONGEST_TITLE: usize = 150;
const LONGEST_URL: usize = 300;
/// How far a first view reads on past the screen. The outline leads to the rest for less.
const FIRST_VIEW: usize = 5000;
/// A limit above this is a request for that much.
const USUAL_LIMIT: usize = 8000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Interactive,
    Controls,
    Text,
    #[serde(skip_deserializing)]
    Markdown,
}

/// What to read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    pub mode: Mode,
    pub uid: Option<Uid>,
    pub selector: Option<String>,
}

impl Request {
    /// Whether a cursor given with this request can belong to `known`. What is left unsaid matches.
    fn may_continue(&self, known: &Self) -> bool {
        let same_mode = self.mode == known.mode || (self.mode == Mode::Interactive && known.mode != Mode::Markdown);
        same_mode && (self.is_whole() || (self.uid, &self.selector) == (known.uid, &known.selector))
    }

    fn is_whole(&self) -> bool {
        self.uid.is_none() && self.selector.is_none()
    }

    fn plan(&self, tab: &Tab, first_page: bool) -> Plan {
        let screen_first = first_page && self.is_whole() && self.mode != Mode::Markdown;
        Plan { mode: self.mode, budget: tab.limit, screen_first, track: self.mode == Mode::Interactive }
    }

    /// How much of its first page is filled, when not all fits.
    fn fill(&self, tab: &Tab) -> usize {
        let skims = self.is_whole() && self.mode == Mode::Interactive && tab.limit <= USUAL_LIMIT;
        if skims { FIRST_VIEW } else { tab.limit }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Snapshot {
    pub url: String,
    pub title: String,
    pub text: String,
    /// The links and controls in `text`.
    pub elements: Vec<Element>,
    /// The cursor of the next page, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Element {
    pub uid: Uid,
    pub role: String,
    pub name: String,
    pub states: Vec<String>,
    /// The name is a guess from the markup.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub guessed: bool,
}

impl Element {
    pub fn of(control: &Control, document: &Document) -> Self {
        let Control { number, name, states, guessed, .. } = control;
        Self {
            uid: document.uid(*number),
            role: control.role().into(),
            name: name.clone(),
            states: states.clone(),
            guessed: *guessed,
        }
    }
}

impl Render for Snapshot {
    fn render(&self, text: &mut Text) {
        text.quote(header(&self.title, &self.url));
        text.quote(if self.text.is_empty() { "(nothing visible)" } else { &self.text });
    }
}

fn header(title: &str, url: &str) -> String {
    let (title, url) = (text::line(title, LONGEST_TITLE), text::line(url, LONGEST_URL));
    harmless(&if title.is_empty() { url } else { format!("{title} | {url}") }).into_owned()
}

/// The view that an agent gets on arriving at a page, taken once that has loaded as far as `wait` asks.
pub async fn first_view(tab: &Tab, wait: Wait) -> Result<(Snapshot, Arrival)> {
    let request = Request::default();
    let mut gathered = gather(tab, &Scope::Arriving(wait), request.plan(tab, true)).await?;
    let arrival = std::mem::take(&mut gathered.arrival);
    Ok((finish(tab, &request, gathered, 1, request.fill(tab), Rest::new()).0, arrival))
}

/// What is on screen, with a map of the rest.
pub async fn screen(tab: &Tab) -> Result<Snapshot> {
    Ok(first_page(tab, &Request::default(), 0).await?.0)
}

/// Lets the page script into every closed shadow root of the page.
pub async fn open_closed_roots(tab: &Tab) -> Result<()> {
    gather(tab, &Scope::Whole, Plan::EVERYTHING).await.map(drop)
}

/// One page of a reading, counted from 1.
pub async fn take(tab: &Tab, request: &Request, page: usize) -> Result<Snapshot> {
    let (request, mut read, mut rest) = match reading::resume(tab, request, page) {
        Some(known) => known,
        None => {
            let (snapshot, rest) = first_page(tab, request, request.fill(tab)).await?;
            if page == 1 {
                return Ok(snapshot);
            }
            (request.clone(), 1, rest)
        }
    };
    loop {
        if rest.is_empty() {
            let message = format!("There is no page {page}: the last is {read}.");
            return Err(Code::InvalidArgument.because(message).fix("Leave out cursor to start again."));
        }
        read += 1;
        let (snapshot, left) = later_page(tab, &request, read, rest).await.map_err(moved_on)?;
        if read == page {
            return Ok(snapshot);
        }
        rest = left;
    }
}

fn moved_on(error: Error) -> Error {
    match error.code {
        Code::StaleUid => error
            .code
            .because("The page has changed where that cursor resumes.")
            .fix("Leave out cursor to start again."),
        _ => error,
    }
}

async fn first_page(tab: &Tab, request: &Request, fill: usize) -> Result<(Snapshot, Rest)> {
    let scope = match (request.uid, &request.selector) {
        (Some(_), Some(_)) => {
            return Err(Code::InvalidArgument.because("uid and selector both set the scope.").fix("Give one of them."));
        }
        (Some(uid), None) => tab.node(uid).map(|(document, number)| Scope::Node(document, number))?,
        (None, Some(selector)) => Scope::Selector(selector.clone()),
        (None, None) => Scope::Whole,
    };
    Ok(finish(tab, request, gather(tab, &scope, request.plan(tab, true)).await?, 1, fill, Rest::new()))
}

async fn later_page(tab: &Tab, request: &Request, page: usize, mut rest: Rest) -> Result<(Snapshot, Rest)> {
    let mut gathered: Option<Gathered> = None;
    // Each document's stretches take one call, and the next document is asked only while there is room.
    while let Some((document, _)) = rest.first().cloned() {
        let count = rest.iter().take_while(|(other, _)| other.ptr_eq(&document)).count();
        let scope = Scope::Spans(document, rest.drain(..count).map(|(_, span)| span).collect());
        let mut more = gather(tab, &scope, request.plan(tab, false)).await?;
        let all = match &mut gathered {
            Some(all) => {
                all.items.append(&mut more.items);
                all
            }
            None => gathered.insert(more),
        };
        if all.items.iter().map(gather::Item::cost).sum::<usize>() > tab.limit {
            break;
        }
    }
    let gathered = gathered.ok_or_else(super::uids::left_document)?;
    Ok(finish(tab, request, gathered, page, tab.limit, rest))
}

fn finish(tab: &Tab, request: &Request, gathered: Gathered, page: usize, fill: usize, later: Rest) -> (Snapshot, Rest) {
    let Gathered { title, url, items, .. } = gathered;
    let room = tab.limit.saturating_sub(header(&title, &url).chars().count() + 1);
    let mut view = view::compose(&items, request.mode, &Limits { room, fill, page, more: !later.is_empty() });
    view.rest.extend(later);
    reading::mark(tab, request, page, view.rest.clone());
    let cursor = (!view.rest.is_empty()).then_some(page + 1);
    (Snapshot { url, title, text: view.text, elements: view.elements, cursor }, view.rest)
}
