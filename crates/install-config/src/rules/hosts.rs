//! The machines that get a file of their own, and the pointers to such files.

use super::links;
use crate::{
    draft::Draft,
    lint::Lint,
    syntax::{self, NAME_FIX},
};
use ipnet::IpNet;
use std::{
    collections::{HashMap, hash_map::Entry},
    net::IpAddr,
};

/// What the rules need of a host. It is read once, since each look-up by path counts with thousands.
struct Host {
    path: String,
    name: Option<String>,
    mac: Option<String>,
    interface: Option<String>,
    /// With `None` for one that was refused.
    addresses: Vec<Option<IpNet>>,
    gateway: Option<IpAddr>,
    has_nameservers: bool,
    has_node: bool,
}

impl Host {
    fn read(draft: &Draft, path: String) -> Self {
        let own = draft.get(&path);
        let text = |name: &str| own[name].as_str().map(String::from);
        let addresses = own["addresses"].as_array().into_iter().flatten();
        Self {
            name: text("name"),
            mac: text("mac"),
            interface: text("interface"),
            addresses: addresses.map(links::parsed).collect(),
            gateway: links::parsed(&own["gateway"]),
            has_nameservers: !own["nameservers"].is_null(),
            has_node: !own["node"].is_null(),
            path,
        }
    }

    fn field(&self, name: &str) -> String {
        [&self.path, name].join(".")
    }

    fn is_on_any_link(&self, os: &str) -> bool {
        matches!(self.addresses[..], [Some(_), ..])
            && self.interface.is_none()
            && self.mac.is_none()
            && !["windows", "bottlerocket"].contains(&os)
    }
}

/// What the rules need of a `node`. A pool's is read once for the hosts that share it.
#[derive(Default)]
struct Node {
    /// The path of its pool or host.
    owner: String,
    os: String,
    identifiers: Vec<(String, String)>,
}

impl Node {
    fn read(draft: &Draft, owner: &str) -> Self {
        let path = format!("{owner}.node");
        Self {
            owner: owner.into(),
            os: draft.text(&format!("{path}.os")),
            identifiers: links::identifiers(draft, &path),
        }
    }
}

pub(super) fn apply(draft: &mut Draft) {
    let mut names = Vec::new();
    let mut on_any_link = Vec::new();
    let mut taken = Taken::default();
    let hosts = draft.hosts();

    let mut node = Node::default();
    for (path, pool) in hosts {
        let mut host = Host::read(draft, path);
        let owner = if host.has_node { &host.path } else { &pool };
        if node.owner != *owner {
            node = Node::read(draft, owner);
        }
        name(draft, &host, &node.os);
        network(draft, &host, &node.os);
        mac(draft, &mut host);
        taken.claim_own(draft, &host);
        for (text, path) in &node.identifiers {
            taken.claim(draft, Identifier::parse(text), path.clone());
        }
        if host.is_on_any_link(&node.os) {
            on_any_link.push(host.field("addresses"));
        }
        names.push(host.field("name"));
        taken.hosts += 1;
    }
    if let [first, others @ ..] = on_any_link.as_slice() {
        let more = if others.is_empty() {
            String::new()
        } else {
            format!(", as do those of {} more", others.len())
        };
        let problem = format!(
            "go to any Ethernet interface{more}, which fails on a machine that has several"
        );
        draft.warn(
            Lint::AddressOnAnyLink,
            first,
            problem,
            "add interface or mac",
        );
    }
    if draft.has("pointerURL") {
        pointers(draft, &names);
    }
    draft.unique(names);
}

/// What only one machine can have.
#[derive(PartialEq, Eq, Hash)]
enum Identifier {
    Address(IpAddr),
    /// In lower case.
    Mac(String),
}

impl Identifier {
    fn parse(text: &str) -> Self {
        match text.parse::<IpNet>() {
            Ok(address) => Self::Address(address.addr()),
            Err(_) => Self::Mac(text.to_lowercase()),
        }
    }
}

/// The identifiers so far, each with the number of its host and its field.
#[derive(Default)]
struct Taken {
    owners: HashMap<Identifier, (usize, String)>,
    /// How many are done, which is the number of the current one.
    hosts: usize,
}

impl Taken {
    fn claim_own(&mut self, draft: &mut Draft, host: &Host) {
        for (index, address) in host.addresses.iter().enumerate() {
            if let Some(address) = address {
                let path = format!("{}.addresses[{index}]", host.path);
                self.claim(draft, Identifier::Address(address.addr()), path);
            }
        }
        if let Some(mac) = &host.mac {
            self.claim(draft, Identifier::Mac(mac.clone()), host.field("mac"));
        }
    }

    fn claim(&mut self, draft: &mut Draft, identifier: Identifier, path: String) {
        let is_mac = matches!(identifier, Identifier::Mac(_));
        let mut taken = match self.owners.entry(identifier) {
            Entry::Occupied(taken) => taken,
            Entry::Vacant(free) => {
                free.insert((self.hosts, path));
                return;
            }
        };
        match taken.insert((self.hosts, path.clone())) {
            (other, _) if other == self.hosts && is_mac => {}
            (_, first) if first == path => draft.error(
                &path,
                "would be that of several hosts",
                "move it to a host's own node",
            ),
            (_, first) => draft.error(
                &path,
                format!("is the same as {first}"),
                "give each host its own",
            ),
        }
    }
}

