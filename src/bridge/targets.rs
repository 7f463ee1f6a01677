//! Tabs, and the CDP sessions on them and on their out-of-process frames.
//!
//! Tabs are known from target discovery, which wakes nothing. One is attached when a command or a scope names it, or
//! an agent's tab opens it, and detached when that agent has gone.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;

use super::debugger::Debuggee;
use super::input::Devices;
use super::page::frames::Frame;
use super::page::prompts::Prompt;
use super::page::reload::Reloading;
use super::profile::default_user_context;
use super::script::realms::Realm;
use super::session::IN_USE;
use super::state::{State, context, event};
use super::switches::Switch;
use super::{Bridge, Failure, Result};
use crate::bidi::{ContextId, UserContextId};
use crate::cdp::{self, BROWSER, Field, SessionId};

/// A page's request for a tab that has not been met by then was refused, and must not claim one of the person's.
const OPENING_PATIENCE: Duration = Duration::from_secs(5);

/// A frame has asked for an address in a new tab.
pub struct Opening {
    frame: ContextId,
    user_context: UserContextId,
    url: String,
    at: Instant,
}

pub struct Tab {
    /// Its place in the order of discovery.
    pub order: u64,
    pub user_context: UserContextId,
    pub opener: Option<ContextId>,
    attaching: bool,
    /// How many BiDi commands for it are under way, and how many of those are closing it.
    pub commands: usize,
    pub closers: isize,
    pub prompt: Option<Prompt>,
    /// How often a beforeunload prompt has kept the page.
    pub stays: usize,
    pub reload: Reloading,
    /// What is emulated, by BiDi's names for the fields.
    pub overrides: HashMap<&'static str, Value>,
    /// The sandboxes that each new document gets at once.
    pub sandboxes: Vec<String>,
    /// The latest log entries that nobody was subscribed to.
    pub unheard_logs: VecDeque<Value>,
    /// Locked for the length of an input command, so that commands take turns.
    pub devices: Arc<tokio::sync::Mutex<Devices>>,
}

pub struct Session {
    pub tab: ContextId,
    /// The topmost frame that it serves.
    pub root: ContextId,
    /// It has finished replaying what happened before we attached.
    pub live: bool,
    pub crashed: bool,
    pub was_in_use: bool,
    /// When its tab's new document last made progress, until that document is first painted.
    pub unpainted_since: Option<Instant>,
    pub realms: Vec<Realm>,
    pub debuggee: Debuggee,
    pub switches: Vec<Switch>,
    /// How many set-up commands await their reply, and when the last was sent.
    pub unconfirmed: usize,
    pub prepared_at: Instant,
    /// Why it refused a switch.
    pub refusal: Option<Failure>,
}

impl Session {
    pub fn is_tab(&self) -> bool {
        self.root == self.tab
    }

    /// How commands fail once its process has died. A tab outlives the crash of one of its frames.
    pub fn death(&self) -> Option<cdp::Error> {
        self.crashed.then(|| if self.is_tab() { cdp::Error::Crashed } else { cdp::Error::Gone })
    }
}

impl State {
    pub fn discover(&mut self) {
        self.send(&BROWSER, "Target.getBrowserContexts", json!({}), |state, reply| {
            state.learn_user_contexts(&reply.unwrap_or_default());
        });
        let pages = json!({ "discover": true, "filter": [{ "type": "page" }] });
        self.cdp.post(&BROWSER, "Target.setDiscoverTargets", &pages);
    }

    pub fn on_target(&mut self, info: &Value) {
        // A page with a subtype, such as a prerendered one, is not in a tab yet.
        if info["type"] != "page" || !info["subtype"].text().is_empty() {
            return;
        }
        let id = context(&info["targetId"]);
        if let Some(frame) = self.frames.get_mut(&id) {
            if frame.navigation.loader().is_none() {
                frame.set_url(info["url"].text());
            }
            return;
        }
        let named = self.user_contexts.iter().find(|known| known.0 == info["browserContextId"].text()).cloned();
        let user_context = named.unwrap_or_else(default_user_context);
        let opener = info.get("openerFrameId").or(info.get("openerId")).map(context);
        let tab = Tab {
            order: self.next_number(),
            opener: opener.or_else(|| self.requester(info["url"].text(), &user_context)),
            user_context,
            attaching: false,
            commands: 0,
            closers: 0,
            prompt: None,
            stays: 0,
            reload: Reloading::default(),
            overrides: HashMap::new(),
            sandboxes: Vec::new(),
            unheard_logs: VecDeque::new(),
            devices: Arc::default(),
        };
        self.tabs.insert(id.clone(), tab);
        self.frames.insert(id.clone(), Frame::new(id.clone(), None, info["url"].text()));
        self.announce(&id);
        if self.is_followed(&id) {
            self.attach(&id);
        }
    }

