//! Checks that the cluster's networks have room for its nodes, pods and services.

use crate::{draft::Draft, lint::Lint};
use ipnet::IpNet;

/// The fewest host bits in an OpenShift node's share of the pod network. With fewer, the pods of a
/// new control plane do not fit.
const OPENSHIFT_POD_BITS: u8 = 5;
/// The fewest host bits in OpenShift's service network. With fewer, the operators' own services do
/// not fit.
const OPENSHIFT_SERVICE_BITS: u8 = 6;
/// The fewest host bits that leave a pod an address beside those of the network, the gateway and the
/// broadcast.
const POD_BITS: u8 = 2;

/// Reports networks that are too small for the cluster that the config describes. For an installed
/// cluster that is a warning, since its networks cannot change.
pub(super) fn apply(draft: &mut Draft) {
    if !draft.is_openshift() && !draft.creates_kubeadm_cluster() {
        return;
    }
    let pools = draft.pools();
    let nodes = pools
        .iter()
        .map(|pool| machines(draft, pool))
        .fold(0, u64::saturating_add);
    for is_ipv4 in [true, false] {
        pod_networks(draft, is_ipv4, nodes);
        if draft.is_openshift() {
            machine_networks(draft, is_ipv4, nodes);
        }
    }
    for (path, network) in draft.networks("serviceNetwork") {
        let longest = network.max_prefix_len() - OPENSHIFT_SERVICE_BITS;
        if draft.is_openshift() && network.prefix_len() > longest {
            let problem = "is too small for OpenShift's own services";
            report(draft, &path, problem, "use a shorter prefix");
        }
    }
}

fn report(draft: &mut Draft, path: &str, problem: &str, fix: &str) {
    draft.error_or_warning(
        !draft.is_installed(),
        Lint::NetworkTooSmall,
        path,
        problem,
        fix,
    );
}

/// Returns how many machines the pool at the config path `pool` is sure to have. The default number
/// of replicas counts only for OpenShift's control plane, which does not come up with fewer.
fn machines(draft: &Draft, pool: &str) -> u64 {
    let replicas = format!("{pool}.replicas");
    let listed = draft.items(&format!("{pool}.hosts")).len() as u64;
    if draft.places.contains_key(&replicas) || draft.is_openshift() && pool == "controlPlane" {
        listed.max(draft.number(&replicas))
    } else {
        listed
    }
}

/// Returns the networks of one IP family in a list below `networking`, with their config paths.
fn of_family(draft: &Draft, list: &str, is_ipv4: bool) -> Vec<(String, IpNet)> {
    let mut networks = draft.networks(list);
    networks.retain(|(_, network)| network.addr().is_ipv4() == is_ipv4);
    networks
}

/// Returns how many subnets with the prefix length `prefix` fit into `network`, at most 2^32.
fn subnets(network: IpNet, prefix: u8) -> u64 {
    let bits = prefix.checked_sub(network.prefix_len());
    bits.map_or(0, |bits| 1 << bits.min(32))
}

/// Checks that the pod networks of one IP family have a share for each of `nodes`, and that a share
/// has room for a node's pods.
fn pod_networks(draft: &mut Draft, is_ipv4: bool, nodes: u64) {
    let networks = of_family(draft, "clusterNetwork", is_ipv4);
    let mut shares = 0;
    for (path, network) in &networks {
        let field = path.replace(".cidr", ".hostPrefix");
        let default = if is_ipv4 { 24 } else { 64 };
        let prefix = match draft.get(&field).as_u64() {
            _ if draft.has_error(&field) => return,
            Some(prefix) => u8::try_from(prefix).unwrap_or(u8::MAX),
            // A network plugin other than OpenShift's own divides the network as it likes.
            None if draft.is_openshift() => return,
            None => default,
        };
        let bits = if draft.is_openshift() {
            OPENSHIFT_POD_BITS
        } else {
            POD_BITS
        };
        if prefix > network.max_prefix_len() - bits {
            let problem = "leaves each node too few addresses for its pods";
            report(
                draft,
                &field,
                problem,
                &format!("use a shorter prefix, such as {default}"),
            );
        }
        shares += subnets(*network, prefix);
    }
    if let Some((path, _)) = networks.first()
        && shares < nodes
    {
        let problem = format!("has subnets for only {shares} of the {nodes} nodes");
        report(
            draft,
            path,
            &problem,
            "use a larger network, or a longer hostPrefix",
        );
    }
}

/// Checks that the machine networks of one IP family have an address for each of `nodes`.
fn machine_networks(draft: &mut Draft, is_ipv4: bool, nodes: u64) {
    let networks = of_family(draft, "machineNetwork", is_ipv4);
    let sizes = networks
        .iter()
        .map(|(_, network)| subnets(*network, network.max_prefix_len()));
    let addresses: u64 = sizes.sum();
    if let Some((path, _)) = networks.first()
        && addresses < nodes
    {
        let problem = format!("has addresses for only {addresses} of the {nodes} nodes");
        report(
            draft,
            path,
            &problem,
            "use the whole network that the machines are in",
        );
    }
}
