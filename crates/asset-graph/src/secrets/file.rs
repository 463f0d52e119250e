//! Finds, reads and writes the secrets file.

use crate::{
    bytes::Bytes,
    disk::{self, WriteOptions},
    error::{Error, Result, guard::Guard},
    secrets::{encryption::encrypt_verified, identity::Secrets},
    state::{self, json},
};
use diagnostic::Diagnostic;
use programs::{Programs, sops};
use serde_json::Value;
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

/// The paths that the engine uses for its other files. The secrets file must not be at or below any
/// of them.
const RESERVED: [&str; 9] = [
    state::LOCK,
    state::CACHE,
    state::BASES,
    state::CHECKSUMS,
    state::PRIVATE_CHECKSUMS,
    state::GITATTRIBUTES,
    state::INTENT,
    state::JOURNAL,
    state::GITIGNORE,
];

/// Returns the resolved path of the secrets file: `named` if given, else `state/secrets.sops.json`
/// if it exists, else `state/secrets.json`. Fails if the engine uses that path for another file.
pub(crate) fn locate(dir: &Path, named: Option<&Path>) -> Result<PathBuf> {
    let encrypted = dir.join(state::SOPS_SECRETS);
    let path = match named {
        Some(path) => path.to_owned(),
        None if disk::exists(&encrypted)? => encrypted,
        None => dir.join(state::SECRETS),
    };
    if is_pipe(&path)? {
        return Ok(path);
    }
    let path = disk::real_path(&path).map_err(|error| Error::cannot("find", &path, error))?;
    for reserved in RESERVED.map(|name| dir.join(name)) {
        let reserved =
            disk::real_path(&reserved).map_err(|error| Error::unreadable(&reserved, error))?;
        if path.starts_with(reserved) {
            return Err(misplaced(
                &path,
                "is one of the installer's own state files",
            ));
        }
    }
    Ok(path)
}

/// Returns the entries of the secrets file of `dir`, or of the file `named`. It takes no lock and
/// checks nothing, so it also works in a directory that is damaged or in use. `None` if the file is
/// absent, damaged or undecryptable.
pub fn read_identity(
    dir: &Path,
    named: Option<&Path>,
    programs: &Programs,
) -> Result<Option<BTreeMap<String, Value>>> {
    let file = SecretsFile::read(locate(dir, named)?, programs)?;
    Ok(file.content()?.map(|secrets| secrets.identity.clone()))
}

/// Returns the error saying that `path` cannot hold the secrets. `problem` says why, such as "is a
/// generated file".
pub(crate) fn misplaced(path: &Path, problem: &str) -> Error {
    let fix = "choose another path with --secrets; if this file already holds cluster secrets, move it to the new path";
    let diagnostic = Diagnostic::error(format!("{problem}, so it cannot hold the secrets"), fix);
    diagnostic.named("identity").in_file(path.display()).into()
}

/// Returns whether `path` is a pipe or a device, which can be read but not replaced.
pub(crate) fn is_pipe(path: &Path) -> Result<bool> {
    Ok(disk::metadata(path)?.is_some_and(|found| !found.is_file() && !found.is_dir()))
}

/// The file that holds the cluster's keys and IDs, as it was read when the directory was opened.
pub(crate) struct SecretsFile {
    pub(crate) path: PathBuf,
    /// The raw content of the secrets file, before any decryption, or `None` if it does not exist.
    pub(crate) bytes: Option<Bytes>,
    /// Whether the secrets were read from a pipe or a device, and so cannot be written back.
    pub(crate) is_pipe: bool,
    /// Whether the secrets file is encrypted with sops.
    pub(crate) is_encrypted: bool,
    /// Whether the secrets file has git's merge conflict markers.
    pub(crate) has_conflict: bool,
    /// Whether `content` has entries that were recovered from git after a merge, and so differs
    /// from the file on disk.
    pub(crate) is_merged: bool,
    /// The error from sops, if it could not decrypt the secrets file.
    pub(crate) undecryptable: Option<programs::Error>,
    /// The parsed secrets. It is `Ok(None)` if the file is absent, damaged or undecryptable, and an
    /// error if its format is too new.
    pub(super) content: std::result::Result<Option<Secrets>, Guard>,
}