    /// Chromium 156 names no opener for the tab of a middle, Control or Shift click, but tells of the request before.
    pub fn on_navigation_requested(&mut self, _: &SessionId, event: Value) {
        self.openings.retain(|opening| opening.at.elapsed() < OPENING_PATIENCE);
        let frame = context(&event["frameId"]);
        if let ("newTab" | "newWindow", Ok(tab)) = (event["disposition"].text(), self.tab_of(&frame)) {
            let (user_context, url) = (tab.user_context.clone(), event["url"].text().into());
            self.openings.push(Opening { frame, user_context, url, at: Instant::now() });
        }
    }

    /// The frame that asked for a new tab with this address. One request accounts for one tab.
    fn requester(&mut self, url: &str, user_context: &UserContextId) -> Option<ContextId> {
        let fits =
            |it: &Opening| it.url == url && it.user_context == *user_context && it.at.elapsed() < OPENING_PATIENCE;
        Some(self.openings.remove(self.openings.iter().position(fits)?).frame)
    }

    /// Whether a tab was opened by one that an agent uses. Its first dialog or download may come before any command.
    pub fn is_followed(&self, tab: &ContextId) -> bool {
        let opener = self.tabs.get(tab).and_then(|tab| self.frames.get(tab.opener.as_ref()?));
        opener.is_some_and(|opener| self.singles_out(&opener.tab, IN_USE))
    }

    pub fn on_target_destroyed(&mut self, tab: &ContextId) {
        if self.tabs.contains_key(tab) {
            self.remove_frame(tab);
            self.tabs.remove(tab);
            self.end_sessions(tab);
        }
    }

    fn attach(&mut self, id: &ContextId) {
        let Some(tab) = self.tabs.get_mut(id).filter(|tab| !tab.attaching) else { return };
        tab.attaching = true;
        let id = id.clone();
        self.send(&BROWSER, "Target.attachToTarget", json!({ "targetId": id, "flatten": true }), move |state, _| {
            if let Some(tab) = state.tabs.get_mut(&id) {
                tab.attaching = false;
            }
        });
    }

    pub fn on_attached(&mut self, parent: &SessionId, event: Value) {
        let (id, info) = (SessionId(event["sessionId"].text().into()), &event["targetInfo"]);
        let root = context(&info["targetId"]);
        let tab = self.sessions.get(parent).map_or(&root, |parent| &parent.tab).clone();
        if self.tabs.contains_key(&tab) && (root == tab || info["type"] == "iframe") {
            self.open_session(&id, tab, root);
        }
        // A new frame or worker waits, paused, for the set-up above.
        if event["waitingForDebugger"] == true {
            self.cdp.post(&id, "Runtime.runIfWaitingForDebugger", &json!({}));
        }
    }

