//! Sorts the entries of a folder of manifests into manifests, Butane configs, and the files that
//! those embed, which are no manifests whatever their names are.

use super::{
    butane::ButaneFile,
    skipped::{holds_manifests, is_hidden},
};
use programs::{Programs, butane};
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

/// The Butane configs in a folder, and what they use.
pub(super) struct ButaneFiles {
    pub(super) configs: Vec<ButaneFile>,
    /// The paths of the files and trees that the configs embed.
    embedded: BTreeSet<PathBuf>,
}

/// Returns the sorted paths of what is in `folder`, or none if it cannot be listed.
pub(super) fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths = Vec::from_iter(entries.map(|entry| entry.path()));
    paths.sort();
    paths
}

impl ButaneFiles {
    /// Reads the Butane configs among `paths`, the entries of one folder.
    pub(super) fn among(paths: &[PathBuf], programs: &Programs) -> Self {
        let is_config =
            |path: &&PathBuf| butane::has_extension(path) && !is_hidden(path) && !path.is_dir();
        let mut configs = Vec::from_iter(
            paths
                .iter()
                .filter(is_config)
                .map(|path| ButaneFile::open(path, programs)),
        );
        let local_files = configs.iter().flat_map(ButaneFile::local_files);
        let embedded = BTreeSet::from_iter(local_files.map(|file| file.path));
        for config in &mut configs {
            let is_shipped = |path: &Path| !embedded.contains(path);
            config.find_hand_translation(is_shipped, programs);
        }
        Self { configs, embedded }
    }

    /// Returns whether the entry at `path` is a config, or is embedded by one. A subfolder counts
    /// if something in it is embedded, and no manifest in it would be left out.
    pub(super) fn uses(&self, path: &Path) -> bool {
        if self.embedded.contains(path) || self.configs.iter().any(|config| config.path == path) {
            return true;
        }
        self.embedded.iter().any(|file| file.starts_with(path))
            && entries(path)
                .iter()
                .all(|entry| self.uses(entry) || !holds_manifests(entry))
    }
}
