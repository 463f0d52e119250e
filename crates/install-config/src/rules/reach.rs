//! Checks that the machines can reach each other, in spite of the cluster's networks and its proxy.

use super::{
    endpoint::{self, ENDPOINT},
    links,
};
use crate::{
    config::{Distribution, platform::PlatformName},
    draft::{Draft, machines::DraftHost},
    lint::Lint,
};
use ipnet::IpNet;
use std::net::IpAddr;

/// The lists below `networking` whose addresses exist only inside the cluster, each with what it is
/// for.
const INNER_NETWORKS: [(&str, &str); 2] =
    [("serviceNetwork", "service"), ("clusterNetwork", "pod")];

/// Reports overlapping networks, hosts whose IP families do not fit the cluster's, and nodes behind
/// the proxy.
pub(super) fn apply(draft: &mut Draft, hosts: &[DraftHost], platform: PlatformName) {
    overlaps(draft, hosts);
    if draft.distribution == Some(Distribution::Kubernetes) {
        both_families(draft, hosts);
    }
    if draft.creates_kubeadm_cluster() {
        primary_family(draft, hosts);
        nodes_behind_proxy(draft, hosts);
    }
    if draft.is_openshift() {
        guessed_network_behind_proxy(draft, platform);
    }
}

/// Reports a service or pod network that overlaps a host's subnet, or that contains the address of a
/// server which the nodes need. Each such network is reported once, on the first address.
fn overlaps(draft: &mut Draft, hosts: &[DraftHost]) {
    let mut outside = links::all_static_addresses(draft, hosts);
    let servers = server_addresses(draft, hosts).into_iter();
    outside.extend(servers.map(|(path, address)| (path, address.into())));
    let joins = !draft.is_openshift() && !draft.creates_kubeadm_cluster();
    for (list, purpose) in INNER_NETWORKS {
        for (network_path, network) in draft.networks(list) {
            let first = outside
                .iter()
                .find(|(_, address)| network.contains(address) || address.contains(&network));
            // For a cluster that was made elsewhere, a default network is only a guess.
            let is_guess = joins && !draft.places.contains_key(&network_path);
            if let Some((path, _)) = first {
                draft.error_or_warning(
                    !draft.is_installed() && !is_guess,
                    Lint::NetworksOverlap,
                    path,
                    format!("overlaps the {purpose} network, {network}"),
                    format!("set networking.{list} to a network that no machine is in"),
                );
            }
        }
    }
}

/// Returns the path and the address of each server that the config names by address: the API, its
/// load balancer, and the name and time servers. A name server that is the cluster's own is left out.
fn server_addresses(draft: &Draft, hosts: &[DraftHost]) -> Vec<(String, IpAddr)> {
    let mut servers = Vec::new();
    // If the endpoint defaults to the VIP, that field gets the error.
    let is_vip = draft.has("kubernetes.vip") && !draft.places.contains_key(ENDPOINT);
    if let Some(address) = endpoint::address(draft).filter(|_| !is_vip) {
        servers.push((ENDPOINT.into(), address));
    }
    let owners = draft.node_owners().into_iter();
    let time_servers = owners.flat_map(|owner| draft.items(&format!("{owner}.node.ntp")));
    for path in time_servers.chain(["loadBalancerIP".into()]) {
        servers.extend(draft.parsed(&path).map(|address| (path, address)));
    }
    let services = draft.networks("serviceNetwork").into_iter();
    let cluster_dns: Vec<IpAddr> = services
        .filter_map(|(_, network)| network.subnets(network.max_prefix_len()).ok()?.nth(10))
        .map(|tenth| tenth.addr())
        .collect();
    for host in hosts {
        for (index, server) in host.nameservers.iter().enumerate() {
            if let Some(server) = server.filter(|server| !cluster_dns.contains(server)) {
                servers.push((host.field(&format!("nameservers[{index}]")), server));
            }
        }
    }
    servers
}

