//! Recognizes the file that makes a folder a kustomization.

use std::path::{Path, PathBuf};

/// The names under which kustomize looks for a folder's kustomization.
pub(super) const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// Returns the path of the kustomization in `folder`, if it has one.
pub(crate) fn find_in(folder: &Path) -> Option<PathBuf> {
    let mut paths = NAMES.iter().map(|name| folder.join(name));
    paths.find(|path| is_kustomization(path))
}

/// Returns whether `path` ends in one of the [`NAMES`].
pub(crate) fn has_name(path: &Path) -> bool {
    NAMES.iter().any(|name| path.ends_with(name))
}

/// Returns whether the file at `path` is a kustomization. An object for the cluster that only has
/// such a file name, as Flux's Kustomization often does, is none.
pub(crate) fn is_kustomization(path: &Path) -> bool {
    if !has_name(path) || !path.is_file() {
        return false;
    }
    let text = yaml::decode(&yaml::read_file(path).unwrap_or_default());
    let documents = text.and_then(|text| yaml::documents(&text));
    !documents.unwrap_or_default().iter().any(|document| {
        let kind = document["kind"].as_str().unwrap_or("Kustomization");
        let is_other_kind = !["Kustomization", "Component"].contains(&kind);
        document["metadata"]["name"].is_string() && (is_other_kind || document["spec"].is_object())
    })
}
