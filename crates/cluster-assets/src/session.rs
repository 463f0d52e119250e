//! The crate's top layer: carries out one command in an install directory, from start to end.
//!
//! `open` locks the directory, and reads the config and the state of earlier runs. `generate`
//! builds the files in memory and merges the user's edits into them. `check` looks for mistakes in
//! the result. Then `create` writes the files, or `preview` reports what would change.

mod as_patches;
pub(crate) mod asset_overview;
mod build_id;
mod ca_expiry;
mod check;
mod clock;
pub(crate) mod cluster;
pub(crate) mod cluster_pin;
pub(crate) mod config;
pub(crate) mod create;
pub(crate) mod expiry;
pub(crate) mod gather;
mod generate;
mod git;
mod history;
mod installed;
mod kubeconfig;
mod migration;
pub(crate) mod mirrors;
mod next_step;
pub(crate) mod open;
pub(crate) mod options;
mod paths;
pub(crate) mod pin_status;
mod pins;
pub(crate) mod pki;
pub(crate) mod preview;
pub(crate) mod release;
mod reporter;
pub(crate) mod rotation;
pub(crate) mod secrets;
mod unsupported;
pub(crate) mod upstream;
pub(crate) mod user_kubeconfig;
pub(crate) mod validate;
