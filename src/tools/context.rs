//! `context`: Firefox's containers and Chromium's browser contexts, each with cookies and storage of its own.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tabs::{self, Tabs};
use super::{Access, Call, NoArguments, Tool};
use crate::agent::{Connection, Container};
use crate::bidi::{ContextInfo, UserContextId};
use crate::config::Toolset;
use crate::error::{Code, Result};
use crate::policy::Question;
use crate::text::{self, Render, Text};

pub fn tool() -> Tool {
    Tool::new("context", "Containers", Toolset::Core, "Containers (separate logins); use one with tabs.new.")
        .action("list", Access::Read, list)
        .action("new", Access::Write, new)
        .action("remove", Access::Write, remove)
        .action("tabs-in", Access::Read, tabs_in)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ContainerInfo {
    user_context: UserContextId,
    /// Null where it has none, or where it cannot be told for certain.
    name: Option<String>,
    tab_count: usize,
}

#[derive(Serialize, JsonSchema)]
struct Containers {
    containers: Vec<ContainerInfo>,
}

impl Render for Containers {
    fn render(&self, text: &mut Text) {
        for ContainerInfo { user_context, name, tab_count } in &self.containers {
            // Add-ons name containers after pages.
            let name = name.as_ref().filter(|&name| *name != user_context.0);
            let name = name.map(|name| format!(" {:?}", text::line(name, 100))).unwrap_or_default();
            text.quote(format!("{}{name}, tabs: {tab_count}", user_context.0));
        }
    }
}

async fn list(call: Call, _: NoArguments) -> Result<Containers> {
    let connection = call.browser().await?;
    let (containers, tabs) = tokio::try_join!(connection.containers(&call.settings), connection.tree())?;
    let info = |Container { id, name, is_default, .. }| ContainerInfo {
        name: if is_default { Some("default".into()) } else { name },
        tab_count: tabs.iter().filter(|tab| tab.user_context == id).count(),
        user_context: id,
    };
    Ok(Containers { containers: containers.into_iter().map(info).collect() })
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Created {
    user_context: UserContextId,
}

impl Render for Created {
    fn render(&self, text: &mut Text) {
        text.say(format!("created {}", self.user_context.0));
    }
}

async fn new(call: Call, _: NoArguments) -> Result<Created> {
    Ok(Created { user_context: call.browser().await?.create_container(&call.settings).await? })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Which {
    /// Id or name
    user_context: String,
}

async fn members(connection: &Connection, container: &Container) -> Result<Vec<ContextInfo>> {
    Ok(connection.tree().await?.into_iter().filter(|tab| tab.user_context == container.id).collect())
}

async fn tabs_in(call: Call, Which { user_context }: Which) -> Result<Tabs> {
    let connection = call.browser().await?;
    let members = members(&connection, &connection.container(&user_context, &call.settings).await?).await?;
    Ok(Tabs { tabs: tabs::describe(&connection, &call.policy(&connection), members).await })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Remove {
    /// Id or name
    user_context: String,
    #[serde(default)]
    confirm: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Removed {
    removed: UserContextId,
    closed_tabs: usize,
}

impl Render for Removed {
    fn render(&self, text: &mut Text) {
        text.say(format!("removed {}, tabs closed: {}", self.removed.0, self.closed_tabs));
    }
}

async fn remove(call: Call, Remove { user_context, confirm }: Remove) -> Result<Removed> {
    let connection = call.browser().await?;
    let container = connection.container(&user_context, &call.settings).await?;
    if container.is_default {
        return Err(Code::InvalidArgument.because("The default container cannot be removed.").fix("Name another."));
    }
    if !confirm {
        let error = Code::InvalidArgument.because("Removing a container closes its tabs and deletes its logins.");
        return Err(error.fix("Pass confirm: true if that is wanted."));
    }
    let tabs = members(&connection, &container).await?;
    let all_own = container.is_own && tabs.iter().all(|tab| connection.is_own(&tab.context));
    if connection.browser.personal && !all_own {
        consent(&call, &container, &tabs).await?;
    }
    // A tab that another agent works in is not ours to close.
    futures_util::future::try_join_all(tabs.iter().map(|tab| connection.lease(&tab.context))).await?;
    connection.remove_container(&container.id).await?;
    tabs.iter().for_each(|tab| connection.closed(&tab.context));
    Ok(Removed { removed: container.id, closed_tabs: tabs.len() })
}

async fn consent(call: &Call, container: &Container, tabs: &[ContextInfo]) -> Result<()> {
    let name = text::line(container.name.as_ref().unwrap_or(&container.id.0), 60);
    let text = format!(
        "An agent wants to remove the container {name:?}. This closes its tabs ({}) and deletes its cookies and logins.",
        tabs.len()
    );
    let question = Question { text, options: vec!["Keep it".into(), "Remove it".into()], default: 0 };
    let message = match call.person.choose(question).await? {
        Some(1) => return Ok(()),
        Some(_) => "The user chose to keep that container.",
        None => "That container or a tab in it is the user's, and they could not be asked.",
    };
    Err(Code::NotPermitted.because(message).fix("Leave it; they can remove it in the browser."))
}
