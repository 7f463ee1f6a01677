//! File inputs.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::bidi::ContextId;
use crate::bridge::script::values::Node;
use crate::bridge::{Bridge, Failure, Result};
use crate::cdp::Field;

#[derive(Deserialize)]
pub struct Set {
    context: ContextId,
    element: Node,
    files: Vec<String>,
}

pub async fn set(bridge: &Bridge, Set { context, element, files }: Set) -> Result<Value> {
    const UNABLE: &str = "unable to set file input";
    if files.is_empty() {
        return Err(Failure::unsupported("Chromium ignores an empty list of files"));
    }
    let session = bridge.session(&context).await?;
    let node = bridge.lock().backend_node(&context, &element)?;
    let described = bridge.call(&session, "DOM.describeNode", json!({ "backendNodeId": node })).await;
    let described = described.map_err(|failure| failure.meaning("no such node"))?;
    let has = |name: &str| described["node"]["attributes"].list().iter().step_by(2).any(|key| key == name);
    if has("disabled") {
        return Err(Failure::new(UNABLE, "The input is disabled"));
    }
    if files.len() > 1 && !has("multiple") {
        return Err(Failure::new(UNABLE, "The input takes only one file"));
    }
    let set = bridge.call(&session, "DOM.setFileInputFiles", json!({ "backendNodeId": node, "files": files })).await;
    set.map_err(|failure| failure.meaning(UNABLE))
}
