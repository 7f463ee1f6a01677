//! Saved output. Its folder is made when the first file is, so a bad one never stops the server.

use std::fs::{self, DirEntry};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::config::Settings;
use crate::error::{Error, Result};
use crate::os;

/// The kind of a file that holds all of a reply that was cut short.
pub const RESULT: &str = "result";
/// The kinds that the default folder keeps only for a time.
const TRANSIENT: [&str; 2] = [RESULT, "screenshot"];
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Writes a new file for the owner alone, named `<kind>-<random>.<extension>`.
pub fn save(settings: &Settings, kind: &str, extension: &str, bytes: &[u8]) -> Result<PathBuf> {
    let mut folder = settings.output_dir();
    // A page names its downloads, so only a folder that they cannot reach tells our files from them.
    let recent = folder.join("recent");
    if settings.temp_dir.is_none() && TRANSIENT.contains(&kind) && !recent.is_symlink() && !recent.is_file() {
        prune(&recent);
        folder = recent;
    }
    os::private_dir(&folder)?;
    let write = || {
        let mut file = tempfile::Builder::new()
            .prefix(&format!("{kind}-"))
            .suffix(&format!(".{extension}"))
            .tempfile_in(&folder)?;
        file.write_all(bytes)?;
        io::Result::Ok(file.keep()?.1)
    };
    write().map_err(|cause| Error::file("write in", &folder, cause))
}

/// Deletes the transient files that have had their time. One that resists is tried again at the next save.
fn prune(folder: &Path) {
    let expired = |entry: &DirEntry| {
        let transient = TRANSIENT.contains(&entry.file_name().to_str()?.split_once('-')?.0);
        Some(transient && entry.metadata().ok()?.modified().ok()?.elapsed().ok()? > KEPT_FOR)
    };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten().filter(|entry| expired(entry) == Some(true)) {
        let _ = fs::remove_file(entry.path());
    }
}
