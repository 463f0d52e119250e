//! The secrets file, its encryption, and the rules that keep secrets out of git.

pub(crate) mod encryption;
pub(crate) mod file;
pub(crate) mod git_exclude;
mod git_merge;
pub(crate) mod gitignore;
pub(crate) mod identity;
pub(crate) mod marked_block;
