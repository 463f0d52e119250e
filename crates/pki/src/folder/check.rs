//! Reads a PKI folder, and checks that its keys and certificates are complete, matching and valid.

use super::{AUTHORITIES, ClusterPki, FILES, Layout, SERVICE_ACCOUNT};
use crate::{Certificate, Details, Error, Key, pem_blocks, to_pem};
use jiff::{SignedDuration, Timestamp};
use std::{
    collections::BTreeMap,
    fs,
    io::{self, ErrorKind},
    os::unix::fs::PermissionsExt,
    path::Path,
};

/// The lifetime of the certificates that kubeadm signs with a CA. A CA that expires sooner gets a
/// warning.
const LEAF_LIFETIME: SignedDuration = SignedDuration::from_hours(365 * 24);
const MAX_FILE_BYTES: u64 = 1 << 20;

/// Why a PKI folder cannot be used. Each message completes a sentence that starts with the folder's
/// name, and gives paths relative to the folder.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    /// Nothing exists at the PKI folder's path.
    #[error("does not exist")]
    Absent,
    /// Something other than a folder, such as a file, is at the PKI folder's path.
    #[error("is not a directory")]
    NotAFolder,
    /// Files in the PKI folder cannot be read or written. Holds a message for each. This is
    /// separate from `Incomplete`, since following the advice for missing files would destroy a
    /// running cluster's CA.
    #[error("could not be accessed:\n  {}", .0.join("\n  "))]
    Io(Vec<String>),
    /// Required files of the PKI folder are absent or empty. Holds their relative paths.
    #[error("is incomplete. These files are missing or empty:\n  {}", .0.join("\n  "))]
    Incomplete(Vec<String>),
    /// Keys or certificates in the PKI folder are unusable, for example expired or mismatched.
    /// Holds a message for each error.
    #[error("cannot be used:\n  {}", .0.join("\n  "))]
    Invalid(Vec<String>),
}

/// Reads and checks every file of a PKI folder. Returns its content with any warnings, or else all
/// of its errors.
pub fn check(folder: &Path, now: Timestamp) -> Result<(ClusterPki, Vec<String>), Problem> {
    let layout = Layout::of(folder)?;
    let mut findings = Findings {
        layout,
        now,
        errors: Vec::new(),
        warnings: Vec::new(),
    };
    let files = findings.read(folder)?;
    let stems = AUTHORITIES
        .iter()
        .map(|(_, stem)| *stem)
        .chain([SERVICE_ACCOUNT])
        .map(|stem| layout.file_name(stem));
    let mut keys = Keys::new();
    for stem in stems {
        let name = format!("{stem}.key");
        if let Some(key) = findings.record_error(&name, Key::from_pem(&files[name.as_str()])) {
            keys.insert(stem, key);
        }
    }
    findings.check_shared_keys(&keys);
    let authorities = AUTHORITIES.map(|(_, stem)| {
        let stem = layout.file_name(stem);
        findings.check_authority(stem, &files[format!("{stem}.crt").as_str()], &keys)
    });
    let public_keys = findings.check_service_account(&files, &keys);

    if findings.errors.is_empty()
        && let Some(authorities) = authorities.into_iter().collect()
        && let Some(service_account) = keys.remove(layout.file_name(SERVICE_ACCOUNT))
        && let Some(service_account_public_keys) = public_keys
    {
        let pki = ClusterPki {
            authorities,
            service_account,
            service_account_public_keys,
        };
        return Ok((pki, findings.warnings));
    }
    Err(Problem::Invalid(findings.errors))
}

/// The private keys that were parsed from a PKI folder, by relative path without the extension,
/// such as `etcd/ca`.
type Keys = BTreeMap<&'static str, Key>;

/// The errors and warnings that are collected while a PKI folder is checked.
struct Findings {
    layout: Layout,
    now: Timestamp,
    errors: Vec<String>,
    warnings: Vec<String>,
}

impl Findings {
    /// Returns the value in `result`. On an error, records it with the name `file` in front, and
    /// returns `None`.
    fn record_error<T>(&mut self, file: &str, result: Result<T, Error>) -> Option<T> {
        result
            .map_err(|error| self.errors.push(format!("{file} {error}")))
            .ok()
    }

