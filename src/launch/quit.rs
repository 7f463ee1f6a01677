//! Has a person's browser quit so that its next start can restore every tab.

use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::discovery::Family;
use crate::os;

/// Firefox saves a changed session 2 s after the change, but no sooner than 15 s after the last save. Each has a
/// second added for the save itself.
const SAVE_DELAY: Duration = Duration::from_secs(3);
const SAVE_INTERVAL: Duration = Duration::from_secs(16);
const SAVE_CHECK: Duration = Duration::from_millis(50);

/// Asks the browser `pid`, which runs on `profile`, to quit. It does not wait for that, but may take 16 s to ask.
pub async fn quit(pid: u32, family: Family, profile: &Path) -> io::Result<()> {
    // Firefox (153, 157) dies on SIGTERM without saving, and comes back with the session that it last saved.
    if cfg!(unix) && family == Family::Firefox {
        session_saved(profile).await;
    }
    os::quit(pid)
}

/// Waits for Firefox's next save, or until it is plain that nothing is waiting to be saved.
async fn session_saved(profile: &Path) {
    let file = profile.join("sessionstore-backups").join("recovery.jsonlz4");
    let saved = || file.metadata().and_then(|file| file.modified()).ok();
    let last = saved();
    let since = last.and_then(|time| SystemTime::now().duration_since(time).ok()).unwrap_or_default();
    let _ = tokio::time::timeout(SAVE_INTERVAL.saturating_sub(since).max(SAVE_DELAY), async {
        // The old file is moved aside before the new one takes its place.
        while saved().is_none_or(|time| Some(time) == last) {
            tokio::time::sleep(SAVE_CHECK).await;
        }
    })
    .await;
}
