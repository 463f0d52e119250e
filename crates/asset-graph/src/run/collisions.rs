//! Keeps a run from overwriting its input files or the secrets file, and from reading the secrets
//! file as a manifest that the user has added.

use crate::{
    disk,
    error::{Error, Result},
    paths::is_listed,
    run::{
        context::Run,
        report::{Action, FileReport},
    },
    secrets::file::misplaced,
};
use diagnostic::Diagnostic;
use std::{collections::BTreeSet, path::PathBuf};

impl Run<'_> {
    /// Fails if the secrets file is in a folder from which the user's added files are read, where
    /// it would be taken for one of them and copied into the output.
    pub(super) fn check_secrets_are_not_added(&self) -> Result<()> {
        let path = &self.store.secrets.path;
        for folder in self.graph.listed_folders() {
            let folder = self.store.dir.join(folder);
            let folder =
                disk::real_path(&folder).map_err(|error| Error::unreadable(&folder, error))?;
            if path.parent() == Some(&folder) && is_listed(&path.to_string_lossy()) {
                return Err(misplaced(
                    path,
                    "is in a directory whose files are embedded in the user-data",
                ));
            }
        }
        Ok(())
    }

    /// Fails if writing `files` would change one of the user's input files, or the secrets file.
    pub(super) fn check_inputs_are_no_outputs(&self, files: &[FileReport]) -> Result<()> {
        let secrets = &self.store.secrets.path;
        let inputs: BTreeSet<&PathBuf> = self.request.inputs.iter().chain([secrets]).collect();
        let names: BTreeSet<_> = inputs.iter().map(|path| path.file_name()).collect();
        for file in files.iter().filter(|file| file.action() != Action::None) {
            let target = disk::target(&self.store.dir.join(&file.path))?;
            // Compare the names first, since resolving a path takes several system calls.
            if !names.contains(&target.file_name()) {
                continue;
            }
            match disk::real_path(&target) {
                Ok(path) if path == *secrets => {
                    return Err(misplaced(&path, "is a generated file"));
                }
                Ok(path) if inputs.contains(&path) => {
                    let problem = "is an input file, but a generated file with the same path would overwrite it";
                    let fix = "move your file elsewhere, and update the path that refers to it";
                    return Err(Diagnostic::error(problem, fix).in_file(&file.path).into());
                }
                Ok(_) => {}
                Err(error) => return Err(Error::unreadable(&target, error)),
            }
        }
        Ok(())
    }
}
