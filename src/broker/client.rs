//! The agent's side: reaching the broker, and starting one if there is none.

use std::io::BufRead;
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::json;
use tokio::time::{Instant, timeout, timeout_at};

use super::protocol::{Browser, Open, Source, Status};
use super::socket::Folder;
use crate::bidi::{Client, Incoming, Listener};
use crate::config::{Settings, machine};
use crate::error::{Code, Error, Result};
use crate::os;
use crate::transport::Link;

/// How long `status` and `stop` wait for the broker.
const PATIENCE: Duration = Duration::from_secs(20);

/// The broker answers the start of a call at once. After this long without an answer, its health is checked.
const PROMPT: Duration = Duration::from_secs(1);

/// A log that has grown past this is begun anew by the next broker.
const LONGEST_LOG: u64 = 1 << 20;

/// Connects an agent to the browser that `source` names, within `settings.timeout`.
pub async fn open(
    settings: &Settings,
    agent_name: &str,
    source: Source,
    listener: impl Listener,
) -> Result<(Client, Browser)> {
    // The broker knows best why it is late, so it gives up first, and both before the call does.
    let margin = (settings.timeout / 10).min(Duration::from_millis(500));
    let deadline = Instant::now() + settings.timeout - margin;
    let handshake = async {
        // A broker that is on its way out hangs up without an answer, and the next turn starts another.
        for _ in 0..3 {
            let mut link = reach().await?;
            let patience = deadline.saturating_duration_since(Instant::now() + margin);
            let open = Open::new(settings, agent_name, source.clone(), patience);
            if let Some(browser) = request(&mut link, "broker.open", open).await? {
                return Ok((link, browser));
            }
        }
        Err(failed("The broker keeps hanging up."))
    };
    let (link, browser) = timeout_at(deadline, handshake).await.map_err(|_| silent())??;
    Ok((Client::new(link, listener), browser))
}

/// Marks an agent as in a call, during which it does not count as idle.
pub struct InCall(Client);

impl InCall {
    /// Hangs up on a broker that has stopped answering, so that the next call says what to do about it.
    pub fn begin(client: &Client) -> Self {
        let (answer, connection) = (client.run("broker.begin", json!({})), client.clone());
        tokio::spawn(async move {
            if timeout(PROMPT, answer).await.is_err() && ask::<IgnoredAny>("broker.status").await.is_err() {
                connection.close();
            }
        });
        Self(client.clone())
    }
}

impl Drop for InCall {
    fn drop(&mut self) {
        self.0.post("broker.end", json!({}));
    }
}

/// What the broker holds, or `None` if none runs.
pub async fn status() -> Result<Option<Status>> {
    ask("broker.status").await
}

/// Ends the broker, by force if it does not answer, and returns once every browser is let go. Tells whether one ran.
pub async fn stop() -> Result<bool> {
    let killed = match ask::<IgnoredAny>("broker.stop").await {
        Ok(Some(_)) => return Ok(true),
        Ok(None) => false,
        Err(error) => Folder::locate().broker().and_then(|pid| os::kill(pid).ok()).map(|()| true).ok_or(error)?,
    };
    // One that was killed, now or earlier, may have left browsers behind.
    let sweep = move || {
        let holdings = Folder::locate().holdings();
        if !holdings.read().is_empty() {
            let lock = os::private_file(&Folder::locate().claim()?.life_lock())?;
            let freed = || {
                std::thread::sleep(Duration::from_millis(20));
                lock.try_lock().is_ok()
            };
            // A process lets go of its lock a moment after the kill. Any other holder is a new broker, which sweeps.
            if std::iter::repeat_with(freed).take(if killed { 100 } else { 1 }).any(|freed| freed) {
                holdings.sweep()();
            }
        }
        Ok(killed)
    };
    tokio::task::spawn_blocking(sweep).await.map_err(Error::internal)?
}

async fn ask<T: DeserializeOwned>(method: &str) -> Result<Option<T>> {
    let exchange = async {
        let Some(stream) = Folder::locate().connect().await else { return Ok(None) };
        request(&mut Link::lines(stream), method, json!({})).await
    };
    timeout(PATIENCE, exchange).await.map_err(|_| silent())?
}

/// A connection's first command. `None` if the broker hangs up instead of answering.
async fn request<T: DeserializeOwned>(link: &mut Link, method: &str, params: impl Serialize) -> Result<Option<T>> {
    let params = serde_json::to_value(params).map_err(Error::internal)?;
    let _ = link.outgoing.send(json!({ "id": 0, "method": method, "params": params }).to_string());
    let Some(text) = link.incoming.recv().await else { return Ok(None) };
    match serde_json::from_str(&text).map_err(Error::internal)? {
        Incoming { refusal: Some(error), .. } => Err(error),
        Incoming { result, .. } => serde_json::from_str(result.map_or("", |raw| raw.get())).map_err(Error::internal),
    }
}

async fn reach() -> Result<Link> {
    let folder = Folder::locate().claim()?;
    if let Some(stream) = folder.connect().await {
        return Ok(Link::lines(stream));
    }
    let lock = folder.start_lock();
    let _turn = tokio::task::spawn_blocking(move || os::lock(&lock)).await.map_err(Error::internal)??;
    if let Some(stream) = folder.connect().await {
        return Ok(Link::lines(stream));
    }
    tokio::task::spawn_blocking(start).await.map_err(Error::internal)??;
    folder.connect().await.map(Link::lines).ok_or_else(|| failed("The broker did not start."))
}

/// Starts a broker, and blocks until it says on its stdout that it listens, or ends.
fn start() -> Result<()> {
    let program = machine::PROGRAM.get().ok_or_else(|| Error::internal("the loader did not locate the bin"))?;
    if log_file().metadata().is_ok_and(|log| log.len() > LONGEST_LOG) {
        let _ = std::fs::remove_file(log_file());
    }
    let (ready, announce) = std::io::pipe().map_err(Error::internal)?;
    let mut command = os::orphan(&program.node);
    // Options meant for the agent's Node, such as an inspector's port, are not for the broker's.
    command.arg(&program.bin).arg("broker").env_remove("NODE_OPTIONS");
    // Node parses these as it starts, which can take 50 ms, and the broker's TLS is not Node's.
    command.env_remove("NODE_EXTRA_CA_CERTS");
    os::detach(&mut command).stdout(announce);
    // A broker that cannot keep a log still works.
    if let Ok(log) = os::private_file(&log_file()) {
        command.stderr(log);
    }
    let mut child = command.spawn().map_err(|cause| failed(&format!("The broker did not start: {cause}.")))?;
    drop(command);
    std::thread::spawn(move || child.wait());
    std::io::BufReader::new(ready).read_line(&mut String::new()).map(drop).map_err(Error::internal)
}

fn log_file() -> PathBuf {
    machine::state_dir().join("broker.log")
}

fn failed(message: &str) -> Error {
    Code::ConnectionFailed.because(message).fix(format!("See {}.", log_file().display()))
}

fn silent() -> Error {
    Code::Timeout
        .because("The broker, the background process that holds the browsers, did not answer in time.")
        .fix("Call again. If it stays silent, run `npx bidi-browser-mcp stop`, which ends it by force.")
}
