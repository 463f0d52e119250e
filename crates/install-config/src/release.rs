//! [`Release`]: the release of OpenShift or OKD to install.

pub(crate) mod minors;
pub(crate) mod pin;
pub(crate) mod version;

use minors::{Change, Gate};
use version::{Minor, version_matches};

/// The OpenShift version that is used if nothing names a release.
pub(crate) const DEFAULT: &str = "4.21.0";

/// The release of OpenShift or OKD to install: its version and its release image.
#[derive(Clone, Default, Hash)]
pub struct Release {
    /// The full version, such as `4.21.0` or `4.21.0-okd-scos.11`.
    pub version: String,
    /// The release image, which the bootstrap host pulls.
    pub image: String,
    /// The image's architecture, such as `amd64` or `multi`, or `None` if the image's name does not
    /// tell.
    pub architecture: Option<String>,
    /// Whether the release is one of OKD.
    pub is_okd: bool,
    /// Whether the release image comes from `release.json`, which `installer pin` writes.
    pub is_pinned: bool,
    /// The version that the config or `INSTALLER_RELEASE` asks for, which may lack its patch
    /// number.
    pub(crate) asked: Option<String>,
    /// The major and minor numbers of the release's version, such as 4.21.
    pub(crate) minor: Minor,
}

impl Release {
    /// Returns the first two numbers of the version, such as `4.21`.
    pub fn minor(&self) -> String {
        self.minor.to_string()
    }

    /// Returns whether the release is new enough to have `change`.
    pub fn has(&self, change: Change) -> bool {
        minors::has(self.minor, change)
    }

    /// Compares `found`, a release image's actual version, with the version that the user asked
    /// for. Returns the latter if they disagree, and `None` if they agree or the user named no
    /// version.
    pub fn contradicts(&self, found: &str) -> Option<&str> {
        self.asked
            .as_deref()
            .filter(|asked| !version_matches(asked, found))
    }

    /// Returns the default state of a feature gate in this release.
    pub(crate) fn gate(&self, name: &str) -> Gate {
        minors::gate(self.minor, name)
    }
}
