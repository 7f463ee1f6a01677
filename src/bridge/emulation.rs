//! Overrides of what a page sees: its viewport, locale, position, network and so on.
//!
//! Each command stores its fields under their BiDi names. A tab takes each field from the narrowest scope that sets
//! it, and several fields may make up one CDP command.

use serde_json::{Value, json};

use super::commands::parse;
use super::session::Scope;
use super::state::State;
use super::switches::Switch;
use super::{Bridge, Failure, Result};
use crate::bidi::ContextId;
use crate::cdp::{Field, compact};

#[derive(Clone)]
pub struct Override {
    /// One tab, one user context, or everything.
    pub scope: Scope,
    field: &'static str,
    value: Value,
}

/// The fields that a command sets, if it is one of this module's.
pub fn fields(method: &str) -> Option<&'static [&'static str]> {
    Some(match method {
        "browsingContext.setViewport" => &["viewport", "devicePixelRatio"],
        "emulation.setGeolocationOverride" => &["coordinates", "error"],
        "emulation.setLocaleOverride" => &["locale"],
        "emulation.setMediaFeaturesOverride" => &["features"],
        "emulation.setNetworkConditions" => &["networkConditions"],
        "emulation.setScreenOrientationOverride" => &["screenOrientation"],
        "emulation.setScreenSettingsOverride" => &["screenArea"],
        "emulation.setTimezoneOverride" => &["timezone"],
        "emulation.setTouchOverride" => &["maxTouchPoints"],
        "emulation.setUserAgentOverride" => &["userAgent"],
        "moz:debugging.setDebuggerEnabled" => &["enabled"],
        "network.setCacheBehavior" => &["cacheBehavior"],
        _ => return None,
    })
}

pub async fn set(bridge: &Bridge, fields: &'static [&'static str], mut params: Value) -> Result<Value> {
    if !fields.iter().any(|field| params.get(field).is_some()) {
        return Err(Failure::invalid(format!("Expected {}", fields.join(" or "))));
    }
    if let Some(context) = params.get("context") {
        params["contexts"] = json!([context]);
    }
    if fields.contains(&"coordinates") {
        // A position and an error replace each other.
        fields.iter().for_each(|field| params[field] = params[field].take());
    }
    let scope = parse::<Scope>(params.clone())?.enter(bridge).await?;
    let tabs = scope.contexts.iter().map(|tab| Scope { contexts: vec![tab.clone()], ..Scope::default() });
    let users = scope.user_contexts.iter().map(|id| Scope { user_contexts: vec![id.clone()], ..Scope::default() });
    let scopes: Vec<_> = tabs.chain(users).chain((scope == Scope::default()).then(Scope::default)).collect();
    let given: Vec<_> = fields.iter().copied().filter(|field| params.get(field).is_some()).collect();
    let affected = |set: &mut Override| scopes.contains(&set.scope) && given.contains(&set.field);

    let replaced: Vec<_> = bridge.lock().overrides.extract_if(.., affected).collect();
    for &field in given.iter().filter(|field| !params[field].is_null()) {
        let each = scopes.iter().map(|scope| Override { scope: scope.clone(), field, value: params[field].clone() });
        bridge.lock().overrides.extend(each);
    }
    if let Err(failure) = bridge.apply(&scope).await {
        let mut state = bridge.lock();
        state.overrides.retain_mut(|set| !affected(set));
        state.overrides.extend(replaced);
        state.configure();
        return Err(failure.meaning("invalid argument"));
    }
    Ok(json!({}))
}

impl State {
    /// The value that a tab has for a field.
    pub fn overridden(&self, tab: &ContextId, field: &str) -> Option<&Value> {
        let sets = self.overrides.iter().filter(|set| set.field == field && set.scope.covers(self, tab));
        sets.max_by_key(|set| (set.scope.contexts.len(), set.scope.user_contexts.len())).map(|set| &set.value)
    }

    pub fn emulation_switches(&self, tab: &ContextId) -> Vec<Switch> {
        let get = |field| self.overridden(tab, field);
        let position = get("coordinates").cloned().map(|mut position| {
            position["accuracy"] = position["accuracy"].as_f64().unwrap_or(1.0).into();
            compact(position)
        });
        let switches = [
            screen(get("viewport"), get("devicePixelRatio"), get("screenArea"), get("screenOrientation")),
            position.or(get("error").map(|_| json!({}))).map(|position| {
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

fn screen(size: Option<&Value>, ratio: Option<&Value>, area: Option<&Value>, turn: Option<&Value>) -> Option<Switch> {
    size.or(ratio).or(area).or(turn)?;
    // Zero leaves a measure as it is.
    let zero = json!(0);
    let metrics = compact(json!({
        "width": size.map_or(&zero, |size| &size["width"]),
        "height": size.map_or(&zero, |size| &size["height"]),
        "deviceScaleFactor": ratio.unwrap_or(&zero),
        "mobile": false,
        "screenWidth": area.map(|area| &area["width"]),
        "screenHeight": area.map(|area| &area["height"]),
        "screenOrientation": turn.map(orientation),
    }));
    Some(Switch::pair("Emulation.setDeviceMetricsOverride", metrics, "Emulation.clearDeviceMetricsOverride").tab_only())
}

fn orientation(wanted: &Value) -> Value {
    let kind = wanted["type"].text();
    let sideways = !kind.starts_with(wanted["natural"].text());
    let angle = 90 * u16::from(sideways) + 180 * u16::from(kind.ends_with("secondary"));
    json!({ "type": kind.replace("-p", "P").replace("-s", "S"), "angle": angle })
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
