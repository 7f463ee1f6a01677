//! `doctor`: what we can see of this machine, and each problem with its fix. Without `--fix` it changes nothing.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::setup::clients::Client;
use crate::config::{Config, Settings, machine};
use crate::discovery::{self, Candidate, Family, Profile, Wanted};
use crate::error::{Code, Error, Result};
use crate::launch::personal::{self, Plan};
use crate::launch::prefs;
use crate::{VERSION, bidi, broker, transport};

const STATUS_DEADLINE: Duration = Duration::from_secs(5);

#[derive(clap::Args, Clone, Copy)]
pub struct Arguments {
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Repair the preferences of closed profiles that the debugging flag has harmed, with a backup
    #[arg(long)]
    fix: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    version: &'static str,
    config_file: PathBuf,
    browsers: Vec<BrowserRow>,
    profiles: Vec<ProfileRow>,
    endpoints: Vec<EndpointRow>,
    broker: Option<broker::Status>,
    clients: Vec<ClientRow>,
    repairs: Vec<String>,
    problems: Vec<Error>,
}

#[derive(Serialize)]
struct BrowserRow {
    name: &'static str,
    executable: PathBuf,
}

#[derive(Serialize)]
struct ProfileRow {
    name: String,
    browser: &'static str,
    folder: PathBuf,
    state: &'static str,
    harmed: bool,
}

#[derive(Serialize)]
struct EndpointRow {
    #[serde(flatten)]
    candidate: Candidate,
    session: &'static str,
}

#[derive(Serialize)]
struct ClientRow {
    name: &'static str,
    file: PathBuf,
    /// The name of our entry.
    registered: Option<String>,
}

pub async fn run(config: Result<Config>, arguments: Arguments) -> Result<i32> {
    let mut report = Report { version: VERSION, config_file: machine::config_file(), ..Report::default() };
    let browsers = discovery::installed();
    report.browsers =
        browsers.map(|found| BrowserRow { name: found.brand.name, executable: found.executable }).collect();
    report.broker = report.check(broker::status().await).flatten();
    // With a broken file, the environment alone says where to look.
    let no_file = || Config::load([("config".into(), json!(""))].into_iter().collect()).ok();
    if let Some(config) = report.check(config).or_else(no_file) {
        let settings = config.settings()?;
        report.examine_choice(&settings).await;
        report.examine_profiles(&settings, arguments.fix).await;
        report.examine_endpoints(&settings).await;
    }
    report.examine_clients();
    if arguments.json {
        println!("{}", serde_json::to_string_pretty(&report).map_err(Error::internal)?);
    } else {
        print!("{report}");
    }
    Ok(i32::from(!report.problems.is_empty()))
}

impl Report {
    fn check<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|problem| self.problems.push(problem)).ok()
    }

    /// Whether the settings lead to a browser.
    async fn examine_choice(&mut self, settings: &Arc<Settings>) {
        if let Some(pinned) = discovery::pinned(settings).await {
            self.check(pinned);
        } else if let Some(server) = &settings.webdriver_url {
            self.check(discovery::check_endpoint(server, settings));
        } else if let Some(wanted) = self.check(Wanted::by(settings)) {
            let Some(name) = &settings.profile else { return drop(self.check(wanted.program())) };
            if let Some(profile) = self.check(Profile::find(name, &wanted, settings)) {
                let plan = personal::plan(&profile, &wanted, true, settings).await;
                if let Some(Plan::Reopen(launch)) = self.check(plan) {
                    self.problems.push(launch.not_reopened());
                }
            }
        }
    }

    async fn examine_profiles(&mut self, settings: &Settings, fix: bool) {
        for profile in discovery::profiles(settings) {
            let mut harmed = profile.family == Family::Firefox && prefs::is_harmed(&profile.folder);
            if harmed && !fix {
                let message = format!("Profile {profile}: {}", prefs::HARM_DONE);
                self.problems.push(Code::InvalidConfig.because(message).fix(prefs::HARM_FIX));
            } else if harmed && let Some(prefs::Repair { reset, backup }) = self.check(prefs::repair(&profile)) {
                self.repairs.push(format!("{profile}: reset {reset} preferences. Backup: {}", backup.display()));
                harmed = false;
            }
            let state = match self.check(discovery::serving(&profile, settings).await).flatten() {
                Some(_) => "open with debugging",
                None if profile.lock().is_held() => "open without debugging",
                None => "closed",
            };
            let browser = profile.browser().name;
            self.profiles.push(ProfileRow { name: profile.name, browser, folder: profile.folder, state, harmed });
        }
    }

    async fn examine_endpoints(&mut self, settings: &Settings) {
        for candidate in discovery::candidates(settings).await {
            let origin = candidate.endpoint.origin().ascii_serialization();
            let mut held = self.broker.iter().flat_map(|broker| &broker.browsers);
            let session = if held.any(|browser| browser.source.starts_with(&format!("{origin}/"))) {
                "held by our broker"
            } else if candidate.family == Family::Chromium {
                "shared"
            } else {
                let (session, problem) = firefox_session(&candidate).await;
                self.problems.extend(problem);
                session
            };
            self.endpoints.push(EndpointRow { candidate, session });
        }
    }

    fn examine_clients(&mut self) {
        for client in Client::all().filter(|client| client.is_installed()) {
            let registration = self.check(client.registration()).flatten();
            if let Some(gone) = registration.as_ref().and_then(|registration| registration.missing.as_ref()) {
                let problem =
                    Code::MissingDependency.because(format!("{} starts {gone}, which is gone.", client.name()));
                self.problems.push(problem.fix("Run `npx bidi-browser-mcp setup` again."));
            }
            let registered = registration.map(|registration| registration.name);
            self.clients.push(ClientRow { name: client.name(), file: client.file(), registered });
        }
    }
}

