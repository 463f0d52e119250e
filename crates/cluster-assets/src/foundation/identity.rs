//! The assets of the identity that all distributions use: IDs, keys and certificates.
//!
//! The identity is generated once and then kept. Each asset's name is its key in the secrets file
//! and the name that `rotate` takes, so it must never change.

use super::{
    declare::{FromPlan, promised},
    inputs::{Clock, InstallConfig},
    plan::Plan,
};
use asset_graph::{Asset, Error, Kind, Result, Values};
use install_config::{Config, KeyAlgorithm};
use pki::{Algorithm, Certificate, Key, Profile, random};

asset!(ClusterId as IDENTITY = "cluster-id", cluster_id() -> String);

/// Generates the cluster's ID, a random UUID.
fn cluster_id() -> Result<String> {
    Ok(
        uuid::Builder::from_random_bytes(random::bytes().map_err(Error::failed)?)
            .into_uuid()
            .to_string(),
    )
}

asset!(RandomInfraId as IDENTITY = "infra-id", random_infra_id(config: InstallConfig) -> String);

/// Generates the prefix of the names of the cluster's cloud resources: the cluster's name and a
/// random suffix. It has at most 27 characters, to leave room in those names. The suffix has no
/// vowels, so it spells no word.
fn random_infra_id(config: &Config) -> Result<String> {
    let words: Vec<&str> = config
        .name
        .split(['.', '-'])
        .filter(|word| !word.is_empty())
        .collect();
    let stem: String = words.join("-").chars().take(21).collect();
    let suffix = random::text("bcdfghjklmnpqrstvwxz2456789", 5).map_err(Error::failed)?;
    Ok(format!("{}-{suffix}", stem.trim_end_matches('-')))
}

/// Returns the names of the identity's assets that are not secret. The lock holds their values.
pub(crate) fn public_identity() -> Vec<String> {
    vec![ClusterId.name(), RandomInfraId.name()]
}

asset!(InfraId = "infra-name", infra_id(
    config: InstallConfig,
    random: Option<RandomInfraId> = |plan| plan.config.infra_id.is_none().then_some(RandomInfraId),
) -> String);

/// Returns the config's `infraID`, or else the generated one.
fn infra_id(config: &Config, random: Option<&String>) -> Result<String> {
    let id = config.infra_id.as_ref().or(random);
    promised(id.cloned(), "an infra ID is given or drawn")
}

/// Returns the algorithm for a kubeadm cluster's keys, which `pki.keyAlgorithm` sets.
pub(crate) fn algorithm(config: &Config) -> Algorithm {
    match config.key_algorithm() {
        KeyAlgorithm::Rsa2048 => Algorithm::Rsa2048,
        KeyAlgorithm::Rsa4096 => Algorithm::Rsa4096,
        KeyAlgorithm::EcdsaP256 => Algorithm::EcdsaP256,
    }
}

/// A path to which an asset writes part of the identity, such as `auth/kubeconfig`. In a directory
/// without state, a file at such a path belongs to another program's cluster, and stops the run.
pub(crate) struct IdentityPath(pub(crate) &'static str);
asset_graph::inventory::collect!(IdentityPath);

/// The asset of one private key, named `STEM.key`. It has no parents, so no change to the config
/// can replace the key.
#[derive(Clone, Hash)]
pub(crate) struct KeyAsset {
    stem: String,
    algorithm: Algorithm,
}

impl KeyAsset {
    pub(crate) fn new(stem: &str, algorithm: Algorithm) -> Self {
        Self {
            stem: stem.into(),
            algorithm,
        }
    }

    /// Returns the asset of a user's SSH key. The key is P-256, which is quick to generate and
    /// which FIPS mode allows.
    pub(crate) fn for_ssh(user: &str) -> Self {
        Self::new(&format!("{user}-ssh"), Algorithm::EcdsaP256)
    }
}

impl Asset for KeyAsset {
    type Plan = Plan;
    type Output = Key;
    type Parents = ();
    const KIND: Kind<Key> = Kind::IDENTITY;

    fn name(&self) -> String {
        format!("{}.key", self.stem)
    }

    fn parents(&self, _: &Plan) {}

    fn generate(&self, (): ()) -> Result<Key> {
        Key::generate(self.algorithm).map_err(Error::failed)
    }
}

/// The asset of one certificate, named after its key as `STEM.crt`. It is renewed on the same key
/// when it nears its end, or when its profile or issuer changes.
#[derive(Clone, Hash)]
pub(crate) struct CertificateAsset {
    pub(crate) key: KeyAsset,
    /// The certificate's subject, names, uses and lifetime.
    pub(crate) profile: Profile,
    /// The certificate of the CA that signs this one, or `None` if it signs itself.
    pub(crate) issuer: Option<Box<Self>>,
}

/// The assets of a certificate and its key, as one parent.
pub(crate) type Pair = (CertificateAsset, KeyAsset);
/// The outputs of a [`Pair`].
pub(crate) type PairValues<'a> = (&'a Certificate, &'a Key);

impl CertificateAsset {
    pub(crate) fn with_key(self) -> Pair {
        let key = self.key.clone();
        (self, key)
    }
}

impl Asset for CertificateAsset {
    type Plan = Plan;
    type Output = Certificate;
    type Parents = (Clock, KeyAsset, Option<Pair>);
    const KIND: Kind<Certificate> = Kind::RENEWABLE;

    fn name(&self) -> String {
        format!("{}.crt", self.key.stem)
    }

    fn parents(&self, plan: &Plan) -> Self::Parents {
        (
            Clock::from_plan(plan),
            self.key.clone(),
            self.issuer.clone().map(|issuer| issuer.with_key()),
        )
    }

    fn generate(&self, (now, key, issuer): Values<'_, Self>) -> Result<Certificate> {
        Certificate::issue(&self.profile, key, issuer, now.0).map_err(Error::failed)
    }

    fn renewal(&self, kept: &Certificate, (now, key, issuer): Values<'_, Self>) -> Option<String> {
        kept.renewal(
            &self.profile,
            key,
            issuer.map(|(certificate, _)| certificate),
            now.0,
        )
        .map(String::from)
    }
}
