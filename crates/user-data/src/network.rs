//! Writes the static network settings of a host with one interface, for systemd-networkd or
//! NetworkManager. [`crate::links`] handles several interfaces, bonds and VLANs.

use crate::{Node, words};
use ipnet::IpNet;
use std::net::IpAddr;

/// The network settings of a host's one interface. If there are no addresses, DHCP stays on.
pub struct Network<'a> {
    /// The interface's name, or `None` to match any Ethernet interface. The caller must have
    /// checked that Linux allows the name.
    pub interface: Option<&'a str>,
    /// The static addresses, with their prefix lengths.
    pub addresses: &'a [IpNet],
    /// The gateway of the default route.
    pub gateway: Option<IpAddr>,
    /// The DNS servers.
    pub nameservers: &'a [IpAddr],
}

impl Network<'_> {
    /// Returns whether there are no addresses and no name servers, so that the OS image's own
    /// network settings apply.
    fn is_default(&self) -> bool {
        self.addresses.is_empty() && self.nameservers.is_empty()
    }

    /// Adds these settings to `node` as a systemd-networkd `.network` file. Its name sorts before
    /// those of netplan and cloud-init, since networkd uses the first match. If there are no static
    /// addresses, only the name servers are set, in a systemd-resolved drop-in.
    pub fn add_for_networkd(&self, node: &mut Node) {
        if self.addresses.is_empty() {
            return self.add_for_resolved(node);
        }
        // Names that start with `eni` are excluded, since they are the pods' interfaces on AWS.
        let names = self.interface.unwrap_or("en* eth*\nName=!eni*\nType=!vlan");
        let mut lines = vec![format!("[Match]\nName={names}\n\n[Network]")];
        for address in self.addresses {
            lines.push(format!("Address={address}"));
        }
        let is_distant = |gateway: &IpAddr| is_off_link(*gateway, self.addresses);
        if let Some(gateway) = self.gateway.filter(|gateway| !is_distant(gateway)) {
            lines.push(format!("Gateway={gateway}"));
        }
        for server in self.nameservers {
            lines.push(format!("DNS={server}"));
        }
        if let Some(gateway) = self.gateway.filter(is_distant) {
            lines.push(format!("\n[Route]\nGateway={gateway}\nGatewayOnLink=yes"));
        }
        node.file(
            "/etc/systemd/network/05-installer.network",
            0o644,
            lines.join("\n") + "\n",
        );
        activate_networkd(node, self.nameservers);
    }

    /// Adds the name servers, if any, to `node` as a systemd-resolved drop-in. The interfaces stay
    /// as the OS image configures them.
    fn add_for_resolved(&self, node: &mut Node) {
        if self.nameservers.is_empty() {
            return;
        }
        let servers: String = self
            .nameservers
            .iter()
            .map(|server| format!("DNS={server}\n"))
            .collect();
        node.file(
            "/etc/systemd/resolved.conf.d/installer.conf",
            0o644,
            format!("[Resolve]\n{servers}Domains=~.\n"),
        );
        node.restart_if_running("systemd-resolved.service");
        write_resolv_conf(node, self.nameservers);
    }

    /// Adds these settings to `node` as a NetworkManager keyfile, unless there are neither
    /// addresses nor name servers. `mac` limits the keyfile to the interface with that MAC address.
    /// It is ignored if it has characters other than hex digits, `:` and `-`.
    pub fn add_for_network_manager_by_mac(&self, node: &mut Node, mac: Option<&str>) {
        if self.is_default() {
            return;
        }
        let mut lines = words([
            "[connection]",
            "id=installer",
            "type=ethernet",
            "autoconnect-priority=100",
        ]);
        if let Some(name) = self.interface {
            lines.push(format!("interface-name={name}"));
        }
        let is_mac = |text: &&str| {
            text.chars()
                .all(|c| c.is_ascii_hexdigit() || ":-".contains(c))
        };
        if let Some(mac) = mac.filter(is_mac) {
            lines.push(format!(
                "\n[ethernet]\nmac-address={}",
                mac.replace('-', ":")
            ));
        }
        lines.extend(self.keyfile_section("ipv4"));
        lines.extend(self.keyfile_section("ipv6"));
        // NetworkManager ignores a file that others can read.
        node.file(
            "/etc/NetworkManager/system-connections/installer.nmconnection",
            0o600,
            lines.join("\n") + "\n",
        );
    }

    /// Returns the lines of the `[ipv4]` or `[ipv6]` section of a NetworkManager keyfile. `family`
    /// is the section's name.
    fn keyfile_section(&self, family: &str) -> Vec<String> {
        let is_ipv4 = family == "ipv4";
        let addresses: Vec<_> = self
            .addresses
            .iter()
            .filter(|address| address.addr().is_ipv4() == is_ipv4)
            .collect();
        let method = if !addresses.is_empty() {
            "manual"
        } else if is_ipv4 && !self.addresses.is_empty() {
            "disabled"
        } else {
            "auto"
        };
        let mut lines = vec![format!("\n[{family}]\nmethod={method}")];
        for (index, address) in addresses.iter().enumerate() {
            lines.push(format!("address{}={address}", index + 1));
        }
        if let Some(gateway) = self.gateway
            && gateway.is_ipv4() == is_ipv4
        {
            lines.push(format!("gateway={gateway}"));
        }
        let servers: String = self
            .nameservers
            .iter()
            .filter(|server| server.is_ipv4() == is_ipv4)
            .map(|server| format!("{server};"))
            .collect();
        if !servers.is_empty() && method != "disabled" {
            lines.push(format!("dns={servers}"));
        }
        lines
    }
}

/// Returns whether `gateway` is outside every network in `addresses`, and is not IPv6 link-local. A
/// route through such a gateway needs the on-link flag.
pub(crate) fn is_off_link(gateway: IpAddr, addresses: &[IpNet]) -> bool {
    let is_link_local = matches!(gateway, IpAddr::V6(gateway) if gateway.is_unicast_link_local());
    !is_link_local && !addresses.iter().any(|network| network.contains(&gateway))
}

/// Adds commands to `node` that enable and restart systemd-networkd, and that write any
/// `nameservers` to `/etc/resolv.conf` if systemd-resolved is not running.
pub(crate) fn activate_networkd(node: &mut Node, nameservers: &[IpAddr]) {
    for verb in ["enable", "restart"] {
        node.activation
            .push(words(["systemctl", verb, "systemd-networkd.service"]));
    }
    if !nameservers.is_empty() {
        write_resolv_conf(node, nameservers);
    }
}

/// Adds a command that writes the name servers to `/etc/resolv.conf` if systemd-resolved is not
/// running. Without that service, nothing reads the name servers in systemd's files.
fn write_resolv_conf(node: &mut Node, nameservers: &[IpAddr]) {
    let script = "systemctl -q is-active systemd-resolved || \
                  printf 'nameserver %s\\n' \"$@\" >/etc/resolv.conf";
    let mut command = words(["sh", "-c", script, "sh"]);
    command.extend(nameservers.iter().map(IpAddr::to_string));
    node.activation.push(command);
}
