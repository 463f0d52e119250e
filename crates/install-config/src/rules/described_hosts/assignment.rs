//! Chooses the pool of each described machine, from its role.

use super::{descriptions::Description, roles::Role};
use crate::{context::LastRoles, draft::Draft, fields::AGENT, lint::Lint};
use std::{collections::BTreeSet, net::IpAddr};

/// Returns each of `machines` with the config path of its pool, in the same order.
///
/// The control plane and then the arbiter pool are filled up to their replicas: first with the
/// machines of that role, and then with those of none, of which the rendezvous host comes first.
/// The rest are workers. In an installed cluster, a machine without a role keeps the one that it has
/// in `last_roles`, and a new one is a worker.
pub(super) fn assign(
    draft: &mut Draft,
    mut machines: Vec<Description>,
    last_roles: Option<&LastRoles>,
) -> Vec<(Description, String)> {
    if draft.is_installed() {
        for machine in machines.iter_mut().filter(|machine| machine.role.is_none()) {
            match last_roles {
                Some(last) => machine.role = Some(last_role(last, machine)),
                // The file may list the whole cluster, or only a new worker.
                None if machine.path.starts_with(AGENT) => draft.require(
                    &machine.field("role"),
                    "write master, arbiter or worker; the role is required because the cluster \
                     was installed without this file",
                ),
                None => {}
            }
        }
    }
    let rendezvous: Option<IpAddr> = draft.parsed(&format!("{AGENT}.rendezvousIP"));
    let is_rendezvous = |machine: &Description| {
        let mut addresses = machine
            .network
            .iter()
            .flat_map(|network| &network.addresses);
        addresses.any(|(_, address)| Some(address.addr()) == rendezvous)
    };
    for role in [Role::Master, Role::Arbiter] {
        let Some(pool) = role.pool(draft) else {
            continue;
        };
        let replicas = draft.number(&format!("{pool}.replicas"));
        let mut free = replicas.saturating_sub(draft.items(&format!("{pool}.hosts")).len() as u64);
        for machine in machines
            .iter_mut()
            .filter(|machine| machine.role == Some(role))
        {
            match free.checked_sub(1) {
                Some(left) => free = left,
                None => one_too_many(draft, machine, &pool),
            }
        }
        let mut open = Vec::from_iter(machines.iter_mut().filter(|machine| machine.role.is_none()));
        open.sort_by_key(|machine| !is_rendezvous(machine));
        for (machine, _) in open.into_iter().zip(0..free) {
            machine.role = Some(role);
        }
    }
    let with_pool = |machine: Description| {
        let pool = machine.role.unwrap_or(Role::Worker).pool(draft)?;
        Some((machine, pool))
    };
    machines.into_iter().filter_map(with_pool).collect()
}

/// Returns the role that was recorded for the name or a MAC address of `machine`, or else `Worker`.
fn last_role(last: &LastRoles, machine: &Description) -> Role {
    let macs = || machine.cards.iter().map(|card| &card.mac);
    let is_in = |known: &BTreeSet<String>| {
        macs()
            .chain([&machine.name])
            .any(|text| known.contains(text))
    };
    if is_in(&last.control_plane) {
        Role::Master
    } else if is_in(&last.arbiter) {
        Role::Arbiter
    } else {
        Role::Worker
    }
}

/// Handles a machine whose role is that of the full pool at the config path `pool`, as
/// openshift-install does: it is an error in `agent-config.yaml`, and otherwise becomes a worker.
/// An installed cluster may have grown, so there the machine keeps its role.
fn one_too_many(draft: &mut Draft, machine: &mut Description, pool: &str) {
    if draft.is_installed() {
        return;
    }
    let (path, fix) = (
        machine.field("role"),
        "change the role, or raise the replicas",
    );
    let problem = format!("is given to more hosts than {pool}.replicas allows");
    if machine.path.starts_with(AGENT) {
        draft.error(&path, problem, fix);
    } else {
        let problem = format!("{problem}, so this host becomes a worker");
        draft.warn(Lint::UnusedSetting, &path, problem, fix);
    }
    machine.role = Some(Role::Worker);
}
