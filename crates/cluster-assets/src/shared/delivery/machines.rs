//! The hosts that the config lists, each with its pool and its role in the cluster.

use crate::shared::nodes::machine::{links, links_of};
use asset_graph::Result;
use install_config::{Config, Distribution, Host, NodeSettings, Output, Pool};
use ipnet::IpNet;
use std::sync::LazyLock;
use user_data::links::Links;

/// The comment at the top of each generated configuration file.
pub(super) const NOTICE: &str = "# Written by installer, from install-config.yaml.\n";

/// The job that a machine has in the cluster.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Bootstrap,
    ControlPlane,
    Arbiter,
    Worker,
}

impl Role {
    /// Returns the role's name in `inventory.json`. The control plane is `master` on OpenShift, and
    /// `control-plane` elsewhere.
    pub(super) fn name(self, config: &Config) -> &'static str {
        match self {
            Self::Bootstrap => "bootstrap",
            Self::ControlPlane if config.distribution == Distribution::Openshift => "master",
            Self::ControlPlane => "control-plane",
            Self::Arbiter => "arbiter",
            Self::Worker => "worker",
        }
    }
}

/// A host in the config, with its machine pool and its role in the cluster.
pub(super) struct Machine<'a> {
    pub(super) host: &'a Host,
    /// The host's pool, or `None` for the bootstrap host.
    pub(super) pool: Option<&'a Pool>,
    pub(super) role: Role,
}

/// Returns the bootstrap host and then the hosts of each pool. The bootstrap host is left out once
/// the cluster is installed.
pub(super) fn machines(config: &Config) -> impl Iterator<Item = Machine<'_>> {
    let bootstrap = config
        .bootstrap_host
        .iter()
        .filter(|_| !config.is_installed());
    let pools = (config
        .control_plane
        .iter()
        .map(|pool| (pool, Role::ControlPlane)))
    .chain(config.arbiter.iter().map(|pool| (pool, Role::Arbiter)))
    .chain(config.compute.iter().map(|pool| (pool, Role::Worker)));
    let nodes = pools.flat_map(|(pool, role)| {
        pool.hosts.iter().map(move |host| Machine {
            host,
            pool: Some(pool),
            role,
        })
    });
    bootstrap
        .map(|host| Machine {
            host,
            pool: None,
            role: Role::Bootstrap,
        })
        .chain(nodes)
}

impl<'a> Machine<'a> {
    /// Returns the host's `node` settings, or else its pool's, or else the defaults.
    pub(super) fn node(&self) -> &'a NodeSettings {
        static DEFAULTS: LazyLock<NodeSettings> = LazyLock::new(NodeSettings::default);
        self.host
            .node
            .as_deref()
            .or(self.pool.map(|pool| &pool.node))
            .unwrap_or(&DEFAULTS)
    }

    /// Returns the host's static addresses, followed by those in `node.network`.
    pub(super) fn addresses(&self) -> Vec<IpNet> {
        self.host.all_addresses(self.node())
    }

    /// Returns the host's network interfaces: those in `node.network`, with the host's static
    /// addresses added to one of them, or else those of its `networkConfig`.
    pub(super) fn links(&self) -> Result<Links> {
        match self.host.network_state() {
            Some(state) => links(&state.netplan),
            None => Ok(links_of(&links(&self.node().network)?, self.host)),
        }
    }

    /// Returns the host's fully qualified name. The cluster's domain is appended, unless the name
    /// has a dot or the config has no base domain.
    pub(super) fn full_name(&self, config: &Config) -> String {
        let name = &self.host.name;
        if name.contains('.') || config.base_domain.is_none() {
            name.clone()
        } else {
            format!("{name}.{}", config.cluster_domain())
        }
    }

    /// Returns the name of the host's OS for `inventory.json`: `node.os` if it is set, or else
    /// `scos` on OKD and `rhcos` on OpenShift.
    pub(super) fn os_name(&self, config: &Config) -> &'static str {
        match self.node().os {
            Some(os) => os.name(),
            None if config.is_okd() => "scos",
            None => "rhcos",
        }
    }
}

/// Returns `NAME` for a path `hosts/NAME.EXTENSION`, or `None` for any other path.
pub(super) fn host_of(path: &str) -> Option<&str> {
    Some(path.strip_prefix("hosts/")?.rsplit_once('.')?.0)
}

/// Returns whether the config's `outputs` lists `output`.
pub(super) fn wants(config: &Config, output: Output) -> bool {
    config.outputs.contains(&output)
}

/// Returns the host and the port of `kubernetes.endpoint`, or `None` if the config has none.
pub(super) fn endpoint(config: &Config) -> Option<(&str, &str)> {
    config.kubernetes.endpoint.as_ref()?.rsplit_once(':')
}
