//! The options that a caller gives a session, and the trait through which the caller receives
//! warnings and progress.

use crate::foundation::environment::Environment;
use asset_graph::{Access, Diagnostic, Prefer, Progress, Result, Rotate, Store};
use install_config::{Lint, ProgramDefaults};
use std::{
    path::{Path, PathBuf},
    time::Instant,
};

/// The settings of a session: where it works, and how strict it is.
#[derive(Clone)]
pub struct Options {
    /// The install directory.
    pub dir: PathBuf,
    /// The secrets file to use in place of `state/secrets.json`.
    pub secrets: Option<PathBuf>,
    /// A file of values looked up in the cloud, such as DNS zone IDs, to read in place of
    /// `platform-facts.yaml`.
    pub facts: Option<PathBuf>,
    /// Whether an unknown key in the config is an error, and not a warning.
    pub strict: bool,
    /// Whether a warning stops the run before it writes, unless the config's `allow` list names it.
    pub deny_warnings: bool,
    /// The warnings to silence and the errors to let pass, in addition to those that the config's
    /// `allow` and the variable `INSTALLER_ALLOW` name.
    pub allow: Vec<Lint>,
    /// Whether the program runs under the name `openshift-install`.
    pub is_drop_in: bool,
    /// The release and the architecture that the program's name and build give under that name.
    pub program: ProgramDefaults,
    /// The environment variables that the session reads, in place of the process's own.
    pub environment: Environment,
    /// Whether a read-only session goes on when a secret that the config refers to cannot be read.
    pub allow_missing_secrets: bool,
    /// Whether the session will replace all of the cluster's keys and IDs, as `rotate --all` does.
    /// The config then gets the current defaults, and not those kept for the old cluster.
    pub starts_new_cluster: bool,
    /// When to stop waiting for another run that has locked the directory, or `None` to wait for as
    /// long as it runs.
    pub deadline: Option<Instant>,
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
            allow: Vec::new(),
            is_drop_in: false,
            program: ProgramDefaults::default(),
            allow_missing_secrets: false,
            starts_new_cluster: false,
            deadline: None,
            environment,
        }
    }

    /// Returns the warnings and errors that [`Options::allow`] or `INSTALLER_ALLOW` names. An
    /// unknown name in the variable is ignored, so that one setting serves several releases.
    pub fn allowed(&self) -> Vec<Lint> {
        let names = self.environment.get("INSTALLER_ALLOW").unwrap_or_default();
        let named = names
            .split([',', ' '])
            .map(str::trim)
            .filter_map(Lint::find);
        named.chain(self.allow.iter().copied()).collect()
    }

    /// Locks the install directory against conflicting runs, and reads its saved state.
    pub(super) fn open_store(&self, access: Access) -> Result<Store> {
        let programs = self.environment.programs();
        Store::open_with(
            &self.dir,
            self.secrets.as_deref(),
            access,
            programs,
            self.deadline,
        )
    }
}

/// The user's choices for one run: how to resolve conflicts, which edits to discard, and which keys
/// to replace.
#[derive(Debug, Clone, Default)]
pub struct Choices {
    /// Which side wins when a user's edit conflicts with a newly generated value. With `None`, a
    /// conflict stops the run.
    pub prefer: Option<Prefer>,
    /// Whether to reuse the stored keys and IDs although the cluster's name, domain or distribution
    /// has changed.
    pub keep_identity: bool,
    /// The generated files and folders in which to discard the user's edits, relative to the
    /// install directory.
    pub reset: Vec<String>,
    /// The stored keys, certificates and IDs to replace with new ones. A key's name may leave out
    /// `.key`.
    pub rotate: Rotate,
}

/// Receives a session's warnings and progress. `()` is a listener that ignores both.
pub trait Listener: Sync {
    /// Called for each warning that the config's `allow` list does not silence.
    fn warning(&self, _warning: &Diagnostic) {}

    /// Called each time an asset (a node of the build graph) is finished, from any thread.
    fn progress(&self, _progress: Progress) {}

    /// Called when generation has ended, even in failure, so that a progress bar can be cleared.
    fn finished(&self) {}
}

impl Listener for () {}
