//! Has a person's browser quit so that its next start can restore every tab.
//!
//! Nothing outside it can ask Firefox to quit cleanly on Linux: a signal ends it on the spot (153, 157; Mozilla bug
//! 2086801). So the signal waits until the file from which Firefox recovers its tabs is sure to be current.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tokio::time::{sleep, timeout};

use super::prefs;
use crate::discovery::Family;
use crate::error::{Code, Result};
use crate::os;

const DEFAULT_INTERVAL: Duration = Duration::from_secs(15);
/// Some people have Firefox save only every half hour, which nobody would wait for.
const LONGEST_INTERVAL: Duration = Duration::from_secs(30);
/// Firefox never saves sooner than this after a change.
const SAVE_DELAY: Duration = Duration::from_secs(2);
/// It then waits for an idle moment, and writes.
const MARGIN: Duration = Duration::from_secs(2);
/// Nothing announces that another program has written a file, or has ended.
const CHECK: Duration = Duration::from_millis(25);
/// The browser may be asking the person about unsaved work.
const PATIENCE: Duration = Duration::from_secs(60);

/// Whether quitting this family takes up to half a minute here.
pub fn is_slow(family: Family) -> bool {
    cfg!(unix) && family == Family::Firefox
}

/// Whether [`quit`] could keep this profile's tabs.
pub fn is_possible(family: Family, profile: &Path) -> bool {
    !is_slow(family) || SaveWatch::begin(profile).is_some()
}

/// Ends the browser `pid`, which runs on `profile`, and waits until it has gone. One whose tabs are not on disk is
/// left running. The person may quit it sooner themselves.
pub async fn quit(pid: u32, family: Family, profile: &Path) -> Result<()> {
    let refusal = |cause: String| {
        Code::NotPermitted.because(format!("The browser was left open: {cause}.")).fix("Quit it by hand.")
    };
    let runs = || os::command_line(pid).is_some();
    if is_slow(family) {
        let watch = SaveWatch::begin(profile).ok_or_else(|| refusal("it saves its tabs too seldom".into()))?;
        while watch.outcome() != Some(true) {
            if !runs() {
                return Ok(());
            } else if watch.outcome() == Some(false) {
                return Err(refusal("it has not saved its tabs".into()));
            }
            sleep(CHECK).await;
        }
    }
    // On SIGTERM Chromium (156) drops the tabs of its last seconds.
    let signal = if family == Family::Chromium { os::interrupt } else { os::quit };
    signal(pid).map_err(|cause| refusal(cause.to_string()))?;
    let gone = async {
        while runs() {
            sleep(CHECK).await;
        }
    };
    timeout(PATIENCE, gone).await.map_err(|_| {
        Code::Timeout
            .because("The browser was asked to quit, but still runs.")
            .fix("Answer any question that it shows.")
    })?;
    // Otherwise Firefox counts a crash, and after a second one offers a list of the tabs in place of the tabs.
    let saved = br#"{"sessionstore-final-state-write-complete":true}"#;
    if is_slow(family) { os::write_atomically(&profile.join("sessionCheckpoints.json"), saved) } else { Ok(()) }
}

/// Watches for the tabs of one moment to reach the disk.
struct SaveWatch {
    file: PathBuf,
    interval: Duration,
    /// Tabs report their changes once an interval, so by this time all are in.
    gathered: SystemTime,
}

impl SaveWatch {
    /// `None` if the wait would be too long.
    fn begin(profile: &Path) -> Option<Self> {
        let interval =
            prefs::saved(profile, "browser.sessionstore.interval").map_or(DEFAULT_INTERVAL, Duration::from_millis);
        let file = profile.join("sessionstore-backups/recovery.jsonlz4");
        (interval <= LONGEST_INTERVAL).then(|| Self { file, interval, gathered: SystemTime::now() + interval })
    }

    /// Whether the tabs are on disk; `None` while it is too early to tell.
    fn outcome(&self) -> Option<bool> {
        self.judge(self.file.metadata().and_then(|file| file.modified()).ok(), SystemTime::now())
    }

    /// Saves are an interval apart, and there is none while nothing changes.
    fn judge(&self, saved: Option<SystemTime>, now: SystemTime) -> Option<bool> {
        match saved {
            Some(saved) if saved > self.gathered + MARGIN => Some(true),
            Some(saved) => (now > (saved + self.interval).max(self.gathered + SAVE_DELAY) + MARGIN).then_some(true),
            None => (now > self.gathered + self.interval + SAVE_DELAY + 2 * MARGIN).then_some(false),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_that_can_hold_the_last_change_counts() {
        let at = |seconds| SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
        let watch = SaveWatch { file: PathBuf::new(), interval: DEFAULT_INTERVAL, gathered: at(115) };
        for (saved, now, outcome) in [
            (Some(50), 116, None),
            (Some(50), 120, Some(true)),
            (Some(110), 120, None),
            (Some(110), 128, Some(true)),
            (Some(118), 118, Some(true)),
            (None, 130, None),
            (None, 137, Some(false)),
        ] {
            assert_eq!(watch.judge(saved.map(at), at(now)), outcome, "saved at {saved:?}, asked at {now}");
        }
    }
}
