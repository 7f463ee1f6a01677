//! The tabs and frames of one connection, as a state machine over BiDi events.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::console::Realm;
use super::journal::Origin;
use super::network::bounded;
use super::responder::Sender;
use super::{Debugger, Dialog, Download, Navigation, Phase, Recorded, Responder, Ring, TabId, TabIds, TabState};
use crate::bidi::{Client, ContextId, ContextInfo, RealmInfo};
use crate::policy::Policy;

/// A place in the order of events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(pub(super) u64);

/// The addresses behind an event: its frame's, those of the frames around it, and last its tab's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Provenance(Vec<Arc<str>>);

impl Provenance {
    /// Whether an agent may see what came from here.
    pub fn is_allowed(&self, policy: &Policy) -> bool {
        self.0
            .split_last()
            .is_some_and(|(tab, parts)| policy.allows(tab) && parts.iter().all(|url| policy.check_part(url).is_ok()))
    }

    /// Adds an address that the event itself names.
    pub fn with(mut self, url: &str) -> Self {
        if !self.0.is_empty() {
            self.0.insert(0, bounded(url).into());
        }
        self
    }
}

struct Context {
    parent: Option<ContextId>,
    navigation: Navigation,
    /// Who can write into a tab while it is blank: the page that opened it.
    creator: Provenance,
}

pub struct State {
    pub tabs: HashMap<ContextId, TabState>,
    pub journal: Ring<Recorded, 500>,
    pub responder: Responder,
    pub debugger: Debugger,
    /// Why the connection ended, once it has.
    pub closed: Option<String>,
    /// Console and network events that the broker dropped, of which the agent has not been told.
    pub missed: u64,
    /// For the questions that an event raises.
    pub bidi: Option<Client>,
    /// A realm that has just logged its first line, and that the browser had not announced.
    pub(super) unplaced: Option<(ContextId, Arc<Realm>)>,
    contexts: HashMap<ContextId, Context>,
    ids: Arc<TabIds>,
    now: Moment,
    last_request: u64,
}

/// The fields of all the events that are read here.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    context: Option<ContextId>,
    source: Option<Source>,
    navigation: Option<String>,
    url: Option<String>,
    request: Option<Request>,
    suggested_filename: Option<String>,
    status: Option<String>,
    filepath: Option<String>,
    reason: Option<String>,
    error_text: Option<String>,
    #[serde(default)]
    is_blocked: bool,
    count: Option<u64>,
}

#[derive(Deserialize)]
struct Source {
    context: Option<ContextId>,
}

#[derive(Deserialize)]
struct Request {
    url: String,
}

impl State {
    pub(super) fn new(ids: Arc<TabIds>) -> Self {
        Self {
            tabs: HashMap::new(),
            journal: Ring::default(),
            responder: Responder::default(),
            debugger: Debugger::default(),
            closed: None,
            bidi: None,
            unplaced: None,
            missed: 0,
            contexts: HashMap::new(),
            ids,
            now: Moment(1),
            last_request: 0,
        }
    }

    /// Every later event has a later moment.
    pub fn now(&self) -> Moment {
        self.now
    }

    /// Takes in a context and its frames, as the browser described them when it was `asked`.
    pub fn learn(&mut self, info: &ContextInfo, asked: Moment) {
        self.now.0 += 1;
        let mut left = vec![(info, info.parent.clone())];
        while let Some((info, parent)) = left.pop() {
            left.extend(info.children.iter().flatten().map(|child| (child, Some(info.context.clone()))));
            if let Some(known) = self.contexts.get_mut(&info.context) {
                known.navigation.seen(&info.url, asked, self.now);
                continue;
            }
            if parent.is_none() {
                let opener = info.original_opener.as_ref().map(|opener| self.top(opener).clone());
                let tab = TabState::new(self.ids.next(), info.user_context.clone(), opener, self.now);
                self.tabs.insert(info.context.clone(), tab);
            }
            let creator = info.original_opener.as_ref().map(|opener| self.provenance(opener)).unwrap_or_default();
            self.contexts
                .insert(info.context.clone(), Context { parent, navigation: Navigation::at(&info.url), creator });
        }
    }

