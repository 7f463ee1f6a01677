//! Finds installed browsers, their profiles, and the debugging endpoints of those that run. It changes nothing, and
//! opens no WebSocket: Chromium may ask the person about each one.

mod brands;
mod candidates;
mod containers;
mod endpoint;
mod installed;
mod locks;
mod processes;
mod profiles;
pub mod zen;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use brands::{BRANDS, Brand};
pub use candidates::{Candidate, at_address, candidates, first_running, pinned, serving};
pub use containers::{Identities, identities};
pub use endpoint::{check_endpoint, is_loopback, port_file, read_port_file, require_loopback};
pub use installed::{Installed, Wanted, confined_dir, installed};
pub use locks::Lock;
pub use profiles::{OURS, Profile, on_host, profiles};

/// A profile folder that holds a file of this name is one of our throwaways, and is passed over.
pub const THROWAWAY_MARK: &str = "bidi-throwaway";

/// Which protocol a browser speaks: Firefox's family BiDi, Chromium's CDP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Firefox,
    Chromium,
}
