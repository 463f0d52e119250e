//! Checks the `interfaces` of a `networkConfig`, and finds the card and the controller of each.

use super::{
    bonds,
    card::Card,
    document::{Document, Ethernet, Family, Identifier, Interface, Kind, Login, State},
    limits,
};
use crate::{
    draft::Draft,
    lint::Lint,
    rules::addresses::is_link_local,
    syntax::{self, matches_pattern},
};
use std::collections::{HashMap, HashSet};

/// The most links that may lie on top of each other, as a bridge on a VLAN on a bond on a card.
const MAX_DEPTH: usize = 8;
const MAC_FIX: &str = "write a MAC address such as 52:54:00:12:34:56";

/// Checks each interface and the references between them. It drops the absent interfaces, and adds
/// an Ethernet one for each port or parent that is only referred to.
pub(super) fn apply(draft: &mut Draft, document: &mut Document, cards: &[Card]) {
    index(draft, document);
    let named = cards
        .iter()
        .filter_map(|card| Some((card.name.as_deref()?, card.mac.as_str())));
    let macs: HashMap<&str, &str> = named.collect();
    let mut seen = HashSet::new();
    for link in &mut document.interfaces {
        find_card(draft, link, &macs);
        if link
            .card
            .as_ref()
            .is_some_and(|mac| !seen.insert(mac.clone()))
        {
            let problem = "has the MAC address of an earlier interface";
            draft.error(&link.path, problem, "describe each interface once");
        }
        check_name(draft, link);
        check_sections(draft, link);
        limits::check(draft, link);
        for family in Family::BOTH {
            check_ip(draft, link, family);
        }
    }
    if draft.has_error_within(&document.path) {
        return;
    }
    connect(draft, document);
    check_depth(draft, document);
    copy_macs(draft, document);
    check_online(draft, document, cards);
}

/// Reports a network that describes all of the host's `cards`, and gives no link an address.
fn check_online(draft: &mut Draft, document: &Document, cards: &[Card]) {
    let links = || document.interfaces.iter();
    let is_described = |card: &Card| links().any(|link| link.card.as_ref() == Some(&card.mac));
    let is_online = |link: &Interface| Family::BOTH.iter().any(|family| link.is_online(*family));
    if cards.iter().all(is_described) && !links().any(is_online) {
        draft.allowable_error(
            Lint::UnusableAddress,
            &format!("{}.interfaces", document.path),
            "gives no interface an address, so the machine would stay offline",
            "add an address or dhcp: true to an interface",
        );
    }
}

/// Fills in `by_name`, for the interfaces that will exist.
fn index(draft: &mut Draft, document: &mut Document) {
    let mut absent = HashSet::new();
    for link in document
        .interfaces
        .extract_if(.., |link| link.state == State::Absent)
    {
        let is_setting = |key: &&String| !["name", "type", "state"].contains(&key.as_str());
        if let Some(key) = link.written.keys().find(is_setting) {
            let problem = "has no effect on an interface with state: absent";
            draft.error(&link.field(key), problem, "remove it, or change the state");
        }
        absent.insert(link.name);
    }
    for (index, link) in document.interfaces.iter().enumerate() {
        if document.by_name.insert(link.name.clone(), index).is_some()
            || absent.contains(&link.name)
        {
            let problem = "is also the name of another interface";
            draft.error(&link.field("name"), problem, "describe each interface once");
        }
    }
    let lower = Vec::from_iter(document.interfaces.iter().flat_map(Interface::lower_links));
    for (path, name) in lower {
        if name.is_empty() {
            draft.error(&path, "is required", "name an interface");
        } else if absent.contains(&name) {
            draft.error(
                &path,
                "names an interface with state: absent",
                "change one of the two so that they agree",
            );
        } else if !document.by_name.contains_key(&name) {
            document
                .by_name
                .insert(name.clone(), document.interfaces.len());
            document.interfaces.push(Interface {
                path,
                name,
                ..Interface::default()
            });
        }
    }
}

