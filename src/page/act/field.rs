//! The widget that takes a value, and whether it has kept it.

use serde::Deserialize;
use serde_json::json;

use super::actor::Actor;
use super::effect::Done;
use super::target::{Element, Point, Target};
use crate::error::{Code, Error, Result};
use crate::page::snapshot::Control;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Text,
    /// An input for a date, a time, a colour or a range.
    Picker,
    Editor,
    /// A hidden field that passes keys on to a widget which draws its own text, such as a terminal or a grid.
    Relay,
    /// The same of a code editor, whose text can be replaced.
    Code,
    Combobox,
    /// A custom list of options, with no text to type.
    List,
    Select,
    Toggle,
    Slider,
    /// A date or time made of parts that each take keys.
    Sections,
    Section,
    File,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    number: u32,
    pub kind: Kind,
    point: Option<Point>,
    pub secret: bool,
    /// It takes one character, as the boxes of a code do.
    pub one_each: bool,
    pub search: bool,
    throttled: bool,
}

pub struct Field {
    pub element: Element,
    pub facts: Facts,
}

/// What a widget holds, against what it was given.
#[derive(Deserialize)]
pub struct Reading {
    pub fit: Fit,
    pub how: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fit {
    Same,
    Reformatted,
    Unread,
    Differs,
}

impl Reading {
    pub const SAME: Self = Self { fit: Fit::Same, how: None };

    pub fn differs(how: impl Into<String>) -> Self {
        Self { fit: Fit::Differs, how: Some(how.into()) }
    }

    /// The outcome of setting `field`, or the reason why it has none.
    pub fn judge(self, verb: &'static str, field: &Element) -> Result<Done> {
        let done = Done::new(verb, field.uid());
        let done = match self.fit {
            Fit::Differs => {
                return Err(Code::ValueRejected
                    .because(format!("{} did not keep the value: {}.", field.uid(), self.how.unwrap_or_default()))
                    .fix("See its rules with page.forms, and give a value that fits."));
            }
            Fit::Reformatted => done.noting("the page reformatted it").verified(),
            Fit::Same => done.verified(),
            Fit::Unread => done,
        };
        Ok(self.how.into_iter().fold(done, Done::noting))
    }
}

impl Actor {
    /// The widget that `element` stands for, checked to be usable. With `loose`, there need not be one.
    pub async fn widget(&self, element: &Element, loose: bool) -> Result<Option<Field>> {
        let args = json!({ "number": element.number, "loose": loose });
        let Some(facts) = self.patiently::<Option<Facts>>(&element.document, "field", &args).await? else {
            return Ok(None);
        };
        self.progress().throttled |= facts.throttled;
        if let Some(point) = facts.point {
            self.leave_frames(&element.document, point).await?;
        }
        Ok(Some(Field { element: element.sibling(facts.number), facts }))
    }

    pub async fn field(&self, target: &Target) -> Result<Field> {
        let element = self.element(target.required()?, true).await?;
        self.widget(&element, false).await?.ok_or_else(|| Error::internal("a field was neither found nor refused"))
    }

    /// Comes before anything is put into a field.
    pub async fn intend_value(&self, verb: &'static str, field: &Field, value: &str) {
        if field.facts.secret {
            self.tab.policy.secrets.add(value);
        }
        self.progress().holds_values = true;
        self.intend(&field.element.document, Done::new(verb, field.element.uid()).noting("not read back")).await;
    }

    /// Fails if the page has undone a value that this call set and read back. After this, they are the page's to change.
    pub async fn values_kept(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct Undone {
            step: usize,
            control: Control,
        }
        if !std::mem::take(&mut self.progress().holds_values) {
            return Ok(());
        }
        for document in self.documents() {
            if let Ok(Some(Undone { step, control })) = self.ask(&document, "undone").await {
                let which = if self.is_batch { format!("of step {step}") } else { "a moment later".into() };
                return Err(Code::ValueRejected
                    .because(format!("The page undid or changed the value {which}."))
                    .fix("Look for its reason below; a field may depend on another, or refuse the value.")
                    .quote(control.line(&document)));
            }
        }
        Ok(())
    }
}

pub fn wrong_action(field: &Element, right: &str) -> Error {
    Code::NotInteractable
        .because(format!("{} is another kind of field.", field.uid()))
        .fix(format!("Use interact.{right}."))
}
