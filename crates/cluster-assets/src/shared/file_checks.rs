//! The checks that concern any file in the install directory, whatever its content.

use super::{
    checks::{RunResult, check, check_each_file},
    manifests::{extra, kustomize, skipped},
};
use crate::foundation::plan::Plan;
use asset_graph::{Diagnostic, Edit, FileReport};
use install_config::Lint;
use std::path::Path;

check!(pki_folder_warnings);

/// Returns the warnings from reading the CAs and keys in the config's `pki.folder`. There are none
/// if this run has not read that folder.
fn pki_folder_warnings(result: &RunResult) -> Vec<Diagnostic> {
    let folder = result.plan.pki_if_read();
    folder.map_or(Vec::new(), |folder| folder.warnings.clone())
}

check!(skipped_files);

/// Reports each entry in a manifest folder, or in a folder of `extraManifests`, that the cluster
/// will not get: a hidden file, a subfolder, or a file that is not YAML or JSON. One that holds
/// manifests is an error, except on OpenShift, where openshift-install passes over it too.
fn skipped_files(RunResult { plan, outcome, .. }: &RunResult) -> Vec<Diagnostic> {
    let finding = |on_disk: &Path, is_for_manifests: bool| {
        let holds_manifests = is_for_manifests && skipped::holds_manifests(on_disk);
        if holds_manifests && kustomize::find_in(on_disk).is_some() {
            let problem = "is ignored: a kustomization is built only if its directory is listed \
                in extraManifests";
            let fix = "move the kustomization out of this directory, and list it in extraManifests";
            if plan.is_openshift() {
                return Lint::SkippedFile.warning(problem, fix);
            }
            return Lint::SkippedFile.error(problem, fix);
        }
        let reason = skipped::reason(on_disk, is_for_manifests);
        if plan.is_openshift() || !holds_manifests {
            let problem = format!("is ignored: {reason}");
            return Lint::SkippedFile.warning(problem, "rename it, or move it elsewhere");
        }
        let fix = if on_disk.is_dir() {
            "move its files to the parent directory, or move it out of manifests/ and list it in \
             extraManifests"
        } else {
            "rename it, or move it elsewhere"
        };
        Lint::SkippedFile.error(format!("contains manifests, but is ignored: {reason}"), fix)
    };
    let mut findings = Vec::new();
    for path in &outcome.skipped {
        findings.push(finding(&plan.dir.join(path), plan.is_manifest_path(path)).in_file(path));
    }
    for path in extra::skipped_sources(plan) {
        findings.push(finding(&path, true).in_file(path.display()));
    }
    findings
}

check_each_file!(layout_lost);

/// Warns if merging the user's edits into a regenerated file loses their layout or comments.
fn layout_lost(_: &Plan, file: &FileReport) -> Option<Diagnostic> {
    if !file.loses_layout() {
        return None;
    }
    Some(Lint::LayoutLost.warning(
        "the merge keeps your values, but loses some of your formatting and comments",
        "after the run, copy your formatting and comments from state/backup/",
    ))
}

check_each_file!(empty_file);

/// Warns if a generated file was found empty on disk, as after a power cut, and is written again.
fn empty_file(_: &Plan, file: &FileReport) -> Option<Diagnostic> {
    file.was_blank().then(|| {
        Lint::EmptyFile.warning(
            "is empty, which can happen after a power failure, so it is generated again",
            "to leave a manifest out, delete its file",
        )
    })
}

check_each_file!(secret_deleted);

/// Warns on the first run that finds a secret file deleted from a git work tree. Git ignores such
/// files, so `git clean` may have removed it by accident.
fn secret_deleted(plan: &Plan, file: &FileReport) -> Option<Diagnostic> {
    if !file.is_newly_deleted() || !file.is_secret() || !plan.is_in_git() {
        return None;
    }
    let fix = format!(
        "if `git clean` deleted the file, run `{}`",
        asset_graph::reset_command(&file.path)
    );
    Some(Lint::SecretDeleted.warning("was deleted, so the cluster will not get it", fix))
}

check_each_file!(edit_not_in_git);

/// Warns if the user has edited a file that holds a secret. Git ignores such files, so it has no
/// copy of the edit.
fn edit_not_in_git(_: &Plan, file: &FileReport) -> Option<Diagnostic> {
    if file.edit != Edit::Edited || !file.is_secret() || file.result().is_none() {
        return None;
    }
    let problem = "is edited, but it contains a secret, so the edit must not be committed to git";
    Some(Lint::EditNotInGit.warning(
        problem,
        "make the change in the config, or back up the file",
    ))
}
