//! Which browser an agent gets: what the model wished for, else the first rule of `docs/browsers.md` that applies.

use url::Url;

use crate::broker::Source;
use crate::config::{Config, Mode, Settings, machine};
use crate::discovery::{self, Brand, Candidate, Profile, Wanted};
use crate::error::{Code, Error, Result};

/// What the model asked for. It names no executable, and is bound by `BIDI_MODE` and the loopback rule.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wish {
    /// A running browser: a WebSocket address, a port, `host:port`, a browser's name or a profile's.
    pub target: Option<String>,
    /// Start a browser, whatever else is running.
    pub launch: bool,
    pub browser: Option<String>,
    pub profile: Option<String>,
    pub headless: Option<bool>,
}

pub struct Choice {
    pub source: Source,
    /// Our own sentences, for the first reply.
    pub notes: Vec<String>,
}

impl From<Candidate> for Choice {
    fn from(Candidate { endpoint, family, .. }: Candidate) -> Self {
        Self { source: Source::Attach { endpoint, family }, notes: Vec::new() }
    }
}

pub async fn choose(config: &Config, wish: &Wish, _person: &crate::policy::Person) -> Result<Choice> {
    let settings = &*config.settings()?;
    if let Some(target) = &wish.target {
        return Ok(connect(target.trim(), settings).await?.into());
    }
    if wish.launch && settings.mode == Mode::Attach {
        return Err(Code::NotPermitted
            .because("BIDI_MODE=attach turns launching off.")
            .fix("Use browser.connect, once the person has run `bidi-browser-mcp launch`."));
    }
    let by_server = settings.webdriver_url.as_ref().filter(|_| wish.launch || settings.ws_url.is_none());
    if let Some(server) = by_server.filter(|_| wish.profile.is_none()) {
        discovery::check_endpoint(server, settings)?;
        let browser = wish.browser.clone().or(settings.browser.clone());
        return Ok(Choice { source: Source::WebDriver { server: server.clone(), browser }, notes: Vec::new() });
    }
    if !wish.launch
        && let Some(pinned) = discovery::pinned(settings).await
    {
        return Ok(pinned?.into());
    }

    let wanted = wish.browser.iter().try_fold(Wanted::by(settings)?, |wanted, name| wanted.named(name))?;
    let headless = wish.headless.or(settings.headless).unwrap_or(!machine::has_display());
    if let Some(name) = wish.profile.as_ref().or(settings.profile.as_ref()) {
        let profile = Profile::find(name, &wanted, settings)?;
        return Ok(discovery::serving(&profile, settings)
            .await?
            .ok_or_else(|| none_running(&profile.to_string()))?
            .into());
    }
    if !wish.launch
        && settings.mode != Mode::Launch
        && let Some(running) = discovery::first_running(&wanted, settings).await?
    {
        return Ok(running.into());
    }
    if settings.mode == Mode::Attach {
        return Err(none_running(wanted.brand().map_or("browser", |brand| brand.name)));
    }
    let program = wanted.program()?;
    let source = Source::Launch { executable: program.executable, family: program.brand.family, headless };
    Ok(Choice {
        source,
        notes: vec!["It has no logins; `bidi-browser-mcp setup` lets agents use your own profile.".into()],
    })
}

/// The running browser that `browser.connect` names.
async fn connect(target: &str, settings: &Settings) -> Result<Candidate> {
    if let Some(address) = address_in(target) {
        return discovery::at_address(&address, settings).await;
    }
    if settings.mode == Mode::Launch {
        return Err(Code::NotPermitted
            .because("BIDI_MODE=launch turns the search for running browsers off.")
            .fix("Leave out target, or use browser.launch."));
    }
    if let Some(brand) = Brand::called(target) {
        let found = discovery::first_running(&Wanted::Brand(brand), settings).await?;
        return found.ok_or_else(|| none_running(brand.name));
    }
    let profile = Profile::find(target, &Wanted::Any, settings)?;
    discovery::serving(&profile, settings).await?.ok_or_else(|| none_running(&format!("profile {profile}")))
}

fn address_in(target: &str) -> Option<Url> {
    let is_port = |text: &str| text.parse::<u16>().is_ok();
    let address = match target.rsplit_once(':') {
        _ if target.contains("://") => target.to_owned(),
        Some((_, rest)) if rest.split('/').next().is_some_and(is_port) => format!("ws://{target}"),
        None if is_port(target) => format!("ws://127.0.0.1:{target}"),
        _ => return None,
    };
    Url::parse(&address).ok().filter(|url| matches!(url.scheme(), "ws" | "wss" | "http" | "https"))
}

fn none_running(what: &str) -> Error {
    Code::DiscoveryFailed
        .because(format!("No {what} is running with debugging on."))
        .fix("Ask the person to run `bidi-browser-mcp launch`, then call again.")
}
