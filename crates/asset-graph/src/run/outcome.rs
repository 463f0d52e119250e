//! The outcome of a run: everything that a commit would write, and everything that went wrong.

use crate::{
    error::{Conflict, Error, Result, guard::Guard},
    graph::files::Files,
    run::{report::FileReport, request::Request},
    secrets::identity::Secrets,
    state::lock::Lock,
    store::cache::Cache,
};
use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::PathBuf,
};

/// Everything that a run worked out. Nothing of it is on disk until it is committed.
pub struct Outcome {
    /// A report for every file that is or was generated, sorted by path.
    pub files: Vec<FileReport>,
    /// The paths of the files that the user has added.
    pub added: Vec<String>,
    /// The paths of the entries beside the added files that are not used, such as files of other
    /// types.
    pub skipped: Vec<String>,
    /// The names of the identity's entries that were replaced, each with the reason.
    pub replaced: BTreeMap<String, String>,
    /// The names of the assets that were generated, and not taken from the cache or the secrets.
    pub generated: BTreeSet<String>,
    /// The names of the assets whose output or files have changed since the last run.
    pub changed: BTreeSet<String>,
    /// The reasons why the identity must not be used or changed. An outcome that has any cannot be
    /// committed.
    pub guards: Vec<Guard>,
    /// The error of each asset that failed, by its name. The descendants of such an asset were not
    /// generated.
    pub(crate) errors: BTreeMap<String, Error>,
    pub(crate) lock: Lock,
    pub(crate) secrets: Secrets,
    pub(crate) cache: Cache,
    pub(crate) request: Request,
    pub(crate) added_files: Files,
    /// The content of each file that [`Outcome::also_write`] has added, by path.
    pub(crate) unmerged_files: BTreeMap<String, Vec<u8>>,
    /// The real path of each of the user's input files, with whether it is secret.
    pub(crate) inputs: HashMap<PathBuf, bool>,
}

impl Outcome {
    /// Returns whether the identity has any entry.
    pub fn has_identity(&self) -> bool {
        !self.secrets.identity.is_empty()
    }

    /// Returns the name and value of each entry of the identity. All but the public ones must stay
    /// out of any report.
    pub fn identity(&self) -> impl Iterator<Item = (&str, &serde_json::Value)> {
        self.secrets
            .identity
            .iter()
            .map(|(name, entry)| (name.as_str(), entry))
    }

    /// Returns the files that the user has added. A file that sops has decrypted is secret.
    pub fn added_files(&self) -> &Files {
        &self.added_files
    }

    /// Records the real path of one of the user's input files. The commit makes git ignore it if it
    /// is secret, and stop ignoring it if it is not. A file that is recorded twice is secret if
    /// either call says so.
    pub fn note_input(&mut self, path: PathBuf, is_secret: bool) {
        *self.inputs.entry(path).or_default() |= is_secret;
    }

    /// Records in the lock the user's manifests that git ignores: `present` are in this checkout,
    /// and `missing` only in another. Returns the present ones that the lock did not list before.
    pub fn list_ignored_manifests(
        &mut self,
        present: BTreeSet<String>,
        missing: Vec<String>,
    ) -> Vec<String> {
        let new = present
            .difference(&self.lock.ignored_manifests)
            .cloned()
            .collect();
        self.lock.ignored_manifests = present.iter().cloned().chain(missing).collect();
        self.cache.ignored_manifests = present;
        new
    }

    /// Adds to [`Request::remembered`] a value that is known only after the run.
    pub fn remember(&mut self, name: &str, value: String) {
        self.lock.remembered.insert(name.into(), value);
    }

    /// Has the commit write a secret file that no asset generates, such as a summary of the run. It
    /// is not merged, and replaces whatever is at its path.
    pub fn also_write(&mut self, path: &str, content: Vec<u8>) {
        self.unmerged_files.insert(path.into(), content);
    }

    /// Returns every label that an asset has attached, even to a path at which it writes no file.
    pub fn labels(&self) -> BTreeSet<&str> {
        let records = self.cache.records.values();
        let labels = records.flat_map(|record| record.labels.values());
        labels.flatten().map(String::as_str).collect()
    }

    /// Returns the name and the error of each asset that failed.
    pub fn errors(&self) -> impl Iterator<Item = (&str, &Error)> {
        self.errors
            .iter()
            .map(|(name, error)| (name.as_str(), error))
    }

    /// Returns the files in which the user's edits conflict with what is generated.
    pub fn conflicts(&self) -> Vec<Conflict> {
        let mut conflicts = Vec::new();
        for file in self.files.iter().filter(|file| !file.conflicts.is_empty()) {
            conflicts.push(Conflict {
                path: file.path.clone(),
                values: file.conflicts.clone(),
            });
        }
        conflicts
    }

    /// Fails if the outcome cannot be committed: with its first guard, or else its first error, or
    /// else its conflicts.
    pub fn check(&self) -> Result<()> {
        if let Some(guard) = self.guards.first() {
            return Err(guard.clone().into());
        }
        if let Some(error) = self.errors.values().next() {
            return Err(error.clone());
        }
        let conflicts = self.conflicts();
        if !conflicts.is_empty() {
            return Err(Error::Conflicts(conflicts));
        }
        Ok(())
    }
}
