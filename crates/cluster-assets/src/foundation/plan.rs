use super::{
    environment::Environment,
    overrides::Overrides,
    pki_folder::{self, CheckedFolder, is_missing_secret},
    targets::Targets,
};
use asset_graph::Result;
use install_config::{Config, Distribution};
use jiff::Timestamp;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

/// All that a run is given. The graph is planned from it.
#[derive(Clone)]
pub struct Plan {
    pub(crate) config: Arc<Config>,
    pub(crate) dir: PathBuf,
    pub(crate) targets: Targets,
    pub(crate) environment: Environment,
    /// Whether the secrets are out of reach, and the run only checks what it can.
    pub(crate) lacks_secrets: bool,
    /// The control-plane host that founds the cluster, or did. It may have left the list.
    pub(crate) founder: Option<String>,
    /// Whether the identity was drawn only after the config said that the cluster exists.
    pub(crate) is_stranger: bool,
    /// Whether `wait-for` has seen the cluster running, and what follows from that.
    pub(crate) seen: Option<SeenRunning>,
    /// Whether the directory was begun before version 0.2.0.
    pub(crate) is_before_0_2: bool,
    /// When the first of the CAs that the cluster was founded with expires.
    pub(crate) ca_expiry: Option<Timestamp>,
    /// Whether the directory was begun under the name `openshift-install`.
    pub(crate) is_drop_in: bool,
    /// The CAs that the running cluster's router has published, as PEM.
    pub(crate) router_ca: String,
    /// Whether Machines are wanted.
    pub(crate) has_machine_api: bool,
    pub(crate) touched_sets: TouchedSets,
    /// The variables that shape the output.
    pub overrides: Overrides,
    /// Replaces `platform-facts.yaml`.
    pub facts: Option<PathBuf>,
    /// The content of `platform-facts.yaml`, if an import is about to write it.
    pub(crate) unwritten_facts: Option<Vec<u8>>,
    /// The time at which certificates are issued and judged.
    pub now: Timestamp,
    checked_pki: Arc<OnceLock<Result<CheckedFolder>>>,
}

/// What a successful `wait-for install-complete` means for later runs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SeenRunning {
    /// The same as `installed: true`.
    Installed,
    /// Only its refusals. Scripts for openshift-install expect `bootstrap.ign` to stay.
    KeepsBootFiles,
}

/// What the user has done to the files of the Machine API.
#[derive(Clone, Default, Hash)]
pub(crate) struct TouchedSets {
    /// Every MachineSet as it was last generated, if any is touched.
    pub(crate) by_path: BTreeMap<String, serde_json::Value>,
    /// The paths of those that are edited or deleted, and of those that the user has added.
    pub(crate) paths: BTreeSet<String>,
    /// The objects in those files, whose names are taken.
    pub(crate) on_disk: Vec<serde_json::Value>,
    /// Then one for a new zone is not wanted either.
    pub(crate) are_all_deleted: bool,
    /// If the control plane's Machines are all deleted: what was generated then. Nothing is added to it.
    pub(crate) frozen_control_plane: Option<BTreeSet<String>>,
}

impl Plan {
    /// A plan with no overrides, for the present time. A [`Session`](crate::Session) makes its own.
    pub fn for_targets(
        config: Config,
        dir: &Path,
        targets: Targets,
        environment: Environment,
    ) -> Self {
        Self {
            founder: first_host(&config),
            has_machine_api: config.machine_api == Some(true),
            touched_sets: TouchedSets::default(),
            config: Arc::new(config),
            dir: dir.into(),
            targets,
            environment,
            lacks_secrets: false,
            is_stranger: false,
            seen: None,
            is_before_0_2: false,
            ca_expiry: None,
            is_drop_in: false,
            router_ca: String::new(),
            overrides: Overrides::default(),
            facts: None,
            unwritten_facts: None,
            now: Timestamp::now(),
            checked_pki: Arc::default(),
        }
    }

    /// The checked config.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// What is to be built.
    pub fn targets(&self) -> &Targets {
        &self.targets
    }

    pub(crate) fn is(&self, distribution: Distribution) -> bool {
        self.config.distribution == distribution
    }

    /// Whether the cluster exists, so that changes which it cannot take are refused.
    pub(crate) fn has_running_cluster(&self) -> bool {
        self.config.is_installed() || self.seen.is_some()
    }

    /// When the CA that a running cluster was founded with expires. `None` before it is installed.
    pub fn founding_ca_expiry(&self) -> Option<Timestamp> {
        self.ca_expiry.filter(|_| self.has_running_cluster())
    }

    /// Whether control-plane nodes may run that lack the timer which renews their certificates.
    pub fn may_have_nodes_without_renewal(&self) -> bool {
        self.is_before_0_2 && self.founds_with_kubeadm() && self.targets.has_boot_files()
    }

    pub(crate) fn is_openshift(&self) -> bool {
        self.is(Distribution::Openshift)
    }

    /// Whether the files make a kubeadm control plane, as opposed to joining one.
    pub(crate) fn founds_with_kubeadm(&self) -> bool {
        self.is(Distribution::Kubernetes) && self.config.control_plane.is_some()
    }

    /// The same plan for a new cluster, which has no founder yet.
    pub(crate) fn starting_over(&self) -> Self {
        Self {
            founder: first_host(&self.config),
            router_ca: String::new(),
            ..self.clone()
        }
    }

    pub(crate) fn trusting(&self, router_ca: &str) -> Self {
        Self {
            router_ca: router_ca.into(),
            ..self.clone()
        }
    }

    pub(crate) fn with_touched(&self, touched_sets: TouchedSets) -> Self {
        Self {
            touched_sets,
            ..self.clone()
        }
    }

    /// The folders to which users may add manifests.
    pub fn manifest_folders(&self) -> &'static [&'static str] {
        match self.config.distribution {
            Distribution::Openshift => &["manifests", "openshift"],
            Distribution::Eks => &[],
            Distribution::Kubernetes if !self.founds_with_kubeadm() => &[],
            _ => &["manifests"],
        }
    }

    /// The absolute path of `pki.folder`, if the config names one.
    pub fn pki_folder(&self) -> Option<PathBuf> {
        let folder = self.dir.join(self.config.pki_folder()?);
        Some(std::path::absolute(&folder).unwrap_or(folder))
    }

    /// The content of `pki.folder`, if the config names one. It is read once, when first asked for.
    pub(crate) fn checked_pki(&self) -> Option<&Result<CheckedFolder>> {
        let folder = self.pki_folder()?;
        Some(
            self.checked_pki
                .get_or_init(|| pki_folder::check(&folder, &self.dir, self.now)),
        )
    }

    /// Whether the keys of `pki.folder` are absent along with the other secrets.
    pub(crate) fn lacks_pki_keys(&self) -> bool {
        self.lacks_secrets
            && matches!(self.checked_pki(), Some(Err(error)) if is_missing_secret(error))
    }

    /// The same as `checked_pki`, only if something has already asked for it.
    pub(crate) fn pki_if_read(&self) -> Option<&CheckedFolder> {
        self.checked_pki.get()?.as_ref().ok()
    }
}

fn first_host(config: &Config) -> Option<String> {
    let pool = config.control_plane.as_ref()?;
    let host = pool.hosts.first()?;
    (config.distribution == Distribution::Kubernetes).then(|| host.name.clone())
}
