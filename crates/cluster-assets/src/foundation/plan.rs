//! The plan: everything that a run is given, from which the graph of assets is built.

use super::{
    environment::Environment,
    history::{History, SeenRunning},
    overrides::Overrides,
    pki_folder::{self, CheckedFolder, is_missing_secret},
    targets::{Target, Targets},
};
use asset_graph::{Graph, Result};
use install_config::{Config, Distribution};
use jiff::Timestamp;
use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

/// Everything that a run is given: the config, the options, and what earlier runs recorded.
///
/// A plan is complete when it is made. Each asset reads it to decide whether it joins the graph and
/// which parents it has.
#[derive(Clone)]
pub struct Plan {
    pub(crate) config: Arc<Config>,
    /// The install directory, as the user named it.
    pub(crate) dir: PathBuf,
    /// The targets to build, those of earlier runs included.
    pub(crate) targets: Targets,
    pub(crate) environment: Environment,
    /// The environment variables that shape the output, from this run or an earlier one.
    pub(crate) overrides: Overrides,
    /// The file to read in place of `platform-facts.yaml`.
    pub(crate) facts: Option<PathBuf>,
    /// The content of `platform-facts.yaml`, if an import is about to write it.
    pub(crate) unwritten_facts: Option<Vec<u8>>,
    /// Whether the secrets are unavailable, as in a fresh clone. The run then only checks what it can.
    pub(crate) lacks_secrets: bool,
    /// The time at which certificates are issued and checked.
    pub now: Timestamp,
    /// The name of the control-plane host that runs `kubeadm init`, or ran it. The config may have
    /// dropped that host since.
    pub(crate) first_node: Option<String>,
    /// Whether the identity was generated after the config said that the cluster exists. Its keys
    /// are then not the cluster's.
    pub(crate) identity_is_newer_than_cluster: bool,
    /// What `wait-for` recorded when it saw the cluster running. `installed: false` cancels it.
    pub(crate) seen_running: Option<SeenRunning>,
    /// Whether the directory was started before version 0.2.0, and keeps that version's defaults.
    pub(crate) is_before_0_2: bool,
    /// When the first of the CAs that the cluster was created with expires.
    pub(crate) ca_expiry: Option<Timestamp>,
    /// Whether the directory was started under the name `openshift-install`.
    pub(crate) is_drop_in: bool,
    /// The CAs that the running cluster's router has published, as PEM.
    pub(crate) router_ca: Option<String>,
    /// Whether Machines and MachineSets are written.
    pub(crate) machine_api: MachineApiChoice,
    /// The content of `pki.folder`, which is read when it is first needed.
    checked_pki: Arc<OnceLock<Result<CheckedFolder>>>,
}

/// The part of a plan that comes from the command line and the environment. [`Plan`] describes
/// the fields.
#[derive(Default)]
pub(crate) struct Invocation {
    pub(crate) dir: PathBuf,
    pub(crate) targets: Targets,
    pub(crate) environment: Environment,
    pub(crate) overrides: Overrides,
    pub(crate) facts: Option<PathBuf>,
    pub(crate) unwritten_facts: Option<Vec<u8>>,
    pub(crate) lacks_secrets: bool,
    pub(crate) now: Timestamp,
    /// Whether this run has the name `openshift-install`.
    pub(crate) is_drop_in: bool,
}

/// Whether a run writes Machines and MachineSets.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MachineApiChoice {
    /// The config asks for them, or an earlier run wrote them. A missing input is an error.
    Required,
    /// They are written if all their inputs are there, because openshift-install writes them.
    IfPossible,
    /// They are not written.
    Off,
}

impl Plan {
    /// Makes the plan for one run.
    pub(crate) fn new(config: Config, history: &History, invocation: Invocation) -> Self {
        let last = &history.remembered;
        let is_new_cluster = config.denies_being_installed();
        let is_drop_in = last.is_drop_in || invocation.is_drop_in && history.targets.is_empty();
        let identity_ca_expiry = history
            .identity_ca_expiry
            .filter(|_| config.pki_folder().is_none());
        Self {
            dir: invocation.dir,
            targets: invocation.targets,
            environment: invocation.environment,
            overrides: invocation.overrides,
            facts: invocation.facts,
            unwritten_facts: invocation.unwritten_facts,
            lacks_secrets: invocation.lacks_secrets,
            now: invocation.now,
            first_node: last.first_node.clone().or_else(|| first_host(&config)),
            identity_is_newer_than_cluster: identity_is_newer_than_cluster(&config, history),
            seen_running: last.seen_running.filter(|_| !is_new_cluster),
            is_before_0_2: history.defaults.is_before_0_2,
            ca_expiry: last
                .ca_expiry
                .or(identity_ca_expiry)
                .filter(|_| !is_new_cluster),
            is_drop_in,
            router_ca: last.router_ca.clone(),
            machine_api: machine_api_choice(&config, history, is_drop_in),
            checked_pki: Arc::default(),
            config: Arc::new(config),
        }
    }

    /// Returns a copy of the plan for a new cluster, which has no first node and no router yet.
    pub(crate) fn for_new_cluster(&self) -> Self {
        Self {
            first_node: first_host(&self.config),
            router_ca: None,
            ..self.clone()
        }
    }

    /// Returns a copy of the plan that builds other targets.
    pub(crate) fn for_targets(&self, targets: Targets) -> Self {
        Self {
            targets,
            ..self.clone()
        }
    }

