//! Checks a request against the lock and the secrets, so that an identity is not replaced or shared
//! by accident.

use crate::{
    disk,
    error::{Result, guard::Guard},
    run::{
        outcome::Outcome,
        request::{Request, Rotate},
    },
    secrets::identity::Secrets,
    state,
    store::directory::Store,
};
use std::collections::{BTreeMap, BTreeSet};

/// Returns the identity that a run starts from, and every guard that the request trips.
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
    let changed_pins = changes(pins, &guarded_pins);
    if request.rotate == Rotate::All {
        guards.extend(irreplaceable_secrets(
            store,
            secrets,
            [new_owner, changed_pins].concat(),
        ));
        return Ok((Secrets::default(), guards));
    }

    guards.extend(store.unusable_secrets());
    if !new_owner.is_empty() && !request.keep_identity {
        guards.push(Guard::OtherOwner { changes: new_owner });
    }
    if !changed_pins.is_empty() {
        guards.push(Guard::ChangedPin {
            changes: changed_pins,
        });
    }
    let mut secrets = secrets.cloned().unwrap_or_default();
    if secrets.identity.is_empty() {
        secrets.identity = request.inherited.clone();
    }
    Ok((secrets, guards))
}

/// Returns the guard that keeps a full rotation from overwriting the secrets file, if there is one.
/// A file at its default place is backed up, and may be overwritten unless it cannot be decrypted.
/// Any other must match the lock. `changes` lists the changed settings, which count against a file
/// outside the directory.
fn irreplaceable_secrets(
    store: &Store,
    secrets: Option<&Secrets>,
    mut changes: Vec<String>,
) -> Option<Guard> {
    let path = store.secrets.path.clone();
    let is_default = [state::SECRETS, state::SOPS_SECRETS]
        .iter()
        .any(|default| path == store.dir.join(default));
    let unusable = store.unusable_secrets();
    if let Some(Guard::Undecryptable { .. }) = unusable {
        return unusable;
    }
    if is_default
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

/// Returns a guard if the secrets come from a pipe, and the outcome has entries that would
/// therefore be lost. A renewed entry may be lost, since the next run renews it again.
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

/// Returns a guard if the directory has no state, but has files of another program's identity.
fn foreign_files(store: &Store, request: &Request) -> Result<Option<Guard>> {
    // `encrypt` may have created the secrets file before there was an identity.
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

/// The owner or the pins of an identity, as values by name.
type Settings = BTreeMap<String, String>;

/// Returns a sentence for each setting in `now` that differs from one of the `records`, which are
/// the lock's and the secrets file's.
fn changes(records: [Option<&Settings>; 2], now: &Settings) -> Vec<String> {
    let mut changes = BTreeSet::new();
    for (key, old) in records.into_iter().flatten().flatten() {
        if let Some(new) = now.get(key).filter(|new| *new != old) {
            changes.insert(format!("{key} was {old:?} and is now {new:?}"));
        }
    }
    changes.into_iter().collect()
}
