//! cosign's file for a private key: PKCS#8 in a secretbox, whose key scrypt derives from a password.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use crypto_secretbox::XSalsa20Poly1305;
use crypto_secretbox::aead::{Aead, KeyInit};
use serde_json::{Value, json};
use zeroize::Zeroizing;

use super::keys::{PrivateKey, no_randomness, to_pem};
use crate::base::error::{Error, Result};

const LABEL: &str = "ENCRYPTED SIGSTORE PRIVATE KEY";
const OLDER_LABEL: &str = "ENCRYPTED COSIGN PRIVATE KEY";

const DERIVATION: &str = "scrypt";
const CIPHER: &str = "nacl/secretbox";

/// The values of scrypt's N that cosign writes. A file could otherwise ask for any amount of
/// memory and time.
const COSTS: [u64; 3] = [1 << 15, USUAL_COST, 1 << 17];
const USUAL_COST: u64 = 1 << 16;
const BLOCK_SIZE: u32 = 8;
const PARALLELISM: u32 = 1;

/// A private key that still needs its password.
pub(crate) struct LockedKey {
    cost: u64,
    salt: [u8; 32],
    nonce: [u8; 24],
    ciphertext: Vec<u8>,
}

impl LockedKey {
    pub(crate) fn lock(key: &PrivateKey, password: &str) -> Result<Self> {
        let mut locked = Self {
            cost: USUAL_COST,
            salt: [0; 32],
            nonce: [0; 24],
            ciphertext: Vec::new(),
        };
        getrandom::fill(&mut locked.salt).map_err(no_randomness)?;
        getrandom::fill(&mut locked.nonce).map_err(no_randomness)?;

        locked.ciphertext = locked
            .cipher(password)?
            .encrypt(&locked.nonce.into(), key.to_pkcs8()?.as_slice())
            .map_err(|_| Error::invalid("the key cannot be encrypted"))?;
        Ok(locked)
    }

    pub(crate) fn unlock(&self, password: &str) -> Result<PrivateKey> {
        let pkcs8 = self
            .cipher(password)?
            .decrypt(&self.nonce.into(), self.ciphertext.as_slice())
            .map_err(|_| Error::invalid("the password is wrong, or the file is damaged"))?;
        PrivateKey::from_pkcs8(&Zeroizing::new(pkcs8))
    }

    /// No error quotes the text.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let block = pem::parse(text).map_err(|_| damaged())?;
        match block.tag() {
            LABEL | OLDER_LABEL => {}
            "PUBLIC KEY" => {
                return Err(Error::invalid("it is a public key, which cannot sign")
                    .with_help("give the private half, such as cosign.key"));
            }
            _ => {
                return Err(Error::invalid("it is not a private key in cosign's format")
                    .with_help("convert it with `cosign import-key-pair`"));
            }
        }

        let content: Value = serde_json::from_slice(block.contents()).map_err(|_| damaged())?;
        let derivation = &content["kdf"];
        let cipher = &content["cipher"];
        let is_usual = |cost: &u64| derivation["params"] == parameters(*cost);
        let has_usual_names = derivation["name"] == DERIVATION && cipher["name"] == CIPHER;
        let unusual = || {
            Error::invalid("it is encrypted with settings that cosign does not use")
                .with_help("check where the file came from")
        };
        if !has_usual_names {
            return Err(unusual());
        }
        let cost = COSTS.into_iter().find(is_usual).ok_or_else(unusual)?;

        Ok(Self {
            cost,
            salt: bytes_in(&derivation["salt"])?,
            nonce: bytes_in(&cipher["nonce"])?,
            ciphertext: bytes_in(&content["ciphertext"])?,
        })
    }

    pub(crate) fn to_pem(&self) -> String {
        let content = json!({
            "kdf": {
                "name": DERIVATION,
                "params": parameters(self.cost),
                "salt": BASE64_STANDARD.encode(self.salt),
            },
            "cipher": {"name": CIPHER, "nonce": BASE64_STANDARD.encode(self.nonce)},
            "ciphertext": BASE64_STANDARD.encode(&self.ciphertext),
        });
        to_pem(LABEL, content.to_string().as_bytes())
    }

    fn cipher(&self, password: &str) -> Result<XSalsa20Poly1305> {
        let exponent = self.cost.ilog2() as u8;
        let work = scrypt::Params::new(exponent, BLOCK_SIZE, PARALLELISM).map_err(|_| damaged())?;

        let mut secret = Zeroizing::new([0; 32]);
        scrypt::scrypt(password.as_bytes(), &self.salt, &work, secret.as_mut())
            .map_err(|_| damaged())?;
        Ok(XSalsa20Poly1305::new((&*secret).into()))
    }
}

fn parameters(cost: u64) -> Value {
    json!({"N": cost, "r": BLOCK_SIZE, "p": PARALLELISM})
}

fn bytes_in<Bytes: TryFrom<Vec<u8>>>(field: &Value) -> Result<Bytes> {
    let text = field.as_str().ok_or_else(damaged)?;
    let bytes = BASE64_STANDARD.decode(text).map_err(|_| damaged())?;
    bytes.try_into().map_err(|_| damaged())
}

fn damaged() -> Error {
    Error::invalid("it holds no whole key").with_help(format!(
        "give the file that starts with `-----BEGIN {LABEL}-----`"
    ))
}
