//! One connection to the broker, from its first command to putting back what its agent changed.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use serde_json::json;
use tokio::io::ReadHalf;
use tokio::time::{sleep, timeout};
use tokio_util::codec::{FramedRead, LinesCodec};

use super::outbox::Outbox;
use super::pool::Seat;
use super::protocol::{Browser, Command, Open, PROTOCOL, Source};
use super::router::{AgentId, Request};
use super::server::Broker;
use super::session::{Session, TIDYING};
use super::socket::Stream;
use crate::discovery::Family;
use crate::error::{Code, Error, Result};
use crate::transport::MAX_MESSAGE;
use crate::{VERSION, os};

/// How long a new connection may stay silent.
const GREETING: Duration = Duration::from_secs(30);

const IDLE_PERSONAL: &str = "The browser was released after a long time without a call (BIDI_BROWSER_IDLE). Its tabs \
                             stay open, but this agent's mocks and emulation are off.";
const IDLE_THROWAWAY: &str = "The throwaway browser was closed after a long time without a call (BIDI_BROWSER_IDLE). \
                              Its tabs and cookies are lost.";

struct Visit {
    lines: FramedRead<ReadHalf<Stream>, LinesCodec>,
    outbox: Outbox,
}

/// Why an agent's stay ends.
enum Ending {
    /// Its process has gone, and may be back.
    Gone,
    /// It asked to, with this command.
    Asked(u64),
    Idle,
    Retired(&'static str),
}

pub async fn serve(broker: Arc<Broker>, stream: Stream) {
    let (reader, writer) = tokio::io::split(stream);
    let lines = FramedRead::new(reader, LinesCodec::new_with_max_length(MAX_MESSAGE));
    let mut visit = Visit { lines, outbox: Outbox::new(writer) };
    let Ok(Some(Ok(line))) = timeout(GREETING, visit.lines.next()).await else { return };
    let Ok(Command { id, method, params }) = serde_json::from_str(&line) else { return };
    match (method, serde_json::from_str::<Open>(params.get())) {
        ("broker.status", _) => visit.outbox.answer(id, Ok(broker.status())),
        ("broker.stop", _) => {
            broker.stop().await;
            visit.outbox.answer(id, Ok(json!({})));
        }
        (_, Ok(mut open)) if open.protocol == PROTOCOL => {
            let _presence = broker.presence(open.session_idle);
            open.source.normalize();
            match visit.arrive(&broker, &open).await {
                Ok((seat, session, browser)) => visit.stay(id, &open, seat, &session, &browser).await,
                Err(error) => visit.outbox.answer(id, Err::<(), _>(error)),
            }
        }
        // Making way disturbs nobody, and the agent then starts a broker of its own release.
        _ if !broker.has_agents() => broker.stop().await,
        _ => visit.outbox.answer(id, Err::<(), _>(other_release())),
    }
}

impl Visit {
    /// Gets the agent its browser.
    async fn arrive(&mut self, broker: &Broker, open: &Open) -> Result<(Seat, Arc<Session>, Browser)> {
        let seating = timeout(open.patience, async {
            let mut seat = broker.pool.seat(open).await?;
            Ok((seat.session().await?, seat))
        });
        let (session, seat) = tokio::select! {
            seated = seating => seated.unwrap_or_else(|_| Err(late(&open.source)))?,
            _ = self.lines.next() => return Err(Error::internal("the agent hung up")),
        };
        let mut browser = session.browser.clone();
        if matches!(open.source, Source::Launch { .. }) {
            // A folder that cannot be made fails a download, not the agent.
            let _ = os::private_dir(&open.downloads);
            if !open.is_exclusive() {
                browser.user_context = Some(session.create_container().await?);
            }
        }
        Ok((seat, session, browser))
    }

