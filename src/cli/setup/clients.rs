//! The MCP clients that `setup` knows: where each keeps its servers, and our entry among them.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::servers::{Fields, Servers};
use crate::config::machine;
use crate::error::{Error, Result};

const NAME: &str = "bidi-browser-mcp";
/// The words that can stand before a program, as in `cmd /c npx` or `pnpm dlx`.
const LAUNCHERS: &[&str] =
    &["env", "cmd", "c", "node", "nodejs", "npx", "npm", "exec", "pnpx", "pnpm", "yarn", "dlx", "bunx", "bun", "x"];

/// Codex hides all but a few variables from its servers, unless they are listed.
const DESKTOP_VARIABLES: [&str; 7] = [
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "DBUS_SESSION_BUS_ADDRESS",
    "XDG_RUNTIME_DIR",
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Client {
    #[value(alias = "claude")]
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    #[value(alias = "vs-code", alias = "code")]
    Vscode,
    Codex,
    #[value(alias = "gemini-cli")]
    Gemini,
}

/// What a client's file held before we first wrote to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Before {
    NoFile,
    NoTable,
    NoEntry,
    /// The fields of the entry that we replaced.
    Entry(Fields),
}

/// An entry that starts this package.
pub struct Registration {
    pub name: String,
    /// A file that it names and that is gone.
    pub missing: Option<String>,
}

impl Client {
    pub fn all() -> impl Iterator<Item = Self> {
        <Self as clap::ValueEnum>::value_variants().iter().copied()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::ClaudeDesktop => "Claude Desktop",
            Self::Cursor => "Cursor",
            Self::Vscode => "VS Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
        }
    }

    pub fn file(self) -> PathBuf {
        let (home, applications) = (machine::home(), machine::applications_config_dir());
        let moved = |variable| machine::variable(variable).map(PathBuf::from);
        match self {
            Self::ClaudeCode => moved("CLAUDE_CONFIG_DIR").unwrap_or(home).join(".claude.json"),
            Self::ClaudeDesktop => applications.join("Claude/claude_desktop_config.json"),
            Self::Cursor => home.join(".cursor/mcp.json"),
            Self::Vscode => applications.join("Code/User/mcp.json"),
            Self::Codex => moved("CODEX_HOME").unwrap_or(home.join(".codex")).join("config.toml"),
            Self::Gemini => home.join(".gemini/settings.json"),
        }
    }

    fn key(self) -> &'static str {
        match self {
            Self::Vscode => "servers",
            Self::Codex => "mcp_servers",
            _ => "mcpServers",
        }
    }

    /// Its settings are there, or its command is.
    pub fn is_installed(self) -> bool {
        let file = self.file();
        let (folder, command) = match self {
            Self::ClaudeCode => (file.with_extension(""), "claude"),
            Self::ClaudeDesktop => (file.with_file_name(""), "claude-desktop"),
            Self::Cursor => (file.with_file_name(""), "cursor"),
            Self::Vscode => (file.with_file_name(""), "code"),
            Self::Codex => (file.with_file_name(""), "codex"),
            Self::Gemini => (file.with_file_name(""), "gemini"),
        };
        file.exists() || folder.is_dir() || which::which(command).is_ok()
    }

    pub fn registration(self) -> Result<Option<Registration>> {
        let entries = Servers::read(&self.file(), self.key())?.entries().unwrap_or_default();
        Ok(our_entry(&entries).map(|(name, entry)| {
            let gone = |word: &&str| Path::new(word).is_absolute() && !Path::new(word).exists();
            Registration { name: name.clone(), missing: words(entry).find(gone).map(str::to_owned) }
        }))
    }

    /// Points our entry at this installation, and keeps the person's other fields in it. `None` if it did already.
    pub fn register(self) -> Result<Option<Before>> {
        let file = self.file();
        let mut servers = Servers::read(&file, self.key())?;
        let entries = servers.entries();
        let existing = entries.as_ref().and_then(our_entry);
        let mut fields = invocation()?;
        let before = match (existing, &entries) {
            (Some((_, entry)), _) => {
                let old: Fields = fields.keys().map(|field| (field.clone(), entry[field].clone())).collect();
                if old == fields {
                    return Ok(None);
                }
                Before::Entry(old)
            }
            (None, Some(_)) => Before::NoEntry,
            (None, None) if file.exists() => Before::NoTable,
            (None, None) => Before::NoFile,
        };
        if existing.is_none() {
            fields.extend(self.extra_fields());
        }
        servers.set(existing.map_or(NAME, |(name, _)| name), &fields);
        servers.save()?;
        Ok(Some(before))
    }

    fn extra_fields(self) -> impl Iterator<Item = (String, Value)> {
        let own = match self {
            Self::ClaudeCode | Self::Vscode => Some(("type", json!("stdio"))),
            Self::Codex if cfg!(target_os = "linux") => Some(("env_vars", json!(DESKTOP_VARIABLES))),
            _ => None,
        };
        let config =
            machine::variable("BIDI_CONFIG").map(|_| ("env", json!({ "BIDI_CONFIG": machine::config_file() })));
        own.into_iter().chain(config).map(|(field, value)| (field.into(), value))
    }

    /// Puts back what was there before, and tells whether our entry was still there.
    pub fn unregister(self, before: &Before) -> Result<bool> {
        let file = self.file();
        let mut servers = Servers::read(&file, self.key())?;
        let entries = servers.entries().unwrap_or_default();
        let Some((name, _)) = our_entry(&entries) else { return Ok(false) };
        match before {
            Before::Entry(fields) => servers.set(name, fields),
            Before::NoFile | Before::NoTable if entries.len() == 1 => servers.remove(None),
            _ => servers.remove(Some(name)),
        }
        match before {
            Before::NoFile if servers.is_blank() => {
                std::fs::remove_file(&file).map_err(|cause| Error::file("remove", &file, cause))?;
            }
            _ => servers.save()?,
        }
        Ok(true)
    }
}

