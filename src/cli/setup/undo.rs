//! What `setup` has changed, kept so that `--undo` takes back exactly that, and leaves the person's later edits.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::clients::{Before, Client};
use crate::config::{self, Config, Site, machine};
use crate::discovery::{self, Family};
use crate::error::{Error, Result};
use crate::launch::{preferred, prefs};
use crate::{os, policy};

/// Each part tells how things stood before the first run that touched them.
#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    pub clients: BTreeMap<Client, Before>,
    pub config: Option<ConfigBefore>,
    pub profiles: BTreeSet<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct ConfigBefore {
    file: PathBuf,
    /// `None` where there was no file.
    text: Option<String>,
    /// The sites that `setup` has added since.
    pub sites: BTreeSet<String>,
}

impl ConfigBefore {
    pub fn of(file: &Path) -> Self {
        Self { file: file.to_owned(), text: os::read_text(file).ok(), sites: BTreeSet::new() }
    }

    fn restore(&self) -> Result<()> {
        let original: toml_edit::DocumentMut = self.text.as_deref().unwrap_or_default().parse().unwrap_or_default();
        let added: Vec<_> = self.sites.iter().filter_map(|site| Site::parse(site)).collect();
        let left = policy::allow(&self.file, &[], &added)?;
        let is_default = left.iter().map(Site::to_string).eq(config::split(config::default_of("allowlist")));
        let is_empty = config::edit(&self.file, |document| {
            for name in preferred::KEYS.into_iter().chain(is_default.then_some("allowlist")) {
                let key = config::key_in(document, name);
                match original.get(&config::key_in(&original, name)).and_then(|item| item.as_value()) {
                    Some(_) if name == "allowlist" => {}
                    Some(value) => preferred::replace(&mut document[&key], value.clone()),
                    None => drop(document.remove(&key)),
                }
            }
            Ok(document.is_empty())
        })?;
        if is_empty && self.text.is_none() {
            std::fs::remove_file(&self.file).map_err(|cause| Error::file("remove", &self.file, cause))?;
        }
        Ok(())
    }
}

fn record_file() -> PathBuf {
    machine::state_dir().join("setup.json")
}

impl Record {
    pub fn load() -> Self {
        os::read_text(&record_file()).ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }

    pub fn save(&self) -> Result<()> {
        os::write_atomically(&record_file(), &serde_json::to_vec_pretty(self).map_err(Error::internal)?)
    }
}

/// What cannot be taken back is reported, and stays on record for another try.
pub fn run(config: &Config) -> Result<i32> {
    let mut record = Record::load();
    let (mut changes, mut failures) = (0, 0);
    let mut stays = |outcome: Result<bool>, done: String| {
        match &outcome {
            Ok(true) => println!("{done}"),
            Ok(false) => {}
            Err(error) => eprintln!("{error}"),
        }
        changes += i32::from(outcome.as_ref().is_ok_and(|&changed| changed));
        failures += i32::from(outcome.is_err());
        outcome.is_err()
    };
    record.clients.retain(|client, before| {
        stays(client.unregister(before), format!("Took our entry back from {}.", client.name()))
    });
    // A launch writes the block too.
    let known =
        discovery::profiles(&*config.settings()?).into_iter().filter(|profile| profile.family == Family::Firefox);
    record.profiles.extend(known.map(|profile| profile.folder));
    record.profiles.retain(|folder| {
        stays(prefs::unprotect(folder), format!("Took our block out of {}.", folder.join("user.js").display()))
    });
    record.config = record.config.filter(|before| {
        stays(before.restore().map(|()| true), format!("Took our settings back from {}.", before.file.display()))
    });
    record.save()?;
    if changes + failures == 0 {
        println!("There is nothing to take back.");
    }
    Ok(failures.min(1))
}
