//! From the text of `install-config.yaml` to a checked [`Config`].
//!
//! ```
//! let text = "{apiVersion: v1, baseDomain: a, metadata: {name: b}, distribution: kubernetes}";
//! let loaded = install_config::load(text.as_bytes(), &install_config::Context::new(".".as_ref()));
//! let config = loaded.config.unwrap();
//! assert_eq!(config.networking.service_network[0].to_string(), "10.96.0.0/12");
//! ```
//!
//! The text is walked once against the field table. Then each module of `rules` converts its old
//! spellings, fills in its defaults and adds its faults, so that one run reports them all.

mod config;
mod draft;
mod extends;
mod fields;
mod layers;
mod lint;
mod platform;
mod redact;
mod release;
mod rules;
mod schema;
mod source;
mod syntax;
mod versions;
mod walk;

pub use config::{
    Config, Distribution, Output,
    inheritance::Inheritance,
    kubernetes::{ExistingCluster, KeyAlgorithm, Kubernetes, Pki},
    networking::{Mirror, Network, Networking, Proxy},
    node::{BootstrappingMethod, ManagedIdentity, NodeFile, NodeSettings, Os, Taint, TaintEffect},
    openshift::{
        BootstrapInPlace, Capabilities, Capability, CapabilitySet, CpuPartitioning,
        CredentialsMode, FeatureGate, FeatureSet, OsImageStream, Publish, PublishingStrategy,
        Scope, TrustPolicy,
    },
    patch::{Patch, PatchAction},
    platform::{Platform, PlatformName},
    pool::{
        Architecture, DiskPurpose, DiskSetup, DiskTarget, Fencing, FencingCredentials, Host, Pool,
        Switch,
    },
};
pub use diagnostic::{Diagnostic, Excerpt};
pub use fields::{Field, nearest};
pub use lint::Lint;
pub use release::{Change, PIN_FILE, Pin, Release};
pub use schema::json_schema;
pub use source::Source;
pub use versions::newest_kubernetes_minor;
pub use walk::reference::Referenced;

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

/// A config, or all that is wrong with it.
#[derive(Default)]
pub struct Loaded {
    /// Present if there are no errors.
    pub config: Option<Config>,
    /// The release that is meant, even if there are errors. It is `None` unless the config is for OpenShift
    /// and could be read far enough.
    pub release: Option<Release>,
    /// In the order of their lines.
    pub errors: Vec<Diagnostic>,
    /// In the order of their lines, less those that the config allows.
    pub warnings: Vec<Diagnostic>,
    /// The warnings that the config's `allow` silences.
    pub allowed: Vec<Lint>,
    /// The fields whose secret is written in the text itself.
    pub inline_secrets: Vec<String>,
    /// The files that the config refers to.
    pub references: Vec<Referenced>,
    /// The values that are secret, or were encrypted.
    pub secrets: Vec<String>,
    /// The fields that have a stand-in, under [`Context::lacks_secrets`].
    pub placeholders: Vec<String>,
    /// Gives their lines to faults that are found later.
    pub source: Source,
}

/// Reads and checks a config. It opens no file but those that the config refers to.
pub fn load(bytes: &[u8], context: &Context) -> Loaded {
    let mut reader = extends::Reader::new(context);
    let mut tree = match reader.read(FILE_NAME.as_ref(), bytes) {
        Ok(tree) => tree,
        Err(error) => {
            return Loaded {
                errors: vec![*error],
                ..Loaded::default()
            };
        }
    };
    layers::inherit_nodes(&mut tree);
    let mut draft = walk::walk(&tree, context);
    draft.references.append(&mut reader.bases);
    rules::apply(&mut draft, context);
    draft.find_places_of_faults(&tree);
    drop(tree);
    draft.finish(reader.source)
}

/// Chooses the OpenShift release for a directory without a config. The [`Loaded`] holds only the
/// errors and warnings about that choice.
pub fn load_release(context: &Context) -> (Release, Loaded) {
    let mut draft = draft::Draft::default();
    rules::release::apply(&mut draft, context);
    draft.into_release()
}