impl SecretsFile {
    /// Reads the secrets file at `path`, and decrypts it if sops has encrypted it. A missing or
    /// damaged file is no error here; it is reported when a run needs the secrets.
    pub(crate) fn read(path: PathBuf, programs: &Programs) -> Result<Self> {
        let is_pipe = is_pipe(&path)?;
        let bytes = if is_pipe {
            Some(
                yaml::read_file(&path)
                    .map_err(|error| Error::unreadable(&path, error))?
                    .into(),
            )
        } else {
            disk::read(&path)?
        };
        let on_disk: &[u8] = bytes.as_deref().unwrap_or_default();
        let decrypted = sops::decrypt(on_disk, programs);
        let has_conflict = yaml::conflict_marker(on_disk).is_some();
        let has_cipher_text = || String::from_utf8_lossy(on_disk).contains(sops::ENCRYPTED_PREFIX);
        Ok(Self {
            content: match &decrypted {
                Ok(plain) => json::decode(plain.as_deref().unwrap_or(on_disk), &path),
                Err(_) => Ok(None),
            },
            is_encrypted: !matches!(decrypted, Ok(None)) || has_conflict && has_cipher_text(),
            has_conflict,
            is_merged: false,
            undecryptable: decrypted.err(),
            path,
            bytes,
            is_pipe,
        })
    }

    /// Returns whether the secrets file must be encrypted with sops when it is written: it is
    /// encrypted already, or its name ends in `.sops.json`.
    pub(crate) fn is_for_sops(&self) -> bool {
        self.is_encrypted || self.path.to_string_lossy().ends_with(".sops.json")
    }

    pub(crate) fn exists(&self) -> bool {
        self.bytes.is_some()
    }

    /// Returns the parsed secrets, or `None` if the file is absent, damaged or undecryptable. Fails
    /// if its format is too new.
    pub(crate) fn content(&self) -> Result<Option<&Secrets>> {
        match &self.content {
            Ok(content) => Ok(content.as_ref()),
            Err(guard) => Err(guard.clone().into()),
        }
    }

    /// Returns the new content of the secrets file for `secrets`, encrypted if needed, or `None` if
    /// the file is up to date. Also returns `None` if the secrets came from a pipe: an earlier
    /// check has ensured that this loses only entries that can be renewed again.
    pub(crate) fn encode_if_changed(
        &self,
        secrets: &Secrets,
        programs: &Programs,
    ) -> Result<Option<Vec<u8>>> {
        let is_current = self.content()? == Some(secrets)
            && self.is_encrypted == self.is_for_sops()
            && !self.is_merged;
        if is_current || self.is_pipe {
            return Ok(None);
        }
        if self.is_for_sops() {
            let value = serde_json::to_value(secrets).map_err(Error::failed)?;
            return encrypt_verified(&value, &self.path, programs).map(Some);
        }
        json::encode(secrets).map(Some)
    }

    /// Fails if the secrets file has changed since it was read. The file lock on the directory does
    /// not keep out git, an editor, or a run on another machine.
    pub(crate) fn check_untouched(&self) -> Result<()> {
        if disk::read(&self.path)? != self.bytes {
            let path = self.path.display();
            return Err(Error::failed(format!(
                "{path} changed during the run, so nothing was written; run the command again"
            )));
        }
        Ok(())
    }

    /// Writes `bytes` to a temporary file beside the secrets file, readable only by its owner.
    pub(crate) fn stage(&self, bytes: &[u8]) -> Result<()> {
        disk::stage(&self.path, bytes, WriteOptions::SECRET_AND_IRREPLACEABLE)
    }

    /// Replaces the secrets file with the temporary file that [`Self::stage`] wrote, and syncs the
    /// rename to disk.
    pub(crate) fn rename_into_place(&self) -> Result<()> {
        disk::rename_into_place(&self.path)?;
        disk::flush_folder_of(&self.path)
    }

    pub(crate) fn discard_staged(&self) -> Result<()> {
        disk::discard_staged(&self.path)
    }
}
