//! The cookies of a tab's container. Those of sites that are not allowed are neither read nor touched.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::{join_all, try_join_all};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use crate::config::Site;
use crate::discovery::Family;
use crate::error::{Code, Result};
use crate::events::Bytes;
use crate::page::{Document, Tab};

/// The seconds after which the cookie that marks a jar goes by itself, should the call that set it end early.
const MARK_LIFE: u32 = 60;

pub const BEYOND_LATIN_1: &str = "Firefox cannot be given a value with characters beyond Latin-1.";

/// In the form of Playwright's storage state.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// With a leading dot if subdomains get it too.
    domain: String,
    #[serde(default = "root")]
    path: String,
    /// Seconds since 1970, or -1 for the session.
    #[serde(default)]
    expires: f64,
    #[serde(default)]
    http_only: bool,
    #[serde(default)]
    secure: bool,
    #[serde(default)]
    same_site: String,
}

fn root() -> String {
    "/".into()
}

/// In the protocol's form.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Kept {
    name: String,
    value: Bytes,
    domain: String,
    path: String,
    expiry: Option<f64>,
    http_only: bool,
    secure: bool,
    same_site: String,
}

impl From<Kept> for Cookie {
    fn from(Kept { name, value, domain, path, expiry, http_only, secure, same_site }: Kept) -> Self {
        // Browsers refuse `None` without `Secure`, and Firefox reports a cookie without the attribute that way.
        let same_site = match same_site.as_str() {
            "strict" => "Strict",
            "none" if secure => "None",
            _ => "Lax",
        };
        let (value, expires) = (value.text().unwrap_or_default(), expiry.map_or(-1.0, f64::floor));
        Self { name, value, domain, path, expires, http_only, secure, same_site: same_site.into() }
    }
}

impl Cookie {
    /// An empty session cookie for all of a document's host.
    pub fn new(document: &Document, name: String) -> Result<Self> {
        let origin = origin(document)?;
        Ok(Self {
            name,
            value: String::new(),
            domain: origin.host_str().unwrap_or_default().into(),
            path: root(),
            expires: -1.0,
            http_only: false,
            secure: origin.scheme() == "https",
            same_site: "Lax".into(),
        })
    }

    pub fn site(&self) -> Option<Site> {
        Site::parse(&self.domain)
    }

    pub fn attributes(&self) -> String {
        let expiry = jiff::Timestamp::from_second(self.expires as i64).ok().filter(|_| self.expires > 0.0);
        let mut attributes = format!("Domain={}; Path={}; SameSite={}", self.domain, self.path, self.same_site);
        attributes.extend(expiry.map(|expiry| format!("; Expires={expiry}")));
        attributes.extend(self.http_only.then_some("; HttpOnly"));
        attributes.extend(self.secure.then_some("; Secure"));
        attributes
    }

    fn key(&self) -> Value {
        json!({ "name": self.name, "domain": self.domain, "path": self.path })
    }
}

fn latin_1(text: &str) -> Option<Vec<u8>> {
    text.chars().map(|c| u8::try_from(c).ok()).collect()
}

fn mark() -> String {
    format!("bidi-browser-mcp-{}", fastrand::u64(..))
}

fn origin(document: &Document) -> Result<Url> {
    Url::parse(&document.identity.origin).map_err(|_| {
        Code::InvalidArgument.because("This page has no site, so no cookies.").fix("Navigate to one first.")
    })
}

pub struct Jar<'a> {
    tab: &'a Tab,
    partition: Value,
}

impl<'a> Jar<'a> {
    pub fn of(tab: &'a Tab) -> Self {
        // Firefox goes by the container alone. The bridge needs the tab, as a private window has no container of its own.
        Self {
            partition: json!({ "type": "storageKey", "userContext": tab.user_context(), "context": tab.context }),
            tab,
        }
    }

    /// The jar of a document's tab, if that is the one which the document uses.
    pub async fn behind(document: &'a Document) -> Result<Self> {
        let (jar, browser) = (Self::of(&document.tab), &document.tab.browser);
        // Firefox does not mark its private windows, and answers for them with the cookies of the ordinary ones.
        if browser.personal && browser.family == Family::Firefox && !jar.serves(document).await? {
            return Err(Code::Unsupported
                .because("Firefox cannot reach this page's cookies: its window is private, or they are blocked.")
                .fix("Use a tab in an ordinary window, or Chromium."));
        }
        Ok(jar)
    }

    /// Whether a cookie that `document` sets ends up here.
    pub async fn serves(&self, document: &Document) -> Result<bool> {
        origin(document)?;
        let name = mark();
        document.call::<IgnoredAny, _>("markCookies", json!({ "name": name, "seconds": MARK_LIFE })).await?;
        let cookies = self.all().await;
        document.call::<IgnoredAny, _>("markCookies", json!({ "name": name, "seconds": 0 })).await?;
        Ok(cookies?.iter().any(|cookie| cookie.name == name))
    }

