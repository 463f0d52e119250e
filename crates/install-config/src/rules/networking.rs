//! Checks the networks of the machines, services and pods, and OpenShift's network plugin.

use crate::{
    config::{Distribution, platform::PlatformName},
    draft::{Draft, as_list},
    lint::Lint,
    platform::common::interface::{Ipv6, PlatformRules},
};
use ipnet::IpNet;
use serde_json::{Value, json};
use std::net::{IpAddr, Ipv4Addr};

/// The keys below `networking` that hold lists of networks.
const LISTS: [&str; 3] = ["machineNetwork", "serviceNetwork", "clusterNetwork"];
const NETWORK_TYPE: &str = "networking.networkType";
pub(super) const JOIN_SUBNET: &str = "networking.ovnKubernetesConfig.ipv4.internalJoinSubnet";
const OVN: &str = "OVNKubernetes";
/// The IPv4 join subnet that OVN-Kubernetes uses unless the config sets another.
const OVN_JOIN_SUBNET: &str = "100.64.0.0/16";
/// The other networks that OVN-Kubernetes uses internally, which the config cannot change.
const OVN_OTHER_SUBNETS: [&str; 5] = [
    "100.88.0.0/16",
    "169.254.0.0/17",
    "fd98::/64",
    "fd97::/64",
    "fd69::/112",
];

/// Converts the deprecated fields of `networking`, fills in its defaults, and checks it.
pub(super) fn apply(draft: &mut Draft, distribution: Distribution, platform: &dyn PlatformRules) {
    convert(draft);
    defaults(draft, distribution, platform);
    each_network(draft);
    service_sizes(draft);
    host_prefixes(draft);
    families(draft, platform);
    if draft.is_openshift() {
        plugin(draft);
        podman(draft);
        if platform.name() != PlatformName::Aws && draft.number("networking.clusterNetworkMTU") > 0
        {
            draft.forbid(
                "networking.clusterNetworkMTU",
                "applies only to platform aws",
            );
        }
    }
}

/// Fills in the distribution's default networks. EKS and AKS have none, so there the service
/// network is required.
fn defaults(draft: &mut Draft, distribution: Distribution, platform: &dyn PlatformRules) {
    match distribution {
        Distribution::Openshift => {
            draft.fill(NETWORK_TYPE, OVN);
            draft.fill(
                "networking.machineNetwork",
                json!([{"cidr": platform.support().machine_network}]),
            );
            draft.fill("networking.serviceNetwork", json!(["172.30.0.0/16"]));
            draft.fill(
                "networking.clusterNetwork",
                json!([{"cidr": "10.128.0.0/14", "hostPrefix": 23}]),
            );
        }
        Distribution::Kubernetes => {
            draft.fill("networking.serviceNetwork", json!(["10.96.0.0/12"]));
            draft.fill(
                "networking.clusterNetwork",
                json!([{"cidr": "10.244.0.0/16"}]),
            );
        }
        Distribution::Eks | Distribution::Aks => draft.require(
            "networking.serviceNetwork",
            "add the cluster's service network, such as [10.100.0.0/16]",
        ),
    }
}

/// Replaces the deprecated fields of `networking`, such as `machineCIDR`, by their successors.
fn convert(draft: &mut Draft) {
    rename(draft, "type", "networkType", |value| value);
    rename(draft, "clusterNetworks", "clusterNetwork", |value| value);
    rename(draft, "serviceCIDR", "serviceNetwork", as_list);
    rename(
        draft,
        "machineCIDR",
        "machineNetwork",
        |cidr| json!([{"cidr": cidr}]),
    );
    if draft.text(NETWORK_TYPE).eq_ignore_ascii_case(OVN) {
        draft.set(NETWORK_TYPE, OVN);
    }
    for entry in draft.items("networking.clusterNetwork") {
        let host_bits = draft
            .remove(&format!("{entry}.hostSubnetLength"))
            .as_u64()
            .filter(|bits| *bits > 0);
        let prefix = format!("{entry}.hostPrefix");
        if draft.number(&prefix) == 0 {
            draft.remove(&prefix);
            if let Some((bits, network)) =
                host_bits.zip(draft.parsed::<IpNet>(&format!("{entry}.cidr")))
            {
                draft.fill(
                    &prefix,
                    u64::from(network.max_prefix_len()).saturating_sub(bits),
                );
            }
        }
    }
}

