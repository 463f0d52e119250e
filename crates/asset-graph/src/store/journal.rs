//! The journal, which lets a commit (a run's write of many files) survive a crash.
//!
//! A commit first lists its changes in `state/journal.intent.json`. It then writes each new content
//! to a temporary (staged) file, replaces the secrets file, renames the list to
//! `state/journal.json`, and applies each change. Until the secrets are replaced or the list is
//! renamed, the commit can be discarded. From then on it must be completed. A write is done once
//! its staged file is gone, which can be told even if the user has edited the file since.

use crate::{
    disk::{self, StagedFile},
    error::{Error, Result, guard::Guard},
    fingerprint::Fingerprint,
    paths::is_plain_relative,
    state::{self, json},
};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// The list of the file changes that a run is about to make, saved so that they can be completed
/// after a crash. It is the content of `state/journal.intent.json` and `state/journal.json`.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Journal {
    pub(crate) format: u64,
    /// The hash of the new secrets file, or `None` if the secrets file is not being changed.
    pub(crate) secrets: Option<Fingerprint>,
    pub(crate) steps: Vec<Step>,
}

/// One entry of the journal: the changes to one file and to its last generated copy in
/// `state/base/`.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Step {
    pub(crate) path: String,
    /// The hash of the file as the run found it, or `None` if there was no file. It is used to
    /// detect that the user has edited the file since.
    pub(crate) before: Option<Fingerprint>,
    /// The change to the file at `path`, or `None` if that file is left as it is.
    pub(crate) file: Option<Change>,
    /// The change to the file's copy in `state/base/`, or `None` if that copy is left as it is.
    pub(crate) base: Option<Change>,
}

/// The operation that the journal lists for one path: a write or a removal.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Change {
    /// Renames the temporary file that holds the new content over the file.
    Write,
    /// Removes the file.
    Remove,
}

/// The journal of a run that has not finished writing its files. The variant says how to recover.
pub(crate) enum InterruptedCommit {
    /// No file has been replaced yet, so the changes are dropped and their temporary files removed.
    Discard(Journal),
    /// All new contents are in temporary files, and any new secrets file is in place. What remains
    /// is to rename `state/journal.intent.json` to `state/journal.json`, and apply the changes.
    Promote(Journal),
    /// `state/journal.json` exists, so some of its changes may have been made. The rest must be
    /// applied.
    Complete(Journal),
}

impl InterruptedCommit {
    /// Looks in `dir` for the journal of an interrupted write. `secrets` is the current content of
    /// the secrets file, which shows whether that file was already replaced.
    pub(crate) fn find(dir: &Path, secrets: Option<&[u8]>) -> Result<Option<Self>> {
        if let Some(journal) = Journal::read(&dir.join(state::JOURNAL))? {
            return Ok(Some(Self::Complete(journal)));
        }
        Ok(Journal::read(&dir.join(state::INTENT))?.map(|journal| {
            let secrets_were_replaced =
                journal.secrets.is_some() && journal.secrets == secrets.map(Fingerprint::of_bytes);
            if secrets_were_replaced {
                Self::Promote(journal)
            } else {
                Self::Discard(journal)
            }
        }))
    }

    /// Returns the writes and removals that [`Self::finish`] would still apply, by path, so that a
    /// read-only run can see the directory as if they were done.
    pub(crate) fn remaining(&self, dir: &Path) -> Result<Vec<(String, Change)>> {
        let (Self::Promote(journal) | Self::Complete(journal)) = self else {
            return Ok(Vec::new());
        };
        let mut changes = Vec::new();
        for step in &journal.steps {
            for pending in step.remaining(dir)?.unwrap_or_default() {
                changes.push((pending.path, pending.change));
            }
        }
        Ok(changes)
    }

    /// Returns the paths of the files that still have their old content, but that the interrupted
    /// run may already have changed. The user may have restored such a file on purpose; there is no
    /// way to tell.
    pub(crate) fn possibly_restored(&self, dir: &Path) -> Result<Vec<&str>> {
        let mut paths = Vec::new();
        if let Self::Complete(journal) = self {
            for step in &journal.steps {
                if step.is_possibly_restored(dir)? {
                    paths.push(step.path.as_str());
                }
            }
        }
        Ok(paths)
    }

    /// Completes the journal's changes, or drops them for `Discard`, and removes the journal.
    /// Returns the paths that were skipped because the user had edited them in the meantime.
    pub(crate) fn finish(&self, dir: &Path) -> Result<Vec<String>> {
        let journal = match self {
            Self::Discard(journal) => {
                journal
                    .steps
                    .iter()
                    .try_for_each(|step| step.discard(dir))?;
                return disk::remove(&dir.join(state::INTENT)).map(|()| Vec::new());
            }
            Self::Promote(journal) => {
                disk::rename(&dir.join(state::INTENT), &dir.join(state::JOURNAL))?;
                disk::flush_folder_of(&dir.join(state::JOURNAL))?;
                journal
            }
            Self::Complete(journal) => journal,
        };
        let edited_meanwhile = apply_steps(&journal.steps, dir)?;
        disk::remove(&dir.join(state::JOURNAL)).map(|()| edited_meanwhile)
    }
}

