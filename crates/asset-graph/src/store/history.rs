//! The methods of [`Store`] that tell what earlier runs did in its directory.

use crate::{
    disk,
    state::{self, lock::Lock},
    store::directory::Store,
};
use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

impl Store {
    /// Returns the build targets (named groups of assets) of the last run. If a later run leaves
    /// out a target, that target's files are removed.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.lock
            .iter()
            .flat_map(|lock| &lock.targets)
            .map(String::as_str)
    }

    /// Returns the sorted paths of the files that earlier runs generated. A file counts if
    /// `state/base/`, which keeps the generated version of each file, has a copy of it.
    pub fn generated(&self) -> impl Iterator<Item = &str> {
        self.bases.paths().map(String::as_str)
    }

    /// Returns the git-ignored manifests that exist only in another checkout: `state/lock.json`
    /// lists them, but they are not here. One that was here at the last run is left out, since the
    /// user deleted it on purpose.
    pub fn missing_manifests(&self) -> impl Iterator<Item = &str> {
        let listed = self.lock.iter().flat_map(|lock| &lock.ignored_manifests);
        let is_missing = |path: &&String| {
            !self.cache().ignored_manifests.contains(*path) && !self.dir.join(path).exists()
        };
        listed.filter(is_missing).map(String::as_str)
    }

    /// Returns whether `state/lock.json` is missing although `state/base/` shows that files were
    /// generated here.
    pub fn has_lost_its_lock(&self) -> bool {
        self.lock.is_none() && self.bases.paths().next().is_some()
    }

    /// Returns the settings from environment variables that the last run recorded
    /// ([`Request::overrides`](crate::Request::overrides)).
    pub fn overrides(&self) -> BTreeMap<String, String> {
        self.lock
            .as_ref()
            .map(|lock| lock.overrides.clone())
            .unwrap_or_default()
    }

    /// Returns the settings from environment variables that `state/lock.json` in `dir` records,
    /// without opening a [`Store`]. The map is empty if that file cannot be read.
    pub fn overrides_in(dir: &Path) -> BTreeMap<String, String> {
        lock_in(dir).map(|lock| lock.overrides).unwrap_or_default()
    }

    /// Returns what [`Store::remembered`] would, without opening a [`Store`]. Returns `None` if
    /// `state/lock.json` in `dir` cannot be read.
    pub fn remembered_in(dir: &Path) -> Option<BTreeMap<String, String>> {
        lock_in(dir).map(|lock| lock.remembered)
    }

    /// Returns the generated files whose deletion `state/lock.json` in `dir` records, without
    /// opening a [`Store`]. The set is empty if that file cannot be read.
    pub fn deleted_in(dir: &Path) -> BTreeSet<String> {
        lock_in(dir).map(|lock| lock.deleted).unwrap_or_default()
    }

    /// Returns the values that the calling program saved in `state/lock.json` at its last run
    /// ([`Request::remembered`](crate::Request::remembered)).
    pub fn remembered(&self) -> BTreeMap<String, String> {
        self.lock
            .as_ref()
            .map(|lock| lock.remembered.clone())
            .unwrap_or_default()
    }

    /// Returns the copy that `state/lock.json` keeps of a non-secret entry of the secrets file.
    pub fn public(&self, name: &str) -> Option<&Value> {
        self.lock.as_ref()?.public.get(name)
    }

    /// Returns what [`Store::public`] would for `dir`, without opening a [`Store`].
    pub fn public_in(dir: &Path, name: &str) -> Option<Value> {
        lock_in(dir)?.public.remove(name)
    }

    /// Returns the file at `path` as it was last generated, or `None` if its copy in `state/base/`
    /// is absent or unreadable.
    pub fn last_generated(&self, path: &str) -> Option<Vec<u8>> {
        Some(self.base(path, None).ok()??.to_vec())
    }

    /// Returns whether an earlier run stopped while writing its files. The next write to the
    /// directory first completes or discards those changes.
    pub fn was_interrupted(&self) -> bool {
        self.interrupted.is_some()
    }
}

/// Returns the content of `state/lock.json` in `dir`, or `None` if it is absent or damaged.
fn lock_in(dir: &Path) -> Option<Lock> {
    let path = dir.join(state::LOCK);
    let bytes = disk::read(&path).ok()??;
    Lock::from_json(&bytes, &path).ok()
}
