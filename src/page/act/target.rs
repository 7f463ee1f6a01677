//! From a uid, a selector, a text or a point to one element, in whichever frame it is.

use std::time::Duration;

use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::actor::{Actor, is_leaving};
use crate::error::{Code, Error, Result};
use crate::events::{Moment, Navigation};
use crate::page::snapshot::Control;
use crate::page::{Document, Uid};

/// How long a step of a batch waits for its target.
pub const APPEARING: Duration = Duration::from_secs(2);
pub const POLL: Duration = Duration::from_millis(25);
/// One frame that is stuck must not hold up a search.
const FRAME_PATIENCE: Duration = Duration::from_secs(2);
const MAX_FRAMES: usize = 100;

#[derive(Deserialize, JsonSchema)]
pub struct Target {
    uid: Option<String>,
    /// CSS
    selector: Option<String>,
    /// Target's name or visible text
    text: Option<String>,
    x: Option<f64>,
    y: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Clone, Copy)]
pub enum Form<'a> {
    Uid(Uid),
    Selector(&'a str),
    Text(&'a str),
    Point(Point),
}

#[derive(Clone)]
pub struct Element {
    pub document: Document,
    pub number: u32,
    /// Where in its document the pointer goes, if the target was a point.
    pub point: Option<Point>,
}

impl Element {
    pub fn uid(&self) -> Uid {
        self.document.uid(self.number)
    }

    /// Another element of the same document.
    pub fn sibling(&self, number: u32) -> Self {
        Self { document: self.document.clone(), number, point: None }
    }
}

impl Target {
    pub fn form(&self) -> Result<Option<Form<'_>>> {
        let invalid =
            |problem: &str| Code::InvalidArgument.because(problem).fix("Give one of uid, selector, text, or x and y.");
        let uid = self.uid.as_deref().map(Uid::parse).transpose()?.map(Form::Uid);
        let text = self.text.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(Form::Text);
        let mut forms = uid.into_iter().chain(self.selector.as_deref().map(Form::Selector)).chain(text);
        let named = forms.next();
        // Some models fill unused numbers with zeros.
        let point = match (self.x, self.y) {
            (None | Some(0.0), None | Some(0.0)) => None,
            (Some(x), Some(y)) => Some(Form::Point(Point { x: x.floor(), y: y.floor() })),
            _ => return Err(invalid("A point needs both x and y.")),
        };
        match forms.next().is_some() || (named.is_some() && point.is_some()) {
            true => Err(invalid("There is more than one target.")),
            false => Ok(named.or(point)),
        }
    }

    pub fn required(&self) -> Result<Form<'_>> {
        let missing =
            || Code::InvalidArgument.because("There is no target.").fix("Give uid, selector, text, or x and y.");
        self.form()?.ok_or_else(missing)
    }
}

#[derive(Deserialize)]
struct Located {
    candidates: Vec<Candidate>,
    count: usize,
    exact: bool,
}

#[derive(Deserialize)]
struct Candidate {
    number: u32,
    control: Control,
}

/// A document's answer to a search, and the frames in which it is worth going on.
#[derive(Deserialize)]
struct Searched<T> {
    found: T,
    frames: Vec<u32>,
}

#[derive(Deserialize)]
struct Spot {
    number: u32,
    inside: Option<Point>,
}

impl Actor {
    /// `field` is for steps that set a value, which prefer a field to other things of its name.
    pub async fn element(&self, form: Form<'_>, field: bool) -> Result<Element> {
        self.let_arrive().await?;
        let query = match form {
            Form::Uid(uid) => {
                return self.tab.node(uid).map(|(document, number)| Element { document, number, point: None });
            }
            Form::Point(point) => return self.descend("at", point).await,
            Form::Selector(selector) => json!({ "selector": selector }),
            Form::Text(text) => json!({ "text": text, "field": field }),
        };
        self.progress().may_search_again = true;
        let until = self.tab.deadline.min(Instant::now() + APPEARING);
        loop {
            let asked = Instant::now();
            match self.locate(&query).await {
                Err(Error { code: Code::ElementNotFound | Code::StaleUid, .. }) if self.is_batch && asked < until => {
                    sleep(POLL.max(asked.elapsed())).await;
                }
                outcome => return outcome,
            }
        }
    }

