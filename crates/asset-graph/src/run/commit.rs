//! Writes a run's results to disk: collects the generated files, `state/lock.json`, the backups and
//! the git ignore rules into one batch, and applies it.

use crate::{
    disk::{self, WriteOptions},
    error::Result,
    run::{checksum_update::ChecksumUpdate, outcome::Outcome, report::Edit, request::Rotate},
    secrets::{git_exclude::exclude_from_git, gitignore::IgnoreRules, marked_block::relative_line},
    state::{self, json},
    store::{
        batch::{Batch, Transition},
        directory::Store,
        encrypt::encrypted_copy_path,
    },
};
use std::{collections::BTreeSet, path::PathBuf};

impl Store {
    /// Writes a run's results to the directory, in a way that the next run can complete after a
    /// crash. Returns the folder of backups, if any were made. Writes nothing if `outcome` has a
    /// failed safety check, an asset error or a merge conflict.
    pub fn commit(self, outcome: &Outcome) -> Result<Option<PathBuf>> {
        outcome.check()?;
        let secrets = self
            .secrets
            .encode_if_changed(&outcome.secrets, &self.programs)?;
        let rules = ignore_rules(&self, outcome);
        let checksums = ChecksumUpdate::all(&self, &outcome.files)?;
        let mut batch = Batch::default();
        self.add_gitignore(&mut batch, outcome, &rules)?;
        for (path, old, new) in rules.overrule_old_exceptions(|path| self.read(path))? {
            batch.add_without_base(&path, old, new, WriteOptions::IRREPLACEABLE);
        }
        let backups = self.add_backups(&mut batch, outcome, secrets.as_deref())?;
        for list in &checksums {
            let text = list.during_commit().into_bytes();
            batch.add_without_base(list.path, list.old.clone(), text, list.options());
        }
        self.add_files(&mut batch, outcome)?;

        if secrets.is_some() {
            self.secrets.check_untouched()?;
        }
        self.finish_interrupted()?;
        rules.exclude(&self.dir, &self.programs);
        let inputs = outcome.inputs.iter();
        let outside = inputs
            .filter(|(path, _)| !path.starts_with(&self.dir))
            .map(|(path, is_secret)| (path.clone(), *is_secret))
            .collect();
        exclude_from_git(&self.dir, &outside, &self.programs);
        self.apply(batch, secrets)?;
        // The commit is complete. What follows only tidies up, and the next run would do it too.
        if let Err(error) = self
            .drop_old_checksums(&checksums)
            .and(self.save_cache(outcome))
            .and(self.copy_identity(&outcome.lock, &outcome.secrets))
        {
            tracing::info!("{error}; the next `installer create` will try again");
        }
        Ok(backups)
    }

    /// Returns whether writing `outcome` would change the keys and IDs that an existing
    /// `state/lock.json` records. Renewed certificates do not count.
    pub fn changes_keys(&self, outcome: &Outcome) -> bool {
        self.lock
            .as_ref()
            .is_some_and(|lock| lock.identity != outcome.lock.identity)
    }

    /// Returns whether writing `outcome` to the directory would change `.gitignore`.
    pub fn changes_gitignore(&self, outcome: &Outcome) -> Result<bool> {
        let mut batch = Batch::default();
        self.add_gitignore(&mut batch, outcome, &ignore_rules(self, outcome))?;
        Ok(!batch.steps.is_empty())
    }

    /// Queues in `batch` the writes of, in order: the files from [`Store::supply`], each generated
    /// file with its copy in `state/base/`, the files from [`Outcome::also_write`], and
    /// `state/lock.json`.
    fn add_files(&self, batch: &mut Batch, outcome: &Outcome) -> Result<()> {
        for (path, bytes) in &self.supplied {
            if outcome
                .files
                .binary_search_by(|file| file.path.cmp(path))
                .is_err()
            {
                batch.add_without_base(
                    path,
                    None,
                    bytes.clone(),
                    WriteOptions::SECRET_AND_IRREPLACEABLE,
                );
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
                WriteOptions {
                    secret: file.secret,
                    irreplaceable: file.edit == Edit::Edited,
                },
            );
        }
        for (path, content) in &outcome.unmerged_files {
            batch.add_without_base(
                path,
                self.read(path)?,
                content.clone(),
                WriteOptions::SECRET,
            );
        }
        if self.lock.as_ref() != Some(&outcome.lock) {
            let lock = json::encode(&outcome.lock)?;
            batch.add_without_base(
                state::LOCK,
                self.read(state::LOCK)?,
                lock,
                WriteOptions::IRREPLACEABLE,
            );
        }
        Ok(())
    }

