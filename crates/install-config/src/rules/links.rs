//! Checks `node.network`: the Ethernet links, bonds and VLANs, and how a host's fields fit them.
//!
//! A link's ID may contain a dot, so its fields are read into structs and not by their paths.

use crate::{
    config::{
        links::{LinkSettings, LinksByKind, Route},
        node::Os,
    },
    draft::{
        Draft,
        machines::{self, DraftHost},
    },
    lint::Lint,
    syntax::{self, matches_pattern},
};
use ipnet::IpNet;
use std::{
    collections::{BTreeMap, HashMap, HashSet},
    net::IpAddr,
};

/// The kind of a network interface: whether `node.network` declares it under `ethernets`, `bonds`
/// or `vlans`.
#[derive(Clone, Copy, PartialEq)]
enum LinkKind {
    Ethernet,
    Bond,
    Vlan,
}

impl LinkKind {
    const ALL: [Self; 3] = [Self::Ethernet, Self::Bond, Self::Vlan];

    fn key(self) -> &'static str {
        match self {
            Self::Ethernet => "ethernets",
            Self::Bond => "bonds",
            Self::Vlan => "vlans",
        }
    }
}

/// One network interface in `node.network`, with its config path for diagnostics.
pub(super) struct Link<'a> {
    kind: LinkKind,
    id: &'a str,
    pub(super) path: String,
    pub(super) settings: &'a LinkSettings,
}

/// An IP or MAC address, which no two machines may share.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Identifier {
    /// A static IP address.
    Address(IpAddr),
    /// A MAC address, in lower case.
    Mac(String),
}

/// The network interfaces that `node.network` declares for one pool or host.
pub(super) struct Links {
    /// The config path of the `network` section, such as `compute[0].node.network`.
    path: String,
    by_kind: LinksByKind,
    /// The IDs of the interfaces that are members of a bond.
    bond_members: HashSet<String>,
}

impl Links {
    /// Reads `node.network` of the pool or host at the path `owner`.
    pub(super) fn read(draft: &Draft, owner: &str) -> Self {
        let path = format!("{owner}.node.network");
        let by_kind: LinksByKind = draft.section(&path);
        let members = by_kind.bonds.values().flat_map(|bond| &bond.interfaces);
        Self {
            path,
            bond_members: members.flatten().cloned().collect(),
            by_kind,
        }
    }

    fn of_kind(&self, kind: LinkKind) -> &BTreeMap<String, LinkSettings> {
        match kind {
            LinkKind::Ethernet => &self.by_kind.ethernets,
            LinkKind::Bond => &self.by_kind.bonds,
            LinkKind::Vlan => &self.by_kind.vlans,
        }
    }

    fn get(&self, kind: LinkKind, id: &str) -> Option<Link<'_>> {
        let (id, settings) = self.of_kind(kind).get_key_value(id)?;
        let path = format!("{}.{}.{id}", self.path, kind.key());
        Some(Link {
            kind,
            id,
            path,
            settings,
        })
    }

    /// Returns the Ethernet links, the bonds and the VLANs, in that order.
    pub(super) fn iter(&self) -> impl Iterator<Item = Link<'_>> {
        LinkKind::ALL.into_iter().flat_map(move |kind| {
            self.of_kind(kind)
                .keys()
                .filter_map(move |id| self.get(kind, id))
        })
    }

    /// Returns the path and the value of each static address of the interfaces.
    pub(super) fn static_addresses(&self) -> Vec<(String, IpNet)> {
        let mut found = Vec::new();
        for Link { path, settings, .. } in self.iter() {
            for (index, address) in valid_items(settings.addresses.iter().flatten()) {
                found.push((format!("{path}.addresses[{index}]"), *address));
            }
        }
        found
    }

    /// Returns the interfaces' static IP addresses and MAC addresses, as (config path, address)
    /// pairs.
    pub(super) fn identifiers(&self) -> Vec<(String, Identifier)> {
        let addresses = self.static_addresses().into_iter();
        let mut found: Vec<_> = addresses
            .map(|(path, address)| (path, Identifier::Address(address.addr())))
            .collect();
        for Link { path, settings, .. } in self.iter() {
            if let Some(mac) = &settings.device.macaddress {
                found.push((
                    format!("{path}.match.macaddress"),
                    Identifier::Mac(mac.to_lowercase()),
                ));
            }
        }
        found
    }
}

