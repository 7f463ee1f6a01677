//! The browsers that the broker holds: which one an agent gets, how many there may be, and when each is given up.
//!
//! One task sees each browser through, from connecting to letting go. An agent that tires of waiting leaves that task
//! running, so that a later call picks up the same launch, or the same question to the person.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::connect::Connector;
use super::protocol::{BrowserStatus, Open, Source};
use super::session::{Session, TIDYING};
use crate::discovery::Family;
use crate::error::{Code, Result};
use crate::os;

/// An agent counts as idle, and may lose its browser to a newcomer, after this long without a call.
const IDLE_AFTER: Duration = Duration::from_secs(2);

/// An agent's word that its call has ended can come this long after its client has the reply.
const END_OF_CALL: Duration = Duration::from_millis(300);

const STOPPED: &str = "The broker was stopped, which released the browser; a throwaway one is gone with its tabs.";
const RECYCLED: &str = "This agent's throwaway browser was idle and was recycled for another agent, as the pool was \
                        full (BIDI_MAX_BROWSERS). Its tabs and cookies are lost.";
const UNUSED: &str = "The browser was released.";

pub struct Pool {
    connector: Connector,
    /// Seats are taken, and browsers with no seat retired, only under this lock.
    slots: Mutex<Vec<Arc<Slot>>>,
    stopping: CancellationToken,
}

/// A browser, or the wait for one.
struct Slot {
    /// The request that brought it about.
    first: Open,
    state: watch::Sender<State>,
    /// Fires once it has been let go, and has left the pool.
    gone: CancellationToken,
}

struct State {
    outcome: Option<Result<Arc<Session>>>,
    seats: usize,
    /// An agent has had the outcome.
    used: bool,
    /// Of the agent that last had a seat: its process, and how long the browser outlasts it.
    last_pid: u32,
    session_idle: Duration,
    /// It is being given up, and this is what its agents are told.
    retired: Option<&'static str>,
}

/// An agent's place at a browser, which is kept while any seat is.
pub struct Seat {
    pool: Arc<Pool>,
    slot: Arc<Slot>,
    /// Whether the browser goes at once if this is the last seat.
    release: bool,
}

enum Turn {
    Seated(Seat),
    After(CancellationToken),
    /// The longest-idle browser can be had in this long, unless it is used meanwhile.
    In(Duration),
    /// Every browser is in a call.
    Busy,
}

impl Pool {
    pub fn new(connector: Connector) -> Arc<Self> {
        Arc::new(Self { connector, slots: Mutex::default(), stopping: CancellationToken::new() })
    }

    /// Seats an agent at the browser that it asks for, which may still be starting.
    pub async fn seat(self: &Arc<Self>, open: &Open) -> Result<Seat> {
        let arrival = Instant::now();
        loop {
            match self.turn(open)? {
                Turn::Seated(seat) => return Ok(seat),
                Turn::After(gone) => gone.cancelled().await,
                Turn::In(wait) if arrival.elapsed() < IDLE_AFTER => sleep(wait).await,
                Turn::Busy if arrival.elapsed() < END_OF_CALL => sleep(END_OF_CALL).await,
                Turn::In(_) | Turn::Busy => return Err(full(open)),
            }
        }
    }

    fn turn(self: &Arc<Self>, open: &Open) -> Result<Turn> {
        let mut slots = self.slots.lock();
        if self.stopping.is_cancelled() {
            return Err(Code::ConnectionClosed.because(STOPPED).fix("Call again."));
        }
        if let Some(slot) = slots.iter().find(|slot| slot.suits(open)) {
            return Ok(if slot.is_retired() {
                Turn::After(slot.gone.clone())
            } else {
                Turn::Seated(self.sit(slot, open))
            });
        }
        let throwaways = || slots.iter().filter(|slot| !slot.first.source.is_personal());
        if !open.source.is_personal() && throwaways().count() >= open.max_browsers {
            if let Some(slot) = throwaways().find(|slot| slot.is_retired()) {
                return Ok(Turn::After(slot.gone.clone()));
            }
            let idlers = throwaways().filter_map(|slot| Some((slot.idle()?, slot)));
            let Some((idle, slot)) = idlers.max_by_key(|(idle, _)| *idle) else { return Ok(Turn::Busy) };
            if idle < IDLE_AFTER {
                return Ok(Turn::In(IDLE_AFTER - idle));
            }
            slot.retire(RECYCLED);
            return Ok(Turn::After(slot.gone.clone()));
        }
        let (last_pid, session_idle) = (open.pid, open.session_idle);
        let state =
            watch::Sender::new(State { outcome: None, seats: 0, used: false, last_pid, session_idle, retired: None });
        let slot = Arc::new(Slot { first: open.clone(), state, gone: CancellationToken::new() });
        let seat = self.sit(&slot, open);
        slots.push(slot.clone());
        tokio::spawn(self.clone().keep(slot));
        Ok(Turn::Seated(seat))
    }

    fn sit(self: &Arc<Self>, slot: &Arc<Slot>, open: &Open) -> Seat {
        slot.state.send_modify(|state| {
            state.seats += 1;
            (state.last_pid, state.session_idle) = (open.pid, open.session_idle);
        });
        Seat { pool: self.clone(), slot: slot.clone(), release: false }
    }

