//! Writes `delivery/dnsmasq.conf`, with the DNS records and the DHCP leases that an install needs.
//!
//! Host names are fully qualified, so that dnsmasq takes none for a number or a keyword.

use super::{
    host_files::{has_credentials, url_below},
    ipxe::FIRST_SCRIPT,
    machines::{Machine, NOTICE, Role, endpoint, machines, wants},
};
use crate::foundation::{groups::USER_DATA, inputs::InstallConfig, plan::Plan};
use asset_graph::{Files, Result, register};
use install_config::{Config, Distribution, Output};
use ipnet::IpNet;
use std::{
    collections::{BTreeMap, BTreeSet},
    net::IpAddr,
};
use user_data::links::Links;

/// The lines that tag iPXE's requests, and give any other PXE firmware iPXE itself by TFTP. The
/// numbers are the client architectures of RFC 4578. With `tftp-no-fail`, dnsmasq starts without the
/// folder too, which machines that already have iPXE do not need.
const FIRMWARE_BOOT: &str = "\
enable-tftp
tftp-root=/srv/tftp
tftp-no-fail
dhcp-userclass=set:ipxe,iPXE
dhcp-match=set:pxe-bios,option:client-arch,0
dhcp-match=set:pxe-amd64,option:client-arch,7
dhcp-match=set:pxe-amd64,option:client-arch,9
dhcp-match=set:pxe-arm64,option:client-arch,11
dhcp-boot=tag:!ipxe,tag:pxe-bios,undionly.kpxe
dhcp-boot=tag:!ipxe,tag:pxe-amd64,ipxe.efi
dhcp-boot=tag:!ipxe,tag:pxe-arm64,ipxe-arm64.efi
";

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
    text += &leases(config)?;
    let served_at = config
        .pointer_url
        .as_ref()
        .filter(|_| wants(config, Output::Ipxe));
    if let Some(base) = served_at {
        text += &network_boot(base)?;
    }
    Ok(Files::new().with_secret_if(has_credentials(served_at), "delivery/dnsmasq.conf", text))
}

/// Returns the lines that send iPXE to its first script, in the folder at the URL `base`.
fn network_boot(base: &str) -> Result<String> {
    let url = url_below(base, FIRST_SCRIPT)?;
    Ok(format!(
        "{FIRMWARE_BOOT}dhcp-boot=tag:ipxe,\"{url}\"\n\
         dhcp-option=tag:ipxe,option6:bootfile-url,\"{url}\"\n"
    ))
}

/// Returns a machine's first IPv4 address and its first IPv6 address, as far as it has them.
fn first_of_each_family(machine: &Machine) -> Vec<IpAddr> {
    let all: Vec<IpAddr> = machine.addresses().iter().map(IpNet::addr).collect();
    [true, false]
        .iter()
        .filter_map(|is_ipv4| {
            all.iter()
                .copied()
                .find(|address| address.is_ipv4() == *is_ipv4)
        })
        .collect()
}

/// Returns the lines that make dnsmasq answer every query for `name` itself, with `addresses`.
///
/// Without `local`, it would forward a query for the other IP family, which times out in a closed
/// network. `local` also covers the names below `name`, so those are sent upstream again.
fn records(name: &str, addresses: &[IpAddr]) -> String {
    if addresses.is_empty() {
        return String::new();
    }
    let records: String = addresses
        .iter()
        .map(|address| format!("host-record={name},{address}\n"))
        .collect();
    format!("{records}local=/{name}/\nserver=/*.{name}/#\n")
}

/// Returns dnsmasq's DNS records for the Kubernetes API, and on OpenShift for the ingress. They
/// point to the virtual IPs, or else to the load balancer, or else to the first control-plane
/// machine.
fn cluster_records(config: &Config) -> String {
    let first_machine = machines(config).find(|machine| machine.role == Role::ControlPlane);
    let addresses_for = |vips: &[IpAddr]| match config.load_balancer_ip {
        _ if !vips.is_empty() => vips.to_vec(),
        Some(address) => vec![address],
        None => first_machine
            .iter()
            .flat_map(first_of_each_family)
            .collect(),
    };
    if config.distribution != Distribution::Openshift {
        let is_dns_name = |host: &str| host.contains('.') && host.parse::<IpAddr>().is_err();
        return match endpoint(config) {
            Some((host, _)) if config.control_plane.is_some() && is_dns_name(host) => {
                records(host, &addresses_for(config.kubernetes.vip.as_slice()))
            }
            _ => String::new(),
        };
    }
    let (domain, api) = (
        config.cluster_domain(),
        addresses_for(&config.platform.api_vips),
    );
    let mut text =
        records(&format!("api.{domain}"), &api) + &records(&format!("api-int.{domain}"), &api);
    let ingress = addresses_for(&config.platform.ingress_vips);
    for address in &ingress {
        text += &format!("address=/apps.{domain}/{address}\n");
    }
    if !ingress.is_empty() {
        text += &format!("local=/apps.{domain}/\n");
    }
    text
}

/// Returns dnsmasq's DHCP ranges, options and static leases. A host in the config gets a lease if
/// it has a MAC address, and a static IP address on the interface that it boots from. Hosts with
/// the same DHCP options share a tag.
fn leases(config: &Config) -> Result<String> {
    let (mut hosts, mut networks, mut tags) = (String::new(), BTreeSet::new(), BTreeMap::new());
    for machine in machines(config) {
        let links = machine.links()?;
        // The machine boots from the interface with the default route. Without one, an address in
        // `node.network` belongs to some other interface.
        if machine.host.addresses.is_empty() && links.gateways().next().is_none() {
            continue;
        }
        let (Some(mac), addresses @ [_, ..]) =
            (&machine.host.mac, &first_of_each_family(&machine)[..])
        else {
            continue;
        };
        let leased = machine
            .addresses()
            .into_iter()
            .filter(|address| addresses.contains(&address.addr()));
        networks.extend(leased.map(|address| network_of(config, address)));
        let count = tags.len();
        let tag = tags
            .entry(dhcp_options(&links))
            .or_insert_with(|| format!("{}-{count}", config.name));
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
    Ok(text + &hosts)
}

/// Returns the subnet of `address`, for a `dhcp-range` line. A /32 or a /128 says nothing about its
/// subnet, so it gets the first entry of `machineNetwork` that contains it, if any does.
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

/// Returns the DHCP options that give a machine its router and name servers. By default dnsmasq
/// offers itself as both. So a machine without an IPv4 gateway gets an empty router option, which
/// turns that off, and one without name servers uses dnsmasq.
fn dhcp_options(links: &Links) -> Vec<String> {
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

/// Joins addresses with commas, and puts each IPv6 address in brackets.
fn joined(addresses: &[IpAddr]) -> String {
    let format_address = |address: &IpAddr| {
        if address.is_ipv4() {
            address.to_string()
        } else {
            format!("[{address}]")
        }
    };
    addresses
        .iter()
        .map(format_address)
        .collect::<Vec<_>>()
        .join(",")
}
