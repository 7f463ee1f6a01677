//! A login state as a file, in the format of Playwright's `storageState`.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cookies::{BEYOND_LATIN_1, Cookie, Jar};
use super::spare::Spare;
use super::{Area, Stored, store};
use crate::config::Site;
use crate::error::{Code, Error, Result};
use crate::os;
use crate::page::{Tab, output};
use crate::text::{Render, Text};
use crate::tools::{Call, NoArguments};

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
    origins.retain(|origin| !origin.local_storage.is_empty());
    let jar = Jar::of(&tab);
    let mut stops: Vec<_> = origins.iter().map(|it| (it.origin.clone(), &*it.local_storage)).collect();
    if stops.is_empty() && tab.browser.personal {
        stops.extend(cookies.iter().find_map(Cookie::site).map(|site| (format!("https://{site}"), &[][..])));
    }
    if !stops.is_empty() {
        require_interception(&jar, &stops).await?;
        let spare = Spare::beside(&call, &tab).await?;
        let filled = fill_local_storage(&spare, &jar, &stops).await;
        spare.close().await;
        filled?;
    }
    let kept = jar.set(&cookies).await?;
    if kept < cookies.len() {
        tab.notes.say(format!("The browser refused {} cookies as expired or malformed.", cookies.len() - kept));
        if jar.cannot_spell(&cookies) {
            tab.notes.say(format!("{BEYOND_LATIN_1} Such cookies are left as they were."));
        }
    }
    Ok(Transfer { path, cookies: kept, items: origins.iter().map(|it| it.local_storage.len()).sum(), verb: "loaded" })
}

/// Firefox 153 neither reports nor intercepts a request whose cookies go beyond Latin-1, so the server would hear.
async fn require_interception(jar: &Jar<'_>, origins: &[(String, &[Stored])]) -> Result<()> {
    let sites: Vec<_> = origins.iter().filter_map(|(origin, _)| Site::of(&origin.parse().ok()?)).collect();
    let mut live = jar.all().await?;
    live.retain(|cookie| cookie.site().is_some_and(|own| sites.iter().any(|site| own.covers(site))));
    if !jar.cannot_spell(&live) {
        return Ok(());
    }
    Err(Code::Unsupported
        .because("Nothing was loaded: Firefox cannot do it while the site has a cookie with characters beyond Latin-1.")
        .fix("Use a tab in a container from context.new, or Chromium."))
}

/// Writes nothing unless the spare tab has the same `jar`. Neither browser marks a private window or a further profile,
/// and for those either the cookies or the local storage would go to the person's ordinary windows.
async fn fill_local_storage(spare: &Spare, jar: &Jar<'_>, origins: &[(String, &[Stored])]) -> Result<()> {
    for (index, (origin, items)) in origins.iter().enumerate() {
        let document = spare.stand_in(origin).await?;
        if index == 0 && !jar.serves(&document).await? {
            return Err(Code::Unsupported
                .because(
                    "Nothing was loaded: the tab is in a private window or a further profile, or cookies are blocked.",
                )
                .fix("Use a tab in an ordinary window, or in a container from context.new."));
        }
        let items: Vec<_> = items.iter().map(|item| (&*item.name, Some(&*item.value))).collect();
        store(&document, Area::Local, &items).await?;
    }
    Ok(())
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
