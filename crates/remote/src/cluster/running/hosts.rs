//! Compares the hosts in the install config with an OpenShift cluster's Nodes.
//!
//! The machine config operator keeps a node up to date, and the directory does not. So a host's
//! state is what that operator's daemon has noted on the Node.

use crate::{cluster::printable, live::HostState};
use install_config::Config;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use std::collections::BTreeMap;

const PREFIX: &str = "machineconfiguration.openshift.io";

/// The state of one listed host, or of a Node that is not listed.
pub struct HostStatus {
    /// The name of the host or the Node.
    pub name: String,
    /// The pool in which the config lists the host.
    pub pool: Option<String>,
    /// How the host compares with the directory and with its pool's machine config.
    pub state: HostState,
    /// Why the host is stale.
    pub reason: Option<String>,
}

/// Returns the state of each host in `config`, and then of each other one of `nodes`.
pub(super) fn compare(config: &Config, nodes: Vec<ObjectMeta>) -> Vec<HostStatus> {
    let by_name = |node: ObjectMeta| Some((node.name?, node.annotations.unwrap_or_default()));
    let mut nodes = BTreeMap::from_iter(nodes.into_iter().filter_map(by_name));
    let mut hosts = Vec::new();
    for pool in config.pools() {
        for host in &pool.hosts {
            let (state, reason) = match nodes.remove(&host.name) {
                Some(annotations) => state_of(&annotations),
                None => (HostState::Absent, None),
            };
            hosts.push(HostStatus {
                name: host.name.clone(),
                pool: Some(pool.name.clone()),
                state,
                reason,
            });
        }
    }
    hosts.extend(nodes.into_keys().map(|name| HostStatus {
        name: printable(&name),
        pool: None,
        state: HostState::Unlisted,
        reason: None,
    }));
    hosts
}

/// Returns the state that a Node's annotations show, and the reason if it is stale.
fn state_of(annotations: &BTreeMap<String, String>) -> (HostState, Option<String>) {
    let noted = |key: &str| Some(printable(annotations.get(&format!("{PREFIX}/{key}"))?));
    let Some((current, desired)) = noted("currentConfig").zip(noted("desiredConfig")) else {
        return (HostState::Unknown, None);
    };
    // The daemon's own reason is left out, since it may quote a file.
    let reason = match noted("state") {
        Some(state) if state == "Degraded" || state == "Unreconcilable" => {
            format!("its machine config daemon is {state}")
        }
        _ if current != desired => format!("it has {current}, and is being updated to {desired}"),
        _ => return (HostState::Current, None),
    };
    (HostState::Stale, Some(reason))
}