impl Journal {
    /// Reads the journal file at `path`, or returns `None` if there is none. Fails if it is damaged
    /// or names a path outside the output directory.
    fn read(path: &Path) -> Result<Option<Self>> {
        let Some(bytes) = disk::read(path)? else {
            return Ok(None);
        };
        let stays_inside = |journal: &Self| {
            journal
                .steps
                .iter()
                .all(|step| is_plain_relative(&step.path))
        };
        let journal = json::decode(&bytes, path)?.filter(stays_inside);
        journal
            .map(Some)
            .ok_or_else(|| Error::Guard(Guard::DamagedState { path: path.into() }))
    }
}

/// Applies a journal's changes in order, and returns the paths that were skipped because the user
/// had edited them in the meantime. Each copy in `state/base/` is replaced straight after its file,
/// since an edit made between the two can be misjudged.
fn apply_steps(steps: &[Step], dir: &Path) -> Result<Vec<String>> {
    let mut edited_meanwhile = Vec::new();
    for step in steps {
        let Some(changes) = step.remaining(dir)? else {
            step.discard(dir)?;
            edited_meanwhile.push(step.path.clone());
            continue;
        };
        for pending in changes {
            pending.apply(dir)?;
        }
    }
    Ok(edited_meanwhile)
}

/// A write or a removal from the journal that has not been applied yet.
struct PendingChange {
    path: String,
    change: Change,
    staged: StagedFile,
}

impl PendingChange {
    fn new(dir: &Path, path: String, change: Change) -> Result<Self> {
        let staged = StagedFile::of(&dir.join(&path))?;
        Ok(Self {
            path,
            change,
            staged,
        })
    }

    fn apply(&self, dir: &Path) -> Result<()> {
        match self.change {
            Change::Write => self.staged.rename_into_place(),
            Change::Remove => disk::remove(&dir.join(&self.path)),
        }
    }
}

impl Step {
    /// Returns the changes still to be made to this file and then to its copy in `state/base/`.
    /// Returns `None` if the user has edited the file in the meantime, so that both must be
    /// skipped.
    fn remaining(&self, dir: &Path) -> Result<Option<Vec<PendingChange>>> {
        let mut changes = Vec::new();
        if let Some(change) = self.file {
            let file = PendingChange::new(dir, self.path.clone(), change)?;
            let now = self.fingerprint_now(dir)?;
            let is_done = match change {
                Change::Write => !file.staged.exists()?,
                // The base is removed after the file, so a file whose base is gone was put back by
                // the user.
                Change::Remove => now.is_none() || self.has_removed_base(dir)?,
            };
            match (is_done, now == self.before) {
                (false, true) => changes.push(file),
                (false, false) => return Ok(None),
                // The staged file was cleaned away, or the user put the old content back.
                (true, true) if now.is_some() => return Ok(None),
                (true, _) => {}
            }
        }
        if let Some(change) = self.base {
            let base = PendingChange::new(dir, state::base_path(&self.path), change)?;
            if change == Change::Remove || base.staged.exists()? {
                changes.push(base);
            }
        }
        Ok(Some(changes))
    }

    /// Returns the SHA-256 hash of the current content of `self.path` in `dir`, or `None` if that
    /// file does not exist.
    fn fingerprint_now(&self, dir: &Path) -> Result<Option<Fingerprint>> {
        Ok(disk::read(&dir.join(&self.path))?.map(|bytes| bytes.fingerprint()))
    }

    /// Returns whether this journal entry has already removed the file's copy in `state/base/`. It
    /// is false if the copy's folder is gone too: the journal removes no folders, so the user did
    /// that.
    fn has_removed_base(&self, dir: &Path) -> Result<bool> {
        let base = dir.join(state::base_path(&self.path));
        Ok(self.base == Some(Change::Remove)
            && !disk::exists(&base)?
            && disk::is_folder(base.parent().unwrap_or(dir))?)
    }

    /// Returns whether the user may have restored this file after a crash: it has its old content,
    /// but the run may have stopped between changing the file and changing its copy in
    /// `state/base/`.
    fn is_possibly_restored(&self, dir: &Path) -> Result<bool> {
        let is_staged = |path: &str| StagedFile::of(&dir.join(path))?.exists();
        let is_between_file_and_base = match self.file {
            Some(Change::Write) => {
                !is_staged(&self.path)? && is_staged(&state::base_path(&self.path))?
            }
            Some(Change::Remove) => !self.has_removed_base(dir)?,
            None => false,
        };
        Ok(is_between_file_and_base
            && self.before.is_some()
            && self.fingerprint_now(dir)? == self.before)
    }

    /// Removes the temporary files written for this file and for its copy in `state/base/`. The
    /// copy's goes first, since on its own it would look like a half-applied change.
    fn discard(&self, dir: &Path) -> Result<()> {
        disk::discard_staged(&dir.join(state::base_path(&self.path)))?;
        disk::discard_staged(&dir.join(&self.path))
    }
}

#[test]
fn a_removed_file_that_is_put_back_stays() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    disk::create_folders(&dir.join(state::BASES)).unwrap();
    for path in ["restored", "waiting", "state/base/waiting"] {
        std::fs::write(dir.join(path), "old").unwrap();
    }
    let steps = ["restored", "waiting"].map(|path| Step {
        path: path.into(),
        before: Some(Fingerprint::of_bytes(b"old")),
        file: Some(Change::Remove),
        base: Some(Change::Remove),
    });
    assert_eq!(apply_steps(&steps, dir).unwrap(), ["restored"]);
    assert!(dir.join("restored").exists() && !dir.join("waiting").exists());
}
