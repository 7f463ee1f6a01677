//! The messages on their way to one agent. Writing never waits, so a slow agent delays nobody else.
//!
//! Replies need no bound, as the agent asked for each. Events are counted in bytes: past one limit those that can be
//! spared are dropped and counted, and past a second the agent is given up.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::io::{AsyncWrite, AsyncWriteExt, BufWriter};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::error::Result;

const DROP_ABOVE: usize = 8 << 20;
const GIVE_UP_ABOVE: usize = 32 << 20;

#[derive(Default)]
struct Backlog {
    event_bytes: usize,
    dropped: u64,
    reported: u64,
}

/// Each line, with what it adds to the backlog.
pub type Lines = mpsc::UnboundedReceiver<(String, usize)>;

/// The socket closes once every clone is gone and all is written.
#[derive(Clone)]
pub struct Outbox {
    queue: mpsc::UnboundedSender<(String, usize)>,
    backlog: Arc<Mutex<Backlog>>,
    overflow: CancellationToken,
}

impl Outbox {
    pub fn new(socket: impl AsyncWrite + Unpin + Send + 'static) -> Self {
        let (outbox, mut lines) = Self::channel();
        let backlog = outbox.backlog.clone();
        tokio::spawn(outbox.overflow.clone().run_until_cancelled_owned(async move {
            let mut socket = BufWriter::new(socket);
            while let Some((line, weight)) = lines.recv().await {
                socket.write_all(line.as_bytes()).await?;
                backlog.lock().event_bytes -= weight;
                if lines.is_empty() {
                    socket.flush().await?;
                }
            }
            std::io::Result::Ok(())
        }));
        outbox
    }

    /// An outbox, and what it would write.
    pub fn channel() -> (Self, Lines) {
        let (queue, lines) = mpsc::unbounded_channel();
        (Self { queue, backlog: Arc::default(), overflow: CancellationToken::new() }, lines)
    }

    /// Answers a command with a result or refusal of the broker's own.
    pub fn answer(&self, id: u64, outcome: Result<impl Serialize>) {
        self.reply(match outcome {
            Ok(result) => json!({ "id": id, "result": result }).to_string(),
            Err(refusal) => json!({ "id": id, "refusal": refusal }).to_string(),
        });
    }

    pub fn reply(&self, text: String) {
        self.report_drops();
        self.push(text, 0);
    }

    /// Sends an event of the broker's own.
    pub fn notify(&self, method: &str, params: Value) {
        self.push(json!({ "method": method, "params": params }).to_string(), 0);
    }

    /// Passes on a browser's event. One that is `spare` is dropped when the agent lags.
    pub fn event(&self, text: &str, spare: bool) {
        let mut backlog = self.backlog.lock();
        if spare && backlog.event_bytes > DROP_ABOVE {
            backlog.dropped += 1;
        } else if backlog.event_bytes > GIVE_UP_ABOVE {
            self.overflow.cancel();
        } else {
            // One huge event does not show that the agent lags.
            let weight = text.len().min(DROP_ABOVE / 4);
            backlog.event_bytes += weight;
            drop(backlog);
            self.report_drops();
            self.push(text.to_owned(), weight);
        }
    }

    pub fn dropped(&self) -> u64 {
        self.backlog.lock().dropped
    }

    /// Resolves when the agent has been given up.
    pub async fn overflowed(&self) {
        self.overflow.cancelled().await;
    }

    fn report_drops(&self) {
        let mut backlog = self.backlog.lock();
        if backlog.dropped > backlog.reported {
            self.notify("broker.dropped", json!({ "count": backlog.dropped - backlog.reported }));
            backlog.reported = backlog.dropped;
        }
    }

    fn push(&self, mut text: String, weight: usize) {
        // In JSON a bare line break can only be spacing.
        if text.contains('\n') {
            text = text.replace('\n', " ");
        }
        text.push('\n');
        let _ = self.queue.send((text, weight));
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use tokio::io::AsyncReadExt;

    use super::*;

    #[tokio::test]
    async fn every_event_is_delivered_or_counted() {
        let (socket, mut agent) = tokio::io::duplex(1 << 16);
        let outbox = Outbox::new(socket);
        let event = format!("\"{}\"", "x".repeat(1 << 16));
        (0..1000).for_each(|_| outbox.event(&event, true));
        outbox.event("\"needed\"", false);
        let dropped = outbox.dropped();
        drop(outbox);

        let mut text = String::new();
        agent.read_to_string(&mut text).await.unwrap();
        assert!(text.len() < DROP_ABOVE + (1 << 17));
        assert_eq!(text.lines().filter(|line| *line == event).count() as u64 + dropped, 1000);
        assert!(text.ends_with(&format!("{{\"count\":{dropped}}}}}\n\"needed\"\n")));
    }

    #[tokio::test]
    async fn an_agent_that_takes_nothing_is_given_up() {
        let (socket, _agent) = tokio::io::duplex(1);
        let outbox = Outbox::new(socket);
        let event = "1".repeat(1 << 20);
        (0..30).for_each(|_| outbox.event(&event, false));
        assert!(outbox.overflowed().now_or_never().is_none());
        (0..5).for_each(|_| outbox.event(&event, false));
        assert!(outbox.overflowed().now_or_never().is_some());
    }
}
