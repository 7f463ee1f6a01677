//! What belongs to the browser rather than to a tab: user contexts, permissions and extensions.

use serde::Deserialize;
use serde_json::{Value, json};

use super::page::contexts::outlive;
use super::state::State;
use super::{Bridge, Failure, Result};
use crate::bidi::UserContextId;
use crate::cdp::{BROWSER, Field, compact};

pub fn default_user_context() -> UserContextId {
    UserContextId("default".into())
}

impl State {
    /// Takes in the result of `Target.getBrowserContexts`.
    pub fn learn_user_contexts(&mut self, result: &Value) {
        self.user_contexts =
            result["browserContextIds"].list().iter().map(|id| UserContextId(id.text().into())).collect();
    }

    /// A user context as CDP's `browserContextId`, which the default one goes without.
    pub fn browser_context(&self, id: &UserContextId) -> Result<Option<String>> {
        if self.user_contexts.contains(id) {
            Ok(Some(id.0.clone()))
        } else if *id == default_user_context() {
            Ok(None)
        } else {
            Err(Failure::new("no such user context", format!("No user context has the id {}", id.0)))
        }
    }
}

pub async fn close(bridge: &Bridge) -> Result<Value> {
    bridge.call(&BROWSER, "Browser.close", json!({})).await
}

pub async fn create_user_context(bridge: &Bridge) -> Result<Value> {
    let created = bridge.call(&BROWSER, "Target.createBrowserContext", json!({})).await?;
    let id = UserContextId(created["browserContextId"].text().into());
    bridge.lock().user_contexts.push(id.clone());
    Ok(json!({ "userContext": id }))
}

pub async fn user_contexts(bridge: &Bridge) -> Result<Value> {
    let result = bridge.call(&BROWSER, "Target.getBrowserContexts", json!({})).await?;
    let mut state = bridge.lock();
    state.learn_user_contexts(&result);
    let all = [default_user_context()].into_iter().chain(state.user_contexts.iter().cloned());
    Ok(json!({ "userContexts": all.map(|id| json!({ "userContext": id })).collect::<Value>() }))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Remove {
    user_context: UserContextId,
}

pub async fn remove_user_context(bridge: &Bridge, Remove { user_context }: Remove) -> Result<Value> {
    let id = bridge.lock().browser_context(&user_context)?;
    let id = id.ok_or_else(|| Failure::invalid("The default user context cannot be removed"))?;
    let tabs = bridge
        .lock()
        .tabs
        .iter()
        .filter(|(_, tab)| tab.user_context == user_context)
        .map(|(id, _)| id.clone())
        .collect();
    let dispose =
        async { bridge.call(&BROWSER, "Target.disposeBrowserContext", json!({ "browserContextId": id })).await };
    outlive(bridge, tabs, dispose).await?;
    bridge.lock().user_contexts.retain(|known| *known != user_context);
    bridge.lock().downloads.folders.remove(&user_context);
    bridge.wait(|state| Ok(state.tabs.values().all(|tab| tab.user_context != user_context))).await?;
    Ok(json!({}))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Permission {
    descriptor: Value,
    state: String,
    origin: String,
    #[serde(default = "default_user_context")]
    user_context: UserContextId,
}

pub async fn set_permission(bridge: &Bridge, params: Permission) -> Result<Value> {
    let permission = compact(json!({
        "permission": params.descriptor,
        "setting": params.state,
        "origin": params.origin,
        "browserContextId": bridge.lock().browser_context(&params.user_context)?,
    }));
    bridge.call(&BROWSER, "Browser.setPermission", permission).await
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Install {
    extension_data: Value,
}

pub async fn install_extension(bridge: &Bridge, Install { extension_data }: Install) -> Result<Value> {
    if extension_data["type"] != "path" {
        return Err(Failure::unsupported("Chromium installs only unpacked extensions, from a folder"));
    }
    let loaded = bridge.call(&BROWSER, "Extensions.loadUnpacked", json!({ "path": extension_data["path"] })).await;
    Ok(json!({ "extension": loaded.map_err(|failure| refusal(failure, "invalid web extension"))?["id"] }))
}

#[derive(Deserialize)]
pub struct Uninstall {
    extension: String,
}

pub async fn uninstall_extension(bridge: &Bridge, Uninstall { extension }: Uninstall) -> Result<Value> {
    let removed = bridge.call(&BROWSER, "Extensions.uninstall", json!({ "id": extension })).await;
    removed.map_err(|failure| refusal(failure, "no such web extension"))
}

/// Where Chromium allows no extension commands on a connection, only its words say so.
fn refusal(failure: Failure, otherwise: &'static str) -> Failure {
    let code = if failure.message.starts_with("Method not") { "unsupported operation" } else { otherwise };
    failure.meaning(code)
}
