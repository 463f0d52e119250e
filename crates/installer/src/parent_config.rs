//! The advice for a user who runs a command in a subdirectory of the install directory.
//!
//! The program never switches to a parent directory by itself, since it might then write to another
//! cluster's files.

use crate::{cli::Global, drop_in, suggested_commands::quoted};
use cluster_assets::has_config;
use diagnostic::Diagnostic;
use install_config::FILE_NAME;
use std::path::PathBuf;

/// Returns a sentence with the user's own command and `--dir`, if the current directory has no
/// config and a parent directory has one.
pub(crate) fn advice(global: &Global) -> Option<String> {
    if global.other_dir().is_some() || has_config(&global.dir).ok()? {
        return None;
    }
    let current = std::env::current_dir().ok()?;
    let mut parents = current.ancestors().skip(1);
    let levels = 1 + parents.position(|parent| parent.join(FILE_NAME).is_file())?;
    let dir = PathBuf::from_iter(std::iter::repeat_n("..", levels));
    let arguments = Vec::from_iter(std::env::args_os().skip(1).map(quoted));
    let is_dir_flag = |word: &String| word.starts_with("--dir") || word.starts_with("-C");
    if arguments.iter().any(is_dir_flag) {
        return None;
    }
    Some(format!(
        "to use {}, run `{} --dir {} {}`",
        dir.join(FILE_NAME).display(),
        drop_in::program_name(),
        dir.display(),
        arguments.join(" ")
    ))
}

/// Puts the [`advice`] in place of the fix of the error that the config is missing. A directory
/// that can be imported keeps that advice.
pub(crate) fn advise(global: &Global, errors: &mut [Diagnostic]) {
    if let [error] = errors
        && error.file.is_empty()
        && error.problem.contains(FILE_NAME)
        && !error.fix.contains("installer import")
        && let Some(advice) = advice(global)
    {
        error.fix = advice;
    }
}
