//! Answers each request that our intercepts hold up, as it is reported, with no call in flight.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use url::{Origin, Url};
use wildmatch::WildMatch;

use super::network::{Headers, Response};
use super::{Provenance, Ring};
use crate::bidi::{Client, ContextId, RequestId};
use crate::policy::Policy;

/// A case-blind substring of an address, or a glob if it has `*`. A glob may leave out the start of the address.
#[derive(Clone, Default, PartialEq)]
pub struct Pattern(String);

impl Pattern {
    pub fn new(text: Option<&str>) -> Self {
        Self(text.unwrap_or_default().trim().to_lowercase())
    }

    /// Meets the address as it is sent, and as a person would write it.
    pub fn matches(&self, url: &str) -> bool {
        let host = url.split(['/', ':']).nth(3).filter(|host| host.contains("xn--"));
        let named = host.map_or(url.into(), |host| url.replacen(host, &url::quirks::domain_to_unicode(host), 1));
        let spaced = named.split_once('?').map(|(path, query)| format!("{path}?{}", query.replace('+', " ")));
        let decoded = |url: &String| self.fits(&percent_decode_str(url).decode_utf8_lossy());
        self.fits(url) || decoded(&named) || spaced.iter().any(decoded)
    }

    fn fits(&self, url: &str) -> bool {
        let url = url.to_lowercase();
        if !self.0.contains('*') {
            return url.contains(&self.0);
        }
        // One that names a scheme starts at the start. `?` is a plain character in an address, not a wildcard.
        let glob = format!("{}{}", if self.0.starts_with("http") && self.0.contains("://") { "" } else { "*" }, self.0);
        let glob = WildMatch::new(&glob.replace('?', "\0"));
        glob.matches(&url.replace('?', "\0")) || url.split_once('?').is_some_and(|(path, _)| glob.matches(path))
    }
}

pub enum Answer {
    Mock {
        status: u16,
        headers: Vec<(String, String)>,
        body: String,
    },
    Block,
    /// For one origin: the first that asks and is a tab's own, or the pattern's.
    Login {
        username: String,
        password: String,
        origin: Option<Origin>,
    },
}

pub struct Rule {
    pub pattern: Pattern,
    pub answer: Answer,
    /// `None`: every tab in which the agent acts.
    pub tab: Option<ContextId>,
    pub policy: Policy,
}

impl Rule {
    /// The name of the step at which it holds a request up.
    pub fn phase(&self) -> &'static str {
        if matches!(self.answer, Answer::Login { .. }) { "authRequired" } else { "beforeRequestSent" }
    }

    pub fn reaches(&self, tab: &ContextId) -> bool {
        self.tab.as_ref().is_none_or(|own| own == tab)
    }
}

#[derive(Default)]
pub struct Responder {
    /// The newest that matches wins.
    pub rules: Vec<Rule>,
    /// There from the first intercept on, as a request can be reported after its intercept has gone.
    pub bidi: Option<Client>,
    /// A request that asks again was given the wrong password.
    logged_in: Ring<RequestId, 200>,
}

#[derive(Deserialize)]
struct Blocked {
    request: Request,
    navigation: Option<String>,
    response: Option<Response>,
}

#[derive(Deserialize)]
struct Request {
    request: RequestId,
    url: String,
    headers: Headers,
}

/// Where a request comes from.
pub(super) struct Sender<'a> {
    pub tab: &'a ContextId,
    pub tab_url: Arc<str>,
    /// Of the frame, or the tab, that sent it.
    pub url: Arc<str>,
    pub is_frame: bool,
    pub from: Provenance,
}

