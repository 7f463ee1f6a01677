//! Answering a dialog, and what the page does next.

use serde_json::json;

use super::actor::Actor;
use super::effect::{Done, Effect};
use super::settle::QUIET;
use crate::bidi::Fault;
use crate::error::{Code, Error, Result};
use crate::page::Tab;

pub async fn answer(tab: Tab, accept: bool, text: Option<String>) -> Result<Effect> {
    let leaving = tab.dialog().is_some_and(|dialog| dialog.kind == "beforeunload");
    let mut actor = Actor::begin(tab, false, true);
    let tab = actor.tab.clone();
    // The navigation that the dialog holds up, and what its handler has done so far, belong to this effect.
    if let Some(navigation) = tab.events.state().navigation(&tab.context).filter(|_| leaving) {
        match accept {
            true => actor.watch.since = actor.watch.since.min(navigation.committed.max(navigation.moved)),
            false => navigation.abandon(),
        }
    }
    actor.begin_step(1);
    let mut params = json!({ "context": tab.context, "accept": accept });
    // Given no text, both browsers answer a prompt with an empty one.
    let text = text.or_else(|| tab.dialog().filter(|dialog| dialog.kind == "prompt")?.default);
    text.into_iter().for_each(|text| params["userText"] = text.into());
    tab.bidi.run("browsingContext.handleUserPrompt", params).await.map_err(|failure| {
        match failure.is(&Fault::NoSuchAlert) {
            true => not_there(&tab),
            false => failure.into(),
        }
    })?;
    let done = [Done::new(if accept { "accepted" } else { "dismissed" }, "")];
    if !tab.policy.allows(&tab.url()) {
        return Ok(Effect::default().of(&done));
    }
    let closed =
        tab.events.until(|state| state.tabs.get(&tab.context).is_none_or(|tab| tab.dialog.is_none()).then_some(()));
    tab.within(QUIET, closed).await;
    if !(leaving && accept)
        && let Some(Ok(document)) = tab.within(QUIET, tab.document(&tab.context)).await
    {
        actor.touch(&document);
    }
    let settled = actor.settle(QUIET).await?;
    Ok(actor.effect(settled).await?.of(&done))
}

/// Firefox 153 announces a dialog that it has queued behind one of its own, and then does not find it.
fn not_there(tab: &Tab) -> Error {
    let mut state = tab.events.state();
    if let Some(dialog) = state.tabs.get_mut(&tab.context).and_then(|tab| tab.dialog.as_mut()) {
        dialog.covered = true;
    }
    tab.obstacle(&state).filter(|error| error.code == Code::DialogOpen).unwrap_or_else(|| {
        Code::InvalidAction.because(format!("No dialog is open in {}.", tab.id)).fix("Take a snapshot to see the page.")
    })
}
