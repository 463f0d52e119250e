//! Reports what a rerun would do, without writing: the data behind `status`, `diff` and `graph`.

use super::{
    expiry::{Expiry, files_with_certificates},
    git::secret_files::Scope,
    open::Session,
    options::Choices,
    secrets::{self, censor::Censor, traces, user_files::UserFiles},
    validate::Validation,
};
use crate::foundation::{
    history::History,
    plan::{Invocation, Plan},
    targets::Target,
};
use asset_graph::{Action, Conflict, Error, FileReport, Graph, Outcome, Result};
use install_config::Config;
use serde_json::Value;
use std::path::Path;

/// What a rerun would do to the directory.
pub struct Preview {
    /// What a rerun would do to each file. A file that could not be generated has
    /// [`Action::Unknown`].
    pub outcome: Outcome,
    /// The errors that would stop a rerun, apart from merge conflicts, which `outcome` lists.
    pub errors: Vec<Error>,
    /// Further errors that would stop a rerun, but only because secrets or cloud credentials are
    /// unavailable, as in a git clone. The files that need those were not compared.
    pub unchecked: Vec<Error>,
    /// Whether an earlier run was interrupted while writing, so that a rerun would finish its
    /// writes first.
    pub was_interrupted: bool,
    /// The filter that hides the cluster's secrets when differences between files are printed.
    pub censor: Censor,
    /// The generated certificate or bootstrap token that expires first, in the files now on the
    /// disk.
    pub expiry: Option<Expiry>,
}

impl Session<'_> {
    /// Works out what [`Session::create`] would do, without writing. Errors from generating or
    /// checking files are collected in the result, so that the other files are still reported.
    pub fn preview(&self, choices: &Choices) -> Result<Preview> {
        let outcome = self.generate(choices)?;
        let refusal = self.check(&outcome, &self.secret_files(&outcome)?, Scope::All);
        let Validation {
            mut errors,
            unchecked,
        } = self.generation_errors(&outcome);
        let expiry = Expiry::first(files_with_certificates(&outcome), FileReport::on_disk);
        let is_up_to_date = outcome
            .files
            .iter()
            .all(|file| file.action() == Action::None);
        if is_up_to_date {
            errors.extend(Expiry::refuse_if_past(expiry.as_ref(), self.plan.now).err());
        } else {
            errors.extend(Expiry::refuse_after_run(&outcome, self.plan.now).err());
        }
        errors.extend(refusal.err());
        Ok(Preview {
            censor: self.censor(&outcome),
            outcome,
            errors,
            unchecked,
            expiry,
            was_interrupted: self.store.was_interrupted(),
        })
    }

    /// Makes the session generate `target` in a directory where nothing has been generated, so that
    /// a preview lists the files of a first run.
    pub fn assume_target(&mut self, target: Target) {
        self.plan = self.plan.for_targets(target.into());
    }

    /// Returns a censor that knows the secrets from both before and after the run of `outcome`.
    fn censor(&self, outcome: &Outcome) -> Censor {
        let decrypted = self.references.iter().flat_map(|file| &file.decrypted);
        let mut values = self.known_secrets.values();
        values.push(self.config_secrets.as_slice().into());
        values.push(decrypted.flat_map(|text| traces::of(text)).collect());
        Censor::of_run(values, self.user_files(), outcome)
    }

    fn user_files(&self) -> UserFiles {
        UserFiles::of(&self.plan.config, self.has_confidential_user_data)
    }

    /// Whether the config takes the file at `path` on a machine from an environment variable or an
    /// encrypted file.
    pub fn is_confidential_on_node(&self, path: &str) -> bool {
        self.user_files().is_confidential(path)
    }

    /// Returns the error for the conflicts in `outcome`, with their values and without secrets.
    pub(super) fn conflict_error(&self, outcome: &Outcome) -> Error {
        let censor = self.censor(outcome);
        let mut conflicts = Vec::new();
        for file in outcome
            .files
            .iter()
            .filter(|file| !file.conflicts.is_empty())
        {
            conflicts.push(Conflict {
                path: file.path.clone(),
                values: censor.conflicts(file),
            });
        }
        Error::Conflicts(conflicts)
    }

    /// Returns the config as `show config` prints it: merged with the configs that it `extends`,
    /// with defaults filled in and secrets hidden.
    pub fn shown_config(&self) -> Value {
        let censor = self.known_secrets.censor();
        secrets::config::for_display(&self.plan.config, &self.config_secrets, censor)
    }
}

/// Returns the dependency graph of the assets that would build `target` from `config`, as if
/// nothing had run in `dir` before.
pub fn graph_of_new_directory(config: Config, dir: &Path, target: Target) -> Result<Graph> {
    let invocation = Invocation {
        dir: dir.into(),
        targets: target.into(),
        ..Invocation::default()
    };
    Plan::new(config, &History::default(), invocation).graph()
}
