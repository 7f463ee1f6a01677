//! The failure of a call: a stable code, what happened, and what to do next.
//!
//! `message` and `fix` are our own words. Whatever a page or a browser wrote goes in `quote`, which replies fence.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    InvalidConfig,
    InvalidArgument,
    InvalidAction,
    ToolNotFound,
    DiscoveryFailed,
    SessionBusy,
    SessionFailed,
    ConnectionFailed,
    ConnectionClosed,
    Timeout,
    ContextNotFound,
    TabNotFound,
    UidNotFound,
    NavigationFailed,
    ScriptError,
    Unsupported,
    MissingDependency,
    NetworkError,
    ExtensionError,
    InternalError,
    StaleUid,
    ElementNotFound,
    AmbiguousTarget,
    NotInteractable,
    ValueRejected,
    DialogOpen,
    SiteNotAllowed,
    NotPermitted,
    TabBusy,
    TabCrashed,
    PoolFull,
}

impl Code {
    /// An error with this code. `message` is one or more whole sentences.
    pub fn because(self, message: impl Into<String>) -> Error {
        Error { code: self, message: message.into(), fix: None, quote: None }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{code}: {message}{}", fix.as_ref().map(|fix| format!(" {fix}")).unwrap_or_default())]
pub struct Error {
    pub code: Code,
    pub message: String,
    /// The next step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// Text that came from a page or a browser.
    #[serde(rename = "details", skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
}

impl Error {
    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    pub fn quote(self, untrusted: impl Into<String>) -> Self {
        Self { quote: Some(untrusted.into()), ..self }
    }

    /// Names the browsers that can do it, if this is the error of one that cannot.
    pub fn offered_by(self, browsers: &str) -> Self {
        if self.code == Code::Unsupported { self.fix(format!("Use {browsers}.")) } else { self }
    }

    /// An argument with a wrong value. `wanted` completes "Give …".
    pub fn invalid(argument: &str, wanted: &str) -> Self {
        Code::InvalidArgument.because(format!("{argument} is not valid.")).fix(format!("Give {wanted}."))
    }

    /// A fault of ours, as opposed to one of the caller, the page or the machine.
    pub fn internal(cause: impl fmt::Display) -> Self {
        Code::InternalError
            .because("Something failed inside bidi-browser-mcp.")
            .fix("Try again, and report it if it persists.")
            .quote(cause.to_string())
    }

    /// A file or folder that could not be used. `doing` completes "Could not …".
    pub fn file(doing: &str, path: &std::path::Path, cause: impl fmt::Display) -> Self {
        Code::InvalidConfig
            .because(format!("Could not {doing} {}: {cause}.", path.display()))
            .fix("Check the path and its permissions.")
    }
}
