//! Reads X.509 certificates, and decides when one must be issued again.

use crate::{Error, Key, Profile, pem_blocks, to_pem};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::net::IpAddr;
use x509_parser::{
    certificate::X509Certificate, extensions::GeneralName, pem::Pem, time::ASN1Time,
};

/// One X.509 certificate, held as PEM.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Certificate(String);

/// The fields of a certificate that are shown to the user or checked.
#[derive(Debug, Clone)]
pub struct Details {
    /// The subject's common name (CN), or an empty string if it has none.
    pub common_name: String,
    /// The whole subject, such as `O=system:masters, CN=admin`.
    pub subject: String,
    /// The time at which the certificate becomes valid.
    pub not_before: Timestamp,
    /// The time at which the certificate expires.
    pub not_after: Timestamp,
    /// The SHA-256 of the public key, in hexadecimal. kubeadm's `caCertHashes` lists the same hash.
    pub key_hash: String,
    /// Whether the certificate is a CA whose key usage allows signing certificates.
    pub(crate) may_sign: bool,
}

impl Details {
    /// Returns the details of every readable certificate in a PEM file.
    pub fn all_in(text: &[u8]) -> Vec<Self> {
        Pem::iter_from_buffer(text)
            .map_while(Result::ok)
            .filter_map(|block| Some(details(&block.parse_x509().ok()?)))
            .collect()
    }
}

impl Certificate {
    pub(crate) fn from_der(der: &[u8]) -> Self {
        Self(to_pem("CERTIFICATE", der))
    }

    /// Returns every certificate in a PEM file. Fails if there is none.
    pub fn all_in(text: &[u8]) -> Result<Vec<Self>, Error> {
        let blocks = pem_blocks(text)?;
        let found: Vec<Self> = blocks
            .iter()
            .filter(|block| block.tag() == "CERTIFICATE")
            .map(|block| Self::from_der(block.contents()))
            .collect();
        if found.is_empty() {
            Err(Error::Unusable("contains no certificate"))
        } else {
            Ok(found)
        }
    }

    /// Returns the certificate as one PEM block.
    pub fn pem(&self) -> &str {
        &self.0
    }

    /// Parses the certificate, calls `inspect` on the parsed form, and returns its result. The
    /// parsed form borrows a temporary buffer, so it cannot be returned itself.
    pub(crate) fn read<T>(&self, inspect: impl FnOnce(&X509Certificate) -> T) -> Result<T, Error> {
        let block = Pem::iter_from_buffer(self.0.as_bytes())
            .next()
            .and_then(Result::ok);
        let parsed = block.as_ref().and_then(|block| block.parse_x509().ok());
        parsed
            .map(|certificate| inspect(&certificate))
            .ok_or(Error::Unusable("contains a damaged certificate"))
    }

    /// Parses the certificate and returns its main fields.
    pub fn details(&self) -> Result<Details, Error> {
        self.read(details)
    }

    /// Returns whether the certificate's public key is that of `key`.
    pub fn matches_key(&self, key: &Key) -> bool {
        self.read(|certificate| certificate.public_key().raw == key.public_der())
            .unwrap_or(false)
    }

    /// Returns why the certificate must be reissued, as a phrase such as "its key changed". Returns
    /// `None` if its subject and alternative names match `profile`, it matches `key` and `issuer`,
    /// and it is in the first half of its lifetime. `issuer` is `None` for a self-signed
    /// certificate.
    pub fn renewal(
        &self,
        profile: &Profile,
        key: &Key,
        issuer: Option<&Self>,
        now: Timestamp,
    ) -> Option<&'static str> {
        self.read(|certificate| renewal(certificate, profile, key, issuer.unwrap_or(self), now))
            .unwrap_or(Some("it is damaged"))
    }
}

/// Returns why a parsed certificate must be reissued, such as "its key changed", or `None` if it
/// need not be. This implements [`Certificate::renewal`].
fn renewal(
    certificate: &X509Certificate,
    profile: &Profile,
    key: &Key,
    issuer: &Certificate,
    now: Timestamp,
) -> Option<&'static str> {
    let subject = certificate
        .subject()
        .iter_attributes()
        .filter_map(|part| part.as_str().ok());
    let Details {
        not_before,
        not_after,
        ..
    } = details(certificate);
    let half_life = (not_after.as_second() - not_before.as_second()) / 2;
    if certificate.public_key().raw != key.public_der() {
        Some("its key changed")
    } else if !issuer
        .read(|issuer| is_issued_by(certificate, issuer))
        .unwrap_or(false)
    {
        Some("its issuer changed")
    } else if !subject.eq(profile.subject().map(|(_, value)| value)) {
        Some("its subject changed")
    } else if alternative_names(certificate)
        != (profile.dns_names.clone(), profile.addresses.clone())
    {
        Some("its names changed")
    } else if now < not_before {
        Some("it is not yet valid")
    } else if now.as_second() - not_before.as_second() >= half_life {
        Some("half of its lifetime has passed")
    } else {
        None
    }
}

/// Returns whether a certificate names `issuer` as its issuer, and is signed with that issuer's
/// key.
fn is_issued_by(certificate: &X509Certificate, issuer: &X509Certificate) -> bool {
    certificate.issuer().as_raw() == issuer.subject().as_raw()
        && certificate
            .verify_signature(Some(issuer.public_key()))
            .is_ok()
}

fn details(certificate: &X509Certificate) -> Details {
    let common_name = certificate
        .subject()
        .iter_common_name()
        .find_map(|name| name.as_str().ok());
    let usage_allows = certificate
        .key_usage()
        .is_ok_and(|usage| usage.is_none_or(|usage| usage.value.key_cert_sign()));
    Details {
        common_name: common_name.unwrap_or_default().into(),
        subject: certificate.subject().to_string(),
        not_before: timestamp(certificate.validity().not_before),
        not_after: timestamp(certificate.validity().not_after),
        key_hash: crate::sha256_hex(certificate.public_key().raw),
        may_sign: certificate.is_ca() && usage_allows,
    }
}

fn timestamp(time: ASN1Time) -> Timestamp {
    Timestamp::from_second(time.timestamp()).unwrap_or(Timestamp::MAX)
}

/// Returns the DNS names and the IP addresses among a certificate's subject alternative names.
fn alternative_names(certificate: &X509Certificate) -> (Vec<String>, Vec<IpAddr>) {
    let (mut dns_names, mut addresses) = (Vec::new(), Vec::new());
    for name in certificate
        .subject_alternative_name()
        .iter()
        .flatten()
        .flat_map(|names| &names.value.general_names)
    {
        match name {
            GeneralName::DNSName(name) => dns_names.push((*name).into()),
            GeneralName::IPAddress(bytes) => {
                if let Ok(octets) = <[u8; 4]>::try_from(*bytes) {
                    addresses.push(octets.into());
                } else if let Ok(octets) = <[u8; 16]>::try_from(*bytes) {
                    addresses.push(octets.into());
                }
            }
            _ => {}
        }
    }
    (dns_names, addresses)
}
