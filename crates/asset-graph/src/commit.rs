//! Writes an outcome to the disk, through the journal.

use crate::{
    Access, Edit, Error, Outcome, Result, Rotate, Store, checksums,
    disk::{self, Care},
    files::Bytes,
    gitignore::{self, Rules},
    hash::Fingerprint,
    journal::{self, Change, Journal, Step, Unfinished},
    side_by_side::side_by_side,
    state,
};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

/// The steps of a commit, and the content that they write.
#[derive(Default)]
struct Batch {
    steps: Vec<Step>,
    contents: Vec<(String, Bytes, Care)>,
}

/// A file's content before and after. `None` is no file.
#[derive(Clone, Copy, Default)]
struct Transition<'a> {
    old: Option<&'a Bytes>,
    new: Option<&'a Bytes>,
}

impl Batch {
    fn add(&mut self, path: &str, file: Transition, base: Transition, care: Care) {
        let file_change = self.change(path.into(), file, care);
        let base_change = self.change(state::base_path(path), base, care);
        if file_change.is_some() || base_change.is_some() {
            self.steps.push(Step {
                path: path.into(),
                before: file.old.map(Bytes::fingerprint),
                file: file_change,
                base: base_change,
            });
        }
    }

    fn add_without_base(&mut self, path: &str, old: Option<Bytes>, new: Vec<u8>) {
        let new = new.into();
        let file = Transition {
            old: old.as_ref(),
            new: Some(&new),
        };
        self.add(path, file, Transition::default(), Care::IRREPLACEABLE);
    }

    fn change(&mut self, path: String, transition: Transition, care: Care) -> Option<Change> {
        if transition.old == transition.new {
            return None;
        }
        let Some(bytes) = transition.new else {
            return Some(Change::Remove);
        };
        self.contents.push((path, bytes.clone(), care));
        Some(Change::Write)
    }
}

impl Store {
    /// Writes an outcome, all or nothing. Returns the folder of backups, if it made any.
    pub fn commit(self, outcome: &Outcome) -> Result<Option<PathBuf>> {
        outcome.check()?;
        let ((rules, batch), (checksums, cache)) = side_by_side(
            outcome.files.len(),
            || {
                let rules = Rules::of(&self, outcome);
                let batch = self.batch(outcome, &rules);
                (rules, batch)
            },
            || {
                (
                    checksums::Update::new(&self.dir, &outcome.files),
                    self.encode_cache(outcome),
                )
            },
        );
        let batch = batch.map_err(Error::flatten)?;
        let secrets = self
            .secrets
            .encode_if_changed(&outcome.secrets, &self.programs)?;
        if secrets.is_some() {
            self.secrets.check_untouched()?;
        }
        self.finish_unfinished()?;
        rules.exclude(&self);
        rules.overrule_old_exceptions(&self)?;
        let backups = self.back_up(outcome)?;
        if let Some(sealed) = secrets.as_ref().filter(|_| self.secrets.is_for_sops()) {
            self.keep_sealed_copy(&outcome.lock, sealed)?;
        }
        checksums.begin(&self.dir)?;
        self.apply(batch, secrets)?;
        checksums.finish(&self.dir)?;
        if let Some(bytes) = cache {
            self.save_cache(bytes);
        }
        Ok(backups)
    }

    /// Has git ignore `paths` from now on, without a run.
    pub fn ignore(self, paths: &[String]) -> Result<()> {
        self.finish_unfinished()?;
        let path = self.dir.join(gitignore::PATH);
        let old = disk::read(&path)?.unwrap_or_default();
        let rules = Rules::new(&[], paths);
        rules.exclude(&self);
        let new = rules.extend(&old);
        if *old != *new {
            disk::write(&path, &new, Care::IRREPLACEABLE)?;
        }
        Ok(())
    }

    /// Replaces what the lock remembers, without a run. Where there is no lock, it does nothing.
    pub fn remember(self, facts: BTreeMap<String, String>) -> Result<()> {
        self.finish_unfinished()?;
        let Some(mut lock) = self.lock.clone().filter(|lock| lock.remembered != facts) else {
            return Ok(());
        };
        lock.remembered = facts;
        disk::write(
            &self.dir.join(state::LOCK),
            &state::to_json(&lock)?,
            Care::IRREPLACEABLE,
        )
    }

    /// Whether a commit would add a key to the identity, or replace one.
    pub fn changes_keys(&self, outcome: &Outcome) -> bool {
        self.lock
            .as_ref()
            .is_some_and(|lock| lock.identity != outcome.lock.identity)
    }

    /// Whether a commit would change what `.gitignore` says.
    pub fn changes_gitignore(&self, outcome: &Outcome) -> Result<bool> {
        let mut batch = Batch::default();
        self.add_gitignore(&mut batch, outcome, &Rules::of(self, outcome))?;
        Ok(!batch.steps.is_empty())
    }

    fn batch(&self, outcome: &Outcome, rules: &Rules) -> Result<Batch> {
        let mut batch = Batch::default();
        self.add_gitignore(&mut batch, outcome, rules)?;
        for file in &outcome.files {
            batch.add(
                &file.path,
                Transition {
                    old: file.disk.as_ref(),
                    new: file.result.as_ref(),
                },
                Transition {
                    old: file.stored_base.as_ref(),
                    new: file.new_base.as_ref(),
                },
                Care {
                    secret: file.secret,
                    irreplaceable: file.edit == Edit::Edited,
                },
            );
        }
        if self.lock.as_ref() != Some(&outcome.lock) {
            let lock = state::to_json(&outcome.lock)?;
            batch.add_without_base(state::LOCK, self.read(state::LOCK)?, lock);
        }
        Ok(batch)
    }

