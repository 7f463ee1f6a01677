//! The one table of settings. The reference in the manual is generated from it.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tracing_subscriber::filter::Targets;
use url::{Host, Url};

use super::value::Value;
use super::{Layer, Site};
use crate::error::{Error, Result};

/// A row of the table, for people to read.
pub struct Setting {
    pub name: &'static str,
    /// Empty where there is none.
    pub default: &'static str,
    pub meaning: &'static str,
    pub typescript: fn() -> String,
}

/// Declares a setting's fixed choices.
macro_rules! choices {
    ($name:ident { $($variant:ident = $word:literal),+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum $name { $(#[serde(rename = $word)] $variant),+ }

        impl Value for $name {
            fn typescript() -> String {
                [$(concat!("'", $word, "'")),+].join(" | ")
            }

            fn parse(text: &str) -> Result<Self, String> {
                match text.to_lowercase().as_str() {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(format!("one of {}", [$($word),+].join(", "))),
                }
            }
        }
    };
}

choices!(Mode { Auto = "auto", Attach = "attach", Launch = "launch" });
choices!(Isolation { Container = "container", Process = "process" });
choices!(Toolset { Core = "core", Network = "network", Devtools = "devtools" });
choices!(OutputMode { Inline = "inline", Full = "full", File = "file" });
choices!(OutputFormat { Text = "text", Json = "json" });

/// Declares [`Settings`] and [`TABLE`]. A row without `= "default"` is an `Option` or a list.
macro_rules! settings {
    ($($(#[doc = $meaning:literal])+ $name:ident: $type:ty $(= $default:literal)?,)+) => {
        #[derive(Clone)]
        pub struct Settings { $($(#[doc = $meaning])+ pub $name: $type,)+ }

        pub const TABLE: &[Setting] = &[
            $(Setting {
                name: stringify!($name),
                default: concat!($($default)?),
                meaning: concat!($($meaning),+),
                typescript: <$type>::typescript,
            }),+
        ];

        impl Settings {
            fn ranked(layers: &[&Layer]) -> Result<Self> {
                Ok(Self { $($name: match given(layers, stringify!($name)).next() {
                    Some(value) => value?,
                    None => settings!(@default $($default)?),
                },)+ })
            }
        }
    };
    (@default) => { Default::default() };
    (@default $text:literal) => { Value::parse($text).map_err(Error::internal)? };
}

settings! {
    /// `attach` never launches a browser; `launch` never looks for a running one; `auto` attaches if it can.
    mode: Mode = "auto",
    /// `firefox`, `zen`, `librewolf`, `waterfox`, `floorp`, `chromium`, `chrome`, `brave`, `edge`, `vivaldi`, or the
    /// path of an executable. Unset: the Firefox family first.
    browser: Option<String>,
    /// A profile to launch, by its name in the browser. `bidi` is made on demand. Unset: a throwaway profile.
    profile: Option<String>,
    /// Launch without a window. Unset: when there is no display.
    headless: Option<bool>,
    /// The WebSocket address to attach to: Firefox's `/session` or Chromium's `/devtools/browser/…`.
    ws_url: Option<Url>,
    /// The host to attach to. Unset: `127.0.0.1`.
    host: Option<Host>,
    /// The debugging port to attach to. Unset: 9222 is tried last.
    port: Option<u16>,
    /// The profile folder of the running browser to attach to.
    profile_dir: Option<PathBuf>,
    /// Stands in for the system's roaming application data folder during discovery.
    app_data_root: Option<PathBuf>,
    /// Stands in for the system's local application data folder during discovery.
    local_app_data_root: Option<PathBuf>,
    /// Folders of profiles in which discovery looks.
    discovery_roots: Vec<PathBuf>,
    /// A Chromium user data folder in which discovery looks.
    chromium_data_dir: Option<PathBuf>,
    /// Get a browser from this Selenium Grid or WebDriver server.
    webdriver_url: Option<Url>,
    /// Allow endpoints that are not on loopback.
    allow_remote: bool = "false",
    /// How agents in throwaway browsers are kept apart: a `container` each, or a `process` each.
    isolation: Isolation = "container",
    /// The most throwaway browsers at a time.
    max_browsers: usize = "10",
    /// Milliseconds without a call after which a throwaway browser is closed and a personal one is released.
    browser_idle: Duration = "1800000",
    /// Milliseconds after the last agent has gone until the broker releases everything and exits.
    session_idle: Duration = "120000",
    /// Milliseconds that one call may take.
    timeout: Duration = "30000",
    /// What goes to stderr and the broker's log: a level, or `target=level` pairs.
    log: Targets = "warn",
    /// `core`, `network` or `devtools`. Each includes the one before.
    toolset: Toolset = "core",
    /// `inline` fits a result to the limit and says how to get the rest; `full` allows 1 MiB; `file` saves a long
    /// result and shows its start.
    output_mode: OutputMode = "inline",
    /// The limit of a result, in characters.
    max_inline_len: usize = "8000",
    /// `text` for models, or `json` for programs.
    output_format: OutputFormat = "text",
    /// Where screenshots, PDFs, HARs, profiles and downloads are saved. Unset: a private folder in the user's cache.
    temp_dir: Option<PathBuf>,
    /// The sites that an agent may use in a personal browser, with their subdomains. The lists of the environment and
    /// the file add up.
    allowlist: Vec<Site> = "localhost, 127.0.0.1, [::1]",
    /// Apply the allowlist to throwaway browsers too.
    allowlist_everywhere: bool = "false",
    /// Let an agent use every site in a personal browser.
    dangerously_allow_all_sites: bool = "false",
    /// Refuse all that changes a page or the browser.
    read_only: bool = "false",
    /// Ask the person for consent. Off: refuse, naming the command that allows it.
    prompts: bool = "true",
    /// Folders from which files may be uploaded. Unset: the client's roots, else the working directory; and `temp_dir`.
    upload_dirs: Vec<PathBuf>,
    /// The audit log. Unset: `audit.jsonl` in the state folder.
    audit_log: Option<PathBuf>,
    /// Allow `script`, preload scripts and the debugger. Unset: in throwaway browsers only.
    allow_script_eval: Option<bool>,
    /// Allow `storage`. Unset: in throwaway browsers only.
    allow_storage: Option<bool>,
    /// Allow mocking and blocking requests. Unset: in throwaway browsers only.
    allow_intercept: Option<bool>,
    /// Allow installing extensions from `extension_root`.
    allow_extension_install: bool = "false",
    /// The folder under which an extension must lie to be installed.
    extension_root: Option<PathBuf>,
    /// Allow `browser.close` on a personal browser.
    allow_browser_close: bool = "false",
}

/// Each layer's value for a setting, by rank.
fn given<T: Value>(layers: &[&Layer], name: &str) -> impl Iterator<Item = Result<T>> {
    let set = layers.iter().filter_map(move |layer| layer.get(name)).filter(|given| !given.raw.is_unset());
    set.map(|given| T::from_raw(&given.raw).map_err(|expected| given.invalid(&expected)))
}

impl Settings {
    pub(super) fn read(layers: &[&Layer]) -> Result<Self> {
        let mut settings = Self::ranked(layers)?;
        for more in given::<Vec<Site>>(layers, "allowlist").skip(1) {
            settings.allowlist.extend(more?);
        }
        Ok(settings)
    }

    /// Whether a browser that we launch has no window.
    pub fn is_headless(&self) -> bool {
        self.headless.unwrap_or_else(|| !super::machine::has_display())
    }

    /// The folder for saved output. It may not exist yet.
    pub fn output_dir(&self) -> PathBuf {
        self.temp_dir.clone().unwrap_or_else(|| super::machine::cache_dir().join("output"))
    }

    pub fn audit_file(&self) -> PathBuf {
        self.audit_log.clone().unwrap_or_else(|| super::machine::state_dir().join("audit.jsonl"))
    }
}
