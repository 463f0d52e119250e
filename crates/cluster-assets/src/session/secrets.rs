//! Recognises secrets, so that no report shows one and git is told to ignore each file with one.
//!
//! A text counts as secret for one of two reasons: it holds one of the cluster's secrets, plain or
//! encoded (`censor`), or its words or shape look like a secret (`patterns`). Printed output hides
//! a text for either reason. Git is told to ignore a file only on strong evidence (`search`). The
//! tests in `cases` list what each rule catches and what it lets through.
//!
//! Logs from hosts go through the `redactor`, which cuts out the secrets of the `directory` and all
//! that has one of the `shapes` of a secret. `values` picks the secrets out of a Secret's data, and
//! `escapes` follows them through quoting.

#[cfg(test)]
mod cases;
pub(crate) mod censor;
pub(crate) mod changes;
pub(super) mod config;
mod conflicts;
pub(super) mod directory;
mod embedded;
mod escapes;
pub(super) mod inputs;
mod known;
pub(crate) mod lines;
mod patterns;
mod public_fields;
pub(crate) mod redactor;
pub(super) mod search;
mod shapes;
pub(super) mod traces;
pub(super) mod user_files;
mod values;