/// Returns the path and the value of every static address in the config: those of `hosts`, and then
/// those in each `node.network`.
pub(super) fn all_static_addresses(draft: &Draft, hosts: &[DraftHost]) -> Vec<(String, IpNet)> {
    let owners = draft.node_owners().into_iter();
    let of_links = owners.flat_map(|owner| Links::read(draft, &owner).static_addresses());
    let of_hosts = hosts.iter().flat_map(DraftHost::static_addresses);
    of_hosts.chain(of_links).collect()
}

/// Returns the index and the value of each item that is `Some`. In a list from the config, `None`
/// stands for an invalid item.
fn valid_items<'a, T: 'a>(
    items: impl IntoIterator<Item = &'a Option<T>>,
) -> impl Iterator<Item = (usize, &'a T)> {
    items
        .into_iter()
        .enumerate()
        .filter_map(|(index, item)| Some((index, item.as_ref()?)))
}

/// Checks the network interfaces in every `node.network`, and then that each host's `interface` and
/// `addresses` fit the interfaces that the host gets.
pub(super) fn apply(draft: &mut Draft, hosts: &[DraftHost]) {
    let mut by_owner = HashMap::new();
    for owner in draft.node_owners() {
        let links = Links::read(draft, &owner);
        let mut bond_of = HashMap::new();
        for link in links.iter() {
            check_fields(draft, &link, &links);
            match link.kind {
                LinkKind::Ethernet => {}
                LinkKind::Bond => {
                    check_bond(draft, &link, &links, &mut bond_of);
                    bond_parameters(draft, &link, &owner);
                }
                LinkKind::Vlan => check_vlan(draft, &link, &links),
            }
        }
        if machines::is_pool(&owner) && !draft.has(&format!("{owner}.hosts")) {
            check_pool_without_hosts(draft, &owner, &links);
        }
        by_owner.insert(owner, links);
    }
    for host in hosts {
        match by_owner.get(host.node_owner()) {
            Some(links) => check_host(draft, host, links),
            // A bootstrap host without a `node` section has no pool to take links from.
            None => check_host(draft, host, &Links::read(draft, &host.path)),
        }
    }
}

/// Checks the network interfaces of a pool without `hosts`, whose machines all get the same ones. A
/// static IP or MAC address is an error if the pool has several replicas, and gateways and DNS
/// servers must be reachable.
fn check_pool_without_hosts(draft: &mut Draft, pool: &str, links: &Links) {
    if draft.number(&format!("{pool}.replicas")) > 1 {
        for (path, _) in links.identifiers() {
            draft.error(
                &path,
                "would be shared by every machine in the pool",
                "move it to the `node` section of a single host",
            );
        }
    }
    for link in links.iter() {
        check_families(draft, &link, &[]);
    }
}

/// Checks a network interface's ID, `match`, MTU, search domains and routes. `all` holds the
/// machine's interfaces, among which the ID must be unique.
fn check_fields(draft: &mut Draft, link: &Link, all: &Links) {
    let Link {
        id, path, settings, ..
    } = link;
    let has_same_id = |kind| kind != link.kind && all.of_kind(kind).contains_key(*id);
    if !is_interface_name(id, None) || id.starts_with('.') {
        draft.error(
            path,
            "is not a valid interface name",
            "use at most 15 letters, digits, dots, hyphens and underscores",
        );
    } else if LinkKind::ALL.into_iter().any(has_same_id) {
        draft.error(path, "is the ID of two interfaces", "rename one of them");
    }
    if let Some(name) = &settings.device.name
        && !matches_pattern!(name, r"[-\w.*?]{1,15}")
    {
        draft.error(
            &format!("{path}.match.name"),
            "is not the name of a network interface",
            "write a name such as eno1 or enp*s0",
        );
    }
    if let Some(mac) = &settings.device.macaddress
        && (!syntax::is_mac_address(mac) || mac.contains('-'))
    {
        draft.error(
            &format!("{path}.match.macaddress"),
            "is not a MAC address",
            "write a MAC address such as 52:54:00:12:34:56",
        );
    }
    if settings.mtu.is_some_and(|mtu| !(68..=65535).contains(&mtu)) {
        draft.error(
            &format!("{path}.mtu"),
            "must be from 68 to 65535",
            "write an MTU such as 9000",
        );
    }
    for (index, domain) in valid_items(settings.nameservers.iter().flat_map(|dns| &dns.search)) {
        if !syntax::is_host(domain) {
            draft.error(
                &format!("{path}.nameservers.search[{index}]"),
                "is not a domain",
                syntax::NAME_FIX,
            );
        }
    }
    for (index, route) in settings.routes.iter().flatten().enumerate() {
        if !route.as_ref().is_some_and(is_complete) {
            let fix = "write {to: default, via: 192.0.2.1}; `to` can also be a network in the \
                       gateway's IP family";
            draft.error(
                &format!("{path}.routes[{index}]"),
                "is not a valid route",
                fix,
            );
        }
    }
}

