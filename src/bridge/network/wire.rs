//! Requests, responses, headers and bytes, between CDP's forms and BiDi's.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::bridge::{Failure, Result};
use crate::cdp::Field;

#[derive(Deserialize)]
#[serde(tag = "type", content = "value", rename_all = "camelCase")]
pub enum Bytes {
    String(String),
    Base64(String),
}

impl Bytes {
    pub fn text(&self) -> Result<String> {
        match self {
            Self::String(text) => Ok(text.clone()),
            Self::Base64(encoded) => {
                Ok(String::from_utf8_lossy(&BASE64_STANDARD.decode(encoded).map_err(Failure::invalid)?).into_owned())
            }
        }
    }

    pub fn base64(self) -> String {
        match self {
            Self::String(text) => BASE64_STANDARD.encode(text),
            Self::Base64(encoded) => encoded,
        }
    }
}

pub fn decoded_size(base64: &str) -> usize {
    base64.trim_end_matches('=').len() * 3 / 4
}

/// CDP's map of headers, in which a repeated header's values are joined by newlines, as BiDi's list.
fn headers(map: &Value) -> Value {
    let fields = map.as_object().into_iter().flatten().filter(|(name, _)| !name.starts_with(':'));
    let each = fields.flat_map(|(name, values)| values.text().split('\n').map(move |value| (name, value)));
    each.map(|(name, value)| json!({ "name": name, "value": { "type": "string", "value": value } })).collect()
}

fn headers_size(headers: &Value) -> usize {
    let size = |header: &Value| header["name"].text().len() + header["value"]["value"].text().len() + ": \r\n".len();
    headers.list().iter().map(size).sum()
}

/// `event` is the CDP event that told of the request, and `sent` what the network service says went out.
pub fn request(id: &str, event: &Value, sent: Option<&Value>, timings: Value) -> Value {
    let request = &event["request"];
    let headers = headers(&sent.unwrap_or(request)["headers"]);
    let decoded = |part: &Value| decoded_size(part["bytes"].text());
    let body_size = match request.get("postDataEntries") {
        Some(parts) => Some(parts.list().iter().map(decoded).sum()),
        None => (request["hasPostData"] != true).then_some(0),
    };
    let (destination, initiator) = match event.get("type").unwrap_or(&event["resourceType"]).text() {
        "Document" => ("document", None),
        "Stylesheet" => ("style", Some("link")),
        "Image" => ("image", Some("img")),
        "Media" => ("video", Some("video")),
        "Font" => ("font", Some("css")),
        "Script" => ("script", Some("script")),
        "TextTrack" => ("track", Some("track")),
        "Manifest" => ("manifest", Some("link")),
        "XHR" => ("", Some("xmlhttprequest")),
        "Fetch" => ("", Some("fetch")),
        "Ping" => ("", Some("beacon")),
        _ => ("", Some("other")),
    };
    json!({
        "request": id,
        "url": format!("{}{}", request["url"].text(), request["urlFragment"].text()),
        "method": request["method"],
        "headersSize": headers_size(&headers),
        "headers": headers,
        "bodySize": body_size,
        "destination": destination,
        "initiatorType": initiator,
        "timings": timings,
    })
}

/// Times since the epoch, in milliseconds, and zero for what has not happened. `end` is on CDP's monotonic clock.
pub fn timings(event: &Value, response: Option<&Value>, end: Option<f64>) -> Value {
    let start = event["wallTime"].number() * 1000.0;
    let wall = |monotonic: f64| start + (monotonic - event["timestamp"].number()) * 1000.0;
    let timing = response.map_or(&Value::Null, |response| &response["timing"]);
    let at = |phase: &str| {
        let offset = timing[phase].as_f64().filter(|offset| *offset >= 0.0);
        offset.map_or(0.0, |offset| wall(timing["requestTime"].number()) + offset)
    };
    json!({
        "timeOrigin": 0, "requestTime": start, "redirectStart": 0, "redirectEnd": 0, "fetchStart": start,
        "dnsStart": at("dnsStart"), "dnsEnd": at("dnsEnd"),
        "connectStart": at("connectStart"), "connectEnd": at("connectEnd"), "tlsStart": at("sslStart"),
        "requestStart": at("sendStart"), "responseStart": at("receiveHeadersEnd"), "responseEnd": end.map_or(0.0, wall),
    })
}

/// How much of a response has arrived.
#[derive(Clone, Copy, Default)]
pub struct Sizes {
    /// On the wire, headers included.
    pub received: u64,
    /// The body, decoded.
    pub content: u64,
}

/// `received` is what the network service says came in: it alone has Set-Cookie, and a 304 as it was sent.
pub fn response(response: &Value, received: Option<&Value>, cached: bool, sizes: Sizes) -> Value {
    let headers = headers(&received.unwrap_or(response)["headers"]);
    let head = response["encodedDataLength"].number() as u64;
    let status = received.map_or(&response["status"], |received| &received["statusCode"]);
    json!({
        "url": response["url"],
        "protocol": response["protocol"].text(),
        "status": status,
        "statusText": if status == 304 { "Not Modified" } else { response["statusText"].text() },
        "fromCache": cached || response["fromDiskCache"] == true || response["fromPrefetchCache"] == true,
        "headersSize": headers_size(&headers),
        "headers": headers,
        "mimeType": response["mimeType"].text(),
        "bytesReceived": sizes.received.max(head),
        "bodySize": sizes.received.saturating_sub(head),
        "content": { "size": sizes.content },
    })
}
