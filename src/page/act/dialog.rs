//! Answering a dialog, and what the page does next.

use serde_json::json;

use super::actor::Actor;
use super::effect::{Done, Effect};
use super::settle::QUIET;
use crate::bidi::Fault;
use crate::error::{Code, Result};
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
    text.into_iter().for_each(|text| params["userText"] = text.into());
    tab.bidi.run("browsingContext.handleUserPrompt", params).await.map_err(|failure| {
        match failure.is(&Fault::NoSuchAlert) {
            true => Code::InvalidAction
                .because(format!("No dialog is open in {}.", tab.id))
                .fix("Take a snapshot to see the page."),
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
