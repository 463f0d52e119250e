//! The lock, `state/lock.json`. It records which cluster a directory belongs to and what was done
//! to the directory. It holds no secret, and is committed to git.

use crate::{
    error::{Result, guard::Guard},
    fingerprint::Fingerprint,
    migrations::ReleaseBehavior,
    state::json,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

/// The content of `state/lock.json`, which records which cluster a directory belongs to and what
/// earlier runs did there.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Lock {
    /// The version number of the file format.
    pub(crate) format: u64,
    /// The settings that identify the cluster for which the stored keys were made, such as its
    /// name.
    pub(crate) owner: BTreeMap<String, String>,
    /// The settings that the stored keys depend on, such as the key algorithm, by name.
    pub(crate) pins: BTreeMap<String, String>,
    /// The hash of each key or ID in the secrets file, by asset name. Renewable entries, such as
    /// certificates, are left out.
    pub(crate) identity: BTreeMap<String, Fingerprint>,
    /// The build targets (named groups of assets, such as `manifests`) of the last run.
    pub(crate) targets: BTreeSet<String>,
    /// The settings that came from environment variables, recorded so that later runs reuse them.
    pub(crate) overrides: BTreeMap<String, String>,
    /// The values that the calling program has stored for its next run.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) remembered: BTreeMap<String, String>,
    /// The generated files that the user has deleted, and that stay deleted.
    pub(crate) deleted: BTreeSet<String>,
    /// The generated files that hold a secret.
    pub(crate) private: BTreeSet<String>,
    /// The paths of the manifests that the user has added and that git ignores. They are recorded
    /// so that another clone of the repository can tell that it lacks them.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) ignored_manifests: BTreeSet<String>,
    /// Copies of the secrets file's non-secret entries, by asset name, so that a clone without the
    /// secrets file can still use them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) public: BTreeMap<String, Value>,
    /// Flags for the behavior that differs between releases, as set by the release that wrote this
    /// file.
    #[serde(flatten)]
    pub(crate) behavior: ReleaseBehavior,
    /// Any fields that this release does not know, because a later release added them. They are
    /// written back unchanged.
    #[serde(flatten)]
    pub(crate) unknown: BTreeMap<String, Value>,
}

impl Lock {
    /// The fields that every release writes to `state/lock.json`. A file without one is damaged:
    /// treating the field as empty would remove generated files or skip safety checks.
    const REQUIRED: [&str; 8] = [
        "format",
        "owner",
        "pins",
        "identity",
        "targets",
        "overrides",
        "deleted",
        "private",
    ];

    /// Returns a 12-digit hash of the recorded keys and IDs, used to name backups of the secrets
    /// file. Rotating a key changes the hash, and renewing a certificate does not.
    pub(crate) fn identity_digest(&self) -> Result<String> {
        Ok(Fingerprint::of_bytes(&json::encode(&self.identity)?).to_string()[..12].into())
    }

    /// Parses `bytes` as `state/lock.json`; `path` is for error messages. Fails if the file has a
    /// merge conflict, is damaged, or has a newer format.
    pub(crate) fn from_json(bytes: &[u8], path: &Path) -> std::result::Result<Self, Guard> {
        if yaml::conflict_marker(bytes).is_some() {
            return Err(Guard::ConflictedLock { path: path.into() });
        }
        let value: Option<Value> = json::decode(bytes, path)?;
        let whole = value.filter(|value| Self::REQUIRED.iter().all(|key| value.get(key).is_some()));
        let lock = whole.and_then(|value| Self::deserialize(value).ok());
        lock.ok_or_else(|| Guard::DamagedState { path: path.into() })
    }
}
