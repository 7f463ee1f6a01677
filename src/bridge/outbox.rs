//! BiDi messages on their way out.
//!
//! An event that takes a round trip to complete reserves its place. What follows it about the same tab waits, and
//! other tabs' messages do not.

use std::collections::{HashMap, VecDeque};

use crate::bidi::ContextId;

/// A reserved place in one tab's order.
pub struct Place(ContextId, usize);

#[derive(Default)]
struct Queue {
    /// How many messages have left the front.
    sent: usize,
    messages: VecDeque<Option<String>>,
}

#[derive(Default)]
pub struct Outbox {
    pub ready: Vec<String>,
    held: HashMap<ContextId, Queue>,
}

impl Outbox {
    pub fn push(&mut self, tab: Option<&ContextId>, message: String) {
        match tab.and_then(|tab| self.held.get_mut(tab)) {
            Some(queue) => queue.messages.push_back(Some(message)),
            None => self.ready.push(message),
        }
    }

    /// How many of a tab's messages wait.
    pub fn backlog(&self, tab: &ContextId) -> usize {
        self.held.get(tab).map_or(0, |queue| queue.messages.len())
    }

    pub fn reserve(&mut self, tab: &ContextId) -> Place {
        let queue = self.held.entry(tab.clone()).or_default();
        queue.messages.push_back(None);
        Place(tab.clone(), queue.sent + queue.messages.len() - 1)
    }

    pub fn fill(&mut self, Place(tab, number): Place, message: String) {
        let Some(queue) = self.held.get_mut(&tab) else { return };
        queue.messages[number - queue.sent] = Some(message);
        while let Some(Some(_)) = queue.messages.front() {
            self.ready.extend(queue.messages.pop_front().flatten());
            queue.sent += 1;
        }
        if queue.messages.is_empty() {
            self.held.remove(&tab);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_tab_keeps_its_order_and_delays_no_other(slow in prop::collection::vec(any::<Option<u8>>(), 0..12)) {
            let (tab, other) = (ContextId("a".into()), ContextId("b".into()));
            let (mut outbox, mut places) = (Outbox::default(), Vec::new());
            for (number, delay) in slow.iter().enumerate() {
                match delay {
                    Some(delay) => places.push((*delay, outbox.reserve(&tab), number)),
                    None => outbox.push(Some(&tab), number.to_string()),
                }
            }
            outbox.push(Some(&other), "other".into());
            prop_assert_eq!(outbox.ready.pop(), Some("other".to_owned()));
            places.sort_by_key(|(delay, ..)| *delay);
            for (_, place, number) in places {
                outbox.fill(place, number.to_string());
            }
            prop_assert_eq!(outbox.ready, (0..slow.len()).map(|number| number.to_string()).collect::<Vec<_>>());
            prop_assert!(outbox.held.is_empty());
        }
    }
}
