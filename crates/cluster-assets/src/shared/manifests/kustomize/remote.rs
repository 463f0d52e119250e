//! Tells whether kustomize would fetch a path that a kustomization names.

use std::path::Path;

/// Returns whether `name` starts with `prefix`, in any case.
fn starts_with(name: &str, prefix: &str) -> bool {
    let start = name.get(..prefix.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

/// Returns whether kustomize downloads `name` wherever it expects a file.
pub(super) fn is_download(name: &str) -> bool {
    starts_with(name, "http:") || starts_with(name, "https:")
}

/// Returns whether `name` is a URL or a git repository. `path` is where it would be on the disk.
/// kustomize prefers a file at `path` to a repository, and a repository to a folder at `path`.
pub(super) fn is_remote(name: &str, path: &Path) -> bool {
    is_download(name) || !path.is_file() && is_repository(name, path.is_dir())
}

fn is_repository(name: &str, is_folder: bool) -> bool {
    let prefixes = ["git::", "github.com/", "github.com:"];
    if name.contains("://") || prefixes.iter().any(|prefix| starts_with(name, prefix)) {
        return true;
    }
    // What is left is the form of scp, `USER@HOST:OWNER/NAME`, in which a slash may be the colon.
    let Some((user, rest)) = name.split_once('@') else {
        return false;
    };
    if !is_folder {
        return rest.contains([':', '/']);
    }
    let is_user = user.starts_with(|c: char| c.is_ascii_alphabetic())
        && user.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let repository = rest.split_once([':', '/']).map_or("", |(_, path)| path);
    is_user && (repository.contains('/') || repository.contains(".git"))
}
