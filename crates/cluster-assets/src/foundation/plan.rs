//! Defines [`Plan`]: all the inputs of one run, from which the graph of assets is built.

use super::{
    environment::Environment,
    history::{ClusterPinState, History, SeenRunning},
    overrides::Overrides,
    pki_folder::{self, CheckedFolder, is_missing_secret},
    targets::{Target, Targets},
};
use asset_graph::{Graph, Result};
use install_config::{Config, Distribution, LastRoles, ProgramDefaults};
use jiff::Timestamp;
use std::{
    collections::BTreeSet,
    path::PathBuf,
    sync::{Arc, OnceLock},
};

/// Everything that a run is given: the config, the options, and what earlier runs recorded.
///
/// Each asset (a node of the build graph) reads the plan to decide whether it is needed, and which
/// other assets it depends on.
#[derive(Clone)]
pub struct Plan {
    pub(crate) config: Arc<Config>,
    /// The install directory, as the user named it.
    pub(crate) dir: PathBuf,
    /// The sets of files to generate: those requested now, and those that earlier runs generated.
    pub(crate) targets: Targets,
    pub(crate) environment: Environment,
    /// The environment variables that shape the output, from this run or an earlier one.
    pub(crate) overrides: Overrides,
    /// A file of values looked up in the cloud, such as DNS zone IDs, to read in place of
    /// `platform-facts.yaml`.
    pub(crate) facts: Option<PathBuf>,
    /// The content of the `platform-facts.yaml` that `import` is about to write. `None` otherwise.
    pub(crate) unwritten_facts: Option<Vec<u8>>,
    /// Whether this is a read-only run that cannot read the secrets file, as in a fresh git clone.
    /// The run then checks what it can without the secrets.
    pub(crate) lacks_secrets: bool,
    /// The files that the config's `{file://PATH}` values name, and those that they embed.
    pub(crate) referenced_files: Arc<BTreeSet<PathBuf>>,
    /// The inputs of manifests that git has not carried, since they hold a secret. It is empty
    /// unless `lacks_secrets` is set.
    pub(crate) absent_secret_inputs: Vec<PathBuf>,
    /// The time at which certificates are issued and checked.
    pub now: Timestamp,
    /// The name of the control-plane host that runs `kubeadm init`, or ran it. The config may have
    /// dropped that host since.
    pub(crate) first_node: Option<String>,
    /// The hosts that earlier runs recorded as not being workers.
    pub(crate) last_roles: Option<LastRoles>,
    /// Whether the keys in the secrets file are, or would be, generated with `installed: true`
    /// already in the config. Such keys cannot be the running cluster's.
    pub(crate) identity_is_newer_than_cluster: bool,
    /// Whether the directory had keys before this run.
    pub(crate) had_identity: bool,
    /// How to treat the cluster, now that `wait-for install-complete` has seen it running. `None`
    /// if that has not happened, or if the config has `installed: false`.
    pub(crate) seen_running: Option<SeenRunning>,
    /// Whether the install directory dates from before version 0.2.0 of this program, and so keeps
    /// the config defaults of version 0.1.
    pub(crate) is_before_0_2: bool,
    /// The earliest expiry among the CA certificates that the cluster was created with, if known.
    pub(crate) ca_expiry: Option<Timestamp>,
    /// Whether the directory's first run invoked this program under the name `openshift-install`.
    pub(crate) is_drop_in: bool,
    /// The release and the architecture that OpenShift gets if nothing else names them.
    pub(crate) program: ProgramDefaults,
    /// The CA certificates of the running cluster's ingress router, as PEM, for the kubeconfig to
    /// trust.
    pub(crate) router_ca: Option<String>,
    /// What had become of the `cluster` section of `release.json` before this run.
    pub(crate) last_cluster_pin: Option<ClusterPinState>,
    /// Whether Machines and MachineSets are written.
    pub(crate) machine_api: MachineApiChoice,
    /// The result of reading and checking the CAs and keys in `pki.folder`, cached on first use.
    checked_pki: Arc<OnceLock<Result<CheckedFolder>>>,
}

