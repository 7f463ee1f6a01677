//! Settings, from the caller's overrides, the environment and the config file, in that order of rank.
//! The only reader of the environment.

mod file;
pub mod machine;
mod settings;
mod site;
mod value;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

pub use file::{edit, key_in, toml_text};
pub use settings::{Isolation, Mode, OutputFormat, OutputMode, Settings, TABLE, Toolset};
pub use site::Site;
use value::Raw;
pub use value::split;

use crate::error::{Code, Error, Result};

/// A value as one source gave it, with the name under which its author knows it.
#[derive(Clone)]
struct Given {
    label: String,
    raw: Raw,
}

type Layer = BTreeMap<&'static str, Given>;

/// The live settings of one agent.
pub struct Config {
    fixed: [Layer; 2],
    path: PathBuf,
    latest: Mutex<Option<(String, Arc<Settings>)>>,
}

impl Config {
    /// Reads every source and fails on the first bad setting. `overrides` has camelCase keys.
    pub fn load(overrides: serde_json::Map<String, serde_json::Value>) -> Result<Self> {
        let mut caller = Layer::new();
        let mut path = machine::config_file();
        for (key, value) in overrides {
            match value {
                serde_json::Value::String(file) if key == "config" => path = file.into(),
                value => drop(caller.insert(known(&key)?, Given { raw: Raw::from_json(&value), label: key })),
            }
        }
        let config = Self { fixed: [caller, environment()], path, latest: Mutex::default() };
        config.settings()?;
        Ok(config)
    }

    /// Where the config file is, or would be.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether a file was named, in place of the usual one, that is not there.
    pub fn is_missing(&self) -> bool {
        self.path != machine::usual_config_file() && !self.path.exists()
    }

    /// The settings as they stand now. A file that cannot be read is an error, never the defaults.
    pub fn settings(&self) -> Result<Arc<Settings>> {
        let text = file::read(&self.path)?;
        let mut latest = self.latest.lock();
        if let Some((_, settings)) = latest.as_ref().filter(|(known, _)| *known == text) {
            return Ok(settings.clone());
        }
        let [caller, environment] = &self.fixed;
        let settings = Arc::new(Settings::read(&[caller, environment, &file::parse(&self.path, &text)?])?);
        *latest = Some((text, settings.clone()));
        Ok(settings)
    }
}

fn environment() -> Layer {
    let given = TABLE.iter().filter_map(|setting| {
        let label = format!("BIDI_{}", setting.name.to_uppercase());
        Some((setting.name, Given { raw: Raw::Text(machine::variable(&label)?), label }))
    });
    given.collect()
}

/// The settings that are sound when each is read by itself. Never for an agent, as a lost line may be a rule.
pub fn salvage() -> Result<Settings> {
    let path = machine::config_file();
    let text = file::read(&path).unwrap_or_default();
    let lines = text.lines().filter_map(|line| file::parse(&path, line).ok()).flatten();
    let [environment, file] = [environment(), lines.collect()].map(|mut layer| {
        layer.retain(|&name, given| Settings::read(&[&Layer::from([(name, given.clone())])]).is_ok());
        layer
    });
    Settings::read(&[&environment, &file])
}

/// The setting that `key` names, in any of its spellings: `read_only`, `readOnly`, `read-only`, `BIDI_READ_ONLY`.
fn known(key: &str) -> Result<&'static str> {
    let letters = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let wanted = letters(key.strip_prefix("BIDI_").unwrap_or(key));
    let names: Vec<_> = TABLE.iter().map(|setting| setting.name).collect();
    names.iter().copied().find(|name| letters(name) == wanted).ok_or_else(|| {
        let fix = match similar::get_close_matches(key, &names, 1, 0.6).first() {
            Some(close) => format!("Did you mean {close}?"),
            None => format!("The settings are {}.", names.join(", ")),
        };
        Code::InvalidConfig.because(format!("There is no setting {key:?}.")).fix(fix)
    })
}

/// A setting's default, as text.
pub fn default_of(name: &str) -> &'static str {
    TABLE.iter().find(|setting| setting.name == name).map_or("", |setting| setting.default)
}

impl Given {
    fn invalid(&self, expected: &str) -> Error {
        Code::InvalidConfig.because(format!("{} is not valid.", self.label)).fix(format!("Set it to {expected}."))
    }
}
