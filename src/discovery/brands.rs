//! The catalogue of browsers: what each is called, and where each system keeps its program and its profiles.

use std::path::PathBuf;

use super::Family;
use crate::config::{Settings, machine};

/// A browser product.
#[derive(Debug, PartialEq)]
pub struct Brand {
    /// As `BIDI_BROWSER` spells it.
    pub id: &'static str,
    pub name: &'static str,
    pub family: Family,
    commands: &'static [&'static str],
    /// Under the home folder.
    linux_roots: &'static [&'static str],
    flatpak: &'static str,
    /// The executable under `Applications`, and the root under `Application Support`.
    mac: (&'static str, &'static str),
    /// The executable under a programs folder, and the root under an application data folder.
    windows: (&'static str, &'static str),
}

/// In order of preference.
pub const BRANDS: &[Brand] = &[
    Brand {
        id: "firefox",
        name: "Firefox",
        family: Family::Firefox,
        commands: &["firefox", "firefox-esr", "firefox-developer-edition", "firefox-nightly"],
        linux_roots: &[".mozilla/firefox", ".config/mozilla/firefox", ".mozilla/firefox-esr"],
        flatpak: "org.mozilla.firefox",
        mac: ("Firefox.app/Contents/MacOS/firefox", "Firefox"),
        windows: ("Mozilla Firefox/firefox.exe", "Mozilla/Firefox"),
    },
    Brand {
        id: "zen",
        name: "Zen",
        family: Family::Firefox,
        commands: &["zen-browser", "zen"],
        linux_roots: &[".zen", ".config/zen"],
        flatpak: "app.zen_browser.zen",
        mac: ("Zen.app/Contents/MacOS/zen", "zen"),
        windows: ("Zen Browser/zen.exe", "zen"),
    },
    Brand {
        id: "librewolf",
        name: "LibreWolf",
        family: Family::Firefox,
        commands: &["librewolf"],
        linux_roots: &[".librewolf", ".config/librewolf/librewolf"],
        flatpak: "io.gitlab.librewolf-community",
        mac: ("LibreWolf.app/Contents/MacOS/librewolf", "librewolf"),
        windows: ("LibreWolf/librewolf.exe", "librewolf"),
    },
    Brand {
        id: "waterfox",
        name: "Waterfox",
        family: Family::Firefox,
        commands: &["waterfox"],
        linux_roots: &[".waterfox", ".config/waterfox"],
        flatpak: "net.waterfox.waterfox",
        mac: ("Waterfox.app/Contents/MacOS/waterfox", "Waterfox"),
        windows: ("Waterfox/waterfox.exe", "Waterfox"),
    },
    Brand {
        id: "floorp",
        name: "Floorp",
        family: Family::Firefox,
        commands: &["floorp"],
        linux_roots: &[".floorp", ".config/floorp"],
        flatpak: "one.ablaze.floorp",
        mac: ("Floorp.app/Contents/MacOS/floorp", "Floorp"),
        windows: ("Ablaze Floorp/floorp.exe", "Floorp"),
    },
    Brand {
        id: "chromium",
        name: "Chromium",
        family: Family::Chromium,
        commands: &["chromium", "chromium-browser"],
        linux_roots: &[".config/chromium"],
        flatpak: "org.chromium.Chromium",
        mac: ("Chromium.app/Contents/MacOS/Chromium", "Chromium"),
        windows: ("Chromium/Application/chrome.exe", "Chromium/User Data"),
    },
    Brand {
        id: "chrome",
        name: "Chrome",
        family: Family::Chromium,
        commands: &["google-chrome", "google-chrome-stable"],
        linux_roots: &[".config/google-chrome", ".config/google-chrome-beta", ".config/google-chrome-unstable"],
        flatpak: "com.google.Chrome",
        mac: ("Google Chrome.app/Contents/MacOS/Google Chrome", "Google/Chrome"),
        windows: ("Google/Chrome/Application/chrome.exe", "Google/Chrome/User Data"),
    },
    Brand {
        id: "brave",
        name: "Brave",
        family: Family::Chromium,
        commands: &["brave-browser", "brave"],
        linux_roots: &[".config/BraveSoftware/Brave-Browser"],
        flatpak: "com.brave.Browser",
        mac: ("Brave Browser.app/Contents/MacOS/Brave Browser", "BraveSoftware/Brave-Browser"),
        windows: ("BraveSoftware/Brave-Browser/Application/brave.exe", "BraveSoftware/Brave-Browser/User Data"),
    },
    Brand {
        id: "edge",
        name: "Edge",
        family: Family::Chromium,
        commands: &["microsoft-edge", "microsoft-edge-stable", "msedge"],
        linux_roots: &[".config/microsoft-edge"],
        flatpak: "com.microsoft.Edge",
        mac: ("Microsoft Edge.app/Contents/MacOS/Microsoft Edge", "Microsoft Edge"),
        windows: ("Microsoft/Edge/Application/msedge.exe", "Microsoft/Edge/User Data"),
    },
    Brand {
        id: "vivaldi",
        name: "Vivaldi",
        family: Family::Chromium,
        commands: &["vivaldi", "vivaldi-stable"],
        linux_roots: &[".config/vivaldi"],
        flatpak: "com.vivaldi.Vivaldi",
        mac: ("Vivaldi.app/Contents/MacOS/Vivaldi", "Vivaldi"),
        windows: ("Vivaldi/Application/vivaldi.exe", "Vivaldi/User Data"),
    },
];

