//! Compares the hosts that the config lists with the nodes that the cluster has.

use super::objects::{Node, shown};
use install_config::{Config, Host};
use std::{
    collections::{BTreeMap, BTreeSet},
    net::IpAddr,
};

/// The API path of the list of nodes.
pub(super) const NODES_PATH: &str = "/api/v1/nodes";

/// The config's hosts and the cluster's nodes at one moment, indexed by name and by address.
pub(super) struct Inventory<'a> {
    /// The install config, or `None` in a directory that has only a kubeconfig.
    pub(super) config: Option<&'a Config>,
    /// The nodes, in the order in which the server listed them.
    pub(super) nodes: &'a [Node],
    hosts_by_name: BTreeMap<&'a str, &'a Host>,
    nodes_by_name: BTreeMap<&'a str, &'a Node>,
    /// The names of the nodes that report each IP address or DNS name in their status.
    reporters: BTreeMap<&'a str, BTreeSet<Option<&'a str>>>,
    /// The addresses of all listed hosts, and of their gateways and name servers.
    host_addresses: BTreeSet<IpAddr>,
}

impl<'a> Inventory<'a> {
    pub(super) fn new(config: Option<&'a Config>, nodes: &'a [Node]) -> Self {
        let mut inventory = Self {
            config,
            nodes,
            hosts_by_name: BTreeMap::new(),
            nodes_by_name: BTreeMap::new(),
            reporters: BTreeMap::new(),
            host_addresses: BTreeSet::new(),
        };
        for host in listed_hosts(config) {
            inventory.hosts_by_name.insert(&host.name, host);
            inventory.host_addresses.extend(static_addresses(host));
            inventory
                .host_addresses
                .extend(host.gateway.iter().chain(&host.nameservers));
        }
        for node in nodes {
            let name = node.metadata.name.as_deref();
            inventory
                .nodes_by_name
                .extend(name.map(|name| (name, node)));
            let addresses = node.status.addresses.iter();
            for address in addresses.filter_map(|entry| entry.address.as_deref()) {
                inventory.reporters.entry(address).or_default().insert(name);
            }
        }
        inventory
    }

    /// Returns the config's host of this name.
    pub(super) fn host(&self, name: &str) -> Option<&'a Host> {
        self.hosts_by_name.get(name).copied()
    }

    /// Returns the cluster's node of this name.
    pub(super) fn node(&self, name: &str) -> Option<&'a Node> {
        self.nodes_by_name.get(name).copied()
    }

    /// Returns whether `node` reports this IP address or DNS name, and no other node does.
    pub(super) fn is_sole_reporter(&self, node: &str, address: &str) -> bool {
        self.reporters
            .get(address)
            .is_some_and(|names| names.iter().eq([&Some(node)]))
    }

    /// Returns whether the config gives this address to a host, a gateway, a name server, a
    /// virtual IP or the service network.
    pub(super) fn is_assigned(&self, address: IpAddr) -> bool {
        self.host_addresses.contains(&address)
            || self.config.is_some_and(|config| {
                let service_networks = &config.networking.service_network;
                config.platform.api_vips.contains(&address)
                    || config.platform.ingress_vips.contains(&address)
                    || service_networks
                        .iter()
                        .any(|network| network.contains(&address))
            })
    }

    /// Returns a status message for each listed host that is not yet a node.
    pub(super) fn missing_hosts(&self) -> Vec<String> {
        listed_hosts(self.config)
            .filter(|host| self.node(&host.name).is_none())
            .map(|host| format!("{} has not joined", host.name))
            .collect()
    }

    /// Returns a status message if the cluster has fewer nodes than the config asks for. This
    /// covers the pools that list no hosts, whose machines can only be counted.
    pub(super) fn too_few_nodes(&self) -> Option<String> {
        let pools = self.config.into_iter().flat_map(Config::pools);
        let sizes = pools.map(|pool| match pool.hosts.len() {
            0 => pool.replicas as usize,
            listed => listed,
        });
        let (joined, expected) = (self.nodes.len(), sizes.sum::<usize>().max(1));
        (joined < expected).then(|| format!("{joined} of {expected} nodes have joined"))
    }
}

/// Returns the hosts of all the config's pools.
pub(super) fn listed_hosts(config: Option<&Config>) -> impl Iterator<Item = &Host> {
    config
        .into_iter()
        .flat_map(Config::pools)
        .flat_map(|pool| &pool.hosts)
}

/// Returns the IP addresses that the config gives a host, directly or in the host's `node.network`.
/// The `node.network` of a pool is not read for a host without a `node` section.
pub(super) fn static_addresses(host: &Host) -> Vec<IpAddr> {
    let networks = match &host.node {
        Some(node) => host.all_addresses(node),
        None => host.addresses.clone(),
    };
    networks.iter().map(|network| network.addr()).collect()
}

/// Returns a status message for each node that is not Ready.
pub(super) fn not_ready(nodes: &[Node]) -> Vec<String> {
    let mut messages = Vec::new();
    for node in nodes
        .iter()
        .filter(|node| !node.status.conditions.is_true("Ready"))
    {
        let ready = node.status.conditions.get("Ready");
        let why = ready
            .and_then(|ready| ready.message.as_deref())
            .unwrap_or("no report yet");
        messages.push(format!(
            "{} is not Ready ({why})",
            shown(&node.metadata.name)
        ));
    }
    messages
}
