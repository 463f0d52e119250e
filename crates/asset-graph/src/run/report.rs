//! The report on one generated file: what a run has found, and what a commit will do.

use crate::{bytes::Bytes, fingerprint::Fingerprint};
use std::collections::BTreeSet;

/// What the user has done to a generated file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edit {
    /// The file is as it was generated, or is missing and will be written again.
    None,
    /// The user has changed the file, or created it before it was first generated.
    Edited,
    /// The user has deleted the file, from a folder in which it stays deleted.
    Deleted,
}

/// What a commit does to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// The file stays as it is.
    None,
    /// The file does not exist, and is written.
    Create,
    /// The file is replaced by its newly generated version.
    Update,
    /// The generator's changes are merged into the user's version.
    Merge,
    /// The file is deleted.
    Remove,
    /// The user's edits conflict with the generator's changes, so no commit is possible.
    Conflict,
    /// The file's new content is not known, because its asset did not run or used a placeholder.
    Unknown,
}

/// One file that is or was generated, and what becomes of it.
pub struct FileReport {
    /// The file's path, relative to the directory.
    pub path: String,
    /// What the user has done to the file.
    pub edit: Edit,
    /// The places of the conflicting values, or a sentence about the whole file.
    pub conflicts: Vec<String>,
    /// The chain of changed assets that leads to this file, first cause first.
    pub why: Vec<String>,
    pub(crate) labels: BTreeSet<String>,
    /// Whether the merge has lost the user's layout or comments.
    pub(crate) loses_layout: bool,
    /// Whether the file holds a secret after this run.
    pub(crate) secret: bool,
    /// Whether the file held a secret after the last run.
    pub(crate) was_secret: bool,
    /// Whether the file's new content is not known.
    pub(crate) unknown: bool,
    /// Whether a commit backs up the file on disk, because something of the user's would be lost.
    pub(crate) backup: bool,
    /// Whether the file on disk is empty or all zero bytes.
    pub(crate) was_blank: bool,
    /// Whether the file was found edited, and the request does not reset it.
    pub(crate) was_edited: bool,
    /// Whether no deletion of the file is recorded yet. It matters only if `edit` is `Deleted`.
    pub(crate) is_newly_deleted: bool,
    /// The checksum to record for `new_base`.
    pub(crate) checksum: Option<Fingerprint>,
    /// The base as it was found in `state/base/`, where it may have been changed.
    pub(crate) stored_base: Option<Bytes>,
    /// The file as it was last generated. It is `None` if there is no base, or if the stored one
    /// was changed and its original content cannot be told.
    pub(crate) base: Option<Bytes>,
    /// The file as it is on disk.
    pub(crate) disk: Option<Bytes>,
    /// The base that a commit leaves.
    pub(crate) new_base: Option<Bytes>,
    /// The file that a commit leaves.
    pub(crate) result: Option<Bytes>,
}

impl FileReport {
    /// Returns a report in which the file and its base stay as they are.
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
            was_edited: false,
            is_newly_deleted: false,
            checksum: None,
            stored_base: base.clone(),
            new_base: base.clone(),
            result: disk.clone(),
            base,
            disk,
        }
    }

    /// Returns whether the file was found edited, but a commit leaves it as generated or removes it.
    /// That happens if the generator has made the same change, or wins the conflict.
    pub fn edit_has_ended(&self) -> bool {
        self.was_edited && self.is_settled() && self.result == self.new_base
    }

    /// Returns the labels that the file's asset has attached to it.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.labels.iter().map(String::as_str)
    }

    /// Returns what a commit does to the file.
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

    /// Returns whether the file was generated and merged without a conflict, so that its result is
    /// final.
    pub fn is_settled(&self) -> bool {
        !matches!(self.action(), Action::Unknown | Action::Conflict)
    }

    /// Returns whether the file's asset has attached `label` to it.
    pub fn has_label(&self, label: &str) -> bool {
        self.labels.contains(label)
    }

    /// Returns whether a merge keeps the user's values, but not their layout or comments. The file
    /// is then backed up.
    pub fn loses_layout(&self) -> bool {
        self.loses_layout
    }

    /// Returns whether the file holds a secret, before or after this run.
    pub fn is_secret(&self) -> bool {
        self.secret || self.was_secret
    }

    /// Returns whether the run would write a secret into a file that has held none.
    pub fn gains_a_secret(&self) -> bool {
        let is_written = self.result != self.disk || self.unknown;
        self.secret && !self.was_secret && self.result.is_some() && is_written
    }

    /// Returns whether the file was found empty, as a power cut leaves it, and is written again.
    pub fn was_blank(&self) -> bool {
        self.was_blank && self.action() == Action::Update
    }

    /// Returns whether this is the first run to find the file deleted.
    pub fn is_newly_deleted(&self) -> bool {
        self.is_newly_deleted && self.edit == Edit::Deleted
    }

    /// Marks the file's new content as unknown, because it was made from a placeholder.
    pub(crate) fn forget_result(&mut self) {
        self.unknown = true;
        self.conflicts.clear();
        self.loses_layout = false;
        self.result = self.disk.clone();
        self.new_base = self.base.clone();
    }

    /// Returns the file as it was last generated, or `None` if that is not known.
    pub fn base(&self) -> Option<&[u8]> {
        self.base.as_deref()
    }

    /// Returns the file as this run has generated it, without the user's edits, or `None` if it is
    /// not generated. For a deleted file, or one whose new content is unknown, it is the old base
    /// if that is kept.
    pub fn generated(&self) -> Option<&[u8]> {
        self.new_base.as_deref()
    }

    /// Returns the file as it is on disk, or `None` if it does not exist.
    pub fn on_disk(&self) -> Option<&[u8]> {
        self.disk.as_deref()
    }

    /// Returns the length in bytes of the file as a commit leaves it, or `None` if no file is left.
    pub fn size(&self) -> Option<usize> {
        self.result.as_ref().map(|bytes| bytes.len())
    }

    /// Returns the file as a commit leaves it, or `None` if no file is left.
    pub fn result(&self) -> Option<&[u8]> {
        self.result.as_deref()
    }
}
