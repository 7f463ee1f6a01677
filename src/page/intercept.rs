//! Keeps a tab's intercepts, and its use of the cache, in step with the agent's rules.

use futures_util::future::try_join_all;
use serde_json::json;

use super::Tab;
use crate::bidi::Held;
use crate::error::Result;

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
