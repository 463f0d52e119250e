//! Merges the encrypted identities of two git branches. git cannot, since sops encrypts every value
//! anew at each write. The lock, which git does merge, says which keys belong to the result.

use crate::{
    secrets::{file::SecretsFile, identity::Secrets},
    state::{json, lock::Lock},
};
use programs::{Programs, git::WorkTree, sops};

/// The number of committed versions of the file that are searched for a key that the lock names.
const MAX_VERSIONS: usize = 50;

impl SecretsFile {
    /// Resolves a merge conflict in an encrypted file, or adds the keys that were dropped when the
    /// user took one side. Only the content in memory changes. If git cannot supply the keys, it
    /// stays as it is, and a guard stops the run.
    pub(crate) fn merge_from_git(&mut self, lock: &Lock, programs: &Programs) {
        let Some(tree) = WorkTree::around(&self.path, programs).filter(|_| self.is_encrypted)
        else {
            return;
        };
        let merged = if self.has_conflict {
            self.join_sides(&tree, lock, programs)
        } else {
            self.add_dropped_keys(&tree, lock, programs)
        };
        match merged {
            Ok(Some(secrets)) => (self.content, self.is_merged) = (Ok(Some(secrets)), true),
            Ok(None) => {}
            Err(error) => self.undecryptable = Some(error),
        }
    }

    /// Returns the union of the two sides of a merge conflict, or `None` if git does not have both.
    /// An entry that both have comes from the current branch, unless the lock names the other's.
    fn join_sides(
        &self,
        tree: &WorkTree,
        lock: &Lock,
        programs: &Programs,
    ) -> Result<Option<Secrets>, programs::Error> {
        let Ok([current_branch, other_branch]) = tree.sides_of_conflict(&self.path) else {
            return Ok(None);
        };
        let (Some(mut merged), Some(other_branch)) = (
            self.open(&current_branch, programs)?,
            self.open(&other_branch, programs)?,
        ) else {
            return Ok(None);
        };
        for (name, entry) in &other_branch.identity {
            if !merged.identity.contains_key(name) || is_in_lock(&other_branch, name, lock) {
                merged.identity.insert(name.clone(), entry.clone());
            }
        }
        // The lock has the merged value of each setting that either branch has changed.
        merged.owner = lock.owner.clone();
        merged.pins = lock.pins.clone();
        Ok(Some(merged))
    }

    /// Returns the content with the entries that the lock names and the file lacks, taken from
    /// earlier commits. Returns `None` if none is missing or one cannot be found. An entry that the
    /// file has is never replaced, since that could undo a rotation.
    fn add_dropped_keys(
        &self,
        tree: &WorkTree,
        lock: &Lock,
        programs: &Programs,
    ) -> Result<Option<Secrets>, programs::Error> {
        let Ok(Some(current)) = &self.content else {
            return Ok(None);
        };
        let mut missing = Vec::from_iter(lock.identity.keys());
        missing.retain(|name| !current.identity.contains_key(*name));
        if missing.is_empty() {
            return Ok(None);
        }
        let mut merged = current.clone();
        for commit in tree
            .commits_of(&self.path, MAX_VERSIONS)
            .unwrap_or_default()
        {
            let version = tree.content_at(&commit, &self.path).unwrap_or_default();
            // Skip a version that was encrypted for a retired key, since another version may have
            // the entry.
            let Ok(Some(other)) = self.open(&version, programs) else {
                continue;
            };
            for name in missing.extract_if(.., |name| is_in_lock(&other, name, lock)) {
                merged
                    .identity
                    .insert(name.clone(), other.identity[name].clone());
            }
            if missing.is_empty() {
                return Ok(Some(merged));
            }
        }
        Ok(None)
    }

    /// Decrypts and parses one version of the file. Returns `None` if it is not encrypted or cannot
    /// be parsed.
    fn open(
        &self,
        version: &[u8],
        programs: &Programs,
    ) -> Result<Option<Secrets>, programs::Error> {
        let plain = sops::decrypt(version, programs)?;
        Ok(plain.and_then(|plain| json::decode(&plain, &self.path).ok()?))
    }
}

/// Returns whether `secrets` has the entry that the lock has recorded under `name`.
fn is_in_lock(secrets: &Secrets, name: &str, lock: &Lock) -> bool {
    let fingerprint = secrets.fingerprint(name);
    fingerprint.is_some() && fingerprint.as_ref() == lock.identity.get(name)
}
