//! Checks `kubernetes.vip`, the virtual IP address that takes the place of a load balancer for the
//! API.

use super::{
    addresses,
    endpoint::{self, ENDPOINT},
};
use crate::{
    config::platform::PlatformName,
    draft::{Draft, machines::DraftHost},
    lint::Lint,
};
use ipnet::IpNet;
use std::net::IpAddr;

const VIP: &str = "kubernetes.vip";
/// The clouds on which a VIP cannot work. Their networks deliver only to addresses that the cloud
/// has assigned, and carry no VRRP.
const ROUTED_CLOUDS: [PlatformName; 4] = [
    PlatformName::Aws,
    PlatformName::Azure,
    PlatformName::Gcp,
    PlatformName::IbmCloud,
];

/// Checks `kubernetes.vip`, the API's virtual IP address. An address that is taken or reserved, or
/// that the platform cannot move, is an error. One that needs a route or is unused gives a warning.
pub(super) fn apply(draft: &mut Draft, hosts: &[DraftHost], platform: PlatformName) {
    let Some(vip) = draft.parsed::<IpAddr>(VIP) else {
        return;
    };
    if draft.has_error(VIP) {
        return;
    }
    if let Some(problem) = why_taken(draft, hosts, vip) {
        let fix = "choose an unused address on the control plane's network";
        return draft.error(VIP, problem, fix);
    }
    reachability(draft, hosts, vip, platform);
    let (host, _) = endpoint::split(&draft.text(ENDPOINT));
    let endpoint = host.trim_matches(['[', ']']).parse::<IpAddr>();
    if endpoint.is_ok_and(|endpoint| endpoint != vip) {
        draft.warn(
            Lint::UnusedSetting,
            VIP,
            format!("is not used by nodes or by auth/kubeconfig, since {ENDPOINT} is {host}"),
            format!("remove {ENDPOINT}, or set it to a DNS name for the VIP"),
        );
    }
}

/// Returns the static addresses of the control plane's hosts, or the machine networks if there are
/// none, as (config path, network) pairs.
fn control_plane_networks(draft: &Draft, hosts: &[DraftHost]) -> Vec<(String, IpNet)> {
    let members = hosts.iter().filter(|host| host.is_in("controlPlane"));
    let addresses: Vec<_> = members.flat_map(DraftHost::static_addresses).collect();
    if addresses.is_empty() {
        draft.networks("machineNetwork")
    } else {
        addresses
    }
}

/// Returns why `vip` cannot be the API's virtual IP address, as text for an error message: for
/// example, a host has it already. Returns `None` if no conflict is found.
fn why_taken(draft: &Draft, hosts: &[DraftHost], vip: IpAddr) -> Option<String> {
    for host in hosts {
        if host.gateway == Some(vip) {
            return Some(format!("is the same as {}", host.field("gateway")));
        }
        if let Some((path, _)) = host
            .static_addresses()
            .find(|(_, address)| address.addr() == vip)
        {
            return Some(format!("is the same as {path}"));
        }
    }
    for list in ["serviceNetwork", "clusterNetwork"] {
        for (path, network) in draft.networks(list) {
            if network.contains(&vip) {
                return Some(format!("is inside {path}, {network}"));
            }
        }
    }
    let networks = control_plane_networks(draft, hosts).into_iter();
    addresses::why_unusable(vip, networks.map(|(_, network)| network))
}

/// Reports `vip` if other machines cannot reach it, or only through a route.
fn reachability(draft: &mut Draft, hosts: &[DraftHost], vip: IpAddr, platform: PlatformName) {
    if ROUTED_CLOUDS.contains(&platform) {
        return draft.allowable_error(
            Lint::VipUnreachable,
            VIP,
            format!("cannot move between machines on {platform}"),
            "use the cloud's load balancer, and set kubernetes.endpoint",
        );
    }
    let networks = control_plane_networks(draft, hosts);
    let is_near = networks.iter().any(|(_, network)| network.contains(&vip));
    if !networks.is_empty() && !is_near {
        draft.warn(
            Lint::VipUnreachable,
            VIP,
            "is outside all of the control plane's networks",
            "choose an address on the control plane's network, or route the VIP to that network",
        );
    }
}
