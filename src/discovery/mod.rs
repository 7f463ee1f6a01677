//! Finds installed browsers, their profiles, and the debugging endpoints of those that run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Which protocol a browser speaks: Firefox's family BiDi, Chromium's CDP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Firefox,
    Chromium,
}
