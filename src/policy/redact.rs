//! Masks what looks secret in addresses, headers and bodies, whether or not it was ever seen in a field.

use std::ops::Range;

use super::Secrets;
use super::secrets::cover;

/// A name is secret if it has one of these in it, ignoring case and punctuation.
const PARTS: &[&str] = &[
    "password",
    "passwd",
    "passcode",
    "passphrase",
    "secret",
    "apikey",
    "privatekey",
    "authorization",
    "authentication",
    "cookie",
    "sessionid",
    "cardnum",
    "creditcard",
    "ccnum",
    "onetimecode",
    "securitycode",
    "verificationcode",
    "recoverycode",
];
/// Or if one of its words is among these.
const WORDS: &[&str] = &[
    "pass",
    "pwd",
    "pw",
    "pin",
    "otp",
    "totp",
    "2fa",
    "mfa",
    "cvv",
    "cvv2",
    "cvc",
    "csc",
    "token",
    "jwt",
    "auth",
    "session",
    "sid",
    "csrf",
    "xsrf",
    "csrftoken",
    "signature",
    "sig",
    "credential",
];

/// So many digits of a card number name only its bank.
const ISSUER_DIGITS: usize = 6;

pub fn is_secret_name(name: &str) -> bool {
    let mut spaced = String::with_capacity(name.len() + 4);
    let mut after_lower = false;
    for c in name.replace("%5B", "[").chars() {
        spaced.extend((after_lower && c.is_ascii_uppercase()).then_some(' '));
        spaced.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        after_lower = c.is_ascii_lowercase();
    }
    let joined = spaced.replace(' ', "");
    PARTS.iter().any(|part| joined.contains(part)) || spaced.split(' ').any(|word| WORDS.contains(&word))
}

impl Secrets {
    /// Masks known secrets, card numbers, the passwords in addresses, and the values of secret-looking fields in
    /// queries, forms, JSON and markup.
    pub fn redact(&self, text: &str) -> String {
        self.redact_with(&Self::default(), text)
    }

    /// The same, with `more` secrets known.
    pub fn redact_with(&self, more: &Self, text: &str) -> String {
        let known = [self, more].into_iter().flat_map(|secrets| secrets.find(text, false, false));
        cover(text, known.chain(passwords_in_addresses(text)).chain(secret_looking(text)))
    }
}

fn secret_looking(text: &str) -> Vec<Range<usize>> {
    let in_name = |c: char| c.is_ascii_alphanumeric() || "_-[]%".contains(c);
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(gap) = text[at..].find(|c: char| c.is_ascii_alphanumeric()) {
        let (before, rest) = text.split_at(at + gap);
        let (name, after) = rest.split_at(rest.find(|c| !in_name(c)).unwrap_or(rest.len()));
        let value = || userinfo(after).or_else(|| value_of(name, after, before.ends_with('<')));
        let secret = card_number(rest).or_else(|| value().map(|it| shifted(it, name.len())));
        let secret = secret.filter(|secret| !secret.is_empty());
        at = before.len() + secret.as_ref().map_or(name.len(), |secret| secret.end);
        found.extend(secret.map(|secret| shifted(secret, before.len())));
    }
    found
}

fn shifted(range: Range<usize>, by: usize) -> Range<usize> {
    range.start + by..range.end + by
}

/// Only passwords: a token or a code stays, as an address without it leads nowhere.
pub(super) fn passwords_in_addresses(text: &str) -> impl Iterator<Item = Range<usize>> {
    let logins = text.match_indices("://").filter_map(|(at, _)| {
        let login = shifted(userinfo(&text[at..])?, at);
        Some(login.start + text[login.clone()].find(':')? + 1..login.end)
    });
    let mut done = 0;
    let fields = text.match_indices(['?', '&', '#']).filter_map(move |(at, _)| {
        let field = Some(&text[at + 1..]).filter(|_| at >= done)?;
        let (name, rest) = field.split_at(field.find(|c: char| !c.is_ascii_alphanumeric() && !"_-.[]%".contains(c))?);
        let value = rest.strip_prefix('=').filter(|_| is_password_name(name))?;
        let value = value.split(|c: char| c.is_whitespace() || "&#\"<>".contains(c)).next()?;
        let start = at + name.len() + 2;
        // A link in Markdown ends with a bracket.
        done = start + value.strip_suffix(')').unwrap_or(value).len();
        Some(start..done)
    });
    logins.chain(fields)
}

fn is_password_name(name: &str) -> bool {
    let mut letters = name.to_ascii_lowercase().replace("%5d", "");
    letters.retain(|c| c.is_ascii_alphabetic());
    let name = letters.trim_end_matches("confirmation").trim_end_matches("confirm");
    name == "pass"
        || ["password", "passwd", "passcode", "passphrase", "pwd", "pw"].iter().any(|end| name.ends_with(end))
}

