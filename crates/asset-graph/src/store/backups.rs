//! The numbered folders in `state/backup/`.

use crate::{
    disk::{self, WriteOptions},
    error::Result,
    state,
    store::{directory::Store, journal::InterruptedCommit},
};

impl Store {
    /// Backs up the files that the user may have restored since a run was interrupted, because
    /// completing that run's changes overwrites or removes them again.
    pub(super) fn back_up_restored(&self, interrupted: &InterruptedCommit) -> Result<()> {
        let paths = interrupted.possibly_restored(&self.dir)?;
        if paths.is_empty() {
            return Ok(());
        }
        let folder = self.dir.join(self.next_backup_folder("interrupted-")?);
        for path in paths {
            let bytes = disk::read_regular_file(&self.dir.join(path))?.unwrap_or_default();
            disk::write(
                &folder.join(path),
                &bytes,
                WriteOptions::SECRET_AND_IRREPLACEABLE,
            )?;
        }
        tracing::info!(
            "The files that the interrupted run was replacing are backed up in {}.",
            folder.display()
        );
        Ok(())
    }

    /// Returns the relative path for a new backup folder: `state/backup/`, `prefix` and the next
    /// number, such as `state/backup/0003`.
    pub(crate) fn next_backup_folder(&self, prefix: &str) -> Result<String> {
        let earlier = self.entries(state::BACKUPS, 1)?.into_keys();
        let numbers =
            earlier.filter_map(|path| path.rsplit(['/', '-']).next()?.parse::<u32>().ok());
        let number = u64::from(numbers.max().unwrap_or(0)) + 1;
        Ok(format!("{}/{prefix}{number:04}", state::BACKUPS))
    }
}
