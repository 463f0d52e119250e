//! A directory and its state: opening and locking it, reading it, and changing it through a journal.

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
