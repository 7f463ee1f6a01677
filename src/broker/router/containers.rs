//! Makes a shared throwaway browser look like an agent's own: its first container stands in for the default one, and
//! it sees no other agent's.

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::contexts::Contexts;
use crate::bidi::{ContextId, UserContextId};
use crate::error::{Code, Result};

pub struct Containers {
    home: UserContextId,
    more: Vec<UserContextId>,
}

impl Containers {
    pub fn new(home: UserContextId) -> Self {
        Self { home, more: Vec::new() }
    }

    pub fn add(&mut self, container: UserContextId) {
        self.more.push(container);
    }

    pub fn remove(&mut self, container: &Value) {
        self.more.retain(|id| *container != id.0);
    }

    pub fn has(&self, container: &str) -> bool {
        self.home.0 == container || self.more.iter().any(|id| id.0 == container)
    }

    /// Aims a command for the default container at the agent's own, and refuses one for the whole browser.
    pub fn confine(&self, method: &str, params: &mut Value, contexts: &Contexts) -> Result<()> {
        let names_tabs = params.get("context").is_some() || params.get("contexts").is_some();
        match method {
            "browsingContext.create" => {
                self.aim(&mut params["userContext"])?;
                // In another agent's window, a new tab could come in front of that agent's, and slow it down.
                let own_tab = contexts.tabs().find(|(_, container)| self.has(&container.0)).map(|(tab, _)| tab);
                if let Some(tab) = own_tab.filter(|_| params["type"] == "tab" && params["referenceContext"].is_null()) {
                    params["referenceContext"] = json!(tab);
                }
            }
            "permissions.setPermission" => self.aim(&mut params["userContext"])?,
            "storage.getCookies" | "storage.setCookie" | "storage.deleteCookies" => {
                let partition = &mut params["partition"];
                if !partition.is_object() {
                    *partition = json!({ "type": "storageKey" });
                }
                if partition["type"] == "storageKey" {
                    self.aim(&mut partition["userContext"])?;
                }
            }
            "browser.removeUserContext" => {
                self.aim(&mut params["userContext"])?;
                if params["userContext"] == self.home.0 {
                    return Err(Code::InvalidArgument
                        .because("This is the agent's default container, which cannot be removed.")
                        .fix("browser.close removes it, with all that it holds."));
                }
            }
            _ if !names_tabs && reaches_all(method) => {
                return Err(Code::NotPermitted
                    .because("This would reach the tabs of the other agents in this browser.")
                    .fix("Name a tab, or set BIDI_ISOLATION=process."));
            }
            _ => {}
        }
        Ok(())
    }

    /// The result of a listing without what belongs to others, or `None` if `method` lists nothing.
    pub fn filter(&self, method: &str, result: &RawValue, contexts: &Contexts) -> Option<Value> {
        let list = match method {
            "browsingContext.getTree" => "contexts",
            "browser.getUserContexts" => "userContexts",
            "script.getRealms" => "realms",
            _ => return None,
        };
        let mut result: Value = serde_json::from_str(result.get()).unwrap_or_default();
        result.get_mut(list)?.as_array_mut()?.retain(|item| match item["context"].as_str() {
            Some(context) => contexts.container(&ContextId(context.to_owned())).is_some_and(|id| self.has(&id.0)),
            None => item["userContext"].as_str().is_some_and(|id| self.has(id)),
        });
        Some(result)
    }

    fn aim(&self, container: &mut Value) -> Result<()> {
        match container.as_str() {
            None | Some("default") => *container = json!(self.home),
            Some(id) if self.has(id) => {}
            Some(_) => return Err(Code::ContextNotFound.because("No such container.").fix("See context.list.")),
        }
        Ok(())
    }
}

/// Whether a command that names no tab applies to the whole browser.
fn reaches_all(method: &str) -> bool {
    let named = [
        "browser.setDownloadBehavior",
        "network.addDataCollector",
        "network.addIntercept",
        "network.setCacheBehavior",
        "script.addPreloadScript",
    ];
    named.contains(&method) || method.starts_with("emulation.")
}