impl Responder {
    pub(super) fn answer(&mut self, phase: &str, params: &RawValue, sender: Sender) -> serde_json::Result<()> {
        let Some(bidi) = self.bidi.clone() else { return Ok(()) };
        let Blocked { request, navigation, response: challenge } = serde_json::from_str(params.get())?;
        let navigates = navigation.is_some() && !sender.is_frame;
        let origin_of = |url: &str| Url::parse(url).ok().map(|url| url.origin());
        let (id, origin) = (&request.request, origin_of(&request.url));
        let applies = |rule: &&mut Rule| {
            let (page_allowed, site_allowed) = (sender.from.is_allowed(&rule.policy), rule.policy.allows(&request.url));
            // A page may be denied any request. To answer in a site's name is to use that site.
            let allowed = match (&rule.answer, navigates) {
                (_, true) => site_allowed,
                (Answer::Block, false) => page_allowed,
                (_, false) => page_allowed && site_allowed,
            };
            let meant = match &rule.answer {
                // A proxy asks with 407.
                Answer::Login { .. } if challenge.as_ref().is_none_or(|it| it.status != 401) => false,
                Answer::Login { origin: pinned @ Some(_), .. } => *pinned == origin,
                // A page chooses the addresses that it loads, so another origin must be named in full.
                Answer::Login { .. } => {
                    let named = origin_of(&rule.pattern.0) == origin;
                    (navigates || named || origin_of(&sender.tab_url) == origin) && rule.pattern.matches(&request.url)
                }
                _ => rule.pattern.matches(&request.url),
            };
            rule.phase() == phase && rule.reaches(sender.tab) && allowed && meant
        };
        let login = |action| ("network.continueWithAuth", json!({ "request": id, "action": action }));
        let refusal = match phase {
            "authRequired" => login("cancel"),
            _ => ("network.failRequest", json!({ "request": id })),
        };
        let (method, params) = match self.rules.iter_mut().rfind(applies).map(|rule| &mut rule.answer) {
            Some(Answer::Mock { status, headers, body }) => {
                // Chromium adds the header later.
                let page = origin_of(&sender.url).map(|origin| origin.ascii_serialization());
                let asker = request.headers.get("origin").or(page.as_deref());
                ("network.provideResponse", response(&request, asker, *status, headers, body))
            }
            Some(Answer::Login { username, password, origin: pinned }) if !self.logged_in.contains(id) => {
                self.logged_in.push(id.clone());
                *pinned = origin;
                let (method, mut params) = login("provideCredentials");
                params["credentials"] = json!({ "type": "password", "username": username, "password": password });
                (method, params)
            }
            Some(_) => refusal.clone(),
            None if phase == "authRequired" => login("default"),
            None => ("network.continueRequest", json!({ "request": id })),
        };
        let answered = bidi.run(method, params);
        tokio::spawn(async move {
            if answered.await.is_err() {
                bidi.post(refusal.0, refusal.1);
            }
        });
        Ok(())
    }
}

/// A mocked response that its page may read, whichever origin it stands in for.
fn response(request: &Request, asker: Option<&str>, status: u16, headers: &[(String, String)], body: &str) -> Value {
    let asked = |name| request.headers.get(name);
    let preflight = asked("access-control-request-method");
    let (status, body) = if preflight.is_some() { (200, "") } else { (status, body) };
    let length = body.len().to_string();
    let usual = [
        ("content-length", Some(&*length)),
        ("cache-control", Some("no-store")),
        ("access-control-allow-origin", asker),
        ("access-control-allow-credentials", Some("true")),
        ("access-control-allow-methods", preflight),
        ("access-control-allow-headers", asked("access-control-request-headers")),
    ];
    let usual = usual.into_iter().filter(|(name, _)| headers.iter().all(|given| given.0 != *name));
    let all = usual.filter_map(|(name, value)| Some((name, value?))).chain(headers.iter().map(|it| (&*it.0, &*it.1)));
    let text = |value: &str| json!({ "type": "string", "value": value });
    let headers: Vec<_> = all.map(|(name, value)| json!({ "name": name, "value": text(value) })).collect();
    let body = json!({ "type": "base64", "value": BASE64_STANDARD.encode(body) });
    json!({ "request": request.request, "statusCode": status, "headers": headers, "body": body })
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn a_pattern_is_a_substring_or_a_glob() {
        let matches = |pattern| Pattern::new(Some(pattern)).matches("https://Example.com/api/trips.json?v=2");
        for pattern in ["", "/API/", "*.json", "**/api/*", "/api/*.json?v=*", "https://*.com/*", "json?v"] {
            assert!(matches(pattern), "{pattern}");
        }
        for pattern in ["*.js", "/apx", "http://*", "*trips?json*", "*/api"] {
            assert!(!matches(pattern), "{pattern}");
        }
        assert!(Pattern::new(Some("bücher.example:81/a b")).matches("http://xn--bcher-kva.example:81/a%20b"));
    }
}
