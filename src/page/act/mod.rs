//! Operating a page. A step succeeds only once the page has shown that it took place, and a call ends with its effect.

mod actor;
mod choose;
mod dialog;
mod drag;
mod effect;
mod fill;
mod input;
mod keys;
pub mod later;
mod pointer;
mod scroll;
mod settle;
mod target;
mod upload;
mod wait;

use std::time::Duration;

use actor::Actor;
pub use choose::{Check, Select};
pub use dialog::answer;
pub use drag::Drag;
pub use effect::Effect;
use effect::{Done, summary};
pub use fill::Fill;
pub use keys::Press;
pub use pointer::Click;
pub use scroll::Scroll;
use serde::Deserialize;
use settle::Settled;
pub use target::Target;
pub use upload::Upload;
pub use wait::Wait;

use super::Tab;
use crate::error::{Code, Error, Result};

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Step {
    Click(Click),
    Hover(Target),
    Fill(Fill),
    Type(Fill),
    Clear(Target),
    Press(Press),
    Select(Select),
    Check(Check),
    Upload(Upload),
    Scroll(Scroll),
    Drag(Drag),
    Wait(Wait),
}

impl Step {
    /// Finds what is wrong with the arguments, so that a batch with a bad step does not start.
    pub fn validate(&self, tab: &Tab) -> Result<()> {
        match self {
            Self::Click(click) => click.validate(),
            Self::Fill(Fill { target, .. })
            | Self::Select(Select { target, .. })
            | Self::Check(Check { target, .. })
            | Self::Upload(Upload { target, .. })
            | Self::Hover(target)
            | Self::Clear(target) => target.required().map(drop),
            Self::Type(Fill { target, .. }) => target.form().map(drop),
            Self::Press(press) => press.chord(tab).and(press.target.form()).map(drop),
            Self::Scroll(scroll) => scroll.validate(),
            Self::Drag(drag) => drag.validate(),
            Self::Wait(wait) => wait.validate(),
        }
    }

    /// Whether it only sets a value, and so should leave those of earlier steps alone.
    fn sets_value(&self) -> bool {
        match self {
            Self::Fill(fill) | Self::Type(fill) => !fill.submit,
            other => matches!(other, Self::Clear(_) | Self::Select(_) | Self::Check(_)),
        }
    }
}

/// Takes the steps in order, up to the first that fails, and tells what they did to the page.
pub async fn perform(tab: Tab, steps: &[Step]) -> Result<Effect> {
    let actor = Actor::begin(tab, steps.len() > 1, matches!(steps, [Step::Wait(_)]));
    let mut done = Vec::new();
    let settled = match actor.take_all(steps, &mut done).await {
        Ok(settled) => settled,
        Err(error) => return Err(actor.failure(error, &done).await),
    };
    match actor.effect(settled).await {
        Ok(effect) => Ok(effect.of(&done)),
        Err(error) => Err(Error { message: format!("{} Before that: {}.", error.message, summary(&done)), ..error }),
    }
}

impl Actor {
    async fn take_all(&self, steps: &[Step], done: &mut Vec<Done>) -> Result<Settled> {
        for (index, step) in steps.iter().enumerate() {
            if let Some(before) = index.checked_sub(1).map(|before| &steps[before]) {
                self.between(before.sets_value()).await;
                // The next step may submit the values, or rightly empty their fields.
                if !step.sets_value() {
                    self.values_kept().await?;
                }
            }
            self.begin_step(index + 1);
            done.push(self.take(step).await?);
        }
        let settled = self.settle(done.last().map_or(Duration::ZERO, |last| last.watch)).await?;
        self.values_kept().await.and(Ok(settled))
    }

    async fn take(&self, step: &Step) -> Result<Done> {
        let outcome = match step {
            Step::Click(click) => self.click(click).await,
            Step::Hover(target) => self.hover(target).await,
            Step::Fill(fill) => self.fill(fill).await,
            Step::Type(fill) => self.type_text(fill).await,
            Step::Clear(target) => self.clear(target).await,
            Step::Press(press) => self.press(press).await,
            Step::Select(select) => self.select(select).await,
            Step::Check(check) => self.check(check).await,
            Step::Upload(upload) => self.upload(upload).await,
            Step::Scroll(scroll) => self.scroll(scroll).await,
            Step::Drag(drag) => self.drag(drag).await,
            Step::Wait(wait) => self.wait(wait).await,
        };
        outcome.or_else(|error| self.cut_short_by(&error).ok_or(error))
    }

    /// An error that also says which steps ran, and what they and the failed one did to the page.
    async fn failure(&self, mut error: Error, done: &[Done]) -> Error {
        if self.is_batch {
            let ran = if done.is_empty() { "none".into() } else { summary(done) };
            let step = self.progress().step;
            let place = if done.len() < step { "at" } else { "after" };
            error.message = format!("{} Stopped {place} step {step}; ran: {ran}.", error.message);
        }
        let answers = !matches!(error.code, Code::DialogOpen | Code::TabCrashed | Code::ConnectionClosed);
        let acted = self.progress().acted;
        if answers && (acted || !done.is_empty()) {
            let effect = self.effect(Settled::default()).await.map(|effect| effect.quoted()).unwrap_or_default();
            error.quote = Some(error.quote.into_iter().chain(effect).collect::<Vec<_>>().join("\n"))
                .filter(|all| !all.is_empty());
        }
        error
    }
}
