//! The reasons for which a run refuses to go on, so that an identity is not replaced or shared by
//! accident.

use crate::migrations;
use std::path::PathBuf;

/// A reason not to touch the identity. What to do about it is for the program to say.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Guard {
    /// The lock names an identity, and the secrets file is not there.
    #[error(
        "this directory has an identity, but its secrets file {} is missing{}",
        path.display(),
        copy.as_ref().map(|copy| format!("; this clone has a copy in {}", copy.display())).unwrap_or_default()
    )]
    MissingSecrets {
        /// The secrets file.
        path: PathBuf,
        /// The copy in git's own folder, if there is one.
        copy: Option<PathBuf>,
    },
    /// The secrets file cannot be parsed.
    #[error("the secrets file {} is damaged", path.display())]
    DamagedSecrets {
        /// The secrets file.
        path: PathBuf,
    },
    /// git has left a conflict in the secrets file, and no longer has its two sides.
    #[error("the secrets file {} has a merge conflict", path.display())]
    ConflictedSecrets {
        /// The secrets file.
        path: PathBuf,
    },
    /// sops cannot open the secrets file.
    #[error("the secrets file {} cannot be decrypted: {cause}", path.display())]
    Undecryptable {
        /// The secrets file.
        path: PathBuf,
        /// What sops has said, or that it is missing.
        cause: programs::Error,
    },
    /// The identity must grow or change, and the secrets cannot be written back.
    #[error("the secrets come from {}, which is no file, so these would be lost: {}", path.display(), names.join(", "))]
    UnwritableSecrets {
        /// The pipe or the device.
        path: PathBuf,
        /// The entries that are new.
        names: Vec<String>,
    },
    /// The secrets file is another directory's, or an older copy.
    #[error(
        "the secrets file {} lacks or contradicts these entries of the lock: {}",
        path.display(),
        names.join(", ")
    )]
    WrongSecrets {
        /// The secrets file.
        path: PathBuf,
        /// The entries that differ.
        names: Vec<String>,
    },
    /// Another program has made an identity here.
    #[error(
        "this directory has no state, but holds {}, which a new identity would replace",
        paths.join(", ")
    )]
    ForeignFiles {
        /// Those of [`Request::foreign`] that exist.
        paths: Vec<String>,
    },
    /// [`Request::owner`] has changed.
    #[error("the identity here was made for another cluster: {}", changes.join("; "))]
    OtherOwner {
        /// A sentence for each setting.
        changes: Vec<String>,
    },
    /// A rotation would overwrite a secrets file that belongs to another owner.
    #[error(
        "{} may hold the identity of another cluster ({}), and is not overwritten",
        path.display(),
        changes.join("; ")
    )]
    SharedSecrets {
        /// The secrets file.
        path: PathBuf,
        /// A sentence for each difference.
        changes: Vec<String>,
    },
    /// One of [`Request::pins`] has changed.
    #[error("what the identity rests on has changed: {}", changes.join("; "))]
    ChangedPin {
        /// A sentence for each setting.
        changes: Vec<String>,
    },
    /// A later release wrote the state.
    #[error(
        "{} has state format {format}, and this program reads up to {}",
        path.display(),
        migrations::FORMAT
    )]
    NewerFormat {
        /// The state file.
        path: PathBuf,
        /// Its format.
        format: u64,
    },
    /// git has left a conflict in the lock.
    #[error("{} has a merge conflict", path.display())]
    ConflictedLock {
        /// The lock.
        path: PathBuf,
    },
    /// The lock or a journal cannot be parsed.
    #[error("{} is damaged", path.display())]
    DamagedState {
        /// The state file.
        path: PathBuf,
    },
}

impl Guard {
    /// Whether the identity is out of reach, as opposed to in doubt.
    pub fn hides_identity(&self) -> bool {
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
