//! What lets this release open a directory that an older release wrote.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Each turns a state file of one format into the next, from format 1 on. A field that is only
/// added needs none, and no new format: the lock gives it its default.
const MIGRATIONS: &[fn(&mut Value)] = &[
    // Format 2 has the same fields. It keeps out version 0.1, which would forget that a cluster
    // is installed and that it encrypts by default.
    |_| {},
];

pub(crate) const FORMAT: u64 = 1 + MIGRATIONS.len() as u64;

/// Converts a state file from `format` to [`FORMAT`]. The caller has checked that `format` lies
/// between 1 and [`FORMAT`].
pub(crate) fn migrate(file: &mut Value, format: u64) {
    for migration in &MIGRATIONS[format as usize - 1..] {
        migration(file);
    }
    file["format"] = FORMAT.into();
}

/// The fields of the lock that tell how the release that wrote it behaved. A release that is older
/// than a field leaves it out, and it then reads as false.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ReleaseBehavior {
    /// Whether the release takes an empty generated file for damage, and writes it again.
    restores_empty_files: bool,
}

impl ReleaseBehavior {
    /// The behavior of this release.
    pub(crate) const CURRENT: Self = Self {
        restores_empty_files: true,
    };

    /// Returns whether the release kept an empty file as the user's edit. In a directory that it
    /// wrote last, an empty manifest was emptied on purpose, and counts as deleted.
    pub(crate) fn kept_empty_files(self) -> bool {
        !self.restores_empty_files
    }
}
