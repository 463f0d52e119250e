//! A machine's network links (Ethernet interfaces, bonds and VLANs), described as in netplan. The
//! submodules write them for dracut, NetworkManager and systemd-networkd.

mod afterburn;
mod dracut;
mod keyfiles;
mod networkd;

pub use dracut::Initramfs;

use crate::{
    Error, failed,
    network::{Network, is_off_link},
};
use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value, json};
use std::{collections::BTreeMap, net::IpAddr};

/// The netplan ID given to the Ethernet interface that is added for a host whose config has no
/// interface name.
const PRIMARY: &str = "primary";

/// The Ethernet interfaces, bonds and VLANs of one machine, each under its netplan ID. The caller
/// must have checked that every name is one that Linux allows for an interface.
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
    /// The netplan IDs of a bond's member interfaces.
    interfaces: Vec<String>,
    parameters: BondParameters,
    /// A VLAN's 802.1Q tag. `None` for any other kind of interface.
    id: Option<u32>,
    /// The netplan ID of a VLAN's parent interface.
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
    /// The netplan ID of the member interface that the bond prefers to use.
    primary: Option<String>,
}

/// One setting of a bond, with the names that the kernel and systemd-networkd have for it.
struct BondOption {
    kernel_name: &'static str,
    networkd_name: &'static str,
    /// The suffix that systemd-networkd needs after the value: `ms` for a time, and otherwise
    /// empty.
    networkd_unit: &'static str,
    value: String,
}

impl BondParameters {
    /// Returns each bonding option that has a value, except `primary`.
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

/// Netplan's `match`: selects an Ethernet interface by name, glob pattern or MAC address. If
/// neither field is set, the interface's name is its netplan ID.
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
    /// The route's destination: a network in CIDR form, or `default`.
    to: String,
    /// The address of the route's gateway.
    via: IpAddr,
    metric: Option<u32>,
    /// Whether the route's gateway is directly reachable, although it is outside the interface's
    /// subnets.
    #[serde(default, rename = "on-link")]
    is_on_link: bool,
}

impl Route {
    /// Returns the route's destination in CIDR form. `default` becomes `0.0.0.0/0` or `::/0`, to
    /// match the gateway's IP family.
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
    /// Returns the name or glob pattern that selects this interface: `match.name`, or else its
    /// netplan ID, `id`. Returns `None` if it is selected only by MAC address.
    fn name<'a>(&'a self, id: &'a str) -> Option<&'a str> {
        self.matcher
            .name
            .as_deref()
            .or(self.matcher.macaddress.is_none().then_some(id))
    }
}

impl Links {
    /// Parses the netplan-style `node.network` section of the install config, which must already
    /// have been validated. Null gives no interfaces.
    pub fn new(network: &Value) -> Result<Self, Error> {
        Option::deserialize(network)
            .map(Option::unwrap_or_default)
            .map_err(failed)
    }

    /// Returns whether no Ethernet interface, bond or VLAN is configured.
    pub fn is_empty(&self) -> bool {
        self.all().next().is_none()
    }

    /// Adds one host's addresses, gateway and name servers to these interfaces, which describe its
    /// whole machine pool.
    ///
    /// The settings go on the interface named `host.interface` or, if that is `None`, on the one
    /// with the MAC address `mac`. If there is no such interface, an Ethernet one is added. A host
    /// without addresses gets DHCP there, unless the existing interfaces already connect it.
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

    /// Returns whether DHCP must be turned on to connect a host that has no static addresses.
    /// `host_link` is the netplan ID of the host's interface, if that is in `self`. `is_named` is
    /// whether the host's config gives an interface name or a MAC address.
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

    /// Returns the DNS servers of all network interfaces.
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

    /// Adds an Ethernet interface, and returns its netplan ID. It is selected by `name` if that is
    /// given, or else by `mac`. With neither, it matches any Ethernet interface.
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

    /// Returns every network interface with its netplan ID: Ethernet first, then bonds, then VLANs.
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

    /// Returns these interfaces as cloud-init's network-config, version 2 (netplan's format). A
    /// default route is written as `0.0.0.0/0` or `::/0`, since older cloud-init does not know `to:
    /// default`.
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

/// A glob pattern for Ethernet interface names (`en*` and `et*`). It excludes `eni*`, which are the
/// pods' interfaces on AWS.
const ANY_ETHERNET: &str = "e[nt][!i]*";

/// Removes every object field that is null, false, `[]` or `{}`, at any depth.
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

    /// Writes a `key=value` line for each of `values`. Pass an `Option` to write a line only if it
    /// is set.
    fn set_each(&mut self, key: &str, values: impl IntoIterator<Item = impl std::fmt::Display>) {
        for value in values {
            self.set(key, value);
        }
    }
}
