//! Reads what earlier runs saved in `state/lock.json`, and works out what this run saves there.

use super::{ca_expiry, migration, upstream::imported::ImportedState};
use crate::{
    distributions::kubernetes::{control_plane::EncryptionKey, nodes::BootstrapToken},
    foundation::{
        history::{
            Boolean, ClusterPinState, DefaultsVersion, FixedSettings, History, Remembered,
            SeenRunning, comma_separated,
        },
        plan::Plan,
        targets::Targets,
    },
    shared::platforms::machines,
};
use asset_graph::{Asset, Result, Store};
use install_config::{Architecture, Defaults, LastRoles, Pool};

/// Reads what earlier runs have recorded in the install directory. With `starts_new_cluster`, the
/// config gets the current defaults, and not those kept for the old cluster.
pub(super) fn recall(
    store: &Store,
    imported: Option<&ImportedState>,
    starts_new_cluster: bool,
) -> Result<History> {
    let mut remembered = remembered(store)?;
    if let Some(imported) = imported {
        remembered.router_ca = imported.router_ca.clone();
    }
    let targets = Targets::recorded(store)?;
    let defaults = if starts_new_cluster {
        Defaults::default()
    } else {
        defaults_of_cluster(store, &remembered, &targets)
    };
    Ok(History {
        targets,
        has_identity: store.identity().next().is_some(),
        identity_ca_expiry: match remembered.ca_expiry {
            Some(_) => None,
            None => ca_expiry::first_in(store.identity()),
        },
        defaults: Defaults {
            installed: remembered.seen_running == Some(SeenRunning::Installed),
            ..defaults
        },
        remembered,
    })
}

/// Reads the values that the last run saved in `state/lock.json`. Version 0.1 saved none, so for
/// its directories they are recovered from the generated files.
pub(super) fn remembered(store: &Store) -> Result<Remembered> {
    let map = store.remembered();
    if map.is_empty() {
        return Ok(migration::from_generated_files(store));
    }
    Remembered::from_map(map)
}

/// Returns the config defaults that the existing cluster was created with, so that upgrading this
/// program does not change it. If `last` does not say whether Secrets are encrypted, an encryption
/// key in the secrets file shows that they are.
fn defaults_of_cluster(store: &Store, last: &Remembered, targets: &Targets) -> Defaults {
    let has = |wanted: String| store.identity().any(|(name, _)| name == wanted);
    let identity_encrypts = has(BootstrapToken.name()).then(|| has(EncryptionKey.name()));
    let recorded_encrypts = last
        .fixed
        .encrypt_secrets
        .map(|value| value == Boolean::True);
    let may_have_booted = !store.has_lost_its_lock() && targets.has_boot_files();
    Defaults {
        encrypt_secrets: recorded_encrypts.or(identity_encrypts),
        is_before_0_2: match last.defaults {
            Some(version) => version == DefaultsVersion::V0_1,
            None => may_have_booted || identity_encrypts == Some(false),
        },
        ..Defaults::default()
    }
}

/// Returns the values that this run saves in `state/lock.json` for the next. `ca_expiry` is left
/// `None`, and is filled in once the CAs have been generated.
pub(super) fn to_remember(plan: &Plan) -> Remembered {
    let config = &plan.config;
    let roles = roles_to_remember(plan);
    let roles = roles.as_ref();
    Remembered {
        control_plane_hosts: roles.map(|roles| comma_separated(&roles.control_plane)),
        arbiter_hosts: roles
            .filter(|roles| !roles.arbiter.is_empty())
            .map(|roles| comma_separated(&roles.arbiter)),
        // Nodes that join an existing cluster do not decide its settings.
        fixed: match config.control_plane {
            Some(_) => FixedSettings::of(config),
            None => FixedSettings::default(),
        },
        kubernetes_version: config.kubernetes.version.clone(),
        defaults: Some(if plan.is_before_0_2 {
            DefaultsVersion::V0_1
        } else {
            DefaultsVersion::V0_2
        }),
        seen_running: plan.seen_running,
        identity_is_newer_than_cluster: plan.identity_is_newer_than_cluster,
        is_drop_in: plan.is_drop_in,
        release_in_name: plan.program.release.clone(),
        release_image_version: config
            .release
            .as_ref()
            .and_then(|release| release.version_of_variable_image()),
        default_architecture: Some(plan.program.architecture)
            .filter(|architecture| *architecture != Architecture::default()),
        os_image_stream: config.os_stream(),
        has_machine_api: config.machine_api.is_none() && machines::are_wanted(plan),
        router_ca: plan.router_ca.clone(),
        cluster_pin: cluster_pin_state(plan),
        // Until there is user-data, no node can have run `kubeadm init`.
        first_node: plan
            .first_node
            .clone()
            .filter(|_| plan.targets.has_boot_files()),
        ca_expiry: None,
    }
}

/// Returns the hosts that are not workers, or `None` if no host may lack a role. An installed
/// cluster's earlier ones stay unless they are now workers, so that a master which is left out while
/// it is replaced comes back as a master.
fn roles_to_remember(plan: &Plan) -> Option<LastRoles> {
    let config = &plan.config;
    let last = plan.last_roles.clone().filter(|_| config.is_installed());
    let mut hosts = config.pools().flat_map(|pool| &pool.hosts);
    if last.is_none() && hosts.all(|host| host.described_network.is_none()) {
        return None;
    }
    let mut roles = last.unwrap_or_default();
    for text in config.pools().flat_map(names_and_macs) {
        roles.control_plane.remove(&text);
        roles.arbiter.remove(&text);
    }
    roles
        .control_plane
        .extend(config.control_plane.iter().flat_map(names_and_macs));
    roles
        .arbiter
        .extend(config.arbiter.iter().flat_map(names_and_macs));
    Some(roles)
}

fn names_and_macs(pool: &Pool) -> impl Iterator<Item = String> {
    let hosts = pool.hosts.iter();
    hosts.flat_map(|host| host.macs().chain([host.name.as_str()]).map(String::from))
}

/// Returns what this run makes of the `cluster` section of `release.json`, if there is one.
fn cluster_pin_state(plan: &Plan) -> Option<ClusterPinState> {
    let release = plan.config.release.as_ref()?;
    match release.cluster {
        Some(_) => Some(ClusterPinState::Used),
        None => release
            .has_unused_cluster
            .then_some(ClusterPinState::Outdated),
    }
}