    /// The target, or else what has the focus.
    pub async fn element_or_focused(&self, target: &Target) -> Result<Element> {
        match target.form()? {
            Some(form) => self.element(form, true).await,
            None => {
                self.let_arrive().await?;
                self.focused().await
            }
        }
    }

    pub async fn focused(&self) -> Result<Element> {
        Ok(Element { point: None, ..self.descend("focused", Point { x: 0.0, y: 0.0 }).await? })
    }

    /// Waits a little for a navigation that is under way, so that a step does not work on a page that is going.
    async fn let_arrive(&self) -> Result<()> {
        let arrived =
            self.tab.events.until(|state| (!is_leaving(state, &self.tab.context, Moment::default())).then_some(()));
        if self.tab.unless_stopped(self.tab.within(APPEARING, arrived)).await?.is_some() {
            return Ok(());
        }
        // Firefox may never tell that an earlier navigation came to nothing. Its page answers, which Chromium's would not.
        let earlier = self.tab.navigation().started <= self.watch.since;
        if earlier && self.tab.within(FRAME_PATIENCE, self.tab.document(&self.tab.context)).await.is_some() {
            self.tab.events.state().navigation(&self.tab.context).into_iter().for_each(Navigation::abandon);
            return Ok(());
        }
        Err(Code::NotInteractable
            .because("The tab is loading another page.")
            .fix("Wait for it with page.wait, or navigate."))
    }

    async fn locate(&self, query: &Value) -> Result<Element> {
        let mut all: Vec<(Document, Located)> = self.search("locate", query).await?;
        let exact = all.iter().any(|(_, located)| located.count > 0 && located.exact);
        all.retain(|(_, located)| located.count > 0 && located.exact == exact);
        let shown = || {
            let lines = all.iter().flat_map(|(document, it)| it.candidates.iter().map(|it| it.control.line(document)));
            lines.take(10).collect::<Vec<_>>().join("\n")
        };
        let first =
            all.first().and_then(|(document, located)| Some((document.clone(), located.candidates.first()?.number)));
        match (all.iter().map(|(_, located)| located.count).sum(), first) {
            (1, Some((document, number))) => {
                if !exact && query["text"].is_string() {
                    self.tab.notes.quote(format!("closest match: {}", shown()));
                }
                Ok(Element { document, number, point: None })
            }
            (0, _) => Err(Code::ElementNotFound
                .because("Nothing that shows matches the target.")
                .fix("Use page.find or page.snapshot.")),
            (count, _) => Err(Code::AmbiguousTarget
                .because(format!("{count} elements match, so nothing was done."))
                .fix("Use one's uid.")
                .quote(shown())),
        }
    }

    /// Asks the tab's document, and then the frames that each answer names. Those of other sites are passed over.
    pub async fn search<T: DeserializeOwned>(&self, step: &str, query: &Value) -> Result<Vec<(Document, T)>> {
        let (top, answer, _) = self.read::<Searched<T>>(&self.tab.context, step, query.clone()).await?;
        let (mut level, mut all) = (vec![(top, answer)], Vec::new());
        while !level.is_empty() {
            let frames =
                level.iter().flat_map(|(parent, answer)| answer.frames.iter().map(move |frame| (parent, *frame)));
            let asked = frames.take(MAX_FRAMES.saturating_sub(all.len())).map(|(parent, frame)| {
                self.tab.within(FRAME_PATIENCE, async move {
                    let context = parent.frame(frame).await.ok()??;
                    let (document, answer, _) = self.read(&context, step, query.clone()).await.ok()?;
                    Some((document, answer))
                })
            });
            let next = join_all(asked).await.into_iter().flatten().flatten().collect();
            all.extend(
                std::mem::replace(&mut level, next).into_iter().map(|(document, answer)| (document, answer.found)),
            );
        }
        Ok(all)
    }

    /// Follows a point, or the focus, down through the frames. Each one's site must be allowed.
    async fn descend(&self, step: &str, mut point: Point) -> Result<Element> {
        let mut context = self.tab.context.clone();
        loop {
            let (document, Spot { number, inside }, _) = self.read(&context, step, json!(point)).await?;
            let Some(inside) = inside else { return Ok(Element { document, number, point: Some(point) }) };
            let empty = || Code::NotInteractable.because("The frame there is empty.").fix("Take a snapshot.");
            (context, point) = (document.frame(number).await?.ok_or_else(empty)?, inside);
        }
    }
}
