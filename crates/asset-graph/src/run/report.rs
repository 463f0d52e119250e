//! What a run has found out about one generated file, and what a commit will do to it.

use crate::{bytes::Bytes, fingerprint::Fingerprint};
use std::collections::BTreeSet;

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
