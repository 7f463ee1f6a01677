//! The browsers that can be launched, and which of them is wanted.

use std::path::{Path, PathBuf};

use super::brands::Package;
use super::{BRANDS, Brand, Family, Profile, profiles};
use crate::config::{Settings, machine};
use crate::error::{Code, Error, Result};
use crate::os;

/// A launcher script is no longer than this.
const MAX_SCRIPT: u64 = 64 << 10;

#[derive(Clone, Debug)]
pub struct Installed {
    pub brand: &'static Brand,
    pub executable: PathBuf,
}

/// Each brand's preferred executable, in order of preference.
pub fn installed() -> impl Iterator<Item = Installed> {
    BRANDS.iter().filter_map(Installed::of)
}

/// For a Snap's or a Flatpak's executable, a folder that the browser may write to.
pub fn confined_dir(executable: &Path) -> Option<PathBuf> {
    let package = package_of(executable);
    Brand::named_in(&executable.to_string_lossy())?.confinement(package)
}

pub(super) fn package_of(executable: &Path) -> Package {
    match executable.parent() {
        Some(folder) if folder == Path::new("/snap/bin") => Package::Snap,
        Some(folder) if folder.ends_with("flatpak/exports/bin") => Package::Flatpak,
        _ => Package::Native,
    }
}

impl Installed {
    fn of(brand: &'static Brand) -> Option<Self> {
        Some(Self { brand, executable: Package::ALL.into_iter().find_map(|package| brand.executable(package))? })
    }

    /// An executable that the person named. Its name tells the brand, or else what it links to or starts.
    fn at(executable: PathBuf) -> Self {
        let named = |path: &Path| Brand::named_in(&path.file_name()?.to_string_lossy());
        let real = executable.canonicalize().unwrap_or(executable.clone());
        let scripted = || {
            real.metadata().ok().filter(|file| file.len() <= MAX_SCRIPT)?;
            Brand::named_in(&os::read_text(&real).ok()?)
        };
        let brand = named(&executable).or_else(|| named(&real)).or_else(scripted);
        Self { brand: brand.unwrap_or(Brand::plain(Family::Firefox)), executable }
    }
}

/// Which browser was asked for.
#[derive(Clone, Debug)]
pub enum Wanted {
    Any,
    Brand(&'static Brand),
    Program(Installed),
}

impl Wanted {
    /// `BIDI_BROWSER`, which alone may be a path.
    pub fn by(settings: &Settings) -> Result<Self> {
        let Some(browser) = &settings.browser else { return Ok(Self::Any) };
        if let Some(brand) = Brand::called(browser) {
            return Ok(Self::Brand(brand));
        }
        let is_path = browser.contains(['/', '\\']);
        let found = which::which(if is_path { machine::path(browser) } else { browser.into() });
        found.map(|executable| Self::Program(Installed::at(executable))).map_err(|_| {
            (if is_path { Code::MissingDependency } else { Code::InvalidConfig })
                .because(format!("BIDI_BROWSER is {browser:?}, which is neither a browser's name nor an executable."))
                .fix(format!("Set it to one of {}, or to a browser's path.", ids(BRANDS.iter())))
        })
    }

    /// Narrows the settings' choice to a brand, if one is named. A model may name it, so it is never a path.
    pub fn narrowed(self, name: Option<&str>) -> Result<Self> {
        let Some(name) = name else { return Ok(self) };
        match (Brand::called(name), self) {
            (Some(brand), Self::Program(program)) if program.brand == brand => Ok(Self::Program(program)),
            (Some(brand), _) => Ok(Self::Brand(brand)),
            (None, _) => Err(Code::InvalidArgument
                .because(format!("There is no browser {name:?}."))
                .fix(format!("Use one of {}. Only BIDI_BROWSER takes a path.", ids(BRANDS.iter())))),
        }
    }

    pub fn brand(&self) -> Option<&'static Brand> {
        match self {
            Self::Any => None,
            Self::Brand(brand) | Self::Program(Installed { brand, .. }) => Some(brand),
        }
    }

    /// Whether a browser will do. One of unknown brand is judged by its family.
    pub(super) fn admits(&self, family: Family, brand: Option<&Brand>) -> bool {
        self.brand().is_none_or(|wanted| brand.map_or(wanted.family == family, |brand| brand == wanted))
    }

    pub fn profiles(&self, settings: &Settings) -> Vec<Profile> {
        profiles(settings).into_iter().filter(|profile| self.admits(profile.family, profile.brand)).collect()
    }

    /// The executable to launch.
    pub fn program(&self) -> Result<Installed> {
        match self {
            Self::Any => installed().next(),
            Self::Brand(brand) => Installed::of(brand),
            Self::Program(program) => Some(program.clone()),
        }
        .ok_or_else(|| missing(self.brand()))
    }
}

fn ids<'a>(brands: impl Iterator<Item = &'a Brand>) -> String {
    brands.map(|brand| brand.id).collect::<Vec<_>>().join(", ")
}

pub(super) fn missing(brand: Option<&Brand>) -> Error {
    let (message, family) = match brand {
        Some(brand) => (format!("{} is not installed.", brand.name), brand.family),
        None => ("No browser is installed.".into(), Family::Firefox),
    };
    let install = match brand.filter(|brand| *brand != Brand::plain(family)) {
        Some(brand) => format!("Install {}", brand.name),
        None => format!("Run `{}`", install_command(family)),
    };
    let others = match ids(installed().map(|found| found.brand)) {
        none if none.is_empty() => none,
        ids => format!(" or to an installed one ({ids})"),
    };
    Code::MissingDependency.because(message).fix(format!("{install}, or set BIDI_BROWSER to a browser's path{others}."))
}

fn install_command(family: Family) -> &'static str {
    let system =
        if cfg!(target_os = "linux") { sysinfo::System::distribution_id() } else { std::env::consts::OS.into() };
    let [firefox, chromium] = match system.as_str() {
        "macos" => ["brew install --cask firefox", "brew install --cask chromium"],
        "windows" => ["winget install Mozilla.Firefox", "winget install Hibbiki.Chromium"],
        "debian" => ["sudo apt install firefox-esr", "sudo apt install chromium"],
        "fedora" | "rhel" | "centos" | "rocky" => ["sudo dnf install firefox", "sudo dnf install chromium"],
        "arch" | "manjaro" => ["sudo pacman -S firefox", "sudo pacman -S chromium"],
        "alpine" => ["apk add firefox", "apk add chromium"],
        _ => ["sudo apt install firefox", "sudo apt install chromium"],
    };
    if family == Family::Firefox { firefox } else { chromium }
}
