//! One browser's session, from when it is open until it is given up.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::holdings::Record;
use super::protocol::Browser;
use super::router::{LIFECYCLE, Router};
use super::webdriver::Borrowed;
use crate::bidi::{Client, Failure, UserContextId};
use crate::discovery::Family;
use crate::error::{Code, Error, Result};
use crate::launch::{self, Throwaway};
use crate::transport::Link;

/// How long the browser gets for each step of tidying up. A tab in a loop never answers.
pub const TIDYING: Duration = Duration::from_secs(3);

/// How often a throwaway browser is checked, and how long it may take to answer.
const CHECK_EVERY: Duration = Duration::from_secs(5);
const HUNG_AFTER: Duration = Duration::from_secs(30);

/// How long a personal browser gets to quit.
const QUITTING: Duration = Duration::from_secs(10);

/// A BiDi link, shared between the broker's own commands and the agents'.
pub struct Wire {
    pub client: Client,
    router: Arc<Mutex<Router>>,
    closed: CancellationToken,
}

impl Wire {
    pub fn new(Link { outgoing, mut incoming }: Link) -> Self {
        let router = Arc::new(Mutex::new(Router::new(outgoing.clone())));
        let (own_replies, replies) = mpsc::channel(16);
        let closed = CancellationToken::new();
        let (routing, guard) = (Arc::downgrade(&router), closed.clone().drop_guard());
        tokio::spawn(async move {
            while let (Some(text), Some(router)) = (incoming.recv().await, routing.upgrade()) {
                let own = router.lock().receive(text);
                if let Some(reply) = own {
                    let _ = own_replies.send(reply).await;
                }
            }
            routing.upgrade().inspect(|router| router.lock().close());
            drop(guard);
        });
        Self { client: Client::new(Link { outgoing, incoming: replies }, ()), router, closed }
    }
}

/// What holding a browser amounts to. Nothing here can kill an attached one.
pub enum Claim {
    Attached(Option<Record>),
    Launched(Throwaway, Record),
    Borrowed(Borrowed),
}

pub struct Session {
    pub browser: Browser,
    wire: Wire,
    claim: Mutex<Option<Claim>>,
}

impl Session {
    pub fn new(wire: Wire, browser: Browser, claim: Claim) -> Self {
        // Firefox answers a global subscription only once every tab has, which a tab in a loop never does.
        wire.client.post("session.subscribe", json!({ "events": LIFECYCLE }));
        Self { browser, wire, claim: Mutex::new(Some(claim)) }
    }

    pub fn router(&self) -> parking_lot::MutexGuard<'_, Router> {
        self.wire.router.lock()
    }

    pub async fn create_container(&self) -> Result<UserContextId> {
        let result: Value = self.wire.client.send("browser.createUserContext", json!({})).await?;
        serde_json::from_value(result["userContext"].clone()).map_err(Error::internal)
    }

    /// Removes a container with its tabs and all that it stored.
    pub async fn remove_container(&self, container: &UserContextId) {
        let removal = self.wire.client.run("browser.removeUserContext", json!({ "userContext": container }));
        let _ = timeout(TIDYING, removal).await;
    }

    /// Resolves when the browser is lost, to what its agents are told.
    pub async fn lost(&self) -> &'static str {
        // A personal browser is never given up for being slow: its session could not be had again.
        if self.browser.personal {
            self.wire.closed.cancelled().await;
            return "The browser closed, or the connection to it dropped.";
        }
        let hung = async {
            while timeout(HUNG_AFTER, self.wire.client.run("browser.getUserContexts", json!({}))).await.is_ok() {
                sleep(CHECK_EVERY).await;
            }
        };
        match self.wire.closed.run_until_cancelled(hung).await {
            Some(()) => "The throwaway browser stopped answering and was closed, with its tabs and cookies.",
            None => "The throwaway browser closed or crashed, and its tabs and cookies are lost.",
        }
    }

    /// Asks a personal browser to quit, and waits until it has.
    pub async fn quit(&self) -> Result<()> {
        match (self.browser.family, self.browser.pid.zip(self.browser.profile.as_ref())) {
            (Family::Chromium, _) => self.wire.client.post("browser.close", json!({})),
            // Firefox's `browser.close` closes every tab first, so that none is restored at the next start.
            (Family::Firefox, Some((pid, profile))) => launch::quit(pid, Family::Firefox, profile).await?,
            (Family::Firefox, None) => {
                return Err(Code::Unsupported
                    .because("This Firefox's process is out of reach, and closing it otherwise would lose its tabs.")
                    .fix("Close it by hand."));
            }
        }
        timeout(QUITTING, self.wire.closed.cancelled()).await.map_err(|_| {
            Code::Timeout
                .because("The browser was asked to quit, but still runs.")
                .fix("It may be asking the person about unsaved work.")
        })
    }

    /// Releases an attached browser's session, removes a launched browser, or gives back a borrowed one.
    pub async fn end(&self) {
        let claim = self.claim.lock().take();
        if let Some(Claim::Attached(record)) = &claim {
            let ended = timeout(TIDYING, self.wire.client.run("session.end", json!({}))).await;
            // If the link was cut the session lives on, and the record will say whose it was.
            record.iter().filter(|_| !matches!(ended, Ok(Err(Failure::Closed)))).for_each(Record::erase);
        }
        self.wire.client.close();
        self.router().close();
        let removal = tokio::task::spawn_blocking(|| match claim {
            Some(Claim::Launched(throwaway, record)) => {
                drop(throwaway);
                record.erase();
            }
            Some(Claim::Borrowed(borrowed)) => drop(borrowed),
            Some(Claim::Attached(_)) | None => {}
        });
        let _ = removal.await;
    }
}
