//! A load balancer that passes TCP on to the listed hosts.

use super::machines::{Machine, NOTICE, Role, endpoint, machines, wants};
use crate::{
    foundation::{groups::USER_DATA, inputs::InstallConfig, plan::Plan},
    shared::nodes::pools::worker_replicas,
};
use asset_graph::{Files, Result, register};
use install_config::{Config, Distribution, Output};
use ipnet::IpNet;
use std::net::SocketAddr;

/// Watches and shells stay open for long, and say little.
const DEFAULTS: &str = "
global
    log stdout format raw local0 notice

defaults
    mode tcp
    log global
    option redispatch
    timeout connect 5s
    timeout client 1h
    timeout server 1h
    default-server init-addr last,libc,none
";
/// The service that hands the pull secret to whoever asks, so only machines may reach it.
const MACHINE_CONFIG: &str = "machine-config";
const API_PORT: u16 = 6443;

asset!(Haproxy = "haproxy", render(config: InstallConfig) -> Files);
register!(USER_DATA, |plan: Plan| wants(&plan.config, Output::Haproxy)
    .then_some(Haproxy));

struct Service<'a> {
    name: &'a str,
    /// The balancer's, and then the hosts'.
    ports: (u16, u16),
    roles: &'a [Role],
}

fn render(config: &Config) -> Result<Files> {
    let control_plane = &[Role::Bootstrap, Role::ControlPlane];
    let front = endpoint(config).1.parse().unwrap_or(API_PORT);
    let back = if config.kubernetes.vip.is_some() {
        front
    } else {
        API_PORT
    };
    let mut services = vec![Service {
        name: "api",
        ports: (front, back),
        roles: control_plane,
    }];
    if config.distribution == Distribution::Openshift {
        // With no workers to begin with, the routers run on the control plane.
        let routers: &[Role] = if worker_replicas(config) > 0 {
            &[Role::Worker]
        } else {
            &[Role::ControlPlane, Role::Worker]
        };
        for (name, port, roles) in [
            (MACHINE_CONFIG, 22623, &control_plane[..]),
            ("http", 80, routers),
            ("https", 443, routers),
        ] {
            services.push(Service {
                name,
                ports: (port, port),
                roles,
            });
        }
    }
    let sections: String = services
        .iter()
        .map(|service| section(config, service))
        .collect();
    Ok(Files::new().with(
        "delivery/haproxy.cfg",
        format!("{NOTICE}{DEFAULTS}{sections}"),
    ))
}

fn section(config: &Config, service: &Service) -> String {
    let (front, back) = service.ports;
    let mut text = format!("\nlisten {}\n    bind :{front}\n", service.name);
    let has_ipv6 = config
        .networking
        .service_network
        .iter()
        .any(|network| network.addr().is_ipv6());
    if has_ipv6 || config.load_balancer_ip.is_some_and(|own| own.is_ipv6()) {
        text += &format!("    bind :::{front} v6only\n");
    }
    if service.name == MACHINE_CONFIG {
        for network in machine_networks(config) {
            text += &format!("    acl machines src {network}\n");
        }
        text += "    tcp-request connection reject unless machines\n";
    }
    // An API server listens before it is ready, and after it has begun to stop.
    let mut check = "check";
    if service.name == "api" {
        text += "    option httpchk GET /readyz\n";
        check = "check check-ssl verify none";
    }
    for machine in machines(config).filter(|machine| service.roles.contains(&machine.role)) {
        text += &format!(
            "    server {} {} {check}\n",
            machine.host.name,
            place(config, &machine, back)
        );
    }
    text
}

/// `machineNetwork` if the config names it, and the networks of the listed hosts.
fn machine_networks(config: &Config) -> Vec<IpNet> {
    let networking = &config.networking;
    let declared = networking
        .machine_network
        .iter()
        .filter(|_| !networking.is_machine_network_default)
        .map(|network| network.cidr);
    let of_hosts = machines(config).flat_map(|machine| machine.addresses());
    IpNet::aggregate(&declared.chain(of_hosts).collect())
}

fn place(config: &Config, machine: &Machine, port: u16) -> String {
    match machine.addresses().first() {
        Some(address) => SocketAddr::new(address.addr(), port).to_string(),
        None => format!("{}:{port}", machine.full_name(config)),
    }
}
