//! A version of Kubernetes, as numbers that can be compared.

use std::fmt;

/// A Kubernetes version such as 1.34.3. The major version is always 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version {
    pub(crate) minor: u32,
    patch: u32,
}

impl Version {
    /// Parses `1.34.3` or `v1.34.3`. A suffix such as `+build` or `-rc.1` is ignored.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let numbers = text.trim_start_matches('v').split(['+', '-']).next()?;
        let (minor, patch) = numbers.strip_prefix("1.")?.split_once('.')?;
        Some(Self {
            minor: minor.parse().ok()?,
            patch: patch.parse().ok()?,
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "1.{}.{}", self.minor, self.patch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_parsed_with_or_without_decoration() {
        for (text, parsed) in [
            ("1.34.3", Some("1.34.3")),
            ("v1.34.10", Some("1.34.10")),
            ("v1.35.0-rc.1", Some("1.35.0")),
            ("v1.33.4+vendor.2", Some("1.33.4")),
            ("1.34", None),
            ("", None),
        ] {
            let version = Version::parse(text).map(|version| version.to_string());
            assert_eq!(version.as_deref(), parsed, "{text}");
        }
        assert!(Version::parse("1.34.10") > Version::parse("1.34.9"));
    }
}
