//! What an agent made in a personal browser stays there when the connection ends, and stays the agent's.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Agent, Connection};
use crate::bidi::{ContextId, UserContextId};
use crate::broker::Source;
use crate::error::Code;
use crate::text::Notes;

pub(super) struct Leftovers {
    source: Source,
    tabs: Vec<ContextId>,
    containers: HashSet<UserContextId>,
}

impl Agent {
    pub(super) fn leave_behind(&self, connection: &Connection) {
        let tabs = [connection.opened(), connection.unaccounted()].concat();
        let containers = connection.containers.lock().created.clone();
        if connection.browser.personal && tabs.len() + containers.len() > 0 {
            self.leftovers.lock().push(Leftovers { source: connection.source.clone(), tabs, containers });
        }
    }

    pub(super) fn take_back(&self, connection: &Connection) {
        for left in self.leftovers.lock().extract_if(.., |left| left.source == connection.source) {
            connection.inherit(left.tabs);
            connection.containers.lock().created.extend(left.containers);
        }
    }

    /// For tidying up: the browser in which the agent last left something, if it has no other. Nothing is launched.
    pub async fn revisit(&self, notes: &Notes) -> Option<Arc<Connection>> {
        let _one_at_a_time = self.connecting.lock().await;
        if self.connected().is_some() {
            return None;
        }
        self.tell_loss(notes);
        self.disconnect().await;
        let source = self.leftovers.lock().last()?.source.clone();
        let entered = self.enter(&source.into(), false).await;
        match &entered {
            Err(error) if error.code == Code::ConnectionFailed => {
                self.leftovers.lock().pop();
                notes.say("Could not close your tabs and containers: their browser has gone, and may restore them.");
            }
            Err(error) => notes.say(&error.message),
            Ok(_) => {}
        }
        entered.ok()
    }

    /// How many tabs and containers it has left in browsers to which it is not connected.
    pub fn left_elsewhere(&self) -> usize {
        self.leftovers.lock().iter().map(|left| left.tabs.len() + left.containers.len()).sum()
    }
}
