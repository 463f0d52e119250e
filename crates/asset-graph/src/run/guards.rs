//! Checks a run's options against `state/lock.json` and the secrets file, so that a cluster's
//! stored keys and IDs are not replaced, or used for another cluster, by accident.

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

/// Runs the safety checks on the stored keys and IDs. Returns the secrets that the run starts from
/// (empty if all are being rotated), and a [`Guard`] for each check that failed.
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

/// Returns an error if rotating all keys must not overwrite the secrets file. A file that cannot be
/// decrypted is always refused. Otherwise, an empty file or one at the default path may be
/// overwritten (it is backed up), and any other must match `state/lock.json`. A file outside the
/// directory is also refused if `changes`, which describes changed cluster settings, is not empty.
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
        changes.push("it does not match state/lock.json".into());
    }
    (!changes.is_empty()).then_some(Guard::SharedSecrets { path, changes })
}

/// Returns an error if the secrets were read from a pipe, and `outcome` has new or changed entries
/// that therefore cannot be saved. Renewed certificates do not count, since the next run renews
/// them again.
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

/// Returns an error if the directory has no state from this program, but a path in
/// `request.foreign` shows that another program has generated keys there.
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

/// Settings that are recorded with the stored keys, such as the cluster's name or the key
/// algorithm, as values by name.
type Settings = BTreeMap<String, String>;

/// Returns a sentence for each setting whose value in `now` differs from a recorded one. `records`
/// are the values in `state/lock.json` and in the secrets file, where those exist.
fn changes(records: [Option<&Settings>; 2], now: &Settings) -> Vec<String> {
    let mut changes = BTreeSet::new();
    for (key, old) in records.into_iter().flatten().flatten() {
        if let Some(new) = now.get(key).filter(|new| *new != old) {
            changes.insert(format!("{key} was {old:?} and is now {new:?}"));
        }
    }
    changes.into_iter().collect()
}