/// Where in `after` the value of the field `name` stands, if it is a secret.
fn value_of(name: &str, after: &str, is_tag: bool) -> Option<Range<usize>> {
    let unquoted = after.trim_start_matches(['\\', '"', '\'']);
    let (sign, value) = ["=", ":", " = ", " : ", " value=", " content=", ",\"value\":", "\r\n\r\n", ">"]
        .into_iter()
        .find_map(|sign| Some((sign, unquoted.strip_prefix(sign)?)))?;
    let value = if sign == "=" { value } else { value.trim_start_matches([' ', '[']) };
    let start = after.len() - value.len();
    let until = |stops: &[char]| start..start + value.find(stops).unwrap_or(value.len());
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    // `code` is as often an error's as a login's.
    let code = name == "code" && (sign == "=" || (6..=8).contains(&digits(value.trim_start_matches('"'))));
    if !code && (name, sign) != ("key", "=") && !is_secret_name(name) {
        return None;
    }
    match (sign, ["\"", "'", "\\\""].into_iter().find(|quote| value.starts_with(quote))) {
        ("\r\n\r\n", _) => Some(until(&['\r'])),
        (">", _) => is_tag.then(|| until(&['<'])),
        (_, Some(quote)) => {
            let inside = &value[quote.len()..];
            let escaped = |end: usize| inside[..end].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
            let end = inside.match_indices(quote).map(|(end, _)| end).find(|&end| !escaped(end));
            Some(start + quote.len()..start + quote.len() + end.unwrap_or(inside.len()))
        }
        ("=", None) => Some(until(&['&', ' ', '\n', '\r', '#', '"', ';', '<'])),
        _ if value.starts_with("Bearer ") || value.starts_with("Basic ") => Some(until(&['\n', '\r', '"', '\'', '\\'])),
        // Prose goes on after a colon: "wrong password: try again".
        _ => Some(start..start + digits(value)),
    }
}

/// `after` follows a scheme.
fn userinfo(after: &str) -> Option<Range<usize>> {
    let authority = after.strip_prefix("://")?.split(['/', '?', '#', ' ', '\n', '"']).next()?;
    Some(3..3 + authority.rfind('@')?)
}

/// The card number with which `text` starts, its digits in groups or not, or what a cut has left of one.
fn card_number(text: &str) -> Option<Range<usize>> {
    if !text.starts_with(['2', '3', '4', '5', '6']) {
        return None;
    }
    let run = text.bytes().take(24).take_while(|byte| byte.is_ascii_digit() || b" -+".contains(byte)).count();
    if text[run..].starts_with('…') && text[..run].bytes().filter(u8::is_ascii_digit).count() > ISSUER_DIGITS {
        return Some(0..run);
    }
    let ends_number = |end: &usize| {
        text[..*end].ends_with(|c: char| c.is_ascii_digit()) && !text[*end..].starts_with(char::is_alphanumeric)
    };
    let is_card = |end: &usize| {
        let digits: Vec<_> = text[..*end].chars().rev().filter_map(|c| c.to_digit(10)).collect();
        let luhn = |(place, digit): (usize, &u32)| if place % 2 == 1 { digit * 2 % 10 + digit / 5 } else { *digit };
        let grouped = text[..*end].split([' ', '-', '+']).rev().skip(1).all(|group| group.len() >= 4);
        grouped && (14..=19).contains(&digits.len()) && digits.iter().enumerate().map(luhn).sum::<u32>() % 10 == 0
    };
    (14..=run).rev().filter(ends_number).find(is_card).map(|end| 0..end)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Secrets;

    #[test]
    fn secret_fields_are_masked_in_every_encoding() {
        for (text, shown) in [
            ("/in?user%5Bpassword%5D=a+b&code=x1&page=2", "/in?user%5Bpassword%5D=•••&code=•••&page=2"),
            (
                r#"{"newPassword": "a\"b", "cvc":123, "code":"E_DATE"}"#,
                r#"{"newPassword": "•••", "cvc":•••, "code":"E_DATE"}"#,
            ),
            (r#"{"body":"{\"otp\":\"77\",\"n\":1}"}"#, r#"{"body":"{\"otp\":\"•••\",\"n\":1}"}"#),
            ("name=\"pin\"\r\n\r\n12 ab\r\n--", "name=\"pin\"\r\n\r\n•••\r\n--"),
            (
                r#"<input name="csrf_token" value="x"><pwd>y</pwd>"#,
                r#"<input name="csrf_token" value="•••"><pwd>•••</pwd>"#,
            ),
            (r#"{"password":["a b"]} Authorization: Bearer a.b"#, r#"{"password":["•••"]} Authorization: •••"#),
            ("paid with 4242 4242 4242 4242 12 times", "paid with ••• 12 times"),
            ("https://ann:pw@example.com/a@b", "https://•••@example.com/a@b"),
        ] {
            assert_eq!(Secrets::default().redact(text), shown);
        }
        let harmless = r#"wrong password: try again {"passengers":2,"author":"Ann","id":4242424242424241} ?spin=1"#;
        assert_eq!(Secrets::default().redact(harmless), harmless);
    }

    #[test]
    fn a_known_secret_and_a_secret_name_do_not_hide_each_other() {
        let secrets = Secrets::default();
        ["token", "two words"].into_iter().for_each(|secret| secrets.add(secret));
        assert_eq!(secrets.redact("?token=other pin=two words"), "?•••=••• pin=•••");
    }

    #[test]
    fn an_address_loses_only_its_passwords() {
        assert_eq!(
            Secrets::default().mask("[a](http://bob:p:w@h:1/?token=t&bypass=1&u%5Bpassword%5D=a?b#pwd2=c) ftp://ann@h"),
            "[a](http://bob:•••@h:1/?token=t&bypass=1&u%5Bpassword%5D=•••#pwd2=•••) ftp://ann@h"
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_password_in_json_never_survives(secret in "\\PC{0,9}", noise in "[a-z0-9 =:\"'<>é\\\\/@]{0,30}") {
            let text = serde_json::json!({ "password": format!("{secret}Z9Z{secret}"), "note": noise }).to_string();
            prop_assert!(!Secrets::default().redact(&text).contains("Z9Z"));
        }
    }
}
