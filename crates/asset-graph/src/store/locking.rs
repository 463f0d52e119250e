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
    thread,
    time::{Duration, Instant},
};

/// How often a run that has a deadline tries to take a lock.
const RETRY_INTERVAL: Duration = Duration::from_millis(50);

/// Whether an output directory is opened read-only or for writing. Several readers can have it open
/// at once, but a writer has it alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Nothing may be written. A run continues after a failure, so as to report all that it can.
    Read,
    /// A run's results may be written to the directory. The run stops at its first failure.
    Write,
    /// Nothing may be written, but a run fails exactly where it would with `Write`. The directory
    /// need not exist.
    DryRun,
}

/// Takes file locks on `dir` and on the folder of the secrets file, and returns the handles that
/// hold them. Folders are locked because files get replaced by renaming. They are locked in sorted
/// order, so that two runs cannot deadlock. Fails if another run still holds a lock at `deadline`.
pub(super) fn lock_folders(
    dir: &Path,
    secrets: &Path,
    access: Access,
    deadline: Option<Instant>,
) -> Result<Vec<File>> {
    let mut folders = BTreeSet::from_iter(disk::exists(dir)?.then_some(dir));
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
            lock_folder(folder, access, deadline)
                .map_err(|error| Error::cannot("lock", folder, error))?,
        );
    }
    Ok(locks)
}

/// Locks one folder, shared for reading and exclusively for writing. It logs a message if it has to
/// wait.
fn lock_folder(folder: &Path, access: Access, deadline: Option<Instant>) -> io::Result<File> {
    let handle = File::open(folder)?;
    if try_lock(&handle, access)? {
        return Ok(handle);
    }
    tracing::info!("waiting for another run that uses {}", folder.display());
    match (deadline, access) {
        (None, Access::Write) => handle.lock()?,
        (None, Access::Read | Access::DryRun) => handle.lock_shared()?,
        (Some(deadline), _) => {
            while !try_lock(&handle, access)? {
                if Instant::now() >= deadline {
                    let cause = "another run was still using it when the timeout expired";
                    return Err(io::Error::new(io::ErrorKind::TimedOut, cause));
                }
                thread::sleep(RETRY_INTERVAL);
            }
        }
    }
    Ok(handle)
}

/// Takes the lock on `folder`, or returns `false` if another run holds it.
fn try_lock(folder: &File, access: Access) -> io::Result<bool> {
    let attempt = match access {
        Access::Write => folder.try_lock(),
        Access::Read | Access::DryRun => folder.try_lock_shared(),
    };
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
