//! Every asset of a cluster. This is the only crate that joins the config, the graph, the PKI and
//! the user-data.
//!
//! A [`Session`] does to a directory what the `installer` program does:
//!
//! ```
//! use cluster_assets::{Access, Choices, Environment, Options, Session, Target};
//!
//! let dir = tempfile::tempdir()?;
//! let config = "{apiVersion: v1, baseDomain: a, metadata: {name: b}, distribution: kubernetes}";
//! std::fs::write(dir.path().join("install-config.yaml"), config)?;
//!
//! let options = Options::new(dir.path(), Environment::default());
//! let session = Session::open(&options, Access::Write, Target::UserData.into(), &())?;
//! session.create(&Choices::default())?;
//! assert!(dir.path().join("auth/kubeconfig").exists());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The four modules below are floors, and each uses only those before it. docs/architecture.md has
//! the picture.

#[macro_use]
mod foundation;

mod shared;

mod distributions;

mod session;

pub use asset_graph::{Access, Diagnostic, Encrypted, Error, Result};
pub use foundation::{
    environment::Environment,
    groups::MANIFEST_FILES,
    inputs::InstallConfig,
    overrides::Overrides,
    plan::Plan,
    targets::{Target, Targets},
};
pub use session::{
    censor::Censor,
    changes::{Change, Line},
    cluster::Cluster,
    expiry::Expiry,
    inspect::{Preview, Validation},
    options::{Choices, Listener, Options},
    planning::{PkiFolder, create_pki},
    release::Wanted,
    run::{Created, Session},
    setup::has_config,
    upstream::import::import,
};
pub use shared::{
    manifests::generated::{ManifestFile, Written},
    nodes::machine::is_secret_on_node,
    platforms::assets::CREDENTIALS,
};
