//! The command line.
#![allow(clippy::print_stdout)]

mod allow;
mod doctor;
mod launch;
mod log;
mod setup;
mod terminal;

use std::time::Duration;

use clap::{Parser, Subcommand};
use tokio_util::sync::CancellationToken;

use crate::agent::Agent;
use crate::config::Config;
use crate::error::Result;
use crate::transport::Link;
use crate::{broker, mcp};

/// An MCP server that drives the browser you already use. With no command it speaks MCP over stdio.
#[derive(Parser)]
#[command(name = "bidi-browser-mcp", bin_name = "bidi-browser-mcp", version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Choose a browser profile and sites, and register with your MCP clients
    Setup(setup::Arguments),
    /// Show or edit the sites that agents may use in your own browser
    Allow(allow::Arguments),
    /// Start a browser profile with debugging on
    Launch(launch::Arguments),
    /// Check browsers, profiles, endpoints and clients, and name the fix for each problem
    Doctor(doctor::Arguments),
    /// Show the latest calls from the audit log
    Log(log::Arguments),
    /// Show the broker, its browsers and their agents
    Status,
    /// End the broker: release personal browsers and close throwaway ones
    Stop,
    #[command(hide = true)]
    Broker,
}

/// Runs the bin until its work is done or `stop` fires, and returns its exit code.
pub async fn run(arguments: Vec<String>, stop: CancellationToken) -> i32 {
    let command = match Arguments::try_parse_from([String::new()].into_iter().chain(arguments)) {
        Ok(arguments) => arguments.command,
        Err(usage) => {
            let _ = usage.print();
            return usage.exit_code();
        }
    };
    dispatch(command, stop).await.unwrap_or_else(|error| {
        eprintln!("{error}{}", error.quote.as_ref().map(|quote| format!(" ({quote})")).unwrap_or_default());
        1
    })
}

async fn dispatch(command: Option<Command>, stop: CancellationToken) -> Result<i32> {
    let config = Config::load(Default::default());
    let settings = match (config.as_ref().map_err(Clone::clone).and_then(Config::settings), &command) {
        (_, Some(Command::Doctor(arguments))) => return until(stop, doctor::run(config, *arguments)).await,
        (Err(error), Some(Command::Log(_) | Command::Status | Command::Stop | Command::Broker)) => {
            eprintln!("Warning: {error}");
            crate::config::salvage()?.into()
        }
        (settings, _) => settings?,
    };
    crate::log::init(&settings);
    match command {
        None => {
            let agent = Agent::new(config?)?;
            let (link, written) = Link::stdio();
            mcp::serve(agent, link, stop).await;
            let _ = tokio::time::timeout(Duration::from_millis(500), written).await;
        }
        Some(Command::Setup(arguments)) => return until(stop, setup::run(config?, arguments)).await,
        Some(Command::Allow(arguments)) => return allow::run(&config?, arguments),
        Some(Command::Launch(arguments)) => return until(stop, launch::run(settings, arguments)).await,
        Some(Command::Doctor(_)) => {}
        Some(Command::Log(arguments)) => return log::run(&settings, arguments),
        Some(Command::Status) => match broker::status().await? {
            Some(status) => println!("{status}"),
            None => println!("No broker is running."),
        },
        Some(Command::Stop) => println!("{}", if broker::stop().await? { "Stopped." } else { "No broker is running." }),
        Some(Command::Broker) => broker::serve(stop).await?,
    }
    Ok(0)
}

/// Runs a command that may be waiting for a browser or an answer when the person interrupts it.
async fn until(stop: CancellationToken, command: impl Future<Output = Result<i32>> + Send + 'static) -> Result<i32> {
    const INTERRUPTED: i32 = 130;
    let ended = stop.run_until_cancelled(tokio::spawn(command)).await;
    terminal::restore();
    ended.map_or(Ok(INTERRUPTED), |ended| ended.map_err(crate::error::Error::internal)?)
}
