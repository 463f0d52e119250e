//! `node.network`. A link's ID may hold a dot, so its fields are read as values and not by their paths.

use crate::{
    draft::Draft,
    lint::Lint,
    syntax::{self, matches_pattern},
};
use ipnet::IpNet;
use serde_json::Value;
use std::{collections::BTreeMap, net::IpAddr};

struct Link {
    kind: &'static str,
    id: String,
    path: String,
    fields: Value,
}

fn links(draft: &Draft, node: &str) -> Vec<Link> {
    let network = &draft.get(node)["network"];
    let mut links = Vec::new();
    for kind in ["ethernets", "bonds", "vlans"] {
        for (id, fields) in network[kind].as_object().into_iter().flatten() {
            links.push(Link {
                kind,
                id: id.clone(),
                path: format!("{node}.network.{kind}.{id}"),
                fields: fields.clone(),
            });
        }
    }
    links
}

fn items(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate()
}

pub(super) fn parsed<T: std::str::FromStr>(value: &Value) -> Option<T> {
    value.as_str()?.parse().ok()
}

/// The addresses and MAC addresses that only one machine can have, each with its path.
pub(super) fn identifiers(draft: &Draft, node: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for Link { path, fields, .. } in links(draft, node) {
        for (index, address) in items(&fields["addresses"]) {
            found.extend(
                address
                    .as_str()
                    .map(|text| (text.into(), format!("{path}.addresses[{index}]"))),
            );
        }
        found.extend(
            fields["match"]["macaddress"]
                .as_str()
                .map(|text| (text.into(), format!("{path}.match.macaddress"))),
        );
    }
    found
}

pub(super) fn apply(draft: &mut Draft) {
    for owner in draft.node_owners() {
        let node = format!("{owner}.node");
        let links = links(draft, &node);
        let mut bond_of = BTreeMap::new();
        for link in &links {
            check_fields(draft, link, &links);
            match link.kind {
                "bonds" => check_bond(draft, link, &links, &mut bond_of),
                "vlans" => check_vlan(draft, link, &links),
                _ => {}
            }
        }
        if draft.number(&format!("{owner}.replicas")) > 1 && !draft.has(&format!("{owner}.hosts")) {
            for (_, path) in identifiers(draft, &node) {
                draft.error(
                    &path,
                    "would be that of every machine of the pool",
                    "move it to a host's own node",
                );
            }
        }
    }
    let may_have_links = |pool: &Value, host: &Value| {
        [&host["interface"], &host["node"], &pool["node"]["network"]]
            .iter()
            .any(|value| !value.is_null())
    };
    for (host, pool) in draft.hosts_where(may_have_links) {
        let links = links(draft, &draft.node_of(&host, &pool));
        if !links.is_empty() || !draft.get(&host)["interface"].is_null() {
            check_host(draft, &host, &links);
        }
    }
    for owner in draft.pools() {
        if !draft.has(&format!("{owner}.hosts")) {
            for link in links(draft, &format!("{owner}.node")) {
                check_families(draft, &link, &[]);
            }
        }
    }
}

