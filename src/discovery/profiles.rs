//! The profiles on this machine, by the names that their browsers show.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ini::{Ini, ParseOption};

use super::brands::Package;
use super::installed::{missing, package_of};
use super::processes::Running;
use super::{BRANDS, Brand, Family, Installed, Lock, THROWAWAY_MARK, Wanted, port_file};
use crate::config::{Settings, machine};
use crate::error::{Code, Result};
use crate::os;

/// The name of the only profile that we ever create.
pub const OURS: &str = "bidi";

#[derive(Clone, Debug)]
pub struct Profile {
    pub name: String,
    pub family: Family,
    /// `None` in a folder that belongs to no browser that we know.
    pub brand: Option<&'static Brand>,
    /// Firefox's profile folder, or Chromium's user data folder, which all its profiles share.
    pub folder: PathBuf,
    /// A Chromium profile's own folder, within `folder`.
    pub directory: Option<String>,
    /// The browser opens it when it is given none.
    pub default: bool,
    pub ours: bool,
    package: Package,
}

/// Every profile where discovery looks, Firefox's family first, and each browser's default first.
pub fn profiles(settings: &Settings) -> Vec<Profile> {
    let mut found: Vec<Profile> = settings.chromium_data_dir.iter().flat_map(|folder| in_folder(folder)).collect();
    for root in &settings.discovery_roots {
        found.extend(in_firefox_root(root).into_iter().chain(in_folder(root)));
        found
            .extend(children(root).iter().flat_map(|child| in_folder(child).into_iter().chain(in_firefox_root(child))));
    }
    for brand in BRANDS.iter().filter(|_| settings.discovery_roots.is_empty()) {
        for package in Package::ALL {
            let read = if brand.family == Family::Firefox { in_firefox_root } else { in_chromium_root };
            let theirs = brand.roots(package, settings).into_iter().flat_map(|root| read(&root));
            found.extend(theirs.map(|profile| Profile { brand: Some(brand), package, ..profile }));
            found.extend(Some(Profile::ours(brand, package)).filter(|ours| ours.folder.is_dir()));
        }
    }
    let mut seen = HashSet::new();
    found.retain(|profile| !is_throwaway(&profile.folder) && seen.insert(profile.identity()));
    found.sort_by_key(|profile| profile.family);
    found
}

/// Where a folder that a browser reports really is. A Flatpak reports a path inside its sandbox.
pub fn on_host(reported: &Path, settings: &Settings) -> Option<PathBuf> {
    if reported.is_dir() {
        return Some(reported.to_owned());
    }
    profiles(settings)
        .into_iter()
        .map(|profile| profile.folder)
        .find(|folder| folder.file_name() == reported.file_name())
}

pub(super) fn is_throwaway(folder: &Path) -> bool {
    folder.join(THROWAWAY_MARK).exists()
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    folders
}

fn is_firefox_profile(folder: &Path) -> bool {
    folder.join("prefs.js").exists() || port_file(folder, Family::Firefox).exists()
}

/// What a folder that the person named holds, be it a Firefox profile or a Chromium user data folder.
fn in_folder(folder: &Path) -> Vec<Profile> {
    if is_firefox_profile(folder) { vec![Profile::unlisted(folder, Family::Firefox)] } else { in_chromium_root(folder) }
}

fn read_ini(path: &Path) -> Ini {
    let literal = ParseOption { enabled_quote: false, enabled_escape: false, ..ParseOption::default() };
    os::read_text(path).ok().and_then(|text| Ini::load_from_str_opt(&text, literal).ok()).unwrap_or_default()
}

