//! What a remote end sends, and how a command can fail.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::error::{Code, Error};

/// A reply or an event, with its payload left unparsed.
#[derive(Debug, Deserialize)]
pub struct Incoming<'a> {
    pub id: Option<u64>,
    pub method: Option<&'a str>,
    #[serde(borrow)]
    pub params: Option<&'a RawValue>,
    #[serde(borrow)]
    pub result: Option<&'a RawValue>,
    pub error: Option<Fault>,
    pub message: Option<String>,
    /// The broker's own refusals come as a finished error.
    pub refusal: Option<Error>,
}

/// The protocol's error codes that we tell apart.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    #[serde(rename = "invalid argument")]
    InvalidArgument,
    #[serde(rename = "no such alert")]
    NoSuchAlert,
    #[serde(rename = "no such frame")]
    NoSuchFrame,
    #[serde(rename = "no such handle")]
    NoSuchHandle,
    #[serde(rename = "no such node")]
    NoSuchNode,
    #[serde(rename = "no such user context")]
    NoSuchUserContext,
    #[serde(rename = "session not created")]
    SessionNotCreated,
    #[serde(rename = "unknown command")]
    UnknownCommand,
    #[serde(rename = "unknown error")]
    UnknownError,
    #[serde(rename = "unsupported operation")]
    UnsupportedOperation,
    #[serde(untagged)]
    Other(String),
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    #[error("{method}: {message}")]
    Remote { method: &'static str, fault: Fault, message: String },
    #[error(transparent)]
    Refused(Error),
    #[error("the connection closed")]
    Closed,
}

impl Failure {
    pub fn is(&self, wanted: &Fault) -> bool {
        matches!(self, Self::Remote { fault, .. } if fault == wanted)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let (method, fault, message) = match failure {
            Failure::Refused(error) => return error,
            Failure::Closed => {
                return Code::ConnectionClosed
                    .because("The connection to the browser closed during this call, so its outcome is unknown.")
                    .fix("Call again to reconnect.");
            }
            Failure::Remote { method, fault, message } => (method, fault, message),
        };
        match fault {
            Fault::NoSuchFrame => Code::TabNotFound.because("The tab or frame is gone.").fix("See tabs.list."),
            Fault::NoSuchUserContext => Code::ContextNotFound.because("No such container.").fix("See context.list."),
            Fault::NoSuchNode | Fault::NoSuchHandle => {
                Code::StaleUid.because("The page has left that document.").fix("Take a new snapshot.")
            }
            Fault::UnknownCommand | Fault::UnsupportedOperation => Code::Unsupported
                .because(format!("This browser cannot do {method} here."))
                .fix("Use a web page, in a current Firefox or Chromium.")
                .quote(message),
            Fault::InvalidArgument => Code::InvalidArgument
                .because(format!("The browser refused the arguments of {method}."))
                .fix("Correct them and call again.")
                .quote(message),
            _ => Code::InternalError
                .because(format!("The browser failed at {method}."))
                .fix("Take a snapshot to see the page's state, then try again.")
                .quote(message),
        }
    }
}
