//! What an agent may do and see, at the two levels of trust.

pub mod audit;
mod consent;
mod person;
mod redact;
mod secrets;
mod uploads;

use std::sync::Arc;

pub use consent::{Consent, allow};
pub use person::{Answer, Caller, Person, Question, Questions};
pub use redact::is_secret_name;
pub use secrets::{MASK, Secrets};
pub use uploads::uploads;
use url::Url;

use crate::config::{Settings, Site};
use crate::error::{Code, Error, Result};

/// A power that is off in a personal browser until its setting is on.
#[derive(Clone, Copy, Debug)]
pub enum Gate {
    Script,
    Storage,
    Intercept,
    ExtensionInstall,
    BrowserClose,
}

impl Gate {
    pub fn setting(self) -> &'static str {
        match self {
            Self::Script => "BIDI_ALLOW_SCRIPT_EVAL",
            Self::Storage => "BIDI_ALLOW_STORAGE",
            Self::Intercept => "BIDI_ALLOW_INTERCEPT",
            Self::ExtensionInstall => "BIDI_ALLOW_EXTENSION_INSTALL",
            Self::BrowserClose => "BIDI_ALLOW_BROWSER_CLOSE",
        }
    }
}

/// The rules for one call.
#[derive(Clone)]
pub struct Policy {
    pub settings: Arc<Settings>,
    pub personal: bool,
    pub consent: Arc<Consent>,
    pub secrets: Arc<Secrets>,
}

impl Policy {
    /// Whether any web site is off limits.
    pub fn restricts(&self) -> bool {
        (self.personal || self.settings.allowlist_everywhere) && !self.settings.dangerously_allow_all_sites
    }

    pub fn allows_site(&self, site: &Site) -> bool {
        !self.restricts() || self.settings.allowlist.iter().any(|entry| entry.covers(site)) || self.consent.covers(site)
    }

    /// Passes if a tab on `url` may be read and used.
    pub fn check(&self, url: &str) -> Result<()> {
        match web_site(url)? {
            Some(site) if !self.allows_site(&site) => Err(not_allowed(&site)),
            _ => Ok(()),
        }
    }

    pub fn allows(&self, url: &str) -> bool {
        self.check(url).is_ok()
    }

    /// Like [`Policy::check`], for a frame or a resource of an allowed page. One with no site of its own, such as
    /// `about:srcdoc` or `data:`, is that page's work.
    pub fn check_part(&self, url: &str) -> Result<()> {
        match url.split_once(':') {
            Some(("blob", origin)) if !origin.starts_with("null") => self.check(origin),
            Some(("ws" | "wss", rest)) => self.check(&format!("http:{rest}")),
            Some(("about" | "blob" | "data" | "javascript", _)) => Ok(()),
            _ => self.check(url),
        }
    }

    pub fn pass(&self, gate: Gate) -> Result<()> {
        let settings = &self.settings;
        let set = match gate {
            Gate::Script => settings.allow_script_eval,
            Gate::Storage => settings.allow_storage,
            Gate::Intercept => settings.allow_intercept,
            Gate::ExtensionInstall => Some(settings.allow_extension_install),
            Gate::BrowserClose => settings.allow_browser_close.then_some(true),
        };
        if set.unwrap_or(!self.personal) {
            return Ok(());
        }
        Err(Code::NotPermitted
            .because("This is switched off for this browser.")
            .fix(format!("The user can switch it on with {}=true.", gate.setting())))
    }
}

/// The site of a web address, none for a blank page, and an error for every other scheme.
pub fn web_site(url: &str) -> Result<Option<Site>> {
    match Url::parse(url) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Site::of(&url)),
        Ok(url) if url.scheme() == "about" && url.path() == "blank" => Ok(None),
        _ => Err(Code::SiteNotAllowed
            .because("Only http:, https: and about:blank pages can be used.")
            .fix("Navigate to a web address; serve local files over http://localhost.")),
    }
}

/// A host in an address may hold `;`, `$` or quotes. An entry of the allowlist may not.
fn can_be_listed(site: &Site) -> bool {
    Site::parse(&site.to_string()).as_ref() == Some(site)
}

/// The host is named so that the person can allow it. A page may have chosen it, so only a plain one goes in a command.
fn not_allowed(site: &Site) -> Error {
    if !can_be_listed(site) {
        return Code::SiteNotAllowed.because("That host's name cannot be put on the allowlist.").fix("Go elsewhere.");
    }
    Code::SiteNotAllowed
        .because(format!("{site} is not on the allowlist."))
        .fix(format!("Ask the user to run: npx bidi-browser-mcp allow {site}"))
}
