//! Which tab a call works on. The person's pages are read freely, and left or closed only when named.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, FutureExt, Shared, join_all};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Connection;
use crate::bidi::{ContextId, ContextInfo, Failure, Held, UserContextId};
use crate::discovery::Family;
use crate::error::{Code, Result};
use crate::events::{TAB_EVENTS, TabId};
use crate::page::Tab;

/// How long a tab gets to say what it shows. One that is stuck must not hold up the rest.
const GLANCE_PATIENCE: Duration = Duration::from_millis(300);
const GLANCE: &str = include_str!("../page/injected/glance.js");
const BLANK: &[&str] = &["about:blank", "about:newtab", "about:home", "chrome://newtab/", "chrome://new-tab-page/"];

/// What a call means to do with its tab.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    Write,
}

#[derive(Default)]
pub(super) struct Tabs {
    current: Option<(ContextId, TabId)>,
    /// The current tab before a reconnect or a reset. No other takes its place until the agent chooses one.
    former: Option<ContextId>,
    /// The agent has been told that the current tab closed, or closed it itself.
    told_of_closing: bool,
    /// Those that the agent may navigate: it opened them, took them blank, or selected them.
    claimed: HashSet<ContextId>,
    opened: Vec<ContextId>,
    /// Those of `opened` that date from an earlier connection.
    inherited: Vec<ContextId>,
    watched: HashMap<ContextId, Watch>,
}

struct Watch {
    _subscription: Held,
    subscribed: Shared<BoxFuture<'static, Result<(), Failure>>>,
    turn: Arc<tokio::sync::Mutex<()>>,
}

impl Tabs {
    pub fn new(former: Option<ContextId>) -> Self {
        Self { former, ..Self::default() }
    }
}

/// What a tab says of itself without the page script.
#[derive(Deserialize)]
pub struct Glance {
    pub url: String,
    pub origin: String,
    pub title: String,
    focused: bool,
    visible: bool,
}

impl Connection {
    pub fn id_of(&self, context: &ContextId) -> Option<TabId> {
        self.events.state().tabs.get(context).map(|tab| tab.id)
    }

    /// The open tab that the agent calls `name`.
    pub async fn named(&self, name: &str) -> Result<ContextId> {
        let id = TabId::parse(name).ok_or_else(|| {
            Code::TabNotFound.because(format!("{name:?} is not a tab id.")).fix("Use one from tabs.list, such as t1.")
        })?;
        if self.events.state().context_of(id).is_none() {
            self.tree().await?;
        }
        self.events.state().context_of(id).ok_or_else(|| Tab::gone(id))
    }

    pub fn selected(&self) -> Option<ContextId> {
        self.tabs.lock().current.clone().map(|(context, _)| context)
    }

    /// The tab that is current, or last was.
    pub(super) fn latest(&self) -> Option<ContextId> {
        self.selected().or_else(|| self.tabs.lock().former.clone())
    }

    /// The agent's tab, which at first is the person's active one. If its own has been lost, it may only read that one.
    pub async fn current(&self, purpose: Use) -> Result<ContextId> {
        let (current, former) = {
            let tabs = self.tabs.lock();
            (tabs.current.clone(), tabs.former.clone())
        };
        match current {
            Some((context, _)) if self.id_of(&context).is_some() => Ok(context),
            Some((_, id)) => {
                self.tabs.lock().told_of_closing = true;
                Err(Tab::gone(id))
            }
            None => {
                let mut tabs = self.tree().await?;
                let is_lost = former.as_ref().is_some_and(|former| tabs.iter().all(|tab| tab.context != *former));
                if !is_lost || purpose == Use::Write {
                    tabs.retain(|tab| former.as_ref().is_none_or(|former| tab.context == *former));
                }
                let error =
                    || Code::TabNotFound.because("There is no current tab.").fix("Use page.navigate or tabs.select.");
                let context = self.active(tabs).await.ok_or_else(error)?;
                if !is_lost {
                    self.make_current(&context);
                }
                Ok(context)
            }
        }
    }

