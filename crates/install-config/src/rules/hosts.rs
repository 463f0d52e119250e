//! Checks the hosts, which are the machines that the config lists by name, and `pointerURL`.

use super::links::{self, Identifier, Links};
use crate::{
    config::node::Os,
    draft::{Draft, machines::DraftHost},
    lint::Lint,
    syntax::{self, NAME_FIX},
};
use ipnet::IpNet;
use std::collections::{HashMap, HashSet};

/// The parts of a host's `node` settings, its own or its pool's, that are needed to check the host.
struct HostNode {
    os: Option<Os>,
    /// The IP and MAC addresses in `node.network`, as (config path, address) pairs.
    identifiers: Vec<(String, Identifier)>,
}

/// Checks each host in the config, and that no two share a name, an IP address or a MAC address. It
/// normalizes the MAC addresses, both in `draft` and in `hosts`.
pub(super) fn apply(draft: &mut Draft, hosts: &mut [DraftHost]) {
    let mut nodes = HashMap::new();
    let mut claims = Claims::default();
    let mut on_any_link = Vec::new();
    for (number, host) in hosts.iter_mut().enumerate() {
        let node = nodes
            .entry(host.node_owner().to_owned())
            .or_insert_with_key(|owner| HostNode {
                os: draft.os(owner),
                identifiers: Links::read(draft, owner).identifiers(),
            });
        name(draft, host, node.os);
        network(draft, host, node.os);
        mac(draft, host);
        let described = draft.described.other_macs(&host.path).into_iter();
        let described = described.map(|(path, mac)| (path, Identifier::Mac(mac)));
        let of_node = node.identifiers.iter().cloned();
        for (path, identifier) in identifiers(host).chain(described).chain(of_node) {
            claims.add(draft, number, path, identifier);
        }
        if is_on_any_link(host, node.os) {
            on_any_link.push(host.field("addresses"));
        }
    }
    if let [first, others @ ..] = on_any_link.as_slice() {
        let more = if others.is_empty() {
            String::new()
        } else {
            format!(" (as are the addresses of {} more)", others.len())
        };
        let problem = format!(
            "are assigned to the first connected Ethernet interface{more}, which may be the \
             wrong one on a machine that has several"
        );
        draft.warn(
            Lint::AddressOnAnyLink,
            first,
            problem,
            "set `interface` or `mac` on the host",
        );
    }
    if draft.has("pointerURL") {
        pointers(draft, hosts);
    }
    draft.unique(hosts.iter().map(|host| host.field("name")));
}

/// Returns whether a host has addresses without saying which interface gets them. Windows and
/// Bottlerocket are exempt.
fn is_on_any_link(host: &DraftHost, os: Option<Os>) -> bool {
    matches!(host.addresses[..], [Some(_), ..])
        && host.interface.is_none()
        && host.mac.is_none()
        && !matches!(os, Some(Os::Windows | Os::Bottlerocket))
}

/// Returns a host's static IP addresses and its MAC address, as (config path, address) pairs.
fn identifiers(host: &DraftHost) -> impl Iterator<Item = (String, Identifier)> {
    let addresses = host
        .static_addresses()
        .map(|(path, address)| (path, Identifier::Address(address.addr())));
    let mac = host
        .mac
        .clone()
        .map(|mac| (host.field("mac"), Identifier::Mac(mac)));
    addresses.chain(mac)
}

/// The IP and MAC addresses seen so far, for finding duplicates. Each maps to the index of the last
/// host that had it, and the config path of that field.
#[derive(Default)]
struct Claims(HashMap<Identifier, (usize, String)>);

impl Claims {
    /// Records that the host with index `host` has the IP or MAC address `identifier` at the config
    /// path `path`, and reports an error if the address was seen before. A host may repeat its own
    /// MAC address, as `mac` and in an interface's `match`.
    fn add(&mut self, draft: &mut Draft, host: usize, path: String, identifier: Identifier) {
        let is_mac = matches!(identifier, Identifier::Mac(_));
        match self.0.insert(identifier, (host, path.clone())) {
            None => {}
            Some((other, _)) if other == host && is_mac => {}
            Some((_, earlier)) if earlier == path => draft.error(
                &path,
                "would be shared by several hosts",
                "move it to the `node` section of a single host",
            ),
            Some((_, earlier)) => draft.error(
                &path,
                format!("is the same as {earlier}"),
                "use a different value for each host",
            ),
        }
    }
}

/// Checks a host's MAC address, and normalizes it to lower case with colons.
fn mac(draft: &mut Draft, host: &mut DraftHost) {
    let Some(typed) = &host.mac else {
        return;
    };
    if !syntax::is_mac_address(typed) {
        draft.error(
            &host.field("mac"),
            "is not a MAC address",
            "write a MAC address such as 52:54:00:12:34:56",
        );
    }
    let normalized = typed.to_ascii_lowercase().replace('-', ":");
    if normalized != *typed {
        draft.set(&host.field("mac"), normalized.as_str());
        host.mac = Some(normalized);
    }
}

