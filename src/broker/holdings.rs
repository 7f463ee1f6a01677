//! A record on disk of what the broker holds, from which the next one clears up if this one is killed.

use std::io::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use url::Url;

use super::webdriver;
use crate::launch::Remains;
use crate::os;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Holding {
    Throwaway(Remains),
    /// A WebDriver server's session, by its address.
    Borrowed(Url),
    /// The one session of a personal Firefox.
    Session {
        endpoint: Url,
        pid: u32,
        profile: Option<PathBuf>,
    },
}

/// The folder of records. Only the holder of the life lock touches it.
#[derive(Clone)]
pub struct Holdings(pub PathBuf);

/// One holding's file.
pub struct Record(PathBuf);

impl Record {
    /// Says that the holding has been given back.
    pub fn erase(&self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

impl Holdings {
    pub fn record(&self, holding: &Holding) -> Record {
        let path = self.0.join(format!("{:x}.json", fastrand::u64(..)));
        let text = serde_json::to_vec(holding).unwrap_or_default();
        if !os::private_file(&path).is_ok_and(|mut file| file.write_all(&text).is_ok()) {
            tracing::warn!("could not write {}", path.display());
        }
        Record(path)
    }

    pub fn read(&self) -> Vec<(Record, Holding)> {
        let files = std::fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path());
        files
            .filter_map(|path| Some((Record(path.clone()), serde_json::from_slice(&std::fs::read(path).ok()?).ok()?)))
            .collect()
    }

    /// Clears what a killed broker left on this machine, and returns the job of giving back what it had borrowed from
    /// servers, which may be slow to answer. Both block.
    pub fn sweep(&self) -> impl FnOnce() + Send + use<> {
        let mut borrowed = Vec::new();
        for (record, holding) in self.read() {
            match holding {
                Holding::Borrowed(session) => borrowed.push((record, session)),
                // The record tells the next agent why this Firefox is busy.
                Holding::Session { pid, .. } if os::command_line(pid).is_some() => {}
                Holding::Session { .. } => record.erase(),
                Holding::Throwaway(remains) => {
                    remains.clear();
                    record.erase();
                }
            }
        }
        move || {
            for (record, session) in borrowed {
                webdriver::give_back(&session);
                record.erase();
            }
        }
    }
}
