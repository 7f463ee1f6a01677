//! Scrolling a page, a pane, or an element into view.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::actor::Actor;
use super::effect::Done;
use super::target::{Element, Point, Target};
use crate::error::{Code, Result};

/// How long to watch for more content when the end is not near.
const GLIMPSE: Duration = Duration::from_millis(50);
const WHEEL_TURN: u32 = 400;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Up,
    Down,
    Left,
    Right,
    Top,
    Bottom,
}

#[derive(Deserialize, JsonSchema)]
pub struct Scroll {
    #[serde(flatten)]
    target: Target,
    direction: Option<Direction>,
    /// Pixels; default a screen
    #[serde(default)]
    amount: i32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Scrolled {
    moved: u32,
    percent: u32,
    /// Within a screen of an end at which a feed may load more, after a delay.
    near_end: bool,
}

impl Scroll {
    pub fn validate(&self) -> Result<()> {
        if self.amount < 0 && self.direction.is_some() {
            return Err(Code::InvalidArgument.because("amount is negative.").fix("Give the way to go in direction."));
        }
        self.target.form().map(drop)
    }
}

impl Actor {
    pub async fn scroll(&self, scroll: &Scroll) -> Result<Done> {
        let element = match scroll.target.form()? {
            Some(form) => Some(self.element(form, false).await?),
            None => None,
        };
        let document = match &element {
            Some(element) => element.document.clone(),
            None => self.read::<Point>(&self.tab.context, "middle", Value::Null).await?.0,
        };
        self.intend(&document, Done::new("scrolled", "the page")).await;
        self.progress().scrolled = true;
        if let (Some(element), None, 0, None) =
            (&element, scroll.direction, scroll.amount, element.as_ref().and_then(|it| it.point))
        {
            let point = self.call(&document, "reveal", element.number).await?;
            self.leave_frames(&document, point).await?;
            self.next_frame(&document).await?;
            return Ok(Done::new("scrolled to", element.uid()).watching(GLIMPSE));
        }
        let direction = scroll.direction.unwrap_or(if scroll.amount < 0 { Direction::Up } else { Direction::Down });
        let amount = Some(scroll.amount.unsigned_abs()).filter(|&amount| amount > 0);
        let args = json!({ "number": element.as_ref().map(|it| it.number), "direction": direction, "amount": amount });
        let Some(Scrolled { moved, percent, near_end }) = self.call(&document, "scroll", args).await? else {
            self.progress().scrolled = false;
            let point = self.call(&document, "middle", ()).await?;
            let element = element.unwrap_or(self.element(super::target::Form::Point(point), false).await?);
            return self.turn_wheel(&element, direction, amount.unwrap_or(WHEEL_TURN)).await;
        };
        self.next_frame(&document).await?;
        if moved == 0 {
            self.progress().scrolled = false;
            return Ok(Done::new("did not scroll:", "it is at that end already"));
        }
        let done = Done::new("scrolled", format!("{moved} px, to {percent}%"));
        Ok(if near_end { done } else { done.watching(GLIMPSE) })
    }

    /// Maps and some grids move their own content when the wheel turns.
    async fn turn_wheel(&self, element: &Element, direction: Direction, amount: u32) -> Result<Done> {
        if self.tab.policy.settings.read_only {
            return Ok(Done::new("did not scroll:", "nothing there scrolls that way").verified());
        }
        let Point { x, y } = self.aim(element, json!({}), false).await?.point;
        let distance = i64::from(amount);
        let (across, down) = match direction {
            Direction::Left => (-distance, 0),
            Direction::Right => (distance, 0),
            Direction::Up | Direction::Top => (0, -distance),
            Direction::Down | Direction::Bottom => (0, distance),
        };
        let turn = json!({ "type": "scroll", "x": x as i64, "y": y as i64, "deltaX": across, "deltaY": down });
        self.touch(&element.document);
        self.call::<()>(&element.document, "expectTurn", &turn).await?;
        self.input(&element.document, vec![json!({ "type": "wheel", "id": "wheel", "actions": [turn] })]).await?;
        self.next_frame(&element.document).await?;
        self.call::<()>(&element.document, "makeUpTurn", ()).await?;
        Ok(Done::new("turned the wheel over", element.uid()).noting("nothing there has a scroll bar that way"))
    }
}
