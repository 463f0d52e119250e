//! The content of the secrets file: the identity, which is the keys, certificates, tokens and IDs
//! that are made once and then kept.

use crate::fingerprint::Fingerprint;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Secrets {
    pub(crate) format: u64,
    pub(crate) owner: BTreeMap<String, String>,
    pub(crate) pins: BTreeMap<String, String>,
    pub(crate) identity: BTreeMap<String, Value>,
}

impl Secrets {
    /// What the lock holds of an entry.
    pub(crate) fn fingerprint(&self, name: &str) -> Option<Fingerprint> {
        let entry = self.identity.get(name)?;
        Some(Fingerprint::of_bytes(entry.to_string().as_bytes()))
    }
}
