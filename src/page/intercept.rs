//! Keeps a tab's intercepts, and its use of the cache, in step with the agent's rules.

use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use serde_json::{Value, json};

use super::Tab;
use crate::bidi::Held;
use crate::discovery::Family;
use crate::error::Result;

const PATIENCE: Duration = Duration::from_secs(1);

/// Says so if a service worker can take the tab's requests past its rules. Firefox 153 cannot bypass one.
pub async fn warn_of_worker(tab: &Tab) {
    let contexts = {
        let state = tab.events.state();
        let network = state.tabs.get(&tab.context).map(|tab| &tab.network);
        let ruled = network.is_some_and(|it| it.offline || it.intercepts.contains_key("beforeRequestSent"));
        if !ruled || tab.browser.family != Family::Firefox {
            return;
        }
        let mut contexts = state.contexts_in(&tab.context);
        contexts.retain(|context| state.provenance(context).is_allowed(&tab.policy));
        contexts
    };
    let ask = |context| {
        let target = json!({ "context": context, "sandbox": "bidi-browser-mcp" });
        let params =
            json!({ "expression": "!!navigator.serviceWorker?.controller", "target": target, "awaitPromise": false });
        tab.within(PATIENCE, tab.send::<Value>("script.evaluate", params))
    };
    let answers = join_all(contexts.into_iter().map(ask)).await;
    if answers.into_iter().flatten().flatten().any(|answer| answer["result"]["value"] == true) {
        tab.notes.say(
            "A service worker controls this page. In Firefox, mocks, blocks and offline do NOT hold for the requests that \
             it takes: they can reach the server. Unregister it and reload, or use Chromium.",
        );
    }
}

/// Sends nothing where they are in step already. The tab must be subscribed to its requests.
pub async fn update(tab: &Tab) -> Result<()> {
    let (made, cache) = {
        let state = &mut *tab.events.state();
        let Some(network) = state.tabs.get_mut(&tab.context).map(|tab| &mut tab.network) else { return Ok(()) };
        let rules = state.responder.rules.iter().filter(|rule| rule.reaches(&tab.context));
        let phases: Vec<_> = rules.map(|rule| rule.phase()).collect();
        network.intercepts.retain(|phase, _| phases.contains(phase));
        for phase in phases {
            state.responder.bidi = Some(tab.bidi.clone());
            network.intercepted = true;
            network.intercepts.entry(phase).or_insert_with(|| {
                let params = json!({ "phases": [phase], "contexts": [tab.context] });
                Held::new(&tab.bidi, "network.addIntercept", params, "network.removeIntercept")
            });
        }
        // What comes from the memory cache passes no intercept.
        let bypass = network.cache_off || network.intercepts.contains_key("beforeRequestSent");
        let cache = (std::mem::replace(&mut network.bypassing, bypass) != bypass).then(|| {
            let behavior = if bypass { "bypass" } else { "default" };
            tab.bidi.run("network.setCacheBehavior", json!({ "cacheBehavior": behavior, "contexts": [tab.context] }))
        });
        (network.intercepts.values().map(|held| held.made.clone()).collect::<Vec<_>>(), cache)
    };
    let updated = async {
        try_join_all(made).await?;
        try_join_all(cache).await
    };
    updated.await.map(drop).map_err(|failure| {
        if let Some(tab) = tab.events.state().tabs.get_mut(&tab.context) {
            tab.network.intercepts.clear();
            (tab.network.cache_off, tab.network.bypassing) = (false, false);
        }
        failure.into()
    })
}
