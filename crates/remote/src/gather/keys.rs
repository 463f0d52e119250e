//! Explains a refused login by the key files that were offered.
//!
//! The files are not checked beforehand, since ssh can use even a public key's file if the agent
//! has the private key.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};
use user_data::quote::shell;

/// Returns the advice for a host that has refused every login. `given` are the files after `--key`,
/// and `own` is the directory's key for the host.
pub(super) fn advice(given: &[PathBuf], own: Option<&Path>, target: &str) -> String {
    let keys = given.iter().map(PathBuf::as_path).chain(own);
    let faults = Vec::from_iter(keys.filter_map(fault));
    if !faults.is_empty() {
        return faults.join("; ");
    }
    let fix = match given {
        [] => "pass the private key for the config's sshKey with --key FILE",
        _ => "check that --key is the private key for the config's sshKey",
    };
    format!(
        "{fix}; if the key has a passphrase, load it into ssh-agent. `ssh {target}` must be able \
         to log in"
    )
}

/// Returns why ssh cannot use the file `key` and how to mend that, or `None` if nothing shows.
fn fault(key: &Path) -> Option<String> {
    let metadata = fs::metadata(key).ok()?;
    let name = shell(&key.to_string_lossy());
    if !metadata.is_file() {
        return Some(format!(
            "{name} is not a regular file: pass the path of a private key"
        ));
    }
    let bytes = fs::read(key).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let mode = metadata.permissions().mode() & 0o777;
    if ["ssh-", "ecdsa-", "sk-"]
        .iter()
        .any(|kind| text.starts_with(kind))
    {
        Some(format!(
            "{name} is a public key: pass the private key, which is usually the same path \
             without .pub"
        ))
    } else if !text.contains("PRIVATE KEY-----") {
        Some(format!(
            "{name} is not a private key in OpenSSH or PEM format: pass a key in one of these \
             formats"
        ))
    } else if mode & 0o077 != 0 {
        Some(format!(
            "ssh ignores a key that others can access, and {name} has mode {mode:04o}: run `chmod 600 {name}`"
        ))
    } else {
        None
    }
}