fn mac(draft: &mut Draft, host: &mut Host) {
    let Some(typed) = &host.mac else {
        return;
    };
    if !syntax::is_mac_address(typed) {
        draft.error(
            &host.field("mac"),
            "is not a MAC address",
            "write one such as 52:54:00:12:34:56",
        );
    }
    let normalized = typed.to_ascii_lowercase().replace('-', ":");
    if normalized != *typed {
        draft.set(&host.field("mac"), normalized.as_str());
        host.mac = Some(normalized);
    }
}

fn name(draft: &mut Draft, host: &Host, os: &str) {
    let Some(name) = &host.name else {
        return draft.require(&host.field("name"), "add the host name");
    };
    let mut refuse = |problem: &str, fix: &str| draft.error(&host.field("name"), problem, fix);
    if !syntax::is_subdomain(name) {
        refuse("is not a lower-case DNS name", NAME_FIX);
    }
    if name.len() > 64 {
        refuse(
            "is longer than the 64 characters that a host name may have",
            "shorten it",
        );
    }
    if os == "windows" && name.find('.').unwrap_or(name.len()) > 15 {
        refuse(
            "starts with more than the 15 characters that a Windows computer name may have",
            "shorten it",
        );
    }
}

fn network(draft: &mut Draft, host: &Host, os: &str) {
    if os == "bottlerocket" {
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
        .is_some_and(|name| !links::is_interface(name, os))
    {
        draft.error(
            &host.field("interface"),
            "is not the name of a network interface",
            "write one such as eth0 or ens192",
        );
    }
    let addresses: Vec<IpNet> = host.addresses.iter().flatten().copied().collect();
    if addresses.is_empty() {
        return;
    }
    if os == "al2023" {
        let problem = "replace the settings that EC2 and nodeadm give the link, its MTU among them";
        draft.warn(
            Lint::StaticAddressOnEks,
            &host.field("addresses"),
            problem,
            "give the instance its private address in EC2 instead",
        );
    }
    let has_family = |other: IpAddr| {
        addresses
            .iter()
            .any(|own| own.addr().is_ipv4() == other.is_ipv4())
    };
    if let Some(gateway) = host
        .gateway
        .filter(|gateway| !links::is_reachable(*gateway, &addresses))
    {
        let path = host.field("gateway");
        if !has_family(gateway) {
            draft.error(
                &path,
                "is of an IP family in which the host has no address",
                "correct it, or add an address",
            );
        } else if addresses
            .iter()
            .all(|own| own.prefix_len() < own.max_prefix_len())
        {
            let problem = "lies in none of the host's networks, and is taken to be on its link";
            draft.warn(
                Lint::GatewayOutsideNetwork,
                &path,
                problem,
                "check it, and the prefix length of the address",
            );
        }
    }
    if !host.has_nameservers {
        return;
    }
    for path in draft.items(&host.field("nameservers")) {
        if draft
            .parsed(&path)
            .is_some_and(|server: IpAddr| server.is_ipv4() && !has_family(server))
        {
            draft.warn(
                Lint::UnusedSetting,
                &path,
                "cannot be reached, since the host has no IPv4 address",
                "use an IPv6 one",
            );
        }
    }
}

fn pointers(draft: &mut Draft, host_names: &[String]) {
    draft.check(
        "pointerURL",
        is_folder_url,
        "is not the URL of a folder that Ignition can fetch from",
        "write https://HOST/PATH, with no query; http, s3, gs and tftp work too",
    );
    let pools = draft.pools();
    if !draft
        .node_owners()
        .iter()
        .any(|pool| boots_by_ignition(draft, pool))
    {
        draft.forbid("pointerURL", "applies only to nodes that boot by Ignition");
    }
    let mut taken: Vec<String> = pools
        .iter()
        .map(|pool| draft.text(&format!("{pool}.name")))
        .collect();
    taken.extend(["init", "bootstrap"].map(String::from));
    // Its pointer takes the place of bootstrap.ign's.
    let is_the_bootstrap =
        |path: &&String| *path == "bootstrapHost.name" && draft.text(path) == "bootstrap";
    for path in host_names
        .iter()
        .filter(|path| !is_the_bootstrap(path))
        .collect::<Vec<_>>()
    {
        draft.check(
            path,
            |name| !taken.iter().any(|taken| taken == name),
            "is also the name of another file in pointers/",
            "rename the host",
        );
    }
}

fn boots_by_ignition(draft: &Draft, pool: &str) -> bool {
    ["", "flatcar", "fedora-coreos"].contains(&draft.text(&format!("{pool}.node.os")).as_str())
}

fn is_folder_url(text: &str) -> bool {
    syntax::url(text, &["http", "https", "s3", "gs", "tftp"])
        .is_some_and(|url| url.query().is_none() && url.fragment().is_none())
}