/// An entry's command and arguments.
fn words(entry: &Value) -> impl Iterator<Item = &str> {
    [&entry["command"]].into_iter().chain(entry["args"].as_array().into_iter().flatten()).filter_map(Value::as_str)
}

/// The entry with our name, or else one that starts this package under another.
fn our_entry(entries: &Fields) -> Option<(&String, &Value)> {
    entries.get_key_value(NAME).or_else(|| entries.iter().find(|(_, entry)| starts_us(entry)))
}

/// Whether this package is the program that an entry runs, and not an argument of another.
fn starts_us(entry: &Value) -> bool {
    fn stem(word: &str) -> &str {
        let file = word.rsplit(['/', '\\']).next().unwrap_or(word);
        [".js", ".cmd", ".exe"].iter().find_map(|extension| file.strip_suffix(extension)).unwrap_or(file)
    }
    let leads_on = |word: &&str| {
        let launcher = stem(word).trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
        word.starts_with('-') || word.contains('=') || LAUNCHERS.contains(&launcher)
    };
    let [program] = words(entry).skip_while(leads_on).collect::<Vec<_>>()[..] else { return false };
    let is_file = program.ends_with(".js") || (Path::new(program).is_absolute() && !Path::new(program).is_dir());
    program.split('@').next() == Some(NAME) || (stem(program) == NAME && is_file)
}

/// How a client starts this package, by absolute paths: a desktop client's `PATH` may lack Node, or have an old one.
fn invocation() -> Result<Fields> {
    let program = machine::PROGRAM.get().ok_or_else(|| Error::internal("the bin's path is unknown"))?;
    let (node, bin) = (program.node.to_string_lossy(), program.bin.to_string_lossy());
    let fetch = ["npx", "-y", "bidi-browser-mcp@latest"];
    // The caches of npx and pnpm dlx are emptied from time to time.
    let (command, args) = if !program.bin.iter().any(|part| part == "_npx" || part == "dlx") {
        (&*node, json!([bin]))
    } else if cfg!(windows) {
        ("cmd", json!([&["/c"], &fetch[..]].concat()))
    } else {
        let folder = program.node.parent().unwrap_or(Path::new("/")).display();
        let path =
            format!("PATH={folder}:{}", machine::variable("PATH").map_or_else(String::new, |path| lasting(&path)));
        ("/usr/bin/env", json!([&[&*path], &fetch[..]].concat()))
    };
    Ok([("command".into(), command.into()), ("args".into(), args)].into_iter().collect())
}

/// A search path without the folders that npx adds for one run.
fn lasting(path: &str) -> String {
    path.split(':').filter(|folder| !folder.contains("node_modules")).collect::<Vec<_>>().join(":")
}
