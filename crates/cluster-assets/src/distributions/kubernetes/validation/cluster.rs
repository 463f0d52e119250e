//! kubeadm's rules for a ClusterConfiguration's networks, etcd and volumes.

use super::flag_paths::is_not_provided;
use crate::{
    distributions::kubernetes::mounts::{COMPONENTS, PKI_FOLDER},
    shared::components::place::Located,
};
use asset_graph::Diagnostic;
use install_config::Config;
use ipnet::IpNet;
use std::{collections::BTreeSet, path::Path};

/// The most bits by which a node's pod network may be smaller than the cluster's.
const MAX_NODE_BITS: u8 = 16;
/// The most host bits in the service network.
const MAX_SERVICE_BITS: u8 = 20;
/// The fewest host bits in the pod network and in the service network.
const MIN_ADDRESS_BITS: u8 = 4;

/// Returns the errors in the ClusterConfiguration `cluster`.
pub(super) fn check(config: &Config, cluster: &Located) -> Vec<Diagnostic> {
    let mut errors = network_sizes(cluster);
    errors.extend(node_masks(cluster));
    errors.extend(etcd(config, &cluster.get("etcd")));
    errors.extend(volumes(cluster));
    errors
}

/// Parses a value such as `podSubnet`.
pub(super) fn networks(text: &str) -> Vec<IpNet> {
    text.split(',').filter_map(|one| one.parse().ok()).collect()
}

fn network_sizes(cluster: &Located) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for (path, most) in [
        ("networking.podSubnet", u8::MAX),
        ("networking.serviceSubnet", MAX_SERVICE_BITS),
    ] {
        let subnets = cluster.get(path);
        for network in networks(subnets.text().unwrap_or_default()) {
            let bits = network.max_prefix_len() - network.prefix_len();
            if bits < MIN_ADDRESS_BITS {
                errors.push(subnets.error("is too small for kubeadm", "use a shorter prefix"));
            } else if bits > most {
                let fix = format!(
                    "use /{} or a longer prefix",
                    network.max_prefix_len() - most
                );
                errors.push(subnets.error("is too large for kubeadm", fix));
            }
        }
    }
    errors
}

/// Checks that the controller manager can cut the pod network into the nodes' networks.
fn node_masks(cluster: &Located) -> Vec<Diagnostic> {
    const EITHER_FAMILY: &str = "node-cidr-mask-size";
    let flags = cluster.get("controllerManager.extraArgs").items();
    let flag = |name: &str| flags.iter().rfind(|flag| flag.value["name"] == name);
    let mut errors = Vec::new();
    if flag("allocate-node-cidrs").is_some_and(|flag| flag.value["value"] == "false") {
        return errors;
    }
    let subnets = cluster.get("networking.podSubnet");
    let pods = networks(subnets.text().unwrap_or_default());
    let general = flag(EITHER_FAMILY);
    for (family, default) in [("ipv4", 24), ("ipv6", 64)] {
        let name = format!("{EITHER_FAMILY}-{family}");
        let specific = flag(&name);
        let network = pods
            .iter()
            .find(|one| one.addr().is_ipv4() == (family == "ipv4"));
        let Some(network) = network else {
            if let Some(flag) = specific.filter(|_| !pods.is_empty()) {
                let problem = format!("sets {name}, but there is no pod network of that IP family");
                errors.push(flag.error(problem, "remove it"));
            }
            continue;
        };
        if let Some(flag) = general.filter(|_| pods.len() > 1 || specific.is_some()) {
            errors.push(specific.unwrap_or(flag).error(
                format!(
                    "{EITHER_FAMILY} cannot be used in a dual-stack cluster, or together with \
                     {name}"
                ),
                "set hostPrefix in networking.clusterNetwork instead",
            ));
            break;
        }
        // kubeadm reads only the flag of the family, and the controller manager reads both.
        for flag in [specific.or(general), specific] {
            let size = flag.and_then(|flag| flag.value["value"].as_str()?.parse().ok());
            let size: u8 = size.unwrap_or(default);
            let least = network.prefix_len();
            let most = network.max_prefix_len().min(least + MAX_NODE_BITS);
            // The controller manager limits the number of nodes only for IPv6.
            let is_unlimited = family == "ipv4" && specific.is_none() && flag.is_some();
            if size < least || size > if is_unlimited { 32 } else { most } {
                errors.push(flag.unwrap_or(&subnets).error(
                    format!("the /{least} pod network cannot be divided into /{size} node subnets"),
                    format!(
                        "set hostPrefix in networking.clusterNetwork to a value from {least} to \
                         {most}"
                    ),
                ));
                break;
            }
        }
    }
    errors
}

