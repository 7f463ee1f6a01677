//! `emulate`: making a tab seem to be elsewhere, or on another device. The broker undoes it all when the agent leaves.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Access, Call, NoArguments, Tool};
use crate::config::Toolset;
use crate::error::{Code, Error, Result};
use crate::events::TabId;
use crate::page::{Tab, intercept};
use crate::text::{Render, Text};

pub fn tool() -> Tool {
    Tool::new("emulate", "Emulate", Toolset::Network, "Override a tab's surroundings until reset. Reload to apply all.")
        .action("set", Access::Write, set)
        .taking_context()
        .on_any_page()
        .on_tab("reset", Access::Write, reset)
        .on_any_page()
}

/// A command that overrides something in a tab until it is sent with nulls.
struct Override {
    method: &'static str,
    fields: &'static [&'static str],
}

const COLOR_SCHEME: Override = Override { method: "emulation.setMediaFeaturesOverride", fields: &["features"] };
const LOCALE: Override = Override { method: "emulation.setLocaleOverride", fields: &["locale"] };
const TIMEZONE: Override = Override { method: "emulation.setTimezoneOverride", fields: &["timezone"] };
const GEOLOCATION: Override = Override { method: "emulation.setGeolocationOverride", fields: &["coordinates"] };
const USER_AGENT: Override = Override { method: "emulation.setUserAgentOverride", fields: &["userAgent"] };
const OFFLINE: Override = Override { method: "emulation.setNetworkConditions", fields: &["networkConditions"] };
const TOUCH: Override = Override { method: "emulation.setTouchOverride", fields: &["maxTouchPoints"] };
const SCREEN: Override = Override { method: "emulation.setScreenSettingsOverride", fields: &["screenArea"] };
const VIEWPORT: Override =
    Override { method: "browsingContext.setViewport", fields: &["viewport", "devicePixelRatio"] };
const SET_PERMISSION: &str = "permissions.setPermission";

impl Override {
    /// Fields that get no value are reset.
    async fn send(&self, tab: &Tab, values: &[Value]) -> Result<()> {
        let one = self.method == VIEWPORT.method;
        let mut params = if one { json!({ "context": tab.context }) } else { json!({ "contexts": [tab.context] }) };
        for (place, field) in self.fields.iter().enumerate() {
            params[field] = values.get(place).cloned().unwrap_or_default();
        }
        tab.bidi.run(self.method, params).await?;
        if let Some(tab) = tab.events.state().tabs.get_mut(&tab.context).filter(|_| self.method == OFFLINE.method) {
            tab.network.offline = values.iter().any(Value::is_object);
        }
        Ok(())
    }

    /// Like [`Override::send`], and tells whether the browser has this command.
    async fn send_if_offered(&self, tab: &Tab, values: &[Value]) -> Result<bool> {
        match self.send(tab, values).await {
            Err(Error { code: Code::Unsupported, .. }) => Ok(false),
            sent => sent.map(|()| true),
        }
    }
}

#[derive(Clone, Copy)]
enum Device {
    IPhone,
    IPad,
    Pixel,
}

impl Device {
    /// Width, height, pixel ratio and user agent.
    fn traits(self) -> (u32, u32, f64, String) {
        let safari = |system| {
            format!(
                "Mozilla/5.0 ({system} 18_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1"
            )
        };
        let chrome = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36";
        match self {
            Self::IPhone => (393, 852, 3.0, safari("iPhone; CPU iPhone OS")),
            Self::IPad => (820, 1180, 2.0, safari("iPad; CPU OS")),
            Self::Pixel => (412, 915, 2.625, chrome.into()),
        }
    }

