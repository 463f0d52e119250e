use crate::{
    error::{Conflict, Error, Result, guard::Guard},
    graph::files::Files,
    run::{report::FileReport, request::Request},
    secrets::identity::Secrets,
    state::lock::Lock,
    store::cache::Cache,
};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

/// Everything that a run worked out. Nothing of it is on disk until it is committed.
pub struct Outcome {
    /// Every file that is or was generated, by path.
    pub files: Vec<FileReport>,
    /// The files that the user added.
    pub added: Vec<String>,
    /// The entries beside them that are not used.
    pub skipped: Vec<String>,
    /// The parts of the identity that were replaced, each with the reason.
    pub replaced: BTreeMap<String, String>,
    /// The assets that had to be generated.
    pub generated: BTreeSet<String>,
    /// The assets whose output is not what the last run recorded.
    pub changed: BTreeSet<String>,
    /// Why the identity may not be touched. Only a store that is read gets this far with any.
    pub guards: Vec<Guard>,
    /// By the name of the asset that failed. Its descendants were not generated.
    pub(crate) errors: BTreeMap<String, Error>,
    pub(crate) lock: Lock,
    pub(crate) secrets: Secrets,
    pub(crate) cache: Cache,
    pub(crate) request: Request,
    pub(crate) added_files: Files,
    /// The real path of each of the user's own files that the run has read, and whether it is secret.
    pub(crate) inputs: BTreeMap<PathBuf, bool>,
}

impl Outcome {
    /// Whether the secrets hold anything.
    pub fn has_identity(&self) -> bool {
        !self.secrets.identity.is_empty()
    }

    /// Each entry of the identity, by name. All but the public ones must stay out of any report.
    pub fn identity(&self) -> impl Iterator<Item = (&str, &serde_json::Value)> {
        self.secrets
            .identity
            .iter()
            .map(|(name, entry)| (name.as_str(), entry))
    }

    /// The content of what the user added. A file that sops has decrypted is secret.
    pub fn added_files(&self) -> &Files {
        &self.added_files
    }

    /// Has the commit tell git to ignore one of the user's own files, by its real path, or to stop
    /// ignoring one that is no longer secret. A file that is named twice is secret if either says so.
    pub fn note_input(&mut self, path: PathBuf, is_secret: bool) {
        *self.inputs.entry(path).or_default() |= is_secret;
    }

    /// Has the lock list the user's manifests that git ignores: those that this checkout has, and
    /// those that only another has. Returns the ones that it did not list before.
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

    /// Adds to [`Request::remembered`] a value that only the run itself could tell.
    pub fn remember(&mut self, name: &str, value: String) {
        self.lock.remembered.insert(name.into(), value);
    }

    /// Whether any asset has given this label, even to a path at which it writes nothing.
    pub fn has_label(&self, label: &str) -> bool {
        self.cache
            .records
            .values()
            .flat_map(|record| record.labels.values())
            .any(|labels| labels.contains(label))
    }

    /// The name and the error of each asset that failed.
    pub fn errors(&self) -> impl Iterator<Item = (&str, &Error)> {
        self.errors
            .iter()
            .map(|(name, error)| (name.as_str(), error))
    }

    /// The files on which the user and the generator disagree.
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

    /// Whether this can be committed.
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
