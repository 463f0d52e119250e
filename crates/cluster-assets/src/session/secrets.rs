//! Recognises secrets, so that no report shows one and git is told to ignore each file with one.
//!
//! A text counts as secret for one of two reasons. It holds a secret that the run knows, in any
//! common encoding (`censor`). Or it looks like a secret, by its words or its shape (`patterns`).
//! Reports hide on either reason. Git is told to ignore a file only when the evidence is certain
//! (`search`). The tests in `cases` list what each rule catches and what it lets through.

#[cfg(test)]
mod cases;
pub(crate) mod censor;
pub(crate) mod changes;
pub(super) mod config;
pub(super) mod inputs;
mod known;
mod patterns;
pub(super) mod search;
pub(super) mod traces;
