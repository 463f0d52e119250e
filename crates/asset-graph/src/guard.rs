//! Keeps an identity from being replaced or shared by accident.

use crate::{Outcome, Request, Result, Rotate, Store, disk, secrets::Secrets, state};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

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
        state::FORMAT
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

/// The identity that a run starts from, and every guard that it trips.
pub(crate) fn check(store: &Store, request: &Request) -> Result<(Secrets, Vec<Guard>)> {
    let secrets = store.secrets.content()?;
    let lock = store.lock.as_ref();
    let mut guards = Vec::from_iter(foreign_files(store, request)?);

    let owners = [
        lock.map(|lock| &lock.owner),
        secrets.map(|secrets| &secrets.owner),
    ];
    let new_owner = changes(owners, &request.owner);
    let pins = [
        lock.map(|lock| &lock.pins),
        secrets.map(|secrets| &secrets.pins),
    ];
    let mut guarded_pins = request.pins.clone();
    guarded_pins.retain(|name, _| !request.accepted_pins.contains(name));
    let moved = changes(pins, &guarded_pins);
    if request.rotate == Rotate::All {
        guards.extend(irreplaceable_secrets(
            store,
            secrets,
            [new_owner, moved].concat(),
        ));
        return Ok((Secrets::default(), guards));
    }

    guards.extend(unusable_secrets(store, secrets));
    if !new_owner.is_empty() && !request.keep_identity {
        guards.push(Guard::OtherOwner { changes: new_owner });
    }
    if !moved.is_empty() {
        guards.push(Guard::ChangedPin { changes: moved });
    }
    let mut secrets = secrets.cloned().unwrap_or_default();
    if secrets.identity.is_empty() {
        secrets.identity = request.inherited.clone();
    }
    Ok((secrets, guards))
}

/// The directory's own file is backed up, whatever it holds. Any other must be the lock's.
fn irreplaceable_secrets(
    store: &Store,
    secrets: Option<&Secrets>,
    mut changes: Vec<String>,
) -> Option<Guard> {
    let path = store.secrets.path.clone();
    let is_own = [state::SECRETS, state::SOPS_SECRETS]
        .iter()
        .any(|own| path == store.dir.join(own));
    let unusable = unusable_secrets(store, secrets);
    if let Some(Guard::Undecryptable { .. }) = unusable {
        return unusable;
    }
    if is_own
        || !store.secrets.exists()
        || secrets.is_some_and(|secrets| secrets.identity.is_empty())
    {
        return None;
    }
    if path.starts_with(&store.dir) {
        changes.clear();
    }
    if unusable.is_some() || store.lock.is_none() {
        changes.push("it is not the one that this directory records".into());
    }
    (!changes.is_empty()).then_some(Guard::SharedSecrets { path, changes })
}

/// What can be renewed may be lost, since the next run renews it again.
pub(crate) fn unwritable_secrets(store: &Store, outcome: &Outcome) -> Option<Guard> {
    if !store.secrets.is_pipe || !outcome.guards.is_empty() {
        return None;
    }
    let old = store.secrets.content().ok().flatten();
    let mut names = Vec::new();
    for (name, entry) in &outcome.secrets.identity {
        let kept = old.and_then(|old| old.identity.get(name));
        let is_renewed = kept.is_some() && !outcome.lock.identity.contains_key(name);
        if kept != Some(entry) && !is_renewed {
            names.push(name.clone());
        }
    }
    let path = store.secrets.path.clone();
    (!names.is_empty()).then_some(Guard::UnwritableSecrets { path, names })
}

fn foreign_files(store: &Store, request: &Request) -> Result<Option<Guard>> {
    // `encrypt` may have begun the file before there was an identity.
    let is_empty = matches!(store.secrets.content(), Ok(Some(secrets)) if secrets.owner.is_empty());
    if store.lock.is_some() || store.has_lost_its_lock() && store.secrets.exists() && !is_empty {
        return Ok(None);
    }
    let mut paths = Vec::new();
    for path in &request.foreign {
        if disk::is_file(&store.dir.join(path))? || !store.entries(path, 1)?.is_empty() {
            paths.push(path.clone());
        }
    }
    Ok((!paths.is_empty()).then_some(Guard::ForeignFiles { paths }))
}

/// Compares the secrets with the lock.
pub(crate) fn unusable_secrets(store: &Store, secrets: Option<&Secrets>) -> Option<Guard> {
    let path = store.secrets.path.clone();
    if let Some(cause) = store.secrets.undecryptable.clone() {
        return Some(Guard::Undecryptable { path, cause });
    }
    let Some(secrets) = secrets else {
        if store.secrets.has_conflict {
            return Some(Guard::ConflictedSecrets { path });
        } else if store.secrets.exists() {
            return Some(Guard::DamagedSecrets { path });
        }
        let has_identity = !store.lock.as_ref()?.identity.is_empty();
        return has_identity.then(|| Guard::MissingSecrets {
            path,
            copy: store.identity_copy(),
        });
    };
    let mut names = Vec::new();
    for (name, fingerprint) in &store.lock.as_ref()?.identity {
        if secrets.fingerprint(name).as_ref() != Some(fingerprint) {
            names.push(name.clone());
        }
    }
    (!names.is_empty()).then_some(Guard::WrongSecrets { path, names })
}

type Settings = BTreeMap<String, String>;

/// How `now` differs from what the lock and the secrets have recorded.
fn changes(records: [Option<&Settings>; 2], now: &Settings) -> Vec<String> {
    let mut changes = BTreeSet::new();
    for (key, old) in records.into_iter().flatten().flatten() {
        if let Some(new) = now.get(key).filter(|new| *new != old) {
            changes.insert(format!("{key} was {old:?} and is now {new:?}"));
        }
    }
    changes.into_iter().collect()
}
