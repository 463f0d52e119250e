//! The three-way merge of a file: its last generated version (the base), the user's edited version,
//! and the newly generated version.
//!
//! `file` is the entry point. It merges YAML, JSON and TOML by value, and other text by line. Where
//! the meaning of the result is in doubt, it reports a conflict.

pub(crate) mod check;
mod collection;
pub(crate) mod differences;
mod documents;
pub(crate) mod file;
mod format;
mod line_ends;
mod lines;
mod patch;
#[cfg(test)]
mod tests;
mod text;
mod values;
