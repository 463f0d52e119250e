//! Writes an outcome to the disk, through the journal.

use crate::{
    Access, Edit, Error, Outcome, Result, Rotate, Store, checksums,
    disk::{self, Care},
    encrypt::sealed_copy_path,
    files::Bytes,
    gitignore::{self, Rules},
    hash::Fingerprint,
    journal::{self, Change, Journal, Step, Unfinished},
    state,
};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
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

    fn add_without_base(
        &mut self,
        path: &str,
        old: Option<Bytes>,
        new: impl Into<Bytes>,
        care: Care,
    ) {
        let new = new.into();
        let file = Transition {
            old: old.as_ref(),
            new: Some(&new),
        };
        self.add(path, file, Transition::default(), care);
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
        let secrets = self
            .secrets
            .encode_if_changed(&outcome.secrets, &self.programs)?;
        let rules = Rules::of(&self, outcome);
        let checksums = checksums::Update::all(&self, &outcome.files)?;
        let mut batch = Batch::default();
        self.add_gitignore(&mut batch, outcome, &rules)?;
        for (path, old, new) in rules.overrule_old_exceptions(&self)? {
            batch.add_without_base(&path, old, new, Care::IRREPLACEABLE);
        }
        let backups = self.add_backups(&mut batch, outcome, secrets.as_deref())?;
        for list in &checksums {
            let text = list.during_commit().into_bytes();
            batch.add_without_base(list.path, list.old.clone(), text, list.care());
        }
        self.add_files(&mut batch, outcome)?;

        if secrets.is_some() {
            self.secrets.check_untouched()?;
        }
        self.finish_unfinished()?;
        rules.exclude(&self);
        let mut outside = outcome.inputs.clone();
        outside.retain(|path, _| !path.starts_with(&self.dir));
        gitignore::exclude_from_git(&self.dir, &outside, &self.programs);
        self.apply(batch, secrets)?;
        // The commit is complete. What follows only tidies up, and the next run would do it too.
        if let Err(error) = self
            .drop_old_checksums(&checksums)
            .and(self.save_cache(outcome))
            .and(self.copy_identity(outcome))
        {
            tracing::info!("{error}; the next run tries that again");
        }
        Ok(backups)
    }

    /// Completes or discards an interrupted commit, without a run.
    pub fn recover(self) -> Result<()> {
        self.finish_unfinished()
    }

    /// Has git ignore `paths` from now on, without a run.
    pub fn ignore(&self, paths: &[String]) -> Result<()> {
        self.finish_unfinished()?;
        let path = self.dir.join(gitignore::PATH);
        let old = disk::read(&path)?.unwrap_or_default();
        let rules = Rules::new(&[], paths);
        rules.exclude(self);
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

    /// Adds the supplied files, each generated file with its base, and then the lock.
    fn add_files(&self, batch: &mut Batch, outcome: &Outcome) -> Result<()> {
        for (path, bytes) in &self.supplied {
            if outcome
                .files
                .binary_search_by(|file| file.path.cmp(path))
                .is_err()
            {
                batch.add_without_base(path, None, bytes.clone(), Care::SECRET_AND_IRREPLACEABLE);
            }
        }
        for file in &outcome.files {
            batch.add(
                &file.path,
                Transition {
                    old: file
                        .disk
                        .as_ref()
                        .filter(|_| !self.supplied.contains_key(&file.path)),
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
            batch.add_without_base(
                state::LOCK,
                self.read(state::LOCK)?,
                lock,
                Care::IRREPLACEABLE,
            );
        }
        Ok(())
    }

    pub(crate) fn finish_unfinished(&self) -> Result<()> {
        if self.access == Access::Read {
            return Err(Error::failed("the store was opened for reading"));
        }
        if let Some(unfinished) = &self.unfinished {
            tracing::info!("picking up after an interrupted run");
            self.back_up_restored(unfinished)?;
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
                && yaml::may_exist(&self.dir.join(path))
                && self.dir.join(path) != self.secrets.path
        });
        batch.add_without_base(gitignore::PATH, old, new, Care::IRREPLACEABLE);
        Ok(())
    }

    /// Adds a copy of all that the user has asked to replace, and returns their folder. `secrets` is
    /// the new secrets file, if that changes.
    fn add_backups(
        &self,
        batch: &mut Batch,
        outcome: &Outcome,
        secrets: Option<&[u8]>,
    ) -> Result<Option<PathBuf>> {
        if let Some(sealed) = secrets.filter(|_| self.secrets.is_for_sops()) {
            let path = sealed_copy_path(&outcome.lock)?;
            batch.add_without_base(
                &path,
                self.read(&path)?,
                sealed,
                Care::SECRET_AND_IRREPLACEABLE,
            );
        }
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
            && (rotates || self.secrets.is_merged)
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
        let folder = self.next_backup_folder("")?;
        for (path, bytes) in backups {
            let path = format!("{folder}/{path}");
            batch.add_without_base(&path, None, bytes.clone(), Care::SECRET_AND_IRREPLACEABLE);
        }
        Ok(Some(self.dir.join(folder)))
    }

    /// Copies the files that the user may have restored since an interrupted commit, which is about to change them again.
    fn back_up_restored(&self, unfinished: &Unfinished) -> Result<()> {
        let paths = unfinished.possibly_restored(&self.dir)?;
        if paths.is_empty() {
            return Ok(());
        }
        let folder = self.dir.join(self.next_backup_folder("interrupted-")?);
        for path in paths {
            let bytes = disk::read_plain(&self.dir.join(path))?.unwrap_or_default();
            disk::write(&folder.join(path), &bytes, Care::SECRET_AND_IRREPLACEABLE)?;
        }
        tracing::info!(
            "What the interrupted run was replacing is backed up in {}.",
            folder.display()
        );
        Ok(())
    }

    /// The path of a new folder of backups, from the directory down.
    pub(crate) fn next_backup_folder(&self, prefix: &str) -> Result<String> {
        let earlier = self.entries(state::BACKUPS, 1)?.into_keys();
        let numbers =
            earlier.filter_map(|path| path.rsplit(['/', '-']).next()?.parse::<u32>().ok());
        let number = u64::from(numbers.max().unwrap_or(0)) + 1;
        Ok(format!("{}/{prefix}{number:04}", state::BACKUPS))
    }

    fn apply(&self, batch: Batch, secrets: Option<Vec<u8>>) -> Result<()> {
        if batch.steps.is_empty() && secrets.is_none() {
            return Ok(());
        }
        let new_folders = self.folders_to_create(&batch)?;
        let journal = Journal {
            format: state::FORMAT,
            secrets: secrets.as_deref().map(Fingerprint::of_bytes),
            steps: batch.steps,
        };
        let result = self
            .prepare(&journal, &batch.contents, secrets.as_deref())
            .and_then(|()| Unfinished::Promote(journal).finish(&self.dir));
        let overtaken = match result {
            Ok(overtaken) => overtaken,
            Err(error) if self.roll_back(&new_folders).unwrap_or(false) => return Err(error),
            Err(error) => {
                let problem = format!("{error}; nothing is lost: run the same command again");
                return Err(Error::failed(problem));
            }
        };
        if !overtaken.is_empty() {
            let paths = overtaken.join(", ");
            return Err(Error::failed(format!(
                "{paths} changed during the run and was left alone; run again"
            )));
        }
        Ok(())
    }

    fn folders_to_create(&self, batch: &Batch) -> Result<BTreeSet<PathBuf>> {
        let paths = batch.contents.iter().map(|(path, ..)| path.as_str());
        let parents = paths
            .chain([journal::INTENT])
            .filter_map(|path| Path::new(path).parent());
        let mut folders = BTreeSet::new();
        for parent in BTreeSet::from_iter(parents) {
            let parent = self.dir.join(parent);
            let absent =
                disk::absent_folders(&parent).map_err(|error| Error::unreadable(&parent, error))?;
            folders.extend(absent.into_iter().map(Path::to_owned));
        }
        Ok(folders)
    }

    /// Does all that comes before the journal: the intent, the staged files and the secrets.
    fn prepare(
        &self,
        journal: &Journal,
        contents: &[(String, Bytes, Care)],
        secrets: Option<&[u8]>,
    ) -> Result<()> {
        let intent = self.dir.join(journal::INTENT);
        disk::write(
            &intent,
            &state::to_json(journal)?,
            Care::SECRET_AND_IRREPLACEABLE,
        )?;
        for (path, bytes, care) in contents {
            disk::stage(&self.dir.join(path), bytes, *care)?;
        }
        if let Some(bytes) = secrets {
            self.secrets.stage(bytes)?;
            self.secrets.land()?;
        }
        Ok(())
    }

    /// Removes all that a failed commit has written. Returns false if it has gone too far for that,
    /// and so must be completed.
    fn roll_back(&self, new_folders: &BTreeSet<PathBuf>) -> Result<bool> {
        let secrets = if self.secrets.is_pipe {
            None
        } else {
            disk::read_plain(&self.secrets.path)?
        };
        match Unfinished::find(&self.dir, secrets.as_deref())? {
            Some(Unfinished::Promote(_) | Unfinished::Complete(_)) => return Ok(false),
            Some(unfinished) => {
                self.secrets.discard_staged()?;
                unfinished.finish(&self.dir)?;
            }
            None => {}
        }
        for folder in new_folders.iter().rev() {
            // The commit may not have got as far as this one.
            let _ = disk::remove_folder(folder);
        }
        Ok(true)
    }

    fn drop_old_checksums(&self, lists: &[checksums::Update]) -> Result<()> {
        for list in lists.iter().filter(|list| list.old.is_some()) {
            let path = self.dir.join(list.path);
            if list.new.is_empty() {
                disk::remove(&path)?;
            } else {
                disk::write(&path, list.new.as_bytes(), list.care())?;
            }
        }
        Ok(())
    }

    fn save_cache(&self, outcome: &Outcome) -> Result<()> {
        if outcome.cache == *self.cache() {
            return Ok(());
        }
        disk::write(
            &self.dir.join(state::CACHE),
            &outcome.cache.to_bytes()?,
            Care::SECRET,
        )
    }
}
