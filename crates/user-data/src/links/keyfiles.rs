//! Writes a machine's network settings as NetworkManager connection profiles, in its keyfile
//! format.

use super::{Ini, Link, Links};
use crate::Node;
use std::net::IpAddr;

impl Links {
    /// Adds a NetworkManager keyfile to `node` for each network interface. The files have mode
    /// 0600, since NetworkManager ignores a keyfile that other users can read.
    pub fn add_for_network_manager(&self, node: &mut Node) {
        for (id, link) in self.all() {
            let mut file = Ini::default();
            self.add_connection(&mut file, id, link);
            self.add_device(&mut file, id, link);
            if self.bond_of(id).is_none() {
                add_family(&mut file, link, true);
                add_family(&mut file, link, false);
            }
            node.file(
                format!("/etc/NetworkManager/system-connections/installer-{id}.nmconnection"),
                0o600,
                file.0,
            );
        }
    }

    /// Returns the UUID of the NetworkManager profile for the interface with the netplan ID `id`. A
    /// VLAN uses it to refer to a parent that has no fixed name. It is unique only within one
    /// machine.
    fn uuid(&self, id: &str) -> String {
        let index = self
            .all()
            .position(|(other_id, _)| other_id == id)
            .unwrap_or_default();
        format!("1457a11e-0000-4000-8000-{index:012x}")
    }

    /// Returns the name of the interface with the netplan ID `id`, or `None` if the interface is
    /// unknown, or is selected by a glob pattern or only by MAC address.
    fn exact_name<'a>(&'a self, id: &'a str) -> Option<&'a str> {
        let (_, link) = self.all().find(|(other_id, _)| *other_id == id)?;
        link.name(id).filter(|name| !name.contains(['*', '?']))
    }

    /// Writes the `[connection]` section of the NetworkManager keyfile for `link`, and a `[match]`
    /// section if the interface is selected by a glob pattern.
    fn add_connection(&self, file: &mut Ini, id: &str, link: &Link) {
        file.section("connection");
        file.set("id", format!("installer-{id}"));
        file.set("uuid", self.uuid(id));
        file.set("autoconnect-priority", 100);
        file.set_each("interface-name", self.exact_name(id));
        if self.bonds.contains_key(id) {
            file.set("type", "bond");
            file.set("autoconnect-slaves", 1);
        } else {
            file.set(
                "type",
                if link.id.is_some() {
                    "vlan"
                } else {
                    "ethernet"
                },
            );
        }
        if let Some((bond, _)) = self.bond_of(id) {
            file.set("master", bond);
            file.set("slave-type", "bond");
        }
        if let (Some(pattern), None) = (link.name(id), self.exact_name(id)) {
            // The value 3 lets the profile be active on every interface that matches.
            file.set("multi-connect", 3);
            file.section("match");
            file.set("interface-name", format!("{pattern};"));
        }
    }

    /// Writes the `[ethernet]` section of the NetworkManager keyfile for `link`, and a `[vlan]` or
    /// `[bond]` section if it is a VLAN or a bond.
    fn add_device(&self, file: &mut Ini, id: &str, link: &Link) {
        file.section("ethernet");
        file.set_each("mac-address", &link.matcher.macaddress);
        file.set_each("mtu", link.mtu);
        if let (Some(number), Some(parent)) = (link.id, &link.link) {
            file.section("vlan");
            file.set("id", number);
            file.set(
                "parent",
                self.exact_name(parent)
                    .map_or_else(|| self.uuid(parent), String::from),
            );
        } else if self.bonds.contains_key(id) {
            file.section("bond");
            file.set_each(
                "mode",
                link.parameters.mode.is_none().then_some("balance-rr"),
            );
            for option in link.parameters.options() {
                file.set(option.kernel_name, option.value);
            }
            file.set_each(
                "primary",
                link.parameters
                    .primary
                    .as_ref()
                    .and_then(|member| self.exact_name(member)),
            );
        }
    }
}

/// Writes the `[ipv4]` or `[ipv6]` section of the NetworkManager keyfile for `link`: its addresses,
/// routes and DNS settings.
fn add_family(file: &mut Ini, link: &Link, is_ipv4: bool) {
    let addresses: Vec<_> = link
        .addresses
        .iter()
        .filter(|address| address.addr().is_ipv4() == is_ipv4)
        .collect();
    file.section(if is_ipv4 { "ipv4" } else { "ipv6" });
    // A link with an IPv6 name server and no static IPv6 address gets one from router
    // advertisements.
    let needs_routers =
        addresses.is_empty() && link.nameservers.addresses.iter().any(IpAddr::is_ipv6);
    if link.dhcp4 && is_ipv4 || (link.dhcp6 || needs_routers) && !is_ipv4 {
        file.set("method", "auto");
    } else if addresses.is_empty() {
        return file.set("method", if is_ipv4 { "disabled" } else { "ignore" });
    } else {
        file.set("method", "manual");
    }
    for (index, address) in addresses.iter().enumerate() {
        file.set(&format!("address{}", index + 1), address);
    }
    let routes = link
        .routes
        .iter()
        .filter(|route| route.via.is_ipv4() == is_ipv4);
    for (number, route) in (1..).zip(routes) {
        let metric = route
            .metric
            .map(|metric| format!(",{metric}"))
            .unwrap_or_default();
        file.set(
            &format!("route{number}"),
            format!("{},{}{metric}", route.destination(), route.via),
        );
        file.set_each(
            &format!("route{number}_options"),
            route.is_on_link.then_some("onlink=true"),
        );
    }
    let servers = link
        .nameservers
        .addresses
        .iter()
        .filter(|server| server.is_ipv4() == is_ipv4);
    let servers: String = servers.map(|server| format!("{server};")).collect();
    let domains: String = link
        .nameservers
        .search
        .iter()
        .map(|domain| format!("{domain};"))
        .collect();
    for (key, list) in [("dns", servers), ("dns-search", domains)] {
        file.set_each(key, Some(list).filter(|list| !list.is_empty()));
    }
}
