//! Issues certificates, either self-signed or signed by a CA.

use crate::{Certificate, Error, Key, failed, random};
use jiff::{SignedDuration, Timestamp};
use pkcs8::der::{
    self, Any, Decode, Encode, Tag,
    asn1::{BitStringRef, ObjectIdentifier},
};
use rcgen::{
    BasicConstraints, CertificateParams, ExtendedKeyUsagePurpose as Extended, IsCa, Issuer,
    KeyIdMethod, KeyPair, KeyUsagePurpose, PublicKeyData, SanType, SigningKey,
};
use std::net::IpAddr;
use time::{Duration, OffsetDateTime};
use x509_parser::{certificate::X509Certificate, extensions::ParsedExtension};

/// How far in the past a new certificate's validity starts, so that a machine whose clock is
/// slightly behind accepts it.
const BACKDATE: Duration = Duration::minutes(5);
const COMMON_NAME: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.4.3");
const ORGANIZATION: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.4.10");
const UNIT: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.4.11");

/// What a certificate may be used for, which decides its key usage extensions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Usage {
    /// A CA, which signs other certificates.
    Authority,
    /// A TLS client.
    Client,
    /// A TLS server.
    Server,
    /// Both a TLS client and a TLS server.
    ClientAndServer,
    /// A TLS server, like `Server`, but the certificate has only the extended key usage
    /// `serverAuth`, and no key usage extension.
    BareServer,
}

/// What to put in a new certificate: its subject, alternative names, usage and lifetime.
#[derive(Debug, Clone, Hash)]
pub struct Profile {
    /// The subject's common name (CN).
    pub common_name: String,
    /// The subject's organizations (O), which Kubernetes reads as groups.
    pub organizations: Vec<String>,
    /// The subject's organizational unit (OU).
    pub unit: Option<String>,
    /// The DNS names among the subject alternative names.
    pub dns_names: Vec<String>,
    /// The IP addresses among the subject alternative names.
    pub addresses: Vec<IpAddr>,
    /// What the certificate may be used for.
    pub usage: Usage,
    /// How long the certificate is valid, from the time at which it is issued.
    pub lifetime: SignedDuration,
}

impl Profile {
    /// Creates the settings for a certificate that is valid for `days` days, has only a common name
    /// as its subject, and has no alternative names.
    pub fn new(common_name: &str, usage: Usage, days: u16) -> Self {
        Self {
            common_name: common_name.into(),
            organizations: Vec::new(),
            unit: None,
            dns_names: Vec::new(),
            addresses: Vec::new(),
            usage,
            lifetime: SignedDuration::from_hours(24 * i64::from(days)),
        }
    }

    /// Returns the attributes of the certificate's subject, in order: organizations, unit and
    /// common name.
    pub(crate) fn subject(&self) -> impl Iterator<Item = (ObjectIdentifier, &str)> {
        let organizations = self.organizations.iter();
        organizations
            .map(|name| (ORGANIZATION, name.as_str()))
            .chain(self.unit.as_deref().map(|unit| (UNIT, unit)))
            .chain([(COMMON_NAME, self.common_name.as_str())])
    }

    /// Encodes the certificate's subject as DER: a sequence with one set for each attribute.
    fn subject_der(&self) -> der::Result<Vec<u8>> {
        let mut sets = Vec::new();
        for (kind, value) in self.subject() {
            let text = Any::new(Tag::Utf8String, value.as_bytes())?;
            let attribute = vec![Any::encode_from(&kind)?, text];
            sets.push(Any::new(Tag::Set, attribute.to_der()?)?);
        }
        sets.to_der()
    }

    /// Converts this profile to rcgen's certificate parameters, with a random serial number and a
    /// lifetime counted from `now`. `is_rsa` says that the certificate's key is RSA, which adds the
    /// key usage "key encipherment". The subject is left to [`sign_as`].
    fn parameters(&self, is_rsa: bool, now: Timestamp) -> Result<CertificateParams, Error> {
        let now = OffsetDateTime::from_unix_timestamp(now.as_second()).map_err(failed)?;
        let mut parameters = CertificateParams::default();
        parameters.not_before = now.saturating_sub(BACKDATE);
        parameters.not_after = now.saturating_add(Duration::seconds(self.lifetime.as_secs()));
        parameters.serial_number = Some(random::bytes::<16>()?.to_vec().into());
        for name in &self.dns_names {
            parameters
                .subject_alt_names
                .push(SanType::DnsName(name.as_str().try_into().map_err(failed)?));
        }
        parameters
            .subject_alt_names
            .extend(self.addresses.iter().copied().map(SanType::IpAddress));

        let is_authority = self.usage == Usage::Authority;
        parameters.is_ca = if is_authority {
            IsCa::Ca(BasicConstraints::Unconstrained)
        } else {
            IsCa::ExplicitNoCa
        };
        if self.usage != Usage::BareServer {
            let usages = &mut parameters.key_usages;
            usages.push(KeyUsagePurpose::DigitalSignature);
            if is_rsa {
                usages.push(KeyUsagePurpose::KeyEncipherment);
            }
            if is_authority {
                usages.push(KeyUsagePurpose::KeyCertSign);
            }
        }
        parameters.extended_key_usages = match self.usage {
            Usage::Authority => vec![],
            Usage::Client => vec![Extended::ClientAuth],
            Usage::Server | Usage::BareServer => vec![Extended::ServerAuth],
            Usage::ClientAndServer => vec![Extended::ServerAuth, Extended::ClientAuth],
        };
        Ok(parameters)
    }
}

