//! Keeps secrets out of git, with a marked block in the directory's `.gitignore`.
//!
//! A checkout or a stash can take `.gitignore` back to before a secret was written, or remove it.
//! So whole folders are ignored from the first run, with exceptions for their public files, and
//! `git_exclude` repeats the rules in `.git/info/exclude`.

use crate::{
    bytes::Bytes,
    disk,
    error::Result,
    secrets::marked_block::{Block, escape, is_pattern, lines_of},
    state,
};
use std::collections::{BTreeMap, BTreeSet};

/// The line that opens the block that the installer maintains in `.gitignore`.
const BEGIN: &str = "# BEGIN installer: secrets and disposable state. This block is rewritten.";
/// The engine's files that git must always ignore.
const PRIVATE_STATE: [&str; 6] = [
    state::SECRETS,
    state::CACHE,
    state::BACKUPS,
    state::PRIVATE_CHECKSUMS,
    state::INTENT,
    state::JOURNAL,
];

/// A change to a file: its path, its old content if it exists, and its new content.
type Rewrite = (String, Option<Bytes>, Vec<u8>);

/// The files that git must ignore and those that it must not, by their paths relative to the
/// directory.
#[derive(Default)]
pub(crate) struct IgnoreRules {
    /// The patterns that git ignores even before a file matches them, such as `auth/*`. Each maps
    /// to the byte offset of its `*`, if it has one.
    denied: BTreeMap<String, Option<usize>>,
    /// The paths of the files that git must ignore.
    pub(crate) secret: BTreeSet<String>,
    /// The paths of non-secret files. Each gets a `!` exception if a pattern in `denied` matches
    /// it.
    pub(crate) public: BTreeSet<String>,
    /// The paths of the user's input files that hold no secret. If an earlier run made git ignore
    /// one, that rule is removed.
    pub(crate) released: BTreeSet<String>,
}

impl IgnoreRules {
    /// Returns rules that make git ignore the `denied` patterns (also below `state/base/`), the
    /// `secret` paths, and the private files in `state/`, such as the secrets file and the cache.
    pub(crate) fn new(denied: &[String], secret: &[String]) -> Self {
        let mut rules = Self::default();
        for pattern in denied {
            rules.deny(pattern);
            rules.deny(&state::base_path(pattern));
        }
        rules.secret.extend(secret.iter().cloned());
        rules.secret.extend(PRIVATE_STATE.map(String::from));
        rules
    }

    /// Adds a `.gitignore` pattern, such as `auth/*`, to those that git must ignore.
    fn deny(&mut self, pattern: &str) {
        self.denied.insert(pattern.into(), pattern.find('*'));
    }

    /// Returns whether the file at `path` is known to hold no secret.
    pub(super) fn is_public(&self, path: &str) -> bool {
        self.public.contains(path) || self.released.contains(path)
    }

    /// Returns whether an ignore pattern in `self.denied` matches `path`.
    fn denies(&self, path: &str) -> bool {
        self.denied.contains_key(path)
            || self
                .denied
                .iter()
                .filter_map(|(pattern, star)| {
                    star.map(|star| (&pattern[..star], &pattern[star + 1..]))
                })
                .any(|(start, end)| {
                    let name = path
                        .strip_prefix(start)
                        .and_then(|rest| rest.strip_suffix(end));
                    name.is_some_and(|name| end.is_empty() || !name.contains('/'))
                })
    }

    /// Returns the lines for a git ignore file that ignore temporary files, the `denied` patterns,
    /// the secret files and the `earlier` paths. `prefix` is the output directory's path as that
    /// ignore file must write it, such as `/` or `/clusters/a/`.
    pub(super) fn denials(&self, prefix: &str, earlier: Vec<String>) -> String {
        let prefix = escape(prefix);
        let mut lines = format!(".*{}\n", disk::STAGED_SUFFIX);
        for pattern in self.denied.keys() {
            lines += &format!("{prefix}{pattern}\n");
        }
        let paths = self.secret.iter().chain(&earlier);
        for path in BTreeSet::from_iter(paths.filter(|path| !self.denies(path))) {
            lines += &format!("{prefix}{}\n", escape(path));
        }
        lines
    }

    /// Returns the `.gitignore` text `old` with the installer's block rewritten for these rules. A
    /// path that the old block ignored stays ignored if `keep` accepts it and it is not known to be
    /// public.
    pub(crate) fn update(&self, old: &[u8], keep: impl Fn(&str) -> bool) -> Vec<u8> {
        let block = Block::find(old, BEGIN);
        let mut earlier = block.paths("/");
        earlier.retain(|path| !self.is_public(path) && keep(path));
        let mut lines = self.denials("/", earlier);
        for path in self.public.iter().filter(|path| self.denies(path)) {
            lines += &format!("!/{}\n", escape(path));
        }
        block.replace(&lines)
    }

    /// Returns the `.gitignore` text `old` with these rules added to the installer's block.
    /// Existing rules stay, except `!` exceptions for files that are now secret.
    pub(crate) fn extend(mut self, old: &[u8]) -> Vec<u8> {
        let block = Block::find(old, BEGIN);
        self.public.extend(block.paths("!/"));
        self.public.retain(|path| !self.secret.contains(path));
        for line in block.lines() {
            if let Some(pattern) = line.strip_prefix('/').filter(|line| is_pattern(line)) {
                self.deny(pattern);
            }
        }
        self.update(old, |_| true)
    }

    /// Returns the changes to subfolders' `.gitignore` files that keep a file ignored once it has
    /// gone from public to secret. `read` reads a file by its relative path.
    ///
    /// `git stash` can bring back the file's old `!` exception in the top `.gitignore`, which
    /// overrides `.git/info/exclude`. A `.gitignore` in the file's top-level subfolder overrides
    /// both. That file ignores itself, so that git leaves it alone.
    pub(crate) fn overrule_old_exceptions(
        &self,
        read: impl Fn(&str) -> Result<Option<Bytes>>,
    ) -> Result<Vec<Rewrite>> {
        /// The line that opens the installer's block in a subfolder's `.gitignore`, which lists
        /// files that were public and are now secret.
        const BEGIN_NEWLY_SECRET: &str =
            "# BEGIN installer: files that were public, and now hold a secret.";
        let root = read(state::GITIGNORE)?.unwrap_or_default();
        let excepted = Block::find(&root, BEGIN).paths("!/");
        let mut folders = BTreeSet::new();
        for path in self.secret.iter().chain(&self.public) {
            if let Some((folder, _)) = path.split_once('/')
                && !folders.contains(folder)
                && self.denies(path)
            {
                folders.insert(folder);
            }
        }
        let mut rewrites = Vec::new();
        for folder in folders {
            let place = format!("{folder}/{}", state::GITIGNORE);
            let old = read(&place)?;
            let block = Block::find(old.as_deref().unwrap_or_default(), BEGIN_NEWLY_SECRET);
            let mut names = BTreeSet::from_iter(block.paths("/"));
            for path in excepted.iter().filter(|path| self.secret.contains(*path)) {
                names.extend(path.strip_prefix(&format!("{folder}/")).map(String::from));
            }
            if names.is_empty() {
                continue;
            }
            names.retain(|name| !self.public.contains(&format!("{folder}/{name}")));
            names.insert(state::GITIGNORE.into());
            let new = block.replace(&lines_of(&names));
            if old.as_deref() != Some(&new) {
                rewrites.push((place, old, new));
            }
        }
        Ok(rewrites)
    }
}
