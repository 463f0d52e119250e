//! The checks on the manifests that the user has added.

use super::{extra, split::is_without_content};
use crate::shared::checks::{RunResult, check};
use asset_graph::Diagnostic;
use install_config::{Distribution, Lint};

check!(empty_manifests);

/// Warns of each manifest file from the user that holds no Kubernetes object, such as the result of
/// a failed download.
fn empty_manifests(RunResult { plan, outcome, .. }: &RunResult) -> Vec<Diagnostic> {
    let warning =
        Lint::EmptyManifest.warning("holds no object", "fetch or write it again, or delete it");
    let mut warnings = Vec::new();
    for path in extra::empty_sources(plan) {
        warnings.push(warning.clone().in_file(path.display()));
    }
    for (path, bytes) in outcome.added_files().iter() {
        if plan.is_manifest_path(path) && is_without_content(bytes) {
            warnings.push(warning.clone().in_file(path));
        }
    }
    warnings
}

check!(encrypted_manifests, if |plan| plan.is(Distribution::Aks));

/// Warns of each sops-encrypted manifest that the user has added on AKS. There the user runs
/// `kubectl apply` on the files, so nothing decrypts them.
fn encrypted_manifests(RunResult { outcome, .. }: &RunResult) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for path in &outcome.added {
        if outcome.added_files().is_secret(path) {
            let problem = "is encrypted, and on AKS it is you who applies manifests/";
            let fix = "move it away, and apply it with: sops decrypt FILE | kubectl apply -f -";
            warnings.push(Lint::EncryptedManifest.warning(problem, fix).in_file(path));
        }
    }
    warnings
}

check!(unused_manifests, if |plan| plan.generates_for(Distribution::Kubernetes));

/// Warns if `manifests/` has files although the nodes join an existing cluster, in which case
/// nothing applies them.
fn unused_manifests(RunResult { plan, .. }: &RunResult) -> Option<Diagnostic> {
    if plan.creates_kubeadm_cluster() {
        return None;
    }
    plan.dir.join("manifests").read_dir().ok()?.next()?.ok()?;
    let problem = "is skipped: workers that join an existing cluster apply no manifests";
    let warning = Lint::SkippedFile.warning(problem, "apply them with kubectl, and move them away");
    Some(warning.in_file("manifests"))
}
