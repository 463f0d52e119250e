//! OpenShift's lints for `platform.baremetal`.

use crate::{
    config::pool::Architecture,
    gates::{expect_change, require_change},
    lint::Lint,
    platform::common::{
        lints::{ADDRESS, NETWORK, is_address, is_network},
        section::Section,
    },
    release::minors::Change,
    syntax::{self, is_mac_address, matches_pattern},
};
use ipnet::IpNet;
use std::{collections::HashMap, net::IpAddr};

const STATIC_IP: &str = "bootstrapExternalStaticIP";
const GATEWAY: &str = "provisioningNetworkGateway";

/// Makes OpenShift's checks of `platform.baremetal`: its hosts, networks and OS images.
pub(super) fn platform(metal: &mut Section) {
    let authority = metal.path("bmcVerifyCA");
    expect_change(metal.draft, &authority, Change::BmcAuthority);
    let gateway = metal.path(GATEWAY);
    require_change(metal.draft, &gateway, Change::ProvisioningGateway);
    architectures(metal);
    bootstrap_host(metal);
    provisioning(metal);
    metal.check_form_of_each(
        "additionalNTPServers",
        syntax::is_host,
        "a host name or an address",
    );
    for field in ["bootstrapOSImage", "clusterOSImage"] {
        let has_digest =
            |url: &str| matches_pattern!(url, "https?://.+[?&]sha256=[0-9a-fA-F]{64}(&.*)?");
        metal.check_form(field, has_digest, "https://HOST/PATH?sha256=DIGEST");
    }
    roles(metal);
    let has_provisioning_network = metal.text("provisioningNetwork") != "Disabled";
    for item in metal.items("hosts") {
        host(&mut metal.below(&item), has_provisioning_network);
    }
}

/// Warns if a compute pool's architecture differs from the control plane's, except for arm64
/// workers with an amd64 control plane.
fn architectures(metal: &mut Section) {
    let control_plane = metal.draft.architecture("controlPlane");
    for pool in metal.draft.items("compute") {
        let path = format!("{pool}.architecture");
        let workers = metal.draft.architecture(&pool);
        let is_supported_mix =
            (control_plane, workers) == (Some(Architecture::Amd64), Some(Architecture::Arm64));
        if workers != control_plane && !is_supported_mix {
            let fix = "use the same architecture; the only mix that baremetal supports is an \
                       amd64 control plane with arm64 workers";
            metal.draft.warn(
                Lint::UnsupportedTopology,
                &path,
                "differs from the control plane's architecture",
                fix,
            );
        }
    }
}

fn machine_networks(metal: &Section) -> Vec<IpNet> {
    let networks = metal.draft.networks("machineNetwork");
    networks.into_iter().map(|(_, network)| network).collect()
}

/// Returns whether `text` is an IP address in one of `networks`.
fn is_inside(text: &str, networks: &[IpNet]) -> bool {
    text.parse::<IpAddr>()
        .is_ok_and(|address| networks.iter().any(|network| network.contains(&address)))
}

/// Lints the bootstrap host's static network settings and MAC addresses.
fn bootstrap_host(metal: &mut Section) {
    let networks = machine_networks(metal);
    metal.check_form(
        STATIC_IP,
        |text| is_inside(text, &networks),
        "an address in networking.machineNetwork, with no prefix length",
    );
    metal.check_form("bootstrapExternalStaticGateway", is_address, ADDRESS);
    let are_addresses = |text: &str| {
        text.split_terminator([',', ';'])
            .map(str::trim)
            .all(is_address)
    };
    metal.check_form(
        "bootstrapExternalStaticDNS",
        are_addresses,
        "IP addresses, separated by commas",
    );
    for field in [
        "bootstrapExternalStaticGateway",
        "bootstrapExternalStaticDNS",
    ] {
        if !metal.has(STATIC_IP) {
            metal.forbids(field, &format!("without {STATIC_IP}"));
        }
    }
    let [external, provisioning] = ["externalMACAddress", "provisioningMACAddress"];
    for field in [external, provisioning] {
        metal.check_form(
            field,
            is_mac_address,
            "a MAC address, such as 52:54:00:00:00:0a",
        );
    }
    let is_same = metal.has(provisioning)
        && metal
            .text(provisioning)
            .eq_ignore_ascii_case(&metal.text(external));
    metal.report_if(
        is_same,
        provisioning,
        format!("is the same as {external}"),
        "use a different value for each",
    );
}

