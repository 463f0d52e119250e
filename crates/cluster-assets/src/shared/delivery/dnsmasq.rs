//! The records and the leases that an install needs. Each name is whole, so that none reads as a number or a keyword.

use super::machines::{Machine, NOTICE, Role, endpoint, machines, wants};
use crate::foundation::{groups::USER_DATA, inputs::InstallConfig, plan::Plan};
use asset_graph::{Files, Result, register};
use install_config::{Config, Distribution, Output};
use ipnet::IpNet;
use std::{
    collections::{BTreeMap, BTreeSet},
    net::IpAddr,
};

asset!(Dnsmasq = "dnsmasq", render(config: InstallConfig) -> Files);
register!(USER_DATA, |plan: Plan| wants(&plan.config, Output::Dnsmasq)
    .then_some(Dnsmasq));

fn render(config: &Config) -> Result<Files> {
    let mut text = NOTICE.to_owned();
    // The first record of an address gives its PTR, from which a node may take its name.
    for machine in machines(config) {
        text += &records(&machine.full_name(config), &first_of_each_family(&machine));
    }
    text += &cluster_records(config);
    text += &leases(config);
    Ok(Files::new().with("delivery/dnsmasq.conf", text))
}

fn first_of_each_family(machine: &Machine) -> Vec<IpAddr> {
    let all: Vec<IpAddr> = machine.addresses().iter().map(IpNet::addr).collect();
    [true, false]
        .iter()
        .filter_map(|is_ipv4| all.iter().copied().find(|own| own.is_ipv4() == *is_ipv4))
        .collect()
}

fn records(name: &str, addresses: &[IpAddr]) -> String {
    addresses
        .iter()
        .map(|address| format!("host-record={name},{address}\n"))
        .collect()
}

fn cluster_records(config: &Config) -> String {
    let only_machine = machines(config).find(|machine| machine.role == Role::ControlPlane);
    let front = |vips: &[IpAddr]| match config.load_balancer_ip {
        _ if !vips.is_empty() => vips.to_vec(),
        Some(address) => vec![address],
        None => only_machine.iter().flat_map(first_of_each_family).collect(),
    };
    if config.distribution != Distribution::Openshift {
        let (name, _) = endpoint(config);
        let is_name =
            config.control_plane.is_some() && name.contains('.') && name.parse::<IpAddr>().is_err();
        return if is_name {
            records(name, &front(config.kubernetes.vip.as_slice()))
        } else {
            String::new()
        };
    }
    let (domain, api) = (config.cluster_domain(), front(&config.platform.api_vips));
    let mut text =
        records(&format!("api.{domain}"), &api) + &records(&format!("api-int.{domain}"), &api);
    for address in front(&config.platform.ingress_vips) {
        text += &format!("address=/apps.{domain}/{address}\n");
    }
    text
}

/// Only listed machines get one. Those with the same options share a tag.
fn leases(config: &Config) -> String {
    let (mut hosts, mut networks, mut tags) = (String::new(), BTreeSet::new(), BTreeMap::new());
    // An address on a link with no default route is not that of the link that boots.
    let is_leased = |machine: &Machine| {
        !machine.host.addresses.is_empty() || machine.links().gateways().next().is_some()
    };
    for machine in machines(config).filter(is_leased) {
        let (Some(mac), addresses @ [_, ..]) =
            (&machine.host.mac, &first_of_each_family(&machine)[..])
        else {
            continue;
        };
        let leased = machine
            .addresses()
            .into_iter()
            .filter(|own| addresses.contains(&own.addr()));
        networks.extend(leased.map(|own| network_of(config, own)));
        let count = tags.len();
        let tag = tags
            .entry(options(&machine))
            .or_insert(format!("{}-{count}", config.name));
        hosts += &format!(
            "dhcp-host={mac},set:{tag},{},{}\n",
            joined(addresses),
            machine.full_name(config)
        );
    }
    let mut text = String::new();
    for network in networks {
        text += &match network {
            IpNet::V4(network) => format!(
                "dhcp-range={},static,{}\n",
                network.addr(),
                network.netmask()
            ),
            IpNet::V6(network) => format!(
                "dhcp-range={},static,{}\n",
                network.addr(),
                network.prefix_len().max(64)
            ),
        };
    }
    for (options, tag) in tags {
        text.extend(
            options
                .iter()
                .map(|option| format!("dhcp-option=tag:{tag},{option}\n")),
        );
    }
    text + &hosts
}

/// A single address has no network of its own.
fn network_of(config: &Config, address: IpNet) -> IpNet {
    let mut networks = config
        .networking
        .machine_network
        .iter()
        .map(|network| network.cidr);
    let wider = networks.find(|network| {
        address.prefix_len() == address.max_prefix_len() && network.contains(&address)
    });
    wider.unwrap_or(address.trunc())
}

/// Where the config is silent, dnsmasq names itself as the name server, and is kept from doing so as the router.
fn options(machine: &Machine) -> Vec<String> {
    let links = machine.links();
    let router = links
        .gateways()
        .find(IpAddr::is_ipv4)
        .map(|gateway| format!(",{gateway}"))
        .unwrap_or_default();
    let mut options = vec![format!("option:router{router}")];
    let (v4, v6): (Vec<IpAddr>, Vec<IpAddr>) = links.nameservers().partition(IpAddr::is_ipv4);
    for (option, servers) in [("option", v4), ("option6", v6)] {
        options.extend(
            (!servers.is_empty()).then(|| format!("{option}:dns-server,{}", joined(&servers))),
        );
    }
    options
}

fn joined(addresses: &[IpAddr]) -> String {
    let spelled = |address: &IpAddr| {
        if address.is_ipv4() {
            address.to_string()
        } else {
            format!("[{address}]")
        }
    };
    addresses.iter().map(spelled).collect::<Vec<_>>().join(",")
}
