//! The PKI folder, which holds a kubeadm cluster's three CAs and its service-account key. The files
//! may be laid out as furyctl or as kubeadm writes them.

mod check;
mod create;

pub use check::{Problem, check};
pub use create::create;

use crate::{Certificate, Key, Profile, Usage};
use std::{io::ErrorKind, path::Path};

/// The three CAs: each one's common name, and the path of its `.crt` and `.key` files without the
/// extension, in furyctl's layout.
pub const AUTHORITIES: [(&str, &str); 3] = [
    ("kubernetes", "master/ca"),
    ("front-proxy-ca", "master/front-proxy-ca"),
    ("etcd-ca", "etcd/ca"),
];
/// The path of the service-account key's `.key` and `.pub` files without the extension, in
/// furyctl's layout.
const SERVICE_ACCOUNT: &str = "master/sa";

/// Every file of a complete folder, in furyctl's layout.
const FILES: [&str; 8] = [
    "master/ca.crt",
    "master/ca.key",
    "master/front-proxy-ca.crt",
    "master/front-proxy-ca.key",
    "master/sa.key",
    "master/sa.pub",
    "etcd/ca.crt",
    "etcd/ca.key",
];

/// The arrangement of a folder's files. Both layouts have etcd's CA in `etcd/`.
#[derive(Clone, Copy)]
enum Layout {
    /// The files other than etcd's are in `master/`.
    Furyctl,
    /// The files other than etcd's are at the top, as in `/etc/kubernetes/pki`.
    Kubeadm,
}

impl Layout {
    /// Detects a folder's layout. It is furyctl's unless only files of kubeadm's layout exist.
    fn of(folder: &Path) -> Result<Self, Problem> {
        Ok(
            if Self::Kubeadm.is_used_in(folder)? && !Self::Furyctl.is_used_in(folder)? {
                Self::Kubeadm
            } else {
                Self::Furyctl
            },
        )
    }

    /// Returns whether the folder has any file that only this layout has.
    fn is_used_in(self, folder: &Path) -> Result<bool, Problem> {
        for name in FILES.into_iter().filter(|name| name.starts_with("master/")) {
            let name = self.file_name(name);
            match folder.join(name).symlink_metadata() {
                Ok(_) => return Ok(true),
                Err(error)
                    if [ErrorKind::NotFound, ErrorKind::NotADirectory].contains(&error.kind()) => {}
                Err(error) => {
                    return Err(Problem::Io(vec![format!("cannot read {name}: {error}")]));
                }
            }
        }
        Ok(false)
    }

    /// Translates a path from furyctl's layout to this one.
    fn file_name(self, name: &'static str) -> &'static str {
        match self {
            Self::Furyctl => name,
            Self::Kubeadm => name.trim_start_matches("master/"),
        }
    }
}

/// Returns the paths of the private keys in furyctl's layout. These files must stay out of git.
pub fn key_files() -> impl Iterator<Item = &'static str> {
    FILES.into_iter().filter(|file| file.ends_with(".key"))
}

/// Returns the profile that kubeadm gives a CA: ten years, with its common name as a DNS name.
pub fn authority_profile(common_name: &str) -> Profile {
    Profile {
        dns_names: vec![common_name.into()],
        ..Profile::new(common_name, Usage::Authority, 3650)
    }
}

/// The content of a PKI folder. From these, kubeadm on a control-plane node issues every other
/// certificate.
#[derive(Clone, Hash)]
pub struct ClusterPki {
    /// The CAs, in the order of [`AUTHORITIES`]. A chain above an intermediate CA is left out: the
    /// controller manager signs only with a file of one certificate, and the API server would
    /// accept clients of every CA in it.
    pub authorities: Vec<(Certificate, Key)>,
    /// The key that signs the tokens of service accounts.
    pub service_account: Key,
    /// The public keys that verify the tokens of service accounts, as PEM. There are several while
    /// the key is being rotated.
    pub service_account_public_keys: String,
}
