//! The journal, which lets a commit of many files survive a crash.
//!
//! A commit writes its list of steps as the intent, stages every file, replaces the secrets file,
//! renames the intent to the journal, and then applies each step. Until the secrets are replaced or
//! the journal exists, the commit can be discarded. From then on it must be completed. A write is
//! done once its staged file is gone, which can be told even if the user has edited the file since.

use crate::{
    disk::{self, StagedFile},
    error::{Error, Result, guard::Guard},
    fingerprint::Fingerprint,
    paths::is_plain_relative,
    state::{self, json},
};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// The list of what one commit changes. The intent and the journal both have this content.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Journal {
    pub(crate) format: u64,
    /// The fingerprint of the secrets file that this commit writes, or `None` if it leaves the file
    /// alone.
    pub(crate) secrets: Option<Fingerprint>,
    pub(crate) steps: Vec<Step>,
}

/// The changes to one file and to its base.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Step {
    pub(crate) path: String,
    /// The fingerprint of the file as the run found it, or `None` if there was no file. Any other
    /// content is a later edit.
    pub(crate) before: Option<Fingerprint>,
    /// The change to the file, or `None` if it stays.
    pub(crate) file: Option<Change>,
    /// The change to the file's base, or `None` if it stays.
    pub(crate) base: Option<Change>,
}

/// What a commit does to one path.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Change {
    /// Renames the staged content into place.
    Write,
    /// Removes the file.
    Remove,
}

/// A commit that has begun and is not finished, by what must happen to it.
pub(crate) enum InterruptedCommit {
    /// Only the intent exists, and nothing has been replaced. The staged files are to be removed.
    Discard(Journal),
    /// Everything is staged, and any new secrets are in place. The intent is to become the journal,
    /// and its steps are to be applied.
    Promote(Journal),
    /// The journal exists. Its remaining steps are to be applied.
    Complete(Journal),
}

impl InterruptedCommit {
    /// Returns the unfinished commit in `dir`, if there is one. `secrets` is the current content of
    /// the secrets file.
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

    /// Returns the changes that finishing would make, so that a reader can see the directory as if
    /// they were made.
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

    /// Returns the files that the commit may have changed already, and that the user may then have
    /// put back. They cannot be told from files that it has yet to change.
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

    /// Discards or completes the commit. Returns the paths that were left alone because they were
    /// edited in the meantime.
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
    /// Reads an intent or a journal, or returns `None` if there is none. One that names a path
    /// outside the directory counts as damaged.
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

/// Applies the steps in order, and returns the paths that were skipped because they were edited in
/// the meantime. Each base is replaced straight after its file, since an edit between the two can
/// be misjudged.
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

/// A change to one path that is yet to be made.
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
    /// Returns the changes that are still to be made, the file's before the base's. Returns `None`
    /// if the file was edited in the meantime, so that the step must be skipped.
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

    /// Returns the fingerprint of the file as it is on the disk, or `None` if it does not exist.
    fn fingerprint_now(&self, dir: &Path) -> Result<Option<Fingerprint>> {
        Ok(disk::read(&dir.join(&self.path))?.map(|bytes| bytes.fingerprint()))
    }

    /// Returns whether this step has already removed the base. If the base's folder is gone too,
    /// the user has deleted it, since a commit removes no folder.
    fn has_removed_base(&self, dir: &Path) -> Result<bool> {
        let base = dir.join(state::base_path(&self.path));
        Ok(self.base == Some(Change::Remove)
            && !disk::exists(&base)?
            && disk::is_folder(base.parent().unwrap_or(dir))?)
    }

    /// Returns whether the file has its old content, although the commit may have stopped between
    /// changing the file and changing its base.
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

    /// Removes the step's staged files. The base goes first, since a staged base without its staged
    /// file would look like a half-applied step.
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