fn check_fields(draft: &mut Draft, link: &Link, all: &[Link]) {
    let Link {
        id, path, fields, ..
    } = link;
    if !is_interface(id, "") || id.starts_with('.') {
        draft.error(
            path,
            "is not a name that a link can have",
            "use at most 15 letters, digits, dots, hyphens and underscores",
        );
    } else if all
        .iter()
        .any(|other| other.id == *id && other.kind != link.kind)
    {
        draft.error(path, "is the ID of two links", "rename one");
    }
    if fields["match"]["name"]
        .as_str()
        .is_some_and(|name| !matches_pattern!(name, r"[-\w.*?]{1,15}"))
    {
        draft.error(
            &format!("{path}.match.name"),
            "is not the name of a network interface",
            "write one such as eno1 or enp*s0",
        );
    }
    if fields["match"]["macaddress"]
        .as_str()
        .is_some_and(|mac| !syntax::is_mac_address(mac) || mac.contains('-'))
    {
        draft.error(
            &format!("{path}.match.macaddress"),
            "is not a MAC address",
            "write one such as 52:54:00:12:34:56",
        );
    }
    if fields["mtu"]
        .as_u64()
        .is_some_and(|mtu| !(68..=65535).contains(&mtu))
    {
        draft.error(
            &format!("{path}.mtu"),
            "is not from 68 to 65535",
            "write one such as 9000",
        );
    }
    for (index, domain) in items(&fields["nameservers"]["search"]) {
        if domain
            .as_str()
            .is_some_and(|domain| !syntax::is_host(domain))
        {
            draft.error(
                &format!("{path}.nameservers.search[{index}]"),
                "is not a domain",
                syntax::NAME_FIX,
            );
        }
    }
    for (index, route) in items(&fields["routes"]) {
        let (to, via) = (
            parsed::<IpNet>(&route["to"]),
            parsed::<IpAddr>(&route["via"]),
        );
        let is_whole = via.is_some_and(|via| {
            route["to"] == "default" || to.is_some_and(|to| to.addr().is_ipv4() == via.is_ipv4())
        });
        if !is_whole {
            let fix = "write {to: default, via: 192.0.2.1}, or a network of the gateway's IP family as `to`";
            draft.error(&format!("{path}.routes[{index}]"), "is not a route", fix);
        }
    }
}

/// `bond_of` has the bond of each member so far.
fn check_bond(
    draft: &mut Draft,
    bond: &Link,
    all: &[Link],
    bond_of: &mut BTreeMap<String, String>,
) {
    let members: Vec<&str> = items(&bond.fields["interfaces"])
        .filter_map(|(_, id)| id.as_str())
        .collect();
    if members.is_empty() {
        draft.error(
            &format!("{}.interfaces", bond.path),
            "is required",
            "list the IDs of its members",
        );
    }
    for (index, id) in members.iter().enumerate() {
        let path = format!("{}.interfaces[{index}]", bond.path);
        let Some(member) = all
            .iter()
            .find(|link| link.kind == "ethernets" && link.id == *id)
        else {
            draft.error(
                &path,
                "is not declared in ethernets",
                "declare it there, if only as NAME: {}",
            );
            continue;
        };
        if let Some(first) = bond_of.insert(member.id.clone(), bond.id.clone()) {
            draft.error(&path, format!("is already a member of {first}"), "keep one");
        }
        for field in ["addresses", "dhcp4", "dhcp6", "nameservers", "routes"] {
            if !member.fields[field].is_null() && member.fields[field] != false {
                draft.error(
                    &format!("{}.{field}", member.path),
                    "does not apply to a member of a bond",
                    format!("move it to {}", bond.id),
                );
            }
        }
    }
    if bond.fields["parameters"]["primary"]
        .as_str()
        .is_some_and(|id| !members.contains(&id))
    {
        draft.error(
            &format!("{}.parameters.primary", bond.path),
            "is not one of the bond's interfaces",
            "name one of them",
        );
    }
}

fn is_member(link: &Link, all: &[Link]) -> bool {
    all.iter()
        .any(|bond| items(&bond.fields["interfaces"]).any(|(_, id)| *id == link.id))
}

fn check_vlan(draft: &mut Draft, vlan: &Link, all: &[Link]) {
    if !vlan.fields["id"]
        .as_u64()
        .is_some_and(|id| (1..=4094).contains(&id))
    {
        draft.error(
            &format!("{}.id", vlan.path),
            "must be from 1 to 4094",
            "write the VLAN's number",
        );
    }
    let path = format!("{}.link", vlan.path);
    match all
        .iter()
        .find(|link| link.kind != "vlans" && vlan.fields["link"] == link.id)
    {
        None => draft.error(
            &path,
            "is not declared in ethernets or bonds",
            "declare it there, if only as NAME: {}",
        ),
        Some(parent) if is_member(parent, all) => {
            draft.error(&path, "is a member of a bond", "name the bond")
        }
        Some(_) => {}
    }
}

