//! `tabs`: listing, opening, choosing and closing tabs.

use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::page::{address, travel};
use super::{Access, Call, NoArguments, Tool};
use crate::agent::Connection;
use crate::bidi::{ContextInfo, UserContextId};
use crate::config::{Site, Toolset};
use crate::discovery::Family;
use crate::error::{Code, Result};
use crate::events::TabId;
use crate::page::Tab;
use crate::page::navigate::{Move, Visit, Wait};
use crate::policy::Policy;
use crate::text::{self, Render, Text};

pub fn tool() -> Tool {
    Tool::new("tabs", "Tabs", Toolset::Core, "new and select set your current tab; activate shows it to the user.")
        .action("list", Access::Read, list)
        .action("new", Access::Write, new)
        .on_any_page()
        .action("select", Access::Read, select)
        .taking_context()
        .on_tab("activate", Access::Write, activate)
        .action("info", Access::Read, info)
        .taking_context()
        .action("close", Access::Write, close)
        .taking_context()
}

/// A tab. Of one whose site is not allowed, only the id is told.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TabInfo {
    context: TabId,
    selected: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    user_context: Option<UserContextId>,
}

impl Render for TabInfo {
    fn render(&self, text: &mut Text) {
        let id = format!("{}{}", self.context, if self.selected { " (current)" } else { "" });
        text.quote(match (&self.url, &self.title) {
            (Some(url), title) => format!("{id} {} | {}", title.as_deref().unwrap_or_default(), text::line(url, 200)),
            (None, _) => format!("{id} [not allowed]"),
        });
    }
}

/// Describes tabs, asking only those whose site is allowed for their title.
pub async fn describe(connection: &Connection, policy: &Policy, tabs: Vec<ContextInfo>) -> Vec<TabInfo> {
    let describe = async |tab: ContextInfo| {
        let mut shown = policy.allows(&tab.url).then_some((tab.url, tab.title));
        if let Some((_, None)) = shown
            && let Some(glance) = connection.glance(&tab.context).await
            // Firefox's error page stands for the address that failed.
            && !["about:neterror", "about:certerror", "about:httpsonlyerror"].iter().any(|page| glance.url.starts_with(page))
        {
            let allowed = policy.allows(&glance.url) && (glance.origin == "null" || policy.allows(&glance.origin));
            shown = allowed.then_some((glance.url, Some(glance.title)));
        }
        // Masked before they are cut, as a part of a secret is not recognised.
        let mask = |text: String| policy.secrets.mask(&text);
        let (url, title) = shown.map(|(url, title)| (mask(url), title.map(mask))).unzip();
        // A blank tab's title is its opener's work, and the bridge does not say who that was.
        let title = title.flatten().filter(|_| url.as_ref().is_some_and(|url| url.starts_with("http")));
        Some(TabInfo {
            context: connection.id_of(&tab.context)?,
            selected: connection.selected().as_ref() == Some(&tab.context),
            user_context: url.is_some().then_some(tab.user_context),
            title: title.map(|title| text::line(&title, 100)),
            url,
        })
    };
    join_all(tabs.into_iter().map(describe)).await.into_iter().flatten().collect()
}

