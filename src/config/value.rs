//! How text, as people type it, becomes a typed setting.

use std::path::PathBuf;
use std::time::Duration;

use tracing_subscriber::filter::Targets;
use url::{Host, Url};

use super::machine;

/// A value before its setting's type is known.
#[derive(Clone)]
pub(super) enum Raw {
    Absent,
    Text(String),
    List(Vec<String>),
}

impl Raw {
    pub fn from_json(value: &serde_json::Value) -> Self {
        let text = |value: &serde_json::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match value {
            serde_json::Value::Null => Self::Absent,
            serde_json::Value::Array(items) => Self::List(items.iter().map(text).collect()),
            value => Self::Text(text(value)),
        }
    }

    pub fn from_toml(value: &toml_edit::Value) -> Option<Self> {
        use toml_edit::Value;
        let text = |value: &Value| match value {
            Value::String(text) => Some(text.value().clone()),
            Value::Integer(number) => Some(number.value().to_string()),
            Value::Float(number) => Some(number.value().to_string()),
            Value::Boolean(flag) => Some(flag.value().to_string()),
            _ => None,
        };
        match value {
            Value::Array(items) => items.iter().map(text).collect::<Option<_>>().map(Self::List),
            value => text(value).map(Self::Text),
        }
    }

    pub fn is_unset(&self) -> bool {
        match self {
            Self::Absent => true,
            Self::Text(text) => text.trim().is_empty(),
            Self::List(_) => false,
        }
    }
}

/// A type that a setting can have. An error completes "Set it to …".
pub(super) trait Value: Sized {
    fn parse(text: &str) -> Result<Self, String>;

    /// Its type in the Node API.
    fn typescript() -> String {
        "string".into()
    }

    fn from_raw(raw: &Raw) -> Result<Self, String> {
        match raw {
            Raw::Text(text) => Self::parse(text.trim()),
            _ => Err("one value, not a list".into()),
        }
    }
}

impl<T: Value> Value for Option<T> {
    fn typescript() -> String {
        T::typescript()
    }

    fn parse(text: &str) -> Result<Self, String> {
        T::parse(text).map(Some)
    }

    fn from_raw(raw: &Raw) -> Result<Self, String> {
        T::from_raw(raw).map(Some)
    }
}

/// The items of a list that is written as text.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split([';', ',', '\n']).map(str::trim).filter(|item| !item.is_empty())
}

impl<T: Value> Value for Vec<T> {
    fn typescript() -> String {
        "string | string[]".into()
    }

    fn parse(text: &str) -> Result<Self, String> {
        Self::from_raw(&Raw::List(split(text).map(str::to_owned).collect()))
    }

    fn from_raw(raw: &Raw) -> Result<Self, String> {
        match raw {
            Raw::Absent => Ok(Self::new()),
            Raw::Text(text) => Self::parse(text),
            Raw::List(items) => {
                items.iter().map(|item| item.trim()).filter(|item| !item.is_empty()).map(T::parse).collect()
            }
        }
    }
}

impl Value for String {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(text.to_owned())
    }
}

impl Value for bool {
    fn typescript() -> String {
        "boolean".into()
    }

    fn parse(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "1" | "true" | "yes" | "on" => Ok(true),
            "0" | "false" | "no" | "off" => Ok(false),
            _ => Err("true or false".into()),
        }
    }
}

impl Value for u16 {
    fn typescript() -> String {
        "number".into()
    }

    fn parse(text: &str) -> Result<Self, String> {
        text.parse().ok().filter(|&port| port > 0).ok_or_else(|| "a number from 1 to 65535".into())
    }
}

impl Value for usize {
    fn typescript() -> String {
        "number".into()
    }

    fn parse(text: &str) -> Result<Self, String> {
        let number = text.parse::<u32>().ok().filter(|&number| number > 0);
        number.map(|number| number as Self).ok_or_else(|| "a whole number above 0, in digits alone".into())
    }
}

impl Value for Duration {
    fn typescript() -> String {
        "number".into()
    }

    fn parse(text: &str) -> Result<Self, String> {
        let milliseconds = usize::parse(text).map_err(|_| "a number of milliseconds above 0, in digits alone")?;
        Ok(Self::from_millis(milliseconds as u64))
    }
}

impl Value for PathBuf {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(machine::path(text))
    }
}

impl Value for Url {
    fn parse(text: &str) -> Result<Self, String> {
        let web = |url: &Url| matches!(url.scheme(), "ws" | "wss" | "http" | "https");
        Url::parse(text)
            .ok()
            .filter(web)
            .ok_or_else(|| "an address that starts with ws://, wss://, http:// or https://".into())
    }
}

impl Value for Host {
    fn parse(text: &str) -> Result<Self, String> {
        let host = text.parse().map(Self::Ipv6).or_else(|_| Self::parse(text));
        host.map_err(|_| "a host name or an IP address alone. The port goes in BIDI_PORT".into())
    }
}

impl Value for Targets {
    fn parse(text: &str) -> Result<Self, String> {
        text.parse().map_err(|_| "a level such as debug, or target=level pairs".into())
    }
}
