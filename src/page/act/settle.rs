//! Waiting for what an action set off, and for nothing else.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{join_all, select_all};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep_until};

use super::actor::{Actor, is_leaving, lineage};
use crate::error::{Code, Result};
use crate::events::{Phase, State};
use crate::page::uids::left_document;
use crate::page::{Document, navigate};

/// How long to watch a page that has not reacted, for handlers that are debounced.
pub const QUIET: Duration = Duration::from_millis(400);
/// The longest wait for requests, and for a page that says it is busy.
pub const REQUEST_PATIENCE: Duration = Duration::from_secs(4);
/// A response that has begun and not ended by then is a stream.
const STREAM_PATIENCE: Duration = Duration::from_secs(1);
/// How long a page gets to show a response, or to follow it with another request.
const REACTION: Duration = Duration::from_millis(60);
const ANIMATION_PATIENCE: Duration = Duration::from_millis(700);
const RECHECK: Duration = Duration::from_millis(40);
/// After this many looks in one wait, each is at least so long after the last.
const EAGER_LOOKS: u32 = 3;
const BREATH: Duration = Duration::from_millis(6);
/// Timers in a background tab run once a second, so waits there are this many times as long.
const THROTTLING: u32 = 4;

#[derive(Default)]
pub struct Settled {
    /// Whether the page reacted in a way that shows, if only in its address.
    pub happened: bool,
    /// Whether it was watched for a reaction, so that none can be called no change.
    pub watched: bool,
    pub busy: bool,
    pub grown: bool,
}

/// How a document stands.
#[derive(Default, Deserialize)]
struct Look {
    /// A field whose value the page changed when it was left.
    spoiled: Option<u32>,
    /// The field that has kept its form from being sent, and its flaw.
    blocker: Option<(u32, String)>,
    address: Option<String>,
    scrolled: bool,
    /// What the action scrolled has become longer since.
    grown: bool,
    /// It has mutated since the last look.
    stirred: bool,
    changed: bool,
    busy: bool,
    animating: bool,
    throttled: bool,
}

/// What events tell of the action.
#[derive(Clone, Copy, Default)]
struct News {
    /// A dialog, a new document or the tab's end has made the page's state moot.
    over: bool,
    /// A new tab, a download, or a new document in a frame. A new address is not one: its route has yet to be drawn.
    happened: bool,
    /// When the requests and frames that are worth waiting for will have had their time.
    loading_until: Option<Instant>,
    ended: usize,
}

impl Actor {
    /// Waits until the page is at rest. If it has not reacted, it is watched for `watch`.
    pub async fn settle(&self, watch: Duration) -> Result<Settled> {
        let began = Instant::now();
        let limit = self.tab.deadline.min(began + REQUEST_PATIENCE);
        let (mut before, mut reacting_until) =
            (News { ended: self.progress().requests_ended, ..News::default() }, began);
        let mut pauses = 0;
        loop {
            self.navigation_answered().await;
            let look = self.look().await?;
            let (news, now) = (self.news(&mut self.tab.events.state()), Instant::now());
            if is_leaving(&mut self.tab.events.state(), &self.tab.context, self.watch.since)
                && !news.over
                && now < self.tab.deadline
            {
                continue;
            }
            let happened = look.changed || news.happened || news.over;
            // A mutation counts as the reaction only if it came after the request was seen to be running.
            if look.stirred && (news.ended == before.ended || before.loading_until.is_some()) {
                reacting_until = now;
            } else if news.ended > before.ended {
                reacting_until = now + REACTION * self.slowness();
            }
            let reasons = [
                news.loading_until,
                Some(reacting_until),
                look.busy.then_some(limit),
                look.animating.then_some(began + ANIMATION_PATIENCE),
                (!happened).then_some(began + watch * self.slowness()),
            ];
            let until = reasons.into_iter().flatten().max().unwrap_or(now).min(limit);
            if news.over || until <= now {
                self.progress().requests_ended = news.ended;
                let happened = happened || self.progress().address.is_some();
                return Ok(Settled { happened, watched: watch >= QUIET, busy: look.busy, grown: look.grown });
            }
            before = news;
            let polling = look.busy || look.animating;
            self.pause(until.min(now + if polling { RECHECK } else { STREAM_PATIENCE }), news).await;
            // A page that mutates without pause must not be asked without pause.
            pauses += 1;
            if pauses > EAGER_LOOKS {
                sleep_until(now + BREATH).await;
            }
        }
    }

    /// Between two steps: a step that only set a value is waited for only if it set off a request or a navigation.
    pub async fn between(&self, set_value: bool) {
        let news = self.news(&mut self.tab.events.state());
        let is_answered = news.ended > self.progress().requests_ended;
        if !set_value || is_answered || news.loading_until.is_some() {
            let _ = self.settle(Duration::ZERO).await;
        }
        let loaded = self.tab.events.until(|state| {
            state
                .navigation(&self.tab.context)
                .is_none_or(|now| now.started <= self.watch.since || now.phase >= Phase::Interactive)
                .then_some(())
        });
        let _ = self.tab.unless_stopped(self.tab.within(REQUEST_PATIENCE, loaded)).await;
    }

