//! What the last run found for each asset. Losing it costs only time and explanations.

use crate::{Error, Result, disk, files::Labels, hash::Fingerprint, state};
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
};

/// What precedes the body, with the 64 digits of its checksum.
const HEAD_BYTES: usize = 64 + r#"["","#.len();
const USUAL_RECORD_BYTES: usize = 320;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cache {
    pub(crate) build: String,
    pub(crate) records: IndexMap<String, Arc<Record>, RandomState>,
    /// Those of the lock's ignored manifests that this checkout has had.
    #[serde(default)]
    pub(crate) ignored_manifests: BTreeSet<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Record {
    /// Covers the build, the asset's own value and its parents' outputs.
    pub(crate) inputs: Fingerprint,
    pub(crate) output: Fingerprint,
    /// The named parts of the output, if the asset tells them apart.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) parts: BTreeMap<String, Fingerprint>,
    /// For an output of files: what was generated, before any edit.
    pub(crate) files: Option<Box<[(String, FileRecord)]>>,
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
        let mut bytes = Vec::with_capacity(self.records.len() * USUAL_RECORD_BYTES);
        bytes.resize(HEAD_BYTES, 0);
        serde_json::to_writer(&mut bytes, self).map_err(Error::failed)?;
        let head = head_of(&bytes[HEAD_BYTES..]);
        bytes[..HEAD_BYTES].copy_from_slice(head.as_bytes());
        bytes.push(b']');
        Ok(bytes)
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (head, body) = bytes.strip_suffix(b"]")?.split_at_checked(HEAD_BYTES)?;
        if head != head_of(body).as_bytes() {
            return None;
        }
        serde_json::from_str(str::from_utf8(body).ok()?).ok()
    }
}

fn head_of(body: &[u8]) -> String {
    format!("[\"{}\",", Fingerprint::of_bytes(body))
}
