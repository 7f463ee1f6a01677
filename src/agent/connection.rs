//! An agent's hold on one browser.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;

use super::choose::Choice;
use super::containers::Containers;
use super::equipment::Equipment;
use super::tabs::Tabs;
use crate::bidi::{Client, ContextId, ContextInfo};
use crate::broker::{Browser, Source};
use crate::discovery::Profile;
use crate::error::Result;
use crate::events::Events;
use crate::text;

pub struct Connection {
    pub bidi: Client,
    pub browser: Arc<Browser>,
    pub events: Events,
    pub equipment: Mutex<Equipment>,
    pub(super) source: Source,
    profile_name: Option<String>,
    pub(super) named: Mutex<Option<Profile>>,
    pub(super) containers: Mutex<Containers>,
    pub(super) tabs: Mutex<Tabs>,
}

impl Connection {
    pub(super) fn new(
        bidi: Client,
        browser: Browser,
        choice: &Choice,
        events: Events,
        former: Option<ContextId>,
    ) -> Self {
        events.state().bidi = Some(bidi.clone());
        Self {
            bidi,
            browser: Arc::new(browser),
            events,
            source: choice.source.clone(),
            profile_name: choice.profile.clone(),
            named: Mutex::new(choice.named.clone()),
            containers: Mutex::default(),
            equipment: Mutex::default(),
            tabs: Mutex::new(Tabs::new(former)),
        }
    }

    /// Why the connection has ended, if it has.
    pub(super) fn lost(&self) -> Option<String> {
        self.events.state().closed.clone()
    }

    /// ChromeDriver's browser ends with its last tab, so a borrowed one gets a blank tab before its last are closed.
    pub async fn outlive(&self, is_closing: impl Fn(&ContextInfo) -> bool) -> Result<()> {
        if matches!(self.source, Source::WebDriver { .. }) && self.tree().await?.iter().all(is_closing) {
            self.bidi.run("browsingContext.create", json!({ "type": "tab" })).await?;
        }
        Ok(())
    }

    /// Which browser and profile this is.
    pub fn describe(&self) -> String {
        let Browser { name, version, personal, profile, .. } = &*self.browser;
        let known = self.named.lock().as_ref().map(|named| named.name.clone()).or(self.profile_name.clone());
        let profile = match known.or_else(|| Some(profile.as_ref()?.file_name()?.display().to_string())) {
            _ if !personal => "a throwaway profile".into(),
            Some(name) => format!("profile {name:?}"),
            None => "the user's profile".into(),
        };
        text::line(&format!("{name} {version}, {profile}"), 200)
    }

    /// The open tabs, in the browser's order.
    pub async fn tree(&self) -> Result<Vec<ContextInfo>> {
        Ok(self.events.survey(&self.bidi, json!({ "maxDepth": 0 })).await?)
    }
}
