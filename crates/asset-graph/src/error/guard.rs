//! The reasons for which a run refuses to go on, so that a cluster's stored keys and IDs are not
//! replaced, or used for another cluster, by accident.

use crate::migrations;
use std::path::PathBuf;

/// A failed safety check: a reason why a run must not use or change the cluster's stored keys and
/// IDs. The calling program adds the advice on what to do.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Guard {
    /// `state/lock.json` records that keys were generated, but the secrets file does not exist.
    #[error(
        "the secrets file {} is missing, but this directory already has cluster secrets{}",
        path.display(),
        copy.as_ref().map(|copy| format!("; this clone has a copy in {}", copy.display())).unwrap_or_default()
    )]
    MissingSecrets {
        /// The path at which the secrets file was expected.
        path: PathBuf,
        /// The path of a backup of the missing secrets file in the `.git` folder, if there is one.
        copy: Option<PathBuf>,
    },
    /// The secrets file cannot be parsed, or one of its non-renewable entries, such as a key,
    /// cannot be loaded.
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
    /// The run would add or replace stored keys, but the secrets were read from a pipe or a device
    /// and cannot be written back.
    #[error("the cluster secrets are read from {}, which is not a regular file, so these new entries would be lost: {}", path.display(), names.join(", "))]
    UnwritableSecrets {
        /// The path of the pipe or device from which the secrets were read.
        path: PathBuf,
        /// The names of the assets whose new keys or IDs could not be saved.
        names: Vec<String>,
    },
    /// The secrets file does not match the hashes in `state/lock.json`. It may belong to another
    /// directory, or be an older copy.
    #[error(
        "the secrets file {} does not match state/lock.json; these entries are missing or different: {}",
        path.display(),
        names.join(", ")
    )]
    WrongSecrets {
        /// The path of the secrets file.
        path: PathBuf,
        /// The names of the entries that `state/lock.json` records, but that the secrets file lacks
        /// or has with another value.
        names: Vec<String>,
    },
    /// The directory has no `state/lock.json`, but holds another program's keys or certificates,
    /// which newly generated ones would replace.
    #[error(
        "this directory has no state/lock.json, but contains {}, which new cluster secrets would overwrite",
        paths.join(", ")
    )]
    ForeignFiles {
        /// The paths in [`Request::foreign`](crate::Request::foreign) that exist.
        paths: Vec<String>,
    },
    /// The stored keys were made for another cluster: a setting in
    /// [`Request::owner`](crate::Request::owner), such as the cluster's name, has changed.
    #[error("the cluster secrets in this directory were generated for another cluster: {}", changes.join("; "))]
    OtherOwner {
        /// A sentence for each setting that has changed, with its old and its new value.
        changes: Vec<String>,
    },
    /// Rotating all keys would overwrite a secrets file that may belong to another cluster.
    #[error(
        "{} may hold the secrets of another cluster ({}), so it was not overwritten",
        path.display(),
        changes.join("; ")
    )]
    SharedSecrets {
        /// The path of the secrets file.
        path: PathBuf,
        /// A sentence for each sign that the secrets file belongs to another cluster.
        changes: Vec<String>,
    },
    /// A setting that the stored keys depend on, such as the key algorithm, has changed since they
    /// were made. These settings are in [`Request::pins`](crate::Request::pins).
    #[error("a setting that the cluster secrets depend on has changed: {}", changes.join("; "))]
    ChangedPin {
        /// A sentence for each setting that has changed, with its old and its new value.
        changes: Vec<String>,
    },
    /// A later release wrote a file in `state/`, in a format that this release cannot read.
    #[error(
        "{} has state format {format}, but this installer version supports only formats up to {}",
        path.display(),
        migrations::FORMAT
    )]
    NewerFormat {
        /// The path of the state file.
        path: PathBuf,
        /// The format version that the state file declares.
        format: u64,
    },
    /// `state/lock.json` has git's merge conflict markers.
    #[error("{} has a merge conflict", path.display())]
    ConflictedLock {
        /// The path of `state/lock.json`.
        path: PathBuf,
    },
    /// `state/lock.json`, or the journal of an interrupted write, is not valid.
    #[error("{} is damaged", path.display())]
    DamagedState {
        /// The path of the damaged file.
        path: PathBuf,
    },
}

impl Guard {
    /// Returns whether this error means that the stored keys are unavailable: the secrets file is
    /// missing, is unreadable, or does not match `state/lock.json`.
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