/// How a browser was installed. A confined one sees only its own profiles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Package {
    Native,
    Snap,
    Flatpak,
}

impl Package {
    /// Snap is first because Ubuntu's `/usr/bin/firefox` only hands over to it.
    pub const ALL: [Self; 3] = [Self::Snap, Self::Native, Self::Flatpak];
}

impl Brand {
    /// The brand with this id, in any case.
    pub fn called(id: &str) -> Option<&'static Self> {
        BRANDS.iter().find(|brand| brand.id.eq_ignore_ascii_case(id.trim()))
    }

    /// The last brand that a path or a process name has as a whole word.
    pub fn named_in(text: &str) -> Option<&'static Self> {
        let text = text.to_lowercase();
        let mut words = text.rsplit(|letter: char| !letter.is_alphabetic());
        words.find_map(|word| BRANDS.iter().find(|brand| brand.id == word || brand.commands.contains(&word)))
    }

    /// The brand that stands for a family when nothing more is known.
    pub(super) fn plain(family: Family) -> &'static Self {
        BRANDS.iter().find(|brand| brand.family == family).unwrap_or(&BRANDS[0])
    }

    pub(super) fn executable(&self, package: Package) -> Option<PathBuf> {
        let home = machine::home();
        let places: Vec<PathBuf> = match package {
            Package::Snap => vec![PathBuf::from("/snap/bin").join(self.id)],
            Package::Flatpak => [home.join(".local/share"), "/var/lib".into()]
                .map(|folder| folder.join("flatpak/exports/bin").join(self.flatpak))
                .into(),
            Package::Native => {
                let mac = ["/Applications".into(), home.join("Applications")].map(|folder| folder.join(self.mac.0));
                let programs = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"].map(machine::variable);
                let windows = programs.into_iter().flatten().map(|folder| PathBuf::from(folder).join(self.windows.0));
                self.commands.iter().map(PathBuf::from).chain(mac).chain(windows).collect()
            }
        };
        places.into_iter().find_map(|place| which::which(place).ok())
    }

    /// The folder that a confined browser may write to.
    pub(super) fn confinement(&self, package: Package) -> Option<PathBuf> {
        match package {
            Package::Native => None,
            Package::Snap => Some(machine::home().join("snap").join(self.id).join("common")),
            Package::Flatpak => Some(machine::home().join(".var/app").join(self.flatpak)),
        }
    }

    /// The folders that may hold `profiles.ini`, or be a Chromium user data folder.
    pub(super) fn roots(&self, package: Package, settings: &Settings) -> Vec<PathBuf> {
        let linux = |home: PathBuf, config: PathBuf| -> Vec<PathBuf> {
            let place = |root: &&str| root.strip_prefix(".config/").map_or(home.join(root), |rest| config.join(rest));
            self.linux_roots.iter().map(place).collect()
        };
        if let Some(folder) = self.confinement(package) {
            let configs = ["config", ".config", "", "../current/.config"];
            return configs.iter().flat_map(|config| linux(folder.clone(), folder.join(config))).collect();
        }
        let (stand_in, variable) = match self.family {
            Family::Firefox => (&settings.app_data_root, "APPDATA"),
            Family::Chromium => (&settings.local_app_data_root, "LOCALAPPDATA"),
        };
        match stand_in {
            Some(folder) => vec![folder.join(self.windows.1), folder.join(self.mac.1)],
            None if cfg!(windows) => {
                machine::variable(variable).iter().map(|folder| PathBuf::from(folder).join(self.windows.1)).collect()
            }
            None if cfg!(target_os = "macos") => vec![machine::applications_config_dir().join(self.mac.1)],
            None => linux(machine::home(), machine::applications_config_dir()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Brand;

    #[test]
    fn a_brand_is_known_by_a_whole_word() {
        for (text, id) in [
            ("firefox-esr", Some("firefox")),
            ("/home/zen/apps/firefox/firefox-bin", Some("firefox")),
            ("chromium-browse", Some("chromium")),
            ("Google Chrome", Some("chrome")),
            (r"C:\Program Files\Microsoft\msedge.exe", Some("edge")),
            ("app.zen_browser.zen", Some("zen")),
            ("chromedriver", None),
            ("zenity", None),
        ] {
            assert_eq!(Brand::named_in(text).map(|brand| brand.id), id, "{text}");
        }
    }
}
