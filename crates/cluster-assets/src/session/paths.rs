//! Resolves the paths of input files, so that two names for one file compare as equal.

use asset_graph::{Error, Result, real_path};
use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

/// Returns a file's absolute path with all symbolic links followed. The file need not exist. A
/// pipe such as `/dev/fd/63` links to no path, so it keeps its name.
pub(super) fn resolve(path: &Path) -> Result<PathBuf> {
    match real_path(path) {
        Err(error) if yaml::is_absence(&error) => Ok(path.into()),
        result => result.map_err(|error| Error::unreadable(path, error)),
    }
}

/// Returns each path made absolute, with symbolic links followed, in the same order. Parent folders
/// are cached, since thousands of manifests may share one.
pub(super) fn resolve_all<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Result<Vec<PathBuf>> {
    let mut folders = HashMap::new();
    let mut resolved = Vec::new();
    for path in paths {
        resolved.push(match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if !path.is_symlink() && folder != "" => {
                if !folders.contains_key(folder) {
                    folders.insert(folder, resolve(folder)?);
                }
                folders[folder].join(name)
            }
            _ => resolve(path)?,
        });
    }
    Ok(resolved)
}
