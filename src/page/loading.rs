//! How far a document must have loaded, and what it then tells of its loading.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Wait {
    None,
    #[default]
    DomContentLoaded,
    Load,
}

#[derive(Default, Deserialize)]
pub struct Arrival {
    pub status: Option<u16>,
    pub pdf: bool,
    pub hidden: bool,
    /// It has a `meta` refresh with no delay.
    pub refreshing: bool,
    pub failed: Vec<FailedLoad>,
}

/// A failed request as a document's resource timing tells of it.
#[derive(Deserialize)]
pub struct FailedLoad {
    pub url: String,
    pub status: u16,
}
