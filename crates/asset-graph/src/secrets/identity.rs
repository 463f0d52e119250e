//! The content of the secrets file: the identity, which is the keys, certificates, tokens and IDs
//! that are made once and then kept.

use crate::fingerprint::Fingerprint;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// The parsed content of the secrets file.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Secrets {
    /// The number of the file's format.
    pub(crate) format: u64,
    /// The settings that say whom the identity was made for, such as the cluster's name.
    pub(crate) owner: BTreeMap<String, String>,
    /// Further settings that the identity depends on, such as the key algorithm.
    pub(crate) pins: BTreeMap<String, String>,
    /// The output of each kept asset, by the asset's name.
    pub(crate) identity: BTreeMap<String, Value>,
}

impl Secrets {
    /// Returns the hash by which the lock records the entry `name`, or `None` if there is no such
    /// entry.
    pub(crate) fn fingerprint(&self, name: &str) -> Option<Fingerprint> {
        let entry = self.identity.get(name)?;
        Some(Fingerprint::of_bytes(entry.to_string().as_bytes()))
    }
}