    pub fn context_of(&self, id: TabId) -> Option<ContextId> {
        self.tabs.iter().find(|(_, tab)| tab.id == id).map(|(context, _)| context.clone())
    }

    pub fn parent(&self, context: &ContextId) -> Option<&ContextId> {
        self.contexts.get(context)?.parent.as_ref()
    }

    pub fn has_frames(&self, context: &ContextId) -> bool {
        self.contexts.values().any(|frame| frame.parent.as_ref() == Some(context))
    }

    /// The tab that holds `context`.
    pub fn top<'a>(&'a self, context: &'a ContextId) -> &'a ContextId {
        std::iter::successors(Some(context), |context| self.parent(context)).last().unwrap_or(context)
    }

    /// A tab and all its frames.
    pub fn contexts_in(&self, tab: &ContextId) -> Vec<ContextId> {
        self.contexts.keys().filter(|context| self.top(context) == tab).cloned().collect()
    }

    /// Forgets what was set up in the browser, once the broker has undone it.
    pub fn reset(&mut self) {
        self.tabs.values_mut().for_each(|tab| tab.network = Default::default());
        (self.responder, self.debugger) = Default::default();
    }

    /// Puts what answers events between calls, which is mocks and the debugger, under the latest call's policy.
    pub fn follow(&mut self, policy: &Policy) {
        let rules = self.responder.rules.iter_mut().map(|rule| &mut rule.policy);
        rules.chain(self.debugger.tabs.values_mut().map(|tab| &mut tab.policy)).for_each(|own| own.clone_from(policy));
    }

    /// `None` once the tab or frame is gone.
    pub fn navigation(&mut self, context: &ContextId) -> Option<&mut Navigation> {
        self.contexts.get_mut(context).map(|context| &mut context.navigation)
    }

    pub fn provenance(&self, context: &ContextId) -> Provenance {
        let mut urls = Vec::new();
        for context in
            std::iter::successors(self.contexts.get(context), |inner| self.contexts.get(inner.parent.as_ref()?))
        {
            urls.push(context.navigation.url.clone());
            if context.navigation.url.starts_with("about:blank") {
                urls.extend(context.creator.0.iter().cloned());
            }
        }
        Provenance(urls)
    }

    /// Takes in whose a document's realm is.
    pub(super) fn learn_realm(&mut self, RealmInfo { realm, origin, context, sandbox, .. }: RealmInfo) {
        let (Some(context), None) = (context, sandbox) else { return };
        let Some(Context { parent, navigation, .. }) = self.contexts.get(&context) else { return };
        let from = match parent {
            None if origin.starts_with("http") => Provenance(vec![origin.into()]),
            Some(parent) if origin.starts_with("http") => self.provenance(parent).with(&origin),
            // An opaque origin names no site. The document is the one that is there, or the one that is coming.
            _ if navigation.phase == Phase::Started => self.provenance(&context).with(&navigation.target),
            _ => self.provenance(&context),
        };
        let top = self.top(&context).clone();
        if let Some(tab) = self.tabs.get_mut(&top) {
            tab.console.realm(realm, self.now).from.get_or_init(|| Some(from));
        }
    }

