//! Computes digests, and holds content to them.

use std::io::{self, Write};

use sha2::{Digest as _, Sha256, Sha384, Sha512};

use crate::base::error::{Error, Result};
use crate::base::reference::{Algorithm, Digest};

/// The state of a digest that is being computed.
enum Hasher {
    Sha256(Sha256),
    Sha384(Sha384),
    Sha512(Sha512),
}

impl Hasher {
    fn new(algorithm: Algorithm) -> Self {
        match algorithm {
            Algorithm::Sha256 => Self::Sha256(Sha256::new()),
            Algorithm::Sha384 => Self::Sha384(Sha384::new()),
            Algorithm::Sha512 => Self::Sha512(Sha512::new()),
        }
    }

    fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Sha256(state) => state.update(bytes),
            Self::Sha384(state) => state.update(bytes),
            Self::Sha512(state) => state.update(bytes),
        }
    }

    fn finish(&mut self) -> Digest {
        match self {
            Self::Sha256(state) => Digest::from_hash(Algorithm::Sha256, &state.finalize_reset()),
            Self::Sha384(state) => Digest::from_hash(Algorithm::Sha384, &state.finalize_reset()),
            Self::Sha512(state) => Digest::from_hash(Algorithm::Sha512, &state.finalize_reset()),
        }
    }
}

pub(crate) fn digest_of(algorithm: Algorithm, bytes: &[u8]) -> Digest {
    let mut hasher = Hasher::new(algorithm);
    hasher.update(bytes);
    hasher.finish()
}

pub(crate) fn sha256(bytes: &[u8]) -> Digest {
    digest_of(Algorithm::Sha256, bytes)
}

/// Computes the SHA-256 digest of what is written through it.
pub(crate) struct Hashing<W> {
    writer: W,
    hasher: Hasher,
}

impl<W> Hashing<W> {
    pub(crate) fn new(writer: W) -> Self {
        Self {
            writer,
            hasher: Hasher::new(Algorithm::Sha256),
        }
    }

    /// The inner writer, and the digest of all that was written.
    pub(crate) fn finish(mut self) -> (W, Digest) {
        (self.writer, self.hasher.finish())
    }
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.writer.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// Checks content as it passes.
///
/// The digest is checked before the last piece is handed on, so that whoever stops at the declared
/// size has still seen verified bytes.
pub(crate) struct DigestVerifier {
    hasher: Hasher,
    expected: Digest,
    remaining: u64,
    is_verified: bool,
}

impl DigestVerifier {
    pub(crate) fn new(expected: &Digest, size: u64) -> Self {
        Self {
            hasher: Hasher::new(expected.algorithm()),
            expected: expected.clone(),
            remaining: size,
            is_verified: false,
        }
    }

    pub(crate) fn update(&mut self, piece: &[u8]) -> Result<()> {
        let Some(remaining) = self.remaining.checked_sub(piece.len() as u64) else {
            return Err(self.fault("is longer than its manifest says"));
        };
        self.remaining = remaining;
        self.hasher.update(piece);

        if remaining == 0 {
            self.finish()?;
        }
        Ok(())
    }

    /// Fails unless the whole content has passed. It may be called more than once.
    pub(crate) fn finish(&mut self) -> Result<()> {
        if self.is_verified {
            return Ok(());
        }
        if self.remaining > 0 {
            return Err(self.fault("is shorter than its manifest says"));
        }
        if self.hasher.finish() != self.expected {
            return Err(self.fault("does not match its digest"));
        }

        self.is_verified = true;
        Ok(())
    }

    fn fault(&self, cause: &str) -> Error {
        Error::corrupt(format!("the content of {} {cause}", self.expected)).with_help(
            "it was damaged in storage or on the way; \
             if this repeats, build or push the image again",
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verify(algorithm: Algorithm, pieces: &[&str]) -> Result<()> {
        let mut verifier = DigestVerifier::new(&digest_of(algorithm, b"abc"), 3);
        for piece in pieces {
            verifier.update(piece.as_bytes())?;
        }
        verifier.finish()
    }

    #[test]
    fn accepts_only_the_exact_bytes() {
        assert_eq!(
            sha256(b"abc").hex(),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
        );

        for algorithm in Algorithm::ALL {
            verify(algorithm, &["a", "", "bc", ""]).unwrap();
            for wrong in [&["ab"][..], &["abd"], &["abc", "d"], &[]] {
                assert!(verify(algorithm, wrong).is_err(), "{wrong:?}");
            }
        }
    }
}
