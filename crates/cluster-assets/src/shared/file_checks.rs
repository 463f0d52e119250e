//! The checks that concern any file in the install directory, whatever its content.

use super::checks::{RunResult, check, check_each_file};
use crate::foundation::plan::Plan;
use asset_graph::{Diagnostic, Edit, FileReport};
use install_config::Lint;

check!(pki_folder_warnings);

/// Passes on the warnings about `pki.folder`, if this run has read it.
fn pki_folder_warnings(result: &RunResult) -> Vec<Diagnostic> {
    let folder = result.plan.pki_if_read();
    folder.map_or(Vec::new(), |folder| folder.warnings.clone())
}

check!(skipped_files);

/// Warns of each entry in a manifest folder that is not shipped.
fn skipped_files(result: &RunResult) -> Vec<Diagnostic> {
    let warning = Lint::SkippedFile.warning(
        "is skipped: only .yaml, .yml and .json files that are not hidden are shipped, and no sub-folders",
        "rename it, or move it away",
    );
    let paths = result.outcome.skipped.iter();
    paths.map(|path| warning.clone().in_file(path)).collect()
}

check_each_file!(layout_lost);

/// Warns if a merge has to rewrite a file, and so drops the user's comments.
fn layout_lost(_: &Plan, file: &FileReport) -> Option<Diagnostic> {
    if !file.loses_layout() {
        return None;
    }
    Some(Lint::LayoutLost.warning(
        "the merge keeps your values but not all of your layout and comments",
        "copy them from state/backup/ after the run",
    ))
}

check_each_file!(empty_file);

/// Warns that a file which was found empty is generated again.
fn empty_file(_: &Plan, file: &FileReport) -> Option<Diagnostic> {
    file.was_blank().then(|| {
        Lint::EmptyFile.warning(
            "is empty, as a power cut can leave it, so it is generated again",
            "to leave a manifest out, delete its file",
        )
    })
}

check_each_file!(secret_deleted);

/// Warns when a secret file is first found deleted, since `git clean` removes ignored files.
fn secret_deleted(plan: &Plan, file: &FileReport) -> Option<Diagnostic> {
    if !file.is_newly_deleted() || !file.is_secret() || !plan.is_in_git() {
        return None;
    }
    let fix = format!("if `git clean` took it, run: installer reset {}", file.path);
    Some(Lint::SecretDeleted.warning("is gone, so the cluster will not get it", fix))
}

check_each_file!(edit_not_in_git);

/// Warns that git does not back up an edit to a secret file.
fn edit_not_in_git(_: &Plan, file: &FileReport) -> Option<Diagnostic> {
    if file.edit != Edit::Edited || !file.is_secret() || file.result().is_none() {
        return None;
    }
    let problem = "is edited, but it holds a secret, so git must not carry the edit";
    Some(Lint::EditNotInGit.warning(
        problem,
        "make the change in the config, or back the file up",
    ))
}
