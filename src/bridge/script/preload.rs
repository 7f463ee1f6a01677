//! Scripts that run in each new document before the page's own.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::bidi::ContextId;
use crate::bridge::session::Scope;
use crate::bridge::state::State;
use crate::bridge::switches::Switch;
use crate::bridge::{Bridge, Failure, Result};
use crate::cdp::compact;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Preload {
    #[serde(skip)]
    id: String,
    function_declaration: String,
    #[serde(flatten)]
    scope: Scope,
}

pub fn on_new_document(source: &str, sandbox: Option<&str>) -> Switch {
    let script = compact(json!({ "source": source, "worldName": sandbox }));
    Switch::pair("Page.addScriptToEvaluateOnNewDocument", script, "Page.removeScriptToEvaluateOnNewDocument")
}

impl State {
    pub fn preload_switches(&self, tab: &ContextId) -> impl Iterator<Item = Switch> {
        self.preloads
            .iter()
            .filter(|preload| preload.scope.covers(tab))
            .map(|preload| on_new_document(&format!("({}\n)()", preload.function_declaration), None).named(&preload.id))
    }
}

pub async fn add(bridge: &Bridge, preload: Preload) -> Result<Value> {
    let scope = preload.scope.enter(bridge).await?;
    let id = bridge.lock().new_id("preload");
    bridge.lock().preloads.push(Preload { id: id.clone(), scope: scope.clone(), ..preload });
    bridge.apply(&scope).await?;
    Ok(json!({ "script": id }))
}

#[derive(Deserialize)]
pub struct Remove {
    script: String,
}

pub async fn remove(bridge: &Bridge, Remove { script }: Remove) -> Result<Value> {
    let preload = bridge.lock().preloads.extract_if(.., |preload| preload.id == script).next();
    let preload =
        preload.ok_or_else(|| Failure::new("no such script", format!("No preload script has the id {script}")))?;
    bridge.apply(&preload.scope).await?;
    Ok(json!({}))
}
