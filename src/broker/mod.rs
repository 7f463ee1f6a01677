//! The detached process that holds each browser's one session and shares it among agents.

mod protocol;

pub use protocol::{Browser, Source};
