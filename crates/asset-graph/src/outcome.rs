use crate::{
    Conflict, Error, Files, Guard, Request, Result, cache::Cache, files::Bytes, hash::Fingerprint,
    secrets::Secrets, state::Lock,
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

/// What the user has done to a generated file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edit {
    /// Nothing.
    None,
    /// Changed it, or made it before it was first generated.
    Edited,
    /// Deleted it from a folder in which deletions stand.
    Deleted,
}

/// What a commit does to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// Leaves it as it is.
    None,
    /// Writes it where there is none.
    Create,
    /// Replaces it.
    Update,
    /// Merges the generator's changes into the user's text.
    Merge,
    /// Deletes it.
    Remove,
    /// Nothing, as no commit is possible.
    Conflict,
    /// Its asset could not be generated.
    Unknown,
}

/// One file that is or was generated, and what becomes of it.
pub struct FileReport {
    /// Below the directory.
    pub path: String,
    /// What the user has done to it.
    pub edit: Edit,
    /// The values in dispute, or a sentence about the whole file.
    pub conflicts: Vec<String>,
    /// The chain of changed assets that leads to this file, first cause first.
    pub why: Vec<String>,
    pub(crate) labels: BTreeSet<String>,
    pub(crate) loses_layout: bool,
    pub(crate) secret: bool,
    pub(crate) was_secret: bool,
    pub(crate) unknown: bool,
    pub(crate) backup: bool,
    pub(crate) was_blank: bool,
    pub(crate) is_newly_deleted: bool,
    /// Of `new_base`.
    pub(crate) checksum: Option<Fingerprint>,
    /// As found in `state/`, where it may have been changed.
    pub(crate) stored_base: Option<Bytes>,
    /// Absent too if the stored one was changed, and what it held cannot be told.
    pub(crate) base: Option<Bytes>,
    pub(crate) disk: Option<Bytes>,
    pub(crate) new_base: Option<Bytes>,
    pub(crate) result: Option<Bytes>,
}

impl FileReport {
    pub(crate) fn unchanged(
        path: &str,
        base: Option<Bytes>,
        disk: Option<Bytes>,
        edit: Edit,
        secret: bool,
    ) -> Self {
        Self {
            path: path.into(),
            edit,
            conflicts: Vec::new(),
            why: Vec::new(),
            labels: BTreeSet::new(),
            loses_layout: false,
            secret,
            was_secret: secret,
            unknown: false,
            backup: false,
            was_blank: false,
            is_newly_deleted: false,
            checksum: None,
            stored_base: base.clone(),
            new_base: base.clone(),
            result: disk.clone(),
            base,
            disk,
        }
    }

    /// What a commit does to the file.
    pub fn action(&self) -> Action {
        if self.unknown {
            Action::Unknown
        } else if !self.conflicts.is_empty() {
            Action::Conflict
        } else if self.disk == self.result {
            Action::None
        } else if self.disk.is_none() {
            Action::Create
        } else if self.result.is_none() {
            Action::Remove
        } else if self.edit == Edit::Edited {
            Action::Merge
        } else {
            Action::Update
        }
    }

    /// Whether the file was generated and merged without a conflict, so that its result is final.
    pub fn is_settled(&self) -> bool {
        !matches!(self.action(), Action::Unknown | Action::Conflict)
    }

    /// Whether its asset gave the file this label.
    pub fn has_label(&self, label: &str) -> bool {
        self.labels.contains(label)
    }

    /// Whether a merge keeps the user's values, but not their layout and comments. The file is then
    /// backed up.
    pub fn loses_layout(&self) -> bool {
        self.loses_layout
    }

    /// Whether the file holds a secret, before or after this run.
    pub fn is_secret(&self) -> bool {
        self.secret || self.was_secret
    }

    /// Whether the run would write a secret into a file that has held none.
    pub fn gains_a_secret(&self) -> bool {
        let is_written = self.result != self.disk || self.unknown;
        self.secret && !self.was_secret && self.result.is_some() && is_written
    }

    /// Whether the file was found empty, as a power cut leaves it, and is written again.
    pub fn was_blank(&self) -> bool {
        self.was_blank && self.action() == Action::Update
    }

    /// Whether this is the first run to find the file deleted.
    pub fn is_newly_deleted(&self) -> bool {
        self.is_newly_deleted && self.edit == Edit::Deleted
    }

    /// Withdraws what was worked out from a stand-in.
    pub(crate) fn forget_result(&mut self) {
        self.unknown = true;
        self.conflicts.clear();
        self.loses_layout = false;
        self.result = self.disk.clone();
        self.new_base = self.base.clone();
    }

    /// As last generated.
    pub fn base(&self) -> Option<&[u8]> {
        self.base.as_deref()
    }

    /// As generated now, without the user's edits.
    pub fn generated(&self) -> Option<&[u8]> {
        self.new_base.as_deref()
    }

    /// As it is now.
    pub fn on_disk(&self) -> Option<&[u8]> {
        self.disk.as_deref()
    }

    /// Its size as a commit leaves it. Unlike the content, this costs nothing to ask of every file.
    pub fn size(&self) -> Option<usize> {
        self.result.as_ref().map(|bytes| bytes.len())
    }

    /// As a commit leaves it.
    pub fn result(&self) -> Option<&[u8]> {
        self.result.as_deref()
    }
}
