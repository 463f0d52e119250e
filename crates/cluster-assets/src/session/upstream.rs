//! Compatibility with openshift-install's state file: imports a directory that has one, and writes
//! a summary in its format for the scripts that read it.

mod comparison;
mod identity;
pub(crate) mod import;
pub(super) mod imported;
pub(super) mod secrets;
mod state;
pub(super) mod state_file;
pub(super) mod summary;
