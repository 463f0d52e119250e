//! [`Context`]: everything besides its text that decides what a config means.

use crate::release::pin::Pin;
use jiff::Timestamp;
use programs::Programs;
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

/// The config's name in an install directory.
pub const FILE_NAME: &str = "install-config.yaml";

/// What a config's meaning depends on, beside its text.
pub struct Context<'a> {
    /// The config's folder, where relative paths start.
    pub folder: &'a Path,
    /// Looks up a variable.
    pub environment: &'a dyn Fn(&str) -> Option<String>,
    /// Makes an unknown key an error.
    pub strict: bool,
    /// Accepts `fips: true`, although the keys come from no validated module.
    pub allow_fips: bool,
    /// Decrypts the files that the config refers to.
    pub programs: Programs,
    /// For a check in a fresh clone: a secret that cannot be read gets a stand-in and a warning.
    pub lacks_secrets: bool,
    /// The Kubernetes version of the directory's last run. It stands unless the text names another.
    pub last_version: Option<String>,
    /// The time at which a version's end of life is judged.
    pub now: Timestamp,
    /// Replaces `releaseImage`.
    pub release_image: Option<String>,
    /// What `release.json` holds.
    pub pin: Option<Pin>,
    /// Whether the pin is about to be replaced, so that the config may name another release.
    pub is_pinning: bool,
    /// What `INSTALLER_RELEASE` was in an earlier run. It stands unless anything else names a release.
    pub last_release: Option<String>,
    /// The defaults that depend on what the directory has been through.
    pub defaults: Defaults,
    /// The content of files that the config refers to, by name, where they are yet to be written.
    pub unwritten: BTreeMap<String, Vec<u8>>,
}

/// The defaults that a directory's earlier runs decide, since its running cluster depends on them.
/// The default value is that of a new directory.
#[derive(Debug, Clone, Copy, Default)]
pub struct Defaults {
    /// Whether the cluster is known to exist.
    pub installed: bool,
    /// Whether its Secrets are encrypted, if that is known.
    pub encrypt_secrets: Option<bool>,
    /// Whether the directory was begun before version 0.2.0, when workers' pods could reach the
    /// metadata service and AKS's tokens never expired.
    pub is_before_0_2: bool,
}

impl<'a> Context<'a> {
    /// With the variables of this process.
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

    /// Where a path that starts with `~/` leads.
    pub(crate) fn in_home(&self, path: &str) -> Option<PathBuf> {
        let rest = path.strip_prefix("~/")?;
        Some(Path::new(&(self.environment)("HOME")?).join(rest))
    }
}
