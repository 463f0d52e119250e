//! Writes `delivery/haproxy.cfg`, for a TCP load balancer in front of the hosts in the config.

use super::machines::{Machine, NOTICE, Role, endpoint, machines, wants};
use crate::foundation::{groups::USER_DATA, inputs::InstallConfig, plan::Plan};
use asset_graph::{Files, Result, register};
use install_config::{Config, Distribution, Output};
use ipnet::IpNet;
use std::net::SocketAddr;

/// The `global` and `defaults` sections of `haproxy.cfg`. The timeouts are long, since watches and
/// remote shells stay open with little traffic.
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
/// The name of HAProxy's `listen` section for OpenShift's machine config server. That server gives
/// the pull secret to any client, so only the cluster's machines may reach it.
const MACHINE_CONFIG: &str = "machine-config";
/// The default port of the Kubernetes API.
const API_PORT: u16 = 6443;

asset!(Haproxy = "haproxy", render(config: InstallConfig) -> Files);
register!(USER_DATA, |plan: Plan| wants(&plan.config, Output::Haproxy)
    .then_some(Haproxy));

/// One port of the load balancer, and the machines behind it.
struct Service<'a> {
    name: &'a str,
    /// The port on which the load balancer listens.
    listen_port: u16,
    /// The port on the backend machines to which the load balancer forwards.
    server_port: u16,
    /// The roles of the machines to which the load balancer forwards this port.
    roles: &'a [Role],
}

fn render(config: &Config) -> Result<Files> {
    let control_plane = &[Role::Bootstrap, Role::ControlPlane];
    let endpoint_port = endpoint(config).and_then(|(_, port)| port.parse().ok());
    let listen_port = endpoint_port.unwrap_or(API_PORT);
    // A VIP does not translate ports, so with one the API servers listen on the endpoint's port.
    let server_port = if config.kubernetes.vip.is_some() {
        listen_port
    } else {
        API_PORT
    };
    let mut services = vec![Service {
        name: "api",
        listen_port,
        server_port,
        roles: control_plane,
    }];
    if config.distribution == Distribution::Openshift {
        // Routers run on the control plane too if it is schedulable, which the cluster may change
        // at any time. The health check finds the nodes that have a router.
        let routers = &[Role::ControlPlane, Role::Worker];
        for (name, port, roles) in [
            (MACHINE_CONFIG, 22623, control_plane),
            ("http", 80, routers),
            ("https", 443, routers),
        ] {
            services.push(Service {
                name,
                listen_port: port,
                server_port: port,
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

/// Returns the `listen` section of `haproxy.cfg` for one load-balanced port.
fn section(config: &Config, service: &Service) -> String {
    let port = service.listen_port;
    let mut text = format!("\nlisten {}\n    bind :{port}\n", service.name);
    let has_ipv6 = config
        .networking
        .service_network
        .iter()
        .any(|network| network.addr().is_ipv6());
    if has_ipv6
        || config
            .load_balancer_ip
            .is_some_and(|address| address.is_ipv6())
    {
        text += &format!("    bind :::{port} v6only\n");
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
            server_address(config, &machine, service.server_port)
        );
    }
    text
}

/// Returns the networks that may reach OpenShift's machine config server: the subnets of the hosts
/// in the config, and `machineNetwork` if the user has set it.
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

/// Returns `ADDRESS:PORT` with the machine's first static address, or `NAME:PORT` if it has none.
fn server_address(config: &Config, machine: &Machine, port: u16) -> String {
    match machine.addresses().first() {
        Some(address) => SocketAddr::new(address.addr(), port).to_string(),
        None => format!("{}:{port}", machine.full_name(config)),
    }
}
