//! Starts a person's profile with debugging on. The browser is theirs: it outlives us, is asked to quit only with
//! their consent, and is never killed.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;
use url::Url;

use super::{prefs, quit};
use crate::config::{Settings, machine};
use crate::discovery::{self, Family, Lock, Profile, Wanted};
use crate::error::{Code, Error, Result};
use crate::os;

/// How long a browser may take to start.
const PATIENCE: Duration = Duration::from_secs(60);

/// Chrome and Edge ignore the debugging flag in their standard user data folder, from version 136.
const IGNORE_THE_FLAG: [&str; 2] = ["chrome", "edge"];
const INSPECT: &str =
    "In that browser, open chrome://inspect/#remote-debugging and switch it on; or use the profile \"bidi\".";

/// What it takes to debug a profile.
pub enum Plan {
    Attach(Url),
    Start(Launch),
    /// It is open without debugging. Ask [`Launch::question`] first.
    Reopen(Launch),
}

pub struct Launch {
    profile: Profile,
    executable: PathBuf,
    headless: bool,
    /// The browser that has to quit first.
    open: Option<u32>,
    settings: Arc<Settings>,
}

/// Launches go one at a time, so that an agent never mistakes another's for a browser without debugging.
async fn turn() -> Result<File> {
    let path = machine::state_dir().join("launch.lock");
    tokio::task::spawn_blocking(move || os::lock(&path)).await.map_err(Error::internal)?
}

/// Looks at a profile, and changes nothing in it.
pub async fn plan(profile: &Profile, wanted: &Wanted, headless: bool, settings: &Arc<Settings>) -> Result<Plan> {
    let _turn = turn().await?;
    if let Some(running) = discovery::serving(profile, settings).await? {
        return profile.require_alone().map(|()| Plan::Attach(running.endpoint));
    }
    if !profile.ours && profile.brand.is_some_and(|brand| IGNORE_THE_FLAG.contains(&brand.id)) {
        let message = format!("The profile {profile} cannot be started with debugging: its browser ignores the flag.");
        return Err(Code::DiscoveryFailed.because(message).fix(INSPECT));
    }
    let (executable, settings) = (profile.executable(wanted)?, settings.clone());
    let launch = Launch { profile: profile.clone(), executable, headless, open: None, settings };
    let Lock::Held(pid) = profile.lock() else { return Ok(Plan::Start(launch)) };
    // It comes back as it is now. A client that hides the display from us must not cost the person their window.
    let line = pid.and_then(os::command_line).ok_or_else(|| launch.not_reopened())?;
    let headless =
        line.contains(" -headless") || line.contains(" --headless") || launch.settings.headless == Some(true);
    if !quit::is_possible(profile.family, &profile.folder) || !headless && !machine::has_display() {
        return Err(launch.not_reopened());
    }
    Ok(Plan::Reopen(Launch { headless, open: pid, ..launch }))
}

impl Launch {
    pub fn question(&self) -> String {
        format!(
            "The profile {} is open without debugging. Quit and reopen it? Its tabs come back; private windows and \
             unsent forms may not.{}",
            self.profile,
            if quit::is_slow(self.profile.family) {
                " Saving them takes half a minute, unless you quit it yourself."
            } else {
                ""
            }
        )
    }

    pub fn not_reopened(&self) -> Error {
        Code::DiscoveryFailed
            .because(format!("The profile {} is open without debugging.", self.profile))
            .fix("Quit that browser, then try again or run `npx bidi-browser-mcp launch` with the profile's name.")
    }

    /// Carries on even if the caller gives up, so that a browser that has quit always comes back.
    pub async fn run(self) -> Result<Url> {
        tokio::spawn(self.start()).await.map_err(Error::internal)?
    }

    async fn start(self) -> Result<Url> {
        let Profile { family, folder, .. } = &self.profile;
        let _turn = turn().await?;
        if let Some(running) = discovery::serving(&self.profile, &self.settings).await? {
            return self.profile.require_alone().map(|()| running.endpoint);
        }
        os::private_dir(folder)?;
        if *family == Family::Firefox {
            prefs::protect(&self.profile)?;
        }
        self.vacate().await?;
        let mut command = super::command(&self.executable, *family, folder, self.headless);
        match family {
            Family::Firefox => prefs::before_start(folder, self.open.is_some())?,
            Family::Chromium => {
                command.args(self.profile.directory.iter().map(|directory| format!("--profile-directory={directory}")));
                command.args(self.profile.ours.then_some("--no-first-run"));
                command.args(self.open.map(|_| "--restore-last-session"));
            }
        }
        let mut child = super::spawn(&mut command, *family, folder)?;
        let endpoint = timeout(PATIENCE, super::endpoint(&mut child, *family, folder)).await;
        // Unreaped, it would linger in the process table, where its lock would take it for a running browser.
        std::thread::spawn(move || child.wait());
        endpoint.map_err(|_| {
            let fix = if *family == Family::Chromium { INSPECT } else { "Answer any question that it shows." };
            Code::SessionFailed.because(format!("The profile {} opened no debugging port.", self.profile)).fix(fix)
        })?
    }

    /// Has the browser quit that the person agreed to, and no other.
    async fn vacate(&self) -> Result<()> {
        let Lock::Held(holder) = self.profile.lock() else { return Ok(()) };
        let pid = self.open.filter(|_| holder == self.open).ok_or_else(|| self.not_reopened())?;
        quit::quit(pid, self.profile.family, &self.profile.folder).await
    }
}
