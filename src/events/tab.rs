//! What is known of one tab.

use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use super::{Console, Moment, Network, Provenance, Ring};
use crate::bidi::{ContextId, UserContextId};
use crate::policy::Policy;
use crate::text;

/// A tab as an agent names it: `t3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(with = "String")]
pub struct TabId(u32);

impl TabId {
    pub fn parse(text: &str) -> Option<Self> {
        text.trim().strip_prefix(['t', 'T'])?.parse().ok().map(Self)
    }
}

impl fmt::Display for TabId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "t{}", self.0)
    }
}

impl Serialize for TabId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Gives out each id once in an agent's life, over all its connections.
#[derive(Default)]
pub struct TabIds(AtomicU32);

impl TabIds {
    pub(super) fn next(&self) -> TabId {
        TabId(self.0.fetch_add(1, Ordering::Relaxed) + 1)
    }
}

pub struct TabState {
    pub id: TabId,
    pub user_context: UserContextId,
    pub opener: Option<ContextId>,
    pub created: Moment,
    /// When the newest of the tabs that it opened, and that have closed, came.
    pub closed_popup: Moment,
    pub crashed: bool,
    /// The agent has sent it to a page.
    pub navigated: bool,
    pub dialog: Option<Dialog>,
    pub downloads: Ring<Download, 100>,
    pub console: Console,
    pub network: Network,
    /// Up to when a reply has told of its errors and failed requests.
    pub reported: Option<Moment>,
    /// When an action's effect was told, until the next call has told what followed.
    pub acted: Option<Moment>,
    /// The requests that its document sends over and over, which no action waits for.
    pub polls: Ring<String, 200>,
}

impl TabState {
    pub(super) fn new(id: TabId, user_context: UserContextId, opener: Option<ContextId>, created: Moment) -> Self {
        Self {
            id,
            user_context,
            opener,
            created,
            closed_popup: Moment::default(),
            crashed: false,
            navigated: false,
            dialog: None,
            downloads: Ring::default(),
            console: Console::default(),
            network: Network::default(),
            reported: None,
            acted: None,
            polls: Ring::default(),
        }
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Dialog {
    /// `alert`, `confirm`, `prompt` or `beforeunload`.
    #[serde(rename = "type")]
    pub kind: String,
    pub message: String,
    /// The text with which a prompt's field starts.
    #[serde(rename = "defaultValue", skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
    /// The browser would not take an answer to it.
    #[serde(skip)]
    pub covered: bool,
    #[serde(skip)]
    pub from: Provenance,
}

impl fmt::Display for Dialog {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind.as_str() {
            "beforeunload" => {
                formatter.write_str("beforeunload dialog: the page has unsaved changes; accepting loses them")
            }
            kind => {
                write!(formatter, "{kind} dialog: {}", text::line(&self.message, 1000))?;
                let default = self.default.as_ref().filter(|default| !default.is_empty());
                default.map_or(Ok(()), |default| write!(formatter, " (default: \"{}\")", text::line(default, 200)))
            }
        }
    }
}

const WITHHELD: &str = "withheld";

#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Download {
    pub url: String,
    pub name: String,
    /// `started`, `complete` or `canceled`; or `withheld`, with all else empty, if its site is not allowed.
    pub status: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip)]
    pub at: Moment,
    #[serde(skip)]
    pub from: Provenance,
}

impl Download {
    pub fn is_running(&self) -> bool {
        self.status == "started"
    }

    /// What an agent may know of it.
    pub fn visible(self, policy: &Policy) -> Self {
        if self.from.is_allowed(policy) {
            self
        } else {
            Self { status: WITHHELD.into(), at: self.at, ..Self::default() }
        }
    }
}

impl fmt::Display for Download {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.status == WITHHELD {
            return formatter.write_str("a download from a site that is not allowed took place");
        }
        write!(formatter, "download {}: {}", self.status, text::line(self.path.as_ref().unwrap_or(&self.name), 500))
    }
}
