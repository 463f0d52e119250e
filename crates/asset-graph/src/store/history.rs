//! Queries on a store about the earlier runs in its directory.

use crate::{
    disk,
    state::{self, lock::Lock},
    store::directory::Store,
};
use std::{collections::BTreeMap, path::Path};

impl Store {
    /// Returns the targets that earlier runs built. A run that leaves one out removes its files.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.lock
            .iter()
            .flat_map(|lock| &lock.targets)
            .map(String::as_str)
    }

    /// Returns the sorted paths of the files that earlier runs generated and that have a base.
    pub fn generated(&self) -> impl Iterator<Item = &str> {
        self.bases.paths().map(String::as_str)
    }

    /// Returns the git-ignored manifests that the lock lists, but that this checkout lacks and did
    /// not have at its last run. One that it did have was deleted on purpose.
    pub fn missing_manifests(&self) -> impl Iterator<Item = &str> {
        let listed = self.lock.iter().flat_map(|lock| &lock.ignored_manifests);
        let is_missing = |path: &&String| {
            !self.cache().ignored_manifests.contains(*path) && !self.dir.join(path).exists()
        };
        listed.filter(is_missing).map(String::as_str)
    }

    /// Returns whether files were generated here, but the lock is gone.
    pub fn has_lost_its_lock(&self) -> bool {
        self.lock.is_none() && self.bases.paths().next().is_some()
    }

    /// Returns the [`Request::overrides`](crate::Request::overrides) of the last run.
    pub fn overrides(&self) -> BTreeMap<String, String> {
        self.lock
            .as_ref()
            .map(|lock| lock.overrides.clone())
            .unwrap_or_default()
    }

    /// Returns the overrides that the lock in `dir` records, without opening the directory. The map
    /// is empty if the lock cannot be read.
    pub fn overrides_in(dir: &Path) -> BTreeMap<String, String> {
        let path = dir.join(state::LOCK);
        let bytes = disk::read(&path).ok().flatten();
        let lock = bytes.and_then(|bytes| Lock::from_json(&bytes, &path).ok());
        lock.map(|lock| lock.overrides).unwrap_or_default()
    }

    /// Returns the [`Request::remembered`](crate::Request::remembered) values of the last run.
    pub fn remembered(&self) -> BTreeMap<String, String> {
        self.lock
            .as_ref()
            .map(|lock| lock.remembered.clone())
            .unwrap_or_default()
    }

    /// Returns a file as the last run generated it, or `None` if its base is absent or unreadable.
    pub fn last_generated(&self, path: &str) -> Option<Vec<u8>> {
        Some(self.base(path, None).ok()??.to_vec())
    }

    /// Returns whether a commit was interrupted. The next write first completes or discards it.
    pub fn was_interrupted(&self) -> bool {
        self.interrupted.is_some()
    }
}
