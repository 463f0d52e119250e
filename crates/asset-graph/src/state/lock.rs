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

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Lock {
    pub(crate) format: u64,
    pub(crate) owner: BTreeMap<String, String>,
    pub(crate) pins: BTreeMap<String, String>,
    pub(crate) identity: BTreeMap<String, Fingerprint>,
    pub(crate) targets: BTreeSet<String>,
    pub(crate) overrides: BTreeMap<String, String>,
    /// What the program has asked to be told on its next run.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) remembered: BTreeMap<String, String>,
    pub(crate) deleted: BTreeSet<String>,
    /// The generated files that hold a secret.
    pub(crate) private: BTreeSet<String>,
    /// The user's own manifests that git ignores, by their paths from the directory.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) ignored_manifests: BTreeSet<String>,
    /// The entries of the identity that are no secret, for a clone that lacks the others.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) public: BTreeMap<String, Value>,
    /// How the release that wrote the lock behaved.
    #[serde(flatten)]
    pub(crate) behavior: ReleaseBehavior,
    /// What a later release of the same format has added. It is kept for that release.
    #[serde(flatten)]
    pub(crate) unknown: BTreeMap<String, Value>,
}

impl Lock {
    /// Every release writes these. To take their absence for emptiness would drop files or guards.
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

    /// A name for a copy of the identity. A rotation changes it, and a renewal does not.
    pub(crate) fn identity_digest(&self) -> Result<String> {
        Ok(Fingerprint::of_bytes(&json::encode(&self.identity)?).to_string()[..12].into())
    }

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
