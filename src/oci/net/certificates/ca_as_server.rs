//! Lets a server's certificate be marked as a CA, as `openssl req -x509` marks it.
//!
//! Go ignores the mark, and webpki refuses it before it looks for a chain. So webpki is given a
//! copy in which that one byte is cleared, with algorithms that check the copy's signature against
//! the original. Every other rule, name constraints included, is then applied as to any server.

use rustls::pki_types::{
    AlgorithmIdentifier, CertificateDer, InvalidSignature, SignatureVerificationAlgorithm,
};
use x509_cert::der::asn1::AnyRef;
use x509_cert::der::{Decode, Reader, SliceReader};

use super::fields::CertificateFields;

/// The mark is a sequence that begins with a boolean. Each has a byte of tag and one of length.
const FLAG_OFFSET: usize = 4;

/// A server's certificate without its mark.
#[derive(Debug)]
pub(super) struct Unmarked {
    pub(super) certificate: CertificateDer<'static>,
    signed_part: Vec<u8>,
    /// What the issuer really signed.
    original_signed_part: Vec<u8>,
}

impl Unmarked {
    /// `None` if the certificate has no mark.
    pub(super) fn of(original: &[u8]) -> Option<Self> {
        let mark = CertificateFields::parse(original).ok()?.ca_mark()?;

        // If the same bytes also stand earlier, the real mark stays, and webpki refuses the copy.
        let position = memchr::memmem::find(original, &mark)?;
        let mut copy = original.to_vec();
        copy[position + FLAG_OFFSET] = 0;

        Some(Self {
            signed_part: signed_part(&copy)?,
            original_signed_part: signed_part(original)?,
            certificate: copy.into(),
        })
    }

    pub(super) fn adapt<'a>(
        &'a self,
        algorithm: &'a dyn SignatureVerificationAlgorithm,
    ) -> AdaptedAlgorithm<'a> {
        AdaptedAlgorithm {
            algorithm,
            unmarked: self,
        }
    }
}

/// A signature algorithm that checks the original wherever it is asked about the copy.
#[derive(Debug)]
pub(super) struct AdaptedAlgorithm<'a> {
    algorithm: &'a dyn SignatureVerificationAlgorithm,
    unmarked: &'a Unmarked,
}

impl SignatureVerificationAlgorithm for AdaptedAlgorithm<'_> {
    fn verify_signature(
        &self,
        public_key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let signed = if message == self.unmarked.signed_part {
            &self.unmarked.original_signed_part
        } else {
            message
        };
        self.algorithm
            .verify_signature(public_key, signed, signature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.public_key_alg_id()
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.signature_alg_id()
    }
}

/// A certificate is a sequence, of which the first item is what its issuer signs.
fn signed_part(certificate: &[u8]) -> Option<Vec<u8>> {
    let sequence = AnyRef::from_der(certificate).ok()?;
    let mut items = SliceReader::new(sequence.value()).ok()?;
    Some(items.tlv_bytes().ok()?.to_vec())
}
