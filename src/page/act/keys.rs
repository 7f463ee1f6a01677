//! Key names, chords, and pressing them.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::actor::Actor;
use super::effect::Done;
use super::input::keyboard;
use super::target::Target;
use crate::config::machine;
use crate::error::{Code, Error, Result};
use crate::page::snapshot::Control;
use crate::page::{Document, Tab};

/// A key as WebDriver names it: its character, or a code point of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Key(pub char);

const SHIFT: Key = Key('\u{E008}');
const CONTROL: Key = Key('\u{E009}');
const ALT: Key = Key('\u{E00A}');
const META: Key = Key('\u{E03D}');
pub const BACKSPACE: Key = Key('\u{E003}');
pub const TAB: Key = Key('\u{E004}');
pub const ENTER: Key = Key('\u{E006}');
pub const ESCAPE: Key = Key('\u{E00C}');
pub const UP: Key = Key('\u{E013}');
pub const DOWN: Key = Key('\u{E015}');
const LEFT: Key = Key('\u{E012}');
const RIGHT: Key = Key('\u{E014}');
const INSERT: Key = Key('\u{E016}');
const DELETE: Key = Key('\u{E017}');
/// The modifier of this system's shortcuts.
pub const PRIMARY: Key = if cfg!(target_os = "macos") { META } else { CONTROL };

const MODIFIERS: &[(&[&str], Key)] = &[
    (&["shift"], SHIFT),
    (&["control", "ctrl"], CONTROL),
    (&["alt", "option"], ALT),
    (&["meta", "cmd", "command", "super", "win"], META),
    (&["mod", "controlormeta"], PRIMARY),
];

const NAMED: &[(&[&str], Key)] = &[
    (&["backspace"], BACKSPACE),
    (&["tab", "\t"], TAB),
    (&["enter", "return", "\n"], ENTER),
    (&["escape", "esc"], ESCAPE),
    (&["space", "spacebar"], Key(' ')),
    (&["plus"], Key('+')),
    (&["pageup"], Key('\u{E00E}')),
    (&["pagedown"], Key('\u{E00F}')),
    (&["end"], Key('\u{E010}')),
    (&["home"], Key('\u{E011}')),
    (&["arrowleft", "left"], LEFT),
    (&["arrowup", "up"], UP),
    (&["arrowright", "right"], RIGHT),
    (&["arrowdown", "down"], DOWN),
    (&["insert"], INSERT),
    (&["delete", "del"], DELETE),
];

impl Key {
    pub fn down(&self) -> Value {
        json!({ "type": "keyDown", "value": self.0 })
    }

    pub fn up(&self) -> Value {
        json!({ "type": "keyUp", "value": self.0 })
    }

    /// Whether WebDriver would take this character for a named key.
    pub fn is_reserved(&self) -> bool {
        ('\u{E000}'..='\u{E05D}').contains(&self.0)
    }

    pub fn parse(name: &str) -> Option<Self> {
        let lower = name.to_lowercase();
        let function = lower
            .strip_prefix('f')
            .and_then(|number| number.parse::<u32>().ok())
            .filter(|number| (1..=12).contains(number));
        let bare = ["key", "digit"].iter().find_map(|prefix| lower.strip_prefix(prefix)).unwrap_or(name);
        find(NAMED, &lower)
            .or_else(|| find(MODIFIERS, &lower))
            .or_else(|| char::from_u32(0xE030 + function?).map(Self))
            .or_else(|| bare.parse().ok().map(Self).filter(|key| !key.is_reserved() && !key.0.is_control()))
    }
}

fn find(table: &[(&[&str], Key)], name: &str) -> Option<Key> {
    table.iter().find(|(names, _)| names.contains(&name)).map(|(_, key)| *key)
}

pub fn modifiers(names: &[impl AsRef<str>]) -> Result<Vec<Key>> {
    let unknown = || Code::InvalidArgument.because("That is not a modifier.").fix("Use Shift, Control, Alt or Meta.");
    let names = names.iter().flat_map(|name| name.as_ref().split(['+', ',']));
    names.map(|name| find(MODIFIERS, &name.trim().to_lowercase()).ok_or_else(unknown)).collect()
}

/// Keys that go down in order and come up in reverse.
#[derive(Debug, PartialEq)]
pub struct Chord(pub Vec<Key>);

impl Chord {
    fn parse(text: &str) -> Option<Self> {
        let text = if text.trim().is_empty() { text } else { text.trim() };
        // The last key may itself be a plus.
        let (last, _) = text.char_indices().last()?;
        let (mut keys, name) = match text[..last].rfind('+') {
            Some(plus) => (modifiers(&[&text[..plus]]).ok()?, text[plus + 1..].trim()),
            None => (Vec::new(), text),
        };
        let mut key = Key::parse(name)?;
        // Shortcuts are written with capitals that do not mean Shift.
        if !keys.is_empty() {
            key.0 = if keys.contains(&SHIFT) { key.0.to_ascii_uppercase() } else { key.0.to_ascii_lowercase() };
        }
        keys.push(key);
        Some(Self(keys))
    }

