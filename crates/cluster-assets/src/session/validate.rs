//! The `validate` command: finds the errors that would stop a run, even in a git clone that lacks
//! the secrets.

use super::{expiry::Expiry, git::secret_files::Scope, open::Session, options::Choices};
use crate::{
    foundation::pki_folder::is_missing_secret,
    shared::{
        manifests::{oc_mirror::is_in_place, shipped::split_all, split::Manifest},
        platforms::assets::CREDENTIALS,
    },
};
use asset_graph::{Error, Guard, Outcome, Result};
use std::collections::BTreeMap;

/// What [`Session::validate`] has found.
#[derive(Default)]
pub struct Validation {
    /// The errors that would stop a run. The directory is valid if there are none.
    pub errors: Vec<Error>,
    /// The errors that only mean that something could not be checked, because secrets or cloud
    /// credentials are unavailable, as in a git clone. They do not make the directory invalid.
    pub unchecked: Vec<Error>,
}

impl Validation {
    fn add(&mut self, error: Error, is_missing_secret: bool) {
        if is_missing_secret {
            self.unchecked.push(error);
        } else {
            self.errors.push(error);
        }
    }
}

impl Session<'_> {
    /// Generates and checks the files without writing them, and collects the errors that would stop
    /// [`Session::create`].
    pub fn validate(&self) -> Result<Validation> {
        let outcome = self.generate(&Choices::default())?;
        let mut found = self.generation_errors(&outcome);
        if let Some(Err(error)) = self.plan.checked_pki() {
            found.add(
                self.reporter.locate(error.clone()),
                self.is_missing_secret(error),
            );
        }
        // The asset that parses the manifests does not run after one of its parents has failed.
        if outcome.errors().next().is_some() {
            found.errors.extend(self.manifests(&outcome).err());
        }
        found
            .errors
            .extend(Expiry::refuse_after_run(&outcome, self.plan.now).err());
        if !outcome.conflicts().is_empty() {
            found.errors.push(self.conflict_error(&outcome));
        }
        let checked = self.check(&outcome, &self.secret_files(&outcome)?, Scope::All);
        found.errors.extend(checked.err());
        Ok(found)
    }

    /// Returns the errors of the assets in `outcome`, and the reasons why the cluster secrets could
    /// not be used.
    pub(super) fn generation_errors(&self, outcome: &Outcome) -> Validation {
        let mut found = Validation::default();
        for guard in &outcome.guards {
            found.add(guard.clone().into(), is_only_unavailable(guard));
        }
        for (asset, error) in outcome.errors() {
            let is_missing = asset == CREDENTIALS || self.is_missing_secret(error);
            found.add(self.reporter.locate(error.clone()), is_missing);
        }
        found
    }

    fn is_missing_secret(&self, error: &Error) -> bool {
        self.plan.lacks_secrets && is_missing_secret(error)
    }

    /// Parses the generated and user-added manifests in `outcome`. Those that could not be
    /// generated are skipped.
    pub(super) fn manifests(&self, outcome: &Outcome) -> Result<Vec<Manifest>> {
        let mut files = BTreeMap::from_iter(outcome.added_files().iter());
        for file in &outcome.files {
            files.extend(file.result().map(|bytes| (file.path.as_str(), bytes)));
        }
        files.retain(|path, _| self.plan.is_manifest_path(path));
        split_all(
            files,
            &outcome.added_files().paths().collect(),
            is_in_place(&self.plan.config),
        )
    }
}

/// Whether `guard`, the reason why a run refused to go on, is only that this checkout cannot read
/// the secrets file. A damaged encrypted file does not count, since no checkout could read it.
fn is_only_unavailable(guard: &Guard) -> bool {
    let is_damaged = matches!(
        guard,
        Guard::Undecryptable {
            cause: programs::Error::Damaged(_),
            ..
        }
    );
    guard.identity_is_unreadable() && !is_damaged
}
