//! An incremental build engine for generated files that people edit.
//!
//! An [`Asset`] declares its parents and generates its output from theirs. [`Graph::plan`] collects what a target
//! needs, [`Store::run`] works out what would change, and [`Store::commit`] makes it so. Outputs of the type
//! [`Files`] are merged with the edits on disk before their children see them.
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

mod asset;
mod bases;
mod bytes;
mod cache;
mod checksums;
mod commit;
mod disk;
mod encrypt;
mod error;
mod files;
mod gitignore;
mod graph;
mod guard;
mod hash;
mod identity_copy;
mod journal;
mod merge;
#[cfg(test)]
mod model_test;
mod outcome;
mod parents;
mod reconcile;
mod registry;
mod request;
mod schedule;
mod secrets;
mod state;
mod store;
mod work;

pub use asset::{Asset, Kind, Parts, Values};
pub use diagnostic::{Diagnostic, Severity};
pub use disk::{
    create_folders, exists, inherit_owner, is_file, read_plain, real_path, replace_file,
    replace_secret_file,
};
pub use encrypt::Encrypted;
pub use error::{Conflict, Error, Result};
pub use files::{Files, Listing};
pub use gitignore::exclude_from_git;
pub use graph::{Graph, Planner};
pub use guard::Guard;
pub use merge::{Difference, differences};
pub use outcome::{Action, Edit, FileReport, Outcome};
pub use parents::{Added, Group, Parents};
pub use request::{Prefer, Progress, Request, Rotate, SecretSearch};
pub use store::{Access, Store};

#[doc(hidden)]
pub use {inventory, registry::Registration};
