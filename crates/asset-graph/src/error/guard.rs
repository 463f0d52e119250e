//! The reasons for which a run refuses to go on, so that an identity is not replaced or shared by
//! accident.

use crate::migrations;
use std::path::PathBuf;

/// A reason why a run must not use or change the identity. The calling program adds the advice on
/// what to do.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Guard {
    /// The lock names an identity, and the secrets file is not there.
    #[error(
        "this directory has an identity, but its secrets file {} is missing{}",
        path.display(),
        copy.as_ref().map(|copy| format!("; this clone has a copy in {}", copy.display())).unwrap_or_default()
    )]
    MissingSecrets {
        /// The path at which the secrets file was expected.
        path: PathBuf,
        /// The path of a copy of the identity in the `.git` folder, if there is one.
        copy: Option<PathBuf>,
    },
    /// The secrets file cannot be parsed.
    #[error("the secrets file {} is damaged", path.display())]
    DamagedSecrets {
        /// The path of the secrets file.
        path: PathBuf,
    },
    /// The secrets file has git's conflict markers, and git cannot supply the two sides to merge.
    #[error("the secrets file {} has a merge conflict", path.display())]
    ConflictedSecrets {
        /// The path of the secrets file.
        path: PathBuf,
    },
    /// sops cannot open the secrets file.
    #[error("the secrets file {} cannot be decrypted: {cause}", path.display())]
    Undecryptable {
        /// The path of the secrets file.
        path: PathBuf,
        /// The error from running sops.
        cause: programs::Error,
    },
    /// The run would add to the identity or change it, but the secrets come from a pipe or a device
    /// and cannot be written back.
    #[error("the secrets come from {}, which is no file, so these would be lost: {}", path.display(), names.join(", "))]
    UnwritableSecrets {
        /// The path of the pipe or the device.
        path: PathBuf,
        /// The names of the entries that would be lost.
        names: Vec<String>,
    },
    /// The secrets file is another directory's, or an older copy.
    #[error(
        "the secrets file {} lacks or contradicts these entries of the lock: {}",
        path.display(),
        names.join(", ")
    )]
    WrongSecrets {
        /// The path of the secrets file.
        path: PathBuf,
        /// The names of the lock's entries that the file lacks or has with another value.
        names: Vec<String>,
    },
    /// Another program has made an identity here.
    #[error(
        "this directory has no state, but holds {}, which a new identity would replace",
        paths.join(", ")
    )]
    /// The directory has no state, but holds files of an identity that another program has made.
    ForeignFiles {
        /// The paths in [`Request::foreign`](crate::Request::foreign) that exist.
        paths: Vec<String>,
    },
    /// The identity was made for another [`Request::owner`](crate::Request::owner).
    #[error("the identity here was made for another cluster: {}", changes.join("; "))]
    OtherOwner {
        /// A sentence for each setting that has changed.
        changes: Vec<String>,
    },
    /// A rotation would overwrite a secrets file that belongs to another owner.
    #[error(
        "{} may hold the identity of another cluster ({}), and is not overwritten",
        path.display(),
        changes.join("; ")
    )]
    SharedSecrets {
        /// The path of the secrets file.
        path: PathBuf,
        /// A sentence for each sign that the file is another cluster's.
        changes: Vec<String>,
    },
    /// One of the [`Request::pins`](crate::Request::pins) has changed since the identity was made.
    #[error("what the identity rests on has changed: {}", changes.join("; "))]
    ChangedPin {
        /// A sentence for each setting that has changed.
        changes: Vec<String>,
    },
    /// A later release wrote the state.
    #[error(
        "{} has state format {format}, and this program reads up to {}",
        path.display(),
        migrations::FORMAT
    )]
    /// A later release wrote a state file, in a format that this one cannot read.
    NewerFormat {
        /// The path of the state file.
        path: PathBuf,
        /// The number of the file's format.
        format: u64,
    },
    /// git has left a conflict in the lock.
    #[error("{} has a merge conflict", path.display())]
    ConflictedLock {
        /// The path of the lock.
        path: PathBuf,
    },
    /// The lock or a journal cannot be parsed.
    #[error("{} is damaged", path.display())]
    DamagedState {
        /// The path of the damaged file.
        path: PathBuf,
    },
}

impl Guard {
    /// Returns whether the guard means that the directory's identity cannot be read, because the
    /// secrets file is missing, unreadable or not the one that the lock records.
    pub fn identity_is_unreadable(&self) -> bool {
        matches!(
            self,
            Self::MissingSecrets { .. }
                | Self::DamagedSecrets { .. }
                | Self::ConflictedSecrets { .. }
                | Self::WrongSecrets { .. }
                | Self::Undecryptable { .. }
        )
    }
}
