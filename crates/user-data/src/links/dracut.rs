//! The kernel arguments with which an initramfs reaches the network, as dracut.cmdline(7) has them.

use super::{ANY_NAME, Link, Links};
use std::net::IpAddr;

impl Links {
    /// They last only for the first boot, and hold neither search domains nor metrics.
    pub fn as_kernel_arguments(&self, hostname: &str) -> Vec<String> {
        let mut words = Vec::new();
        for (id, link) in &self.ethernets {
            words.extend(
                link.finder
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
            words.push(format!(
                "bond={id}:{}:{}{}",
                members.join(","),
                options.join(","),
                mtu(bond)
            ));
        }
        for (id, vlan) in &self.vlans {
            words.extend(
                vlan.link
                    .as_ref()
                    .map(|parent| format!("vlan={}:{}", self.device(id), self.device(parent))),
            );
        }
        for (id, link) in self.all() {
            // A link that only carries others would otherwise wait for DHCP, or lack its MTU.
            let is_silent = link.addresses.is_empty()
                && !link.dhcp4
                && !link.dhcp6
                && self.bond_of(id).is_none();
            if is_silent && (self.bonds.contains_key(id) || link.mtu.is_some()) {
                words.push(format!("ip={}:off{}", self.device(id), mtu(link)));
            }
            words.extend(addressing(link, &self.device(id), hostname));
        }
        for (_, link) in self.all() {
            for word in link
                .nameservers
                .addresses
                .iter()
                .map(|server| format!("nameserver={}", bracketed(*server)))
            {
                if !words.contains(&word) {
                    words.push(word);
                }
            }
        }
        words
    }

    /// A link's name in the initramfs, where a VLAN's must end in its number. Empty for any link.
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
            return if id == plain || dotted.len() > MAX_NAME {
                plain
            } else {
                dotted
            };
        }
        match self
            .ethernets
            .get(id)
            .and_then(|link| link.finder.name.as_deref())
        {
            Some(ANY_NAME) => String::new(),
            Some(name) if !name.contains(['*', '?']) => name.into(),
            _ => id.into(),
        }
    }
}

const MAX_NAME: usize = 15;

fn addressing(link: &Link, device: &str, hostname: &str) -> Vec<String> {
    let mut words = Vec::new();
    for address in &link.addresses {
        let own = address.addr();
        let default = link
            .routes
            .iter()
            .find(|route| route.is_default() && route.via.is_ipv4() == own.is_ipv4());
        let gateway = default
            .map(|route| bracketed(route.via))
            .unwrap_or_default();
        let mask = if own.is_ipv4() {
            address.netmask().to_string()
        } else {
            address.prefix_len().to_string()
        };
        words.push(format!(
            "ip={}::{gateway}:{mask}:{hostname}:{device}:none{}",
            bracketed(own),
            mtu(link)
        ));
    }
    for (is_on, method) in [(link.dhcp4, "dhcp"), (link.dhcp6, "dhcp6")] {
        words.extend(is_on.then(|| format!("ip=::::{hostname}:{device}:{method}{}", mtu(link))));
    }
    for route in link.routes.iter().filter(|route| !route.is_default()) {
        let to = if route.via.is_ipv4() {
            route.destination()
        } else {
            format!("[{}]", route.destination())
        };
        words.push(format!("rd.route={to}:{}:{device}", bracketed(route.via)));
    }
    words
}

fn mtu(link: &Link) -> String {
    link.mtu.map(|mtu| format!(":{mtu}")).unwrap_or_default()
}

fn bracketed(address: IpAddr) -> String {
    if address.is_ipv4() {
        address.to_string()
    } else {
        format!("[{address}]")
    }
}