/// Returns whether a route has a gateway, and a destination that is `default` or a network of the
/// gateway's IP family.
fn is_complete(route: &Route) -> bool {
    let (Some(to), Some(via)) = (&route.to, route.via) else {
        return false;
    };
    to == "default"
        || to
            .parse::<IpNet>()
            .is_ok_and(|to| to.addr().is_ipv4() == via.is_ipv4())
}

/// Checks that a bond's members are declared Ethernet interfaces with no IP settings, and are in no
/// other bond. `bond_of` maps each member seen so far to its bond's ID, and is updated.
fn check_bond<'a>(
    draft: &mut Draft,
    bond: &Link<'a>,
    all: &'a Links,
    bond_of: &mut HashMap<&'a str, &'a str>,
) {
    let members = &bond.settings.interfaces;
    if members.iter().all(Option::is_none) {
        draft.error(
            &format!("{}.interfaces", bond.path),
            "is required",
            "list the IDs of the bond's members",
        );
    }
    for (index, id) in valid_items(members) {
        let path = format!("{}.interfaces[{index}]", bond.path);
        let Some(member) = all.get(LinkKind::Ethernet, id) else {
            draft.error(
                &path,
                "is not declared in ethernets",
                "declare it there; NAME: {} is enough",
            );
            continue;
        };
        if let Some(first) = bond_of.insert(member.id, bond.id) {
            draft.error(
                &path,
                format!("is already a member of {first}"),
                "keep only one of them",
            );
        }
        for (field, is_set) in [
            ("addresses", member.settings.addresses.is_some()),
            ("dhcp4", member.settings.dhcp4),
            ("dhcp6", member.settings.dhcp6),
            ("nameservers", member.settings.nameservers.is_some()),
            ("routes", member.settings.routes.is_some()),
        ] {
            if is_set {
                draft.error(
                    &format!("{}.{field}", member.path),
                    "does not apply to a member of a bond",
                    format!("move it to {}", bond.id),
                );
            }
        }
    }
    let primary = &bond.settings.parameters.primary;
    if primary.is_some() && !members.contains(primary) {
        draft.error(
            &format!("{}.parameters.primary", bond.path),
            "is not one of the bond's interfaces",
            "use one of the bond's interfaces",
        );
    }
}

/// Reports a bond's parameters that do not fit its mode or its monitoring. NetworkManager then refuses
/// the whole bond, and networkd ignores the parameter. `owner` is the config path of the pool or host.
fn bond_parameters(draft: &mut Draft, bond: &Link, owner: &str) {
    let parameters = &bond.settings.parameters;
    let mode = parameters.mode.as_deref().unwrap_or("balance-rr");
    let is_fast = parameters.lacp_rate.as_deref() == Some("fast");
    let has_primary_member = ["active-backup", "balance-tlb", "balance-alb"].contains(&mode);
    let is_unmonitored = parameters.mii_monitor_interval == Some(0);
    let is_useless = |delay: Option<u64>| is_unmonitored && delay.is_some_and(|delay| delay > 0);
    let uses_network_manager = matches!(draft.os(owner), None | Some(Os::FedoraCoreos));
    for (field, is_misplaced, needed) in [
        ("lacp-rate", is_fast && mode != "802.3ad", "mode: 802.3ad"),
        (
            "primary",
            parameters.primary.is_some() && !has_primary_member,
            "mode: active-backup, balance-tlb or balance-alb",
        ),
        (
            "up-delay",
            is_useless(parameters.up_delay),
            "a mii-monitor-interval above 0",
        ),
        (
            "down-delay",
            is_useless(parameters.down_delay),
            "a mii-monitor-interval above 0",
        ),
    ] {
        if is_misplaced {
            draft.error_or_warning(
                uses_network_manager,
                Lint::UnusedSetting,
                &format!("{}.parameters.{field}", bond.path),
                format!("applies only with {needed}"),
                "set that, or remove this field",
            );
        }
    }
}

