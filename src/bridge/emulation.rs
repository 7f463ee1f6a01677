//! Overrides of what a page sees: its viewport, locale, position, network and so on.
//!
//! Each command stores its fields in its tab, under their BiDi names. Several fields may make up one CDP command.

use serde_json::{Value, json};

use super::session::Scope;
use super::state::{State, context};
use super::switches::Switch;
use super::{Bridge, Failure, Result};
use crate::bidi::ContextId;
use crate::cdp::{Field, compact};

/// The fields that a command sets, if it is one of this module's.
pub fn fields(method: &str) -> Option<&'static [&'static str]> {
    Some(match method {
        "browsingContext.setViewport" => &["viewport", "devicePixelRatio"],
        "emulation.setGeolocationOverride" => &["coordinates"],
        "emulation.setLocaleOverride" => &["locale"],
        "emulation.setMediaFeaturesOverride" => &["features"],
        "emulation.setNetworkConditions" => &["networkConditions"],
        "emulation.setScreenSettingsOverride" => &["screenArea"],
        "emulation.setTimezoneOverride" => &["timezone"],
        "emulation.setTouchOverride" => &["maxTouchPoints"],
        "emulation.setUserAgentOverride" => &["userAgent"],
        "moz:debugging.setDebuggerEnabled" => &["enabled"],
        "network.setCacheBehavior" => &["cacheBehavior"],
        _ => return None,
    })
}

pub async fn set(bridge: &Bridge, fields: &[&'static str], params: Value) -> Result<Value> {
    let (([named], _) | ([], Some(named))) = (params["contexts"].list(), params.get("context")) else {
        return Err(Failure::unsupported("The Chromium bridge overrides one tab at a time"));
    };
    let id = context(named);
    let scope = Scope { contexts: vec![id.clone()] }.enter(bridge).await?;
    let store = |field, value| Ok::<_, Failure>((field, bridge.lock().tab_of(&id)?.overrides.insert(field, value)));
    let given = fields.iter().filter_map(|&field| Some(store(field, params.get(field)?.clone())));
    let replaced = given.collect::<Result<Vec<_>>>()?;
    if let Err(failure) = bridge.apply(&scope).await {
        for (field, value) in replaced {
            store(field, value.unwrap_or_default())?;
        }
        bridge.lock().configure();
        return Err(failure.meaning("invalid argument"));
    }
    Ok(json!({}))
}

impl State {
    /// The value that a tab has for a field.
    pub fn overridden(&self, tab: &ContextId, field: &str) -> Option<&Value> {
        self.tabs.get(tab)?.overrides.get(field).filter(|value| !value.is_null())
    }

    pub fn emulation_switches(&self, tab: &ContextId) -> Vec<Switch> {
        let get = |field| self.overridden(tab, field);
        let position = get("coordinates").cloned().map(|mut position| {
            position["accuracy"] = position["accuracy"].as_f64().unwrap_or(1.0).into();
            compact(position)
        });
        let switches = [
            screen(get("viewport"), get("devicePixelRatio"), get("screenArea")),
            position.map(|position| {
                Switch::pair("Emulation.setGeolocationOverride", position, "Emulation.clearGeolocationOverride")
            }),
            get("locale")
                .map(|locale| Switch::new("Emulation.setLocaleOverride", json!({ "locale": locale }), json!({}))),
            identity(get("userAgent"), get("locale")),
            get("timezone").map(|zone| {
                // Chromium knows an offset only as a zone counted from GMT.
                let prefix = if zone.text().starts_with(['+', '-']) { "GMT" } else { "" };
                let on = json!({ "timezoneId": format!("{prefix}{}", zone.text()) });
                // It checks a zone only when none is set, so the name has the last one taken back first.
                Switch::new("Emulation.setTimezoneOverride", on, json!({ "timezoneId": "" })).named(zone.text())
            }),
            get("features").map(|features| {
                Switch::new("Emulation.setEmulatedMedia", json!({ "features": media(features) }), json!({}))
            }),
            get("maxTouchPoints").map(|points| {
                let on = json!({ "enabled": true, "maxTouchPoints": points });
                Switch::new("Emulation.setTouchEmulationEnabled", on, json!({ "enabled": false }))
            }),
        ];
        switches.into_iter().flatten().collect()
    }
}

fn screen(size: Option<&Value>, ratio: Option<&Value>, area: Option<&Value>) -> Option<Switch> {
    size.or(ratio).or(area)?;
    // Zero leaves a measure as it is.
    let zero = json!(0);
    let metrics = compact(json!({
        "width": size.map_or(&zero, |size| &size["width"]),
        "height": size.map_or(&zero, |size| &size["height"]),
        "deviceScaleFactor": ratio.unwrap_or(&zero),
        "mobile": false,
        "screenWidth": area.map(|area| &area["width"]),
        "screenHeight": area.map(|area| &area["height"]),
    }));
    Some(Switch::pair("Emulation.setDeviceMetricsOverride", metrics, "Emulation.clearDeviceMetricsOverride").tab_only())
}

/// The locale override covers only `Intl`. `navigator.language` and Accept-Language go with the user agent's.
fn identity(user_agent: Option<&Value>, locale: Option<&Value>) -> Option<Switch> {
    user_agent.or(locale)?;
    let on = compact(json!({ "userAgent": user_agent.map_or("", Field::text), "acceptLanguage": locale }));
    Some(Switch::new("Emulation.setUserAgentOverride", on, json!({ "userAgent": "" })))
}

/// BiDi's map of media features, as CDP's list.
fn media(features: &Value) -> Value {
    let set = features.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    set.map(|(name, value)| json!({ "name": name, "value": text(value) })).collect()
}
