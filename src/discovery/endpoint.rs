//! Debugging endpoints: the loopback rule, the files in which browsers announce them, and what answers at a port.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use url::{Host, Url};

use super::Family;
use crate::config::Settings;
use crate::error::{Code, Result};
use crate::os;

/// Windows takes 2 s to refuse a connection to a closed port, where an open one on loopback accepts at once.
const LOOPBACK_CONNECT: Duration = Duration::from_millis(500);
const ANSWER: Duration = Duration::from_secs(3);
const MAX_ANSWER: u64 = 64 << 10;

/// Refuses an endpoint that is not on loopback, unless `BIDI_ALLOW_REMOTE` is set. It resolves no name.
pub fn check_endpoint(endpoint: &Url, settings: &Settings) -> Result<()> {
    if settings.allow_remote { Ok(()) } else { require_loopback(endpoint) }
}

pub fn require_loopback(endpoint: &Url) -> Result<()> {
    if is_loopback(endpoint) {
        return Ok(());
    }
    Err(Code::NotPermitted
        .because(format!("The endpoint at {} is not on loopback.", endpoint.host_str().unwrap_or_default()))
        .fix("Use 127.0.0.1, or set BIDI_ALLOW_REMOTE=true if you trust that machine and the network between."))
}

pub fn is_loopback(endpoint: &Url) -> bool {
    match endpoint.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => IpAddr::from(address).to_canonical().is_loopback(),
        None => false,
    }
}

/// The WebSocket address of a host and a port, with no path.
pub(super) fn address(host: &str, port: u16) -> Option<Url> {
    let host = host.parse().map(Host::Ipv6).or_else(|_| Host::parse(host)).ok()?;
    Url::parse(&format!("ws://{host}:{port}")).ok().filter(|_| port > 0)
}

/// Where a browser announces its port. A killed browser leaves the file behind.
pub fn port_file(profile: &Path, family: Family) -> PathBuf {
    profile.join(match family {
        Family::Firefox => "WebDriverBiDiServer.json",
        Family::Chromium => "DevToolsActivePort",
    })
}

/// The endpoint that a profile's port file names. `None` while the file is absent or half written.
pub fn read_port_file(profile: &Path, family: Family) -> Option<Url> {
    parse_port_file(&os::read_text(&port_file(profile, family)).ok()?, family)
}

fn parse_port_file(text: &str, family: Family) -> Option<Url> {
    #[derive(Deserialize)]
    struct Announcement {
        ws_host: String,
        ws_port: u16,
    }
    match family {
        Family::Firefox => {
            let Announcement { ws_host, ws_port } = serde_json::from_str(text).ok()?;
            address(&ws_host, ws_port)?.join("/session").ok()
        }
        Family::Chromium => {
            let mut lines = text.split_whitespace();
            let (port, path) = (lines.next()?.parse().ok()?, lines.next()?);
            address("127.0.0.1", port)?.join(path).ok().filter(|_| path.starts_with("/devtools/browser/"))
        }
    }
}

/// What listens at a port.
#[derive(Debug, PartialEq)]
pub(super) enum Listener {
    Firefox,
    /// With the path of its WebSocket.
    Chromium(String),
    /// A bare 404, which is all that Chromium says when it was opened up at `chrome://inspect`.
    Guarded,
    /// It accepts connections and does not answer, as a very busy browser does.
    Silent,
    /// Nothing, or something that is no browser.
    Other,
}

/// Asks a port what it is with one plain HTTP request, once the loopback rule allows.
pub(super) async fn probe(endpoint: &Url, settings: &Settings) -> Result<Listener> {
    check_endpoint(endpoint, settings)?;
    let host = endpoint.host_str().filter(|&host| host != "localhost").unwrap_or("127.0.0.1");
    let scheme = if matches!(endpoint.scheme(), "wss" | "https") { "https" } else { "http" };
    let url = format!("{scheme}://{host}:{}/json/version", endpoint.port_or_known_default().unwrap_or_default());
    let connect = if is_loopback(endpoint) { LOOPBACK_CONNECT } else { ANSWER };
    Ok(tokio::task::spawn_blocking(move || ask(&url, connect)).await.unwrap_or(Listener::Other))
}

fn ask(url: &str, connect: Duration) -> Listener {
    #[derive(Deserialize)]
    struct Version {
        #[serde(rename = "User-Agent", default)]
        user_agent: String,
        #[serde(rename = "webSocketDebuggerUrl")]
        endpoint: Url,
    }
    let agent = ureq::Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
    let agent = agent.timeout_connect(Some(connect)).timeout_global(Some(connect + ANSWER)).build().new_agent();
    let mut response = match agent.get(url).call() {
        Ok(response) => response,
        Err(ureq::Error::Timeout(stage)) if stage != ureq::Timeout::Connect => return Listener::Silent,
        Err(_) => return Listener::Other,
    };
    match response.headers().get("server") {
        Some(server) if server == "httpd.js" => return Listener::Firefox,
        None if response.status() == 404 && !response.headers().contains_key("date") => return Listener::Guarded,
        _ => {}
    }
    let body = response.body_mut().with_config().limit(MAX_ANSWER).read_to_vec().unwrap_or_default();
    match serde_json::from_slice(&body) {
        // An editor or a chat program under a debugger speaks CDP too, and is not the person's browser.
        Ok(Version { user_agent, endpoint }) if !user_agent.contains("Electron/") => {
            Listener::Chromium(endpoint.path().to_owned())
        }
        _ => Listener::Other,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn allowed(url: &str, allow_remote: bool) -> bool {
        let overrides = serde_json::json!({ "config": "/no/such/config.toml", "allowRemote": allow_remote });
        let config = crate::config::Config::load(overrides.as_object().unwrap().clone()).unwrap();
        check_endpoint(&url.parse().unwrap(), &config.settings().unwrap()).is_ok()
    }

    #[test]
    fn only_loopback_passes_without_the_setting() {
        for host in ["127.0.0.1", "127.9.8.7", "LocalHost", "[::1]", "[::ffff:127.0.0.1]", "0x7f.1"] {
            assert!(allowed(&format!("ws://{host}:9222/session"), false), "{host}");
        }
        for host in
            ["192.0.2.1", "0.0.0.0", "[::]", "localhost.test", "127.0.0.1.test", "localhost@a.test", "a.localhost"]
        {
            let url = format!("ws://{host}:9222/session");
            assert!(!allowed(&url, false) && allowed(&url, true), "{host}");
        }
    }

    #[test]
    fn port_files_name_their_endpoint() {
        let read = |text, family| parse_port_file(text, family).map(String::from);
        assert_eq!(read(r#"{"ws_host":"::1","ws_port":9}"#, Family::Firefox).unwrap(), "ws://[::1]:9/session");
        assert_eq!(read("9\r\n/devtools/browser/a", Family::Chromium).unwrap(), "ws://127.0.0.1:9/devtools/browser/a");
        for half in ["", "9", "9\n/devto", r#"{"ws_host":"127.0.0.1""#, r#"{"ws_host":"127.0.0.1","ws_port":0}"#] {
            assert_eq!(read(half, Family::Firefox).or(read(half, Family::Chromium)), None, "{half}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_chromium_port_file_never_leads_off_loopback(path in "(/devtools/browser/)?[a/@.:\\\\]{0,12}") {
            let endpoint = parse_port_file(&format!("9222\n{path}"), Family::Chromium);
            prop_assert!(endpoint.is_none_or(|endpoint| is_loopback(&endpoint)));
        }
    }
}
