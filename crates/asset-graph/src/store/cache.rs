//! What the last run found for each asset. Losing it costs only time and explanations.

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

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cache {
    pub(crate) build: String,
    pub(crate) records: BTreeMap<String, AssetRecord>,
    /// Those of the lock's ignored manifests that this checkout has had.
    #[serde(default)]
    pub(crate) ignored_manifests: BTreeSet<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct AssetRecord {
    /// Covers the build, the asset's own value and its parents' outputs.
    pub(crate) inputs: Fingerprint,
    pub(crate) output: Fingerprint,
    /// The named parts of the output, if the asset tells them apart.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) parts: BTreeMap<String, Fingerprint>,
    /// For an output of files: what was generated, before any edit.
    pub(crate) files: Option<Vec<(String, FileRecord)>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) labels: Labels,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileRecord {
    pub(crate) content: Fingerprint,
    pub(crate) secret: bool,
}

impl Cache {
    /// A cache that lost part of a record could make a file look unclaimed, so it has a checksum.
    /// Empty if it is absent or damaged.
    pub(crate) fn read(dir: &Path) -> Self {
        let bytes = disk::read_plain(&dir.join(state::CACHE)).ok().flatten();
        bytes
            .and_then(|bytes| Self::from_bytes(&bytes))
            .unwrap_or_default()
    }

    /// A JSON list of the checksum and the body.
    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        let body = serde_json::to_string(self).map_err(Error::failed)?;
        let checksum = Fingerprint::of_bytes(body.as_bytes());
        Ok(format!("[\"{checksum}\",{body}]").into())
    }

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