    pub(crate) fn finish_unfinished(&self) -> Result<()> {
        if self.access == Access::Read {
            return Err(Error::failed("the store was opened for reading"));
        }
        if let Some(unfinished) = &self.unfinished {
            tracing::info!("picking up after an interrupted run");
            unfinished.finish(&self.dir)?;
            self.secrets.discard_staged()?;
        }
        Ok(())
    }

    fn add_gitignore(&self, batch: &mut Batch, outcome: &Outcome, rules: &Rules) -> Result<()> {
        let ours: BTreeSet<&str> = outcome
            .files
            .iter()
            .map(|file| file.path.as_str())
            .collect();
        let old = self.read(gitignore::PATH)?;
        // A listed file that is no longer ours, such as an earlier PKI folder's key, is still secret.
        let new = rules.update(old.as_deref().unwrap_or_default(), |path| {
            !ours.contains(path)
                && !path.starts_with(state::BASES)
                && self.exists(path)
                && self.dir.join(path) != self.secrets.path
        });
        batch.add_without_base(gitignore::PATH, old, new);
        Ok(())
    }

    fn back_up(&self, outcome: &Outcome) -> Result<Option<PathBuf>> {
        let rotates = outcome.request.rotate != Rotate::Nothing;
        let mut backups = Vec::new();
        for file in &outcome.files {
            if let Some(bytes) = &file.disk
                && (file.backup || rotates && file.disk != file.result)
            {
                backups.push((file.path.as_str(), bytes));
            }
        }
        if let Some(bytes) = &self.secrets.bytes
            && rotates
        {
            let name = if self.secrets.is_encrypted {
                state::SOPS_SECRETS
            } else {
                state::SECRETS
            };
            backups.push((name, bytes));
        }
        if backups.is_empty() {
            return Ok(None);
        }
        let folder = self.next_backup_folder()?;
        for (path, bytes) in backups {
            disk::write(
                &folder.join(path),
                &bytes.read(),
                Care::SECRET_AND_IRREPLACEABLE,
            )?;
        }
        Ok(Some(folder))
    }

    pub(crate) fn next_backup_folder(&self) -> Result<PathBuf> {
        let earlier = self.entries(state::BACKUPS, 1)?.into_keys();
        let numbers = earlier.filter_map(|path| path.rsplit('/').next()?.parse::<u32>().ok());
        let number = u64::from(numbers.max().unwrap_or(0)) + 1;
        Ok(self.dir.join(state::BACKUPS).join(format!("{number:04}")))
    }

    fn apply(&self, batch: Batch, secrets: Option<Vec<u8>>) -> Result<()> {
        if batch.steps.is_empty() && secrets.is_none() {
            return Ok(());
        }
        let journal = Journal {
            format: state::FORMAT,
            secrets: secrets.as_deref().map(Fingerprint::of_bytes),
            steps: batch.steps,
        };
        let intent = self.dir.join(journal::INTENT);
        disk::write(
            &intent,
            &state::to_json(&journal)?,
            Care::SECRET_AND_IRREPLACEABLE,
        )?;
        if let Err(error) = self.stage(&batch.contents, secrets.as_deref()) {
            // On a full disk this frees what was taken. If it fails too, the next run does it.
            let _ = self.secrets.discard_staged();
            let _ = Unfinished::Discard(journal).finish(&self.dir);
            return Err(error);
        }
        if secrets.is_some() {
            self.secrets.land()?;
        }
        let overtaken = Unfinished::Promote(journal).finish(&self.dir)?;
        if !overtaken.is_empty() {
            let paths = overtaken.join(", ");
            return Err(Error::Failed(format!(
                "{paths} changed during the run and was left alone; run again"
            )));
        }
        Ok(())
    }

    fn stage(&self, contents: &[(String, Bytes, Care)], secrets: Option<&[u8]>) -> Result<()> {
        let stage = |wants_bases: bool| {
            let mut part = contents
                .iter()
                .filter(|(path, ..)| path.starts_with(state::BASES) == wants_bases);
            part.try_for_each(|(path, bytes, care)| {
                disk::stage(&self.dir.join(path), &bytes.read(), *care)
            })
        };
        // The kernel makes one file at a time in a folder, so the work is split by folder.
        let (files, bases) = side_by_side(contents.len(), || stage(false), || stage(true));
        files.and(bases)?;
        if let Some(bytes) = secrets {
            self.secrets.stage(bytes)?;
        }
        Ok(())
    }

    /// `None` if the cache is as it was.
    fn encode_cache(&self, outcome: &Outcome) -> Option<Result<Vec<u8>>> {
        (outcome.cache != *self.cache).then(|| outcome.cache.to_bytes())
    }

    fn save_cache(&self, bytes: Result<Vec<u8>>) {
        let path = self.dir.join(state::CACHE);
        if let Err(error) = bytes.and_then(|bytes| disk::write(&path, &bytes, Care::SECRET)) {
            tracing::info!("{error}; the next run will take longer");
        }
    }
}
