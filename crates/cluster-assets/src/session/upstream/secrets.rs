//! Reads the secrets in openshift-install's state file, without importing the directory.

use super::{identity, state::UpstreamState};
use crate::session::secrets::directory::DirectorySecrets;
use asset_graph::Result;
use serde_json::Value;
use std::{collections::BTreeMap, path::Path};

/// Adds the secrets of the state file's config and manifests to `secrets`, and returns its keys as
/// the entries of a secrets file.
pub(in crate::session) fn read(
    dir: &Path,
    secrets: &mut DirectorySecrets,
) -> Result<BTreeMap<String, Value>> {
    let state = UpstreamState::read(dir)?;
    secrets.add_settings(state.config(state.pull_secret())?.as_bytes());
    for manifest in state.manifests.values() {
        secrets.add_manifest(manifest);
    }
    identity::of(&state)
}
