//! What a store tells about the earlier runs in its directory.

use crate::{
    disk,
    state::{self, lock::Lock},
    store::directory::Store,
};
use std::{collections::BTreeMap, path::Path};

impl Store {
    /// The targets that earlier runs built. A run that leaves one out removes its files.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.lock
            .iter()
            .flat_map(|lock| &lock.targets)
            .map(String::as_str)
    }

    /// The files that earlier runs generated here.
    pub fn generated(&self) -> impl Iterator<Item = &str> {
        self.bases.paths().map(String::as_str)
    }

    /// The files whose deletion an earlier run has recorded. They need not be generated any more.
    pub fn deleted(&self) -> impl Iterator<Item = &str> {
        self.lock
            .iter()
            .flat_map(|lock| &lock.deleted)
            .map(String::as_str)
    }

    /// The ignored manifests that the lock lists, and that this checkout has never had. One that it
    /// has had was deleted on purpose.
    pub fn missing_manifests(&self) -> impl Iterator<Item = &str> {
        let listed = self.lock.iter().flat_map(|lock| &lock.ignored_manifests);
        let is_missing = |path: &&String| {
            !self.cache().ignored_manifests.contains(*path) && !self.dir.join(path).exists()
        };
        listed.filter(is_missing).map(String::as_str)
    }

    /// Whether files were generated here, and the record of the targets is gone.
    pub fn has_lost_its_lock(&self) -> bool {
        self.lock.is_none() && self.bases.paths().next().is_some()
    }

    /// What the last run asked the lock to remember.
    pub fn overrides(&self) -> BTreeMap<String, String> {
        self.lock
            .as_ref()
            .map(|lock| lock.overrides.clone())
            .unwrap_or_default()
    }

    /// The same of a directory that is not opened. A lock that cannot be read has none.
    pub fn overrides_in(dir: &Path) -> BTreeMap<String, String> {
        let path = dir.join(state::LOCK);
        let bytes = disk::read(&path).ok().flatten();
        let lock = bytes.and_then(|bytes| Lock::from_json(&bytes, &path).ok());
        lock.map(|lock| lock.overrides).unwrap_or_default()
    }

    /// The [`Request::remembered`](crate::Request::remembered) of the last run.
    pub fn remembered(&self) -> BTreeMap<String, String> {
        self.lock
            .as_ref()
            .map(|lock| lock.remembered.clone())
            .unwrap_or_default()
    }

    /// A file as the last run generated it, if this checkout has that.
    pub fn last_generated(&self, path: &str) -> Option<Vec<u8>> {
        Some(self.base(path, None).ok()??.to_vec())
    }

    /// Whether a commit was interrupted. The next one completes it first.
    pub fn was_interrupted(&self) -> bool {
        self.interrupted.is_some()
    }
}
