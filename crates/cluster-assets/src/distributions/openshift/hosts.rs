//! `hosts/NAME.ign`: an Ignition config for each host in the install config.
//!
//! Each starts from the file of the host's role, such as `worker.ign`, with the user's edits. It
//! adds the host's name, its network, and the `node` settings that the host has beyond its pool's.

use super::{
    bootstrap::{self, Bootstrap},
    role_ignition::RoleIgnition,
    roles::{OpenShiftRole, pools_with_paths},
    single_node::{self, LiveIso},
};
use crate::{
    foundation::{
        declare::promised,
        groups::BOOT_FILES,
        inputs::{AgentConfig, InstallConfig},
        plan::Plan,
    },
    shared::{
        manifests::edited::bad_edit,
        nodes::{
            machine::{self, OPENSHIFT_OS},
            pools::{NodeField, PoolName},
        },
    },
};
use asset_graph::{Asset, Error, Files, Result, Values, register};
use install_config::{Host, NodeFile, NodeSettings};
use serde_json::Value;
use std::collections::BTreeSet;
use user_data::{Node, ignition, links::Links};

/// The asset that parses the Ignition config from which hosts' own `hosts/NAME.ign` files are
/// built, once for a whole pool. The variant says which config that is.
#[derive(Clone, Hash)]
enum HostTemplate {
    /// The hosts of a pool, whose Ignition configs extend their role's, such as `worker.ign`.
    Pool(PoolName, OpenShiftRole),
    /// The host of a single-node cluster, whose Ignition config extends
    /// `bootstrap-in-place-for-live-iso.ign`.
    LiveIso(PoolName),
    /// The bootstrap host, which is in no pool and whose Ignition config extends `bootstrap.ign`.
    Bootstrap,
}

/// The Ignition config and network settings from which each host of a pool starts.
#[derive(Hash)]
struct HostBase {
    /// The Ignition config that each host's settings are merged into.
    ignition: Value,
    /// Whether the shared Ignition config holds a secret, which makes each host's file secret too.
    is_secret: bool,
    /// The network interfaces that the pool configures under `node.network`.
    links: Links,
}

impl Asset for HostTemplate {
    type Plan = Plan;
    type Output = HostBase;
    type Parents = (
        InstallConfig,
        Option<RoleIgnition>,
        Option<Bootstrap>,
        Option<LiveIso>,
    );

    fn name(&self) -> String {
        match self {
            Self::Pool(pool, _) | Self::LiveIso(pool) => pool.template(),
            Self::Bootstrap => "nodes/bootstrap".into(),
        }
    }

    fn parents(&self, plan: &Plan) -> Self::Parents {
        let config = InstallConfig::of(plan);
        match self {
            Self::Pool(_, role) => (config, Some(RoleIgnition(*role)), None, None),
            Self::Bootstrap => (config, None, Some(Bootstrap), None),
            Self::LiveIso(_) => (config, None, None, Some(LiveIso)),
        }
    }

    fn generate(&self, (config, role, bootstrap, live): Values<'_, Self>) -> Result<HostBase> {
        let file = role
            .or(bootstrap)
            .or(live)
            .and_then(|files| files.iter().next());
        let (path, bytes) = promised(file, "a role has a file")?;
        let network = match self {
            Self::Pool(pool, _) | Self::LiveIso(pool) => &pool.shared(config)?.node.network,
            Self::Bootstrap => &Value::Null,
        };
        Ok(HostBase {
            ignition: ignition::parse(bytes).map_err(|error| bad_edit(path, 0, error))?,
            is_secret: role.is_none_or(|files| files.is_secret(path)),
            links: machine::links(network)?,
        })
    }
}

/// The asset that generates `hosts/NAME.ign`, the Ignition config of one host.
#[derive(Hash)]
struct HostIgnition {
    template: HostTemplate,
    host: Host,
    /// Where the host's `node` settings are in the config, such as `compute[0].node`, for error
    /// messages.
    field: NodeField,
    additions: HostAdditions,
}

/// The settings of a host that its pool's MachineConfig does not already deliver.
#[derive(Default, Hash)]
struct HostAdditions {
    files: Vec<NodeFile>,
    ntp: Vec<String>,
    kernel_arguments: Vec<String>,
}

