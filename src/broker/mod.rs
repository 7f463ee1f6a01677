//! The detached process that holds each browser's one session and shares it among agents.
//!
//! It shares BiDi, not tools: each agent keeps its own settings, policy and uids. `client` runs in the agent, and the
//! rest in the broker: `server` accepts, `visit` serves one connection, `pool` seats it at a `session`, and that
//! session's `router` carries its messages.

mod client;
mod connect;
mod holdings;
mod marionette;
mod outbox;
mod pool;
mod protocol;
mod router;
mod server;
mod session;
mod socket;
mod visit;
mod webdriver;

pub use client::{InCall, open, status, stop};
pub use protocol::{Browser, Source, Status};
pub use server::serve;
