//! The options of a run, and the progress that it reports.

use crate::{merge::sides::Prefer, run::report::FileReport};
use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Debug,
    path::PathBuf,
    sync::Arc,
};

/// The options of a run. The default builds the targets, keeps the identity and stops at conflicts.
#[derive(Debug, Clone, Default)]
pub struct Request {
    /// An ID of the program's build. Derived assets are generated again when it changes.
    pub build: String,
    /// The settings that say whom the identity is for, such as the cluster's name. Changing one
    /// needs `keep_identity` or a full rotation.
    pub owner: BTreeMap<String, String>,
    /// Whether to keep the identity although `owner` has changed.
    pub keep_identity: bool,
    /// Further settings that the identity depends on, such as the key algorithm. Changing one needs
    /// a full rotation or `accepted_pins`. A pin that is left out keeps its recorded value.
    pub pins: BTreeMap<String, String>,
    /// The paths that show another program's identity. If one exists in a directory without state,
    /// the run refuses.
    pub foreign: Vec<String>,
    /// The settings from the environment that the lock records for later runs.
    pub overrides: BTreeMap<String, String>,
    /// Any other values that the lock keeps for the next run. They must hold no secret.
    pub remembered: BTreeMap<String, String>,
    /// The paths for git to ignore, in addition to the generated files that hold a secret.
    pub ignore: Vec<String>,
    /// The patterns that git ignores even before a secret is there, such as `auth/*` or `*.key`. A
    /// generated file that matches one and holds no secret gets an exception.
    pub deny: Vec<String>,
    /// The paths of other files that get an exception from `deny`.
    pub share: Vec<String>,
    /// The real paths of the files that the plan was made from. No output may replace one.
    pub inputs: Vec<PathBuf>,
    /// The texts that make a generated file secret if it holds one, whatever its asset says.
    pub confidential: Vec<String>,
    /// The names of the kept assets whose output is not secret. The lock holds a copy of each.
    pub public: Vec<String>,
    /// Whether to generate placeholders for an identity that cannot be read, so that every asset
    /// runs and can report its errors. Secret files, and files made from a placeholder, are then
    /// [`Action::Unknown`](crate::Action::Unknown). It is allowed only for a store that is opened
    /// for reading.
    pub placeholders: bool,
    /// The side that wins a conflict, or `None` to report conflicts.
    pub prefer: Option<Prefer>,
    /// The files or folders whose edits and deletions are dropped.
    pub reset: Vec<String>,
    /// The parts of the identity to replace.
    pub rotate: Rotate,
    /// The entries of an identity that another program has made, by the assets' names. They are
    /// used only if there is no identity yet.
    pub inherited: BTreeMap<String, serde_json::Value>,
    /// The generated files that the user deleted before there was a lock to record it.
    pub deleted: Vec<String>,
    /// The files that another program has generated, and that this one generates from now on. They
    /// do not count as added by the user.
    pub taken_over: BTreeSet<String>,
    /// The pins whose change the user has accepted, without a rotation of the whole identity.
    pub accepted_pins: Vec<String>,
    /// A search for secrets in the files that their assets declare public. A file in which it finds
    /// one becomes secret.
    pub secret_search: Option<Arc<dyn SecretSearch>>,
}

/// A search for secrets that the user has put into a public file.
pub trait SecretSearch: Debug + Send + Sync {
    /// Returns whether the file, as generated or as edited, holds a secret.
    fn finds_secret_in(&self, file: &FileReport) -> bool;
}

/// The parts of the identity that a run replaces.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Rotate {
    /// Keeps the whole identity.
    #[default]
    Nothing,
    /// Replaces the assets of these names.
    Named(Vec<String>),
    /// Replaces the whole identity.
    All,
}

/// The notice that a run sends each time it has finished an asset.
#[derive(Debug, Clone, Copy)]
pub struct Progress<'a> {
    /// The name of the finished asset.
    pub asset: &'a str,
    /// The number of assets in the graph.
    pub total: usize,
}
