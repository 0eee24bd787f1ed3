//! Sets up TLS.

use std::sync::Arc;

use rustls::ClientConfig;
use rustls::pki_types::CertificateDer;

use super::certificates::{CertificateCheck, CertificateVerifier, SystemRoots};
use super::identity::{ClientIdentity, IdentityChooser};
use super::provider::crypto_provider;
use crate::base::error::{Error, Result};

/// Whom to trust on a connection, and who we are.
pub(crate) struct TlsOptions {
    pub(crate) check: CertificateCheck,
    /// The authorities, and the servers' own certificates, that the user named.
    pub(crate) trusted: Vec<CertificateDer<'static>>,
    pub(crate) system_roots: SystemRoots,
    pub(crate) identities: Vec<ClientIdentity>,
}

impl TlsOptions {
    pub(crate) fn into_config(self) -> Result<ClientConfig> {
        let provider = crypto_provider();
        let verifier = CertificateVerifier::new(
            self.check,
            self.trusted,
            self.system_roots,
            provider.signature_verification_algorithms,
        );

        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|cause| {
                Error::invalid(format!("TLS cannot be set up: {cause}")).with_source(cause)
            })?;
        Ok(builder
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier))
            .with_client_cert_resolver(Arc::new(IdentityChooser(self.identities))))
    }
}
