//! Says what a running kubeadm cluster should have: its configs, its objects, and each machine's
//! record and files. All of it comes from the assets that the boot files are made from.

use super::{
    authorities::{self, Authorities},
    documents::{Document, KubeadmKind, of_kind},
    kubeadm::{InitFile, with_mounts},
    linux_node::LinuxNode,
    mounts,
    nodes::{KubeadmNode, NodeTemplate, boot_files},
    update_config,
};
use crate::{
    foundation::{declare::promised, parallel, plan::Plan},
    shared::{
        manifests::shipped::ShippedManifests,
        nodes::{
            accounts::key_path,
            addresses::node_ips,
            boot_file::{BootFile, INIT_STEM},
            linux::parts::UpdateFile,
            record::NodeRecord,
        },
    },
};
use asset_graph::{Action, Asset, AssetOutputs, Diagnostic, Edit, Error, Outcome, Result};
use install_config::{Host, Os};
use jiff::Timestamp;
use serde_json::Value;
use std::{collections::BTreeMap, net::IpAddr, path::PathBuf, sync::Arc};

/// What an install directory says that its running cluster should have.
#[derive(Clone, Default)]
pub struct DesiredCluster {
    /// The Kubernetes version, such as `1.34.3`.
    pub version: String,
    /// The certificate of the cluster's CA, as PEM.
    pub ca: String,
    /// The name of each CA, such as `etcd-ca`, and the time at which it expires.
    pub authorities: Vec<(String, Timestamp)>,
    /// The ClusterConfiguration as the first node gets it, with the volumes that its flags need.
    /// An addon whose phase is skipped is disabled in it, as in kubeadm's stored copy.
    pub cluster_config: Value,
    /// The KubeletConfiguration.
    pub kubelet_config: Value,
    /// The KubeProxyConfiguration, if the user has added one.
    pub proxy_config: Option<Value>,
    /// The objects of all manifests, in the order in which the first node applies them.
    pub objects: Vec<DesiredObject>,
    /// The listed hosts, in the config's order, with the control plane's first.
    pub hosts: Vec<Machine>,
    /// For each pool, what a machine gets from the pool's own file.
    pub pools: Vec<Machine>,
    /// The files that `create` would change. It is empty if the directory is up to date.
    pub stale_files: Vec<String>,
}

/// One object of the directory's manifests.
#[derive(Clone)]
pub struct DesiredObject {
    /// The path of the object's file, relative to the install directory.
    pub file: String,
    /// The object, which may be a Secret.
    pub value: Value,
}

/// A listed host, or any machine that boots from a pool's own file.
#[derive(Clone)]
pub struct Machine {
    /// The name of a host's Node, or `None` for a pool.
    pub node_name: Option<String>,
    /// Whether the machine belongs to the control plane.
    pub is_control_plane: bool,
    /// The machine's operating system.
    pub os: Os,
    /// Whether the machine's image comes with the container runtime and Kubernetes.
    pub preinstalled: bool,
    /// A host's first static address. In a dual-stack cluster, it is the first of the primary IP
    /// family.
    pub address: Option<IpAddr>,
    /// The account of `node.managementUser`, if that is set.
    pub login: Option<Login>,
    /// The path of the machine's boot file, if the user has edited that by hand. Neither the record
    /// nor an update has such edits.
    pub edited_file: Option<String>,
    /// What the machine would record if it booted now.
    pub record: NodeRecord,
    /// What [`Machine::update`] makes the machine's files from.
    pub files: MachineFiles,
}

/// The account with which to log in to a machine by SSH.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Login {
    /// The account's name.
    pub user: String,
    /// The absolute path of the private key.
    pub key: PathBuf,
}

/// The source of a machine's files, most of which it shares with its pool. The default has none, as
/// for a Windows machine.
#[derive(Clone, Default)]
pub struct MachineFiles(Option<Arc<Source>>);

struct Source {
    node: Arc<LinuxNode>,
    host: Option<Host>,
    /// The documents of `kubeadm/init.yaml`, with the added volumes.
    documents: Arc<[Document]>,
}

/// What a running machine needs in order to equal one that has booted from its current file.
#[derive(Clone, Default)]
pub struct MachineUpdate {
    /// Every file that can change in place, units and drop-ins included, as a joining node gets it.
    /// There is no key of the cluster among them, and no network setting.
    pub files: Vec<UpdateFile>,
    /// The names of the systemd units to enable.
    pub enabled_units: Vec<String>,
    /// The commands that make the written files take effect, each a program and its arguments.
    pub activation: Vec<Vec<String>>,
    /// The config for `kubeadm init` and its phases on this machine. It has no bootstrap token. A
    /// worker's serves only the phase `kubelet-start`.
    pub kubeadm_config: String,
}

impl Machine {
    /// Renders the machine's files for the Node `node_name`, whose API server, if it has one,
    /// advertises `address`. Fails for a Windows machine.
    pub fn update(&self, node_name: &str, address: IpAddr) -> Result<MachineUpdate> {
        let Some(source) = &self.files.0 else {
            let problem = format!(
                "{node_name} runs {}, which does not support in-place updates",
                self.os
            );
            return Err(Diagnostic::error(problem, "replace this host").into());
        };
        let (linux, host) = (&source.node.linux, source.host.as_ref());
        let settings = source.node.node_config(host, node_name, address);
        Ok(MachineUpdate {
            files: source.node.update_files(host)?,
            enabled_units: linux.node.enabled_units().map(String::from).collect(),
            activation: linux.node.activation().to_vec(),
            kubeadm_config: update_config::render(&source.documents, &settings)?,
        })
    }
}

