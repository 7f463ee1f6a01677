//! `storage`: the cookies and web storage of a tab's site.

mod cookies;
mod login;
mod spare;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Access, Call, Tool};
use crate::config::Toolset;
use crate::error::{Code, Result};
use crate::page::{Document, Tab};
use crate::policy::Gate;
use crate::text::{self, Render, Text};
use cookies::{Cookie, Jar};

pub fn tool() -> Tool {
    Tool::new(
        "storage",
        "Cookies and storage",
        Toolset::Network,
        "Cookies (the default area) and web storage of the tab's site. save writes a login state file; load reads one.",
    )
    .on_tab("list", Access::Read, list)
    .gated(Gate::Storage)
    .on_tab("set", Access::Write, set)
    .gated(Gate::Storage)
    .on_tab("delete", Access::Write, delete)
    .gated(Gate::Storage)
    .on_tab("clear", Access::Write, clear)
    .gated(Gate::Storage)
    .on_tab("save", Access::Read, login::save)
    .gated(Gate::Storage)
    .action("load", Access::Write, login::load)
    .taking_context()
    .gated(Gate::Storage)
    .on_any_page()
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Area {
    #[default]
    Cookies,
    Local,
    Session,
}

/// An item of local or session storage.
#[derive(Serialize, Deserialize)]
struct Stored {
    name: String,
    value: String,
}

/// Sets the items that have a value and removes the others. Returns what the area holds then.
async fn store(document: &Document, area: Area, changes: &[(&str, Option<&str>)]) -> Result<Vec<Stored>> {
    document.call("storage", json!({ "session": area == Area::Session, "set": changes })).await
}

#[derive(Deserialize, JsonSchema)]
struct Query {
    #[serde(default)]
    area: Area,
    name: Option<String>,
    /// Show values
    #[serde(default)]
    values: bool,
}

#[derive(Serialize, JsonSchema)]
struct Item {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    /// Of the value, in characters.
    length: usize,
    /// A cookie's, as in `Set-Cookie`.
    #[serde(skip_serializing_if = "String::is_empty")]
    attributes: String,
}

#[derive(Serialize, JsonSchema)]
struct Items {
    items: Vec<Item>,
}

impl Render for Items {
    fn render(&self, text: &mut Text) {
        text.say(format!("{} items", self.items.len()));
        for Item { name, value, length, attributes } in &self.items {
            let value = value.as_ref().map_or(format!(" ({length} chars)"), |value| format!("={value}"));
            text.quote(format!("{}{value} {attributes}", text::line(name, 200)).trim_end());
        }
    }
}

async fn list(_: Call, tab: Tab, Query { area, name, values }: Query) -> Result<Items> {
    let document = tab.document(&tab.context).await?;
    let item = |name, value: String, attributes| Item {
        name,
        length: value.chars().count(),
        value: values.then_some(value),
        attributes,
    };
    let mut items: Vec<_> = if area == Area::Cookies {
        let cookies = Jar::behind(&document).await?.sent_to(&document).await?;
        cookies.iter().map(|it| item(it.name.clone(), it.value.clone(), it.attributes())).collect()
    } else {
        store(&document, area, &[]).await?.into_iter().map(|it| item(it.name, it.value, String::new())).collect()
    };
    items.retain(|item| name.as_ref().is_none_or(|name| *name == item.name));
    Ok(Items { items })
}

#[derive(Serialize, JsonSchema)]
struct Changed {
    count: usize,
    #[serde(skip)]
    verb: &'static str,
}

impl Render for Changed {
    fn render(&self, text: &mut Text) {
        text.say(format!("{} {}", self.verb, self.count));
    }
}

#[derive(Deserialize, JsonSchema)]
struct Setting {
    #[serde(default)]
    area: Area,
    name: String,
    value: String,
}

async fn set(_: Call, tab: Tab, Setting { area, name, value }: Setting) -> Result<Changed> {
    let document = tab.document(&tab.context).await?;
    if area != Area::Cookies {
        store(&document, area, &[(&name, Some(&value))]).await?;
        return Ok(Changed { count: 1, verb: "set" });
    }
    let jar = Jar::behind(&document).await?;
    // A cookie that is there keeps its scope and flags, or the site would get two.
    let mut cookies = jar.sent_to(&document).await?;
    cookies.retain(|cookie| cookie.name == name);
    if cookies.is_empty() {
        cookies.push(Cookie::new(&document, name)?);
    }
    cookies.iter_mut().for_each(|cookie| cookie.value.clone_from(&value));
    if jar.set(&cookies).await? < cookies.len() {
        if jar.cannot_spell(&cookies) {
            let error = Code::Unsupported.because(format!("The cookie was not set: {}", cookies::BEYOND_LATIN_1));
            return Err(error.fix("Set document.cookie with script, or use Chromium."));
        }
        return Err(Code::ValueRejected
            .because("The browser did not keep the cookie.")
            .fix("Leave out ; and control characters, and stay under 4,096 bytes."));
    }
    Ok(Changed { count: cookies.len(), verb: "set" })
}

#[derive(Deserialize, JsonSchema)]
struct Named {
    #[serde(default)]
    area: Area,
    name: String,
}

async fn delete(_: Call, tab: Tab, Named { area, name }: Named) -> Result<Changed> {
    let changed = remove(&tab, area, |other| other == name).await?;
    if changed.count == 0 {
        return Err(Code::InvalidArgument.because("This area has no item of that name.").fix("See storage.list."));
    }
    Ok(changed)
}

#[derive(Deserialize, JsonSchema)]
struct Whole {
    area: Area,
}

async fn clear(_: Call, tab: Tab, Whole { area }: Whole) -> Result<Changed> {
    remove(&tab, area, |_| true).await
}

async fn remove(tab: &Tab, area: Area, named: impl Fn(&str) -> bool) -> Result<Changed> {
    let document = tab.document(&tab.context).await?;
    let (count, left) = if area == Area::Cookies {
        let jar = Jar::behind(&document).await?;
        let mut cookies = jar.sent_to(&document).await?;
        cookies.retain(|cookie| named(&cookie.name));
        (cookies.len(), jar.delete(&cookies).await?)
    } else {
        let items = store(&document, area, &[]).await?;
        let removals: Vec<_> = items.iter().filter(|item| named(&item.name)).map(|item| (&*item.name, None)).collect();
        let kept = store(&document, area, &removals).await?;
        (removals.len(), kept.iter().filter(|item| named(&item.name)).count())
    };
    if left > 0 {
        return Err(Code::ValueRejected
            .because(format!("Not all were deleted: the browser still has {left} of {count}."))
            .fix("The page may have set them again. See storage.list."));
    }
    Ok(Changed { count, verb: "deleted" })
}
