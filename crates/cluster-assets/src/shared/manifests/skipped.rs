//! Tells whether a file or folder that the cluster does not get holds manifests, and why it is
//! ignored.

use super::{kustomize::is_kustomization, source_file::has_manifest_extension, split::split};
use programs::butane;
use std::path::Path;
use walkdir::{DirEntry, WalkDir};

/// Returns whether the last part of a path starts with a dot.
pub(super) fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b".")
}

/// Returns why the file or directory at `path` is ignored. `is_for_manifests` says whether its
/// parent is a directory of manifests, where Butane configs are accepted too.
pub(crate) fn reason(path: &Path, is_for_manifests: bool) -> &'static str {
    if is_hidden(path) {
        "its name starts with a dot"
    } else if path.is_dir() {
        "subdirectories are not read"
    } else if !path.is_file() {
        "it is a broken symlink, a pipe or a device"
    } else if is_for_manifests {
        "its name does not end in .yaml, .yml, .json or .bu"
    } else {
        "its name does not end in .yaml, .yml or .json"
    }
}

/// Returns whether the file or folder at `path` holds Kubernetes objects that the user seems to
/// mean for the cluster, or a Butane config or a kustomization. A hidden file does not count, nor
/// does one that is named as a backup or a template is, such as `a.yaml.orig`.
pub(crate) fn holds_manifests(path: &Path) -> bool {
    let is_visible = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(path).into_iter().filter_entry(is_visible);
    entries.flatten().any(|entry| {
        let path = entry.path();
        let is_source = butane::has_extension(path) || is_kustomization(path);
        path.is_file() && (is_source || may_be_meant(path) && has_objects(path))
    })
}

/// Returns whether a file is named as a manifest is, or as a download of one may be: without an
/// extension, with `.txt`, or with a number at the end.
fn may_be_meant(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_ascii_lowercase();
    let name = Path::new(&name);
    has_manifest_extension(name)
        || name
            .extension()
            .is_none_or(|end| end == "txt" || end.as_encoded_bytes().iter().all(u8::is_ascii_digit))
}

/// Returns whether a file has Kubernetes objects. An encrypted or damaged one counts if it names
/// an API version.
fn has_objects(path: &Path) -> bool {
    let bytes = yaml::read_file(path).unwrap_or_default();
    match split("", &bytes) {
        Ok(objects) => !objects.is_empty(),
        Err(_) => {
            has_manifest_extension(path) && String::from_utf8_lossy(&bytes).contains("apiVersion")
        }
    }
}
