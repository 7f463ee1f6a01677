//! This user's running browsers, and what their command lines say.

use std::path::{Path, PathBuf};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::{Brand, Family};

const DRIVERS: [&str; 3] = ["chromedriver", "geckodriver", "msedgedriver"];
/// A few launcher scripts may stand between a driver and its browser.
const MAX_ANCESTORS: usize = 4;

/// A browser's main process.
pub(super) struct Running {
    pub pid: u32,
    pub brand: &'static Brand,
    /// The profile or user data folder that it was given.
    pub folder: Option<PathBuf>,
    pub port: Option<u16>,
    /// The folder of the Chromium profile that it was started with.
    pub directory: Option<PathBuf>,
}

impl Running {
    pub fn with_id(pid: u32) -> Option<Self> {
        inspect(System::new(), vec![Pid::from_u32(pid)]).pop()
    }
}

/// Whether a WebDriver server runs this browser, which makes it some other client's.
pub(super) fn is_driven(pid: u32) -> bool {
    let (mut system, mut pid) = (System::new(), Some(Pid::from_u32(pid)));
    let names = std::iter::from_fn(|| {
        let details = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid?]), false, details);
        let process = system.process(pid?)?;
        pid = process.parent();
        Some(process.name().to_string_lossy().to_lowercase())
    });
    names.skip(1).take(MAX_ANCESTORS).any(|name| DRIVERS.iter().any(|driver| name.contains(driver)))
}

/// Only names are read of all processes, so that the scan stays cheap on a busy machine.
pub(super) fn running() -> Vec<Running> {
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().without_tasks());
    let browsers = system.processes().values().filter(|process| brand_of(process).is_some());
    let pids = browsers.map(Process::pid).collect();
    inspect(system, pids)
}

/// The browser that has `folder` open, given the process id that its lock names.
pub(super) fn holder(folder: &Path, family: Family, named: Option<u32>) -> Option<u32> {
    let real = folder.canonicalize().ok();
    let fits =
        |browser: &Running| browser.brand.family == family && (browser.folder.is_none() || browser.folder == real);
    let by_id = named.and_then(Running::with_id).filter(fits);
    // A Flatpak's lock has the id from inside its sandbox, and Windows's locks have none.
    let by_folder = || {
        let brand = Brand::named_in(&folder.to_string_lossy());
        let mut found = running().into_iter().filter(fits);
        let mut next = || found.find(|browser| browser.folder.is_some() || Some(browser.brand) == brand);
        next().filter(|_| next().is_none())
    };
    by_id
        .or_else(|| (cfg!(windows) || folder.iter().any(|part| part == ".var")).then(by_folder)?)
        .map(|found| found.pid)
}

fn brand_of(process: &Process) -> Option<&'static Brand> {
    Brand::named_in(&process.name().to_string_lossy())
}

fn inspect(mut system: System, mut pids: Vec<Pid>) -> Vec<Running> {
    let own = Pid::from_u32(std::process::id());
    pids.push(own);
    pids.sort();
    pids.dedup();
    let details = ProcessRefreshKind::nothing().without_tasks().with_user(UpdateKind::Always);
    let details = details.with_cmd(UpdateKind::Always).with_cwd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), true, details);
    let user = system.process(own).and_then(Process::user_id);
    let processes = pids.iter().filter_map(|&pid| system.process(pid));
    processes.filter(|process| process.user_id() == user).filter_map(describe).collect()
}

fn describe(process: &Process) -> Option<Running> {
    let brand = brand_of(process)?;
    // Chromium on Linux rewrites its arguments into one line, so all are read that way.
    let line = process.cmd().iter().map(|argument| argument.to_string_lossy()).collect::<Vec<_>>().join(" ");
    if line.is_empty() || ["type", "contentproc"].iter().any(|child| after_flag(&line, child).is_some()) {
        return None;
    }
    let flag = if brand.family == Family::Firefox { "profile" } else { "user-data-dir" };
    let folder = after_flag(&line, flag).and_then(|rest| leading_folder(rest, process.cwd().unwrap_or(Path::new(""))));
    let port = after_flag(&line, "remote-debugging-port").and_then(|rest| rest.split(' ').next()?.parse().ok());
    let directory = after_flag(&line, "profile-directory").and_then(|rest| leading_folder(rest, folder.as_ref()?));
    Some(Running { pid: process.pid().as_u32(), brand, folder, port, directory })
}

/// What follows `-name` or `--name`, and the space or `=` after it.
fn after_flag<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let mut flags = line.match_indices(" -").map(|(at, _)| line[at..].trim_start_matches([' ', '-']));
    flags.find_map(|flag| flag.strip_prefix(name)?.strip_prefix([' ', '=']))
}

/// The longest run of words at the start of `text` that is a folder.
fn leading_folder(text: &str, base: &Path) -> Option<PathBuf> {
    let ends = [text.len()].into_iter().chain(text.rmatch_indices(' ').map(|(at, _)| at));
    ends.filter(|&end| end > 0).map(|end| base.join(&text[..end])).find(|path| path.is_dir())?.canonicalize().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_with_spaces_is_read_out_of_a_joined_command_line() {
        let base = tempfile::tempdir().unwrap();
        let wanted = base.path().canonicalize().unwrap().join("my - profile");
        for folder in [&wanted, &base.path().join("my")] {
            std::fs::create_dir(folder).unwrap();
        }
        for line in
            ["x --profile-directory=my -profile my - profile about:blank", "x --profile=my - profile --headless"]
        {
            assert_eq!(leading_folder(after_flag(line, "profile").unwrap(), base.path()).unwrap(), wanted, "{line}");
        }
    }
}
