//! Generates the keyfiles of a checked `networkConfig`.
//!
//! The `nmstate` crate writes each interface's profile. These settings are added afterwards:
//!
//! | Setting | Because the crate |
//! |---|---|
//! | a card's MAC address, a bond's primary | finds cards only by name |
//! | routes, rules, addresses beside DHCP | drops them on a link that uses DHCP |
//! | DNS | picks the link by the order of a hash map, which differs from run to run |
//! | passwords and other free text | does not escape them |
//! | LLDP | writes a boolean, where NetworkManager reads a number |
//! | a bridge's `vlan-filtering` | turns it on, so that the bridge drops tagged frames |
//! | the rest of [`complete`] | is older than those keys |

use super::{
    document::{Document, Ethernet, Family, Interface, Kind, MAIN_TABLE, State},
    ini::Ini,
};
use crate::{config::described::Keyfile, draft::Draft};
use nmstate::NetworkState;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::HashMap;

/// The keys of an interface that the `nmstate` crate gets as they were written.
const PASSED_ON: [&str; 7] = [
    "accept-all-mac-addresses",
    "bridge",
    "ethernet",
    "ethtool",
    "mtu",
    "type",
    "wait-ip",
];
/// The keys of `ipv4` and `ipv6` that the `nmstate` crate gets as they were written.
const IP_PASSED_ON: [&str; 10] = [
    "addr-gen-mode",
    "address",
    "auto-dns",
    "auto-gateway",
    "auto-route-table-id",
    "auto-routes",
    "autoconf",
    "dhcp",
    "dhcp-client-id",
    "dhcp-duid",
];
/// The DNS priority that NMState gives static servers. They then come before those from DHCP.
const DNS_PRIORITY: u32 = 40;

/// Returns a keyfile for each interface, or `None` after recording why the crate refuses them.
pub(super) fn generate(draft: &mut Draft, document: &Document) -> Option<Vec<Keyfile>> {
    let mut state = NetworkState::new();
    for link in &document.interfaces {
        match nmstate::Interface::deserialize(for_nmstate(link)) {
            Ok(interface) => state.append_interface_data(interface),
            Err(error) => return refuse(draft, &link.path, &error.to_string()),
        }
    }
    let mut texts: HashMap<String, String> = match state.gen_conf() {
        Ok(by_backend) => by_backend.into_values().flatten().collect(),
        Err(error) => return refuse(draft, &culprit(document), error.msg()),
    };
    let mut keyfiles = Vec::new();
    for link in &document.interfaces {
        let name = format!("{}.nmconnection", link.name);
        let Some(text) = texts.remove(&name) else {
            return refuse(
                draft,
                &link.path,
                "no connection profile is generated for it",
            );
        };
        let mut file = Ini::parse(&text);
        complete(&mut file, link, document);
        let text = file.to_string();
        keyfiles.push(Keyfile { name, text });
    }
    Some(keyfiles)
}

fn refuse<T>(draft: &mut Draft, path: &str, cause: &str) -> Option<T> {
    let fix = "correct it; nmstate.io describes the format";
    draft.error(path, format!("is rejected by NMState: {cause}"), fix);
    None
}

/// Returns the config path of the first interface that the crate refuses when it stands alone, or
/// else that of the whole network. The crate's errors name no place.
fn culprit(document: &Document) -> String {
    let is_refused = |link: &&Interface| {
        let state = NetworkState::deserialize(json!({"interfaces": [for_nmstate(link)]}));
        state.is_ok_and(|state| state.gen_conf().is_err())
    };
    let link = document.interfaces.iter().find(is_refused);
    link.map_or(&document.path, |link| &link.path).clone()
}

/// Returns the part of `link` that the `nmstate` crate converts.
fn for_nmstate(link: &Interface) -> Value {
    let is_up = link.state == State::Up;
    let mut item =
        json!({"name": link.name, "type": "ethernet", "state": if is_up { "up" } else { "down" }});
    for key in PASSED_ON {
        if let Some(value) = link.written.get(key) {
            item[key] = value.clone();
        }
    }
    // A card that negotiates has no fixed speed, although `nmstatectl show` prints the current one.
    if link.ethernet.as_ref().is_some_and(Ethernet::negotiates)
        && let Some(section) = item["ethernet"].as_object_mut()
    {
        section.retain(|key, _| key != "speed" && key != "duplex");
    }
    for family in Family::BOTH
        .into_iter()
        .filter(|_| link.controller.is_none())
    {
        let (ip, written) = (link.ip(family), link.written.get(family.key()));
        let is_enabled = ip.enabled.unwrap_or(ip.has_address());
        item[family.key()] = json!({"enabled": is_enabled});
        for key in IP_PASSED_ON.into_iter().filter(|_| is_enabled) {
            if let Some(value) = written.and_then(|section| section.get(key)) {
                item[family.key()][key] = value.clone();
            }
        }
    }
    if let Some(vlan) = &link.vlan {
        item["vlan"] = json!({"base-iface": vlan.base_iface, "id": vlan.id});
    }
    if let Some(bond) = &link.bond {
        let ports = Vec::from_iter(link.lower_links().into_iter().map(|(_, name)| name));
        let written = link
            .written
            .get("link-aggregation")
            .and_then(|section| section.get("options"));
        let mut options = written
            .and_then(Value::as_object)
            .cloned()
            .unwrap_or_default();
        for (key, name) in [
            ("lacp_rate", bond.lacp_rate()),
            ("xmit_hash_policy", bond.hash_policy()),
            ("fail_over_mac", bond.mac_failover()),
        ] {
            options.extend(name.map(|name| (key.into(), name.into())));
        }
        item["link-aggregation"] = json!({"mode": bond.mode(), "port": ports, "options": options});
    }
    item
}

