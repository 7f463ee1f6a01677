//! An entry of the allowlist.

use std::fmt;

use url::{Host, Url};

/// A host in canonical form. A name covers its subdomains, on every port.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site(Host);

impl Site {
    /// Reads an entry as people type it: with capitals, a scheme, a path, a port, `*.`, a trailing dot, or in Unicode.
    pub fn parse(entry: &str) -> Option<Self> {
        let entry = entry.trim();
        if let Ok(address) = entry.parse() {
            return Some(Self(Host::Ipv6(address)));
        }
        let scheme = entry.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?', '#']));
        let rest = scheme.map_or(entry, |(_, rest)| rest);
        let rest = rest.strip_prefix("*.").or_else(|| rest.strip_prefix('.')).unwrap_or(rest);
        let site = Self::of(&Url::parse(&format!("http://{}", rest.strip_suffix(":*").unwrap_or(rest))).ok()?)?;
        let label = |label: &str| {
            !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        (!matches!(&site.0, Host::Domain(name) if !name.split('.').all(label))).then_some(site)
    }

    /// The site that serves `url`.
    pub fn of(url: &Url) -> Option<Self> {
        Some(Self(match url.host()? {
            Host::Domain(name) => Host::Domain(name.strip_suffix('.').unwrap_or(name).to_owned()),
            address => address.to_owned(),
        }))
    }

    pub fn covers(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Host::Domain(name), Host::Domain(other)) => {
                other.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
            }
            (address, other) => address == other,
        }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl super::value::Value for Site {
    fn parse(text: &str) -> Result<Self, String> {
        Self::parse(text).ok_or_else(|| format!("site names such as example.com; {text:?} is not one"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Site;

    #[test]
    fn entries_read_as_people_type_them() {
        for entry in
            ["Example.COM", "https://example.com/a?b=http://c", "example.com:8443", "*.example.com", "example.com."]
        {
            assert_eq!(Site::parse(entry).unwrap().to_string(), "example.com", "{entry}");
        }
        assert_eq!(Site::parse("bücher.example").unwrap().to_string(), "xn--bcher-kva.example");
        assert_eq!(Site::parse("::1"), Site::parse("http://[::1]:3000"));
        for entry in ["*", "", "a b", "ex*.com", "a..b", "https://"] {
            assert_eq!(Site::parse(entry), None, "{entry}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn matching_is_by_whole_labels(
            entry in prop::collection::vec("[ab]{1,2}", 1..3),
            host in prop::collection::vec("[ab]{1,2}", 1..5),
        ) {
            let site = |labels: &[String]| Site::parse(&labels.join(".")).unwrap();
            prop_assert_eq!(site(&entry).covers(&site(&host)), host.ends_with(&entry));
        }
    }
}
