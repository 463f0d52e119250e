//! Writes a machine's network settings as the kernel arguments with which an initramfs sets up the
//! network. dracut.cmdline(7) describes them.

use super::{ANY_ETHERNET, Link, Links};
use std::net::IpAddr;

impl Links {
    /// Returns the dracut kernel arguments (`ip=`, `bond=`, `vlan=` and so on) that set up these
    /// network interfaces. They last only for the first boot, and cannot express search domains or
    /// route metrics.
    pub fn as_kernel_arguments(&self, hostname: &str) -> Vec<String> {
        let mut arguments = Vec::new();
        for (id, link) in &self.ethernets {
            arguments.extend(
                link.matcher
                    .macaddress
                    .as_ref()
                    .map(|mac| format!("ifname={}:{mac}", self.device(id))),
            );
        }
        for (id, bond) in &self.bonds {
            let members: Vec<String> = bond
                .interfaces
                .iter()
                .map(|member| self.device(member))
                .collect();
            let mut options: Vec<String> = bond
                .parameters
                .options()
                .map(|option| format!("{}={}", option.kernel_name, option.value))
                .collect();
            options.extend(
                bond.parameters
                    .primary
                    .as_ref()
                    .map(|member| format!("primary={}", self.device(member))),
            );
            if bond.parameters.mode.is_none() {
                options.push("mode=balance-rr".into());
            }
            arguments.push(format!(
                "bond={id}:{}:{}{}",
                members.join(","),
                options.join(","),
                mtu(bond)
            ));
        }
        for (id, vlan) in &self.vlans {
            arguments.extend(
                vlan.link
                    .as_ref()
                    .map(|parent| format!("vlan={}:{}", self.device(id), self.device(parent))),
            );
        }
        for (id, link) in self.all() {
            // A link that only carries other links must be listed too, or it would wait for DHCP or
            // lack its MTU.
            let is_unaddressed = link.addresses.is_empty()
                && !link.dhcp4
                && !link.dhcp6
                && self.bond_of(id).is_none();
            if is_unaddressed && (self.bonds.contains_key(id) || link.mtu.is_some()) {
                arguments.push(format!("ip={}:off{}", self.device(id), mtu(link)));
            }
            arguments.extend(addressing(link, &self.device(id), hostname));
        }
        for (_, link) in self.all() {
            for argument in link
                .nameservers
                .addresses
                .iter()
                .map(|server| format!("nameserver={}", bracketed(*server)))
            {
                if !arguments.contains(&argument) {
                    arguments.push(argument);
                }
            }
        }
        arguments
    }

    /// Returns the interface name to use in dracut's arguments for the link with the netplan ID
    /// `id`. A VLAN is named `PARENT.N` or `vlanN`, since dracut reads its number from the name. A
    /// link that matches any Ethernet interface gets an empty name.
    fn device(&self, id: &str) -> String {
        if let Some(Link {
            id: Some(number),
            link: Some(parent),
            ..
        }) = self.vlans.get(id)
        {
            let (dotted, plain) = (
                format!("{}.{number}", self.device(parent)),
                format!("vlan{number}"),
            );
            return if id == plain || dotted.len() > MAX_INTERFACE_NAME {
                plain
            } else {
                dotted
            };
        }
        match self
            .ethernets
            .get(id)
            .and_then(|link| link.matcher.name.as_deref())
        {
            Some(ANY_ETHERNET) => String::new(),
            Some(name) if !name.contains(['*', '?']) => name.into(),
            _ => id.into(),
        }
    }
}

/// The longest interface name that Linux allows, in bytes.
const MAX_INTERFACE_NAME: usize = 15;

/// Returns dracut's `ip=` and `rd.route=` kernel arguments for the addresses, DHCP and routes of
/// `link`, whose interface name is `device`.
fn addressing(link: &Link, device: &str, hostname: &str) -> Vec<String> {
    let mut arguments = Vec::new();
    for address in &link.addresses {
        let ip = address.addr();
        let default = link
            .routes
            .iter()
            .find(|route| route.is_default() && route.via.is_ipv4() == ip.is_ipv4());
        let gateway = default
            .map(|route| bracketed(route.via))
            .unwrap_or_default();
        let mask = if ip.is_ipv4() {
            address.netmask().to_string()
        } else {
            address.prefix_len().to_string()
        };
        arguments.push(format!(
            "ip={}::{gateway}:{mask}:{hostname}:{device}:none{}",
            bracketed(ip),
            mtu(link)
        ));
    }
    // One argument must ask for both families, since a second one for `dhcp6` turns IPv4 off.
    let method = match (link.dhcp4, link.dhcp6) {
        (true, true) => Some("any"),
        (true, false) => Some("dhcp"),
        (false, true) => Some("dhcp6"),
        (false, false) => None,
    };
    arguments
        .extend(method.map(|method| format!("ip=::::{hostname}:{device}:{method}{}", mtu(link))));
    for route in link.routes.iter().filter(|route| !route.is_default()) {
        let to = if route.via.is_ipv4() {
            route.destination()
        } else {
            format!("[{}]", route.destination())
        };
        arguments.push(format!("rd.route={to}:{}:{device}", bracketed(route.via)));
    }
    arguments
}

/// Returns a suffix such as `:9000` that sets the link's MTU in a dracut argument, or an empty
/// string if the link has no MTU.
fn mtu(link: &Link) -> String {
    link.mtu.map(|mtu| format!(":{mtu}")).unwrap_or_default()
}

/// Formats an address, with brackets if it is IPv6.
fn bracketed(address: IpAddr) -> String {
    if address.is_ipv4() {
        address.to_string()
    } else {
        format!("[{address}]")
    }
}
