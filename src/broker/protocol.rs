//! What agents and the broker say to each other beside BiDi.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::bidi::UserContextId;
use crate::discovery::Family;

/// Where an agent's browser comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Source {
    /// A running browser, at its BiDi or CDP WebSocket address. Always a personal one.
    Attach { endpoint: Url, family: Family },
    /// A throwaway browser from the pool.
    Launch { executable: PathBuf, family: Family, headless: bool },
    /// A throwaway browser from a WebDriver server, by its `browserName` if one is wanted.
    WebDriver { server: Url, browser: Option<String> },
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
