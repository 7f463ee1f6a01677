//! Realms: a document's own JavaScript world, and the isolated worlds that serve as BiDi's sandboxes.

use std::iter::successors;

use serde::Deserialize;
use serde_json::{Value, json};

use super::preload::on_new_document;
use crate::bidi::ContextId;
use crate::bridge::page::contexts;
use crate::bridge::session::REALM_CREATED;
use crate::bridge::state::{State, context};
use crate::bridge::switches::Switch;
use crate::bridge::{Bridge, Failure, Result};
use crate::cdp::{Field, SessionId, compact};

/// How many of a tab's sandboxes are made along with each document. Older ones are made on demand.
const READY_SANDBOXES: usize = 4;

#[derive(Clone)]
pub struct Realm {
    /// Unique across processes.
    pub id: String,
    /// Unique within its process, and all that some CDP commands take.
    pub number: i64,
    pub session: SessionId,
    pub context: ContextId,
    pub sandbox: Option<String>,
    origin: String,
}

impl Realm {
    /// A handle names its realm, so that one from a past document is refused without asking the browser.
    pub fn handle(&self, object: &str) -> String {
        format!("{}/{object}", self.id)
    }

    pub fn object<'a>(&self, handle: &'a str) -> Result<&'a str> {
        let object = handle.split_once('/').filter(|(realm, _)| *realm == self.id).map(|(_, object)| object);
        object.ok_or_else(|| Failure::new("no such handle", "The handle is not of this realm"))
    }

    fn describe(&self) -> Value {
        compact(json!({
            "type": "window", "realm": self.id, "origin": self.origin, "context": self.context, "sandbox": self.sandbox,
        }))
    }
}

#[derive(Deserialize)]
pub struct Target {
    context: ContextId,
    sandbox: Option<String>,
}

impl State {
    fn realms(&self) -> impl Iterator<Item = &Realm> {
        self.sessions.values().flat_map(|session| &session.realms)
    }

    /// Whether a realm is the page's or one of our sandboxes, and not an extension's.
    fn is_public(&self, realm: &Realm) -> bool {
        let tab = self.frames.get(&realm.context).and_then(|frame| self.tabs.get(&frame.tab));
        tab.is_some_and(|tab| realm.sandbox.as_ref().is_none_or(|name| tab.sandboxes.contains(name)))
    }

    /// The realm that a CDP event names, unless it is an extension's.
    pub fn public_realm(&self, session: &SessionId, number: &Value) -> Option<&Realm> {
        let realms = &self.sessions.get(session)?.realms;
        realms.iter().find(|realm| *number == realm.number).filter(|realm| self.is_public(realm))
    }

    /// The realm for a message about `url` that names only its session. Any of that session's frames may be its source,
    /// so it goes to one that has all their origins in or around it: who may see that frame may see them all.
    pub fn answerable_realm(&self, session: &SessionId, url: &str) -> Option<&Realm> {
        let session = self.sessions.get(session)?;
        let own = || session.realms.iter().filter(|realm| realm.sandbox.is_none() && self.is_public(realm));
        let covers_all = |realm: &&Realm| {
            let lineage = successors(Some(&realm.context), |id| self.frames.get(*id)?.parent.as_ref());
            let origins: Vec<_> =
                lineage.filter_map(|id| Some(&own().find(|realm| realm.context == *id)?.origin)).collect();
            own().all(|other| origins.contains(&&other.origin))
        };
        // What is replayed can be from a frame that has gone.
        let is_placed = session.live || own().any(|realm| url.starts_with(&format!("{}/", realm.origin)));
        own().find(covers_all).filter(|_| is_placed)
    }

    pub fn on_realm_created(&mut self, session: &SessionId, event: Value) {
        let info = &event["context"];
        let realm = Realm {
            id: info["uniqueId"].text().into(),
            number: info["id"].as_i64().unwrap_or_default(),
            session: session.clone(),
            context: context(&info["auxData"]["frameId"]),
            sandbox: (info["auxData"]["isDefault"] != true).then(|| info["name"].text().into()),
            origin: Some(info["origin"].text()).filter(|origin| origin.len() > "://".len()).unwrap_or("null").into(),
        };
        self.announce_realm(&realm);
        if let Some(session) = self.sessions.get_mut(session) {
            session.realms.push(realm);
        }
    }

