//! Converts a checked `networkConfig` to the format of `node.network`, from which kernel arguments
//! and cloud-init's network are made, and finds what that format cannot express.

use super::document::{Document, Family, Interface, Kind, MAIN_TABLE, State, table_or_main};
use crate::rules::links::is_reachable;
use serde_json::{Value, json};
use std::collections::HashMap;

/// A setting that a machine needs to get online, and that `node.network` has no key for.
pub(in crate::rules) struct Obstacle {
    /// The config path of the setting.
    pub(in crate::rules) path: String,
    /// The kind of setting, as the object of a sentence.
    pub(in crate::rules) what: &'static str,
}

/// Returns the links that are up, in netplan's format. A link of a type that the format lacks counts
/// as an Ethernet one, so that its addresses and its gateway are known.
pub(super) fn convert(document: &Document) -> Value {
    let ids = ids(document);
    let id = |name: &str| ids.get(name).map_or(name, String::as_str).to_owned();
    let mut network = json!({"ethernets": {}, "bonds": {}, "vlans": {}});
    for link in document
        .interfaces
        .iter()
        .filter(|link| link.state == State::Up)
    {
        let mut item = addressing(link);
        let kind = if let Some(bond) = &link.bond {
            item["interfaces"] = link
                .lower_links()
                .iter()
                .map(|(_, name)| id(name))
                .collect();
            item["parameters"] = json!({
                "mode": bond.mode(),
                "lacp-rate": bond.lacp_rate(),
                "mii-monitor-interval": bond.options.miimon,
                "min-links": bond.options.min_links,
                "up-delay": bond.options.updelay,
                "down-delay": bond.options.downdelay,
                "transmit-hash-policy": bond.hash_policy(),
                "primary": bond.options.primary.as_deref().map(id),
            });
            "bonds"
        } else if let Some(vlan) = &link.vlan {
            item["id"] = vlan.id.into();
            item["link"] = id(&vlan.base_iface).into();
            "vlans"
        } else {
            item["match"] = json!({"macaddress": link.card});
            "ethernets"
        };
        network[kind][id(&link.name)] = item;
    }
    network
}

/// Returns a new ID for each link that is found by its MAC address. Kernel arguments rename the card
/// to its ID, and its logical name may be the real name of another card.
fn ids(document: &Document) -> HashMap<&str, String> {
    let cards = document
        .interfaces
        .iter()
        .filter(|link| link.card.is_some());
    let free = (0..).map(|number: u32| format!("nic{number}"));
    let free = free.filter(|id| document.get(id).is_none());
    cards.map(|link| link.name.as_str()).zip(free).collect()
}

/// Returns the addresses, the routes, the DNS settings and the MTU of `link`.
fn addressing(link: &Interface) -> Value {
    let (mut addresses, mut routes) = (Vec::new(), Vec::new());
    let (mut servers, mut search) = (Vec::new(), None);
    for family in Family::BOTH {
        let ip = link.ip(family);
        addresses.extend(link.addresses(family).map(|(_, address)| address));
        for route in ip.routes.iter().filter(|route| route.table() == MAIN_TABLE) {
            routes.extend(route.gateway().map(|via| {
                let is_on_link = !ip.dhcp && !is_reachable(via, &addresses);
                json!({"to": route.destination, "via": via, "metric": route.metric, "on-link": is_on_link})
            }));
        }
        if let Some(dns) = &ip.dns {
            servers.extend_from_slice(&dns.server);
            search = Some(dns.search.clone());
        }
    }
    json!({
        "addresses": addresses,
        "routes": routes,
        "nameservers": {"addresses": servers, "search": search.unwrap_or_default()},
        "mtu": link.mtu,
        "dhcp4": link.ipv4.dhcp,
        "dhcp6": link.ipv6.dhcp,
    })
}

/// Returns the first setting of `document` that [`convert`] loses, other than those which only tune a
/// link. The keyfiles hold all of them once the machine has read its own file.
pub(super) fn obstacle(document: &Document) -> Option<Obstacle> {
    let at = |key: &str, what| {
        let path = format!("{}.{key}", document.path);
        Some(Obstacle { path, what })
    };
    if !document.interfaces.iter().any(is_online) {
        return at(
            "interfaces",
            "a network in which no interface gets an address",
        );
    }
    if !document.route_rules.config.is_empty() {
        return at("route-rules", "routing rules");
    }
    let mut links = document
        .interfaces
        .iter()
        .filter(|link| link.state == State::Up);
    links.find_map(|link| {
        let of_ip = || {
            Family::BOTH
                .into_iter()
                .find_map(|family| ip_obstacle(link, family))
        };
        link_obstacle(link, document).or_else(of_ip)
    })
}

