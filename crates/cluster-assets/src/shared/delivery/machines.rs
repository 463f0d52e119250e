//! The listed hosts, each with its place in the cluster.

use crate::shared::nodes::machine::{links, links_of};
use install_config::{Config, Distribution, Host, NodeSettings, Output, Pool};
use ipnet::IpNet;
use std::sync::LazyLock;
use user_data::links::Links;

pub(super) const NOTICE: &str = "# Written by installer, from install-config.yaml.\n";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Bootstrap,
    ControlPlane,
    Arbiter,
    Worker,
}

impl Role {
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

pub(super) struct Machine<'a> {
    pub(super) host: &'a Host,
    /// The bootstrap host has none.
    pub(super) pool: Option<&'a Pool>,
    pub(super) role: Role,
}

/// Once the cluster is installed, the bootstrap host is not among them.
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
    pub(super) fn node(&self) -> &'a NodeSettings {
        static NONE: LazyLock<NodeSettings> = LazyLock::new(NodeSettings::default);
        self.host
            .node
            .as_deref()
            .or(self.pool.map(|pool| &pool.node))
            .unwrap_or(&NONE)
    }

    pub(super) fn addresses(&self) -> Vec<IpNet> {
        self.host.all_addresses(self.node())
    }

    pub(super) fn links(&self) -> Links {
        links_of(&links(&self.node().network).unwrap_or_default(), self.host)
    }

    /// A name with a dot is whole already.
    pub(super) fn full_name(&self, config: &Config) -> String {
        let name = &self.host.name;
        if name.contains('.') || config.base_domain.is_none() {
            name.clone()
        } else {
            format!("{name}.{}", config.cluster_domain())
        }
    }

    pub(super) fn os_name(&self, config: &Config) -> &'static str {
        match self.node().os {
            Some(os) => os.name(),
            None if config.is_okd() => "scos",
            None => "rhcos",
        }
    }
}

/// The host whose file has this path.
pub(super) fn host_of(path: &str) -> Option<&str> {
    Some(path.strip_prefix("hosts/")?.rsplit_once('.')?.0)
}

pub(super) fn wants(config: &Config, output: Output) -> bool {
    config.outputs.contains(&output)
}

/// The name or address of a kubeadm cluster's API, and its port.
pub(super) fn endpoint(config: &Config) -> (&str, &str) {
    config
        .kubernetes
        .endpoint
        .as_ref()
        .and_then(|endpoint| endpoint.rsplit_once(':'))
        .unwrap_or(("", "6443"))
}
