//! `launch`: starts a profile with debugging on, or reopens it after asking.

use std::sync::Arc;

use url::Url;

use super::terminal::{Terminal, progress};
use crate::config::{Mode, Settings};
use crate::discovery::{Family, OURS, Profile, Wanted};
use crate::error::{Code, Result};
use crate::launch::personal::{self, Plan};
use crate::launch::{preferred, prefs};

#[derive(clap::Args)]
pub struct Arguments {
    /// Its name in the browser, or `bidi` for one that is made on demand. Unset: the configured one
    profile: Option<String>,
    /// The browser whose profile is meant, such as zen or chromium
    #[arg(long, value_name = "NAME")]
    browser: Option<String>,
    /// Reopen a browser that is open without debugging, without asking
    #[arg(short, long)]
    yes: bool,
}

pub async fn run(settings: Arc<Settings>, arguments: Arguments) -> Result<i32> {
    let settings = &settings;
    if settings.mode == Mode::Attach {
        let error = Code::NotPermitted.because("BIDI_MODE=attach turns launching off.");
        return Err(error.fix("Run this command with BIDI_MODE=auto."));
    }
    let wanted = Wanted::by(settings)?.narrowed(arguments.browser.as_deref())?;
    let profile = match (&arguments.profile, &settings.profile_dir, &settings.profile) {
        (Some(name), ..) | (None, None, Some(name)) => Profile::find(name, &wanted, settings)?,
        (None, Some(folder), _) => Profile::at(folder)?,
        (None, None, None) => pick(&wanted, settings, arguments.yes)?,
    };
    let endpoint = start(&profile, &wanted, settings, arguments.yes).await?;
    println!("{profile} is ready for agents at {endpoint}");
    Ok(0)
}

/// With nobody to ask, the choice is the profile that holds nothing of the person's.
fn pick(wanted: &Wanted, settings: &Settings, yes: bool) -> Result<Profile> {
    let mut offers = preferred::offers(wanted, settings);
    match Terminal::open().filter(|_| !yes && offers.len() > 1) {
        Some(terminal) => {
            let choice = terminal.pick("Which profile?", &preferred::menu(&offers)[..offers.len()], 0)?;
            Ok(offers.swap_remove(choice))
        }
        None => Profile::find(OURS, wanted, settings),
    }
}

/// The endpoint of `profile`, once it has one.
pub async fn start(profile: &Profile, wanted: &Wanted, settings: &Arc<Settings>, yes: bool) -> Result<Url> {
    let endpoint = match personal::plan(profile, wanted, settings.is_headless(), settings).await? {
        Plan::Attach(endpoint) => endpoint,
        Plan::Start(launch) => progress(&format!("Starting {profile}"), launch.run()).await?,
        Plan::Reopen(launch) => {
            if !yes && !Terminal::open().map_or(Ok(false), |terminal| terminal.confirm(&launch.question(), false))? {
                return Err(launch
                    .not_reopened()
                    .fix("Quit it and run this again, or pass --yes to have it reopened."));
            }
            progress(&format!("Reopening {profile}"), launch.run()).await?
        }
    };
    if profile.family == Family::Firefox && prefs::is_harmed(&profile.folder) {
        eprintln!("{} {}", prefs::HARM_DONE, prefs::HARM_FIX);
    }
    Ok(endpoint)
}
