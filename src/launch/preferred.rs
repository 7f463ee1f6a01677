//! The profile that the person wants agents to use: what to offer them, and how their answer is saved.

use std::path::Path;

use toml_edit::Item;

use crate::config::{self, Settings, TABLE};
use crate::discovery::{self, Profile, Wanted};
use crate::error::Result;

/// The settings that [`save`] writes.
pub const KEYS: [&str; 2] = ["browser", "profile"];

/// The profiles that can be launched: the person's, then ours in each installed browser.
pub fn offers(wanted: &Wanted, settings: &Settings) -> Vec<Profile> {
    let mut offers = wanted.profiles(settings);
    offers.retain(|profile| !profile.ours && profile.executable(wanted).is_ok());
    match wanted {
        Wanted::Any => offers.extend(discovery::installed().map(|program| Profile::ours_in(&program))),
        _ => offers.extend(wanted.program().iter().map(Profile::ours_in)),
    }
    offers
}

/// A line for each offer, and a last one for a throwaway.
pub fn menu(offers: &[Profile]) -> Vec<String> {
    let line = |profile: &Profile| {
        let kind = match profile {
            Profile { ours: true, .. } => "for agents alone; keeps its logins",
            Profile { default: true, .. } => "your default profile, with its logins",
            _ => "your profile, with its logins",
        };
        format!("{} {:?}: {kind}", profile.browser().name, profile.spelling(offers))
    };
    offers.iter().map(line).chain(["A throwaway: no logins, and nothing is kept".into()]).collect()
}

/// Saves the choice of a profile, or of a throwaway. A new file lists every other setting in comments.
pub fn save(file: &Path, choice: Option<&Profile>, wanted: &Wanted, settings: &Settings) -> Result<()> {
    let browser = match wanted {
        Wanted::Program(program) => Some(program.executable.to_string_lossy().into_owned()),
        _ => choice.and_then(|profile| profile.brand).or(wanted.brand()).map(|brand| brand.id.to_owned()),
    };
    let profile = choice.map(|profile| profile.spelling(&wanted.profiles(settings))).unwrap_or_default();
    config::edit(file, |document| {
        if document.to_string().is_empty() {
            document.set_trailing(other_settings());
        }
        for (name, value) in KEYS.into_iter().zip([browser, Some(profile)]) {
            if let Some(value) = value {
                let key = config::key_in(document, name);
                replace(&mut document[&key], value.into());
            }
        }
        Ok(())
    })
}

/// Sets an item, keeping the comment after it.
pub fn replace(item: &mut Item, mut value: toml_edit::Value) {
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = Item::Value(value);
}

fn other_settings() -> String {
    let others = TABLE.iter().filter(|setting| !KEYS.contains(&setting.name) && setting.name != "allowlist");
    let entries = others.map(|setting| {
        let value = setting.default.parse::<toml_edit::Value>().unwrap_or_else(|_| setting.default.into());
        format!("\n#{}\n# {} = {value}\n", setting.meaning, setting.name)
    });
    let heading = "\n# An empty profile means a throwaway. `bidi-browser-mcp allow` edits the allowlist.\n\
                   # The other settings follow. BIDI_SOME_NAME in the environment beats some_name here.\n";
    [heading.to_owned()].into_iter().chain(entries).collect()
}
