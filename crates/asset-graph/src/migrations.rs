//! Migrations, which let this release open a directory that an older release wrote.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The functions that convert a state file from one format to the next, starting at format 1. A
/// field that is only added needs neither a migration nor a new format, since the lock gives it a
/// default.
const MIGRATIONS: &[fn(&mut Value)] = &[
    // Format 2 has the same fields as format 1. The new number makes release 0.1 refuse the
    // directory, since it would forget that a cluster is installed and that it encrypts by default.
    |_| {},
];

/// The number of the format that this release writes.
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
