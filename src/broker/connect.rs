//! Gets a session from a browser: a running one, one that we launch, or a WebDriver server's.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::holdings::{Holding, Holdings};
use super::protocol::{Browser, Open, Source};
use super::session::{Claim, Session, Wire};
use super::{marionette, webdriver};
use crate::bidi::{Failure, Fault};
use crate::discovery::{Family, is_loopback, require_loopback};
use crate::error::{Code, Error, Result};
use crate::launch::{Recipe, Throwaway};
use crate::transport::{self, DialError};
use crate::{bridge, os};

const LAUNCH: Duration = Duration::from_secs(120);

/// How long a session that another client has just ended may take to go, and how often we look.
const TEARDOWN: Duration = Duration::from_millis(300);
const TEARDOWN_CHECK: Duration = Duration::from_millis(50);

/// What every connection needs of the broker.
pub struct Connector {
    pub holdings: Holdings,
    /// Fires once a killed broker's browsers are back with their servers, some of which have only one.
    pub swept: CancellationToken,
}

impl Connector {
    pub async fn connect(&self, open: &Open) -> Result<Session> {
        let began = Instant::now();
        let session = match &open.source {
            Source::Attach { endpoint, family } => self.attach(endpoint, *family).await,
            Source::Launch { executable, family, headless } => {
                tracing::debug!(?executable, headless, "launching");
                let recipe = Recipe {
                    executable,
                    family: *family,
                    headless: *headless,
                    first_tab: open.is_exclusive(),
                    downloads: &open.downloads,
                    display: &open.display,
                };
                tokio::time::timeout(LAUNCH, self.launch(&recipe)).await.unwrap_or_else(|_| {
                    Err(Code::SessionFailed
                        .because("The browser did not open its debugging port.")
                        .fix("Check that it starts by hand, or set BIDI_BROWSER to another."))
                })
            }
            Source::WebDriver { server, browser } => self.borrow(server, browser.clone(), open).await,
        };
        let error = session.as_ref().err().map(|error| error.code);
        tracing::debug!(?error, ms = began.elapsed().as_millis(), "asked a browser for a session");
        session
    }

    async fn attach(&self, endpoint: &Url, family: Family) -> Result<Session> {
        let wire = dial(endpoint, family).await?;
        let capabilities = match family {
            Family::Firefox => self.take_session(&wire, endpoint).await?,
            Family::Chromium => new_session(&wire).await.map_err(no_session)?,
        };
        let mut browser = describe(&capabilities, family);
        // A tunnel can make another machine's browser look local, and a sandbox numbers processes its own way.
        browser.remote = !is_loopback(endpoint) || browser.profile.as_ref().is_some_and(|path| !path.exists());
        let is_it = |line: String| line.to_lowercase().contains(&browser.name.to_lowercase());
        browser.pid = browser.pid.filter(|&pid| !browser.remote && os::command_line(pid).is_some_and(is_it));
        let record = browser.pid.map(|pid| {
            self.holdings.record(&Holding::Session {
                endpoint: endpoint.clone(),
                pid,
                profile: browser.profile.clone(),
            })
        });
        Ok(Session::new(wire, browser, Claim::Attached(record)))
    }

    /// Takes a Firefox's one session, from a killed broker if need be and possible.
    async fn take_session(&self, wire: &Wire, endpoint: &Url) -> Result<Value> {
        let orphan = self.holdings.read().into_iter().find_map(|(record, holding)| match holding {
            Holding::Session { endpoint: held, pid, profile } if held == *endpoint => Some((record, pid, profile)),
            _ => None,
        });
        let is_orphaned = orphan.as_ref().is_some_and(|(_, pid, _)| os::command_line(*pid).is_some());
        if let Some((_, _, Some(profile))) = orphan.as_ref().filter(|_| is_orphaned) {
            marionette::end_session(profile).await;
        }
        let start = Instant::now();
        let failure = loop {
            match new_session(wire).await {
                Ok(capabilities) => {
                    orphan.inspect(|(record, ..)| record.erase());
                    return Ok(capabilities);
                }
                Err(failure) if !failure.is(&Fault::SessionNotCreated) => return Err(no_session(failure)),
                Err(failure) if start.elapsed() > TEARDOWN => break failure,
                Err(_) => tokio::time::sleep(TEARDOWN_CHECK).await,
            }
        };
        let status: Value = wire.client.send("session.status", json!({})).await.map_err(no_session)?;
        Err(match (status["ready"] == true, is_orphaned) {
            (true, _) => denied().quote(failure.to_string()),
            (false, true) => Code::SessionBusy
                .because("Firefox still holds the one session of a connection that was cut off, and cannot release it.")
                .fix("Restart the browser."),
            (false, false) => Code::SessionBusy
                .because("Firefox allows one automation session, and another program holds it.")
                .fix("Close that program. If it has already gone, restart the browser."),
        })
    }

