//! Each role's Ignition config, such as `worker.ign`, which points a new machine at the machine
//! config server. The Machine API gets the same config in a Secret.

use super::{
    api_names,
    certificates::ROOT_CA,
    pointer::ignition_version,
    roles::{OpenShiftRole, roles},
    var_partition,
};
use crate::{
    foundation::{
        declare::{FromPlan, promised},
        groups::{BOOT_FILES, HAS_CERTIFICATES},
        identity::CertificateAsset,
        inputs::InstallConfig,
        json::overlay,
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
use install_config::{ClusterPin, Config};
use pki::Certificate;
use serde_json::{Value, json};
use std::net::{IpAddr, SocketAddr};
use user_data::{Node, ignition};

/// The port of the machine config server.
const PORT: u16 = 22623;

/// Returns the small Ignition config that makes a machine fetch its role's full config from the
/// machine config server, trusting the CAs in the PEM file `authorities`. It reaches the server at the first of
/// `addresses`, or at `api-int` if there are none.
pub(super) fn pointer(
    config: &Config,
    addresses: &[IpAddr],
    role: OpenShiftRole,
    authorities: &str,
) -> Result<Value> {
    // Where the cluster runs its own DNS, a new node cannot resolve api-int: the DNS pod is part of
    // the config that it is about to fetch.
    let by_address = addresses
        .first()
        .map(|address| SocketAddr::new(*address, PORT).to_string());
    let server =
        by_address.unwrap_or_else(|| format!("{}:{PORT}", api_names::internal_host(config)));
    let source = json!({"source": format!("https://{server}/config/{}", role.name())});
    let mut pointer = ignition::pointer(source, Some(authorities));

    let mut node = Node::default();
    if role == OpenShiftRole::Master
        && let Some(storage) = var_partition::add_if_needed(config, &mut node)?
    {
        pointer = overlay(pointer, ignition::render(&node).map_err(Error::failed)?);
        pointer = overlay(pointer, json!({"storage": storage}));
    }
    Ok(pointer)
}

/// Returns the running cluster's CAs and Ignition version, if `pin --from-cluster` has recorded them.
fn cluster_pin(config: &Config) -> Option<&ClusterPin> {
    config.release.as_ref()?.cluster.as_ref()
}

/// Returns the CAs that a new machine trusts, as PEM. After `pin --from-cluster`, they are the running
/// cluster's. Before, there is only the directory's own CA, `root`.
fn authorities(config: &Config, root: &Certificate) -> String {
    let Some(cluster) = cluster_pin(config) else {
        return root.pem().into();
    };
    let mut authorities = cluster.bundle();
    // Until the config counts as installed, bootstrap.ign is written too, and its machine config
    // server has a certificate from `root`.
    if !config.is_installed() && !authorities.contains(root.pem()) {
        authorities += root.pem();
    }
    authorities
}

/// Returns the content of a role's Ignition file. After `pin --from-cluster`, it has the running
/// cluster's Ignition version.
fn role_config(
    config: &Config,
    addresses: &[IpAddr],
    role: OpenShiftRole,
    root: &Certificate,
) -> Result<Value> {
    let mut pointer = pointer(config, addresses, role, &authorities(config, root))?;
    if let Some(cluster) = cluster_pin(config) {
        pointer["ignition"]["version"] = ignition_version(cluster).into();
    }
    Ok(pointer)
}

manifest!(
    /// Generates each role's user-data Secret, from which the Machine API boots new machines.
    UserDataSecrets = "user-data-secrets", render_user_data_secrets(
        config: InstallConfig,
        addresses: InternalAddresses,
        root: CertificateAsset = |plan| ROOT_CA.asset(plan),
    )
);

fn render_user_data_secrets(
    config: &Config,
    addresses: &[IpAddr],
    root: &Certificate,
) -> Result<Vec<ManifestFile>> {
    let platform = platform(config)?;
    let mut files = Vec::new();
    for (role, _) in roles(config) {
        // The Ignition version stays, since a MachineSet may still name the first boot image.
        let user_data = pointer(config, addresses, role, &authorities(config, root))?.to_string();
        let role = role.name();
        let suffix = platform.openshift().user_data_suffix(config, role);
        let name = format!("openshift-machine-api/{role}-user-data{suffix}");
        let data = json!({"disableTemplating": "true\n", "userData": user_data});
        let path = format!("openshift/99_openshift-cluster-api_{role}-user-data-secret.yaml");
        files.push(ManifestFile::new(path, opaque_secret(&name, data)));
    }
    Ok(files)
}

/// The asset that generates one role's Ignition file, such as `worker.ign`.
#[derive(Hash)]
pub(crate) struct RoleIgnition(pub(super) OpenShiftRole);

register!(BOOT_FILES, |plan: Plan| role_files(plan));

/// Returns an asset for each of `master.ign`, `arbiter.ign` and `worker.ign` that this run writes.
pub(super) fn role_files(plan: &Plan) -> Vec<RoleIgnition> {
    if !plan.is_openshift() {
        return Vec::new();
    }
    // A node that bootstraps itself never asks for master.ign.
    let is_wanted = |role: &OpenShiftRole| {
        *role != OpenShiftRole::Master
            || plan.targets.contains(Target::UserData)
            || plan.config.is_installed()
    };
    roles(&plan.config)
        .map(|(role, _)| role)
        .filter(is_wanted)
        .map(RoleIgnition)
        .collect()
}

/// Returns the paths of the roles' Ignition files that this run writes.
pub(crate) fn role_paths(plan: &Plan) -> Vec<String> {
    let files = role_files(plan).into_iter();
    files.map(|file| file.0.ignition_path()).collect()
}

impl Asset for RoleIgnition {
    type Plan = Plan;
    type Output = Files;
    type Parents = (InstallConfig, InternalAddresses, CertificateAsset);

    fn name(&self) -> String {
        format!("{}-ignition", self.0.name())
    }

    fn parents(&self, plan: &Plan) -> Self::Parents {
        (
            InstallConfig::of(plan),
            InternalAddresses::from_plan(plan),
            ROOT_CA.asset(plan),
        )
    }

    fn generate(&self, (config, addresses, root): Values<'_, Self>) -> Result<Files> {
        let role = promised(
            OpenShiftRole::named(self.0.name()),
            "a pool has a known role",
        )?;
        let path = role.ignition_path();
        Ok(Files::new()
            .with(
                &path,
                role_config(config, addresses, role, root)?.to_string(),
            )
            .with_label(path, HAS_CERTIFICATES))
    }
}
