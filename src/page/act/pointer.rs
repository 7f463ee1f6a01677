//! Clicking and hovering: rest, hit test through every frame, input, and proof that it arrived.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::actor::Actor;
use super::effect::Done;
use super::input::{keyboard, mouse};
use super::keys::{self, Key};
use super::target::{APPEARING, Element, POLL, Point, Target};
use crate::error::{Code, Error, Result};
use crate::page::Document;
use crate::page::uids::left_document;

const TRIES: usize = 3;
/// A background tab may get no frame at all.
const FRAME_PATIENCE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Button {
    #[default]
    Left,
    Middle,
    Right,
}

#[derive(Deserialize, JsonSchema)]
pub struct Click {
    #[serde(flatten)]
    target: Target,
    #[serde(default)]
    button: Button,
    #[serde(default)]
    count: u8,
    #[serde(default)]
    modifiers: Vec<String>,
}

impl Click {
    pub fn validate(&self) -> Result<()> {
        if self.count > 3 {
            return Err(Code::InvalidArgument
                .because("count is too large.")
                .fix("Give 1 to 3; use a batch for more clicks."));
        }
        keys::modifiers(&self.modifiers).and(self.target.required()).map(drop)
    }
}

/// How to press.
#[derive(Default)]
pub struct Stroke {
    button: Button,
    count: u8,
    modifiers: Vec<Key>,
}

#[derive(Deserialize)]
pub struct Aim {
    pub point: Point,
    restless: bool,
    /// Whether input that misses could land in a frame, beyond the guard's reach.
    frames: bool,
    /// The same point in the tab's own document, if the target is in a frame.
    #[serde(skip)]
    outer: Option<(Document, Point)>,
}

#[derive(Deserialize)]
pub struct Verdict {
    outcome: Outcome,
    picker: bool,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Unseen,
    Missed,
    Pressed,
    Clicked,
}

pub fn move_to(Point { x, y }: Point) -> Value {
    json!({ "type": "pointerMove", "x": x, "y": y })
}

impl Stroke {
    fn sources(&self, point: Point) -> Vec<Value> {
        let pause = |count| std::iter::repeat_n(json!({ "type": "pause" }), count);
        let presses = (0..self.count.max(1)).flat_map(|_| ["pointerDown", "pointerUp"]);
        let presses: Vec<_> = presses.map(|kind| json!({ "type": kind, "button": self.button as u8 })).collect();
        let held = self.modifiers.iter();
        let keys = held.clone().map(Key::down).chain(pause(1 + presses.len())).chain(held.rev().map(Key::up)).collect();
        let pointer = mouse(pause(self.modifiers.len()).chain([move_to(point)]).chain(presses).collect());
        if self.modifiers.is_empty() { vec![pointer] } else { vec![keyboard(keys), pointer] }
    }
}

impl Actor {
    pub async fn click(&self, click: &Click) -> Result<Done> {
        let element = self.element(click.target.required()?, false).await?;
        let stroke = Stroke { button: click.button, count: click.count, modifiers: keys::modifiers(&click.modifiers)? };
        let done = Done::new("clicked", element.uid());
        Ok(match self.strike(&element, &stroke, done.clone()).await? {
            Verdict { picker: true, .. } => done.noting("it asks for a file: use interact.upload on it").verified(),
            Verdict { outcome: Outcome::Pressed, .. } => {
                done.noting("pressed, but the page changed under the pointer, so no click event followed")
            }
            _ => done,
        })
    }

    /// Presses on an element until the press reaches it. One that misses is kept from the page.
    pub async fn strike(&self, element: &Element, stroke: &Stroke, unchecked: Done) -> Result<Verdict> {
        let document = &element.document;
        let links_only = stroke.button == Button::Middle && keys::shares_clipboard(&self.tab);
        let searched = self.progress().may_search_again;
        for attempt in 0..TRIES {
            let aim = self.aim(element, json!({ "pressing": true, "linksOnly": links_only }), attempt > 0).await?;
            let Some((through, point)) = self.approach(document, aim).await? else { continue };
            self.intend(document, unchecked.clone()).await;
            self.input(&through, stroke.sources(point)).await?;
            match self.unless_held(document, self.call::<Verdict>(document, "verdict", ())).await?? {
                Verdict { outcome: Outcome::Missed, .. } => {
                    // The page saw nothing of it, so a target that it has just redrawn can be found anew.
                    self.withdraw();
                    self.progress().may_search_again = searched;
                }
                Verdict { outcome: Outcome::Unseen, .. } => {
                    return Err(Code::NotInteractable
                        .because("The click was sent, but was not seen to arrive.")
                        .fix("Take a snapshot before trying again."));
                }
                verdict => return Ok(verdict),
            }
        }
        Err(elusive())
    }