    /// Queues a write of `.gitignore` in `batch`, if applying `rules` changes the file.
    fn add_gitignore(
        &self,
        batch: &mut Batch,
        outcome: &Outcome,
        rules: &IgnoreRules,
    ) -> Result<()> {
        let generated: BTreeSet<&str> = outcome
            .files
            .iter()
            .map(|file| file.path.as_str())
            .collect();
        let old = self.read(state::GITIGNORE)?;
        // An ignored file that is no longer generated, such as a key in an earlier PKI folder, is
        // still secret.
        let new = rules.update(old.as_deref().unwrap_or_default(), |path| {
            !generated.contains(path)
                && !path.starts_with(state::BASES)
                && yaml::may_exist(&self.dir.join(path))
                && self.dir.join(path) != self.secrets.path
        });
        batch.add_without_base(state::GITIGNORE, old, new, WriteOptions::IRREPLACEABLE);
        Ok(())
    }

    /// Queues backups in `batch`, and returns their folder, or `None` if nothing needs one. A file
    /// is backed up if it loses a user's edit or a key rotation changes it; the secrets file, if it
    /// is rotated or was merged from git.
    ///
    /// `secrets` is the new content of the secrets file. If it is encrypted, a separate copy of it
    /// is queued too.
    fn add_backups(
        &self,
        batch: &mut Batch,
        outcome: &Outcome,
        secrets: Option<&[u8]>,
    ) -> Result<Option<PathBuf>> {
        if let Some(encrypted) = secrets.filter(|_| self.secrets.is_for_sops()) {
            let path = encrypted_copy_path(&outcome.lock)?;
            batch.add_without_base(
                &path,
                self.read(&path)?,
                encrypted,
                WriteOptions::SECRET_AND_IRREPLACEABLE,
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
            batch.add_without_base(
                &path,
                None,
                bytes.clone(),
                WriteOptions::SECRET_AND_IRREPLACEABLE,
            );
        }
        Ok(Some(self.dir.join(folder)))
    }

    /// Rewrites the checksum files with only their new lines. While files were being replaced, they
    /// listed the old checksums too.
    fn drop_old_checksums(&self, lists: &[ChecksumUpdate]) -> Result<()> {
        for list in lists.iter().filter(|list| list.old.is_some()) {
            let path = self.dir.join(list.path);
            if list.new.is_empty() {
                disk::remove(&path)?;
            } else {
                disk::write(&path, list.new.as_bytes(), list.options())?;
            }
        }
        Ok(())
    }

    /// Writes the outcome's asset hashes to `state/cache.json`, unless they are unchanged.
    fn save_cache(&self, outcome: &Outcome) -> Result<()> {
        if outcome.cache == *self.cache() {
            return Ok(());
        }
        disk::write(
            &self.dir.join(state::CACHE),
            &outcome.cache.to_bytes()?,
            WriteOptions::SECRET,
        )
    }
}

/// Returns the rules for what git must ignore once `outcome` has been written to the directory.
fn ignore_rules(store: &Store, outcome: &Outcome) -> IgnoreRules {
    let request = &outcome.request;
    let mut rules = IgnoreRules::new(&request.deny, &request.ignore);
    for file in &outcome.files {
        let (path, base) = (file.path.clone(), state::base_path(&file.path));
        if outcome.lock.private.contains(&path) {
            rules.secret.extend([path, base]);
        } else if file.result.is_some() {
            rules.public.extend([path, base]);
        }
    }

    if let Ok(path) = store.secrets.path.strip_prefix(&store.dir)
        && !store.secrets.is_for_sops()
    {
        rules.secret.insert(path.display().to_string());
    }
    for (path, is_secret) in &outcome.inputs {
        let list = if *is_secret {
            &mut rules.secret
        } else {
            &mut rules.released
        };
        list.extend(relative_line(path, &store.dir));
    }
    rules.public.extend(request.share.iter().cloned());
    rules.public.retain(|path| !rules.secret.contains(path));
    rules
}