fn is_online(link: &Interface) -> bool {
    Family::BOTH
        .into_iter()
        .any(|family| link.is_online(family))
}

fn link_obstacle(link: &Interface, document: &Document) -> Option<Obstacle> {
    let at = |key: &str, what| {
        let path = link.field(key);
        Some(Obstacle { path, what })
    };
    match link.kind {
        Kind::LinuxBridge => return at("type", "a bridge"),
        Kind::Dummy => return at("type", "a dummy interface"),
        Kind::Ethernet | Kind::Bond | Kind::Vlan => {}
    }
    if link.login.is_some() {
        return at("802.1x", "802.1X");
    }
    // A bond or a VLAN takes the address of one of its cards anyway.
    let is_of_a_card = |mac| {
        document
            .interfaces
            .iter()
            .any(|other| other.card.as_ref() == Some(mac))
    };
    if link
        .mac_address
        .as_ref()
        .is_some_and(|mac| link.kind == Kind::Ethernet || !is_of_a_card(mac))
    {
        return at(
            "mac-address",
            "a MAC address that is not listed in the host's `interfaces`",
        );
    }
    if let Some(ethernet) = &link.ethernet {
        if ethernet.speed.is_some() && !ethernet.negotiates() {
            return at("ethernet.speed", "a fixed speed");
        }
        let may_be_function = |other: &Interface| {
            let is_used = is_online(other) || other.controller.is_some();
            other.kind == Kind::Ethernet
                && other.card.is_none()
                && other.name != link.name
                && is_used
        };
        if ethernet.sr_iov.is_some() && document.interfaces.iter().any(may_be_function) {
            return at("ethernet.sr-iov", "virtual functions");
        }
    }
    if let Some(key) = link
        .bond
        .as_ref()
        .and_then(|bond| bond.options.others.keys().next())
    {
        return at(
            &format!("link-aggregation.options.{key}"),
            "this bond option",
        );
    }
    let vlan = link.vlan.as_ref()?;
    let parent = document.get(&vlan.base_iface)?;
    if vlan.is_service_vlan() || parent.kind == Kind::Vlan || parent.controller.is_some() {
        return at("vlan", "802.1ad, or a VLAN on a VLAN or on a port");
    }
    None
}

fn ip_obstacle(link: &Interface, family: Family) -> Option<Obstacle> {
    let ip = link.ip(family);
    let has_own_table = ip
        .auto_route_table_id
        .is_some_and(|id| table_or_main(id) != MAIN_TABLE);
    let dhcp_options = [
        ("auto-dns", ip.auto_dns == Some(false)),
        ("auto-gateway", ip.auto_gateway == Some(false)),
        ("auto-routes", ip.auto_routes == Some(false)),
        ("auto-route-table-id", has_own_table),
        (
            "dhcp-client-id",
            ip.dhcp_client_id.as_ref().is_some_and(|id| id != "ll"),
        ),
        (
            "dhcp-duid",
            ip.dhcp_duid.as_ref().is_some_and(|id| id != "ll"),
        ),
    ];
    if let Some((key, _)) = dhcp_options
        .into_iter()
        .find(|(_, is_set)| ip.dhcp && *is_set)
    {
        let path = link.field(&format!("{}.{key}", family.key()));
        let what = "this DHCP option";
        return Some(Obstacle { path, what });
    }
    ip.routes.iter().find_map(|route| {
        let is_default = route.destination.is_some_and(|to| to.prefix_len() == 0);
        let what = if route.table() != MAIN_TABLE {
            "a route outside the main table"
        } else if route.gateway().is_none() {
            "a route without a next-hop-address"
        } else if is_default && ip.address.is_empty() {
            "a static default route on an interface that has only DHCP"
        } else {
            return None;
        };
        let path = route.path.clone();
        Some(Obstacle { path, what })
    })
}
