//! The cache of what the last run found for each asset. Without it, a run generates every derived
//! asset again and cannot say why a file changes.

use crate::{
    disk,
    error::{Error, Result},
    fingerprint::Fingerprint,
    graph::files::Labels,
    state,
};
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

/// The content of `state/cache.json`.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cache {
    /// The build of the program that wrote the cache.
    pub(crate) build: String,
    /// The record of each asset, by its name.
    pub(crate) records: BTreeMap<String, AssetRecord>,
    /// The manifests that git ignores and that this checkout had at the last run.
    #[serde(default)]
    pub(crate) ignored_manifests: BTreeSet<String>,
}

/// The fingerprints of what one asset was made from and of what it made.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct AssetRecord {
    /// The fingerprint of the program's build, the asset's value and its parents' outputs.
    pub(crate) inputs: Fingerprint,
    /// The fingerprint of the output, with the user's edits merged in.
    pub(crate) output: Fingerprint,
    /// The fingerprint of each named part of the output, if the asset names any.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) parts: BTreeMap<String, Fingerprint>,
    /// The files as they were generated, before any edit, or `None` if the output is not files.
    pub(crate) files: Option<Vec<(String, FileRecord)>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) labels: Labels,
}

/// The fingerprint of one generated file, and whether its asset made it secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileRecord {
    pub(crate) content: Fingerprint,
    pub(crate) secret: bool,
}

impl Cache {
    /// Reads the cache of `dir`. Returns an empty one if the file is absent, unreadable or damaged.
    pub(crate) fn read(dir: &Path) -> Self {
        let bytes = disk::read_regular_file(&dir.join(state::CACHE))
            .ok()
            .flatten();
        bytes
            .and_then(|bytes| Self::from_bytes(&bytes))
            .unwrap_or_default()
    }

    /// Returns the file's content: a JSON list of a checksum and the cache. The checksum is there
    /// because a record that had lost a file would make that file look no longer generated.
    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        let body = serde_json::to_string(self).map_err(Error::failed)?;
        let checksum = Fingerprint::of_bytes(body.as_bytes());
        Ok(format!("[\"{checksum}\",{body}]").into())
    }

    /// Parses the file's content, or returns `None` if it does not match its checksum.
    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let items = str::from_utf8(bytes)
            .ok()?
            .strip_prefix('[')?
            .strip_suffix(']')?;
        let (checksum, body) = items.split_once(',')?;
        if Fingerprint::of_bytes(body.as_bytes()) != serde_json::from_str(checksum).ok()? {
            return None;
        }
        serde_json::from_str(body).ok()
    }
}
