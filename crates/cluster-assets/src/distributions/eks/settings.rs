use crate::foundation::declare::promised;
use crate::shared::nodes::{accounts::account, addresses::cluster_dns, pools::NodeField};
use asset_graph::Result;
use base64::{Engine, prelude::BASE64_STANDARD};
use install_config::{Config, Os, Pool};
use install_config::{ExistingCluster, NodeSettings};
use ipnet::IpNet;
use pki::Key;
use std::net::IpAddr;
use user_data::{Account, cloud_init::Base};

/// All that a pool's user-data is made from, on any OS.
#[derive(Hash)]
pub(super) struct EksNode {
    pub(super) cluster: ExistingCluster,
    /// On EKS, IPv6 wins where both are given, so it comes first.
    pub(super) services: Vec<IpNet>,
    pub(super) node: NodeSettings,
    pub(super) cluster_dns: IpAddr,
    pub(super) ssh_keys: Vec<String>,
    pub(super) base: Option<Base>,
    pub(super) field: NodeField,
    pub(super) account: Option<Account>,
}

impl EksNode {
    pub(super) fn new(config: &Config, pool: &Pool, management_key: Option<&Key>) -> Result<Self> {
        let mut services = config.networking.service_network.clone();
        services.sort_by_key(|network| network.addr().is_ipv4());
        let field = NodeField::of(config, pool);
        let for_cloud_init = pool
            .node
            .user_data
            .as_deref()
            .filter(|_| pool.node.os != Some(Os::Bottlerocket));
        let base = for_cloud_init.map(Base::parse).transpose();
        Ok(Self {
            cluster: promised(
                config.existing_cluster.as_ref(),
                "nodes that only join name their cluster",
            )?
            .clone(),
            cluster_dns: cluster_dns(pool, &services)?,
            services,
            node: pool.node.clone(),
            ssh_keys: config.ssh_keys(),
            base: base.map_err(|error| field.blame(error))?,
            field,
            account: account(pool, management_key)?,
        })
    }

    /// An EKS node is of one IP family.
    pub(super) fn own_services(&self) -> &[IpNet] {
        self.services.get(..1).unwrap_or_default()
    }

    pub(super) fn encoded_ca(&self) -> String {
        BASE64_STANDARD.encode(&self.cluster.certificate_authority)
    }
}
