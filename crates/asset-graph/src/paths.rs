//! Predicates on file paths that are relative to the output directory and use `/`.

use std::path::{Component, Path};

/// Returns whether `path` is a relative path that cannot escape its directory: it is not empty or
/// absolute, does not start with `.` as a component, and has no `..`.
pub(crate) fn is_plain_relative(path: &str) -> bool {
    !path.is_empty()
        && Path::new(path)
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
}

/// Returns whether `path` is `folder` or lies below it. An empty `folder` stands for the whole
/// directory.
pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path
            .strip_prefix(folder)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Returns whether `path` names a YAML or JSON file that is not hidden. Only such files are picked
/// up when the user adds them to a folder.
pub(crate) fn is_listed(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    !name.starts_with('.')
        && [".yaml", ".yml", ".json"]
            .iter()
            .any(|suffix| name.ends_with(suffix))
}
/// Returns each folder above the relative `path`, then `""` for the root that it is relative to,
/// then `path` itself. For `a/b/c` these are `a`, `a/b`, `""` and `a/b/c`.
pub(crate) fn enclosing(path: &str) -> impl Iterator<Item = &str> {
    let folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
    folders.chain(["", path])
}
