//! The top floor: a run from start to end, and the lints that look at its result.

mod as_patches;
pub(crate) mod censor;
pub(crate) mod changes;
pub(crate) mod cluster;
mod confidential;
pub(crate) mod expiry;
mod founding_ca;
mod git;
mod history;
mod inputs;
pub(crate) mod inspect;
mod installed;
pub(crate) mod lints;
pub(crate) mod options;
mod patch_lints;
pub(crate) mod planning;
pub(crate) mod release;
mod reporter;
mod rotation;
pub(crate) mod run;
mod secret_search;
pub(crate) mod setup;
mod touched;
pub(crate) mod upstream;