/// Checks that a VLAN's ID is from 1 to 4094, and that its parent is a bond or an Ethernet
/// interface in `all` that is not a bond's member.
fn check_vlan(draft: &mut Draft, vlan: &Link, all: &Links) {
    if !vlan.settings.id.is_some_and(|id| (1..=4094).contains(&id)) {
        draft.error(
            &format!("{}.id", vlan.path),
            "must be from 1 to 4094",
            "write the VLAN ID",
        );
    }
    let path = format!("{}.link", vlan.path);
    let is_declared = |id: &&String| {
        all.by_kind.ethernets.contains_key(*id) || all.by_kind.bonds.contains_key(*id)
    };
    match vlan.settings.link.as_ref().filter(is_declared) {
        None => draft.error(
            &path,
            "is not declared in ethernets or bonds",
            "declare it there; NAME: {} is enough",
        ),
        Some(parent) if all.bond_members.contains(parent) => {
            draft.error(&path, "is a member of a bond", "use the bond instead")
        }
        Some(parent) => vlan_mtu(draft, vlan, all, parent),
    }
}

/// Checks that a VLAN's MTU is not above that of the link `parent`, which Linux refuses.
fn vlan_mtu(draft: &mut Draft, vlan: &Link, all: &Links, parent: &str) {
    let kinds = &all.by_kind;
    let carrier = kinds.ethernets.get(parent).or(kinds.bonds.get(parent));
    if let Some((own, limit)) = vlan.settings.mtu.zip(carrier.and_then(|link| link.mtu))
        && own > limit
    {
        draft.error(
            &format!("{}.mtu", vlan.path),
            format!("is larger than the MTU of {parent}, {limit}"),
            format!("lower it, or raise the MTU of {parent}"),
        );
    }
}

/// Checks that the config says which of the interfaces in `all` gets a host's `addresses`, and that
/// this interface is not a bond's member. It also checks that each interface can reach its gateways
/// and DNS servers.
fn check_host(draft: &mut Draft, host: &DraftHost, all: &Links) {
    let path = host.field("interface");
    let target = all.iter().find(|link| is_named_by(link, host));
    let addresses: Vec<IpNet> = host.addresses.iter().flatten().copied().collect();
    let is_virtual = |name: &str| matches_pattern!(name, r"(bond|vlan|team|br)\d+|.+\.\d+");
    // A link that is matched by name may be the device with the host's MAC address, unless it has
    // static addresses already.
    let may_be_target = |link: Link| {
        host.mac.is_none()
            || link.kind != LinkKind::Ethernet
            || link.settings.device.macaddress.is_none() && link.settings.addresses.is_none()
    };
    match (&target, &host.interface) {
        (None, Some(name)) if is_virtual(name) => draft.error_or_warning(
            !addresses.is_empty() && !may_make_own_links(draft, host.node_owner()),
            Lint::UndeclaredLink,
            &path,
            "looks like the name of a bond or a VLAN, but is configured as a plain Ethernet \
             interface",
            "declare it in node.network, under bonds or vlans",
        ),
        _ if addresses.is_empty() => {}
        (Some(link), _) if all.bond_members.contains(link.id) => draft.error(
            &path,
            format!("selects {}, which is a member of a bond", link.id),
            "use the bond or a VLAN instead",
        ),
        (None, None) if all.iter().any(may_be_target) => draft.error(
            &path,
            "is required when node.network is set",
            "name the interface that gets the addresses",
        ),
        _ => {}
    }
    for link in all.iter() {
        let is_target = target.as_ref().is_some_and(|target| target.id == link.id);
        check_families(draft, &link, if is_target { &addresses } else { &[] });
    }
}

/// Returns whether the pool or host at the config path `owner` may get a bond or a VLAN from
/// elsewhere than `node.network`: from its image, user-data, files or kernel arguments.
fn may_make_own_links(draft: &Draft, owner: &str) -> bool {
    let node = format!("{owner}.node");
    let is_network_file = |file: &String| {
        let path = draft.text(&format!("{file}.path"));
        matches_pattern!(&path, r"(?i).*(network|netplan|nmstate|\.service).*")
    };
    let makes_link = |argument: &String| matches_pattern!(argument, "(bond|vlan|team|bridge)=.*");
    draft.os(owner) == Some(Os::Windows)
        || draft.is_true(&format!("{node}.preinstalled"))
        || draft.has(&format!("{node}.userData"))
        || draft
            .items(&format!("{node}.files"))
            .iter()
            .any(is_network_file)
        || draft
            .texts(&format!("{node}.kernelArguments"))
            .iter()
            .any(makes_link)
}

