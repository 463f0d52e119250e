//! What a caller tells a session, and how it hears of warnings and progress.

use crate::foundation::environment::Environment;
use asset_graph::{Access, Diagnostic, Prefer, Progress, Result, Rotate, Store};
use std::path::{Path, PathBuf};

/// The settings of a session: where it works, and how strict it is.
#[derive(Clone)]
pub struct Options {
    /// The install directory.
    pub dir: PathBuf,
    /// The secrets file to use in place of `state/secrets.json`.
    pub secrets: Option<PathBuf>,
    /// The facts file to use in place of `platform-facts.yaml`.
    pub facts: Option<PathBuf>,
    /// Whether an unknown key in the config is an error, and not a warning.
    pub strict: bool,
    /// Whether a warning that the config does not allow stops the run before it writes.
    pub deny_warnings: bool,
    /// Whether the program runs under the name `openshift-install`.
    pub is_drop_in: bool,
    /// The environment variables. The session reads no others.
    pub environment: Environment,
    /// Whether a read-only session goes on when a secret that the config refers to cannot be read.
    pub allow_missing_secrets: bool,
    /// Whether the session will replace the whole identity. The new cluster then gets the current
    /// defaults, and not those that the directory has kept for the old one.
    pub starts_new_cluster: bool,
}

impl Options {
    /// Returns the default options for a directory.
    pub fn new(dir: &Path, environment: Environment) -> Self {
        Self {
            dir: dir.into(),
            secrets: None,
            facts: None,
            strict: false,
            deny_warnings: false,
            is_drop_in: false,
            allow_missing_secrets: false,
            starts_new_cluster: false,
            environment,
        }
    }

    /// Locks the directory, and reads its state.
    pub(super) fn open_store(&self, access: Access) -> Result<Store> {
        let programs = self.environment.programs();
        Store::open_with(&self.dir, self.secrets.as_deref(), access, programs)
    }
}

/// What the user has decided for one run.
#[derive(Debug, Clone, Default)]
pub struct Choices {
    /// Which side wins when an edit conflicts with a generated change. With `None`, the run stops.
    pub prefer: Option<Prefer>,
    /// Whether to keep the identity although the cluster's name, domain or distribution has changed.
    pub keep_identity: bool,
    /// The files and folders whose edits are dropped, relative to the install directory.
    pub reset: Vec<String>,
    /// The parts of the identity to replace. A key's name may leave out `.key`.
    pub rotate: Rotate,
}

/// Receives a session's warnings and progress. `()` is a listener that ignores both.
pub trait Listener: Sync {
    /// Called for each warning that the config does not allow.
    fn warning(&self, _warning: &Diagnostic) {}

    /// Called each time an asset is finished, from any thread.
    fn progress(&self, _progress: Progress) {}

    /// Called when the graph has run, so that a progress bar can be cleared.
    fn finished(&self) {}
}

impl Listener for () {}
