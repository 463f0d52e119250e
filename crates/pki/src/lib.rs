//! Generates and reads keys, certificates and kubeconfigs. This crate depends on neither the
//! `asset-graph` nor the `install-config` crate.
//!
//! The stable API is limited to the items that appear in the manual or in the two example programs
//! (`site.rs` in `asset-graph`, and `banner.rs` in `cluster-assets`). Other items may change.
//!
//! ```
//! use pki::{Algorithm, Certificate, Key, Profile, Usage};
//!
//! let now = jiff::Timestamp::now();
//! let ca_key = Key::generate(Algorithm::EcdsaP256)?;
//! let ca_profile = Profile::new("my-ca", Usage::Authority, 3650);
//! let ca = Certificate::issue(&ca_profile, &ca_key, None, now)?;
//! let key = Key::generate(Algorithm::EcdsaP256)?;
//! let profile = Profile::new("me", Usage::Client, 1);
//! let certificate = Certificate::issue(&profile, &key, Some((&ca, &ca_key)), now)?;
//! assert_eq!(certificate.renewal(&profile, &key, Some(&ca), now), None);
//! # Ok::<(), pki::Error>(())
//! ```

mod certificate;
pub mod folder;
mod issue;
mod key;
mod keyed_hash;
mod kubeconfig;
pub mod random;

pub use certificate::{Certificate, Details};
pub use issue::{Profile, Usage};
pub use key::{Algorithm, Key};
pub use keyed_hash::HashKey;
pub use kubeconfig::{ApiServer, ClientIssuer, context_name};

use aws_lc_rs::digest;

/// Why a key or a certificate could not be read or made. No message holds key material.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A key or certificate file is invalid or unsupported. Holds a phrase to print after the
    /// file's name, such as "is not PEM".
    #[error("{0}")]
    Unusable(&'static str),
    /// A cryptographic operation failed for an internal reason, not because of the user's input.
    #[error("a cryptographic operation failed: {0}")]
    Failed(String),
}

/// Wraps a library's error as [`Error::Failed`].
fn failed(error: impl ToString) -> Error {
    Error::Failed(error.to_string())
}

/// Returns the SHA-256 of `bytes`, in hexadecimal.
pub fn sha256_hex(bytes: &[u8]) -> String {
    hex::encode(digest::digest(&digest::SHA256, bytes))
}

/// Returns the SHA-512 of `bytes`, in hexadecimal.
pub fn sha512_hex(bytes: &[u8]) -> String {
    hex::encode(digest::digest(&digest::SHA512, bytes))
}

/// Encodes DER as one PEM block, with Unix line ends.
fn to_pem(label: &str, der: &[u8]) -> String {
    pem::encode_config(
        &pem::Pem::new(label, der),
        pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF),
    )
}

/// Returns the PEM blocks of a file. Fails if there is none.
fn pem_blocks(text: &[u8]) -> Result<Vec<pem::Pem>, Error> {
    pem::parse_many(text)
        .ok()
        .filter(|blocks| !blocks.is_empty())
        .ok_or(Error::Unusable("is not in PEM format"))
}
