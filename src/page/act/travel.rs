//! Sending a tab to an address or through its history. Within one document, that is an action like any other.

use super::actor::Actor;
use super::effect::Done;
use super::settle::QUIET;
use crate::error::Result;
use crate::page::Tab;
use crate::page::navigate::{self, Move, Visit, Wait};

pub async fn travel(tab: &Tab, step: Move<'_>, wait: Wait) -> Result<Visit> {
    let actor = if wait != Wait::None && step.may_stay(tab) { observer(tab).await } else { None };
    let since = navigate::set_out(tab, step, wait).await?;
    if let Some(actor) = actor.filter(|_| tab.navigation().committed <= since) {
        // Whatever cuts this short, the arrival meets too.
        let _ = actor.settle(QUIET).await;
    }
    navigate::arrive(tab, since, wait).await
}

/// `None` for a page that is stuck or not allowed, which can be left all the same.
async fn observer(tab: &Tab) -> Option<Actor> {
    let document = tab.within(QUIET, tab.document(&tab.context)).await?.ok()?;
    let actor = Actor::begin(tab.clone(), false, true);
    actor.begin_step(1);
    tab.within(QUIET, actor.call::<()>(&document, "markScroll", ())).await?.ok()?;
    actor.intend(&document, Done::new("went", "on")).await;
    Some(actor)
}
