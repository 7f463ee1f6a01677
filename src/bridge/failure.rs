//! How a BiDi command fails: one of the protocol's error codes, and a message.

use std::fmt::Display;

use crate::cdp::{self, Refusal};

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Clone, Debug)]
pub struct Failure {
    pub code: &'static str,
    pub message: String,
}

impl Failure {
    const NO_FRAME: &str = "no such frame";

    pub fn new(code: &'static str, message: impl Display) -> Self {
        Self { code, message: message.to_string() }
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::new("invalid argument", message)
    }

    pub fn unsupported(message: impl Display) -> Self {
        Self::new("unsupported operation", message)
    }

    pub fn unknown(message: impl Display) -> Self {
        Self::new("unknown error", message)
    }

    pub fn no_frame() -> Self {
        Self::new(Self::NO_FRAME, "The browsing context is gone")
    }

    pub fn is_no_frame(&self) -> bool {
        self.code == Self::NO_FRAME
    }

    /// Gives a code to a refusal for which CDP has only words.
    pub fn meaning(self, code: &'static str) -> Self {
        if self.code == "unknown error" || self.code == "invalid argument" { Self { code, ..self } } else { self }
    }
}

/// The outcome of a command whose success may close its tab, or take its frame elsewhere, before it can reply.
pub fn even_if_gone<T>(reply: Result<T>) -> Result<()> {
    reply.map(drop).or_else(|failure| if failure.is_no_frame() { Ok(()) } else { Err(failure) })
}

impl From<cdp::Error> for Failure {
    fn from(error: cdp::Error) -> Self {
        match error {
            cdp::Error::Refused(Refusal { code: Refusal::NO_METHOD, message }) => Self::unsupported(message),
            cdp::Error::Refused(Refusal { code: Refusal::BAD_PARAMS, message }) => Self::invalid(message),
            cdp::Error::Refused(Refusal { message, .. }) => Self::unknown(message),
            cdp::Error::Unreadable(cause) => Self::unknown(cause),
            cdp::Error::Gone => Self::no_frame(),
            cdp::Error::Crashed => {
                Self::new("tab crashed", "The page has no process: it crashed, or the browser discarded it")
            }
        }
    }
}

impl From<std::io::Error> for Failure {
    fn from(cause: std::io::Error) -> Self {
        Self::unknown(cause)
    }
}
