//! Moves the cluster's stored keys and IDs into a secrets file that sops encrypts.

use crate::{
    disk::{self, WriteOptions},
    error::{Error, Result},
    migrations,
    secrets::{encryption::encrypt_verified, gitignore::IgnoreRules, identity::Secrets},
    state::{self, lock::Lock},
    store::directory::Store,
};
use diagnostic::Diagnostic;
use programs::sops;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// The result of [`Store::encrypt`].
pub struct Encrypted {
    /// The path of the encrypted secrets file, which is used from now on.
    pub path: PathBuf,
    /// The path of the previous secrets file, if it still exists elsewhere. It is not removed,
    /// since another directory may use it too.
    pub left: Option<PathBuf>,
}

impl Store {
    /// Moves the stored keys and IDs to `state/secrets.sops.json`, encrypted with sops, and
    /// encrypts the backups of the secrets file. If there are no keys yet, the file starts with no
    /// entries. An interrupted call can be repeated. `deny` has the patterns that git must ignore,
    /// as in [`Request::deny`](crate::Request::deny).
    pub fn encrypt(self, deny: &[String]) -> Result<Encrypted> {
        let secrets = self.secrets.content()?;
        if let Some(guard) = self.unusable_secrets() {
            return Err(guard.into());
        }
        let path = self.dir.join(state::SOPS_SECRETS);
        let real = disk::real_path(&path).map_err(|error| Error::unreadable(&path, error))?;
        let is_there = real == self.secrets.path;
        if !is_there && disk::exists(&path)? {
            let fix = "to use this file, omit --secrets and unset INSTALLER_SECRETS; otherwise move the file elsewhere";
            let diagnostic = Diagnostic::error("already holds cluster secrets", fix);
            return Err(diagnostic.in_file(path.display()).into());
        }
        let empty = Secrets {
            format: migrations::FORMAT,
            ..Secrets::default()
        };
        let value = serde_json::to_value(secrets.unwrap_or(&empty)).map_err(Error::failed)?;
        let mut encrypted = None;
        if !is_there || !self.secrets.is_encrypted {
            encrypted = Some(encrypt_verified(&value, &path, &self.programs)?);
        }
        self.finish_interrupted()?;
        let private = self.lock.iter().flat_map(|lock| &lock.private);
        let private: Vec<String> = private
            .flat_map(|path| [path.clone(), state::base_path(path)])
            .collect();
        IgnoreRules::new(deny, &private).exclude(&self.dir, &self.programs);
        if let Some(encrypted) = encrypted {
            if let Some(lock) = &self.lock {
                let copy = self.dir.join(encrypted_copy_path(lock)?);
                disk::write(&copy, &encrypted, WriteOptions::SECRET_AND_IRREPLACEABLE)?;
            }
            disk::write(&path, &encrypted, WriteOptions::SECRET_AND_IRREPLACEABLE)?;
        }
        for backup in self.entries(state::BACKUPS, 1)?.into_keys() {
            let folder = self.dir.join(backup);
            self.encrypt_copy(&folder.join(state::SECRETS), &folder, None)?;
        }
        let folder = self.dir.join(self.next_backup_folder("")?);
        self.encrypt_copy(&self.dir.join(state::SECRETS), &folder, Some(&value))?;
        self.remove_identity_copies(secrets.unwrap_or(&empty))?;
        let left = Some(self.secrets.path).filter(|old| !is_there && old.is_file());
        Ok(Encrypted { path, left })
    }

    /// Replaces the secrets file at `plain`, if it exists, with an encrypted backup below `folder`.
    /// If its content equals `moved`, which is already saved in encrypted form, it is only removed.
    fn encrypt_copy(&self, plain: &Path, folder: &Path, moved: Option<&Value>) -> Result<()> {
        if !disk::is_file(plain)? {
            return Ok(());
        }
        let bytes = disk::read(plain)?.unwrap_or_default();
        let value = match serde_json::from_slice::<Value>(&bytes) {
            Ok(value) if value["identity"].is_object() => value,
            // This is how sops holds a file that has no structure.
            _ => json!({"data": String::from_utf8_lossy(&bytes)}),
        };
        let copy = folder.join(state::SOPS_SECRETS);
        if sops::is_encrypted(&bytes) {
            disk::write(&copy, &bytes, WriteOptions::SECRET_AND_IRREPLACEABLE)?;
        } else if moved != Some(&value) {
            let encrypted =
                encrypt_verified(&value, &self.dir.join(state::SOPS_SECRETS), &self.programs)?;
            disk::write(&copy, &encrypted, WriteOptions::SECRET_AND_IRREPLACEABLE)?;
        }
        disk::remove(plain)
    }
}

/// Returns the path for a backup of the encrypted secrets file. The backup is needed because `git
/// clean` or a checkout can remove the encrypted file until the user commits it to git.
pub(crate) fn encrypted_copy_path(lock: &Lock) -> Result<String> {
    Ok(format!(
        "{}/sops/{}.sops.json",
        state::BACKUPS,
        lock.identity_digest()?
    ))
}
