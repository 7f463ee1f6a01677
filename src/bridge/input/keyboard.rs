//! A US keyboard: WebDriver's key values, the keys that are held, and the CDP events that follow from them.

use serde_json::{Value, json};

const ALT: u8 = 1;
const CONTROL: u8 = 2;
const META: u8 = 4;
const SHIFT: u8 = 8;

/// CDP takes at most this many UTF-16 units as a key's text.
const MAX_TEXT: usize = 3;

/// WebDriver's private-use code points: the low byte, the key, its code, and its Windows key code.
#[rustfmt::skip]
const SPECIAL: &[(u8, &str, &str, u8)] = &[
    (0x01, "Cancel", "Abort", 3), (0x02, "Help", "Help", 47), (0x03, "Backspace", "Backspace", 8),
    (0x04, "Tab", "Tab", 9), (0x05, "Clear", "", 12), (0x06, "Enter", "Enter", 13), (0x07, "Enter", "NumpadEnter", 13),
    (0x08, "Shift", "ShiftLeft", 16), (0x09, "Control", "ControlLeft", 17), (0x0A, "Alt", "AltLeft", 18),
    (0x0B, "Pause", "Pause", 19), (0x0C, "Escape", "Escape", 27), (0x0D, " ", "Space", 32),
    (0x0E, "PageUp", "PageUp", 33), (0x0F, "PageDown", "PageDown", 34), (0x10, "End", "End", 35),
    (0x11, "Home", "Home", 36), (0x12, "ArrowLeft", "ArrowLeft", 37), (0x13, "ArrowUp", "ArrowUp", 38),
    (0x14, "ArrowRight", "ArrowRight", 39), (0x15, "ArrowDown", "ArrowDown", 40), (0x16, "Insert", "Insert", 45),
    (0x17, "Delete", "Delete", 46), (0x18, ";", "Semicolon", 186), (0x19, "=", "NumpadEqual", 187),
    (0x24, "*", "NumpadMultiply", 106), (0x25, "+", "NumpadAdd", 107), (0x26, ",", "NumpadComma", 108),
    (0x27, "-", "NumpadSubtract", 109), (0x28, ".", "NumpadDecimal", 110), (0x29, "/", "NumpadDivide", 111),
    (0x3D, "Meta", "MetaLeft", 91), (0x40, "ZenkakuHankaku", "", 244), (0x50, "Shift", "ShiftRight", 16),
    (0x51, "Control", "ControlRight", 17), (0x52, "Alt", "AltRight", 18), (0x53, "Meta", "MetaRight", 92),
    (0x54, "PageUp", "Numpad9", 33), (0x55, "PageDown", "Numpad3", 34), (0x56, "End", "Numpad1", 35),
    (0x57, "Home", "Numpad7", 36), (0x58, "ArrowLeft", "Numpad4", 37), (0x59, "ArrowUp", "Numpad8", 38),
    (0x5A, "ArrowRight", "Numpad6", 39), (0x5B, "ArrowDown", "Numpad2", 40), (0x5C, "Insert", "Numpad0", 45),
    (0x5D, "Delete", "NumpadDecimal", 46),
];

/// The keys that are not letters: the character, the one with Shift, the code, and the Windows key code.
#[rustfmt::skip]
const SYMBOLS: &[(char, char, &str, u8)] = &[
    ('0', ')', "Digit0", 48), ('1', '!', "Digit1", 49), ('2', '@', "Digit2", 50), ('3', '#', "Digit3", 51),
    ('4', '$', "Digit4", 52), ('5', '%', "Digit5", 53), ('6', '^', "Digit6", 54), ('7', '&', "Digit7", 55),
    ('8', '*', "Digit8", 56), ('9', '(', "Digit9", 57), (' ', ' ', "Space", 32), (';', ':', "Semicolon", 186),
    ('=', '+', "Equal", 187), (',', '<', "Comma", 188), ('-', '_', "Minus", 189), ('.', '>', "Period", 190),
    ('/', '?', "Slash", 191), ('`', '~', "Backquote", 192), ('[', '{', "BracketLeft", 219),
    ('\\', '|', "Backslash", 220), (']', '}', "BracketRight", 221), ('\'', '"', "Quote", 222),
];

/// On macOS the system turns these chords into editing commands, and it never sees a key sent over CDP.
#[rustfmt::skip]
const MAC_COMMANDS: &[(u8, &str, &str)] = &[
    (META, "KeyA", "selectAll"), (META, "KeyC", "copy"), (META, "KeyX", "cut"), (META, "KeyV", "paste"),
    (META, "KeyZ", "undo"), (META | SHIFT, "KeyZ", "redo"), (META, "Backspace", "deleteToBeginningOfLine"),
    (META, "ArrowLeft", "moveToBeginningOfLine"), (META, "ArrowRight", "moveToEndOfLine"),
    (META, "ArrowUp", "moveToBeginningOfDocument"), (META, "ArrowDown", "moveToEndOfDocument"),
    (ALT, "ArrowLeft", "moveWordLeft"), (ALT, "ArrowRight", "moveWordRight"), (ALT, "Backspace", "deleteWordBackward"),
    (0, "Backspace", "deleteBackward"), (0, "Delete", "deleteForward"), (0, "ArrowLeft", "moveLeft"),
    (0, "ArrowRight", "moveRight"), (0, "ArrowUp", "moveUp"), (0, "ArrowDown", "moveDown"),
];

