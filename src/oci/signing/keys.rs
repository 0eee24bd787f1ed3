//! ECDSA keys on the curve P-256, which is what cosign generates.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use p256::ecdsa::signature::{Signer, Verifier};
use p256::ecdsa::{DerSignature, SigningKey, VerifyingKey};
use p256::elliptic_curve::Generate;
use p256::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey};
use pem::{EncodeConfig, LineEnding, Pem};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use crate::base::error::{Error, Result};

const PUBLIC_LABEL: &str = "PUBLIC KEY";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PublicKey {
    key: VerifyingKey,
    /// As a `SubjectPublicKeyInfo`.
    der: Vec<u8>,
}

/// It is wiped when it is dropped.
pub(crate) struct PrivateKey {
    key: SigningKey,
    pub(crate) public: PublicKey,
}

impl PublicKey {
    /// Each key in a text. No error quotes the text, since it may be a private key by mistake.
    pub(crate) fn parse_all(text: &str) -> Result<Vec<Self>> {
        let blocks = pem::parse_many(text).unwrap_or_default();
        if blocks.is_empty() {
            return Err(Error::invalid("it holds no whole key")
                .with_help("give the file that starts with `-----BEGIN PUBLIC KEY-----`"));
        }
        blocks.iter().map(Self::from_block).collect()
    }

    fn from_block(block: &Pem) -> Result<Self> {
        if block.tag() != PUBLIC_LABEL {
            return Err(Error::invalid("it is not a public key")
                .with_help("give the public half, such as cosign.pub"));
        }
        let key = VerifyingKey::from_public_key_der(block.contents());
        Self::of(key.map_err(|_| other_algorithm())?)
    }

    fn of(key: VerifyingKey) -> Result<Self> {
        let der = key.to_public_key_der().map_err(|_| other_algorithm())?;
        Ok(Self {
            key,
            der: der.into_vec(),
        })
    }

    pub(crate) fn to_pem(&self) -> String {
        to_pem(PUBLIC_LABEL, &self.der)
    }

    /// The name that a Sigstore bundle has for the key.
    pub(super) fn hint(&self) -> String {
        BASE64_STANDARD.encode(Sha256::digest(&self.der))
    }

    /// `signature` is in base64.
    pub(super) fn has_signed(&self, message: &[u8], signature: &str) -> bool {
        let Ok(der) = BASE64_STANDARD.decode(signature) else {
            return false;
        };
        DerSignature::from_bytes(&der).is_ok_and(|parsed| self.key.verify(message, &parsed).is_ok())
    }
}

impl PrivateKey {
    pub(crate) fn generate() -> Result<Self> {
        Self::of(SigningKey::try_generate().map_err(no_randomness)?)
    }

    pub(super) fn from_pkcs8(der: &[u8]) -> Result<Self> {
        Self::of(SigningKey::from_pkcs8_der(der).map_err(|_| other_algorithm())?)
    }

    fn of(key: SigningKey) -> Result<Self> {
        let public = PublicKey::of(*key.verifying_key())?;
        Ok(Self { key, public })
    }

    pub(super) fn to_pkcs8(&self) -> Result<Zeroizing<Vec<u8>>> {
        let document = self.key.to_pkcs8_der().map_err(|_| other_algorithm())?;
        Ok(document.to_bytes())
    }

    /// The signature, in base64. It is the same each time (RFC 6979), so that a repeated run, or
    /// another shard of a mirror, adds nothing.
    pub(super) fn sign(&self, message: &[u8]) -> String {
        let signature: DerSignature = self.key.sign(message);
        BASE64_STANDARD.encode(signature.as_bytes())
    }
}

impl fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PrivateKey").finish_non_exhaustive()
    }
}

pub(super) fn to_pem(label: &str, content: &[u8]) -> String {
    let layout = EncodeConfig::new().set_line_ending(LineEnding::LF);
    pem::encode_config(&Pem::new(label, content), layout)
}

pub(super) fn no_randomness(cause: impl fmt::Display) -> Error {
    Error::invalid(format!("the system gives no random numbers: {cause}"))
}

fn other_algorithm() -> Error {
    Error::invalid("it is damaged, or is not an ECDSA key on the curve P-256")
        .with_help("use cosign for keys of other kinds")
}
