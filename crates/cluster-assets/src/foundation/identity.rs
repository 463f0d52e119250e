//! The assets that generate a cluster's IDs, private keys and certificates, for all distributions.
//!
//! These values, together called the identity, are stored in the secrets file and reused by later
//! runs. An asset's name is its entry's name in that file and the argument that `rotate` takes, so
//! it must never change.

use super::{
    declare::{FromPlan, promised},
    inputs::{Clock, InstallConfig},
    plan::Plan,
};
use asset_graph::{Asset, Error, Kind, Result, Store, Values};
use install_config::{Config, KeyAlgorithm};
use pki::{Algorithm, Certificate, Key, Profile, random};
use serde::de::DeserializeOwned;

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

/// Returns the names of the secrets-file entries that are not secret: the cluster ID and the infra
/// ID. `state/lock.json` holds a copy of their values.
pub(crate) fn public_identity() -> Vec<String> {
    vec![ClusterId.name(), RandomInfraId.name()]
}

asset!(InfraId = "infra-name", infra_id(
    config: InstallConfig,
    random: Option<RandomInfraId> = |plan| plan.config.infra_id.is_none().then_some(RandomInfraId),
) -> String);

/// Returns the prefix for the names of the cluster's cloud resources: the config's `infraID`, or
/// else the generated `random` one.
fn infra_id(config: &Config, random: Option<&String>) -> Result<String> {
    let id = config.infra_id.as_ref().or(random);
    promised(id.cloned(), "an infra ID is set or generated")
}

/// Returns the algorithm for a kubeadm cluster's keys, which `pki.keyAlgorithm` sets.
pub(crate) fn algorithm(config: &Config) -> Algorithm {
    match config.key_algorithm() {
        KeyAlgorithm::Rsa2048 => Algorithm::Rsa2048,
        KeyAlgorithm::Rsa4096 => Algorithm::Rsa4096,
        KeyAlgorithm::EcdsaP256 => Algorithm::EcdsaP256,
    }
}

/// Returns the output of `asset` as the secrets file has it, or `None` if the file has no such entry.
pub(crate) fn stored<A>(store: &Store, asset: &A) -> Option<A::Output>
where
    A: Asset<Output: DeserializeOwned>,
{
    let wanted = asset.name();
    let (_, entry) = store.identity().find(|(name, _)| *name == wanted)?;
    serde_json::from_value(entry.clone()).ok()
}

/// Registers a path to which an asset writes the cluster's keys or IDs, such as `auth/kubeconfig`.
/// If a directory without state already has a file there, the file belongs to a cluster that
/// another program made, and the run stops.
pub(crate) struct IdentityPath(pub(crate) &'static str);
asset_graph::inventory::collect!(IdentityPath);

/// The asset that generates one private key, stored in the secrets file as `<stem>.key`. It depends
/// on no other asset, so no change to the config can replace the key.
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

/// The asset that issues one certificate, stored in the secrets file as `<key's stem>.crt`. The
/// certificate is reissued for the same key when it nears expiry, or when its profile or issuer
/// changes.
#[derive(Clone, Hash)]
pub(crate) struct CertificateAsset {
    pub(crate) key: KeyAsset,
    /// The certificate's subject, names, uses and lifetime.
    pub(crate) profile: Profile,
    /// The asset of the CA certificate that signs this certificate, or `None` for a self-signed
    /// one.
    pub(crate) issuer: Option<Box<Self>>,
}

/// A certificate's asset and its private key's asset, for another asset to depend on together.
pub(crate) type Pair = (CertificateAsset, KeyAsset);
/// The certificate and the private key that a [`Pair`] of assets has generated.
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
