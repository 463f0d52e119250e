//! The top layer: one run in an install directory, from start to end.
//!
//! A run has five steps. `open` locks the directory, reads the config and the history, and makes
//! the plan. `generate` runs the graph and merges the edits. `check` runs the registered checks on
//! the result. `create` then commits it, and `preview` reports it without writing.

mod as_patches;
mod build_id;
mod ca_expiry;
mod check;
mod clock;
pub(crate) mod cluster;
pub(crate) mod config;
pub(crate) mod create;
pub(crate) mod expiry;
mod generate;
mod git;
mod history;
mod installed;
mod kubeconfig;
mod migration;
mod next_step;
pub(crate) mod open;
pub(crate) mod options;
mod paths;
mod pins;
pub(crate) mod pki;
pub(crate) mod preview;
pub(crate) mod release;
mod reporter;
mod rotation;
pub(crate) mod secrets;
pub(crate) mod upstream;
pub(crate) mod validate;
