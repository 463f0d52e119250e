//! Each host's file: that of its role, edits included, with its name, its network and what its own `node` adds.

use super::{
    bootstrap::{self, Bootstrap},
    names::role_of,
    role_ignition::RoleIgnition,
    single_node::{self, LiveIso},
};
use crate::{
    foundation::{declare::promised, groups::BOOT_FILES, plan::Plan},
    shared::{
        manifests::edited::bad_edit,
        nodes::{
            machine::{self, OPENSHIFT_OS},
            pools::NodeField,
        },
    },
};
use asset_graph::{Asset, Error, Files, Result, Values, register};
use install_config::{Host, NodeFile, NodeSettings};
use serde_json::Value;
use user_data::{Node, ignition};

/// The file that a host's own builds on.
#[derive(Hash)]
enum Base {
    Role(String),
    Bootstrap,
    LiveIso,
}

#[derive(Hash)]
struct HostIgnition {
    base: Base,
    host: Host,
    network: Value,
    /// What the pool's MachineConfig does not have.
    files: Vec<NodeFile>,
    ntp: Vec<String>,
    kernel_arguments: Vec<String>,
    field: NodeField,
}

register!(BOOT_FILES, |plan: Plan| host_files(plan));

fn host_files(plan: &Plan) -> Vec<HostIgnition> {
    let config = plan.config();
    let mut files = Vec::new();
    for pool in config.pools().filter(|_| plan.is_openshift()) {
        for host in &pool.hosts {
            let field = NodeField::of(config, pool.variant(host).as_ref().unwrap_or(pool));
            let is_live = pool.name == "master" && single_node::is_wanted(plan);
            let base = if is_live {
                Base::LiveIso
            } else {
                Base::Role(role_of(pool).into())
            };
            files.push(HostIgnition::new(base, host, &pool.node, field));
        }
    }
    if let Some(host) = config
        .bootstrap_host
        .as_ref()
        .filter(|_| bootstrap::is_wanted(plan))
    {
        files.push(HostIgnition::new(
            Base::Bootstrap,
            host,
            &NodeSettings::default(),
            NodeField("bootstrapHost.node".into()),
        ));
    }
    files
}

impl HostIgnition {
    fn new(base: Base, host: &Host, shared: &NodeSettings, field: NodeField) -> Self {
        let own = host.node.as_deref().unwrap_or(shared);
        let is_own = |file: &&NodeFile| shared.files.iter().all(|other| other.path != file.path);
        Self {
            base,
            host: host.clone(),
            network: own.network.clone(),
            files: own.files.iter().filter(is_own).cloned().collect(),
            ntp: if shared.ntp.is_empty() {
                own.ntp.clone()
            } else {
                Vec::new()
            },
            kernel_arguments: own
                .kernel_arguments
                .iter()
                .filter(|word| !shared.kernel_arguments.contains(word))
                .cloned()
                .collect(),
            field,
        }
    }
}

impl Asset for HostIgnition {
    type Plan = Plan;
    type Output = Files;
    type Parents = (Option<RoleIgnition>, Option<Bootstrap>, Option<LiveIso>);

    fn name(&self) -> String {
        format!("hosts/{}", self.host.name)
    }

    fn parents(&self, _: &Plan) -> Self::Parents {
        match &self.base {
            Base::Role(role) => (Some(RoleIgnition(role.clone())), None, None),
            Base::Bootstrap => (None, Some(Bootstrap), None),
            Base::LiveIso => (None, None, Some(LiveIso)),
        }
    }

    fn generate(&self, (role, bootstrap, live): Values<'_, Self>) -> Result<Files> {
        let (path, base) = promised(
            role.or(bootstrap)
                .or(live)
                .and_then(|files| files.iter().next()),
            "a role has a file",
        )?;
        let base = ignition::parse(base).map_err(|error| bad_edit(path, 0, error))?;
        let mut node = Node::default();
        node.hostname = Some(self.host.name.clone());
        node.kernel_arguments = self.kernel_arguments.clone();
        machine::add_network(
            &mut node,
            OPENSHIFT_OS,
            &machine::links(&self.network)?,
            Some(&self.host),
        );
        machine::add_time_servers(&mut node, OPENSHIFT_OS, &self.ntp);
        machine::add_files(&mut node, &self.files, &self.field)?;
        if live.is_some() {
            // The installed node starts from nothing of the live one's.
            let for_disk = ignition::render(&node).map_err(Error::failed)?;
            node.file(single_node::HOST_PATH, 0o600, for_disk.to_string());
            // A live system cannot change its own.
            node.kernel_arguments.clear();
        }
        let merged = ignition::merge(base, ignition::render(&node).map_err(Error::failed)?);
        let is_secret = role.is_none_or(|files| files.is_secret(path))
            || self.files.iter().any(machine::is_secret);
        Ok(Files::new().with_secret_if(
            is_secret,
            format!("hosts/{}.ign", self.host.name),
            merged.to_string(),
        ))
    }
}
