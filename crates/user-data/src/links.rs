//! A machine's network links (Ethernet interfaces, bonds and VLANs), described as in netplan. The
//! submodules write them for dracut, NetworkManager and systemd-networkd.

mod dracut;
mod keyfiles;
mod networkd;

use crate::{
    Error, failed,
    network::{Network, is_off_link},
};
use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value, json};
use std::{collections::BTreeMap, net::IpAddr};

/// The ID of the link that is added for a host that names no interface.
const PRIMARY: &str = "primary";

/// The network links of one machine, each under its netplan ID. The caller must have checked that
/// every name is one that Linux allows for an interface.
#[derive(Clone, Default, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Links {
    ethernets: BTreeMap<String, Link>,
    bonds: BTreeMap<String, Link>,
    vlans: BTreeMap<String, Link>,
}

/// The settings of one Ethernet interface, bond or VLAN.
#[derive(Clone, Default, Hash, Serialize, Deserialize)]
#[serde(default)]
struct Link {
    #[serde(rename = "match")]
    matcher: Match,
    addresses: Vec<IpNet>,
    routes: Vec<Route>,
    nameservers: Nameservers,
    mtu: Option<u32>,
    dhcp4: bool,
    dhcp6: bool,
    /// The IDs of a bond's members.
    interfaces: Vec<String>,
    parameters: BondParameters,
    /// A VLAN's number.
    id: Option<u32>,
    /// The ID of the link that carries a VLAN.
    link: Option<String>,
}

/// The settings of a bond. The times are in milliseconds.
#[derive(Clone, Default, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct BondParameters {
    mode: Option<String>,
    lacp_rate: Option<String>,
    mii_monitor_interval: Option<Number>,
    min_links: Option<Number>,
    up_delay: Option<Number>,
    down_delay: Option<Number>,
    transmit_hash_policy: Option<String>,
    /// The ID of the member that the bond prefers.
    primary: Option<String>,
}

/// One setting of a bond, with the names that the kernel and systemd-networkd have for it.
struct BondOption {
    kernel_name: &'static str,
    networkd_name: &'static str,
    /// The unit that networkd wants after the value, or nothing.
    networkd_unit: &'static str,
    value: String,
}

impl BondParameters {
    /// Returns the parameters that are set, other than `primary`.
    fn options(&self) -> impl Iterator<Item = BondOption> {
        let text = |number: &Option<Number>| number.as_ref().map(Number::to_string);
        [
            ("mode", "Mode", "", self.mode.clone()),
            ("lacp_rate", "LACPTransmitRate", "", self.lacp_rate.clone()),
            (
                "miimon",
                "MIIMonitorSec",
                "ms",
                text(&self.mii_monitor_interval),
            ),
            ("min_links", "MinLinks", "", text(&self.min_links)),
            ("updelay", "UpDelaySec", "ms", text(&self.up_delay)),
            ("downdelay", "DownDelaySec", "ms", text(&self.down_delay)),
            (
                "xmit_hash_policy",
                "TransmitHashPolicy",
                "",
                self.transmit_hash_policy.clone(),
            ),
        ]
        .into_iter()
        .filter_map(|(kernel_name, networkd_name, networkd_unit, value)| {
            Some(BondOption {
                kernel_name,
                networkd_name,
                networkd_unit,
                value: value?,
            })
        })
    }
}

/// How an Ethernet interface is found: by a name or a pattern of names, or by its MAC address. If
/// neither is set, the link's ID is its name.
#[derive(Clone, Default, Hash, Serialize, Deserialize)]
struct Match {
    name: Option<String>,
    macaddress: Option<String>,
}

/// A link's DNS servers and search domains.
#[derive(Clone, Default, Hash, Serialize, Deserialize)]
#[serde(default)]
struct Nameservers {
    addresses: Vec<IpAddr>,
    search: Vec<String>,
}

/// A static route.
#[derive(Clone, Hash, Serialize, Deserialize)]
struct Route {
    /// The destination: a network, or `default`.
    to: String,
    /// The gateway.
    via: IpAddr,
    metric: Option<u32>,
    /// Whether the gateway is directly reachable although it is in none of the link's networks.
    #[serde(default, rename = "on-link")]
    is_on_link: bool,
}

