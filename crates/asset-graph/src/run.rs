//! A run: generates a graph's assets in memory and compares their files with the output directory.
//! The changes are written only on request.
//!
//! `start` is the entry point. `evaluate` handles one asset, `reconcile` one file, `summary`
//! gathers the results into an [`Outcome`](crate::Outcome), and `commit` writes it to disk.

mod checksum_update;
mod collisions;
mod commit;
mod context;
mod evaluate;
mod explain;
mod guards;
mod listing;
pub(crate) mod outcome;
pub(crate) mod outputs;
mod reconcile;
pub(crate) mod report;
pub(crate) mod request;
mod start;
mod summary;
