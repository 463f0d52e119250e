//! The structs into which a `networkConfig` is read, with the keys that the rules look at.

use crate::draft::Draft;
use ipnet::IpNet;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::{collections::HashMap, net::IpAddr};

/// The ID of the kernel's main routing table.
pub(super) const MAIN_TABLE: u32 = 254;

/// A whole `networkConfig`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Document {
    /// The config path of the `networkConfig`.
    #[serde(skip)]
    pub(super) path: String,
    pub(super) interfaces: Vec<Interface>,
    /// The index in `interfaces` for each name.
    #[serde(skip)]
    pub(super) by_name: HashMap<String, usize>,
    pub(super) routes: Section<Vec<Route>>,
    pub(super) route_rules: Section<Vec<Rule>>,
    pub(super) dns_resolver: Section<Dns>,
}

/// A top-level section, whose settings are below the key `config`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Section<T> {
    pub(super) config: T,
}

/// An item of `interfaces`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Interface {
    /// The item's config path. For a link that is only referred to, it is that of the reference.
    #[serde(skip)]
    pub(super) path: String,
    /// The item as JSON, including the keys that only the `nmstate` crate reads.
    #[serde(skip)]
    pub(super) written: Map<String, Value>,
    /// The MAC address by which the card is found, or `None` if the link goes by its name.
    #[serde(skip)]
    pub(super) card: Option<String>,
    /// The name of the bond or the bridge that the link is a port of.
    #[serde(skip)]
    pub(super) controller: Option<String>,
    pub(super) name: String,
    #[serde(rename = "type")]
    pub(super) kind: Kind,
    pub(super) state: State,
    pub(super) identifier: Identifier,
    /// The MAC address that the link is given, in lower case and with colons.
    pub(super) mac_address: Option<String>,
    pub(super) copy_mac_from: Option<String>,
    pub(super) description: Option<String>,
    pub(super) profile_name: Option<String>,
    pub(super) mtu: Option<u32>,
    pub(super) ipv4: Ip,
    pub(super) ipv6: Ip,
    pub(super) lldp: Option<Lldp>,
    pub(super) ethernet: Option<Ethernet>,
    #[serde(rename = "link-aggregation")]
    pub(super) bond: Option<Bond>,
    pub(super) vlan: Option<Vlan>,
    pub(super) bridge: Option<Bridge>,
    #[serde(rename = "802.1x")]
    pub(super) login: Option<Login>,
}

/// The `type` of an interface.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Kind {
    #[default]
    Ethernet,
    Bond,
    Vlan,
    LinuxBridge,
    Dummy,
}

/// The `state` of an interface.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum State {
    #[default]
    Up,
    Down,
    Absent,
}

/// The key by which an interface's device is found.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Identifier {
    #[default]
    Name,
    MacAddress,
}

/// An IP family.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Family {
    V4,
    V6,
}

/// An interface's `ipv4` or `ipv6`, with the part of the top-level sections that goes to it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Ip {
    pub(super) enabled: Option<bool>,
    pub(super) dhcp: bool,
    pub(super) autoconf: bool,
    pub(super) address: Vec<Address>,
    pub(super) auto_dns: Option<bool>,
    pub(super) auto_gateway: Option<bool>,
    pub(super) auto_routes: Option<bool>,
    pub(super) auto_route_metric: Option<u32>,
    pub(super) auto_route_table_id: Option<u32>,
    pub(super) dhcp_client_id: Option<String>,
    pub(super) dhcp_duid: Option<String>,
    pub(super) dhcp_custom_hostname: Option<String>,
    pub(super) dhcp_send_hostname: Option<bool>,
    #[serde(skip)]
    pub(super) routes: Vec<Route>,
    /// The routing rules, in NetworkManager's syntax.
    #[serde(skip)]
    pub(super) rules: Vec<String>,
    #[serde(skip)]
    pub(super) dns: Option<Dns>,
}

/// A static address.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Address {
    pub(super) ip: Option<IpAddr>,
    pub(super) prefix_length: Option<u32>,
}

/// The `lldp` section of an interface.
#[derive(Deserialize)]
pub(super) struct Lldp {
    pub(super) enabled: Option<bool>,
}

/// The `ethernet` section of an interface.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Ethernet {
    pub(super) auto_negotiation: Option<bool>,
    pub(super) speed: Option<u32>,
    pub(super) duplex: Option<String>,
    pub(super) sr_iov: Option<SrIov>,
}

/// The virtual functions of a card.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct SrIov {
    pub(super) total_vfs: u32,
    pub(super) vfs: Vec<VirtualFunction>,
}

/// An item of `sr-iov.vfs`.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct VirtualFunction {
    pub(super) id: Option<u32>,
    pub(super) mac_address: Option<String>,
}

