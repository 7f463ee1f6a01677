//! The core of bidi-browser-mcp. Imports run downward through the layers of `docs/architecture.md`.

// Entry
mod cli;
mod mcp;
pub mod node;

// Tools
mod tools;

// Agent
mod agent;

// Work
mod broker;
mod events;
mod page;

// Browsers
mod bridge;
mod launch;

// Protocols and rules
mod bidi;
mod cdp;
mod discovery;
mod policy;

// Ground
mod config;
mod error;
mod log;
mod os;
mod text;
mod transport;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Property tests draw the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(2027), failure_persistence: None, ..Config::default() }
}
