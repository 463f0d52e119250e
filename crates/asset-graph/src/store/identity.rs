//! The methods of [`Store`] that inspect the secrets file and check it against `state/lock.json`.

use crate::{error::guard::Guard, store::directory::Store};
use std::path::Path;

impl Store {
    /// Returns the path of the secrets file, which need not exist yet.
    pub fn secrets_path(&self) -> &Path {
        &self.secrets.path
    }

    /// Returns whether the secrets file is written through sops, and so may be committed to git.
    pub fn encrypts_secrets(&self) -> bool {
        self.secrets.is_for_sops()
    }

    /// Returns whether the secrets are in a regular file that is not encrypted.
    pub fn has_plain_secrets(&self) -> bool {
        self.secrets.exists() && !self.secrets.is_encrypted && !self.secrets.is_pipe
    }

    /// Returns whether the directory's secrets are missing or unusable, as in a fresh clone. It is
    /// false for a new directory.
    pub fn lacks_secrets(&self) -> bool {
        let secrets = self.secrets.content().ok().flatten();
        self.lock.is_some() && secrets.is_none() || self.unusable_secrets().is_some()
    }

    /// Returns whether keys may have been generated for this directory: it has `state/lock.json`,
    /// or a secrets file that is not known to be empty.
    pub fn has_identity(&self) -> bool {
        let is_empty =
            matches!(self.secrets.content(), Ok(Some(secrets)) if secrets.identity.is_empty());
        self.lock.is_some() || self.secrets.exists() && !is_empty
    }

    /// Returns the name and value of each key, certificate or ID in the secrets file. Yields
    /// nothing if the file cannot be read.
    pub fn identity(&self) -> impl Iterator<Item = (&str, &serde_json::Value)> {
        let secrets = self.secrets.content().ok().flatten();
        let entries = secrets.into_iter().flat_map(|secrets| &secrets.identity);
        entries.map(|(name, entry)| (name.as_str(), entry))
    }

    /// Returns the error for a secrets file that is missing, is unreadable or does not match
    /// `state/lock.json`. Returns `None` if the file is usable, or if none is expected yet.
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