/// Moves the deprecated field `networking.<old>` to `networking.<new>`, passing its value through
/// `reshape`. If the new field is set already, the old one is removed with a warning.
fn rename(draft: &mut Draft, old: &str, new: &str, reshape: fn(Value) -> Value) {
    let (old, new) = (format!("networking.{old}"), format!("networking.{new}"));
    draft.convert_or_warn(&old, &new, reshape);
    draft.remove(&old);
}

/// Returns whether two networks share an address.
fn overlap(a: &IpNet, b: &IpNet) -> bool {
    a.contains(b) || b.contains(a)
}

/// Returns every machine, service and pod network, and OVN-Kubernetes' join subnet if it is set, as
/// (config path, network) pairs.
fn all_networks(draft: &Draft) -> Vec<(String, IpNet)> {
    let join = draft
        .parsed(JOIN_SUBNET)
        .map(|network| (JOIN_SUBNET.into(), network));
    LISTS
        .iter()
        .flat_map(|list| draft.networks(list))
        .chain(join)
        .collect()
}

/// Checks that each network in `networking` has no host bits set, does not start at `0.0.0.0` or
/// `::`, and overlaps no other.
fn each_network(draft: &mut Draft) {
    for entry in [
        draft.items("networking.machineNetwork"),
        draft.items("networking.clusterNetwork"),
    ]
    .concat()
    {
        draft.require_all(&entry, &["cidr"]);
    }
    let networks = all_networks(draft);
    for (index, (path, network)) in networks.iter().enumerate() {
        if network.addr().is_unspecified() {
            draft.error(
                path,
                "has no network address",
                "write a network, such as 198.51.100.0/24",
            );
        } else if network.addr().is_loopback() || network.addr().is_multicast() {
            draft.allowable_error(
                Lint::UnusableAddress,
                path,
                "is a range of loopback or multicast addresses",
                "choose a private range, such as one in 10.0.0.0/8",
            );
        } else if network.trunc() != *network {
            draft.error(
                path,
                "has host bits set",
                format!("write {}", network.trunc()),
            );
        } else if let Some((other_path, other)) = networks[..index]
            .iter()
            .find(|(_, other)| overlap(network, other))
        {
            draft.error(
                path,
                format!("{network} overlaps {other_path}, {other}"),
                "choose networks that do not overlap",
            );
        }
    }
}

/// Checks that each service network has from 4 to 20 host bits.
fn service_sizes(draft: &mut Draft) {
    for (path, network) in draft.networks("serviceNetwork") {
        let shortest = network.max_prefix_len() - 20;
        if network.prefix_len() < shortest {
            draft.error(
                &path,
                "is too large for a service network",
                format!("use a prefix of /{shortest} or longer"),
            );
        } else if network.prefix_len() > network.max_prefix_len() - 4 {
            draft.error(
                &path,
                "is too small to contain the cluster's DNS address, which is the network's tenth \
                 address",
                "use a shorter prefix",
            );
        }
    }
}

