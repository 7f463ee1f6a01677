//! Pages hold lone UTF-16 surrogates and browsers send them as bare `\ud83d` escapes, which strict JSON refuses.

/// Replaces each unpaired surrogate escape in JSON text with U+FFFD.
pub fn mend(mut json: String) -> String {
    if !json.contains("\\ud") && !json.contains("\\uD") {
        return json;
    }
    let unit = |json: &str, at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut at = 0;
    while let Some(found) = json.as_bytes().get(at..).and_then(|rest| rest.iter().position(|&byte| byte == b'\\')) {
        at += found;
        at += match unit(&json, at) {
            Some(0xD800..=0xDBFF) if matches!(unit(&json, at + 6), Some(0xDC00..=0xDFFF)) => 12,
            Some(0xD800..=0xDFFF) => {
                json.replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    json
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_utf16_reads_as_its_lossy_form(
            units in prop::collection::vec(prop::sample::select(&[0xD83D, 0xDE00, 0x5C, 0x75, 0x64, 0x38, 0xE9][..]), 0..12)
        ) {
            let escaped: String = units.iter().map(|&unit: &u16| match unit {
                0x5C => "\\\\".to_owned(),
                0..0x100 => char::from(unit as u8).to_string(),
                _ => format!("\\u{unit:04x}"),
            }).collect();
            let read: String = serde_json::from_str(&super::mend(format!("\"{escaped}\""))).unwrap();
            prop_assert_eq!(read, String::from_utf16_lossy(&units));
        }
    }
}
