//! Writes a machine's network settings as systemd-networkd's `.network` and `.netdev` files.

use super::{Ini, Link, Links};
use crate::{Node, network::activate_networkd};

/// The start of the path of every systemd-networkd file that this module writes. networkd uses the
/// first file that matches an interface, and `05` sorts before the files of netplan and cloud-init.
const PATH_PREFIX: &str = "/etc/systemd/network/05-installer";

impl Links {
    /// Adds these interfaces to `node` for systemd-networkd: a `.network` file for each, a
    /// `.netdev` file for each bond and VLAN, and the commands that restart networkd.
    pub fn add_for_networkd(&self, node: &mut Node) {
        let mut servers = Vec::new();
        for (id, link) in self.all() {
            node.file(
                format!("{PATH_PREFIX}-{id}.network"),
                0o644,
                self.network_file(id, link),
            );
            if !self.ethernets.contains_key(id) {
                node.file(
                    format!("{PATH_PREFIX}-{id}.netdev"),
                    0o644,
                    device_file(id, link),
                );
            }
            servers.extend(&link.nameservers.addresses);
        }
        if !self.is_empty() {
            activate_networkd(node, &servers);
        }
    }

    /// Returns the text of systemd-networkd's `.network` file for the interface `link`. `id` is its
    /// key in the netplan-style `ethernets`, `bonds` or `vlans` map.
    fn network_file(&self, id: &str, link: &Link) -> String {
        let bond = self.bond_of(id);
        let mut file = Ini::default();
        file.section("Match");
        file.set_each("Name", link.name(id));
        // A bond's member takes on the bond's MAC address, so it is matched by its permanent one. A
        // bond, bridge or VLAN can share the MAC address of an interface that it is built on, so
        // `Type` below keeps them from matching that interface's file.
        file.set_each(
            if bond.is_some() {
                "PermanentMACAddress"
            } else {
                "MACAddress"
            },
            &link.matcher.macaddress,
        );
        if link.name(id) != Some(id) {
            file.set("Type", "!bond bridge vlan");
        }
        if let Some(mtu) = link.mtu {
            file.section("Link");
            file.set("MTUBytes", mtu);
        }
        file.section("Network");
        if let Some((name, bond)) = bond {
            file.set("Bond", name);
            file.set("LinkLocalAddressing", "no");
            file.set_each(
                "PrimarySlave",
                (bond.parameters.primary.as_deref() == Some(id)).then_some("yes"),
            );
        }
        match (link.dhcp4, link.dhcp6) {
            (true, true) => file.set("DHCP", "yes"),
            (true, false) => file.set("DHCP", "ipv4"),
            (false, true) => file.set("DHCP", "ipv6"),
            (false, false) => {}
        }
        file.set_each("Address", &link.addresses);
        file.set_each("DNS", &link.nameservers.addresses);
        file.set_each("Domains", &link.nameservers.search);
        let carried = self
            .vlans
            .iter()
            .filter(|(_, vlan)| vlan.link.as_deref() == Some(id));
        file.set_each("VLAN", carried.map(|(name, _)| name));
        if link.dhcp4 {
            // These settings match the default `.network` files of the OS images.
            file.section("DHCPv4");
            file.set("UseMTU", link.mtu.is_none());
            file.set("UseDomains", true);
        }
        for route in &link.routes {
            file.section("Route");
            file.set("Destination", route.destination());
            file.set("Gateway", route.via);
            file.set_each("GatewayOnLink", route.is_on_link.then_some("yes"));
            file.set_each("Metric", route.metric);
        }
        file.0
    }
}

/// Returns the text of the `.netdev` file that creates a bond or a VLAN.
fn device_file(id: &str, link: &Link) -> String {
    let mut file = Ini::default();
    file.section("NetDev");
    file.set("Name", id);
    file.set_each("MTUBytes", link.mtu);
    if let Some(number) = link.id {
        file.set("Kind", "vlan");
        file.section("VLAN");
        file.set("Id", number);
    } else {
        file.set("Kind", "bond");
        file.section("Bond");
        for option in link.parameters.options() {
            file.set(option.networkd_name, option.value + option.networkd_unit);
        }
    }
    file.0
}
