//! Checks what etcd's renderer reads: the copy of the install config in `cluster-config-v1`, and
//! the machine network from which it takes the bootstrap host's address.

use super::{cluster_settings, config_map, will_bootstrap};
use crate::{
    distributions::openshift::{bootstrap, single_node},
    shared::{
        checks::{RunResult, check, check_content},
        manifests::split::Manifest,
    },
};
use asset_graph::Diagnostic;
use install_config::{Config, Lint};
use ipnet::IpNet;
use serde_json::Value;
use std::net::IpAddr;

const POINTER: &str = "/data/install-config";
const RESERVED_FIX: &str =
    "use the machines' real network. For a trial, 198.51.100.0/24 is accepted";

check_content!(install_config_copy, if will_bootstrap);

/// Returns the first error that etcd's renderer would stop at.
fn install_config_copy(result: &RunResult) -> Option<Diagnostic> {
    let manifest = config_map(result, "kube-system", "cluster-config-v1")?;
    let text = manifest.value.pointer(POINTER).and_then(Value::as_str);
    let documents = yaml::documents(text.unwrap_or("")).unwrap_or_default();
    let copy = documents.first().unwrap_or(&Value::Null);
    if let Some(needed) = missing_field(copy) {
        let problem =
            format!("the etcd operator requires this copy of the install config to have {needed}");
        return Some(manifest.error_at(Lint::BootstrapWouldFail, POINTER, problem, "restore it"));
    }
    let services = &cluster_settings(result, "Network")?.value["spec"]["serviceNetwork"];
    let is_ipv6 = services[0]
        .as_str()?
        .parse::<IpNet>()
        .ok()?
        .addr()
        .is_ipv6();
    let config = &result.plan.config;
    machine_network(manifest, &machine_networks(copy)?, is_ipv6, config)
        .or_else(|| reserved_host(config, is_ipv6))
}

/// Describes the first field that the renderer needs, and that is absent or malformed in `copy`.
fn missing_field(copy: &Value) -> Option<&'static str> {
    let has_state = |gate: &Value| gate.as_str().is_some_and(|gate| gate.contains('='));
    let mut gates = copy["featureGates"].as_array().into_iter().flatten();
    if machine_networks(copy).is_none() {
        Some("networking.machineNetwork, with a cidr in each entry")
    } else if !copy["controlPlane"]["replicas"].is_number() {
        Some("controlPlane.replicas")
    } else if !copy["platform"].is_object() {
        Some("a platform")
    } else if !gates.all(has_state) {
        Some("NAME=true or NAME=false in each entry of featureGates")
    } else {
        None
    }
}

/// Returns the machine networks of an install config, or `None` if they are absent or malformed.
fn machine_networks(copy: &Value) -> Option<Vec<IpNet>> {
    let entries = copy["networking"]["machineNetwork"].as_array()?.iter();
    entries
        .map(|entry| entry["cidr"].as_str()?.parse().ok())
        .collect()
}

/// Returns whether OpenShift refuses an address for etcd. Early releases used these two
/// documentation ranges as placeholders.
fn is_reserved(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.octets().starts_with(&[192, 0, 2]),
        IpAddr::V6(address) => address.segments().starts_with(&[0x2001, 0xdb8]),
    }
}

/// Requires a machine network of the cluster's first IP family. The renderer takes the first such
/// entry of `networks`, and stops at a reserved one on the way there.
fn machine_network(
    manifest: &Manifest,
    networks: &[IpNet],
    is_ipv6: bool,
    config: &Config,
) -> Option<Diagnostic> {
    let last_read = networks
        .iter()
        .enumerate()
        .find(|(_, network)| is_reserved(network.addr()) || network.addr().is_ipv6() == is_ipv6);
    let (error, field) = match last_read {
        Some((_, network)) if !is_reserved(network.addr()) => return None,
        Some((index, network)) => {
            let problem =
                format!("{network} is reserved for documentation, and OpenShift's etcd rejects it");
            let error = Lint::ReservedNetwork.error(problem, RESERVED_FIX);
            (error, format!("networking.machineNetwork[{index}].cidr"))
        }
        None => {
            let family = if is_ipv6 { "IPv6" } else { "IPv4" };
            let problem = format!(
                "etcd requires an {family} machine network, because the first service network is \
                 {family}"
            );
            let error = Lint::BootstrapWouldFail.error(problem, "add the machines' network");
            (error, "networking.machineNetwork".into())
        }
    };
    let configured = config.networking.machine_network.iter();
    Some(if configured.map(|entry| &entry.cidr).eq(networks) {
        error.in_field(field)
    } else {
        error.at(&manifest.file, manifest.line).at_value(POINTER)
    })
}

/// Refuses a listed host that runs etcd, if its addresses of the cluster's first IP family are all
/// reserved. The API server's operator does not connect to such a member.
fn reserved_host(config: &Config, is_ipv6: bool) -> Option<Diagnostic> {
    let mut hosts = Vec::from_iter(
        config
            .bootstrap_host
            .iter()
            .map(|host| ("bootstrapHost".into(), host)),
    );
    for (name, pool) in [
        ("controlPlane", &config.control_plane),
        ("arbiter", &config.arbiter),
    ] {
        for (index, host) in pool.iter().flat_map(|pool| &pool.hosts).enumerate() {
            hosts.push((format!("{name}.hosts[{index}]"), host));
        }
    }
    let (field, _) = hosts.into_iter().find(|(_, host)| {
        let addresses = host.addresses.iter().map(IpNet::addr);
        let mut usable = addresses
            .filter(|address| address.is_ipv6() == is_ipv6)
            .peekable();
        usable.peek().is_some() && usable.all(is_reserved)
    })?;
    let problem = "are reserved for documentation, and OpenShift rejects them for etcd";
    let error = Lint::ReservedNetwork.error(problem, RESERVED_FIX);
    Some(error.in_field(format!("{field}.addresses")))
}

check!(in_place_on_another_host, if |plan| bootstrap::is_wanted(plan) && !single_node::is_wanted(plan));

/// Warns that `bootstrap.ign` cannot install a config with `bootstrapInPlace`. etcd's renderer then
/// makes the bootstrap host a permanent member, so etcd loses its quorum when that host goes.
fn in_place_on_another_host(result: &RunResult) -> Option<Diagnostic> {
    let config = &result.plan.config;
    config.bootstrap_in_place.installation_disk.as_ref()?;
    config
        .control_plane
        .as_ref()
        .filter(|pool| pool.replicas == 1)?;
    let warning = Lint::BootstrapWouldFail.warning(
        "makes etcd stay on the bootstrap host, so bootstrap.ign cannot install this cluster",
        "remove it, or run `installer create single-node-ignition-config`",
    );
    Some(warning.in_field("bootstrapInPlace"))
}