/// Sets `link.card`, from the host's `macs` by logical name or from `identifier: mac-address`.
fn find_card(draft: &mut Draft, link: &mut Interface, macs: &HashMap<&str, &str>) {
    let path = link.field("mac-address");
    if link
        .mac_address
        .as_ref()
        .is_some_and(|mac| !syntax::is_mac_address(mac))
    {
        draft.error(&path, "is not a MAC address", MAC_FIX);
    }
    let listed = macs.get(link.name.as_str()).map(|mac| mac.to_string());
    if link.kind != Kind::Ethernet {
        if link.identifier == Identifier::MacAddress {
            let problem = "applies only to an Ethernet interface";
            draft.error(&link.field("identifier"), problem, "remove it");
        }
    } else if link.identifier == Identifier::MacAddress {
        link.card = link.mac_address.clone().or(listed.clone());
        if link.card.is_none() {
            draft.error(&path, "is required", "add it, or remove identifier");
        } else if listed.is_some() && listed != link.card {
            let problem = "differs from the macAddress for this name in the host's `interfaces`";
            draft.error(&path, problem, "change one of the two so that they agree");
        }
    } else {
        // Under a name that the host's interfaces lack, a card's own address still tells which it is.
        let is_of_a_card = |mac: &String| macs.values().any(|card| card == mac);
        link.card = listed.or(link.mac_address.clone().filter(is_of_a_card));
    }
    // A card need not be given the address that it has.
    link.mac_address
        .take_if(|mac| Some(&*mac) == link.card.as_ref());
}

/// Checks that Linux allows the link's name. The name of a card that is found by its MAC address
/// only names its file, and so may be longer.
fn check_name(draft: &mut Draft, link: &Interface) {
    let longest = if link.card.is_some() { 64 } else { 15 };
    let path = if link.written.is_empty() {
        link.path.clone()
    } else {
        link.field("name")
    };
    if link.name.is_empty() {
        draft.error(&link.field("name"), "is required", "name the interface");
    } else if link.name.starts_with("sriov:") {
        let fix = "write the virtual function's interface name, such as eno1v0";
        draft.error(
            &path,
            "refers to a virtual function by its number, which is not supported",
            fix,
        );
    } else if link.name.len() > longest || !matches_pattern!(&link.name, r"\w[-\w.]*") {
        let fix = format!("use at most {longest} letters, digits, dots, hyphens and underscores");
        draft.error(&path, "is not a valid interface name", fix);
    }
}

/// Checks that a link has the section of its type and no other type's, and the values in them.
fn check_sections(draft: &mut Draft, link: &Interface) {
    for (key, kind, name, is_set) in [
        (
            "ethernet",
            Kind::Ethernet,
            "ethernet",
            link.ethernet.is_some(),
        ),
        ("link-aggregation", Kind::Bond, "bond", link.bond.is_some()),
        ("vlan", Kind::Vlan, "vlan", link.vlan.is_some()),
        (
            "bridge",
            Kind::LinuxBridge,
            "linux-bridge",
            link.bridge.is_some(),
        ),
    ] {
        if is_set && link.kind != kind {
            let problem = format!("applies only with type: {name}");
            draft.error(&link.field(key), problem, "set that, or remove this field");
        } else if !is_set && link.kind == kind && matches!(kind, Kind::Bond | Kind::Vlan) {
            draft.error(
                &link.field(key),
                "is required",
                format!("add it, because a {name} interface requires it"),
            );
        }
    }
    let has_ipv6 = link.ipv6.has_address() || link.ipv6.enabled == Some(true);
    let least = if has_ipv6 { 1280 } else { 68 };
    if link.mtu.is_some_and(|mtu| !(least..=65535).contains(&mtu)) {
        let problem = format!("must be from {least} to 65535");
        draft.error(&link.field("mtu"), problem, "write an MTU such as 9000");
    }
    if link
        .vlan
        .as_ref()
        .is_some_and(|vlan| !(1..=4094).contains(&vlan.id))
    {
        draft.error(
            &link.field("vlan.id"),
            "must be from 1 to 4094",
            "write the VLAN ID",
        );
    }
    if let Some(bond) = &link.bond {
        bonds::check(draft, link, bond);
    }
    if let Some(ethernet) = &link.ethernet {
        check_ethernet(draft, link, ethernet);
    }
    if let Some(login) = &link.login {
        check_login(draft, link, login);
    }
}