/// The `link-aggregation` section of a bond. Its ports may be under any of three keys.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Bond {
    pub(super) mode: String,
    pub(super) options: BondOptions,
    pub(super) port: Vec<String>,
    pub(super) ports: Vec<String>,
    pub(super) slaves: Vec<String>,
}

/// A bond's options, under the kernel's names.
#[derive(Default, Deserialize)]
pub(super) struct BondOptions {
    pub(super) lacp_rate: Option<String>,
    pub(super) miimon: Option<u32>,
    pub(super) min_links: Option<u32>,
    pub(super) updelay: Option<u32>,
    pub(super) downdelay: Option<u32>,
    pub(super) xmit_hash_policy: Option<String>,
    pub(super) primary: Option<String>,
    /// The options that `node.network` has no key for.
    #[serde(flatten)]
    pub(super) others: Map<String, Value>,
}

/// The `vlan` section of an interface.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Vlan {
    pub(super) base_iface: String,
    pub(super) id: u32,
    protocol: String,
}

/// The `bridge` section of an interface.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Bridge {
    port: Vec<BridgePort>,
}

/// An item of `bridge.port`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct BridgePort {
    name: String,
}

/// The `802.1x` section of an interface.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Login {
    pub(super) eap_methods: Vec<String>,
    pub(super) identity: Option<String>,
    pub(super) password: Option<String>,
    pub(super) phase2_auth: Option<String>,
    pub(super) ca_cert: Option<String>,
    pub(super) client_cert: Option<String>,
    pub(super) private_key: Option<String>,
    pub(super) private_key_password: Option<String>,
}

/// An item of `routes.config`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Route {
    #[serde(skip)]
    pub(super) path: String,
    pub(super) destination: Option<IpNet>,
    pub(super) next_hop_address: Option<IpAddr>,
    pub(super) next_hop_interface: String,
    pub(super) metric: Option<u32>,
    table_id: u32,
}

/// An item of `route-rules.config`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Rule {
    pub(super) ip_from: Option<String>,
    pub(super) ip_to: Option<String>,
    pub(super) priority: Option<u32>,
    route_table: u32,
}

/// The settings of `dns-resolver.config`.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Dns {
    pub(super) server: Vec<IpAddr>,
    pub(super) search: Vec<String>,
    pub(super) options: Vec<String>,
}

impl Document {
    /// Reads the `networkConfig` at `path`. Returns `None` if it is absent or empty, or if a key
    /// or a type in it has an error.
    pub(super) fn read(draft: &Draft, path: &str) -> Option<Self> {
        let value = draft.network_states.get(path)?;
        if draft.has_error_within(path) || value.as_object()?.is_empty() {
            return None;
        }
        let document = Self::deserialize(value);
        debug_assert!(
            document.is_ok(),
            "the structs disagree with the field table"
        );
        let mut document = document.ok()?;
        document.path = path.into();
        for (index, link) in document.interfaces.iter_mut().enumerate() {
            link.path = format!("{path}.interfaces[{index}]");
            link.written = value["interfaces"][index].as_object()?.clone();
            link.mac_address =
                (link.mac_address.take()).map(|mac| mac.to_lowercase().replace('-', ":"));
            // As in NMState, `enabled: false` turns DHCP off too.
            for ip in [&mut link.ipv4, &mut link.ipv6] {
                ip.dhcp &= ip.enabled != Some(false);
            }
        }
        for (index, route) in document.routes.config.iter_mut().enumerate() {
            route.path = format!("{path}.routes.config[{index}]");
        }
        Some(document)
    }

    pub(super) fn get(&self, name: &str) -> Option<&Interface> {
        self.interfaces.get(*self.by_name.get(name)?)
    }

    pub(super) fn get_mut(&mut self, name: &str) -> Option<&mut Interface> {
        self.interfaces.get_mut(*self.by_name.get(name)?)
    }

    /// Returns the config path and the address of each name server.
    pub(super) fn servers(&self) -> impl Iterator<Item = (String, IpAddr)> {
        let servers = self.dns_resolver.config.server.iter().enumerate();
        servers.map(|(index, server)| {
            (
                format!("{}.dns-resolver.config.server[{index}]", self.path),
                *server,
            )
        })
    }

    /// Returns the MAC address of the first card that carries `link`, if it is known. The links must
    /// have been checked for cycles.
    pub(super) fn card_below(&self, link: &Interface) -> Option<String> {
        let lower = || self.card_below(self.get(&link.lower_links().first()?.1)?);
        link.card.clone().or_else(lower)
    }
}

impl Interface {
    /// Returns the config path of the interface's key `name`.
    pub(super) fn field(&self, name: &str) -> String {
        format!("{}.{name}", self.path)
    }

    pub(super) fn ip(&self, family: Family) -> &Ip {
        match family {
            Family::V4 => &self.ipv4,
            Family::V6 => &self.ipv6,
        }
    }

