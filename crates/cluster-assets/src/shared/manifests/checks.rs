//! The checks on the manifests that the user has added.

use super::{
    added, extra, original::Original, skipped::holds_manifests, split::is_without_content,
};
use crate::shared::checks::{RunResult, check, check_content};
use asset_graph::Diagnostic;
use install_config::{Distribution, Lint};

check!(empty_manifests);

/// Reports each manifest file from the user that holds no Kubernetes object. A file of zero bytes,
/// as a failed download leaves it, is an error, except on OpenShift, where openshift-install goes on.
fn empty_manifests(RunResult { plan, outcome, .. }: &RunResult) -> Vec<Diagnostic> {
    let finding = |has_no_bytes: bool| {
        let fix = "download or write the file again, or delete it";
        if has_no_bytes && !plan.is_openshift() {
            Lint::EmptyManifest.error(
                "is empty (zero bytes), possibly because a download failed",
                fix,
            )
        } else {
            Lint::EmptyManifest.warning("contains no Kubernetes object", fix)
        }
    };
    let mut findings = Vec::new();
    for path in extra::empty_sources(plan) {
        let has_no_bytes = path.metadata().is_ok_and(|file| file.len() == 0);
        findings.push(finding(has_no_bytes).in_file(path.display()));
    }
    for (path, bytes) in outcome.added_files().iter() {
        if plan.is_manifest_path(path) && is_without_content(bytes) {
            findings.push(finding(bytes.is_empty()).in_file(path));
        }
    }
    findings
}

check!(unconfirmed_translations);

/// Warns of each MachineConfig that the user has translated from Butane by hand, and that could not
/// be compared with its source.
fn unconfirmed_translations(RunResult { plan, .. }: &RunResult) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for original in added::all_originals(plan) {
        if let Original::Butane(file) = original {
            warnings.extend(file.unconfirmed(&plan.config, &plan.environment.programs()));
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
            let problem =
                "is encrypted, but on AKS you apply manifests/ yourself, so nothing decrypts it";
            let fix = "move the file elsewhere, and apply it from its new path with \
                `sops decrypt FILE | kubectl apply -f -`";
            warnings.push(Lint::EncryptedManifest.warning(problem, fix).in_file(path));
        }
    }
    warnings
}

check_content!(unquoted_strings, if |plan| plan.is(Distribution::Aks));

/// Refuses a number or a boolean where Kubernetes needs a string, such as in a label. The copy in the
/// user-data gets quotes, but on AKS the user applies the file itself.
fn unquoted_strings(result: &RunResult) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for manifest in result.all_objects() {
        if let Some(pointer) = &manifest.unquoted {
            let error = Lint::InvalidObject.error("must be a string", "put it in quotes");
            errors.push(error.at(&manifest.file, manifest.line).at_value(pointer));
        }
    }
    errors
}

check!(unused_manifests, if |plan| plan.generates_for(Distribution::Kubernetes));

/// Reports that `manifests/` has files although the nodes join an existing cluster, in which case
/// nothing applies them. It is an error if they hold objects.
fn unused_manifests(RunResult { plan, .. }: &RunResult) -> Option<Diagnostic> {
    if plan.creates_kubeadm_cluster() {
        return None;
    }
    let folder = plan.dir.join("manifests");
    folder.read_dir().ok()?.next()?.ok()?;
    let problem = "is skipped: workers that join an existing cluster do not apply manifests";
    let fix = "apply the manifests with kubectl, and move them elsewhere";
    let finding = if holds_manifests(&folder) {
        Lint::SkippedFile.error(problem, fix)
    } else {
        Lint::SkippedFile.warning(problem, fix)
    };
    Some(finding.in_file("manifests"))
}
