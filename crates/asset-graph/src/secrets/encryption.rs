//! Encrypts the secrets with sops, and checks the result before it is written.

use crate::error::{Error, Result};
use diagnostic::Diagnostic;
use programs::{Programs, sops};
use serde_json::Value;
use std::path::Path;

/// Encrypts `secrets` with the rule in the user's `.sops.yaml` for `path`. Fails if a stored key or
/// ID is left in plain text, or if the result does not decrypt to `secrets` again.
pub(crate) fn encrypt_verified(
    secrets: &Value,
    path: &Path,
    programs: &Programs,
) -> Result<Vec<u8>> {
    let encrypted = sops::encrypt(secrets.to_string().as_bytes(), path, programs).map_err(|error| {
        let fix = match error {
            programs::Error::Missing(_) => sops::advice(&error),
            _ => "add a rule for this path to .sops.yaml, such as: creation_rules: [{age: RECIPIENT}]",
        };
        refusal(path, format!("cannot be encrypted: {error}"), fix)
    })?;
    let visible: Value = serde_json::from_slice(&encrypted).map_err(Error::failed)?;
    if has_plain_text(&visible["identity"]) || has_plain_text(&visible["data"]) {
        let fix =
            "use a rule in .sops.yaml without encrypted_regex or any other filter for this file";
        return Err(refusal(path, "would hold keys in plain text".into(), fix));
    }
    let opened = sops::decrypt(&encrypted, programs).map_err(|error| {
        let fix = "add your own key to the rule for this file in .sops.yaml, and pass that key to sops, for example with SOPS_AGE_KEY_FILE";
        refusal(path, format!("could not be decrypted again after encryption, so it was not written: {error}"), fix)
    })?;
    if opened
        .and_then(|plain| serde_json::from_slice(&plain).ok())
        .as_ref()
        != Some(secrets)
    {
        return Err(Error::failed(
            "the secrets that sops decrypted differ from those that it encrypted",
        ));
    }
    Ok(encrypted)
}

/// Returns the error for a secrets file that cannot be encrypted safely.
fn refusal(path: &Path, problem: String, fix: &str) -> Error {
    Diagnostic::error(problem, fix)
        .named("identity")
        .in_file(path.display())
        .into()
}

/// Returns whether sops left any scalar in `value` unencrypted. Nulls and empty strings do not
/// count.
fn has_plain_text(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.is_empty() && !text.starts_with(sops::ENCRYPTED_PREFIX),
        Value::Array(items) => items.iter().any(has_plain_text),
        Value::Object(fields) => fields.values().any(has_plain_text),
        Value::Number(_) | Value::Bool(_) => true,
        Value::Null => false,
    }
}