fn etcd(config: &Config, etcd: &Located) -> Vec<Diagnostic> {
    let external = etcd.get("external");
    let mut errors = Vec::new();
    if !external.is_set() {
        return errors;
    }
    if etcd.get("local").is_set() {
        errors.push(external.error(
            "cannot be set together with etcd.local",
            "remove one of the two",
        ));
    }
    let files = ["caFile", "certFile", "keyFile"].map(|name| external.get(name));
    let [has_ca, has_certificate, has_key] = files.each_ref().map(Located::is_set);
    if has_certificate != has_key || (has_certificate && !has_ca) {
        let problem = "has a client certificate without its key or its CA";
        errors.push(external.error(problem, "set caFile, certFile and keyFile"));
    }
    for endpoint in external.get("endpoints").items() {
        if has_ca
            && !endpoint
                .text()
                .is_some_and(|url| url.starts_with("https://"))
        {
            let problem = "must start with https://, because certificates are set";
            errors.push(endpoint.error(problem, "correct it"));
        }
    }
    // With an external etcd, kubeadm makes none of these files. The machines get only the CAs.
    for file in files {
        if let Some(path) = file.text()
            && !(path.starts_with(PKI_FOLDER) && path.ends_with("/ca.crt"))
            && is_not_provided(config, path)
        {
            let problem = "refers to a file that is not on the control-plane machines";
            errors.push(file.error(problem, "add the file to controlPlane.node.files"));
        }
    }
    errors
}

/// Checks that each of `extraVolumes` is mounted, and leaves kubeadm's own volumes intact. kubeadm
/// keeps the last volume of each name, and the kubelet refuses a pod with two at one path.
fn volumes(cluster: &Located) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for component in &COMPONENTS {
        let (mut names, mut paths) = (BTreeSet::new(), BTreeSet::new());
        for volume in cluster.get(component.section).get("extraVolumes").items() {
            let (name, path) = (volume.get("name"), volume.get("mountPath"));
            let (Some(own_name), Some(own_path)) = (name.text(), path.text()) else {
                continue;
            };
            let replaced = component.volumes.iter().find(|(name, _)| *name == own_name);
            let mut at_same_path = component
                .volumes
                .iter()
                .filter(|(_, path)| *path == own_path);
            if !names.insert(own_name) {
                let problem = "is the name of an earlier volume, which it would replace";
                errors.push(name.error(problem, "use another name"));
            } else if let Some((_, needed)) = replaced
                && own_name != "ca-certs"
                && !Path::new(needed).starts_with(own_path)
            {
                let problem =
                    format!("is the name of kubeadm's volume for {needed}, which it would replace");
                errors.push(name.error(problem, "use another name"));
            } else if !paths.insert(own_path) {
                errors
                    .push(path.error("is the path of an earlier volume", "remove one of the two"));
            } else if let Some((other, _)) = at_same_path.find(|(name, _)| *name != own_name) {
                let fix = format!("remove the volume, or name it {other} to replace kubeadm's");
                errors.push(path.error("is a path that kubeadm already mounts", fix));
            }
        }
    }
    errors
}