    fn make_current(&self, context: &ContextId) {
        let current = self.id_of(context).map(|id| (context.clone(), id));
        let mut tabs = self.tabs.lock();
        (tabs.current, tabs.told_of_closing) = (current, false);
    }

    /// Makes a tab the current one, and the agent's to navigate.
    pub fn select(&self, context: &ContextId) {
        self.make_current(context);
        self.tabs.lock().claimed.insert(context.clone());
    }

    /// The tab that the person is most likely looking at.
    async fn active(&self, mut tabs: Vec<ContextInfo>) -> Option<ContextId> {
        if tabs.iter().any(|tab| tab.active) {
            tabs.retain(|tab| tab.active);
        } else if self.browser.family == Family::Chromium {
            // Asking a tab would attach to it, and wake it.
            tabs.truncate(1);
        }
        if tabs.len() <= 1 {
            return tabs.pop().map(|tab| tab.context);
        }
        let glances = join_all(tabs.iter().map(|tab| self.glance(&tab.context))).await;
        // A tab that cannot be asked may be in front, which one that says it is hidden is not.
        let rank = |glance: &Option<Glance>| {
            glance.as_ref().map_or(1, |it| 2 * u8::from(it.visible) + 2 * u8::from(it.focused))
        };
        tabs.into_iter().zip(&glances).rev().max_by_key(|(_, glance)| rank(glance)).map(|(tab, _)| tab.context)
    }

    /// Asks a tab what it shows. `None` if it does not say in time.
    pub async fn glance(&self, context: &ContextId) -> Option<Glance> {
        let target = json!({ "context": context, "sandbox": "bidi-browser-mcp" });
        let reply = self
            .bidi
            .send::<Value>("script.evaluate", json!({ "expression": GLANCE, "target": target, "awaitPromise": false }));
        let reply = tokio::time::timeout(GLANCE_PATIENCE, reply).await.ok()?.ok()?;
        serde_json::from_str(reply["result"]["value"].as_str()?).ok()
    }

    /// A tab in which a page may be loaded without replacing one of the person's.
    pub async fn for_navigation(&self) -> Result<ContextId> {
        let (current, told) = {
            let tabs = self.tabs.lock();
            (tabs.current.clone().filter(|(context, _)| tabs.claimed.contains(context)), tabs.told_of_closing)
        };
        if let Some((context, _)) = current
            && (!told || self.id_of(&context).is_some())
        {
            return self.current(Use::Write).await;
        }
        let mut tabs = self.tree().await?;
        let alone = tabs.len() == 1;
        tabs.retain(|tab| BLANK.contains(&tab.url.as_str()) && tab.original_opener.is_none());
        tabs.retain(|tab| self.browser.user_context.as_ref().map_or("default", |own| &own.0) == tab.user_context.0);
        for ContextInfo { context, .. } in tabs {
            let full_speed = alone || self.emulates_focus() || self.glance(&context).await.is_some_and(|it| it.visible);
            if full_speed && self.lease(&context).await.is_ok() {
                self.select(&context);
                return Ok(context);
            }
        }
        self.open(None, false).await
    }

    /// Readies a tab for a navigation. Firefox 157 refuses to report on its own pages, but lets them be left.
    pub async fn leave_browser_page(&self, context: &ContextId) -> Result<()> {
        if self.watch(context).await.is_err_and(|error| error.code == Code::Unsupported) {
            let blank = json!({ "context": context, "url": "about:blank", "wait": "complete" });
            self.bidi.run("browsingContext.navigate", blank).await?;
        }
        Ok(())
    }

    /// Whether a background tab can be made to run as if it were in front.
    fn emulates_focus(&self) -> bool {
        self.browser.family == Family::Chromium
    }

