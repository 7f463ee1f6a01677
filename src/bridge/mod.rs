//! Makes a Chromium's CDP socket behave like Firefox's BiDi socket.
//!
//! One task does everything. It applies each CDP message to the [`State`] in the socket's order, and between messages
//! it runs the BiDi commands, each a future of its own. So no reply overtakes an earlier event, and a command that
//! waits on a stuck tab delays no other.

mod commands;
mod debugger;
mod downloads;
mod emulation;
mod events;
mod failure;
mod input;
mod network;
mod outbox;
mod page;
mod profile;
mod script;
mod session;
mod state;
mod storage;
mod switches;
mod targets;

use std::future::poll_fn;
use std::mem::take;
use std::sync::Arc;
use std::task::Poll;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;

use self::failure::{Failure, Result};
use self::state::State;
use crate::cdp::SessionId;
use crate::transport::{Carrier, Link};

/// Takes an open CDP browser socket and gives a BiDi link, which closes when the socket does.
pub fn start(cdp: Link) -> Link {
    let (link, carrier) = Link::new();
    tokio::spawn(run(cdp, carrier));
    link
}

async fn run(Link { outgoing, incoming: mut cdp }: Link, mut bidi: Carrier) {
    let bridge = Bridge(Arc::new(Mutex::new(State::new(outgoing))));
    bridge.lock().discover();
    let mut jobs = FuturesUnordered::new();
    loop {
        let news = poll_fn(|cx| {
            while let Poll::Ready(Some(())) = jobs.poll_next_unpin(cx) {}
            let state = bridge.lock();
            if state.outbox.ready.is_empty() && state.jobs.is_empty() { Poll::Pending } else { Poll::Ready(()) }
        });
        tokio::select! {
            biased;
            () = news => {}
            command = bidi.outgoing.recv() => match command {
                Some(text) => commands::accept(&mut bridge.lock(), &text),
                None => return,
            },
            message = cdp.recv() => {
                // An unreadable message may be somebody's reply: failing all beats leaving one to hang.
                if message.is_none_or(|text| bridge.lock().receive(&text).is_err()) {
                    return;
                }
            }
        }
        let (messages, ended) = {
            let mut state = bridge.lock();
            state.wake();
            jobs.extend(state.jobs.drain(..).map(|job| job(bridge.clone())));
            (take(&mut state.outbox.ready), state.ended)
        };
        for message in messages {
            let _ = bidi.incoming.send(message).await;
        }
        if ended {
            return;
        }
    }
}

/// A command's handle on the state. Only the one task ever locks it.
#[derive(Clone)]
struct Bridge(Arc<Mutex<State>>);

impl Bridge {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock()
    }

    /// Sends a CDP command now, and returns its result to come.
    fn call(&self, to: &SessionId, method: &str, params: Value) -> impl Future<Output = Result<Value>> + Send + use<> {
        self.lock().call(to, method, params)
    }

    fn catch_up(&self, session: &SessionId) -> impl Future<Output = Result<Value>> + Send + use<> {
        self.lock().catch_up(session)
    }

    /// Asks `check` now and after each CDP message, until it gives a value or fails.
    async fn until<T>(&self, mut check: impl FnMut(&mut State) -> Result<Option<T>>) -> Result<T> {
        poll_fn(|cx| {
            let mut state = self.lock();
            let Some(outcome) = check(&mut state).transpose() else {
                state.wakers.push(cx.waker().clone());
                return Poll::Pending;
            };
            Poll::Ready(outcome)
        })
        .await
    }

    /// Like [`Bridge::until`], for a condition.
    async fn wait(&self, mut holds: impl FnMut(&State) -> Result<bool>) -> Result<()> {
        self.until(|state| Ok(holds(state)?.then_some(()))).await
    }
}

/// Milliseconds since the epoch, as BiDi's events carry them.
fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// Merges what several processes say, each in its own order. `turns` picks the next to speak.
#[cfg(test)]
fn interleave<T>(streams: Vec<Vec<T>>, turns: &[usize]) -> Vec<T> {
    let mut streams: Vec<_> = streams.into_iter().map(Vec::into_iter).collect();
    let mut merged: Vec<_> = turns.iter().filter_map(|&turn| streams[turn].next()).collect();
    merged.extend(streams.into_iter().flatten());
    merged
}
