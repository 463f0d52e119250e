//! The identity, and the one door through which its file is read and written.

mod git_merge;

use crate::{
    Diagnostic, Error, Guard, Result, checksums,
    disk::{self, Care},
    files::Bytes,
    gitignore,
    hash::Fingerprint,
    journal, state,
};
use programs::{Programs, sops};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

/// What the engine itself writes, beside the secrets.
const RESERVED: [&str; 9] = [
    state::LOCK,
    state::CACHE,
    state::BASES,
    checksums::PUBLIC,
    checksums::PRIVATE,
    checksums::ATTRIBUTES,
    journal::INTENT,
    journal::JOURNAL,
    gitignore::PATH,
];

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Secrets {
    pub(crate) format: u64,
    pub(crate) owner: BTreeMap<String, String>,
    pub(crate) pins: BTreeMap<String, String>,
    pub(crate) identity: BTreeMap<String, Value>,
}

impl Secrets {
    /// What the lock holds of an entry.
    pub(crate) fn fingerprint(&self, name: &str) -> Option<Fingerprint> {
        let entry = self.identity.get(name)?;
        Some(Fingerprint::of_bytes(entry.to_string().as_bytes()))
    }
}

/// The real path of the secrets file: the one that is named, or else that in `state/`.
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
    for own in RESERVED.map(|own| dir.join(own)) {
        let own = disk::real_path(&own).map_err(|error| Error::unreadable(&own, error))?;
        if path.starts_with(own) {
            return Err(misplaced(&path, "is part of the directory's own state"));
        }
    }
    Ok(path)
}

/// The fault of a secrets file at a path that has another use.
pub(crate) fn misplaced(path: &Path, problem: &str) -> Error {
    let fix = "name another path with --secrets; if an identity is here already, move it there";
    let fault = Diagnostic::error(format!("{problem}, so it cannot hold the secrets"), fix);
    fault.named("identity").in_file(path.display()).into()
}

/// Whether a path is a pipe or a device, which can be read but not replaced.
pub(crate) fn is_pipe(path: &Path) -> Result<bool> {
    Ok(disk::metadata(path)?.is_some_and(|found| !found.is_file() && !found.is_dir()))
}

/// The secrets file, as it was when the store was opened.
pub(crate) struct SecretsFile {
    pub(crate) path: PathBuf,
    /// As on the disk. Absent if the file is.
    pub(crate) bytes: Option<Bytes>,
    pub(crate) is_pipe: bool,
    pub(crate) is_encrypted: bool,
    /// Whether git has left conflict markers in it.
    pub(crate) has_conflict: bool,
    /// Whether the content has entries from git that the file lacks.
    pub(crate) is_merged: bool,
    /// Why sops could not open it.
    pub(crate) undecryptable: Option<programs::Error>,
    /// `Ok(None)` if the file is absent, damaged or undecryptable.
    content: std::result::Result<Option<Secrets>, Guard>,
}

impl SecretsFile {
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
        let has_cipher_text = || String::from_utf8_lossy(on_disk).contains(sops::CIPHER_TEXT);
        Ok(Self {
            content: match &decrypted {
                Ok(plain) => state::from_json(plain.as_deref().unwrap_or(on_disk), &path),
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

    /// Whether it is written through sops. What was encrypted never becomes plain text.
    pub(crate) fn is_for_sops(&self) -> bool {
        self.is_encrypted || self.path.to_string_lossy().ends_with(".sops.json")
    }

    pub(crate) fn exists(&self) -> bool {
        self.bytes.is_some()
    }

    /// `None` if the file is absent or damaged.
    pub(crate) fn content(&self) -> Result<Option<&Secrets>> {
        match &self.content {
            Ok(content) => Ok(content.as_ref()),
            Err(guard) => Err(guard.clone().into()),
        }
    }

    /// The bytes to write for these secrets, unless the file already holds them. A pipe takes
    /// none, and the guards have seen to it that only what can be renewed is then lost.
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
            return seal(&value, &self.path, programs).map(Some);
        }
        state::to_json(secrets).map(Some)
    }

    /// No lock binds git, an editor, or a run on another machine.
    pub(crate) fn check_untouched(&self) -> Result<()> {
        if disk::read(&self.path)? != self.bytes {
            let path = self.path.display();
            return Err(Error::failed(format!(
                "{path} changed during the run, so nothing was written; run again"
            )));
        }
        Ok(())
    }

    pub(crate) fn stage(&self, bytes: &[u8]) -> Result<()> {
        disk::stage(&self.path, bytes, Care::SECRET_AND_IRREPLACEABLE)
    }

    pub(crate) fn land(&self) -> Result<()> {
        disk::land(&self.path)?;
        disk::flush_folder_of(&self.path)
    }

    pub(crate) fn discard_staged(&self) -> Result<()> {
        disk::discard_staged(&self.path)
    }
}

/// Encrypts secrets by the user's rule for `path`, and proves that they are hidden and not lost.
pub(crate) fn seal(secrets: &Value, path: &Path, programs: &Programs) -> Result<Vec<u8>> {
    let sealed = sops::encrypt(secrets.to_string().as_bytes(), path, programs).map_err(|error| {
        let fix = match error {
            programs::Error::Missing(_) => sops::advice(&error),
            _ => "add a rule for this path to .sops.yaml, such as: creation_rules: [{age: RECIPIENT}]",
        };
        refusal(path, format!("cannot be encrypted: {error}"), fix)
    })?;
    let visible: Value = serde_json::from_slice(&sealed).map_err(Error::failed)?;
    if has_plain_text(&visible["identity"]) || has_plain_text(&visible["data"]) {
        let fix = "give it a rule in .sops.yaml that has no encrypted_regex or other filter";
        return Err(refusal(path, "would hold keys in plain text".into(), fix));
    }
    let opened = sops::decrypt(&sealed, programs).map_err(|error| {
        let fix = "add your own key to its rule in .sops.yaml, and give that key to sops, such as with SOPS_AGE_KEY_FILE";
        refusal(path, format!("could not be decrypted again, so it is not written: {error}"), fix)
    })?;
    if opened
        .and_then(|plain| serde_json::from_slice(&plain).ok())
        .as_ref()
        != Some(secrets)
    {
        return Err(Error::failed(
            "sops did not give back the secrets that it had encrypted",
        ));
    }
    Ok(sealed)
}

fn refusal(path: &Path, problem: String, fix: &str) -> Error {
    Diagnostic::error(problem, fix)
        .named("identity")
        .in_file(path.display())
        .into()
}

fn has_plain_text(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.is_empty() && !text.starts_with(sops::CIPHER_TEXT),
        Value::Array(items) => items.iter().any(has_plain_text),
        Value::Object(fields) => fields.values().any(has_plain_text),
        Value::Number(_) | Value::Bool(_) => true,
        Value::Null => false,
    }
}