/// Whether the host's own addresses have one link to go to.
fn check_host(draft: &mut Draft, host: &str, all: &[Link]) {
    let own = draft.get(host).clone();
    let (path, interface) = (format!("{host}.interface"), own["interface"].as_str());
    let is_meant = |link: &&Link| match interface {
        Some(name) => link.id == name || link.fields["match"]["name"] == name,
        None => link.fields["match"]["macaddress"]
            .as_str()
            .is_some_and(|mac| own["mac"] == mac.to_lowercase()),
    };
    let target = all.iter().find(is_meant);
    let addresses: Vec<IpNet> = items(&own["addresses"])
        .filter_map(|(_, address)| parsed(address))
        .collect();
    let is_virtual = |name: &str| matches_pattern!(name, r"(bond|vlan|team|br)\d+|.+\.\d+");
    // A link that goes by name may be the one of the MAC address, unless it has addresses of its own.
    let may_be_meant = |link: &Link| {
        link.kind != "ethernets"
            || link.fields["match"]["macaddress"].is_null() && link.fields["addresses"].is_null()
    };
    let is_unclear = !all.is_empty() && own["mac"].is_null() || all.iter().any(may_be_meant);
    match (target, interface) {
        (None, Some(name)) if is_virtual(name) => {
            let problem =
                "is named like a bond or a VLAN, and is configured as a plain Ethernet link";
            draft.warn(
                Lint::UndeclaredLink,
                &path,
                problem,
                "declare it in node.network, below bonds or vlans",
            );
        }
        _ if addresses.is_empty() => {}
        (Some(link), _) if is_member(link, all) => draft.error(
            &path,
            format!("would be {}, a member of a bond", link.id),
            "name the bond or a VLAN",
        ),
        (None, None) if is_unclear => draft.error(
            &path,
            "is required beside node.network",
            "name the link that gets the addresses",
        ),
        _ => {}
    }
    for link in all {
        let is_target = target.is_some_and(|target| target.id == link.id);
        check_families(draft, link, if is_target { &addresses } else { &[] });
    }
}

/// Whether the link's routes and name servers can be used with its addresses, among them those `of_host`.
fn check_families(draft: &mut Draft, link: &Link, of_host: &[IpNet]) {
    let Link { path, fields, .. } = link;
    let mut addresses = of_host.to_vec();
    addresses
        .extend(items(&fields["addresses"]).filter_map(|(_, address)| parsed::<IpNet>(address)));
    let has_dhcp = |other: IpAddr| fields[if other.is_ipv4() { "dhcp4" } else { "dhcp6" }] == true;
    let has_family = |other: IpAddr| {
        has_dhcp(other)
            || addresses
                .iter()
                .any(|own| own.addr().is_ipv4() == other.is_ipv4())
    };
    let lacks_family = "is of an IP family in which the link has no address";
    for (index, route) in items(&fields["routes"]) {
        let (path, Some(via)) = (format!("{path}.routes[{index}].via"), parsed(&route["via"]))
        else {
            continue;
        };
        if !has_family(via) {
            draft.error(&path, lacks_family, "give the link one, or DHCP");
        } else if !has_dhcp(via) && route["on-link"] != true && !is_reachable(via, &addresses) {
            draft.error(
                &path,
                "lies in none of the link's networks",
                "correct it, or add on-link: true",
            );
        }
    }
    for (index, server) in items(&fields["nameservers"]["addresses"]) {
        if parsed(server).is_some_and(|server| !has_family(server)) {
            draft.error(
                &format!("{path}.nameservers.addresses[{index}]"),
                lacks_family,
                "move it to a link that has one",
            );
        }
    }
}

pub(super) fn is_reachable(gateway: IpAddr, addresses: &[IpNet]) -> bool {
    let is_link_local = matches!(gateway, IpAddr::V6(gateway) if gateway.is_unicast_link_local());
    addresses
        .iter()
        .any(|address| address.contains(&gateway) || is_link_local && address.addr().is_ipv6())
}

pub(super) fn is_interface(name: &str, os: &str) -> bool {
    match os {
        "windows" => matches_pattern!(name, r"[-\w .()#]+"),
        _ => matches_pattern!(name, r"[-\w.]{1,15}"),
    }
}
