use crate::{merge::sides::Prefer, paths::is_within, run::report::FileReport};
use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Debug,
    path::PathBuf,
    sync::Arc,
};

/// What a run is asked to do, beyond building its targets.
#[derive(Debug, Clone, Default)]
pub struct Request {
    /// Tells one build of the program from another. Derived assets are redone when it changes.
    pub build: String,
    /// Whose identity this is. A change needs `keep_identity` or a full rotation.
    pub owner: BTreeMap<String, String>,
    /// Accepts a change of the owner.
    pub keep_identity: bool,
    /// What the identity rests on. A change needs a full rotation, or `accepted_pins`. A key that is left out keeps its value.
    pub pins: BTreeMap<String, String>,
    /// Paths that, in a directory with no state, belong to somebody else's identity.
    pub foreign: Vec<String>,
    /// Settings for the lock to remember.
    pub overrides: BTreeMap<String, String>,
    /// Whatever else the next run must know of this one. It may hold no secret.
    pub remembered: BTreeMap<String, String>,
    /// Further paths for git to ignore.
    pub ignore: Vec<String>,
    /// Places that git ignores even before a secret is there, such as `auth/*` or `*.key`. A
    /// generated file in one that holds no secret is excepted.
    pub deny: Vec<String>,
    /// Further paths to except.
    pub share: Vec<String>,
    /// The real paths of the files that the plan was made from. No output may replace one.
    pub inputs: Vec<PathBuf>,
    /// A generated file that holds one of these texts is secret, whatever its asset says.
    pub confidential: Vec<String>,
    /// The assets of the identity whose output is no secret. The lock holds these whole.
    pub public: Vec<String>,
    /// For a store that is read: makes up an identity that is out of reach, so that every asset can
    /// find its faults. Secret files, and those made from the identity, are then [`Action::Unknown`](crate::Action::Unknown).
    pub stand_ins: bool,
    /// Which side wins a conflict, if any does.
    pub prefer: Option<Prefer>,
    /// Files or folders whose edits are dropped.
    pub reset: Vec<String>,
    /// What to replace of the identity.
    pub rotate: Rotate,
    /// An identity that another program has made, by the assets' names. It counts only where there is none yet.
    pub inherited: BTreeMap<String, serde_json::Value>,
    /// Files that the user has deleted before there was any state to record that.
    pub deleted: Vec<String>,
    /// Files that another program has generated, and that ours replace. They do not count as added.
    pub taken_over: BTreeSet<String>,
    /// The pins whose change the user has accepted, without a rotation of the whole identity.
    pub accepted_pins: Vec<String>,
    /// Finds secrets in the files that their assets take for public. Such a file becomes secret.
    pub secret_search: Option<Arc<dyn SecretSearch>>,
}

/// Looks for a secret that the user has put into a public file.
pub trait SecretSearch: Debug + Send + Sync {
    /// Whether the file, as generated or as edited, holds one.
    fn finds_one_in(&self, file: &FileReport) -> bool;
}

/// Which parts of the identity to replace.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Rotate {
    /// Keeps all of it.
    #[default]
    Nothing,
    /// Replaces the assets of these names.
    Named(Vec<String>),
    /// Starts a new identity.
    All,
}

/// Sent as each asset is finished.
#[derive(Debug, Clone, Copy)]
pub struct Progress<'a> {
    /// The asset's name.
    pub asset: &'a str,
    /// How many assets the graph has.
    pub total: usize,
}