    /// Opens a blank tab without taking the person's focus, and makes it the current one. Unless it is wanted in the
    /// `background`, it gets a window of its own where that is the way to run at full speed.
    pub async fn open(&self, container: Option<UserContextId>, background: bool) -> Result<ContextId> {
        #[derive(Deserialize)]
        struct Created {
            context: ContextId,
        }
        let create = |kind| {
            let mut params = json!({ "type": kind, "background": true });
            container.iter().for_each(|container| params["userContext"] = json!(container));
            self.bidi.send::<Created>("browsingContext.create", params)
        };
        let context = loop {
            // Zen is reported to refuse new windows.
            let window = if background || self.emulates_focus() { None } else { create("window").await.ok() };
            let Created { context } = if let Some(window) = window { window } else { create("tab").await? };
            match self.lease(&context).await {
                // Another agent saw it blank, and took it before the browser had answered us.
                Err(Failure::Refused(error)) if error.code == Code::TabBusy => {}
                leased => break leased.map(|()| context)?,
            }
        };
        if self.id_of(&context).is_none() {
            self.tree().await?;
        }
        self.select(&context);
        self.tabs.lock().opened.push(context.clone());
        Ok(context)
    }

    /// Whether the agent opened this tab, or one that opened it.
    pub fn is_own(&self, context: &ContextId) -> bool {
        self.opened().contains(context)
    }

    /// The tabs that the agent opened, and their popups.
    pub fn opened(&self) -> Vec<ContextId> {
        let (opened, state) = (self.tabs.lock().opened.clone(), self.events.state());
        let ours = |context: &&ContextId| {
            std::iter::successors(Some(*context), |tab| state.tabs.get(*tab)?.opener.as_ref())
                .any(|tab| opened.contains(tab))
        };
        state.tabs.keys().filter(ours).cloned().collect()
    }

    pub(super) fn inherit(&self, opened: Vec<ContextId>) {
        let mut tabs = self.tabs.lock();
        tabs.opened.extend(opened.clone());
        tabs.inherited.extend(opened);
    }

    /// The tabs from an earlier connection that are not known in this one: closed, or open under a new id.
    pub fn unaccounted(&self) -> Vec<ContextId> {
        let inherited = self.tabs.lock().inherited.clone();
        inherited.into_iter().filter(|context| self.id_of(context).is_none()).collect()
    }

    /// Notes that the agent closed a tab.
    pub fn closed(&self, context: &ContextId) {
        self.events.state().forget(context);
        let mut tabs = self.tabs.lock();
        tabs.inherited.retain(|other| other != context);
        tabs.told_of_closing |= tabs.current.as_ref().is_some_and(|(current, _)| current == context);
    }

    /// Starts over, as after the broker has undone all subscriptions.
    pub fn forget_tabs(&self) {
        let former = self.latest();
        *self.tabs.lock() = Tabs::new(former);
        *self.equipment.lock() = Default::default();
        self.events.state().reset();
    }

    /// Asks the broker now for the right to act in a tab.
    pub fn lease(&self, context: &ContextId) -> impl Future<Output = Result<(), Failure>> + use<> {
        self.bidi.run("broker.lease", json!({ "context": context }))
    }

    /// Subscribes to a tab's events, the first time. The lock that it returns makes actions in that tab take turns.
    pub async fn watch(&self, context: &ContextId) -> Result<Arc<tokio::sync::Mutex<()>>> {
        let (subscribed, turn) = {
            let mut tabs = self.tabs.lock();
            if !tabs.watched.contains_key(context) {
                let state = self.events.state();
                tabs.watched.retain(|context, _| state.tabs.contains_key(context));
                tabs.claimed.retain(|context| state.tabs.contains_key(context));
            }
            let watch = tabs.watched.entry(context.clone()).or_insert_with(|| self.subscribe(context));
            (watch.subscribed.clone(), watch.turn.clone())
        };
        subscribed.await.inspect_err(|_| drop(self.tabs.lock().watched.remove(context)))?;
        Ok(turn)
    }

    fn subscribe(&self, context: &ContextId) -> Watch {
        let params = json!({ "events": TAB_EVENTS, "contexts": [context] });
        let subscription = Held::new(&self.bidi, "session.subscribe", params, "session.unsubscribe");
        let subscribed = subscription.made.clone();
        let frames = self.events.survey(&self.bidi, json!({ "root": context }));
        let both = async move {
            subscribed.await?;
            frames.await?;
            Ok(())
        };
        Watch { subscribed: both.boxed().shared(), turn: Arc::default(), _subscription: subscription }
    }
}
