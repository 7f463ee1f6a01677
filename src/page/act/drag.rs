//! Dragging an element onto another, to a place in a list, or by a distance.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::actor::Actor;
use super::effect::Done;
use super::input::{Release, mouse};
use super::pointer::{elusive, move_to};
use super::settle::QUIET;
use super::target::{Element, Form, Point, Target};
use crate::error::{Code, Error, Result};
use crate::page::{Document, Uid};

/// Libraries start a drag after a few pixels, and sort as the pointer passes each item.
const NUDGE: f64 = 12.0;
const MOVES: u32 = 6;
/// How many frames a list gets to finish its animation, during which it ignores the pointer.
const MAX_RESTS: usize = 15;
const CORRECTIONS: usize = 2;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Position {
    Before,
    After,
}

#[derive(Deserialize, JsonSchema)]
pub struct Drag {
    #[serde(flatten)]
    target: Target,
    /// uid to drop on
    to: Option<String>,
    position: Option<Position>,
    #[serde(default)]
    dx: f64,
    #[serde(default)]
    dy: f64,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Grip {
    Missed,
    Pointer,
    Html,
}

#[derive(Deserialize)]
struct Dragged {
    moved: bool,
    /// Whether it stands where it was asked to, if a position was given and both elements are still there.
    placed: Option<bool>,
    /// A drawing, in which nothing need move for a drag to have worked.
    canvas: bool,
}

impl Drag {
    pub fn validate(&self) -> Result<()> {
        if self.to.is_some() == (self.dx != 0.0 || self.dy != 0.0) {
            return Err(Code::InvalidArgument.because("A drag needs one destination.").fix("Give to, or dx and dy."));
        }
        self.target.required().map(drop)
    }
}

impl Actor {
    pub async fn drag(&self, drag: &Drag) -> Result<Done> {
        let source = self.element(drag.target.required()?, false).await?;
        let document = &source.document;
        let goal = match &drag.to {
            Some(to) => Some(self.element(Uid::parse(to).map_or(Form::Text(to), Form::Uid), false).await?),
            None => None,
        };
        if goal.as_ref().is_some_and(|goal| goal.document.context() != document.context()) {
            return Err(Code::Unsupported
                .because("A drag cannot cross between frames.")
                .fix("Use the page's other way to move it."));
        }
        let done = Done::new("dragged", source.uid());
        let plan =
            json!({ "number": source.number, "to": goal.as_ref().map(|goal| goal.number), "position": drag.position });
        if self.patiently(document, "planDrag", &plan).await? {
            return Ok(done.noting("it was there already").verified());
        }
        let taken = self.carry(&source, drag).await?;
        self.intend(document, done.clone()).await;
        let settled = self.settle(QUIET).await?;
        let Dragged { moved, placed, canvas } = self.call(document, "dragged", ()).await?;
        match placed {
            Some(false) if moved => Err(failed("The element moved, but did not end up at that position.")),
            Some(false) => Err(failed("The drag did not move the element.")),
            _ if moved || taken || settled.happened => Ok(done.verified()),
            _ if canvas => Ok(done.noting("what that did to the drawing shows in a screenshot").verified()),
            _ => Err(failed("The drag moved nothing.")),
        }
    }

    /// Presses, travels and lets go. Says whether something took an HTML drop.
    async fn carry(&self, source: &Element, drag: &Drag) -> Result<bool> {
        let document = &source.document;
        let button = |kind| json!({ "type": kind, "button": 0 });
        let start = self.aim(source, json!({ "pressing": true }), false).await?.point;
        self.intend(document, Done::new("began to drag", source.uid()).noting("the page interrupted it")).await;
        let release = Release::new(document);
        self.input(document, vec![mouse(vec![move_to(start), button("pointerDown")])]).await?;
        let grip = self.call(document, "lift", start).await?;
        if grip == Grip::Missed {
            return Err(elusive());
        }
        let aim = async || match drag.to {
            Some(_) => self.call::<Point>(document, "dropPoint", ()).await,
            None => self.call(document, "onScreen", Point { x: start.x + drag.dx, y: start.y + drag.dy }).await,
        };
        let mut end = aim().await?;
        let length = (end.x - start.x).hypot(end.y - start.y).max(NUDGE);
        let shares = std::iter::once(NUDGE / length)
            .chain((1..=MOVES).map(|step| (f64::from(step) / f64::from(MOVES)).max(NUDGE / length)));
        for share in shares {
            let point = Point {
                x: (start.x + (end.x - start.x) * share).round(),
                y: (start.y + (end.y - start.y) * share).round(),
            };
            self.travel(document, grip, point).await?;
        }
        self.rest(document, grip, end).await?;
        for _ in 0..CORRECTIONS {
            if !self.call::<bool>(document, "wrongSide", ()).await? {
                break;
            }
            end = aim().await?;
            self.travel(document, grip, end).await?;
            self.rest(document, grip, end).await?;
        }
        self.intend(document, Done::new("dragged", source.uid()).noting("the result was not checked")).await;
        let taken = grip == Grip::Html && self.call(document, "drop", end).await?;
        self.input(document, vec![mouse(vec![button("pointerUp")])]).await?;
        release.dismiss();
        Ok(taken)
    }

    async fn travel(&self, document: &Document, grip: Grip, point: Point) -> Result<()> {
        match grip {
            Grip::Html => self.call(document, "dragOver", point).await?,
            _ => self.input(document, vec![mouse(vec![move_to(point)])]).await?,
        }
        self.next_frame(document).await
    }

    /// Stays over a point until the page has stopped shifting under it.
    async fn rest(&self, document: &Document, grip: Grip, point: Point) -> Result<()> {
        let mut calm = 0;
        for _ in 0..MAX_RESTS {
            self.travel(document, grip, point).await?;
            calm = if self.call(document, "animating", Value::Null).await? { 0 } else { calm + 1 };
            if calm >= 2 {
                let lull = self.call::<bool>(document, "lull", ());
                if grip == Grip::Html || self.tab.within(QUIET, lull).await.transpose()? != Some(false) {
                    break;
                }
            }
        }
        Ok(())
    }
}

fn failed(what: &str) -> Error {
    Code::NotInteractable.because(what).fix("Drag it by its handle if it has one, or look for buttons that move it.")
}
