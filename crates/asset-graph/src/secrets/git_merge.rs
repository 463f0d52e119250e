//! Joins the encrypted identities of two git branches. git cannot, since sops encrypts every value
//! anew at each write. The lock, which git does merge, says which keys belong to the result.

use crate::{
    secrets::{file::SecretsFile, identity::Secrets},
    state::{json, lock::Lock},
};
use programs::{Programs, git::WorkTree, sops};

/// How many committed versions of the file are searched for a key that the lock names.
const MOST_VERSIONS: usize = 50;

impl SecretsFile {
    /// Settles a conflict in the file, or adds the keys that were dropped when the user took one side.
    /// If git cannot supply them, the content stays as it is, and a guard stops the run.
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

    fn join_sides(
        &self,
        tree: &WorkTree,
        lock: &Lock,
        programs: &Programs,
    ) -> Result<Option<Secrets>, programs::Error> {
        let Ok([ours, theirs]) = tree.sides_of_conflict(&self.path) else {
            return Ok(None);
        };
        let (Some(mut merged), Some(theirs)) =
            (self.open(&ours, programs)?, self.open(&theirs, programs)?)
        else {
            return Ok(None);
        };
        for (name, entry) in &theirs.identity {
            if !merged.identity.contains_key(name) || is_in_lock(&theirs, name, lock) {
                merged.identity.insert(name.clone(), entry.clone());
            }
        }
        // The lock has the merged value of each setting that either branch has changed.
        merged.owner = lock.owner.clone();
        merged.pins = lock.pins.clone();
        Ok(Some(merged))
    }

    /// A key that the file has is never replaced, since that could undo a rotation.
    fn add_dropped_keys(
        &self,
        tree: &WorkTree,
        lock: &Lock,
        programs: &Programs,
    ) -> Result<Option<Secrets>, programs::Error> {
        let Ok(Some(own)) = &self.content else {
            return Ok(None);
        };
        let mut missing = Vec::from_iter(lock.identity.keys());
        missing.retain(|name| !own.identity.contains_key(*name));
        if missing.is_empty() {
            return Ok(None);
        }
        let mut merged = own.clone();
        for commit in tree
            .commits_of(&self.path, MOST_VERSIONS)
            .unwrap_or_default()
        {
            let version = tree.content_at(&commit, &self.path).unwrap_or_default();
            // A version for a key that has since been retired cannot be opened, and a later one may do.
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

    fn open(
        &self,
        version: &[u8],
        programs: &Programs,
    ) -> Result<Option<Secrets>, programs::Error> {
        let plain = sops::decrypt(version, programs)?;
        Ok(plain.and_then(|plain| json::decode(&plain, &self.path).ok()?))
    }
}

/// Whether an entry is the one that the lock has recorded under its name.
fn is_in_lock(secrets: &Secrets, name: &str, lock: &Lock) -> bool {
    let fingerprint = secrets.fingerprint(name);
    fingerprint.is_some() && fingerprint.as_ref() == lock.identity.get(name)
}
