//! What a store tells about its secrets file, and whether that file matches the lock.

use crate::{error::guard::Guard, store::directory::Store};
use std::path::Path;

impl Store {
    /// The secrets file, which need not exist yet.
    pub fn secrets_path(&self) -> &Path {
        &self.secrets.path
    }

    /// Whether the secrets file is written through sops, and so may be committed.
    pub fn encrypts_secrets(&self) -> bool {
        self.secrets.is_for_sops()
    }

    /// Whether the secrets file holds plain text now.
    pub fn has_plain_secrets(&self) -> bool {
        self.secrets.exists() && !self.secrets.is_encrypted && !self.secrets.is_pipe
    }

    /// Whether runs have been made here, and their secrets are out of reach, as in a fresh clone.
    pub fn lacks_secrets(&self) -> bool {
        let secrets = self.secrets.content().ok().flatten();
        self.lock.is_some() && secrets.is_none() || self.unusable_secrets().is_some()
    }

    /// Whether a run has been made here, or the secrets file holds anything, readable or not.
    pub fn has_identity(&self) -> bool {
        let is_empty =
            matches!(self.secrets.content(), Ok(Some(secrets)) if secrets.identity.is_empty());
        self.lock.is_some() || self.secrets.exists() && !is_empty
    }

    /// Each entry of the identity as the secrets file has it, by name. Empty if that is out of reach.
    pub fn identity(&self) -> impl Iterator<Item = (&str, &serde_json::Value)> {
        let secrets = self.secrets.content().ok().flatten();
        let entries = secrets.into_iter().flat_map(|secrets| &secrets.identity);
        entries.map(|(name, entry)| (name.as_str(), entry))
    }

    /// Compares the secrets with the lock.
    pub(crate) fn unusable_secrets(&self) -> Option<Guard> {
        let path = self.secrets.path.clone();
        if let Some(cause) = self.secrets.undecryptable.clone() {
            return Some(Guard::Undecryptable { path, cause });
        }
        let Ok(Some(secrets)) = self.secrets.content() else {
            if self.secrets.has_conflict {
                return Some(Guard::ConflictedSecrets { path });
            } else if self.secrets.exists() {
                return Some(Guard::DamagedSecrets { path });
            }
            let has_identity = !self.lock.as_ref()?.identity.is_empty();
            return has_identity.then(|| Guard::MissingSecrets {
                path,
                copy: self.identity_copy(),
            });
        };
        let mut names = Vec::new();
        for (name, fingerprint) in &self.lock.as_ref()?.identity {
            if secrets.fingerprint(name).as_ref() != Some(fingerprint) {
                names.push(name.clone());
            }
        }
        (!names.is_empty()).then_some(Guard::WrongSecrets { path, names })
    }
}