/// The state of Firefox's one session. Asking does not take it.
async fn firefox_session(Candidate { endpoint, browser, .. }: &Candidate) -> (&'static str, Option<Error>) {
    #[derive(Deserialize)]
    struct Status {
        ready: bool,
    }
    let ask = async {
        let client = bidi::Client::new(transport::dial(endpoint, false).await.ok()?, ());
        client.send::<Status>("session.status", json!({})).await.ok()
    };
    let place = format!("{browser} at {}", endpoint.origin().ascii_serialization());
    match tokio::time::timeout(STATUS_DEADLINE, ask).await.ok().flatten() {
        Some(Status { ready: true }) => ("free", None),
        Some(Status { ready: false }) => {
            let problem = Code::SessionBusy.because(format!("Another program holds the one session of {place}."));
            ("held by another program", Some(problem.fix("End that program. If it has crashed, restart the browser.")))
        }
        None => {
            let problem = Code::ConnectionFailed.because(format!("{place} does not answer."));
            ("unknown", Some(problem.fix("Check the address, or restart the browser.")))
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let absent = if self.config_file.exists() { "" } else { " (none yet)" };
        writeln!(out, "bidi-browser-mcp {}\nSettings: {}{absent}", self.version, self.config_file.display())?;
        let path = |path: &PathBuf| path.display().to_string();
        section(out, "Browsers", self.browsers.iter().map(|row| [row.name.into(), path(&row.executable)]))?;
        let profiles = self.profiles.iter().map(|row| {
            let state = format!("{}{}", row.state, if row.harmed { ", harmed" } else { "" });
            [row.browser.into(), row.name.clone(), state, path(&row.folder)]
        });
        section(out, "Profiles", profiles)?;
        let endpoints = self.endpoints.iter().map(|EndpointRow { candidate, session }| {
            let profile = candidate.profile.clone().unwrap_or_default();
            [candidate.browser.into(), profile, candidate.endpoint.to_string(), format!("session {session}")]
        });
        section(out, "Debugging endpoints", endpoints)?;
        let broker = self.broker.as_ref().map(ToString::to_string).unwrap_or_default();
        section(out, "Broker", broker.lines().map(|line| [line.into()]))?;
        let clients = self.clients.iter().map(|row| {
            let state = if row.registered.is_some() { "registered" } else { "not registered: run setup" };
            [row.name.into(), state.into(), path(&row.file)]
        });
        section(out, "MCP clients", clients)?;
        if !self.repairs.is_empty() {
            section(out, "Repaired", self.repairs.iter().map(|repair| [repair.clone()]))?;
        }
        let problem = |problem: &Error| {
            [[format!("- {}", problem.message)], [format!("  Fix: {}", problem.fix.as_deref().unwrap_or_default())]]
        };
        section(out, "Problems", self.problems.iter().flat_map(problem))
    }
}

/// A heading, and its rows in columns.
fn section<const N: usize>(
    out: &mut impl fmt::Write,
    title: &str,
    rows: impl Iterator<Item = [String; N]>,
) -> fmt::Result {
    let rows: Vec<_> = rows.collect();
    writeln!(out, "\n{title}{}", if rows.is_empty() { ": none" } else { "" })?;
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default();
    let widths: [usize; N] = std::array::from_fn(width);
    rows.iter().try_for_each(|row| {
        let line: String = row.iter().zip(widths).map(|(cell, width)| format!("  {cell:width$}")).collect();
        writeln!(out, "{}", line.trim_end())
    })
}