    /// Waits until a navigation that the action began has brought a document, or has come to nothing.
    async fn navigation_answered(&self) {
        if is_leaving(&mut self.tab.events.state(), &self.tab.context, self.watch.since) {
            let _ = tokio::time::timeout_at(self.tab.deadline, navigate::answered(&self.tab)).await;
        }
    }

    /// Sleeps until there may be something new to see.
    async fn pause(&self, until: Instant, known: News) {
        let documents = self.documents();
        let stirred = async {
            // While a request runs, a mutation decides nothing.
            if documents.is_empty() || known.loading_until.is_some() {
                return std::future::pending().await;
            }
            let _ = select_all(documents.iter().map(|document| self.call::<()>(document, "stir", ()).boxed())).await;
        };
        // A response's headers show nothing yet.
        let gist = |news: News| (news.over, news.happened, news.ended, news.loading_until.is_some());
        let told = self.tab.events.until(|state| {
            (gist(self.news(state)) != gist(known) || is_leaving(state, &self.tab.context, self.watch.since))
                .then_some(())
        });
        tokio::select! {
            () = stirred => {}
            () = told => {}
            () = sleep_until(until) => {}
        }
    }

    async fn look(&self) -> Result<Look> {
        if self.news(&mut self.tab.events.state()).over {
            return Ok(Look::default());
        }
        let documents = self.documents();
        let looks = join_all(documents.iter().map(|document| self.ask::<Look>(document, "look"))).await;
        let mut all = Look::default();
        for (document, look) in documents.iter().zip(looks) {
            match look {
                Ok(look) => {
                    all.stirred |= look.stirred;
                    all.changed |= look.changed || look.scrolled;
                    all.busy |= look.busy;
                    all.grown |= look.grown;
                    all.animating |= look.animating;
                    if let Some(uid) = look.spoiled.map(|field| document.uid(field)) {
                        self.tab.notes.say(format!("The page changed the value of {uid} when it was left."));
                    }
                    if let Some((field, flaw)) = look.blocker {
                        self.tab
                            .notes
                            .say(format!("The form was not sent, as {} is invalid: {flaw}.", document.uid(field)));
                    }
                    let mut progress = self.progress();
                    progress.throttled |= look.throttled;
                    if *document.context() == self.tab.context {
                        (progress.address, progress.jumped) = (look.address, look.scrolled);
                    }
                }
                Err(error) if error.code == Code::StaleUid => {
                    if !is_leaving(&mut self.tab.events.state(), document.context(), self.watch.since) {
                        self.progress().touched.retain(|other| other.context() != document.context());
                    }
                }
                Err(_) if self.news(&mut self.tab.events.state()).over => {}
                Err(error) => return Err(error),
            }
        }
        Ok(all)
    }

    /// Runs a step that takes no arguments, unless its document is on its way out or held by an unannounced dialog.
    pub async fn ask<T: DeserializeOwned>(&self, document: &Document, step: &str) -> Result<T> {
        let leaving =
            self.tab.events.until(|state| is_leaving(state, document.context(), self.watch.since).then_some(()));
        tokio::select! {
            biased;
            () = leaving => Err(left_document()),
            answer = self.unless_held(document, self.call(document, step, ())) => answer?,
        }
    }

    fn news(&self, state: &mut State) -> News {
        let (tab, since) = (&self.tab, self.watch.since);
        let (step_began, frames) = {
            let progress = self.progress();
            (progress.step_began, progress.frames.clone())
        };
        self.watch.spot_poll(state, step_began);
        let traffic = self.watch.traffic(state);
        let requests = traffic.pending.iter().filter(|request| !request.recurring);
        let requests =
            requests.map(|request| request.began + if request.answered { STREAM_PATIENCE } else { REQUEST_PATIENCE });
        let mut news = News { ended: traffic.ended, loading_until: requests.max(), ..News::default() };
        for frame in frames
            .iter()
            .flat_map(|frame| lineage(state, frame))
            .filter(|frame| *frame != tab.context)
            .collect::<Vec<_>>()
        {
            let navigation = state.navigation(&frame);
            news.happened |= navigation.as_ref().is_none_or(|now| now.committed > since);
            if navigation.is_some_and(|now| now.started > since && now.phase < Phase::Interactive) {
                news.loading_until = Some(tab.deadline);
            }
        }
        news.loading_until = news.loading_until.filter(|&until| until > Instant::now());
        news.over = tab.obstacle(state).is_some()
            || state.navigation(&tab.context).is_some_and(|now| now.committed > step_began);
        news.happened |=
            state.tabs.values().any(|other| other.created > step_began && other.opener.as_ref() == Some(&tab.context))
                || state
                    .tabs
                    .get(&tab.context)
                    .is_some_and(|tab| tab.downloads.back().is_some_and(|last| last.at > step_began));
        news
    }

    pub fn is_requesting(&self) -> bool {
        self.news(&mut self.tab.events.state()).loading_until.is_some()
    }

    /// How many times longer than usual this tab takes over its timers.
    pub fn slowness(&self) -> u32 {
        if self.progress().throttled { THROTTLING } else { 1 }
    }
}
