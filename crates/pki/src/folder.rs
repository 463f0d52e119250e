//! A folder with a kubeadm cluster's three CAs and its service-account key, in furyctl's layout or
//! in kubeadm's own.

mod check;
mod create;

pub use check::{Problem, check};
pub use create::create;

use crate::{Certificate, Key, Profile, Usage};
use std::{io::ErrorKind, path::Path};

/// Each CA's common name, and its files without their extension.
pub const AUTHORITIES: [(&str, &str); 3] = [
    ("kubernetes", "master/ca"),
    ("front-proxy-ca", "master/front-proxy-ca"),
    ("etcd-ca", "etcd/ca"),
];
const SERVICE_ACCOUNT: &str = "master/sa";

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

/// Where a folder has the files that furyctl has in `master/`.
#[derive(Clone, Copy)]
enum Layout {
    Furyctl,
    /// At the top, as in `/etc/kubernetes/pki`.
    Kubeadm,
}

impl Layout {
    fn of(folder: &Path) -> Result<Self, Problem> {
        Ok(
            if Self::Kubeadm.is_used_in(folder)? && !Self::Furyctl.is_used_in(folder)? {
                Self::Kubeadm
            } else {
                Self::Furyctl
            },
        )
    }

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

    /// From a file's name in furyctl's layout.
    fn file_name(self, name: &'static str) -> &'static str {
        match self {
            Self::Furyctl => name,
            Self::Kubeadm => name.trim_start_matches("master/"),
        }
    }
}

/// The files that must stay out of git.
pub fn key_files() -> impl Iterator<Item = &'static str> {
    FILES.into_iter().filter(|file| file.ends_with(".key"))
}

/// The profile that kubeadm gives a CA.
pub fn authority_profile(common_name: &str) -> Profile {
    Profile {
        dns_names: vec![common_name.into()],
        ..Profile::new(common_name, Usage::Authority, 3650)
    }
}

/// What a control-plane node needs for kubeadm to issue everything else.
#[derive(Clone, Hash)]
pub struct ClusterPki {
    /// The CAs, in the order of [`AUTHORITIES`]. A chain above an intermediate CA is left out: the
    /// controller manager signs only with a file of one certificate, and the API server would
    /// accept clients of every CA in it.
    pub authorities: Vec<(Certificate, Key)>,
    /// Signs the service accounts' tokens.
    pub service_account: Key,
    /// The keys that verify those tokens, as PEM. There are several during a rotation.
    pub service_account_public_keys: String,
}
