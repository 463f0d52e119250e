//! The check that the address pools in the manifests of Calico, Cilium and Flannel agree with the
//! config's pod networks.

use super::documents::items;
use crate::shared::checks::{RunResult, check};
use asset_graph::Diagnostic;
use install_config::{Distribution, Lint};
use ipnet::IpNet;
use serde_json::Value;

/// Strings that suggest a manifest defines a CNI address pool. The check of those pools skips
/// manifests that contain none of them.
const KEYWORDS: [&str; 5] = [
    "IPPool",
    "ipPools",
    "POOL_CIDR",
    "net-conf.json",
    "cluster-pool-ipv",
];

check!(pools_outside_pod_network, if |plan| plan.generates_for(Distribution::Kubernetes));

/// Warns of each address pool in a CNI's manifest that lies outside the config's pod networks.
fn pools_outside_pod_network(result: &RunResult) -> Vec<Diagnostic> {
    let networks = &result.plan.config.networking.cluster_network;
    let mut warnings = Vec::new();
    for manifest in result.manifests_mentioning(&KEYWORDS) {
        let mut pools = Vec::new();
        for object in yaml::documents(&manifest.text).unwrap_or_default() {
            add_pools(&object, &mut pools);
        }
        pools.retain(|pool| !networks.iter().any(|network| network.cidr.contains(pool)));
        for pool in pools {
            let warning = Lint::CniPoolOutside.warning(
                format!("the pool {pool} lies outside networking.clusterNetwork"),
                "give both the same network",
            );
            warnings.push(warning.at(&manifest.file, manifest.line_of(&pool.to_string())));
        }
    }
    warnings
}

/// Appends to `pools` the pod CIDRs that a Kubernetes object configures for Calico, Cilium or
/// Flannel. Any other object adds nothing.
fn add_pools(object: &Value, pools: &mut Vec<IpNet>) {
    let mut add = |value: &Value| {
        let words = value.as_str().unwrap_or_default().split([' ', ',']);
        pools.extend(words.flat_map(str::parse::<IpNet>));
    };
    let (spec, data) = (&object["spec"], &object["data"]);
    match object["kind"].as_str() {
        Some("IPPool") if is_calico_pod_pool(object) => add(&spec["cidr"]),
        Some("Installation") => {
            for pool in items(&spec["calicoNetwork"]["ipPools"]) {
                add(&pool["cidr"]);
            }
        }
        Some("DaemonSet") => {
            for container in items(&spec["template"]["spec"]["containers"]) {
                for variable in items(&container["env"]) {
                    let name = variable["name"].as_str().unwrap_or_default();
                    if ["CALICO_IPV4POOL_CIDR", "CALICO_IPV6POOL_CIDR"].contains(&name) {
                        add(&variable["value"]);
                    }
                }
            }
        }
        Some("ConfigMap") if data["ipam"] == "cluster-pool" => {
            add(&data["cluster-pool-ipv4-cidr"]);
            add(&data["cluster-pool-ipv6-cidr"]);
        }
        Some("ConfigMap") => {
            let text = data["net-conf.json"].as_str().unwrap_or_default();
            let flannel: Value = serde_json::from_str(text).unwrap_or_default();
            add(&flannel["Network"]);
            add(&flannel["IPv6Network"]);
        }
        _ => {}
    }
}

/// Returns whether an IPPool is one from which Calico gives pods their addresses. Calico also has
/// pools for load balancers, and disabled ones that only turn NAT off.
fn is_calico_pod_pool(object: &Value) -> bool {
    let (group, spec) = (object["apiVersion"].as_str(), &object["spec"]);
    let uses = items(&spec["allowedUses"]);
    group.is_some_and(|group| group.contains("projectcalico.org"))
        && spec["disabled"] != true
        && (uses.is_empty() || uses.contains(&"Workload".into()))
}
