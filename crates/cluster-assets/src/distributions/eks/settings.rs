//! The settings from which an EKS pool's user-data is generated, on any operating system.

use crate::{
    foundation::declare::promised,
    shared::nodes::{accounts::account, addresses::cluster_dns, machine, pools::NodeField},
};
use asset_graph::Result;
use base64::{Engine, prelude::BASE64_STANDARD};
use install_config::{Config, ExistingCluster, NodeSettings, Os, Pool};
use ipnet::IpNet;
use pki::Key;
use std::{
    hash::{Hash, Hasher},
    net::IpAddr,
};
use user_data::{
    Account,
    cloud_init::Base,
    links::Links,
    mime::{self, Part},
    script,
};

/// The MIME type of a part that holds a NodeConfig for nodeadm.
pub(super) const NODE_CONFIG_TYPE: &str = "application/node.eks.aws";

/// The parsed settings common to all hosts of an EKS pool, from which their user-data is generated.
#[derive(Hash)]
pub(super) struct EksNode {
    pub(super) cluster: ExistingCluster,
    /// The cluster's CA certificate in base64.
    pub(super) encoded_ca: String,
    /// The cluster's Service CIDRs. IPv6 comes first, since EKS uses it where both families are
    /// given.
    pub(super) services: Vec<IpNet>,
    pub(super) node: NodeSettings,
    /// The address of the cluster's DNS service.
    pub(super) cluster_dns: IpAddr,
    pub(super) ssh_keys: Vec<String>,
    /// The user's own cloud-init `userData`, parsed, to which the generated parts are added. `None`
    /// if the pool has no `userData` or runs Bottlerocket.
    pub(super) base: Option<Base>,
    /// The user's own `userData` for a Bottlerocket pool, parsed as TOML. Empty on other systems.
    pub(super) user_settings: BottlerocketSettings,
    /// The network interfaces that the pool configures under `node.network`.
    pub(super) links: Links,
    /// Where the pool's `node` section is in the config, such as `compute[0].node`, for error
    /// messages.
    pub(super) field: NodeField,
    /// The login account to create for the pool's `managementUser`, or `None` if that is not set.
    pub(super) account: Option<Account>,
}

impl EksNode {
    pub(super) fn new(
        config: &Config,
        pool: &Pool,
        field: NodeField,
        management_key: Option<&Key>,
    ) -> Result<Self> {
        let mut services = config.networking.service_network.clone();
        services.sort_by_key(|network| network.addr().is_ipv4());
        let user_data = pool.node.user_data.as_deref();
        let (for_bottlerocket, for_cloud_init) = match pool.node.os {
            Some(Os::Bottlerocket) => (user_data, None),
            _ => (None, user_data),
        };
        let base = for_cloud_init.map(parse_base).transpose();
        let user_settings = BottlerocketSettings::parse(for_bottlerocket.unwrap_or_default());
        let cluster = promised(
            config.existing_cluster.as_ref(),
            "nodes that only join name their cluster",
        )?;
        Ok(Self {
            cluster: cluster.clone(),
            encoded_ca: BASE64_STANDARD.encode(&cluster.certificate_authority),
            links: machine::links(&pool.node.network)?,
            cluster_dns: cluster_dns(pool, &services)?,
            services,
            node: pool.node.clone(),
            ssh_keys: config.ssh_keys(),
            base: base.map_err(|error| field.user_data_error(error))?,
            user_settings: user_settings
                .map_err(|problem| field.user_data_error(user_data::Error::Input(problem)))?,
            field,
            account: account(pool, management_key)?,
        })
    }

    /// Returns a slice of only the cluster's first Service CIDR, since an EKS node uses one IP
    /// family.
    pub(super) fn primary_service_network(&self) -> &[IpNet] {
        self.services.get(..1).unwrap_or_default()
    }
}

/// The TOML that the user gives a Bottlerocket pool as `userData`.
pub(super) struct BottlerocketSettings(pub(super) toml::Table);

impl Hash for BottlerocketSettings {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        format!("{:?}", self.0).hash(hasher);
    }
}

impl BottlerocketSettings {
    /// Parses a Bottlerocket pool's `userData` as TOML. A syntax error gives only the line number,
    /// since the parser's message may quote a secret.
    fn parse(bytes: &[u8]) -> std::result::Result<Self, String> {
        let text = yaml::decode(bytes).map_err(|error| error.to_string())?;
        let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
            let before = text
                .get(..error.span().map_or(0, |span| span.start))
                .unwrap_or("");
            format!(
                "line {}: Bottlerocket user-data must be valid TOML",
                before.matches('\n').count() + 1
            )
        })?;
        Ok(Self(table))
    }
}

/// Parses the user's `userData` for Amazon Linux. nodeadm also takes a NodeConfig by itself as
/// user-data, so each document of such a file becomes a MIME part.
fn parse_base(user_data: &[u8]) -> std::result::Result<Base, user_data::Error> {
    let text = yaml::decode(user_data).unwrap_or_default();
    let is_for_nodeadm = text.contains("node.eks.aws/")
        && !text.starts_with("#cloud-config")
        && !mime::is_message(user_data);
    let mut parts = Vec::new();
    for (line, document) in yaml::split(&text) {
        match yaml::documents(document).as_deref() {
            Ok([]) => {}
            Ok([config]) if config["kind"] == "NodeConfig" => {
                // Other text would be written in base64, which not every nodeadm decodes.
                let body = if document.is_ascii() {
                    document.into()
                } else {
                    script::ascii_json(config)
                };
                parts.push(Part::new(NODE_CONFIG_TYPE, body.as_bytes()));
            }
            _ if is_for_nodeadm && Base::parse(user_data).is_err() => {
                yaml::documents(&text)?;
                let problem = format!(
                    "line {line}: this document is not a NodeConfig. To combine a NodeConfig with \
                     other user-data, use a MIME multi-part message"
                );
                return Err(user_data::Error::Input(problem));
            }
            _ => return Base::parse(user_data),
        }
    }
    if parts.is_empty() {
        return Base::parse(user_data);
    }
    Base::parse(&mime::multipart(&parts))
}
