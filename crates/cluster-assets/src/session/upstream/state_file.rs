//! Names openshift-install's state file and its entries, and tells a real state file from the
//! summary that this program writes under the same name.

use asset_graph::{Result, exists};
use serde::Deserialize;
use std::path::Path;

/// The name of openshift-install's state file in an install directory.
pub(in crate::session) const STATE: &str = ".openshift_install_state.json";
/// The name of openshift-install's log in an install directory.
pub(in crate::session) const LOG: &str = ".openshift_install.log";
/// The name of the entry with the cluster ID and the infra ID in openshift-install's state file.
pub(super) const IDS: &str = "*installconfig.ClusterID";
/// The name of the entry with the install config in openshift-install's state file.
pub(super) const CONFIG: &str = "*installconfig.InstallConfig";

/// The `installer` entry, which marks an `.openshift_install_state.json` as written by this
/// program. openshift-install never writes that entry.
#[derive(Deserialize)]
struct SummaryMark {
    #[serde(rename = "installer")]
    _note: String,
}

/// Whether `dir` has an `.openshift_install_state.json`, written by openshift-install or by this
/// program.
pub(in crate::session) fn exists_in(dir: &Path) -> Result<bool> {
    exists(&dir.join(STATE))
}

/// Whether `bytes`, the content of `.openshift_install_state.json`, is the summary that this
/// program writes for scripts, and not openshift-install's real state.
pub(super) fn is_summary(bytes: &[u8]) -> bool {
    serde_json::from_slice::<SummaryMark>(bytes).is_ok()
}

/// Whether openshift-install has run in a directory, and this program has not.
pub(in crate::session) fn awaits_import(dir: &Path) -> bool {
    !dir.join("state/lock.json").exists()
        && yaml::read_file(&dir.join(STATE)).is_ok_and(|bytes| !is_summary(&bytes))
}
