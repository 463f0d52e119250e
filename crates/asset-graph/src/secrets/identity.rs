//! The content of the secrets file: the cluster's keys, certificates, tokens and IDs, which are
//! stored so that later runs reuse them. Together they are called the identity.

use crate::fingerprint::Fingerprint;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// The parsed content of the secrets file.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Secrets {
    /// The version number of the file format.
    pub(crate) format: u64,
    /// The settings that identify the cluster for which the stored keys were made, such as its
    /// name.
    pub(crate) owner: BTreeMap<String, String>,
    /// The settings that the stored keys depend on, such as the key algorithm, by name.
    pub(crate) pins: BTreeMap<String, String>,
    /// The stored keys, certificates, tokens and IDs, by the name of the asset that generated each.
    pub(crate) identity: BTreeMap<String, Value>,
}

impl Secrets {
    /// Returns the hash of the secrets entry `name`, as `state/lock.json` records it, or `None` if
    /// there is no such entry.
    pub(crate) fn fingerprint(&self, name: &str) -> Option<Fingerprint> {
        let entry = self.identity.get(name)?;
        Some(Fingerprint::of_bytes(entry.to_string().as_bytes()))
    }
}
