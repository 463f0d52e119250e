//! Keeps secrets out of git, with a marked block in `.gitignore` and one in the clone's own list.
//!
//! A checkout or a stash can take `.gitignore` back to before a secret was written, or remove it.
//! So whole folders are denied from the first run, and `.git/info/exclude` holds the same.

use crate::{
    bytes::Bytes,
    disk,
    error::Result,
    secrets::marked_block::{Block, escape, is_pattern, lines_of},
    state,
};
use std::collections::{BTreeMap, BTreeSet};

const BEGIN: &str = "# BEGIN installer: secrets and disposable state. This block is rewritten.";
const PRIVATE_STATE: [&str; 6] = [
    state::SECRETS,
    state::CACHE,
    state::BACKUPS,
    state::PRIVATE_CHECKSUMS,
    state::INTENT,
    state::JOURNAL,
];

/// A file's path, its old content and its new content.
type Rewrite = (String, Option<Bytes>, Vec<u8>);

/// What git must leave out, from the directory down.
#[derive(Default)]
pub(crate) struct IgnoreRules {
    /// Patterns with one `*`, each with where that stands.
    denied: BTreeMap<String, Option<usize>>,
    pub(crate) secret: BTreeSet<String>,
    pub(crate) public: BTreeSet<String>,
    /// The user's own files that hold no secret. An earlier run may have had git ignore them.
    pub(crate) released: BTreeSet<String>,
}

impl IgnoreRules {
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

    fn deny(&mut self, pattern: &str) {
        self.denied.insert(pattern.into(), pattern.find('*'));
    }

    pub(super) fn is_public(&self, path: &str) -> bool {
        self.public.contains(path) || self.released.contains(path)
    }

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

    /// The lines that ignore, for the directory at `prefix`. `earlier` paths are secret too.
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

    /// The text of `.gitignore` with these rules, and the earlier paths that `keep` accepts.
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

    /// Adds to what `.gitignore` has, and removes nothing.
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

    /// A stash brings back the exception for a file that has since turned secret, and that outranks
    /// the clone's own list. A `.gitignore` further down, which ignores itself, outranks both.
    /// Returns those that must change.
    pub(crate) fn overrule_old_exceptions(
        &self,
        read: impl Fn(&str) -> Result<Option<Bytes>>,
    ) -> Result<Vec<Rewrite>> {
        const TURNED: &str = "# BEGIN installer: files that were public, and now hold a secret.";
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
            let block = Block::find(old.as_deref().unwrap_or_default(), TURNED);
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
