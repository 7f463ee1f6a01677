//! Saved output. Its folder is made when the first file is, so a bad one never stops the server.

use std::io::Write;
use std::path::PathBuf;

use crate::config::Settings;
use crate::error::{Error, Result};
use crate::os;

/// Writes a new file for the owner alone, named `<kind>-<random>.<extension>`.
pub fn save(settings: &Settings, kind: &str, extension: &str, bytes: &[u8]) -> Result<PathBuf> {
    let folder = settings.output_dir();
    os::private_dir(&folder)?;
    let write = || {
        let mut file = tempfile::Builder::new()
            .prefix(&format!("{kind}-"))
            .suffix(&format!(".{extension}"))
            .tempfile_in(&folder)?;
        file.write_all(bytes)?;
        std::io::Result::Ok(file.keep()?.1)
    };
    write().map_err(|cause| Error::file("write in", &folder, cause))
}