    async fn launch(&self, recipe: &Recipe<'_>) -> Result<Session> {
        let mut throwaway = Throwaway::spawn(recipe)?;
        let record = self.holdings.record(&Holding::Throwaway(throwaway.remains().clone()));
        let started = async {
            let wire = dial(&throwaway.endpoint().await?, recipe.family).await?;
            Ok((new_session(&wire).await.map_err(no_session)?, wire))
        };
        let (capabilities, wire) = started.await.inspect_err(|_: &Error| record.erase())?;
        let (described, remains) = (describe(&capabilities, recipe.family), throwaway.remains().clone());
        let browser = Browser { personal: false, profile: Some(remains.profile), pid: Some(remains.pid), ..described };
        Ok(Session::new(wire, browser, Claim::Launched(throwaway, record)))
    }

    async fn borrow(&self, server: &Url, browser: Option<String>, open: &Open) -> Result<Session> {
        self.swept.cancelled().await;
        let (address, headless, holdings) = (server.clone(), open.headless, self.holdings.clone());
        let asking = move || webdriver::borrow(&address, wanted(), browser.as_deref(), headless, &holdings);
        let (borrowed, capabilities) = spawn_blocking(asking).await.map_err(Error::internal)??;
        let family = if capabilities.get("moz:profile").is_some() { Family::Firefox } else { Family::Chromium };
        let dialing = async {
            let socket = webdriver::socket(server, &capabilities)?;
            if !open.allow_remote {
                require_loopback(&socket)?;
            }
            let link = transport::dial(&socket, family == Family::Firefox).await;
            link.map(Wire::new).map_err(|cause| unreachable(&socket, &cause))
        };
        let wire = match dialing.await {
            Ok(wire) => wire,
            Err(error) => return spawn_blocking(|| drop(borrowed)).await.map_err(Error::internal).and(Err(error)),
        };
        // Even a server on loopback may run in a container.
        let browser =
            Browser { personal: false, remote: true, profile: None, pid: None, ..describe(&capabilities, family) };
        Ok(Session::new(wire, browser, Claim::Borrowed(borrowed)))
    }
}

/// Opens a browser's own socket. For a Chromium that asks the person first, this lasts until they answer.
async fn dial(endpoint: &Url, family: Family) -> Result<Wire> {
    match (transport::dial(endpoint, family == Family::Firefox).await, family) {
        (Ok(link), Family::Firefox) => Ok(Wire::new(link)),
        (Ok(link), Family::Chromium) => Ok(Wire::new(bridge::start(link))),
        (Err(DialError::Http(response)), Family::Chromium) if response.status() == 403 => Err(denied()),
        (Err(cause), _) => Err(unreachable(endpoint, &cause)),
    }
}

/// Left to itself a session answers every tab's dialogs, the person's too. The string "ignore" would still accept
/// `beforeunload`.
fn wanted() -> Value {
    json!({ "unhandledPromptBehavior": { "default": "ignore" } })
}

async fn new_session(wire: &Wire) -> Result<Value, Failure> {
    let result: Value = wire.client.send("session.new", json!({ "capabilities": { "alwaysMatch": wanted() } })).await?;
    Ok(result["capabilities"].clone())
}

/// A personal browser on this machine, as its capabilities describe it.
fn describe(capabilities: &Value, family: Family) -> Browser {
    // These go into replies as our own words.
    let word = |key: &str| -> String {
        let text = capabilities[key].as_str().unwrap_or("unknown");
        text.chars().filter(|&c| c.is_alphanumeric() || " .-".contains(c)).take(40).collect()
    };
    Browser {
        name: word("browserName"),
        version: word("browserVersion"),
        family,
        personal: true,
        remote: false,
        profile: capabilities["moz:profile"].as_str().map(PathBuf::from),
        pid: capabilities["moz:processID"].as_u64().and_then(|pid| pid.try_into().ok()),
        user_context: None,
    }
}

fn unreachable(endpoint: &Url, cause: &DialError) -> Error {
    Code::ConnectionFailed
        .because(format!("Could not connect to the browser at {}.", endpoint.origin().ascii_serialization()))
        .fix("Check that it runs with debugging on, at that address: `bidi-browser-mcp doctor` shows what runs.")
        .quote(cause.to_string())
}

fn denied() -> Error {
    Code::NotPermitted
        .because("The browser, or the person at it, refused the connection.")
        .fix("Ask the person before you call again, as that asks them anew.")
}

fn no_session(failure: Failure) -> Error {
    Code::SessionFailed
        .because("The browser did not start a session.")
        .fix("Call again. If that fails too, restart the browser.")
        .quote(failure.to_string())
}
