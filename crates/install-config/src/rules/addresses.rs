//! Checks that a machine can use each IP and MAC address that the config gives it.

use super::{
    endpoint::{self, ENDPOINT},
    links,
};
use crate::{
    config::platform::PlatformName,
    draft::{Draft, machines::DraftHost},
    lint::Lint,
    platform::common::vips::{is_balanced_by_user, list_paths},
};
use ipnet::IpNet;
use std::net::IpAddr;

/// Checks the static addresses, gateways, name servers and MAC addresses of the hosts, and
/// OpenShift's VIPs against those.
pub(super) fn apply(draft: &mut Draft, hosts: &[DraftHost], platform: PlatformName) {
    let addresses = links::all_static_addresses(draft, hosts);
    for (path, address) in &addresses {
        if let Some(problem) = why_unusable(address.addr(), [*address]) {
            refuse(draft, path, problem, "write the machine's own address");
        } else if address.prefix_len() == 0 {
            let fix = "write the prefix length of the machine's network, such as /24";
            refuse(
                draft,
                path,
                "has the prefix length 0, which would make every address part of the local \
                 network",
                fix,
            );
        }
    }
    for host in hosts {
        host_fields(draft, host);
    }
    api_addresses(draft, &addresses);
    for list in list_paths(platform) {
        if !is_balanced_by_user(draft, &format!("platform.{platform}")) {
            vips(draft, &list, hosts, &addresses);
        }
    }
}

fn refuse(draft: &mut Draft, path: &str, problem: impl std::fmt::Display, fix: &str) {
    draft.allowable_error(Lint::UnusableAddress, path, problem, fix);
}

/// Checks the addresses at which the nodes look for the API. `addresses` are all the static addresses
/// in the config. A loopback address is accepted, since each node may run a load balancer of its own.
fn api_addresses(draft: &mut Draft, addresses: &[(String, IpNet)]) {
    const BALANCER: &str = "loadBalancerIP";
    let endpoint = endpoint::address(draft);
    // If the endpoint defaults to the VIP, that field gets the error.
    let endpoint = endpoint.filter(|_| draft.places.contains_key(ENDPOINT));
    for (path, address) in [(ENDPOINT, endpoint), (BALANCER, draft.parsed(BALANCER))] {
        let networks = addresses.iter().map(|(_, network)| *network);
        let remote = address.filter(|address| !address.is_loopback());
        if let Some(problem) = remote.and_then(|address| why_unusable(address, networks)) {
            refuse(
                draft,
                path,
                problem,
                "write the address at which the nodes reach the API",
            );
        }
    }
}

/// Checks a host's node IP, gateway, name servers and MAC address.
fn host_fields(draft: &mut Draft, host: &DraftHost) {
    let own = || host.addresses.iter().flatten().copied();
    if own()
        .next()
        .is_some_and(|first| is_link_local(first.addr()))
        && host.pool.is_some()
    {
        let problem = "is link-local, which the kubelet rejects as a node IP";
        refuse(
            draft,
            &host.field("addresses[0]"),
            problem,
            "list a routable address first",
        );
    }
    if let Some(gateway) = host.gateway {
        let is_own = own().any(|address| address.addr() == gateway);
        let problem = why_unusable(gateway, own());
        if let Some(problem) = problem.or(is_own.then(|| "is the host's own address".into())) {
            refuse(
                draft,
                &host.field("gateway"),
                problem,
                "write the gateway's address",
            );
        }
    }
    for (index, server) in host.nameservers.iter().enumerate() {
        // A host may run a resolver of its own.
        let remote = server.filter(|server| !server.is_loopback());
        if let Some(problem) = remote.and_then(|server| why_unusable(server, own())) {
            let path = host.field(&format!("nameservers[{index}]"));
            refuse(draft, &path, problem, "write the DNS server's address");
        }
    }
    if host.mac.as_deref().is_some_and(is_reserved_mac) {
        let problem =
            "is all zeros or a multicast address, so it cannot belong to a network interface";
        let fix = "write the interface's MAC address; its first byte is even, as in \
                   52:54:00:12:34:56";
        refuse(draft, &host.field("mac"), problem, fix);
    }
}

/// Checks that each VIP in the list at the config path `list` is a free address. `addresses` are all
/// the static addresses in the config.
fn vips(draft: &mut Draft, list: &str, hosts: &[DraftHost], addresses: &[(String, IpNet)]) {
    // A single node needs no address that moves, and may serve the VIPs from its own.
    let is_single_node = draft.number("controlPlane.replicas") == 1;
    for path in draft.items(list) {
        let Some(vip) = draft.parsed::<IpAddr>(&path) else {
            continue;
        };
        let holder = addresses
            .iter()
            .find(|(_, address)| address.addr() == vip && !is_single_node);
        let router = hosts.iter().find(|host| host.gateway == Some(vip));
        let same = holder
            .map(|(path, _)| path.clone())
            .or(router.map(|host| host.field("gateway")));
        let inner = [
            draft.networks("serviceNetwork"),
            draft.networks("clusterNetwork"),
        ]
        .concat();
        let inner = inner
            .into_iter()
            .find(|(_, network)| network.contains(&vip));
        let problem = why_unusable(vip, addresses.iter().map(|(_, address)| *address))
            .or(same.map(|other| format!("is the same as {other}")))
            .or(inner.map(|(other, network)| format!("is inside {other}, {network}")));
        if let Some(problem) = problem {
            refuse(
                draft,
                &path,
                problem,
                "choose an unused address in the machine network",
            );
        }
    }
}

/// Returns why no machine on the links of `networks` can have `address`, as text for an error
/// message, or `None` if one can.
pub(super) fn why_unusable(
    address: IpAddr,
    networks: impl IntoIterator<Item = IpNet>,
) -> Option<String> {
    let is_broadcast = matches!(address, IpAddr::V4(address) if address.is_broadcast());
    if address.is_unspecified() || address.is_loopback() || address.is_multicast() || is_broadcast {
        return Some("is not an address that a machine can use".into());
    }
    // A /31 or a /32 has neither a network address nor a broadcast address.
    let is_edge = |network: &IpNet| {
        network.prefix_len() < 31 && [network.network(), network.broadcast()].contains(&address)
    };
    let network = networks
        .into_iter()
        .find(is_edge)
        .filter(|_| address.is_ipv4())?;
    Some(format!(
        "is the first or last address of {}",
        network.trunc()
    ))
}

/// Returns whether `address` is in 169.254.0.0/16 or fe80::/10.
pub(super) fn is_link_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

/// Returns whether `mac`, a MAC address written with colons, is all zeros or a multicast address.
pub(super) fn is_reserved_mac(mac: &str) -> bool {
    let first = mac
        .get(..2)
        .and_then(|byte| u8::from_str_radix(byte, 16).ok());
    mac == "00:00:00:00:00:00" || first.is_some_and(|byte| byte % 2 == 1)
}
