//! Which tab and container each browsing context lies in, and which agent holds each tab.

use std::collections::{HashMap, VecDeque};

use super::AgentId;
use crate::bidi::{ContextId, ContextInfo, UserContextId};

/// Events trail a context's end, so this many are remembered past it.
const REMEMBERED: usize = 1024;

struct Place {
    tab: ContextId,
    container: UserContextId,
    gone: bool,
}

#[derive(Default)]
pub struct Contexts {
    places: HashMap<ContextId, Place>,
    gone: VecDeque<ContextId>,
    leases: HashMap<ContextId, AgentId>,
}

impl Contexts {
    /// Records a context and the frames in it.
    pub fn learn(&mut self, info: &ContextInfo) {
        let tab = self.tab(info.parent.as_ref().unwrap_or(&info.context)).clone();
        let container = self.container(&tab).unwrap_or(&info.user_context).clone();
        for context in subtree(info) {
            self.places.insert(context.clone(), Place { tab: tab.clone(), container: container.clone(), gone: false });
        }
    }

    /// Records a new context. A popup goes to the holder of its opener.
    pub fn created(&mut self, info: &ContextInfo) {
        let is_new_tab = info.parent.is_none() && !self.places.contains_key(&info.context);
        self.learn(info);
        if let Some(holder) =
            info.original_opener.as_ref().and_then(|opener| self.holder(opener)).filter(|_| is_new_tab)
        {
            self.leases.insert(info.context.clone(), holder);
        }
    }

    /// Records a context's end, and returns all that ended with it.
    pub fn destroyed(&mut self, info: &ContextInfo) -> Vec<ContextId> {
        self.leases.remove(&info.context);
        let ended: Vec<_> = if *self.tab(&info.context) == info.context {
            self.places.iter().filter(|(_, place)| place.tab == info.context).map(|(id, _)| id.clone()).collect()
        } else {
            subtree(info).cloned().collect()
        };
        for context in &ended {
            if let Some(place) = self.places.get_mut(context).filter(|place| !place.gone) {
                place.gone = true;
                self.gone.push_back(context.clone());
            }
        }
        for context in self.gone.drain(..self.gone.len().saturating_sub(REMEMBERED)) {
            // A tab that Firefox discarded comes back under its old id.
            if self.places.get(&context).is_some_and(|place| place.gone) {
                self.places.remove(&context);
            }
        }
        ended
    }

    /// The tab that holds `context`. An unknown context is taken for a tab.
    pub fn tab<'a>(&'a self, context: &'a ContextId) -> &'a ContextId {
        self.places.get(context).map_or(context, |place| &place.tab)
    }

    /// `None` for an unknown context.
    pub fn container(&self, context: &ContextId) -> Option<&UserContextId> {
        self.places.get(context).map(|place| &place.container)
    }

    /// The open tabs, with their containers.
    pub fn tabs(&self) -> impl Iterator<Item = (&ContextId, &UserContextId)> {
        let tabs = self.places.iter().filter(|(context, place)| !place.gone && place.tab == **context);
        tabs.map(|(tab, place)| (tab, &place.container))
    }

    pub fn holder(&self, context: &ContextId) -> Option<AgentId> {
        self.leases.get(self.tab(context)).copied()
    }

    /// Leases the tab of `context` to `agent`, or names the other agent that holds it.
    pub fn lease(&mut self, context: &ContextId, agent: AgentId) -> Result<(), AgentId> {
        let holder = *self.leases.entry(self.tab(context).clone()).or_insert(agent);
        if holder == agent { Ok(()) } else { Err(holder) }
    }

    pub fn leased(&self, agent: AgentId) -> usize {
        self.leases.values().filter(|&&holder| holder == agent).count()
    }

    pub fn release(&mut self, agent: AgentId) {
        self.leases.retain(|_, holder| *holder != agent);
    }
}

fn subtree(root: &ContextInfo) -> impl Iterator<Item = &ContextId> {
    let mut rest = vec![root];
    std::iter::from_fn(move || {
        let info = rest.pop()?;
        rest.extend(info.children.iter().flatten());
        Some(&info.context)
    })
}
