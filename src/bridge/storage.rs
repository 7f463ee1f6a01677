//! Cookies. A partition is a user context, named by its id or by one of its tabs.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::network::wire::Bytes;
use super::profile::default_user_context;
use super::{Bridge, Failure, Result};
use crate::bidi::{ContextId, UserContextId};
use crate::cdp::{BROWSER, Field, SessionId, compact};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Partition {
    context: Option<ContextId>,
    user_context: Option<UserContextId>,
}

/// The cookies of one partition.
struct Jar<'a> {
    bridge: &'a Bridge,
    session: SessionId,
    /// To read and to write. Chromium 156's `Storage` means the main profile, even in a tab's own session.
    methods: (&'static str, &'static str),
    browser_context: Option<String>,
    user_context: UserContextId,
}

impl<'a> Jar<'a> {
    async fn open(bridge: &'a Bridge, partition: Partition) -> Result<Self> {
        if let Some(context) = partition.context {
            // Only a tab's own session reaches the cookies of a private window or a second profile.
            let session = bridge.session(&context).await?;
            let user_context = bridge.lock().tab_of(&context)?.user_context.clone();
            let methods = ("Network.getAllCookies", "Network.setCookies");
            return Ok(Self { bridge, session, methods, browser_context: None, user_context });
        }
        let user_context = partition.user_context.unwrap_or_else(default_user_context);
        let browser_context = bridge.lock().browser_context(&user_context)?;
        let methods = ("Storage.getCookies", "Storage.setCookies");
        Ok(Self { bridge, session: BROWSER.clone(), methods, browser_context, user_context })
    }

    /// CDP's form of the cookies whose BiDi form has every field of `filter`.
    async fn read(&self, filter: &Map<String, Value>) -> Result<Vec<Value>> {
        let params = compact(json!({ "browserContextId": self.browser_context }));
        let all = self.bridge.call(&self.session, self.methods.0, params).await?;
        let matches = |stored: &&Value| {
            let cookie = cookie(stored);
            filter.iter().all(|(field, wanted)| cookie[field] == *wanted)
        };
        Ok(all["cookies"].list().iter().filter(matches).cloned().collect())
    }

    async fn write(&self, cookies: Vec<Value>) -> Result<Value> {
        let params = compact(json!({ "cookies": cookies, "browserContextId": self.browser_context }));
        let written = self.bridge.call(&self.session, self.methods.1, params).await;
        written.map_err(|failure| failure.meaning("unable to set cookie"))?;
        Ok(self.result())
    }

    fn result(&self) -> Value {
        json!({ "partitionKey": { "userContext": self.user_context } })
    }
}

/// A cookie from CDP, in BiDi's form.
fn cookie(stored: &Value) -> Value {
    compact(json!({
        "name": stored["name"],
        "value": { "type": "string", "value": stored["value"] },
        "domain": stored["domain"],
        "path": stored["path"],
        "size": stored["size"],
        "httpOnly": stored["httpOnly"],
        "secure": stored["secure"],
        "sameSite": stored["sameSite"].as_str().unwrap_or("default").to_lowercase(),
        "expiry": (stored["expires"].number() > 0.0).then(|| stored["expires"].number() as u64),
    }))
}

/// The fields that put a cookie in its place. CDP makes a host's own cookie from a domain with no leading dot.
fn place(name: &str, domain: &str, path: &str) -> Value {
    json!({ "name": name, "value": "", "domain": domain, "path": path })
}

#[derive(Deserialize)]
pub struct Query {
    #[serde(default)]
    filter: Map<String, Value>,
    #[serde(default)]
    partition: Partition,
}

pub async fn get(bridge: &Bridge, Query { filter, partition }: Query) -> Result<Value> {
    let jar = Jar::open(bridge, partition).await?;
    let mut result = jar.result();
    result["cookies"] = jar.read(&filter).await?.iter().map(cookie).collect();
    Ok(result)
}

pub async fn delete(bridge: &Bridge, Query { filter, partition }: Query) -> Result<Value> {
    let jar = Jar::open(bridge, partition).await?;
    let expire = |stored: &Value| {
        let mut expired = place(stored["name"].text(), stored["domain"].text(), stored["path"].text());
        for field in ["value", "secure", "httpOnly", "sameSite", "partitionKey", "sourceScheme", "sourcePort"] {
            expired[field] = stored[field].clone();
        }
        expired["expires"] = 1.into();
        compact(expired)
    };
    jar.write(jar.read(&filter).await?.iter().map(expire).collect()).await
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NewCookie {
    name: String,
    value: Bytes,
    domain: String,
    path: Option<String>,
    http_only: Option<bool>,
    secure: Option<bool>,
    same_site: Option<String>,
    expiry: Option<u64>,
}

#[derive(Deserialize)]
pub struct Set {
    cookie: NewCookie,
    #[serde(default)]
    partition: Partition,
}

pub async fn set(bridge: &Bridge, Set { cookie, partition }: Set) -> Result<Value> {
    let jar = Jar::open(bridge, partition).await?;
    let mut new = place(&cookie.name, &cookie.domain, cookie.path.as_deref().unwrap_or("/"));
    new["value"] = cookie.value.text()?.into();
    new["httpOnly"] = cookie.http_only.into();
    new["secure"] = cookie.secure.into();
    new["expires"] = cookie.expiry.map(|expiry| expiry.max(1)).into();
    new["sameSite"] = match cookie.same_site.as_deref() {
        Some("strict") => "Strict".into(),
        Some("lax") => "Lax".into(),
        Some("none") => "None".into(),
        _ => Value::Null,
    };
    let filter = Map::from_iter([("name".to_owned(), new["name"].clone())]);
    let value = new["value"].clone();
    let result = jar.write(vec![compact(new)]).await?;
    // Chromium reports success for a cookie that its rules then drop, such as SameSite=None without Secure.
    let expired = cookie.expiry.is_some_and(|expiry| expiry as i64 <= super::now() / 1000);
    if !expired && jar.read(&filter).await?.iter().all(|stored| stored["value"] != value) {
        return Err(Failure::new("unable to set cookie", "The browser did not keep the cookie"));
    }
    Ok(result)
}
