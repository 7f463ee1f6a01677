//! The requests of one tab, while it is subscribed to them. Bodies stay in the browser until they are asked for.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use encoding_rs::{Encoding, UTF_8};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::Instant;
use url::{Position, Url};

use super::{Moment, Provenance, Ring};
use crate::bidi::{Held, RequestId};
use crate::policy::{Policy, Secrets, is_secret_name};
use crate::text;

/// A collector that has seen more requests than this ends at the next navigation, unless the subscription is lasting.
const MAX_COLLECTED: usize = 100;
const MAX_URL: usize = 4000;
/// Of all the headers of one message, in bytes.
const MAX_HEADERS: usize = 16 << 10;

#[derive(Default)]
pub struct Network {
    pub requests: Ring<Request, 2000>,
    pub subscription: Option<Held>,
    pub collector: Option<Held>,
    /// How many requests the collector has seen.
    collected: usize,
    /// Whether the subscription goes on through navigations.
    pub lasting: bool,
    /// When the agent's latest action in the tab began.
    pub acted: Moment,
    /// By the step at which each holds requests up.
    pub intercepts: HashMap<&'static str, Held>,
    /// Whether it has had one, so that the requests held up in it are ours to answer.
    pub intercepted: bool,
    /// The agent asked that the cache be bypassed.
    pub cache_off: bool,
    /// What the browser was last told of that.
    pub bypassing: bool,
    /// The agent has taken it offline.
    pub offline: bool,
}

/// One request and its response. Each hop of a redirect is one.
#[derive(Clone)]
pub struct Request {
    pub id: RequestId,
    /// The agent's name for it, unique in the connection.
    pub number: u64,
    pub method: String,
    pub url: String,
    /// `document`, `fetch`, `script`, `style`, `image`, `font`, `media` or `other`.
    pub kind: &'static str,
    pub headers: Headers,
    pub body_size: u64,
    pub response: Option<Response>,
    /// The browser's name for why no whole response came.
    pub error: Option<String>,
    pub timings: Timings,
    /// Milliseconds since 1970.
    pub timestamp: f64,
    /// How many milliseconds it took.
    pub duration: Option<f64>,
    pub began: Instant,
    pub at: Moment,
    pub ended: Option<Moment>,
    /// When it was first seen to have failed, which a status shows before the body has come.
    pub failed_at: Option<Moment>,
    /// The page that sent it.
    pub from: Provenance,
    /// It loads the tab's own document.
    pub navigates: bool,
    /// Whether a wait has taken its start, and its end.
    pub awaited: [bool; 2],
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Response {
    pub status: u16,
    pub status_text: String,
    pub protocol: String,
    pub from_cache: bool,
    pub headers: Headers,
    pub body_size: Option<f64>,
    pub content: Content,
}

#[derive(Clone, Default, Deserialize)]
pub struct Content {
    pub size: Option<f64>,
}

/// In milliseconds from a common origin; zero for a step that did not happen.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Timings {
    pub dns_start: f64,
    pub dns_end: f64,
    pub connect_start: f64,
    pub connect_end: f64,
    pub request_start: f64,
    pub response_start: f64,
    pub response_end: f64,
}

/// Names in lower case, with their values.
#[derive(Clone, Default, Deserialize)]
#[serde(from = "Vec<Header>")]
pub struct Headers(pub Vec<(String, String)>);

#[derive(Deserialize)]
struct Header {
    name: String,
    value: Bytes,
}

/// Text, or base64 where `kind` says so.
#[derive(Deserialize)]
pub struct Bytes {
    #[serde(rename = "type")]
    pub kind: String,
    pub value: String,
}

impl Bytes {
    /// `None` for what is not text.
    pub fn text(self) -> Option<String> {
        self.text_by(&Headers::default())
    }

    /// Like [`Bytes::text`], in the charset that its message's `headers` declare.
    pub fn text_by(self, headers: &Headers) -> Option<String> {
        let text = match self.kind.as_str() {
            "base64" => {
                let bytes = BASE64_STANDARD.decode(self.value).ok()?;
                let (text, _, malformed) = headers.charset().unwrap_or(UTF_8).decode(&bytes);
                (!malformed).then(|| text.into_owned())?
            }
            _ => self.value,
        };
        Some(text).filter(|text| !text.contains('\0'))
    }
}

impl From<Vec<Header>> for Headers {
    fn from(headers: Vec<Header>) -> Self {
        let mut room = MAX_HEADERS;
        let fit = |Header { name, value }| {
            room = room.checked_sub(name.len())?;
            let left = room.checked_sub(value.value.len());
            room = left.unwrap_or(room);
            Some((name.to_lowercase(), if left.is_some() { value.value } else { "(too long)".into() }))
        };
        Self(headers.into_iter().map_while(fit).collect())
    }
}

impl Headers {
    fn charset(&self) -> Option<&'static Encoding> {
        let kind = self.get("content-type")?.to_lowercase();
        Encoding::for_label(kind.split_once("charset=")?.1.split(';').next()?.trim().trim_matches('"').as_bytes())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|header| header.0 == name).map(|header| header.1.as_str())
    }
}

/// Any of the `network` events.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    request: Sent,
    navigation: Option<String>,
    timestamp: f64,
    response: Option<Response>,
    error_text: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Sent {
    request: RequestId,
    url: String,
    method: String,
    headers: Headers,
    body_size: Option<f64>,
    destination: Option<String>,
    initiator_type: Option<String>,
    #[serde(default)]
    timings: Timings,
}

