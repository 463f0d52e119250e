//! Creates a PKI folder, which holds a kubeadm cluster's three CAs and its service-account key
//! pair, or adds the files that an existing one lacks.

use super::{
    AUTHORITIES, FILES, Layout, Problem, SERVICE_ACCOUNT, authority_profile, check::read_with_mode,
};
use crate::{Algorithm, Certificate, Error, Key};
use jiff::Timestamp;
use std::{
    fs::{DirBuilder, File, Permissions},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    path::Path,
};

/// Generates the CA and service-account files that the PKI folder lacks, and returns their paths
/// within it. No file is ever replaced, and each key is written before its certificate, so an
/// interrupted run can be repeated. Fails if a certificate or a public key exists without its
/// private key.
pub fn create(folder: &Path, algorithm: Algorithm, now: Timestamp) -> Result<Vec<String>, Problem> {
    let layout = Layout::of(folder)?;
    let missing_keys: Vec<String> = FILES
        .into_iter()
        .map(|name| layout.file_name(name))
        .filter(|name| exists(folder, name))
        .map(|name| name.replace(".crt", ".key").replace(".pub", ".key"))
        .filter(|key| !exists(folder, key))
        .collect();
    if !missing_keys.is_empty() {
        return Err(Problem::Incomplete(missing_keys));
    }

    let mut written = Vec::new();
    let authorities = AUTHORITIES
        .into_iter()
        .map(|(name, stem)| (Some(name), stem, "crt"));
    for (common_name, stem, extension) in authorities.chain([(None, SERVICE_ACCOUNT, "pub")]) {
        let stem = layout.file_name(stem);
        let (key_name, public_name) = (format!("{stem}.key"), format!("{stem}.{extension}"));
        if exists(folder, &public_name) {
            continue;
        }
        let key = if exists(folder, &key_name) {
            let bytes = read_with_mode(&folder.join(&key_name))
                .map(|(bytes, _)| bytes)
                .map_err(|error| Problem::Io(vec![format!("cannot read {key_name}: {error}")]))?;
            Key::from_pem(&bytes).map_err(|error| unusable(&key_name, error))?
        } else {
            let key = Key::generate(algorithm).map_err(|error| unusable(&key_name, error))?;
            write_file(folder, &key_name, key.private_pem(), 0o600)?;
            written.push(key_name.clone());
            key
        };
        if let Some(name) = common_name {
            let certificate = Certificate::issue(&authority_profile(name), &key, None, now)
                .map_err(|error| unusable(&key_name, error))?;
            write_file(folder, &public_name, certificate.pem(), 0o644)?;
        } else {
            write_file(folder, &public_name, key.public_pem(), 0o644)?;
        }
        written.push(public_name);
    }
    Ok(written)
}

/// Returns whether anything is at the path, even a dangling symbolic link.
fn exists(folder: &Path, name: &str) -> bool {
    folder.join(name).symlink_metadata().is_ok()
}

fn unusable(name: &str, error: Error) -> Problem {
    Problem::Invalid(vec![format!("{name} {error}")])
}

fn write_file(folder: &Path, name: &str, text: &str, mode: u32) -> Result<(), Problem> {
    write_new(&folder.join(name), text, mode)
        .map_err(|error| Problem::Io(vec![format!("cannot write {name}: {error}")]))
}

/// Writes a file atomically and durably, and creates its folder with mode 0700. Fails if the file
/// exists.
fn write_new(path: &Path, text: &str, mode: u32) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)?;
    let mut file = tempfile::Builder::new()
        .suffix(".installer-new")
        .tempfile_in(folder)?;
    file.as_file()
        .set_permissions(Permissions::from_mode(mode))?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist_noclobber(path)?;
    File::open(folder)?.sync_all()
}
