//! Lists the machine pools and hosts of a config that is being validated.

use super::Draft;
use crate::config::{node::Os, pool::Architecture};
use ipnet::IpNet;
use serde::{Deserialize, de::IgnoredAny};
use std::net::IpAddr;

/// A host in a config that is still being validated, with the fields that validation reads. A list
/// item is `None` if it was invalid.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct DraftHost {
    /// The host's path in the config, such as `compute[0].hosts[2]`.
    #[serde(skip)]
    pub(crate) path: String,
    /// The config path of the host's pool, such as `compute[0]`, or `None` for the bootstrap host.
    #[serde(skip)]
    pub(crate) pool: Option<String>,
    pub(crate) name: Option<String>,
    pub(crate) mac: Option<String>,
    pub(crate) interface: Option<String>,
    pub(crate) addresses: Vec<Option<IpNet>>,
    pub(crate) gateway: Option<IpAddr>,
    pub(crate) nameservers: Vec<Option<IpAddr>>,
    node: Option<IgnoredAny>,
}

/// A host, deserialized only to learn whether it has a `node` section.
#[derive(Deserialize)]
struct NodePresence {
    node: Option<IgnoredAny>,
}

impl DraftHost {
    /// Returns an empty host in the pool at the config path `pool`. It stands for a machine that
    /// has no entry in the pool's `hosts`.
    pub(crate) fn unlisted_in(pool: &str) -> Self {
        Self {
            pool: Some(pool.into()),
            ..Self::default()
        }
    }

    /// Returns the config path of the host's field `name`, such as `compute[0].hosts[2].mac`.
    pub(crate) fn field(&self, name: &str) -> String {
        [&self.path, name].join(".")
    }

    /// Returns whether the host has a `node` section.
    pub(crate) fn has_node(&self) -> bool {
        self.node.is_some()
    }

    /// Returns the config path under which this host's `node` settings are: its pool's path, or its
    /// own if it has a `node` section or no pool.
    pub(crate) fn node_owner(&self) -> &str {
        match &self.pool {
            Some(pool) if !self.has_node() => pool,
            _ => &self.path,
        }
    }

    /// Returns whether the host belongs to the pool at the config path `pool`, such as
    /// `compute[0]`.
    pub(crate) fn is_in(&self, pool: &str) -> bool {
        self.pool.as_deref() == Some(pool)
    }

    /// Returns the path and the value of each valid item of `addresses`.
    pub(crate) fn static_addresses(&self) -> impl Iterator<Item = (String, IpNet)> {
        self.addresses
            .iter()
            .enumerate()
            .filter_map(|(index, address)| {
                Some((format!("{}.addresses[{index}]", self.path), (*address)?))
            })
    }
}

/// Returns whether a path from [`Draft::node_owners`] is that of a pool, and not of a host.
pub(crate) fn is_pool(owner: &str) -> bool {
    owner != "bootstrapHost" && !owner.contains(".hosts[")
}

impl Draft {
    /// Returns the paths of all pools: the control plane, the arbiter, and the compute pools.
    pub(crate) fn pools(&self) -> Vec<String> {
        let single = ["controlPlane", "arbiter"]
            .into_iter()
            .filter(|pool| self.has(pool))
            .map(String::from);
        single.chain(self.items("compute")).collect()
    }

    /// Returns the hosts of every pool in order, and then the bootstrap host.
    pub(crate) fn hosts(&self) -> Vec<DraftHost> {
        let mut hosts = Vec::new();
        for pool in self.pools() {
            let listed: Vec<Option<DraftHost>> = self.section(&format!("{pool}.hosts"));
            hosts.extend(
                listed
                    .into_iter()
                    .enumerate()
                    .map(|(index, host)| DraftHost {
                        path: format!("{pool}.hosts[{index}]"),
                        pool: Some(pool.clone()),
                        ..host.unwrap_or_default()
                    }),
            );
        }
        if self.has("bootstrapHost") {
            hosts.push(DraftHost {
                path: "bootstrapHost".into(),
                ..self.section("bootstrapHost")
            });
        }
        hosts
    }

    /// Returns the config path of everything that has its own `node` settings: every pool, and then
    /// each host with a `node` section. A host's section is already merged over its pool's.
    pub(crate) fn node_owners(&self) -> Vec<String> {
        let mut owners = self.pools();
        for pool in self.pools() {
            let hosts: Vec<Option<NodePresence>> = self.section(&format!("{pool}.hosts"));
            for (index, host) in hosts.into_iter().enumerate() {
                if host.is_some_and(|host| host.node.is_some()) {
                    owners.push(format!("{pool}.hosts[{index}]"));
                }
            }
        }
        if self.has("bootstrapHost.node") {
            owners.push("bootstrapHost".into());
        }
        owners
    }

    /// Returns the operating system of the pool or host at the config path `owner`. It is `None` on
    /// OpenShift, and if `node.os` is invalid.
    pub(crate) fn os(&self, owner: &str) -> Option<Os> {
        self.parsed(&format!("{owner}.node.os"))
    }

    /// Returns whether the pool or host at the config path `owner` is configured by Ignition.
    pub(crate) fn boots_by_ignition(&self, owner: &str) -> bool {
        match self.os(owner) {
            None | Some(Os::Flatcar | Os::FedoraCoreos) => true,
            Some(Os::Ubuntu | Os::Debian | Os::Windows | Os::Al2023 | Os::Bottlerocket) => false,
        }
    }

    /// Returns the processor architecture of the pool at the config path `pool`, or `None` if it is
    /// absent or invalid.
    pub(crate) fn architecture(&self, pool: &str) -> Option<Architecture> {
        self.parsed(&format!("{pool}.architecture"))
    }
}