/// Checks that a host has a name that its operating system accepts.
fn name(draft: &mut Draft, host: &DraftHost, os: Option<Os>) {
    let Some(name) = &host.name else {
        return draft.require(&host.field("name"), "add the host name");
    };
    let mut report = |problem: &str, fix: &str| draft.error(&host.field("name"), problem, fix);
    if !syntax::is_subdomain(name) {
        report("is not a lower-case DNS name", NAME_FIX);
    }
    // The kubelet registers its node with the host name as the value of a label.
    if name.len() > 63 {
        report(
            "is longer than the 63 characters that a node's host name may have",
            "shorten it",
        );
    }
    if os.is_none() && matches!(name.as_str(), "localhost" | "localhost.localdomain") {
        report(
            "is treated as unset on OpenShift, so the node would wait for another host name",
            "choose another name",
        );
    }
    if os == Some(Os::Windows) && name.find('.').unwrap_or(name.len()) > 15 {
        report(
            "is longer before the first dot than the 15 characters that a Windows computer name \
             may have",
            "shorten it",
        );
    }
}

/// Checks a host's interface, addresses, gateway and DNS servers against each other and its
/// operating system.
fn network(draft: &mut Draft, host: &DraftHost, os: Option<Os>) {
    if os == Some(Os::Bottlerocket) {
        for name in ["interface", "addresses", "gateway"] {
            draft.forbid(
                &host.field(name),
                "does not apply to bottlerocket, whose user-data cannot set an address",
            );
        }
    }
    if host.gateway.is_some() {
        draft.needs(&host.path, "gateway", &["addresses"]);
    }
    if host
        .interface
        .as_ref()
        .is_some_and(|name| !links::is_interface_name(name, os))
    {
        draft.error(
            &host.field("interface"),
            "is not the name of a network interface",
            "write a name such as eth0 or ens192",
        );
    }
    let addresses: Vec<IpNet> = host.addresses.iter().flatten().copied().collect();
    if addresses.is_empty() {
        return;
    }
    if os == Some(Os::Al2023) {
        let problem = "override the interface settings from EC2 and nodeadm, including the MTU";
        draft.warn(
            Lint::StaticAddressOnEks,
            &host.field("addresses"),
            problem,
            "give the instance its private address in EC2 instead",
        );
    }
    let has_family = |peer| links::has_family_of(peer, &addresses);
    if let Some(gateway) = host
        .gateway
        .filter(|gateway| !links::is_reachable(*gateway, &addresses))
    {
        let path = host.field("gateway");
        if !has_family(gateway) {
            draft.error(
                &path,
                "is in an IP family in which the host has no address",
                "correct it, or add an address",
            );
        } else if addresses
            .iter()
            .all(|address| address.prefix_len() < address.max_prefix_len())
        {
            let problem = "is outside all of the host's networks, and is assumed to be directly \
                           reachable";
            draft.warn(
                Lint::GatewayOutsideNetwork,
                &path,
                problem,
                "check the gateway, and the prefix length of the host's address",
            );
        }
    }
    for (index, server) in host.nameservers.iter().enumerate() {
        if server.is_some_and(|server| server.is_ipv4() && !has_family(server)) {
            draft.warn(
                Lint::UnusedSetting,
                &host.field(&format!("nameservers[{index}]")),
                "cannot be reached, since the host has no IPv4 address",
                "use an IPv6 address",
            );
        }
    }
}

/// Checks `pointerURL`, the URL from which machines fetch their Ignition files. It also reports a
/// host whose generated file in `pointers/` would have the same name as a pool's or the bootstrap
/// machine's.
fn pointers(draft: &mut Draft, hosts: &[DraftHost]) {
    draft.check(
        "pointerURL",
        is_folder_url,
        "is not the URL of a directory that Ignition can fetch from",
        "write https://HOST/PATH, with no query; http, s3, gs and tftp work too",
    );
    if !draft
        .node_owners()
        .iter()
        .any(|owner| draft.boots_by_ignition(owner))
    {
        draft.forbid(
            "pointerURL",
            "applies only to nodes that boot with Ignition",
        );
    }
    let pools = draft.pools().into_iter();
    let mut taken: HashSet<String> = pools
        .map(|pool| draft.text(&format!("{pool}.name")))
        .collect();
    taken.extend(["init", "bootstrap"].map(String::from));
    for host in hosts {
        // The bootstrap host may be named `bootstrap`: its pointer replaces that of bootstrap.ign.
        let is_exempt = |name: &str| host.pool.is_none() && name == "bootstrap";
        if host
            .name
            .as_ref()
            .is_some_and(|name| taken.contains(name) && !is_exempt(name))
        {
            draft.error(
                &host.field("name"),
                "is also the name of another file in pointers/",
                "rename the host",
            );
        }
    }
}

/// Returns whether Ignition can fetch from `text` after a file's name is appended to it.
fn is_folder_url(text: &str) -> bool {
    syntax::url(text, &["http", "https", "s3", "gs", "tftp"])
        .is_some_and(|url| url.query().is_none() && url.fragment().is_none())
}