    /// Answers `broker.open`, whose id is `id`, and serves the agent to its end.
    async fn stay(mut self, id: u64, open: &Open, seat: Seat, session: &Arc<Session>, browser: &Browser) {
        let agent = {
            // No event may come before the answer.
            let mut router = session.router();
            self.outbox.answer(id, Ok(browser));
            router.join(open, browser, self.outbox.clone())
        };

        let ending = self.relay(session, &seat, agent, open).await;
        let undone = session.router().leave(agent);
        let tidy = async {
            if !open.is_exclusive() {
                let _ = timeout(TIDYING, undone).await;
            }
            if let Some(container) = &browser.user_context {
                session.remove_container(container).await;
            }
        };
        match ending {
            Ending::Gone => tidy.await,
            Ending::Asked(id) => {
                tidy.await;
                seat.release().await;
                self.outbox.answer(id, Ok(json!({})));
            }
            Ending::Idle => {
                self.hang_up(if browser.personal { IDLE_PERSONAL } else { IDLE_THROWAWAY });
                tidy.await;
                seat.release().await;
            }
            Ending::Retired(reason) => {
                self.hang_up(reason);
                tidy.await;
            }
        }
    }

    /// Passes the agent's commands on until its stay ends.
    async fn relay(&mut self, session: &Arc<Session>, seat: &Seat, agent: AgentId, open: &Open) -> Ending {
        let outbox = &self.outbox;
        let mut interruption = pin!(async {
            let idle = async {
                loop {
                    let idle = session.router().idle(agent).unwrap_or_default();
                    let Some(left) = open.browser_idle.checked_sub(idle) else { return };
                    sleep(left).await;
                }
            };
            tokio::select! {
                () = idle => Ending::Idle,
                () = outbox.overflowed() => Ending::Gone,
                reason = seat.retired() => Ending::Retired(reason),
            }
        });
        loop {
            let line = tokio::select! {
                line = self.lines.next() => line.and_then(Result::ok).unwrap_or_default(),
                ending = &mut interruption => return ending,
            };
            let Ok(command @ Command { id, .. }) = serde_json::from_str(&line) else { return Ending::Gone };
            let request = session.router().command(agent, &command);
            match request {
                None => {}
                Some(Request::Reset) => {
                    let undone = timeout(TIDYING, session.router().reset(agent));
                    outbox.answer(id, undone.await.map(|()| json!({})).map_err(|_| unconfirmed()));
                }
                Some(Request::Close) if session.browser.personal => match quit(session.clone(), open.patience).await {
                    Ok(()) => return Ending::Asked(id),
                    failed => outbox.answer(id, failed),
                },
                Some(Request::Leave | Request::Close) => return Ending::Asked(id),
            }
        }
    }

    /// Closes the socket at once, so that a call made while we tidy up finds a new connection.
    fn hang_up(self, reason: &str) {
        self.outbox.notify("broker.closed", json!({ "reason": reason }));
    }
}

/// Has a personal browser quit, which goes on if it takes longer than the agent can wait.
async fn quit(session: Arc<Session>, patience: Duration) -> Result<()> {
    let quitting = timeout(patience, tokio::spawn(async move { session.quit().await })).await.map_err(|_| {
        Code::Timeout
            .because("The browser is still saving its tabs, and will then close.")
            .fix("Nothing more is needed; browser.status tells when it has gone.")
    })?;
    quitting.map_err(Error::internal)?
}

fn late(source: &Source) -> Error {
    let (message, fix) = match source {
        Source::Attach { family: Family::Firefox, .. } => (
            "The browser has not accepted the connection yet: it is still starting, or waiting for approval.",
            "If it shows a prompt, ask the person to allow the connection. Then call again.",
        ),
        Source::Attach { family: Family::Chromium, .. } => (
            "The browser has not accepted the connection yet: waiting for approval.",
            "Ask the person to allow remote debugging in the browser's prompt, then call again.",
        ),
        Source::Launch { .. } => ("The browser is still starting.", "Call again."),
        Source::WebDriver { .. } => ("The WebDriver server has not handed over a browser yet.", "Call again."),
    };
    Code::Timeout.because(message).fix(fix)
}

fn unconfirmed() -> Error {
    Code::Timeout
        .because("The browser has not confirmed that every change was put back.")
        .fix("A tab may be stuck: reload or close it.")
}

fn other_release() -> Error {
    Code::SessionFailed
        .because(format!("Other agents are using the broker of version {VERSION}, which cannot serve this version."))
        .fix("Run `bidi-browser-mcp stop`, which disconnects them, then call again.")
}
