//! Writes a [`Batch`] of file changes to disk. A journal lets an interrupted write be rolled back
//! or completed.

use crate::{
    bytes::Bytes,
    disk::{self, WriteOptions},
    error::{Error, Result},
    fingerprint::Fingerprint,
    migrations,
    state::{self, json},
    store::{
        batch::Batch,
        directory::Store,
        journal::{InterruptedCommit, Journal},
        locking::Access,
    },
};
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

impl Store {
    /// Applies the file changes in `batch`, and replaces the secrets file if `secrets` has new
    /// content for it. An early failure is rolled back; after a later one, the next run completes
    /// the changes. A file that the user edited during the run is skipped, and is reported as an
    /// error once the others are written.
    pub(crate) fn apply(&self, batch: Batch, secrets: Option<Vec<u8>>) -> Result<()> {
        if batch.steps.is_empty() && secrets.is_none() {
            return Ok(());
        }
        let new_folders = self.folders_to_create(&batch)?;
        let journal = Journal {
            format: migrations::FORMAT,
            secrets: secrets.as_deref().map(Fingerprint::of_bytes),
            steps: batch.steps,
        };
        let result = self
            .prepare(&journal, &batch.contents, secrets.as_deref())
            .and_then(|()| InterruptedCommit::Promote(journal).finish(&self.dir));
        let edited_meanwhile = match result {
            Ok(edited_meanwhile) => edited_meanwhile,
            Err(error) if self.roll_back(&new_folders).unwrap_or(false) => return Err(error),
            Err(error) => {
                let problem = format!("{error}; nothing is lost: run the same command again");
                return Err(Error::failed(problem));
            }
        };
        if !edited_meanwhile.is_empty() {
            let paths = edited_meanwhile.join(", ");
            return Err(Error::failed(format!(
                "{paths} changed during the run and was not overwritten; run the command again"
            )));
        }
        Ok(())
    }

    /// Completes or discards the file changes of an interrupted run, without generating anything.
    pub fn recover(self) -> Result<()> {
        self.finish_interrupted()
    }

    /// Completes or discards the file changes of an interrupted run, if there was one. Every write
    /// starts with this call, so it also fails if the store was opened read-only.
    pub(crate) fn finish_interrupted(&self) -> Result<()> {
        if self.access != Access::Write {
            return Err(Error::failed("the store was opened for reading"));
        }
        if let Some(interrupted) = &self.interrupted {
            tracing::info!("Completing the writes of an interrupted run.");
            self.back_up_restored(interrupted)?;
            interrupted.finish(&self.dir)?;
            self.secrets.discard_staged()?;
        }
        Ok(())
    }

    /// Returns the folders that the batch needs and that do not exist, so that a rollback can
    /// remove them.
    fn folders_to_create(&self, batch: &Batch) -> Result<BTreeSet<PathBuf>> {
        let paths = batch.contents.iter().map(|(path, ..)| path.as_str());
        let parents = paths
            .chain([state::INTENT])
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

    /// Does the first phase of a write: saves `journal` as `state/journal.intent.json`, writes
    /// `contents` to temporary files, and then replaces the secrets file with `secrets`, if given.
    fn prepare(
        &self,
        journal: &Journal,
        contents: &[(String, Bytes, WriteOptions)],
        secrets: Option<&[u8]>,
    ) -> Result<()> {
        let intent = self.dir.join(state::INTENT);
        disk::write(
            &intent,
            &json::encode(journal)?,
            WriteOptions::SECRET_AND_IRREPLACEABLE,
        )?;
        for (path, bytes, options) in contents {
            disk::stage(&self.dir.join(path), bytes, *options)?;
        }
        if let Some(bytes) = secrets {
            self.secrets.stage(bytes)?;
            self.secrets.rename_into_place()?;
        }
        Ok(())
    }

    /// Undoes a failed write by removing its temporary files, its journal and `new_folders`, and
    /// returns true. Returns false, and removes nothing, if the write has gone so far that it must
    /// be completed.
    fn roll_back(&self, new_folders: &BTreeSet<PathBuf>) -> Result<bool> {
        let secrets = if self.secrets.is_pipe {
            None
        } else {
            disk::read_regular_file(&self.secrets.path)?
        };
        match InterruptedCommit::find(&self.dir, secrets.as_deref())? {
            Some(InterruptedCommit::Promote(_) | InterruptedCommit::Complete(_)) => {
                return Ok(false);
            }
            Some(interrupted) => {
                self.secrets.discard_staged()?;
                interrupted.finish(&self.dir)?;
            }
            None => {}
        }
        for folder in new_folders.iter().rev() {
            // The commit may not have got as far as this one.
            let _ = disk::remove_folder(folder);
        }
        Ok(true)
    }
}