/// Lints the provisioning network, its DHCP range, and the static addresses in it.
fn provisioning(metal: &mut Section) {
    const CIDR: &str = "provisioningNetworkCIDR";
    const RANGE: &str = "provisioningDHCPRange";
    const STATIC_ADDRESSES: [&str; 2] = ["bootstrapProvisioningIP", "clusterProvisioningIP"];
    let machines = machine_networks(metal);
    if metal.text("provisioningNetwork") == "Disabled" {
        for field in STATIC_ADDRESSES {
            metal.check_form(
                field,
                |text| is_inside(text, &machines),
                "an address in networking.machineNetwork",
            );
        }
        metal.check_form(GATEWAY, is_address, ADDRESS);
        return;
    }
    metal.check_form(CIDR, is_network, NETWORK);
    let text = if metal.has(CIDR) {
        metal.text(CIDR)
    } else {
        "172.22.0.0/24".into()
    };
    let Ok(network) = text.parse::<IpNet>() else {
        return;
    };
    let overlaps = machines
        .iter()
        .any(|machine| machine.contains(&network) || network.contains(machine));
    metal.report_if(
        overlaps,
        CIDR,
        format!("{network} overlaps a machine network"),
        "choose another network",
    );
    metal.report_if(
        network.trunc() != network,
        CIDR,
        "has host bits set",
        format!("write {}", network.trunc()),
    );
    let is_wide = network.addr().is_ipv6()
        && network.prefix_len() < 64
        && metal.text("provisioningNetwork") != "Unmanaged";
    metal.report_if(
        is_wide,
        CIDR,
        "is too large for DHCPv6",
        "use /64 or longer",
    );

    let range = metal.text(RANGE);
    let ends: Vec<IpAddr> = range
        .split(',')
        .flat_map(str::parse)
        .filter(|end| network.contains(end))
        .collect();
    metal.check_form(
        RANGE,
        |_| ends.len() == 2,
        &format!("FIRST,LAST, both in {network}"),
    );
    for field in STATIC_ADDRESSES.into_iter().chain([GATEWAY]) {
        let is_leased = |text: &str| match (&ends[..], text.parse::<IpAddr>()) {
            ([first, last], Ok(address)) => (*first..=*last).contains(&address),
            _ => false,
        };
        let is_free = |text: &str| is_inside(text, &[network]) && !is_leased(text);
        metal.check_form(
            field,
            is_free,
            &format!("an address in {network}, outside {RANGE}"),
        );
    }
}

/// Warns if `platform.baremetal.hosts` is set, and has too few hosts for a pool's replicas. A host
/// counts for a pool if its `role` is the pool's name or is unset.
fn roles(metal: &mut Section) {
    let roles = metal.texts("hosts", "role");
    let mut counts: HashMap<&str, u64> = HashMap::new();
    for role in &roles {
        *counts.entry(role).or_default() += 1;
    }
    let with = |role: &str| counts.get(role).copied().unwrap_or(0);
    for pool in metal.draft.pools() {
        let name = metal.draft.text(&format!("{pool}.name"));
        let is_short = !roles.is_empty()
            && with(&name) + with("") < metal.draft.number(&format!("{pool}.replicas"));
        metal.report_if(
            is_short,
            "hosts",
            format!("has fewer hosts with the role {name} than that pool has replicas"),
            "list more hosts, or lower the replicas",
        );
    }
}

/// Checks one item of `platform.baremetal.hosts`: its name, root device, boot mode, BMC address and
/// MTUs.
fn host(host: &mut Section, has_provisioning_network: bool) {
    host.check_form("name", syntax::is_subdomain, "a lower-case DNS name");
    let is_device = |path: &str| matches_pattern!(path, "/dev/(disk/by-path/)?[^/]+");
    host.check_form(
        "rootDeviceHints.deviceName",
        is_device,
        "/dev/NAME or /dev/disk/by-path/NAME",
    );
    let (has_bmc, address) = (host.has("bmc"), host.text("bmc.address"));
    let driver = address
        .split_once("://")
        .map_or("ipmi", |(driver, _)| driver);
    host.report_if(
        has_bmc
            && host.text("bootMode") == "UEFISecureBoot"
            && ["ipmi", "libvirt"].contains(&driver),
        "bootMode",
        "cannot be UEFISecureBoot over IPMI",
        "use UEFI, or a Redfish address",
    );
    host.report_if(
        has_bmc && !has_provisioning_network && !driver.contains("virtualmedia"),
        "bmc.address",
        "requires the provisioning network, which is disabled",
        "use virtual media, as in redfish-virtualmedia://",
    );
    for link in host.items("networkConfig.interfaces") {
        let mtu = format!("{link}.mtu");
        let is_text = host.has(&mtu) && host.number(&mtu) == 0;
        host.report_if(is_text, &mtu, "is not a number", "write it without quotes");
    }
}
