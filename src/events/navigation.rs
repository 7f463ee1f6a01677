//! Where a tab or frame stands in loading a document.

use std::sync::Arc;

use super::Moment;

const PAGE_SCHEMES: &[&str] = &["http:", "https:", "about:", "blob:", "data:", "file:", "chrome", "moz-extension:"];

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
    /// Firefox 129 reports no commits, so there the first load event stands for one.
    hears_commits: bool,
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
            // Another program opens these, and no more is heard of them.
            "navigationStarted" if !PAGE_SCHEMES.iter().any(|scheme| url.starts_with(scheme)) => self.failed = now,
            "navigationStarted" => {
                (self.phase, self.id, self.target, self.started) = (Phase::Started, id, url.into(), now)
            }
            "navigationCommitted" => {
                if latest || !pending {
                    self.phase = Phase::Committed;
                }
                (self.url, self.committed, self.hears_commits) = (url.into(), now, true);
            }
            "domContentLoaded" | "load" => {
                // Firefox 153 gives the old document's load events the id of the navigation that leaves it.
                let of_old_document =
                    pending && (self.hears_commits || !latest || (*self.url == *url && *self.target != *url));
                if !of_old_document {
                    self.committed = if pending { now } else { self.committed };
                    self.phase = self.phase.max(if event == "load" { Phase::Complete } else { Phase::Interactive });
                    self.url = url.into();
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

    /// The request of the navigation with this id came to nothing.
    pub(super) fn aborted(&mut self, id: &str, now: Moment) {
        if self.phase == Phase::Started && self.id.as_deref() == Some(id) {
            (self.phase, self.failed) = (Phase::Complete, now);
        }
    }

    /// Takes in the address that the browser gave when it was `asked`. Firefox 153 reports only the start of a return
    /// to a page in its back-forward cache, so this is how that page is seen to have come.
    pub(super) fn seen(&mut self, url: &str, asked: Moment, now: Moment) {
        if self.committed.max(self.moved) > asked || *self.url == *url {
            return;
        }
        if self.phase == Phase::Started && *self.target == *url {
            (self.phase, self.committed) = (Phase::Committed, now);
        }
        self.url = url.into();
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
        fn late_news_of_an_old_page_never_ends_a_new_navigation(
            late in prop::collection::vec(prop::sample::select(&["navigationFailed", "domContentLoaded", "load"][..]), 0..4),
            old_committed: bool,
            mislabelled: bool,
        ) {
            let mut navigation = Navigation::at("start");
            let mut clock = 0;
            let mut apply = |event: &str, page: &str| {
                clock += 1;
                let id = if mislabelled && old_committed && event.ends_with("oaded") { "new" } else { page };
                navigation.apply(event, Some(id.into()), &format!("http://{page}"), Moment(clock));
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
            prop_assert_eq!((end.phase, &*end.url), (Phase::Interactive, "http://new"));
            prop_assert!(end.committed > end.started);
        }
    }
}
