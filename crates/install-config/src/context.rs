//! [`Context`]: everything besides its text that decides what a config means.

use crate::release::pin::Pin;
use jiff::Timestamp;
use programs::Programs;
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

/// The name of the config's file in an install directory.
pub const FILE_NAME: &str = "install-config.yaml";

/// Everything besides its text that decides what a config means.
pub struct Context<'a> {
    /// The config's folder, at which relative paths start.
    pub folder: &'a Path,
    /// The function that returns the value of an environment variable.
    pub environment: &'a dyn Fn(&str) -> Option<String>,
    /// Whether an unknown key is an error instead of a warning.
    pub strict: bool,
    /// Whether `fips: true` is accepted, although the keys come from no validated module.
    pub allow_fips: bool,
    /// The external programs, of which sops decrypts the files that the config refers to.
    pub programs: Programs,
    /// Whether a secret that cannot be read gets a placeholder and a warning instead of an error.
    /// It lets a fresh clone be checked.
    pub lacks_secrets: bool,
    /// The Kubernetes version of the directory's last run, which is kept unless the config names
    /// another.
    pub last_version: Option<String>,
    /// The current time, against which a Kubernetes version's end of life is compared.
    pub now: Timestamp,
    /// A release image that overrides the config's `releaseImage`.
    pub release_image: Option<String>,
    /// The content of `release.json`, if the directory has that file.
    pub pin: Option<Pin>,
    /// Whether the pin is about to be replaced, so that the config may name another release.
    pub is_pinning: bool,
    /// The value that `INSTALLER_RELEASE` had in an earlier run. It is used if nothing else names a
    /// release.
    pub last_release: Option<String>,
    /// The defaults that depend on the directory's earlier runs.
    pub defaults: Defaults,
    /// The content of files that the config refers to and that are not on disk yet, by the name in
    /// the reference.
    pub unwritten: BTreeMap<String, Vec<u8>>,
}

/// The defaults that a directory's earlier runs decide, because its running cluster depends on
/// them. `Defaults::default()` has those of a new directory.
#[derive(Debug, Clone, Copy, Default)]
pub struct Defaults {
    /// Whether the cluster is known to exist.
    pub installed: bool,
    /// Whether the cluster's Secrets are encrypted, or `None` if that is not known.
    pub encrypt_secrets: Option<bool>,
    /// Whether the directory was begun before version 0.2.0, when workers' pods could reach the
    /// metadata service and AKS's tokens never expired.
    pub is_before_0_2: bool,
}

impl<'a> Context<'a> {
    /// Returns the context of a new directory, with this process's environment and the current
    /// time.
    pub fn new(folder: &'a Path) -> Self {
        Self {
            folder,
            environment: &|name| std::env::var(name).ok(),
            strict: false,
            allow_fips: false,
            programs: Programs::default(),
            lacks_secrets: false,
            last_version: None,
            now: Timestamp::now(),
            release_image: None,
            pin: None,
            is_pinning: false,
            last_release: None,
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