    /// Builds the graph of the assets that the targets need.
    pub(crate) fn graph(&self) -> Result<Graph> {
        let groups: Vec<&str> = self.targets.iter().map(Target::group).collect();
        Graph::plan(self, &groups)
    }

    /// Returns the checked config.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Returns the targets to build, those of earlier runs included.
    pub fn targets(&self) -> &Targets {
        &self.targets
    }

    /// Whether the config is for this distribution.
    pub(crate) fn is(&self, distribution: Distribution) -> bool {
        self.config.distribution == distribution
    }

    /// Whether the config is for this distribution, and the run has a target to generate.
    pub(crate) fn generates_for(&self, distribution: Distribution) -> bool {
        self.is(distribution) && !self.targets.is_empty()
    }

    pub(crate) fn is_openshift(&self) -> bool {
        self.is(Distribution::Openshift)
    }

    /// Whether the files create a kubeadm control plane. Otherwise they may join workers to one.
    pub(crate) fn creates_kubeadm_cluster(&self) -> bool {
        self.is(Distribution::Kubernetes) && self.config.control_plane.is_some()
    }

    /// Whether the cluster exists, so that changes which it cannot take are refused.
    pub(crate) fn has_running_cluster(&self) -> bool {
        self.config.is_installed() || self.seen_running.is_some()
    }

    /// Whether the install directory is inside a git work tree.
    pub(crate) fn is_in_git(&self) -> bool {
        let dir = self.dir.canonicalize();
        dir.is_ok_and(|dir| programs::git::top_of(&dir).is_some())
    }

    /// Returns when the first CA of the running cluster expires, or `None` before it is installed.
    pub fn running_ca_expiry(&self) -> Option<Timestamp> {
        self.ca_expiry.filter(|_| self.has_running_cluster())
    }

    /// Whether control-plane nodes may have booted from files of version 0.1. Such nodes lack the
    /// timer that renews their certificates.
    pub fn may_have_nodes_without_renewal(&self) -> bool {
        self.is_before_0_2 && self.creates_kubeadm_cluster() && self.targets.has_boot_files()
    }

    /// Returns the folders to which users may add manifests.
    pub(crate) fn manifest_folders(&self) -> &'static [&'static str] {
        match self.config.distribution {
            Distribution::Openshift => &["manifests", "openshift"],
            Distribution::Eks => &[],
            Distribution::Kubernetes if !self.creates_kubeadm_cluster() => &[],
            Distribution::Kubernetes | Distribution::Aks => &["manifests"],
        }
    }

    /// Whether a path, relative to the install directory, is in one of the manifest folders.
    pub(crate) fn is_manifest_path(&self, path: &str) -> bool {
        path.split_once('/')
            .is_some_and(|(folder, _)| self.manifest_folders().contains(&folder))
    }

    /// Returns the absolute path of `pki.folder`, if the config names one.
    pub fn pki_folder(&self) -> Option<PathBuf> {
        let folder = self.dir.join(self.config.pki_folder()?);
        Some(std::path::absolute(&folder).unwrap_or(folder))
    }

    /// Returns the checked content of `pki.folder`, if the config names one. The folder is read once.
    pub(crate) fn checked_pki(&self) -> Option<&Result<CheckedFolder>> {
        let folder = self.pki_folder()?;
        Some(
            self.checked_pki
                .get_or_init(|| pki_folder::check(&folder, &self.dir, self.now)),
        )
    }

    /// Whether the keys of `pki.folder` are missing along with the other secrets, as in a fresh clone.
    pub(crate) fn lacks_pki_keys(&self) -> bool {
        self.lacks_secrets
            && matches!(self.checked_pki(), Some(Err(error)) if is_missing_secret(error))
    }

    /// Returns the content of `pki.folder` if this run has needed it and it is valid.
    pub(crate) fn pki_if_read(&self) -> Option<&CheckedFolder> {
        self.checked_pki.get()?.as_ref().ok()
    }
}

/// Returns the name of the first listed control-plane host of a kubeadm cluster.
fn first_host(config: &Config) -> Option<String> {
    let pool = config.control_plane.as_ref()?;
    let host = pool.hosts.first()?;
    (config.distribution == Distribution::Kubernetes).then(|| host.name.clone())
}

/// Whether the config says that the cluster exists, although no machine can have booted with this
/// identity. A new directory that was given a secrets file is taken to have the cluster's.
fn identity_is_newer_than_cluster(config: &Config, history: &History) -> bool {
    let needs_keys = config.control_plane.is_some()
        && (config.pki_folder().is_none() || config.kubernetes.encrypt_secrets);
    let may_have_booted =
        history.targets.has_boot_files() || history.targets.is_empty() && history.has_identity;
    config.is_installed()
        && needs_keys
        && (!may_have_booted || history.remembered.identity_is_newer_than_cluster)
}

fn machine_api_choice(config: &Config, history: &History, is_drop_in: bool) -> MachineApiChoice {
    match config.machine_api {
        Some(true) => MachineApiChoice::Required,
        None if is_drop_in && history.remembered.has_machine_api => MachineApiChoice::Required,
        // Once machines may have booted, Machines appear only if the config asks for them.
        None if is_drop_in && !history.targets.has_boot_files() => MachineApiChoice::IfPossible,
        Some(false) | None => MachineApiChoice::Off,
    }
}
