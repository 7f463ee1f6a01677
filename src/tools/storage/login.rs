//! A login state as a file, in the format of Playwright's `storageState`.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use super::cookies::{Cookie, Jar};
use super::{Area, Stored, store};
use crate::bidi::Held;
use crate::error::{Code, Error, Result};
use crate::events::{Answer, Pattern, Rule};
use crate::os;
use crate::page::{Tab, output};
use crate::text::{Render, Text};
use crate::tools::{Call, NoArguments, network};

const MAX_FILE: u64 = 32 << 20;

#[derive(Serialize, Deserialize)]
struct State {
    cookies: Vec<Cookie>,
    #[serde(default)]
    origins: Vec<Origin>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Origin {
    origin: String,
    #[serde(default)]
    local_storage: Vec<Stored>,
}

#[derive(Serialize, JsonSchema)]
pub struct Transfer {
    path: PathBuf,
    cookies: usize,
    /// Of local storage.
    items: usize,
    #[serde(skip)]
    verb: &'static str,
}

impl Render for Transfer {
    fn render(&self, text: &mut Text) {
        let Self { path, cookies, items, verb } = self;
        text.say(format!("{verb} {cookies} cookies and {items} local storage items: {}", path.display()));
    }
}

/// A login can span sites, so a throwaway browser gives all its cookies. A person's gives those of the tab's site.
pub async fn save(call: Call, tab: Tab, _: NoArguments) -> Result<Transfer> {
    let document = tab.document(&tab.context).await?;
    let jar = Jar::behind(&document).await?;
    let cookies = if tab.policy.personal { jar.sent_to(&document).await? } else { jar.all().await? };
    let local_storage = store(&document, Area::Local, &[]).await?;
    let (count, items) = (cookies.len(), local_storage.len());
    let state = State { cookies, origins: vec![Origin { origin: document.identity.origin.clone(), local_storage }] };
    let path = output::save(&call.settings, "login", "json", &serde_json::to_vec(&state).map_err(Error::internal)?)?;
    Ok(Transfer { path, cookies: count, items, verb: "saved" })
}

#[derive(Deserialize, JsonSchema)]
pub struct File {
    /// For load
    path: String,
}

pub async fn load(call: Call, File { path }: File) -> Result<Transfer> {
    // The site comes first: a call that is made again brings one answer, and only the person's is remembered.
    let tab = call.tab_to_prepare().await?;
    let path = call.uploads(&[path]).await?.pop().unwrap_or_default();
    let State { mut cookies, mut origins } = read(&path)?;
    let parts = cookies.len() + origins.len();
    cookies.retain(|cookie| cookie.site().is_some_and(|site| tab.policy.allows_site(&site)));
    origins.retain(|it| it.origin.starts_with("http") && tab.policy.allows(&it.origin));
    let left_out = parts - cookies.len() - origins.len();
    if left_out > 0 && left_out == parts {
        let error = Code::SiteNotAllowed.because("All in this file belongs to sites that are not allowed.");
        return Err(error.fix("Navigate to the site first, which asks the user."));
    } else if left_out > 0 {
        tab.notes.say(format!("Left out {left_out} cookies or origins of sites that are not allowed."));
    }
    let kept = match tab.url().starts_with("http") {
        true => Jar::behind(&tab.document(&tab.context).await?).await?.set(&cookies).await?,
        false => Jar::of(&tab).set(&cookies).await?,
    };
    if kept < cookies.len() {
        tab.notes.say(format!("The browser refused {} cookies as expired or malformed.", cookies.len() - kept));
    }
    origins.retain(|origin| !origin.local_storage.is_empty());
    if !origins.is_empty() {
        fill_local_storage(&call, &tab, &origins).await?;
    }
    Ok(Transfer { path, cookies: kept, items: origins.iter().map(|it| it.local_storage.len()).sum(), verb: "loaded" })
}

/// The error quotes nothing of the file, which may be any file in the upload folders.
fn read(path: &Path) -> Result<State> {
    let invalid = |why: String| {
        let message = format!("{} is not a login state: {why}.", path.display());
        Code::InvalidArgument.because(message).fix("Give a file from storage.save or Playwright's storageState.")
    };
    if path.metadata().is_ok_and(|file| file.len() > MAX_FILE) {
        return Err(invalid("it is over 32 MiB".into()));
    }
    let text = os::read_text(path).map_err(|cause| Error::file("read", path, cause))?;
    serde_json::from_str(&text)
        .map_err(|cause| invalid(format!("see line {}, column {}", cause.line(), cause.column())))
}

/// Only a document of an origin can write its storage. A spare tab loads an empty stand-in for each, so no server hears.
async fn fill_local_storage(call: &Call, beside: &Tab, origins: &[Origin]) -> Result<()> {
    let connection = call.browser().await?;
    let params = json!({ "type": "tab", "background": true, "userContext": beside.user_context() });
    let spare = Held::new(&beside.bidi, "browsingContext.create", params, "browsingContext.close");
    let context = serde_json::from_value(spare.made.clone().await?["context"].take()).map_err(Error::internal)?;
    connection.tree().await?;
    let tab = call.enter(&connection, context).await?;
    let headers = vec![("content-type".into(), "text/html".into())];
    let answer = Answer::Mock { status: 200, headers, body: "<!doctype html>".into() };
    let rule = Rule { pattern: Pattern::default(), answer, tab: Some(tab.context.clone()), policy: tab.policy.clone() };
    network::add_rule(&tab, rule).await?;
    let filled = async {
        for Origin { origin, local_storage } in origins {
            let origin = Url::parse(origin).map_err(Error::internal)?.origin().ascii_serialization();
            let params = json!({ "context": tab.context, "url": format!("{origin}/"), "wait": "interactive" });
            tab.bidi.run("browsingContext.navigate", params).await?;
            let document = tab.document(&tab.context).await?;
            if document.identity.origin != origin {
                let error = Code::NavigationFailed.because(format!("The browser turns {origin} into another origin."));
                return Err(error.fix("The cookies are loaded; correct that origin in the file."));
            }
            let items: Vec<_> = local_storage.iter().map(|item| (&*item.name, Some(&*item.value))).collect();
            store(&document, Area::Local, &items).await?;
        }
        Ok(())
    };
    let filled = filled.await;
    tab.events.state().responder.rules.retain(|rule| rule.tab.as_ref() != Some(&tab.context));
    drop(spare);
    tab.within(call.settings.timeout, tab.events.until(|state| (!state.tabs.contains_key(&tab.context)).then_some(())))
        .await;
    filled
}
