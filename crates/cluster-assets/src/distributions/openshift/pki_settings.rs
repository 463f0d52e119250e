//! The PKI object, which tells the cluster's operators which type of key to use when they rotate the
//! CAs.

use super::{
    certificates::authorities,
    signers::{DEFAULT, GATE, configured},
};
use crate::{
    foundation::{identity::KeyAsset, inputs::InstallConfig},
    shared::{manifests::generated::ManifestFile, objects::object},
};
use asset_graph::{Diagnostic, Result};
use install_config::{Config, Curve};
use pki::{Algorithm, Key};
use serde_json::{Value, json};

manifest!(
    /// Generates the PKI object if its feature gate is on.
    PkiSettings = "pki-settings", render(
        config: InstallConfig,
        keys: Vec<KeyAsset> = |plan| keys_to_check(plan.config()),
    )
);

/// Returns the assets of the CAs' keys, if they must be of a type that the config names. An
/// installed cluster has its own CAs by now, so there the type no longer matters.
fn keys_to_check(config: &Config) -> Vec<KeyAsset> {
    match configured(config) {
        Some(algorithm) if !config.is_installed() => authorities()
            .map(|name| KeyAsset::new(name, algorithm))
            .collect(),
        _ => Vec::new(),
    }
}

fn render(config: &Config, keys: Vec<&Key>) -> Result<Vec<ManifestFile>> {
    if !config.has_gate(GATE) {
        return Ok(Vec::new());
    }
    let configured = configured(config);
    // Only `rotate` replaces a key, so the keys of an earlier run may be of another type.
    if keys.iter().any(|key| key.algorithm() != configured) {
        let error = Diagnostic::error(
            "does not match the keys of this directory's existing CAs",
            "undo the change, or if no machine has booted yet, run `installer rotate --all`",
        );
        return Err(error
            .named("invalid-config")
            .in_field("pki.signerCertificates")
            .into());
    }
    let management = match configured {
        Some(algorithm) => json!({
            "mode": "Custom",
            "custom": {"defaults": key_settings(DEFAULT), "signerCertificates": key_settings(algorithm)},
        }),
        None => json!({"mode": "Default"}),
    };
    let body = json!({"spec": {"certificateManagement": management}});
    let pki = object("config.openshift.io/v1alpha1", "PKI", "cluster", body);
    Ok(vec![ManifestFile::new(
        "manifests/cluster-pki-02-config.yaml",
        pki,
    )])
}

/// Returns the PKI object's description of a type of key.
fn key_settings(algorithm: Algorithm) -> Value {
    let rsa = |size: u32| json!({"key": {"algorithm": "RSA", "rsa": {"keySize": size}}});
    let ecdsa = |curve: Curve| json!({"key": {"algorithm": "ECDSA", "ecdsa": {"curve": curve}}});
    match algorithm {
        Algorithm::EcdsaP256 => ecdsa(Curve::P256),
        Algorithm::EcdsaP384 => ecdsa(Curve::P384),
        Algorithm::EcdsaP521 => ecdsa(Curve::P521),
        Algorithm::Rsa2048 => rsa(2048),
        Algorithm::Rsa3072 => rsa(3072),
        Algorithm::Rsa4096 => rsa(4096),
    }
}
