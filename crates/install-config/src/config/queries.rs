//! What follows from a config's fields.

use super::{Config, Host, Mirror, NodeFile, NodeSettings, Pool};
use ipnet::IpNet;
use serde::Deserialize;
use serde_json::Value;
use std::borrow::Cow;

impl Config {
    /// NAME.baseDomain.
    pub fn cluster_domain(&self) -> String {
        format!("{}.{}", self.name, self.base_domain.trim_end_matches('.'))
    }

    /// The control plane, the arbiter and the compute pools, in that order.
    pub fn pools(&self) -> impl Iterator<Item = &Pool> {
        self.control_plane
            .iter()
            .chain(&self.arbiter)
            .chain(&self.compute)
    }

    /// Each pool, and then each host that has a `node` of its own, as a pool of one.
    pub fn pools_and_variants(&self) -> impl Iterator<Item = Cow<'_, Pool>> {
        let variants = self
            .pools()
            .flat_map(|pool| pool.hosts.iter().filter_map(|host| pool.variant(host)));
        self.pools()
            .map(Cow::Borrowed)
            .chain(variants.map(Cow::Owned))
    }

    /// Whether the config has `installed: false`, as opposed to no such line.
    pub fn denies_being_installed(&self) -> bool {
        self.values["installed"] == false
    }

    /// The mirrors, in either spelling.
    pub fn mirrors(&self) -> impl Iterator<Item = &Mirror> {
        self.image_content_sources
            .iter()
            .chain(&self.image_digest_sources)
    }

    /// The lines of `sshKey` that are neither blank nor comments.
    pub fn ssh_keys(&self) -> Vec<String> {
        self.ssh_key
            .as_deref()
            .map(crate::rules::access::key_lines)
            .into_iter()
            .flatten()
            .map(String::from)
            .collect()
    }

    /// Whether the cluster has a feature gate on: by default, by its set or by name.
    pub fn has_gate(&self, name: &str) -> bool {
        crate::rules::features::is_gate_on(&self.values, &self.release, name)
    }

    /// Whether the cluster gets one of OpenShift's optional components.
    pub fn has_capability(&self, name: &str) -> bool {
        crate::rules::features::has_capability(&self.values, name)
    }

    /// Each entry of `featureGates`, with whether it is on.
    pub fn feature_gates(&self) -> impl Iterator<Item = (&str, bool)> {
        crate::rules::features::gates(&self.values)
    }
}

impl Pool {
    /// The pool as one of its hosts has it, if that has a `node` of its own.
    pub fn variant(&self, host: &Host) -> Option<Self> {
        Some(Self {
            node: NodeSettings::clone(host.node.as_ref()?),
            name: self.name.clone(),
            replicas: 1,
            architecture: self.architecture.clone(),
            hyperthreading: self.hyperthreading.clone(),
            platform: self.platform.clone(),
            hosts: vec![host.clone()],
        })
    }

    /// The settings that hold for one of its hosts.
    pub fn node_of<'a>(&'a self, host: &'a Host) -> &'a NodeSettings {
        host.node.as_deref().unwrap_or(&self.node)
    }
}

impl Host {
    /// Its addresses, and then those of the links in `node`. Those of a link with a default route come first.
    pub fn all_addresses(&self, node: &NodeSettings) -> Vec<IpNet> {
        let kinds = node
            .network
            .as_object()
            .into_iter()
            .flat_map(|kinds| kinds.values());
        let mut links: Vec<&Value> = kinds
            .filter_map(Value::as_object)
            .flat_map(|links| links.values())
            .collect();
        let is_default = |route: &Value| {
            route["to"]
                .as_str()
                .is_some_and(|to| to == "default" || to.ends_with("/0"))
        };
        links.sort_by_key(|link| {
            !link["routes"]
                .as_array()
                .is_some_and(|routes| routes.iter().any(is_default))
        });
        let mut addresses = self.addresses.clone();
        for link in links {
            addresses.extend(Vec::<IpNet>::deserialize(&link["addresses"]).unwrap_or_default());
        }
        addresses
    }
}

impl NodeFile {
    /// The mode as a number. Without one, only root may read a secret.
    pub fn permissions(&self) -> u32 {
        u32::from_str_radix(&self.mode, 8).unwrap_or_else(|_| {
            let has_key = String::from_utf8_lossy(self.bytes()).contains("PRIVATE KEY-----");
            if self.is_confidential || has_key {
                0o600
            } else {
                0o644
            }
        })
    }

    /// The content, which may be empty.
    pub fn bytes(&self) -> &[u8] {
        self.content.as_deref().unwrap_or_default()
    }
}
