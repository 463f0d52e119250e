//! Checks a host's `networkConfig`, which is in NMState, and converts it to keyfiles and to
//! netplan's format.
//!
//! `assets/host-fields.tsv` lists the keys that are read, and any other is an error. The checks here
//! then refuse each value that would be dropped, or that NetworkManager would not load. So the
//! `nmstate` crate sees only checked values.

mod bonds;
mod card;
mod document;
mod ini;
mod interfaces;
mod keyfiles;
mod limits;
mod netplan;
mod routing;

use crate::{config::described::NetworkState, draft::Draft, syntax::is_mac_address};
pub(super) use card::Card;
use document::{Document, Family, Interface, Ip, Kind, State};
use ipnet::IpNet;
pub(super) use netplan::Obstacle;
use std::net::IpAddr;

/// A converted `networkConfig`, with the facts that a pool's host has fields for. Each value comes
/// with the config path at which it was written.
pub(super) struct Network {
    pub(super) state: NetworkState,
    /// The static addresses. The first is the node's.
    pub(super) addresses: Vec<(String, IpNet)>,
    /// The gateway of the default route in the first address's IP family.
    pub(super) gateway: Option<(String, IpAddr)>,
    /// The name servers in the IP families of `addresses`.
    pub(super) nameservers: Vec<(String, IpAddr)>,
    /// The MAC address of the card that carries the first address or else DHCP, if it is known.
    pub(super) mac: Option<String>,
    /// The first setting that `state.netplan` lacks.
    pub(super) obstacle: Option<Obstacle>,
}

/// Converts the `networkConfig` at `path`, of a machine that has `cards`. Returns `None` if it is
/// absent or empty, and after recording errors.
pub(super) fn convert(draft: &mut Draft, path: &str, cards: &[Card]) -> Option<Network> {
    let mut document = Document::read(draft, path)?;
    interfaces::apply(draft, &mut document, cards);
    if draft.has_error_within(path) {
        return None;
    }
    routing::apply(draft, &mut document);
    if draft.has_error_within(path) {
        return None;
    }
    let keyfiles = keyfiles::generate(draft, &document)?;
    let state = NetworkState {
        keyfiles,
        is_secret: document.interfaces.iter().any(|link| link.has_password()),
        netplan: netplan::convert(&document),
    };
    Some(summary(draft, &document, state))
}

/// Returns the Ethernet interfaces that have a `mac-address` in the `networkConfig` at `path`.
pub(super) fn cards_in(draft: &Draft, path: &str) -> Vec<Card> {
    let document = Document::read(draft, path).into_iter();
    let links = document.flat_map(|document| document.interfaces);
    let ethernets = links.filter(|link| link.kind == Kind::Ethernet);
    ethernets
        .filter_map(|link| {
            Some(Card {
                path: link.field("mac-address"),
                mac: link.mac_address.filter(|mac| is_mac_address(mac))?,
                name: Some(link.name),
            })
        })
        .collect()
}

/// Collects the addresses, the gateway and the name servers of a checked network.
fn summary(draft: &Draft, document: &Document, state: NetworkState) -> Network {
    let mut addresses = Vec::new();
    for link in document
        .interfaces
        .iter()
        .filter(|link| link.state == State::Up)
    {
        for family in Family::BOTH {
            let own = link.addresses(family);
            addresses.extend(own.map(|(path, address)| (path, address, link)));
        }
    }
    // The node's address is in the first machine network that has one, and else on the link that
    // has the default route.
    let networks = draft.networks("machineNetwork");
    let is_named = draft.names_machine_network();
    let position = |address: &IpNet| {
        let holds = |(_, network): &(String, IpNet)| is_named && network.contains(&address.addr());
        networks.iter().position(holds)
    };
    addresses.sort_by_key(|(_, address, link)| {
        let order = link.route_order(Family::of(address.addr()));
        (position(address).unwrap_or(usize::MAX), order)
    });
    // With no such address, DHCP gives the node's, and the static ones are of other networks.
    let is_nodes = |(_, address, link): &(String, IpNet, &Interface)| {
        let has_default_route = link.default_route(Family::of(address.addr())).is_some();
        position(address).is_some() || !is_named && has_default_route
    };
    let up = document
        .interfaces
        .iter()
        .filter(|link| link.state == State::Up);
    let takes_gateway = |ip: &Ip| ip.dhcp && ip.auto_gateway != Some(false);
    let dhcp_link = up
        .filter(|link| link.ipv4.dhcp || link.ipv6.dhcp)
        .min_by_key(|link| !takes_gateway(&link.ipv4) && !takes_gateway(&link.ipv6));
    if dhcp_link.is_some() && !addresses.first().is_some_and(is_nodes) {
        addresses.clear();
    }
    let first = addresses.first();
    let route = first.and_then(|(_, address, link)| link.default_route(Family::of(address.addr())));
    let has_family = |server: &IpAddr| {
        let mut own = addresses.iter();
        own.any(|(_, address, _)| address.addr().is_ipv4() == server.is_ipv4())
    };
    Network {
        state,
        gateway: route.and_then(|route| Some((route.field("next-hop-address"), route.gateway()?))),
        nameservers: document
            .servers()
            .filter(|(_, server)| has_family(server))
            .collect(),
        mac: (first.map(|(.., link)| *link).or(dhcp_link))
            .and_then(|link| document.card_below(link)),
        obstacle: netplan::obstacle(document),
        addresses: (addresses.into_iter())
            .map(|(path, address, _)| (path, address))
            .collect(),
    }
}
