//! The report on one generated file: what a run has found on disk, and what it will write.

use crate::{bytes::Bytes, fingerprint::Fingerprint, sides::ConflictingValue};
use std::collections::BTreeSet;

/// What the user has done to a generated file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edit {
    /// The user has not edited the file: it is as generated, or is missing or blank and will be
    /// written again.
    None,
    /// The user has changed the file, or created it before it was first generated.
    Edited,
    /// The user has deleted the file, and it is in a folder where deleted files are not written
    /// again.
    Deleted,
}

/// What happens to a generated file when a run's results are written to disk.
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
    /// The user's edits conflict with the generator's changes, so the run's results cannot be
    /// written.
    Conflict,
    /// The file's new content is not known, because its asset did not run, or because it may depend
    /// on secrets that cannot be read.
    Unknown,
}

/// A run's report on one file that is or was generated: its old, current and new content, and why
/// it changes.
#[derive(Clone)]
pub struct FileReport {
    /// The file's path, relative to the directory.
    pub path: String,
    /// What the user has done to the file.
    pub edit: Edit,
    /// The conflicts between the user's edits and the generated content. Their values may be secret.
    pub conflicts: Vec<ConflictingValue>,
    /// The reasons why the file changes: a chain of changed assets, root cause first, or a single
    /// note such as "reset".
    pub why: Vec<String>,
    pub(crate) labels: BTreeSet<String>,
    /// Whether merging in the generator's changes loses the user's formatting or comments.
    pub(crate) loses_layout: bool,
    /// Whether the file holds a secret after this run.
    pub(crate) secret: bool,
    /// Whether the file held a secret after the last run.
    pub(crate) was_secret: bool,
    /// Whether the file's new content is unknown, because its asset did not run or lacked its
    /// secrets.
    pub(crate) unknown: bool,
    /// Whether the file on disk must be backed up before it is changed, because some of the user's
    /// edits would be lost.
    pub(crate) backup: bool,
    /// Whether the file on disk is empty or all zero bytes.
    pub(crate) was_blank: bool,
    /// Whether the user had edited the file, and has not asked to reset it in this run.
    pub(crate) was_edited: bool,
    /// Whether the file is not yet recorded as deleted by the user. It matters only if `edit` is
    /// `Deleted`.
    pub(crate) is_newly_deleted: bool,
    /// Whether the user's edits differ from those that the last run left in the file.
    pub(crate) has_other_edits: bool,
    /// The checksum to record for the file's new copy in `state/base/`, or `None` to record none.
    pub(crate) checksum: Option<Fingerprint>,
    /// The file's copy in `state/base/` as it was read. It should be the last generated version,
    /// but may have been modified since.
    pub(crate) stored_base: Option<Bytes>,
    /// The file as it was last generated. It is `None` if `state/base/` has no copy, or if that
    /// copy was modified and its original content cannot be recovered.
    pub(crate) base: Option<Bytes>,
    /// The file as it is on disk, or `None` if it does not exist.
    pub(crate) disk: Option<Bytes>,
    /// The content to save in `state/base/`: normally the newly generated file, without the user's
    /// edits. `None` means that no copy is saved.
    pub(crate) new_base: Option<Bytes>,
    /// The file's content after the run's results are written, or `None` if the file will not
    /// exist.
    pub(crate) result: Option<Bytes>,
}

impl FileReport {
    /// Returns a report that changes nothing. `base` is the file as last generated, and `disk` is
    /// its current content.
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
            has_other_edits: false,
            checksum: None,
            stored_base: base.clone(),
            new_base: base.clone(),
            result: disk.clone(),
            base,
            disk,
        }
    }

    /// Returns whether the user's edit of the file disappears in this run, so that the file ends up
    /// as generated or is removed. That happens if the generator has made the same change, or wins
    /// the conflict.
    pub fn edit_has_ended(&self) -> bool {
        self.was_edited && self.is_settled() && self.result == self.new_base
    }

    /// Returns the labels that the file's asset has attached to it.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.labels.iter().map(String::as_str)
    }

    /// Returns what happens to the file when the run's results are written to disk.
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

    /// Returns whether the file's final content is known and free of merge conflicts.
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

    /// Returns whether the file holds a secret after this run.
    pub fn will_be_secret(&self) -> bool {
        self.secret
    }

    /// Returns whether the run would write a secret into a file that held none after the last run.
    pub fn gains_a_secret(&self) -> bool {
        let is_written = self.result != self.disk || self.unknown;
        self.secret && !self.was_secret && self.result.is_some() && is_written
    }

    /// Returns whether the file was found empty or all zero bytes, as after a power cut, and is
    /// written again.
    pub fn was_blank(&self) -> bool {
        self.was_blank && self.action() == Action::Update
    }

    /// Returns whether this is the first run to find the file deleted.
    pub fn is_newly_deleted(&self) -> bool {
        self.is_newly_deleted && self.edit == Edit::Deleted
    }

    /// Returns whether the user has edited or deleted the file since the last run, or has dropped an
    /// edit. Without a cache of that run, only a deletion is known.
    pub fn is_newly_changed_by_user(&self) -> bool {
        self.has_other_edits || self.is_newly_deleted()
    }

    /// Marks the file's new content as unknown, and cancels any change to it. This is for a file
    /// that may have been generated from throwaway values instead of the real secrets.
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
    /// no longer generated. If the user has deleted the file or its new content is unknown, returns
    /// the previously generated version instead, if that is still stored.
    pub fn generated(&self) -> Option<&[u8]> {
        self.new_base.as_deref()
    }

    /// Returns the file as it is on disk, or `None` if it does not exist.
    pub fn on_disk(&self) -> Option<&[u8]> {
        self.disk.as_deref()
    }

    /// Returns the file's length in bytes after the run's results are written, or `None` if the
    /// file will not exist.
    pub fn size(&self) -> Option<usize> {
        self.result.as_ref().map(|bytes| bytes.len())
    }

    /// Returns the file's content after the run's results are written, with the user's edits merged
    /// in, or `None` if the file will not exist.
    pub fn result(&self) -> Option<&[u8]> {
        self.result.as_deref()
    }
}
