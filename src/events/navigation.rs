//! Where a tab or frame stands in loading a document.

use std::mem::take;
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
    /// The latest navigation began while another was under way, whose document may still come.
    overtaking: bool,
    /// Its document has been taken to be there, and its commit is still to be reported.
    ahead: bool,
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
                (self.phase, self.id, self.target, self.started) = (Phase::Started, id, url.into(), now);
                (self.overtaking, self.ahead) = (pending || self.ahead, false);
            }
            "navigationCommitted" if take(&mut self.ahead) && latest && url.starts_with("http") => {
                self.url = url.into()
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

    /// Takes in a new realm of this origin. Firefox 153 announces a document's realm some 10 ms before its commit, and
    /// after that passes no command on until it has redrawn its own window.
    pub(super) fn realm_created(&mut self, origin: &str, now: Moment) {
        let of_target =
            origin.starts_with("http") && self.target.strip_prefix(origin).is_some_and(|path| path.starts_with('/'));
        if self.phase == Phase::Started && self.hears_commits && !self.overtaking && of_target {
            (self.phase, self.url, self.committed, self.ahead) = (Phase::Committed, self.target.clone(), now, true);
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

    #[test]
    fn a_realm_stands_for_the_commit_only_where_it_cannot_be_another_pages() {
        let after = |events: &[&str]| {
            let mut navigation = Navigation::at("start");
            for (event, now) in ["navigationCommitted old"].iter().chain(events).zip(1..) {
                match event.split_once(' ').unwrap() {
                    ("realm", site) => navigation.realm_created(&format!("http://{site}"), Moment(now)),
                    (event, site) => {
                        navigation.apply(event, Some(site.into()), &format!("http://{site}/"), Moment(now))
                    }
                }
            }
            navigation.committed
        };
        assert_eq!(after(&["navigationStarted new", "realm new", "navigationCommitted new"]), Moment(3));
        assert_eq!(after(&["navigationStarted new", "realm other", "navigationCommitted new"]), Moment(4));
        assert_eq!(after(&["navigationStarted new", "navigationStarted new", "realm new"]), Moment(1));
    }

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
