//! A request as it may be shown or saved: no credentials, and no addresses of sites that are not allowed.

use futures_util::future::{OptionFuture, join};
use schemars::JsonSchema;
use serde::Serialize;

use crate::events::{Headers, Request};
use crate::page::traffic::{self, MAX_BODY};
use crate::page::{Tab, problems};
use crate::policy::{MASK, Policy, is_secret_name};

const TOO_LARGE: &str = "over 2 MiB";

#[derive(Serialize, JsonSchema)]
pub struct Summary {
    /// Such as `r7`.
    pub id: String,
    method: String,
    pub url: String,
    #[serde(rename = "type")]
    kind: &'static str,
    /// Absent until the response begins.
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ms: Option<u64>,
    /// Of the response's body.
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<u64>,
    #[serde(skip)]
    pub line: String,
}

impl Summary {
    pub fn of(tab: &Tab, request: &Request) -> Self {
        let (ms, bytes) = (request.duration.map(|ms| ms as u64), request.size().filter(|_| request.ended.is_some()));
        let id = format!("r{}", request.number);
        let mut line = format!("{id} {} {}", problems::outcome(tab, request), request.kind);
        line.extend(
            bytes.map(|bytes| if bytes < 10_000 { format!(" {bytes}B") } else { format!(" {}kB", bytes / 1000) }),
        );
        line.extend(ms.map(|ms| format!(" {ms}ms")));
        line.extend(request.response.as_ref().filter(|response| response.from_cache).map(|_| " cached"));
        Self {
            method: request.method.clone(),
            url: request.redact(&tab.policy, &request.url),
            kind: request.kind,
            status: request.status(),
            error: request.error.clone(),
            id,
            ms,
            bytes,
            line,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Header {
    pub name: String,
    pub value: String,
}

/// One direction of an exchange.
#[derive(Serialize, JsonSchema)]
pub struct Message {
    pub headers: Vec<Header>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    /// Why a body that there was is not here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub omitted: Option<&'static str>,
}

/// What was sent, and what came back if anything did.
pub async fn messages(tab: &Tab, request: &Request, with_bodies: bool) -> (Message, Option<Message>) {
    let message = async |which, headers: &Headers, has_body: bool, obstacle: Option<&'static str>| {
        let body = match obstacle.or((!with_bodies).then_some("no room")) {
            _ if !has_body => Ok(None),
            Some(obstacle) => Err(obstacle),
            None => match traffic::body(tab, request, which).await.map(|bytes| bytes.text_by(headers)) {
                Some(Some(text)) if text.len() > MAX_BODY => Err(TOO_LARGE),
                Some(Some(text)) => Ok(Some(request.redact(&tab.policy, &text)).filter(|text| !text.is_empty())),
                Some(None) => Err("not text"),
                None => Err("not kept by the browser"),
            },
        };
        let headers = headers.0.iter().map(|(name, value)| header(&tab.policy, request, name, value)).collect();
        Message { headers, omitted: body.as_ref().err().copied(), body: body.unwrap_or_default() }
    };
    let foreign = (!request.from.is_allowed(&tab.policy)).then_some("sent by a site that is not allowed");
    let large = (request.body_size > MAX_BODY as u64).then_some(TOO_LARGE);
    let sent = message("request", &request.headers, request.body_size > 0, foreign.or(large));
    let received = request.response.as_ref().map(|response| {
        // The hops of a redirect share an id, and the browser keeps the last one's body.
        let redirect = response.status / 100 == 3 && response.headers.get("location").is_some();
        let pending = request.ended.is_none().then_some("still arriving");
        let obstacle = pending.or(request.exceeds(MAX_BODY).then_some(TOO_LARGE));
        message("response", &response.headers, !redirect && response.status != 204, obstacle)
    });
    join(sent, OptionFuture::from(received)).await
}

fn header(policy: &Policy, request: &Request, name: &str, value: &str) -> Header {
    let cookie = |pair: &str| pair.split_once('=').map_or(MASK.into(), |(name, _)| format!("{name}={MASK}"));
    let value = match name {
        "cookie" => value.split(';').map(cookie).collect::<Vec<_>>().join(";"),
        "set-cookie" => {
            let line = |line: &str| {
                cookie(line.split(';').next().unwrap_or(line)) + line.find(';').map_or("", |at| &line[at..])
            };
            value.lines().map(line).collect::<Vec<_>>().join("\n")
        }
        _ if is_secret_name(name) || name.ends_with("-key") => {
            let scheme = ["Basic ", "Bearer ", "Digest "].into_iter().find(|scheme| value.starts_with(scheme));
            format!("{}{MASK}", scheme.unwrap_or_default())
        }
        "referer" | "origin" | "location" if !address(request, value).is_some_and(|url| policy.allows(&url)) => {
            "(a site that is not allowed)".into()
        }
        _ => request.redact(policy, value),
    };
    Header { name: name.to_owned(), value }
}

fn address(request: &Request, relative: &str) -> Option<String> {
    Some(url::Url::parse(&request.url).ok()?.join(relative).ok()?.into())
}

/// How many milliseconds each step took.
#[derive(Serialize, JsonSchema)]
pub struct Timing {
    pub dns: f64,
    pub connect: f64,
    pub wait: f64,
    pub receive: f64,
}

impl Timing {
    pub fn of(Request { timings: it, .. }: &Request) -> Self {
        let span =
            |start: f64, end: f64| if start > 0.0 { ((end - start).max(0.0) * 10.0).round() / 10.0 } else { 0.0 };
        Self {
            dns: span(it.dns_start, it.dns_end),
            connect: span(it.connect_start, it.connect_end),
            wait: span(it.request_start, it.response_start),
            receive: span(it.response_start, it.response_end),
        }
    }
}
