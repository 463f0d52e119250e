//! The `cluster` section of `release.json`, which `installer pin --from-cluster` writes: what a new
//! machine needs in order to join the running cluster.

use super::version::Minor;
use crate::{
    config::openshift::OsImageStream,
    syntax::{is_image, matches_pattern},
};
use serde::{Deserialize, Serialize};

/// The CAs and the Ignition version that a running cluster gives its new machines.
#[derive(Clone, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterPin {
    /// The ID of the cluster that was read.
    pub id: String,
    /// The certificates, each as PEM, by which a machine verifies the machine config server.
    pub certificate_authorities: Vec<String>,
    /// The version of the Ignition spec in the cluster's own user-data, such as `3.5.0`.
    pub ignition_version: String,
    /// The OS image stream that the cluster's workers run, such as `rhel-9`, if the cluster names
    /// one. An upgrade keeps it, even if the new release has another default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub os_image_stream: Option<String>,
    /// The release that the manifests are for, if the cluster has moved on to another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub installed: Option<InstalledRelease>,
}

/// The release for which a directory's manifests were made before its cluster was upgraded. An
/// upgrade does not apply a later release's manifests, so they stay as they are.
#[derive(Clone, PartialEq, Hash, Serialize, Deserialize)]
pub struct InstalledRelease {
    /// The full version, such as `4.20.8`.
    pub version: String,
    /// The release image. If it is not known, the published one is assumed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
}

impl InstalledRelease {
    /// Returns whether the version is one of OpenShift or OKD, and the image is well-formed.
    pub fn is_valid(&self) -> bool {
        Minor::of(&self.version).is_some() && self.image.as_deref().is_none_or(is_image)
    }
}

/// What an install directory's earlier runs recorded about its cluster. It decides whether the
/// [`ClusterPin`] in `release.json` is used.
#[derive(Clone, Default)]
pub struct KnownCluster {
    /// The ID that the [`ClusterPin`] must have. It is `None` if the directory has no ID yet, or has
    /// begun a new installation since the cluster was read.
    pub id: Option<String>,
    /// Whether a command has seen the cluster running.
    pub was_seen_running: bool,
    /// The OS image stream that the last run's files were for, or `None` if there was no run.
    pub os_stream: Option<OsImageStream>,
}

impl KnownCluster {
    /// Returns whether the cluster runs, given the config's field `installed`.
    pub(crate) fn runs(&self, installed: Option<bool>) -> bool {
        installed.unwrap_or(self.was_seen_running)
    }
}

impl ClusterPin {
    /// Returns what is wrong with this section, as text for an error message, or `None` if it is
    /// valid.
    pub(super) fn flaw(&self) -> Option<&'static str> {
        let authorities = &self.certificate_authorities;
        if self.id.is_empty() {
            Some("its cluster.id is missing")
        } else if authorities.is_empty() || !authorities.iter().all(|pem| is_certificate(pem)) {
            Some("its cluster.certificateAuthorities is not a list of certificates in PEM")
        } else if self.ignition_minor().is_none() {
            Some("its cluster.ignitionVersion is not a version such as 3.5.0")
        } else if !self.installed.iter().all(InstalledRelease::is_valid) {
            Some("its cluster.installed is not a release of OpenShift or OKD")
        } else {
            None
        }
    }

    /// Returns the second number of the Ignition version, or `None` unless that is a released
    /// version of spec 3.
    pub fn ignition_minor(&self) -> Option<u32> {
        let version = &self.ignition_version;
        let minor = version.split('.').nth(1)?.parse().ok();
        minor.filter(|_| matches_pattern!(version, r"3\.[0-9]+\.0"))
    }

    /// Returns the workers' OS image stream, if the cluster names one that this program knows.
    pub fn os_stream(&self) -> Option<OsImageStream> {
        self.os_image_stream.as_deref()?.parse().ok()
    }

    /// Returns all of the CAs' certificates as one PEM file.
    pub fn bundle(&self) -> String {
        let blocks = self.certificate_authorities.iter();
        blocks.map(|pem| format!("{}\n", pem.trim())).collect()
    }
}

/// Returns whether `text` is one certificate in PEM, and nothing else.
fn is_certificate(text: &str) -> bool {
    matches_pattern!(
        text.trim(),
        r"-----BEGIN CERTIFICATE-----\r?\n[A-Za-z0-9+/=\r\n]+\n-----END CERTIFICATE-----"
    ) && pem::parse(text)
        .is_ok_and(|block| x509_parser::parse_x509_certificate(block.contents()).is_ok())
}
