//! Merges two git branches' versions of an encrypted secrets file. git cannot, since sops encrypts
//! every value anew at each write. `state/lock.json`, which git does merge, says which keys belong
//! in the result.

use crate::{
    secrets::{file::SecretsFile, identity::Secrets},
    state::{json, lock::Lock},
};
use programs::{Programs, git::WorkTree, sops};

/// How many committed versions of the secrets file are searched for a key that it has lost.
const MAX_VERSIONS: usize = 50;

impl SecretsFile {
    /// Repairs an encrypted secrets file after a git merge, in memory only. Resolves its merge
    /// conflict, or restores keys that `lock` records but that were lost when the user took one
    /// side. If git cannot supply the keys, the content stays as it is, and a later check stops the
    /// run.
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

    /// Returns the union of both branches' versions of a conflicted secrets file, or `None` if git
    /// does not have both. An entry in both comes from the current branch, unless `lock` records
    /// the hash of the other branch's value.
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

    /// Returns the secrets with the entries added that `lock` records but the file lacks, taken
    /// from git history. Returns `None` if nothing is missing, or if a missing entry cannot be
    /// found. An existing entry is never replaced, since that could undo a key rotation.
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

    /// Decrypts and parses `version`, the secrets file's content in some git commit. Returns `None`
    /// if it is not encrypted or cannot be parsed.
    fn open(
        &self,
        version: &[u8],
        programs: &Programs,
    ) -> Result<Option<Secrets>, programs::Error> {
        let plain = sops::decrypt(version, programs)?;
        Ok(plain.and_then(|plain| json::decode(&plain, &self.path).ok()?))
    }
}

/// Returns whether `secrets` has an entry `name` whose hash matches the one recorded in `lock`.
fn is_in_lock(secrets: &Secrets, name: &str, lock: &Lock) -> bool {
    let fingerprint = secrets.fingerprint(name);
    fingerprint.is_some() && fingerprint.as_ref() == lock.identity.get(name)
}
