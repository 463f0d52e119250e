//! Writes a machine's network settings for Afterburn, which reads a NoCloud disc in the initramfs
//! of Proxmox's CoreOS and Flatcar images.

use super::{Link, Links};
use serde_json::{Value, json};

impl Links {
    /// Returns cloud-init's network-config of version 1, the only version that Afterburn can parse.
    /// It lasts only until Ignition has written the whole network.
    ///
    /// Afterburn makes kernel arguments of it that name no interface, and that hold only one name
    /// server. So it has one Ethernet interface, if possible one with a default route or with DHCP,
    /// and one name server. If no Ethernet interface has an address, the initramfs uses DHCP.
    pub fn as_network_config_v1(&self) -> Value {
        let is_uplink = |link: &Link| {
            link.dhcp4 || link.dhcp6 || link.routes.iter().any(|route| route.is_default())
        };
        let ethernets = || self.ethernets.iter();
        let uplink = ethernets()
            .find(|(_, link)| is_uplink(link))
            .or_else(|| ethernets().find(|(_, link)| !link.addresses.is_empty()));
        let mut config = Vec::new();
        if let Some((id, link)) = uplink {
            let mut interface = json!({"type": "physical", "subnets": subnets(link)});
            match &link.matcher.macaddress {
                Some(mac) => interface["mac_address"] = mac.as_str().into(),
                None => interface["name"] = link.name(id).into(),
            }
            config.push(interface);
            let server = self.nameservers().next();
            config.extend(server.map(|server| json!({"type": "nameserver", "address": [server]})));
        }
        json!({"version": 1, "config": config})
    }
}

/// Returns the `subnets` of an interface: its static addresses, and its DHCP. Afterburn takes DHCP
/// for one IP family only, so a link that has it for both gets IPv4.
fn subnets(link: &Link) -> Vec<Value> {
    let mut subnets = Vec::new();
    for address in &link.addresses {
        let is_ipv4 = address.addr().is_ipv4();
        let kind = if is_ipv4 { "static" } else { "static6" };
        let mut subnet = json!({"type": kind, "address": address});
        let mut defaults = link.routes.iter().filter(|route| route.is_default());
        if let Some(route) = defaults.find(|route| route.via.is_ipv4() == is_ipv4) {
            subnet["gateway"] = json!(route.via);
        }
        subnets.push(subnet);
    }
    if link.dhcp4 || link.dhcp6 {
        subnets.push(json!({"type": if link.dhcp4 { "dhcp4" } else { "dhcp6" }}));
    }
    subnets
}