/// The inputs of a run that come from the command line and the environment. Each field is
/// documented on [`Plan`].
#[derive(Default)]
pub(crate) struct Invocation {
    pub(crate) dir: PathBuf,
    pub(crate) targets: Targets,
    pub(crate) environment: Environment,
    pub(crate) overrides: Overrides,
    pub(crate) facts: Option<PathBuf>,
    pub(crate) unwritten_facts: Option<Vec<u8>>,
    pub(crate) lacks_secrets: bool,
    pub(crate) referenced_files: BTreeSet<PathBuf>,
    pub(crate) absent_secret_inputs: Vec<PathBuf>,
    pub(crate) now: Timestamp,
    /// Whether the program was invoked under the name `openshift-install`.
    pub(crate) is_drop_in: bool,
    pub(crate) program: ProgramDefaults,
}

/// Whether a run writes Machines and MachineSets.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MachineApiChoice {
    /// Machines and MachineSets must be written, since the config asks for them or an earlier run
    /// wrote them. It is an error if a value that they need is missing.
    Required,
    /// Machines and MachineSets are written if every value that they need is known. This is the
    /// default under the name `openshift-install`, since that program writes them.
    IfPossible,
    /// No Machines or MachineSets are written.
    Off,
}

impl Plan {
    /// Combines the config, the records of earlier runs and the command line into the inputs of one
    /// run.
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
            referenced_files: Arc::new(invocation.referenced_files),
            absent_secret_inputs: invocation.absent_secret_inputs,
            now: invocation.now,
            first_node: last.first_node.clone().or_else(|| first_host(&config)),
            last_roles: last.last_roles(),
            identity_is_newer_than_cluster: identity_is_newer_than_cluster(&config, history),
            had_identity: history.has_identity,
            seen_running: last.seen_running.filter(|_| !is_new_cluster),
            is_before_0_2: history.defaults.is_before_0_2,
            ca_expiry: last
                .ca_expiry
                .or(identity_ca_expiry)
                .filter(|_| !is_new_cluster),
            is_drop_in,
            program: invocation.program,
            router_ca: last.router_ca.clone(),
            last_cluster_pin: last.cluster_pin,
            machine_api: machine_api_choice(&config, history, is_drop_in),
            checked_pki: Arc::default(),
            config: Arc::new(config),
        }
    }

    /// Returns a copy of the plan for replacing the cluster with a new one. The copy forgets the
    /// ingress router's CAs, and picks the `kubeadm init` host from the config again.
    pub(crate) fn for_new_cluster(&self) -> Self {
        Self {
            first_node: first_host(&self.config),
            router_ca: None,
            ..self.clone()
        }
    }

    /// Returns a copy of the plan with its targets replaced by `targets`.
    pub(crate) fn for_targets(&self, targets: Targets) -> Self {
        Self {
            targets,
            ..self.clone()
        }
    }

    /// Builds the dependency graph of the assets that generate the requested files. Runs none of
    /// them.
    pub(crate) fn graph(&self) -> Result<Graph> {
        let groups: Vec<&str> = self.targets.iter().map(Target::group).collect();
        Graph::plan(self, &groups)
    }

    /// Returns the parsed and validated `install-config.yaml`.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Returns the sets of files to generate: those requested now, and those that earlier runs
    /// generated.
    pub fn targets(&self) -> &Targets {
        &self.targets
    }

    /// Whether the config is for this distribution.
    pub(crate) fn is(&self, distribution: Distribution) -> bool {
        self.config.distribution == distribution
    }

    /// Whether the config is for `distribution`, and the run has any files to generate.
    pub(crate) fn generates_for(&self, distribution: Distribution) -> bool {
        self.is(distribution) && !self.targets.is_empty()
    }

    pub(crate) fn is_openshift(&self) -> bool {
        self.is(Distribution::Openshift)
    }

    /// Whether the config describes a kubeadm cluster with a control plane. It is false for a
    /// config that only joins workers to an existing cluster.
    pub(crate) fn creates_kubeadm_cluster(&self) -> bool {
        self.is(Distribution::Kubernetes) && self.config.control_plane.is_some()
    }

    /// Whether this run writes the file with which a single OpenShift node bootstraps itself: the
    /// `single-node` target is asked for, and the cluster is not yet installed.
    pub(crate) fn bootstraps_in_place(&self) -> bool {
        self.targets.contains(Target::SingleNode) && !self.config.is_installed()
    }

    /// Whether the cluster is known to be running: the config has `installed: true`, or `wait-for`
    /// has seen it.
    pub(crate) fn has_running_cluster(&self) -> bool {
        self.config.is_installed() || self.seen_running.is_some()
    }

    /// Whether the install directory is inside a git work tree.
    pub(crate) fn is_in_git(&self) -> bool {
        let dir = self.dir.canonicalize();
        dir.is_ok_and(|dir| programs::git::top_of(&dir).is_some())
    }

    /// Returns the earliest expiry among the running cluster's CAs. `None` if the cluster is not
    /// known to be running, or if no expiry is known.
    pub fn running_ca_expiry(&self) -> Option<Timestamp> {
        self.ca_expiry.filter(|_| self.has_running_cluster())
    }

    /// Whether kubeadm control-plane nodes may have booted from user-data that version 0.1 of this
    /// program generated. Such nodes lack the systemd timer that renews their certificates.
    pub fn may_have_nodes_without_renewal(&self) -> bool {
        self.is_before_0_2 && self.creates_kubeadm_cluster() && self.targets.has_boot_files()
    }

    /// Returns the subfolders of the install directory to which users may add manifests.
    pub(crate) fn manifest_folders(&self) -> &'static [&'static str] {
        match self.config.distribution {
            Distribution::Openshift => &["manifests", "openshift"],
            Distribution::Eks => &[],
            Distribution::Kubernetes if !self.creates_kubeadm_cluster() => &[],
            Distribution::Kubernetes | Distribution::Aks => &["manifests"],
        }
    }

    /// Whether `path`, relative to the install directory, is in a folder that holds this cluster's
    /// manifests, such as `manifests/`.
    pub(crate) fn is_manifest_path(&self, path: &str) -> bool {
        path.split_once('/')
            .is_some_and(|(folder, _)| self.manifest_folders().contains(&folder))
    }

    /// Returns the absolute path of `pki.folder`, if the config names one.
    pub fn pki_folder(&self) -> Option<PathBuf> {
        let folder = self.dir.join(self.config.pki_folder()?);
        Some(std::path::absolute(&folder).unwrap_or(folder))
    }

    /// Returns the CAs and keys in `pki.folder`, or the error from checking them. `None` if the
    /// config names no such folder. The result is cached.
    pub(crate) fn checked_pki(&self) -> Option<&Result<CheckedFolder>> {
        let folder = self.pki_folder()?;
        Some(
            self.checked_pki
                .get_or_init(|| pki_folder::check(&folder, &self.dir, self.now)),
        )
    }

    /// Whether both the secrets file and the private keys in `pki.folder` are unavailable, as in a
    /// fresh git clone.
    pub(crate) fn lacks_pki_keys(&self) -> bool {
        self.lacks_secrets
            && matches!(self.checked_pki(), Some(Err(error)) if is_missing_secret(error))
    }

    /// Returns the CAs and keys in `pki.folder`, if this run has already read them and they are
    /// valid. It never reads the folder itself.
    pub(crate) fn pki_if_read(&self) -> Option<&CheckedFolder> {
        self.checked_pki.get()?.as_ref().ok()
    }
}

/// Returns the name of the first host in `controlPlane.hosts`. `None` if there is none, or if the
/// cluster is not a kubeadm one.
fn first_host(config: &Config) -> Option<String> {
    let pool = config.control_plane.as_ref()?;
    let host = pool.hosts.first()?;
    (config.distribution == Distribution::Kubernetes).then(|| host.name.clone())
}

/// Whether the config says that the cluster is installed, although no machine can have booted with
/// the keys in the secrets file. If a new directory is given an existing secrets file, its keys are
/// assumed to be the cluster's.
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
