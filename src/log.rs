//! Tracing goes to stderr, as stdout belongs to the protocol.

use tracing_subscriber::prelude::*;

use crate::config::Settings;

/// The first call in a process sets the filter.
pub fn init(settings: &Settings) {
    let stderr = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    let _ = tracing_subscriber::registry().with(settings.log.clone()).with(stderr).try_init();
}
