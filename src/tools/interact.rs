//! `interact`: operating a page.

use once_cell::sync::Lazy;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::arguments::{self, Arguments};
use super::{Access, Call, Tool};
use crate::config::Toolset;
use crate::error::{Code, Error, Result};
use crate::page::Tab;
use crate::page::act::{self, Effect, Step};

const MAX_STEPS: usize = 100;
static STEPS: Lazy<Tool> = Lazy::new(|| steps().step("wait", Access::Read, Step::Wait));

pub fn tool() -> Tool {
    steps().on_tab("batch", Access::Write, batch).telling_later_changes()
}

/// The actions that are one step each.
fn steps() -> Tool {
    Tool::new(
        "interact",
        "Operate a page",
        Toolset::Core,
        "Act on a target: uid, selector, text, or x,y. Verifies, waits, and returns what changed, so no snapshot is \
         needed. fill sets any field, also a select or combobox; type appends keys; press takes Enter or Control+a. \
         Use one batch for a whole form. Later changes head the next reply, as earlier: lines.",
    )
    .step("click", Access::Write, Step::Click)
    .step("hover", Access::Write, Step::Hover)
    .step("fill", Access::Write, Step::Fill)
    .step("type", Access::Write, Step::Type)
    .step("clear", Access::Write, Step::Clear)
    .step("press", Access::Write, Step::Press)
    .step("select", Access::Write, Step::Select)
    .step("check", Access::Write, Step::Check)
    .step("upload", Access::Write, Step::Upload)
    .step("scroll", Access::Read, Step::Scroll)
    .step("drag", Access::Write, Step::Drag)
}

impl Tool {
    /// Adds an action that is a single step.
    pub(super) fn step<P>(self, name: &'static str, access: Access, step: fn(P) -> Step) -> Self
    where
        P: serde::de::DeserializeOwned + JsonSchema + Send + 'static,
    {
        self.on_tab(name, access, move |call, tab, arguments| async move {
            let step = ready(&call, &tab, step(arguments)).await?;
            act::perform(tab, &[step]).await
        })
        .telling_later_changes()
    }
}

#[derive(Deserialize, JsonSchema)]
struct Batch {
    /// [{action, ...}]: any of these actions, or page's wait
    steps: Vec<Arguments>,
}

/// Whether each of a batch's steps would only read if it were a call of its own.
pub(super) fn only_reads(steps: &Value) -> bool {
    let reads =
        |step: &Value| STEPS.actions.iter().any(|it| step["action"] == it.name && it.rules.access == Access::Read);
    steps.as_array().is_some_and(|steps| steps.iter().all(reads))
}

async fn batch(call: Call, tab: Tab, Batch { steps: given }: Batch) -> Result<Effect> {
    if given.len() > MAX_STEPS {
        return Err(Code::InvalidArgument
            .because(format!("A batch takes at most {MAX_STEPS} steps."))
            .fix("Split it."));
    }
    let mut steps = Vec::new();
    for (index, step) in given.iter().enumerate() {
        let step = async {
            let (action, mut arguments) = STEPS.select(step)?;
            if arguments.get("context").is_some_and(|context| *context != tab.id.to_string()) {
                return Err(Code::InvalidArgument
                    .because("A batch works in one tab.")
                    .fix("Give context beside steps."));
            }
            arguments.insert("action".into(), action.name.into());
            ready(&call, &tab, arguments::typed(&arguments)?).await
        };
        let placed =
            |error: Error| Error { message: format!("Step {}: {} No step ran.", index + 1, error.message), ..error };
        steps.push(step.await.map_err(placed)?);
    }
    act::perform(tab, &steps).await
}

/// A step whose arguments and files have been checked.
async fn ready(call: &Call, tab: &Tab, mut step: Step) -> Result<Step> {
    step.validate(tab)?;
    if let Step::Upload(upload) = &mut step {
        upload.paths = call.uploads(&upload.files).await?;
    }
    Ok(step)
}
