//! What a caller tells a session, and hears from it.

use crate::foundation::environment::Environment;
use asset_graph::{Diagnostic, Prefer, Progress, Rotate};
use serde_json::Value;
use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    path::{Path, PathBuf},
};

/// Where a session works, and how strict it is.
#[derive(Clone)]
pub struct Options {
    /// The install directory.
    pub dir: PathBuf,
    /// Replaces `state/secrets.json`.
    pub secrets: Option<PathBuf>,
    /// Replaces `platform-facts.yaml`.
    pub facts: Option<PathBuf>,
    /// Makes an unknown key in the config an error.
    pub strict: bool,
    /// Writes nothing if there is a warning that the config does not allow.
    pub deny_warnings: bool,
    /// Whether the program runs under the name `openshift-install`.
    pub is_drop_in: bool,
    /// The only variables that the session reads.
    pub environment: Environment,
    /// For a session that only reads: a secret of the config may be out of reach.
    pub spares_secrets: bool,
    /// For a session that will rotate the whole identity: the new cluster gets today's defaults.
    pub starts_over: bool,
}

impl Options {
    /// With the usual files, and not strict.
    pub fn new(dir: &Path, environment: Environment) -> Self {
        Self {
            dir: dir.into(),
            secrets: None,
            facts: None,
            strict: false,
            deny_warnings: false,
            is_drop_in: false,
            spares_secrets: false,
            starts_over: false,
            environment,
        }
    }
}

/// What the user has decided for one run.
#[derive(Debug, Clone, Default)]
pub struct Choices {
    /// Which side wins a conflict, if any does.
    pub prefer: Option<Prefer>,
    /// Keeps the identity although the cluster's name, domain or distribution has changed.
    pub keep_identity: bool,
    /// The files and folders whose edits are dropped, from the directory down.
    pub reset: Vec<String>,
    /// What to replace of the identity. A key's name needs no `.key`.
    pub rotate: Rotate,
    /// What is taken over from openshift-install.
    pub(crate) heritage: Option<Heritage>,
}

/// The identity, by our names, and the manifests that its user has deleted.
#[derive(Clone)]
pub(crate) struct Heritage {
    pub(crate) identity: BTreeMap<String, Value>,
    pub(crate) deleted: Vec<String>,
    pub(crate) router_ca: String,
    /// The paths of openshift-install's files that ours replace.
    pub(crate) taken_over: BTreeSet<String>,
}

impl fmt::Debug for Heritage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_list()
            .entries(self.identity.keys())
            .finish()
    }
}

/// Hears from a session as it works. `()` ignores all of it.
pub trait Listener: Sync {
    /// A warning that the config does not allow.
    fn warning(&self, _warning: &Diagnostic) {}

    /// An asset is finished.
    fn progress(&self, _progress: Progress) {}

    /// No more progress follows.
    fn finished(&self) {}
}

impl Listener for () {}
