//! The library that does the cryptography.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;

/// A program that has installed a provider, such as a FIPS one, has it used here too.
pub(super) fn crypto_provider() -> Arc<CryptoProvider> {
    match CryptoProvider::get_default() {
        Some(installed) => installed.clone(),
        None => Arc::new(own_provider()),
    }
}

#[cfg(feature = "aws-lc")]
fn own_provider() -> CryptoProvider {
    rustls::crypto::aws_lc_rs::default_provider()
}

#[cfg(not(feature = "aws-lc"))]
#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but far less C to build; see `aws-lc`"
)]
fn own_provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}
