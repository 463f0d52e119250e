//! Checks the cluster's Network settings, which every renderer of the control plane reads, and
//! which the network operator validates before it starts any plugin.

use super::{cluster_settings, inspector::Inspector, of_kind, will_bootstrap};
use crate::shared::checks::{RunResult, check_content};
use asset_graph::Diagnostic;
use install_config::Lint;
use ipnet::IpNet;
use std::collections::BTreeSet;

const SERVICES: &str = "/spec/serviceNetwork";
const PODS: &str = "/spec/clusterNetwork";
/// The pointer of OVN-Kubernetes' settings in the operator's Network.
const OVN: &str = "/spec/defaultNetwork/ovnKubernetesConfig";
/// The networks that OVN-Kubernetes uses internally, each with its default and with the settings
/// below [`OVN`] that move it.
const OVN_NETWORKS: [(&str, &[&str]); 6] = [
    (
        "100.64.0.0/16",
        &["ipv4/internalJoinSubnet", "v4InternalSubnet"],
    ),
    ("100.88.0.0/16", &["ipv4/internalTransitSwitchSubnet"]),
    (
        "169.254.0.0/17",
        &["gatewayConfig/ipv4/internalMasqueradeSubnet"],
    ),
    (
        "fd98::/64",
        &["ipv6/internalJoinSubnet", "v6InternalSubnet"],
    ),
    ("fd97::/64", &["ipv6/internalTransitSwitchSubnet"]),
    (
        "fd69::/112",
        &["gatewayConfig/ipv6/internalMasqueradeSubnet"],
    ),
];

check_content!(networks, if will_bootstrap);

/// Returns the errors in the service and pod networks.
fn networks(result: &RunResult) -> Vec<Diagnostic> {
    let Some(manifest) = cluster_settings(result, "Network") else {
        return Vec::new();
    };
    let mut object = Inspector::of(manifest, Lint::BootstrapWouldFail);
    if !object.has("/spec/networkType") {
        let fix = "name the plugin, such as OVNKubernetes";
        object.refuse("/spec/networkType", "is missing", fix);
    }
    let services = read_list(&mut object, SERVICES, "");
    let pods = read_list(&mut object, PODS, "/cidr");
    if object.errors.is_empty() {
        families(&mut object, &services, &pods);
        sizes(&mut object, &services, &pods);
        let networks = [services, pods].concat();
        if object.text("/spec/networkType") == "OVNKubernetes" {
            internal_networks(result, &mut object, &networks);
        }
        overlaps(&mut object, networks);
    }
    object.errors
}

/// Reads a list of networks, which must not be empty, and returns each with its pointer. `field` is
/// the pointer of the network within an item.
fn read_list(object: &mut Inspector, list: &str, field: &str) -> Vec<(String, IpNet)> {
    let items = object.items(list);
    if items.is_empty() {
        object.refuse(list, "lists no network", "add one");
    }
    let mut networks = Vec::new();
    for pointer in items.into_iter().map(|item| item + field) {
        match object.text(&pointer).parse() {
            Ok(network) => networks.push((pointer, network)),
            Err(_) => {
                let problem = "is not a network in CIDR notation";
                object.refuse(&pointer, problem, "use a network such as 10.128.0.0/14");
            }
        }
    }
    networks
}

/// Requires one service network for each IP family that the pods have.
fn families(object: &mut Inspector, services: &[(String, IpNet)], pods: &[(String, IpNet)]) {
    let [of_services, of_pods] = [services, pods]
        .map(|list| BTreeSet::from_iter(list.iter().map(|(_, network)| network.addr().is_ipv6())));
    if of_services.len() < services.len() {
        let problem = "has more than one network of the same IP family";
        object.refuse(SERVICES, problem, "keep one for each family");
    } else if of_services != of_pods {
        let problem = "does not have the same IP families as serviceNetwork";
        object.refuse(
            PODS,
            problem,
            "make both IPv4, both IPv6, or both dual-stack",
        );
    }
}

/// Requires room for the cluster's DNS address in the service network, and for pods in a node's
/// share of each pod network.
fn sizes(object: &mut Inspector, services: &[(String, IpNet)], pods: &[(String, IpNet)]) {
    if let Some((pointer, network)) = services.first()
        && network.prefix_len() > network.max_prefix_len() - 4
    {
        let problem = "is too small to contain the cluster's DNS address, which is the network's \
            tenth address";
        object.refuse(pointer, problem, "use a shorter prefix");
    }
    for (pointer, network) in pods {
        let pointer = pointer.replace("/cidr", "/hostPrefix");
        let prefix = object.get(&pointer).as_u64().unwrap_or(0);
        let is_used = prefix != 0 || object.text("/spec/networkType") == "OVNKubernetes";
        let (shortest, longest) = (network.prefix_len(), network.max_prefix_len() - 2);
        if is_used && !(shortest.into()..=longest.into()).contains(&prefix) {
            let problem = format!("does not give each node a usable subnet of {network}");
            object.refuse(&pointer, problem, format!("use {shortest} to {longest}"));
        }
    }
}

/// Refuses each network that overlaps another.
fn overlaps(object: &mut Inspector, mut networks: Vec<(String, IpNet)>) {
    networks.sort_by_key(|(_, network)| network.trunc());
    for pair in networks.windows(2) {
        if let [(outer_at, outer), (inner_at, inner)] = pair
            && outer.contains(inner)
        {
            let (pointer, other) = if outer_at.starts_with(PODS) {
                (outer_at, inner)
            } else {
                (inner_at, outer)
            };
            object.refuse(
                pointer,
                format!("overlaps {other}"),
                "choose networks that do not overlap",
            );
        }
    }
}

/// Refuses an overlap of `networks`, those of the services and the pods, with one that
/// OVN-Kubernetes uses internally. The error is at the operator's setting if there is one.
fn internal_networks(result: &RunResult, object: &mut Inspector, networks: &[(String, IpNet)]) {
    let operators = Vec::from_iter(of_kind(result, "operator.openshift.io", "Network"));
    for (default, settings) in OVN_NETWORKS {
        let pointers = settings.iter().map(|setting| format!("{OVN}/{setting}"));
        let mut given = pointers.flat_map(|pointer| {
            operators.iter().filter_map(move |manifest| {
                let operator = Inspector::of(manifest, Lint::BootstrapWouldFail);
                operator.has(&pointer).then(|| (operator, pointer.clone()))
            })
        });
        let given = given.next();
        let text = given
            .as_ref()
            .map_or(default, |(operator, pointer)| operator.text(pointer));
        let Ok(internal) = text.parse::<IpNet>() else {
            continue;
        };
        let mut all = networks.iter();
        let overlapping = all.find(|(_, one)| one.contains(&internal) || internal.contains(one));
        match (overlapping, given) {
            (None, _) => {}
            (Some((_, network)), Some((mut operator, pointer))) => {
                let problem = format!("overlaps {network}, which the pods or the services use");
                operator.refuse(&pointer, problem, "choose networks that do not overlap");
                object.errors.extend(operator.errors);
            }
            (Some((pointer, _)), None) => {
                let problem = format!("overlaps {internal}, which OVNKubernetes uses internally");
                object.refuse(pointer, problem, "choose another network");
            }
        }
    }
}