    /// Where to press. Near frames the pointer goes there first, and must then be over the target. Firefox 153 reaches a
    /// scaled frame of the same site only through the tab's own document.
    async fn approach(&self, document: &Document, aim: Aim) -> Result<Option<(Document, Point)>> {
        let own = (document.clone(), aim.point);
        if !aim.frames && aim.outer.is_none() {
            return Ok(Some(own));
        }
        for (through, point) in std::iter::once(own).chain(aim.outer) {
            self.input(&through, vec![mouse(vec![move_to(point)])]).await?;
            if self.call(document, "hovering", ()).await? {
                return Ok(Some((through, point)));
            }
        }
        Ok(None)
    }

    pub async fn hover(&self, target: &Target) -> Result<Done> {
        let element = self.element(target.required()?, false).await?;
        let done = Done::new("hovered", element.uid());
        for attempt in 0..TRIES {
            let aim = self.aim(&element, json!({}), attempt > 0).await?;
            self.intend(&element.document, done.clone()).await;
            self.input(&element.document, vec![mouse(vec![move_to(aim.point)])]).await?;
            if self.call(&element.document, "hovered", ()).await? {
                return Ok(done);
            }
        }
        Err(elusive())
    }

    /// A point at which the pointer reaches the element, once it has come to rest or has had its time.
    pub async fn aim(&self, element: &Element, mut args: Value, wary: bool) -> Result<Aim> {
        (args["number"], args["point"]) = (element.number.into(), json!(element.point));
        let until = self.tab.deadline.min(Instant::now() + APPEARING);
        let mut last = None;
        loop {
            let mut aim: Aim = self.patiently(&element.document, "aim", &args).await?;
            aim.outer = self.leave_frames(&element.document, aim.point).await?;
            let outer = aim.outer.as_ref().map(|(_, point)| *point);
            if !(aim.restless || wary) || last == Some((aim.point, outer)) || Instant::now() > until {
                return Ok(aim);
            }
            last = Some((aim.point, outer));
            self.next_frame(&element.document).await?;
        }
    }

    /// Runs a step again while its obstacle may pass by itself: a fading cover, or the work of earlier input.
    pub async fn patiently<T: serde::de::DeserializeOwned>(
        &self,
        document: &Document,
        step: &str,
        args: &Value,
    ) -> Result<T> {
        let until = self.tab.deadline.min(Instant::now() + APPEARING / 2);
        let follows_step = {
            let progress = self.progress();
            progress.step > 1 || progress.acted
        };
        let mut was_animating = false;
        loop {
            match self.call(document, step, args).await {
                Err(error) if error.code == Code::NotInteractable && Instant::now() < until => {
                    let animating = follows_step || self.call(document, "animating", ()).await?;
                    if !animating && !was_animating {
                        return Err(error);
                    }
                    was_animating = animating;
                    sleep(POLL).await;
                }
                outcome => return outcome,
            }
        }
    }

    pub async fn next_frame(&self, document: &Document) -> Result<()> {
        self.tab.within(FRAME_PATIENCE, self.call(document, "frame", ())).await.unwrap_or(Ok(()))
    }

    /// Makes sure that a point shows in each document around its own. Returns it as the outermost has it, if there is
    /// one. Firefox would deliver input to a frame whatever lies over it.
    pub async fn leave_frames(&self, document: &Document, mut point: Point) -> Result<Option<(Document, Point)>> {
        let (mut inner, mut top) = (document.context().clone(), None);
        while inner != self.tab.context {
            let outer = self.tab.events.state().parent(&inner).cloned().ok_or_else(left_document)?;
            let (parent, numbers, windows) = self.read::<Vec<u32>>(&outer, "frames", Value::Null).await?;
            let mut frames = numbers.into_iter().zip(windows);
            let (number, _) =
                frames.find(|(_, window)| window.value.context.as_ref() == Some(&inner)).ok_or_else(left_document)?;
            point = self.patiently(&parent, "leaveFrame", &json!({ "number": number, "point": point })).await?;
            self.touch(&parent);
            (inner, top) = (outer, Some((parent, point)));
        }
        Ok(top)
    }
}

pub fn elusive() -> Error {
    Code::NotInteractable
        .because("The target moved or was covered each time the pointer came, so nothing was pressed.")
        .fix("Hover over it and look at what changes, or use press with Enter on it.")
}
