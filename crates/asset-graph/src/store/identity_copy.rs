//! Keeps a copy of an unencrypted identity in the `.git` folder, since `git clean -x` removes every
//! ignored file from the work tree.

use crate::{
    disk::{self, WriteOptions},
    error::{Error, Result},
    secrets::identity::Secrets,
    state::{json, lock::Lock},
    store::directory::Store,
};
use programs::git::WorkTree;
use std::path::PathBuf;

impl Store {
    /// Returns the folder in which this clone keeps the copies. Returns `None` outside a work tree,
    /// or if git fails.
    fn folder_of_copies(&self) -> Option<PathBuf> {
        let tree = WorkTree::around(&self.dir, &self.programs)?;
        Some(tree.common_folder().ok()?.join("installer/identities"))
    }

    /// Returns the path for the copy of the identity that `lock` records.
    fn copy_path(&self, lock: &Lock) -> Option<PathBuf> {
        let name = lock.identity_digest().ok()?;
        Some(self.folder_of_copies()?.join(format!("{name}.json")))
    }

    /// Writes the copy of `secrets`, if the secrets file is unencrypted and lies inside the work
    /// tree.
    pub(crate) fn copy_identity(&self, lock: &Lock, secrets: &Secrets) -> Result<()> {
        let is_exposed = !self.secrets.is_for_sops()
            && WorkTree::around(&self.dir, &self.programs)
                .is_some_and(|tree| self.secrets.path.starts_with(tree.top()));
        if is_exposed
            && !secrets.identity.is_empty()
            && let Some(path) = self.copy_path(lock)
        {
            let bytes = json::encode(secrets)?;
            if disk::read_regular_file(&path)?.as_ref() != Some(&bytes) {
                disk::write(&path, &bytes, WriteOptions::SECRET_AND_IRREPLACEABLE)?;
            }
        }
        Ok(())
    }

    /// Returns the path of the copy of the identity that the lock records, if this clone has one.
    pub(crate) fn identity_copy(&self) -> Option<PathBuf> {
        self.copy_path(self.lock.as_ref()?)
            .filter(|path| path.is_file())
    }

    /// Removes every copy of this cluster's identity, those from before a rotation included.
    pub(crate) fn remove_identity_copies(&self, secrets: &Secrets) -> Result<()> {
        let Some(folder) = self.folder_of_copies() else {
            return Ok(());
        };
        for entry in disk::walk(&folder, 1)? {
            let path = entry.path();
            let bytes = disk::read_regular_file(path)?.unwrap_or_default();
            let copy: Option<Secrets> = json::decode(&bytes, path).map_err(Error::from)?;
            if copy.is_some_and(|copy| copy.owner == secrets.owner) {
                disk::remove(path)?;
            }
        }
        Ok(())
    }
}
