//! The tree of browsing contexts, and which CDP session serves each.
//!
//! A frame keeps its id when it changes process. CDP tells that as a detach in one session and an attach in another,
//! in either order, and BiDi must hear nothing of it.

use std::mem::take;

use serde_json::{Value, json};

use super::tracker::Tracker;
use crate::bidi::ContextId;
use crate::bridge::session::CONTEXT_CREATED;
use crate::bridge::state::{State, context};
use crate::cdp::{Field, SessionId};

/// How many levels of frames a description holds. JSON parsers refuse much deeper ones.
pub const MAX_DEPTH: u32 = 50;

pub struct Frame {
    pub tab: ContextId,
    pub parent: Option<ContextId>,
    children: Vec<ContextId>,
    /// None in a tab that is not attached, and for a frame between two processes.
    pub session: Option<SessionId>,
    pub url: String,
    /// It shows the browser's error page for that address.
    pub unreachable: bool,
    pub navigation: Tracker,
}

impl Frame {
    pub fn new(tab: ContextId, parent: Option<ContextId>, url: &str) -> Self {
        let navigation = Tracker::default();
        let mut frame = Self {
            tab,
            parent,
            children: Vec::new(),
            session: None,
            url: String::new(),
            unreachable: false,
            navigation,
        };
        frame.set_url(url);
        frame
    }

    /// CDP gives a frame's first, blank document no address, or a lone colon.
    pub fn set_url(&mut self, url: &str) {
        self.url = if url.len() > 1 { url } else { "about:blank" }.to_owned();
    }

    /// Takes the address from CDP's description. An error page counts as being at the address that failed.
    pub fn locate(&mut self, info: &Value) {
        self.unreachable = info.get("unreachableUrl").is_some();
        self.set_url(&info["unreachableUrl"].as_str().map_or_else(|| address(info), str::to_owned));
    }
}

/// The address of the document in one of CDP's frames.
pub fn address(info: &Value) -> String {
    format!("{}{}", info["url"].text(), info["urlFragment"].text())
}

impl State {
    /// A context as `getTree` and the context events give it, with `depth` levels of children.
    pub fn describe(&self, id: &ContextId, depth: u32) -> Value {
        let Some((frame, tab)) = self.frames.get(id).and_then(|frame| Some((frame, self.tabs.get(&frame.tab)?))) else {
            return Value::Null;
        };
        let children = depth.checked_sub(1).map(|depth| frame.children.iter().map(move |id| self.describe(id, depth)));
        let mut info = json!({
            "context": id,
            "url": frame.url,
            "parent": frame.parent,
            "userContext": tab.user_context,
            "originalOpener": tab.opener.as_ref().filter(|_| frame.parent.is_none()),
        });
        info["children"] = children.map_or(Value::Null, Iterator::collect);
        info
    }

    pub fn announce(&mut self, id: &ContextId) {
        self.emit(id, CONTEXT_CREATED, self.describe(id, 0));
    }

    pub fn tabs_in_order(&self) -> Vec<ContextId> {
        let mut tabs: Vec<_> = self.tabs.iter().collect();
        tabs.sort_by_key(|(_, tab)| tab.order);
        tabs.into_iter().map(|(id, _)| id.clone()).collect()
    }

    /// Every context, parents first.
    pub fn contexts_in_order(&self) -> Vec<ContextId> {
        self.with_descendants(self.tabs_in_order())
    }

    fn with_descendants(&self, mut ids: Vec<ContextId>) -> Vec<ContextId> {
        let mut next = 0;
        while let Some(id) = ids.get(next) {
            ids.extend(self.frames.get(id).map(|frame| frame.children.clone()).unwrap_or_default());
            next += 1;
        }
        ids
    }

    /// Notes that `session` serves a frame, which is added if it is new and its parent is known.
    fn place(&mut self, session: &SessionId, id: &ContextId, parent: ContextId, url: &str) {
        if let Some(frame) = self.frames.get_mut(id) {
            frame.session = Some(session.clone());
        } else if let Some(above) = self.frames.get_mut(&parent) {
            above.children.push(id.clone());
            let frame = Frame { session: Some(session.clone()), ..Frame::new(above.tab.clone(), Some(parent), url) };
            self.frames.insert(id.clone(), frame);
            self.announce(id);
        }
    }

