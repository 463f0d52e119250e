//! The files in `state/`. docs/state-format.md describes them.

use crate::{Error, Guard, hash::Fingerprint};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

pub(crate) const LOCK: &str = "state/lock.json";
pub(crate) const SECRETS: &str = "state/secrets.json";
pub(crate) const SOPS_SECRETS: &str = "state/secrets.sops.json";
pub(crate) const CACHE: &str = "state/cache.json";
pub(crate) const BASES: &str = "state/base";
pub(crate) const BACKUPS: &str = "state/backup";

/// Each turns a state file of one format into the next, from format 1 on. A field that is only
/// added needs none, and no new format: the lock gives it its default.
const MIGRATIONS: &[fn(&mut Value)] = &[
    // Format 2 has the same fields. It keeps out version 0.1, which would forget that a cluster
    // is installed and that it encrypts by default.
    |_| {},
];
pub(crate) const FORMAT: u64 = 1 + MIGRATIONS.len() as u64;

pub(crate) fn base_path(path: &str) -> String {
    [BASES, path].join("/")
}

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
    /// False if the last run was of a release that took an empty file for an edit.
    pub(crate) restores_empty_files: bool,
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
    pub(crate) fn name_of_keys(&self) -> crate::Result<String> {
        Ok(Fingerprint::of_bytes(&to_json(&self.identity)?).to_string()[..12].into())
    }

    pub(crate) fn from_json(bytes: &[u8], path: &Path) -> Result<Self, Guard> {
        if yaml::conflict_marker(bytes).is_some() {
            return Err(Guard::ConflictedLock { path: path.into() });
        }
        let value: Option<Value> = from_json(bytes, path)?;
        let whole = value.filter(|value| Self::REQUIRED.iter().all(|key| value.get(key).is_some()));
        let lock = whole.and_then(|value| Self::deserialize(value).ok());
        lock.ok_or_else(|| Guard::DamagedState { path: path.into() })
    }
}

pub(crate) fn to_json(value: &impl Serialize) -> crate::Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec_pretty(value).map_err(Error::failed)?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// A state file of any format up to ours. `Ok(None)` means damaged: the parser's message is
/// dropped, since it may quote a secret.
pub(crate) fn from_json<T: DeserializeOwned>(
    bytes: &[u8],
    path: &Path,
) -> Result<Option<T>, Guard> {
    let Ok(mut value) = serde_json::from_slice::<Value>(bytes) else {
        return Ok(None);
    };
    let Some(format @ 1..) = value["format"].as_u64() else {
        return Ok(None);
    };
    if format > FORMAT {
        return Err(Guard::NewerFormat {
            path: path.into(),
            format,
        });
    }
    for migrate in &MIGRATIONS[format as usize - 1..] {
        migrate(&mut value);
    }
    value["format"] = FORMAT.into();
    Ok(T::deserialize(value).ok())
}
