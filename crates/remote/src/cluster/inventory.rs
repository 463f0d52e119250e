//! Compares the hosts in the install config with the nodes that have joined the cluster.

use super::{objects::shown, ready_condition};
use install_config::{Config, Host};
use k8s_openapi::api::core::v1::Node;
use std::{
    collections::{BTreeMap, BTreeSet},
    net::IpAddr,
};

/// The hosts in the install config and a snapshot of the cluster's nodes, indexed by name and by
/// address.
pub(super) struct Inventory<'a> {
    /// The install config, or `None` if the install directory has only a kubeconfig.
    pub(super) config: Option<&'a Config>,
    /// The cluster's nodes, in the order in which the API server listed them.
    pub(super) nodes: &'a [Node],
    hosts_by_name: BTreeMap<&'a str, &'a Host>,
    nodes_by_name: BTreeMap<&'a str, &'a Node>,
    /// For each IP address or DNS name in a node's `status.addresses`, the names of the nodes that
    /// list it.
    reporters: BTreeMap<&'a str, BTreeSet<Option<&'a str>>>,
    /// The static IP addresses of all hosts in the install config, and of their gateways and name
    /// servers.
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
            let addresses = node.status.iter().flat_map(|status| &status.addresses);
            for address in addresses.flatten().map(|entry| entry.address.as_str()) {
                inventory.reporters.entry(address).or_default().insert(name);
            }
        }
        inventory
    }

    /// Returns the host called `name` in the install config, if there is one.
    pub(super) fn host(&self, name: &str) -> Option<&'a Host> {
        self.hosts_by_name.get(name).copied()
    }

    /// Returns the node called `name` in the cluster, if there is one.
    pub(super) fn node(&self, name: &str) -> Option<&'a Node> {
        self.nodes_by_name.get(name).copied()
    }

    /// Returns whether `node` is the one and only node that lists `address`, an IP address or a DNS
    /// name, in its `status.addresses`.
    pub(super) fn is_sole_reporter(&self, node: &str, address: &str) -> bool {
        self.reporters
            .get(address)
            .is_some_and(|names| names.iter().eq([&Some(node)]))
    }

    /// Returns whether the install config uses `address` for a host, a gateway, a name server or a
    /// virtual IP, or has it inside the service network.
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

    /// Returns whether `name`, a DNS name or an IP address, is one by which clients reach a kubeadm
    /// cluster's API.
    pub(super) fn is_api_name(&self, name: &str) -> bool {
        let Some(settings) = self.config.map(|config| &config.kubernetes) else {
            return false;
        };
        let endpoint = settings
            .endpoint
            .as_deref()
            .and_then(|text| text.rsplit_once(':'));
        let endpoint = endpoint.map(|(host, _)| host.trim_matches(['[', ']']));
        let mut names = settings
            .extra_sans
            .iter()
            .map(String::as_str)
            .chain(endpoint);
        if let Ok(address) = name.parse::<IpAddr>() {
            return settings.vip == Some(address) || names.any(|own| own.parse() == Ok(address));
        }
        let wildcard = name
            .split_once('.')
            .map(|(_, domain)| format!("*.{domain}"));
        names.any(|own| own.eq_ignore_ascii_case(name) || Some(own) == wildcard.as_deref())
    }

    /// Returns whether the node called `name` has kubeadm's label for the control plane. A kubelet
    /// is not allowed to set that label itself.
    pub(super) fn is_control_plane(&self, name: &str) -> bool {
        let labels = self
            .node(name)
            .and_then(|node| node.metadata.labels.as_ref());
        labels.is_some_and(|labels| labels.contains_key("node-role.kubernetes.io/control-plane"))
    }

    /// Returns the message "NAME has not joined" for each host in the install config that is not
    /// yet a node of the cluster.
    pub(super) fn missing_hosts(&self) -> Vec<String> {
        listed_hosts(self.config)
            .filter(|host| self.node(&host.name).is_none())
            .map(|host| format!("{} has not joined", host.name))
            .collect()
    }

    /// Returns a message such as "2 of 5 nodes have joined" if the cluster has fewer nodes than the
    /// install config asks for. Counting also covers machine pools that give `replicas` but name no
    /// hosts.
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

/// Returns the hosts of every machine pool in the install config, or nothing if `config` is `None`.
pub(super) fn listed_hosts(config: Option<&Config>) -> impl Iterator<Item = &Host> {
    config
        .into_iter()
        .flat_map(Config::pools)
        .flat_map(|pool| &pool.hosts)
}

/// Returns a host's static IP addresses: its `addresses`, and those in its own `node.network`. For
/// a host without a `node` section, addresses in its machine pool's `node.network` are not
/// included.
pub(super) fn static_addresses(host: &Host) -> Vec<IpAddr> {
    let networks = match &host.node {
        Some(node) => host.all_addresses(node),
        None => host.addresses.clone(),
    };
    networks.iter().map(|network| network.addr()).collect()
}

/// Returns a status message for each node that is not Ready.
pub(super) fn not_ready<'a>(nodes: impl IntoIterator<Item = &'a Node>) -> Vec<String> {
    let mut messages = Vec::new();
    for node in nodes {
        let ready = ready_condition(node);
        if ready.is_some_and(|ready| ready.status == "True") {
            continue;
        }
        let why = ready
            .and_then(|ready| ready.message.as_deref())
            .unwrap_or("no status reported yet");
        messages.push(format!(
            "{} is not Ready ({why})",
            shown(&node.metadata.name)
        ));
    }
    messages
}
