//! [`Release`]: the release of OpenShift or OKD to install.

pub(crate) mod cluster_pin;
pub(crate) mod minors;
pub(crate) mod pin;
pub(crate) mod program;
pub(crate) mod version;

use crate::{config::openshift::OsImageStream, image_name::repository};
use cluster_pin::ClusterPin;
use minors::{Change, Gate};
use version::{Minor, OKD_REPOSITORY, OPENSHIFT_REPOSITORY, Tag, version_matches};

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
    /// Whether a variable of this run or an earlier one names the release image.
    pub is_image_from_variable: bool,
    /// What `pin --from-cluster` has read from the cluster, if that cluster still runs.
    pub cluster: Option<ClusterPin>,
    /// The release to which that cluster has been upgraded, if this is the one that was installed.
    pub(crate) upgraded: Option<Box<Release>>,
    /// Whether `release.json` has a `cluster` section that is of an earlier cluster.
    pub has_unused_cluster: bool,
    /// Whether nothing names a version, so that `version` is this program's default.
    pub is_default: bool,
    /// Whether the version is the one in the program's file name.
    pub(crate) is_version_from_name: bool,
    /// The version that the config or `INSTALLER_RELEASE` asks for, which may lack its patch
    /// number.
    pub(crate) asked: Option<String>,
    /// The OS image stream that the config names, or else the one that the cluster was installed with.
    pub(crate) asked_os_stream: Option<OsImageStream>,
    /// The major and minor numbers of the release's version, such as 4.21.
    pub(crate) minor: Minor,
}

impl Release {
    /// Returns the release that a new machine joins. It differs from this one, which the manifests
    /// are for, if `pin --from-cluster` has recorded an upgrade.
    pub fn current(&self) -> &Self {
        self.upgraded.as_deref().unwrap_or(self)
    }

    /// Returns `OKD` or `OpenShift`.
    pub fn product(&self) -> &'static str {
        if self.is_okd { "OKD" } else { "OpenShift" }
    }

    /// Returns whether the user has named a release image that shows no version, and no version.
    pub fn is_version_unknown(&self) -> bool {
        self.is_default && Tag::of(&self.image).version.is_none()
    }

    /// Returns the version that the user or a pin has given to the release image of a variable. It
    /// may lack its patch number, as OpenShift's does if it comes from the program's name, since one
    /// link often installs several patches. Returns `None` if there is no such image or version.
    pub fn version_of_variable_image(&self) -> Option<String> {
        let version = match self.asked.clone().filter(|_| !self.is_pinned) {
            Some(asked) => asked,
            None if self.is_version_from_name && !self.is_okd => self.minor(),
            None => self.version.clone(),
        };
        (self.is_image_from_variable && !self.is_default).then_some(version)
    }

    /// Returns the first number of the version, such as 4.
    pub fn major(&self) -> u32 {
        self.minor.0
    }

    /// Returns the first two numbers of the version, such as `4.21`.
    pub fn minor(&self) -> String {
        self.minor.to_string()
    }

    /// Returns the supported minor version whose files this release gets, such as `4.21`. It differs
    /// from [`Release::minor`] only if the release is not supported.
    pub fn nearest_supported_minor(&self) -> String {
        minors::nearest_supported(self.minor).to_string()
    }

    /// Returns the OS image streams that the release offers, with its default first. The list is
    /// empty if the release has no streams.
    pub fn os_streams(&self) -> &'static [OsImageStream] {
        use OsImageStream::{Centos10, Rhel9, Rhel10};
        match (self.is_okd, self.minor) {
            (true, _) if self.has(Change::OkdOsStream) => &[Centos10],
            (false, Minor(4, _)) if self.has(Change::OsStreams) => &[Rhel9, Rhel10],
            (false, Minor(5.., _)) => &[Rhel10, Rhel9],
            _ => &[],
        }
    }

    /// Returns the OS image stream that a cluster uses if its config names none, or `None` if the
    /// release has no streams.
    pub fn default_os_stream(&self) -> Option<OsImageStream> {
        self.os_streams().first().copied()
    }

    /// Returns the OS image stream whose boot images a new machine needs. It is known even if the
    /// config has errors. The stream that the running cluster names wins over the config's, and is
    /// `None` if this program does not know it.
    pub fn wanted_os_stream(&self) -> Option<OsImageStream> {
        if let (Some(cluster), None) = (&self.cluster, &self.upgraded)
            && cluster.os_image_stream.is_some()
        {
            return cluster.os_stream();
        }
        self.configured_os_stream()
    }

    /// Returns the OS image stream that the config names if the release offers it, and otherwise the
    /// release's default.
    pub(crate) fn configured_os_stream(&self) -> Option<OsImageStream> {
        self.asked_os_stream
            .filter(|stream| self.os_streams().contains(stream))
            .or(self.default_os_stream())
    }

    /// Returns whether the release image is one that Red Hat or OKD publishes at quay.io.
    pub fn is_published(&self) -> bool {
        let published = if self.is_okd {
            OKD_REPOSITORY
        } else {
            OPENSHIFT_REPOSITORY
        };
        repository(&self.image) == published
    }

    /// Returns the repository that holds the components of this version's published release. A copy
    /// of the release image in another registry still refers to them there.
    pub fn components(&self) -> String {
        if self.is_okd {
            return "quay.io/okd/scos-content".into();
        }
        format!(
            "quay.io/openshift-release-dev/ocp-v{}.0-art-dev",
            self.major()
        )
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
