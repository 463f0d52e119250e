//! Finds what the user has done to the files of the Machine API.

use crate::{foundation::plan::TouchedSets, shared::platforms::machines::SETS};
use asset_graph::{Edit, Outcome, Result, Store, read_plain};
use std::{collections::BTreeSet, path::Path};

const MACHINES: &str = "openshift/99_openshift-cluster-api_master-machines-";

/// A file in or below a path of `reset` counts as untouched.
pub(super) fn find(store: &Store, dir: &Path, reset: &[String]) -> Result<TouchedSets> {
    let is_reset = |path: &str| reset.iter().any(|reset| Path::new(path).starts_with(reset));
    // A deletion outlasts its zone, and would take the set that came to lie at its path.
    let ours = |prefix: &str| -> BTreeSet<&str> {
        let paths = store.generated().chain(store.deleted());
        paths.filter(|path| path.starts_with(prefix)).collect()
    };
    let on_disk = store.paths_in("openshift")?;
    let are_deleted = |paths: &BTreeSet<&str>| {
        !paths.is_empty()
            && !paths
                .iter()
                .any(|path| is_reset(path) || on_disk.contains(*path))
    };
    let mut touched = TouchedSets::default();
    let (folder, sets) = (ours("openshift/"), ours(SETS));
    // A folder that is gone as a whole is generated afresh.
    if are_deleted(&folder) {
        return Ok(touched);
    }
    if are_deleted(&ours(MACHINES)) {
        touched.frozen_control_plane = Some(folder.into_iter().map(String::from).collect());
    }
    if sets.is_empty() {
        return Ok(touched);
    }
    touched.are_all_deleted = are_deleted(&sets);
    for path in &on_disk {
        if path.starts_with(SETS) && !sets.contains(path.as_str()) {
            touched.paths.insert(path.clone());
        }
    }
    for &path in sets.iter().filter(|path| !is_reset(path)) {
        let text = text_of(&dir.join(path))?;
        let base = store
            .last_generated(path)
            .and_then(|bytes| yaml::decode(&bytes).ok());
        if text.is_none() || text != base {
            touched.paths.insert(path.into());
        }
    }
    for path in &touched.paths {
        let text = text_of(&dir.join(path))?.unwrap_or_default();
        touched
            .on_disk
            .extend(yaml::documents(&text).unwrap_or_default());
    }
    for path in sets.into_iter().filter(|_| !touched.paths.is_empty()) {
        let text = store
            .last_generated(path)
            .and_then(|bytes| yaml::decode(&bytes).ok());
        let objects = text.and_then(|text| yaml::documents(&text).ok());
        let object = objects
            .into_iter()
            .flatten()
            .find(|object| object["kind"] == "MachineSet");
        touched
            .by_path
            .extend(object.map(|object| (path.into(), object)));
    }
    Ok(touched)
}

/// The touched files that a run leaves as generated, or removes. They hold no zone in place.
pub(super) fn released(touched: &TouchedSets, outcome: &Outcome) -> Vec<String> {
    let files = outcome.files.iter().filter(|file| {
        touched.paths.contains(&file.path)
            && file.edit != Edit::Deleted
            && file.conflicts.is_empty()
            && file.result() == file.generated()
    });
    files.map(|file| file.path.clone()).collect()
}

/// The text of a file. It is `None` for one that is absent, or that is no text.
fn text_of(path: &Path) -> Result<Option<String>> {
    Ok(read_plain(path)?.and_then(|bytes| yaml::decode(&bytes).ok()))
}
