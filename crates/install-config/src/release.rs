//! Which release of OpenShift or OKD the files are for.

mod minors;
mod pin;

pub use minors::Change;
pub(crate) use minors::{Gate, served};
pub use pin::{PIN_FILE, Pin};

use crate::{Architecture, syntax::matches_pattern};
use std::fmt;

/// For a directory that names no release.
pub(crate) const DEFAULT: &str = "4.21.0";

/// The architecture's name, in a tag and elsewhere, of a release that has images for all of them.
const MULTI: &str = "multi";

/// The release that the files are made for.
#[derive(Clone, Default, Hash)]
pub struct Release {
    /// Such as `4.21.0` or `4.21.0-okd-scos.11`.
    pub version: String,
    /// What the bootstrap host pulls.
    pub image: String,
    /// Such as `amd64` or `multi`. Absent where the image's name does not tell.
    pub architecture: Option<String>,
    /// Whether it is OKD.
    pub is_okd: bool,
    /// Whether `release.json` has given the image.
    pub is_pinned: bool,
    /// The version that the user has asked for, which may lack its patch.
    pub(crate) asked: Option<String>,
    pub(crate) minor: Minor,
}

impl Release {
    /// Such as `4.21`.
    pub fn minor(&self) -> String {
        self.minor.to_string()
    }

    /// Whether this release has the change.
    pub fn has(&self, change: Change) -> bool {
        minors::has(self.minor, change)
    }

    /// Whether it is older than every release that is served.
    pub fn is_too_old(&self) -> bool {
        self.minor < served().0
    }

    /// The version that was asked for, if an image of the version `found` is another.
    pub fn contradicts(&self, found: &str) -> Option<&str> {
        self.asked
            .as_deref()
            .filter(|asked| !is_meant(asked, found))
    }

    pub(crate) fn gate(&self, name: &str) -> Gate {
        minors::gate(self.minor, name)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Minor(u32, u32);

impl Minor {
    /// `None` if the text is no version of OpenShift.
    pub(crate) fn of(version: &str) -> Option<Self> {
        if !matches_pattern!(
            version,
            r"[4-9]\.(0|[1-9][0-9]{0,2})(\.(0|[1-9][0-9]{0,3})(-[-.0-9A-Za-z]{1,80})?)?"
        ) {
            return None;
        }
        let mut numbers = version.split('.').flat_map(str::parse);
        Some(Self(numbers.next()?, numbers.next()?))
    }
}

impl fmt::Display for Minor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", self.0, self.1)
    }
}

/// Whether `version` is the one asked for. A minor version stands for any of its releases.
pub(crate) fn is_meant(asked: &str, version: &str) -> bool {
    asked == version || Minor::of(version).is_some_and(|minor| minor.to_string() == asked)
}

/// What an image's tag says.
#[derive(Default)]
pub(crate) struct Tag<'a> {
    pub(crate) version: Option<&'a str>,
    pub(crate) architecture: Option<&'static str>,
}

impl<'a> Tag<'a> {
    pub(crate) fn of(image: &'a str) -> Self {
        let name = image.split('@').next().unwrap_or(image);
        let Some((_, tag)) = name
            .rsplit('/')
            .next()
            .and_then(|last| last.split_once(':'))
        else {
            return Self::default();
        };
        let (mut version, mut architecture) = (tag.trim_start_matches('v'), None);
        let suffixes = Architecture::ALL.map(|known| (known.linux_name(), known.name()));
        for (suffix, name) in suffixes.into_iter().chain([(MULTI, MULTI)]) {
            if let Some(rest) = version.strip_suffix(&format!("-{suffix}")) {
                (version, architecture) = (rest, Some(name));
            }
        }
        Self {
            version: Minor::of(version).map(|_| version),
            architecture,
        }
    }
}

/// Where a release is published. OKD's tags name no architecture.
pub(crate) fn published_image(version: &str, architecture: &str) -> String {
    if version.contains("okd") {
        return format!("quay.io/okd/scos-release:{version}");
    }
    let suffix = match architecture {
        MULTI => MULTI,
        name => name
            .parse::<Architecture>()
            .unwrap_or_default()
            .linux_name(),
    };
    format!("quay.io/openshift-release-dev/ocp-release:{version}-{suffix}")
}
