//! Which release of OpenShift or OKD the files are for.

pub(crate) mod minors;
pub(crate) mod pin;
pub(crate) mod version;

use minors::{Change, Gate, served};
use version::{Minor, version_matches};

/// For a directory that names no release.
pub(crate) const DEFAULT: &str = "4.21.0";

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
            .filter(|asked| !version_matches(asked, found))
    }

    pub(crate) fn gate(&self, name: &str) -> Gate {
        minors::gate(self.minor, name)
    }
}
