//! The running browsers that can be attached to. Files and command lines give leads; only an answer confirms one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::Serialize;
use url::Url;

use super::endpoint::{Listener, address, probe};
use super::processes::{Running, is_driven, running};
use super::profiles::is_throwaway;
use super::{Brand, Family, Lock, Profile, Wanted, check_endpoint, profiles, read_port_file};
use crate::config::{Mode, Settings};
use crate::error::{Code, Error, Result};

const DEFAULT_HOST: &str = "127.0.0.1";
const DEFAULT_PORT: u16 = 9222;

/// How an endpoint was found.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Found {
    Given,
    PortFile,
    Process,
    DefaultPort,
}

/// A browser's debugging endpoint.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Candidate {
    #[schemars(with = "String")]
    pub endpoint: Url,
    pub source: Found,
    pub family: Family,
    /// The browser's name, or its family's.
    pub browser: &'static str,
    pub profile: Option<String>,
    pub profile_dir: Option<PathBuf>,
    #[serde(skip)]
    brand: Option<&'static Brand>,
}

impl Candidate {
    fn new(endpoint: Url, source: Found, family: Family) -> Self {
        let browser = Brand::plain(family).name;
        Self { endpoint, source, family, browser, profile: None, profile_dir: None, brand: None }
    }

    fn of(self, brand: Option<&'static Brand>) -> Self {
        Self { brand, browser: brand.map_or(self.browser, |brand| brand.name), ..self }
    }

    fn in_profile(self, profile: &Profile) -> Self {
        let name = <[Profile; 1]>::try_from(profile.open_ones()).ok().map(|[only]| only.name);
        Self { profile: name, profile_dir: Some(profile.folder.clone()), ..self.of(profile.brand) }
    }

    /// What a profile's port file says, unless its browser is known to have gone: another may have that port now.
    fn announced(profile: &Profile) -> Option<Self> {
        let endpoint = read_port_file(&profile.folder, profile.family).filter(|_| profile.lock() != Lock::Free)?;
        Some(Self::new(endpoint, Found::PortFile, profile.family).in_profile(profile))
    }

    /// What a command line says. Chromium writes no port file for a port that it was given.
    fn started(browser: &Running) -> Option<Self> {
        let family = browser.brand.family;
        let profile = browser.folder.as_ref().map(|folder| Profile::unlisted(folder, family));
        let given = browser.port.and_then(|port| address(DEFAULT_HOST, port));
        let endpoint = given.or_else(|| read_port_file(&profile.as_ref()?.folder, family))?;
        let lead = profile.iter().fold(Self::new(endpoint, Found::Process, family), Self::in_profile);
        Some(lead.of(Some(browser.brand))).filter(|_| !browser.folder.as_deref().is_some_and(is_throwaway))
    }

    /// The lead with its whole address, if the browser that it names answers there.
    async fn confirm(self, settings: &Settings) -> Result<Option<Self>> {
        let announced = Some(self.endpoint.path()).filter(|&path| path != "/");
        let open = || self.profile_dir.as_ref().is_none_or(|folder| Lock::of(folder, self.family).is_held());
        // A Chromium that has quit leaves its port file, and a guarded port does not say whose it is now.
        let has_run = || self.profile_dir.as_ref().is_some_and(|folder| folder.join("Local State").exists());
        let path = match (self.family, probe(&self.endpoint, settings).await?) {
            (Family::Firefox, Listener::Firefox) => "/session".to_owned(),
            (Family::Firefox, Listener::Silent) if open() => "/session".to_owned(),
            (Family::Chromium, Listener::Chromium(path)) if announced.is_none_or(|known| known == path) => path,
            (Family::Chromium, Listener::Guarded) if open() || !has_run() => {
                announced.unwrap_or(GUARDED_PATH).to_owned()
            }
            (Family::Chromium, Listener::Silent) if announced.is_some() && open() => return Ok(Some(self)),
            _ => return Ok(None),
        };
        Ok(self.endpoint.join(&path).ok().map(|endpoint| Self { endpoint, ..self }))
    }
}

impl std::fmt::Display for Candidate {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}", self.browser)?;
        self.profile.iter().try_for_each(|profile| write!(out, ", profile {profile:?}"))?;
        write!(out, " at {}", self.endpoint)
    }
}

/// A Chromium that asks the person about each connection needs no id in its address.
const GUARDED_PATH: &str = "/devtools/browser";

/// The browser at a port of which nothing else is known.
async fn identify(port: &Url, source: Found, settings: &Settings) -> Result<Option<Candidate>> {
    let chromium_runs = || running().iter().any(|browser| browser.brand.family == Family::Chromium);
    let (family, path) = match probe(port, settings).await? {
        Listener::Firefox => (Family::Firefox, "/session".to_owned()),
        Listener::Chromium(path) => (Family::Chromium, path),
        Listener::Guarded if source == Found::Given || chromium_runs() => (Family::Chromium, GUARDED_PATH.to_owned()),
        _ => return Ok(None),
    };
    Ok(port.join(&path).ok().map(|endpoint| Candidate::new(endpoint, source, family)))
}

/// With `BIDI_DISCOVERY_ROOTS`, discovery looks in those folders and nowhere else.
fn is_fenced(settings: &Settings) -> bool {
    !settings.discovery_roots.is_empty()
}

