//! Mocking, blocking, logging in and bypassing the cache.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio_tungstenite::tungstenite::http::{HeaderName, HeaderValue};

use crate::agent::Connection;
use crate::bidi::plain;
use crate::error::{Code, Error, Result};
use crate::events::{Answer, Pattern, Rule};
use crate::page::{Tab, intercept};
use crate::text::{self, Render, Text};
use crate::tools::Call;

const MAX_RULES: usize = 200;

#[derive(Serialize, JsonSchema)]
pub struct Rules {
    /// How many mocks, blocks and logins are in force.
    rules: usize,
    #[serde(skip)]
    outcome: String,
}

impl Render for Rules {
    fn render(&self, text: &mut Text) {
        text.say(format!("{}; {} rules in force", self.outcome, self.rules));
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Mock {
    url_pattern: String,
    status: Option<String>,
    #[serde(default)]
    body: String,
    #[serde(default)]
    headers: BTreeMap<String, Value>,
}

pub async fn mock(call: Call, Mock { url_pattern, status, body, headers }: Mock) -> Result<Rules> {
    let status = status.map_or(Some(200), |status| status.trim().parse().ok()).filter(|it| (200..600).contains(it));
    let status = status.ok_or_else(|| Error::invalid("status", "a number from 200 to 599"))?;
    let mut headers: Vec<_> = headers.into_iter().map(|(name, value)| (name.to_lowercase(), plain(value))).collect();
    let malformed = |(name, value): &&(String, String)| {
        HeaderName::try_from(name).is_err() || HeaderValue::try_from(value).is_err()
    };
    if let Some((name, _)) = headers.iter().find(malformed) {
        let header = format!("The header {:?}", text::line(name, 40));
        return Err(Error::invalid(&header, "a plain name and a one-line value"));
    }
    if headers.iter().all(|(name, _)| name != "content-type") {
        let by_name = mime_guess::from_path(url_pattern.trim_end_matches('*')).first_raw();
        let kind = match by_name.filter(|kind| kind.starts_with("text/") || kind.contains("javascript")) {
            Some(kind) => kind,
            None if serde_json::from_str::<serde::de::IgnoredAny>(&body).is_ok() => "application/json",
            None if body.trim_start().starts_with('<') => "text/html",
            None => "text/plain",
        };
        headers.push(("content-type".into(), format!("{kind}; charset=utf-8")));
    }
    set(call, Some(url_pattern), Answer::Mock { status, headers, body }, "mocked").await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Block {
    url_pattern: String,
}

pub async fn block(call: Call, Block { url_pattern }: Block) -> Result<Rules> {
    set(call, Some(url_pattern), Answer::Block, "blocked").await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Login {
    username: String,
    #[serde(default)]
    password: String,
    url_pattern: Option<String>,
}

pub async fn auth(call: Call, Login { username, password, url_pattern }: Login) -> Result<Rules> {
    call.agent.secrets.add(&password);
    call.agent.secrets.add(&format!("{username}:{password}"));
    set(call, url_pattern, Answer::Login { username, password, origin: None }, "the first site to ask gets this login")
        .await
}

async fn set(call: Call, pattern: Option<String>, answer: Answer, outcome: &str) -> Result<Rules> {
    let tab = call.tab_to_prepare().await?;
    if !matches!(answer, Answer::Block)
        && let Some(url) = pattern.as_ref().filter(|url| url.starts_with("http"))
        && let Some(origin) = url::Url::parse(url).ok().map(|url| url.origin().ascii_serialization())
        && !origin.contains('*')
    {
        call.admit(&*call.browser().await?, &origin).await?;
    }
    let scope = call.context.as_ref().map(|_| tab.context.clone());
    add(&tab, Rule { pattern: Pattern::new(pattern.as_deref()), answer, tab: scope, policy: tab.policy.clone() })
        .await?;
    intercept::warn_of_worker(&tab).await;
    Ok(Rules { rules: tab.events.state().responder.rules.len(), outcome: outcome.into() })
}

/// Puts a rule in force, in place of one for the same requests.
pub async fn add(tab: &Tab, rule: Rule) -> Result<()> {
    {
        let state = &mut *tab.events.state();
        let rules = &mut state.responder.rules;
        rules.retain(|old| (&old.pattern, &old.tab, old.phase()) != (&rule.pattern, &rule.tab, rule.phase()));
        rules.retain(|old| old.tab.as_ref().is_none_or(|tab| state.tabs.contains_key(tab)));
        if rules.len() == MAX_RULES {
            return Err(Code::InvalidArgument
                .because(format!("{MAX_RULES} rules are in force."))
                .fix("Use network.unmock."));
        }
        rules.push(rule);
    }
    intercept::update(tab).await.inspect_err(|_| drop(tab.events.state().responder.rules.pop()))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Unmock {
    url_pattern: Option<String>,
}

/// Ends the rules that were set with this pattern, or all.
pub async fn unmock(call: Call, Unmock { url_pattern }: Unmock) -> Result<Rules> {
    let connection = call.browser().await?;
    let tab = match &call.context {
        Some(name) => Some(connection.named(name).await?),
        None => None,
    };
    let pattern = url_pattern.as_deref().map(|pattern| Pattern::new(Some(pattern)));
    let (before, rules) = {
        let rules = &mut connection.events.state().responder.rules;
        let before = rules.len();
        rules.retain(|rule| {
            pattern.as_ref().is_some_and(|it| *it != rule.pattern) || (tab.is_some() && tab != rule.tab)
        });
        (before, rules.len())
    };
    if before == rules && before > 0 {
        let error = Code::InvalidArgument.because("No rule was set with this urlPattern and context.");
        return Err(error.fix("Give them as they were set, or leave them out to end all rules."));
    }
    update_all(&call, &connection).await?;
    Ok(Rules { rules, outcome: format!("ended {}", before - rules) })
}

async fn update_all(call: &Call, connection: &Connection) -> Result<()> {
    let contexts: Vec<_> = {
        let state = connection.events.state();
        state.tabs.iter().filter(|(_, tab)| tab.network.intercepted).map(|(context, _)| context.clone()).collect()
    };
    for context in contexts {
        intercept::update(&call.handle(connection, context)?).await?;
    }
    Ok(())
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Cache {
    /// For cache; default false
    #[serde(default)]
    enabled: bool,
}

impl Render for Cache {
    fn render(&self, text: &mut Text) {
        text.say(if self.enabled { "this tab uses the cache" } else { "this tab bypasses the cache" });
    }
}

pub async fn cache(call: Call, cache: Cache) -> Result<Cache> {
    let tab = call.tab_to_prepare().await?;
    tab.events.state().tabs.get_mut(&tab.context).into_iter().for_each(|tab| tab.network.cache_off = !cache.enabled);
    intercept::update(&tab).await?;
    Ok(cache)
}
