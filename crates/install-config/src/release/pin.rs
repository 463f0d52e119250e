//! `release.json`, which `installer pin` writes and every run reads.

use super::version::{MULTI, Minor, Tag, version_matches};
use crate::{
    config::pool::Architecture,
    syntax::{self, matches_pattern},
};
use diagnostic::Diagnostic;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{io::ErrorKind, path::Path};

/// The name of the pin's file in an install directory.
pub const PIN_FILE: &str = "release.json";

/// The content of `release.json`: one exact release image, and what it was found to hold.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pin {
    /// The image's reference, by digest.
    pub image: String,
    /// The version that the image's payload states.
    pub version: String,
    /// The image's architecture, such as `amd64` or `multi`.
    pub architecture: String,
    /// The reference under which the image was looked up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// The boot images, as CoreOS stream metadata.
    #[serde(default)]
    pub stream: Value,
}

impl Pin {
    /// Reads and checks the pin of an install directory. Returns `None` if there is no such file.
    #[allow(clippy::result_large_err, reason = "it is read once a run")]
    pub fn read(dir: &Path) -> Result<Option<Self>, Diagnostic> {
        let path = dir.join(PIN_FILE);
        let invalid = |problem: String, line| {
            Diagnostic::error(problem, "restore it from git, or run: installer pin")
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

    /// Returns the reason why the pin is unusable, or `None` if it is valid.
    pub fn flaw(&self) -> Option<&'static str> {
        let is_digest = matches_pattern!(&self.image, ".+@sha256:[0-9a-f]{64}");
        if !is_digest || !syntax::is_image(&self.image) {
            Some("its image is not named by a SHA-256 digest")
        } else if Minor::of(&self.version).is_none() {
            Some("its version is none of OpenShift or OKD")
        } else if self.architecture != MULTI && self.architecture.parse::<Architecture>().is_err() {
            Some("its architecture is none that OpenShift runs on")
        } else {
            None
        }
    }

    /// Returns whether the reference `image` names the pinned image: by its digest, by the name
    /// under which it was looked up, or by a matching tag in the same repository.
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
