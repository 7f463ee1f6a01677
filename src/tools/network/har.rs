//! A tab's requests as an HTTP Archive 1.2.

use std::path::PathBuf;

use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use url::Url;

use super::requests::{Selection, visible};
use super::shown::{self, Header, Message, Timing};
use crate::error::Result;
use crate::events::Request;
use crate::page::{Tab, output};
use crate::text::{Render, Text};
use crate::tools::Call;

/// Past this many bytes, older entries go without their bodies.
const MAX_BODIES: usize = 16 << 20;
/// How many entries' bodies are asked for at a time.
const BATCH: usize = 8;

#[derive(Serialize, JsonSchema)]
pub struct Archive {
    path: PathBuf,
    entries: usize,
    /// How many of the oldest requests the log had no room for.
    dropped: usize,
}

impl Render for Archive {
    fn render(&self, text: &mut Text) {
        let dropped =
            if self.dropped > 0 { format!("; the oldest {} were dropped", self.dropped) } else { String::new() };
        text.say(format!("saved {} requests to {}{dropped}", self.entries, self.path.display()));
    }
}

pub async fn save(call: Call, tab: Tab, selection: Selection) -> Result<Archive> {
    call.admit_tab(&tab).await?;
    let (mut requests, dropped) = visible(&tab);
    requests.retain(|request| selection.takes(&tab, request));
    let (mut entries, mut size) = (Vec::new(), 0);
    for batch in requests.rchunks(BATCH) {
        let messages = join_all(batch.iter().map(|request| shown::messages(&tab, request, size < MAX_BODIES))).await;
        for (request, (sent, received)) in batch.iter().zip(messages).rev() {
            size += received.iter().chain([&sent]).filter_map(|it| it.body.as_ref()).map(String::len).sum::<usize>();
            entries.push(entry(&tab, request, sent, received));
        }
    }
    entries.reverse();
    let count = entries.len();
    let mut har = json!({ "log": {
        "version": "1.2",
        "creator": { "name": "bidi-browser-mcp", "version": crate::VERSION },
        "browser": { "name": tab.browser.name, "version": tab.browser.version },
    } });
    har["log"]["entries"] = entries.into();
    tab.policy.secrets.mask_json(&mut har);
    let path = output::save(&call.settings, "requests", "har", har.to_string().as_bytes())?;
    Ok(Archive { path, entries: count, dropped })
}

fn entry(tab: &Tab, request: &Request, sent: Message, received: Option<Message>) -> Value {
    let response = request.response.clone().unwrap_or_default();
    let received = received.unwrap_or(Message { headers: Vec::new(), body: None, omitted: None });
    let url = Url::parse(&request.redact(&tab.policy, &request.url)).ok();
    let query = url.iter().flat_map(Url::query_pairs);
    let query: Vec<_> = query.map(|(name, value)| Header { name: name.into(), value: value.into() }).collect();
    let header = |message: &Message, name| message.headers.iter().find(|it| it.name == name).map(|it| it.value.clone());
    let body = |message: &Message| {
        let mut body = json!({ "mimeType": header(message, "content-type").unwrap_or_default() });
        message.body.iter().for_each(|text| body["text"] = text.as_str().into());
        message.omitted.iter().for_each(|why| body["comment"] = format!("body omitted: {why}").into());
        body
    };
    let Timing { dns, connect, wait, receive } = Timing::of(request);
    let started = jiff::Timestamp::from_millisecond(request.timestamp as i64).unwrap_or_default();
    let mut entry = json!({
        "startedDateTime": format!("{started:.3}"),
        "time": dns + connect + wait + receive,
        "request": {
            "method": request.method, "url": url.as_ref().map_or("about:invalid".into(), as_uri),
            "httpVersion": response.protocol, "cookies": [], "headers": sent.headers, "queryString": query,
            "headersSize": -1, "bodySize": request.body_size,
        },
        "response": {
            "status": response.status, "statusText": response.status_text, "httpVersion": response.protocol,
            "cookies": [], "headers": received.headers, "content": body(&received),
            "redirectURL": header(&received, "location").unwrap_or_default(), "headersSize": -1, "bodySize": -1,
        },
        "cache": {},
        "timings": { "dns": dns, "connect": connect, "send": 0, "wait": wait, "receive": receive },
    });
    entry["response"]["content"]["size"] = request.size().unwrap_or_default().into();
    request.error.iter().for_each(|error| entry["response"]["comment"] = error.as_str().into());
    if request.body_size > 0 {
        entry["request"]["postData"] = body(&sent);
    }
    entry
}

/// Browsers leave some characters in an address that RFC 3986, and so a validator, does not admit.
fn as_uri(url: &Url) -> String {
    let (start, rest) = (&url[..url::Position::BeforePath], &url[url::Position::BeforePath..url::Position::AfterQuery]);
    let escape = |c: char| if "[]{}|\\^`".contains(c) { format!("%{:02X}", c as u8) } else { c.into() };
    start.to_owned() + &rest.chars().map(escape).collect::<String>()
}
