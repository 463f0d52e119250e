//! Keeps two runs from using one directory or one secrets file at the same time.

use crate::{
    disk,
    error::{Error, Result},
    secrets::file::is_pipe,
};
use std::{
    collections::BTreeSet,
    fs::{File, TryLockError},
    io,
    path::Path,
};

/// Whether an output directory is opened read-only or for writing. Several readers can have it open
/// at once, but a writer has it alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Nothing may be written. A run continues after a failure, so as to report all that it can.
    Read,
    /// A run's results may be written to the directory. The run stops at its first failure.
    Write,
}

/// Takes file locks on `dir` and on the folder of the secrets file, and returns the handles that
/// hold them. Folders are locked because files get replaced by renaming. They are locked in sorted
/// order, so that two runs cannot deadlock.
pub(super) fn lock_folders(dir: &Path, secrets: &Path, access: Access) -> Result<Vec<File>> {
    let mut folders = BTreeSet::from([dir]);
    if let Some(folder) = secrets.parent()
        && !is_pipe(secrets)?
    {
        if access == Access::Write && !folder.starts_with(dir) {
            disk::create_folders(folder).map_err(|error| Error::cannot("create", folder, error))?;
        }
        if disk::is_folder(folder)? {
            folders.insert(folder);
        }
    }
    let mut locks = Vec::new();
    for folder in folders {
        locks.push(
            lock_folder(folder, access).map_err(|error| Error::cannot("lock", folder, error))?,
        );
    }
    Ok(locks)
}

/// Locks one folder, shared for reading and exclusively for writing. It logs a message if it has to
/// wait.
fn lock_folder(folder: &Path, access: Access) -> io::Result<File> {
    let handle = File::open(folder)?;
    let attempt = match access {
        Access::Write => handle.try_lock(),
        Access::Read => handle.try_lock_shared(),
    };
    if let Err(TryLockError::WouldBlock) = attempt {
        tracing::info!("waiting for another run that uses {}", folder.display());
        match access {
            Access::Write => handle.lock()?,
            Access::Read => handle.lock_shared()?,
        }
    } else {
        attempt?;
    }
    Ok(handle)
}