    pub async fn all(&self) -> Result<Vec<Cookie>> {
        #[derive(Deserialize)]
        struct Found {
            cookies: Vec<Kept>,
        }
        let Found { cookies } =
            self.tab.bidi.send("storage.getCookies", json!({ "partition": self.partition })).await?;
        let allowed = |cookie: &Cookie| cookie.site().is_some_and(|site| self.tab.policy.allows_site(&site));
        let mut cookies: Vec<_> = cookies.into_iter().map(Cookie::from).filter(allowed).collect();
        for Cookie { name, .. } in cookies.iter_mut().filter(|_| self.tab.browser.family == Family::Firefox) {
            latin_1(name).and_then(|bytes| String::from_utf8(bytes).ok()).into_iter().for_each(|text| *name = text);
        }
        cookies.sort_by(|a, b| (&a.domain, &a.name, &a.path).cmp(&(&b.domain, &b.name, &b.path)));
        Ok(cookies)
    }

    /// Those that a document's host gets, on any path.
    pub async fn sent_to(&self, document: &Document) -> Result<Vec<Cookie>> {
        let host = Site::of(&origin(document)?);
        let mut cookies = self.all().await?;
        cookies.retain(|cookie| {
            let sites = cookie.site().zip(host.as_ref());
            sites.is_some_and(|(site, host)| site == *host || (cookie.domain.starts_with('.') && site.covers(host)))
        });
        Ok(cookies)
    }

    /// Returns how many of them the browser then has.
    pub async fn set(&self, cookies: &[Cookie]) -> Result<usize> {
        let whole = |cookie: &&Cookie| {
            !format!("{}{}", cookie.name, cookie.value).contains(|c: char| c == ';' || c.is_control())
        };
        let mut puts = Vec::new();
        for cookie in cookies.iter().filter(whole) {
            puts.extend(self.spelling(cookie).await?.map(|value| self.put(cookie, value)));
        }
        join_all(puts).await;
        let facts = |it: &Cookie| (it.site(), it.name.clone(), it.path.clone(), it.value.clone());
        let kept: HashSet<_> = self.all().await?.iter().map(facts).collect();
        Ok(cookies.iter().filter(|cookie| kept.contains(&facts(cookie))).count())
    }

    /// Whether [`BEYOND_LATIN_1`] applies to any of them.
    pub fn cannot_spell(&self, cookies: &[Cookie]) -> bool {
        self.tab.browser.family == Family::Firefox && cookies.iter().any(|cookie| latin_1(&cookie.value).is_none())
    }

    /// The form in which a cookie's value arrives whole. Firefox 153 takes each byte for a Latin-1 character, and so
    /// encodes UTF-8 twice. A stand-in finds out, so that the live cookie is never overwritten with the wrong value.
    async fn spelling(&self, cookie: &Cookie) -> Result<Option<Value>> {
        let plain = json!({ "type": "string", "value": cookie.value });
        if cookie.value.is_ascii() || self.tab.browser.family != Family::Firefox {
            return Ok(Some(plain));
        }
        let narrow = latin_1(&cookie.value).map(|it| json!({ "type": "base64", "value": BASE64_STANDARD.encode(it) }));
        let (name, expires) = (mark(), jiff::Timestamp::now().as_second() as f64 + f64::from(MARK_LIFE));
        let trial = Cookie { path: format!("/{name}"), name, expires, ..cookie.clone() };
        for value in [Some(plain), narrow].into_iter().flatten() {
            self.put(&trial, value.clone()).await;
            let is_whole = self.all().await?.iter().any(|kept| kept.name == trial.name && kept.value == trial.value);
            self.delete(std::slice::from_ref(&trial)).await?;
            if is_whole {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    /// Firefox 153 gives and takes a name as its UTF-8 bytes, with a character for each.
    fn key(&self, cookie: &Cookie) -> Value {
        let mut key = cookie.key();
        if self.tab.browser.family == Family::Firefox {
            key["name"] = cookie.name.bytes().map(char::from).collect::<String>().into();
        }
        key
    }

    /// Only reading back tells whether the browser kept it.
    async fn put(&self, cookie: &Cookie, value: Value) {
        let mut fields = self.key(cookie);
        fields["value"] = value;
        (fields["httpOnly"], fields["secure"]) = (cookie.http_only.into(), cookie.secure.into());
        fields["sameSite"] = match cookie.same_site.to_lowercase().as_str() {
            "strict" => "strict".into(),
            "none" if cookie.secure => "none".into(),
            _ => "lax".into(),
        };
        if cookie.expires > 0.0 {
            fields["expiry"] = (cookie.expires as u64).into();
        }
        let _ = self.tab.bidi.run("storage.setCookie", json!({ "cookie": fields, "partition": self.partition })).await;
    }

    /// Returns how many of them the browser still has.
    pub async fn delete(&self, cookies: &[Cookie]) -> Result<usize> {
        let delete = |cookie: &Cookie| {
            self.tab
                .bidi
                .run("storage.deleteCookies", json!({ "filter": self.key(cookie), "partition": self.partition }))
        };
        try_join_all(cookies.iter().map(delete)).await?;
        let kept: HashSet<_> = self.all().await?.iter().map(Cookie::key).collect();
        Ok(cookies.iter().filter(|cookie| kept.contains(&cookie.key())).count())
    }
}
