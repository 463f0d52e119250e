//! Writes a machine's network settings as the kernel arguments with which an initramfs sets up the
//! network. dracut.cmdline(7) describes them.

use super::{ANY_ETHERNET, Link, Links};
use std::net::IpAddr;

/// The initramfs that reads the kernel arguments. Each has a parser of its own for `ip=`.
#[derive(Clone, Copy)]
pub enum Initramfs {
    /// The initramfs of Fedora CoreOS and OpenShift, in which NetworkManager reads the arguments.
    CoreOs,
    /// The initramfs of Flatcar. In releases from before September 2026, it reads only `ip=`, and
    /// only one for each link.
    Flatcar,
}

impl Links {
    /// Returns the dracut kernel arguments (`ip=`, `bond=`, `vlan=` and so on) that set up these
    /// network interfaces. They last only for the first boot, and cannot express search domains or
    /// route metrics.
    pub fn as_kernel_arguments(&self, initramfs: Initramfs, hostname: &str) -> Vec<String> {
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
            match initramfs {
                Initramfs::CoreOs => arguments.extend(self.ip_for_coreos(id, link, hostname)),
                Initramfs::Flatcar => arguments.extend(self.ip_for_flatcar(id, link, hostname)),
            }
            arguments.extend(routes(link, &self.device(id)));
        }
        for (_, link) in self.all() {
            for server in &link.nameservers.addresses {
                let argument = match initramfs {
                    Initramfs::CoreOs => format!("nameserver={}", bracketed(*server)),
                    // systemd's generator fails on an IPv6 address in brackets here.
                    Initramfs::Flatcar => format!("nameserver={server}"),
                };
                if !arguments.contains(&argument) {
                    arguments.push(argument);
                }
            }
        }
        arguments
    }

    /// Returns the `ip=` arguments of the link with the netplan ID `id`, for CoreOS.
    fn ip_for_coreos(&self, id: &str, link: &Link, hostname: &str) -> Vec<String> {
        let device = self.device(id);
        let mut arguments = addressing(link, &device, hostname);
        // A link that only carries other links must be listed too, or it would wait for DHCP or
        // lack its MTU.
        if arguments.is_empty()
            && self.bond_of(id).is_none()
            && (self.bonds.contains_key(id) || link.mtu.is_some())
        {
            arguments.push(format!("ip={device}:off"));
        }
        let with_mtu = |argument: String| argument + mtu(link).as_str();
        arguments.into_iter().map(with_mtu).collect()
    }

    /// Returns the one `ip=` argument of the link with the netplan ID `id`, for Flatcar: that of its
    /// first address, or else that for DHCP. It ends with up to two name servers, which take the
    /// place of the MTU.
    fn ip_for_flatcar(&self, id: &str, link: &Link, hostname: &str) -> Option<String> {
        // Without a name, the argument would apply to the loopback interface too.
        let device = Some(self.device(id)).filter(|name| !name.is_empty());
        let arguments = addressing(link, device.as_deref().unwrap_or("e*"), hostname);
        let servers = link.nameservers.addresses.iter().take(2);
        let servers: String = servers
            .map(|server| format!(":{}", bracketed(*server)))
            .collect();
        let end = if servers.is_empty() {
            mtu(link)
        } else {
            servers
        };
        Some(format!("{}{end}", arguments.first()?))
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

/// Returns the `ip=` arguments for the addresses and the DHCP of `link`, whose interface name is
/// `device`. Each ends before the optional fields for an MTU or for name servers.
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
            "ip={}::{gateway}:{mask}:{hostname}:{device}:none",
            bracketed(ip)
        ));
    }
    // One argument must ask for both families, since a second one for `dhcp6` turns IPv4 off.
    let method = match (link.dhcp4, link.dhcp6) {
        (true, true) => Some("any"),
        (true, false) => Some("dhcp"),
        (false, true) => Some("dhcp6"),
        (false, false) => None,
    };
    arguments.extend(method.map(|method| format!("ip=::::{hostname}:{device}:{method}")));
    arguments
}

/// Returns an `rd.route=` argument for each route of `link` but the default ones.
fn routes(link: &Link, device: &str) -> impl Iterator<Item = String> {
    let routes = link.routes.iter().filter(|route| !route.is_default());
    routes.map(move |route| {
        let to = if route.via.is_ipv4() {
            route.destination()
        } else {
            format!("[{}]", route.destination())
        };
        format!("rd.route={to}:{}:{device}", bracketed(route.via))
    })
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
