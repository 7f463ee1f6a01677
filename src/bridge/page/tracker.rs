//! One frame's navigations, as a state machine: CDP's news in, BiDi's events out.
//!
//! The browser process says that a navigation starts or stops, and a renderer that it commits and loads. Each keeps
//! its own order, but either may overtake the other. A navigation's id is its CDP loader id.

use std::collections::VecDeque;

/// How many finished navigations are remembered, to tell late news of them from a new one.
const REMEMBERED: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Committed,
    Interactive,
    Complete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Started,
    Failed,
    Reached(Stage),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub kind: Kind,
    pub navigation: String,
    pub url: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Committed,
    Failed,
    Download,
}

struct Pending {
    id: String,
    url: String,
    /// The browser has handed it to a renderer, so a later navigation does not cancel it.
    accepted: bool,
}

struct Document {
    navigation: String,
    /// Differs from `navigation` for a page back from the back/forward cache.
    loader: String,
    url: String,
    stage: Stage,
    /// We saw it commit, rather than finding it there.
    witnessed: bool,
}

#[derive(Default)]
pub struct Tracker {
    document: Option<Document>,
    pending: Vec<Pending>,
    finished: VecDeque<(String, Outcome)>,
    /// The last navigation within the document to be announced, and whether it has yet to happen.
    latest_move: Option<String>,
    moving: bool,
    /// The frame has stopped loading, even if its document never fired `load`.
    stopped: bool,
    /// The last navigation to start.
    latest: Option<String>,
    steps: Vec<Step>,
}

impl Tracker {
    /// The events that the news so far amounts to.
    pub fn take_steps(&mut self) -> Vec<Step> {
        std::mem::take(&mut self.steps)
    }

    pub fn loader(&self) -> Option<&str> {
        self.document.as_ref().map(|document| document.loader.as_str())
    }

    pub fn latest(&self) -> Option<&str> {
        self.latest.as_deref()
    }

    pub fn latest_move(&self) -> Option<&str> {
        self.latest_move.as_deref()
    }

    /// How a navigation ended, or nothing while it is pending.
    pub fn outcome(&self, id: &str) -> Option<Outcome> {
        let known = self.finished.iter().rfind(|(finished, _)| finished == id).map(|&(_, outcome)| outcome);
        known.or(self.position(id).is_none().then_some(Outcome::Failed))
    }

    pub fn is_navigating(&self) -> bool {
        !self.pending.is_empty() || self.moving
    }

    /// Whether the current document has come this far, or will come no further.
    pub fn has_reached(&self, stage: Stage) -> bool {
        self.stopped || self.document.as_ref().is_some_and(|document| document.stage >= stage)
    }

    pub fn start(&mut self, id: &str, url: &str) {
        if self.position(id).is_some() || self.finished.iter().any(|(finished, _)| finished == id) {
            return;
        }
        self.fail_where(|pending| !pending.accepted);
        self.pending.push(Pending { id: id.into(), url: url.into(), accepted: false });
        self.latest = Some(id.into());
        self.stopped = false;
        self.step(Kind::Started, id, url);
    }

    pub fn accept(&mut self, id: &str, url: &str) {
        self.start(id, url);
        self.pending.iter_mut().filter(|pending| pending.id == id).for_each(|pending| pending.accepted = true);
    }

    pub fn abort(&mut self, id: &str) {
        self.fail_where(|pending| pending.id == id);
    }

    pub fn commit(&mut self, loader: &str, url: &str) {
        if self.loader() != Some(loader) {
            self.enter(loader, loader, url);
        }
    }

    /// A page came back from the back/forward cache, with its old loader and already loaded.
    pub fn restore(&mut self, loader: &str, url: &str) {
        let id = self.pending.last().map_or(loader, |pending| &pending.id).to_owned();
        self.enter(&id, loader, url);
        self.reach(loader, Stage::Complete, true);
    }

    /// A document was found in the frame: one from before we attached, or the blank one of a new process.
    pub fn find(&mut self, loader: &str, url: &str) {
        if self.position(loader).is_some() {
            self.commit(loader, url);
        } else if self.document.is_none() {
            let (navigation, loader) = (loader.to_owned(), loader.to_owned());
            self.document =
                Some(Document { navigation, loader, url: url.into(), stage: Stage::Committed, witnessed: false });
        }
    }

