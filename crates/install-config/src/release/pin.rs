//! `release.json`, which fixes the exact OpenShift release image. `installer pin` writes it, and
//! every run reads it.

use super::{
    cluster_pin::ClusterPin,
    version::{MULTI, Minor, Tag, version_matches},
};
use crate::{
    config::{openshift::OsImageStream, pool::Architecture},
    syntax::{self, matches_pattern},
};
use diagnostic::Diagnostic;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{collections::BTreeMap, io::ErrorKind, path::Path};

/// The name of the file in an install directory that fixes the exact OpenShift release image.
pub const PIN_FILE: &str = "release.json";

/// The content of `release.json`: the digest of one OpenShift release image, with its version,
/// architecture and boot images.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pin {
    /// The release image's reference by digest, as `REPOSITORY@sha256:DIGEST`. It is a tag only if
    /// the running cluster names it so.
    pub image: String,
    /// The OpenShift version that the release image itself states, such as `4.21.0`.
    pub version: String,
    /// The image's architecture, such as `amd64` or `multi`.
    pub architecture: String,
    /// The image reference, usually a tag, that `installer pin` resolved to the digest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// What a new machine needs to join the running cluster, if the release was read from there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<ClusterPin>,
    /// The boot images, as CoreOS stream metadata. If the release has several OS image streams,
    /// these are of the one that was in use when it was pinned.
    #[serde(default)]
    pub stream: Value,
    /// The boot images of each OS image stream, such as `rhel-10`. It is empty before 4.22.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub streams: BTreeMap<String, Value>,
}

impl Pin {
    /// Reads and checks `release.json` in the install directory `dir`. Returns `None` if there is
    /// no such file.
    #[allow(clippy::result_large_err, reason = "it is read once a run")]
    pub fn read(dir: &Path) -> Result<Option<Self>, Diagnostic> {
        let path = dir.join(PIN_FILE);
        let invalid = |problem: String, line| {
            let fix = "restore it from git, or run `installer pin`; for a running cluster, run \
                       `installer pin --from-cluster`";
            Diagnostic::error(problem, fix)
                .named("invalid-pin")
                .at(path.display(), line)
        };
        let bytes = match yaml::read_file(&path) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(invalid(format!("cannot be read: {error}"), 0)),
        };
        let text = yaml::decode(&bytes).map_err(|error| error.in_file(path.display()))?;
        let pin: Self = serde_json::from_str(&text).map_err(|error| {
            invalid(
                "is not JSON with image, version and architecture".into(),
                error.line(),
            )
        })?;
        match pin.flaw() {
            Some(problem) => Err(invalid(problem.into(), 0)),
            None => Ok(Some(pin)),
        }
    }

    /// Returns what is wrong with the content of `release.json`, as text for an error message.
    /// Returns `None` if it is valid.
    pub fn flaw(&self) -> Option<&'static str> {
        let is_digest = matches_pattern!(&self.image, ".+@sha256:[0-9a-f]{64}");
        if !(is_digest || self.cluster.is_some()) || !syntax::is_image(&self.image) {
            Some("its image is not named by a SHA-256 digest")
        } else if Minor::of(&self.version).is_none() {
            Some("its version is not an OpenShift or OKD release")
        } else if self.architecture != MULTI && self.architecture.parse::<Architecture>().is_err() {
            Some("its architecture is not supported by OpenShift")
        } else {
            self.cluster.as_ref()?.flaw()
        }
    }

    /// Returns the boot images of the OS image stream `wanted`, or `None` if they are not recorded.
    /// If no stream is wanted, and the cluster runs one that this program does not know, they are
    /// that stream's.
    pub fn boot_images(&self, wanted: Option<OsImageStream>) -> Option<&Value> {
        if wanted.is_none()
            && let Some(cluster) = &self.cluster
            && let (Some(name), None) = (&cluster.os_image_stream, cluster.os_stream())
        {
            return self.streams.get(name).filter(|stream| stream.is_object());
        }
        let named = wanted.and_then(|wanted| self.streams.get(wanted.name()));
        // Without `streams`, the images are those of RHEL 9, or of OKD's only stream.
        let unnamed = (wanted != Some(OsImageStream::Rhel10)).then_some(&self.stream);
        named.or(unnamed).filter(|stream| stream.is_object())
    }

    /// Returns whether the reference `image` names the release image in `release.json`. It does if
    /// it has the same digest, equals `self.from`, or is in the same repository with a tag that
    /// matches the version and architecture.
    pub(crate) fn is_of(&self, image: &str) -> bool {
        if let Some((_, digest)) = image.split_once('@') {
            return self.image.ends_with(digest);
        }
        if self.from.as_deref() == Some(image) {
            return true;
        }
        let repository = self.image.split('@').next().unwrap_or_default();
        let tag = Tag::of(image);
        image.starts_with(&format!("{repository}:"))
            && tag
                .version
                .is_some_and(|version| version_matches(version, &self.version))
            && tag
                .architecture
                .is_none_or(|tagged| tagged == self.architecture)
    }
}
