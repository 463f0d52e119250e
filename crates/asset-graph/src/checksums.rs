//! What each base held when it was written. A replace across the whole repository changes a file
//! and its base alike, and only this tells that from generated content.
//!
//! They are not in the lock, where two branches would conflict. git merges them by union.

use crate::{
    FileReport, Result,
    disk::{self, Care},
    hash::Fingerprint,
    merge::line_ends,
};
use foldhash::HashMap;
use std::path::Path;

pub(crate) const PUBLIC: &str = "state/checksums";
/// Kept out of git, where it would help to guess a password.
pub(crate) const PRIVATE: &str = "state/checksums.private";
pub(crate) const ATTRIBUTES: &str = "state/.gitattributes";
const LINE_WITHOUT_PATH: usize = 64 + "  \n".len();

/// After a merge or a checkout, a path may have several.
#[derive(Default)]
pub(crate) struct Checksums(HashMap<String, Vec<Entry>>);

struct Entry {
    checksum: Fingerprint,
    is_secret: bool,
}

impl Checksums {
    /// What cannot be read is not checked.
    pub(crate) fn read(dir: &Path) -> Self {
        let mut checksums = Self::default();
        for (list, is_secret) in [(PUBLIC, false), (PRIVATE, true)] {
            let Ok(Some(bytes)) = disk::read_plain(&dir.join(list)) else {
                continue;
            };
            checksums
                .0
                .reserve(memchr::memchr_iter(b'\n', &bytes).count());
            for line in String::from_utf8_lossy(&bytes).lines() {
                if let Some((digits, path)) = line.split_once("  ")
                    && let Some(checksum) = Fingerprint::parse(digits)
                {
                    let entries = checksums.0.entry(path.into()).or_default();
                    entries.reserve_exact(1);
                    entries.push(Entry {
                        checksum,
                        is_secret,
                    });
                }
            }
        }
        checksums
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

    pub(crate) fn was_secret(&self, path: &str, checksum: &Fingerprint) -> bool {
        let mut entries = self.0.get(path).into_iter().flatten();
        entries.any(|entry| entry.is_secret && entry.checksum == *checksum)
    }
}

/// The lists that a commit changes. They are absent while it writes, so that none is ever wrong.
pub(crate) struct Update(Vec<(&'static str, String)>);

impl Update {
    pub(crate) fn new(dir: &Path, files: &[FileReport]) -> Self {
        // Growing would leave each smaller buffer behind, at the run's peak of memory.
        let room = files
            .iter()
            .map(|file| LINE_WITHOUT_PATH + file.path.len())
            .sum();
        let (mut public, mut private) = (String::with_capacity(room), String::with_capacity(room));
        for file in files {
            if let Some(checksum) = &file.checksum {
                let list = if file.secret {
                    &mut private
                } else {
                    &mut public
                };
                list.extend([checksum.digits().as_str(), "  ", &file.path, "\n"]);
            }
        }
        let mut lists = vec![(PUBLIC, public), (PRIVATE, private)];
        if !dir.join(ATTRIBUTES).exists() {
            lists.push((ATTRIBUTES, "/checksums merge=union\n".into()));
        }
        lists.retain(|(path, text)| {
            let old = disk::read_plain(&dir.join(path))
                .ok()
                .flatten()
                .unwrap_or_default();
            !line_ends::are_alike(&old, text.as_bytes())
        });
        Self(lists)
    }

    pub(crate) fn begin(&self, dir: &Path) -> Result<()> {
        for (path, _) in &self.0 {
            disk::remove(&dir.join(path))?;
        }
        Ok(())
    }

    pub(crate) fn finish(&self, dir: &Path) -> Result<()> {
        for (path, text) in self.0.iter().filter(|(_, text)| !text.is_empty()) {
            let care = Care {
                secret: *path == PRIVATE,
                irreplaceable: false,
            };
            disk::write(&dir.join(path), text.as_bytes(), care)?;
        }
        Ok(())
    }
}