register!(BOOT_FILES, |plan: Plan| host_files(plan));

/// Returns the assets that write `hosts/NAME.ign`: one for each host of an OpenShift pool, and one
/// for `bootstrapHost` if this run writes `bootstrap.ign`.
fn host_files(plan: &Plan) -> Vec<HostIgnition> {
    let config = plan.config();
    let mut files = Vec::new();
    for (path, pool) in pools_with_paths(config).filter(|_| plan.is_openshift()) {
        let template = match OpenShiftRole::of(pool) {
            OpenShiftRole::Master if single_node::is_wanted(plan) => {
                HostTemplate::LiveIso(PoolName::of(pool))
            }
            role => HostTemplate::Pool(PoolName::of(pool), role),
        };
        for (index, host) in pool.hosts.iter().enumerate() {
            let field = match host.node {
                Some(_) => format!("{path}.hosts[{index}].node"),
                None => format!("{path}.node"),
            };
            files.push(HostIgnition {
                template: template.clone(),
                host: host.clone(),
                field: NodeField(field),
                additions: HostAdditions::new(host, &pool.node),
            });
        }
    }
    if let Some(host) = &config.bootstrap_host
        && bootstrap::is_wanted(plan)
    {
        files.push(HostIgnition {
            template: HostTemplate::Bootstrap,
            host: host.clone(),
            field: NodeField("bootstrapHost.node".into()),
            additions: HostAdditions::new(host, &NodeSettings::default()),
        });
    }
    files
}

impl HostAdditions {
    /// Returns the files and kernel arguments that the host's `node` section has and `pool` lacks.
    /// The host's time servers are included only if the pool sets none.
    fn new(host: &Host, pool: &NodeSettings) -> Self {
        let Some(node) = &host.node else {
            return Self::default();
        };
        let pool_paths: BTreeSet<_> = pool.files.iter().map(|file| &file.path).collect();
        let pool_arguments: BTreeSet<_> = pool.kernel_arguments.iter().collect();
        let (files, arguments) = (node.files.iter(), node.kernel_arguments.iter());
        Self {
            files: files
                .filter(|file| !pool_paths.contains(&file.path))
                .cloned()
                .collect(),
            ntp: if pool.ntp.is_empty() {
                node.ntp.clone()
            } else {
                Vec::new()
            },
            kernel_arguments: arguments
                .filter(|word| !pool_arguments.contains(word))
                .cloned()
                .collect(),
        }
    }
}

impl Asset for HostIgnition {
    type Plan = Plan;
    type Output = Files;
    type Parents = (HostTemplate, Option<AgentConfig>);

    fn name(&self) -> String {
        format!("hosts/{}", self.host.name)
    }

    fn parents(&self, plan: &Plan) -> Self::Parents {
        (self.template.clone(), AgentConfig::of(plan))
    }

    fn generate(&self, (base, _): Values<'_, Self>) -> Result<Files> {
        let Self {
            host, additions, ..
        } = self;
        let links = match &host.node {
            Some(settings) => &machine::links(&settings.network)?,
            None => &base.links,
        };
        let mut node = Node::default();
        node.hostname = Some(host.name.clone());
        node.kernel_arguments = additions.kernel_arguments.clone();
        machine::add_network(&mut node, OPENSHIFT_OS, links, Some(host));
        machine::add_time_servers(&mut node, OPENSHIFT_OS, &additions.ntp);
        machine::add_files(&mut node, &additions.files, &self.field)?;
        if let HostTemplate::LiveIso(_) = self.template {
            // The installed system inherits nothing from the live one, so it gets a copy of these
            // settings.
            let for_disk = ignition::render(&node).map_err(Error::failed)?;
            node.file(single_node::HOST_PATH, 0o600, for_disk.to_string());
            // A live system cannot change its kernel arguments.
            node.kernel_arguments.clear();
        }
        let settings = ignition::render(&node).map_err(Error::failed)?;
        let merged = ignition::merge(base.ignition.clone(), settings);
        let is_secret = base.is_secret
            || host.network_state().is_some_and(|state| state.is_secret)
            || additions.files.iter().any(machine::is_secret);
        let path = format!("hosts/{}.ign", host.name);
        Ok(Files::new().with_secret_if(is_secret, path, merged.to_string()))
    }
}
