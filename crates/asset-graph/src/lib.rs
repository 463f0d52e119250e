//! An incremental build engine for generated files that people edit.
//!
//! An [`Asset`] declares its parents (the assets that it depends on) and generates its output from
//! theirs. [`Graph::plan`] collects the assets that a build target needs, [`Store::run`] works out
//! which files would change, and [`Store::commit`] writes them. An output of the type [`Files`] is
//! merged with the user's edits on disk before dependent assets see it.
//!
//! ```
//! use asset_graph::{Access, Asset, Files, Graph, Request, Result, Store, Values, register};
//!
//! struct Site { title: String }
//!
//! #[derive(Hash)]
//! struct Settings { title: String }
//!
//! impl Asset for Settings {
//!     type Plan = Site;
//!     type Output = Files;
//!     type Parents = ();
//!     fn name(&self) -> String { "settings".into() }
//!     fn parents(&self, _: &Site) {}
//!     fn generate(&self, (): Values<'_, Self>) -> Result<Files> {
//!         Ok(Files::new().with("site.yaml", format!("title: {}\ntheme: light\n", self.title)))
//!     }
//! }
//!
//! register!("site", |site: Site| [Settings { title: site.title.clone() }]);
//!
//! let dir = tempfile::tempdir()?;
//! let build = |title: &str| -> Result<()> {
//!     let store = Store::open(dir.path(), None, Access::Write)?;
//!     let graph = Graph::plan(&Site { title: title.into() }, &["site"])?;
//!     let outcome = store.run(&graph, &Request::default(), &|_| ())?;
//!     store.commit(&outcome).map(drop)
//! };
//!
//! build("First")?;
//! let file = dir.path().join("site.yaml");
//! std::fs::write(&file, "title: First\ntheme: dark # mine\n")?;
//! build("Second")?;
//! assert_eq!(std::fs::read_to_string(&file)?, "title: Second\ntheme: dark # mine\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Only the API items that the manual and the two example programs (`examples/site.rs` here, and
//! `examples/banner.rs` in `cluster-assets`) show are stable. Any other item may change.
//!
//! # Layers
//!
//! The top-level modules form layers, listed from the lowest. Each imports only from those before
//! it, and always from the module that defines a name, never through this file.
//!
//! 1. `migrations`: upgrades of the state files that an older release wrote
//! 2. `error`: the crate's error type, and the safety checks that protect stored keys
//! 3. `paths`: predicates on relative paths
//! 4. `fingerprint`: SHA-256 hashes
//! 5. `bytes`: the content of a file
//! 6. `disk`: the calls to the file system
//! 7. `state`: the names and formats of the files in `state/`
//! 8. `merge`: the three-way merge of one file
//! 9. `graph`: assets, their graph, and the scheduler
//! 10. `secrets`: the secrets file, sops, and what git must ignore
//! 11. `store`: an open directory, with its last generated files, cache and journal
//! 12. `run`: evaluates a graph against a store, and commits the outcome
//! 13. `model_test`: tests of all layers together

mod advice;
mod bytes;
mod disk;
mod error;
mod fingerprint;
mod graph;
mod merge;
mod migrations;
#[cfg(test)]
mod model_test;
mod paths;
mod run;
mod secrets;
mod sides;
mod state;
mod store;

pub use advice::reset_command;
pub use diagnostic::{Diagnostic, Severity};
pub use disk::{
    create_folders, exists, inherit_owner, is_file, read_regular_file, real_path, replace_file,
    replace_secret_file,
};
pub use error::{Conflict, Error, Result, guard::Guard};
pub use graph::{
    asset::{Asset, Kind, Parts, Values},
    dag::Graph,
    files::{Files, FolderEdits, Listing},
    parents::{Added, Edited, Group, OnlyEdited, Parents},
};
pub use merge::differences::{Difference, differences};
pub use run::{
    outcome::Outcome,
    outputs::AssetOutputs,
    report::{Action, Edit, FileReport},
    request::{Progress, Request, Rotate, SecretSearch},
};
pub use secrets::{file::read_identity, git_exclude::exclude_from_git};
pub use sides::{ConflictingValue, Prefer, Sides};
pub use store::{directory::Store, encrypt::Encrypted, locking::Access};

#[doc(hidden)]
pub use {graph::planner::Registration, inventory};
