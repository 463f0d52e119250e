//! What each base held when it was written. A replace across the whole repository changes a file
//! and its base alike, and only this tells that from generated content.
//!
//! They are not in the lock, where two branches would conflict. git merges them by union.

use crate::{bytes::Bytes, error::Result, fingerprint::Fingerprint, state};
use std::collections::HashMap;

/// After a merge or a checkout, a path may have several.
#[derive(Default)]
pub(crate) struct Checksums(HashMap<String, Vec<Line>>);

struct Line {
    checksum: Fingerprint,
    is_secret: bool,
}

impl Checksums {
    /// Reads both lists. A base that neither has a line for is not checked.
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
