//! Reads and creates the PKI folder, which holds a kubeadm cluster's three CAs and its
//! service-account key. The files may be laid out as kubeadm writes them, or as furyctl (another
//! Kubernetes installer) does, with most of them in `master/`.

mod check;
mod create;

pub use check::{Problem, check};
pub use create::create;

use crate::{Certificate, Key, Profile, Usage};
use std::{io::ErrorKind, path::Path};

/// The three CAs of a kubeadm cluster: each one's common name, and the path of its `.crt` and
/// `.key` files in the PKI folder, without the extension. In kubeadm's own layout the paths lack
/// `master/`.
pub const AUTHORITIES: [(&str, &str); 3] = [
    ("kubernetes", "master/ca"),
    ("front-proxy-ca", "master/front-proxy-ca"),
    ("etcd-ca", "etcd/ca"),
];
/// The path of the service-account key's `.key` and `.pub` files in the PKI folder, without the
/// extension. This is the path in furyctl's [`Layout`]; in kubeadm's it is just `sa`.
const SERVICE_ACCOUNT: &str = "master/sa";

/// Every file that a PKI folder must have, relative to the folder. In kubeadm's own layout the
/// paths lack `master/`.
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

/// How the files in a PKI folder are arranged: as the furyctl installer does it, or as kubeadm
/// does. Either way, etcd's CA is in `etcd/`.
#[derive(Clone, Copy)]
enum Layout {
    /// The layout of the furyctl installer: etcd's CA is in the PKI folder's `etcd/`, and all other
    /// files are in its `master/`.
    Furyctl,
    /// The layout of kubeadm's `/etc/kubernetes/pki`: etcd's CA is in `etcd/`, and all other files
    /// are directly in the PKI folder.
    Kubeadm,
}

impl Layout {
    /// Detects a PKI folder's layout. It is `Kubeadm` if files such as `ca.crt` are directly in the
    /// folder and none is in `master/`. Otherwise, even for an empty folder, it is `Furyctl`.
    fn of(folder: &Path) -> Result<Self, Problem> {
        Ok(
            if Self::Kubeadm.is_used_in(folder)? && !Self::Furyctl.is_used_in(folder)? {
                Self::Kubeadm
            } else {
                Self::Furyctl
            },
        )
    }

    /// Returns whether `folder` has any key or certificate file where this layout puts it. etcd's
    /// files do not count, since they are in the same place in both layouts.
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

    /// Converts a path such as `master/ca.crt` to the same file's path in this layout: unchanged
    /// for `Furyctl`, and without `master/` for `Kubeadm`.
    fn file_name(self, name: &'static str) -> &'static str {
        match self {
            Self::Furyctl => name,
            Self::Kubeadm => name.trim_start_matches("master/"),
        }
    }
}

/// Returns the paths of the private keys within a newly created PKI folder, such as
/// `master/ca.key`. These files must stay out of git.
pub fn key_files() -> impl Iterator<Item = &'static str> {
    FILES.into_iter().filter(|file| file.ends_with(".key"))
}

/// Returns the settings for a CA certificate like kubeadm's: valid for ten years, with
/// `common_name` also as a DNS name.
pub fn authority_profile(common_name: &str) -> Profile {
    Profile {
        dns_names: vec![common_name.into()],
        ..Profile::new(common_name, Usage::Authority, 3650)
    }
}

/// The CAs and the service-account key read from a PKI folder. kubeadm on a control-plane node uses
/// the CAs to issue every other certificate.
#[derive(Clone, Hash)]
pub struct ClusterPki {
    /// Each CA's certificate and key, in the order of [`AUTHORITIES`]. For an intermediate CA, the
    /// rest of its chain is left out: the controller manager needs a file of one certificate to
    /// sign with, and the API server would accept clients of every CA in the chain.
    pub authorities: Vec<(Certificate, Key)>,
    /// The key that signs the tokens of service accounts.
    pub service_account: Key,
    /// The public keys that verify the tokens of service accounts, as PEM. There are several while
    /// the key is being rotated.
    pub service_account_public_keys: String,
}
