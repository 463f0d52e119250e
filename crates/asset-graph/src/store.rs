//! The output directory and its `state/` folder: opening, locking and reading them, and changing
//! them in a way that survives a crash.

mod amend;
mod backups;
pub(crate) mod bases;
pub(crate) mod batch;
pub(crate) mod cache;
pub(crate) mod checksums;
mod commit;
pub(crate) mod directory;
pub(crate) mod encrypt;
mod history;
mod identity;
mod identity_copy;
pub(crate) mod journal;
pub(crate) mod locking;