    /// Reads every required file of the PKI folder, and returns the contents by relative path.
    /// Fails if any is missing or unreadable. Records a warning for each private key that other
    /// users can read.
    fn read(&mut self, folder: &Path) -> Result<BTreeMap<&'static str, Vec<u8>>, Problem> {
        match fs::metadata(folder) {
            Ok(metadata) if metadata.is_dir() => {}
            Ok(_) => return Err(Problem::NotAFolder),
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(Problem::Absent),
            Err(error) => return Err(Problem::Io(vec![error.to_string()])),
        }
        let (mut files, mut absent, mut unreadable) = (BTreeMap::new(), Vec::new(), Vec::new());
        for name in FILES.map(|name| self.layout.file_name(name)) {
            match read_with_mode(&folder.join(name)) {
                Ok((bytes, mode)) => {
                    if name.ends_with(".key") && mode & 0o044 != 0 {
                        self.warnings
                            .push(format!("{name} is readable by others; run chmod 600 on it"));
                    }
                    files.insert(name, bytes);
                }
                Err(error)
                    if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
                {
                    absent.push(name.into())
                }
                Err(error) => unreadable.push(format!("cannot read {name}: {error}")),
            }
        }
        if !unreadable.is_empty() {
            Err(Problem::Io(unreadable))
        } else if !absent.is_empty() {
            Err(Problem::Incomplete(absent))
        } else {
            Ok(files)
        }
    }

    /// Reports each pair of files that hold the same key. That is an error for two CAs, and a
    /// warning for a CA and the service-account key.
    fn check_shared_keys(&mut self, keys: &Keys) {
        for ((first, key), (second, other)) in
            keys.iter().flat_map(|a| keys.iter().map(move |b| (a, b)))
        {
            if first < second && key.public_pem() == other.public_pem() {
                let same = format!("{first}.key and {second}.key are the same key");
                if *second == self.layout.file_name(SERVICE_ACCOUNT) {
                    self.warnings
                        .push(format!("{same}; use a separate key for service accounts"));
                } else {
                    self.errors.push(format!(
                        "{same}, so a client of one CA could pose as a client of the other; \
                         give each CA its own key"
                    ));
                }
            }
        }
    }

    /// Records an error if the private key `{stem}.key` matches none of `public_keys`, the DER keys
    /// from the file `name`. Does nothing if that private key is not in `keys`.
    fn require_match(&mut self, name: &str, stem: &str, public_keys: &[Vec<u8>], keys: &Keys) {
        if keys
            .get(stem)
            .is_some_and(|key| !public_keys.contains(&key.public_der()))
        {
            let other = keys
                .iter()
                .find(|(_, key)| public_keys.contains(&key.public_der()));
            let hint = other.map_or("restore the pair from a backup".into(), |(other, _)| {
                format!("the matching key is {other}.key, so the files may be swapped")
            });
            self.errors
                .push(format!("{stem}.key does not match {name}; {hint}"));
        }
    }

    /// Records any problems with the CA in `{stem}.crt` and `{stem}.key`, and returns its
    /// certificate and key if both can be parsed. `text` is the content of the `.crt` file. If that
    /// is a chain, the certificate that matches the key is used.
    fn check_authority(
        &mut self,
        stem: &str,
        text: &[u8],
        keys: &Keys,
    ) -> Option<(Certificate, Key)> {
        let name = format!("{stem}.crt");
        let chain = self.record_error(&name, Certificate::all_in(text))?;
        let public_keys = self.record_error(
            &name,
            chain.iter().map(public_key).collect::<Result<Vec<_>, _>>(),
        )?;
        self.require_match(&name, stem, &public_keys, keys);
        let key = keys.get(stem);
        let certificate = &chain[key
            .and_then(|key| {
                public_keys
                    .iter()
                    .position(|public_key| *public_key == key.public_der())
            })
            .unwrap_or(0)];
        let details = self.record_error(&name, certificate.details())?;
        if !details.may_sign {
            self.errors.push(format!(
                "{name} is not a CA: it needs CA:TRUE, \
                 and a key usage that allows certificate signing"
            ));
        }
        self.check_validity(&name, &details);
        Some((certificate.clone(), key?.clone()))
    }

    /// Records an error if the CA certificate in the file `name` has expired or is not yet valid,
    /// and a warning if it expires within [`LEAF_LIFETIME`] (a year).
    fn check_validity(&mut self, name: &str, details: &Details) {
        if details.not_after < self.now {
            self.errors.push(format!(
                "{name} expired on {}; renew it with the same key",
                details.not_after
            ));
        } else if details.not_before > self.now {
            self.errors.push(format!(
                "{name} is not yet valid: it starts on {}; check this machine's clock",
                details.not_before
            ));
        } else if self.now.duration_until(details.not_after) < LEAF_LIFETIME {
            self.warnings.push(format!(
                "{name} expires on {}, before the certificates that it will sign",
                details.not_after
            ));
        }
    }

    /// Records an error unless the service-account key `sa.key` matches a public key in `sa.pub`.
    /// Returns those public keys as PEM, or `None` if `sa.pub` cannot be parsed. `sa.pub` may hold
    /// a certificate, as the furyctl installer writes it, of which only the key is used.
    fn check_service_account(
        &mut self,
        files: &BTreeMap<&str, Vec<u8>>,
        keys: &Keys,
    ) -> Option<String> {
        let name = self.layout.file_name("master/sa.pub");
        let public_keys: Vec<_> = self.record_error(
            name,
            pem_blocks(&files[name]).and_then(|blocks| blocks.iter().map(as_public_key).collect()),
        )?;
        self.require_match(
            name,
            self.layout.file_name(SERVICE_ACCOUNT),
            &public_keys,
            keys,
        );
        Some(
            public_keys
                .iter()
                .map(|der| to_pem("PUBLIC KEY", der))
                .collect(),
        )
    }
}

/// Returns the DER of the public key in a PEM block, which is a public key or a certificate.
fn as_public_key(block: &pem::Pem) -> Result<Vec<u8>, Error> {
    match block.tag() {
        "CERTIFICATE" => public_key(&Certificate::from_der(block.contents())),
        "PUBLIC KEY" | "RSA PUBLIC KEY" => Ok(block.contents().to_vec()),
        _ => Err(Error::Unusable(
            "contains something other than public keys and certificates",
        )),
    }
}

fn public_key(certificate: &Certificate) -> Result<Vec<u8>, Error> {
    certificate.read(|parsed| parsed.public_key().raw.to_vec())
}

/// Returns a file's content and its mode. An empty file, or anything that is not a file, is
/// reported as not found.
pub(super) fn read_with_mode(path: &Path) -> io::Result<(Vec<u8>, u32)> {
    let metadata = fs::metadata(path)?;
    if metadata.len() == 0 || !metadata.is_file() {
        return Err(ErrorKind::NotFound.into());
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(ErrorKind::FileTooLarge.into());
    }
    Ok((fs::read(path)?, metadata.permissions().mode()))
}