    /// Reads a name with or without its model: `iPhone 15`.
    fn parse(name: &str) -> Result<Self> {
        let name = name.to_lowercase();
        let known = [
            ("iphone", Self::IPhone),
            ("ipad", Self::IPad),
            ("tablet", Self::IPad),
            ("pixel", Self::Pixel),
            ("android", Self::Pixel),
            ("mobile", Self::Pixel),
            ("phone", Self::Pixel),
        ];
        let found = known.into_iter().find(|(word, _)| name.contains(word));
        found
            .map(|(_, device)| device)
            .ok_or_else(|| Error::invalid("device", "iPhone, iPad or Pixel; page.resize sets any size"))
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ColorScheme {
    Light,
    Dark,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Wanted {
    /// de-DE
    locale: Option<String>,
    /// Asia/Tokyo
    timezone: Option<String>,
    /// latitude,longitude
    geolocation: Option<String>,
    user_agent: Option<String>,
    offline: Option<bool>,
    /// iPhone, iPad or Pixel
    device: Option<String>,
    color_scheme: Option<ColorScheme>,
    /// For this page's origin: notifications, or notifications=denied
    permission: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Emulated {
    context: TabId,
    /// The arguments that took effect. Empty after `reset`.
    set: Vec<&'static str>,
}

impl Render for Emulated {
    fn render(&self, text: &mut Text) {
        let set = if self.set.is_empty() { "nothing".into() } else { self.set.join(", ") };
        text.say(format!("{} emulates {set}", self.context));
    }
}

async fn set(call: Call, wanted: Wanted) -> Result<Emulated> {
    let device = wanted.device.as_deref().map(Device::parse).transpose()?.map(Device::traits);
    let place = wanted.geolocation.as_deref().map(coordinates).transpose()?;
    if wanted.user_agent.as_ref().is_some_and(|agent| agent.contains(char::is_control)) {
        return Err(Error::invalid("userAgent", "one line"));
    }
    let size = device.as_ref().map(|(width, height, ..)| json!({ "width": width, "height": height }));
    let one = |value: Value| vec![value];
    // What a browser is most likely to refuse comes first, so that a refusal seldom leaves a part done.
    let steps = [
        ("colorScheme", COLOR_SCHEME, wanted.color_scheme.map(|it| one(json!({ "prefers-color-scheme": it })))),
        ("timezone", TIMEZONE, wanted.timezone.map(|it| one(it.trim().into()))),
        ("locale", LOCALE, wanted.locale.map(|it| one(it.trim().replace('_', "-").into()))),
        ("geolocation", GEOLOCATION, place.clone().map(one)),
        ("device", USER_AGENT, device.as_ref().map(|it| one(it.3.as_str().into()))),
        ("device", VIEWPORT, device.as_ref().map(|it| vec![json!(size), it.2.into()])),
        ("userAgent", USER_AGENT, wanted.user_agent.map(|it| one(it.into()))),
        ("offline", OFFLINE, wanted.offline.map(|on| one(json!(on.then(|| json!({ "type": "offline" })))))),
    ];
    if wanted.permission.is_none() && steps.iter().all(|step| step.2.is_none()) {
        return Err(Code::InvalidArgument
            .because("There is nothing to emulate.")
            .fix("Give a locale, a device or another."));
    }
    let tab = call.tab_to_prepare().await?;
    let mut set = Vec::new();
    if let Some(permission) = &wanted.permission {
        permit(&call, &tab, permission).await?;
        set.push("permission");
    }
    for (name, command, values) in
        steps.into_iter().filter_map(|(name, command, values)| Some((name, command, values?)))
    {
        command.send(&tab, &values).await.map_err(|error| {
            let done =
                if set.is_empty() { "Nothing was set.".into() } else { format!("Set before it: {}.", set.join(", ")) };
            let error = error.offered_by(if name == "colorScheme" { "Chromium" } else { "Firefox 153 or Chromium" });
            Error { message: format!("{name} was not set. {} {done}", error.message), ..error }
        })?;
        set.push(if name == "offline" && wanted.offline == Some(false) { "online" } else { name });
    }
    set.dedup();
    intercept::warn_of_worker(&tab).await;
    if let Some(size) = size {
        SCREEN.send_if_offered(&tab, &[size]).await?;
        if !TOUCH.send_if_offered(&tab, &[5.into()]).await? {
            tab.notes.say("This browser emulates the device's size and user agent, but no touch screen.");
        }
    }
    if place.is_some() && wanted.permission.is_none() && permit(&call, &tab, "geolocation").await.is_err() {
        let by = if tab.policy.personal { "the user" } else { "permission: geolocation, set on that page" };
        tab.notes.say(format!("A page gets the position once {by} allows it."));
    }
    Ok(Emulated { context: tab.id, set })
}

/// Reads `52.5,13.4`, or an object with `latitude` and `longitude`.
fn coordinates(text: &str) -> Result<Value> {
    let object = serde_json::from_str::<Value>(text).unwrap_or_default();
    let pair = || {
        let (latitude, longitude) = text.trim_matches(['[', ']']).split_once(',')?;
        latitude.trim().parse().ok().zip(longitude.trim().parse().ok())
    };
    match object["latitude"].as_f64().zip(object["longitude"].as_f64()).or_else(pair) {
        Some((latitude, longitude)) if latitude.abs() <= 90.0 && longitude.abs() <= 180.0 => {
            Ok(json!({ "latitude": latitude, "longitude": longitude }))
        }
        _ => Err(Error::invalid("geolocation", "latitude,longitude in degrees, such as 52.5,13.4")),
    }
}

async fn permit(call: &Call, tab: &Tab, permission: &str) -> Result<()> {
    if tab.policy.personal {
        return Err(Code::NotPermitted
            .because("A permission would stay in the user's profile.")
            .fix("Ask the user to grant it, or use a throwaway browser from browser.launch."));
    }
    let (name, state) = permission.split_once(['=', ':']).unwrap_or((permission, "granted"));
    let origin = tab.document(&tab.context).await?.identity.origin.clone();
    if !origin.starts_with("http") {
        return Err(Code::InvalidArgument.because("A permission belongs to a site.").fix("Navigate to it first."));
    }
    let mut params = json!({
        "descriptor": { "name": name.trim() }, "state": state.trim(), "origin": origin, "userContext": tab.user_context(),
    });
    tab.bidi.run(SET_PERMISSION, params.clone()).await?;
    params["state"] = "prompt".into();
    call.browser().await?.equipment.lock().permissions.push(params);
    Ok(())
}

/// Resets all, not only what this agent set: Firefox keeps the overrides of a session that died.
async fn reset(call: Call, tab: Tab, _: NoArguments) -> Result<Emulated> {
    for command in [COLOR_SCHEME, LOCALE, TIMEZONE, GEOLOCATION, USER_AGENT, OFFLINE, TOUCH, SCREEN, VIEWPORT] {
        command.send_if_offered(&tab, &[]).await?;
    }
    let permissions = std::mem::take(&mut call.browser().await?.equipment.lock().permissions);
    for params in permissions {
        tab.bidi.run(SET_PERMISSION, params).await?;
    }
    Ok(Emulated { context: tab.id, set: Vec::new() })
}