#[derive(Deserialize, JsonSchema)]
struct List {
    /// Only this site's tabs; asks the user for it if needed
    site: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Tabs {
    pub tabs: Vec<TabInfo>,
}

impl Render for Tabs {
    fn render(&self, text: &mut Text) {
        let hidden = self.tabs.iter().any(|tab| tab.url.is_none());
        text.say(format!(
            "{} tabs{}",
            self.tabs.len(),
            if hidden { "; to find one of another site, list with site" } else { "" }
        ));
        self.tabs.iter().for_each(|tab| tab.render(text));
    }
}

async fn list(call: Call, List { site }: List) -> Result<Tabs> {
    let connection = call.browser().await?;
    let not_a_site = || Code::InvalidArgument.because("site is not a host name.").fix("Give one such as example.com.");
    let site = site.map(|site| Site::parse(&site).ok_or_else(not_a_site)).transpose()?;
    if let Some(site) = &site {
        call.admit(&connection, &format!("https://{site}")).await?;
    }
    let mut tabs = connection.tree().await?;
    let site_of = |tab: &ContextInfo| crate::policy::web_site(&tab.url).ok().flatten();
    tabs.retain(|tab| site.as_ref().is_none_or(|site| site_of(tab).is_some_and(|other| site.covers(&other))));
    if connection.browser.personal && connection.browser.family == Family::Firefox {
        call.notes.say("Firefox does not list tabs that it has unloaded or not yet restored.");
    }
    Ok(Tabs { tabs: describe(&connection, &call.policy(&connection), tabs).await })
}

#[derive(Serialize, JsonSchema)]
struct One {
    tab: TabInfo,
}

impl Render for One {
    fn render(&self, text: &mut Text) {
        self.tab.render(text);
    }
}

async fn one(connection: &Connection, tab: &Tab) -> Result<One> {
    let mut tabs = connection.tree().await?;
    tabs.retain(|other| other.context == tab.context);
    Ok(One { tab: describe(connection, &tab.policy, tabs).await.pop().ok_or_else(|| Tab::gone(tab.id))? })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct New {
    url: Option<String>,
    user_context: Option<String>,
    #[serde(default)]
    background: bool,
}

#[derive(Serialize, JsonSchema)]
struct Opened {
    tab: TabInfo,
    #[serde(flatten)]
    visit: Visit,
}

impl Render for Opened {
    fn render(&self, text: &mut Text) {
        self.visit.render(text);
    }
}

async fn new(call: Call, New { url, user_context, background }: New) -> Result<Opened> {
    let url = url.as_deref().map(address).transpose()?;
    let connection = call.browser().await?;
    call.admit(&connection, url.as_deref().unwrap_or("about:blank")).await?;
    let container = match user_context {
        Some(called) => Some(connection.container(&called, &call.settings).await?.id),
        None => None,
    };
    let tab = call.enter(&connection, connection.open(container, background).await?).await?;
    let visit = match url {
        Some(url) => travel(&tab, Move::To(&url), Wait::default()).await,
        None => Ok(Visit::of(&tab)),
    };
    let visit = visit.inspect_err(|_| call.notes.say(format!("The new tab {} stays open.", tab.id)))?;
    Ok(Opened { tab: one(&connection, &tab).await?.tab, visit })
}

/// The named or current tab, which is neither asked nor subscribed to: it may be stuck.
async fn named(call: &Call) -> Result<(std::sync::Arc<Connection>, Tab)> {
    let connection = call.browser().await?;
    let context = match &call.context {
        Some(name) => connection.named(name).await?,
        None => connection.current(Access::Write).await?,
    };
    let tab = call.handle(&connection, context)?;
    Ok((connection, tab))
}

async fn select(call: Call, _: NoArguments) -> Result<One> {
    let (connection, tab) = named(&call).await?;
    connection.select(&tab.context);
    one(&connection, &tab).await
}

async fn info(call: Call, _: NoArguments) -> Result<One> {
    let (connection, tab) = named(&call).await?;
    one(&connection, &tab).await
}

async fn activate(call: Call, tab: Tab, _: NoArguments) -> Result<One> {
    tab.bidi.run("browsingContext.activate", json!({ "context": tab.context })).await?;
    one(&*call.browser().await?, &tab).await
}

#[derive(Serialize, JsonSchema)]
struct Closed {
    closed: TabId,
    /// It was the current tab, so now there is none.
    current: bool,
}

impl Render for Closed {
    fn render(&self, text: &mut Text) {
        let next = if self.current { ", your current tab; go on with tabs.select or page.navigate" } else { "" };
        text.say(format!("closed {}{next}", self.closed));
    }
}

async fn close(call: Call, _: NoArguments) -> Result<Closed> {
    let (connection, tab) = named(&call).await?;
    if !connection.is_own(&tab.context) {
        connection.tree().await?;
        call.admit_leaving(&connection, &tab).await?;
    }
    shut(&connection, &tab).await?;
    Ok(Closed { closed: tab.id, current: connection.selected() == Some(tab.context) })
}

/// Closes a tab and sees it gone. One of the person's may ask first, if it has unsaved changes.
pub async fn shut(connection: &Connection, tab: &Tab) -> Result<()> {
    connection.lease(&tab.context).await?;
    if connection.browser.personal && connection.tree().await?.len() == 1 {
        let error = Code::NotPermitted.because(format!("{} is the browser's last tab.", tab.id));
        return Err(error.fix("Navigate it to about:blank, or open another first."));
    }
    connection.outlive(|open| open.context == tab.context).await?;
    let may_ask = connection.browser.personal && !connection.is_own(&tab.context);
    if may_ask {
        connection.watch(&tab.context).await?;
    }
    let closing = tab.bidi.run("browsingContext.close", json!({ "context": tab.context, "promptUnload": may_ask }));
    let asks = tab.events.until(|state| tab.obstacle(state).filter(|error| may_ask && error.code == Code::DialogOpen));
    tokio::select! {
        closed = closing => closed?,
        dialog = asks => return Err(dialog),
    }
    if connection.tree().await?.iter().any(|open| open.context == tab.context) {
        let error = Code::NotPermitted.because(format!("The browser kept {} open.", tab.id));
        return Err(error.fix("Open another tab first, or navigate this one to about:blank."));
    }
    connection.closed(&tab.context);
    Ok(())
}
