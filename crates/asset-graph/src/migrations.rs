//! Migrations, which let this release open a directory that an older release wrote.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The functions that upgrade a JSON file in `state/` by one format version: the first from 1 to 2,
/// and so on. Adding a field needs no migration or new version, since a missing field of
/// `state/lock.json` gets its default.
const MIGRATIONS: &[fn(&mut Value)] = &[
    // Format 2 has the same fields as format 1. The new number makes release 0.1 refuse the
    // directory, since it would forget that a cluster is installed and that it encrypts by default.
    |_| {},
];

/// The format version of the state files that this release writes.
pub(crate) const FORMAT: u64 = 1 + MIGRATIONS.len() as u64;

/// Converts a state file from `format` to [`FORMAT`]. The caller has checked that `format` lies
/// between 1 and [`FORMAT`].
pub(crate) fn migrate(file: &mut Value, format: u64) {
    for migration in &MIGRATIONS[format as usize - 1..] {
        migration(file);
    }
    file["format"] = FORMAT.into();
}

/// Flags in `state/lock.json` that say how the release that wrote the file behaved. A flag that an
/// older release did not write reads as false.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ReleaseBehavior {
    /// Whether the release that wrote `state/lock.json` treats a generated file that has become
    /// empty as damaged, and writes it again.
    restores_empty_files: bool,
}

impl ReleaseBehavior {
    /// The flags that this release writes to `state/lock.json`.
    pub(crate) const CURRENT: Self = Self {
        restores_empty_files: true,
    };

    /// Returns whether the release that wrote `state/lock.json` treated an emptied file as the
    /// user's edit rather than as damage. If so, an empty manifest was emptied on purpose, and
    /// counts as deleted.
    pub(crate) fn kept_empty_files(self) -> bool {
        !self.restores_empty_files
    }
}
