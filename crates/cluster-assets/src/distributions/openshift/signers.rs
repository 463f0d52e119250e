//! Chooses the type of the CAs' keys.

use install_config::{Config, Curve};
use pki::Algorithm;

/// The feature gate without which every key is RSA with 2,048 bits.
pub(super) const GATE: &str = "ConfigurablePKI";
/// The type of key that is used with [`GATE`], unless the config names another.
pub(super) const DEFAULT: Algorithm = Algorithm::Rsa4096;

/// Returns the algorithm for a new CA's key.
pub(super) fn algorithm(config: &Config) -> Algorithm {
    if config.has_gate(GATE) {
        configured(config).unwrap_or(DEFAULT)
    } else {
        Algorithm::Rsa2048
    }
}

/// Returns the algorithm that `pki.signerCertificates` names, if the config has that section.
pub(super) fn configured(config: &Config) -> Option<Algorithm> {
    let key = &config.pki.as_ref()?.signer_certificates.as_ref()?.key;
    Some(match key.ecdsa.as_ref().map(|ecdsa| ecdsa.curve) {
        Some(Curve::P256) => Algorithm::EcdsaP256,
        Some(Curve::P384) => Algorithm::EcdsaP384,
        Some(Curve::P521) => Algorithm::EcdsaP521,
        None => match key.rsa.as_ref()?.key_size {
            2048 => Algorithm::Rsa2048,
            3072 => Algorithm::Rsa3072,
            _ => Algorithm::Rsa4096,
        },
    })
}
