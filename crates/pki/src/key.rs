//! Generates key pairs, reads them from PEM, and writes them as PEM or for SSH.

use crate::{Error, failed, pem_blocks, to_pem};
use rcgen::{KeyPair, PublicKeyData, RsaKeySize, SignatureAlgorithm};
use serde::{Deserialize, Serialize};
use ssh_key::{
    Mpint,
    public::{EcdsaPublicKey, RsaPublicKey},
};
use x509_parser::{prelude::FromDer, public_key::PublicKey, x509::SubjectPublicKeyInfo};

/// The kinds of key that can be generated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Algorithm {
    /// ECDSA on P-256.
    EcdsaP256,
    /// ECDSA on P-384.
    EcdsaP384,
    /// ECDSA on P-521.
    EcdsaP521,
    /// RSA with 2,048 bits.
    Rsa2048,
    /// RSA with 3,072 bits.
    Rsa3072,
    /// RSA with 4,096 bits.
    Rsa4096,
}

/// A private key and its public key, both as PEM. The public key is stored so that using a saved
/// key does not require parsing the private one.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key {
    private: String,
    public: String,
}

impl Key {
    /// Generates a key pair. An RSA key is encoded as PKCS#1, which OpenShift wants, and an ECDSA
    /// key as PKCS#8.
    pub fn generate(algorithm: Algorithm) -> Result<Self, Error> {
        match algorithm {
            Algorithm::EcdsaP256 => Self::generate_ecdsa(&rcgen::PKCS_ECDSA_P256_SHA256),
            Algorithm::EcdsaP384 => Self::generate_ecdsa(&rcgen::PKCS_ECDSA_P384_SHA384),
            Algorithm::EcdsaP521 => Self::generate_ecdsa(&rcgen::PKCS_ECDSA_P521_SHA512),
            Algorithm::Rsa2048 => Self::generate_rsa(RsaKeySize::_2048),
            Algorithm::Rsa3072 => Self::generate_rsa(RsaKeySize::_3072),
            Algorithm::Rsa4096 => Self::generate_rsa(RsaKeySize::_4096),
        }
    }

    fn generate_ecdsa(algorithm: &'static SignatureAlgorithm) -> Result<Self, Error> {
        let pair = KeyPair::generate_for(algorithm).map_err(failed)?;
        Ok(Self::new(
            to_pem("PRIVATE KEY", pair.serialized_der()),
            &pair,
        ))
    }

    fn generate_rsa(size: RsaKeySize) -> Result<Self, Error> {
        let pair = KeyPair::generate_rsa_for(&rcgen::PKCS_RSA_SHA256, size).map_err(failed)?;
        let wrapped = pkcs8::PrivateKeyInfoRef::try_from(pair.serialized_der()).map_err(failed)?;
        Ok(Self::new(
            to_pem("RSA PRIVATE KEY", wrapped.private_key.as_bytes()),
            &pair,
        ))
    }

    /// Reads the first private key in a PEM file, which may be PKCS#1, SEC1 or PKCS#8. Fails if the
    /// key is encrypted or of an unsupported kind.
    pub fn from_pem(text: &[u8]) -> Result<Self, Error> {
        let blocks = pem_blocks(text)?;
        let block = blocks
            .iter()
            .find(|block| block.tag().ends_with("PRIVATE KEY"));
        let block = block.ok_or(Error::Unusable("contains no private key"))?;
        if block.tag().starts_with("ENCRYPTED") || block.headers().get("Proc-Type").is_some() {
            return Err(Error::Unusable(
                "is encrypted; decrypt it first, for example with `openssl pkey`",
            ));
        }
        let private = to_pem(block.tag(), block.contents());
        let pair = KeyPair::from_pem(&private)
            .ok()
            .filter(|pair| pair.algorithm() != &rcgen::PKCS_ED25519);
        let unsupported = Error::Unusable(
            "is neither an RSA key of at least 2048 bits nor an ECDSA key on P-256, P-384 or P-521",
        );
        Ok(Self::new(private, &pair.ok_or(unsupported)?))
    }

    fn new(private: String, pair: &KeyPair) -> Self {
        Self {
            private,
            public: to_pem("PUBLIC KEY", &pair.subject_public_key_info()),
        }
    }

    /// Parses the private key, for signing.
    pub(crate) fn pair(&self) -> Result<KeyPair, Error> {
        KeyPair::from_pem(&self.private).map_err(failed)
    }

    /// Returns the kind of the key, or `None` if it is of a kind that cannot be generated.
    pub fn algorithm(&self) -> Option<Algorithm> {
        let der = self.public_der();
        let (_, info) = SubjectPublicKeyInfo::from_der(&der).ok()?;
        let key = info.parsed().ok()?;
        match (&key, key.key_size()) {
            (PublicKey::EC(_), 256) => Some(Algorithm::EcdsaP256),
            (PublicKey::EC(_), 384) => Some(Algorithm::EcdsaP384),
            // The size is counted in whole bytes.
            (PublicKey::EC(_), 528) => Some(Algorithm::EcdsaP521),
            (PublicKey::RSA(_), 2048) => Some(Algorithm::Rsa2048),
            (PublicKey::RSA(_), 3072) => Some(Algorithm::Rsa3072),
            (PublicKey::RSA(_), 4096) => Some(Algorithm::Rsa4096),
            _ => None,
        }
    }

    /// Returns the private key as PEM.
    pub fn private_pem(&self) -> &str {
        &self.private
    }

    /// Returns the public key as PEM, in the SubjectPublicKeyInfo format.
    pub fn public_pem(&self) -> &str {
        &self.public
    }

    /// Returns the public key as DER, in the SubjectPublicKeyInfo format.
    pub(crate) fn public_der(&self) -> Vec<u8> {
        pem::parse(&self.public)
            .map(pem::Pem::into_contents)
            .unwrap_or_default()
    }

    /// Returns the public key as a line of SSH's `authorized_keys`, ending in `comment`.
    pub fn authorized_key(&self, comment: &str) -> Result<String, Error> {
        let der = self.public_der();
        let (_, info) = SubjectPublicKeyInfo::from_der(&der).map_err(failed)?;
        let key = match info.parsed().map_err(failed)? {
            PublicKey::RSA(rsa) => {
                // DER and SSH encode an integer in the same way.
                let [e, n] = [rsa.exponent, rsa.modulus].map(Mpint::from_bytes);
                RsaPublicKey::new(e.map_err(failed)?, n.map_err(failed)?)
                    .map_err(failed)?
                    .into()
            }
            _ => EcdsaPublicKey::from_sec1_bytes(&info.subject_public_key.data)
                .map_err(failed)?
                .into(),
        };
        ssh_key::PublicKey::new(key, comment)
            .to_openssh()
            .map_err(failed)
    }
}