impl Certificate {
    /// Issues a certificate for `key`. It is signed by `issuer`, a CA's certificate and key, or is
    /// self-signed if that is `None`.
    pub fn issue(
        profile: &Profile,
        key: &Key,
        issuer: Option<(&Self, &Key)>,
        now: Timestamp,
    ) -> Result<Self, Error> {
        let public = rcgen::SubjectPublicKeyInfo::from_der(&key.public_der()).map_err(failed)?;
        let is_rsa = public.algorithm() == &rcgen::PKCS_RSA_SHA256;
        let mut parameters = profile.parameters(is_rsa, now)?;
        let subject = profile.subject_der().map_err(failed)?;
        let (issuer_name, key_id) = match issuer {
            Some((issuer, _)) => {
                issuer.read(|issuer| (issuer.subject().as_raw().to_vec(), key_id(issuer)))?
            }
            None => (subject.clone(), None),
        };
        parameters.use_authority_key_identifier_extension = key_id.is_some();
        let mut issuer_parameters = CertificateParams::default();
        issuer_parameters.key_identifier_method =
            KeyIdMethod::PreSpecified(key_id.unwrap_or_default());
        let signer = issuer.map_or(key, |(_, key)| key).pair()?;
        let draft = parameters
            .signed_by(
                &public,
                &Issuer::new(issuer_parameters, DraftSigner(&signer)),
            )
            .map_err(failed)?;
        sign_as(draft.der(), &subject, &issuer_name, &signer).map(|der| Self::from_der(&der))
    }
}

/// Returns a certificate's subject key identifier, if it has one.
fn key_id(certificate: &X509Certificate) -> Option<Vec<u8>> {
    certificate
        .iter_extensions()
        .find_map(|extension| match extension.parsed_extension() {
            ParsedExtension::SubjectKeyIdentifier(id) => Some(id.0.to_vec()),
            _ => None,
        })
}

/// Sets the subject and the issuer of the unsigned DER certificate `draft` to the given DER names,
/// signs it with `signer`, and returns its DER. rcgen cannot write a name that repeats an attribute
/// type, as a user's groups or a corporate CA's `DC=example, DC=com` do.
fn sign_as(
    draft: &[u8],
    subject: &[u8],
    issuer_name: &[u8],
    signer: &KeyPair,
) -> Result<Vec<u8>, Error> {
    // A certificate is a body, an algorithm and a signature. The body's fourth field is the issuer,
    // and its sixth is the subject.
    let mut parts = Vec::<Any>::from_der(draft).map_err(failed)?;
    let mut body: Vec<Any> = parts[0].decode_as().map_err(failed)?;
    body[3] = Any::from_der(issuer_name).map_err(failed)?;
    body[5] = Any::from_der(subject).map_err(failed)?;
    parts[0] = Any::encode_from(&body).map_err(failed)?;
    let signature = signer
        .sign(&body.to_der().map_err(failed)?)
        .map_err(failed)?;
    parts[2] = BitStringRef::from_bytes(&signature)
        .and_then(|bits| Any::encode_from(&bits))
        .map_err(failed)?;
    parts.to_der().map_err(failed)
}

/// A stand-in signer that makes rcgen build a certificate with this key's algorithm but an empty
/// signature. [`sign_as`] then sets the names and adds the real signature.
struct DraftSigner<'a>(&'a KeyPair);

impl PublicKeyData for DraftSigner<'_> {
    fn der_bytes(&self) -> &[u8] {
        self.0.der_bytes()
    }

    fn algorithm(&self) -> &'static rcgen::SignatureAlgorithm {
        self.0.algorithm()
    }
}

impl SigningKey for DraftSigner<'_> {
    fn sign(&self, _: &[u8]) -> Result<Vec<u8>, rcgen::Error> {
        Ok(Vec::new())
    }
}