/// Adds to the profile of `link` the settings that the `nmstate` crate was not given.
fn complete(file: &mut Ini, link: &Interface, document: &Document) {
    if let Some(mac) = &link.card {
        file.remove("connection", "interface-name");
        file.set("ethernet", "mac-address", mac);
    }
    file.set_if("ethernet", "cloned-mac-address", link.mac_address.as_ref());
    let lldp = link.lldp.as_ref().and_then(|lldp| lldp.enabled);
    file.set_if("connection", "lldp", lldp.map(u8::from));
    file.set_if("connection", "id", link.profile_name.as_ref());
    file.set_if(
        "user",
        "nmstate.interface.description",
        link.description.as_ref(),
    );
    if link
        .vlan
        .as_ref()
        .is_some_and(|vlan| vlan.is_service_vlan())
    {
        file.set("vlan", "protocol", "802.1ad");
    }
    if link.kind == Kind::LinuxBridge {
        file.set("bridge", "vlan-filtering", false);
    }
    // The option `primary` needs the card's real name. A port's priority has the same effect.
    if link.kind == Kind::Bond && primary_card(link, document).is_some() {
        file.remove("bond", "primary");
    }
    let controller = link.controller.as_ref().and_then(|name| document.get(name));
    if controller.and_then(|bond| primary_card(bond, document)) == Some(&link.name) {
        file.set("bond-port", "prio", 1);
    }
    add_login(file, link);
    for family in Family::BOTH {
        add_routing(file, link, family);
        add_dhcp_options(file, link, family);
        add_dns(file, link, family, document);
    }
}

/// Returns the name of the primary port of `bond`, if that is found by its MAC address.
fn primary_card<'a>(bond: &'a Interface, document: &Document) -> Option<&'a String> {
    let primary = bond.bond.as_ref()?.options.primary.as_ref()?;
    document.get(primary)?.card.as_ref().map(|_| primary)
}

fn add_login(file: &mut Ini, link: &Interface) {
    let Some(login) = &link.login else {
        return;
    };
    file.set_list("802-1x", "eap", &login.eap_methods);
    for (key, value) in [
        ("identity", &login.identity),
        ("password", &login.password),
        ("phase2-auth", &login.phase2_auth),
        ("ca-cert", &login.ca_cert),
        ("client-cert", &login.client_cert),
        ("private-key", &login.private_key),
        ("private-key-password", &login.private_key_password),
    ] {
        file.set_if("802-1x", key, value.as_ref());
    }
    if login.private_key.is_some() && login.private_key_password.is_none() {
        // The flag 4 says that the key has no password, for which NetworkManager would wait.
        file.set("802-1x", "private-key-password-flags", 4);
    }
}

/// Adds the static addresses, the routes and the routing rules of one IP family.
fn add_routing(file: &mut Ini, link: &Interface, family: Family) {
    let (section, ip) = (family.key(), link.ip(family));
    for (index, (_, address)) in link.addresses(family).enumerate() {
        file.set(section, &format!("address{index}"), address);
    }
    for (index, route) in ip.routes.iter().enumerate() {
        let Some(destination) = route.destination else {
            continue;
        };
        // These are the kernel's defaults, which NMState writes too.
        let (no_gateway, metric) = match family {
            Family::V4 => ("0.0.0.0", 0),
            Family::V6 => ("::", 1024),
        };
        let gateway = route
            .gateway()
            .map_or(no_gateway.into(), |address| address.to_string());
        let line = format!(
            "{},{gateway},{}",
            destination.trunc(),
            route.metric.unwrap_or(metric)
        );
        file.set(section, &format!("route{index}"), line);
        let has_own_table = route.table() != MAIN_TABLE || ip.auto_route_table_id.is_some();
        let table = has_own_table.then(|| format!("table={}", route.table()));
        file.set_if(section, &format!("route{index}_options"), table);
    }
    for (number, rule) in (1..).zip(&ip.rules) {
        file.set(section, &format!("routing-rule{number}"), rule);
    }
}

fn add_dhcp_options(file: &mut Ini, link: &Interface, family: Family) {
    let (section, ip) = (family.key(), link.ip(family));
    if !ip.dhcp {
        return;
    }
    file.set_if(section, "route-metric", ip.auto_route_metric);
    file.set_if(section, "dhcp-send-hostname", ip.dhcp_send_hostname);
    if let Some(name) = &ip.dhcp_custom_hostname {
        let is_qualified = family == Family::V4 && name.contains('.');
        file.set(
            section,
            if is_qualified {
                "dhcp-fqdn"
            } else {
                "dhcp-hostname"
            },
            name,
        );
    }
}

fn add_dns(file: &mut Ini, link: &Interface, family: Family, document: &Document) {
    let (section, Some(dns)) = (family.key(), &link.ip(family).dns) else {
        return;
    };
    file.set_list(section, "dns", &dns.server);
    file.set_list(section, "dns-search", &dns.search);
    file.set_list(section, "dns-options", &dns.options);
    // The family of the first server comes first in resolv.conf.
    let is_second = dns.server.first() != document.dns_resolver.config.server.first();
    file.set(section, "dns-priority", DNS_PRIORITY + u32::from(is_second));
}
