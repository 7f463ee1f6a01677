//! Which browser an agent gets: what the model wished for, else the first rule of `docs/browsers.md` that applies.

use std::sync::Arc;

use url::Url;

use crate::broker::Source;
use crate::config::{Config, Mode, Settings, machine};
use crate::discovery::{self, Brand, Candidate, Profile, Wanted};
use crate::error::{Code, Error, Result};
use crate::launch::personal::{self, Plan};
use crate::launch::preferred;
use crate::policy::{Person, Question};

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
    /// A personal profile's name in its browser, where discovery knows it.
    pub profile: Option<String>,
    /// The profile that was asked for by name.
    pub named: Option<Profile>,
    /// Our own sentences, for the first reply.
    pub notes: Vec<String>,
}

impl From<Source> for Choice {
    fn from(source: Source) -> Self {
        Self { source, profile: None, named: None, notes: Vec::new() }
    }
}

impl From<Candidate> for Choice {
    fn from(Candidate { endpoint, family, profile, .. }: Candidate) -> Self {
        Self { profile, ..Source::Attach { endpoint, family }.into() }
    }
}

pub async fn choose(config: &Config, wish: &Wish, person: &Person) -> Result<Choice> {
    let settings = &config.settings()?;
    if let Some(target) = &wish.target {
        return connect(target.trim(), settings).await;
    }
    if wish.launch && settings.mode == Mode::Attach {
        return Err(Code::NotPermitted
            .because("BIDI_MODE=attach turns launching off.")
            .fix("Use browser.connect, once the person has run `npx bidi-browser-mcp launch`."));
    }
    let by_server = settings.webdriver_url.as_ref().filter(|_| wish.launch || settings.ws_url.is_none());
    if let Some(server) = by_server.filter(|_| wish.profile.is_none()) {
        discovery::check_endpoint(server, settings)?;
        let browser = wish.browser.clone().or(settings.browser.clone());
        return Ok(Source::WebDriver { server: server.clone(), browser }.into());
    }
    if !wish.launch
        && let Some(pinned) = discovery::pinned(settings).await
    {
        return Ok(pinned?.into());
    }

    let wanted = Wanted::by(settings)?.narrowed(wish.browser.as_deref())?;
    let headless = wish.headless.unwrap_or_else(|| settings.is_headless());
    let search = !wish.launch && settings.mode != Mode::Launch;
    let profile = match wish.profile.as_ref().or(settings.profile.as_ref()) {
        Some(name) => Some(Profile::find(name, &wanted, settings)?),
        None if search => match discovery::first_running(&wanted, settings).await? {
            Some(running) => return Ok(running.into()),
            None if settings.mode == Mode::Attach => {
                return Err(none_running(wanted.brand().map_or("browser", |brand| brand.name)));
            }
            None if !headless && !config.path().exists() => ask_once(config, &wanted, person).await?,
            None => None,
        },
        None => None,
    };
    if let Some(profile) = profile {
        return open(&profile, &wanted, headless, settings, person).await;
    }
    let program = wanted.program()?;
    let source = Source::Launch { executable: program.executable, family: program.brand.family, headless };
    let note = "It has no logins; `npx bidi-browser-mcp setup` lets agents use the user's own profile.";
    Ok(Choice { notes: vec![note.into()], ..source.into() })
}

/// The question of first use. Saving any answer makes the config file, whose presence ends the asking.
async fn ask_once(config: &Config, wanted: &Wanted, person: &Person) -> Result<Option<Profile>> {
    let settings = config.settings()?;
    let offers = preferred::offers(wanted, &settings);
    if offers.is_empty() || !machine::has_display() {
        return Ok(None);
    }
    let text = "Which browser profile should agents use? In any but a throwaway, each new site needs your consent.";
    let question = Question { text: text.into(), options: preferred::menu(&offers), default: offers.len() };
    let Some(answer) = person.choose(question).await? else { return Ok(None) };
    preferred::save(config.path(), offers.get(answer), wanted, &settings)?;
    Ok(offers.into_iter().nth(answer))
}

/// A named profile, and never another browser.
async fn open(
    profile: &Profile,
    wanted: &Wanted,
    headless: bool,
    settings: &Arc<Settings>,
    person: &Person,
) -> Result<Choice> {
    if settings.mode == Mode::Attach {
        return serving(profile, settings).await;
    }
    let endpoint = match in_time(person, personal::plan(profile, wanted, headless, settings)).await? {
        Plan::Attach(endpoint) => endpoint,
        Plan::Start(launch) => in_time(person, launch.run()).await?,
        Plan::Reopen(launch) => {
            let options = vec!["Leave it as it is".into(), "Reopen it".into()];
            if person.choose(Question { text: launch.question(), options, default: 0 }).await? != Some(1) {
                return Err(launch.not_reopened());
            }
            in_time(person, launch.run()).await?
        }
    };
    Ok(named(profile, endpoint))
}

fn named(profile: &Profile, endpoint: Url) -> Choice {
    Choice { named: Some(profile.clone()), ..Source::Attach { endpoint, family: profile.family }.into() }
}

/// A launch can outlast a call, and goes on without it.
async fn in_time<T>(person: &Person, work: impl Future<Output = Result<T>>) -> Result<T> {
    let late = |_| Code::Timeout.because("The browser is still being started.").fix("Call again.");
    tokio::time::timeout_at(person.deadline, work).await.map_err(late)?
}

async fn serving(profile: &Profile, settings: &Settings) -> Result<Choice> {
    let found =
        discovery::serving(profile, settings).await?.ok_or_else(|| none_running(&format!("profile {profile}")))?;
    profile.require_alone().map(|()| named(profile, found.endpoint))
}

/// The running browser that `browser.connect` names.
async fn connect(target: &str, settings: &Settings) -> Result<Choice> {
    if let Some(address) = address_in(target) {
        return discovery::at_address(&address, settings).await.map(Choice::from);
    }
    if settings.mode == Mode::Launch {
        return Err(Code::NotPermitted
            .because("BIDI_MODE=launch turns the search for running browsers off.")
            .fix("Leave out target, or use browser.launch."));
    }
    if let Some(brand) = Brand::called(target) {
        let found = discovery::first_running(&Wanted::Brand(brand), settings).await?;
        return found.map(Choice::from).ok_or_else(|| none_running(brand.name));
    }
    serving(&Profile::find(target, &Wanted::Any, settings)?, settings).await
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
        .fix("Ask the person to run `npx bidi-browser-mcp launch`, then call again.")
}
