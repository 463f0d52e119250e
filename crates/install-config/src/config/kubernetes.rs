//! The sections for the distributions other than OpenShift: `kubernetes`, `pki` and
//! `existingCluster`.

use super::{
    declare::{choices, sections},
    openshift::SignerCertificates,
};
use jiff::SignedDuration;
use std::net::IpAddr;

sections! {
    /// The config's `kubernetes` section: cluster-wide settings for kubeadm and AKS.
    #[derive(Default)]
    #[serde(default)]
    pub struct Kubernetes {
        /// The Kubernetes version as MAJOR.MINOR.PATCH, without a `v`. It is `Some` exactly when
        /// the config's `distribution` is `kubernetes` or `aks`.
        pub version: Option<String>,
        /// The API server's address as HOST:PORT. It is `Some` exactly when the config's
        /// `distribution` is `kubernetes`.
        pub endpoint: Option<String>,
        /// The additional names and addresses in the API server's certificate.
        #[serde(rename = "extraSANs")]
        pub extra_sans: Vec<String>,
        /// The API's virtual IP address, which one ready control-plane node holds at a time.
        pub vip: Option<IpAddr>,
        /// Whether Secrets are encrypted in etcd.
        pub encrypt_secrets: bool,
        /// The URL of a mirror from which nodes download Kubernetes, instead of the public sites.
        /// It has no final slash, and may hold a password.
        #[serde(rename = "packageURL")]
        pub package_url: Option<String>,
        /// The fingerprint of the only key that apt trusts for Kubernetes' packages.
        pub package_key_fingerprint: Option<String>,
        /// How long a bootstrap token is valid on AKS. It is `None` if tokens never expire, and on
        /// the other distributions.
        #[serde(rename = "bootstrapTokenTTL", deserialize_with = "unless_zero_duration")]
        pub bootstrap_token_ttl: Option<SignedDuration>,
    }

    /// The config's `pki` section: where a cluster's CAs are stored, and the type of its keys.
    #[derive(Default)]
    #[serde(default)]
    pub struct Pki {
        /// The folder that holds the CAs' certificates and keys, or `None` if they are stored in
        /// the install directory's secrets file.
        pub folder: Option<String>,
        /// The algorithm of the keys that are generated for a kubeadm cluster.
        pub key_algorithm: KeyAlgorithm,
        /// The type of OpenShift's CAs, or `None` for the release's default.
        pub signer_certificates: Option<SignerCertificates>,
    }

    /// A cluster that was created elsewhere, and that the nodes join.
    pub struct ExistingCluster {
        /// The existing cluster's name at its cloud provider. It defaults to `metadata.name`.
        pub name: String,
        /// The https URL of the cluster's API server.
        pub endpoint: String,
        /// The cluster's CA certificates, as PEM.
        pub certificate_authority: String,
    }
}

choices! {
    /// The algorithm and size of a generated key.
    #[derive(Default)]
    pub enum KeyAlgorithm {
        /// ECDSA on the curve P-256.
        #[default]
        EcdsaP256 = "ecdsa-p256",
        /// RSA with 2,048 bits.
        Rsa2048 = "rsa-2048",
        /// RSA with 4,096 bits.
        Rsa4096 = "rsa-4096",
    }
}

/// Reads a duration for which zero means "for ever", and returns `None` for zero.
fn unless_zero_duration<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<SignedDuration>, D::Error> {
    let duration: SignedDuration = serde::Deserialize::deserialize(deserializer)?;
    Ok((!duration.is_zero()).then_some(duration))
}
