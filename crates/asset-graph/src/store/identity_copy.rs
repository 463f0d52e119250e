//! Keeps a backup of an unencrypted secrets file in the `.git` folder, since `git clean -x` removes
//! every ignored file from the work tree.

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
    /// Returns the folder inside `.git` that holds backups of secrets files. Returns `None` outside
    /// a git work tree, or if git fails.
    fn folder_of_copies(&self) -> Option<PathBuf> {
        let tree = WorkTree::around(&self.dir, &self.programs)?;
        Some(tree.common_folder().ok()?.join("installer/identities"))
    }

    /// Returns the path inside `.git` for the backup of the keys whose hashes `lock` records, or
    /// `None` outside a git work tree.
    fn copy_path(&self, lock: &Lock) -> Option<PathBuf> {
        let name = lock.identity_digest().ok()?;
        Some(self.folder_of_copies()?.join(format!("{name}.json")))
    }

    /// Backs up `secrets` inside `.git`, if the secrets file is unencrypted and lies in the git
    /// work tree, where `git clean -x` could remove it.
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

    /// Returns the path of the backup inside `.git` of the keys that `state/lock.json` records, if
    /// that backup exists.
    pub(crate) fn identity_copy(&self) -> Option<PathBuf> {
        self.copy_path(self.lock.as_ref()?)
            .filter(|path| path.is_file())
    }

    /// Removes every backup inside `.git` that belongs to the same cluster as `secrets`, including
    /// backups of keys that have since been rotated.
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
