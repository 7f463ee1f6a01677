//! What agents and the broker say to each other beside BiDi.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use url::Url;

use crate::bidi::UserContextId;
use crate::config::{Isolation, Settings, machine};
use crate::discovery::Family;

/// Raised when an agent and a broker of different releases can no longer work together, as when the tools begin to
/// send what an older bridge does not translate, or an older router would not undo. `broker.open`'s `protocol` and
/// `broker.stop` never change, so that any release can tell, and can end any other's broker.
pub const PROTOCOL: u32 = 1;

/// Where an agent's browser comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Source {
    /// A running browser, at its BiDi or CDP WebSocket address. Always a personal one.
    Attach { endpoint: Url, family: Family },
    /// A throwaway browser from the pool.
    Launch { executable: PathBuf, family: Family, headless: bool },
    /// A throwaway browser from a WebDriver server, of the kind that `browser` names, if any.
    WebDriver { server: Url, browser: Option<String> },
}

impl Source {
    pub fn is_personal(&self) -> bool {
        matches!(self, Self::Attach { .. })
    }

    /// Gives one browser one spelling, as a second session with it would be refused.
    pub(super) fn normalize(&mut self) {
        if let Self::Attach { endpoint, .. } = self
            && endpoint.host_str() == Some("localhost")
        {
            let _ = endpoint.set_host(Some("127.0.0.1"));
        }
    }
}

/// A command from an agent, with its parameters left unparsed.
#[derive(Deserialize)]
pub struct Command<'a> {
    pub id: u64,
    pub method: &'a str,
    #[serde(borrow)]
    pub params: &'a RawValue,
}

/// The browser that an agent was given.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Browser {
    pub name: String,
    pub version: String,
    pub family: Family,
    /// It holds a person's logins, so the stricter level of trust applies.
    pub personal: bool,
    /// It runs elsewhere and cannot see this machine's files.
    pub remote: bool,
    pub profile: Option<PathBuf>,
    pub pid: Option<u32>,
    /// The container that stands in for the default one, where agents share a throwaway browser.
    pub user_context: Option<UserContextId>,
}

/// The parameters of `broker.open`, an agent's first command. The broker has no settings of its own for any of this.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Open {
    pub protocol: u32,
    pub name: String,
    pub pid: u32,
    pub source: Source,
    pub isolation: Isolation,
    pub max_browsers: usize,
    pub allow_remote: bool,
    /// For a WebDriver server's browser.
    pub headless: bool,
    pub downloads: PathBuf,
    /// The variables that name the agent's display.
    pub display: Vec<(String, String)>,
    /// How long the agent waits for the answer.
    pub patience: Duration,
    pub browser_idle: Duration,
    pub session_idle: Duration,
}

impl Open {
    pub fn new(settings: &Settings, name: &str, source: Source, patience: Duration) -> Self {
        let variable = |name: &str| Some((name.to_owned(), machine::variable(name)?));
        Self {
            protocol: PROTOCOL,
            // The name is the client's own choice, and stands in other agents' errors.
            name: name.chars().filter(|&c| c.is_alphanumeric() || " ._-@/".contains(c)).take(40).collect(),
            pid: std::process::id(),
            source,
            isolation: settings.isolation,
            max_browsers: settings.max_browsers,
            allow_remote: settings.allow_remote,
            headless: settings.is_headless(),
            downloads: settings.output_dir(),
            display: ["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY"].into_iter().filter_map(variable).collect(),
            patience,
            browser_idle: settings.browser_idle,
            session_idle: settings.session_idle,
        }
    }

    /// Whether the browser is for this agent alone.
    pub fn is_exclusive(&self) -> bool {
        match self.source {
            Source::Attach { .. } => false,
            Source::Launch { .. } => self.isolation == Isolation::Process,
            Source::WebDriver { .. } => true,
        }
    }
}

/// The broker, its browsers and their agents.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub pid: u32,
    pub version: String,
    pub browsers: Vec<BrowserStatus>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BrowserStatus {
    /// An attached browser's address, a throwaway's executable, or a WebDriver server's origin. No credentials.
    pub source: String,
    /// Absent while it starts, or waits for the person's approval.
    pub browser: Option<Browser>,
    pub agents: Vec<AgentStatus>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentStatus {
    pub name: String,
    pub pid: u32,
    /// Absent during a call.
    pub idle_seconds: Option<u64>,
    pub leased_tabs: usize,
    /// Console and network events that it was too slow to take.
    pub dropped_events: u64,
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Attach { endpoint, .. } => {
                write!(formatter, "{}{}", endpoint.origin().ascii_serialization(), endpoint.path())
            }
            Self::Launch { executable, .. } => executable.display().fmt(formatter),
            Self::WebDriver { server, .. } => server.origin().ascii_serialization().fmt(formatter),
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "broker {}, pid {}", self.version, self.pid)?;
        if self.browsers.is_empty() {
            write!(out, "\nno browsers")?;
        }
        for BrowserStatus { source, browser, agents } in &self.browsers {
            match browser {
                None => write!(out, "\nconnecting: {source}")?,
                Some(Browser { name, version, personal, pid, .. }) => {
                    let pid = pid.map(|pid| format!(", pid {pid}")).unwrap_or_default();
                    write!(
                        out,
                        "\n{name} {version}, {}{pid}: {source}",
                        if *personal { "personal" } else { "throwaway" }
                    )?;
                }
            }
            for AgentStatus { name, pid, idle_seconds, leased_tabs, dropped_events } in agents {
                let state = idle_seconds.map_or("in a call".into(), |seconds| format!("idle {seconds} s"));
                write!(out, "\n  agent {name}, pid {pid}, {state}, tabs held: {leased_tabs}")?;
                if *dropped_events > 0 {
                    write!(out, ", events dropped: {dropped_events}")?;
                }
            }
        }
        Ok(())
    }
}
