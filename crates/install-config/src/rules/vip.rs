//! The address that stands in for a load balancer.

use super::endpoint::{self, ENDPOINT};
use crate::{draft::Draft, lint::Lint, platform::common::interface::PlatformRules};
use ipnet::IpNet;
use std::net::IpAddr;

const VIP: &str = "kubernetes.vip";
/// Their networks deliver only to addresses that the cloud has assigned, and carry no VRRP.
const ROUTED_CLOUDS: [&str; 4] = ["aws", "azure", "gcp", "ibmcloud"];

pub(super) fn apply(draft: &mut Draft, platform: &dyn PlatformRules) {
    let Some(vip) = draft.parsed::<IpAddr>(VIP) else {
        return;
    };
    if draft.has_error(VIP) {
        return;
    }
    if let Some(problem) = why_taken(draft, vip) {
        let fix = "choose an unused address on the control plane's network";
        return draft.error(VIP, problem, fix);
    }
    if let Some((problem, fix)) = why_unreachable(draft, vip, platform) {
        draft.warn(Lint::VipUnreachable, VIP, problem, fix);
    }
    let (host, _) = endpoint::split(&draft.text(ENDPOINT));
    let endpoint = host.trim_matches(['[', ']']).parse::<IpAddr>();
    if endpoint.is_ok_and(|endpoint| endpoint != vip) {
        draft.warn(
            Lint::UnusedSetting,
            VIP,
            format!("is not used by nodes or by auth/kubeconfig, since {ENDPOINT} is {host}"),
            format!("remove {ENDPOINT}, or make it a name for the VIP"),
        );
    }
}

/// The networks of the control plane's hosts, or else those of all machines.
fn own_networks(draft: &Draft) -> Vec<(String, IpNet)> {
    let addresses = draft.addresses("controlPlane");
    if addresses.is_empty() {
        draft.networks("machineNetwork")
    } else {
        addresses
    }
}

fn why_taken(draft: &Draft, vip: IpAddr) -> Option<String> {
    if vip.is_unspecified() || vip.is_loopback() || vip.is_multicast() {
        return Some("is not an address that a machine can hold".into());
    }
    for pool in draft.pools() {
        for host in draft.items(&format!("{pool}.hosts")) {
            if draft.parsed(&format!("{host}.gateway")) == Some(vip) {
                return Some(format!("is the same as {host}.gateway"));
            }
        }
        for (path, address) in draft.addresses(&pool) {
            if address.addr() == vip {
                return Some(format!("is the same as {path}"));
            }
        }
    }
    for list in ["serviceNetwork", "clusterNetwork"] {
        for (path, network) in draft.networks(list) {
            if network.contains(&vip) {
                return Some(format!("lies in {path}, {network}"));
            }
        }
    }
    for (_, network) in own_networks(draft) {
        let is_edge = [network.network(), network.broadcast()].contains(&vip);
        if is_edge && vip.is_ipv4() && network.prefix_len() < 31 {
            return Some(format!("is the first or last of {}", network.trunc()));
        }
    }
    None
}

fn why_unreachable(
    draft: &Draft,
    vip: IpAddr,
    platform: &dyn PlatformRules,
) -> Option<(String, &'static str)> {
    if ROUTED_CLOUDS.contains(&platform.name()) {
        return Some((
            format!("cannot move between machines on {}", platform.name()),
            "use the cloud's load balancer, and set kubernetes.endpoint",
        ));
    }
    let networks = own_networks(draft);
    let is_near = networks.iter().any(|(_, network)| network.contains(&vip));
    (!networks.is_empty() && !is_near).then(|| {
        (
            "lies in none of the control plane's networks".into(),
            "choose an address on their link, or route it there",
        )
    })
}
