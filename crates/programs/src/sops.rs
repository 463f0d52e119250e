//! Recognizes the files that sops has encrypted, and runs sops to decrypt and encrypt.

use crate::{Error, Programs, run};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;
use std::{collections::BTreeMap, path::Path};

/// The prefix of every value that sops has encrypted.
pub const ENCRYPTED_PREFIX: &str = "ENC[AES256_GCM,";

/// The exit codes with which sops reports a corrupt file: a value cannot be decrypted, or the
/// checksum (MAC) is missing or wrong.
const DAMAGED_EXIT_CODES: [i32; 4] = [24, 25, 51, 52];

/// The exit code with which sops reports that it could not get the file's data key with any key.
const NO_KEY_EXIT_CODE: i32 = 128;

/// The top level of a YAML or JSON file that sops has encrypted.
#[derive(Deserialize)]
struct EncryptedFile {
    #[serde(rename = "sops")]
    _metadata: Metadata,
    /// The file's `data` key. When sops encrypts a file as binary, it stores the whole content
    /// there as one string.
    data: Option<Value>,
    #[serde(flatten)]
    other_keys: BTreeMap<String, IgnoredAny>,
}

/// The `sops` section that sops adds to a file that it encrypts. The `mac` field is required, so
/// that a user's own key named `sops` is not mistaken for this section.
#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "mac")]
    _checksum: IgnoredAny,
}

/// Returns whether `bytes` are a file that sops has encrypted.
pub fn is_encrypted(bytes: &[u8]) -> bool {
    formats(bytes).is_some()
}

/// Returns the `--input-type` and `--output-type` with which to decrypt a file, or `None` if sops
/// has not encrypted it. sops would guess them from the file's name, which does not work for a name
/// such as `pull-secret.enc`.
fn formats(bytes: &[u8]) -> Option<[&'static str; 2]> {
    let text = str::from_utf8(bytes).ok()?;
    if !text.contains(ENCRYPTED_PREFIX) {
        return None;
    }
    for line in text.lines() {
        if line.starts_with("sops_mac=") {
            return Some(["dotenv"; 2]);
        } else if line == "[sops]" {
            return Some(["ini"; 2]);
        }
    }
    let documents = yaml::documents(&yaml::decode(bytes).ok()?).ok()?;
    let file = EncryptedFile::deserialize(documents.first()?).ok()?;
    if !text.trim_start().starts_with('{') {
        Some(["yaml"; 2])
    } else if file.other_keys.is_empty() && file.data.as_ref().is_some_and(Value::is_string) {
        Some(["json", "binary"])
    } else {
        Some(["json"; 2])
    }
}

/// Returns the plain text of a file that sops has encrypted, or `None` for any other file.
pub fn decrypt(bytes: &[u8], programs: &Programs) -> Result<Option<Vec<u8>>, Error> {
    let Some([input, output]) = formats(bytes) else {
        return Ok(None);
    };
    let mut command = programs.command("sops");
    command.args(["--decrypt", "--input-type", input, "--output-type", output]);
    let finished = run("sops", command.arg("/dev/stdin"), bytes)?;
    let status = finished.status.code();
    if status == Some(NO_KEY_EXIT_CODE) {
        for line in String::from_utf8_lossy(&finished.stderr).lines() {
            tracing::debug!("sops: {line}");
        }
        return Err(Error::NoKey);
    }
    match finished.into_output() {
        Err(Error::Failed(_, stderr))
            if status.is_some_and(|status| DAMAGED_EXIT_CODES.contains(&status)) =>
        {
            Err(Error::Damaged(stderr))
        }
        result => result.map(Some),
    }
}

/// Encrypts `json` with sops, and returns the result without writing it. `path` is the absolute
/// path at which it will be stored, which selects the keys in the user's `.sops.yaml`.
pub fn encrypt(json: &[u8], path: &Path, programs: &Programs) -> Result<Vec<u8>, Error> {
    let mut command = programs.command("sops");
    // sops searches for its config from the current folder upwards, and not from the file's.
    let mut rules = path.ancestors().map(|folder| folder.join(".sops.yaml"));
    if !programs.has_variable("SOPS_CONFIG")
        && let Some(rules) = rules.find(|rules| yaml::may_exist(rules))
    {
        command.arg("--config").arg(rules);
    }
    command.args(["--encrypt", "--input-type", "json", "--output-type", "json"]);
    command.arg("--filename-override").arg(path);
    run("sops", command.arg("/dev/stdin"), json)?.into_output()
}

/// Returns what the user can do about a file that could not be decrypted.
pub fn advice(error: &Error) -> &'static str {
    match error {
        Error::Missing(_) => "install sops 3.9 or later, and put it on the PATH",
        Error::Damaged(_) => "restore the file from git, and edit it only with sops",
        Error::NoKey => {
            "give sops a key that decrypts the file, for example with SOPS_AGE_KEY_FILE; to see \
             which keys were tried, run `sops decrypt FILE`"
        }
        Error::Failed(..) => {
            "give sops a key that decrypts the file, for example with SOPS_AGE_KEY_FILE; `sops \
             decrypt FILE` must work"
        }
    }
}
