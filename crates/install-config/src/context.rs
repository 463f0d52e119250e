//! [`Context`]: the inputs to loading a config, other than the config's own text.

use crate::{
    lint::Lint,
    release::{cluster_pin::KnownCluster, pin::Pin, program::ProgramDefaults},
};
use jiff::Timestamp;
use programs::Programs;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

/// The name of the config's file in an install directory.
pub const FILE_NAME: &str = "install-config.yaml";
/// The name of the agent-based installer's file, which lists hosts.
pub const AGENT_FILE_NAME: &str = "agent-config.yaml";

/// The inputs to loading a config, other than its text: its folder, the environment, command-line
/// options, and what earlier runs recorded.
pub struct Context<'a> {
    /// The config's folder, at which relative paths start.
    pub folder: &'a Path,
    /// Whether an `agent-config.yaml` in `folder` is read, if the config is for OpenShift.
    pub reads_agent_config: bool,
    /// The function that returns the value of an environment variable.
    pub environment: &'a dyn Fn(&str) -> Option<String>,
    /// Whether an unknown key is an error instead of a warning.
    pub strict: bool,
    /// The warnings to silence and the errors to let pass, in addition to those in the config's
    /// `allow`.
    pub allowed: Vec<Lint>,
    /// Whether `fips: true` is accepted, although this program does not generate its keys with a
    /// FIPS-validated module.
    pub allow_fips: bool,
    /// The external programs that may be run. Loading runs `sops` to decrypt files that the config
    /// refers to.
    pub programs: Programs,
    /// Whether a secret that the config refers to may be unreadable. It then causes a warning
    /// instead of an error, and gets a dummy value, so that a fresh git clone can be checked.
    pub lacks_secrets: bool,
    /// The Kubernetes version that the last run in this directory used. It is used again unless the
    /// config names another.
    pub last_version: Option<String>,
    /// OpenShift's control-plane and arbiter hosts, if an earlier run recorded them.
    pub last_roles: Option<LastRoles>,
    /// The current time, against which a Kubernetes version's end of life is compared.
    pub now: Timestamp,
    /// A release image that overrides the config's `releaseImage`.
    pub release_image: Option<String>,
    /// The release image that a variable named in an earlier run. It is used unless the config names
    /// another image or version.
    pub last_release_image: Option<String>,
    /// The OpenShift version that was named beside [`Self::last_release_image`], if any was.
    pub last_release_image_version: Option<String>,
    /// The exact OpenShift release recorded in `release.json`, or `None` if the directory has no
    /// such file.
    pub pin: Option<Pin>,
    /// What earlier runs recorded about the directory's OpenShift cluster.
    pub known_cluster: KnownCluster,
    /// Whether `release.json` is about to be rewritten. The config may then name another release
    /// than that file does.
    pub is_pinning: bool,
    /// The OpenShift version that the variable `INSTALLER_RELEASE` named in an earlier run. It is
    /// used if nothing else names a release.
    pub last_release: Option<String>,
    /// The release and the architecture to use for OpenShift if nothing else names them.
    pub program: ProgramDefaults,
    /// The config's defaults that depend on earlier runs in this directory.
    pub defaults: Defaults,
    /// The content of files that the config refers to but that are not on disk yet, by the PATH in
    /// `{file://PATH}`.
    pub unwritten: BTreeMap<String, Vec<u8>>,
}

/// The hosts that earlier runs did not have as workers. Once the cluster is installed, a host without a
/// `role` gets its role from these, and no longer from its place in the list.
#[derive(Clone, Default)]
pub struct LastRoles {
    /// The names and the MAC addresses of the control plane's hosts.
    pub control_plane: BTreeSet<String>,
    /// The names and the MAC addresses of the arbiter pool's hosts.
    pub arbiter: BTreeSet<String>,
}

/// The config's defaults that come from earlier runs in the install directory, because a running
/// cluster depends on them. `Defaults::default()` is for a new directory.
#[derive(Debug, Clone, Copy, Default)]
pub struct Defaults {
    /// Whether an earlier run recorded that the cluster has been installed.
    pub installed: bool,
    /// Whether the cluster's Secrets are encrypted, or `None` if that is not known.
    pub encrypt_secrets: Option<bool>,
    /// Whether the install directory was created before version 0.2.0 of this program. It then
    /// keeps the old defaults: workers' pods can reach the metadata service, and AKS's bootstrap
    /// tokens never expire.
    pub is_before_0_2: bool,
}

impl<'a> Context<'a> {
    /// Returns the context for a config in `folder` with no earlier runs, using this process's
    /// environment and the current time.
    pub fn new(folder: &'a Path) -> Self {
        Self {
            folder,
            reads_agent_config: false,
            environment: &|name| std::env::var(name).ok(),
            strict: false,
            allowed: Vec::new(),
            allow_fips: false,
            programs: Programs::default(),
            lacks_secrets: false,
            last_version: None,
            last_roles: None,
            now: Timestamp::now(),
            release_image: None,
            last_release_image: None,
            last_release_image_version: None,
            pin: None,
            known_cluster: KnownCluster::default(),
            is_pinning: false,
            last_release: None,
            program: ProgramDefaults::default(),
            defaults: Defaults::default(),
            unwritten: BTreeMap::new(),
        }
    }

    /// Expands a path that starts with `~/`. Returns `None` for any other path, or if `HOME` is not
    /// set.
    pub(crate) fn in_home(&self, path: &str) -> Option<PathBuf> {
        let rest = path.strip_prefix("~/")?;
        Some(Path::new(&(self.environment)("HOME")?).join(rest))
    }
}
