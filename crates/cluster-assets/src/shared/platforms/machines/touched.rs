//! Finds the files of the Machine API that the user has touched: edited, deleted or added.

use asset_graph::{Added, Edited, FolderEdits, Listing, Outcome, Result};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// The folder that holds the Machine API's files.
const FOLDER: &str = "openshift";
/// The path prefix of the MachineSet manifests. A number and `.yaml` follow it.
pub(super) const MACHINE_SET_PREFIX: &str = "openshift/99_openshift-cluster-api_worker-machineset-";
/// The path prefix of the control-plane Machine manifests. A number and `.yaml` follow it.
const MACHINE_PREFIX: &str = "openshift/99_openshift-cluster-api_master-machines-";

/// The user's edits, deletions and additions among the Machine and MachineSet files. The default
/// value means that the user has changed nothing.
#[derive(Default, Hash)]
pub(crate) struct TouchedSets {
    /// The paths of the MachineSets' files that the user has edited, deleted or added.
    pub(super) paths: BTreeSet<String>,
    /// Every MachineSet manifest as it was last generated, by file path. It is empty unless the
    /// user has edited, deleted or added a MachineSet file.
    pub(super) by_path: BTreeMap<String, Value>,
    /// The Kubernetes objects in the MachineSet files that the user has edited or added. A new
    /// MachineSet whose name ends in a number must not reuse their names.
    pub(super) on_disk: Vec<Value>,
    /// Whether the user has deleted all generated MachineSet files. If so, no file is generated for
    /// a newly added zone either.
    pub(super) are_all_deleted: bool,
    /// `Some` if the user has deleted the files of all control-plane Machines. It then holds the
    /// paths generated earlier in `openshift/`, and no control-plane file is generated at any other
    /// path.
    pub(super) frozen_control_plane: Option<BTreeSet<String>>,
}

asset!(
    /// The asset that finds the user's changes to the Machine and MachineSet files. Its output
    /// ignores edits to other files in `openshift/`, so those do not regenerate the Machines.
    Touched = "machine-sets", find(
    edits: Edited = |_| Edited(FOLDER),
    added: Added = |_| Added(FOLDER),
) -> TouchedSets);

fn find(edits: &FolderEdits, added: &Listing) -> Result<TouchedSets> {
    // A deletion is remembered after its zone is gone, and would hit the next set at that path.
    let deleted = edits.deleted.iter().map(String::as_str);
    let generated = &edits.paths;
    let with_prefix = |prefix| {
        generated
            .iter()
            .filter(move |path| path.starts_with(prefix))
    };
    let are_all_deleted = |prefix| {
        with_prefix(prefix).next().is_some()
            && with_prefix(prefix).all(|path| edits.deleted.contains(path))
    };
    let mut touched = TouchedSets {
        are_all_deleted: are_all_deleted(MACHINE_SET_PREFIX),
        frozen_control_plane: are_all_deleted(MACHINE_PREFIX).then(|| generated.clone()),
        ..TouchedSets::default()
    };
    if with_prefix(MACHINE_SET_PREFIX).next().is_none() {
        return Ok(touched);
    }

    let is_set = |path: &str| path.starts_with(MACHINE_SET_PREFIX);
    touched
        .paths
        .extend(deleted.filter(|path| is_set(path)).map(String::from));
    let changed = edits.edited.iter().chain(added.files().iter());
    for (path, bytes) in changed.filter(|(path, _)| is_set(path)) {
        touched.paths.insert(path.into());
        touched.on_disk.extend(objects_in(bytes));
    }
    if !touched.paths.is_empty() {
        for (path, bytes) in edits.bases.iter().filter(|(path, _)| is_set(path)) {
            let set = objects_in(bytes).find(|object| object["kind"] == "MachineSet");
            touched.by_path.extend(set.map(|set| (path.into(), set)));
        }
    }
    Ok(touched)
}

/// Returns the paths of the MachineSet files that the user had edited, but that this run leaves as
/// generated or removes, as `--prefer generated` can.
///
/// The run kept each of these files with its old zone to protect the edit. The caller must run
/// again with the files reset, or the next run would renumber the sets although nothing has
/// changed.
pub(crate) fn ended_edits(outcome: &Outcome) -> Vec<String> {
    let files = outcome.files.iter();
    files
        .filter(|file| file.path.starts_with(MACHINE_SET_PREFIX) && file.edit_has_ended())
        .map(|file| file.path.clone())
        .collect()
}

/// Parses `bytes` as YAML and yields each document. It yields nothing if parsing fails.
fn objects_in(bytes: &[u8]) -> impl Iterator<Item = Value> {
    let parsed = yaml::decode(bytes).and_then(|text| yaml::documents(&text));
    parsed.into_iter().flatten()
}
