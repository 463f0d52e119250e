//! Resolves the paths of input files, so that two names for one file compare as equal.

use asset_graph::{Error, Result, real_path};
use std::path::{Path, PathBuf};

/// Returns a file's absolute path with all symbolic links followed. The file need not exist. A
/// pipe such as `/dev/fd/63` links to no path, so it keeps its name.
pub(super) fn resolve(path: &Path) -> Result<PathBuf> {
    match real_path(path) {
        Err(error) if yaml::is_absence(&error) => Ok(path.into()),
        result => result.map_err(|error| Error::unreadable(path, error)),
    }
}
