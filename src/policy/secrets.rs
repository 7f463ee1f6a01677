//! The values seen in secret fields, kept so that no echo of them reaches a reply, a file or a log.

use std::collections::VecDeque;

use aho_corasick::{AhoCorasick, MatchKind};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use parking_lot::Mutex;
use serde_json::Value;

pub const MASK: &str = "•••";
const MAX_SECRETS: usize = 256;
const MAX_LENGTH: usize = 4096;
/// A secret this short is masked only as a whole word: as a part it would be in every number on the page.
const SHORT: usize = 5;

#[derive(Default)]
pub struct Secrets(Mutex<Known>);

#[derive(Default)]
struct Known {
    values: VecDeque<String>,
    finder: Option<AhoCorasick>,
}

impl Secrets {
    pub fn add(&self, value: &str) {
        let (value, mut known) = (value.trim(), self.0.lock());
        if !(3..=MAX_LENGTH).contains(&value.len()) || known.values.iter().any(|known| known == value) {
            return;
        }
        if known.values.len() == MAX_SECRETS {
            known.values.pop_front();
        }
        known.values.push_back(value.to_owned());
        let spellings = known.values.iter().flat_map(|value| spellings(value));
        known.finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(spellings).ok();
    }

    pub fn mask(&self, text: &str) -> String {
        let Some(finder) = self.0.lock().finder.clone() else { return text.to_owned() };
        let mut masked = String::with_capacity(text.len());
        finder.replace_all_with(text, &mut masked, |found, secret, masked| {
            let (before, after) = (&text[..found.start()], &text[found.end()..]);
            let inside_word = before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric);
            // `e5 password "…"` is our own form, even where the password is "password".
            let role = secret == "password" && before.strip_suffix(' ').is_some_and(ends_with_uid);
            masked.push_str(if role || (secret.len() <= SHORT && inside_word) { secret } else { MASK });
            true
        });
        masked
    }

    /// Masks every string in `value`.
    pub fn mask_json(&self, value: &mut Value) {
        let mut left = vec![value];
        while let Some(value) = left.pop() {
            match value {
                Value::String(text) => *text = self.mask(text),
                Value::Array(items) => left.extend(items),
                Value::Object(fields) => left.extend(fields.values_mut()),
                _ => {}
            }
        }
    }
}

fn ends_with_uid(text: &str) -> bool {
    let rest = text.trim_end_matches(|c: char| c.is_ascii_digit());
    rest.len() < text.len() && rest.ends_with('e')
}

/// The forms in which pages commonly repeat a value: in addresses, in JSON, in base64, and card numbers regrouped.
fn spellings(value: &str) -> Vec<String> {
    let form: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
    let component = [("+", "%20"), ("%21", "!"), ("%27", "'"), ("%28", "("), ("%29", ")"), ("%7E", "~")]
        .iter()
        .fold(form.clone(), |text, (from, to)| text.replace(from, to));
    let json = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"");
    let mut all = vec![value.to_owned(), crate::text::line(value, MAX_LENGTH), json(value), json(&json(value))];
    all.extend([form, component, BASE64_STANDARD_NO_PAD.encode(value)]);
    let digits: Vec<char> = value.chars().filter(|c| !matches!(c, ' ' | '-')).collect();
    if digits.iter().all(char::is_ascii_digit) && digits.len() > SHORT {
        let groups: Vec<String> = digits.chunks(4).map(String::from_iter).collect();
        all.extend(["", " ", "-", "+", "%20"].map(|gap| groups.join(gap)));
    }
    all.retain(|spelling| spelling.len() >= 3);
    all
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Secrets;

    fn masked(secret: &str, text: &str) -> String {
        let secrets = Secrets::default();
        secrets.add(secret);
        secrets.mask(text)
    }

    #[test]
    fn echoes_are_masked_in_their_common_spellings() {
        assert_eq!(
            masked("p@ss \"w!", r#"?p=p%40ss+%22w%21 p%40ss%20%22w! {"p":"p@ss \"w!"}"#),
            r#"?p=••• ••• {"p":"•••"}"#
        );
        assert_eq!(masked("4242424242424242", "4242 4242 4242 4242, 4242-4242-4242-4242"), "•••, •••");
        assert_eq!(masked("123", "cvc 123, order 91234, e123"), "cvc •••, order 91234, e123");
        assert_eq!(
            masked("password", "e5 password \"Secret\" filled\nsent password"),
            "e5 password \"Secret\" filled\nsent •••"
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_secret_never_survives(secret in "[!-~é]{6,20}", before in "\\PC{0,9}", after in "\\PC{0,9}") {
            let text = format!("{before}{secret}{after}{secret}");
            prop_assert!(!masked(&secret, &text).contains(&secret));
        }
    }
}
