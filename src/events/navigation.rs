//! Where a tab or frame stands in loading a document.

use std::sync::Arc;

use super::Moment;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// The old document is still there, and a new one has been asked for.
    Started,
    Committed,
    Interactive,
    /// Also where a navigation ended without a document, and for a page that loaded before we watched it.
    #[default]
    Complete,
}

#[derive(Clone, Debug, Default)]
pub struct Navigation {
    pub phase: Phase,
    /// The address of the document that is there.
    pub url: Arc<str>,
    /// Where the latest navigation set out for.
    pub target: Arc<str>,
    pub started: Moment,
    /// When the latest new document came.
    pub committed: Moment,
    /// When the address last changed within a document.
    pub moved: Moment,
    /// When a navigation last failed.
    pub failed: Moment,
    id: Option<String>,
    /// The id of the navigation that brought the document that is there.
    document: Option<String>,
}

impl Navigation {
    pub(super) fn at(url: &str) -> Self {
        Self { url: url.into(), ..Self::default() }
    }

    /// `event` is the name of a `browsingContext` event.
    pub(super) fn apply(&mut self, event: &str, id: Option<String>, url: &str, now: Moment) {
        // Firefox 153 can report the end of one navigation during the next.
        let latest = id.is_none() || self.id.is_none() || id == self.id;
        let pending = self.phase == Phase::Started;
        match event {
            "navigationStarted" => {
                (self.phase, self.id, self.target, self.started) = (Phase::Started, id, url.into(), now)
            }
            "navigationCommitted" => {
                if latest || !pending {
                    self.phase = Phase::Committed;
                }
                (self.url, self.committed, self.document) = (url.into(), now, id);
            }
            "domContentLoaded" | "load" => {
                let of_old_document = pending && (id == self.document || !latest);
                if !of_old_document {
                    // Firefox 129 reports no commit.
                    self.committed = if pending { now } else { self.committed };
                    self.phase = self.phase.max(if event == "load" { Phase::Complete } else { Phase::Interactive });
                    (self.url, self.document) = (url.into(), id);
                }
            }
            "fragmentNavigated" | "historyUpdated" => {
                if pending && *self.target == *url {
                    self.phase = Phase::Complete;
                }
                self.moved = if *self.url == *url { self.moved } else { now };
                self.url = url.into();
            }
            "navigationFailed" | "navigationAborted" if latest => (self.phase, self.failed) = (Phase::Complete, now),
            "downloadWillBegin" if pending => self.phase = Phase::Complete,
            _ => {}
        }
    }

    /// Gives up on a navigation of which no more will be heard.
    pub fn abandon(&mut self) {
        self.phase = Phase::Complete;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn late_news_of_an_old_navigation_never_ends_a_new_one(
            late in prop::collection::vec(prop::sample::select(&["navigationFailed", "domContentLoaded", "load"][..]), 0..4),
            old_committed: bool,
        ) {
            let mut navigation = Navigation::at("start");
            let mut clock = 0;
            let mut apply = |event, id: &str| {
                clock += 1;
                navigation.apply(event, Some(id.into()), id, Moment(clock));
                navigation.clone()
            };
            apply("navigationStarted", "old");
            if old_committed {
                apply("navigationCommitted", "old");
            }
            apply("navigationStarted", "new");
            for event in late {
                prop_assert_eq!(apply(event, "old").phase, Phase::Started);
            }
            apply("navigationCommitted", "new");
            let end = apply("domContentLoaded", "new");
            prop_assert_eq!((end.phase, &*end.url), (Phase::Interactive, "new"));
            prop_assert!(end.committed > end.started);
        }
    }
}
