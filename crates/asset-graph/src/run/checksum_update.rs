//! Works out the new text of `state/checksums` and `state/checksums.private` after a run.

use crate::{
    bytes::{Bytes, line_ends::are_alike},
    disk::WriteOptions,
    error::Result,
    run::report::FileReport,
    state,
    store::directory::Store,
};
use std::collections::BTreeSet;

/// The old and the new content of `state/checksums`, `state/checksums.private` or
/// `state/.gitattributes`.
pub(super) struct ChecksumUpdate {
    pub(super) path: &'static str,
    pub(super) old: Option<Bytes>,
    pub(super) new: String,
}

impl ChecksumUpdate {
    /// Returns an update for each of the two checksum files (public and private) that does not
    /// match the checksums in `files`, and one that creates `state/.gitattributes` if it is
    /// missing.
    pub(super) fn all(store: &Store, files: &[FileReport]) -> Result<Vec<Self>> {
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
        let mut lists = vec![
            (state::CHECKSUMS, public),
            (state::PRIVATE_CHECKSUMS, private),
        ];
        if !store.exists(state::GITATTRIBUTES)? {
            lists.push((state::GITATTRIBUTES, "/checksums merge=union\n".into()));
        }
        let mut updates = Vec::new();
        for (path, new) in lists {
            let old = store.read(path)?;
            if !are_alike(old.as_deref().unwrap_or_default(), new.as_bytes()) {
                updates.push(Self { path, old, new });
            }
        }
        Ok(updates)
    }

    /// Returns the text that the checksum file has while files are being replaced: both the old and
    /// the new lines, since a crash could leave any copy in `state/base/` in either version.
    pub(super) fn during_commit(&self) -> String {
        let new: BTreeSet<&str> = self.new.lines().collect();
        let old = String::from_utf8_lossy(self.old.as_deref().unwrap_or_default());
        let mut text = self.new.clone();
        for line in old.lines().filter(|line| !new.contains(line)) {
            text.extend([line, "\n"]);
        }
        text
    }

    /// Returns the write options for this checksum file. Only `state/checksums.private` is
    /// restricted to its owner.
    pub(super) fn options(&self) -> WriteOptions {
        WriteOptions {
            secret: self.path == state::PRIVATE_CHECKSUMS,
            irreplaceable: false,
        }
    }
}