    fn uses_clipboard(&self) -> bool {
        let has = |key| self.0.contains(&key);
        let letter = self.0.last().is_some_and(|key| "cvxCVX".contains(key.0));
        ((has(CONTROL) || has(META)) && (letter || has(INSERT))) || (has(SHIFT) && (has(INSERT) || has(DELETE)))
    }

    pub fn actions(&self) -> impl Iterator<Item = Value> + use<'_> {
        self.0.iter().map(Key::down).chain(self.0.iter().rev().map(Key::up))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Press {
    #[serde(flatten)]
    pub target: Target,
    value: String,
}

#[derive(Deserialize)]
struct KeysSent {
    picker: bool,
    focus: Option<Control>,
}

impl Press {
    pub fn chord(&self, tab: &Tab) -> Result<Chord> {
        let chord = Chord::parse(&self.value).ok_or_else(unknown_key)?;
        if chord.uses_clipboard() && shares_clipboard(tab) {
            return Err(Code::NotPermitted
                .because("That chord would read or overwrite the user's clipboard.")
                .fix("Read text with page.content, and put it in with fill."));
        }
        Ok(chord)
    }
}

/// A throwaway browser on the person's desktop has their clipboard too.
pub fn shares_clipboard(tab: &Tab) -> bool {
    tab.browser.personal || (!tab.browser.remote && machine::has_display())
}

fn unknown_key() -> Error {
    Code::InvalidArgument
        .because("value is not a key or a chord.")
        .fix("Give one such as Enter, Escape, Tab, ArrowDown, F2 or Control+a. For text, use type.")
}

impl Actor {
    pub async fn press(&self, press: &Press) -> Result<Done> {
        let chord = press.chord(&self.tab)?;
        let element = self.element_or_focused(&press.target).await?;
        self.patiently::<()>(&element.document, "focus", &element.number.into()).await?;
        let done = Done::new("pressed", if press.value.chars().count() > 1 { press.value.trim() } else { "a key" });
        self.intend(&element.document, done.clone()).await;
        let moves_focus = chord.0.iter().any(|key| [TAB, UP, DOWN, LEFT, RIGHT].contains(key));
        self.send_keys(&element.document, &[chord]).await?;
        Ok(match self.call(&element.document, "keysSent", element.number).await? {
            KeysSent { picker: true, .. } => done.noting("it asks for a file: use interact.upload").verified(),
            KeysSent { focus: Some(focus), .. } if moves_focus => {
                self.tab.notes.quote(format!("focus: {}", focus.line(&element.document)));
                done.verified()
            }
            _ => done,
        })
    }

    pub async fn send_keys(&self, document: &Document, chords: &[Chord]) -> Result<()> {
        self.input(document, vec![keyboard(chords.iter().flat_map(Chord::actions).collect())]).await
    }

    pub async fn tap(&self, document: &Document, key: Key) -> Result<()> {
        self.send_keys(document, &[Chord(vec![key])]).await
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn chords_read_as_people_write_them() {
        let keys = |text| Chord::parse(text).map(|chord| chord.0);
        assert_eq!(keys("Ctrl + A"), Some(vec![CONTROL, Key('a')]));
        assert_eq!(keys("control+shift+KeyK"), Some(vec![CONTROL, SHIFT, Key('K')]));
        assert_eq!(keys("Control++"), Some(vec![CONTROL, Key('+')]));
        assert_eq!(keys("+"), Some(vec![Key('+')]));
        assert_eq!(keys(" "), keys("Space"));
        assert_eq!(keys("F12"), Some(vec![Key('\u{E03C}')]));
        for bad in ["", "F13", "hello", "a+b", "Control+", "\u{E009}"] {
            assert_eq!(keys(bad), None, "{bad:?}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_key_that_goes_down_comes_up(text in "((Shift|ctrl|Alt|Meta|é|\\+) ?\\+){0,3}(\\PC|Enter|F[0-9]{1,2})") {
            let mut held = Vec::new();
            for action in Chord::parse(&text).iter().flat_map(Chord::actions) {
                match action["type"] == "keyDown" {
                    true => held.push(action["value"].clone()),
                    false => prop_assert_eq!(held.pop(), Some(action["value"].clone())),
                }
            }
            prop_assert!(held.is_empty());
        }

        #[test]
        fn a_paste_is_known_however_it_is_spelt(text in "(?i-u)(shift\\+)?(ctrl|control|cmd|meta|mod) ?\\+ ?(v|keyv)") {
            prop_assert!(Chord::parse(&text).unwrap().uses_clipboard());
        }
    }
}
