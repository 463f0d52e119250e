//! The password of `kubeadmin`, the cluster's first user.

use crate::{
    foundation::{groups::USER_DATA, plan::Plan},
    shared::{manifests::generated::ManifestFile, objects::secret},
};
use asset_graph::{Error, Files, Result, register};
use pki::random;
use serde::{Deserialize, Serialize};
use serde_json::json;

/// The characters of a password: letters and digits, except those that are easily misread.
const ALPHABET: &str = "abcdefghijkmnopqrstuvwxyzABCDEFGHIJKLMNPQRSTUVWXYZ23456789";

/// The `kubeadmin` user's password and its bcrypt hash. The hash is saved too, since its random
/// salt would otherwise change it on every run.
#[derive(Hash, Serialize, Deserialize)]
pub(crate) struct Password {
    password: String,
    hash: String,
}

asset!(
    /// Generates a random password for the `kubeadmin` user. It is saved in the secrets file and
    /// reused by later runs.
    Kubeadmin as IDENTITY = "kubeadmin-password", generate_password() -> Password
);
manifest!(
    /// Generates the Secret `kube-system/kubeadmin`, with the bcrypt hash of that user's password.
    KubeadminSecret = "kubeadmin-secret", render_secret(kubeadmin: Kubeadmin)
);
asset!(
    /// Generates `auth/kubeadmin-password`, with the `kubeadmin` user's password in plain text.
    KubeadminFile = "kubeadmin-password-file", render_file(kubeadmin: Kubeadmin) -> Files
);
register!(USER_DATA, |plan: Plan| plan
    .is_openshift()
    .then_some(KubeadminFile));

fn generate_password() -> Result<Password> {
    let groups = (0..4)
        .map(|_| random::text(ALPHABET, 5).map_err(Error::failed))
        .collect::<Result<Vec<_>>>()?;
    let password = groups.join("-");
    Ok(Password {
        hash: random::bcrypt(&password).map_err(Error::failed)?,
        password,
    })
}

fn render_secret(kubeadmin: &Password) -> Result<Vec<ManifestFile>> {
    let object = secret(
        "kube-system/kubeadmin",
        None,
        json!({"kubeadmin": kubeadmin.hash}),
    );
    Ok(vec![
        ManifestFile::new("openshift/99_kubeadmin-password-secret.yaml", object).secret(),
    ])
}

fn render_file(kubeadmin: &Password) -> Result<Files> {
    Ok(Files::new().with_secret("auth/kubeadmin-password", &kubeadmin.password))
}
