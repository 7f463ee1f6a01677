//! Operating a page. A step succeeds only once the page has shown that it took place, and a call ends with its effect.

mod actor;
mod choose;
mod dialog;
mod drag;
mod effect;
mod field;
mod fill;
mod input;
mod keys;
pub mod later;
mod pointer;
mod row;
mod scroll;
mod settle;
mod target;
mod travel;
mod typing;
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
use tokio::time::timeout_at;
pub use travel::travel;
pub use upload::Upload;
pub use wait::Wait;

use super::Tab;
use crate::error::{Code, Error, Result};

/// Waits end at the deadline, and get this long to say so.
const OVERTIME: Duration = Duration::from_millis(100);
/// How often a target is searched for when the page keeps replacing it.
const SEARCHES: usize = 5;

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
    let settled = match timeout_at(actor.tab.deadline + OVERTIME, actor.take_all(steps, &mut done)).await {
        Ok(Ok(settled)) => settled,
        Ok(Err(error)) => return Err(actor.failure(error, &done).await),
        Err(_) => return Err(actor.placed(out_of_time(), &done)),
    };
    match actor.effect(settled).await {
        Ok(effect) => Ok(effect.of(&done)),
        Err(error) => Err(Error { message: format!("{} Before that: {}.", error.message, summary(&done)), ..error }),
    }
}

impl Actor {
    async fn take_all(&self, steps: &[Step], done: &mut Vec<Done>) -> Result<Settled> {
        // The step at which the rows of fills that have just been taken began.
        let mut rows = None;
        while let Some(step) = steps.get(done.len()) {
            let index = done.len();
            if let Some(before) = index.checked_sub(1).map(|before| &steps[before]) {
                self.between(before.sets_value()).await;
                if let Some(first) = rows
                    && let Some(lost) = self.overwritten(first).await
                {
                    done.truncate(lost - 1);
                    rows = None;
                    continue;
                }
                // The next step may submit the values, or rightly empty their fields.
                if !step.sets_value() {
                    self.values_kept().await?;
                }
            }
            self.begin_step(index + 1);
            self.tab.obstacle(&self.tab.events.state()).map_or(Ok(()), Err)?;
            self.progress().watches_anew = index > 0 && index + 1 == steps.len() && !step.sets_value();
            let row = self.fill_row(&steps[index..]).await?;
            rows = rows.or(Some(index + 1)).filter(|_| !row.is_empty());
            done.extend(if row.is_empty() { vec![self.take(step).await?] } else { row });
            self.progress().step = done.len();
        }
        let settled = self.settle(done.last().map_or(Duration::ZERO, |last| last.watch)).await?;
        self.values_kept().await.and(Ok(settled))
    }

    async fn take(&self, step: &Step) -> Result<Done> {
        let mut searches = 0;
        loop {
            self.progress().may_search_again = false;
            searches += 1;
            match self.attempt(step).await {
                Err(Error { code: Code::StaleUid, .. }) if self.progress().may_search_again && searches < SEARCHES => {}
                outcome => return outcome.or_else(|error| self.cut_short_by(&error).ok_or(error)),
            }
        }
    }

    async fn attempt(&self, step: &Step) -> Result<Done> {
        match step {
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
        }
    }

    /// An error that also says which steps ran.
    fn placed(&self, mut error: Error, done: &[Done]) -> Error {
        if self.is_batch {
            let ran = if done.is_empty() { "none".into() } else { summary(done) };
            let step = self.progress().step;
            let place = if done.len() < step { "at" } else { "after" };
            error.message = format!("{} Stopped {place} step {step}; ran: {ran}.", error.message);
        }
        error
    }

    /// An error that also shows what the steps did to the page.
    async fn failure(&self, error: Error, done: &[Done]) -> Error {
        let mut error = self.placed(error, done);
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

fn out_of_time() -> Error {
    Code::Timeout
        .because("The call ran out of time, so the outcome of its last step is unknown.")
        .fix("The page may be stuck in a script: take a snapshot, or close its tab.")
}
