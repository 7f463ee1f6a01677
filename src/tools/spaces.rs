//! `spaces`: Zen's spaces and their tabs. BiDi knows nothing of them, so they come from the session file.

use std::collections::HashMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Access, Call, NoArguments, Tool};
use crate::agent::Connection;
use crate::config::Toolset;
use crate::discovery::zen::{Page, SavedTab, Session, Space};
use crate::error::{Code, Error, Result};
use crate::events::TabId;
use crate::launch::prefs;
use crate::text::{self, Render, Text};

pub fn tool() -> Tool {
    Tool::new("spaces", "Zen spaces", Toolset::Core, "Zen browser's spaces and their tabs.")
        .action("list", Access::Read, list)
        .action("tabs", Access::Read, tabs)
}

/// The session file, and the uuid of the space that is in front.
async fn read(call: &Call) -> Result<(Arc<Connection>, Session, Option<String>)> {
    let connection = call.browser().await?;
    let unsupported = || {
        Code::Unsupported
            .because("This browser has no spaces. They need a personal profile of Zen 1.18 or later, on this machine.")
            .fix("Use tabs.list.")
    };
    let folder = connection.profile_folder(&call.settings).ok_or_else(unsupported)?;
    let active = prefs::saved(&folder, "zen.workspaces.active");
    let session = tokio::task::spawn_blocking(move || Session::read(&folder)).await.map_err(Error::internal)??;
    Ok((connection, session.ok_or_else(unsupported)?, active))
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SpaceInfo {
    uuid: String,
    name: String,
    active: bool,
    tab_count: usize,
}

impl SpaceInfo {
    fn of(space: &Space, session: &Session, active: Option<&String>) -> Self {
        Self {
            uuid: text::line(&space.uuid, 40),
            name: text::line(space.name.as_deref().unwrap_or_default(), 100),
            active: Some(&space.uuid) == active,
            tab_count: session.tabs().filter(|(tab, _)| tab.is_in(space)).count(),
        }
    }
}

impl Render for SpaceInfo {
    fn render(&self, text: &mut Text) {
        let active = if self.active { " (active)" } else { "" };
        text.quote(format!("{} {:?}{active}, tabs: {}", self.uuid, self.name, self.tab_count));
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Spaces {
    spaces: Vec<SpaceInfo>,
    /// How long ago Zen saved this.
    age_seconds: u64,
}

impl Render for Spaces {
    fn render(&self, text: &mut Text) {
        text.say(format!("{} spaces, as Zen saved them {} s ago", self.spaces.len(), self.age_seconds));
        self.spaces.iter().for_each(|space| space.render(text));
    }
}

async fn list(call: Call, _: NoArguments) -> Result<Spaces> {
    let (_, session, active) = read(&call).await?;
    let spaces = session.spaces.iter().map(|space| SpaceInfo::of(space, &session, active.as_ref())).collect();
    Ok(Spaces { spaces, age_seconds: session.age.as_secs() })
}

#[derive(Deserialize, JsonSchema)]
struct Which {
    /// Name or uuid; default: the active one
    space: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct SpaceTab {
    /// The open tab, where its address leaves no doubt which that is.
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<TabId>,
    url: String,
    title: String,
    pinned: bool,
    essential: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SpaceTabs {
    space: SpaceInfo,
    tabs: Vec<SpaceTab>,
    /// How many more are on sites that are not allowed.
    hidden: usize,
    age_seconds: u64,
}

impl Render for SpaceTabs {
    fn render(&self, text: &mut Text) {
        let hidden = if self.hidden > 0 { format!("; {} not allowed", self.hidden) } else { String::new() };
        text.say(format!("As Zen saved it {} s ago{hidden}", self.age_seconds));
        self.space.render(text);
        for SpaceTab { context, url, title, pinned, essential } in &self.tabs {
            let id = context.map_or("-".into(), |id| id.to_string());
            let kind = [(essential, " (essential)"), (pinned, " (pinned)")].into_iter().find(|(is, _)| **is);
            text.quote(format!("{id}{} {title} | {}", kind.map_or("", |(_, kind)| kind), text::line(url, 200)));
        }
    }
}

fn find<'a>(session: &'a Session, called: Option<&String>) -> Result<&'a Space> {
    let plain = |name: &str| name.trim().trim_matches(['{', '}']).to_lowercase();
    let wanted = called.map(|called| plain(called));
    let mut found = session.spaces.iter().filter(|space| {
        let mut names = [Some(&space.uuid), space.name.as_ref()].into_iter().flatten();
        wanted.as_ref().is_none_or(|wanted| names.any(|name| plain(name) == *wanted))
    });
    let fix = "Give a uuid from spaces.list.";
    match (found.next(), found.next()) {
        (Some(space), None) => Ok(space),
        (Some(_), Some(_)) => Err(Code::AmbiguousTarget.because("That could be any of several spaces.").fix(fix)),
        (None, _) => Err(Code::InvalidArgument.because("No such space.").fix(fix)),
    }
}

/// Each key that occurs once, with its value.
fn sole<'a, T>(pairs: impl Iterator<Item = (&'a String, T)>) -> HashMap<&'a String, T> {
    let mut seen = HashMap::new();
    for (key, value) in pairs {
        seen.entry(key).and_modify(|only| *only = None).or_insert(Some(value));
    }
    seen.into_iter().filter_map(|(key, only)| Some((key, only?))).collect()
}

async fn tabs(call: Call, Which { space }: Which) -> Result<SpaceTabs> {
    let (connection, session, active) = read(&call).await?;
    let space = find(&session, space.as_ref().or(active.as_ref()))?;
    let (policy, open) = (call.policy(&connection), connection.tree().await?);
    let open = sole(open.iter().map(|tab| (&tab.url, &tab.context)));
    let saved = sole(session.tabs().map(|(_, page)| (&page.url, ())));
    let describe = |(tab, Page { url, title }): (&SavedTab, &Page)| SpaceTab {
        context: saved.get(url).and(open.get(url)).and_then(|context| connection.id_of(context)),
        url: url.clone(),
        // A blank tab's title is the work of whichever site opened it.
        title: text::line(title.as_deref().filter(|_| url.starts_with("http")).unwrap_or_default(), 100),
        pinned: tab.pinned == Some(true),
        essential: tab.zen_essential == Some(true),
    };
    let tabs: Vec<_> =
        session.tabs().filter(|(tab, page)| tab.is_in(space) && policy.allows(&page.url)).map(describe).collect();
    let space = SpaceInfo::of(space, &session, active.as_ref());
    Ok(SpaceTabs { hidden: space.tab_count - tabs.len(), space, tabs, age_seconds: session.age.as_secs() })
}
