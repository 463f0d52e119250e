//! What each base held when it was written. A replace across the whole repository changes a file
//! and its base alike, and only this tells that from generated content.
//!
//! They are not in the lock, where two branches would conflict. git merges them by union.

use crate::{
    FileReport, Result, Store, disk::Care, files::Bytes, hash::Fingerprint, merge::line_ends,
};
use std::collections::{BTreeSet, HashMap};

pub(crate) const PUBLIC: &str = "state/checksums";
/// Kept out of git, where it would help to guess a password.
pub(crate) const PRIVATE: &str = "state/checksums.private";
pub(crate) const ATTRIBUTES: &str = "state/.gitattributes";

/// After a merge or a checkout, a path may have several.
#[derive(Default)]
pub(crate) struct Checksums(HashMap<String, Vec<Entry>>);

struct Entry {
    checksum: Fingerprint,
    is_secret: bool,
}

impl Checksums {
    /// Reads both lists. A base that neither has a line for is not checked.
    pub(crate) fn read(store: &Store) -> Result<Self> {
        let mut checksums = Self::default();
        for (list, is_secret) in [(PUBLIC, false), (PRIVATE, true)] {
            let Some(bytes) = store.read(list)? else {
                continue;
            };

            for line in String::from_utf8_lossy(&bytes).lines() {
                if let Some((digits, path)) = line.split_once("  ")
                    && let Some(checksum) = Fingerprint::parse(digits)
                {
                    let entries = checksums.0.entry(path.into()).or_default();

                    entries.push(Entry {
                        checksum,
                        is_secret,
                    });
                }
            }
        }
        Ok(checksums)
    }

    /// `None` if nothing is recorded for the path.
    pub(crate) fn matches(&self, path: &str, checksum: &Fingerprint) -> Option<bool> {
        Some(
            self.0
                .get(path)?
                .iter()
                .any(|entry| entry.checksum == *checksum),
        )
    }

    pub(crate) fn matches_only(&self, path: &str, checksum: &Fingerprint) -> bool {
        self.0
            .get(path)
            .is_some_and(|entries| entries.iter().all(|entry| entry.checksum == *checksum))
    }

    /// The paths of the generated files that held a secret.
    pub(crate) fn secret_paths(&self) -> impl Iterator<Item = &String> {
        let secret = self
            .0
            .iter()
            .filter(|(_, entries)| entries.iter().any(|entry| entry.is_secret));
        secret.map(|(path, _)| path)
    }

    pub(crate) fn was_secret(&self, path: &str, checksum: &Fingerprint) -> bool {
        let mut entries = self.0.get(path).into_iter().flatten();
        entries.any(|entry| entry.is_secret && entry.checksum == *checksum)
    }
}

/// A list that a commit changes.
pub(crate) struct Update {
    pub(crate) path: &'static str,
    pub(crate) old: Option<Bytes>,
    pub(crate) new: String,
}

impl Update {
    /// The lists that differ from what `files` call for.
    pub(crate) fn all(store: &Store, files: &[FileReport]) -> Result<Vec<Self>> {
        let (mut public, mut private) = (String::new(), String::new());
        for file in files {
            if let Some(checksum) = &file.checksum {
                let list = if file.secret {
                    &mut private
                } else {
                    &mut public
                };
                *list += &format!("{checksum}  {}\n", file.path);
            }
        }
        let mut lists = vec![(PUBLIC, public), (PRIVATE, private)];
        if !store.exists(ATTRIBUTES)? {
            lists.push((ATTRIBUTES, "/checksums merge=union\n".into()));
        }
        let mut updates = Vec::new();
        for (path, new) in lists {
            let old = store.read(path)?;
            if !line_ends::are_alike(old.as_deref().unwrap_or_default(), new.as_bytes()) {
                updates.push(Self { path, old, new });
            }
        }
        Ok(updates)
    }

    /// The list while the commit is under way. It has the old lines too, since any base may be either version.
    pub(crate) fn during_commit(&self) -> String {
        let new: BTreeSet<&str> = self.new.lines().collect();
        let old = String::from_utf8_lossy(self.old.as_deref().unwrap_or_default());
        let mut text = self.new.clone();
        for line in old.lines().filter(|line| !new.contains(line)) {
            text.extend([line, "\n"]);
        }
        text
    }

    pub(crate) fn care(&self) -> Care {
        Care {
            secret: self.path == PRIVATE,
            irreplaceable: false,
        }
    }
}
