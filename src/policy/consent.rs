//! The person's say on sites that are not on the allowlist.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use toml_edit::{Array, Item, RawString, Value};

use super::{Person, Policy, Question, can_be_listed, not_allowed, web_site};
use crate::config::{self, Site};
use crate::error::{Error, Result};

/// The answers given while this server runs.
pub struct Consent {
    config_file: PathBuf,
    allowed: Mutex<HashMap<Site, bool>>,
}

impl Consent {
    pub fn new(config_file: &Path) -> Self {
        Self { config_file: config_file.to_owned(), allowed: Mutex::default() }
    }

    pub(super) fn covers(&self, site: &Site) -> bool {
        self.allowed.lock().iter().any(|(entry, &allowed)| allowed && entry.covers(site))
    }

    fn declined(&self, site: &Site) -> bool {
        self.allowed.lock().iter().any(|(entry, &allowed)| !allowed && entry.covers(site))
    }
}

impl Policy {
    /// The allowlist, and the sites that the person has allowed for this run.
    pub fn sites(&self) -> Vec<Site> {
        let answers = self.consent.allowed.lock();
        let allowed = answers.iter().filter(|(_, allowed)| **allowed).map(|(site, _)| site);
        self.settings.allowlist.iter().chain(allowed).cloned().collect()
    }

    /// Like [`Policy::check`], but asks the person about a site that they have not yet ruled on.
    pub async fn admit(&self, url: &str, person: &Person) -> Result<()> {
        let Some(site) = web_site(url)?.filter(|site| !self.allows_site(site)) else { return Ok(()) };
        if !can_be_listed(&site) {
            return Err(not_allowed(&site));
        }
        let declined = || Error { message: format!("The user did not allow {site}."), ..not_allowed(&site) };
        if self.consent.declined(&site) {
            return Err(declined());
        }
        let question = Question {
            text: format!("Let the agent read and act on {site} and its subdomains in your browser, with your logins?"),
            options: ["Don't allow", "Allow until the server exits", "Always allow"].map(String::from).into(),
            default: 0,
        };
        let choice = person.choose(question).await?.ok_or_else(|| not_allowed(&site))?;
        if choice == 2 {
            allow(&self.consent.config_file, std::slice::from_ref(&site), &[])?;
        }
        self.consent.allowed.lock().insert(site.clone(), choice > 0);
        if choice > 0 { Ok(()) } else { Err(declined()) }
    }
}

/// Edits the config file's allowlist, which starts from the default, and returns it. Comments stay.
pub fn allow(config_file: &Path, add: &[Site], remove: &[Site]) -> Result<Vec<Site>> {
    config::edit(config_file, |file| {
        let key = config::key_in(file, "allowlist");
        let mut list = match file.get(&key).and_then(Item::as_value) {
            Some(Value::Array(list)) => list.clone(),
            other => {
                let given = other.and_then(Value::as_str).filter(|text| !text.trim().is_empty());
                let mut list: Array = config::split(given.unwrap_or(config::default_of("allowlist"))).collect();
                *list.decor_mut() = other.map(|value| value.decor().clone()).unwrap_or_default();
                list
            }
        };
        let site = |entry: &Value| entry.as_str().and_then(Site::parse);
        // With no comma after it, the last entry holds the rest of its line, which is otherwise the list's.
        if let Some(last) = list.iter_mut().last() {
            let rest = text(last.decor().suffix()).to_owned();
            last.decor_mut().set_suffix("");
            list.set_trailing(rest + text(Some(list.trailing())));
        }
        for index in (0..list.len()).rev() {
            if list.get(index).and_then(site).is_some_and(|site| remove.contains(&site)) {
                take_out(&mut list, index);
            }
        }
        for new in add {
            if !list.iter().any(|entry| site(entry).as_ref() == Some(new)) {
                append(&mut list, new);
            }
        }
        let sites = list.iter().filter_map(site).collect();
        file[&key] = Item::Value(list.into());
        Ok(sites)
    })
}

fn text(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

/// Only the comment on a line that the entry has to itself goes with it. toml_edit keeps each with what follows it.
fn take_out(list: &mut Array, index: usize) {
    let entry = list.remove(index);
    let before = text(entry.decor().prefix());
    let after = text(list.get(index).map_or(Some(list.trailing()), |next| next.decor().prefix()));
    let gap = match (before.rsplit_once('\n'), after.split_once('\n')) {
        (Some((above, _)), Some((_, below))) => format!("{above}\n{below}"),
        (None, below) if below.is_some() || index == list.len() => after.into(),
        _ => before.into(),
    };
    match list.get_mut(index) {
        Some(next) => next.decor_mut().set_prefix(gap),
        None => list.set_trailing(gap),
    }
}

/// In a list of several lines the entry gets a line of its own, so that a comment stays with the entry before it.
fn append(list: &mut Array, site: &Site) {
    match list.trailing().as_str().filter(|tail| tail.contains('\n')).map(str::to_owned) {
        Some(tail) => {
            list.push_formatted(Value::from(site.to_string()).decorated(format!("{tail}  "), ""));
            list.set_trailing("\n");
        }
        None => list.push(site.to_string()),
    }
}