/// The profiles of `profiles.ini`, then the folders that it lacks: Firefox's newer profile manager lists its own
/// in a database.
fn in_firefox_root(root: &Path) -> Vec<Profile> {
    let ini = read_ini(&root.join("profiles.ini"));
    let sections = |kind: &'static str| {
        ini.iter().filter(move |(name, _)| name.is_some_and(|name| name.starts_with(kind))).map(|(_, keys)| keys)
    };
    let defaults: Vec<_> = sections("Install").filter_map(|keys| keys.get("Default")).collect();
    let listed = sections("Profile").filter_map(|keys| {
        let path = keys.get("Path")?;
        // `Default=1` dates from before each installation had its own default, and often marks an unused profile.
        let default = if defaults.is_empty() { keys.get("Default") == Some("1") } else { defaults.contains(&path) };
        let profile = Profile::unlisted(&root.join(path), Family::Firefox);
        profile.folder.is_dir().then_some(Profile {
            name: keys.get("Name").filter(|name| !name.is_empty())?.to_owned(),
            default,
            ..profile
        })
    });
    let folders = [children(root), children(&root.join("Profiles"))].concat();
    let unlisted = folders.iter().filter(|folder| is_firefox_profile(folder));
    let mut found: Vec<_> = listed.chain(unlisted.map(|folder| Profile::unlisted(folder, Family::Firefox))).collect();
    found.sort_by_key(|profile| !profile.default);
    found
}

fn in_chromium_root(root: &Path) -> Vec<Profile> {
    let state = os::read_text(&root.join("Local State")).ok();
    if state.is_none() && !port_file(root, Family::Chromium).exists() {
        return Vec::new();
    }
    let state: serde_json::Value = serde_json::from_str(&state.unwrap_or_default()).unwrap_or_default();
    let last_used = state["profile"]["last_used"].as_str().unwrap_or("Default");
    let profile = |directory: &str, name: Option<&str>| Profile {
        name: name.unwrap_or(directory).to_owned(),
        directory: Some(directory.to_owned()),
        default: directory == last_used,
        ..Profile::unlisted(root, Family::Chromium)
    };
    let mut found: Vec<_> = match state["profile"]["info_cache"].as_object().filter(|listed| !listed.is_empty()) {
        Some(listed) => listed.iter().map(|(directory, about)| profile(directory, about["name"].as_str())).collect(),
        None => vec![profile(last_used, None)],
    };
    found.sort_by_key(|profile| !profile.default);
    found
}

/// The folder of the Firefox that last ran a profile.
fn last_installation(folder: &Path) -> Option<PathBuf> {
    read_ini(&folder.join("compatibility.ini")).get_from(Some("Compatibility"), "LastPlatformDir").map(PathBuf::from)
}

impl Profile {
    /// A folder that no browser's list names. Firefox calls its folders `<8 random characters>.<name>`.
    pub(super) fn unlisted(folder: &Path, family: Family) -> Self {
        let file_name = folder.file_name().unwrap_or_default().to_string_lossy();
        let name = file_name.split_once('.').filter(|(salt, _)| salt.len() == 8).map_or(&*file_name, |(_, name)| name);
        let brand = last_installation(folder).and_then(|place| Brand::named_in(&place.to_string_lossy()));
        let (name, folder, package) = (name.to_owned(), folder.to_owned(), Package::Native);
        Self { name, family, brand, folder, directory: None, default: false, ours: false, package }
    }

    /// Our own profile for a browser. Its folder may not exist yet.
    fn ours(brand: &'static Brand, package: Package) -> Self {
        let base = brand.confinement(package).map_or_else(machine::data_dir, |folder| folder.join("bidi-browser-mcp"));
        let unlisted = Self::unlisted(&base.join("profiles").join(brand.id), brand.family);
        Self { name: OURS.into(), brand: Some(brand), ours: true, package, ..unlisted }
    }

    /// Our own profile for an installed browser.
    pub fn ours_in(program: &Installed) -> Self {
        Self::ours(program.brand, package_of(&program.executable))
    }

    /// The profile that goes by `name`, or whose folder does. Of several, the exact spelling wins, then an open one.
    pub fn find(name: &str, wanted: &Wanted, settings: &Settings) -> Result<Self> {
        let known = wanted.profiles(settings);
        let same = |other: &str| other.to_lowercase() == name.to_lowercase();
        let named = known.iter().filter(|profile| same(&profile.name) || same(&profile.folder_name()) && !profile.ours);
        if let Some(profile) = named.min_by_key(|profile| (profile.name != name, !profile.lock().is_held())) {
            return Ok(profile.clone());
        }
        if same(OURS) {
            return Ok(Self::ours_in(&wanted.program()?));
        }
        let names: Vec<_> = known.iter().filter(|profile| !profile.ours).map(Self::to_string).collect();
        let theirs = if names.is_empty() { String::new() } else { format!("one of {}; or ", names.join(", ")) };
        Err(Code::DiscoveryFailed
            .because(format!("There is no profile {name:?}."))
            .fix(format!("Use {theirs}{OURS:?}, which is made on demand.")))
    }

