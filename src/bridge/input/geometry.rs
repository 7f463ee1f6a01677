//! Points and boxes, in CSS pixels. CDP measures them from the viewport of the session's topmost frame.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::bidi::ContextId;
use crate::bridge::{Bridge, Failure, Result};
use crate::cdp::{Field, SessionId};

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    /// A corner of one of CDP's quads, counted clockwise from the top left.
    fn corner(quad: &Value, index: usize) -> Self {
        Self { x: quad[2 * index].number(), y: quad[2 * index + 1].number() }
    }
}

#[derive(Clone, Copy, Deserialize)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    /// The part of the document that is on screen, from the result of `Page.getLayoutMetrics`.
    pub fn viewport(metrics: &Value) -> Self {
        let [x, y, width, height] =
            ["pageX", "pageY", "clientWidth", "clientHeight"].map(|key| metrics["cssVisualViewport"][key].number());
        Self { x, y, width, height }
    }

    pub fn document(metrics: &Value) -> Self {
        let [x, y, width, height] = ["x", "y", "width", "height"].map(|key| metrics["cssContentSize"][key].number());
        Self { x, y, width, height }
    }

    pub fn moved_by(self, x: f64, y: f64) -> Self {
        Self { x: self.x + x, y: self.y + y, ..self }
    }

    /// The part inside `bounds`, if there is any.
    pub fn within(self, bounds: Self) -> Option<Self> {
        let (x, y) = (self.x.max(bounds.x), self.y.max(bounds.y));
        let width = (self.x + self.width).min(bounds.x + bounds.width) - x;
        let height = (self.y + self.height).min(bounds.y + bounds.height) - y;
        (width > 0.0 && height > 0.0).then_some(Self { x, y, width, height })
    }

    /// Whether all of `other` is inside, to the nearest pixel.
    pub fn holds(self, other: Self) -> bool {
        other.within(self).is_some_and(|part| other.width - part.width < 1.0 && other.height - part.height < 1.0)
    }
}

/// Where a frame's own coordinates fall in its session's, CSS transforms included.
#[derive(Clone, Copy)]
pub struct Projection {
    origin: Point,
    /// One pixel to the right, and one down.
    right: Point,
    down: Point,
}

impl Projection {
    pub async fn of(bridge: &Bridge, session: &SessionId, context: &ContextId) -> Result<Self> {
        if bridge.lock().sessions.get(session).is_some_and(|session| session.root == *context) {
            return Ok(Self {
                origin: Point::default(),
                right: Point { x: 1.0, y: 0.0 },
                down: Point { x: 0.0, y: 1.0 },
            });
        }
        let owner = bridge.call(session, "DOM.getFrameOwner", json!({ "frameId": context })).await?;
        let reply = bridge.call(session, "DOM.getBoxModel", json!({ "backendNodeId": owner["backendNodeId"] })).await;
        let model = &reply.map_err(|failure| failure.meaning(out_of_bounds().code))?["model"];
        let pixel = |corner: usize, length: &Value| {
            let (from, to) = (Point::corner(&model["border"], 0), Point::corner(&model["border"], corner));
            let length = length.number().max(1.0);
            Point { x: (to.x - from.x) / length, y: (to.y - from.y) / length }
        };
        let origin = Point::corner(&model["content"], 0);
        Ok(Self { origin, right: pixel(1, &model["width"]), down: pixel(3, &model["height"]) })
    }

    pub fn place(self, x: f64, y: f64) -> Point {
        let Self { origin, right, down } = self;
        Point { x: origin.x + x * right.x + y * down.x, y: origin.y + x * right.y + y * down.y }
    }
}

pub fn out_of_bounds() -> Failure {
    Failure::new("move target out of bounds", "The target is outside the viewport")
}
