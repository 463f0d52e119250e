//! The names of openshift-install's state file and its entries, and which program wrote one.

use asset_graph::{Result, exists};
use serde::Deserialize;
use std::path::Path;

/// The name of the state file in an install directory.
pub(in crate::session) const STATE: &str = ".openshift_install_state.json";
/// The name of openshift-install's log in an install directory.
pub(in crate::session) const LOG: &str = ".openshift_install.log";
/// The name of the entry with the cluster ID and the infra ID.
pub(super) const IDS: &str = "*installconfig.ClusterID";
/// The name of the entry with the install config.
pub(super) const CONFIG: &str = "*installconfig.InstallConfig";

/// The entry that marks a state file as this program's summary. openshift-install never writes it.
#[derive(Deserialize)]
struct SummaryMark {
    #[serde(rename = "installer")]
    _note: String,
}

/// Whether a directory has a state file, of either program.
pub(in crate::session) fn exists_in(dir: &Path) -> Result<bool> {
    exists(&dir.join(STATE))
}

/// Whether a state file's content is this program's summary.
pub(super) fn is_summary(bytes: &[u8]) -> bool {
    serde_json::from_slice::<SummaryMark>(bytes).is_ok()
}

/// Whether openshift-install has run in a directory, and this program has not.
pub(in crate::session) fn awaits_import(dir: &Path) -> bool {
    !dir.join("state/lock.json").exists()
        && yaml::read_file(&dir.join(STATE)).is_ok_and(|bytes| !is_summary(&bytes))
}
