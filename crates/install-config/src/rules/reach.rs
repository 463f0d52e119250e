//! Warns if the machines might not reach each other, because of the cluster's networks or its
//! proxy.

use super::endpoint::{self, ENDPOINT};
use crate::{
    config::Distribution,
    draft::{Draft, machines::DraftHost},
    lint::Lint,
};
use ipnet::IpNet;
use std::net::IpAddr;

/// Warns about overlapping networks, single-stack hosts in a dual-stack cluster, and nodes behind
/// the proxy.
pub(super) fn apply(draft: &mut Draft, hosts: &[DraftHost]) {
    overlaps(draft, hosts);
    if draft.distribution == Some(Distribution::Kubernetes) {
        both_families(draft, hosts);
    }
    if draft.creates_kubeadm_cluster() {
        nodes_behind_proxy(draft);
    }
}

/// Warns if a service or pod network overlaps a host's subnet or contains the API's IP address.
/// Each such network gets one warning, on the first address that it overlaps.
fn overlaps(draft: &mut Draft, hosts: &[DraftHost]) {
    let in_pools = hosts.iter().filter(|host| host.pool.is_some());
    let mut machines: Vec<_> = in_pools.flat_map(DraftHost::static_addresses).collect();
    let (endpoint, _) = endpoint::split(&draft.text(ENDPOINT));
    if let Ok(address) = endpoint.trim_matches(['[', ']']).parse::<IpAddr>() {
        machines.push((ENDPOINT.into(), address.into()));
    }
    for (list, purpose) in [("serviceNetwork", "service"), ("clusterNetwork", "pod")] {
        for (_, network) in draft.networks(list) {
            let first = machines
                .iter()
                .find(|(_, address)| network.contains(address) || address.contains(&network));
            if let Some((path, _)) = first {
                draft.warn(
                    Lint::NetworksOverlap,
                    path,
                    format!("overlaps the {purpose} network, {network}"),
                    format!("set networking.{list} to one that no machine is in"),
                );
            }
        }
    }
}

/// Warns about each host of a dual-stack cluster whose static addresses are all of one IP family.
fn both_families(draft: &mut Draft, hosts: &[DraftHost]) {
    if draft.networks("serviceNetwork").len() < 2 {
        return;
    }
    for host in hosts.iter().filter(|host| !host.addresses.is_empty()) {
        let ipv6 = host
            .addresses
            .iter()
            .flatten()
            .filter(|address| address.addr().is_ipv6());
        if [0, host.addresses.len()].contains(&ipv6.count()) {
            draft.warn(
                Lint::SingleStackHost,
                &host.field("addresses"),
                "are of one IP family, in a dual-stack cluster",
                "add an address of the other",
            );
        }
    }
}

/// Warns if the control plane would reach some nodes through the proxy, because their addresses are
/// not known and so are not in `NO_PROXY`.
fn nodes_behind_proxy(draft: &mut Draft) {
    const MACHINES: &str = "networking.machineNetwork";
    if !draft.has("proxy.httpsProxy") || draft.has(MACHINES) {
        return;
    }
    let is_handled = |entry: &str| entry == "*" || entry.trim().parse::<IpNet>().is_ok();
    if draft.text("proxy.noProxy").split(',').any(is_handled) {
        return;
    }
    for pool in draft.pools() {
        let hosts = draft.items(&format!("{pool}.hosts"));
        let is_static = |host: &String| draft.has(&format!("{host}.addresses"));
        let has_machines = draft.number(&format!("{pool}.replicas")) > 0;
        if hosts.is_empty() && has_machines || !hosts.iter().all(is_static) {
            return draft.warn(
                Lint::NodesBehindProxy,
                "proxy",
                format!("without {MACHINES}, the control plane asks the proxy for the nodes"),
                "add the nodes' network: networking: {machineNetwork: [{cidr: 192.0.2.0/24}]}",
            );
        }
    }
}