impl Sent {
    fn kind(&self, navigation: bool) -> &'static str {
        // Firefox 129 states no destination but in the header.
        let destination = self.destination.as_deref().or(self.headers.get("sec-fetch-dest"));
        match (destination.unwrap_or_default(), self.initiator_type.as_deref()) {
            _ if navigation => "document",
            ("document" | "iframe" | "frame", _) => "document",
            ("script" | "worker", _) => "script",
            ("style", _) => "style",
            ("image", _) => "image",
            ("font", _) => "font",
            ("audio" | "video" | "track", _) => "media",
            _ if self.headers.get("accept") == Some("text/event-stream") => "other",
            (_, Some("fetch" | "xmlhttprequest")) | ("empty", None) => "fetch",
            _ => "other",
        }
    }
}

impl Request {
    /// Whether an agent may know of it.
    pub fn is_allowed(&self, policy: &Policy) -> bool {
        policy.check_part(&self.url).is_ok() && (self.navigates || self.from.is_allowed(policy))
    }

    /// One of its bodies with the secrets masked, among them any echo of its own credential headers.
    pub fn redact(&self, policy: &Policy, body: &str) -> String {
        let own = Secrets::default();
        let answered = self.response.iter().flat_map(|response| &response.headers.0);
        for (name, value) in self.headers.0.iter().chain(answered).filter(|(name, _)| is_secret_name(name)) {
            let parts = value.split(';').take(if name == "set-cookie" { 1 } else { usize::MAX });
            let values = parts.map(|part| part.trim().split_once(['=', ' ']).map_or(part, |(_, value)| value));
            values.filter(|value| value.len() >= 8 && body.contains(value)).for_each(|value| own.add(value));
        }
        policy.secrets.redact_with(&own, body)
    }

    pub fn status(&self) -> Option<u16> {
        self.response.as_ref().map(|response| response.status)
    }

    /// Of the response's body, in bytes: unpacked, where the browser says. Firefox (153, 157) mostly does not.
    pub fn size(&self) -> Option<u64> {
        let response = self.response.as_ref()?;
        Some(response.content.size.filter(|&size| size > 0.0).or(response.body_size)? as u64)
    }

    /// Whether the response's body is likely to be over `limit` bytes when it is read.
    pub fn exceeds(&self, limit: usize) -> bool {
        let packed = |it: &Response| it.content.size <= Some(0.0) && it.headers.get("content-encoding").is_some();
        self.size() > Some(if self.response.as_ref().is_some_and(packed) { limit / 8 } else { limit } as u64)
    }

    /// Whether it went wrong, as opposed to being called off by its page or by a navigation.
    pub fn failed(&self) -> bool {
        let called_off = |error: &String| error.contains("ABORT") || error.contains("CANCEL");
        self.status() >= Some(400) || self.error.as_ref().is_some_and(|error| !called_off(error))
    }
}

/// An address that is short enough to keep, and on the same site. A cut through credentials would make them the host.
pub(super) fn bounded(url: &str) -> String {
    match (url.len() > MAX_URL).then(|| Url::parse(url)) {
        Some(Ok(url)) if url.has_host() => {
            let (host, rest) = (&url[Position::BeforeHost..Position::BeforePath], &url[Position::BeforePath..]);
            format!("{}://{host}{}", url.scheme(), text::cut(rest, MAX_URL))
        }
        Some(Err(_)) => String::new(),
        _ => text::cut(url, MAX_URL),
    }
}

impl Network {
    /// Takes in an event of the tab itself, or else of one of its frames.
    pub(super) fn apply(
        &mut self,
        event: &str,
        params: &RawValue,
        (from, of_tab): (Provenance, bool),
        (now, last_number): (Moment, &mut u64),
    ) -> serde_json::Result<()> {
        let Event { request: sent, navigation, timestamp, response, error_text } = serde_json::from_str(params.get())?;
        if sent.url.starts_with("data:") {
            return Ok(());
        }
        let url = bounded(&sent.url);
        if event == "beforeRequestSent" {
            *last_number += 1;
            self.collected += 1;
            self.requests.push(Request {
                number: *last_number,
                url,
                kind: sent.kind(navigation.is_some()),
                // The last requests of a page can be reported after its tab has moved on.
                from: sent.headers.get("referer").into_iter().fold(from, Provenance::with),
                navigates: of_tab && navigation.is_some(),
                body_size: sent.body_size.unwrap_or_default() as u64,
                id: sent.request,
                method: text::line(&sent.method, 20),
                headers: sent.headers,
                timings: sent.timings,
                response: None,
                error: None,
                timestamp,
                duration: None,
                began: Instant::now(),
                at: now,
                ended: None,
                failed_at: None,
                awaited: [false; 2],
            });
            return Ok(());
        }
        let same = |request: &&mut Request| request.id == sent.request && request.url == url;
        let Some(request) = self.requests.iter_mut().rfind(same) else { return Ok(()) };
        (request.headers, request.timings, request.error) = (sent.headers, sent.timings, error_text);
        request.response = response.or(request.response.take());
        request.failed_at = request.failed_at.or(request.failed().then_some(now));
        if matches!(event, "responseCompleted" | "fetchError") {
            (request.ended, request.duration) = (Some(now), Some((timestamp - request.timestamp).max(0.0)));
        }
        Ok(())
    }

    /// Ends a subscription that is not lasting: with one, Firefox takes two to three times as long to load a page.
    pub fn before_navigation(&mut self) {
        if !self.lasting {
            self.subscription = None;
            // A collector costs a load nothing, but the browser frees its bodies only with it.
            if self.collected > MAX_COLLECTED {
                (self.collector, self.collected) = (None, 0);
            }
        }
    }
}
