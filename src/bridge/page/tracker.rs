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
    /// A navigation within the document that has not happened yet.
    moving: Option<String>,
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

    /// How a navigation ended, or nothing while it is pending.
    pub fn outcome(&self, id: &str) -> Option<Outcome> {
        let known = self.finished.iter().rfind(|(finished, _)| finished == id).map(|&(_, outcome)| outcome);
        known.or(self.position(id).is_none().then_some(Outcome::Failed))
    }

    pub fn is_navigating(&self) -> bool {
        !self.pending.is_empty() || self.moving.is_some()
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
        self.moving = Some(id.into());
    }

    /// The address changed within the document. Gives the navigation that did it, if one was announced.
    pub fn moved(&mut self, url: &str) -> Option<String> {
        if let Some(document) = &mut self.document {
            document.url = url.into();
        }
        self.moving.take()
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
            self.moving = None;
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
        (self.moving, self.stopped) = (None, false);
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