/// Returns whether `host` selects the network interface `link`: by its `interface` field, or by its
/// `mac` if `interface` is unset.
fn is_named_by(link: &Link, host: &DraftHost) -> bool {
    let device = &link.settings.device;
    match (&host.interface, &host.mac) {
        (Some(name), _) => link.id == name || device.name.as_ref() == Some(name),
        (None, Some(mac)) => device
            .macaddress
            .as_ref()
            .is_some_and(|declared| declared.to_lowercase() == *mac),
        (None, None) => false,
    }
}

/// Checks that a network interface has an address or DHCP in the IP family of each of its gateways
/// and DNS servers, that it can reach the gateways directly, and that its MTU suits IPv6 if it has
/// that. `host_addresses` are further addresses that it gets from a host's `addresses`.
fn check_families(draft: &mut Draft, link: &Link, host_addresses: &[IpNet]) {
    let Link { path, settings, .. } = link;
    let mut addresses = host_addresses.to_vec();
    addresses.extend(settings.static_addresses());
    let has_ipv6 = settings.dhcp6 || addresses.iter().any(|address| address.addr().is_ipv6());
    if has_ipv6 && settings.mtu.is_some_and(|mtu| mtu < 1280) {
        let problem = "is below 1280, the minimum for IPv6";
        draft.error(&format!("{path}.mtu"), problem, "raise it");
    }
    let has_dhcp = |peer: IpAddr| {
        if peer.is_ipv4() {
            settings.dhcp4
        } else {
            settings.dhcp6
        }
    };
    let has_family = |peer: IpAddr| has_dhcp(peer) || has_family_of(peer, &addresses);
    let lacks_family = "is in an IP family in which the interface has no address";
    for (index, route) in valid_items(settings.routes.iter().flatten()) {
        let Some(via) = route.via else {
            continue;
        };
        let path = format!("{path}.routes[{index}].via");
        if !has_family(via) {
            draft.error(
                &path,
                lacks_family,
                "give the interface an address in that family, or enable DHCP",
            );
        } else if !has_dhcp(via) && !route.on_link && !is_reachable(via, &addresses) {
            draft.error(
                &path,
                "is outside all of the interface's networks",
                "correct it, or add on-link: true",
            );
        }
    }
    for (index, server) in valid_items(settings.nameservers.iter().flat_map(|dns| &dns.addresses)) {
        if !has_family(*server) {
            draft.error(
                &format!("{path}.nameservers.addresses[{index}]"),
                lacks_family,
                "move it to an interface that has an address in that family",
            );
        }
    }
}

/// Returns whether a host has a static address, in `addresses` or on a link of `node.network`.
pub(super) fn has_address(draft: &Draft, host: &DraftHost) -> bool {
    let has_one = |link: Link| link.settings.static_addresses().next().is_some();
    !host.addresses.is_empty() || Links::read(draft, host.node_owner()).iter().any(has_one)
}

/// Returns whether one of `addresses` is of the same IP family as `peer`.
pub(super) fn has_family_of(peer: IpAddr, addresses: &[IpNet]) -> bool {
    addresses
        .iter()
        .any(|address| address.addr().is_ipv4() == peer.is_ipv4())
}

/// Returns whether a link with these addresses reaches `gateway` directly: it lies in one of their
/// networks, or it is link-local and the link has IPv6.
pub(super) fn is_reachable(gateway: IpAddr, addresses: &[IpNet]) -> bool {
    let is_link_local = matches!(gateway, IpAddr::V6(gateway) if gateway.is_unicast_link_local());
    addresses
        .iter()
        .any(|address| address.contains(&gateway) || is_link_local && address.addr().is_ipv6())
}

/// Returns whether a network interface can have this name on `os`. `None` stands for any Linux.
pub(super) fn is_interface_name(name: &str, os: Option<Os>) -> bool {
    if os == Some(Os::Windows) {
        matches_pattern!(name, r"[-\w .()#]+")
    } else {
        matches_pattern!(name, r"[-\w.]{1,15}")
    }
}