impl DesiredCluster {
    /// Gathers what the cluster should have from the `outputs` of a run that made the boot files.
    /// [`DesiredCluster::note_files`] adds what is known only once that run has ended.
    pub(crate) fn read(plan: &Plan, outputs: &AssetOutputs) -> Result<Self> {
        let pki = outputs.get(&Authorities)?;
        let mut expiries = Vec::new();
        for ((name, _), (certificate, _)) in authorities::keys_by_name(pki).zip(&pki.authorities) {
            let details = certificate.details().map_err(Error::failed)?;
            expiries.push((name.into(), details.not_after));
        }
        let objects = outputs.get(&ShippedManifests)?.iter();
        let objects = Vec::from_iter(objects.map(|manifest| DesiredObject {
            file: manifest.file.clone(),
            value: manifest.value.clone(),
        }));
        let shipped = mounts::shipped_paths(&plan.config);
        let documents: Arc<[Document]> = with_mounts(outputs.get(&InitFile)?, &shipped)?.into();

        let mut files = boot_files(plan);
        files.retain(|file| file.name() != INIT_STEM);
        let machines = parallel::map(&files, |file| machine(plan, outputs, file, &documents));
        let machines: Vec<Machine> = machines.into_iter().collect::<Result<_>>()?;
        let (hosts, pools) = machines.into_iter().partition(|one| one.record.is_host);

        let version = plan.config.kubernetes.version.clone();
        let proxy_config = of_kind(&documents, KubeadmKind::KubeProxy);
        Ok(Self {
            version: promised(version, "the nodes have a version")?,
            ca: ca(outputs)?,
            authorities: expiries,
            cluster_config: update_config::cluster_config(&documents),
            kubelet_config: update_config::kubelet_config(&documents),
            proxy_config: Some(proxy_config.clone()).filter(|config| !config.is_null()),
            objects,
            hosts,
            pools,
            stale_files: Vec::new(),
        })
    }

    /// Notes which files of the run's `outcome` are out of date, and which boot files are edited.
    pub(crate) fn note_files(&mut self, plan: &Plan, outcome: &Outcome) {
        let mut edited = BTreeMap::new();
        for file in &outcome.files {
            if file.action() != Action::None {
                self.stale_files.push(file.path.clone());
            }
            if file.edit == Edit::Edited
                && let Some((stem, _)) = file.path.rsplit_once('.')
            {
                edited.insert(stem, &file.path);
            }
        }
        let (mut hosts, mut pools) = (self.hosts.iter_mut(), self.pools.iter_mut());
        for file in boot_files(plan) {
            let stem = file.name();
            let machine = match &file.host {
                _ if stem == INIT_STEM => None,
                Some(_) => hosts.next(),
                None => pools.next(),
            };
            if let Some(machine) = machine {
                machine.edited_file = edited.get(stem.as_str()).map(ToString::to_string);
            }
        }
    }
}

/// Returns the cluster's CA certificate, as PEM.
pub(crate) fn ca(outputs: &AssetOutputs) -> Result<String> {
    Ok(authorities::cluster_ca(outputs.get(&Authorities)?)
        .0
        .pem()
        .into())
}

/// Returns whether the KubeletConfiguration, with the user's edits, sets `serverTLSBootstrap`.
pub(crate) fn has_server_tls_bootstrap(outputs: &AssetOutputs) -> Result<bool> {
    let kubelet_config = update_config::kubelet_config(outputs.get(&InitFile)?);
    Ok(kubelet_config["serverTLSBootstrap"] == true)
}

/// Describes the machine that boots from `file`. `documents` are those of `kubeadm/init.yaml`.
fn machine(
    plan: &Plan,
    outputs: &AssetOutputs,
    file: &BootFile<NodeTemplate>,
    documents: &Arc<[Document]>,
) -> Result<Machine> {
    let (config, host) = (&plan.config, file.host.as_ref());
    let settings = file.template.pool.node(config)?;
    let node = outputs.get(&file.template)?;
    let source = match node {
        KubeadmNode::Linux(node) => Some(Arc::new(Source {
            node: node.clone(),
            host: host.cloned(),
            documents: documents.clone(),
        })),
        KubeadmNode::Windows(..) => None,
    };
    let address = |host| {
        let own = node_ips(host, &config.networking.service_network);
        let of_links = || Some(Host::all_addresses(host, settings).first()?.addr());
        own.first().copied().or_else(of_links)
    };
    let login = |user: &String| {
        let key = plan.dir.join(key_path(user));
        Login {
            user: user.clone(),
            key: std::path::absolute(&key).unwrap_or(key),
        }
    };
    let record = node.recorder().map(|recorder| recorder.record(host));
    Ok(Machine {
        node_name: host.map(|host| node.kubeadm().name_of(host)),
        is_control_plane: node.kubeadm().is_control_plane(),
        os: promised(settings.os, "a pool has an OS")?,
        preinstalled: settings.preinstalled,
        address: host.and_then(address),
        login: settings.management_user.as_ref().map(login),
        edited_file: None,
        record: promised(record, "a cluster with a control plane has its keys")?,
        files: MachineFiles(source),
    })
}
