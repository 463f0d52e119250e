//! The options of a run, and the progress that it reports.

use crate::{run::report::FileReport, sides::Prefer};
use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Debug,
    path::PathBuf,
    sync::Arc,
};

/// The options of a run. By default, a run reuses the stored keys and IDs, and reports a conflict
/// between the user's edits and the generated files instead of resolving it.
#[derive(Debug, Clone, Default)]
pub struct Request {
    /// An ID of the program's build. When it changes, cached outputs are generated again.
    pub build: String,
    /// The settings that identify the cluster for which keys are stored, such as its name. If one
    /// changes, the run is refused unless `keep_identity` is set or all keys are rotated.
    pub owner: BTreeMap<String, String>,
    /// Whether to reuse the stored keys and IDs although a setting in `owner`, such as the
    /// cluster's name, has changed.
    pub keep_identity: bool,
    /// The settings that the stored keys depend on, such as the key algorithm. If one changes, the
    /// run is refused unless it is in `accepted_pins` or all keys are rotated. A setting that is
    /// left out keeps its recorded value.
    pub pins: BTreeMap<String, String>,
    /// The paths at which another program would have left its keys. If one exists in a directory
    /// that has no state from this program, the run is refused, so that those keys are not
    /// replaced.
    pub foreign: Vec<String>,
    /// The settings that came from environment variables. They are saved in `state/lock.json`, so
    /// that later runs can reuse them.
    pub overrides: BTreeMap<String, String>,
    /// Values that the calling program wants to save in `state/lock.json` for its next run. They
    /// must hold no secret.
    pub remembered: BTreeMap<String, String>,
    /// The paths for git to ignore, in addition to the generated files that hold a secret.
    pub ignore: Vec<String>,
    /// The patterns that git ignores even before a secret is there, such as `auth/*` or `*.key`. A
    /// generated file that matches one and holds no secret gets an exception.
    pub deny: Vec<String>,
    /// The paths of non-generated files that git must not ignore, even if a pattern in `deny`
    /// matches.
    pub share: Vec<String>,
    /// The resolved paths of the user's input files, such as the config. The run fails rather than
    /// overwrite one with a generated file.
    pub inputs: Vec<PathBuf>,
    /// Secret strings, such as passwords. A generated file that contains one is treated as secret,
    /// even if its asset did not mark it so.
    pub confidential: Vec<String>,
    /// The names of the assets whose entries in the secrets file are not really secret. They are
    /// copied to `state/lock.json`, so that a clone without the secrets file has them.
    pub public: Vec<String>,
    /// Whether to generate throwaway keys and IDs if the stored ones cannot be read, so that every
    /// asset still runs and can report its errors. Secret files, and files made from a throwaway
    /// value, are then reported as [`Action::Unknown`](crate::Action::Unknown). Allowed only if the
    /// directory was opened read-only.
    pub placeholders: bool,
    /// Whether the user's edit or the generated value wins when they conflict, or `None` to report
    /// such conflicts.
    pub prefer: Option<Prefer>,
    /// The files or folders to restore to their generated content, discarding the user's edits and
    /// deletions.
    pub reset: Vec<String>,
    /// Which of the stored keys, certificates and IDs to generate anew.
    pub rotate: Rotate,
    /// Keys and IDs imported from another program, by asset name. They are used only if the secrets
    /// file has no entries yet.
    pub inherited: BTreeMap<String, serde_json::Value>,
    /// The paths of generated files to treat as deleted by the user although `state/lock.json` does
    /// not say so, as when importing another program's directory.
    pub deleted: Vec<String>,
    /// The paths of imported files that another program generated, and that this program generates
    /// from now on. They do not count as added by the user.
    pub taken_over: BTreeSet<String>,
    /// The paths of files and subfolders that [`Added`](crate::Added) neither lists nor reports as
    /// skipped, since some asset reads them in a way of its own.
    pub not_added: BTreeSet<String>,
    /// The names of the settings in `pins` that may change without all keys being rotated.
    pub accepted_pins: Vec<String>,
    /// An optional scanner for generated files that are not marked as secret. A file in which it
    /// finds a secret is treated as secret.
    pub secret_search: Option<Arc<dyn SecretSearch>>,
}

/// A scanner that detects secrets in generated files that are not marked as secret, such as a
/// password that the user has edited in.
pub trait SecretSearch: Debug + Send + Sync {
    /// Returns whether the file, as generated or as edited, holds a secret.
    fn finds_secret_in(&self, file: &FileReport) -> bool;
}

/// Which of the keys, certificates and IDs in the secrets file a run generates anew.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Rotate {
    /// Forces no stored key, certificate or ID to be replaced.
    #[default]
    Nothing,
    /// Replaces the stored keys, certificates or IDs of the assets with these names.
    Named(Vec<String>),
    /// Replaces every stored key, certificate and ID.
    All,
}

/// The argument of a run's progress callback, which is called each time an asset is finished.
#[derive(Debug, Clone, Copy)]
pub struct Progress<'a> {
    /// The name of the finished asset.
    pub asset: &'a str,
    /// The number of assets in the graph.
    pub total: usize,
}