/// Checks a card's speed and its virtual functions.
fn check_ethernet(draft: &mut Draft, link: &Interface, ethernet: &Ethernet) {
    let field = |key: &str| link.field(&format!("ethernet.{key}"));
    let (has_speed, has_duplex) = (ethernet.speed.is_some(), ethernet.duplex.is_some());
    let key = if has_speed { "speed" } else { "duplex" };
    if (has_speed || has_duplex) && ethernet.auto_negotiation.is_none() {
        let problem = "applies only with auto-negotiation: false";
        draft.error(&field(key), problem, "set that, or remove speed and duplex");
    } else if has_speed != has_duplex && !ethernet.negotiates() {
        draft.error(
            &field(key),
            "requires both speed and duplex",
            "set both fields",
        );
    }
    let Some(sr_iov) = &ethernet.sr_iov else {
        return;
    };
    let mut seen = HashSet::new();
    for (index, function) in sr_iov.vfs.iter().enumerate() {
        let field = |key: &str| field(&format!("sr-iov.vfs[{index}].{key}"));
        if !function
            .id
            .is_some_and(|id| id < sr_iov.total_vfs && seen.insert(id))
        {
            let problem = "must be unique, and less than total-vfs";
            draft.error(&field("id"), problem, "number the functions from 0");
        }
        if function
            .mac_address
            .as_ref()
            .is_some_and(|mac| !syntax::is_mac_address(mac))
        {
            draft.error(&field("mac-address"), "is not a MAC address", MAC_FIX);
        }
    }
}

/// Checks that an `802.1x` section has what NetworkManager needs for its methods.
fn check_login(draft: &mut Draft, link: &Interface, login: &Login) {
    let field = |key: &str| link.field(&format!("802.1x.{key}"));
    if link.kind != Kind::Ethernet {
        let problem = "applies only to an Ethernet interface";
        return draft.error(
            &link.field("802.1x"),
            problem,
            "move it to the Ethernet interface",
        );
    }
    let uses = |method: &str| login.eap_methods.iter().any(|used| used == method);
    let is_tunnelled = uses("peap") || uses("ttls");
    let needs_password = is_tunnelled || uses("md5") || uses("pwd");
    for (key, is_missing) in [
        ("eap-methods", login.eap_methods.is_empty()),
        ("identity", login.identity.is_none()),
        ("client-cert", uses("tls") && login.client_cert.is_none()),
        ("private-key", uses("tls") && login.private_key.is_none()),
        ("phase2-auth", is_tunnelled && login.phase2_auth.is_none()),
        ("password", needs_password && login.password.is_none()),
    ] {
        if is_missing {
            draft.error(&field(key), "is required", format!("add {key}"));
        }
    }
    for (key, path) in [
        ("ca-cert", &login.ca_cert),
        ("client-cert", &login.client_cert),
        ("private-key", &login.private_key),
    ] {
        if path
            .as_ref()
            .is_some_and(|path| !matches_pattern!(path, r"/[-\w./@+]+"))
        {
            let fix =
                "write a path such as /etc/pki/802.1x/client.pem, and add the file to node.files";
            draft.error(&field(key), "is not a plain absolute path", fix);
        }
    }
}

/// Checks a link's `ipv4` or `ipv6`.
fn check_ip(draft: &mut Draft, link: &Interface, family: Family) {
    let ip = link.ip(family);
    let field = |key: &str| link.field(&format!("{}.{key}", family.key()));
    if ip.enabled == Some(false) && ip.has_address() {
        draft.error(
            &field("address"),
            "has no effect with enabled: false",
            "change one of the two so that they agree",
        );
    }
    if ip.autoconf && !ip.dhcp && ip.enabled != Some(false) {
        let problem = "requires dhcp: true, because NetworkManager cannot disable only DHCPv6";
        draft.error(&field("autoconf"), problem, "set both, or neither");
    }
    for (index, address) in ip.address.iter().enumerate() {
        let path = field(&format!("address[{index}]"));
        match address.network() {
            None => {
                let fix = "write an entry such as {ip: 198.51.100.21, prefix-length: 24}";
                draft.error(
                    &path,
                    "requires an ip, and a prefix-length that is valid for that IP family",
                    fix,
                );
            }
            Some(network) if Family::of(network.addr()) != family => {
                let fix = format!("move it to {}", Family::of(network.addr()).key());
                draft.error(&path, "is in the other IP family", fix);
            }
            Some(network) if family == Family::V6 && is_link_local(network.addr()) => {
                draft.error(
                    &path,
                    "is link-local, and the machine assigns its link-local address itself",
                    "remove it",
                );
            }
            Some(_) => {}
        }
    }
    let is_client_id: fn(&str) -> bool = |text| matches_pattern!(text, r"[-\w.:+]+");
    let is_duid: fn(&str) -> bool =
        |text| matches_pattern!(text, "ll|llt|uuid|[0-9a-fA-F]{2}(:[0-9a-fA-F]{2}){2,129}");
    for (key, value, is_valid, form) in [
        (
            "dhcp-client-id",
            &ip.dhcp_client_id,
            is_client_id,
            "ll, iaid+duid or one word",
        ),
        (
            "dhcp-duid",
            &ip.dhcp_duid,
            is_duid,
            "ll, llt, uuid, or bytes separated by colons",
        ),
        (
            "dhcp-custom-hostname",
            &ip.dhcp_custom_hostname,
            syntax::is_host,
            "a host name",
        ),
    ] {
        match value {
            Some(_) if !ip.dhcp => draft.error(
                &field(key),
                "applies only with dhcp: true",
                "set that, or remove this field",
            ),
            Some(text) if !is_valid(text) => {
                draft.error(&field(key), "is not valid", format!("write {form}"))
            }
            _ => {}
        }
    }
}