    /// `live` is false for a replay of what happened before we attached.
    pub fn reach(&mut self, loader: &str, stage: Stage, live: bool) {
        let Some(document) = self.document.as_mut().filter(|document| document.loader == loader) else { return };
        for next in [Stage::Interactive, Stage::Complete] {
            if document.stage < next && next <= stage {
                document.stage = next;
                let (navigation, url) = (document.navigation.clone(), document.url.clone());
                self.steps.extend((live || document.witnessed).then_some(Step {
                    kind: Kind::Reached(next),
                    navigation,
                    url,
                }));
            }
        }
    }

    pub fn start_moving(&mut self, id: &str) {
        (self.latest_move, self.moving) = (Some(id.into()), true);
    }

    /// The address changed within the document. Gives the navigation that did it, if one was announced.
    pub fn moved(&mut self, url: &str) -> Option<String> {
        if let Some(document) = &mut self.document {
            document.url = url.into();
        }
        self.latest_move.clone().filter(|_| std::mem::take(&mut self.moving))
    }

    /// The pending navigation became a download. Gives its id.
    pub fn download(&mut self) -> Option<String> {
        let Pending { id, .. } = self.pending.pop_if(|pending| !pending.accepted)?;
        self.finish(&id, Outcome::Download);
        Some(id)
    }

    /// The frame stopped loading when `latest` was the last navigation to start, and its renderer has caught up since.
    pub fn stop(&mut self, latest: Option<&str>) {
        if self.latest() == latest {
            self.fail_where(|_| true);
            self.moving = false;
            self.stopped = true;
        }
    }

    fn enter(&mut self, id: &str, loader: &str, url: &str) {
        if self.position(id).is_none() && self.finished.iter().all(|(finished, _)| finished != id) {
            // A commit that nothing announced. It is older than whatever is pending, and cancels none of that.
            self.latest.get_or_insert_with(|| id.into());
            self.step(Kind::Started, id, url);
        }
        if let Some(position) = self.position(id) {
            let older: Vec<_> = self.pending.drain(..=position).filter(|pending| pending.id != id).collect();
            older.into_iter().for_each(|pending| self.fail(pending));
        }
        self.finish(id, Outcome::Committed);
        let (navigation, loader) = (id.to_owned(), loader.to_owned());
        self.document =
            Some(Document { navigation, loader, url: url.into(), stage: Stage::Committed, witnessed: true });
        (self.moving, self.stopped) = (false, false);
        self.step(Kind::Reached(Stage::Committed), id, url);
    }

    fn position(&self, id: &str) -> Option<usize> {
        self.pending.iter().position(|pending| pending.id == id)
    }

    fn fail_where(&mut self, doomed: impl Fn(&Pending) -> bool) {
        let failed: Vec<_> = self.pending.extract_if(.., |pending| doomed(pending)).collect();
        failed.into_iter().for_each(|pending| self.fail(pending));
    }

    fn fail(&mut self, Pending { id, url, .. }: Pending) {
        self.finish(&id, Outcome::Failed);
        self.step(Kind::Failed, &id, &url);
    }

    fn finish(&mut self, id: &str, outcome: Outcome) {
        if self.finished.len() == REMEMBERED {
            self.finished.pop_front();
        }
        self.finished.push_back((id.into(), outcome));
    }

