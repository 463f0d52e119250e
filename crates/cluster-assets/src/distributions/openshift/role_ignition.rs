//! `master.ign` and `worker.ign`, which only point at the machine config server, and what is made of them.

use super::{
    certificates::ROOT_CA,
    names::{role_of, roles},
    var_partition,
};
use crate::{
    foundation::{
        declare::FromPlan,
        groups::{BOOT_FILES, HAS_CERTIFICATES},
        identity::CertificateAsset,
        inputs::InstallConfig,
        plan::Plan,
        targets::Target,
    },
    shared::{
        manifests::generated::ManifestFile,
        objects::opaque_secret,
        platforms::{assets::InternalAddresses, registry::platform},
    },
};
use asset_graph::{Asset, Error, Files, Result, Values, register};
use install_config::{Config, Pool};
use pki::Certificate;
use serde_json::json;
use std::net::{IpAddr, SocketAddr};
use user_data::{Node, ignition};

const PORT: u16 = 22623;

pub(super) fn pointer(
    config: &Config,
    addresses: &[IpAddr],
    role: &str,
    root: &Certificate,
) -> Result<String> {
    // Where the cluster answers for api-int itself, it does so through a pod that the node has yet to be given.
    let by_address = addresses
        .first()
        .map(|address| SocketAddr::new(*address, PORT).to_string());
    let server =
        by_address.unwrap_or_else(|| format!("api-int.{}:{PORT}", config.cluster_domain()));
    let source = json!({"source": format!("https://{server}/config/{role}")});
    let mut pointer = ignition::pointer(source, Some(root.pem()));

    let mut node = Node::default();
    if role == "master"
        && let Some(storage) = var_partition::add_if_needed(config, &mut node)?
    {
        pointer["storage"] = storage;
        pointer["systemd"] = ignition::render(&node).map_err(Error::failed)?["systemd"].take();
    }
    Ok(pointer.to_string())
}

manifest!(UserDataSecrets = "user-data-secrets", render_secrets(
    config: InstallConfig,
    addresses: InternalAddresses,
    root: CertificateAsset = |plan| ROOT_CA.asset(plan),
));

fn render_secrets(
    config: &Config,
    addresses: &[IpAddr],
    root: &Certificate,
) -> Result<Vec<ManifestFile>> {
    let platform = platform(config)?;
    let mut files = Vec::new();
    for role in roles(config).map(role_of) {
        let suffix = platform.openshift().user_data_suffix(config, role);
        let name = format!("openshift-machine-api/{role}-user-data{suffix}");
        let user_data = pointer(config, addresses, role, root)?;
        let data = json!({"disableTemplating": "true\n", "userData": user_data});
        let path = format!("openshift/99_openshift-cluster-api_{role}-user-data-secret.yaml");
        files.push(ManifestFile::new(path, opaque_secret(&name, data)));
    }
    Ok(files)
}

#[derive(Hash)]
pub(crate) struct RoleIgnition(pub(crate) String);

register!(BOOT_FILES, |plan: Plan| role_files(plan));

pub(super) fn role_files(plan: &Plan) -> Vec<RoleIgnition> {
    if !plan.is_openshift() {
        return Vec::new();
    }
    // A node that bootstraps itself never asks for master.ign.
    let is_wanted = |pool: &&Pool| {
        pool.name != "master"
            || plan.targets.contains(Target::UserData)
            || plan.config.is_installed()
    };
    roles(&plan.config)
        .filter(is_wanted)
        .map(|pool| RoleIgnition(pool.name.clone()))
        .collect()
}

impl Asset for RoleIgnition {
    type Plan = Plan;
    type Output = Files;
    type Parents = (InstallConfig, InternalAddresses, CertificateAsset);

    fn name(&self) -> String {
        format!("{}-ignition", self.0)
    }

    fn parents(&self, plan: &Plan) -> Self::Parents {
        (
            InstallConfig::of(plan),
            InternalAddresses::from_plan(plan),
            ROOT_CA.asset(plan),
        )
    }

    fn generate(&self, (config, addresses, root): Values<'_, Self>) -> Result<Files> {
        let path = format!("{}.ign", self.0);
        Ok(Files::new()
            .with(&path, pointer(config, addresses, &self.0, root)?)
            .with_label(path, HAS_CERTIFICATES))
    }
}
