//! The actions of `page` that move a tab, and the answer to a dialog.

use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::config::Site;
use crate::error::{Code, Result};
use crate::page::Tab;
use crate::page::act::{self, Effect};
use crate::page::navigate::{Move, Visit, Wait};
use crate::policy;
use crate::tools::Call;

/// A web address in full. One without a scheme gets what an address bar would give it.
pub fn address(typed: &str) -> Result<String> {
    let typed = typed.trim();
    let has_port = typed.split_once(':').is_some_and(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit()));
    let url = match Url::parse(typed) {
        Ok(url) if !has_port => Some(url),
        _ => Site::parse(typed).filter(|_| !typed.starts_with(['/', '.']) && !typed.contains("://")).and_then(|site| {
            let local = has_port || site.to_string().ends_with("localhost") || typed.starts_with("127.");
            Url::parse(&format!("{}://{typed}", if local { "http" } else { "https" })).ok()
        }),
    };
    let url = url.ok_or_else(|| {
        Code::InvalidArgument.because("url is not an address.").fix("Give one such as https://example.com/a.")
    })?;
    policy::web_site(url.as_str())?;
    Ok(url.into())
}

#[derive(Deserialize, JsonSchema)]
pub struct Navigate {
    url: String,
    #[serde(default)]
    wait: Wait,
}

pub async fn navigate(call: Call, Navigate { url, wait }: Navigate) -> Result<Visit> {
    let url = address(&url)?;
    let connection = call.browser().await?;
    call.admit(&connection, &url).await?;
    let context = match &call.context {
        Some(name) => connection.named(name).await?,
        None => connection.for_navigation().await?,
    };
    connection.leave_browser_page(&context).await?;
    let tab = call.enter(&connection, context).await?;
    go(&call, &tab, Move::To(&url), wait).await
}

#[derive(Deserialize, JsonSchema)]
pub struct Step {
    #[serde(default)]
    wait: Wait,
}

pub async fn back(call: Call, tab: Tab, Step { wait }: Step) -> Result<Visit> {
    go(&call, &tab, Move::History(-1), wait).await
}

pub async fn forward(call: Call, tab: Tab, Step { wait }: Step) -> Result<Visit> {
    go(&call, &tab, Move::History(1), wait).await
}

pub async fn reload(call: Call, tab: Tab, Step { wait }: Step) -> Result<Visit> {
    // Reloading can send a form again, so the site must be allowed even where the agent may leave it.
    if tab.url().starts_with("http") {
        call.admit(&*call.browser().await?, &tab.url()).await?;
    }
    go(&call, &tab, Move::Reload, wait).await
}

async fn go(call: &Call, tab: &Tab, step: Move<'_>, wait: Wait) -> Result<Visit> {
    call.admit_leaving(&*call.browser().await?, tab).await?;
    let dialog = tab.obstacle(&tab.events.state()).filter(|error| error.code == Code::DialogOpen);
    dialog.map_or(Ok(()), Err)?;
    travel(tab, step, wait).await
}

/// An allowed address can redirect to a download from any site. The page that stays in the tab has no part in that.
pub async fn travel(tab: &Tab, step: Move<'_>, wait: Wait) -> Result<Visit> {
    let mut visit = act::travel(tab, step, wait).await?;
    visit.download = visit.download.map(|it| if tab.policy.allows(&it.url) { it } else { it.visible(&tab.policy) });
    Ok(visit)
}

#[derive(Deserialize, JsonSchema)]
pub struct Answer {
    accept: bool,
    /// Text for a prompt dialog
    value: Option<String>,
}

pub async fn dialog(call: Call, tab: Tab, Answer { accept, value }: Answer) -> Result<Effect> {
    let foreign = tab
        .events
        .state()
        .tabs
        .get(&tab.context)
        .and_then(|tab| tab.dialog.as_ref())
        .is_some_and(|dialog| !dialog.from.is_allowed(&tab.policy));
    if accept && foreign {
        return Err(Code::SiteNotAllowed
            .because("That dialog is from a site that is not allowed.")
            .fix("Leave it to the user."));
    }
    call.admit_leaving(&*call.browser().await?, &tab).await?;
    act::answer(tab, accept, value).await
}
