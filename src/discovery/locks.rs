//! Whether a browser has a profile open, as its own lock tells. Looking takes no lock.

use std::path::Path;

use super::Family;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lock {
    /// With the browser's process id, where it can be told.
    Held(Option<u32>),
    Free,
    /// The folder has no lock that could tell.
    Unknown,
}

impl Lock {
    pub fn is_held(self) -> bool {
        matches!(self, Self::Held(_))
    }

    /// The kernel's lock on a file.
    #[cfg(unix)]
    pub(super) fn on(file: &Path) -> Self {
        use rustix::process::{FlockType, fcntl_getlk};
        match std::fs::File::open(file).ok().and_then(|file| fcntl_getlk(file, &FlockType::WriteLock.into()).ok()) {
            Some(Some(lock)) => Self::Held(lock.pid.map(|pid| pid.as_raw_pid().unsigned_abs())),
            Some(None) => Self::Free,
            None => Self::Unknown,
        }
    }

    /// Windows tells of one only to who tries to take it.
    #[cfg(windows)]
    pub(super) fn on(_: &Path) -> Self {
        Self::Unknown
    }

    #[cfg(unix)]
    pub(super) fn of(folder: &Path, family: Family) -> Self {
        match family {
            // The `lock` link beside it outlives a kill. The kernel's lock does not.
            Family::Firefox => Self::on(&folder.join(".parentlock")),
            // A link to `<host>-<pid>`. It outlives a kill, after which any process may have that id.
            Family::Chromium => {
                let Ok(link) = folder.join("SingletonLock").read_link() else { return Self::Unknown };
                let pid = link.to_string_lossy().rsplit('-').next().and_then(|pid| pid.parse().ok());
                let holder = super::processes::holder(folder, family, pid);
                holder.map_or(Self::Free, |pid| Self::Held(Some(pid)))
            }
        }
    }

    #[cfg(windows)]
    pub(super) fn of(folder: &Path, family: Family) -> Self {
        const SHARING_VIOLATION: i32 = 32;
        let name = if family == Family::Firefox { "parent.lock" } else { "lockfile" };
        match std::fs::OpenOptions::new().write(true).open(folder.join(name)) {
            Ok(_) => Self::Free,
            Err(cause) if cause.raw_os_error() == Some(SHARING_VIOLATION) => {
                Self::Held(super::processes::holder(folder, family, None))
            }
            Err(_) => Self::Unknown,
        }
    }
}