impl Route {
    /// Returns the destination as a network. `default` becomes `0.0.0.0/0` or `::/0`, by the
    /// gateway's family.
    fn destination(&self) -> String {
        match self.to.parse::<IpNet>() {
            Ok(network) => network.trunc().to_string(),
            Err(_) if self.via.is_ipv4() => "0.0.0.0/0".into(),
            Err(_) => "::/0".into(),
        }
    }

    fn is_default(&self) -> bool {
        self.destination().ends_with("/0")
    }
}

impl Link {
    /// Returns the interface name or the pattern that matches the link, or `None` if only its MAC
    /// address does.
    fn name<'a>(&'a self, id: &'a str) -> Option<&'a str> {
        self.matcher
            .name
            .as_deref()
            .or(self.matcher.macaddress.is_none().then_some(id))
    }
}

impl Links {
    /// Reads a config's `node.network`, which has already been checked. Null gives no links.
    pub fn new(network: &Value) -> Result<Self, Error> {
        Option::deserialize(network)
            .map(Option::unwrap_or_default)
            .map_err(failed)
    }

    /// Returns whether there are no links.
    pub fn is_empty(&self) -> bool {
        self.all().next().is_none()
    }

    /// Adds one host's addresses, gateway and name servers to its pool's links.
    ///
    /// They go on the link that the host names, or else on the one with the MAC address `mac`. If
    /// there is no such link, an Ethernet link is added. A host without addresses gets DHCP on that
    /// link, unless the links already connect it.
    pub fn with_host(mut self, host: &Network, mac: Option<&str>) -> Self {
        let is_host_link = |id: &str, link: &Link| match (host.interface, &link.matcher.macaddress)
        {
            (Some(name), _) => id == name || link.matcher.name.as_deref() == Some(name),
            (None, link_mac) => link_mac
                .as_ref()
                .zip(mac)
                .is_some_and(|(link_mac, mac)| link_mac.eq_ignore_ascii_case(mac)),
        };
        let host_link = self
            .all()
            .find(|(id, link)| is_host_link(id, link))
            .map(|(id, _)| id.to_owned());
        if host.addresses.is_empty()
            && !self.needs_dhcp(host_link.as_deref(), host.interface.or(mac).is_some())
        {
            self.add_nameservers(host.nameservers);
            return self;
        }
        let id = host_link.unwrap_or_else(|| self.add_ethernet(host.interface, mac));
        for (_, link) in self.all_mut().filter(|(other_id, _)| **other_id == id) {
            link.dhcp4 |= host.addresses.is_empty();
            link.addresses.splice(..0, host.addresses.iter().copied());
            link.nameservers
                .addresses
                .splice(..0, host.nameservers.iter().copied());
            if let Some(via) = host.gateway {
                link.routes
                    .retain(|route| !route.is_default() || route.via.is_ipv4() != via.is_ipv4());
                let is_on_link = is_off_link(via, &link.addresses);
                link.routes.push(Route {
                    to: "default".into(),
                    via,
                    metric: None,
                    is_on_link,
                });
            }
        }
        self
    }

    /// Returns whether a host without addresses needs DHCP turned on to be connected. `host_link`
    /// is the ID of the host's link if that is one of these, and `is_named` says whether the host
    /// gives an interface or a MAC address.
    fn needs_dhcp(&self, host_link: Option<&str>, is_named: bool) -> bool {
        let has_uplink = self.gateways().next().is_some()
            || self.all().any(|(_, link)| link.dhcp4 || link.dhcp6);
        match self.all().find(|(id, _)| Some(*id) == host_link) {
            Some((id, link)) => {
                !has_uplink && link.addresses.is_empty() && self.bond_of(id).is_none()
            }
            None => self.is_empty() || is_named && !has_uplink && self.bonds.is_empty(),
        }
    }

    /// Returns the name servers of all links.
    pub fn nameservers(&self) -> impl Iterator<Item = IpAddr> {
        self.all()
            .flat_map(|(_, link)| link.nameservers.addresses.iter().copied())
    }

