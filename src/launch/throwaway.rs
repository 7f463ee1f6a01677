//! A browser on a temporary profile. Both go together, and nothing else here can kill a browser.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use url::Url;

use super::quiet::{CHROMIUM_FLAGS, FIREFOX_FLAGS, FIREFOX_VARIABLES, THROWAWAY_PREFS};
use super::{AUTOMATION_PREFS, FIRST_RUN_PREFS};
use crate::discovery::{Family, THROWAWAY_MARK, confined_dir};
use crate::error::{Error, Result};
use crate::os;

/// Chromium binds a socket 45 bytes below its temporary folder, and a socket's path holds 104.
const LONGEST_TEMP_DIR: usize = 58;

/// How to start a throwaway browser.
pub struct Recipe<'a> {
    pub executable: &'a Path,
    pub family: Family,
    pub headless: bool,
    /// Its first tab will be used. Otherwise it starts with no window, where it can.
    pub first_tab: bool,
    /// Where a Firefox too old for `browser.setDownloadBehavior` saves downloads.
    pub downloads: &'a Path,
    /// The variables that name the display to use.
    pub display: &'a [(String, String)],
}

/// A running throwaway browser. Dropping it kills the browser and removes the profile, and blocks meanwhile.
pub struct Throwaway {
    child: Child,
    family: Family,
    remains: Remains,
}

/// What a throwaway browser leaves if its owner is killed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Remains {
    pub pid: u32,
    pub profile: PathBuf,
}

impl Throwaway {
    pub fn spawn(recipe: &Recipe) -> Result<Self> {
        let &Recipe { executable, family, headless, .. } = recipe;
        let parent = confined_dir(executable).unwrap_or_else(std::env::temp_dir);
        os::private_dir(&parent)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("bidi-profile-").tempdir_in(&parent);
        let folder = folder.map_err(|cause| Error::file("create a profile in", &parent, cause))?;
        let profile = folder.path();
        let write =
            |name, text| fs::write(profile.join(name), text).map_err(|cause| Error::file("fill", profile, cause));
        write(THROWAWAY_MARK, String::new())?;

        let mut command = super::command(executable, family, profile, headless);
        match family {
            Family::Firefox => {
                write("user.js", user_js(recipe.downloads))?;
                command.args(FIREFOX_FLAGS).envs(FIREFOX_VARIABLES.iter().copied()).arg("about:blank")
            }
            Family::Chromium => {
                command.args(CHROMIUM_FLAGS).arg(if recipe.first_tab { "about:blank" } else { "--no-startup-window" })
            }
        };
        // What a killed browser leaves in its temporary folder then goes with the profile.
        if profile.as_os_str().len() <= LONGEST_TEMP_DIR {
            command.env("TMPDIR", profile);
        }
        let child = super::spawn(command.envs(recipe.display.iter().cloned()), family, profile)?;
        Ok(Self { remains: Remains { pid: child.id(), profile: folder.keep() }, child, family })
    }

    pub async fn endpoint(&mut self) -> Result<Url> {
        super::endpoint(&mut self.child, self.family, &self.remains.profile).await
    }

    pub fn remains(&self) -> &Remains {
        &self.remains
    }
}

impl Drop for Throwaway {
    fn drop(&mut self) {
        let _ = os::kill_tree(self.child.id());
        let _ = self.child.wait();
        self.remains.remove_profile();
    }
}

impl Remains {
    /// Kills the browser if it still runs, and removes its profile. Blocks.
    pub fn clear(&self) {
        // The number may have gone to another process since.
        if os::command_line(self.pid).is_some_and(|line| line.contains(&*self.profile.to_string_lossy())) {
            let _ = os::kill_tree(self.pid);
        }
        self.remove_profile();
    }

    fn remove_profile(&self) {
        // Killed processes may write, or on Windows hold files, for a moment longer.
        for _ in 0..100 {
            if fs::remove_dir_all(&self.profile).is_ok() || !self.profile.exists() {
                return;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        tracing::warn!("could not remove {}", self.profile.display());
    }
}

fn user_js(downloads: &Path) -> String {
    let folder = serde_json::Value::from(downloads.to_string_lossy()).to_string();
    let downloads = [("browser.download.folderList", "2"), ("browser.download.dir", &folder)];
    let prefs = [AUTOMATION_PREFS, FIRST_RUN_PREFS, THROWAWAY_PREFS, &downloads].concat();
    prefs.iter().map(|(name, value)| format!("user_pref(\"{name}\", {value});\n")).collect()
}
