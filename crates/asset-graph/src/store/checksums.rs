//! The checksums of the files as they were last generated, which detect changes to their copies in
//! `state/base/`. A search and replace across a repository changes a file and its copy alike, and
//! only the checksum shows that the copy is no longer what was generated.
//!
//! The checksums are not in `state/lock.json`, where two branches would conflict. git merges
//! `state/checksums` by keeping the lines of both sides.

use crate::{bytes::Bytes, error::Result, fingerprint::Fingerprint, state};
use std::collections::HashMap;

/// The checksums of the files as they were last generated, by path. After a git merge or a
/// checkout, a path may have several.
#[derive(Default)]
pub(crate) struct Checksums(HashMap<String, Vec<Line>>);

/// One recorded checksum, and whether it comes from `state/checksums.private`, which lists the
/// secret files.
struct Line {
    checksum: Fingerprint,
    is_secret: bool,
}

impl Checksums {
    /// Loads `state/checksums` and `state/checksums.private`, calling `read` for the content of
    /// each. Malformed lines are skipped.
    pub(crate) fn read(read: impl Fn(&str) -> Result<Option<Bytes>>) -> Result<Self> {
        let mut checksums = Self::default();
        for (list, is_secret) in [(state::CHECKSUMS, false), (state::PRIVATE_CHECKSUMS, true)] {
            let Some(bytes) = read(list)? else {
                continue;
            };

            for line in String::from_utf8_lossy(&bytes).lines() {
                if let Some((digits, path)) = line.split_once("  ")
                    && let Some(checksum) = Fingerprint::parse(digits)
                {
                    let entries = checksums.0.entry(path.into()).or_default();

                    entries.push(Line {
                        checksum,
                        is_secret,
                    });
                }
            }
        }
        Ok(checksums)
    }

    /// Returns whether `checksum` is recorded for `path`, or `None` if the path has no checksum at
    /// all.
    pub(crate) fn matches(&self, path: &str, checksum: &Fingerprint) -> Option<bool> {
        Some(
            self.0
                .get(path)?
                .iter()
                .any(|entry| entry.checksum == *checksum),
        )
    }

    /// Returns whether `checksum` is the only one that is recorded for `path`.
    pub(crate) fn matches_only(&self, path: &str, checksum: &Fingerprint) -> bool {
        self.0
            .get(path)
            .is_some_and(|entries| entries.iter().all(|entry| entry.checksum == *checksum))
    }

    /// Returns the paths of the generated files that held a secret, in no particular order.
    pub(crate) fn secret_paths(&self) -> impl Iterator<Item = &String> {
        let secret = self
            .0
            .iter()
            .filter(|(_, entries)| entries.iter().any(|entry| entry.is_secret));
        secret.map(|(path, _)| path)
    }

    /// Returns whether `state/checksums.private` lists `checksum` for `path`, meaning that this
    /// content was generated as a secret file.
    pub(crate) fn was_secret(&self, path: &str, checksum: &Fingerprint) -> bool {
        let mut entries = self.0.get(path).into_iter().flatten();
        entries.any(|entry| entry.is_secret && entry.checksum == *checksum)
    }
}
