//! What the environment says of this machine and its user: folders, the display, and how we were started.

use std::path::PathBuf;

use etcetera::BaseStrategy;
use once_cell::sync::OnceCell;

const NAME: &str = "bidi-browser-mcp";

/// A variable's trimmed value. Empty counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub fn home() -> PathBuf {
    etcetera::home_dir().unwrap_or_else(|_| std::env::temp_dir())
}

/// A path as a person types it, made absolute: `~` is their home.
pub fn path(text: &str) -> PathBuf {
    let path = PathBuf::from(text);
    let path = path.strip_prefix("~").map(|rest| home().join(rest)).unwrap_or(path.clone());
    std::path::absolute(&path).unwrap_or(path)
}

/// Our folder under one of the user's: XDG's on Linux and macOS, AppData's on Windows.
fn ours(pick: impl Fn(&dyn BaseStrategy) -> PathBuf) -> PathBuf {
    etcetera::choose_base_strategy().map_or_else(|_| home(), |folders| pick(&folders)).join(NAME)
}

pub fn config_file() -> PathBuf {
    variable("BIDI_CONFIG").map_or_else(usual_config_file, |file| path(&file))
}

pub(super) fn usual_config_file() -> PathBuf {
    ours(|user| user.config_dir()).join("config.toml")
}

/// Holds the audit log and the broker's log.
pub fn state_dir() -> PathBuf {
    ours(|user| user.state_dir().unwrap_or_else(|| user.cache_dir()))
}

pub fn cache_dir() -> PathBuf {
    ours(|user| user.cache_dir())
}

/// Holds the `bidi` profiles.
pub fn data_dir() -> PathBuf {
    ours(|user| user.data_dir())
}

/// Where desktop programs keep their settings: `~/.config`, `Application Support` or the roaming `AppData`.
pub fn applications_config_dir() -> PathBuf {
    let pick = |user: &dyn BaseStrategy| if cfg!(target_os = "macos") { user.data_dir() } else { user.config_dir() };
    etcetera::base_strategy::choose_native_strategy().map_or_else(|_| home(), |folders| pick(&folders))
}

/// Holds the broker's socket and lock. MCP clients often strip `XDG_RUNTIME_DIR` from a server's environment, and its
/// agents must still meet the same broker, so the variable's usual value stands in for it.
pub fn runtime_dir() -> PathBuf {
    let folder = variable("XDG_RUNTIME_DIR").map(PathBuf::from);
    #[cfg(target_os = "linux")]
    let folder = folder.or_else(|| {
        Some(PathBuf::from(format!("/run/user/{}", rustix::process::getuid().as_raw()))).filter(|it| it.is_dir())
    });
    folder.map_or_else(state_dir, |folder| folder.join(NAME))
}

/// Whether a window that we open can be seen.
pub fn has_display() -> bool {
    !cfg!(target_os = "linux") || variable("DISPLAY").or_else(|| variable("WAYLAND_DISPLAY")).is_some()
}

/// How to run this package's bin again. `current_exe` would name Node alone.
#[derive(Clone, Debug)]
pub struct Program {
    pub node: PathBuf,
    pub bin: PathBuf,
}

/// Set by the loader, before anything else is called.
pub static PROGRAM: OnceCell<Program> = OnceCell::new();
