//! Hashes values with a secret, so that a published hash does not let anyone test guesses of them.

use crate::{Error, Key, failed};
use aws_lc_rs::hmac;
use x509_parser::der_parser::parse_der;

/// The secret key of an HMAC-SHA-256, derived from a private key.
#[derive(Clone, Hash)]
pub struct HashKey(Vec<u8>);

impl HashKey {
    /// Derives a key for one `purpose` from the secret number of `key`. The result is the same
    /// whether `key` is encoded as PKCS#1, SEC1 or PKCS#8.
    pub fn derive(key: &Key, purpose: &str) -> Result<Self, Error> {
        Ok(Self(sign(&secret_number(key)?, purpose.as_bytes())))
    }

    /// Returns the keyed hash of `bytes`, in hexadecimal.
    pub fn hash_hex(&self, bytes: &[u8]) -> String {
        hex::encode(sign(&self.0, bytes))
    }
}

fn sign(secret: &[u8], bytes: &[u8]) -> Vec<u8> {
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret);
    hmac::sign(&key, bytes).as_ref().into()
}

/// Returns the scalar of an ECDSA key, or the private exponent of an RSA key, without leading
/// zeros.
fn secret_number(key: &Key) -> Result<Vec<u8>, Error> {
    // A parser's own error may quote the bytes that it was given.
    let damaged = || failed("a private key is damaged");
    let block = pem::parse(key.private_pem()).map_err(|_| damaged())?;
    let mut der = block.contents();
    if block.tag() == "PRIVATE KEY" {
        let wrapped = pkcs8::PrivateKeyInfoRef::try_from(der).map_err(|_| damaged())?;
        der = wrapped.private_key.as_bytes();
    }
    let (_, parsed) = parse_der(der).map_err(|_| damaged())?;
    let number = match parsed.as_sequence().map_err(|_| damaged())?.as_slice() {
        // PKCS#1 has a version, the modulus, both exponents, and five more numbers.
        [_, _, _, exponent, _, ..] => exponent,
        // SEC1 has a version and the scalar, and may have the curve and the public key.
        [_, scalar, ..] => scalar,
        _ => return Err(damaged()),
    };
    let bytes = number.as_slice().map_err(|_| damaged())?;
    Ok(bytes
        .iter()
        .copied()
        .skip_while(|byte| *byte == 0)
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Algorithm, to_pem};

    fn hash(key: &Key, purpose: &str) -> String {
        HashKey::derive(key, purpose).unwrap().hash_hex(b"value")
    }

    /// Returns `key` as openssl writes it, with these arguments.
    fn converted(key: &Key, arguments: &[&str]) -> Key {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, key.private_pem()).unwrap();
        let mut openssl = std::process::Command::new("openssl");
        let output = openssl.args(arguments).arg("-in").arg(file.path()).output();
        Key::from_pem(&output.unwrap().stdout).unwrap()
    }

    #[test]
    fn the_hash_depends_on_the_key_and_not_on_its_encoding() {
        for algorithm in [Algorithm::EcdsaP256, Algorithm::Rsa2048] {
            let key = Key::generate(algorithm).unwrap();
            let forms = [&["pkey"][..], &["pkey", "-traditional"]].map(|how| converted(&key, how));
            assert_ne!(forms[0].private_pem(), forms[1].private_pem());
            for form in &forms {
                assert_eq!(hash(form, "a"), hash(&key, "a"));
            }
            assert_ne!(hash(&key, "b"), hash(&key, "a"));
            let other = Key::generate(algorithm).unwrap();
            assert_ne!(hash(&other, "a"), hash(&key, "a"));
        }
    }

    /// The expected values come from Python's `hmac` module.
    #[test]
    fn the_hash_comes_from_the_secret_number() {
        let integers = |numbers: &[u8]| Vec::from_iter(numbers.iter().flat_map(|n| [2, 1, *n]));
        let sec1 = [integers(&[1]), vec![4, 2, 0, 7]].concat();
        let pkcs1 = integers(&[0, 33, 3, 7, 11, 3, 7, 1, 4]);
        for (label, fields) in [("EC PRIVATE KEY", sec1), ("RSA PRIVATE KEY", pkcs1)] {
            let der = [vec![0x30, fields.len() as u8], fields].concat();
            let key = serde_json::json!({"private": to_pem(label, &der), "public": ""});
            assert_eq!(
                hash(&serde_json::from_value(key).unwrap(), "a"),
                "9b4bfb68b6aec605a1c3ad2d898fec85bde6cf8f2fadcd75636cae638b2acfeb"
            );
        }
    }
}
