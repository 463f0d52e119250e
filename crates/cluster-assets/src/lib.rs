//! Every asset of a cluster. This is the only crate that joins the config, the graph, the PKI and the user-data.
//!
//! ```
//! use cluster_assets::{Plan, Target};
//!
//! let text = "{apiVersion: v1, baseDomain: example.com, metadata: {name: demo}, distribution: kubernetes}";
//! let config = install_config::load(text.as_bytes(), &install_config::Context::new(".".as_ref())).config.unwrap();
//! let graph = Plan::new(config, ".".as_ref(), Some(Target::UserData)).graph()?;
//! assert!(graph.identity().any(|name| name == "bootstrap-token"));
//! # Ok::<(), asset_graph::Error>(())
//! ```

#[macro_use]
mod declare;

mod aks;
mod eks;
mod identity;
mod inputs;
mod kubernetes;
mod machines;
mod manifests;
mod metadata;
mod objects;
mod openshift;
mod overrides;
mod pki_folder;
mod plan;
mod platform;
mod review;

pub use overrides::Overrides;
pub use plan::{Plan, Target};
pub use review::{Expiry, Review};

/// The name of the asset that reads a cloud's credentials.
pub const CREDENTIALS: &str = "credentials";