    fn open_session(&mut self, id: &SessionId, tab: ContextId, root: ContextId) {
        if let Some(frame) = self.frames.get_mut(&root) {
            frame.session = Some(id.clone());
        }
        let session = Session {
            tab,
            root,
            live: false,
            crashed: false,
            was_in_use: false,
            unpainted_since: None,
            realms: Vec::new(),
            debuggee: Debuggee::default(),
            switches: Vec::new(),
            unconfirmed: 0,
            prepared_at: Instant::now(),
            refusal: None,
        };
        self.sessions.insert(id.clone(), session);
        self.cdp.post(id, "Inspector.enable", &json!({}));
        self.cdp.post(id, "Page.enable", &json!({}));
        self.read_frames(id);
        self.cdp.post(id, "Runtime.enable", &json!({}));
        self.cdp.post(id, "Log.enable", &json!({}));
        let session = id.clone();
        self.prepare(id, "Page.setLifecycleEventsEnabled", json!({ "enabled": true }), move |state, _| {
            if let Some(session) = state.sessions.get_mut(&session) {
                session.live = true;
            }
        });
        // Chromium 156 pauses a page's workers and worklets even if the filter leaves them out, so they are taken in to
        // be resumed. A service worker is not paused, and a session would keep it alive.
        let skip = |kind| json!({ "type": kind, "exclude": true });
        let filter =
            json!([skip("browser"), skip("tab"), skip("page"), skip("service_worker"), skip("shared_worker"), {}]);
        let children = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter });
        self.prepare(id, "Target.setAutoAttach", children, |_, _| {});
        self.configure_session(id);
    }

    pub fn on_detached(&mut self, id: &SessionId) {
        let Some(session) = self.sessions.get(id) else { return };
        let root = session.root.clone();
        if session.is_tab() {
            self.end_sessions(&root);
            self.forget_frames(&root);
        } else {
            self.end_session(id);
            self.on_frame_session_ended(&root, id);
        }
    }

    fn end_sessions(&mut self, tab: &ContextId) {
        for id in self.sessions_of(tab) {
            self.end_session(&id);
        }
        if let Some(tab) = self.tabs.get_mut(tab) {
            tab.sandboxes.clear();
            tab.unheard_logs.clear();
            tab.prompt = None;
        }
    }

    fn end_session(&mut self, id: &SessionId) {
        self.forget_realms(id, |_| true);
        self.sessions.remove(id);
        for then in self.cdp.abandon(id) {
            then(self, Err(cdp::Error::Gone));
        }
    }

    pub fn sessions_of(&self, tab: &ContextId) -> Vec<SessionId> {
        self.sessions.iter().filter(|(_, session)| session.tab == *tab).map(|(id, _)| id.clone()).collect()
    }

    /// Lets go of each tab that an agent has stopped using, once nothing else needs its session.
    pub fn detach_unused(&mut self) {
        let unused = |session: &Session| {
            session.is_tab()
                && session.was_in_use
                && self.tabs.get(&session.tab).is_some_and(|tab| tab.commands == 0 && tab.prompt.is_none())
                && !self.subscriptions.iter().any(|subscription| subscription.scope.contexts.contains(&session.tab))
                && !self.is_followed(&session.tab)
                && self.wanted(&session.tab).is_empty()
        };
        let ids: Vec<_> =
            self.sessions.iter().filter(|(_, session)| unused(session)).map(|(id, _)| id.clone()).collect();
        for id in ids {
            self.cdp.post(&BROWSER, "Target.detachFromTarget", &json!({ "sessionId": id.0 }));
            self.on_detached(&id);
        }
    }

    pub fn on_crashed(&mut self, id: &SessionId) {
        let Some(session) = self.sessions.get_mut(id) else { return };
        session.crashed = true;
        let (root, is_tab) = (session.root.clone(), session.is_tab());
        self.forget_realms(id, |_| true);
        self.end_document(&root);
        if is_tab && self.hears(&root, "browsingContext.navigationCommitted") {
            self.outbox.push(Some(&root), event("bridge:crashed", &json!({ "context": root })));
        }
        for then in self.cdp.abandon(id) {
            then(self, Err(self.sessions.get(id).and_then(Session::death).unwrap_or(cdp::Error::Gone)));
        }
    }

    pub fn on_revived(&mut self, id: &SessionId) {
        if let Some(session) = self.sessions.get_mut(id) {
            session.crashed = false;
        }
    }

    /// Fails if the process that serves a context has died.
    pub fn check_alive(&self, context: &ContextId) -> Result<()> {
        let session = self.frame(context)?.session.as_ref().and_then(|id| self.sessions.get(id));
        session.and_then(Session::death).map_or(Ok(()), |death| Err(death.into()))
    }
}

impl Bridge {
    /// The session that serves a context, which is attached to if need be.
    pub async fn session(&self, context: &ContextId) -> Result<SessionId> {
        if !self.lock().frames.contains_key(context) {
            // A script can name a frame whose own process has not told us of it yet.
            self.prepared(|state, session| !session.is_tab() && !state.frames.contains_key(&session.root)).await;
        }
        let mut asked = false;
        self.until(|state| {
            let session = state.frame(context)?.session.clone();
            if session.is_none() {
                if asked && state.tabs.get(context).is_some_and(|tab| !tab.attaching) {
                    return Err(Failure::unsupported("The browser allows no debugging of this tab"));
                }
                state.attach(context);
                asked = true;
            }
            Ok(session)
        })
        .await
    }
}
