//! The browser's containers, with the names that are certain.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::json;

use super::Connection;
use crate::bidi::UserContextId;
use crate::config::Settings;
use crate::discovery::{self, Identities};
use crate::error::{Code, Result};

#[derive(Default)]
pub(super) struct Containers {
    pub created: HashSet<UserContextId>,
    /// Firefox's own number for each container that has been matched to one. A match holds for the browser's life.
    numbers: HashMap<UserContextId, u32>,
}

impl Containers {
    /// Pairs the two lists by position, unless anything speaks against it: the file is saved with a delay.
    fn learn(&mut self, live: &[&UserContextId], saved: &Identities) {
        let pairs = || live.iter().zip(&saved.list).map(|(&id, identity)| (id.clone(), identity.user_context_id));
        let taken: HashSet<_> = self.numbers.values().collect();
        let agrees = |(id, number)| self.numbers.get(&id).map_or(!taken.contains(&number), |&known| known == number);
        if saved.in_order && live.len() == saved.list.len() && pairs().all(agrees) {
            self.numbers.extend(pairs());
        }
    }
}

pub struct Container {
    pub id: UserContextId,
    pub name: Option<String>,
    pub is_default: bool,
    /// This agent created it.
    pub is_own: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Info {
    user_context: UserContextId,
}

impl Connection {
    /// The folder of a personal profile, where this machine has it.
    pub fn profile_folder(&self, settings: &Settings) -> Option<PathBuf> {
        let reported = self.browser.profile.as_ref().filter(|_| self.browser.personal && !self.browser.remote)?;
        discovery::on_host(reported, settings)
    }

    pub async fn containers(&self, settings: &Settings) -> Result<Vec<Container>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct List {
            user_contexts: Vec<Info>,
        }
        let List { user_contexts } = self.bidi.send("browser.getUserContexts", json!({})).await?;
        let ids: Vec<_> = user_contexts.into_iter().map(|info| info.user_context).collect();
        let is_default = |id: &UserContextId| id.0 == "default" || Some(id) == self.browser.user_context.as_ref();
        let saved = self.profile_folder(settings).map(|folder| discovery::identities(&folder)).unwrap_or_default();
        let mut known = self.containers.lock();
        known.learn(&ids.iter().filter(|id| !is_default(id)).collect::<Vec<_>>(), &saved);
        let names: HashMap<_, _> = saved.list.iter().map(|identity| (identity.user_context_id, identity)).collect();
        let container = |id: UserContextId| Container {
            name: known.numbers.get(&id).and_then(|number| names.get(number)?.name()),
            is_default: is_default(&id),
            is_own: known.created.contains(&id),
            id,
        };
        Ok(ids.into_iter().map(container).collect())
    }

    /// The container with this id, or the only one with this name.
    pub async fn container(&self, called: &str, settings: &Settings) -> Result<Container> {
        let (mut found, wanted) = (self.containers(settings).await?, called.trim().to_lowercase());
        found.retain(|container| {
            container.id.0.to_lowercase() == wanted
                || container.is_default && wanted == "default"
                || container.name.as_ref().is_some_and(|name| name.to_lowercase() == wanted)
        });
        match (found.pop(), found.is_empty()) {
            (Some(container), true) => Ok(container),
            (Some(_), false) => Err(Code::AmbiguousTarget.because("Several containers have that name.").fix(USE_AN_ID)),
            (None, _) => Err(Code::ContextNotFound.because("No such container.").fix(USE_AN_ID)),
        }
    }

    pub async fn create_container(&self, settings: &Settings) -> Result<UserContextId> {
        // Firefox is about to rewrite the file, after which its order may be in doubt.
        self.containers(settings).await?;
        let Info { user_context } = self.bidi.send("browser.createUserContext", json!({})).await?;
        self.containers.lock().created.insert(user_context.clone());
        Ok(user_context)
    }

    /// Removes a container with its cookies, and closes its tabs without asking.
    pub async fn remove_container(&self, id: &UserContextId) -> Result<()> {
        self.outlive(|tab| tab.user_context == *id).await?;
        self.bidi.run("browser.removeUserContext", json!({ "userContext": id })).await?;
        self.containers.lock().created.remove(id);
        Ok(())
    }

    /// Removes those that this agent created, and returns any that stay because a tab is open in them.
    pub async fn remove_own_containers(&self) -> Result<Vec<UserContextId>> {
        let created = self.containers.lock().created.clone();
        let tabs = if created.is_empty() { Vec::new() } else { self.tree().await? };
        let (used, empty): (Vec<_>, _) =
            created.into_iter().partition(|id| tabs.iter().any(|tab| tab.user_context == *id));
        for id in &empty {
            match self.remove_container(id).await {
                Err(error) if error.code != Code::ContextNotFound => return Err(error),
                _ => self.containers.lock().created.remove(id),
            };
        }
        Ok(used)
    }
}

const USE_AN_ID: &str = "Use an id from context.list.";
