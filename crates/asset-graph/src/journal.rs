//! Makes a commit of many files survive a crash.
//!
//! A commit writes its intent, stages every file, lands the secrets, renames the intent to the journal, and then
//! lands each step. Up to the secrets it can be discarded; from then on it is completed. Whether a staged file is
//! still there tells whether its step has landed, even if the user has edited the file since.

use crate::{
    Error, Guard, Result,
    disk::{self, Landing},
    hash::Fingerprint,
    side_by_side::side_by_side,
    state,
};
use serde::{Deserialize, Serialize};
use std::{
    path::{Component, Path},
    sync::mpsc::{Sender, channel},
};

pub(crate) const INTENT: &str = "state/journal.intent.json";
pub(crate) const JOURNAL: &str = "state/journal.json";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Journal {
    pub(crate) format: u64,
    /// The secrets file as this commit writes it, if it does.
    pub(crate) secrets: Option<Fingerprint>,
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Step {
    pub(crate) path: String,
    /// What the run found at `path`. Anything else there is a later edit.
    pub(crate) before: Option<Fingerprint>,
    pub(crate) file: Option<Change>,
    pub(crate) base: Option<Change>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Change {
    Write,
    Remove,
}

/// A commit that was interrupted.
pub(crate) enum Unfinished {
    Discard(Journal),
    Promote(Journal),
    Complete(Journal),
}

impl Unfinished {
    pub(crate) fn find(dir: &Path, secrets: Option<&[u8]>) -> Result<Option<Self>> {
        if let Some(journal) = Journal::read(&dir.join(JOURNAL))? {
            return Ok(Some(Self::Complete(journal)));
        }
        Ok(Journal::read(&dir.join(INTENT))?.map(|journal| {
            let secrets_landed =
                journal.secrets.is_some() && journal.secrets == secrets.map(Fingerprint::of_bytes);
            if secrets_landed {
                Self::Promote(journal)
            } else {
                Self::Discard(journal)
            }
        }))
    }

    /// What finishing would change, so that a reader can see the directory as if it had.
    pub(crate) fn remaining(&self, dir: &Path) -> Result<Vec<(String, Change)>> {
        let (Self::Promote(journal) | Self::Complete(journal)) = self else {
            return Ok(Vec::new());
        };
        let mut changes = Vec::new();
        for step in &journal.steps {
            match step.of_file(dir)? {
                FileState::Overtaken => continue,
                FileState::Waiting(pending) => changes.push((pending.path, pending.change)),
                FileState::Settled => {}
            }
            changes.extend(
                step.of_base(dir)
                    .map(|pending| (pending.path, pending.change)),
            );
        }
        Ok(changes)
    }

    /// Returns the paths that were left alone because they were edited in the meantime.
    pub(crate) fn finish(&self, dir: &Path) -> Result<Vec<String>> {
        let journal = match self {
            Self::Discard(journal) => {
                journal
                    .steps
                    .iter()
                    .try_for_each(|step| step.discard(dir))?;
                return disk::remove(&dir.join(INTENT)).map(|()| Vec::new());
            }
            Self::Promote(journal) => {
                disk::rename(&dir.join(INTENT), &dir.join(JOURNAL))?;
                disk::flush_folder_of(&dir.join(JOURNAL))?;
                journal
            }
            Self::Complete(journal) => journal,
        };
        let overtaken = journal.land(dir)?;
        disk::remove(&dir.join(JOURNAL)).map(|()| overtaken)
    }
}

impl Journal {
    /// A base follows its file. They lie in different folders, so the kernel can rename both at once.
    fn land(&self, dir: &Path) -> Result<Vec<String>> {
        let (sender, settled) = channel();
        let (overtaken, bases) = side_by_side(
            self.steps.len(),
            || self.land_files(dir, sender),
            || {
                let mut bases = settled
                    .into_iter()
                    .filter_map(|step: &Step| step.of_base(dir));
                bases.try_for_each(|base| base.apply(dir))
            },
        );
        let overtaken = overtaken?;
        bases.map(|()| overtaken)
    }

    fn land_files<'a>(&'a self, dir: &Path, settled: Sender<&'a Step>) -> Result<Vec<String>> {
        let mut overtaken = Vec::new();
        for step in &self.steps {
            match step.of_file(dir)? {
                FileState::Overtaken => {
                    step.discard(dir)?;
                    overtaken.push(step.path.clone());
                    continue;
                }
                FileState::Waiting(pending) => pending.apply(dir)?,
                FileState::Settled => {}
            }
            if settled.send(step).is_err() {
                // A base has failed, and that error is the run's.
                break;
            }
        }
        Ok(overtaken)
    }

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
        let journal = state::from_json(&bytes, path)?.filter(stays_inside);
        journal
            .map(Some)
            .ok_or_else(|| Error::Guard(Guard::DamagedState { path: path.into() }))
    }
}

pub(crate) fn is_plain_relative(path: &str) -> bool {
    !path.is_empty()
        && Path::new(path)
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
}

/// How far a step has come with its file.
enum FileState {
    Waiting(Pending),
    /// It has landed, or was not to change.
    Settled,
    /// It was edited first, so the step is given up.
    Overtaken,
}

/// A change that is yet to be made.
struct Pending {
    path: String,
    change: Change,
    landing: Landing,
}

impl Pending {
    fn new(dir: &Path, path: String, change: Change) -> Self {
        let landing = Landing::of(&dir.join(&path));
        Self {
            path,
            change,
            landing,
        }
    }

    fn apply(&self, dir: &Path) -> Result<()> {
        match self.change {
            Change::Write => self.landing.land(),
            Change::Remove => disk::remove(&dir.join(&self.path)),
        }
    }
}

impl Step {
    fn of_file(&self, dir: &Path) -> Result<FileState> {
        let Some(change) = self.file else {
            return Ok(FileState::Settled);
        };
        let pending = Pending::new(dir, self.path.clone(), change);
        let now = disk::read(&dir.join(&self.path))?.map(|bytes| bytes.fingerprint());
        let has_landed = match change {
            Change::Write => !pending.landing.is_staged(),
            Change::Remove => now.is_none(),
        };
        Ok(match (has_landed, now == self.before) {
            (false, true) => FileState::Waiting(pending),
            (false, false) => FileState::Overtaken,
            // The staged file was cleaned away, or the user put the old content back.
            (true, true) if now.is_some() => FileState::Overtaken,
            (true, _) => FileState::Settled,
        })
    }

    fn of_base(&self, dir: &Path) -> Option<Pending> {
        let pending = Pending::new(dir, state::base_path(&self.path), self.base?);
        (pending.change == Change::Remove || pending.landing.is_staged()).then_some(pending)
    }

    /// The base goes first: a staged base without its staged file would look half landed.
    fn discard(&self, dir: &Path) -> Result<()> {
        disk::remove(&disk::staged(&dir.join(state::base_path(&self.path))))?;
        disk::remove(&disk::staged(&dir.join(&self.path)))
    }
}
