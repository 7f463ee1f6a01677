//! The preferences and flags that make a new profile fit for automation, and keep it from calling home.
//!
//! A Firefox preference is its name and its value as `user.js` spells it.

/// Without these, Firefox (153, 157) fails `input.setFiles`, hides a second dialog from us, and takes 300 ms to switch
/// tabs. None of them weakens a protection.
pub const AUTOMATION_PREFS: &[(&str, &str)] = &[
    ("dom.file.createInChild", "true"),
    ("dom.successive_dialog_time_limit", "0"),
    ("browser.tabs.remote.unloadDelayMs", "0"),
];

/// Skips the screens that greet a new profile.
pub const FIRST_RUN_PREFS: &[(&str, &str)] = &[
    ("browser.aboutwelcome.enabled", "false"),
    ("browser.preonboarding.enabled", "false"),
    ("browser.shell.checkDefaultBrowser", "false"),
    ("browser.startup.homepage_override.mstone", r#""ignore""#),
    ("datareporting.policy.dataSubmissionEnabled", "false"),
    ("termsofuse.bypassNotification", "true"),
    ("zen.welcome-screen.seen", "true"),
];

/// For a throwaway Firefox, on top of the preferences that it recommends for automation and sets by itself.
pub(super) const THROWAWAY_PREFS: &[(&str, &str)] = &[
    // The recommended value lets any local file read any other.
    ("security.fileuri.strict_origin_policy", "true"),
    ("app.normandy.enabled", "false"),
    ("app.update.disabledForTesting", "true"),
    ("browser.newtabpage.enabled", "false"),
    ("browser.newtab.preload", "false"),
    ("browser.region.network.url", r#""""#),
    ("browser.region.update.enabled", "false"),
    ("browser.safebrowsing.provider.mozilla.updateURL", r#""""#),
    ("browser.startup.page", "0"),
    ("browser.topsites.contile.enabled", "false"),
    ("datareporting.healthreport.uploadEnabled", "false"),
    ("datareporting.usage.uploadEnabled", "false"),
    ("dom.push.connection.enabled", "false"),
    ("extensions.getAddons.cache.enabled", "false"),
    ("extensions.systemAddon.update.enabled", "false"),
    ("media.gmp-manager.updateEnabled", "false"),
    ("network.captive-portal-service.enabled", "false"),
    ("network.connectivity-service.enabled", "false"),
    ("services.settings.server", r#""data:,#remote-settings-dummy/v1""#),
    ("toolkit.telemetry.server", r#""""#),
];

pub(super) const FIREFOX_FLAGS: &[&str] = &["--no-remote", "--width", "1280", "--height", "800"];

/// Release builds of Firefox heed `services.settings.server` only with the first of these.
pub(super) const FIREFOX_VARIABLES: &[(&str, &str)] =
    &[("MOZ_REMOTE_SETTINGS_DEVTOOLS", "1"), ("MOZ_CRASHREPORTER_DISABLE", "1")];

pub(super) const CHROMIUM_FLAGS: &[&str] = &[
    "--window-size=1280,800",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-search-engine-choice-screen",
    // The system's keyring would ask for its password.
    "--password-store=basic",
    "--use-mock-keychain",
    // Each agent's window runs at full speed, covered or not.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-sync",
    // Chromium (156) still asks for components and accounts. Port 1 is one that it refuses to dial.
    "--component-updater=url-source=http://127.0.0.1:1/",
    "--gaia-url=http://127.0.0.1:1/",
    "--disable-features=AutofillServerCommunication,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,Translate",
];