/// Sets the `controller` of each port, and checks that each link can lie on its lower links.
fn connect(draft: &mut Draft, document: &mut Document) {
    let mut controllers = HashMap::new();
    for link in document
        .interfaces
        .iter()
        .filter(|link| link.kind != Kind::Vlan)
    {
        for (path, name) in link.lower_links() {
            if let Some(first) = controllers.insert(name, link.name.clone()) {
                draft.error(
                    &path,
                    format!("is already a port of {first}"),
                    "keep only one of them",
                );
            }
        }
    }
    for link in &mut document.interfaces {
        link.controller = controllers.remove(&link.name);
    }
    for link in &document.interfaces {
        for (path, name) in link.lower_links() {
            if let Some(lower) = document.get(&name) {
                check_lower(draft, &path, link, lower);
            }
        }
        for family in Family::BOTH {
            if let Some(controller) = &link.controller
                && link.ip(family).has_address()
            {
                let problem = format!("does not apply to a port of {controller}");
                draft.error(
                    &link.field(family.key()),
                    problem,
                    format!("move it to {controller}"),
                );
            }
        }
    }
}

/// Checks that `link` can be built on `lower`, which it names at `path`.
fn check_lower(draft: &mut Draft, path: &str, link: &Interface, lower: &Interface) {
    if link.state == State::Up && lower.state == State::Down {
        draft.error(
            path,
            "names an interface that is down",
            "set its state to up",
        );
    }
    match link.kind {
        Kind::Bond if lower.kind != Kind::Ethernet => draft.error(
            path,
            "is not an Ethernet interface",
            "name an Ethernet interface",
        ),
        Kind::LinuxBridge if lower.kind == Kind::LinuxBridge => draft.error(
            path,
            "is a bridge itself",
            "name an Ethernet interface, a bond or a VLAN",
        ),
        Kind::Vlan => {
            if let Some((own, limit)) = link.mtu.zip(lower.mtu)
                && own > limit
            {
                let problem = format!("is larger than the MTU of {}, {limit}", lower.name);
                draft.error(
                    &link.field("mtu"),
                    problem,
                    "lower it, or raise the other interface's MTU",
                );
            }
        }
        _ => {}
    }
}

/// Reports a link that does not rest on cards within [`MAX_DEPTH`] steps, as one in a cycle.
fn check_depth(draft: &mut Draft, document: &Document) {
    let mut open: HashMap<&str, _> = (document.interfaces.iter())
        .map(|link| (link.name.as_str(), link.lower_links()))
        .collect();
    for _ in 0..MAX_DEPTH {
        let before: HashSet<&str> = open.keys().copied().collect();
        open.retain(|_, lower| lower.iter().any(|(_, name)| before.contains(name.as_str())));
    }
    let mut links = document.interfaces.iter();
    if let Some(link) = links.find(|link| open.contains_key(link.name.as_str())) {
        let problem = "depends on itself, or is stacked on too many other interfaces";
        draft.error(&link.path, problem, "correct its ports or its base-iface");
    }
}

/// Replaces each `copy-mac-from` with the MAC address that it stands for.
fn copy_macs(draft: &mut Draft, document: &mut Document) {
    for index in 0..document.interfaces.len() {
        let link = &document.interfaces[index];
        let Some(name) = &link.copy_mac_from else {
            continue;
        };
        let source = document.get(name);
        let mac = source.and_then(|source| source.mac_address.clone().or(source.card.clone()));
        if link.mac_address.is_some() {
            draft.error(
                &link.field("copy-mac-from"),
                "cannot be set together with mac-address",
                "keep only one of them",
            );
        } else if mac.is_none() {
            let problem = "does not name an interface whose MAC address is known";
            draft.error(
                &link.field("copy-mac-from"),
                problem,
                "write mac-address instead",
            );
        }
        document.interfaces[index].mac_address = mac;
    }
}
