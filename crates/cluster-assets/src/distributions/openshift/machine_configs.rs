//! The MachineConfigs that are generated from the install config's settings.

use super::roles::{OpenShiftRole, roles};
use crate::{
    foundation::{inputs::InstallConfig, json::unless_empty},
    shared::{
        manifests::generated::ManifestFile,
        nodes::{machine, pools::NodeField},
        objects::MachineConfig,
        platforms::registry::platform,
    },
};
use asset_graph::{Error, Result};
use install_config::{Change, Config, PlatformName, Pool, Switch};
use serde_json::json;
use user_data::{Node, ignition};

manifest!(
    /// Generates the MachineConfigs of each role (master, arbiter, worker): for SSH keys, FIPS and
    /// the like, for the platform, and for the files, time servers and kernel arguments under
    /// `node`.
    MachineConfigs = "machine-configs", render(config: InstallConfig)
);

fn render(config: &Config) -> Result<Vec<ManifestFile>> {
    let platform = platform(config)?;
    let mut files = Vec::new();
    for (role, pool) in roles(config) {
        let mut machine_configs = on_any_platform(config, role);
        machine_configs.extend(platform.openshift().machine_configs(config, pool)?);
        for machine_config in machine_configs {
            files.push(machine_config.into_file(role.name()));
        }
        files.extend(from_node_section(config, pool)?);
    }
    Ok(files)
}

/// Returns the MachineConfig with a pool's files, time servers and kernel arguments, or `None` if
/// the pool has none of these.
fn from_node_section(config: &Config, pool: &Pool) -> Result<Option<ManifestFile>> {
    let settings = &pool.node;
    if settings.files.is_empty() && settings.ntp.is_empty() && settings.kernel_arguments.is_empty()
    {
        return Ok(None);
    }
    let mut node = Node::default();
    machine::add_time_servers(&mut node, machine::OPENSHIFT_OS, &settings.ntp);
    machine::add_files(&mut node, &settings.files, &NodeField::of(config, pool))?;
    let spec = json!({
        "config": ignition::render(&node).map_err(Error::failed)?,
        "kernelArguments": unless_empty(&settings.kernel_arguments),
    });
    let file = MachineConfig::new(format!("{}-node", pool.name), spec).into_file(&pool.name);
    Ok(Some(
        file.secret_if(settings.files.iter().any(machine::is_secret)),
    ))
}

/// Returns a role's MachineConfigs for hyperthreading, SSH keys, FIPS and dual-stack networking, as
/// far as the config asks for them.
fn on_any_platform(config: &Config, role: OpenShiftRole) -> Vec<MachineConfig> {
    let mut members = config
        .pools()
        .filter(move |pool| OpenShiftRole::of(pool) == role);
    let role = role.name();
    let mut configs = Vec::new();
    if members.any(|member| member.hyperthreading == Some(Switch::Disabled)) {
        let spec = json!({"kernelArguments": ["nosmt", "smt-enabled=off"]});
        configs.push(MachineConfig::new(
            format!("{role}-disable-hyperthreading"),
            spec,
        ));
    }
    if let Some(keys) = &config.ssh_key {
        let users = json!([{"name": "core", "sshAuthorizedKeys": [keys]}]);
        configs.push(MachineConfig::new(
            format!("{role}-ssh"),
            json!({"config": {"passwd": {"users": users}}}),
        ));
    }
    if config.fips {
        configs.push(MachineConfig::new(
            format!("{role}-fips"),
            json!({"fips": true}),
        ));
    }
    if has_dual_stack_argument(config) {
        let spec = json!({"kernelArguments": ["ip=dhcp,dhcp6"]});
        configs.push(MachineConfig::new(format!("dual-stack-{role}"), spec));
    }
    configs
}

/// Returns whether the nodes get the kernel argument that asks for DHCP in both IP families.
fn has_dual_stack_argument(config: &Config) -> bool {
    config.networking.service_network.len() == 2
        && (config.release_has(Change::DualStackArgumentEverywhere)
            || config.is_on(PlatformName::OpenStack)
            || config.is_on(PlatformName::VSphere))
}