/// Checks each pod network's `hostPrefix`, the prefix length of the subnet that each node gets.
fn host_prefixes(draft: &mut Draft) {
    let mut first_ipv4 = None;
    for (path, network) in draft.networks("clusterNetwork") {
        let path = path.replace(".cidr", ".hostPrefix");
        let is_ipv4 = network.addr().is_ipv4();
        if draft.text(NETWORK_TYPE) == OVN {
            draft.require(
                &path,
                format!(
                    "add the prefix length of each node's pod subnet: hostPrefix: {}",
                    if is_ipv4 { 23 } else { 64 }
                ),
            );
        }
        let Some(prefix) = draft.get(&path).as_u64() else {
            continue;
        };
        let range = u64::from(network.prefix_len())..=u64::from(network.max_prefix_len());
        if !range.contains(&prefix) {
            draft.error(
                &path,
                format!("does not fit into {network}"),
                format!("use a value from {} to {}", range.start(), range.end()),
            );
        } else if is_ipv4 && *first_ipv4.get_or_insert(prefix) != prefix {
            draft.error(
                &path,
                "differs from the hostPrefix of an earlier IPv4 network",
                "use the same hostPrefix for all IPv4 networks",
            );
        } else if !is_ipv4 && prefix != 64 && draft.is_openshift() {
            draft.error(
                &path,
                "must be 64 for an IPv6 network",
                "write hostPrefix: 64",
            );
        }
    }
}

/// Returns whether a list of networks has both IPv4 and IPv6 ones. `is_ipv6` has one flag for each
/// network.
fn is_mixed(is_ipv6: &[bool]) -> bool {
    is_ipv6.contains(&true) && is_ipv6.contains(&false)
}

/// Checks that the machine, service and pod networks agree on their IP families, and on OpenShift
/// that the platform supports those families.
fn families(draft: &mut Draft, platform: &dyn PlatformRules) {
    let [machines, services, pods] = LISTS.map(|list| -> Vec<bool> {
        draft
            .networks(list)
            .iter()
            .map(|(_, network)| network.addr().is_ipv6())
            .collect()
    });
    if services.len() > 1 + usize::from(is_mixed(&services)) {
        draft.error(
            "networking.serviceNetwork",
            "has more than one network in the same IP family",
            "keep only one for each IP family",
        );
    }
    if !draft.is_openshift() {
        let matches =
            pods == services || pods.is_empty() || draft.has_error("networking.serviceNetwork");
        if !matches {
            let fix = "list one network for each IP family of serviceNetwork, in the same order";
            draft.error(
                "networking.clusterNetwork",
                "does not match the IP families of serviceNetwork",
                fix,
            );
        }
        return;
    }
    let ipv6 = platform.ipv6(draft);
    if services.contains(&true) && ipv6 == Ipv6::Unsupported {
        draft.error(
            "networking",
            format!("platform {} does not support IPv6", platform.name()),
            "use IPv4 networks only",
        );
    }
    if !is_mixed(&services) {
        return single_stack(draft, &machines, &services, &pods);
    }
    for (name, list) in LISTS.iter().zip([&machines, &services, &pods]) {
        let path = format!("networking.{name}");
        if !is_mixed(list) && draft.items(&path).len() == list.len() {
            draft.error(
                &path,
                "needs both IP families in a dual-stack cluster",
                "add a network in the other IP family",
            );
        } else if list.first() == Some(&true) && ipv6 == Ipv6::Secondary {
            draft.error(
                &path,
                format!("must start with IPv4 on platform {}", platform.name()),
                "list the IPv4 network first",
            );
        } else if list.first() != services.first() && !list.is_empty() {
            let problem = "starts with a different IP family than serviceNetwork";
            draft.warn(
                Lint::IpFamilyOrder,
                &path,
                problem,
                "list the same IP family first in both",
            );
        }
    }
}

/// Checks that an OpenShift cluster whose services have one IP family has its pods in that family
/// alone, and has a machine network of it. Each list says for each network whether it is IPv6.
fn single_stack(draft: &mut Draft, machines: &[bool], services: &[bool], pods: &[bool]) {
    let Some(is_ipv6) = services.first().filter(|_| !draft.has_error("networking")) else {
        return;
    };
    let family = if *is_ipv6 { "IPv6" } else { "IPv4" };
    if pods.contains(&!is_ipv6) {
        draft.allowable_error(
            Lint::IpFamilyOrder,
            "networking.clusterNetwork",
            format!(
                "has an IP family that serviceNetwork does not have; serviceNetwork is only \
                 {family}"
            ),
            "use the same IP families in both lists; the network operator rejects anything else",
        );
    }
    if !machines.is_empty() && !machines.contains(is_ipv6) {
        draft.allowable_error(
            Lint::IpFamilyOrder,
            "networking.machineNetwork",
            format!("has no {family} network, although serviceNetwork is {family}"),
            format!("add the machines' {family} network"),
        );
    }
}

