//! Starts browsers with their debugging port open, on a port that the system picks.

pub mod personal;
pub mod preferred;
pub mod prefs;
mod quiet;
mod quit;
mod throwaway;

use std::ffi::OsString;
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

use url::Url;

pub use quiet::{AUTOMATION_PREFS, FIRST_RUN_PREFS};
pub use quit::quit;
pub use throwaway::{Recipe, Remains, Throwaway};

use crate::discovery::{Family, port_file, read_port_file};
use crate::error::{Code, Result};
use crate::os;

/// Neither browser tells of its port but through a file, and a launch takes a hundred times this.
const PORT_CHECK: Duration = Duration::from_millis(5);

/// The command that runs a browser on `profile` (for Chromium, its user data folder), detached from us.
pub fn command(executable: &Path, family: Family, profile: &Path, headless: bool) -> Command {
    let mut command = Command::new(executable);
    match family {
        Family::Firefox => {
            command.arg("--profile").arg(profile).args(["--remote-debugging-port", "0"]);
            command.args(headless.then_some("--headless"));
        }
        Family::Chromium => {
            let mut folder = OsString::from("--user-data-dir=");
            folder.push(profile);
            command.arg(folder).arg("--remote-debugging-port=0").args(headless.then_some("--headless=new"));
            // Chromium refuses to start as root with its sandbox on.
            command.args(os::is_root().then_some("--no-sandbox"));
        }
    }
    os::detach(&mut command);
    command
}

/// Runs a [`command`]. Dropping the child leaves the browser running.
pub fn spawn(command: &mut Command, family: Family, profile: &Path) -> Result<Child> {
    // A killed browser leaves its port file behind.
    let _ = std::fs::remove_file(port_file(profile, family));
    command.spawn().map_err(|cause| {
        Code::MissingDependency
            .because(format!("Could not run {}: {cause}.", command.get_program().display()))
            .fix("Install the browser, or set BIDI_BROWSER to one that is installed.")
    })
}

/// Waits for the address of a browser from [`spawn`]. The caller sets the deadline.
pub async fn endpoint(child: &mut Child, family: Family, profile: &Path) -> Result<Url> {
    loop {
        if let Some(endpoint) = read_port_file(profile, family) {
            return Ok(endpoint);
        }
        // A launcher that has handed over to the real browser exits with success.
        if let Some(status) = child.try_wait().ok().flatten().filter(|status| !status.success()) {
            return Err(Code::SessionFailed
                .because(format!("The browser ended as it started ({status})."))
                .fix("Check that it starts by hand. Without a display it needs BIDI_HEADLESS=true."));
        }
        tokio::time::sleep(PORT_CHECK).await;
    }
}