    fn step(&mut self, kind: Kind, navigation: &str, url: &str) {
        self.steps.push(Step { kind, navigation: navigation.into(), url: url.into() });
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::bridge::interleave;

    #[derive(Clone, Copy, Debug)]
    enum Fate {
        /// The next navigation, or the frame's stop, ends it.
        Dropped,
        Refused,
        /// It commits and comes this far. Only a navigation that we asked for is heard to be accepted.
        Commits {
            stage: Stage,
            ours: bool,
        },
    }

    #[derive(Clone, Copy, Debug)]
    enum News {
        Start,
        Accept,
        Abort,
        Commit,
        Reach(Stage),
    }

    fn fate() -> impl Strategy<Value = Fate> {
        let stage = prop::sample::select(&[Stage::Committed, Stage::Interactive, Stage::Complete][..]);
        prop_oneof![
            1 => Just(Fate::Dropped),
            1 => Just(Fate::Refused),
            3 => (stage, any::<bool>()).prop_map(|(stage, ours)| Fate::Commits { stage, ours }),
        ]
    }

    /// Feeds a tracker what the browser and a renderer say of these navigations, mixed by `turns`.
    fn run(fates: &[Fate], turns: &[usize]) -> Tracker {
        let (mut browser, mut renderer) = (Vec::new(), Vec::new());
        for (id, &fate) in fates.iter().enumerate() {
            browser.push((id, News::Start));
            match fate {
                Fate::Dropped => {}
                Fate::Refused => browser.push((id, News::Abort)),
                Fate::Commits { stage, ours } => {
                    browser.extend(ours.then_some((id, News::Accept)));
                    renderer.push((id, News::Commit));
                    let reached = [Stage::Interactive, Stage::Complete].into_iter().filter(|next| *next <= stage);
                    renderer.extend(reached.map(|next| (id, News::Reach(next))));
                }
            }
        }
        let mut tracker = Tracker::default();
        tracker.find("old", "old");
        for (id, news) in interleave(vec![browser, renderer], turns) {
            let id = &id.to_string();
            match news {
                News::Start => tracker.start(id, id),
                News::Accept => tracker.accept(id, id),
                News::Abort => tracker.abort(id),
                News::Commit => tracker.commit(id, id),
                News::Reach(stage) => tracker.reach(id, stage, true),
            }
        }
        tracker.stop(tracker.latest.clone().as_deref());
        tracker
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_navigation_starts_once_and_ends_as_it_really_did(
            fates in prop::collection::vec(fate(), 1..6),
            turns in prop::collection::vec(0..2_usize, 30),
        ) {
            let mut tracker = run(&fates, &turns);
            let steps = tracker.take_steps();
            for (id, &fate) in fates.iter().enumerate() {
                let id = id.to_string();
                let mut kinds: Vec<_> = steps.iter().filter(|step| step.navigation == id).map(|step| step.kind).collect();
                let (mut expected, mut outcome) = (vec![Kind::Started, Kind::Failed], Outcome::Failed);
                if let Fate::Commits { stage, ours } = fate {
                    // A page's own navigation looks cancelled if the next one's start overtakes its commit.
                    if !ours && kinds.get(1) == Some(&Kind::Failed) {
                        kinds.remove(1);
                    }
                    let all = [Stage::Committed, Stage::Interactive, Stage::Complete];
                    expected.splice(1.., all.into_iter().filter(|next| *next <= stage).map(Kind::Reached));
                    outcome = Outcome::Committed;
                }
                prop_assert_eq!((kinds, tracker.outcome(&id)), (expected, Some(outcome)), "navigation {}", id);
            }
            let last = fates.iter().rposition(|fate| matches!(fate, Fate::Commits { .. }));
            let loader = last.map_or("old".into(), |id| id.to_string());
            prop_assert_eq!(tracker.loader(), Some(loader.as_str()));
            prop_assert!(!tracker.is_navigating() && tracker.has_reached(Stage::Complete));
        }
    }

    #[test]
    fn a_late_stop_does_not_end_the_next_navigation() {
        let mut tracker = Tracker::default();
        tracker.start("a", "a");
        tracker.start("b", "b");
        tracker.stop(Some("a"));
        assert_eq!(tracker.outcome("b"), None);
    }

    #[test]
    fn a_load_from_before_we_attached_raises_no_event() {
        let mut tracker = Tracker::default();
        tracker.find("a", "a");
        tracker.reach("a", Stage::Interactive, false);
        tracker.reach("a", Stage::Complete, true);
        let kinds: Vec<_> = tracker.take_steps().iter().map(|step| step.kind).collect();
        assert_eq!(kinds, [Kind::Reached(Stage::Complete)]);
    }
}