/// Checks that `networkType` is not a plugin that OpenShift has removed. With OVN-Kubernetes, it
/// also checks that no network overlaps the ranges that the plugin uses internally.
fn plugin(draft: &mut Draft) {
    draft.check(
        NETWORK_TYPE,
        is_current_plugin,
        "names a plugin that OpenShift has removed",
        format!("use {OVN}"),
    );
    if draft.text(NETWORK_TYPE) != OVN {
        return draft.forbid(
            "networking.ovnKubernetesConfig",
            format!("applies only to networkType {OVN}"),
        );
    }

    for reserved in OVN_OTHER_SUBNETS {
        keep_clear_of(draft, reserved, "choose another network");
    }
    match draft.parsed(JOIN_SUBNET) {
        Some(join) => join_subnet(draft, join),
        None => {
            let fix = format!("choose another network, or set {JOIN_SUBNET}");
            keep_clear_of(draft, OVN_JOIN_SUBNET, &fix);
        }
    }
}

/// Warns about each network that overlaps podman's default network.
fn podman(draft: &mut Draft) {
    const PODMAN: IpNet = IpNet::new_assert(IpAddr::V4(Ipv4Addr::new(10, 88, 0, 0)), 16);
    for (path, network) in all_networks(draft) {
        if overlap(&network, &PODMAN) {
            let problem = format!("overlaps {PODMAN}, which podman uses on every machine");
            let fix = "choose another network, or change podman's network with a MachineConfig";
            draft.warn(Lint::PodmanNetwork, &path, problem, fix);
        }
    }
}

/// Reports each machine, service or pod network that overlaps `reserved`, a CIDR range that
/// OVN-Kubernetes uses internally. `fix` is the error's advice.
fn keep_clear_of(draft: &mut Draft, reserved: &str, fix: &str) {
    let Ok(reserved) = reserved.parse::<IpNet>() else {
        return;
    };
    for (path, network) in all_networks(draft) {
        if path != JOIN_SUBNET && overlap(&network, &reserved) {
            let problem = format!("overlaps {reserved}, which {OVN} uses internally");
            draft.error(&path, problem, fix);
        }
    }
}

/// Checks that `join`, OVN-Kubernetes' join subnet, is IPv4 and has an address for each node that
/// the pod networks have room for.
fn join_subnet(draft: &mut Draft, join: IpNet) {
    let mut nodes: u64 = 0;
    for (path, network) in draft.networks("clusterNetwork") {
        if network.addr().is_ipv4() {
            let host_prefix = draft.number(&path.replace(".cidr", ".hostPrefix")).min(32);
            nodes += 1 << host_prefix.saturating_sub(network.prefix_len().into());
        }
    }
    if join.addr().is_ipv6() {
        draft.error(
            JOIN_SUBNET,
            "is not an IPv4 network",
            "write a network such as 100.70.0.0/16",
        );
    } else if nodes + 3 >= 1 << (32 - join.prefix_len()) {
        draft.error(
            JOIN_SUBNET,
            format!("is too small for the {nodes} nodes that clusterNetwork allows"),
            "use a shorter prefix",
        );
    }
}

/// Returns whether `name` is not one of the network plugins that OpenShift has removed.
fn is_current_plugin(name: &str) -> bool {
    !["OpenShiftSDN", "Kuryr"]
        .iter()
        .any(|removed| name.eq_ignore_ascii_case(removed))
}