/// Reports each host whose node IP would not be of the cluster's primary IP family, which is that of
/// the first service network. An API server does not start with such an address.
fn primary_family(draft: &mut Draft, hosts: &[DraftHost]) {
    let services = draft.networks("serviceNetwork");
    let Some((_, primary)) = services.first() else {
        return;
    };
    let is_dual_stack = services.len() > 1;
    for host in hosts {
        let is_primary = |address: &IpNet| address.addr().is_ipv4() == primary.addr().is_ipv4();
        let mut addresses = host.addresses.iter().flatten();
        let Some(first) = addresses.next() else {
            continue;
        };
        // In a dual-stack cluster, a node takes its first address of each family.
        let fits = is_primary(first) || is_dual_stack && addresses.any(is_primary);
        if !fits {
            draft.error_or_warning(
                host.is_in("controlPlane") && !draft.is_installed(),
                Lint::IpFamilyOrder,
                &host.field("addresses[0]"),
                format!(
                    "becomes the node IP, but is in a different IP family than the service \
                     network, {primary}"
                ),
                "list an address in the service network's family first, or change \
                 networking.serviceNetwork",
            );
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
                "are all in one IP family, but the cluster is dual-stack",
                "add an address in the other IP family",
            );
        }
    }
}

/// Reports that the control plane would reach some nodes through the proxy, because their addresses
/// are not known and so are not in `NO_PROXY`. For workers it is only a warning, since they may be in
/// the control plane's network, which is in `NO_PROXY`.
fn nodes_behind_proxy(draft: &mut Draft, hosts: &[DraftHost]) {
    const MACHINES: &str = "networking.machineNetwork";
    if !draft.has("proxy.httpsProxy") || draft.has(MACHINES) || may_exempt_nodes(draft) {
        return;
    }
    for pool in draft.pools() {
        let mut members = hosts.iter().filter(|host| host.is_in(&pool)).peekable();
        let are_known = match members.peek() {
            Some(_) => members.all(|host| links::has_address(draft, host)),
            None => draft.number(&format!("{pool}.replicas")) == 0,
        };
        if !are_known {
            return draft.error_or_warning(
                pool == "controlPlane" && !draft.is_installed() && !exempts_addresses(draft),
                Lint::NodesBehindProxy,
                "proxy",
                format!(
                    "without {MACHINES}, the control plane connects to the nodes through the \
                     proxy"
                ),
                "add the nodes' network: networking: {machineNetwork: [{cidr: 192.0.2.0/24}]}",
            );
        }
    }
}

/// Warns if OpenShift's `NO_PROXY` gets the default machine network, on a platform where the user's
/// machines need not be in it. openshift-install goes on, and the guess may be right.
fn guessed_network_behind_proxy(draft: &mut Draft, platform: PlatformName) {
    use PlatformName::{External, None, Nutanix, Ovirt, VSphere};
    if [External, None, Nutanix, Ovirt, VSphere].contains(&platform)
        && draft.has("proxy.httpsProxy")
        && !draft.names_machine_network()
        && !may_exempt_nodes(draft)
    {
        draft.warn(
            Lint::NodesBehindProxy,
            "proxy",
            "without networking.machineNetwork, connections to nodes outside 10.0.0.0/16 go \
             through the proxy",
            "add the nodes' network: networking: {machineNetwork: [{cidr: 198.51.100.0/24}]}",
        );
    }
}

/// Returns whether `proxy.noProxy` is `*`, or has a network that the nodes could be in.
fn may_exempt_nodes(draft: &Draft) -> bool {
    let list = draft.text("proxy.noProxy");
    let mut networks = list.split(',').filter_map(|entry| entry.parse().ok());
    list == "*" || networks.any(|network| may_hold_nodes(draft, network))
}

/// Returns whether `proxy.noProxy` has, apart from the API's, a single address for each machine of
/// the control plane.
fn exempts_addresses(draft: &Draft) -> bool {
    let (endpoint, _) = endpoint::split(&draft.text(ENDPOINT));
    let list = draft.text("proxy.noProxy");
    let replicas = draft.number("controlPlane.replicas");
    let addresses = list
        .split(',')
        .filter(|entry| replicas == 1 || *entry != endpoint.trim_matches(['[', ']']))
        .filter_map(|entry| entry.parse::<IpAddr>().ok())
        .filter(|address| may_hold_nodes(draft, (*address).into()));
    addresses.count() as u64 >= replicas
}

/// Returns whether a node could have an address in `network`: it is not a reserved range, and not a
/// part of the service or pod networks.
fn may_hold_nodes(draft: &Draft, network: IpNet) -> bool {
    let mut inner = INNER_NETWORKS
        .iter()
        .flat_map(|(list, _)| draft.networks(list));
    let address = network.addr();
    !address.is_loopback()
        && !super::addresses::is_link_local(address)
        && !inner.any(|(_, inner)| inner.contains(&network))
}
