//! Checks the routes, the routing rules and the DNS settings of a `networkConfig`, and gives each to
//! the interface whose keyfile will hold it.

use super::document::{Dns, Document, Family, Interface, Route, Rule};
use crate::{
    draft::Draft,
    syntax::{self, matches_pattern},
};
use ipnet::IpNet;
use std::net::IpAddr;

/// The priority that NMState gives a routing rule which has none.
const RULE_PRIORITY: u32 = 30000;
const LACKS_FAMILY: &str = "is in an IP family in which no enabled interface has an address";
const FAMILY_FIX: &str =
    "give an interface an address or DHCP in that family, or remove this entry";

/// Distributes the top-level sections of `document` over its interfaces, which must be valid.
pub(super) fn apply(draft: &mut Draft, document: &mut Document) {
    for route in std::mem::take(&mut document.routes.config) {
        add_route(draft, document, route);
    }
    let rules = std::mem::take(&mut document.route_rules.config);
    for (index, rule) in rules.iter().enumerate() {
        let path = format!("{}.route-rules.config[{index}]", document.path);
        add_rule(draft, document, &path, rule);
    }
    document.route_rules.config = rules;
    add_dns(draft, document);
}

fn add_route(draft: &mut Draft, document: &mut Document, route: Route) {
    let Some(destination) = route.destination else {
        let fix = "write a network, or 0.0.0.0/0 for the default route";
        return draft.error(&route.field("destination"), "is required", fix);
    };
    let family = Family::of(destination.addr());
    if route
        .next_hop_address
        .is_some_and(|address| Family::of(address) != family)
    {
        let problem = "is in a different IP family than the destination";
        draft.error(
            &route.field("next-hop-address"),
            problem,
            "change one of the two so that they agree",
        );
    }
    let path = route.field("next-hop-interface");
    match document.get_mut(&route.next_hop_interface) {
        Some(link) if link.is_online(family) => link.ip_mut(family).routes.push(route),
        Some(_) => {
            let problem = format!(
                "is down, or has neither an address nor DHCP in {}",
                family.key()
            );
            draft.error(&path, problem, "name the interface that has the address");
        }
        None if route.next_hop_interface.is_empty() => {
            draft.error(
                &path,
                "is required",
                "name the interface that has the address",
            );
        }
        None => {
            let problem = "is not one of the interfaces in networkConfig";
            draft.error(&path, problem, "name the interface that has the address");
        }
    }
}

/// Returns the link that holds the settings of `family` which belong to no link: the one with the
/// default route, or else the first that has an address.
fn main_link(document: &mut Document, family: Family) -> Option<&mut Interface> {
    let links = document
        .interfaces
        .iter_mut()
        .filter(|link| link.is_online(family));
    links.min_by_key(|link| link.route_order(family))
}

fn add_rule(draft: &mut Draft, document: &mut Document, path: &str, rule: &Rule) {
    let mut text = format!("priority {}", rule.priority.unwrap_or(RULE_PRIORITY));
    let mut families = Vec::new();
    for (word, written) in [("from", &rule.ip_from), ("to", &rule.ip_to)] {
        let Some(written) = written else {
            continue;
        };
        let single = written.parse::<IpAddr>().map(IpNet::from);
        let Ok(network) = single.or_else(|_| written.parse::<IpNet>()) else {
            let fix = "write a network such as 198.51.100.0/24";
            return draft.error(&format!("{path}.ip-{word}"), "is not a network", fix);
        };
        text += &format!(" {word} {}", network.trunc());
        families.push(Family::of(network.addr()));
    }
    families.dedup();
    let [family] = families[..] else {
        let problem = "requires ip-from, ip-to, or both in the same IP family";
        return draft.error(
            path,
            problem,
            "set ip-from or ip-to to select the packets that the rule applies to",
        );
    };
    let text = format!("{text} table {}", rule.table());
    // A rule lasts as long as its link is up, so it goes with the routes of its table.
    let fills_table = |link: &&mut Interface| {
        let ip = link.ip(family);
        link.is_online(family) && ip.routes.iter().any(|route| route.table() == rule.table())
    };
    if let Some(link) = document.interfaces.iter_mut().find(fills_table) {
        link.ip_mut(family).rules.push(text);
    } else if let Some(link) = main_link(document, family) {
        link.ip_mut(family).rules.push(text);
    } else {
        draft.error(path, LACKS_FAMILY, FAMILY_FIX);
    }
}

fn add_dns(draft: &mut Draft, document: &mut Document) {
    let path = format!("{}.dns-resolver.config", document.path);
    let dns = document.dns_resolver.config.clone();
    for (index, domain) in dns.search.iter().enumerate() {
        if !syntax::is_host(&domain.trim_end_matches('.').to_lowercase()) {
            draft.error(
                &format!("{path}.search[{index}]"),
                "is not a domain",
                syntax::NAME_FIX,
            );
        }
    }
    for (index, option) in dns.options.iter().enumerate() {
        if !matches_pattern!(
            option,
            r"(attempts|ndots|timeout):\d{1,2}|debug|edns0|inet6|no-aaaa|no-check-names|no-reload|no-tld-query|rotate|single-request(-reopen)?|trust-ad|use-vc"
        ) {
            let problem = "is not a resolv.conf option";
            draft.error(
                &format!("{path}.options[{index}]"),
                problem,
                "write an option such as ndots:2",
            );
        }
    }
    let servers = Vec::from_iter(document.servers());
    let mut is_placed = false;
    for family in Family::BOTH {
        let own = || {
            servers
                .iter()
                .filter(|(_, server)| Family::of(*server) == family)
        };
        let has_other_settings = !dns.search.is_empty() || !dns.options.is_empty();
        let is_needed =
            own().next().is_some() || servers.is_empty() && has_other_settings && !is_placed;
        match main_link(document, family) {
            Some(link) if is_needed => {
                link.ip_mut(family).dns = Some(Dns {
                    server: own().map(|(_, server)| *server).collect(),
                    ..dns.clone()
                });
                is_placed = true;
            }
            Some(_) => {}
            None => own().for_each(|(path, _)| draft.error(path, LACKS_FAMILY, FAMILY_FIX)),
        }
    }
    if !is_placed && servers.is_empty() && !(dns.search.is_empty() && dns.options.is_empty()) {
        draft.error(
            &path,
            "requires an interface that is up and has an address",
            FAMILY_FIX,
        );
    }
}
