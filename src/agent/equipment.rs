//! What the developer's tools have set up in a browser and must find again. The broker has its own record for undoing it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;
use tokio::task::JoinHandle;
use tokio_util::sync::DropGuard;

use crate::bidi::{ContextId, Held};
use crate::error::Result;

#[derive(Default)]
pub struct Equipment {
    /// The parameters that put each permission back.
    pub permissions: Vec<Value>,
    /// The name of each temporary extension, by its id.
    pub extensions: BTreeMap<String, String>,
    /// By their numbers.
    pub preloads: BTreeMap<u32, Held>,
    pub last_preload: u32,
    /// The tab that is being profiled.
    pub profiled: Option<ContextId>,
    /// Dropping the guard ends the recording, and the task then gives its file.
    pub screencast: Option<(DropGuard, JoinHandle<Result<PathBuf>>)>,
}
