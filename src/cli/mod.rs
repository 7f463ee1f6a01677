//! The command line.
#![allow(clippy::print_stdout)]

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
    let config = Config::load(Default::default())?;
    crate::log::init(&*config.settings()?);
    match command {
        None => {
            let (link, written) = Link::stdio();
            mcp::serve(Agent::new(config), link, stop).await;
            let _ = tokio::time::timeout(Duration::from_millis(500), written).await;
        }
        Some(Command::Status) => match broker::status().await? {
            Some(status) => println!("{status}"),
            None => println!("No broker is running."),
        },
        Some(Command::Stop) => println!("{}", if broker::stop().await? { "Stopped." } else { "No broker is running." }),
        Some(Command::Broker) => broker::serve(config.settings()?, stop).await?,
    }
    Ok(0)
}
