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

/// The content of the lock.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Lock {
    /// The number of the file's format.
    pub(crate) format: u64,
    /// The settings that say whom the identity was made for, such as the cluster's name.
    pub(crate) owner: BTreeMap<String, String>,
    /// Further settings that the identity depends on, such as the key algorithm.
    pub(crate) pins: BTreeMap<String, String>,
    /// The fingerprint of each entry of the identity, by its asset's name. Renewable entries are
    /// left out.
    pub(crate) identity: BTreeMap<String, Fingerprint>,
    /// The targets that the last run built.
    pub(crate) targets: BTreeSet<String>,
    /// The settings from the environment that later runs use again.
    pub(crate) overrides: BTreeMap<String, String>,
    /// The values that the calling program has stored for its next run.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) remembered: BTreeMap<String, String>,
    /// The generated files that the user has deleted, and that stay deleted.
    pub(crate) deleted: BTreeSet<String>,
    /// The generated files that hold a secret.
    pub(crate) private: BTreeSet<String>,
    /// The paths of the user's added manifests that git ignores, so that a clone can tell that it
    /// lacks them.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) ignored_manifests: BTreeSet<String>,
    /// The entries of the identity that are not secret, so that a clone without the secrets has
    /// them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) public: BTreeMap<String, Value>,
    /// How the release that wrote the lock behaved.
    #[serde(flatten)]
    pub(crate) behavior: ReleaseBehavior,
    /// The fields that a later release has added within the same format. They are written back
    /// unchanged.
    #[serde(flatten)]
    pub(crate) unknown: BTreeMap<String, Value>,
}

impl Lock {
    /// The fields that every release writes. A lock without one is damaged: reading it as empty
    /// would remove files or skip guards.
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

    /// Returns a short hash of the identity, which names copies of it. A rotation changes the hash,
    /// and a renewal does not.
    pub(crate) fn identity_digest(&self) -> Result<String> {
        Ok(Fingerprint::of_bytes(&json::encode(&self.identity)?).to_string()[..12].into())
    }

    /// Parses the lock that was read from `path`. Fails if it has a merge conflict, is damaged, or
    /// has a newer format.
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
