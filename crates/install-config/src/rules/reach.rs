//! Whether the machines can reach each other, among the cluster's own networks and past its proxy.

use super::endpoint::{self, ENDPOINT};
use crate::{config::Distribution, draft::Draft, lint::Lint};
use ipnet::IpNet;
use std::net::IpAddr;

pub(super) fn apply(draft: &mut Draft) {
    overlaps(draft);
    if draft.distribution == Some(Distribution::Kubernetes) {
        both_families(draft);
    }
    if draft.creates_kubeadm_cluster() {
        past_the_proxy(draft);
    }
}

/// Each network is named once, with the first machine in it.
fn overlaps(draft: &mut Draft) {
    let mut outside = Vec::new();
    for pool in draft.pools() {
        outside.extend(draft.addresses(&pool));
    }
    let (endpoint, _) = endpoint::split(&draft.text(ENDPOINT));
    if let Ok(address) = endpoint.trim_matches(['[', ']']).parse::<IpAddr>() {
        outside.push((ENDPOINT.into(), address.into()));
    }
    for (list, whose) in [("serviceNetwork", "service"), ("clusterNetwork", "pod")] {
        for (_, network) in draft.networks(list) {
            let first = outside
                .iter()
                .find(|(_, own)| network.contains(own) || own.contains(&network));
            if let Some((path, _)) = first {
                draft.warn(
                    Lint::NetworksOverlap,
                    path,
                    format!("overlaps the {whose} network, {network}"),
                    format!("set networking.{list} to one that no machine is in"),
                );
            }
        }
    }
}

fn both_families(draft: &mut Draft) {
    if draft.networks("serviceNetwork").len() < 2 {
        return;
    }
    for pool in draft.pools() {
        for host in draft.items(&format!("{pool}.hosts")) {
            let path = format!("{host}.addresses");
            let texts = draft.texts(&path);
            let ipv6 = texts.iter().filter(|text| text.contains(':')).count();
            if !texts.is_empty() && [0, texts.len()].contains(&ipv6) {
                draft.warn(
                    Lint::SingleStackHost,
                    &path,
                    "are of one IP family, in a dual-stack cluster",
                    "add an address of the other",
                );
            }
        }
    }
}

fn past_the_proxy(draft: &mut Draft) {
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
