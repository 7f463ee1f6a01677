//! Listing, opening, closing and activating tabs.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::frames::MAX_DEPTH;
use crate::bidi::{ContextId, UserContextId};
use crate::bridge::failure::even_if_gone;
use crate::bridge::profile::default_user_context;
use crate::bridge::state::context;
use crate::bridge::{Bridge, Failure, Result};
use crate::cdp::{BROWSER, Field, compact};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tree {
    root: Option<ContextId>,
    max_depth: Option<u32>,
}

/// Attaches only to a `root` whose children are wanted. Other tabs show the frames that are known already.
pub async fn tree(bridge: &Bridge, Tree { root, max_depth }: Tree) -> Result<Value> {
    let depth = max_depth.map_or(MAX_DEPTH, |depth| depth.min(MAX_DEPTH));
    let mut targets = Value::Null;
    match &root {
        Some(root) if depth > 0 => drop(bridge.prepared_session(root).await?),
        _ if depth > 0 => {}
        _ => {
            let filter = json!({ "filter": [{ "type": "page" }, { "type": "tab" }] });
            targets = bridge.call(&BROWSER, "Target.getTargets", filter).await?;
        }
    }
    let targets = targets["targetInfos"].list();
    let by_id: HashMap<_, _> = targets.iter().map(|target| (target["targetId"].text(), target)).collect();
    let active: Vec<_> = targets.iter().filter(|target| target["embedderData"]["tabActive"] == true).collect();

    let mut state = bridge.lock();
    let roots = match root {
        Some(root) => state.frame(&root).map(|_| vec![root.clone()])?,
        None => state.tabs_in_order(),
    };
    let describe = |id: &ContextId| {
        let page = by_id.get(id.0.as_str()).copied();
        page.inspect(|page| state.on_target(page));
        let mut info = state.describe(id, depth);
        if let Some(page) = page {
            info["bridge:title"] = page["title"].clone();
            // Only attaching tells which page a tab target holds, so tabs that look alike all get the hint.
            if active.iter().any(|tab| ["url", "title", "browserContextId"].iter().all(|key| tab[key] == page[key])) {
                info["bridge:active"] = true.into();
            }
        }
        info
    };
    Ok(json!({ "contexts": roots.iter().map(describe).collect::<Value>() }))
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Kind {
    Tab,
    Window,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Create {
    r#type: Kind,
    #[serde(default)]
    background: bool,
    user_context: Option<UserContextId>,
}

pub async fn create(bridge: &Bridge, params: Create) -> Result<Value> {
    let user_context = params.user_context.unwrap_or_else(default_user_context);
    let target = compact(json!({
        "url": "about:blank",
        "background": params.background,
        // An explicit false fails in a user context that has no window yet.
        "newWindow": (params.r#type == Kind::Window).then_some(true),
        "browserContextId": bridge.lock().browser_context(&user_context)?,
    }));
    let id = context(&bridge.call(&BROWSER, "Target.createTarget", target).await?["targetId"]);
    let session = bridge.session(&id).await?;
    bridge.wait(|state| Ok(state.sessions.get(&session).is_none_or(|session| session.live))).await?;
    Ok(json!({ "context": id }))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Close {
    context: ContextId,
    #[serde(default)]
    prompt_unload: bool,
}

pub async fn close(bridge: &Bridge, params: Close) -> Result<Value> {
    bridge.lock().tab(&params.context)?;
    outlive(bridge, vec![params.context.clone()], close_tab(bridge, params)).await
}

/// Runs `closing`, which ends `tabs`. Chromium quits with its last tab, so a blank one is opened first if need be.
pub async fn outlive(
    bridge: &Bridge,
    tabs: Vec<ContextId>,
    closing: impl Future<Output = Result<Value>>,
) -> Result<Value> {
    let count = |change| {
        let mut state = bridge.lock();
        state.tabs.iter_mut().filter(|(id, _)| tabs.contains(id)).for_each(|(_, tab)| tab.closers += change);
        !tabs.is_empty() && state.tabs.values().all(|tab| tab.closers > 0)
    };
    let are_last = count(1);
    let outcome = async {
        if are_last {
            bridge.call(&BROWSER, "Target.createTarget", json!({ "url": "about:blank", "background": true })).await?;
        }
        closing.await
    };
    let outcome = outcome.await;
    count(-1);
    outcome
}

async fn close_tab(bridge: &Bridge, Close { context, prompt_unload }: Close) -> Result<Value> {
    let stays = bridge.lock().tab(&context)?.stays;
    let closing = if prompt_unload && bridge.lock().check_alive(&context).is_ok() {
        bridge.call(&bridge.session(&context).await?, "Page.close", json!({}))
    } else {
        bridge.call(&BROWSER, "Target.closeTarget", json!({ "targetId": context }))
    };
    even_if_gone(closing.await)?;
    bridge.wait(|state| Ok(state.tabs.get(&context).is_none_or(|tab| tab.stays > stays))).await?;
    if !bridge.lock().tabs.contains_key(&context) {
        return Ok(json!({}));
    }
    // Until the renderer has passed the answer on, Chromium ignores another request to close.
    bridge.catch_up(&bridge.session(&context).await?).await?;
    Err(Failure::unknown("The beforeunload prompt kept the tab open"))
}

/// The parameters of a command that takes only a context.
#[derive(Deserialize)]
pub struct Target {
    pub context: ContextId,
}

pub async fn activate(bridge: &Bridge, Target { context }: Target) -> Result<Value> {
    bridge.lock().tab(&context)?;
    bridge.call(&BROWSER, "Target.activateTarget", json!({ "targetId": context })).await
}