/// Best first. Processes are scanned only if no Firefox's port file will do.
fn leads(settings: &Settings) -> impl Iterator<Item = Candidate> + Send {
    let undriven = |profile: &&Profile| !matches!(profile.lock(), Lock::Held(Some(pid)) if is_driven(pid));
    let announced = profiles(settings).iter().filter(undriven).filter_map(Candidate::announced).collect::<Vec<_>>();
    let (firefox, mut rest): (Vec<_>, Vec<_>) = announced.into_iter().partition(|lead| lead.family == Family::Firefox);
    let scan = move || {
        if !is_fenced(settings) {
            rest.extend(running().iter().filter(|browser| !is_driven(browser.pid)).filter_map(Candidate::started));
        }
        rest.sort_by_key(|lead| lead.family);
        rest
    };
    firefox.into_iter().chain(std::iter::once_with(scan).flatten())
}

async fn at_default_port(settings: &Settings) -> Option<Candidate> {
    let port = address(DEFAULT_HOST, DEFAULT_PORT).filter(|_| !is_fenced(settings))?;
    // It is also the port that geckodriver gives its Firefox.
    let driven = || running().iter().any(|browser| browser.port == Some(DEFAULT_PORT) && is_driven(browser.pid));
    identify(&port, Found::DefaultPort, settings).await.ok()?.filter(|_| !driven())
}

/// Every endpoint that the settings let an agent find, best first.
pub async fn candidates(settings: &Settings) -> Vec<Candidate> {
    if let Some(pinned) = pinned(settings).await {
        // The address is shown, and the person's may hold a password or a token.
        let bare = |url: &Url| url.origin().ascii_serialization().parse::<Url>().ok()?.join(url.path()).ok();
        return pinned
            .ok()
            .and_then(|given| Some(Candidate { endpoint: bare(&given.endpoint)?, ..given }))
            .into_iter()
            .collect();
    }
    if settings.mode == Mode::Launch {
        return Vec::new();
    }
    let confirmed = join_all(leads(settings).map(|lead| lead.confirm(settings)));
    let (confirmed, last) = tokio::join!(confirmed, at_default_port(settings));
    let mut ports = HashSet::new();
    let all = confirmed.into_iter().flatten().flatten().chain(last);
    all.filter(|candidate| ports.insert(candidate.endpoint.origin())).collect()
}

/// The best running browser of the wanted kind. One that the loopback rule bars is an error, if it is the only one.
pub async fn first_running(wanted: &Wanted, settings: &Settings) -> Result<Option<Candidate>> {
    let (mut outcome, mut unwanted) = (Ok(None), Vec::new());
    for lead in leads(settings) {
        if !wanted.admits(lead.family, lead.brand) {
            unwanted.push((lead.family, lead.endpoint.port()));
            continue;
        }
        match lead.confirm(settings).await {
            Ok(None) => {}
            Ok(found) => return Ok(found),
            barred => outcome = barred,
        }
    }
    let unclaimed = |last: &Candidate| !unwanted.contains(&(last.family, last.endpoint.port()));
    let last = at_default_port(settings).await.filter(|last| wanted.admits(last.family, None) && unclaimed(last));
    last.map_or(outcome, |last| Ok(Some(last)))
}

/// The endpoint of the browser that has `profile` open.
pub async fn serving(profile: &Profile, settings: &Settings) -> Result<Option<Candidate>> {
    if let Some(lead) = Candidate::announced(profile)
        && let Some(found) = lead.confirm(settings).await?
    {
        return Ok(Some(found));
    }
    let Lock::Held(Some(pid)) = profile.lock() else { return Ok(None) };
    match Running::with_id(pid).as_ref().and_then(Candidate::started) {
        Some(lead) => lead.in_profile(profile).confirm(settings).await,
        None => Ok(None),
    }
}

/// The endpoint that the settings name, if they name one.
pub async fn pinned(settings: &Settings) -> Option<Result<Candidate>> {
    Some(match settings {
        Settings { ws_url: Some(url), .. } => at_address(url, settings).await,
        Settings { profile_dir: Some(folder), host: None, port: None, .. } => at_folder(folder, settings).await,
        Settings { host: None, port: None, .. } => return None,
        Settings { host, port, .. } => {
            let host = host.as_ref().map_or(DEFAULT_HOST.into(), ToString::to_string);
            match address(&host, port.unwrap_or(DEFAULT_PORT)) {
                Some(url) => at_address(&url, settings).await,
                None => Err(Error::internal("the host and port make no address")),
            }
        }
    })
}

/// The browser at an address. One with a path is taken at its word; a bare host and port is asked what it is.
pub async fn at_address(url: &Url, settings: &Settings) -> Result<Candidate> {
    check_endpoint(url, settings)?;
    let mut endpoint = url.clone();
    let _ = endpoint.set_scheme(&url.scheme().replace("http", "ws"));
    if endpoint.path() != "/" {
        let family = if endpoint.path().contains("/devtools/") { Family::Chromium } else { Family::Firefox };
        return Ok(Candidate::new(endpoint, Found::Given, family));
    }
    identify(&endpoint, Found::Given, settings).await?.ok_or_else(|| {
        let (host, port) = (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
        Code::ConnectionFailed
            .because(format!("No browser answers at {host}:{port}."))
            .fix("Check the address. `bidi-browser-mcp doctor` lists the browsers that can be attached to.")
    })
}

async fn at_folder(folder: &Path, settings: &Settings) -> Result<Candidate> {
    serving(&Profile::at(folder)?, settings).await?.ok_or_else(|| {
        Code::DiscoveryFailed
            .because(format!("No browser has BIDI_PROFILE_DIR ({}) open with debugging on.", folder.display()))
            .fix("Run `npx bidi-browser-mcp launch` with the same setting.")
    })
}
