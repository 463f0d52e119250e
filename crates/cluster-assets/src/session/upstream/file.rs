//! Where the file lies, its keys, and whose it is.

use asset_graph::{Result, exists};
use serde_json::Value;
use std::path::Path;

pub(crate) const STATE: &str = ".openshift_install_state.json";
pub(crate) const LOG: &str = ".openshift_install.log";
/// A key that only our own file has.
pub(super) const MARK: &str = "installer";
pub(super) const IDS: &str = "*installconfig.ClusterID";
pub(super) const CONFIG: &str = "*installconfig.InstallConfig";

pub(crate) fn has_state(dir: &Path) -> Result<bool> {
    exists(&dir.join(STATE))
}

pub(super) fn is_ours(bytes: &[u8]) -> bool {
    serde_json::from_slice::<Value>(bytes).is_ok_and(|state| state[MARK].is_string())
}

/// Whether openshift-install has run here, and this program has not.
pub(crate) fn is_unimported(dir: &Path) -> bool {
    !dir.join("state/lock.json").exists()
        && yaml::read_file(&dir.join(STATE)).is_ok_and(|bytes| !is_ours(&bytes))
}
