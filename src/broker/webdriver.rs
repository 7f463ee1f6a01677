//! Borrows a browser from a Selenium Grid or another WebDriver server, and gives it back. Every function blocks.
//!
//! The credentials in a server's address go in a header, and into no error or log.

use std::time::Duration;

use serde_json::{Value, json};
use url::Url;

use super::holdings::{Holding, Holdings, Record};
use crate::discovery::{Brand, Family, is_loopback};
use crate::error::{Code, Error, Result};
use crate::{os, transport};

/// A Grid keeps a request in its queue for five minutes.
const NEW_SESSION: Duration = Duration::from_secs(330);
const END_SESSION: Duration = Duration::from_secs(10);

/// A server's session, which dropping gives back.
pub struct Borrowed {
    session: Url,
    record: Record,
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        give_back(&self.session);
        self.record.erase();
    }
}

/// Asks `server` for a browser with the capabilities `always`, and returns it with those that it has.
pub fn borrow(
    server: &Url,
    mut always: Value,
    browser: Option<&str>,
    headless: bool,
    holdings: &Holdings,
) -> Result<(Borrowed, Value)> {
    always["webSocketUrl"] = true.into();
    let choices: Vec<_> = match browser {
        Some(name) => vec![choice(browser_name(name), server, headless)],
        None => vec![choice("firefox", server, headless), choice("chrome", server, headless), json!({})],
    };
    let body = json!({ "capabilities": { "alwaysMatch": always, "firstMatch": choices } });
    let sessions = child(server, "session");
    let mut value = exchange("POST", &sessions, body.to_string(), NEW_SESSION)?;
    let id = value["sessionId"].as_str().ok_or_else(|| refused(server, "gave no session"))?;
    let session = child(&sessions, id);
    let record = holdings.record(&Holding::Borrowed(session.clone()));
    Ok((Borrowed { session, record }, value["capabilities"].take()))
}

pub fn give_back(session: &Url) {
    if let Err(error) = exchange("DELETE", session, String::new(), END_SESSION) {
        tracing::warn!("could not give a browser back: {error}");
    }
}

/// The BiDi address in a session's capabilities. It gets the server's credentials if it is on the same host and port.
pub fn socket(server: &Url, capabilities: &Value) -> Result<Url> {
    let address = capabilities["webSocketUrl"].as_str().and_then(|text| Url::parse(text).ok());
    let mut address = address.filter(|address| ["ws", "wss"].contains(&address.scheme())).ok_or_else(|| {
        Code::Unsupported
            .because("The WebDriver server's browser does not offer WebDriver BiDi.")
            .fix("Use a current Selenium Grid 4, geckodriver or ChromeDriver.")
    })?;
    let is_downgrade = server.scheme() == "https" && address.scheme() == "ws";
    let is_same = address.host() == server.host() && address.port_or_known_default() == server.port_or_known_default();
    if is_same && !is_downgrade && address.username().is_empty() {
        let _ = address.set_username(server.username()).and(address.set_password(server.password()));
    }
    Ok(address)
}

/// WebDriver's name for the browser that `BIDI_BROWSER` names.
fn browser_name(wanted: &str) -> &str {
    match Brand::named_in(wanted) {
        Some(Brand { id: "edge", .. }) => "MicrosoftEdge",
        Some(Brand { family: Family::Firefox, .. }) => "firefox",
        Some(Brand { family: Family::Chromium, .. }) => "chrome",
        None => wanted,
    }
}

fn choice(name: &str, server: &Url, headless: bool) -> Value {
    let (options, flags) = match name {
        "firefox" => ("moz:firefoxOptions", vec![headless.then_some("-headless")]),
        "chrome" | "MicrosoftEdge" => {
            // A driver beside us most likely runs as we do, and as root Chromium refuses to start with its sandbox on.
            let unsandboxed = (os::is_root() && is_loopback(server)).then_some("--no-sandbox");
            let options = if name == "chrome" { "goog:chromeOptions" } else { "ms:edgeOptions" };
            (options, vec![headless.then_some("--headless=new"), unsandboxed])
        }
        _ => return json!({ "browserName": name }),
    };
    json!({ "browserName": name, options: { "args": flags.into_iter().flatten().collect::<Vec<_>>() } })
}

fn child(parent: &Url, name: &str) -> Url {
    let mut address = parent.clone();
    if let Ok(mut segments) = address.path_segments_mut() {
        segments.pop_if_empty().push(name);
    }
    address
}

/// One WebDriver command, and the `value` of its answer.
fn exchange(method: &str, address: &Url, body: String, patience: Duration) -> Result<Value> {
    let mut bare = address.clone();
    let _ = bare.set_username("").and(bare.set_password(None));
    let mut request = ureq::http::Request::builder().method(method).uri(bare.as_str());
    request = request.header("Content-Type", "application/json; charset=utf-8");
    if let Some(credentials) = transport::authorization(address) {
        request = request.header("Authorization", credentials);
    }
    // A redirect or a proxy could lead off loopback, and the browser's socket would not follow.
    let config = ureq::Agent::config_builder().max_redirects(0).proxy(None).http_status_as_error(false);
    #[cfg(feature = "tls")]
    let config = if address.scheme() == "https" { config.tls_config(system_trust()) } else { config };
    let agent = config.timeout_global(Some(patience)).build().new_agent();
    let unreachable = |cause: ureq::Error| {
        Code::ConnectionFailed
            .because(format!("Could not reach the WebDriver server at {}.", address.origin().ascii_serialization()))
            .fix("Check that it runs, and BIDI_WEBDRIVER_URL.")
            .quote(cause.to_string())
    };
    let mut response = agent.run(request.body(body).map_err(Error::internal)?).map_err(unreachable)?;
    let text = response.body_mut().read_to_string().map_err(unreachable)?;
    let value =
        serde_json::from_str::<Value>(&text).ok().and_then(|mut answer| answer.get_mut("value").map(Value::take));
    let value = value.unwrap_or_default();
    match response.status().as_u16() {
        200..300 => Ok(value),
        401 | 403 => Err(refused(address, "refused the credentials")),
        status => {
            let error = refused(address, &format!("answered with status {status}"));
            Err(match value["message"].as_str() {
                Some(message) => {
                    error.quote(without_credentials(message, address).chars().take(500).collect::<String>())
                }
                None => error,
            })
        }
    }
}

/// Trusts the system's authorities, as the browser's socket does. A company's Grid often has one of its own.
#[cfg(feature = "tls")]
fn system_trust() -> ureq::tls::TlsConfig {
    use ureq::tls::{Certificate, TlsConfig};
    let roots = rustls_native_certs::load_native_certs().certs;
    TlsConfig::builder().root_certs(roots.iter().map(|root| Certificate::from_der(root).to_owned()).into()).build()
}

/// A server may repeat its own address in an error.
fn without_credentials(text: &str, address: &Url) -> String {
    let secret = address.password().unwrap_or(address.username());
    let decoded = percent_encoding::percent_decode_str(secret).decode_utf8_lossy();
    if secret.is_empty() { text.to_owned() } else { text.replace(secret, "***").replace(&*decoded, "***") }
}

fn refused(server: &Url, how: &str) -> Error {
    Code::SessionFailed
        .because(format!("The WebDriver server at {} {how}.", server.origin().ascii_serialization()))
        .fix("Check BIDI_WEBDRIVER_URL, and that the server has a free browser of the kind in BIDI_BROWSER.")
}
