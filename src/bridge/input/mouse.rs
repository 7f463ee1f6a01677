//! A mouse's buttons, position and click count, and the CDP events that follow from them.

use serde_json::{Value, json};

use super::geometry::Point;
use crate::bridge::{Failure, Result};

/// By WebDriver's button number: CDP's name for it, and its bit in `buttons`.
const BUTTONS: [(&str, u8); 5] = [("left", 1), ("middle", 4), ("right", 2), ("back", 8), ("forward", 16)];

#[derive(Default)]
pub struct Mouse {
    position: Point,
    buttons: u8,
    /// The button last pressed, and how many times in a row at this position.
    clicks: Option<(usize, u32)>,
}

impl Mouse {
    pub fn is_pressed(&self) -> bool {
        self.buttons != 0
    }

    pub fn held(&self) -> Vec<usize> {
        (0..BUTTONS.len()).filter(|&button| self.buttons & BUTTONS[button].1 != 0).collect()
    }

    /// Two commands that each click once make no double click, however quickly they come.
    pub fn forget_clicks(&mut self) {
        self.clicks = None;
    }

    pub fn move_to(&mut self, position: Point) -> Value {
        if position != self.position {
            self.forget_clicks();
        }
        self.position = position;
        self.event("mouseMoved", self.held().first().map_or("none", |&button| BUTTONS[button].0), 0)
    }

    pub fn press(&mut self, button: usize) -> Result<Option<Value>> {
        let (name, bit) = describe(button)?;
        if self.buttons & bit != 0 {
            return Ok(None);
        }
        self.buttons |= bit;
        let count = self.clicks_of(button).map_or(1, |count| count + 1);
        self.clicks = Some((button, count));
        Ok(Some(self.event("mousePressed", name, count)))
    }

    pub fn release(&mut self, button: usize) -> Result<Option<Value>> {
        let (name, bit) = describe(button)?;
        if self.buttons & bit == 0 {
            return Ok(None);
        }
        self.buttons &= !bit;
        Ok(Some(self.event("mouseReleased", name, self.clicks_of(button).unwrap_or(1))))
    }

    fn clicks_of(&self, button: usize) -> Option<u32> {
        self.clicks.filter(|&(last, _)| last == button).map(|(_, count)| count)
    }

    fn event(&self, kind: &str, button: &str, count: u32) -> Value {
        json!({
            "type": kind, "x": self.position.x, "y": self.position.y, "button": button, "buttons": self.buttons,
            "clickCount": count, "force": if self.is_pressed() { 0.5 } else { 0.0 },
        })
    }
}

fn describe(button: usize) -> Result<(&'static str, u8)> {
    BUTTONS.get(button).copied().ok_or_else(|| Failure::invalid(format!("A mouse has no button {button}")))
}
