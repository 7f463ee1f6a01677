//! Tracing goes to stderr, as stdout belongs to the protocol.

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::config::Settings;

/// The first call in a process sets the filter.
pub fn init(settings: &Settings) {
    // Below warnings, libraries log whole messages, with what was typed and what pages hold.
    let ceiling = Targets::new().with_default(Level::WARN).with_target(env!("CARGO_CRATE_NAME"), Level::TRACE);
    let stderr = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    let _ = tracing_subscriber::registry().with(settings.log.clone()).with(ceiling).with(stderr).try_init();
}