    /// The profile in the folder that `BIDI_PROFILE_DIR` names.
    pub fn at(folder: &Path) -> Result<Self> {
        in_folder(folder).into_iter().next().ok_or_else(|| {
            Code::DiscoveryFailed
                .because(format!("BIDI_PROFILE_DIR is {}, which holds no browser profile.", folder.display()))
                .fix("Set it to Firefox's profile folder (see about:support), or to Chromium's user data folder.")
        })
    }

    /// What finds this profile and none of `others`: its name, unless that is shared within its browser.
    pub fn spelling(&self, others: &[Self]) -> String {
        let twin = |other: &Self| other.name == self.name && other.brand == self.brand && !other.is(self);
        if !self.ours && others.iter().any(twin) { self.folder_name() } else { self.name.clone() }
    }

    /// The profiles that its running browser has open. One Chromium serves all of its own through one connection.
    pub(super) fn open_ones(&self) -> Vec<Self> {
        let all = if self.directory.is_some() { in_chromium_root(&self.folder) } else { Vec::new() };
        if all.len() < 2 {
            return vec![self.clone()];
        }
        // `Local State` is saved ten seconds late. The lock on an open profile's database is never behind.
        let own = |profile: &Self| profile.folder.join(profile.folder_name());
        let is_open = |profile: &&Self| Lock::on(&own(profile).join("Sync Data/LevelDB/LOCK")).is_held();
        let open: Vec<_> = all.iter().filter(is_open).cloned().collect();
        if !open.is_empty() {
            return open;
        }
        let started = if let Lock::Held(Some(pid)) = self.lock() { Running::with_id(pid) } else { None };
        let given = started.and_then(|browser| browser.directory);
        let is_first =
            |profile: &Self| given.as_ref().map_or(profile.default, |it| it.ends_with(profile.folder_name()));
        all.into_iter().filter(is_first).collect()
    }

    /// Passes if its running browser has no other profile open, whose tabs and logins an agent would get.
    pub fn require_alone(&self) -> Result<()> {
        let Some(other) = self.open_ones().into_iter().find(|open| !open.is(self)) else { return Ok(()) };
        let (wanted, browser, other) = (&self.name, self.browser().name, other.name);
        Err(Code::DiscoveryFailed
            .because(format!("{browser} has the profile {other:?} open, and cannot keep an agent to {wanted:?}."))
            .fix(format!("Have only {wanted:?} open, or quit that browser; or use the profile {OURS:?}.")))
    }

    fn is(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }

    fn folder_name(&self) -> String {
        self.directory.clone().unwrap_or_else(|| self.folder.file_name().unwrap_or_default().to_string_lossy().into())
    }

    /// Equal for two views of one profile.
    fn identity(&self) -> (PathBuf, Option<String>) {
        (self.folder.canonicalize().unwrap_or(self.folder.clone()), self.directory.clone())
    }

    pub fn browser(&self) -> &'static Brand {
        self.brand.unwrap_or(Brand::plain(self.family))
    }

    pub fn lock(&self) -> Lock {
        Lock::of(&self.folder, self.family)
    }

    /// The program that opens it. Another Firefox than its last would upgrade the profile for good, or refuse it.
    pub fn executable(&self, wanted: &Wanted) -> Result<PathBuf> {
        let brand = self.brand.or(wanted.brand()).unwrap_or(self.browser());
        let last = || {
            let place = last_installation(&self.folder).filter(|_| self.package == Package::Native)?;
            let names = [brand.id.to_owned(), format!("{}-esr", brand.id), format!("../MacOS/{}", brand.id)];
            names.iter().find_map(|name| which::which(place.join(name)).ok())
        };
        match wanted {
            Wanted::Program(program) => Ok(program.executable.clone()),
            _ => last().or_else(|| brand.executable(self.package)).ok_or_else(|| missing(Some(brand))),
        }
    }
}

impl std::fmt::Display for Profile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:?} ({})", self.name, self.browser().name)
    }
}