    /// A browser's whole life.
    async fn keep(self: Arc<Self>, slot: Arc<Slot>) {
        let ending = || async {
            tokio::select! {
                _ = slot.retired() => {}
                () = self.expire(&slot) => {}
            }
        };
        let outcome = tokio::select! {
            outcome = self.connector.connect(&slot.first) => outcome.map(Arc::new),
            () = async { ending().await; sleep(grace(&slot.first.source)).await } => {
                Err(Code::ConnectionClosed.because(slot.retired().await).fix("Call again."))
            }
        };
        slot.state.send_modify(|state| state.outcome = Some(outcome.clone()));
        match outcome {
            Ok(session) => {
                tokio::select! {
                    () = ending() => {}
                    reason = session.lost() => slot.retire(reason),
                }
                if session.browser.personal {
                    // Each agent's changes are put back before it leaves its seat.
                    let _ = timeout(TIDYING * 2, slot.wait(|state| (state.seats == 0).then_some(()))).await;
                }
                session.end().await;
            }
            // The person's no is kept until an agent has heard it, or it would only ask them again.
            Err(error) if error.code == Code::NotPermitted => ending().await,
            Err(_) => {}
        }
        self.slots.lock().retain(|other| !Arc::ptr_eq(other, &slot));
        slot.gone.cancel();
    }

    /// Retires a browser once it has had no agent for long enough.
    async fn expire(&self, slot: &Slot) {
        let mut changes = slot.state.subscribe();
        loop {
            let patience = slot.wait(|state| (state.seats == 0).then_some(state.session_idle)).await;
            changes.mark_unchanged();
            let since = Instant::now();
            while timeout(patience, changes.changed()).await.is_err() {
                let _slots = self.slots.lock();
                let (seats, used, pid) = {
                    let state = slot.state.borrow();
                    (state.seats, state.used, state.last_pid)
                };
                // An agent that was told to call again has no seat, but has not gone.
                let awaited = !used && since.elapsed() < slot.first.browser_idle && os::command_line(pid).is_some();
                if seats == 0 && !awaited {
                    return slot.retire(UNUSED);
                }
            }
        }
    }

    /// Lets go of every browser, and takes no more.
    pub async fn stop(&self) {
        self.stopping.cancel();
        let slots = self.slots.lock().clone();
        slots.iter().for_each(|slot| slot.retire(STOPPED));
        for slot in slots {
            slot.gone.cancelled().await;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.slots.lock().is_empty()
    }

    pub fn status(&self) -> Vec<BrowserStatus> {
        let status = |slot: &Arc<Slot>| {
            let session = slot.state.borrow().outcome.clone().transpose().ok()?;
            Some(BrowserStatus {
                source: slot.first.source.to_string(),
                browser: session.as_ref().map(|session| session.browser.clone()),
                agents: session.map(|session| session.router().agents()).unwrap_or_default(),
            })
        };
        self.slots.lock().iter().filter(|slot| !slot.is_retired()).filter_map(status).collect()
    }
}

impl Slot {
    fn suits(&self, open: &Open) -> bool {
        let state = self.state.borrow();
        let is_free = !open.is_exclusive() || (state.seats == 0 && !state.used);
        self.first.source == open.source && self.first.is_exclusive() == open.is_exclusive() && is_free
    }

    /// How long none of its agents has made a call, or `None` if one is in a call or on its way in.
    fn idle(&self) -> Option<Duration> {
        let state = self.state.borrow();
        if state.seats == 0 {
            return Some(Duration::MAX);
        }
        let times = state.outcome.as_ref()?.as_ref().ok()?.router().idle_times();
        times.iter().min().copied().flatten().filter(|_| times.len() == state.seats)
    }

    fn retire(&self, reason: &'static str) {
        self.state.send_modify(|state| state.retired = state.retired.or(Some(reason)));
    }

    fn is_retired(&self) -> bool {
        self.state.borrow().retired.is_some()
    }

    async fn retired(&self) -> &'static str {
        self.wait(|state| state.retired).await
    }

    async fn wait<T>(&self, pick: impl Fn(&State) -> Option<T>) -> T {
        let mut changes = self.state.subscribe();
        loop {
            if let Some(picked) = pick(&changes.borrow_and_update()) {
                return picked;
            }
            // The sender is ours, so this cannot fail.
            let _ = changes.changed().await;
        }
    }
}

impl Seat {
    /// Waits for the browser.
    pub async fn session(&mut self) -> Result<Arc<Session>> {
        let outcome = self.slot.wait(|state| state.outcome.clone()).await;
        self.slot.state.send_modify(|state| state.used = true);
        self.release = outcome.is_err() || self.slot.first.is_exclusive();
        outcome
    }

    /// Resolves when the browser is being given up, to what the agent is told.
    pub async fn retired(&self) -> &'static str {
        self.slot.retired().await
    }

    /// Gives up the seat, and the browser if no other agent has one. Returns once that is done.
    pub async fn release(mut self) {
        self.release = true;
        let slot = self.slot.clone();
        drop(self);
        if slot.is_retired() {
            slot.gone.cancelled().await;
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let _slots = self.pool.slots.lock();
        self.slot.state.send_modify(|state| state.seats -= 1);
        if self.release && self.slot.state.borrow().seats == 0 {
            self.slot.retire(UNUSED);
        }
    }
}

/// How long a connection that is no longer wanted may still take, because a session that it opened unseen would stay.
fn grace(source: &Source) -> Duration {
    match source {
        Source::Attach { family: Family::Firefox, .. } => Duration::from_secs(2),
        Source::WebDriver { .. } => Duration::from_secs(10),
        _ => Duration::ZERO,
    }
}

fn full(open: &Open) -> crate::error::Error {
    Code::PoolFull
        .because(format!("All {} throwaway browsers of the pool are in use.", open.max_browsers))
        .fix("Call again when another agent has finished, or raise BIDI_MAX_BROWSERS. browser.pool shows who has them.")
}