struct Key {
    name: String,
    code: String,
    number: u8,
    /// What it types.
    text: Option<String>,
    /// It takes Shift to type this.
    shifted: bool,
}

impl Key {
    fn new(value: &str, shift: bool) -> Self {
        let typing =
            |name: String, code: String, number| Self { text: Some(name.clone()), name, code, number, shifted: false };
        let mut characters = value.chars();
        let character = match (characters.next(), characters.next()) {
            (Some('\n' | '\r'), None) => '\u{E006}',
            (Some('\t'), None) => '\u{E004}',
            (Some(character), None) => character,
            _ => return typing(value.into(), String::new(), 0),
        };
        if let Some(key) = u32::from(character).checked_sub(0xE000).and_then(|low| Self::special(low.try_into().ok()?))
        {
            return key;
        }
        let (upper, lower) = (character.to_ascii_uppercase(), character.to_ascii_lowercase());
        let (plain, shifted, code, number) = match SYMBOLS.iter().find(|key| character == key.0 || character == key.1) {
            Some(&(plain, shifted, code, number)) => (plain, shifted, code.to_owned(), number),
            None if character.is_ascii_alphabetic() => (lower, upper, format!("Key{upper}"), upper as u8),
            None => return typing(value.into(), String::new(), 0),
        };
        Self { shifted: character != plain, ..typing(if shift { shifted } else { character }.into(), code, number) }
    }

    fn special(low: u8) -> Option<Self> {
        let (name, code, number) = match low {
            0x1A..=0x23 => ((low - 0x1A).to_string(), format!("Numpad{}", low - 0x1A), 96 + low - 0x1A),
            0x31..=0x3C => (format!("F{}", low - 0x30), format!("F{}", low - 0x30), 111 + low - 0x30),
            _ => SPECIAL.iter().find(|key| key.0 == low).map(|key| (key.1.to_owned(), key.2.to_owned(), key.3))?,
        };
        let text = if name == "Enter" { Some("\r".into()) } else { (name.len() == 1).then(|| name.clone()) };
        Some(Self { name, code, number, text, shifted: false })
    }

    fn event(&self, kind: &str, modifiers: u8) -> Value {
        let is_modifier = modifier(&self.name) != 0;
        json!({
            "type": kind,
            "key": self.name,
            "code": self.code,
            "windowsVirtualKeyCode": self.number,
            "modifiers": modifiers | if self.shifted { SHIFT } else { 0 },
            "isKeypad": self.code.starts_with("Numpad"),
            "location": if is_modifier { 1 + u8::from(self.code.ends_with("Right")) } else { 0 },
        })
    }
}

fn modifier(name: &str) -> u8 {
    match name {
        "Alt" => ALT,
        "Control" => CONTROL,
        "Meta" => META,
        "Shift" => SHIFT,
        _ => 0,
    }
}

fn mac_command(modifiers: u8, code: &str) -> Option<String> {
    let find = |held: u8| MAC_COMMANDS.iter().find(|chord| chord.0 == held && chord.1 == code).map(|chord| chord.2);
    let selecting = || find(modifiers & !SHIFT).filter(|command| command.starts_with("move"));
    find(modifiers).map(str::to_owned).or_else(|| selecting().map(|command| format!("{command}AndModifySelection")))
}

#[derive(Default)]
pub struct Keyboard {
    /// Key values, in the order of pressing.
    held: Vec<String>,
}

impl Keyboard {
    pub fn held(&self) -> Vec<String> {
        self.held.clone()
    }

    /// The modifiers that are held, as CDP's bits.
    pub fn modifiers(&self) -> u8 {
        self.held.iter().fold(0, |bits, value| bits | modifier(&Key::new(value, false).name))
    }

    /// The key event, and any text that is too long to go with it.
    pub fn press(&mut self, value: &str) -> (Value, Option<String>) {
        let repeat = self.held.iter().any(|held| held == value);
        self.held.extend((!repeat).then(|| value.to_owned()));
        let modifiers = self.modifiers();
        let key = Key::new(value, modifiers & SHIFT != 0);
        let mut event = key.event("rawKeyDown", modifiers);
        event["autoRepeat"] = repeat.into();
        if let Some(command) = mac_command(modifiers, &key.code).filter(|_| cfg!(target_os = "macos")) {
            event["commands"] = json!([command]);
        }
        match key.text.filter(|_| modifiers & !SHIFT == 0) {
            Some(text) if text.encode_utf16().count() <= MAX_TEXT => {
                event["type"] = "keyDown".into();
                event["text"] = text.into();
                (event, None)
            }
            text => (event, text),
        }
    }

    pub fn release(&mut self, value: &str) -> Option<Value> {
        self.held.remove(self.held.iter().position(|held| held == value)?);
        let modifiers = self.modifiers();
        Some(Key::new(value, modifiers & SHIFT != 0).event("keyUp", modifiers))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shift_extends_a_mac_movement_and_no_other_command() {
        assert_eq!(mac_command(ALT | SHIFT, "ArrowLeft").as_deref(), Some("moveWordLeftAndModifySelection"));
        assert_eq!(mac_command(META | SHIFT, "KeyZ").as_deref(), Some("redo"));
        assert_eq!(mac_command(META | SHIFT, "KeyA"), None);
    }
}
