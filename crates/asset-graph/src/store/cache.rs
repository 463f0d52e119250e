//! The cache of each asset's input and output hashes at the last run. Without it, a run generates
//! again every asset that is not stored in the secrets file, and cannot say why a file changes.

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
    /// The ID of the program build that wrote the cache.
    pub(crate) build: String,
    /// The hashes of each asset's inputs and output at the last run, by asset name.
    pub(crate) records: BTreeMap<String, AssetRecord>,
    /// The paths of the user's git-ignored manifests that were in this checkout at the last run.
    #[serde(default)]
    pub(crate) ignored_manifests: BTreeSet<String>,
    /// The checksum of each generated file that has the user's edits, as the last run left it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) edited: BTreeMap<String, Fingerprint>,
    /// What [`Outcome::mark_checked`](crate::Outcome::mark_checked) has recorded, if the last run
    /// called it.
    #[serde(default)]
    pub(crate) checked: Option<CheckRecord>,
}

/// The record that the caller has checked a run's files and found no fault.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct CheckRecord {
    /// One hash over the build, every asset's output and whatever else the checks read.
    pub(crate) content: Fingerprint,
    /// What the caller has learned from the files, and wants back while they stay the same.
    pub(crate) summary: serde_json::Value,
}

/// One asset's entry in the cache: the hashes of its inputs and of its output.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct AssetRecord {
    /// One hash over the program's build ID, the asset's own fields and its parents' outputs.
    pub(crate) inputs: Fingerprint,
    /// The hash of the asset's output, with the user's edits merged in.
    pub(crate) output: Fingerprint,
    /// The hash of each part of the output that [`Asset::name_parts`](crate::Asset::name_parts)
    /// names, by the part's name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) parts: BTreeMap<String, Fingerprint>,
    /// The path and hash of each file as the asset generated it, before any edit, or `None` if the
    /// asset's output is not [`Files`](crate::Files).
    pub(crate) files: Option<Vec<(String, FileRecord)>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) labels: Labels,
}

/// The hash of one generated file, and whether its asset marked it as secret.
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

    /// Serializes the cache as the JSON list `[checksum, cache]`. The checksum detects damage: a
    /// file that was missing from a damaged cache would look as if it were no longer generated.
    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        let body = serde_json::to_string(self).map_err(Error::failed)?;
        let checksum = Fingerprint::of_bytes(body.as_bytes());
        Ok(format!("[\"{checksum}\",{body}]").into())
    }

    /// Parses the content of `state/cache.json`. Returns `None` if it is malformed or does not
    /// match the checksum in it.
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
