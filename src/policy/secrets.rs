//! The values seen in secret fields, kept so that no echo of them reaches a reply, a file or a log.

use std::collections::{BTreeSet, VecDeque};
use std::ops::{Bound, Range};
use std::sync::Arc;

use aho_corasick::{AhoCorasick, MatchKind};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use encoding_rs::Encoding;
use parking_lot::Mutex;
use serde_json::Value;
use url::form_urlencoded::byte_serialize;

use super::redact::passwords_in_addresses;

pub const MASK: &str = "•••";
const MAX_SECRETS: usize = 256;
const MAX_LENGTH: usize = 4096;
/// A secret this short is masked only as a whole word: as a part it would be in every number on the page.
const SHORT: usize = 5;
/// Fewer bytes of a secret than this stand at too many cuts by chance.
const SHORTEST_PART: usize = 3;
/// A form is sent in its page's encoding. ISO-8859-1 is read as windows-1252.
const LEGACY_ENCODINGS: &str = "cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 tis-620 iso-8859-2 \
                                iso-8859-5 iso-8859-7 iso-8859-15 koi8-r koi8-u sjis euc-jp euc-kr gbk big5";

#[derive(Default)]
pub struct Secrets(Mutex<Known>);

#[derive(Default)]
struct Known {
    values: VecDeque<String>,
    finder: Option<Arc<Finder>>,
}

struct Finder {
    whole: AhoCorasick,
    /// The spellings, and each of them backwards, in order: to look up how one begins or ends.
    forwards: BTreeSet<Vec<u8>>,
    backwards: BTreeSet<Vec<u8>>,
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
        known.finder = Finder::new(known.values.iter().flat_map(|value| spellings(value))).map(Arc::new);
    }

    /// Masks the passwords in addresses, known secrets, and the part of one that is left on either side of an ellipsis,
    /// which is how text is cut.
    pub fn mask(&self, text: &str) -> String {
        self.mask_excerpt(text, false, false)
    }

    /// The same, for a text that may itself begin or end in the middle of a secret.
    pub fn mask_excerpt(&self, text: &str, cut_before: bool, cut_after: bool) -> String {
        cover(text, self.find(text, cut_before, cut_after).into_iter().chain(passwords_in_addresses(text)))
    }

    pub(super) fn find(&self, text: &str, cut_before: bool, cut_after: bool) -> Vec<Range<usize>> {
        let Some(finder) = self.0.lock().finder.clone() else { return Vec::new() };
        let mut found: Vec<_> = finder.secrets(text).collect();
        let mut start = 0;
        for piece in text.split('…') {
            let end = start + piece.len();
            if start > 0 || cut_before {
                found.push(start..start + finder.ending(piece));
            }
            if end < text.len() || cut_after {
                // A value in quotes has its ellipsis outside them.
                for piece in [piece].into_iter().chain(piece.strip_suffix('"')) {
                    found.push(start + piece.len() - finder.beginning(piece)..start + piece.len());
                }
            }
            start = end + '…'.len_utf8();
        }
        found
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

/// Masks what every search found in the same text. In turn, one would hide the name or the start that the next goes by.
pub(super) fn cover(text: &str, found: impl Iterator<Item = Range<usize>>) -> String {
    let mut found: Vec<_> = found.filter(|secret| !secret.is_empty()).collect();
    found.sort_by_key(|secret| secret.start);
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for secret in found {
        if secret.start >= done {
            masked.extend([&text[done..secret.start], MASK]);
        }
        done = done.max(secret.end);
    }
    masked + &text[done..]
}

impl Finder {
    fn new(spellings: impl Iterator<Item = String>) -> Option<Self> {
        let forwards: BTreeSet<_> = spellings.map(String::into_bytes).collect();
        let backwards = forwards.iter().map(|spelling| spelling.iter().rev().copied().collect()).collect();
        let whole = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&forwards).ok()?;
        Some(Self { whole, forwards, backwards })
    }

    fn secrets(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        self.whole.find_iter(text).map(|found| found.range()).filter(|found| {
            let (before, secret, after) = (&text[..found.start], &text[found.clone()], &text[found.end..]);
            let inside_word = before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric);
            // `e5 password "…"` is our own form, even where the password is "password".
            let role = secret == "password" && before.strip_suffix(' ').is_some_and(ends_with_uid);
            !(role || (secret.len() <= SHORT && inside_word))
        })
    }

    /// How many of the last bytes of `text` are the beginning of a secret.
    fn beginning(&self, text: &str) -> usize {
        self.overlap(text.as_bytes(), &self.forwards)
    }

    /// How many of the first bytes of `text` are the end of a secret.
    fn ending(&self, text: &str) -> usize {
        let head: Vec<_> = text.bytes().take(self.whole.max_pattern_len()).rev().collect();
        self.overlap(&head, &self.backwards)
    }

    fn overlap(&self, text: &[u8], spellings: &BTreeSet<Vec<u8>>) -> usize {
        let begins_one = |length: &usize| {
            let tail = &text[text.len() - length..];
            let mut later = spellings.range::<[u8], _>((Bound::Included(tail), Bound::Unbounded));
            later.next().is_some_and(|spelling| spelling.starts_with(tail))
        };
        (SHORTEST_PART..=text.len().min(self.whole.max_pattern_len())).rfind(begins_one).unwrap_or(0)
    }
}

fn ends_with_uid(text: &str) -> bool {
    let rest = text.trim_end_matches(|c: char| c.is_ascii_digit());
    rest.len() < text.len() && rest.ends_with('e')
}

/// The forms in which pages commonly repeat a value: in addresses, in JSON, in base64, and card numbers regrouped.
fn spellings(value: &str) -> Vec<String> {
    let form: String = byte_serialize(value.as_bytes()).collect();
    let component = [("+", "%20"), ("%21", "!"), ("%27", "'"), ("%28", "("), ("%29", ")"), ("%7E", "~")]
        .iter()
        .fold(form.clone(), |text, (from, to)| text.replace(from, to));
    let json = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"");
    let mut all = vec![value.to_owned(), crate::text::line(value, MAX_LENGTH), json(value), json(&json(value))];
    all.extend([form, component, BASE64_STANDARD_NO_PAD.encode(value)]);
    if !value.is_ascii() {
        let encodings = LEGACY_ENCODINGS.split(' ').filter_map(|label| Encoding::for_label(label.as_bytes()));
        all.extend(encodings.map(|encoding| byte_serialize(&encoding.encode(value).0).collect()));
    }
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

    #[test]
    fn a_part_is_masked_only_at_a_cut() {
        assert_eq!(
            masked("hunter-two", r#"a hunt, a hunt… "hunter"… hun…-two h…"#),
            r#"a hunt, a •••… "•••"… •••…••• h…"#
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_cut_is_masked(secret in "[a-cé…]{6,20}", cut in 3..20usize) {
            let text = masked(&secret, &crate::text::line(&format!("x{secret}"), cut + 1));
            prop_assert!(secret.contains('…') || !text.contains(['a', 'b', 'c', 'é']));
        }

        #[test]
        fn a_secret_never_survives(secret in "[!-~é]{6,20}", before in "\\PC{0,9}", after in "\\PC{0,9}") {
            let text = format!("{before}{secret}{after}{secret}");
            prop_assert!(!masked(&secret, &text).contains(&secret));
        }
    }
}
