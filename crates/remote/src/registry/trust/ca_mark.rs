//! Verifies the chain of a server's certificate that is marked as a CA.
//!
//! rustls has no setting to accept that mark. So it is given a copy of the certificate with the mark
//! cleared, and applies all of its other rules to that. The issuer's signature is still checked
//! against the original bytes.

use rustls::{
    Error, RootCertStore,
    client::verify_server_cert_signed_by_trust_anchor,
    pki_types::{
        AlgorithmIdentifier, CertificateDer, InvalidSignature, SignatureVerificationAlgorithm,
        UnixTime,
    },
    server::ParsedCertificate,
};
use std::ops::Range;
use x509_parser::oid_registry::OID_X509_EXT_BASIC_CONSTRAINTS;

/// The DER of the boolean `TRUE`, with which the basic constraints of a CA start.
const TRUE: [u8; 3] = [0x01, 0x01, 0xff];
/// The length of the tag and the length that come before the fields of the basic constraints.
const SEQUENCE_HEADER: usize = 2;

/// A certificate with `CA:TRUE`, and a copy of it with `CA:FALSE`.
#[derive(Debug)]
pub(super) struct Unmarked<'a> {
    original: &'a [u8],
    copy: Vec<u8>,
    /// Where the part that the issuer has signed lies, in both.
    signed: Range<usize>,
}

impl<'a> Unmarked<'a> {
    /// Copies a DER certificate and clears its mark. Returns `None` if it is not marked as a CA.
    pub(super) fn of(original: &'a [u8]) -> Option<Self> {
        let (_, parsed) = x509_parser::parse_x509_certificate(original).ok()?;
        let constraints = parsed.get_extension_unique(&OID_X509_EXT_BASIC_CONSTRAINTS);
        let fields = constraints.ok()??.value.get(SEQUENCE_HEADER..)?;
        let mark = fields.get(..TRUE.len()).filter(|mark| *mark == TRUE)?;
        let mut copy = original.to_vec();
        *copy.get_mut(range_in(original, mark)?)?.last_mut()? = 0;
        let signed = range_in(original, parsed.tbs_certificate.as_ref())?;
        Some(Self {
            original,
            copy,
            signed,
        })
    }

    /// Checks that the certificate may serve at the time `now`, and that `intermediates` lead from
    /// it to one of `roots`.
    pub(super) fn verify_chain(
        &self,
        roots: &RootCertStore,
        intermediates: &[CertificateDer],
        now: UnixTime,
        algorithms: &[&dyn SignatureVerificationAlgorithm],
    ) -> Result<(), Error> {
        let wrapped = Vec::from_iter(algorithms.iter().map(|&algorithm| OverOriginal {
            algorithm,
            certificate: self,
        }));
        let algorithms: Vec<&dyn SignatureVerificationAlgorithm> =
            wrapped.iter().map(|algorithm| algorithm as _).collect();
        let copy = CertificateDer::from(self.copy.as_slice());
        let parsed = ParsedCertificate::try_from(&copy)?;
        verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, &algorithms)
    }
}

/// Returns where `part`, a slice of `whole`, lies in it.
fn range_in(whole: &[u8], part: &[u8]) -> Option<Range<usize>> {
    let start = part.as_ptr().addr().checked_sub(whole.as_ptr().addr())?;
    let range = start..start.checked_add(part.len())?;
    (range.end <= whole.len()).then_some(range)
}

/// A signature algorithm that checks the copy's signature against the original certificate, and
/// any other signature as usual.
#[derive(Debug)]
struct OverOriginal<'a> {
    algorithm: &'a dyn SignatureVerificationAlgorithm,
    certificate: &'a Unmarked<'a>,
}

impl SignatureVerificationAlgorithm for OverOriginal<'_> {
    fn verify_signature(
        &self,
        public_key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let Unmarked {
            original,
            copy,
            signed,
        } = self.certificate;
        let message = if copy.get(signed.clone()) == Some(message) {
            original.get(signed.clone()).ok_or(InvalidSignature)?
        } else {
            message
        };
        self.algorithm
            .verify_signature(public_key, message, signature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.public_key_alg_id()
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.signature_alg_id()
    }
}
