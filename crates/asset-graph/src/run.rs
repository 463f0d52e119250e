//! A run: evaluates a graph against a store in memory, and commits the outcome on request.
//!
//! `start` is the entry point. `evaluate` handles one asset, `reconcile` one file, `summary` gathers
//! the results into an outcome, and `commit` writes it.

mod checksum_update;
mod collisions;
mod commit;
mod context;
mod evaluate;
mod explain;
mod guards;
mod listing;
pub(crate) mod outcome;
mod reconcile;
pub(crate) mod report;
pub(crate) mod request;
mod start;
mod summary;
