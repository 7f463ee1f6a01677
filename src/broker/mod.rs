//! The detached process that holds each browser's one session and shares it among agents.

mod client;
mod protocol;
mod socket;

pub use client::{InCall, open, status, stop};
pub use protocol::{AgentStatus, Browser, BrowserStatus, Source, Status};

pub async fn serve(
    _: std::sync::Arc<crate::config::Settings>,
    _: tokio_util::sync::CancellationToken,
) -> crate::error::Result<()> {
    Err(crate::error::Error::internal("the broker is not built yet"))
}
