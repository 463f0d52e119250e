//! Runs `kubectl kustomize`.

use crate::{Error, Programs, run};
use std::path::Path;

/// Builds the kustomization in `folder`, and returns the objects as YAML. The path must be absolute,
/// since kustomize takes some relative ones for git repositories.
///
/// The caller must have made sure that the kustomization names nothing remote. The text of
/// [`Error::Failed`] is the first line of kubectl's error, which may quote a secret.
pub fn kustomize(folder: &Path, programs: &Programs) -> Result<Vec<u8>, Error> {
    let mut command = programs.command("kubectl");
    // kustomize tries git for a file that it cannot parse, if its name could be a repository's.
    command.env("GIT_ALLOW_PROTOCOL", "none");
    let finished = run("kubectl", command.arg("kustomize").arg(folder), &[])?;
    if finished.status.success() {
        return Ok(finished.stdout);
    }
    let stderr = String::from_utf8_lossy(&finished.stderr);
    let error = stderr.lines().find_map(cause);
    let other = stderr.lines().find(|line| !line.starts_with("# Warning"));
    let status = finished.status.to_string();
    Err(Error::Failed(
        "kubectl",
        error.unwrap_or(other.unwrap_or(&status).into()),
    ))
}

/// Returns the cause in a line of kubectl's error. Some builds, such as Google Cloud's, print it as
/// a log entry.
fn cause(line: &str) -> Option<String> {
    match line.split_once("\"command failed\" err=") {
        Some((_, quoted)) => serde_json::from_str(quoted).ok(),
        None => line.strip_prefix("error: ").map(String::from),
    }
}