    pub(super) fn ip_mut(&mut self, family: Family) -> &mut Ip {
        match family {
            Family::V4 => &mut self.ipv4,
            Family::V6 => &mut self.ipv6,
        }
    }

    /// Returns whether the link is up and gets an address of `family`.
    pub(super) fn is_online(&self, family: Family) -> bool {
        self.state == State::Up && self.ip(family).has_address()
    }

    /// Returns the config path and the value of each valid static address of `family`.
    pub(super) fn addresses(&self, family: Family) -> impl Iterator<Item = (String, IpNet)> {
        let items = self.ip(family).address.iter().enumerate();
        items.filter_map(move |(index, address)| {
            let path = format!("{}.{}.address[{index}].ip", self.path, family.key());
            Some((path, address.network()?))
        })
    }

    /// Returns the link's default route of `family` in the main table.
    pub(super) fn default_route(&self, family: Family) -> Option<&Route> {
        let mut routes = self.ip(family).routes.iter();
        routes.find(|route| {
            route.table() == MAIN_TABLE && route.destination.is_some_and(|to| to.prefix_len() == 0)
        })
    }

    /// Returns a key by which the link whose default route of `family` is used sorts first.
    pub(super) fn route_order(&self, family: Family) -> (bool, Option<u32>) {
        let route = self.default_route(family);
        (route.is_none(), route.and_then(|route| route.metric))
    }

    /// Returns the config path and the name of each link that this one is built on: its ports, or a
    /// VLAN's parent.
    pub(super) fn lower_links(&self) -> Vec<(String, String)> {
        let mut links = Vec::new();
        if let Some(bond) = &self.bond {
            for (key, names) in [
                ("port", &bond.port),
                ("ports", &bond.ports),
                ("slaves", &bond.slaves),
            ] {
                for (index, name) in names.iter().enumerate() {
                    links.push((
                        self.field(&format!("link-aggregation.{key}[{index}]")),
                        name.clone(),
                    ));
                }
            }
        }
        for (index, port) in self
            .bridge
            .iter()
            .flat_map(|bridge| &bridge.port)
            .enumerate()
        {
            links.push((
                self.field(&format!("bridge.port[{index}].name")),
                port.name.clone(),
            ));
        }
        if let Some(vlan) = &self.vlan {
            links.push((self.field("vlan.base-iface"), vlan.base_iface.clone()));
        }
        links
    }

    pub(super) fn has_password(&self) -> bool {
        let login = self.login.as_ref();
        login.is_some_and(|login| login.password.is_some() || login.private_key_password.is_some())
    }
}

impl Family {
    pub(super) const BOTH: [Self; 2] = [Self::V4, Self::V6];

    pub(super) fn of(address: IpAddr) -> Self {
        if address.is_ipv4() {
            Self::V4
        } else {
            Self::V6
        }
    }

    /// Returns the name of the family's section, in NMState and in a keyfile.
    pub(super) fn key(self) -> &'static str {
        match self {
            Self::V4 => "ipv4",
            Self::V6 => "ipv6",
        }
    }
}

impl Ip {
    /// Returns whether the link gets an address, from DHCP or from `address`.
    pub(super) fn has_address(&self) -> bool {
        self.dhcp || !self.address.is_empty()
    }
}

impl Ethernet {
    /// Returns whether the card is set to negotiate its speed and duplex.
    pub(super) fn negotiates(&self) -> bool {
        self.auto_negotiation == Some(true)
    }
}

impl Address {
    /// Returns the address with its prefix length, or `None` if one is missing or they do not fit.
    pub(super) fn network(&self) -> Option<IpNet> {
        IpNet::new(self.ip?, self.prefix_length?.try_into().ok()?).ok()
    }
}

impl Vlan {
    /// Returns whether the VLAN has the outer tag of 802.1ad, and not the usual one of 802.1Q.
    pub(super) fn is_service_vlan(&self) -> bool {
        self.protocol == "802.1ad"
    }
}

impl Route {
    /// Returns the config path of the route's key `name`.
    pub(super) fn field(&self, name: &str) -> String {
        format!("{}.{name}", self.path)
    }

    /// Returns the next hop, or `None` if the destination is on the link.
    pub(super) fn gateway(&self) -> Option<IpAddr> {
        self.next_hop_address
            .filter(|address| !address.is_unspecified())
    }

    pub(super) fn table(&self) -> u32 {
        table_or_main(self.table_id)
    }
}

impl Rule {
    pub(super) fn table(&self) -> u32 {
        table_or_main(self.route_table)
    }
}

/// Returns the routing table that `id` stands for. In NMState, 0 is the default.
pub(super) fn table_or_main(id: u32) -> u32 {
    if id == 0 { MAIN_TABLE } else { id }
}