    /// Learns the frames that a session already has.
    pub fn read_frames(&mut self, session: &SessionId) {
        let id = session.clone();
        self.prepare(session, "Page.getFrameTree", json!({}), move |state, reply| {
            if let Ok(reply) = reply {
                state.adopt(&id, &reply["frameTree"]);
            }
        });
    }

    fn adopt(&mut self, session: &SessionId, tree: &Value) {
        let known = self.frames.len();
        let mut nodes = vec![tree];
        while let Some(node) = nodes.pop() {
            let (info, id) = (&node["frame"], context(&node["frame"]["id"]));
            if !self.frames.contains_key(&id) {
                self.place(session, &id, context(&info["parentId"]), &address(info));
            }
            if let Some(frame) = self.frames.get_mut(&id).filter(|frame| frame.session.as_ref() == Some(session)) {
                frame.navigation.find(info["loaderId"].text(), &address(info));
                if frame.navigation.loader() == info["loaderId"].as_str() {
                    frame.locate(info);
                }
                self.report_navigation(&id);
            }
            nodes.extend(node["childFrames"].list().iter().rev());
        }
        if self.frames.len() > known {
            self.read_missing_frames(session);
        }
    }

    /// Asks again each of a tab's sessions whose frames had no known parent when it last told of them.
    pub fn read_missing_frames(&mut self, sibling: &SessionId) {
        let Some(sibling) = self.sessions.get(sibling) else { return };
        for id in self.sessions_of(&sibling.tab) {
            if self.sessions.get(&id).is_some_and(|session| !self.frames.contains_key(&session.root)) {
                self.read_frames(&id);
            }
        }
    }

    pub fn on_frame_attached(&mut self, session: &SessionId, event: Value) {
        self.place(session, &context(&event["frameId"]), context(&event["parentFrameId"]), "");
    }

    pub fn on_frame_detached(&mut self, _: &SessionId, event: Value) {
        if event["reason"] != "swap" {
            self.remove_frame(&context(&event["frameId"]));
        }
    }

    /// The frame was removed, or it is moving into its parent's process and will turn up there.
    pub fn on_frame_session_ended(&mut self, id: &ContextId, ended: &SessionId) {
        let Some(frame) = self.frames.get_mut(id).filter(|frame| frame.session.as_ref() == Some(ended)) else { return };
        frame.session = None;
        let parent = frame.parent.clone().and_then(|parent| self.frames.get(&parent)?.session.clone());
        let Some(parent) = parent else { return self.remove_frame(id) };
        let (caught_up, id) = (self.catch_up(&parent), id.clone());
        self.spawn(|bridge| async move {
            let _ = caught_up.await;
            let mut state = bridge.lock();
            if state.frames.get(&id).is_some_and(|frame| frame.session.is_none()) {
                state.remove_frame(&id);
            }
        });
    }

    /// A frame's document is over, and its children and requests with it.
    pub fn end_document(&mut self, id: &ContextId) {
        let Some(frame) = self.frames.get_mut(id) else { return };
        let (children, loader) = (take(&mut frame.children), frame.navigation.loader().map(str::to_owned));
        self.abort_requests(|frame, of| frame == id && Some(of) == loader.as_deref());
        children.iter().for_each(|child| self.remove_frame(child));
    }

    pub fn remove_frame(&mut self, id: &ContextId) {
        let Some(frame) = self.frames.get(id) else { return };
        if let Some(parent) = frame.parent.clone().and_then(|parent| self.frames.get_mut(&parent)) {
            parent.children.retain(|child| child != id);
        }
        let gone = self.with_descendants(vec![id.clone()]);
        self.abort_requests(|frame, _| gone.contains(frame));
        self.emit(id, "browsingContext.contextDestroyed", self.describe(id, MAX_DEPTH));
        for id in gone {
            self.frames.remove(&id);
        }
    }

    /// Forgets what only a session could tell of a tab. Its frames live on, so BiDi hears nothing.
    pub fn forget_frames(&mut self, tab: &ContextId) {
        let all = self.with_descendants(vec![tab.clone()]);
        self.abort_requests(|frame, _| all.contains(frame));
        self.frames.retain(|id, frame| frame.tab != *tab || id == tab);
        if let Some(frame) = self.frames.get_mut(tab) {
            *frame = Frame::new(tab.clone(), None, &frame.url);
        }
    }
}