    pub fn announce_realm(&mut self, realm: &Realm) {
        if self.is_public(realm) {
            self.emit(&realm.context, REALM_CREATED, realm.describe());
        }
    }

    /// The realms that no subscriber has been told of.
    pub fn unheard_realms(&self) -> Vec<Realm> {
        self.realms().filter(|realm| !self.hears(&realm.context, REALM_CREATED)).cloned().collect()
    }

    pub fn on_realm_destroyed(&mut self, session: &SessionId, event: Value) {
        self.forget_realms(session, |realm| event["executionContextUniqueId"] == realm.id);
    }

    pub fn forget_realms(&mut self, session: &SessionId, gone: impl Fn(&Realm) -> bool) {
        let Some(session) = self.sessions.get_mut(session) else { return };
        session.realms.extract_if(.., |realm| gone(realm)).for_each(|realm| session.debuggee.forget(&realm));
    }

    /// An empty script in a named world makes that world with each document, which saves a round trip later.
    pub fn sandbox_switches(&self, tab: &ContextId) -> impl Iterator<Item = Switch> {
        let names = self.tabs.get(tab).into_iter().flat_map(|tab| &tab.sandboxes);
        names.map(|name| on_new_document("", Some(name)).named(&format!("sandbox {name}")))
    }

    fn keep_ready(&mut self, context: &ContextId, sandbox: &str) -> Result<()> {
        let sandboxes = &mut self.tab_of(context)?.sandboxes;
        if !sandboxes.iter().any(|name| name == sandbox) {
            sandboxes.insert(0, sandbox.into());
            sandboxes.truncate(READY_SANDBOXES);
            self.configure();
        }
        Ok(())
    }

    fn find_realm(&self, context: &ContextId, sandbox: Option<&str>) -> Result<Option<Realm>> {
        self.check_alive(context)?;
        let session = self.frame(context)?.session.as_ref().and_then(|session| self.sessions.get(session));
        let mut realms = session.into_iter().flat_map(|session| &session.realms);
        Ok(realms.find(|realm| realm.context == *context && realm.sandbox.as_deref() == sandbox).cloned())
    }
}

impl Bridge {
    pub async fn realm(&self, Target { context, sandbox }: &Target) -> Result<Realm> {
        let sandbox = sandbox.as_deref();
        for _ in 0..super::ATTEMPTS {
            let session = self.session(context).await?;
            if let Some(name) = sandbox {
                self.lock().keep_ready(context, name)?;
            }
            if let Some(realm) = self.lock().find_realm(context, sandbox)? {
                return Ok(realm);
            }
            // A world is announced before the reply. A failure means that the frame has just left this session.
            let _ = match sandbox {
                Some(name) => {
                    self.call(&session, "Page.createIsolatedWorld", json!({ "frameId": context, "worldName": name }))
                        .await
                }
                None => self.touch_document(&session, context).await,
            };
        }
        Err(Failure::unknown("The document has no realm to run script in"))
    }

    /// A frame's first blank document gets its own world only on first use, and wrapping a node is such a use.
    async fn touch_document(&self, session: &SessionId, context: &ContextId) -> Result<Value> {
        self.catch_up(session).await?;
        if self.lock().find_realm(context, None)?.is_some() {
            return Ok(Value::Null);
        }
        let owner = self.call(session, "DOM.getFrameOwner", json!({ "frameId": context })).await?;
        let owner = self.call(session, "DOM.describeNode", json!({ "backendNodeId": owner["backendNodeId"] })).await?;
        let document = &owner["node"]["contentDocument"]["backendNodeId"];
        self.call(session, "DOM.resolveNode", json!({ "backendNodeId": document })).await
    }

    /// Whether a realm's document has gone. A call's failure can arrive before that news.
    pub async fn has_lost(&self, realm: &Realm) -> bool {
        let _ = self.catch_up(&realm.session).await;
        let state = self.lock();
        let moved = state.frame(&realm.context).is_ok_and(|frame| frame.session.as_ref() != Some(&realm.session));
        moved || state.realms().all(|known| known.id != realm.id)
    }
}

pub async fn list(bridge: &Bridge, contexts::Target { context }: contexts::Target) -> Result<Value> {
    bridge.prepared_session(&context).await?;
    let state = bridge.lock();
    let realms = state.realms().filter(|realm| realm.context == context && state.is_public(realm));
    Ok(json!({ "realms": realms.map(Realm::describe).collect::<Value>() }))
}
