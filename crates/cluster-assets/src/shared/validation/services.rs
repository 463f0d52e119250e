//! The rules for a Service's addresses and ports.

use super::{cluster::Client, metadata::check_labels, report::Report};
use crate::foundation::json::{child, items, text};
use ipnet::IpNet;
use std::{net::IpAddr, ops::RangeInclusive};

/// The API server's default range of node ports.
const NODE_PORTS: RangeInclusive<i64> = 30000..=32767;

pub(super) fn check(report: &mut Report) {
    if !report.at("/spec").is_object() {
        return;
    }
    check_labels(report, "/spec/selector");
    let mut addresses = report.items_at("/spec/clusterIPs");
    let first = report.at("/spec/clusterIP");
    addresses.retain(|(_, address)| *address != first);
    addresses.push(("/spec/clusterIP".into(), first));
    for (pointer, address) in &addresses {
        if !["", "None"].contains(&text(address)) {
            check_address(report, pointer, text(address));
        }
    }
    let is_headless = addresses.iter().any(|(_, address)| *address == "None");
    check_ports(report, is_headless);
    check_families(report);
    let is_internal = ["", "ClusterIP"].contains(&text(report.at("/spec/type")))
        && items(report.at("/spec/externalIPs")).is_empty();
    if is_internal && !text(report.at("/spec/externalTrafficPolicy")).is_empty() {
        let problem = "applies only to a Service that is reachable from outside the cluster";
        let fix = "remove it, or set type: NodePort or LoadBalancer";
        report.refuse("/spec/externalTrafficPolicy", problem, fix);
    }
}

/// Checks that the cluster has each IP family that a Service with addresses asks for.
fn check_families(report: &mut Report) {
    let cluster = report.cluster;
    let is_exempt = report.at("/spec/type") == "ExternalName"
        || report.at("/spec/clusterIP") == "None" && report.at("/spec/selector").is_null();
    if is_exempt || cluster.may_have_other_service_networks {
        return;
    }
    let [network] = &cluster.config.networking.service_network[..] else {
        return;
    };
    let other = if network.addr().is_ipv4() {
        "IPv6"
    } else {
        "IPv4"
    };
    let mut asked = report.items_at("/spec/ipFamilies");
    asked.push((
        "/spec/ipFamilyPolicy".into(),
        report.at("/spec/ipFamilyPolicy"),
    ));
    for (pointer, value) in asked {
        if value == other || value == "RequireDualStack" {
            let problem = format!("requires an {other} network in networking.serviceNetwork");
            report.refuse(
                &pointer,
                problem,
                "remove it, or make the cluster dual-stack",
            );
        }
    }
}

fn check_address(report: &mut Report, pointer: &str, address: &str) {
    const FIX: &str = "choose a free address in networking.serviceNetwork, or remove it";
    let cluster = report.cluster;
    let Ok(address) = address.parse::<IpAddr>() else {
        return report.refuse(pointer, "must be an IP address or None", FIX);
    };
    if cluster.may_have_other_service_networks {
        return;
    }
    let networks = &cluster.config.networking.service_network;
    if !networks.iter().any(|network| network.contains(&address)) {
        report.refuse(pointer, "is outside the service network", FIX);
    } else if offset_in(networks.first(), address) == Some(1) {
        report.refuse(pointer, "is already used by the API server's Service", FIX);
    } else if offset_in(networks.first(), address) == Some(10)
        && cluster.client == Client::Bootstrap
        && report.manifest.id.name != "dns-default"
    {
        report.refuse(pointer, "is already used by the cluster's DNS Service", FIX);
    }
}

/// Returns how far `address` lies after the start of `network`.
fn offset_in(network: Option<&IpNet>, address: IpAddr) -> Option<u128> {
    let number = |address| match address {
        IpAddr::V4(address) => u128::from(address.to_bits()),
        IpAddr::V6(address) => address.to_bits(),
    };
    number(address).checked_sub(number(network?.network()))
}

fn check_ports(report: &mut Report, is_headless: bool) {
    let service_type = text(report.at("/spec/type"));
    let ports = report.items_at("/spec/ports");
    if ports.is_empty() && !is_headless && service_type != "ExternalName" {
        let problem = "has no ports, which is allowed only for a headless Service";
        report.refuse(
            "/spec/ports",
            problem,
            "add a port, or set `clusterIP: None`",
        );
    }
    for (pointer, port) in &ports {
        if ports.len() > 1 && text(&port["name"]).is_empty() {
            let problem = "requires a name, because the Service has several ports";
            report.refuse(pointer, problem, "add one");
        }
        let Some(number) = port["nodePort"].as_i64().filter(|number| *number != 0) else {
            continue;
        };
        let pointer = child(pointer, "nodePort");
        if ["", "ClusterIP"].contains(&service_type) {
            let problem = "may not be set in a Service of type ClusterIP";
            report.refuse(&pointer, problem, "remove it, or set type: NodePort");
        } else if !NODE_PORTS.contains(&number) && !report.cluster.may_have_other_node_ports {
            let (first, last) = NODE_PORTS.into_inner();
            let problem = format!("is outside the node port range, {first} to {last}");
            report.refuse(
                &pointer,
                problem,
                "choose a port in that range, or remove the field",
            );
        }
    }
}