    pub(super) fn apply(&mut self, method: &str, params: &RawValue) -> serde_json::Result<()> {
        self.now.0 += 1;
        let now = self.now;
        let event: Event = serde_json::from_str(params.get())?;
        if method == "broker.closed" {
            self.closed = event.reason;
            return Ok(());
        }
        if method == "script.realmCreated" {
            let realm: RealmInfo = serde_json::from_str(params.get())?;
            let tab = realm.context.as_ref().filter(|it| realm.sandbox.is_none() && self.tabs.contains_key(*it));
            tab.and_then(|tab| self.navigation(tab)).into_iter().for_each(|it| it.realm_created(&realm.origin, now));
            self.learn_realm(realm);
            return Ok(());
        }
        if method == "broker.dropped" {
            self.missed += event.count.unwrap_or_default();
            return Ok(());
        }
        if method == "browsingContext.contextCreated" {
            let info: ContextInfo = serde_json::from_str(params.get())?;
            if !self.contexts.contains_key(&info.context) {
                self.learn(&info, now);
            }
        }
        let Some(context) = event.context.or(event.source.and_then(|source| source.context)) else { return Ok(()) };
        let name = method.split_once('.').map_or(method, |(_, name)| name);
        // Firefox 153 tells of a navigation that was stopped, or answered without content, only through its request.
        if let (Some("NS_BINDING_ABORTED"), Some(id)) = (event.error_text.as_deref(), &event.navigation) {
            self.navigation(&context).into_iter().for_each(|navigation| navigation.aborted(id, now));
        }
        if let (Some(navigation), Some(url)) = (self.navigation(&context), &event.url) {
            navigation.apply(name, event.navigation, url, now);
        }
        let top = self.top(&context).clone();
        if let Some(tab) = self.tabs.get_mut(&top).filter(|_| method == "log.entryAdded") {
            let realm = tab.console.add(params, now)?;
            self.unplaced = (realm.at == now).then(|| (context, realm.clone()));
            self.journal.push(Recorded::new(method, params, Origin::Realm(realm)));
            return Ok(());
        }
        let from = self.provenance(&context);
        if event.is_blocked && self.tabs.get(&top).is_none_or(|tab| tab.network.intercepted) {
            let [tab_url, url] =
                [&top, &context].map(|it| self.navigation(it).map(|now| now.url.clone()).unwrap_or_default());
            let sender = Sender { tab: &top, tab_url, url, is_frame: context != top, from: from.clone() };
            self.responder.answer(name, params, sender)?;
        }
        let named = event.url.as_ref().or(event.request.as_ref().map(|request| &request.url));
        self.journal.push(Recorded::new(
            method,
            params,
            Origin::Context(named.into_iter().fold(from.clone(), |from, url| from.with(url))),
        ));
        if method == "browsingContext.contextDestroyed" {
            self.forget(&context);
        }

        let Some(tab) = self.tabs.get_mut(&top) else { return Ok(()) };
        match name {
            _ if method.starts_with("network.") => {
                tab.network.apply(name, params, (from, context == top), (now, &mut self.last_request))?;
            }
            "paused" => self.debugger.paused(&top, params, from)?,
            "resumed" => self.debugger.resumed(&top),
            "userPromptOpened" => tab.dialog = Some(Dialog { from, ..serde_json::from_str(params.get())? }),
            "userPromptClosed" => tab.dialog = None,
            "navigationCommitted" if context == top => {
                // Firefox reports a crash only as the coming of its own page for that.
                (tab.dialog, tab.crashed) = (None, event.url.is_some_and(|url| url.starts_with("about:tabcrashed")));
                tab.polls.clear();
                tab.network.before_navigation();
            }
            "bridge:crashed" => tab.crashed = true,
            "downloadWillBegin" => tab.downloads.push(Download {
                from: from.with(event.url.as_deref().unwrap_or_default()),
                url: bounded(&event.url.unwrap_or_default()),
                name: event.suggested_filename.unwrap_or_default(),
                status: "started".into(),
                path: None,
                at: now,
            }),
            "downloadEnd" => {
                let url = event.url.as_deref().map(bounded);
                let mut running = tab.downloads.iter_mut().filter(|download| download.is_running());
                if let Some(download) = running.find(|download| url.as_ref() == Some(&download.url)) {
                    (download.status, download.path) = (event.status.unwrap_or_default(), event.filepath);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Drops a tab or frame with all that it holds.
    pub fn forget(&mut self, context: &ContextId) {
        if let Some(TabState { opener: Some(opener), created, .. }) = self.tabs.remove(context)
            && let Some(opener) = self.tabs.get_mut(&opener)
        {
            opener.closed_popup = opener.closed_popup.max(created);
        }
        self.debugger.tabs.remove(context);
        let mut gone = vec![context.clone()];
        while let Some(context) = gone.pop() {
            self.contexts.remove(&context);
            let children = self.contexts.iter().filter(|(_, child)| child.parent.as_ref() == Some(&context));
            gone.extend(children.map(|(id, _)| id.clone()));
        }
    }
}
