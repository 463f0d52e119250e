//! Works out the new text of the checksum files for a commit.

use crate::{
    bytes::{Bytes, line_ends::are_alike},
    disk::WriteOptions,
    error::Result,
    run::report::FileReport,
    state,
    store::directory::Store,
};
use std::collections::BTreeSet;

/// A change that a commit makes to a checksum file, or to the `.gitattributes` beside it.
pub(super) struct ChecksumUpdate {
    pub(super) path: &'static str,
    pub(super) old: Option<Bytes>,
    pub(super) new: String,
}

impl ChecksumUpdate {
    /// Returns the updates to the two checksum files, where they differ from the checksums in
    /// `files`. An update that creates `state/.gitattributes` is added if that is missing.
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

    /// Returns the file's text for the time of the commit. It has the old lines as well as the new,
    /// since any base may be in either version.
    pub(super) fn during_commit(&self) -> String {
        let new: BTreeSet<&str> = self.new.lines().collect();
        let old = String::from_utf8_lossy(self.old.as_deref().unwrap_or_default());
        let mut text = self.new.clone();
        for line in old.lines().filter(|line| !new.contains(line)) {
            text.extend([line, "\n"]);
        }
        text
    }

    /// Returns how the file is written. Only the list of the secret files is secret itself.
    pub(super) fn options(&self) -> WriteOptions {
        WriteOptions {
            secret: self.path == state::PRIVATE_CHECKSUMS,
            irreplaceable: false,
        }
    }
}