    /// Returns the gateways of all default routes.
    pub fn gateways(&self) -> impl Iterator<Item = IpAddr> {
        let routes = self.all().flat_map(|(_, link)| &link.routes);
        routes
            .filter(|route| route.is_default())
            .map(|route| route.via)
    }

    /// Adds an Ethernet link, and returns its ID. It matches `name`, or else `mac`, or else any
    /// Ethernet interface.
    fn add_ethernet(&mut self, name: Option<&str>, mac: Option<&str>) -> String {
        let mut id = name.unwrap_or(PRIMARY).to_owned();
        while self.all().any(|(other_id, _)| other_id == id) {
            id.push('0');
        }
        let matcher = match (name, mac) {
            (Some(_), _) => Match::default(),
            (None, Some(mac)) => Match {
                name: None,
                macaddress: Some(mac.into()),
            },
            (None, None) => Match {
                name: Some(ANY_ETHERNET.into()),
                macaddress: None,
            },
        };
        self.ethernets.insert(
            id.clone(),
            Link {
                matcher,
                ..Link::default()
            },
        );
        id
    }

    /// Puts `servers` first among the name servers of each link that has an address or uses DHCP.
    fn add_nameservers(&mut self, servers: &[IpAddr]) {
        for (_, link) in self.all_mut() {
            if link.dhcp4 || link.dhcp6 || !link.addresses.is_empty() {
                link.nameservers
                    .addresses
                    .splice(..0, servers.iter().copied());
            }
        }
    }

    /// Returns every link with its ID: the Ethernet links, then the bonds, then the VLANs.
    fn all(&self) -> impl Iterator<Item = (&str, &Link)> {
        let all = self.ethernets.iter().chain(&self.bonds).chain(&self.vlans);
        all.map(|(id, link)| (id.as_str(), link))
    }

    fn all_mut(&mut self) -> impl Iterator<Item = (&String, &mut Link)> {
        self.ethernets
            .iter_mut()
            .chain(&mut self.bonds)
            .chain(&mut self.vlans)
    }

    /// Returns the ID and the settings of the bond that the link `id` is a member of.
    fn bond_of(&self, id: &str) -> Option<(&String, &Link)> {
        self.bonds
            .iter()
            .find(|(_, bond)| bond.interfaces.iter().any(|member| member == id))
    }

    /// Returns the links as cloud-init's network-config, version 2. Default routes are written as
    /// networks, since older versions of cloud-init do not know `to: default`.
    pub fn as_netplan(&self) -> Value {
        let mut links = self.clone();
        for (_, link) in links.all_mut() {
            for route in &mut link.routes {
                route.to = route.destination();
            }
        }
        let mut netplan = json!(links);
        for kind in netplan
            .as_object_mut()
            .into_iter()
            .flat_map(|kinds| kinds.values_mut())
        {
            for link in kind
                .as_object_mut()
                .into_iter()
                .flat_map(|links| links.values_mut())
            {
                drop_unset(link);
            }
        }
        if let Some(kinds) = netplan.as_object_mut() {
            kinds.retain(|_, links| *links != json!({}));
        }
        netplan["version"] = 2.into();
        netplan
    }
}

/// A pattern that matches the name of any Ethernet interface, except the pods' interfaces on AWS,
/// whose names start with `eni`.
const ANY_ETHERNET: &str = "e[nt][!i]*";

/// Removes every field that is null, false or empty, at any depth.
fn drop_unset(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_unset),
        Value::Object(fields) => {
            fields.values_mut().for_each(drop_unset);
            fields.retain(|_, value| {
                ![Value::Null, json!(false), json!([]), json!({})].contains(value)
            });
        }
        _ => {}
    }
}

/// The text of an INI file, built line by line.
#[derive(Default)]
struct Ini(String);

impl Ini {
    fn section(&mut self, name: &str) {
        let gap = if self.0.is_empty() { "" } else { "\n" };
        self.0 += &format!("{gap}[{name}]\n");
    }

    fn set(&mut self, key: &str, value: impl std::fmt::Display) {
        self.0 += &format!("{key}={value}\n");
    }

    /// Writes a line with this key for each value, and nothing if there is none.
    fn set_each(&mut self, key: &str, values: impl IntoIterator<Item = impl std::fmt::Display>) {
        for value in values {
            self.set(key, value);
        }
    }
}
