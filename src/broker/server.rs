//! The broker's process: it takes the life lock, clears up after a killed predecessor, and serves until it is stopped
//! or has had nothing to do for long enough.

use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::connect::Connector;
use super::pool::Pool;
use super::protocol::Status;
use super::socket::{self, Folder};
use super::visit;
use crate::config::machine;
use crate::error::{Code, Error, Result};
use crate::os;

/// How long a broker that is on its way out may keep the lock.
const HANDOVER: Duration = Duration::from_secs(30);

/// How often the broker looks whether it is still of use.
const ROUND: Duration = Duration::from_millis(250);

/// How long the agent that started the broker may take to connect.
const FIRST_AGENT: Duration = Duration::from_secs(10);

/// How long last words get to reach the agents.
const FAREWELL: Duration = Duration::from_millis(50);

pub struct Broker {
    pub pool: Arc<Pool>,
    attendance: Mutex<Attendance>,
    stop: CancellationToken,
    stopped: CancellationToken,
}

struct Attendance {
    agents: usize,
    /// When the broker may exit, if no agent is there by then.
    until: Instant,
}

/// An agent's being connected.
pub struct Presence<'a> {
    broker: &'a Broker,
    session_idle: Duration,
}

/// Runs the broker until `stop` fires or it is of no more use. Writes one line to stdout once it listens.
pub async fn serve(stop: CancellationToken) -> Result<()> {
    let folder = Folder::locate().claim()?;
    // The first agent's folder must stay free to be removed or unmounted.
    let _ = std::env::set_current_dir(machine::home());
    let (lock, holdings) = (folder.life_lock(), folder.holdings());
    let taking_over = spawn_blocking(move || Ok((os::lock(&lock)?, holdings.sweep())));
    let taken: Result<_> = timeout(HANDOVER, taking_over).await.map_err(|_| in_the_way())?.map_err(Error::internal)?;
    let (life, give_back) = taken?;
    let swept = CancellationToken::new();
    let sweeping = swept.clone().drop_guard();
    spawn_blocking(move || (give_back(), sweeping.disarm().cancel()));

    let listener = folder.listen()?;
    let _ = writeln!(std::io::stdout(), "listening");
    let broker = Arc::new(Broker {
        pool: Pool::new(Connector { holdings: folder.holdings(), swept: swept.clone() }),
        attendance: Mutex::new(Attendance { agents: 0, until: Instant::now() + FIRST_AGENT }),
        stop,
        stopped: CancellationToken::new(),
    });
    let accepting = async {
        loop {
            match socket::accept(&listener).await {
                Ok(stream) => drop(tokio::spawn(visit::serve(broker.clone(), stream))),
                Err(cause) => {
                    tracing::warn!("could not accept a connection: {cause}");
                    sleep(ROUND).await;
                }
            }
        }
    };
    let unneeded = async {
        // Without its socket, which a cleaner of temporary files may take, it only stands in the next broker's way.
        while broker.has_agents() || (folder.has_socket() && broker.is_awaited()) {
            sleep(ROUND).await;
        }
    };
    tokio::select! {
        () = accepting => {}
        () = unneeded => {}
        () = broker.stop.cancelled() => {}
    }

    drop(listener);
    broker.pool.stop().await;
    swept.cancelled().await;
    drop(life);
    broker.stopped.cancel();
    sleep(FAREWELL).await;
    Ok(())
}

impl Broker {
    pub fn status(&self) -> Status {
        Status { pid: std::process::id(), version: crate::VERSION.to_owned(), browsers: self.pool.status() }
    }

    /// Returns once every browser has been let go, and another broker can start.
    pub async fn stop(&self) {
        self.stop.cancel();
        self.stopped.cancelled().await;
    }

    pub fn presence(&self, session_idle: Duration) -> Presence<'_> {
        self.attendance.lock().agents += 1;
        Presence { broker: self, session_idle }
    }

    pub fn has_agents(&self) -> bool {
        self.attendance.lock().agents > 0
    }

    fn is_awaited(&self) -> bool {
        !self.pool.is_empty() || Instant::now() < self.attendance.lock().until
    }
}

impl Drop for Presence<'_> {
    fn drop(&mut self) {
        let mut attendance = self.broker.attendance.lock();
        attendance.agents -= 1;
        attendance.until = Instant::now() + self.session_idle;
    }
}

fn in_the_way() -> Error {
    Code::SessionFailed
        .because("Another broker runs, but does not listen.")
        .fix("End the process `bidi-browser-mcp.js broker`.")
}
