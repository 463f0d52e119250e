//! The result of a run: everything that would be written to disk, and everything that went wrong.

use crate::{
    error::{Conflict, Error, Result, guard::Guard},
    fingerprint::Fingerprint,
    graph::files::Files,
    run::{report::FileReport, request::Request},
    secrets::identity::Secrets,
    sides::ConflictingValue,
    state::lock::Lock,
    store::cache::{Cache, CheckRecord},
};
use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    hash::Hash,
    path::PathBuf,
};

/// The result of a run: the files and state to write, and any errors. Nothing is written until it
/// is passed to [`Store::commit`](crate::Store::commit).
pub struct Outcome {
    /// A report for every file that is or was generated, sorted by path.
    pub files: Vec<FileReport>,
    /// The paths of the files that the user has added to the folders that assets read through
    /// [`Added`](crate::Added).
    pub added: Vec<String>,
    /// The paths that were ignored in the folders to which the user may add files: subfolders,
    /// hidden files, and files that are neither YAML nor JSON.
    pub skipped: Vec<String>,
    /// The stored keys, certificates and IDs that this run replaces: each asset's name with the
    /// reason, such as "rotated".
    pub replaced: BTreeMap<String, String>,
    /// The names of the assets that were generated, and not taken from the cache or the secrets.
    pub generated: BTreeSet<String>,
    /// The names of the assets whose output or files have changed since the last run.
    pub changed: BTreeSet<String>,
    /// The failed safety checks on the stored keys and IDs. If there are any, the outcome cannot be
    /// written to disk.
    pub guards: Vec<Guard>,
    /// The error of each asset that failed, by its name, and of each added file that could not be
    /// decrypted, by its path. Assets that depend on a failed asset were not generated.
    pub(crate) errors: BTreeMap<String, Error>,
    pub(crate) lock: Lock,
    pub(crate) secrets: Secrets,
    pub(crate) cache: Cache,
    /// What [`Outcome::mark_checked`] recorded in the last run.
    pub(crate) last_checked: Option<CheckRecord>,
    pub(crate) request: Request,
    pub(crate) added_files: Files,
    /// The content of each file that [`Outcome::also_write`] has added, by path.
    pub(crate) unmerged_files: BTreeMap<String, Vec<u8>>,
    /// The resolved path of each of the user's input files, with whether the file is secret.
    pub(crate) inputs: HashMap<PathBuf, bool>,
}

impl Outcome {
    /// Returns whether the secrets file has any key, certificate or ID after this run.
    pub fn has_identity(&self) -> bool {
        !self.secrets.identity.is_empty()
    }

    /// Returns the name and value of each key, certificate or ID in the secrets file after this
    /// run. The values must not be shown, except those named in [`Request::public`].
    pub fn identity(&self) -> impl Iterator<Item = (&str, &serde_json::Value)> {
        self.secrets
            .identity
            .iter()
            .map(|(name, entry)| (name.as_str(), entry))
    }

    /// Returns the files that the user has added, with their content. A file that sops had
    /// encrypted is returned decrypted, and marked as secret.
    pub fn added_files(&self) -> &Files {
        &self.added_files
    }

    /// Records the resolved path of one of the user's input files. When the outcome is written, git
    /// is made to ignore the file if it is secret, and to stop ignoring it otherwise. A file that
    /// is recorded twice is secret if either call says so.
    pub fn note_input(&mut self, path: PathBuf, is_secret: bool) {
        *self.inputs.entry(path).or_default() |= is_secret;
    }

    /// Sets the list of the user's git-ignored manifests in the new `state/lock.json`: `present`
    /// are in this checkout, and `missing` only in another. Returns those of `present` that were
    /// not listed before.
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

    /// Saves a named value in the new `state/lock.json`, like [`Request::remembered`], for a value
    /// that is known only after the run.
    pub fn remember(&mut self, name: &str, value: String) {
        self.lock.remembered.insert(name.into(), value);
    }

    /// Adds a file that no asset generates, such as a summary of the run, to be written with the
    /// outcome. Only its owner can read it, and it overwrites any file at `path` without a merge.
    pub fn also_write(&mut self, path: &str, content: Vec<u8>) {
        self.unmerged_files.insert(path.into(), content);
    }

    /// Records in the cache that the caller has checked this run's files and found no fault.
    /// `context` is whatever those checks read beside the assets' outputs, and `summary` is what
    /// [`Outcome::last_check`] returns.
    pub fn mark_checked(&mut self, context: &impl Hash, summary: serde_json::Value) {
        let content = self.content_hash(context);
        self.cache.checked = Some(CheckRecord { content, summary });
    }

    /// Returns the summary that the last run gave to [`Outcome::mark_checked`], if that run had the
    /// same build, `context` and output of every asset. Edits and added files count as output.
    pub fn last_check(&self, context: &impl Hash) -> Option<&serde_json::Value> {
        let record = self.last_checked.as_ref()?;
        (record.content == self.content_hash(context)).then_some(&record.summary)
    }

    fn content_hash(&self, context: &impl Hash) -> Fingerprint {
        let records = self.cache.records.iter();
        let outputs = Vec::from_iter(records.map(|(name, record)| (name, &record.output)));
        Fingerprint::of(&(&self.cache.build, outputs, context))
    }

    /// Returns every label that an asset has attached with [`Files::with_label`], even to a path at
    /// which it writes no file.
    pub fn labels(&self) -> BTreeSet<&str> {
        let records = self.cache.records.values();
        let labels = records.flat_map(|record| record.labels.values());
        labels.flatten().map(String::as_str).collect()
    }

    /// Returns the paths of the files that the asset `name` generates.
    pub fn files_of(&self, name: &str) -> impl Iterator<Item = &str> {
        let record = self.cache.records.get(name);
        let files = record.and_then(|record| record.files.as_ref());
        files.into_iter().flatten().map(|(path, _)| path.as_str())
    }

    /// Returns the name and the error of each asset that failed.
    pub fn errors(&self) -> impl Iterator<Item = (&str, &Error)> {
        self.errors
            .iter()
            .map(|(name, error)| (name.as_str(), error))
    }

    /// Returns the files in which the user's edits conflict with what is generated. The values are
    /// left out, since only the caller knows which are secret.
    pub fn conflicts(&self) -> Vec<Conflict> {
        let mut conflicts = Vec::new();
        for file in self.files.iter().filter(|file| !file.conflicts.is_empty()) {
            let places = file.conflicts.iter().map(|conflict| &*conflict.place);
            conflicts.push(Conflict {
                path: file.path.clone(),
                values: places.map(ConflictingValue::described).collect(),
            });
        }
        conflicts
    }

    /// Fails if the outcome must not be written to disk. The error is the first failed safety
    /// check, or else the first asset error, or else the merge conflicts.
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
